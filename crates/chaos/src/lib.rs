//! Sparse polynomial chaos expansions and their Sobol' indices.
//!
//! An [`Expansion`] is a sum of products of Legendre polynomials, fitted to samples of any model.
//! docs/polynomial-chaos.md describes the method.

mod candidates;
mod design;
mod expansion;
mod fit;
mod gram;
mod indices;
mod input;
mod lars;
mod leave_one_out;
mod present;
mod samples;
mod spread;
mod surrogate;

pub use expansion::{Expansion, Quality, r_squared};
pub use fit::Settings;
pub use indices::Indices;
pub use input::{Input, Scale};
pub use samples::{Roles, Samples};
pub use surrogate::{Output, Prediction, Surrogate};
