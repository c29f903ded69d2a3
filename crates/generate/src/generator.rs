//! The life of each parcel, and which of its steps become records.

use std::collections::VecDeque;

use aimaci::cell::{Meteorology, State};
use aimaci::species::Bins;

use crate::HOUR;
use crate::dice::Dice;
use crate::odd::spoil;
use crate::parcel::{Parcel, rescale};
use crate::regime::Regime;

/// The generator gives up after this many parcels in a row without a record.
const MOST_BARREN_PARCELS: usize = 200;
/// Steps shorter than this, in seconds, are rare in models and so in the records.
const SHORT_STEP: f64 = 10.0;

/// One aerosol step of one cell. The inputs are exact in single precision, as files store them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Record {
    /// The kind of air.
    pub regime: Regime,
    /// The weather during the step.
    pub weather: Meteorology<f64>,
    /// The length of the step, from 1 to 3600 s.
    pub dt: f64,
    /// The state before the step.
    pub before: State<f64>,
    /// The state after it.
    pub after: State<f64>,
}

/// A stream of records, which ends only if the scheme keeps failing.
pub struct Generator<Scheme> {
    bins: Bins,
    dice: Dice,
    scheme: Scheme,
    ready: VecDeque<Record>,
}

impl<Scheme: FnMut(&Meteorology<f64>, &mut State<f64>, f64) -> bool> Generator<Scheme> {
    /// Records labelled by `scheme`, which advances a state by a step in seconds and says whether
    /// its result is fit to learn from. It also ages new parcels, in one step of up to 16 hours.
    pub fn new(bins: Bins, dice: Dice, scheme: Scheme) -> Self {
        Generator { bins, dice, scheme, ready: VecDeque::new() }
    }

    /// Follows one parcel through a few spells, each of hourly steps and then ever shorter ones.
    fn follow_parcel(&mut self) {
        let regime = Regime::draw(&mut self.dice);
        let parcel = Parcel::new(regime, self.bins, &mut self.dice);
        let mut life = Life { regime, state: parcel.initial(), parcel, dice: self.dice.fork() };
        let is_cold = regime == Regime::ColdStart;
        if is_cold {
            let dt = draw_step(&mut life.dice);
            for _ in 0..life.dice.count(1, 4) {
                self.step(&mut life, dt, 0.6);
            }
        } else {
            // Hours of ageing, in which acids eat into sea salt and dust.
            let weather = life.parcel.advance(0.0).weather;
            let age = life.dice.log_uniform(2.0, 16.0) * HOUR;
            self.label(regime, weather, &mut life.state, age);
        }
        let mixes = match regime {
            Regime::Transported => 1.0,
            _ if regime.is_natural() => 0.1,
            _ => 0.7,
        };
        for spell in 0..if is_cold { 4 } else { 2 } {
            if spell > 0 && !is_cold {
                // A change of air mass, so that the second spell does not repeat the first.
                rescale(&mut life.state, 0.35, &mut life.dice);
            }
            self.step(&mut life, HOUR, if is_cold { 0.3 } else { 0.08 });
            if life.dice.chance(mixes) {
                life.parcel.mix_with_air_like(&life.state);
            }
            let hours = life.dice.count(1, if is_cold { 3 + 3 * spell } else { 2 });
            for _ in 0..hours {
                self.step(&mut life, HOUR, if is_cold { 1.0 / hours as f64 } else { 0.9 });
            }
            self.descend(&mut life);
            if life.dice.chance(0.75) {
                self.record_odd_air(&mut life);
            }
        }
    }

    /// Takes ever shorter steps, whose lengths are uniform in the logarithm.
    ///
    /// How far a model's air is from equilibrium depends on its step, and running for hours at
    /// 10 s to find out would take a thousand steps. Steps that shrink towards the present
    /// resolve the past as finely as it still matters, so each finds the air much as a model at
    /// that step would hold it.
    fn descend(&mut self, life: &mut Life) {
        let shortest = if life.dice.chance(0.12) { 1.0 } else { SHORT_STEP };
        // The smaller of two draws is how far a point on a long ladder lies from the next rung.
        let mut fall = life.dice.uniform(0.0, 2.0).min(life.dice.uniform(0.0, 2.0));
        loop {
            let dt = HOUR * (-fall).exp();
            if dt < shortest {
                return;
            }
            self.step(life, dt, 0.47);
            fall += life.dice.uniform(0.0, 2.0);
        }
    }

    /// Forces a parcel and steps it; the step becomes a record with probability `recorded`.
    fn step(&mut self, life: &mut Life, dt: f64, recorded: f64) {
        let forcing = life.parcel.advance(dt);
        forcing.apply(&mut life.state);
        life.parcel.host.conform(&mut life.state);
        let is_recorded = life.dice.chance(recorded);
        let record = self.label(life.regime, forcing.weather, &mut life.state, dt);
        self.ready.extend(record.filter(|_| is_recorded));
    }

    fn record_odd_air(&mut self, life: &mut Life) {
        let mut weather = life.parcel.advance(0.0).weather;
        let mut state = life.state;
        let regime = spoil(&mut weather, &mut state, &mut life.dice);
        let record = self.label(regime, weather, &mut state, draw_step(&mut life.dice));
        self.ready.extend(record);
    }

    /// Steps a state, unless the scheme's result is not a state at all.
    fn label(
        &mut self,
        regime: Regime,
        weather: Meteorology<f64>,
        state: &mut State<f64>,
        dt: f64,
    ) -> Option<Record> {
        let weather = weather.columns().map(stored).into();
        let before = State::from_columns(self.bins, state.columns().map(stored));
        let (dt, mut after) = (stored(dt), before);
        let is_fit = (self.scheme)(&weather, &mut after, dt);
        if !after.columns().all(|value| (0.0..=f64::from(f32::MAX)).contains(&value)) {
            return None;
        }
        *state = after;
        is_fit.then_some(Record { regime, weather, dt, before, after })
    }
}

impl<Scheme: FnMut(&Meteorology<f64>, &mut State<f64>, f64) -> bool> Iterator
    for Generator<Scheme>
{
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        for _ in 0..MOST_BARREN_PARCELS {
            if let Some(record) = self.ready.pop_front() {
                return Some(record);
            }
            self.follow_parcel();
        }
        self.ready.pop_front()
    }
}

/// A parcel under way.
struct Life {
    regime: Regime,
    parcel: Parcel,
    state: State<f64>,
    dice: Dice,
}

/// A step length with the same distribution as that of all records.
fn draw_step(dice: &mut Dice) -> f64 {
    let (usual, short) = (dice.log_uniform(SHORT_STEP, HOUR), dice.log_uniform(1.0, SHORT_STEP));
    dice.pick(&[(HOUR, 0.33), (usual, 0.64), (short, 0.03)])
}

/// The value as a file stores it.
fn stored(value: f64) -> f64 {
    f64::from(value as f32)
}
