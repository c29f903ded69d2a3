//! The TOML file that gives the inputs or their ranges, the constants, and the experiments.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, bail, ensure};
use serde::Deserialize;
use toml::Value;

use crate::inputs::{Constants, INPUTS, Inputs, N_INPUTS, Ranges};
use crate::model::{Model, Shells};

/// The newest version of the file.
pub const FORMAT_VERSION: i64 = 1;
const LARGEST_FILE: u64 = 1 << 20;
const MOST_EXPERIMENTS: usize = 100;

/// A value for some of the inputs.
pub type Values = [Option<f64>; N_INPUTS];
type Entries = BTreeMap<String, Value>;

/// All that a setup file says. The default is an empty file.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// The constants and the solver's settings.
    pub model: Model,
    /// The ranges that are given. Both ends are equal for an input that is fixed.
    pub given: [Option<[f64; 2]>; N_INPUTS],
    /// Values to compare an ensemble with, such as published ones.
    pub reference: Values,
    /// What to fit.
    pub experiments: Vec<Entry>,
}

/// An `[[experiment]]` of the file.
#[derive(Clone, Debug, Deserialize)]
pub struct Entry {
    /// What reports call it.
    pub name: Option<String>,
    /// The table with its decay curve.
    pub data: Option<PathBuf>,
    /// The name or number of the column of times.
    pub time: Option<Value>,
    /// That of the column of amounts.
    pub amount: Option<Value>,
    /// The unit of the times, if the heading gives none.
    pub time_unit: Option<String>,
    /// The amount at the start, if it is known better than the curve shows.
    pub initial: Option<f64>,
    /// Decay times in s, to fit in place of those read off the curve.
    pub times: Option<GivenTimes>,
    /// The inputs that it fixes.
    #[serde(skip)]
    pub conditions: Values,
    #[serde(flatten)]
    rest: Entries,
}

/// When 90, 50 and 10 % remain, as far as that is known.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GivenTimes {
    pub(crate) t90: Option<f64>,
    pub(crate) t50: Option<f64>,
    pub(crate) t10: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Document {
    #[allow(dead_code, reason = "it is checked before the rest is read")]
    format_version: i64,
    inputs: Entries,
    constants: Constants,
    solver: Solver,
    reference: Entries,
    experiment: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Solver {
    refinement: Option<f64>,
    equal_shells: Option<usize>,
    tolerance: Option<f64>,
}

impl Setup {
    /// The setup in this file, or the default one.
    pub fn named(path: Option<&Path>) -> Result<Setup> {
        let Some(path) = path else { return Ok(Setup::default()) };
        let read = || {
            let mut text = String::new();
            File::open(path)?.take(LARGEST_FILE + 1).read_to_string(&mut text)?;
            ensure!(text.len() as u64 <= LARGEST_FILE, "a setup file may hold at most 1 MiB");
            Setup::parse(&text, path.parent().unwrap_or(path))
        };
        read().with_context(|| path.display().to_string())
    }

    /// Reads the text of a file, whose tables are named from `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Setup> {
        if let Some(version) = toml::from_str::<Entries>(text)?.get("format_version") {
            ensure!(
                version.as_integer() == Some(FORMAT_VERSION),
                "format_version is {version}, but aimaci {} reads {FORMAT_VERSION}",
                aimaci::VERSION
            );
        }
        let Document { inputs, constants, solver, reference, mut experiment, .. } =
            toml::from_str(text)?;
        constants.check().map_err(Error::msg).context("in [constants]")?;
        ensure!(
            experiment.len() <= MOST_EXPERIMENTS,
            "there are over {MOST_EXPERIMENTS} experiments"
        );
        for (index, entry) in experiment.iter_mut().enumerate() {
            entry.data = entry.data.take().map(|data| folder.join(data));
            entry.conditions = each_input(&entry.rest, number)
                .with_context(|| format!("in experiment {}", index + 1))?;
        }
        Ok(Setup {
            model: solver.model(constants).context("in [solver]")?,
            given: each_input(&inputs, range).context("in [inputs]")?,
            reference: each_input(&reference, number).context("in [reference]")?,
            experiments: experiment,
        })
    }

    /// Fixes an input, from text such as `radius=2e-5`.
    pub fn set(&mut self, assignment: &str) -> Result<()> {
        let parts = assignment.split_once('=');
        let parts = parts.and_then(|(name, value)| Some((name.trim(), value.trim().parse().ok()?)));
        let (name, value) =
            parts.with_context(|| format!("`{assignment}` is not like radius=2e-5"))?;
        let index = place_of(name)?;
        self.given[index] = Some(range(index, &Value::Float(value))?);
        Ok(())
    }

    /// The given ranges, and the default ones for the other inputs.
    pub fn ranges(&self) -> Ranges {
        std::array::from_fn(|index| self.given[index].unwrap_or(INPUTS[index].range))
    }

    /// The inputs, if each has one value.
    pub fn fixed(&self) -> Result<Inputs> {
        let ranges = self.ranges();
        let free = names(|index| ranges[index][0] < ranges[index][1]);
        ensure!(free.is_empty(), "each input needs one value, which these lack: {free}");
        Ok(ranges.map(|[value, _]| value))
    }
}

impl Solver {
    fn model(&self, constants: Constants) -> Result<Model> {
        let shells = match (self.refinement, self.equal_shells) {
            (Some(_), Some(_)) => bail!("give refinement or equal_shells, not both"),
            (None, Some(count @ 1..=2000)) => Shells::Equal(count),
            (None, Some(_)) => bail!("equal_shells must be from 1 to 2000"),
            (Some(factor @ 0.25..=32.0), None) => Shells::Refined(factor),
            (Some(_), None) => bail!("refinement must be from 0.25 to 32"),
            (None, None) => Model::default().shells,
        };
        let tolerance = self.tolerance.unwrap_or(Model::default().tolerance);
        ensure!((1e-9..=1e-2).contains(&tolerance), "tolerance must be from 1e-9 to 1e-2");
        Ok(Model { constants, shells, tolerance })
    }
}

/// The names of the chosen inputs, as a list for a message.
pub fn names(chosen: impl Fn(usize) -> bool) -> String {
    let chosen = (0..N_INPUTS).filter(|&index| chosen(index)).map(|index| INPUTS[index].name);
    chosen.collect::<Vec<_>>().join(", ")
}

fn place_of(name: &str) -> Result<usize> {
    let place = INPUTS.iter().position(|input| input.name == name);
    place.with_context(|| format!("`{name}` is not known; the inputs are {}", names(|_| true)))
}

fn each_input<T: Copy>(
    entries: &Entries,
    read: fn(usize, &Value) -> Result<T>,
) -> Result<[Option<T>; N_INPUTS]> {
    let mut values = [None; N_INPUTS];
    for (name, value) in entries {
        let index = place_of(name)?;
        values[index] = Some(read(index, value)?);
    }
    Ok(values)
}

fn number(index: usize, value: &Value) -> Result<f64> {
    let input = INPUTS[index];
    let number = value.as_float().or(value.as_integer().map(|whole| whole as f64));
    let number = number.with_context(|| {
        format!("{} is {value}, but must be a plain number, without quotes or a unit", input.name)
    })?;
    input.check(number).map_err(Error::msg)?;
    Ok(number)
}

fn range(index: usize, value: &Value) -> Result<[f64; 2]> {
    let name = INPUTS[index].name;
    let Some(ends) = value.as_array() else { return Ok([number(index, value)?; 2]) };
    let [low, high] = &ends[..] else {
        bail!("{name} has {} values, but a range has two, each with a decimal point", ends.len())
    };
    let [low, high] = [number(index, low)?, number(index, high)?];
    ensure!(low <= high, "the range of {name} must go from low to high");
    ensure!(
        low >= 1e-40 || low == high,
        "the range of {name} is logarithmic, so must begin above 1e-40"
    );
    Ok([low, high])
}
