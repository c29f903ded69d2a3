//! A replay: parcels that are forced and stepped for a long time, with a reference to compare with.

use std::ops::Range;
use std::path::Path;

use aimaci::species::Bins;
use anyhow::{Context, Result, bail, ensure};
use ndarray::{Array2, Array3, ArrayView2, ArrayView3, Axis, s};

use crate::dataset::{Dataset, in_file, text};
use crate::field::Field;
use crate::grid::{Block, Grid};
use crate::species::LEADING_VARIABLE;
use crate::units::Quantity;
use crate::weather::Weather;

/// The most parcels in a replay; all are stepped together.
const MAX_PARCELS: usize = 100_000;
/// Values of one variable that are read at a time.
const WINDOW_VALUES: usize = 1 << 22;

/// An open replay file.
pub struct Replay {
    dataset: Dataset,
    /// The size bins of the parcels.
    pub bins: Bins,
    /// The step length, s.
    pub dt: f64,
    /// The number of steps.
    pub steps: usize,
    /// The reference is saved after every so many steps.
    pub steps_per_save: usize,
    /// The state at the start, with a row for each variable and a column for each parcel.
    pub initial: Array2<f32>,
    weather: Weather,
    keep: Field,
    source: Field,
    reference: Field,
    /// The position in the file of each state column.
    positions: Vec<usize>,
}

/// One step of a replay: the state `x` becomes `step(keep * x + source)`.
/// Arrays have a row for each variable and a column for each parcel.
pub struct Forcing<'a> {
    /// The meteorological columns.
    pub met: ArrayView2<'a, f32>,
    /// The share of each value that remains.
    pub keep: ArrayView2<'a, f32>,
    /// What is added to each value.
    pub source: ArrayView2<'a, f32>,
    /// The reference state after this step, if it was saved.
    pub reference: Option<ArrayView2<'a, f32>>,
}

impl Replay {
    /// Whether a file is laid out as a replay.
    pub fn is_replay(path: &Path) -> bool {
        Dataset::open(path).is_ok_and(|dataset| {
            !dataset.has(LEADING_VARIABLE) && (dataset.has("initial") || dataset.has("keep"))
        })
    }

    /// Opens a file and checks its variables.
    pub fn open(path: &Path) -> Result<Replay> {
        in_file(path, || {
            let dataset = Dataset::open(path)?;
            dataset.require(["dt", "initial", "keep", "source", "state"])?;
            let grid = Grid::of(&dataset, &dataset.variable("keep")?)?;
            let saved_grid = Grid::of(&dataset, &dataset.variable("state")?)?;
            let (&[steps, parcels, species], &[saves, _, _]) =
                (&grid.shape[..], &saved_grid.shape[..])
            else {
                bail!("keep and state must have the dimensions (step or saved, parcel, species)");
            };
            ensure!(
                grid.shape[1..] == saved_grid.shape[1..],
                "state {saved_grid} does not fit keep {grid}"
            );
            ensure!(
                (1..=MAX_PARCELS).contains(&parcels),
                "a replay must have 1 to {MAX_PARCELS} parcels"
            );
            ensure!(
                steps > 0 && steps.is_multiple_of(saves),
                "{saves} saved states do not divide {steps} steps evenly"
            );
            let bins = [Bins::Four, Bins::Eight].into_iter().find(|bins| bins.n_state() == species);
            let bins =
                bins.with_context(|| format!("{species} species fit neither 4 nor 8 bins"))?;

            let axes = |axes: Range<usize>| Grid {
                names: grid.names[axes.clone()].to_vec(),
                shape: grid.shape[axes].to_vec(),
            };
            let plain = |grid, name| Field::open(&dataset, grid, name, Quantity::Plain);
            let dt = Field::open(&dataset, &axes(0..0), "dt", Quantity::Duration)?;
            let mut replay = Replay {
                bins,
                dt: dt.read(&dataset, &axes(0..0).whole())?[0],
                steps,
                steps_per_save: steps / saves,
                initial: Array2::zeros((species, parcels)),
                weather: Weather::open(&dataset, &axes(0..2))?,
                keep: plain(&grid, "keep")?,
                source: plain(&grid, "source")?,
                reference: plain(&saved_grid, "state")?,
                positions: positions(&dataset, bins)?,
                dataset,
            };
            let initial = Field::open(&replay.dataset, &grid, "initial", Quantity::Plain)?;
            replay.initial = replay.read_states(&initial, 0..1)?.remove_axis(Axis(0));
            Ok(replay)
        })
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.dataset.path
    }

    /// Hands each step to `visit`, in order.
    pub fn for_each_step(&self, mut visit: impl FnMut(Forcing) -> Result<()>) -> Result<()> {
        let (parcels, window) = (self.initial.ncols(), (WINDOW_VALUES / self.initial.len()).max(1));
        for first in (0..self.steps).step_by(window) {
            let steps = first..self.steps.min(first + window);
            let saves = steps.start / self.steps_per_save..steps.end / self.steps_per_save;
            let (met, keep, source, reference) = in_file(&self.dataset.path, || {
                Ok((
                    self.weather
                        .read(&self.dataset, &Block(vec![steps.clone(), 0..parcels]))?
                        .mapv(|value| value as f32),
                    self.read_states(&self.keep, steps.clone())?,
                    self.read_states(&self.source, steps.clone())?,
                    self.read_states(&self.reference, saves)?,
                ))
            })?;
            let mut references = reference.outer_iter();
            for (index, step) in steps.enumerate() {
                let saved = (step + 1).is_multiple_of(self.steps_per_save);
                visit(Forcing {
                    met: met.slice(s![.., index * parcels..(index + 1) * parcels]),
                    keep: keep.index_axis(Axis(0), index),
                    source: source.index_axis(Axis(0), index),
                    reference: if saved { references.next() } else { None },
                })?;
            }
        }
        Ok(())
    }

    /// Values by time, state column and parcel.
    fn read_states(&self, field: &Field, times: Range<usize>) -> Result<Array3<f32>> {
        let (species, parcels) = self.initial.dim();
        let values =
            field.read(&self.dataset, &Block(vec![times.clone(), 0..parcels, 0..species]))?;
        ensure!(
            values.iter().all(|value| value.is_finite()),
            "variable {} has missing values",
            field.name
        );
        let stored = ArrayView3::from_shape((times.len(), parcels, species), &values)?;
        Ok(Array3::from_shape_fn((times.len(), species, parcels), |(time, column, parcel)| {
            stored[[time, parcel, self.positions[column]]] as f32
        }))
    }
}

/// The attribute `species` lists the names in the file's order; without it the order is the library's.
fn positions(dataset: &Dataset, bins: Bins) -> Result<Vec<usize>> {
    let listed = text(dataset.file.attribute("species"))?.unwrap_or_else(|| bins.names().join(" "));
    let position = |name: String| {
        let mut listed = listed.split_whitespace().take(bins.n_state());
        listed
            .position(|other| other.eq_ignore_ascii_case(&name))
            .with_context(|| format!("attribute species lacks {name}"))
    };
    bins.names().into_iter().map(position).collect()
}
