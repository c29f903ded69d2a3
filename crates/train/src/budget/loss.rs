//! Our loss: absolute errors, relative to the change that a step of this length usually makes.

use aimaci::cell::{Meteorology, State, condensed_mass_per_ppmv};
use aimaci::emulator::Scaling;
use aimaci::physics::air::Air;
use aimaci::physics::particles::dry_mass;
use aimaci::program::{Program, Symbol};
use aimaci::real::Real;
use aimaci::species::aerosol::{CL, CO3, HYSW, MSA, NA, NH4, NO3, NUM, OIN, SO4, WATER};
use aimaci::species::{Bins, FAMILIES, N_IONS, N_MET};

/// The relative change that counts as one unit of error over an hour, and its power of the step length.
const HOURLY_CHANGE: f64 = 0.02;
const STEP_EXPONENT: f64 = 0.7;
/// Errors beyond this many units count by their logarithm, since the scheme that made the records
/// has jumps and noise of its own.
const OUTLIER: f64 = 5.0;
/// The share of a species' total that is added to each bin's scale, so that empty bins have one.
const SHARED_SCALE: f64 = 0.05;
/// Amounts below this are of no concern, µg/kg.
const IMMATERIAL: f64 = 1e-10;
/// The share of cells whose error should stay below what the network expects of them.
const ERROR_QUANTILE: f64 = 0.9;
const ERROR_ESTIMATE_WEIGHT: f64 = 1.0;

/// Meteorology, the state, the step length, and the state after it.
pub fn n_inputs(bins: Bins) -> usize {
    N_MET + 2 * bins.n_state() + 1
}

/// The emulator, followed by the loss of one cell.
pub fn record(bins: Bins, scaling: Option<&Scaling>) -> Program {
    Program::record(bins, scaling, n_inputs(bins), |inputs, network| {
        let met = std::array::from_fn(|index| inputs[index]).into();
        let (before, rest) = inputs[N_MET..].split_at(bins.n_state());
        let [before, truth] =
            [before, &rest[1..]].map(|columns| State::from_columns(bins, columns.iter().copied()));
        let (dt, mut ours) = (rest[0], before);
        let advance = network.advance(&met, &mut ours, dt);
        let estimate = quantile_loss(
            (screened_error(&ours, &truth) + 1e-3).ln().detached() - advance.ln_error,
        );
        vec![state_loss(&met, &before, &ours, &truth, dt) + estimate * ERROR_ESTIMATE_WEIGHT]
    })
}

fn size(value: Symbol) -> Symbol {
    value.max(-value)
}

fn sum(terms: impl IntoIterator<Item = Symbol>) -> Symbol {
    terms.into_iter().fold(Symbol::of(0.0), |sum, term| sum + term)
}

/// Scales come from the state before the step where they can: one that grew with the truth would
/// favour answers that are too low.
fn state_loss(
    met: &Meteorology<Symbol>,
    before: &State<Symbol>,
    ours: &State<Symbol>,
    truth: &State<Symbol>,
    dt: Symbol,
) -> Symbol {
    let unit = (dt.at_least(30.0) * (1.0 / 3600.0)).powf(STEP_EXPONENT) * HOURLY_CHANGE;
    let term = |ours: Symbol, truth: Symbol, scale: Symbol| {
        (size(ours - truth) * ((scale + IMMATERIAL) * unit * OUTLIER).recip() + 1.0).ln() * OUTLIER
    };
    let salts = sum((0..N_IONS).map(|ion| before.total(ion).max(truth.total(ion))));
    let bins = 0..before.bins.count();
    // A nearly empty bin has outputs of its own, so its errors are not wholly lost beside the others'.
    let in_bin = |bin: usize, shared: Symbol| {
        let mass = dry_mass(&before.aerosol[bin]).max(dry_mass(&truth.aerosol[bin]));
        shared.min(mass * 0.2 + shared * 0.05)
    };

    let mut terms = Vec::new();
    for (family, (species, gas)) in FAMILIES.into_iter().enumerate() {
        let total = before.family_total(family);
        // A gas that dwarfs the aerosol must not hide errors in it.
        let shared = gas.map_or(total, |_| total.min(salts) + salts * 0.01) * SHARED_SCALE;
        // Inert species all move alike, and by less.
        let (weight, factor) = match species {
            NO3 | CL | NH4 => (1.0, 1.0),
            SO4 => (1.0, 0.3),
            MSA => (0.3, 1.0),
            _ => (0.4, 0.2),
        };
        for bin in bins.clone() {
            let [before, ours, truth] =
                [before, ours, truth].map(|state| state.aerosol[bin][species]);
            terms.push(term(ours, truth, (before + in_bin(bin, shared)) * factor) * weight);
        }
        if let Some(gas) = gas {
            let [before, ours, truth] =
                [before, ours, truth].map(|state| state.gas[gas] * condensed_mass_per_ppmv(gas));
            terms.push(term(ours, truth, before.min(salts) + shared * 4.0));
        }
    }

    let humidity = Air::new(met).relative_humidity;
    let swelling = humidity / humidity.complement() * 0.5 + 0.5;
    for bin in bins {
        let [before, ours, truth] = [before, ours, truth].map(|state| state.aerosol[bin]);
        let soluble = sum([SO4, NO3, CL, NH4, NA].map(|ion| before[ion]))
            + before[OIN] * 0.05
            + in_bin(bin, salts * SHARED_SCALE);
        terms.push(term(ours[WATER], truth[WATER], soluble * swelling) * 1.5);
        terms.push(term(ours[HYSW], truth[HYSW], soluble));
        terms.push(term(ours[NUM], truth[NUM], before[NUM].max(truth[NUM]) * 0.3));
        terms.push(term(ours[CO3], truth[CO3], before[CO3] + salts * SHARED_SCALE) * 0.3);
    }
    sum(terms) * importance(salts)
}

/// Polluted cells count for more, as they do in any sum over a model's grid. `salts` is in µg/kg.
fn importance(salts: Symbol) -> Symbol {
    (salts * (1.0 / 5.0)).within(0.05, 8.0).sqrt()
}

/// What the screen guards against: the largest error in a main species, summed over the bins, as a
/// share of the cell's main ions, with its water in the case of water; weighted by [`importance`].
fn screened_error(ours: &State<Symbol>, truth: &State<Symbol>) -> Symbol {
    let error = |species: usize| {
        sum((0..ours.bins.count())
            .map(|bin| size(ours.aerosol[bin][species] - truth.aerosol[bin][species])))
    };
    let ions = sum([SO4, NO3, NH4, CL].map(|ion| truth.total(ion))) + IMMATERIAL;
    let worst_ion = error(SO4).max(error(NO3)).max(error(NH4)).max(error(CL));
    (worst_ion / ions).max(error(WATER) / (ions + truth.total(WATER))).at_most(10.0)
        * importance(ions).at_least(0.5)
}

/// The pinball loss, which is lowest where the estimate is the [`ERROR_QUANTILE`].
fn quantile_loss(excess: Symbol) -> Symbol {
    (excess * ERROR_QUANTILE).max(excess * (ERROR_QUANTILE - 1.0))
}
