//! A table of inputs with the full model's decay times, and how well a surrogate matches it.

use aimaci_report::text::{count, number};
use aimaci_tables::{Cell, Column, Table, Writer};
use anyhow::{Result, ensure};
use serde::Serialize;

use crate::dice::rounded;
use crate::inputs::{INPUTS, Inputs, N_INPUTS, N_TIMES, TIME_NAMES};
use crate::model::Model;
use crate::setup::names;
use crate::{Size, Surrogate};

/// How many rows are solved again to tell whether a table comes from a model.
pub(crate) const CHECKED_ROWS: usize = 32;

/// The rows of a table whose runs succeeded.
#[derive(Clone, Debug, Default)]
pub struct Samples {
    /// The inputs of each.
    pub inputs: Vec<Inputs>,
    /// Its decay times, s.
    pub times: Vec<[f64; N_TIMES]>,
    /// How many other rows there were.
    pub failed: usize,
}

/// The headings of the inputs, and then of the times.
pub(crate) fn headings() -> impl Iterator<Item = String> {
    INPUTS.iter().map(|input| input.heading()).chain(TIME_NAMES.map(|name| format!("{name} (s)")))
}

/// The inputs in each row of a table that has a column for each.
pub fn read_inputs(table: &Table) -> Result<Vec<Inputs>> {
    let mut rows = vec![[0.0; N_INPUTS]; table.rows()];
    for (index, input) in INPUTS.iter().enumerate() {
        let column = column_in(table, input.name, input.unit)?;
        for (row, value) in column.complete_numbers()?.into_iter().enumerate() {
            if let Err(complaint) = input.check(value) {
                return Err(column.error(row, format!("is out of bounds: {complaint}")));
            }
            rows[row][index] = value;
        }
    }
    Ok(rows)
}

/// A table of a surrogate's times, which names the inputs that are outside its ranges.
pub fn predictions_csv(
    surrogate: &Surrogate,
    inputs: &[Inputs],
    times: &[[f64; N_TIMES]],
) -> Result<Vec<u8>> {
    let mut table = Writer::new(Vec::new(), headings().chain(["outside".to_owned()]))?;
    for (inputs, times) in inputs.iter().zip(times) {
        let flags = surrogate.outside(inputs);
        let numbers = inputs.iter().copied().chain(times.map(rounded)).map(Cell::from);
        table.row(numbers.chain([names(|index| flags >> index & 1 == 1).into()]))?;
    }
    table.finish()
}

/// Nothing is converted, so a heading with another unit is refused.
fn column_in<'a>(table: &'a Table, name: &str, unit: &str) -> Result<Column<'a>> {
    let column = table.column(name)?;
    let plain =
        |unit: &str| unit.to_lowercase().replace('²', "2").replace('³', "3").replace('^', "");
    ensure!(
        column.unit().is_none_or(|found| plain(found) == unit || unit.is_empty() && found == "-"),
        "{}: the column `{}` must have the unit `{unit}` or none",
        table.path().display(),
        column.heading()
    );
    Ok(column)
}

impl Samples {
    /// Reads a table such as `aimaci kinetics sample` writes.
    pub fn from_table(table: &Table) -> Result<Samples> {
        let mut times = vec![[0.0; N_TIMES]; table.rows()];
        for (index, name) in TIME_NAMES.iter().enumerate() {
            let column = column_in(table, name, "s")?;
            for (row, time) in column.numbers()?.into_iter().enumerate() {
                if time <= 0.0 {
                    return Err(column.error(row, "must be above zero"));
                }
                times[row][index] = time;
            }
        }
        let rows = read_inputs(table)?.into_iter().zip(times);
        let (inputs, times): (Vec<_>, _) =
            rows.filter(|(_, times)| !times.iter().any(|time| time.is_nan())).unzip();
        Ok(Samples { failed: table.rows() - inputs.len(), inputs, times })
    }

    /// What to tell a user if runs had failed.
    pub fn warning(&self) -> Option<String> {
        (self.failed > 0)
            .then(|| format!("rows without times are left out ({})", count(self.failed)))
    }

    /// Whether the first rows have the times that this model gives them, to the solver's tolerance.
    pub fn come_from(&self, model: &Model) -> bool {
        self.inputs.iter().zip(&self.times).take(CHECKED_ROWS).all(|(inputs, times)| {
            let close = |(ours, theirs): (f64, &f64)| {
                (ours / theirs - 1.0).abs() < 20.0 * model.tolerance + 1e-5
            };
            model.decay_times(inputs).is_ok_and(|ours| ours.into_iter().zip(times).all(close))
        })
    }
}

/// Errors in the decimal logarithms of decay times.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Score {
    /// One less the squared error over the variance, for each time.
    pub r2: [f64; N_TIMES],
    /// The mean squared error over all three.
    pub mse: f64,
    /// The error that 99 % of all times stay within.
    pub error_99: f64,
    /// The largest.
    pub largest_error: f64,
}

impl Score {
    /// Compares times in s, of which there must be some.
    pub fn new(predicted: &[[f64; N_TIMES]], true_times: &[[f64; N_TIMES]]) -> Score {
        let mut errors = Vec::new();
        let r2 = std::array::from_fn(|index| {
            let logs = || true_times.iter().map(|times| times[index].log10());
            let mean = logs().sum::<f64>() / true_times.len() as f64;
            let first = errors.len();
            errors
                .extend(logs().zip(predicted).map(|(log, ours)| (ours[index].log10() - log).abs()));
            let spread: f64 = logs().map(|log| (log - mean).powi(2)).sum();
            1.0 - errors[first..].iter().map(|error| error * error).sum::<f64>() / spread
        });
        errors.sort_by(f64::total_cmp);
        Score {
            r2,
            mse: errors.iter().map(|error| error * error).sum::<f64>() / errors.len() as f64,
            error_99: errors[errors.len() * 99 / 100],
            largest_error: errors[errors.len() - 1],
        }
    }

    /// A row for each network.
    pub fn table(scores: impl IntoIterator<Item = (Size, Score)>) -> aimaci_report::Table {
        let headings =
            ["size", "R² t90", "R² t50", "R² t10", "MSE (log10)", "RMS", "99 % within", "largest"];
        let mut table = aimaci_report::Table::new(headings);
        for (size, Score { r2, mse, error_99, largest_error }) in scores {
            let errors = [mse, mse.sqrt(), error_99, largest_error].map(number);
            table.row(size.to_string(), r2.map(|r2| format!("{r2:.7}")).into_iter().chain(errors));
        }
        table
    }
}
