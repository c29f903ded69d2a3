//! Spreads departures at some cells over the grid, as `C Kᵀ (K C Kᵀ + N)⁻¹ d` for a correlation
//! `C` and a diagonal noise `N`. That is both kriging and the filter's analysis.

use anyhow::{Result, ensure};
use fearless_simd::{Level, dispatch};
use ndarray::{Array1, Array2, ArrayView1};

use crate::case::mean;
use crate::cholesky::Cholesky;
use crate::grid::{Grid, chord};

/// A day's factorisation takes about a second at this many observed cells.
const MOST_SITES: usize = 4000;
/// Correlation ends at this many lengths, and its shape is Askey's function of that power.
const REACH: i32 = 4;

/// How departures in two cells go together.
#[derive(Clone, Copy, Debug)]
pub struct Correlation {
    /// In km. The shared part falls almost as `exp(-distance / length)`, but reaches zero.
    pub length: f64,
    /// The share of the variance that a cell has to itself.
    pub local_share: f64,
}

impl Correlation {
    fn shared(&self, distance: f64) -> f64 {
        (1.0 - self.local_share)
            * (1.0 - distance / (f64::from(REACH) * self.length)).max(0.0).powi(REACH)
    }
}

pub struct Spreader {
    columns: usize,
    sites: Vec<usize>,
    local_share: f64,
    /// `K C Kᵀ` for all sites.
    between: Array2<f64>,
    /// `C` depends only on two rows and the columns between. For each row with a site, this holds
    /// the rows within reach, and the shared correlation along them, centred on the site's column.
    stencils: Vec<Vec<(usize, Vec<f32>)>>,
    /// The last factor, with its sites and their noise, since the next day's are often the same.
    last: Option<(Vec<(usize, f64)>, Cholesky)>,
}

impl Spreader {
    /// `sites` are distinct cells.
    pub fn new(grid: &Grid, sites: &[usize], correlation: Correlation) -> Result<Spreader> {
        ensure!(
            sites.len() <= MOST_SITES,
            "{} cells have stations, past the limit of {MOST_SITES}; choose a coarser grid",
            sites.len()
        );
        let (columns, latitudes) = (grid.size[0], grid.centres(1));
        let stencil = |own: usize, row: usize| {
            let at = |offset: usize| {
                correlation.shared(chord(
                    [0.0, latitudes[own]],
                    [offset as f64 * grid.step[0], latitudes[row]],
                )) as f32
            };
            let mut half: Vec<f32> = (0..columns).map(at).collect();
            half.truncate(half.iter().rposition(|&value| value > 0.0)? + 1);
            Some((row, half[1..].iter().rev().chain(&half).copied().collect()))
        };
        let mut stencils = vec![Vec::new(); latitudes.len()];
        for own in sites.iter().map(|site| site / columns) {
            if stencils[own].is_empty() {
                stencils[own] = (0..latitudes.len()).filter_map(|row| stencil(own, row)).collect();
            }
        }
        let between = Array2::from_shape_fn((sites.len(), sites.len()), |(one, other)| {
            if one == other {
                1.0
            } else {
                correlation.shared(chord(grid.centre(sites[one]), grid.centre(sites[other])))
            }
        });
        let local_share = correlation.local_share;
        Ok(Spreader { columns, sites: sites.to_vec(), local_share, between, stencils, last: None })
    }

    /// Adds the spread departures to a field. A site whose departure is NaN is passed over.
    /// Returns each other site's cell, with the part that was added to it alone.
    pub fn add(
        &mut self,
        departures: ArrayView1<f32>,
        noise: impl Fn(usize) -> f64,
        field: &mut [f32],
    ) -> Vec<(usize, f32)> {
        let present: Vec<(usize, f64)> = (0..self.sites.len())
            .filter(|&site| !departures[site].is_nan())
            .map(|site| (site, noise(site)))
            .collect();
        let values: Array1<f64> =
            present.iter().map(|&(site, _)| f64::from(departures[site])).collect();
        let weights = if self.local_share == 1.0 {
            values.iter().zip(&present).map(|(value, (_, noise))| value / (1.0 + noise)).collect()
        } else {
            self.factor(&present).solve(values)
        };
        let mut local_parts = Vec::with_capacity(present.len());
        for (&(site, _), weight) in present.iter().zip(weights) {
            let cell = self.sites[site];
            let local = (self.local_share * weight) as f32;
            local_parts.push((cell, local));
            field[cell] += local;
            dispatch!(Level::new(), _ => self.add_around(cell, weight as f32, field));
        }
        local_parts
    }

    /// Adds a multiple of a site's shared correlation with every cell.
    #[inline(always)]
    fn add_around(&self, cell: usize, weight: f32, field: &mut [f32]) {
        let column = cell % self.columns;
        for (row, stencil) in &self.stencils[cell / self.columns] {
            let reach = stencil.len() / 2;
            let cells =
                &mut field[row * self.columns..][column.saturating_sub(reach)..self.columns];
            for (value, share) in cells.iter_mut().zip(&stencil[reach.saturating_sub(column)..]) {
                *value += weight * share;
            }
        }
    }

    /// Adds the field that passes through the values, and tends to their mean far from them.
    /// Returns what [`add`](Spreader::add) does.
    pub fn add_interpolated(
        &mut self,
        values: ArrayView1<f32>,
        field: &mut [f32],
    ) -> Vec<(usize, f32)> {
        let mean = mean(values.iter().copied());
        if !mean.is_nan() {
            field.iter_mut().for_each(|value| *value += mean);
        }
        self.add((&values - mean).view(), |_| 0.0, field)
    }

    fn factor(&mut self, present: &[(usize, f64)]) -> &Cholesky {
        self.last.take_if(|(sites, _)| sites != present);
        let factorise = || {
            let mut matrix = Array2::zeros((present.len(), present.len()));
            for (index, (mut row, &(site, noise))) in
                matrix.outer_iter_mut().zip(present).enumerate()
            {
                let row = &mut row.as_slice_mut().expect("standard layout")[index..];
                let all = self.between.row(site).to_slice().expect("standard layout");
                row.iter_mut()
                    .zip(&present[index..])
                    .for_each(|(value, &(other, _))| *value = all[other]);
                row[0] += noise;
            }
            (present.to_vec(), Cholesky::of(matrix))
        };
        &self.last.get_or_insert_with(factorise).1
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn two_observations_give_the_textbook_gain() {
        let grid = Grid { origin: [100.0, 30.0], step: [0.625, 0.5], size: [30, 20] };
        let (sites, noise) = ([31, 95, 599], [0.1, 0.3, 0.0]);
        for local_share in [0.2, 1.0] {
            let correlation = Correlation { length: 200.0, local_share };
            let c = |one: usize, other: usize| {
                if one == other {
                    1.0
                } else {
                    correlation.shared(chord(grid.centre(one), grid.centre(other)))
                }
            };
            let mut field = vec![0.0; grid.cells()];
            let mut spreader = Spreader::new(&grid, &sites, correlation).unwrap();
            spreader.add(array![1.0, 1.0, 1.0].view(), |_| 0.0, &mut field.clone());
            spreader.add(array![2.0, -1.0, f32::NAN].view(), |site| noise[site], &mut field);
            let joint = c(31, 95);
            let weights = [1.3 * 2.0 + joint, -1.1 - joint * 2.0]
                .map(|value| value / (1.1 * 1.3 - joint * joint));
            for (cell, &found) in field.iter().enumerate() {
                let expected = c(cell, 31) * weights[0] + c(cell, 95) * weights[1];
                assert!((f64::from(found) - expected).abs() < 1e-6, "cell {cell}");
            }
        }
    }
}
