//! The smooth curve from which an experiment's decay times are read.
//!
//! Berkemeier et al. (2023) fit `A + B exp(-kt)`. Where the points clearly ask for it, `kt` is raised
//! to a power too, since decay that diffusion limits begins as the square root of time. What no such
//! shape follows, as in a fast loss before a slow one, is taken from the points near each level.

/// The range of that power.
const POWERS: [f64; 2] = [0.4, 2.5];
/// The F statistic that the power must reach to be used: about the 5 % level.
const SIGNIFICANT: f64 = 5.0;
/// Points within this share of the first amount are near a level.
const NEAR: f64 = 0.05;
/// Their mean residual counts once it exceeds this many standard errors.
const CLEAR: f64 = 2.0;

pub(crate) struct Smooth {
    /// The amount at time zero.
    pub initial: f64,
    shape: Shape,
    /// The shape's amount at each point, and what the point has more.
    residuals: Vec<(f64, f64)>,
    /// The variance of a point, from the differences of neighbouring residuals.
    noise: f64,
}

impl Smooth {
    /// The points of time and amount must be in order of time, with some time above zero.
    pub fn fit(points: &[(f64, f64)], initial: Option<f64>) -> Smooth {
        let shape = Shape::fit(points, initial);
        let residual = |&(time, amount): &(f64, f64)| {
            let fitted = shape.amount_at(time);
            (fitted, amount - fitted)
        };
        let residuals: Vec<_> = points.iter().map(residual).collect();
        let jumps: f64 = residuals.array_windows().map(|[a, b]| (a.1 - b.1).powi(2)).sum();
        let noise = jumps / (2 * (points.len() - 1)) as f64;
        let smooth = Smooth { initial: shape.initial, shape, residuals, noise };
        Smooth {
            initial: initial.unwrap_or(shape.initial + smooth.offset(shape.initial)),
            ..smooth
        }
    }

    /// About the share of the first amount that remains.
    pub fn share_at(&self, time: f64) -> f64 {
        self.shape.amount_at(time) / self.initial
    }

    /// When this share remains, if it ever does.
    pub fn time_of(&self, share: f64) -> Option<f64> {
        let amount = share * self.initial;
        self.shape.time_of(amount - self.offset(amount))
    }

    /// How far the points near this amount lie above the shape, less what noise could explain.
    fn offset(&self, amount: f64) -> f64 {
        let (mut sum, mut squared_weights, mut weights) = (0.0, 0.0, 0.0);
        for (fitted, residual) in &self.residuals {
            let weight = (1.0 - ((fitted - amount) / (NEAR * self.shape.initial)).abs()).max(0.0);
            sum += weight * residual;
            squared_weights += weight * weight;
            weights += weight;
        }
        let doubt = CLEAR * CLEAR * self.noise * squared_weights;
        if sum * sum > doubt { (sum - doubt / sum) / weights } else { 0.0 }
    }
}

/// `initial - drop * (1 - exp(-(rate * time)^power))`.
#[derive(Clone, Copy, Debug)]
struct Shape {
    initial: f64,
    drop: f64,
    rate: f64,
    power: f64,
    /// The sum of squared residuals.
    misfit: f64,
}

impl Shape {
    fn fit(points: &[(f64, f64)], initial: Option<f64>) -> Shape {
        let last = points[points.len() - 1].0;
        let first = points.iter().find(|point| point.0 > 0.0).map_or(last, |point| point.0);
        let log_rates = [(1e-4 / last).ln(), (10.0 / first).ln()];
        let with_power = |power| {
            best(log_rates, |log_rate: f64| Shape::linear(points, initial, log_rate.exp(), power))
        };
        let plain = with_power(1.0);
        let spare = points.len() as f64 - 4.0;
        if spare < 2.0 {
            return plain;
        }
        let free = best(POWERS, with_power);
        if (plain.misfit - free.misfit) * spare > SIGNIFICANT * free.misfit { free } else { plain }
    }

    /// The best curve with this rate and power.
    fn linear(points: &[(f64, f64)], initial: Option<f64>, rate: f64, power: f64) -> Shape {
        let fallen =
            |&(time, amount): &(f64, f64)| (-(-(rate * time).powf(power)).exp_m1(), amount);
        let points: Vec<(f64, f64)> = points.iter().map(fallen).collect();
        let mean = |of: &dyn Fn(f64, f64) -> f64| {
            points.iter().map(|&(x, y)| of(x, y)).sum::<f64>() / points.len() as f64
        };
        let (x0, y0) =
            initial.map_or_else(|| (mean(&|x, _| x), mean(&|_, y| y)), |known| (0.0, known));
        let drop = -mean(&|x, y| (x - x0) * (y - y0)) / mean(&|x, _| (x - x0).powi(2));
        let initial = y0 + drop * x0;
        let misfit = mean(&|x, y| (initial - drop * x - y).powi(2)) * points.len() as f64;
        Shape {
            initial,
            drop,
            rate,
            power,
            misfit: if misfit.is_nan() { f64::INFINITY } else { misfit },
        }
    }

    fn amount_at(&self, time: f64) -> f64 {
        self.initial + self.drop * (-(self.rate * time).powf(self.power)).exp_m1()
    }

    fn time_of(&self, amount: f64) -> Option<f64> {
        let exponent = -((amount - self.initial) / self.drop).ln_1p();
        Some(exponent.powf(1.0 / self.power) / self.rate)
            .filter(|time| exponent > 0.0 && time.is_finite())
    }
}

/// The least misfit on a grid that closes in on it.
fn best([mut low, mut high]: [f64; 2], curve: impl Fn(f64) -> Shape) -> Shape {
    const INTERVALS: usize = 16;
    let mut round = || {
        let step = (high - low) / INTERVALS as f64;
        let grid = (0..=INTERVALS).map(|index| low + step * index as f64).map(|at| (at, curve(at)));
        let (at, best) = grid.min_by(|a, b| a.1.misfit.total_cmp(&b.1.misfit)).expect("a grid");
        (low, high) = (low.max(at - step), high.min(at + step));
        best
    };
    [round(), round(), round(), round()][3]
}
