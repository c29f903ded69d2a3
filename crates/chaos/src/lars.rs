//! Least-angle regression (Efron et al. 2004), which puts the terms in order of their use.
//!
//! Each term that enters is made orthogonal to those before it, which is a step of Cholesky's
//! factorisation. The direction of the path and each least-squares fit along it follow from that.

use ndarray::{Array1, Array2};

use crate::gram::Gram;

/// A term that keeps less of its square than this, beside those that have entered, adds nothing.
const DEPENDENT: f64 = 1e-7;
/// A relative squared error that is within the rounding of the sums.
pub const EXACT: f64 = 1e-13;

/// The terms in the order in which they entered, beginning with the constant.
pub struct Path {
    /// Indices among the terms of the [`Gram`].
    pub order: Vec<usize>,
    /// Lower triangular: each term's coordinates on the orthonormal directions.
    pub factor: Array2<f64>,
    /// The output's coordinates on those directions.
    pub projections: Array1<f64>,
}

/// A term that has not entered.
struct Waiting {
    index: usize,
    /// Scales its correlation: its given weight, over its length about its mean.
    weight: f64,
    /// Its product with what the path has left of the output.
    correlation: f64,
    /// Its product with the direction of the path.
    slope: f64,
    /// Its square, and its product with the output, outside the span of those that have entered.
    square: f64,
    with_output: f64,
    least_square: f64,
}

/// Follows the path until further terms stop paying for themselves. `squares` is the output's sum
/// of squares. A term's weight multiplies its correlation, as in the adaptive lasso.
pub fn path(gram: &Gram, squares: f64, samples: usize, weights: &[f64]) -> Path {
    let waiting = |index| Waiting {
        index,
        weight: 1.0,
        correlation: 0.0,
        slope: 0.0,
        square: gram.product(index, index),
        with_output: gram.with_output[index],
        least_square: DEPENDENT * gram.product(index, index),
    };
    let mut walk = Walk {
        gram,
        waiting: (0..gram.terms.len()).map(waiting).collect(),
        coordinates: Vec::new(),
        order: Vec::new(),
        factor: Vec::new(),
        projections: Vec::new(),
    };
    let mut residual = squares - walk.enter(0, 0.0).powi(2);
    for term in &mut walk.waiting {
        term.weight = weights[term.index] / term.square.max(f64::MIN_POSITIVE).sqrt();
        term.correlation = term.with_output;
    }
    let eligible = walk.waiting.iter().filter(|term| term.is_eligible());
    let mut level = eligible.map(|term| (term.weight * term.correlation).abs()).fold(0.0, f64::max);
    let (mut least_error, mut best_count) = (residual, 1);
    while let Some((place, step)) = walk.next_to_enter(level) {
        let count = walk.order.len() + 1;
        let patience = 50.max(best_count / 5);
        if count > best_count + patience || 4 * count > 3 * samples || residual < EXACT * squares {
            break;
        }
        walk.waiting.iter_mut().for_each(|term| term.correlation -= step * term.slope);
        level -= step;
        residual -= walk.enter(place, walk.waiting[place].correlation.signum()).powi(2);
        // The corrected leave-one-out error, if all samples had the same leverage.
        let error = residual / (1.0 - count as f64 / samples as f64).powi(4);
        if error < least_error {
            (least_error, best_count) = (error, count);
        }
    }
    let Walk { order, factor, projections, .. } = walk;
    let entry = |(row, column): (usize, usize)| factor[row].get(column).copied().unwrap_or(0.0);
    let factor = Array2::from_shape_fn((order.len(), order.len()), entry);
    Path { order, factor, projections: projections.into() }
}

impl Waiting {
    fn is_eligible(&self) -> bool {
        self.square > self.least_square
    }
}

struct Walk<'a> {
    gram: &'a Gram,
    waiting: Vec<Waiting>,
    /// For each orthonormal direction so far, the coordinate of each waiting term.
    coordinates: Vec<Vec<f64>>,
    order: Vec<usize>,
    factor: Vec<Vec<f64>>,
    projections: Vec<f64>,
}

impl Walk<'_> {
    /// The waiting term whose correlation first meets the common `level` of those that have
    /// entered, and how far that level has fallen by then.
    fn next_to_enter(&self, level: f64) -> Option<(usize, f64)> {
        let mut next = None;
        let mut shortest = level;
        for (place, term) in self.waiting.iter().enumerate().filter(|term| term.1.is_eligible()) {
            for weight in [term.weight, -term.weight] {
                let gap = (level - weight * term.correlation).max(0.0);
                let closing = 1.0 - weight * term.slope;
                if gap < shortest * closing {
                    shortest = gap / closing;
                    next = Some((place, shortest));
                }
            }
        }
        next
    }

    /// Lets a term enter with the sign of its correlation, and gives the output's new coordinate.
    fn enter(&mut self, place: usize, sign: f64) -> f64 {
        let entering = self.waiting.swap_remove(place);
        let mut own: Vec<f64> =
            self.coordinates.iter_mut().map(|row| row.swap_remove(place)).collect();
        let product = |term: &Waiting| self.gram.product(entering.index, term.index);
        let mut new: Vec<f64> = self.waiting.iter().map(product).collect();
        subtract_rows(&mut new, &own, &self.coordinates);

        let length = entering.square.sqrt();
        let projection = entering.with_output / length;
        let turn = (sign / entering.weight - entering.slope) / length;
        for (term, coordinate) in self.waiting.iter_mut().zip(&mut new) {
            *coordinate /= length;
            term.slope += turn * *coordinate;
            term.square -= *coordinate * *coordinate;
            term.with_output -= projection * *coordinate;
        }
        own.push(length);
        self.coordinates.push(new);
        self.order.push(entering.index);
        self.factor.push(own);
        self.projections.push(projection);
        projection
    }
}

/// Subtracts multiples of rows, four at a time to spare the passes over `total`.
fn subtract_rows(total: &mut [f64], multiples: &[f64], rows: &[Vec<f64>]) {
    let ((fours, last_multiples), (row_fours, last_rows)) =
        (multiples.as_chunks(), rows.as_chunks());
    for ([p, q, r, s], [a, b, c, d]) in fours.iter().zip(row_fours) {
        for ((((total, a), b), c), d) in total.iter_mut().zip(a).zip(b).zip(c).zip(d) {
            *total -= (p * a + q * b) + (r * c + s * d);
        }
    }
    for (multiple, row) in last_multiples.iter().zip(last_rows) {
        total.iter_mut().zip(row).for_each(|(total, value)| *total -= multiple * value);
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, Axis};

    use super::*;
    use crate::design::design;
    use crate::gram::Data;
    use crate::leave_one_out::choose;

    /// Solves the normal equations of some rows of `values` by Gauss and Jordan's elimination.
    fn solve(values: &Array2<f64>, mut right: Array1<f64>) -> Array1<f64> {
        let mut matrix = values.dot(&values.t());
        for pivot in 0..right.len() {
            let row = matrix.row(pivot).to_owned();
            for other in (0..right.len()).filter(|&other| other != pivot) {
                let multiple = matrix[[other, pivot]] / row[pivot];
                matrix.row_mut(other).scaled_add(-multiple, &row);
                right[other] -= multiple * right[pivot];
            }
        }
        right / matrix.diag()
    }

    #[test]
    fn the_path_and_its_error_match_their_definitions() {
        const SAMPLES: usize = 40;
        let mut random = fastrand::Rng::with_seed(1);
        let points = Array2::from_shape_fn((2, SAMPLES), |_| 2.0 * random.f64() - 1.0);
        let output = points.map_axis(Axis(0), |x| (x[0] + 2.0 * x[1]).sin() + 0.3 * random.f64());
        let data = Data { points: points.view(), output: output.view() };
        let terms: Vec<Vec<u8>> = (0..16).map(|index| vec![index / 4, index % 4]).collect();
        let mut gram = Gram::default();
        gram.change_terms(&terms[..5], data);
        gram.change_terms(&terms, data);
        let path = path(&gram, output.dot(&output), SAMPLES, &[1.0; 16]);

        // Creep along the direction that is at equal angles to the terms that have entered.
        let values = design(&terms, points.view());
        let mut unit = values.clone();
        for mut row in unit.outer_iter_mut().skip(1) {
            row -= row.sum() / SAMPLES as f64;
            row /= row.dot(&row).sqrt();
        }
        let (mut residual, mut order) = (output.clone(), Vec::new());
        while order.len() < 8 {
            let correlations = unit.dot(&residual);
            let size = |term: &usize| correlations[*term].abs();
            let level = order.first().map_or(0.0, size);
            let rest = (1..16).filter(|term| !order.contains(term) && size(term) > level);
            order.extend(rest.max_by(|a, b| size(a).total_cmp(&size(b))));
            let active = unit.select(Axis(0), &order);
            let signs = order.iter().map(|&term| correlations[term].signum()).collect();
            residual.scaled_add(-1e-3, &solve(&active, signs).dot(&active));
        }
        assert_eq!(path.order[1..9], order);

        let choice = choose(&gram, &path, data, SAMPLES);
        let count = choice.terms.len();
        let chosen = values.select(Axis(0), &path.order[..count]);
        let left_out = |sample: usize| {
            let mut others = chosen.clone();
            others.column_mut(sample).fill(0.0);
            (solve(&others, others.dot(&output)).dot(&chosen.column(sample)) - output[sample])
                .powi(2)
        };
        let diagonal = |term| solve(&chosen, Array2::eye(count).row(term).to_owned())[term];
        let trace: f64 = (0..count).map(diagonal).sum();
        let error =
            (0..SAMPLES).map(left_out).sum::<f64>() / (SAMPLES - count) as f64 * (1.0 + trace);
        assert!(count > 3 && (choice.error / error - 1.0).abs() < 1e-9, "{} {error}", choice.error);
    }
}
