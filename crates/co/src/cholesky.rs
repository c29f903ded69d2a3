//! Solves symmetric positive definite systems. The filter factors one a day, so nearly all the work
//! is handed to a matrix product.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView1, Axis, s};

/// Rows that are finished together.
const PANEL: usize = 24;

/// `U` of `A = UᵀU`, in the upper triangle.
pub struct Cholesky(Array2<f64>);

impl Cholesky {
    /// Reads only the upper triangle of a matrix in standard layout, which must be positive definite.
    pub fn of(mut matrix: Array2<f64>) -> Cholesky {
        let size = matrix.nrows();
        for first in (0..size).step_by(PANEL) {
            let height = PANEL.min(size - first);
            let (done, mut panel) =
                matrix.slice_mut(s![..first + height, first..]).split_at(Axis(0), first);
            general_mat_mul(-1.0, &done.slice(s![.., ..height]).t(), &done, 1.0, &mut panel);

            let mut rows = &mut matrix.as_slice_mut().expect("standard layout")[first * size..]
                [..height * size];
            for pivot in first..first + height {
                let (row, below) = rows.split_at_mut(size);
                let scale = row[pivot].sqrt().recip();
                row[pivot..].iter_mut().for_each(|value| *value *= scale);
                for (later, index) in below.chunks_exact_mut(size).zip(pivot + 1..) {
                    let factor = row[index];
                    later[index..]
                        .iter_mut()
                        .zip(&row[index..])
                        .for_each(|(value, above)| *value -= factor * above);
                }
                rows = below;
            }
        }
        Cholesky(matrix)
    }

    pub fn solve(&self, mut values: Array1<f64>) -> Array1<f64> {
        for (index, row) in self.0.outer_iter().enumerate() {
            values[index] /= row[index];
            let found = values[index];
            values.slice_mut(s![index + 1..]).scaled_add(-found, &row.slice(s![index + 1..]));
        }
        for (index, row) in self.0.outer_iter().enumerate().rev() {
            let known = row.slice(s![index + 1..]).dot(&values.slice(s![index + 1..]));
            values[index] = (values[index] - known) / row[index];
        }
        values
    }
}

/// The coefficients that minimise the squared error plus `penalty` times their own squares.
pub fn ridge(features: &Array2<f64>, targets: ArrayView1<f64>, penalty: f64) -> Array1<f64> {
    let mut normal = Array2::eye(features.ncols()) * penalty;
    general_mat_mul(1.0, &features.t(), features, 1.0, &mut normal);
    Cholesky::of(normal).solve(features.t().dot(&targets))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solves_systems_of_several_panels() {
        for size in [0, 1, PANEL, 2 * PANEL + 5] {
            let matrix =
                Array2::from_shape_fn((size, size), |(i, j)| 0.9f64.powi(i.abs_diff(j) as i32));
            let expected = Array1::from_shape_fn(size, |i| (i as f64).sin());
            let found = Cholesky::of(matrix.clone()).solve(matrix.dot(&expected));
            assert!((found - expected).iter().all(|error| error.abs() < 1e-12));
        }
    }
}
