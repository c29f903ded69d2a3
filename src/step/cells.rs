//! How a step reaches a host's arrays, whatever their layout and precision.

use crate::Error;
use crate::species::{Bins, MAX_STATE, N_MET};

/// The precision of a host's arrays: `f32` or `f64`.
pub trait Float: Copy + Default + PartialOrd + Send + Sync + 'static {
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
        const DROPPED: u64 = (1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)) - 1;
        let bits = value.to_bits();
        let dice = ((bits ^ (bits >> 32)) as u32).wrapping_mul(0x9e37_79b9) >> 3;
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
        })
    }
}

impl<T: Float> Cells for ColumnMajor<'_, T> {
    type Value = T;

    fn n_cells(&self) -> usize {
        self.met[0].len()
    }

    fn read(&self, column: Column, first: usize, values: &mut [T]) {
        let source = match column {
            Column::Met(index) => self.met[index],
            Column::State(index) => &*self.state[index],
            Column::Tracer { .. } => unreachable!("no tracers were declared"),
        };
        values.copy_from_slice(&source[first..][..values.len()]);
    }

    fn write(&mut self, column: Column, first: usize, values: &[T]) {
        let Column::State(index) = column else { unreachable!("only the state is written") };
        self.state[index][first..][..values.len()].copy_from_slice(values);
    }

    fn take_front(&mut self, count: usize) -> Self {
        ColumnMajor {
            met: self.met.each_mut().map(|rest| rest.split_off(..count).unwrap_or_default()),
            state: self
                .state
                .each_mut()
                .map(|rest| rest.split_off_mut(..count).unwrap_or_default()),
        }
    }
}
