//! The speed of the full model and of its surrogate on one thread, and the default grid's error.

use std::hint::black_box;
use std::time::Instant;

use aimaci_kinetics::Surrogate;
use aimaci_kinetics::inputs::{Constants, INPUTS, Inputs, N_TIMES};
use aimaci_kinetics::model::{Model, Shells};
use anyhow::Result;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

/// Base case 1 of Shiraiwa et al. (2010).
const BC1: Inputs = [1.7e-15, 6e-12, 1e-5, 1e-10, 4.8e-4, 0.01, 4.2e-4, 2e-5, 7e13, 1.21e21];

/// The least of several times in µs, which other work on the machine disturbs least.
fn fastest<T>(repeats: usize, mut work: impl FnMut() -> T) -> f64 {
    let once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64() * 1e6
    };
    (0..repeats).map(once).fold(f64::INFINITY, f64::min)
}

fn main() -> Result<()> {
    let constants = Constants { gas_diffusion: false, ..Constants::default() };
    let times: Vec<f64> = (0..=100).map(|index| 0.4 * f64::from(index)).collect();
    for (shells, tolerance) in [(10, 1e-3), (10, 1e-6), (100, 1e-3), (100, 1e-6)] {
        let model = Model { constants, shells: Shells::Equal(shells), tolerance };
        model.snapshots(&BC1, &times)?;
        let time = fastest(50, || model.snapshots(&BC1, &times));
        println!(
            "BC1 at 101 times to 40 s, {shells} equal shells, tolerance {tolerance:e}: {time:.0} µs"
        );
    }

    let mut random = StdRng::seed_from_u64(0);
    let mut draw = |_| {
        INPUTS.map(|input| input.range[0] * (input.range[1] / input.range[0]).powf(random.random()))
    };
    let inside: Vec<Inputs> = (0..4000).map(&mut draw).collect();
    let model = Model::default();
    let total: f64 =
        inside[..500].iter().map(|inputs| fastest(3, || model.decay_times(inputs))).sum();
    println!("the full model, mean over the default ranges: {:.0} µs", total / 500.0);

    let surrogate = Surrogate::named(None)?;
    let mut predicted = vec![[0.0; N_TIMES]; inside.len()];
    for sets in [1, inside.len()] {
        let time = fastest(50, || surrogate.times(&inside[..sets], &mut predicted[..sets]));
        println!("the surrogate, {sets} in a call: {:.3} µs each", time / sets as f64);
    }

    let corner = |bits: usize| std::array::from_fn(|index| INPUTS[index].range[bits >> index & 1]);
    let fine = Model { shells: Shells::Refined(4.0), tolerance: 1e-6, ..model };
    for (name, sets) in [("random sets", inside), ("corners", (0..1024).map(corner).collect())] {
        let mut errors = Vec::new();
        for inputs in &sets {
            let pairs = model.decay_times(inputs)?.into_iter().zip(fine.decay_times(inputs)?);
            errors.push(
                pairs.map(|(ours, fine)| 100.0 * (ours / fine - 1.0).abs()).fold(0.0, f64::max),
            );
        }
        errors.sort_by(f64::total_cmp);
        let [median, largest] = [errors[sets.len() / 2], errors[sets.len() - 1]];
        println!(
            "against 4 times the shells, {} {name}: median {median:.2} %, largest {largest:.2} %",
            sets.len()
        );
    }
    Ok(())
}
