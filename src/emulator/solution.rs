//! The volatile gases over a bin that holds liquid.
//!
//! Only a sulfate-rich solution holds acid; all else exchanges gases in neutral pairs.

use super::bin::BinGuess;
use super::exchange::{AMMONIA, HYDROCHLORIC, NITRIC, VOLATILE_IONS};
use super::face::{Face, Timing, UNBOUNDED};
use super::surroundings::Surroundings;
use crate::physics::electrolytes::{TRACE, free_acid, salt};
use crate::physics::inner_step::EQUILIBRIUM;
use crate::real::Real;

/// The share of the crystallised sulfate that counts in concentrating the rest, and the share of
/// that concentration which raises the acidity. Fitted to records of MOSAIC.
const CONCENTRATING: f64 = 0.8;
/// At most these shares of a solution's water follow a volatile acid, and all acid.
const MOST_SWELLING: [f64; 2] = [0.9, 0.8];
/// An acid counts as sated after this many of its own time constants.
const TIME_CONSTANTS: f64 = 2.0;
/// Weights on the inner step in the lag of ammonium, and on a bin's and the gases' speeds in its
/// peak uptake. Fitted to records of MOSAIC.
const LAG: f64 = 0.5;
const PEAK_RELAXATION: f64 = 2.0;
const PEAK_SINK: f64 = 0.7;
/// Keeps products finite.
const MOST_TURNOVER: f64 = 1e6;

/// Starts the face of a bin that has these rates of uptake. The three stages below complete it.
#[inline(always)]
pub fn begin<R: Real>(
    face: &mut Face<R>,
    bin: &BinGuess<R>,
    surroundings: &Surroundings<R>,
    uptake: [R; 3],
) {
    let (zero, liquid, absorber) = (R::of(0.0), &bin.phase.liquid, &mut face.absorber);
    let per_amount = liquid.molality_per_amount();
    let volatilities = surroundings.solutions.volatilities(&liquid.mixture, bin.salts.sulfate_rich);
    (absorber.uptake, absorber.acid, absorber.capacity) = (uptake, zero, zero);
    for (kind, ion) in VOLATILE_IONS.into_iter().enumerate() {
        face.stock[kind] = bin.salts.ions[ion];
        let per_amount = (volatilities[kind] * bin.kelvin[kind] * per_amount).at_most(1e22);
        let dissolved = (liquid.ions[ion] + TRACE) / (face.stock[kind] + TRACE);
        absorber.surface[kind] = per_amount * liquid.ions[ion];
        absorber.stiffness[kind] = per_amount * dissolved;
    }
}

/// Gives a sulfate-rich bin its acid.
#[inline(always)]
pub fn acidify<R: Real>(face: &mut Face<R>, bin: &BinGuess<R>, surroundings: &Surroundings<R>) {
    let (zero, liquid, rich) = (R::of(0.0), &bin.phase.liquid, bin.salts.sulfate_rich);
    let absorber = &mut face.absorber;
    // Crystals of sulfate leave less water, with all the acid in it.
    let crystallised = R::select(rich, bin.dissolved.complement() * CONCENTRATING, zero);
    let concentration = crystallised.complement().recip();
    let protons = liquid.protons(surroundings.solutions.dissociation(&liquid.mixture));
    let acidity = protons.at_least(1e-6) * ((concentration - 1.0) * CONCENTRATING + 1.0);

    // An acid that dissolves brings water with it, which dilutes it.
    let own_water =
        surroundings.hydration.per_electrolyte[salt::HNO3] * liquid.molality_per_amount() * 1e-3;
    let mut swelling = [R::select(rich, own_water, zero); 2];
    for acid in [NITRIC, HYDROCHLORIC] {
        swelling[acid] =
            (swelling[acid] * liquid.ions[VOLATILE_IONS[acid]]).at_most(MOST_SWELLING[0]);
        absorber.surface[acid] = absorber.surface[acid] * concentration;
        absorber.stiffness[acid] =
            absorber.stiffness[acid] * concentration * swelling[acid].complement();
    }
    let acid = R::select(rich, free_acid(&bin.salts.ions).at_least(0.0), zero);
    absorber.acid = acid / (swelling[0] + swelling[1]).at_most(MOST_SWELLING[1]).complement();
    absorber.capacity = absorber.acid / acidity;
    face.own_acidity = acidity;
}

/// Finds the acidity, and the gases at the surface.
#[inline(always)]
pub fn find_surface<R: Real>(
    face: &mut Face<R>,
    bin: &BinGuess<R>,
    surroundings: &Surroundings<R>,
    gas: &[R; 3],
) {
    let absorber = &mut face.absorber;
    // Beside its crystals, a salt's product is that over the solid.
    let per_ammonia = (absorber.surface[AMMONIA] + 1e-25).recip();
    for acid in [NITRIC, HYDROCHLORIC] {
        let saturated = surroundings.products.onset[acid] * per_ammonia;
        let lower = absorber.surface[acid].min(saturated);
        absorber.surface[acid].set_where(!bin.wet, lower);
    }
    face.acidity = absorber.acidity(gas);
    face.own_acidity.set_where(!bin.salts.sulfate_rich, face.acidity);
    face.surface = absorber.surface_at(face.own_acidity);
}

/// Applies the rules by which MOSAIC's time steps hold a solution back.
#[inline(always)]
pub fn restrict<R: Real>(face: &mut Face<R>, bin: &BinGuess<R>, gas: &[R; 3], timing: Timing<R>) {
    let (zero, rich, uptake) = (R::of(0.0), bin.salts.sulfate_rich, face.absorber.uptake);
    let Face { absorber, surface, own_acidity, .. } = face;
    // How many times each ion would evaporate in the sub-step.
    let factors = [*own_acidity, *own_acidity, own_acidity.recip()];
    let (mut turnover, mut condensing) = (factors, [rich; 3]);
    for kind in 0..3 {
        turnover[kind] = uptake[kind] * absorber.stiffness[kind] * factors[kind];
        condensing[kind] = surface[kind].below(gas[kind] * (1.0 - EQUILIBRIUM));
    }

    // MOSAIC leaves a solution alone once nothing condenses on it, however much would evaporate.
    let mut duration = R::select(condensing[AMMONIA], R::of(1.0), zero);
    for acid in [NITRIC, HYDROCHLORIC] {
        let until_sated = R::of(TIME_CONSTANTS) / (turnover[acid] + 1e-6) + timing.inner;
        duration = R::select(condensing[acid], duration.max(until_sated.at_most(1.0)), duration);
    }
    for kind in 0..3 {
        absorber.uptake[kind].set_where(!condensing[kind], uptake[kind] * duration);
    }

    let plain = !rich & !bin.is_crystallised();
    face.pace = R::select(plain, ammonium_pace(&turnover, timing.inner), R::of(1.0));
    face.least_salt = R::of(UNBOUNDED);
    if R::anywhere(plain & condensing[AMMONIA]) {
        let least = peak_uptake(face, &uptake, gas, timing.sink);
        face.least_salt.set_where(plain & condensing[AMMONIA], least);
    }
}

/// MOSAIC holds the pH over an inner step and moves each ion alone. Ammonium that turns over faster
/// than either acid then falls behind them, and the solution holds the difference as acid.
#[inline(always)]
fn ammonium_pace<R: Real>(turnover: &[R; 3], inner: R) -> R {
    let (held, one) = (inner * LAG, R::of(1.0));
    let acids = turnover[NITRIC].min(turnover[HYDROCHLORIC]).at_most(MOST_TURNOVER);
    (acids.fma(held, one) / turnover[AMMONIA].at_most(MOST_TURNOVER).fma(held, one)).at_most(1.0)
}

/// The salt that a fast bin takes up before the others have drawn the gases down. It keeps that,
/// since nothing condenses on it afterwards.
#[inline(always)]
fn peak_uptake<R: Real>(face: &Face<R>, uptake: &[R; 3], gas: &[R; 3], sink: R) -> R {
    let Face { surface, stock, pace, .. } = face;
    let ammonia = uptake[AMMONIA] * surface[AMMONIA];
    let acids = uptake[NITRIC] * surface[NITRIC] + uptake[HYDROCHLORIC] * surface[HYDROCHLORIC];
    let conductance = ammonia * (acids / (ammonia + acids + TRACE));
    let per_salt =
        *pace / (stock[AMMONIA] + TRACE) + (stock[NITRIC] + stock[HYDROCHLORIC] + TRACE).recip();
    let relaxation = (conductance * per_salt * PEAK_RELAXATION).at_most(MOST_TURNOVER);
    let alone = (uptake[AMMONIA] * gas[AMMONIA] - ammonia) / (relaxation + 1.0);
    alone * (relaxation / (relaxation + sink * PEAK_SINK + TRACE))
}
