//! An experiment: its conditions, its decay curve, and the decay times that a fit must match.

use aimaci_tables::{Column, Options, Table};
use anyhow::{Context, Result, bail, ensure};
use toml::Value;

use crate::inputs::{Inputs, LEVELS, N_TIMES};
use crate::setup::{Entry, Values};
use crate::smoothing::Smooth;

const FEWEST_POINTS: usize = 4;
const MOST_POINTS: usize = 100_000;
/// A decay time is read off the smooth curve if its level is at most this far above the first
/// point after the start, and this far below the last point.
const REACH: [f64; 2] = [0.1, 0.05];
/// Names of units of time, and their lengths in s.
const TIME_UNITS: [(&[&str], f64); 6] = [
    (&["us", "µs", "μs"], 1e-6),
    (&["ms", "msec", "milliseconds"], 1e-3),
    (&["s", "sec", "secs", "second", "seconds"], 1.0),
    (&["min", "mins", "minute", "minutes"], 60.0),
    (&["h", "hr", "hrs", "hour", "hours"], 3600.0),
    (&["d", "day", "days"], 86_400.0),
];

/// What a fit is compared with.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// What reports call it.
    pub name: String,
    /// The inputs that it fixes.
    pub conditions: Values,
    /// The time in s of each measurement, and the share of Y that remained.
    pub points: Vec<(f64, f64)>,
    /// When 90, 50 and 10 % remained, in s, as far as the experiment shows.
    pub times: [Option<f64>; N_TIMES],
    /// What was assumed or passed over in reading it.
    pub notes: Vec<String>,
}

impl Experiment {
    /// Reads the table that entry number `index` of a setup names.
    pub fn load(entry: &Entry, index: usize, options: &Options) -> Result<Experiment> {
        let stem = entry.data.as_ref().and_then(|data| data.file_stem());
        let name = entry.name.clone().or(stem.map(|stem| stem.to_string_lossy().into_owned()));
        let mut experiment = Experiment {
            name: name.unwrap_or((index + 1).to_string()),
            conditions: entry.conditions,
            points: Vec::new(),
            times: [None; N_TIMES],
            notes: Vec::new(),
        };
        experiment
            .fill(entry, options)
            .with_context(|| format!("experiment `{}`", experiment.name))?;
        Ok(experiment)
    }

    /// These inputs under the experiment's conditions.
    pub fn under(&self, inputs: &Inputs) -> Inputs {
        std::array::from_fn(|index| self.conditions[index].unwrap_or(inputs[index]))
    }

    fn fill(&mut self, entry: &Entry, options: &Options) -> Result<()> {
        ensure!(entry.data.is_some() || entry.times.is_some(), "it needs `data` or `times`");
        if let Some(path) = &entry.data {
            let points = self.read_points(&Table::read(path, options)?, entry)?;
            self.reduce(&points, entry.initial)?;
        }
        if let Some(given) = entry.times {
            self.times = [given.t90, given.t50, given.t10];
            let times: Vec<f64> = self.times.into_iter().flatten().collect();
            let positive = times.iter().all(|time| time.is_finite() && *time > 0.0);
            ensure!(
                positive && times.is_sorted() && !times.is_empty(),
                "`times` needs one or more of t90, t50 and t10, rising from above zero"
            );
        }
        ensure!(
            self.times.iter().any(Option::is_some),
            "its amounts do not fall through 90, 50 or 10 % of the first; check the columns \
             (`time`, `amount`), or give `initial` or `times`"
        );
        Ok(())
    }

    /// Times in s and amounts, in order of time.
    fn read_points(&mut self, table: &Table, entry: &Entry) -> Result<Vec<(f64, f64)>> {
        let file = table.path().display();
        self.notes.extend_from_slice(table.notes());
        let (time, amount) = columns(table, entry)?;
        let seconds = match entry.time_unit.as_deref().or(time.unit()) {
            Some(unit) => seconds_in(unit).with_context(|| {
                format!("{file}: `{unit}` is not us, ms, s, min, h or d; give `time_unit`")
            })?,
            // As in `time_min` or `t/h`.
            None => {
                let last_word = time.name().rsplit(|letter: char| !letter.is_alphabetic()).next();
                last_word.and_then(seconds_in).unwrap_or_else(|| {
                    self.notes.push(format!("{file} gives no unit of time, so it is taken as s"));
                    1.0
                })
            }
        };
        let mut points = Vec::new();
        for (row, (at, value)) in time.numbers()?.into_iter().zip(amount.numbers()?).enumerate() {
            if !value.is_nan() {
                if !(0.0..=1e12).contains(&at) {
                    return Err(time.error(row, "must be a time since the start, from 0 to 1e12"));
                }
                points.push((at * seconds, value));
            }
        }
        if points.len() < table.rows() {
            let missing = table.rows() - points.len();
            self.notes.push(format!("{file}: rows without an amount are left out ({missing})"));
        }
        ensure!(points.len() <= MOST_POINTS, "{file} has over 100,000 points");
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        ensure!(
            points.chunk_by(|a, b| a.0 == b.0).count() >= FEWEST_POINTS,
            "{file} needs amounts at {FEWEST_POINTS} or more times"
        );
        Ok(points)
    }

    fn reduce(&mut self, points: &[(f64, f64)], initial: Option<f64>) -> Result<()> {
        let smooth = Smooth::fit(points, initial);
        ensure!(
            smooth.initial > 0.0 && smooth.initial.is_finite(),
            "the amount at the start must be above zero"
        );
        self.points =
            points.iter().map(|&(time, amount)| (time, amount / smooth.initial)).collect();
        let after_start = &points[points.partition_point(|point| point.0 == 0.0)..];
        let [first, last] = [0, after_start.len() - 1].map(|at| smooth.share_at(after_start[at].0));
        let reached = |level| (last - REACH[1]..=first + REACH[0]).contains(&level);
        self.times = LEVELS.map(|level| smooth.time_of(level).filter(|_| reached(level)));
        Ok(())
    }
}

/// The columns of times and amounts. The choice is never guessed among several.
fn columns<'a>(table: &'a Table, entry: &Entry) -> Result<(Column<'a>, Column<'a>)> {
    let named = |name: &Value| table.column(&name.as_str().map_or(name.to_string(), str::to_owned));
    let amount = entry.amount.as_ref().map(named).transpose()?;
    let numeric = |taken: Option<Column>| -> Vec<Column<'a>> {
        let free = |column: &Column| taken.is_none_or(|taken| taken.index() != column.index());
        table.columns().filter(|column| column.is_numeric()).filter(free).collect()
    };
    let time = match &entry.time {
        Some(name) => Some(named(name)?),
        None => table.find(&["time", "t", "zeit", "temps", "时间"])?,
    };
    // With only two columns, a cell that is no number is better named than the column passed over.
    let all_but = |taken: Option<Column>| match table.columns().len() {
        2 => table
            .columns()
            .filter(|column| Some(column.index()) != taken.map(|taken| taken.index()))
            .collect(),
        _ => numeric(taken),
    };
    let time = time.or(all_but(amount).first().copied());
    match (time, amount, &all_but(time)[..]) {
        (Some(time), Some(amount), _) | (Some(time), None, &[amount]) => {
            ensure!(time.index() != amount.index(), "`time` and `amount` are the same column");
            Ok((time, amount))
        }
        _ => {
            let headings: Vec<_> =
                table.columns().map(|column| format!("`{}`", column.heading())).collect();
            bail!(
                "{} has the columns {}; a curve needs two of numbers, chosen by `time` and `amount`",
                table.path().display(),
                headings.join(", ")
            )
        }
    }
}

fn seconds_in(unit: &str) -> Option<f64> {
    let unit = unit.trim_end_matches('.').to_lowercase();
    TIME_UNITS.iter().find(|(names, _)| names.contains(&unit.as_str())).map(|&(_, seconds)| seconds)
}
