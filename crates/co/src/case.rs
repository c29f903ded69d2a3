//! Observations and predictors on one grid, with the split that every method keeps to.

use std::collections::{BTreeMap, BTreeSet};

use aimaci_report::Table;
use aimaci_report::text::{count, number};
use aimaci_tables::Date;
use anyhow::{Result, ensure};
use ndarray::{Array2, ArrayView1, Zip, s};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use crate::calendar::Period;
use crate::grid::Grid;

/// Values in all predictors together: 8 GiB.
const MOST_VALUES: f64 = (1u64 << 31) as f64;
const MOST_DAYS: usize = 36_525;
const LONGEST_HISTORY: usize = 30;
/// A cell's climatology needs this many observed training days.
pub const FEWEST_DAYS: usize = 30;

/// A place where CO is measured.
#[derive(Clone, Debug, PartialEq)]
pub struct Station {
    /// As the table spells it.
    pub name: String,
    /// Degrees east and north.
    pub place: [f64; 2],
    /// Whether its cell is kept from every method.
    pub held_out: bool,
}

/// A daily field that CO may depend on.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictor {
    /// `u`, `v` and `emissions` have a meaning for transport.
    pub name: String,
    /// As its file gave it; may be empty.
    pub unit: String,
    /// `[days, cells]`, from `history - 1` days before the case's first.
    pub values: Array2<f32>,
}

/// All that the methods start from.
#[derive(Clone, Debug)]
pub struct Case {
    /// The grid of the predictors and of the results.
    pub grid: Grid,
    /// The training days, and then the test days.
    pub period: Period,
    /// The first test day.
    pub test_from: Date,
    /// How many days of predictors explain a day's CO, that day included.
    pub history: usize,
    /// The stations, all within the grid.
    pub stations: Vec<Station>,
    /// `[days, stations]`
    pub co: Array2<f32>,
    /// Weather, emissions and the like.
    pub predictors: Vec<Predictor>,
}

/// Daily means over the stations of some cells.
pub struct Observations {
    /// The cells, in order.
    pub cells: Vec<usize>,
    /// `[days, cells]`
    pub values: Array2<f32>,
}

impl Observations {
    /// Averages the columns of `values` that lie in one cell, and drops those that have none.
    pub(crate) fn average(
        values: &Array2<f32>,
        cells: impl Iterator<Item = Option<usize>>,
    ) -> Observations {
        let mut columns = BTreeMap::<usize, Vec<usize>>::new();
        for (column, cell) in cells.enumerate() {
            cell.into_iter().for_each(|cell| columns.entry(cell).or_default().push(column));
        }
        let (cells, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let values = Array2::from_shape_fn((values.nrows(), cells.len()), |(day, site)| {
            mean(columns[site].iter().map(|&column| values[[day, column]]))
        });
        Observations { cells, values }
    }
}

/// The mean of the values that are there; NaN if none is.
pub fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    let present = values.into_iter().filter(|value| !value.is_nan());
    let (sum, count) =
        present.fold((0.0, 0.0), |(sum, count), value| (sum + f64::from(value), count + 1.0));
    (sum / count) as f32
}

pub fn count_present(values: ArrayView1<f32>) -> usize {
    values.iter().filter(|value| !value.is_nan()).count()
}

/// Refuses a case that would not fit in memory, before any of it is read.
pub fn check_size(
    grid: &Grid,
    period: Period,
    history: usize,
    predictors: usize,
    stations: usize,
) -> Result<()> {
    ensure!(
        (1..=LONGEST_HISTORY).contains(&history),
        "the history must be 1 to {LONGEST_HISTORY} days"
    );
    ensure!(
        period.days() <= MOST_DAYS,
        "the period {period} is longer than the limit of 100 years"
    );
    let values = (period.days() + history) as f64
        * (grid.cells() as f64 * predictors.max(1) as f64 + stations as f64);
    ensure!(
        values <= MOST_VALUES,
        "{predictors} predictors on {} cells over {period} are past the limit of {MOST_VALUES} values",
        grid.cells()
    );
    Ok(())
}

impl Case {
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(
            self.period.day(self.test_from).is_some_and(|day| day > 0),
            "the test period cannot begin on {}, since the data cover {}",
            self.test_from,
            self.period
        );
        for Station { name, place, .. } in &self.stations {
            ensure!(self.grid.cell_at(*place).is_some(), "station {name} is outside the grid");
        }
        ensure!(
            !self.co.iter().any(|&co| co <= 0.0 || co.is_infinite()),
            "some CO is not a positive number"
        );
        for Predictor { name, values, .. } in &self.predictors {
            ensure!(
                values.fold(true, |all, value| all & value.is_finite()),
                "predictor {name} has gaps"
            );
        }
        let training = self.used().values.slice_move(s![..self.training_days(), ..]);
        ensure!(
            training.columns().into_iter().any(|cell| count_present(cell) >= FEWEST_DAYS),
            "no cell that is not held out has {FEWEST_DAYS} observed days before {}",
            self.test_from
        );
        Ok(())
    }

    /// The number of days before the test period.
    pub fn training_days(&self) -> usize {
        (self.test_from - self.period.first).num_days() as usize
    }

    /// The training period and the test period.
    pub fn periods(&self) -> [Period; 2] {
        let last = self.period.date(self.training_days() - 1);
        [Period { last, ..self.period }, Period { first: self.test_from, ..self.period }]
    }

    /// The cells that methods may see. No method reads CO in any other way.
    pub fn used(&self) -> Observations {
        self.observations(false)
    }

    /// The cells that only scores may see.
    pub fn held_out(&self) -> Observations {
        self.observations(true)
    }

    fn observations(&self, held_out: bool) -> Observations {
        let cell = |station: &Station| {
            self.grid.cell_at(station.place).filter(|_| station.held_out == held_out)
        };
        Observations::average(&self.co, self.stations.iter().map(cell))
    }

    pub(crate) fn predictor(&self, name: &str) -> Option<&Predictor> {
        self.predictors.iter().find(|predictor| predictor.name == name)
    }

    /// The speed of the wind, on which CO depends more simply than on its components.
    pub(crate) fn wind_speed(&self) -> Option<Predictor> {
        let (u, v) = (self.predictor("u")?, self.predictor("v")?);
        let values = Zip::from(&u.values).and(&v.values).map_collect(|u, v| (u * u + v * v).sqrt());
        Some(Predictor { name: "wind speed".to_owned(), unit: u.unit.clone(), values })
    }

    /// Holds out a seeded share of the observed cells.
    pub(crate) fn hold_out(&mut self, share: f64, seed: u64) {
        let cell = |station: &Station| self.grid.cell_at(station.place);
        let mut cells = Vec::from_iter(self.stations.iter().map(cell).collect::<BTreeSet<_>>());
        cells.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        cells.truncate((cells.len() as f64 * share).round() as usize);
        self.stations
            .iter_mut()
            .for_each(|station| station.held_out = cells.contains(&cell(station)));
    }

    /// Drops the days outside a part of the period.
    pub(crate) fn shorten(&mut self, part: Period) {
        let days = self.period.days_of(part).expect("a part of the period");
        if part != self.period {
            self.co = self.co.slice(s![days.clone(), ..]).to_owned();
            for Predictor { values, .. } in &mut self.predictors {
                *values = values.slice(s![days.start..days.end + self.history - 1, ..]).to_owned();
            }
            self.period = part;
        }
    }

    pub(crate) fn retain_stations(&mut self, keep: impl Fn(&Station, ArrayView1<f32>) -> bool) {
        let kept: Vec<usize> = (0..self.stations.len())
            .filter(|&index| keep(&self.stations[index], self.co.column(index)))
            .collect();
        self.co = Array2::from_shape_fn((self.co.nrows(), kept.len()), |(day, index)| {
            self.co[[day, kept[index]]]
        });
        self.stations = kept.iter().map(|&index| self.stations[index].clone()).collect();
    }

    /// Names what was kept from the methods. Results are comparable only if they share it.
    pub fn split(&self) -> String {
        let cells: Vec<u8> =
            self.held_out().cells.iter().flat_map(|&cell| (cell as u32).to_le_bytes()).collect();
        format!(
            "test from {}, {} held-out cells ({:08x})",
            self.test_from,
            cells.len() / 4,
            crc32fast::hash(&cells)
        )
    }

    /// What the case holds.
    pub fn summary(&self) -> Summary {
        let [training, test] = self.periods();
        Summary {
            grid: self.grid,
            training,
            test,
            stations: self.stations.len(),
            used_cells: self.used().cells.len(),
            held_out_cells: self.held_out().cells.len(),
            station_days: self.co.rows().into_iter().map(count_present).sum(),
            mean_ppb: mean(self.co.iter().copied()),
            predictors: self.predictors.iter().map(|predictor| predictor.name.clone()).collect(),
            history: self.history,
        }
    }
}

/// What a [`Case`] holds.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Summary {
    pub grid: Grid,
    pub training: Period,
    pub test: Period,
    pub stations: usize,
    pub used_cells: usize,
    pub held_out_cells: usize,
    pub station_days: usize,
    pub mean_ppb: f32,
    pub predictors: Vec<String>,
    pub history: usize,
}

impl Summary {
    /// The same, for people.
    pub fn table(&self) -> Table {
        let days = |period: Period| [format!("{period}, {} days", count(period.days()))];
        let mut table = Table::default();
        table
            .row("grid", [self.grid.to_string()])
            .row("training", days(self.training))
            .row("test", days(self.test))
            .row(
                "stations",
                [format!(
                    "{} in {} used and {} held-out cells",
                    self.stations, self.used_cells, self.held_out_cells
                )],
            )
            .row(
                "CO",
                [format!(
                    "{} station-days, mean {} ppb",
                    count(self.station_days),
                    number(self.mean_ppb.into())
                )],
            )
            .row(
                "predictors",
                [format!("{} days of [{}]", self.history, self.predictors.join(", "))],
            );
        table
    }
}
