//! What must hold for any valid cell, however unlike real air.

use aimaci::cell::State;
use aimaci::physics::activity::Mixture;
use aimaci::physics::air::Air;
use aimaci::physics::electrolytes::{
    as_crystals, dot, in_solution, ions, is_sulfate_rich, soluble,
};
use aimaci::physics::equilibria::{Constants, Solutions};
use aimaci::physics::water::{Hydration, hygroscopic_volume};
use aimaci::reference::advance;
use aimaci::species::aerosol::{BC, CA, CL, NA, NH4, NO3};
use aimaci::species::{Bins, FAMILIES};
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::single::Single;
use crate::wild::{assert_close, decades, wild_state, wild_weather};

fn check_step(random: &mut StdRng, bins: Bins, dt: f64) -> f64 {
    let start: State<f64> = wild_state(random, bins);
    let mut end = start;
    let transfer = advance(&wild_weather(random), &mut end, dt);
    assert!(end.columns().all(|value| value >= 0.0 && value.is_finite()), "{start:?} {end:?}");

    let tracer = transfer.apply(&start.aerosol.map(|bin| bin[BC]));
    for bin in 0..bins.count() {
        let gap = (tracer[bin] - end.aerosol[bin][BC]).abs();
        assert!(gap <= 1e-12 * end.total(BC), "a tracer parts from black carbon");
    }
    (0..FAMILIES.len()).fold(0.0, |worst, family| {
        let (before, after) = (start.family_total(family), end.family_total(family));
        assert_close(after, before, 1e-12);
        worst.max((after / before - 1.0).abs())
    })
}

#[test]
fn families_are_conserved_and_nothing_goes_negative() {
    let random = &mut StdRng::seed_from_u64(1);
    for bins in [Bins::Four, Bins::Eight] {
        let worst = (0..10_000).fold(0.0_f64, |worst, _| {
            let dt = decades(random, -6.0, 4.0);
            worst.max(check_step(random, bins, dt))
        });
        println!("{bins:?} bins: worst change of a family {worst:.1e}");
        for dt in [0.0, 30.0 * 86_400.0].repeat(10) {
            check_step(random, bins, dt);
        }
    }
}

#[test]
fn electrolytes_hold_the_ions_that_they_are_made_of() {
    #[rustfmt::skip]
    const COUNTS: [(usize, [u8; 19]); 5] = [
        (NH4, [1, 1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 1, 3, 0, 0, 1, 0, 0, 0]),
        (NA,  [0, 0, 1, 1, 0, 0, 0, 2, 0, 0, 0, 0, 0, 1, 3, 0, 1, 0, 0]),
        (CA,  [0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0]),
        (NO3, [1, 0, 1, 0, 2, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]),
        (CL,  [0, 1, 0, 1, 0, 2, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0]),
    ];
    let random = &mut StdRng::seed_from_u64(2);
    for _ in 0..10_000 {
        let soluble = soluble(&std::array::from_fn(|_| decades(random, -3.0, 0.0)));
        for electrolytes in [in_solution(&soluble), as_crystals(&soluble)] {
            assert!(electrolytes.iter().all(|&amount| amount >= 0.0));
            for (ion, counts) in COUNTS {
                let held = dot(&electrolytes, &counts.map(f64::from));
                assert!((held - soluble[ion]).abs() < 1e-12, "ion {ion} of {soluble:?}");
            }
        }
    }
}

#[test]
fn thermodynamics_is_finite_in_single_precision() {
    let random = &mut StdRng::seed_from_u64(3);
    for _ in 0..5_000 {
        let air = Air::<Single>::new(&wild_weather(random));
        let hydration = Hydration::at(air.relative_humidity);
        let solutions =
            Solutions::at(Constants::at(air.temperature, air.density), air.relative_humidity);
        for bin in &wild_state::<Single>(random, Bins::Four).aerosol[..4] {
            let soluble = soluble(&ions(bin));
            let electrolytes = in_solution(&soluble);
            let water = hydration.water(&electrolytes, hygroscopic_volume(bin));
            assert!(f64::from(water) >= 0.0);
            let gases =
                solutions.volatilities(&Mixture::of(&electrolytes), is_sulfate_rich(&soluble));
            assert!(gases.iter().all(|&gas| f64::from(gas).is_finite()));
        }
    }
}
