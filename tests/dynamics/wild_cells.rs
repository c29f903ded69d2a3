//! What must hold for any valid cell, however unlike real air.

use aimaci::cell::State;
use aimaci::physics::air::Air;
use aimaci::physics::dynamics::evolve;
use aimaci::physics::particles::{Kelvin, Particles, WATER_MOLAR_VOLUME};
use aimaci::physics::uptake::Uptake;
use aimaci::real::Real;
use aimaci::species::aerosol::BC;
use aimaci::species::{Bins, FAMILIES, N_GASES};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::assert_close;
use crate::single::Single;
use crate::wild::{decades, wild_state, wild_weather};

fn widened<R: Real + Into<f64>>(state: &State<R>) -> State<f64> {
    State::from_columns(state.bins, state.columns().map(Into::into))
}

fn check<R: Real + Into<f64>>(bins: Bins, tolerance: f64) {
    let random = &mut StdRng::seed_from_u64(1);
    let mut worst = 0.0;
    for _ in 0..10_000 {
        let air = Air::new(&wild_weather::<R>(random));
        let dt = R::of(decades(random, -6.0, 6.0));
        let mut state = wild_state::<R>(random, bins);
        let before = Particles::of(&state);
        if random.random_bool(0.3) {
            state = wild_state(random, bins);
        } else {
            let spread = decades(random, -7.0, 0.0);
            for column in N_GASES..bins.n_state() {
                *state.column_mut(column) = state.column(column) * decades(random, -spread, spread);
            }
        }

        let start = widened(&state);
        let tracer = state.aerosol.map(|bin| bin[BC]);
        let tracer = evolve(&air, &before, &mut state, dt).apply(&tracer);
        let end = widened(&state);

        assert!(end.columns().all(|value| value >= 0.0 && value.is_finite()), "{end:?}");
        for family in 0..FAMILIES.len() {
            assert_close(end.family_total(family), start.family_total(family), tolerance);
            let drift = (end.family_total(family) / start.family_total(family) - 1.0).abs();
            worst = f64::max(worst, if drift.is_nan() { 0.0 } else { drift });
        }
        for bin in 0..bins.count() {
            let gap = (tracer[bin].into() - end.aerosol[bin][BC]).abs();
            assert!(gap <= tolerance * end.total(BC), "a tracer parts from black carbon");
        }
    }
    println!("{bins:?} bins, {} bits: worst change of a family {worst:.1e}", size_of::<R>() * 8);
}

#[test]
fn families_are_conserved_and_nothing_goes_negative() {
    for bins in [Bins::Four, Bins::Eight] {
        check::<f64>(bins, 2e-15);
        check::<Single>(bins, 5e-7);
    }
}

#[test]
fn uptake_is_finite_in_single_precision() {
    let random = &mut StdRng::seed_from_u64(2);
    for _ in 0..10_000 {
        let air = Air::new(&wild_weather::<Single>(random));
        let uptake = Uptake::new(&air);
        for particles in Particles::of(&wild_state::<Single>(random, Bins::Eight)) {
            let diameter = particles.wet_diameter(Single::of(decades(random, -25.0, 7.0)));
            let kelvin = Kelvin::new(&air, air.relative_humidity, diameter);
            assert!(f64::from(kelvin.factor(WATER_MOLAR_VOLUME)) >= 1.0);
            for gas in 0..N_GASES {
                assert!(f64::from(uptake.rate(gas, particles.number, diameter)) >= 0.0);
            }
        }
    }
}
