//! How a bin answers to the volatile gases, by its phase and composition (Zaveri et al. 2008).

use super::bin::BinGuess;
use super::exchange::{AMMONIA, HYDROCHLORIC, NITRIC, Ration, Trial, VOLATILE, exchange, grant};
use super::face::{Face, OVERSHOOT, SubStep};
use super::surroundings::Surroundings;
use super::{solid, solution};
use crate::physics::electrolytes::{TRACE, calcite, free_acid, salt};
use crate::real::Real;
use crate::species::MAX_BINS;

/// A reactant below this share of a bin's salts is used up.
const SPENT: f64 = 1e-6;
/// How many times slower than ammonia diffuses one ammonium salt displaces the other, in a solid
/// bin and beside a liquid. The first is exact, and the second is fitted to records of MOSAIC.
const HINDRANCE: [f64; 2] = [2.0, 5.5];

/// A bin, ready for one sub-step.
#[derive(Clone, Copy)]
pub struct Linearised<R: Real> {
    pub face: Face<R>,
    /// The rates of uptake before the rules of its phase.
    rates: [R; 3],
    /// The most charge that it can take up for good.
    appetite: R,
    /// The share of a gain in NH4NO3 that is NH4Cl instead.
    to_chloride: R,
    /// The acid that it holds beyond its cations.
    acid: R,
    /// Whether it takes up gas for good, whether it then gives off HCl for each HNO3, and whether
    /// it exchanges only ammonium salts.
    reacts: R::Mask,
    swaps: R::Mask,
    neutral: R::Mask,
}

impl<R: Real> Linearised<R> {
    /// A bin that exchanges nothing.
    #[inline(always)]
    pub fn idle() -> Self {
        let zero = R::of(0.0);
        let never = zero.below(zero);
        Linearised {
            face: Face::sink([zero; 3], [zero; 3]),
            rates: [zero; 3],
            appetite: zero,
            to_chloride: zero,
            acid: zero,
            reacts: never,
            swaps: never,
            neutral: never,
        }
    }

    /// In MOSAIC, crystals of NH4NO3 and NH4Cl do not share their ammonia. So neither displaces the
    /// other faster than ammonia diffuses, and scarce ammonia feeds both alike.
    #[inline(always)]
    fn separate_salts(&mut self, bin: &BinGuess<R>, gas: &[R; 3], sub_step: &SubStep<R>) {
        let mut uptake = uptake_in(bin, sub_step);
        let crystallised = bin.is_crystallised();
        self.to_chloride = R::of(0.0);
        if R::anywhere(crystallised) {
            let [nitric, hydrochloric] = [uptake[0] * gas[0], uptake[1] * gas[1]];
            let leaving = uptake[AMMONIA].fma(sub_step.ammonia_over_nitrate, R::of(TRACE));
            let hindrance = R::select(bin.solid, R::of(HINDRANCE[0]), R::of(HINDRANCE[1]));
            let free =
                R::select(crystallised, leaving / hydrochloric.fma(hindrance, leaving), R::of(1.0));
            // Half the ammonia is the mean over a sub-step that uses it up.
            let ammonia = uptake[AMMONIA] * gas[AMMONIA] * 0.5 + TRACE;
            let nitrate = nitric / (nitric + ammonia);
            let chloride = hydrochloric / (hydrochloric + ammonia) * sub_step.chloride_excess;
            self.to_chloride = free.complement() * chloride / (nitrate + chloride + TRACE);
            uptake[HYDROCHLORIC] = uptake[HYDROCHLORIC] * free;
        }
        self.rates = uptake;
    }

    /// Calcite takes up both acids, solid chlorides trade HCl for HNO3, and solid acid takes NH3.
    #[inline(always)]
    fn react(&mut self, bin: &BinGuess<R>, gas: &[R; 3], sub_step: &SubStep<R>) {
        let (zero, salts) = (R::of(0.0), &bin.salts);
        let spent = salts.total * SPENT;
        let base = calcite(&salts.ions) * 2.0;
        let chloride = salts.crystals[salt::NACL] + salts.crystals[salt::CA_CHLORIDE] * 2.0;
        let basic = base.above(spent);
        let acidic = bin.solid & !basic & salts.sulfate_rich;
        self.swaps = bin.solid & !basic & chloride.above(spent);
        self.reacts = basic | acidic | self.swaps;
        self.neutral = !salts.sulfate_rich & !self.reacts;
        self.acid = free_acid(&salts.ions).at_least(0.0);
        if !R::anywhere(self.reacts) {
            return;
        }
        self.appetite = R::select(basic, base, R::select(self.swaps, chloride, self.acid));
        let uptake = uptake_in(bin, sub_step);
        let mut rates = [
            R::select(acidic, zero, uptake[NITRIC]),
            R::select(basic, uptake[HYDROCHLORIC], zero),
            R::select(acidic, uptake[AMMONIA], zero),
        ];
        let arriving = rates[0] * gas[0] + rates[1] * gas[1] + rates[2] * gas[2];
        let throttle = (self.appetite * OVERSHOOT / (arriving + TRACE)).at_most(1.0);
        for rate in &mut rates {
            *rate = *rate * throttle;
        }
        self.face.replace(self.reacts, &Face::sink(rates, [zero, chloride, zero]));
    }

    /// Holds what the bin took up within its stocks and its appetite, keeping the charge in balance.
    #[inline(always)]
    fn restrain(&self, taken: &mut [R; 3], gas: &[R; 3]) {
        let Face { least_salt, stock, .. } = &self.face;
        let lacking = (*least_salt - taken[NITRIC] - taken[HYDROCHLORIC]).at_least(0.0);
        let chloride = stock[HYDROCHLORIC] / (stock[NITRIC] + stock[HYDROCHLORIC] + TRACE);
        taken[NITRIC] = lacking.fma(chloride.complement(), taken[NITRIC]);
        taken[HYDROCHLORIC] = lacking.fma(chloride, taken[HYDROCHLORIC]);
        let diverted = taken[NITRIC].min(taken[AMMONIA]).at_least(0.0) * self.to_chloride;
        taken[NITRIC] = taken[NITRIC] - diverted;
        taken[HYDROCHLORIC] = taken[HYDROCHLORIC] + diverted;
        let reacted = taken[NITRIC] + taken[HYDROCHLORIC] + taken[AMMONIA];
        let sated = self.reacts & reacted.above(self.appetite);
        let share = R::select(sated, self.appetite / reacted.at_least(TRACE), R::of(1.0));
        for (acid, other) in [(HYDROCHLORIC, NITRIC), (NITRIC, HYDROCHLORIC)] {
            // What an acid cannot give off was balanced by the more plentiful of the other gases.
            let lacking = (-self.face.stock[acid] - taken[acid]).at_least(0.0);
            let displacing = lacking * gas[other] / (gas[other] + gas[AMMONIA] + TRACE);
            taken[other] = taken[other] - displacing.min(taken[other].at_least(0.0));
        }
        for kind in 0..3 {
            taken[kind] = (taken[kind] * share).max(-self.face.stock[kind]);
        }
        taken[HYDROCHLORIC] = R::select(self.swaps, -taken[NITRIC], taken[HYDROCHLORIC]);
    }
}

#[inline(always)]
fn uptake_in<R: Real>(bin: &BinGuess<R>, sub_step: &SubStep<R>) -> [R; 3] {
    let mut uptake = [R::of(0.0); 3];
    for kind in 0..3 {
        uptake[kind] = bin.uptake[VOLATILE[kind]] * sub_step.share;
    }
    uptake
}

/// Makes the bins ready for a sub-step that starts from these gases.
#[inline(always)]
pub fn linearise<R: Real>(
    linearised: &mut [Linearised<R>],
    bins: &[BinGuess<R>],
    surroundings: &Surroundings<R>,
    gas: &[R; 3],
    sub_step: &SubStep<R>,
) {
    // Each stage is one long chain of operations. Short loops let the processor overlap the bins.
    macro_rules! stage {
        (|$linearised:ident, $bin:ident| $(if $mask:expr =>)? $work:block) => {
            for ($linearised, $bin) in linearised.iter_mut().zip(bins) {
                if true $(&& R::anywhere($mask))? $work
            }
        };
    }
    stage!(|this, bin| { this.separate_salts(bin, gas, sub_step) });
    stage!(|this, bin| if !bin.solid => { solution::begin(&mut this.face, bin, surroundings, this.rates) });
    stage!(|this, bin| if !bin.solid & bin.salts.sulfate_rich => {
        solution::acidify(&mut this.face, bin, surroundings)
    });
    stage!(|this, bin| if !bin.solid => { solution::find_surface(&mut this.face, bin, surroundings, gas) });
    stage!(|this, bin| if !bin.solid => { solution::restrict(&mut this.face, bin, gas, sub_step.timing) });
    stage!(|this, bin| if bin.solid => {
        this.face.replace(bin.solid, &solid::face(bin, surroundings, gas, this.rates))
    });
    stage!(|this, bin| { this.react(bin, gas, sub_step) });
}

/// Finds what each bin takes up of each gas in one sub-step, within what there is.
#[inline(always)]
pub fn absorb<R: Real>(linearised: &[Linearised<R>], trials: &mut [Trial<R>], gas: &[R; 3]) {
    let mut absorbers = [&linearised[0].face.absorber; MAX_BINS];
    for ((bin, trial), absorber) in linearised.iter().zip(&mut *trials).zip(&mut absorbers) {
        (*absorber, trial.acidity) = (&bin.face.absorber, bin.face.acidity);
    }
    exchange(&absorbers, trials, gas);

    let mut acids = [Ration::of(gas[NITRIC]), Ration::of(gas[HYDROCHLORIC])];
    for (bin, Trial { taken, .. }) in linearised.iter().zip(&mut *trials) {
        bin.restrain(taken, gas);
        for acid in [NITRIC, HYDROCHLORIC] {
            acids[acid].claim(&mut taken[acid], bin.face.stock[acid]);
        }
    }
    let (shares, mut ammonia) = ([acids[0].share(), acids[1].share()], Ration::of(gas[AMMONIA]));
    for (bin, Trial { taken, .. }) in linearised.iter().zip(&mut *trials) {
        for acid in [NITRIC, HYDROCHLORIC] {
            taken[acid] = grant(taken[acid], shares[acid]);
        }
        taken[AMMONIA] =
            R::select(bin.neutral, taken[NITRIC] + taken[HYDROCHLORIC], taken[AMMONIA]);
        ammonia.claim(&mut taken[AMMONIA], bin.face.stock[AMMONIA]);
    }
    let share = ammonia.share();
    for (bin, Trial { taken, .. }) in linearised.iter().zip(trials) {
        taken[AMMONIA] = grant(taken[AMMONIA], share);
        // Where the ammonia ran short, so must the acids that were to pair with it.
        let unpaired = (taken[NITRIC] + taken[HYDROCHLORIC] - taken[AMMONIA]).at_least(0.0);
        let gained = [taken[NITRIC].at_least(0.0), taken[HYDROCHLORIC].at_least(0.0)];
        let refused = R::select(
            bin.neutral,
            (unpaired / (gained[0] + gained[1] + TRACE)).at_most(1.0),
            R::of(0.0),
        );
        for acid in [NITRIC, HYDROCHLORIC] {
            taken[acid] = taken[acid] - gained[acid] * refused;
        }
        // Ammonium that lags behind its acids may not outlast them.
        taken[AMMONIA] = (taken[AMMONIA] * bin.face.pace).min(taken[AMMONIA] + bin.acid);
    }
}
