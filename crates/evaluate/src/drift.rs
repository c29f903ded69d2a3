//! How far a step changes the totals that it should conserve.

use aimaci::cell::condensed_mass_per_ppmv;
use aimaci::species::{
    BIN_NAMES, Bins, DENSITY, FAMILIES, GAS_NAMES, N_DRY, N_GASES, N_MET, aerosol,
};
use anyhow::Result;
use ndarray::{Array1, Array2, ArrayView2, arr2};
use serde::Serialize;

use crate::moments::NEGLIGIBLE;
use crate::stepping::Stepper;
use crate::totals::bins_of;

/// The change in one family's total over a step, as a share of that total.
#[derive(Clone, Debug, Serialize)]
pub struct Drift {
    /// Such as `hno3 + no3`.
    pub family: String,
    /// Of the sum over all cells.
    pub net: f64,
    /// The largest in size, among cells that hold more than 1e-10 µg/kg of the family.
    pub worst_cell: f64,
}

#[derive(Clone, Copy, Default)]
struct Budget {
    before: f64,
    change: f64,
    worst: f64,
}

#[derive(Default)]
pub struct Budgets([Budget; FAMILIES.len()]);

impl Budgets {
    pub fn add(&mut self, before: ArrayView2<f32>, after: ArrayView2<f32>) {
        for (budget, family) in self.0.iter_mut().zip(FAMILIES) {
            for (before, after) in
                family_total(before, family).into_iter().zip(family_total(after, family))
            {
                budget.before += before;
                budget.change += after - before;
                if before > NEGLIGIBLE {
                    budget.worst = budget.worst.max((after / before - 1.0).abs());
                }
            }
        }
    }

    /// The families that are there, before or after.
    pub fn drift(&self) -> Vec<Drift> {
        let drift = |(budget, (species, gas)): (&Budget, (usize, Option<usize>))| Drift {
            family: gas.map_or(String::new(), |gas| format!("{} + ", GAS_NAMES[gas]))
                + BIN_NAMES[species],
            net: budget.change / budget.before,
            worst_cell: budget.worst,
        };
        self.0
            .iter()
            .zip(FAMILIES)
            .filter(|(budget, _)| budget.before > 0.0 || budget.change != 0.0)
            .map(drift)
            .collect()
    }
}

/// In µg/kg of the aerosol species. Negative values count as zero, as they do in a step.
fn family_total(state: ArrayView2<f32>, (species, gas): (usize, Option<usize>)) -> Array1<f64> {
    let mut total = Array1::zeros(state.ncols());
    let bins = bins_of(state, species);
    let gas = gas.map(|gas| (state.row(gas), condensed_mass_per_ppmv(gas)));
    for (row, mass) in bins.rows().into_iter().map(|row| (row, 1.0)).chain(gas) {
        total.zip_mut_with(&row, |total, &value| *total += f64::from(value.max(0.0)) * mass);
    }
    total
}

/// Weather, gases in ppbv, and dry species in µg/kg: invented urban, marine and dusty air.
const SAMPLES: [([f32; N_MET], [f32; N_GASES], [f32; N_DRY]); 3] = [
    (
        [283.0, 1e5, 1.225, 0.005],
        [0.002, 1.5, 0.2, 8.0, 1e-4],
        [8.0, 10.0, 0.8, 0.01, 0.05, 6.0, 0.3, 0.3, 8.0, 12.0, 2.0],
    ),
    (
        [293.0, 1.01e5, 1.192, 0.012],
        [0.001, 0.1, 0.2, 0.1, 1e-3],
        [1.5, 0.4, 4.0, 0.05, 0.01, 0.2, 3.0, 0.1, 0.2, 0.4, 0.05],
    ),
    (
        [298.0, 8.5e4, 0.990, 0.006],
        [0.001, 0.5, 0.05, 1.0, 1e-5],
        [2.0, 1.0, 0.2, 0.005, 3.0, 0.5, 0.3, 2.5, 60.0, 1.0, 0.2],
    ),
];

/// The drift over one step of `dt` seconds on three built-in cells.
pub fn drift_on_sample_cells(stepper: &Stepper, dt: f64) -> Result<Vec<Drift>> {
    let bins = stepper.scheme.bins();
    let mut before = Array2::zeros((bins.n_state(), SAMPLES.len()));
    for (mut cell, (_, gases, dry)) in before.columns_mut().into_iter().zip(SAMPLES) {
        (0..N_GASES).for_each(|gas| cell[gas] = gases[gas] * 1e-3);
        for bin in 0..bins.count() {
            // Mass is spread evenly but for the smallest particles, which hold little.
            let diameter = (bins.edge(bin) * bins.edge(bin + 1)).sqrt();
            let share = (diameter / 0.5).min(1.0).powi(2) / bins.count() as f64;
            let mut cubic_microns = 0.0;
            for species in 0..N_DRY {
                cell[Bins::column(bin, species)] = dry[species] * share as f32;
                cubic_microns += f64::from(dry[species]) * share * 1e6 / DENSITY[species];
            }
            cell[Bins::column(bin, aerosol::NUM)] =
                (cubic_microns / (std::f64::consts::FRAC_PI_6 * diameter.powi(3))) as f32;
        }
    }
    let (met, mut after) = (arr2(&SAMPLES.map(|sample| sample.0)), before.clone());
    stepper.advance(&[dt; SAMPLES.len()], met.t(), &mut after)?;
    let mut budgets = Budgets::default();
    budgets.add(before.view(), after.view());
    Ok(budgets.drift())
}

#[cfg(test)]
mod tests {
    use aimaci::species::gas;

    use super::*;

    #[test]
    fn condensation_is_no_drift_but_a_leak_is() {
        let mut before = Array2::zeros((Bins::Four.n_state(), 2));
        before.row_mut(gas::HNO3).fill(1e-3);
        let mut after = Array2::zeros(before.raw_dim());
        let condensed = 1e-3 * condensed_mass_per_ppmv(gas::HNO3) as f32;
        after
            .row_mut(Bins::column(2, aerosol::NO3))
            .assign(&ndarray::array![condensed, 0.8 * condensed]);
        let mut budgets = Budgets::default();
        budgets.add(before.view(), after.view());
        let [Drift { family, net, worst_cell }] = &budgets.drift()[..] else {
            panic!("one family")
        };
        assert_eq!(family, "hno3 + no3");
        assert!((net + 0.1).abs() < 1e-6 && (worst_cell - 0.2).abs() < 1e-6);
    }
}
