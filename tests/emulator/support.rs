//! Cells and models to test with.

use std::path::Path;

use aimaci::cell::State;
use aimaci::model::{Architecture, Card, Form, Model};
use aimaci::species::{FAMILIES, N_MET};
use aimaci::{Bins, Float, Options, Report, Scheme, Solver};
use ndarray::{Array2, ArrayD, Axis};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tempfile::NamedTempFile;

use crate::stages::{Stages, floats};
use crate::wild::{assert_close, wild_state, wild_weather};

/// A row for each column, which is Fortran order.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid<T = f32> {
    pub met: Array2<T>,
    pub state: Array2<T>,
    pub outcome: Vec<u8>,
}

/// One stage of the parcels that MOSAIC stepped by an hour.
pub fn stage(bins: Bins, name: &str) -> Array2<f32> {
    Stages::load(bins).columns(name)
}

impl Grid {
    pub fn parcels(bins: Bins) -> Grid {
        Grid { met: stage(bins, "weather"), state: stage(bins, "initial"), outcome: Vec::new() }
    }

    /// Valid cells that are nothing like real air.
    pub fn wild(bins: Bins, cells: usize, seed: u64) -> Grid {
        let mut random = StdRng::seed_from_u64(seed);
        let mut grid = Grid {
            met: Array2::zeros((N_MET, cells)),
            state: Array2::zeros((bins.n_state(), cells)),
            outcome: Vec::new(),
        };
        for cell in 0..cells {
            let (met, state) = loop {
                let weather = wild_weather::<f64>(&mut random);
                let met =
                    [weather.temperature, weather.pressure, weather.air_density, weather.qvapor]
                        .map(|value| value as f32);
                let state: Vec<_> = wild_state::<f64>(&mut random, bins)
                    .columns()
                    .map(|value| value as f32)
                    .collect();
                if aimaci::validity::check(&met, &state).is_ok() {
                    break (met, state);
                }
            };
            grid.met.column_mut(cell).assign(&ndarray::aview1(&met));
            grid.state.column_mut(cell).assign(&ndarray::aview1(&state));
        }
        grid
    }

    pub fn doubled(&self) -> Grid<f64> {
        Grid {
            met: self.met.mapv(f64::from),
            state: self.state.mapv(f64::from),
            outcome: Vec::new(),
        }
    }
}

impl<T: Float> Grid<T> {
    pub fn len(&self) -> usize {
        self.met.ncols()
    }

    pub fn select(&self, cells: &[usize]) -> Grid<T> {
        let pick =
            |array: &Array2<T>| array.select(Axis(1), cells).as_standard_layout().into_owned();
        let outcome = cells.iter().filter_map(|&cell| self.outcome.get(cell).copied()).collect();
        Grid { met: pick(&self.met), state: pick(&self.state), outcome }
    }

    pub fn step(&mut self, scheme: &Scheme, dt: f64) -> Report {
        self.outcome = vec![u8::MAX; self.len()];
        scheme
            .step(
                dt,
                self.met.as_slice().unwrap(),
                self.state.as_slice_mut().unwrap(),
                Some(&mut self.outcome),
            )
            .unwrap()
    }

    pub fn stepped(&self, scheme: &Scheme, dt: f64) -> Grid<T> {
        let mut grid = self.clone();
        assert_eq!(grid.step(scheme, dt).first_rejected, None);
        grid
    }

    pub fn cell(&self, bins: Bins, cell: usize) -> State<f64> {
        State::from_columns(
            bins,
            self.state.column(cell).iter().map(|value| value.widen().max(0.0)),
        )
    }

    #[track_caller]
    pub fn assert_conserves(&self, before: &Grid<T>, bins: Bins, relative: f64) {
        assert!(self.state.iter().all(|value| value.widen().is_finite() && value.widen() >= 0.0));
        for cell in 0..self.len() {
            for family in 0..FAMILIES.len() {
                assert_close(
                    self.cell(bins, cell).family_total(family),
                    before.cell(bins, cell).family_total(family),
                    relative,
                );
            }
        }
    }
}

/// The median over outputs of the error as a share of the true change.
pub fn step_error(before: &Array2<f32>, truth: &Array2<f32>, ours: &Array2<f32>) -> f32 {
    let distance = |other: &Array2<f32>| (truth - other).abs().sum_axis(Axis(1));
    let ratios =
        distance(ours).into_iter().zip(distance(before)).filter(|&(_, change)| change > 1e-10);
    let mut errors: Vec<_> = ratios.map(|(error, change)| error / change).collect();
    errors.sort_by(f32::total_cmp);
    errors[errors.len() / 2]
}

/// A model whose weights are uniform up to `size`.
pub fn random_model(bins: Bins, size: f32, seed: u64) -> Model {
    let mut random = StdRng::seed_from_u64(seed);
    let architecture = Architecture { width: 20, heads: 5, hidden: 31 };
    let tensor = |(name, shape): (String, Vec<usize>)| {
        let is_range = name.ends_with("_range");
        (
            name,
            ArrayD::from_shape_fn(shape, |index| {
                if is_range {
                    [-10.0, 10.0][index[1]]
                } else {
                    size * random.random_range(-1.0..1.0)
                }
            }),
        )
    };
    let card = Card::new(Form::Budget { architecture, error_limit: 0.1 }, bins, [1.0, 3600.0]);
    Model::new(card, architecture.tensors(bins).into_iter().map(tensor).collect()).unwrap()
}

/// A state of the same shape as `like`, from raw little-endian `f32`.
pub fn read_columns(path: impl AsRef<Path>, like: &Grid) -> Array2<f32> {
    Array2::from_shape_vec(like.state.dim(), floats(&std::fs::read(path).unwrap())).unwrap()
}

pub fn file_of(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

pub fn options(model: &impl AsRef<Path>, solver: Solver) -> Options {
    Options { model: Some(model.as_ref().to_owned()), solver, ..Options::default() }
}

pub fn embedded(solver: Solver) -> Scheme {
    Scheme::new(&Options { solver, ..Options::default() }).unwrap()
}

#[track_caller]
pub fn assert_refused(options: &Options, cause: &str) {
    let message = Scheme::new(options).err().expect("an error").to_string();
    assert!(message.contains(cause), "{message:?} does not say {cause:?}");
}
