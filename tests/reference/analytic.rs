//! Cases whose answers are known without MOSAIC. Amounts are in µmol/kg.

use aimaci::cell::{Meteorology, State};
use aimaci::physics::activity::Mixture;
use aimaci::physics::air::Air;
use aimaci::physics::electrolytes::{free_acid, in_solution, ions, soluble};
use aimaci::physics::equilibria::{Constants, Solutions};
use aimaci::physics::particles::{Particles, dry_volume, sphere_volume};
use aimaci::physics::uptake::Uptake;
use aimaci::reference::{advance, partition};
use aimaci::species::aerosol::{CA, CL, CO3, HYSW, NA, NH4, NO3, NUM, OIN, SO4, WATER};
use aimaci::species::{Bins, MICROMOLES_PER_PPMV, MOLAR_MASS, gas};

use crate::wild::assert_close;

/// The bin that holds the particles, which are 1 µm across: too large for curvature to matter.
const BIN: usize = 2;
const AMMONIUM_SULFATE: &[(usize, f64)] = &[(NH4, 0.2), (SO4, 0.1)];
const AMMONIUM_NITRATE: &[(usize, f64)] = &[(NH4, 1.0), (NO3, 1.0)];
const SALT: &[(usize, f64)] = &[(NA, 0.5), (CL, 0.5)];
const HOUR: f64 = 3600.0;

/// Air at 25 °C and one atmosphere.
fn air(relative_humidity: f64) -> Air<f64> {
    Air { temperature: 298.15, pressure: 101_325.0, density: 1.184, relative_humidity }
}

fn cell(particles: &[(usize, f64)], gases: &[(usize, f64)]) -> State<f64> {
    let mut state = State::empty(Bins::Four);
    let bin = &mut state.aerosol[BIN];
    for &(ion, amount) in particles {
        bin[ion] += amount * MOLAR_MASS[ion];
    }
    bin[NUM] = dry_volume(bin) * 1e6 / sphere_volume(1.0);
    for &(gas, amount) in gases {
        state.gas[gas] = amount / MICROMOLES_PER_PPMV;
    }
    state
}

fn after(mut state: State<f64>, humidity: f64, hours: usize) -> State<f64> {
    for _ in 0..hours {
        partition(&air(humidity), &mut state, HOUR);
    }
    state
}

fn ion(state: &State<f64>, ion: usize) -> f64 {
    state.total(ion) / MOLAR_MASS[ion]
}

fn vapour(state: &State<f64>, gas: usize) -> f64 {
    state.gas[gas] * MICROMOLES_PER_PPMV
}

/// The share of a gas that is left after an hour, if dry particles keep all that reaches them.
fn left_by_a_perfect_sink(state: &State<f64>, gas: usize) -> f64 {
    let particles = Particles::of(state)[BIN];
    let rate = Uptake::new(&air(0.2)).rate(gas, particles.number, particles.dry_diameter());
    assert!((0.5..5.0).contains(&(rate * HOUR)), "the decay is neither slight nor complete");
    (-rate * HOUR).exp()
}

/// HNO3, HCl and NH3 over the bin's solution if its H+ were one molal.
fn surface(state: &State<f64>, humidity: f64) -> [f64; 3] {
    let (air, bin) = (air(humidity), &state.aerosol[BIN]);
    let soluble = soluble(&ions(bin));
    let volatilities = Solutions::at(Constants::at(air.temperature, air.density), humidity)
        .volatilities(&Mixture::of(&in_solution(&soluble)), false);
    [0, 1, 2].map(|kind| volatilities[kind] * soluble[[NO3, CL, NH4][kind]] * 1000.0 / bin[WATER])
}

#[test]
fn sulfuric_acid_decays_exponentially_and_binds_two_ammonia() {
    let start = cell(AMMONIUM_SULFATE, &[(gas::H2SO4, 0.01), (gas::NH3, 0.1)]);
    let end = after(start, 0.2, 1);
    assert_close(
        vapour(&end, gas::H2SO4),
        0.01 * left_by_a_perfect_sink(&start, gas::H2SO4),
        1e-12,
    );
    assert_close(ion(&end, NH4), 2.0 * ion(&end, SO4), 1e-12);
}

#[test]
fn calcite_takes_nitric_acid_until_it_is_spent() {
    let calcite = &[(CA, 0.2), (CO3, 0.2)];
    let start = cell(calcite, &[(gas::HNO3, 0.01)]);
    let end = after(start, 0.05, 1);
    // The steps match an exponential to second order.
    assert_close(vapour(&end, gas::HNO3), 0.01 * left_by_a_perfect_sink(&start, gas::HNO3), 1e-3);
    assert_close(ion(&end, CO3), 0.2 - 0.5 * ion(&end, NO3), 1e-12);

    let end = after(cell(calcite, &[(gas::HNO3, 5.0)]), 0.05, 1);
    assert_close(ion(&end, NO3), 0.4, 1e-6);
    assert!(ion(&end, CO3) < 1e-7);
}

#[test]
fn nitric_acid_displaces_chloride_from_dry_salt() {
    let start = cell(SALT, &[(gas::HNO3, 0.01)]);
    let end = after(start, 0.2, 1);
    assert_close(vapour(&end, gas::HNO3), 0.01 * left_by_a_perfect_sink(&start, gas::HNO3), 1e-3);
    assert_close(vapour(&end, gas::HCL), ion(&end, NO3), 1e-9);
}

#[test]
fn solid_ammonium_nitrate_reaches_its_dissociation_constant_from_either_side() {
    for gases in [0.0, 1.0] {
        let end = after(cell(AMMONIUM_NITRATE, &[(gas::HNO3, gases), (gas::NH3, gases)]), 0.3, 2);
        // 47.2 ppb² at 25 °C. Exchange stops within 1 % of equilibrium.
        assert_close(end.gas[gas::HNO3] * end.gas[gas::NH3] * 1e6, 47.2, 0.011);
    }
}

#[test]
fn a_little_solid_ammonium_nitrate_evaporates_and_leaves_the_sulfate() {
    let end = after(cell(&[(NH4, 0.21), (SO4, 0.1), (NO3, 0.01)], &[]), 0.3, 1);
    assert!(ion(&end, NO3) < 1e-12);
    assert_close(ion(&end, NH4), 0.2, 1e-9);
}

#[test]
fn a_solution_takes_up_ammonium_nitrate_until_it_matches_the_gases() {
    let end = after(cell(AMMONIUM_SULFATE, &[(gas::HNO3, 0.3), (gas::NH3, 0.5)]), 0.9, 6);
    let product = vapour(&end, gas::HNO3) * vapour(&end, gas::NH3);
    assert!(ion(&end, NO3) > 0.1);
    // Each gas stops within 1 % of equilibrium.
    let [nitric, _, ammonia] = surface(&end, 0.9);
    assert_close(nitric * ammonia, product, 0.025);
    assert!(free_acid(&ions(&end.aerosol[BIN])).abs() < 1e-9);
}

#[test]
fn brine_trades_acids_until_their_ratio_matches_the_gases() {
    let end = after(cell(SALT, &[(gas::HNO3, 0.2)]), 0.9, 3);
    let ratio = end.gas[gas::HNO3] / end.gas[gas::HCL];
    // The lag ends the exchange early: MOSAIC stops 4 % short.
    let [nitric, hydrochloric, _] = surface(&end, 0.9);
    assert_close(nitric / hydrochloric, ratio, 0.05);
    assert_close(ion(&end, NO3) + ion(&end, CL), 0.5, 1e-9);
}

#[test]
fn acid_drops_take_scarce_ammonia_before_any_nitrate() {
    let end = after(cell(&[(SO4, 0.1)], &[(gas::NH3, 0.05), (gas::HNO3, 0.1)]), 0.6, 3);
    assert_close(ion(&end, NH4), 0.05, 1e-3);
    assert!(ion(&end, NO3) < 1e-4);
}

#[test]
fn as_in_mosaic_a_solution_does_not_evaporate_into_clean_air() {
    assert_close(ion(&after(cell(AMMONIUM_NITRATE, &[]), 0.9, 1), NO3), 1.0, 1e-12);
}

#[test]
fn brine_at_its_deliquescence_humidity_is_saturated() {
    // Saturated NaCl is 6.15 mol/kg, at a water activity of 0.753.
    let end = after(after(cell(SALT, &[]), 0.9, 1), 0.753, 1);
    assert_close(500.0 / end.total(WATER), 6.15, 0.02);
}

#[test]
fn ammonium_sulfate_deliquesces_near_80_and_dries_at_35_per_cent() {
    let mut state = cell(AMMONIUM_SULFATE, &[]);
    for (humidity, wet) in [
        (0.6, false),
        (0.79, false),
        (0.82, true),
        (0.6, true),
        (0.36, true),
        (0.34, false),
        (0.6, false),
    ] {
        state = after(state, humidity, 1);
        assert_eq!((state.total(WATER) > 0.0, state.total(HYSW) > 0.0), (wet, wet), "{humidity}");
        if humidity == 0.6 {
            assert_close(state.total(HYSW), state.total(WATER), 1e-12);
        }
    }
}

#[test]
fn between_the_deliquescence_points_the_minor_salt_sets_the_water() {
    let water = |chloride: f64, nitrate: f64| {
        let salts = &[(NA, chloride + nitrate), (CL, chloride), (NO3, nitrate)];
        let end = after(cell(salts, &[]), 0.71, 1);
        assert_eq!(end.total(HYSW), 0.0);
        end.total(WATER)
    };
    // The solution is saturated with NaCl, to the solver's 2 %, however much of that there is.
    assert!(water(1.0, 0.1) > 0.0);
    assert_close(water(2.0, 0.1), water(1.0, 0.1), 0.05);
    assert_close(water(1.0, 0.2), 2.0 * water(1.0, 0.1), 0.05);
}

#[test]
fn dust_holds_kappa_water_and_stays_on_the_dry_branch() {
    let mut dusty = cell(SALT, &[]);
    dusty.aerosol[BIN][OIN] = 26.0;
    let (dusty, pure) = (after(dusty, 0.9, 1), after(cell(SALT, &[]), 0.9, 1));
    assert_close(dusty.total(WATER) - pure.total(WATER), 10.0 * 0.068 * 0.9 / 0.1, 1e-3);
    assert_eq!(dusty.total(HYSW), 0.0);
}

#[test]
fn a_long_step_is_a_chain_of_hours() {
    let weather = Meteorology::from([285.0, 9e4, 1.1, 0.008]);
    let mut long = cell(SALT, &[(gas::H2SO4, 0.01), (gas::HNO3, 0.2), (gas::NH3, 0.3)]);
    let mut chained = long;
    let transfer = advance(&weather, &mut long, 24.0 * HOUR);
    let hours = (0..24).map(|_| advance(&weather, &mut chained, HOUR));
    assert_eq!(hours.reduce(|all, next| all.then(&next)), Some(transfer));
    assert_eq!(long, chained);
}
