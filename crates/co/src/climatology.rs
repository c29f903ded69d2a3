//! The usual CO of each cell and season, from the used cells in the training period alone.

use aimaci_tables::Date;
use anyhow::Result;
use ndarray::{Array1, Array2, ArrayView1, Axis, s};

use crate::LOWEST_CO;
use crate::calendar::{N_HARMONICS, harmonics};
use crate::case::{Case, FEWEST_DAYS, count_present, mean};
use crate::cholesky::ridge;
use crate::spread::{Correlation, Spreader};

/// Neighbouring cities differ much in their usual level.
const LEVELS: Correlation = Correlation { length: 400.0, local_share: 0.5 };
/// Draws a cell's seasons towards those of all cells, as about twice this many days would. Without
/// it, a cell observed for part of a year would swing wildly in the rest.
const SEASON_PENALTY: f64 = 20.0;

/// How far the smoothed level, and the smoothed seasons, lie from a cell's own towards its
/// neighbours'. In China's cities, about so much of the difference is gone within a year.
const FADING: [f32; 2] = [0.4, 0.75];

/// A climatology in two forms, which differ only at the cells that it was fitted to.
pub struct Climatologies {
    /// Passes through each cell's own fit.
    pub own: Climatology,
    /// The better guide to other years.
    pub smoothed: Climatology,
}

/// The coefficients of the [`harmonics`], as `[harmonics, cells]`.
pub struct Climatology(pub Array2<f32>);

impl Climatologies {
    pub fn fit(case: &Case) -> Result<Climatologies> {
        let used = case.used();
        let co = used.values.slice(s![..case.training_days(), ..]);
        let seasons = Array2::from(case.periods()[0].dates().map(harmonics).collect::<Vec<_>>());
        let fit = |series: ArrayView1<f32>, penalty: f64| {
            let days: Vec<usize> = (0..series.len()).filter(|&day| !series[day].is_nan()).collect();
            ridge(
                &seasons.select(Axis(0), &days),
                series.select(Axis(0), &days).mapv(f64::from).view(),
                penalty,
            )
        };
        let relative = &co / &co.map_axis(Axis(0), |cell| mean(cell.iter().copied()));
        let mut shape =
            fit(relative.map_axis(Axis(1), |day| mean(day.iter().copied()) - 1.0).view(), 1.0);
        shape[0] += 1.0;
        let common = seasons.dot(&shape).mapv(|value| value as f32);

        let mut at_sites = Array2::from_elem((N_HARMONICS, used.cells.len()), f32::NAN);
        for (series, mut coefficients) in co.columns().into_iter().zip(at_sites.columns_mut()) {
            if count_present(series) >= FEWEST_DAYS {
                let observed_seasons = series.iter().zip(&common).filter(|(co, _)| !co.is_nan());
                let level = mean(series.iter().copied())
                    / mean(observed_seasons.map(|(_, &common)| common));
                let own = fit((&series - &common * level).view(), SEASON_PENALTY);
                coefficients.assign(&(&shape * f64::from(level) + own).mapv(|value| value as f32));
            }
        }
        let mut spreader = Spreader::new(&case.grid, &used.cells, LEVELS)?;
        let mut own = Array2::zeros((N_HARMONICS, case.grid.cells()));
        let mut smoothed = own.clone();
        for (index, values) in at_sites.outer_iter().enumerate() {
            let local = spreader.add_interpolated(
                values,
                own.row_mut(index).into_slice().expect("standard layout"),
            );
            smoothed.row_mut(index).assign(&own.row(index));
            local
                .into_iter()
                .for_each(|(cell, part)| smoothed[[index, cell]] -= FADING[index.min(1)] * part);
        }
        Ok(Climatologies { own: Climatology(own), smoothed: Climatology(smoothed) })
    }
}

impl Climatology {
    pub fn on(&self, date: Date) -> Array1<f32> {
        let mut map = Array1::<f32>::zeros(self.0.ncols());
        harmonics(date)
            .iter()
            .zip(self.0.outer_iter())
            .for_each(|(&weight, row)| map.scaled_add(weight as f32, &row));
        map.mapv_into(|value| value.max(LOWEST_CO))
    }

    /// `[days, cells]`
    pub fn throughout(&self, case: &Case) -> Array2<f32> {
        let mut maps = Array2::zeros((case.period.days(), self.0.ncols()));
        maps.outer_iter_mut()
            .zip(case.period.dates())
            .for_each(|(mut map, date)| map.assign(&self.on(date)));
        maps
    }
}
