//! A fitted expansion.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use ndarray::{Array1, Array2, ArrayView2, aview1};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::design::{Degrees, blocks, design, legendre, total_degree};
use crate::input::Input;

pub const HIGHEST_DEGREE: usize = 40;

/// A coefficient times a product of Legendre polynomials, each of mean square 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Term {
    pub degrees: Degrees,
    pub coefficient: f64,
}

/// How well an expansion fitted its samples.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Quality {
    /// How many there were.
    pub samples: usize,
    /// The corrected leave-one-out error, as a share of the variance. It chose the terms, so it is
    /// somewhat too low.
    pub leave_one_out_error: f64,
    /// R² on a tenth of the samples before they joined the fit, if there were 50 or more.
    pub held_out_r2: Option<f64>,
}

/// One output as a polynomial in its inputs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expansion {
    pub(crate) inputs: Vec<Input>,
    pub(crate) quality: Quality,
    pub(crate) terms: Vec<Term>,
}

impl Expansion {
    /// The inputs, in the order that [`Expansion::predict`] takes them.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// How well it fitted, with no input held fixed.
    pub fn quality(&self) -> Quality {
        self.quality
    }

    /// The highest total degree of a term.
    pub fn degree(&self) -> usize {
        self.terms.iter().map(|term| total_degree(&term.degrees)).max().unwrap_or(0)
    }

    /// The number of terms.
    pub fn terms(&self) -> usize {
        self.terms.len()
    }

    /// The output for each sample. Outside the inputs' ranges, polynomials soon go wild.
    ///
    /// # Panics
    /// Unless there is a column for each input, and all are of one length.
    pub fn predict(&self, columns: &[Vec<f64>]) -> Vec<f64> {
        let points =
            Array2::from_shape_fn((self.inputs.len(), columns[0].len()), |(input, sample)| {
                self.inputs[input].standard(columns[input][sample])
            });
        evaluate(&self.terms, points.view())
    }

    /// The expansion in the other inputs, when those named are held at these values.
    pub fn fixing(&self, fixed: &[(impl AsRef<str>, f64)]) -> Result<Expansion> {
        let names: Vec<&str> = self.inputs.iter().map(|input| input.name.as_str()).collect();
        let mut factors = vec![None; names.len()];
        for (name, value) in fixed {
            let index = aimaci_tables::find_name(&names, name.as_ref()).with_context(|| {
                format!("`{}` is not among the inputs: {}", name.as_ref(), names.join(", "))
            })?;
            self.inputs[index].ensure_covers(*value)?;
            let at = [self.inputs[index].standard(*value)];
            let before = factors[index].replace(legendre(aview1(&at), HIGHEST_DEGREE as u8));
            ensure!(before.is_none(), "`{}` is fixed twice", names[index]);
        }
        let free: Vec<usize> = (0..names.len()).filter(|&index| factors[index].is_none()).collect();
        ensure!(!free.is_empty(), "at least one input must stay free");
        let mut merged: BTreeMap<Degrees, f64> = BTreeMap::new();
        for Term { degrees, coefficient } in &self.terms {
            let held = factors.iter().zip(degrees);
            let factor: f64 = held
                .filter_map(|(values, &degree)| Some(values.as_ref()?[[degree.into(), 0]]))
                .product();
            *merged.entry(free.iter().map(|&index| degrees[index]).collect()).or_default() +=
                coefficient * factor;
        }
        Ok(Expansion {
            inputs: free.iter().map(|&index| self.inputs[index].clone()).collect(),
            quality: self.quality,
            terms: merged
                .into_iter()
                .map(|(degrees, coefficient)| Term { degrees, coefficient })
                .collect(),
        })
    }

    /// Fails for what a file could hold but a fit would not give.
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(!self.inputs.is_empty() && !self.terms.is_empty(), "an expansion is empty");
        self.inputs.iter().try_for_each(Input::check)?;
        let mut seen = BTreeSet::new();
        for Term { degrees, .. } in &self.terms {
            ensure!(degrees.len() == self.inputs.len(), "a term needs one degree for each input");
            ensure!(
                total_degree(degrees) <= HIGHEST_DEGREE,
                "a term is past degree {HIGHEST_DEGREE}"
            );
            ensure!(seen.insert(degrees), "the term {degrees:?} stands twice");
        }
        Ok(())
    }
}

/// The sum of terms at points, which have a row for each input.
pub fn evaluate(terms: &[Term], points: ArrayView2<f64>) -> Vec<f64> {
    let degrees: Vec<&Degrees> = terms.iter().map(|term| &term.degrees).collect();
    let coefficients: Array1<f64> = terms.iter().map(|term| term.coefficient).collect();
    let blocks = blocks(&points).into_par_iter();
    blocks
        .flat_map_iter(|(_, points)| {
            let mut sums = Array1::zeros(points.ncols());
            for (values, &coefficient) in design(&degrees, points).outer_iter().zip(&coefficients) {
                sums.scaled_add(coefficient, &values);
            }
            sums
        })
        .collect()
}

/// One less the squared error over the variance of the truth, where both are finite.
pub fn r_squared(predicted: &[f64], truth: &[f64]) -> f64 {
    let pairs = || predicted.iter().zip(truth).filter(|pair| (pair.0 - pair.1).is_finite());
    let mean = pairs().map(|pair| pair.1).sum::<f64>() / pairs().count() as f64;
    let error: f64 = pairs().map(|(predicted, truth)| (predicted - truth).powi(2)).sum();
    1.0 - error / pairs().map(|pair| (pair.1 - mean).powi(2)).sum::<f64>()
}
