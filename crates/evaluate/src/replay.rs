//! Scores a scheme over a long chain of steps.

use aimaci_records::Replay;
use anyhow::Result;
use serde::Serialize;

use crate::drift::{Budgets, Drift};
use crate::moments::NEGLIGIBLE;
use crate::stepping::{Stepper, Tally};
use crate::totals::{HEADLINE, total};

/// An error grows if that of the last quarter is this many times that of the first half,
const GROWTH_FACTOR: f64 = 2.0;
/// and is large enough to matter.
const GROWTH_FLOOR: f64 = 1e-3;
/// A run is bounded if no species ever exceeds the reference's largest value by this factor.
const BOUND_FACTOR: f64 = 10.0;

/// The scores of a scheme on a [`Replay`].
#[derive(Debug, Serialize)]
pub struct ReplayScores {
    /// The file.
    pub name: String,
    /// The number of parcels.
    pub parcels: usize,
    /// The number of steps.
    pub steps: usize,
    /// The step length, s.
    pub dt: f64,
    /// What became of the parcels, counted at every step.
    pub outcomes: Tally,
    /// The share of valid cells that the emulator did not advance.
    pub handed_over: f64,
    /// No parcel was ever rejected, and no main species exceeded ten times the reference's peak.
    pub bounded: bool,
    /// The error of each main species.
    pub species: Vec<SpeciesError>,
    /// The scheme's own change in each conserved family, per step.
    pub drift: Vec<Drift>,
}

/// The summed absolute error of a species' total over the summed reference.
#[derive(Debug, Serialize)]
pub struct SpeciesError {
    /// Such as `nitrate`.
    pub name: &'static str,
    /// Over all parcels and saved times.
    pub error: f64,
    /// The same, with the forcing but no aerosol step.
    pub doing_nothing: f64,
    /// In each quarter of the run.
    pub by_quarter: [f64; 4],
    /// The last quarter's error is above 0.1 % and twice that of the first half.
    pub grows: bool,
    #[serde(skip)]
    pub(crate) series: Vec<Saved>,
}

/// One species at one saved time, as means over parcels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Saved {
    pub days: f64,
    pub reference: f64,
    /// For the scheme, and for doing nothing.
    pub mean: [f64; 2],
    pub absolute_error: [f64; 2],
}

/// Runs the replay. `progress` is told how many more cells have been stepped.
pub fn score_replay(
    stepper: &Stepper,
    replay: &Replay,
    progress: impl Fn(usize),
) -> Result<ReplayScores> {
    let parcels = replay.initial.ncols();
    let dt = vec![replay.dt; parcels];
    let mut states = [replay.initial.clone(), replay.initial.clone()];
    let (mut tally, mut budgets, mut seconds) = (Tally::default(), Budgets::default(), 0.0);
    let mut series = HEADLINE.map(|_| Vec::new());
    // The scheme's and the reference's largest value of each species.
    let mut peaks = [[0f64; 2]; HEADLINE.len()];

    replay.for_each_step(|forcing| {
        states.iter_mut().for_each(|state| *state = &*state * &forcing.keep + forcing.source);
        let before = states[0].clone();
        tally += stepper.advance(&dt, forcing.met, &mut states[0])?.tally;
        budgets.add(before.view(), states[0].view());
        seconds += replay.dt;
        progress(parcels);
        let Some(reference) = forcing.reference else { return Ok(()) };
        for ((series, peaks), (_, species)) in series.iter_mut().zip(&mut peaks).zip(HEADLINE) {
            let (reference, totals) = (
                total(reference, species),
                states.each_ref().map(|state| total(state.view(), species)),
            );
            for (peak, values) in peaks.iter_mut().zip([&totals[0], &reference]) {
                *peak = values.fold(*peak, |peak, &value| peak.max(value));
            }
            series.push(Saved {
                days: seconds / 86_400.0,
                reference: reference.sum() / parcels as f64,
                mean: totals.each_ref().map(|total| total.sum() / parcels as f64),
                absolute_error: totals
                    .map(|total| (total - &reference).abs().sum() / parcels as f64),
            });
        }
        Ok(())
    })?;

    Ok(ReplayScores {
        name: replay.path().display().to_string(),
        parcels,
        steps: replay.steps,
        dt: replay.dt,
        outcomes: tally,
        handed_over: tally.handed_over(),
        bounded: tally.rejected == 0
            && peaks.iter().all(|[ours, theirs]| *ours <= BOUND_FACTOR * theirs + NEGLIGIBLE),
        species: HEADLINE
            .into_iter()
            .zip(series)
            .map(|((name, _), series)| SpeciesError::new(name, series))
            .collect(),
        drift: budgets.drift(),
    })
}

impl SpeciesError {
    fn new(name: &'static str, series: Vec<Saved>) -> SpeciesError {
        let error = |side: usize, quarters: std::ops::Range<usize>| {
            let part = &series[quarters.start * series.len() / 4..quarters.end * series.len() / 4];
            part.iter().map(|saved| saved.absolute_error[side]).sum::<f64>()
                / part.iter().map(|saved| saved.reference).sum::<f64>()
        };
        SpeciesError {
            name,
            error: error(0, 0..4),
            doing_nothing: error(1, 0..4),
            by_quarter: [0, 1, 2, 3].map(|quarter| error(0, quarter..quarter + 1)),
            grows: error(0, 3..4) > GROWTH_FLOOR.max(GROWTH_FACTOR * error(0, 0..2)),
            series,
        }
    }
}
