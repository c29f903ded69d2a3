//! What a user can say about a file that does not say it itself.

use serde::{Deserialize, Serialize};

/// Answers to the questions that an ambiguous table raises. Most tables need none.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(about = None, long_about = None)]
#[group(id = "table_options")]
pub struct Options {
    /// The decimal mark, where 1,234 or 1.234 leaves a doubt: point or comma
    #[arg(long, value_name = "MARK", hide_possible_values = true, help_heading = "Tables")]
    pub decimal: Option<Decimal>,
    /// The order in dates such as 03/04/15: day-first, month-first or year-first
    #[arg(long, value_name = "ORDER", hide_possible_values = true, help_heading = "Tables")]
    pub date_order: Option<DateOrder>,
    /// The encoding of a file that is not Unicode, such as gbk or windows-1252
    #[arg(long, value_name = "NAME", help_heading = "Tables")]
    pub encoding: Option<String>,
    /// A further spelling of a missing value, such as -999; may be repeated
    #[arg(long, value_name = "TEXT", allow_negative_numbers = true, help_heading = "Tables")]
    pub missing: Vec<String>,
    /// The line that holds the column names, or 0 if none does
    #[arg(long, value_name = "LINE", help_heading = "Tables")]
    pub header_line: Option<usize>,
}

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// The order within a date of three numbers that does not begin with a full year.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    /// 31/01/2015
    DayFirst,
    /// 01/31/2015
    MonthFirst,
    /// 15/01/31
    YearFirst,
}
