//! Scores a scheme on records and replays, and one run against another, in bounded memory.
//!
//! A figure that is not defined, such as R² of a single cell, is NaN, and `null` in JSON.

mod breakdown;
mod closeness;
mod columns;
mod comparison;
mod density;
mod drift;
mod moments;
mod outputs;
mod present;
mod records;
mod replay;
mod stepping;
mod totals;

pub use breakdown::Group;
pub use closeness::Closeness;
pub use columns::{ColumnScore, GridScores};
pub use comparison::{Comparison, NamedFit, compare_runs};
pub use drift::{Drift, drift_on_sample_cells};
pub use moments::{Fit, Moments};
pub use outputs::{Output, Score, Summary};
pub use present::{Detail, drift_table, tally_rows};
pub use records::{FileScores, RecordScores, score_records};
pub use replay::{ReplayScores, SpeciesError, score_replay};
pub use stepping::{Stepped, Stepper, Tally};
