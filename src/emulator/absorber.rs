//! How a bin answers to the volatile gases, by its phase and composition (Zaveri et al. 2008).

use super::exchange::{AMMONIA, Absorber, HYDROCHLORIC, NITRIC, exchange, limit};
use super::guess::{BinGuess, VOLATILE};
use super::surroundings::Surroundings;
use crate::physics::electrolytes::{TRACE, calcite, free_acid, is_sulfate_rich, salt};
use crate::real::Real;
use crate::species::{Bins, CONDENSED, MAX_BINS};

/// MOSAIC leaves a bin alone that is closer to equilibrium than this.
const DEAD_BAND: f64 = 0.01;
/// A reactant below this share of a bin's salts is used up.
const SPENT: f64 = 1e-6;
/// A rate that would exhaust a stock is cut to this multiple of one that just does, so that it still does.
const OVERSHOOT: f64 = 1.5;

/// A bin, ready for one sub-step.
#[derive(Clone, Copy)]
pub struct Linearised<R: Real> {
    absorber: Absorber<R>,
    /// Where the search for its acidity starts.
    acidity: R,
    /// The gases at its surface.
    pub surface: [R; 3],
    /// The most of each gas that it can give off.
    stock: [R; 3],
    /// The most charge that it can take up for good.
    appetite: R,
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
        let (zero, none) = (R::of(0.0), [R::of(0.0); 3]);
        let absorber =
            Absorber { uptake: none, surface: none, stiffness: none, acid: zero, capacity: zero };
        Linearised::reversible(absorber, &none, none, zero.below(zero))
    }

    #[inline(always)]
    pub fn new(
        bin: &BinGuess<R>,
        surroundings: &Surroundings<R>,
        gas: &[R; 3],
        share: f64,
    ) -> Self {
        let zero = R::of(0.0);
        let mut uptake = [zero; 3];
        for kind in 0..3 {
            uptake[kind] = bin.uptake[VOLATILE[kind]] * share;
        }
        let mut result = if R::anywhere(!bin.solid) {
            Linearised::liquid(bin, surroundings, gas, uptake)
        } else {
            Linearised::idle()
        };
        if R::anywhere(bin.solid) {
            result.replace(bin.solid, &Linearised::solid(bin, surroundings, gas, uptake));
        }

        // Calcite takes up both acids, solid chlorides trade HCl for HNO3, and solid acid takes NH3.
        let salts = &bin.end;
        let spent = salts.total * SPENT;
        let base = calcite(&salts.ions) * 2.0;
        let chloride = salts.crystals[salt::NACL] + salts.crystals[salt::CA_CHLORIDE] * 2.0;
        let basic = base.above(spent);
        let acidic = bin.solid & !basic & is_sulfate_rich(&salts.soluble);
        let swaps = bin.solid & !basic & chloride.above(spent);
        let reacts = basic | acidic | swaps;
        if !R::anywhere(reacts) {
            return result;
        }
        let appetite = R::select(
            basic,
            base,
            R::select(swaps, chloride, free_acid(&salts.ions).at_least(0.0)),
        );
        let mut rates = [
            R::select(acidic, zero, uptake[NITRIC]),
            R::select(basic, uptake[HYDROCHLORIC], zero),
            R::select(acidic, uptake[AMMONIA], zero),
        ];
        let arriving = rates[0] * gas[0] + rates[1] * gas[1] + rates[2] * gas[2];
        let throttle = (appetite * OVERSHOOT / (arriving + TRACE)).at_most(1.0);
        for rate in &mut rates {
            *rate = *rate * throttle;
        }
        let absorber = Absorber {
            uptake: rates,
            surface: [zero; 3],
            stiffness: [zero; 3],
            acid: zero,
            capacity: zero,
        };
        result.replace(
            reacts,
            &Linearised { absorber, surface: [zero; 3], stock: [zero, chloride, zero], ..result },
        );
        Linearised { appetite, reacts, swaps, neutral: result.neutral & !reacts, ..result }
    }

    #[inline(always)]
    fn replace(&mut self, mask: R::Mask, other: &Self) {
        let (ours, theirs) = (&mut self.absorber, &other.absorber);
        for kind in 0..3 {
            ours.uptake[kind] = R::select(mask, theirs.uptake[kind], ours.uptake[kind]);
            ours.surface[kind] = R::select(mask, theirs.surface[kind], ours.surface[kind]);
            ours.stiffness[kind] = R::select(mask, theirs.stiffness[kind], ours.stiffness[kind]);
            self.surface[kind] = R::select(mask, other.surface[kind], self.surface[kind]);
            self.stock[kind] = R::select(mask, other.stock[kind], self.stock[kind]);
        }
        ours.acid = R::select(mask, theirs.acid, ours.acid);
        ours.capacity = R::select(mask, theirs.capacity, ours.capacity);
        self.acidity = R::select(mask, other.acidity, self.acidity);
        self.neutral = (mask & other.neutral) | (!mask & self.neutral);
    }

    /// A bin whose gases come from an absorber, and that takes nothing up for good.
    #[inline(always)]
    fn reversible(absorber: Absorber<R>, gas: &[R; 3], stock: [R; 3], neutral: R::Mask) -> Self {
        let (acidity, never) = (absorber.acidity(gas), neutral & !neutral);
        let surface = absorber.surface_at(acidity);
        Linearised {
            absorber,
            acidity,
            surface,
            stock,
            appetite: R::of(0.0),
            reacts: never,
            swaps: never,
            neutral,
        }
    }

    #[inline(always)]
    fn liquid(
        bin: &BinGuess<R>,
        surroundings: &Surroundings<R>,
        gas: &[R; 3],
        uptake: [R; 3],
    ) -> Self {
        let (zero, liquid) = (R::of(0.0), &bin.phase.liquid);
        let per_water = liquid.water.recip();

        // Only a sulfate-rich solution holds acid; all else exchanges gases in neutral pairs.
        let rich = is_sulfate_rich(&bin.end.soluble);
        let volatilities = liquid.volatilities(surroundings, rich);
        let own_acidity = if R::anywhere(rich) {
            liquid.own_acidity(&surroundings.solutions).at_least(1e-6)
        } else {
            R::of(1.0)
        };
        let acid = R::select(rich, free_acid(&bin.end.ions).at_least(0.0), zero);
        let mut absorber = Absorber {
            uptake,
            surface: [zero; 3],
            stiffness: [zero; 3],
            acid,
            capacity: acid / own_acidity,
        };
        let mut stock = [zero; 3];
        for kind in 0..3 {
            let ion = CONDENSED[VOLATILE[kind]];
            stock[kind] = bin.end.ions[ion];
            let per_amount =
                (volatilities[kind] * bin.kelvin[kind] * per_water * 1000.0).at_most(1e22);
            let dissolved = (liquid.ions[ion] + TRACE) / (stock[kind] + TRACE);
            absorber.surface[kind] = per_amount * liquid.ions[ion];
            absorber.stiffness[kind] = per_amount * dissolved;
        }
        // Beside its crystals, a salt's product is that over the solid.
        for acid in [NITRIC, HYDROCHLORIC] {
            let saturated = surroundings.solid_products[acid] / (absorber.surface[AMMONIA] + 1e-25);
            absorber.surface[acid] =
                R::select(bin.wet, absorber.surface[acid], absorber.surface[acid].min(saturated));
        }

        let mut result = Linearised::reversible(absorber, gas, stock, !rich);
        result.surface = absorber.surface_at(R::select(rich, own_acidity, result.acidity));
        // MOSAIC also leaves a solution alone if nothing condenses on it, however much would evaporate.
        let mut active = bin.solid;
        for kind in 0..3 {
            active = active | result.surface[kind].below(gas[kind] * (1.0 - DEAD_BAND));
        }
        for kind in 0..3 {
            result.absorber.uptake[kind] = R::select(active, uptake[kind], zero);
        }
        result
    }

    #[inline(always)]
    fn solid(
        bin: &BinGuess<R>,
        surroundings: &Surroundings<R>,
        gas: &[R; 3],
        uptake: [R; 3],
    ) -> Self {
        /// Any scale will do for the acidity of a solid; this one keeps it within its limits.
        const AMMONIA_AT_UNIT_ACIDITY: f64 = 1e-5;
        let zero = R::of(0.0);
        let crystals = &bin.end.crystals;
        let stock = [
            crystals[salt::NH4NO3],
            crystals[salt::NH4CL],
            crystals[salt::NH4NO3] + crystals[salt::NH4CL],
        ];
        let mut absorber = Absorber {
            uptake,
            surface: [R::of(AMMONIA_AT_UNIT_ACIDITY); 3],
            stiffness: [zero; 3],
            acid: zero,
            capacity: zero,
        };
        for acid in [NITRIC, HYDROCHLORIC] {
            let (product, saturated) = (gas[acid] * gas[AMMONIA], surroundings.dry_products[acid]);
            absorber.surface[acid] = saturated * (1.0 / AMMONIA_AT_UNIT_ACIDITY);
            // The surface does not feel a shrinking stock, so the rate is cut to what empties it.
            let leaving = stock[acid] * OVERSHOOT;
            let ammonia = gas[AMMONIA] + TRACE;
            let emptying = leaving / (saturated / ammonia - gas[acid]).at_least(TRACE);
            let rate =
                R::select(product.below(saturated), uptake[acid].min(emptying), uptake[acid]);
            let settled =
                (product - saturated).max(saturated - product).below(saturated * DEAD_BAND);
            absorber.uptake[acid] = R::select(settled, zero, rate);
        }
        // In MOSAIC the two salts do not share their ammonia, so neither displaces the other faster
        // than ammonia diffuses.
        let [nitric, hydrochloric, ammonia] =
            [absorber.uptake[0] * gas[0], uptake[1] * gas[1], uptake[2] * gas[2]];
        let rival = hydrochloric * nitric / (nitric + ammonia + TRACE);
        absorber.uptake[HYDROCHLORIC] = absorber.uptake[HYDROCHLORIC]
            .min(uptake[HYDROCHLORIC] * ammonia / (ammonia + rival * 3.0 + TRACE));
        Linearised::reversible(absorber, gas, stock, zero.below(R::of(1.0)))
    }

    /// Holds what the bin took up within its stocks and its appetite, keeping the charge in balance.
    #[inline(always)]
    fn restrain(&self, taken: &mut [R; 3], gas: &[R; 3]) {
        let reacted = taken[NITRIC] + taken[HYDROCHLORIC] + taken[AMMONIA];
        let sated = self.reacts & reacted.above(self.appetite);
        let share = R::select(sated, self.appetite / reacted.at_least(TRACE), R::of(1.0));
        for (acid, other) in [(HYDROCHLORIC, NITRIC), (NITRIC, HYDROCHLORIC)] {
            // What an acid cannot give off was balanced by the more plentiful of the other gases.
            let lacking = (-self.stock[acid] - taken[acid]).at_least(0.0);
            let displacing = lacking * gas[other] / (gas[other] + gas[AMMONIA] + TRACE);
            taken[other] = taken[other] - displacing.min(taken[other].at_least(0.0));
        }
        for kind in 0..3 {
            taken[kind] = (taken[kind] * share).max(-self.stock[kind]);
        }
        taken[HYDROCHLORIC] = R::select(self.swaps, -taken[NITRIC], taken[HYDROCHLORIC]);
    }
}

/// What each bin takes up of each gas in one sub-step, within what there is.
#[inline(always)]
pub fn absorb<R: Real>(
    bins: Bins,
    linearised: &[Linearised<R>; MAX_BINS],
    gas: &[R; 3],
) -> [[R; 3]; MAX_BINS] {
    let first = &linearised[0];
    let (mut absorbers, mut acidity, mut stocks) =
        ([&first.absorber; MAX_BINS], [first.acidity; MAX_BINS], [first.stock; MAX_BINS]);
    let linearised = &linearised[..bins.count()];
    for (index, bin) in linearised.iter().enumerate() {
        (absorbers[index], acidity[index], stocks[index]) = (&bin.absorber, bin.acidity, bin.stock);
    }
    let mut taken = exchange(bins, &absorbers, &mut acidity, gas);
    for (bin, taken) in linearised.iter().zip(&mut taken) {
        bin.restrain(taken, gas);
    }
    limit(bins, &mut taken, NITRIC, &stocks, gas[NITRIC]);
    limit(bins, &mut taken, HYDROCHLORIC, &stocks, gas[HYDROCHLORIC]);
    for (bin, taken) in linearised.iter().zip(&mut taken) {
        taken[AMMONIA] =
            R::select(bin.neutral, taken[NITRIC] + taken[HYDROCHLORIC], taken[AMMONIA]);
    }
    limit(bins, &mut taken, AMMONIA, &stocks, gas[AMMONIA]);
    // Where the ammonia ran short, so must the acids that were to pair with it.
    for (bin, taken) in linearised.iter().zip(&mut taken) {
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
    }
    taken
}
