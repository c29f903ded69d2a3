//! Each process against values computed by WRF-Chem 4.7.1's MOSAIC.

use aimaci::cell::State;
use aimaci::physics::air::Air;
use aimaci::physics::coagulation::coagulate;
use aimaci::physics::dynamics::evolve;
use aimaci::physics::nucleation::nucleate;
use aimaci::physics::particles::Particles;
use aimaci::physics::remapping::remap;
use aimaci::physics::uptake::Uptake;
use aimaci::real::Real;
use aimaci::species::{Bins, MAX_BINS, gas};

use crate::assert_close;
use crate::single::Single;
use crate::stages::Stages;

/// Temperature, pressure, density and vapour; then MOSAIC's humidity, and its uptake rates of
/// H2SO4 and MSA on 5 µg/kg of dry black carbon in 2e8 particles per kg.
const AIRS: [([f64; 4], f64, [f64; 2]); 4] = [
    ([298.5, 101_325.0, 1.17, 0.018], 0.896_009, [4.0825e-4, 4.0894e-4]),
    ([273.25, 70_000.0, 0.89, 0.003], 0.547_103, [3.0151e-4, 3.0267e-4]),
    ([220.5, 25_000.0, 0.395, 8e-5], 0.688_048, [1.2676e-4, 1.2777e-4]),
    ([318.0, 100_000.0, 1.08, 0.035], 0.747_969, [3.9119e-4, 3.9218e-4]),
];

#[test]
fn humidity() {
    for (weather, humidity, _) in AIRS {
        // The curvature of the saturation pressure between whole kelvins is approximate.
        assert_close(Air::new(&weather.into()).relative_humidity, humidity, 1e-4);
    }
}

#[test]
fn uptake_rates() {
    let particles = Particles::new(Bins::Four, 1, 5.0 / 1.7, 2e8);
    for (weather, _, rates) in AIRS {
        let uptake = Uptake::new(&Air::new(&weather.into()));
        for (gas, rate) in [gas::H2SO4, gas::MSA].into_iter().zip(rates) {
            // The expected rates have five digits.
            assert_close(uptake.rate(gas, particles.number, particles.dry_diameter()), rate, 1e-4);
        }
    }
}

type Process<R> = fn(&Air<R>, &mut [Particles<R>; MAX_BINS], &mut State<R>, R);

/// Runs a process on the stage `from`, with the particles of the stage `sized`, and compares every
/// output with the stage `to`. The step error leaves out what MOSAIC's own `f32` could have caused.
fn check<R: Real + Into<f64>>(name: &str, [sized, from, to]: [&str; 3], process: Process<R>) {
    const ROUNDING: f64 = 3e-7;
    const STEP_ERROR: f64 = 0.005;
    for bins in [Bins::Four, Bins::Eight] {
        let stages = Stages::load(bins);
        let mut results = stages.states(from);
        for ((state, sized), weather) in
            results.iter_mut().zip(stages.states(sized)).zip(stages.weather())
        {
            process(&Air::new(&weather), &mut Particles::of(&sized), state, stages.dt());
        }

        let (inputs, expected) = (stages.states::<f64>(from), stages.states::<f64>(to));
        let mut errors = Vec::new();
        for column in 0..bins.n_state() {
            let (mut error, mut change) = (0.0, 0.0);
            for ((input, expected), result) in inputs.iter().zip(&expected).zip(&results) {
                let expected = expected.column(column);
                let miss = (result.column(column).into() - expected).abs();
                error += (miss - ROUNDING * expected - 1e-15).max(0.0);
                change += (expected - input.column(column)).abs();
            }
            assert!(
                error <= STEP_ERROR * change,
                "{}: {error:e} of {change:e}",
                Bins::name(column)
            );
            if change > 0.0 {
                errors.push(error / change);
            }
        }
        let worst = errors.into_iter().reduce(f64::max).expect("the process changes something");
        println!(
            "{name}, {bins:?} bins, {} bits: worst step error {worst:.1e}",
            size_of::<R>() * 8
        );
    }
}

fn check_all<R: Real + Into<f64>>() {
    check::<R>("remapping", ["conformed", "partitioned", "remapped"], |_, particles, state, _| {
        remap(particles, state);
    });
    check::<R>("nucleation", ["remapped", "remapped", "nucleated"], |air, particles, state, dt| {
        nucleate(air, &mut particles[0], state, dt);
    });
    check::<R>("coagulation", ["nucleated", "nucleated", "next"], |air, particles, state, dt| {
        coagulate(air, particles, state, dt);
    });
    check::<R>("all three", ["conformed", "partitioned", "next"], |air, particles, state, dt| {
        evolve(air, particles, state, dt);
    });
}

#[test]
fn processes_in_double_precision() {
    check_all::<f64>();
}

#[test]
fn processes_in_single_precision() {
    check_all::<Single>();
}
