//! One implicit step: the three gases at which the bins take up just what the air loses.

use super::Triple;
use super::surface::{Response, Surface};
use crate::physics::electrolytes::dot;
use crate::species::MAX_BINS;

/// The largest share of a gas by which the last, linear correction may change it.
const TOLERANCE: f64 = 0.06;
/// The largest share of a gas and its fluxes that may be unaccounted for before that correction.
const IMBALANCE: f64 = 0.2;
/// Amounts below this share of all the gases and their fluxes are lost in rounding.
const NOISE: f64 = 1e-12;
const MOST_ITERATIONS: usize = 40;
/// After this many iterations, one that turns back is taken to be circling a kink.
const FREE_ITERATIONS: usize = 3;

/// What each `active` bin takes up in a step that starts from these gases. A step with the pH
/// `held` is backward Euler's, as in MOSAIC.
#[inline]
pub fn solve(
    surfaces: &mut [Surface],
    active: &[bool; MAX_BINS],
    exposures: &[Triple; MAX_BINS],
    start: &Triple,
    step: f64,
    held: bool,
) -> [Triple; MAX_BINS] {
    let bins = || (0..MAX_BINS).filter(|&bin| active[bin]);
    // The bins see each gas at a point between its start and its end, chosen so that an
    // exponential decay comes out right: the middle of a short step and the end of a long one.
    let reach: Triple = std::array::from_fn(|gas| {
        let sink = bins().map(|bin| exposures[bin][gas]).sum::<f64>() * step;
        if held { 1.0 } else { (12.0 + sink * (4.0 + sink)) / (6.0 + sink * (3.0 + sink)) }
    });

    let mut responses = [Response::default(); MAX_BINS];
    let (mut gases, mut last_move) = (*start, [0.0; 3]);
    let mut correction = [0.0; 3];
    for iteration in 0..MOST_ITERATIONS {
        let mut excess: Triple = std::array::from_fn(|gas| (start[gas] - gases[gas]) * reach[gas]);
        let mut slopes = [[reach[0], 0.0, 0.0], [0.0, reach[1], 0.0], [0.0, 0.0, reach[2]]];
        let mut traffic = gases;
        for bin in bins() {
            let exposure = exposures[bin].map(|all| all * step);
            responses[bin] = surfaces[bin].respond(&exposure, &gases, held);
            for row in 0..3 {
                excess[row] -= responses[bin].uptake[row];
                traffic[row] += responses[bin].uptake[row].abs();
                for column in 0..3 {
                    slopes[row][column] += responses[bin].slopes[row][column];
                }
            }
        }

        let newton = solve_linear(&slopes, &excess);
        let noise = NOISE * traffic.iter().sum::<f64>();
        if (0..3).all(|gas| {
            newton[gas].abs() <= TOLERANCE * gases[gas] + noise
                && excess[gas].abs() <= IMBALANCE * traffic[gas] + noise
        }) {
            correction = newton;
            break;
        }
        for gas in 0..3 {
            let mut change = newton[gas];
            if iteration >= FREE_ITERATIONS && change * last_move[gas] < 0.0 {
                change = change.abs().min(0.5 * last_move[gas].abs()).copysign(change);
            }
            // A step to zero or beyond has overshot a kink, and shrinks the gas tenfold instead.
            last_move[gas] =
                if change > (NOISE - 1.0) * gases[gas] { change } else { -0.9 * gases[gas] };
            gases[gas] += last_move[gas];
        }
    }

    let mut uptakes = [[0.0; 3]; MAX_BINS];
    for bin in bins() {
        let Response { uptake, slopes } = &responses[bin];
        uptakes[bin] = std::array::from_fn(|ion| uptake[ion] + dot(&slopes[ion], &correction));
    }
    uptakes
}

/// Solves three linear equations by Cramer's rule.
fn solve_linear([a, b, c]: &[Triple; 3], right: &Triple) -> Triple {
    let cross = |a: &Triple, b: &Triple| {
        [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
    };
    let columns = [cross(b, c), cross(c, a), cross(a, b)];
    let per_determinant = dot(a, &columns[0]).recip();
    std::array::from_fn(|row| dot(&columns.map(|column| column[row]), right) * per_determinant)
}
