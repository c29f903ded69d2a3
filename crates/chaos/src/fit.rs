//! Raises the degree until the error stops falling.

use anyhow::{Result, ensure};
use ndarray::{Array1, Array2, s};

use crate::candidates::{Candidates, Offer};
use crate::design::{Degrees, total_degree};
use crate::expansion::{Expansion, HIGHEST_DEGREE, Quality, Term, evaluate, r_squared};
use crate::gram::{Data, Gram};
use crate::input::Input;
use crate::lars::{self, EXACT};
use crate::leave_one_out::{Choice, choose};

pub const MOST_INPUTS: usize = 100;
const MOST_SAMPLES: usize = 1_000_000;
const MOST_CANDIDATES: usize = 6000;
/// One sample in this many is kept from the search, to give an error that no choice has flattered.
const HELD_OUT_EVERY: usize = 10;
/// Fewer held-out samples than this say nothing.
const FEWEST_HELD_OUT: usize = 5;
/// During the search, this many samples stand for all in the leave-one-out error.
const VISITED_IN_SEARCH: usize = 2048;
/// The search ends after two degrees in a row that fail to lower the error by this share.
const WORTHWHILE_FALL: f64 = 0.05;
/// An exact fit leaves coefficients below this on the terms that it did not need.
const ROUNDING: f64 = 1e-11;

/// Bounds on the search.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The highest total degree to try.
    pub degree: usize,
    /// The most terms that are weighed at once. Time and memory grow with its square.
    pub candidates: usize,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { degree: 20, candidates: 2500 }
    }
}

impl Expansion {
    /// Fits an output. `columns` holds the samples of each input, in its own unit.
    pub fn fit(
        inputs: &[Input],
        columns: &[Vec<f64>],
        output: &[f64],
        settings: &Settings,
    ) -> Result<Expansion> {
        check(inputs, columns, output, settings)?;
        let samples = output.len();
        let mut order: Vec<usize> = (0..samples).collect();
        fastrand::Rng::with_seed(0).shuffle(&mut order);
        let points = Array2::from_shape_fn((inputs.len(), samples), |(input, sample)| {
            inputs[input].standard(columns[input][order[sample]])
        });
        let output: Array1<f64> = order.iter().map(|&sample| output[sample]).collect();
        let (mean, deviation) = (output.sum() / samples as f64, output.std(0.0));
        ensure!(
            deviation.is_normal(),
            "the output is too large or too small to square; rescale it"
        );
        let output = (output - mean) / deviation;

        let held_out = Some(samples / HELD_OUT_EVERY).filter(|&count| count >= FEWEST_HELD_OUT);
        let split = samples - held_out.unwrap_or(0);
        let part = |from: usize, to: usize| Data {
            points: points.slice(s![.., from..to]),
            output: output.slice(s![from..to]),
        };
        let (searched, unseen) = (part(0, split), part(split, samples));
        let highest = columns.iter().map(|column| highest_degree(column)).collect();
        let mut gram = Gram::default();
        let (offer, found) =
            search(&mut gram, Candidates::new(highest, settings.candidates), searched, settings);
        let predicted = evaluate(&found.terms, unseen.points);
        let held_out_r2 = r_squared(&predicted, &unseen.output.to_vec());

        gram.change_terms(&Vec::from_iter(offer.keys().cloned()), searched);
        gram.add(unseen);
        let Choice { mut terms, error } = regress(&gram, &offer, part(0, samples), samples);
        terms.retain(|term| term.coefficient.abs() > ROUNDING || total_degree(&term.degrees) == 0);
        terms.iter_mut().for_each(|term| term.coefficient *= deviation);
        terms[0].coefficient += mean;
        let held_out_r2 = held_out_r2.is_finite().then_some(held_out_r2);
        let quality = Quality { samples, leave_one_out_error: error, held_out_r2 };
        Ok(Expansion { inputs: inputs.to_vec(), quality, terms })
    }
}

/// The best offer of terms, and its fit.
fn search(
    gram: &mut Gram,
    mut candidates: Candidates,
    data: Data,
    settings: &Settings,
) -> (Offer, Choice) {
    let constant: Degrees = vec![0; data.points.nrows()];
    let mut in_use = vec![Term { degrees: constant, coefficient: 0.0 }];
    let mut best = (Offer::new(), Choice { terms: in_use.clone(), error: f64::INFINITY });
    let mut failures = 0;
    for degree in 1..=settings.degree {
        let least = best.1.error;
        let noise = (least.min(1.0) / data.output.len() as f64).sqrt();
        let offer = candidates.offer(&in_use, degree, noise);
        gram.change_terms(&Vec::from_iter(offer.keys().cloned()), data);
        let choice = regress(gram, &offer, data, VISITED_IN_SEARCH);
        failures = if choice.error < (1.0 - WORTHWHILE_FALL) * least { 0 } else { failures + 1 };
        in_use.clone_from(&choice.terms);
        if choice.error < least {
            best = (offer, choice);
        }
        // Products such as x²y² show nothing below degree 4.
        if (failures >= 2 && degree >= 4) || best.1.error < EXACT {
            break;
        }
    }
    best
}

fn regress(gram: &Gram, offer: &Offer, data: Data, visited: usize) -> Choice {
    let weights: Vec<f64> = gram.terms.iter().map(|term| offer[term]).collect();
    let path = lars::path(gram, data.output.dot(&data.output), data.output.len(), &weights);
    choose(gram, &path, data, visited)
}

/// An input that takes only n values cannot tell polynomials of degree n from lower ones.
fn highest_degree(column: &[f64]) -> u8 {
    let mut levels = Vec::new();
    for value in column {
        if levels.len() <= HIGHEST_DEGREE && !levels.contains(value) {
            levels.push(*value);
        }
    }
    (levels.len() - 1) as u8
}

fn check(
    inputs: &[Input],
    columns: &[Vec<f64>],
    output: &[f64],
    settings: &Settings,
) -> Result<()> {
    let (count, samples) = (inputs.len(), output.len());
    ensure!(
        (1..=MOST_INPUTS).contains(&count),
        "there are {count} inputs; 1 to {MOST_INPUTS} are allowed"
    );
    let fewest = 10.max(2 * count);
    ensure!(
        (fewest..=MOST_SAMPLES).contains(&samples),
        "there are {samples} samples; {fewest} to {MOST_SAMPLES} are allowed for {count} inputs"
    );
    ensure!(
        (1..=HIGHEST_DEGREE).contains(&settings.degree),
        "the degree must be 1 to {HIGHEST_DEGREE}"
    );
    ensure!(
        (count + 1..=MOST_CANDIDATES).contains(&settings.candidates),
        "there must be {} to {MOST_CANDIDATES} candidates",
        count + 1
    );
    let matched = columns.len() == count && columns.iter().all(|column| column.len() == samples);
    ensure!(matched, "each input needs one value for each value of the output");
    ensure!(output.iter().all(|value| value.is_finite()), "the output must be finite");
    ensure!(output.iter().any(|value| *value != output[0]), "the output does not vary");
    for (input, column) in inputs.iter().zip(columns) {
        input.check()?;
        column.iter().try_for_each(|&value| input.ensure_covers(value))?;
    }
    Ok(())
}
