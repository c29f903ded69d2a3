//! The setup file.

use std::path::Path;

use aimaci_kinetics::fit::Problem;
use aimaci_kinetics::inputs::*;
use aimaci_kinetics::model::Shells;
use aimaci_kinetics::setup::Setup;
use aimaci_tables::Options;

use crate::{assert_refused, assert_within, fixture, parsed};

#[test]
fn format_1_reads_as_it_always_has() {
    let setup = Setup::named(Some(&fixture("setup-format-1.toml"))).unwrap();
    let ranges = setup.ranges();
    assert_eq!(
        [ranges[K_BR], ranges[ALPHA], ranges[TAU]],
        [[1e-17, 1e-13], [1.0; 2], INPUTS[TAU].range]
    );
    assert_eq!((setup.model.shells, setup.model.tolerance), (Shells::Refined(2.0), 1e-5));
    assert_eq!((setup.model.constants.temperature, setup.reference[K_BR]), (283.0, Some(1.7e-15)));
    let problem = Problem::new(setup, 0.01, &Options::default()).unwrap();
    assert_eq!(problem.free, [K_BR, K_SLR, D_X, D_Y, HENRY, TAU]);
    let [measured, given] = &problem.experiments[..] else { panic!("two experiments") };
    assert_eq!((measured.name.as_str(), measured.conditions[RADIUS]), ("small", Some(2e-5)));
    assert_within(&measured.times.map(Option::unwrap), &[60.0, 300.0, 540.0], 0.001);
    assert_eq!(given.times, [None, Some(12.0), None]);
}

#[test]
fn mistakes_are_named() {
    for (text, words) in [
        ("format_version = 2\nnew = 1", "format_version is 2"),
        ("[input]", "unknown field `input`"),
        ("inputs.kbr = 1e-15", "`kbr` is not known; the inputs are k_BR,"),
        ("inputs.radius = '200 nm'", "without quotes or a unit"),
        ("inputs.radius = 200", "to 1e-1 cm"),
        ("inputs.alpha = [0,1, 0,5]", "alpha has 4 values"),
        ("inputs.alpha = [0.5, 0.1]", "from low to high"),
        ("inputs.k_BR = [0, 1e-15]", "logarithmic"),
        ("constants.temperature = 25", "temperature is 2.5e1"),
        ("solver = { refinement = 2, equal_shells = 10 }", "not both"),
        ("solver.equal_shells = 1_000_000", "from 1 to 2000"),
        ("[[experiment]]\nradios = 1e-5", "in experiment 1: `radios` is not known"),
    ] {
        assert_refused(Setup::parse(text, Path::new("")), words);
    }
    let problem = |text: &str| Problem::new(parsed(text), 0.01, &Options::default());
    assert_refused(problem(""), "no [[experiment]]");
    assert_refused(
        problem("[[experiment]]\ntimes.t50 = 1\nradius = 1e-5"),
        "needs a value for X_gas, Y_bulk",
    );
    assert_refused(
        problem("[[experiment]]\ntimes = { t90 = 5, t50 = 1 }"),
        "rising from above zero",
    );
    assert_refused(parsed("inputs.k_BR = 1e-15").fixed(), "which these lack: k_SLR,");
}
