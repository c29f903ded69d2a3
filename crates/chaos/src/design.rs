//! The values of terms at points, a block of points at a time, so that memory stays small.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

/// Long enough for fast matrix products, and short enough for the cache.
const BLOCK: usize = 512;

/// The degree of a term in each input.
pub type Degrees = Vec<u8>;

pub fn total_degree(degrees: &[u8]) -> usize {
    degrees.iter().map(|&degree| usize::from(degree)).sum()
}

/// Splits points, which have a row for each input and lie within [-1, 1].
pub fn blocks<'a>(
    points: &'a ArrayView2<f64>,
) -> Vec<(std::ops::Range<usize>, ArrayView2<'a, f64>)> {
    let starts = (0..).step_by(BLOCK);
    let blocks = points.axis_chunks_iter(Axis(1), BLOCK).zip(starts);
    blocks.map(|(block, start)| (start..start + block.ncols(), block)).collect()
}

/// A row for each degree up to `highest`: Legendre polynomials with a mean square of 1 on [-1, 1].
pub fn legendre(x: ArrayView1<f64>, highest: u8) -> Array2<f64> {
    let mut values = Array2::ones((usize::from(highest) + 1, x.len()));
    let link = |degree: usize| degree as f64 / (4.0 * (degree * degree) as f64 - 1.0).abs().sqrt();
    for degree in 1..=usize::from(highest) {
        let (back, forth) = (link(degree - 1), 1.0 / link(degree));
        for (point, x) in x.iter().enumerate() {
            let before = values[[degree.saturating_sub(2), point]];
            values[[degree, point]] = (x * values[[degree - 1, point]] - back * before) * forth;
        }
    }
    values
}

/// A row for each term and a column for each point.
pub fn design(terms: &[impl AsRef<[u8]>], points: ArrayView2<f64>) -> Array2<f64> {
    let highest = |input: usize| terms.iter().map(|term| term.as_ref()[input]).max().unwrap_or(0);
    let factors: Vec<Array2<f64>> =
        points.outer_iter().enumerate().map(|(input, x)| legendre(x, highest(input))).collect();
    let mut values = Array2::ones((terms.len(), points.ncols()));
    for (mut row, term) in values.outer_iter_mut().zip(terms) {
        for (factor, &degree) in factors.iter().zip(term.as_ref()).filter(|pair| *pair.1 > 0) {
            row *= &factor.row(degree.into());
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polynomials_are_legendre_s() {
        let x: f64 = 0.3;
        let plain = [1.0, x, (3.0 * x * x - 1.0) / 2.0, (5.0 * x.powi(3) - 3.0 * x) / 2.0];
        let values = legendre(ndarray::aview1(&[x]), 3);
        for (degree, plain) in plain.into_iter().enumerate() {
            assert!(
                (values[[degree, 0]] - plain * (2.0 * degree as f64 + 1.0).sqrt()).abs() < 1e-14
            );
        }
    }
}
