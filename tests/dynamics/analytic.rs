//! Cases whose answers are known in closed form.

use std::f64::consts::PI;

use aimaci::cell::State;
use aimaci::physics::air::{Air, saturation_pressure};
use aimaci::physics::coagulation::{Medium, coagulate};
use aimaci::physics::nucleation::{critical_acid, nucleate};
use aimaci::physics::particles::{
    Kelvin, Particles, WATER_MOLAR_VOLUME, edge_volume, sphere_volume,
};
use aimaci::physics::remapping::remap;
use aimaci::physics::transfer::Transfer;
use aimaci::physics::uptake::Uptake;
use aimaci::real::Real;
use aimaci::species::aerosol::{NH4, NUM, OC, SO4, WATER};
use aimaci::species::{Bins, gas};

use crate::assert_close;
use crate::single::Single;

/// J/K.
const BOLTZMANN: f64 = 1.380_649e-23;

fn air(pressure: f64) -> Air<f64> {
    Air { temperature: 298.15, pressure, density: pressure / 85_580.0, relative_humidity: 0.5 }
}

/// `number` particles of organic carbon, which has 1 g/cm³, each of `size` µm³.
fn one_bin<R: Real>(bins: Bins, bin: usize, size: f64, number: f64) -> State<R> {
    let mut state = State::empty(bins);
    state.aerosol[bin][OC] = R::of(size * number * 1e-6);
    state.aerosol[bin][NUM] = R::of(number);
    state
}

fn grown(mut state: State<f64>, growth: f64) -> State<f64> {
    let mut particles = Particles::of(&state);
    state.aerosol.iter_mut().for_each(|bin| bin[OC] *= growth);
    remap(&mut particles, &mut state);
    state
}

#[test]
fn air_has_its_textbook_properties() {
    assert_close(saturation_pressure(273.16), 611.66, 3e-3);
    assert_close(saturation_pressure(298.15), 3169.9, 3e-3);
    assert_close(air(101_325.0).viscosity(), 1.84e-5, 5e-3);
    assert_close(air(101_325.0).mean_free_path(), 0.0665, 1e-2);
}

#[test]
fn humidity_is_found_before_temperature_is_raised() {
    let cold = |qvapor| Air::<f64>::new(&[200.0, 10_000.0, 0.17, qvapor].into());
    assert_eq!(cold(0.0).temperature, 233.0);
    assert_eq!(cold(0.0).relative_humidity, 0.05);
    assert_eq!(cold(1e-4).relative_humidity, 0.98);
}

#[test]
fn number_is_clipped_to_the_bin() {
    let with = |volume, number| Particles::new(Bins::Four, 2, volume, number);
    assert_close(with(1.0, 1e18).dry_diameter(), 0.625, 1e-9);
    assert_close(with(1.0, 0.0).dry_diameter(), 2.5, 1e-9);
    assert_eq!(with(1.0, 1e6).number, 1e6);
    assert_close(with(1.0, 1e6).wet_diameter(7.0), 2.0 * with(1.0, 1e6).dry_diameter(), 1e-9);
    assert_eq!(with(0.0, 1e9).number, 0.0);
    assert_close(with(0.0, 1e9).dry_diameter(), 1.25, 1e-9);
}

#[test]
fn kelvin_factor_is_the_exponential() {
    let exponent: f64 = 4.0 * 0.024_574 * 18e-6 / (8.3144 * 298.15 * 0.05e-6);
    let factor = Kelvin::new(&air(1e5), 0.5, 0.05).factor(WATER_MOLAR_VOLUME);
    assert_close(factor, exponent.exp(), 1e-8);
}

#[test]
fn uptake_reaches_the_kinetic_and_continuum_limits() {
    let air = air(103_200.0);
    let rate = |diameter: f64| Uptake::new(&air).rate(gas::H2SO4, 1.0 / air.density, diameter);
    let speed = (8.0 * 8.3144 * air.temperature / (PI * 0.098)).sqrt();
    assert_close(rate(1e-3), 0.1 * speed / 4.0 * PI * 1e-18, 5e-3);
    assert_close(rate(1e4), 2.0 * PI * 1e-2 * 1.177e-5, 2e-3);
}

#[test]
fn a_flat_spread_spills_its_end_over_the_edge() {
    let (floor, ceiling) = (edge_volume(Bins::Four, 1), edge_volume(Bins::Four, 2));
    let flat = one_bin(Bins::Four, 1, (floor + ceiling) / 2.0, 1e8);
    for (growth, to, from, until) in
        [(1.5, 2, ceiling / 1.5, ceiling), (0.5, 0, floor, 2.0 * floor)]
    {
        let state = grown(flat, growth);
        let number = 1e8 * (until - from) / (ceiling - floor);
        assert_close(state.aerosol[to][NUM], number, 1e-9);
        assert_close(state.aerosol[to][OC], number * growth * (from + until) / 2.0 * 1e-6, 1e-9);
        assert_close(state.total(NUM), 1e8, 1e-12);
    }
}

#[test]
fn a_narrow_spread_is_a_triangle() {
    let floor = edge_volume(Bins::Four, 1);
    // From 1 to 31 times the floor; tripled, all past 64 / 3 leaves.
    let state = grown(one_bin(Bins::Four, 1, 11.0 * floor, 1e8), 3.0);
    assert_close(state.aerosol[2][NUM], 1e8 * ((31.0 - 64.0 / 3.0) / 30.0_f64).powi(2), 1e-9);
}

#[test]
fn growth_can_skip_bins_and_stops_at_the_ends() {
    let start = one_bin(Bins::Eight, 2, 1.01 * edge_volume(Bins::Eight, 2), 1e8);
    for (growth, to) in [(1e3, 5), (1e12, 7), (1e-9, 0)] {
        assert_eq!(grown(start, growth).aerosol[to][OC], start.aerosol[2][OC] * growth);
    }
}

#[test]
fn nothing_moves_without_growth_even_on_an_edge() {
    for bins in [Bins::Four, Bins::Eight] {
        for bin in 0..bins.count() {
            for step in -10..=110 {
                let span = edge_volume(bins, 1) / edge_volume(bins, 0);
                let size = edge_volume(bins, bin) * span.powf(f64::from(step) / 100.0);
                let mut state = one_bin::<Single>(bins, bin, size, 1e7);
                assert_eq!(remap(&mut Particles::of(&state), &mut state), Transfer::identity(bins));
            }
        }
    }
}

#[test]
fn nucleation_starts_at_the_critical_concentration() {
    let air = air(101_325.0);
    let critical = critical_acid(&air);
    assert_close(critical * air.molar_density() * 98.0, 0.16 * 0.365_f64.exp(), 1e-9);

    let after = |acid, dt| {
        let mut state = State::empty(Bins::Four);
        (state.gas[gas::H2SO4], state.gas[gas::NH3]) = (acid, 1.0);
        nucleate(&air, &mut Particles::of(&state)[0], &mut state, dt);
        state
    };
    assert_eq!(after(0.99 * critical, 3600.0).aerosol[0], [0.0; 14]);
    assert_close(after(2.0 * critical, 3600.0).gas[gas::H2SO4], 2e-4 * critical, 1e-9);

    let state = after(3.0 * critical, 1.0);
    let bin = state.aerosol[0];
    assert_close(state.gas[gas::H2SO4], critical, 1e-9);
    assert_close(bin[NH4] / 18.042, 2.0 * bin[SO4] / 96.066, 1e-9);
    assert_close(Particles::of(&state)[0].dry_diameter(), Bins::Four.edge(0), 1e-3);
    assert!(bin[WATER] > 0.0);
}

#[test]
fn the_kernel_reaches_the_continuum_and_free_molecular_limits() {
    let kernel = |air: &Air<f64>, diameter| {
        let motion = Medium::new(air).motion(diameter, sphere_volume(diameter));
        motion.kernel(&motion) * 1e-18
    };
    let (dense, thin) = (air(101_325.0), air(10.0));
    let energy = BOLTZMANN * dense.temperature;
    assert_close(kernel(&dense, 200.0), 8.0 * energy / (3.0 * dense.viscosity()), 5e-3);
    let speed = (16.0 * energy / (PI * sphere_volume(1e-8) * 1000.0)).sqrt();
    assert_close(kernel(&thin, 0.01), PI * 1e-16 * speed, 1e-3);
}

#[test]
fn equal_particles_follow_smoluchowski() {
    let air = air(101_325.0);
    let mut state = one_bin(Bins::Eight, 1, sphere_volume(0.1), 1e11);
    let motion = Medium::new(&air).motion(0.1, sphere_volume(0.1));
    let collisions = motion.kernel(&motion) * 1e-18 * 1e11 * air.density;
    coagulate(&air, &Particles::of(&state), &mut state, 1.0);
    // The tolerance is a few times the collisions in the step, which the scheme is first order in.
    assert_close(1.0 - state.total(NUM) / 1e11, collisions / 2.0, 1e-3);
}
