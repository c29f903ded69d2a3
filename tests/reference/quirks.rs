//! Single coarse bins on which MOSAIC's way of stepping decides the result. The expected values were
//! computed by WRF-Chem 4.7.1's MOSAIC. Amounts are in µmol/kg.

use aimaci::cell::State;
use aimaci::physics::electrolytes::ions;
use aimaci::reference::advance;
use aimaci::species::aerosol::{CL, HYSW, NA, NH4, NO3, NUM, OIN, SO4, WATER};
use aimaci::species::{Bins, MICROMOLES_PER_PPMV, MOLAR_MASS, gas};

use crate::wild::assert_close;

const BIN: usize = 3;

/// The nitrate, chloride, ammonium and water after a step, given HNO3, HCl and NH3. Species other
/// than ions are in the host's units.
fn step(weather: [f64; 4], gases: [f64; 3], particles: &[(usize, f64)], dt: f64) -> [f64; 4] {
    let mut state = State::empty(Bins::Four);
    for (gas, amount) in [gas::HNO3, gas::HCL, gas::NH3].into_iter().zip(gases) {
        state.gas[gas] = amount / MICROMOLES_PER_PPMV;
    }
    for &(species, amount) in particles {
        state.aerosol[BIN][species] = amount * MOLAR_MASS.get(species).unwrap_or(&1.0);
    }
    advance(&weather.into(), &mut state, dt);
    let ions = ions(&state.aerosol[BIN]);
    [ions[NO3], ions[CL], ions[NH4], state.aerosol[BIN][WATER]]
}

fn sea_salt(ammonium_nitrate: f64) -> [f64; 4] {
    let (nitrate, ammonium) = ((NO3, 0.01 + ammonium_nitrate), (NH4, ammonium_nitrate));
    let particles = [(NA, 0.04), (CL, 0.03), nitrate, ammonium, (HYSW, 5.0), (NUM, 1e5)];
    step([288.0, 1e5, 1.2, 0.0085], [0.2, 0.1, 0.4], &particles, 300.0)
}

#[test]
fn a_trace_of_ammonium_lags_behind_the_acids() {
    let [nitrate, chloride, ammonium, _] = sea_salt(1e-6);
    assert_close(nitrate, 0.012_186, 1e-3);
    assert_close(chloride, 0.031_322, 1e-3);
    assert_close(ammonium, 6.606e-6, 1e-2);
}

#[test]
fn no_ammonium_at_all_gets_a_head_start() {
    let [nitrate, _, ammonium, _] = sea_salt(0.0);
    assert_close(nitrate, 0.012_58, 1e-2);
    // The lag is followed only while it is notable.
    assert_close(ammonium, 0.001_57, 0.4);
}

/// Traces of both ammonium salts make the bin liquid at 42 % RH. The acid that it first takes up
/// leaves no NH4Cl, and without that it dries. Were it to stay liquid, its nitrate would treble.
#[test]
fn dust_dries_when_lagging_ammonium_leaves_it_no_ammonium_chloride() {
    let salts = [(SO4, 0.00014), (NO3, 0.01673), (CL, 2e-6), (NH4, 1.2e-5), (NA, 0.017)];
    let particles = [&salts[..], &[(OIN, 1000.0), (NUM, 1.2e7)]].concat();
    let [nitrate, _, ammonium, water] =
        step([302.5, 95_400.0, 1.09, 0.0114], [0.057, 0.023, 0.12], &particles, 300.0);
    assert_close(nitrate, 0.016_72, 1e-4);
    assert!(ammonium < 1e-12 && water == 0.0);
}

/// Crystals of NH4Cl in a solution that also holds nitrate.
const SLURRY: &[(usize, f64)] =
    &[(CL, 2.4), (NO3, 0.12), (NH4, 2.66), (NA, 0.02), (SO4, 0.08), (OIN, 10.0), (NUM, 4e5)];

#[test]
fn evaporating_crystals_leave_the_dissolved_salt_behind() {
    let [nitrate, chloride, _, water] =
        step([304.0, 1e5, 1.14, 0.012], [0.017, 0.007, 0.5], SLURRY, 900.0);
    assert_close(nitrate, 0.119_995, 1e-4);
    assert_close(chloride, 2.297, 1e-3);
    assert_close(water, 3.90, 1e-2);
}

#[test]
fn nitric_acid_does_not_displace_the_chloride_of_ammonium_crystals() {
    let [nitrate, chloride, ..] =
        step([270.0, 1e5, 1.288, 0.00225], [0.2, 0.002, 0.002], SLURRY, 900.0);
    assert_close(nitrate, 0.120_83, 1e-3);
    assert_close(chloride, 2.398_3, 1e-4);
}
