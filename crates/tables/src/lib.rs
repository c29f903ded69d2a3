//! Reads tables as spreadsheets and people save them, and writes plain ones.
//!
//! A file reads as its clean form would, or fails with a message that names the line, the column
//! and the cause. docs/tables.md lists what is understood.
//!
//! ```
//! use aimaci_tables::{Options, Table};
//!
//! let file = "Run 3\n\nTime (min);Signal\n0,5;4,07\n1,5;n/a\n";
//! let table = Table::parse("run.csv", file.as_bytes(), &Options::default())?;
//! let time = table.column("time")?;
//! assert_eq!((time.numbers()?, time.unit()), (vec![0.5, 1.5], Some("min")));
//! # anyhow::Ok(())
//! ```

mod cell;
mod column;
mod date;
mod heading;
mod layout;
mod number;
mod options;
mod rows;
mod separator;
mod table;
mod text;
mod writer;

pub use chrono::{self, NaiveDate as Date};
pub use column::Column;
pub use heading::find_name;
pub use options::{DateOrder, Decimal, Options};
pub use table::Table;
pub use writer::{Cell, Writer};
