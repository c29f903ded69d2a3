//! The built-in surrogate, and the surrogate's file.

use aimaci_kinetics::Surrogate;
use aimaci_kinetics::inputs::*;
use aimaci_kinetics::samples::{Score, read_inputs};
use aimaci_kinetics::setup::Setup;
use aimaci_tables::{Options, Table};

use crate::{BC1, assert_refused, assert_within, fixture, sampled, with};

pub fn predicted(surrogate: &Surrogate, inputs: &[Inputs]) -> Vec<[f64; N_TIMES]> {
    let mut times = vec![[0.0; N_TIMES]; inputs.len()];
    surrogate.times(inputs, &mut times);
    times
}

#[test]
fn the_built_in_surrogate_matches_new_samples_in_any_batch() {
    let (surrogate, samples) =
        (Surrogate::named(None).unwrap(), sampled(&Setup::default(), 11, 1001));
    let times = predicted(&surrogate, &samples.inputs);
    let score = Score::new(&times, &samples.times);
    assert!(score.r2.iter().all(|&r2| r2 > 0.99999) && score.largest_error < 0.05, "{score:?}");
    for range in [0..1, 5..38, 1000..1001] {
        assert_eq!(predicted(&surrogate, &samples.inputs[range.clone()]), times[range]);
    }
}

#[test]
fn each_input_outside_its_range_is_flagged() {
    let surrogate = Surrogate::named(None).unwrap();
    for (index, input) in INPUTS.iter().enumerate() {
        let [low, high] = input.range;
        let flags = |value| surrogate.outside(&with(BC1, &[(index, value)]));
        assert_eq!([low, high, f64::from(high as f32)].map(flags), [0; 3]);
        assert_eq!([low * 0.99, high * 1.01, f64::NAN].map(flags), [1 << index; 3]);
        let sets =
            [0.0, 1e30, -1.0, f64::INFINITY, f64::NAN].map(|value| with(BC1, &[(index, value)]));
        let undefined: Vec<_> =
            predicted(&surrogate, &sets).iter().map(|times| times[1].is_nan()).collect();
        assert_eq!(undefined, [false, false, true, true, true]);
    }
}

#[test]
fn format_1_predicts_as_it_always_has() {
    let surrogate = Surrogate::named(Some(&fixture("surrogate-format-1.safetensors"))).unwrap();
    assert_within(&predicted(&surrogate, &[BC1])[0], &[3.11749, 15.6599, 25.1716], 1e-4);
}

#[test]
fn damaged_and_foreign_files_are_refused() {
    let mut bytes = Surrogate::named(None).unwrap().to_bytes();
    assert_refused(Surrogate::from_bytes(&bytes[..bytes.len() - 1]), "truncated");
    *bytes.last_mut().unwrap() ^= 1;
    assert_refused(Surrogate::from_bytes(&bytes), "checksum");
    let aerosol = aimaci::model::Model::named(None).unwrap().to_bytes();
    assert_refused(Surrogate::from_bytes(&aerosol), "not a surrogate of the kinetic model");
}

#[test]
fn a_unit_may_be_spelled_in_any_way_but_not_be_another() {
    let text = std::fs::read_to_string(fixture("samples-seed-1.csv")).unwrap();
    let read = |unit: &str| {
        let text = text.replace("cm3/s", unit);
        read_inputs(&Table::parse("inputs", text.as_bytes(), &Options::default()).unwrap())
    };
    for unit in ["CM3/S", "cm³/s", "cm^3/s"] {
        assert_eq!(read(unit).unwrap(), read("cm3/s").unwrap());
    }
    assert_refused(read("m3/s"), "must have the unit `cm3/s`");
}

#[test]
fn a_score_is_of_logarithms() {
    let score = Score::new(&[[1.0; 3], [1e4, 1e4, 1e5]], &[[1.0; 3], [1e4; 3]]);
    assert_within(
        &[score.r2[0], score.r2[2], score.mse, score.largest_error],
        &[1.0, 0.875, 1.0 / 6.0, 1.0],
        1e-12,
    );
}
