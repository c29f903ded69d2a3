//! Air that no healthy model should hold, from which the screen learns what not to trust.

use aimaci::cell::{Meteorology, State, condensed_mass_per_ppmv};
use aimaci::species::aerosol::*;
use aimaci::species::{Bins, MOLAR_MASS, N_DRY, gas};

use crate::dice::Dice;
use crate::mixture::{Sizes, moisten};
use crate::parcel::{Host, rescale};
use crate::regime::Regime;
use crate::weather::Climate;

/// Turns a parcel's air into odd air, and says of which kind.
pub(crate) fn spoil(
    weather: &mut Meteorology<f64>,
    state: &mut State<f64>,
    dice: &mut Dice,
) -> Regime {
    let regime = dice.pick(&[
        (Regime::Scrambled, 0.45),
        (Regime::Unbalanced, 0.25),
        (Regime::Displaced, 0.2),
        (Regime::Extreme, 0.1),
    ]);
    match regime {
        Regime::Scrambled => {
            scramble(state, dice);
            if dice.chance(0.6) {
                *weather = Climate::unrelated(dice).meteorology();
            }
        }
        Regime::Unbalanced => {
            *state = unbalanced(state.bins, dice);
            *weather = Climate::at_the_ground(dice).meteorology();
        }
        Regime::Displaced => *weather = Climate::unrelated(dice).meteorology(),
        _ => {
            let (low, high) = dice.pick(&[((5.0, 300.0), 0.6), ((1e-8, 0.02), 0.4)]);
            let loading = dice.log_uniform(low, high);
            *state = State::from_columns(state.bins, state.columns().map(|value| value * loading));
            rescale(state, 1.0, dice);
        }
    }
    regime
}

fn scramble(state: &mut State<f64>, dice: &mut Dice) {
    let spread = dice.log_uniform(0.1, 2.0);
    let zeroed = dice.pick(&[(0.0, 0.4), (0.1, 0.35), (0.35, 0.25)]);
    for column in 0..state.bins.n_state() {
        *state.column_mut(column) *= if dice.chance(zeroed) { 0.0 } else { dice.factor(spread) };
    }
    if dice.chance(0.2) {
        state.aerosol[dice.count(0, state.bins.count() - 1)].fill(0.0);
    }
    // Sodium that lacks an anion makes MOSAIC invent chloride, which would cost us the record.
    if dice.chance(0.7) {
        for bin in &mut state.aerosol {
            let moles = |species: usize| bin[species] / MOLAR_MASS[species];
            let anions = 2.0 * moles(SO4) + moles(NO3) + moles(CL) + moles(MSA);
            bin[NA] = bin[NA].min(anions * MOLAR_MASS[NA]);
        }
    }
}

/// Bulk ions and gases spread over a fine and a coarse mode, with ammonium short or in excess.
fn unbalanced(bins: Bins, dice: &mut Dice) -> State<f64> {
    let loading = dice.factor(0.9);
    let mut amount = |median: f64| median * loading * dice.factor(0.9);
    let mut fine = [0.0; N_DRY];
    for (species, median) in
        [(SO4, 2.5), (NO3, 2.5), (CL, 0.3), (NA, 0.06), (OIN, 1.0), (OC, 3.0), (BC, 0.7)]
    {
        fine[species] = amount(median);
    }
    let sodium = amount(0.2);
    let coarse = [
        (NA, sodium),
        (CL, 1.55 * sodium),
        (NO3, amount(0.2)),
        (OIN, amount(4.0)),
        (CA, amount(0.05)),
    ];
    let mut state = State::empty(bins);
    for (gas, median) in [(gas::H2SO4, 0.005), (gas::HNO3, 1.0), (gas::HCL, 0.3), (gas::NH3, 4.0)] {
        state.gas[gas] = amount(median) / condensed_mass_per_ppmv(gas);
    }
    let anions =
        2.0 * fine[SO4] / MOLAR_MASS[SO4] + fine[NO3] / MOLAR_MASS[NO3] + fine[CL] / MOLAR_MASS[CL];
    fine[NH4] = anions * MOLAR_MASS[NH4] * 1.1 * dice.factor(0.45);

    let fine: Vec<_> = fine.into_iter().enumerate().collect();
    Sizes::mode(bins, 0.4, 0.8, dice).add(&mut state, &fine);
    if dice.chance(0.7) {
        Sizes::mode(bins, 4.0, 0.9, dice).add(&mut state, &coarse);
    }
    if dice.chance(0.5) {
        moisten(&mut state, dice.log_uniform(0.3, 3.0));
    }
    Host::draw(Regime::Unbalanced, dice).conform(&mut state);
    state
}
