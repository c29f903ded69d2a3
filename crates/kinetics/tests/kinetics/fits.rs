//! Ensembles for six synthetic experiments.

use aimaci_kinetics::fit::{Ensemble, Method, Problem, THRESHOLD, search};
use aimaci_kinetics::inputs::*;
use aimaci_kinetics::setup::Setup;
use aimaci_kinetics::{Surrogate, example};
use aimaci_tables::Options;

use crate::parsed;

/// A half-life alone, which many sets fit.
const EASY: &str =
    "[[experiment]]\ntimes.t50 = 16\nradius = 2e-5\nX_gas = 7e13\nY_bulk = 1.21e21\n";

fn problem(setup: Setup) -> Problem {
    Problem::new(setup, THRESHOLD, &Options::default()).unwrap()
}

fn found(problem: &Problem, method: Method, runs: usize) -> Ensemble {
    search(problem, method, runs, 0, &|_| ()).unwrap()
}

#[test]
fn the_ensemble_covers_the_truth_and_every_member_is_confirmed() {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in example::files(0).unwrap() {
        std::fs::write(folder.path().join(name), contents).unwrap();
    }
    let problem = problem(Setup::named(Some(&folder.path().join(example::SETUP))).unwrap());
    let surrogate = Surrogate::named(None).unwrap();
    assert!(problem.doubts_about(&surrogate).is_empty());
    let ensemble =
        found(&problem, Method::Suggested { surrogate: &surrogate, screened: 1_500_000 }, 300);
    assert!(
        ensemble.runs >= 100 && ensemble.members.len() * 10 >= ensemble.runs * 9,
        "{}",
        ensemble.runs
    );

    let truth = problem.setup.reference.map(|value| value.unwrap_or(f64::NAN));
    assert!(problem.error(&truth, f64::INFINITY).unwrap() < THRESHOLD / 4.0);
    for (spread, truth) in ensemble.spreads(&problem).iter().zip(truth) {
        assert!((spread.percentiles[0]..=spread.percentiles[4]).contains(&truth), "{spread:?}");
    }
    for member in ensemble.members.iter().rev().step_by(20) {
        let mut squares = 0.0;
        for experiment in &problem.experiments {
            let times = problem.setup.model.decay_times(&experiment.under(&member.inputs)).unwrap();
            let errors = times
                .iter()
                .zip(experiment.times)
                .map(|(ours, theirs)| (ours / theirs.unwrap()).log10());
            squares += errors.map(|error| error * error).sum::<f64>();
        }
        assert!((squares / 18.0 - member.error).abs() < 1e-12 && member.error < THRESHOLD);
    }
}

#[test]
fn the_methods_agree_and_ignore_the_number_of_threads() {
    let (problem, surrogate) = (problem(parsed(EASY)), Surrogate::named(None).unwrap());
    let suggested = Method::Suggested { surrogate: &surrogate, screened: 150_000 };
    let [random, chains, suggested] = [Method::Random, Method::Metropolis { step: 0.1 }, suggested]
        .map(|method| {
            let [one, three] = [1, 3].map(|threads| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                pool.install(|| found(&problem, method, 1001))
            });
            assert!(one.members == three.members && one.runs == 1001);
            one
        });
    let screening = suggested.screening.unwrap();
    let expected = 1001.0 * screening.suggested as f64 / screening.screened as f64;
    assert!((random.members.len() as f64 - expected).abs() < 3.0 * expected.sqrt());
    assert!(chains.members.len() > 2 * random.members.len());
}

#[test]
fn without_a_fit_the_best_set_is_still_given() {
    let (problem, surrogate) =
        (problem(parsed(&EASY.replace("= 16", "= 1e-9"))), Surrogate::named(None).unwrap());
    for method in [Method::Random, Method::Suggested { surrogate: &surrogate, screened: 1000 }] {
        let ensemble = found(&problem, method, 50);
        let best = ensemble.best.unwrap();
        assert!(ensemble.members.is_empty() && best.error > 1.0);
        assert_eq!(problem.error(&best.inputs, f64::INFINITY).unwrap(), best.error);
    }
}

#[test]
fn failed_runs_are_listed() {
    let mut setup = parsed(EASY);
    setup.model.tolerance = 1e-200;
    let ensemble = found(&problem(setup), Method::Random, 3);
    assert!(ensemble.members.is_empty() && ensemble.best.is_none());
    assert!(ensemble.failures.len() == 3 && ensemble.failures[0].starts_with("k_BR="));
}

#[test]
fn a_setup_beyond_the_surrogate_is_doubted() {
    let mut setup =
        parsed(&format!("constants.temperature = 250\ninputs.D_Y = [1e-18, 1e-10]\n{EASY}"));
    setup.experiments[0].conditions[X_GAS] = Some(1e9);
    let doubts = problem(setup).doubts_about(&Surrogate::named(None).unwrap());
    assert!(doubts[0].contains("values of D_Y, X_gas,") && doubts[1].contains("other constants"));
}
