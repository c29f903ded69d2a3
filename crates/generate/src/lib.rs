//! Makes training records by stepping forced air parcels with a scheme that the caller supplies.
//!
//! ```
//! use aimaci::species::Bins;
//! use aimaci_generate::{Dice, Generator};
//!
//! // A scheme that changes nothing, and trusts every result.
//! let generator = Generator::new(Bins::Four, Dice::new(1, 0), |_weather, _state, _dt| true);
//! for record in generator.take(100) {
//!     assert_eq!(record.before, record.after);
//! }
//! ```

mod dice;
mod generator;
mod mixture;
mod odd;
mod parcel;
mod regime;
mod weather;

pub use dice::Dice;
pub use generator::{Generator, Record};
pub use parcel::{Forcing, Parcel};
pub use regime::Regime;

/// Seconds in an hour, which is also the longest step of a record.
pub const HOUR: f64 = 3600.0;
/// The value to which WRF-Chem raises every species.
pub const FLOOR: f64 = 1e-16;
