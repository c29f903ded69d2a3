//! The plain methods that a network or a filter has to beat. Each is fitted at the used cells, and
//! reaches the others by kriging.

use anyhow::Result;
use ndarray::{Array2, ArrayView1, Axis, s};

use crate::LOWEST_CO;
use crate::calendar::{N_HARMONICS, harmonics};
use crate::case::{Case, Predictor, count_present};
use crate::cholesky::ridge;
use crate::climatology::Climatologies;
use crate::fields::Field;
use crate::spread::{Correlation, Spreader};

/// Of a day's departures from the climatology.
const DEPARTURES: Correlation = Correlation { length: 400.0, local_share: 0.3 };
/// On standardised features.
const RIDGE_PENALTY: f64 = 20.0;
/// A cell with fewer training days gets no regression of its own.
const FEWEST_RIDGE_DAYS: usize = 90;

/// Climatology, plain and smoothed, ridge regression and interpolation.
pub fn baselines(case: &Case) -> Result<[Field; 4]> {
    let used = case.used();
    let Climatologies { own, smoothed } = Climatologies::fit(case)?;
    let usual = own.throughout(case);
    let mut spreader = Spreader::new(&case.grid, &used.cells, DEPARTURES)?;
    let mut through = |at_sites: &Array2<f32>| {
        let mut maps = usual.clone();
        for (values, map) in at_sites.outer_iter().zip(maps.outer_iter_mut()) {
            let departures = &values - &map.select(Axis(0), &used.cells);
            spreader
                .add_interpolated(departures.view(), map.into_slice().expect("standard layout"));
        }
        maps.mapv_into(|value| value.max(LOWEST_CO))
    };

    let wind_speed = case.wind_speed();
    let predictors: Vec<&Predictor> = case.predictors.iter().chain(&wind_speed).collect();
    let mut regressed = Array2::from_elem(used.values.dim(), f32::NAN);
    for (site, &cell) in used.cells.iter().enumerate() {
        let co = used.values.slice(s![..case.training_days(), site]);
        if count_present(co) >= FEWEST_RIDGE_DAYS {
            regressed.column_mut(site).assign(&regress(features(case, &predictors, cell), co));
        }
    }
    let (regressed, interpolated) = (through(&regressed), through(&used.values));
    let field = |name: &str, description: &str, assimilates, values| Field {
        name: name.to_owned(),
        description: description.to_owned(),
        assimilates,
        values,
    };
    Ok([
        field(
            "climatology",
            "Each cell's mean and two seasonal harmonics over the training period.",
            false,
            usual,
        ),
        field(
            "smoothed",
            "That climatology, drawn towards the neighbours'. The network starts from it.",
            false,
            smoothed.throughout(case),
        ),
        field(
            "ridge",
            "A regression for each cell on those harmonics and its own history of predictors and wind speed.",
            false,
            regressed,
        ),
        field(
            "interpolation",
            "The climatology plus the day's observed departures from it, kriged.",
            true,
            interpolated,
        ),
    ])
}

/// `[days, features]` for one cell.
fn features(case: &Case, predictors: &[&Predictor], cell: usize) -> Array2<f64> {
    let series: Vec<_> = predictors
        .iter()
        .map(|predictor| predictor.values.column(cell).mapv(f64::from).to_vec())
        .collect();
    let mut values = Vec::new();
    for (day, date) in case.period.dates().enumerate() {
        values.extend(&harmonics(date)[1..]);
        series.iter().for_each(|series| values.extend(&series[day..][..case.history]));
    }
    let shape = (case.period.days(), N_HARMONICS - 1 + predictors.len() * case.history);
    Array2::from_shape_vec(shape, values).expect("a row for each day")
}

/// Fits the first days, for which there is CO, and predicts all.
fn regress(mut features: Array2<f64>, co: ArrayView1<f32>) -> ndarray::Array1<f32> {
    let days: Vec<usize> = (0..co.len()).filter(|&day| !co[day].is_nan()).collect();
    let observed = features.select(Axis(0), &days);
    let centre = observed.mean_axis(Axis(0)).expect("there are days");
    let spread = observed.std_axis(Axis(0), 0.0);
    features -= &centre;
    features *= &spread.mapv(|spread| if spread > 0.0 { spread.recip() } else { 0.0 });
    let targets = co.select(Axis(0), &days).mapv(f64::from);
    let level = targets.mean().expect("there are days");
    let coefficients =
        ridge(&features.select(Axis(0), &days), (targets - level).view(), RIDGE_PENALTY);
    features.dot(&coefficients).mapv(|value| (value + level) as f32)
}
