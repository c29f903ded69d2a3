//! Chooses how far along a path to go (Blatman and Sudret 2011).

use ndarray::{Array1, Array2, Axis, s};
use rayon::prelude::*;

use crate::design::{Degrees, blocks, design};
use crate::expansion::Term;
use crate::gram::{BAND, Data, Gram};
use crate::lars::Path;

/// A least-squares fit of the first terms of a path.
pub struct Choice {
    pub terms: Vec<Term>,
    /// The mean squared error at samples that are left out one at a time, raised by Chapelle, Vapnik
    /// and Bengio's (2002) factor for few samples.
    pub error: f64,
}

/// The fit with the least error. One pass over the samples gives the errors of all of them.
///
/// Only the first `visited` samples are left out in turn. The path has the residual of all samples,
/// so those few need only say by what factor leaving out raises it.
pub fn choose(gram: &Gram, path: &Path, data: Data, visited: usize) -> Choice {
    let terms: Vec<&Degrees> = path.order.iter().map(|&index| &gram.terms[index]).collect();
    let inverse = invert_triangle(&path.factor);
    let samples = data.output.len();
    let points = data.points.slice(s![.., ..visited.min(samples)]);
    let sums_by_block: Vec<Vec<Squares>> = blocks(&points)
        .into_par_iter()
        .map(|(samples, points)| {
            let residuals = data.output.slice(s![samples]).to_vec();
            squared_errors(&inverse, &path.projections, &design(&terms, points), residuals)
        })
        .collect();

    let mut residual = data.output.dot(&data.output);
    let (mut trace, mut least, mut best_count) = (0.0, f64::INFINITY, 1);
    for (index, row) in inverse.outer_iter().enumerate() {
        trace += row.dot(&row);
        residual -= path.projections[index].powi(2);
        let mut sum: f64 = sums_by_block.iter().map(|sums| sums[index].left_out).sum();
        if visited < samples {
            let fitted: f64 = sums_by_block.iter().map(|sums| sums[index].fitted).sum();
            sum *= residual.max(0.0) / fitted.max(f64::MIN_POSITIVE);
        }
        let error = sum / (samples - index - 1) as f64 * (1.0 + trace);
        if error < least {
            (least, best_count) = (error, index + 1);
        }
    }
    let projections = path.projections.slice(s![..best_count]);
    let coefficients = projections.dot(&inverse.slice(s![..best_count, ..best_count]));
    let term =
        |(degrees, coefficient): (&Degrees, f64)| Term { degrees: degrees.clone(), coefficient };
    Choice { terms: terms.into_iter().zip(coefficients).map(term).collect(), error: least }
}

/// Sums of the squared errors at some samples, when each is in the fit and when it is left out.
#[derive(Default)]
struct Squares {
    fitted: f64,
    left_out: f64,
}

/// The sums over a block of samples, for each length of the path.
fn squared_errors(
    inverse: &Array2<f64>,
    projections: &Array1<f64>,
    values: &Array2<f64>,
    mut residuals: Vec<f64>,
) -> Vec<Squares> {
    // One less each sample's leverage.
    let mut freedoms = vec![1.0; residuals.len()];
    let mut sums = Vec::with_capacity(inverse.nrows());
    for band in inverse.axis_chunks_iter(Axis(0), BAND) {
        let end = sums.len() + band.nrows();
        let directions = band.slice(s![.., ..end]).dot(&values.slice(s![..end, ..]));
        for direction in directions.outer_iter() {
            let projection = projections[sums.len()];
            let mut sum = Squares::default();
            for ((residual, freedom), along) in
                residuals.iter_mut().zip(&mut freedoms).zip(direction)
            {
                *residual -= projection * along;
                *freedom -= along * along;
                sum.fitted += residual.powi(2);
                sum.left_out += (*residual / *freedom).powi(2);
            }
            sums.push(sum);
        }
    }
    sums
}

/// The inverse of a lower triangle, by forward substitution in bands.
fn invert_triangle(triangle: &Array2<f64>) -> Array2<f64> {
    let size = triangle.nrows();
    let mut inverse = Array2::eye(size);
    for start in (0..size).step_by(BAND) {
        let end = size.min(start + BAND);
        let known =
            triangle.slice(s![start..end, ..start]).dot(&inverse.slice(s![..start, ..start]));
        inverse.slice_mut(s![start..end, ..start]).scaled_add(-1.0, &known);
        for row in start..end {
            let (above, mut own) =
                inverse.multi_slice_mut((s![start..row, ..=row], s![row, ..=row]));
            for (above, multiple) in above.outer_iter().zip(triangle.slice(s![row, start..row])) {
                own.scaled_add(-multiple, &above);
            }
            own /= triangle[[row, row]];
        }
    }
    inverse
}
