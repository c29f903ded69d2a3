//! How a step reaches a host's arrays, whatever their layout and precision.

use crate::Error;
use crate::species::{Bins, MAX_STATE, N_MET};

/// The bits of a double's mantissa that a single lacks.
pub(crate) const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
/// The factor of the hash that rounds them away: 2³² over the golden ratio.
pub(crate) const DICE_FACTOR: u32 = 0x9e37_79b9;

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

/// The precision of a host's arrays: `f32` or `f64`.
pub trait Float: sealed::Sealed + Copy + Default + PartialOrd + Send + Sync + 'static {
    /// The same value in double precision.
    fn widen(self) -> f64;
    /// The nearest value in this precision.
    fn narrow(value: f64) -> Self;
    /// One of the two nearest values in this precision, chosen so that errors do not add up. With
    /// plain rounding, a large bin would ignore a steady small loss that a small bin gains.
    #[inline(always)]
    fn narrow_without_drift(value: f64) -> Self {
        Self::narrow(value)
    }
}

impl Float for f32 {
    #[inline(always)]
    fn widen(self) -> f64 {
        f64::from(self)
    }
    #[inline(always)]
    fn narrow(value: f64) -> f32 {
        value as f32
    }
    /// Stochastic rounding, with a multiplicative hash of the value as the dice.
    #[inline(always)]
    fn narrow_without_drift(value: f64) -> f32 {
        const DROPPED: u64 = (1 << DROPPED_BITS) - 1;
        let bits = value.to_bits();
        let dice =
            ((bits ^ (bits >> 32)) as u32).wrapping_mul(DICE_FACTOR) >> (u32::BITS - DROPPED_BITS);
        f64::from_bits((bits + u64::from(dice)) & !DROPPED) as f32
    }
}

impl Float for f64 {
    #[inline(always)]
    fn widen(self) -> f64 {
        self
    }
    #[inline(always)]
    fn narrow(value: f64) -> f64 {
        value
    }
}

/// One variable of the cells, counted from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    /// One of [`MET_NAMES`](crate::species::MET_NAMES).
    Met(usize),
    /// One of [`Bins::names`].
    State(usize),
    /// A further inert species, in µg/kg.
    Tracer {
        /// Its place in [`Cells::tracer_densities`].
        tracer: usize,
        /// The bin.
        bin: usize,
    },
}

impl Column {
    /// The meteorology, the state, and then each bin of each further inert species.
    pub fn all(bins: Bins, n_tracers: usize) -> impl Iterator<Item = Column> {
        let in_bins =
            move |tracer| (0..bins.count()).map(move |bin| Column::Tracer { tracer, bin });
        let state = (0..bins.n_state()).map(Column::State);
        (0..N_MET).map(Column::Met).chain(state).chain((0..n_tracers).flat_map(in_bins))
    }
}

/// A host's cells, numbered from zero, which a step reads and writes in short runs of one column.
pub trait Cells: Send {
    /// The precision of the arrays.
    type Value: Float;

    /// How many cells there are.
    fn n_cells(&self) -> usize;

    /// Fills `values` from the cells that start at `first`.
    fn read(&self, column: Column, first: usize, values: &mut [Self::Value]);

    /// Stores `values` in the cells that start at `first`. Meteorology is never written, and a cell
    /// that did not advance is written with the bits that were read.
    fn write(&mut self, column: Column, first: usize, values: &[Self::Value]);

    /// Gives up the first `count` cells, for a thread to step. The rest are numbered from zero again.
    fn take_front(&mut self, count: usize) -> Self
    where
        Self: Sized;

    /// The density in g/cm³ of each further inert species. Such a species counts towards the
    /// particles as the same volume of `oin` would, and moves between bins with them.
    fn tracer_densities(&self) -> &[f64] {
        &[]
    }
}

/// Two arrays in Fortran order: `met(n_cells, 4)` and `state(n_cells, n_state)`.
pub(crate) struct ColumnMajor<'a, T> {
    met: [&'a [T]; N_MET],
    /// Empty past the last column.
    state: [&'a mut [T]; MAX_STATE],
    /// Each bin of each further inert species.
    tracers: Vec<&'a mut [T]>,
    tracer_densities: &'a [f64],
}

impl<'a, T> ColumnMajor<'a, T> {
    pub(crate) fn new(bins: Bins, met: &'a [T], mut state: &'a mut [T]) -> Result<Self, Error> {
        let n_cells = met.len() / N_MET;
        if met.len() != n_cells * N_MET || state.len() != n_cells * bins.n_state() {
            return Err(Error::Argument(format!(
                "met holds {} values and state {}, but each cell needs {N_MET} and {}",
                met.len(),
                state.len(),
                bins.n_state()
            )));
        }
        Ok(ColumnMajor {
            met: std::array::from_fn(|index| &met[index * n_cells..][..n_cells]),
            state: std::array::from_fn(|_| state.split_off_mut(..n_cells).unwrap_or_default()),
            tracers: Vec::new(),
            tracer_densities: &[],
        })
    }

    /// Adds a third array, `tracers(n_cells, n_bins, n_tracers)`. There must be cells.
    pub(crate) fn with_tracers(self, tracers: &'a mut [T], tracer_densities: &'a [f64]) -> Self {
        let tracers = tracers.chunks_mut(self.met[0].len()).collect();
        ColumnMajor { tracers, tracer_densities, ..self }
    }

    fn tracer_column(&self, tracer: usize, bin: usize) -> usize {
        tracer * (self.tracers.len() / self.tracer_densities.len()) + bin
    }
}

impl<'a, T: Float> Cells for ColumnMajor<'a, T> {
    type Value = T;

    fn n_cells(&self) -> usize {
        self.met[0].len()
    }

    fn read(&self, column: Column, first: usize, values: &mut [T]) {
        let source = match column {
            Column::Met(index) => self.met[index],
            Column::State(index) => &*self.state[index],
            Column::Tracer { tracer, bin } => &*self.tracers[self.tracer_column(tracer, bin)],
        };
        values.copy_from_slice(&source[first..][..values.len()]);
    }

    fn write(&mut self, column: Column, first: usize, values: &[T]) {
        let target = match column {
            Column::Met(_) => unreachable!("meteorology is never written"),
            Column::State(index) => &mut self.state[index],
            Column::Tracer { tracer, bin } => {
                let index = self.tracer_column(tracer, bin);
                &mut self.tracers[index]
            }
        };
        target[first..][..values.len()].copy_from_slice(values);
    }

    fn take_front(&mut self, count: usize) -> Self {
        let front = |rest: &mut &'a mut [T]| rest.split_off_mut(..count).unwrap_or_default();
        ColumnMajor {
            met: self.met.each_mut().map(|rest| rest.split_off(..count).unwrap_or_default()),
            state: self.state.each_mut().map(front),
            tracers: self.tracers.iter_mut().map(front).collect(),
            tracer_densities: self.tracer_densities,
        }
    }

    fn tracer_densities(&self) -> &[f64] {
        self.tracer_densities
    }
}
