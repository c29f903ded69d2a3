//! Cells before and after a step, in memory.

use aimaci::species::{Bins, N_MET};
use ndarray::{Array2, ArrayView2, Axis};
use serde::Serialize;

use crate::layout::Site;

/// Cells before and after a step. Arrays are in standard layout, with a row for each variable.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Records {
    /// The size bins.
    pub bins: Bins,
    /// The step length of each cell, s.
    pub dt: Vec<f32>,
    /// The meteorological columns.
    pub met: Array2<f32>,
    /// The state before the step.
    pub state: Array2<f32>,
    /// The state after the step.
    pub next: Array2<f32>,
    /// The kind of air, as a position in [`Source::regimes`](crate::Source::regimes).
    pub regime: Vec<Option<u8>>,
    /// The cosine of each cell's latitude, or 1 where the file has none.
    pub weight: Vec<f32>,
    /// Where each cell lies, when a gridded file is streamed; otherwise empty.
    pub sites: Vec<Site>,
    /// The cells of the file that are not among these.
    pub left_out: LeftOut,
}

/// Counts of cells that are unfit for scoring and training.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct LeftOut {
    /// The scheme that made the record stopped part-way through the step.
    pub unfinished: usize,
    /// A value is missing or not finite, or the step length is not positive.
    pub missing: usize,
}

impl LeftOut {
    /// For either reason.
    pub fn total(&self) -> usize {
        self.unfinished + self.missing
    }
}

impl std::ops::AddAssign for LeftOut {
    fn add_assign(&mut self, other: LeftOut) {
        self.unfinished += other.unfinished;
        self.missing += other.missing;
    }
}

impl Records {
    /// Records to be filled in.
    pub fn zeros(bins: Bins, cells: usize) -> Records {
        let [met, state, next] =
            [N_MET, bins.n_state(), bins.n_state()].map(|rows| Array2::zeros((rows, cells)));
        Records { next, ..Records::before(bins, met, state) }
    }

    /// Records of these cells whose `dt` is zero and whose `next` is empty.
    pub(crate) fn before(bins: Bins, met: Array2<f32>, state: Array2<f32>) -> Records {
        let cells = met.ncols();
        Records {
            bins,
            dt: vec![0.0; cells],
            met,
            state,
            next: Array2::zeros((0, cells)),
            regime: vec![None; cells],
            weight: vec![1.0; cells],
            sites: Vec::new(),
            left_out: LeftOut::default(),
        }
    }

    /// The number of cells.
    pub fn len(&self) -> usize {
        self.dt.len()
    }

    /// Whether there are no cells.
    pub fn is_empty(&self) -> bool {
        self.dt.is_empty()
    }

    /// These cells, in this order.
    pub fn select(&self, cells: &[usize]) -> Records {
        fn pick<T: Copy>(values: &[T], cells: &[usize]) -> Vec<T> {
            cells.iter().map(|&cell| values[cell]).collect()
        }
        Records {
            bins: self.bins,
            dt: pick(&self.dt, cells),
            met: select_cells(self.met.view(), cells),
            state: select_cells(self.state.view(), cells),
            next: select_cells(self.next.view(), cells),
            regime: pick(&self.regime, cells),
            weight: pick(&self.weight, cells),
            sites: if self.sites.is_empty() { Vec::new() } else { pick(&self.sites, cells) },
            left_out: self.left_out,
        }
    }

    /// The cells of all parts, which must have these bins.
    pub fn concatenate(bins: Bins, mut parts: Vec<Records>) -> Records {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let mut all = Records::zeros(bins, parts.iter().map(Records::len).sum());
        let mut start = 0;
        for part in parts {
            let cells = start..start + part.len();
            for (to, from) in [
                (&mut all.met, &part.met),
                (&mut all.state, &part.state),
                (&mut all.next, &part.next),
            ] {
                to.slice_axis_mut(Axis(1), cells.clone().into()).assign(from);
            }
            all.dt[cells.clone()].copy_from_slice(&part.dt);
            all.regime[cells.clone()].copy_from_slice(&part.regime);
            all.weight[cells.clone()].copy_from_slice(&part.weight);
            all.sites.extend(part.sites);
            all.left_out += part.left_out;
            start = cells.end;
        }
        all
    }

    /// Leaves out, and counts, cells with missing values and those for which `unfinished` holds.
    pub(crate) fn usable(mut self, unfinished: impl Fn(usize) -> bool) -> Records {
        let mut whole: Vec<bool> = self
            .dt
            .iter()
            .zip(&self.weight)
            .map(|(dt, weight)| dt.is_finite() && *dt > 0.0 && weight.is_finite())
            .collect();
        for row in [&self.met, &self.state, &self.next].into_iter().flat_map(|array| array.rows()) {
            // This test vectorises, and nearly every row passes it.
            if !row.fold(true, |finite, value| finite & value.is_finite()) {
                whole.iter_mut().zip(row).for_each(|(whole, value)| *whole &= value.is_finite());
            }
        }
        let mut kept = Vec::with_capacity(self.len());
        for cell in 0..self.len() {
            if unfinished(cell) {
                self.left_out.unfinished += 1;
            } else if whole[cell] {
                kept.push(cell);
            } else {
                self.left_out.missing += 1;
            }
        }
        if kept.len() == self.len() { self } else { self.select(&kept) }
    }
}

/// Some cells of an array with a row for each variable. Unlike ndarray's `select`, the result is
/// always in standard layout.
pub fn select_cells<T: Copy>(array: ArrayView2<T>, cells: &[usize]) -> Array2<T> {
    let mut values = Vec::with_capacity(array.nrows() * cells.len());
    array.rows().into_iter().for_each(|row| values.extend(cells.iter().map(|&cell| row[cell])));
    Array2::from_shape_vec((array.nrows(), cells.len()), values)
        .expect("a value for each row and cell")
}
