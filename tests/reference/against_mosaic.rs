//! Partitioning and the whole step against values computed by WRF-Chem 4.7.1's MOSAIC.

use aimaci::cell::{Meteorology, State};
use aimaci::physics::air::Air;
use aimaci::physics::balance::balance;
use aimaci::reference::{advance, partition};
use aimaci::species::aerosol::{CL, CO3, HYSW, MSA, NH4, NO3, SO4, WATER};
use aimaci::species::{BIN_NAMES, Bins};

use crate::stages::Stages;

/// Our error and MOSAIC's change in each state column, summed over cells.
fn compare(
    bins: Bins,
    stage: &str,
    process: impl Fn(&Meteorology<f64>, &mut State<f64>, f64),
) -> Vec<(f64, f64)> {
    let stages = Stages::load(bins);
    let mut sums = vec![(0.0, 0.0); bins.n_state()];
    let pairs = stages.states::<f64>("initial").into_iter().zip(stages.states::<f64>(stage));
    for ((input, expected), weather) in pairs.zip(stages.weather()) {
        let mut result = input;
        process(&weather, &mut result, stages.dt());
        for (column, (error, change)) in sums.iter_mut().enumerate() {
            *error += (result.column(column) - expected.column(column)).abs();
            *change += (input.column(column) - expected.column(column)).abs();
        }
    }
    sums
}

/// Checks the step error of each species, with its bins taken together.
fn check(name: &str, bins: Bins, sums: &[(f64, f64)], limits: &[(usize, f64)]) {
    for &(species, limit) in limits {
        let columns = (0..bins.count()).map(|bin| sums[Bins::column(bin, species)]);
        let (error, change) = columns.fold((0.0, 0.0), |sum, bin| (sum.0 + bin.0, sum.1 + bin.1));
        println!("{name}, {bins:?} bins: {} {:.4}", BIN_NAMES[species], error / change);
        assert!(error <= limit * change, "{}: {error:e} of {change:e}", BIN_NAMES[species]);
    }
}

#[test]
fn balancing() {
    let sums = compare(Bins::Four, "conformed", |_, state, _| balance(state));
    check("balancing", Bins::Four, &sums, &[NO3, CL, NH4, CO3].map(|species| (species, 0.001)));
}

#[test]
fn partitioning() {
    for bins in [Bins::Four, Bins::Eight] {
        let sums = compare(bins, "partitioned", |weather, state, dt| {
            partition(&Air::new(weather), state, dt);
        });
        // These depend only on the first wet sizes.
        check("partitioning", bins, &sums, &[(SO4, 0.001), (MSA, 0.001), (CO3, 0.02)]);
        // These feel where MOSAIC's inner steps fall. One such cell dominates the 30 of 8 bins.
        let [exchanged, water] = if bins == Bins::Four { [0.15, 0.02] } else { [0.4, 0.3] };
        check("partitioning", bins, &sums, &[NO3, CL, NH4, HYSW].map(|ion| (ion, exchanged)));
        check("partitioning", bins, &sums, &[(WATER, water)]);
    }
}

#[test]
fn whole_step() {
    for bins in [Bins::Four, Bins::Eight] {
        let sums = compare(bins, "next", |weather, state, dt| {
            advance(weather, state, dt);
        });
        let changed = sums.into_iter().filter(|&(_, change)| change > 1e-10);
        let mut errors: Vec<f64> = changed.map(|(error, change)| error / change).collect();
        errors.sort_by(f64::total_cmp);
        let median = errors[errors.len() / 2];
        println!("whole step, {bins:?} bins: median {median:.4}");
        assert!(median < 0.03);
    }
}
