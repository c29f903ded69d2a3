//! Splits records into training and validation cells, and shuffles them in bounded memory.

use std::ops::Range;

use aimaci::validity;
use aimaci_records::{Records, Source};
use anyhow::{Result, ensure};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use crate::Settings;

/// Cells that are shuffled together: about 70 MB.
const POOL: usize = 1 << 17;
/// Cells are read, and held out, in runs of at most this many. Neighbours in a file are often alike,
/// so holding out single cells would flatter the model.
const LONGEST_RUN: usize = 2048;
const FEWEST_RUNS: usize = 200;
const HELD_OUT_SHARE: f64 = 0.05;
const MOST_VALIDATION_CELLS: usize = 32_768;

pub struct Data {
    pub source: Source,
    training: Vec<Range<usize>>,
    seed: u64,
    pub validation: Records,
}

impl Data {
    pub fn open(settings: &Settings) -> Result<Data> {
        let source = Source::open(&settings.records)?;
        let mut random = StdRng::seed_from_u64(settings.seed);
        let mut training = shuffled_runs(&source, &mut random);
        let validation = if settings.validation.is_empty() {
            let wanted =
                ((source.len() as f64 * HELD_OUT_SHARE).ceil() as usize).min(MOST_VALIDATION_CELLS);
            let held_out: Vec<_> = training.drain(..runs_for(wanted, &training)).collect();
            read(&source, &held_out)?
        } else {
            let other = Source::open(&settings.validation)?;
            ensure!(other.bins() == source.bins(), "the validation records have other bins");
            let runs = shuffled_runs(&other, &mut random);
            read(&other, &runs[..runs_for(MOST_VALIDATION_CELLS, &runs)])?
        };
        ensure!(
            !training.is_empty() && !validation.is_empty(),
            "the records hold too few usable cells to train and validate on"
        );
        Ok(Data { source, training, seed: settings.seed, validation })
    }

    /// The number of training cells, those that will prove unusable included.
    pub fn len(&self) -> usize {
        self.training.iter().map(Range::len).sum()
    }

    fn runs_per_pool(&self) -> usize {
        self.training.len().div_ceil(self.len().div_ceil(POOL))
    }

    /// How many pools cover the training cells once.
    pub fn pools_per_epoch(&self) -> usize {
        self.training.len().div_ceil(self.runs_per_pool())
    }

    /// Shuffled cells from all over the training records. They depend
    /// only on the seed and `index`, so that a resumed run sees what the killed one would have.
    pub fn pool(&self, index: usize) -> Result<Records> {
        let (epoch, part) = (index / self.pools_per_epoch(), index % self.pools_per_epoch());
        let stream =
            |number: usize| StdRng::seed_from_u64(self.seed.rotate_left(32) ^ number as u64);
        let mut runs = self.training.clone();
        runs.shuffle(&mut stream(2 * epoch + 1));
        let mut runs =
            runs.chunks(self.runs_per_pool()).nth(part).expect("a part of the epoch").to_vec();
        runs.sort_by_key(|run| run.start);
        let pool = read(&self.source, &runs)?;
        let mut order: Vec<_> = (0..pool.len()).collect();
        order.shuffle(&mut stream(2 * index + 2));
        Ok(pool.select(&order))
    }

    /// Shows every training cell to `visit`.
    pub fn for_each_pool(&self, mut visit: impl FnMut(&Records)) -> Result<()> {
        (0..self.pools_per_epoch()).try_for_each(|index| self.pool(index).map(|pool| visit(&pool)))
    }
}

fn shuffled_runs(source: &Source, random: &mut StdRng) -> Vec<Range<usize>> {
    let mut runs = source.ranges((source.len() / FEWEST_RUNS).clamp(1, LONGEST_RUN));
    runs.shuffle(random);
    runs
}

/// How many of the first runs it takes to reach this many cells.
fn runs_for(cells: usize, runs: &[Range<usize>]) -> usize {
    let totals_before =
        runs.iter().scan(0, |total, run| Some(std::mem::replace(total, *total + run.len())));
    totals_before.take_while(|&total| total < cells).count()
}

/// The cells of these runs that a step would accept, with negative amounts counted as zero.
fn read(source: &Source, runs: &[Range<usize>]) -> Result<Records> {
    let parts = runs.iter().map(|run| {
        let part = source.read(run.clone())?;
        let mut valid = vec![true; part.len()];
        validity::strike_invalid(part.met.view(), part.state.view(), &mut valid);
        validity::strike_invalid(part.met.view(), part.next.view(), &mut valid);
        let cells: Vec<_> = (0..part.len()).filter(|&cell| valid[cell]).collect();
        let mut part = if cells.len() == part.len() { part } else { part.select(&cells) };
        for values in [&mut part.met, &mut part.state, &mut part.next] {
            values.mapv_inplace(|value| {
                if f64::from(value) > aimaci::step::NEGLIGIBLE { value } else { 0.0 }
            });
        }
        Ok(part)
    });
    Ok(Records::concatenate(source.bins(), parts.collect::<Result<_>>()?))
}

/// The cells in order, `size` at a time.
pub fn batches(cells: &Records, size: usize) -> impl Iterator<Item = Records> {
    let batch =
        move |first: usize| cells.select(&Vec::from_iter(first..cells.len().min(first + size)));
    (0..cells.len()).step_by(size).map(batch)
}
