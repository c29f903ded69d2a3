//! The products of terms with each other and with the output, summed over the samples.
//!
//! Regression needs nothing else, so the matrix of every term at every sample is never held.

use std::collections::HashMap;

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use rayon::prelude::*;

use crate::design::{Degrees, blocks, design};

/// Rows of the triangle that one matrix product fills.
pub const BAND: usize = 192;

/// Points, with a row for each input, and the output at them.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub points: ArrayView2<'a, f64>,
    pub output: ArrayView1<'a, f64>,
}

#[derive(Default)]
pub struct Gram {
    /// The constant comes first.
    pub terms: Vec<Degrees>,
    /// Only the lower triangle is filled.
    products: Array2<f64>,
    pub with_output: Array1<f64>,
}

impl Gram {
    pub fn product(&self, first: usize, second: usize) -> f64 {
        self.products[[first.max(second), first.min(second)]]
    }

    /// Changes to other terms on the same data, and keeps the sums of those that stay.
    pub fn change_terms(&mut self, terms: &[Degrees], data: Data) {
        let places: HashMap<&Degrees, usize> = self.terms.iter().zip(0..).collect();
        let mut kept: Vec<usize> =
            terms.iter().filter_map(|term| places.get(term).copied()).collect();
        kept.sort_unstable();
        let mut changed = Gram {
            terms: kept.iter().map(|&old| self.terms[old].clone()).collect(),
            products: Array2::zeros((terms.len(), terms.len())),
            with_output: Array1::zeros(terms.len()),
        };
        changed.terms.extend(terms.iter().filter(|term| !places.contains_key(term)).cloned());
        for (row, &old_row) in kept.iter().enumerate() {
            changed.with_output[row] = self.with_output[old_row];
            for (column, &old_column) in kept[..=row].iter().enumerate() {
                changed.products[[row, column]] = self.products[[old_row, old_column]];
            }
        }
        *self = changed;
        self.add_to_terms_from(kept.len(), data);
    }

    /// Takes in further samples.
    pub fn add(&mut self, data: Data) {
        self.add_to_terms_from(0, data);
    }

    fn add_to_terms_from(&mut self, first: usize, data: Data) {
        if first == self.terms.len() {
            return;
        }
        for (samples, points) in blocks(&data.points) {
            let values = design(&self.terms, points);
            let with_output = values.slice(s![first.., ..]).dot(&data.output.slice(s![samples]));
            self.with_output.slice_mut(s![first..]).scaled_add(1.0, &with_output);
            let mut rows = self.products.slice_mut(s![first.., ..]);
            let bands: Vec<_> = rows.axis_chunks_iter_mut(Axis(0), BAND).collect();
            bands.into_par_iter().enumerate().for_each(|(index, mut band)| {
                let start = first + index * BAND;
                let end = start + band.nrows();
                let (own, all) = (values.slice(s![start..end, ..]), values.slice(s![..end, ..]));
                general_mat_mul(1.0, &own, &all.t(), 1.0, &mut band.slice_mut(s![.., ..end]));
            });
        }
    }
}
