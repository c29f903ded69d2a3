//! The generator's promises, checked with schemes simple enough to reason about.

use aimaci::cell::{Meteorology, State, condensed_mass_per_ppmv};
use aimaci::physics::air::{Air, HIGHEST_HUMIDITY, LOWEST_HUMIDITY};
use aimaci::physics::particles::{CUBIC_MICRONS_PER_NANOLITRE, dry_volume, edge_volume};
use aimaci::species::aerosol::*;
use aimaci::species::{Bins, gas};
use aimaci_generate::{Dice, FLOOR, Generator, HOUR, Parcel, Record, Regime};

/// The time in which the toy scheme condenses H2SO4, s.
const CONDENSATION_TIME: f64 = 300.0;

fn condense(_: &Meteorology<f64>, state: &mut State<f64>, dt: f64) -> bool {
    let condensed = -state.gas[gas::H2SO4] * (-dt / CONDENSATION_TIME).exp_m1();
    state.gas[gas::H2SO4] -= condensed;
    state.aerosol[0][SO4] += condensed * condensed_mass_per_ppmv(gas::H2SO4);
    true
}

fn records(bins: Bins, seed: u64, shard: u64, count: usize) -> Vec<Record> {
    Generator::new(bins, Dice::new(seed, shard), condense).take(count).collect()
}

fn share(records: &[Record], holds: impl Fn(&Record) -> bool) -> f64 {
    records.iter().filter(|record| holds(record)).count() as f64 / records.len() as f64
}

#[test]
fn a_seed_and_shard_fix_the_records() {
    let first = records(Bins::Four, 7, 3, 500);
    assert_eq!(first, records(Bins::Four, 7, 3, 1000)[..500]);
    for (seed, shard) in [(7, 4), (8, 3), (3, 7)] {
        for other in records(Bins::Four, seed, shard, 500) {
            assert!(first.iter().all(|record| record.weather != other.weather));
        }
    }
}

#[test]
fn stored_inputs_give_the_stored_labels() {
    for bins in [Bins::Four, Bins::Eight] {
        for record in records(bins, 1, 0, 5000) {
            let weather = record.weather.columns();
            for value in record.before.columns().chain(weather).chain([record.dt]) {
                assert!(value.is_finite() && value >= 0.0, "{record:?}");
                assert_eq!(value, f64::from(value as f32));
            }
            assert!(
                (180.0..=330.0).contains(&record.weather.temperature)
                    && (1.0..=HOUR).contains(&record.dt)
            );
            let mut after = record.before;
            condense(&record.weather, &mut after, record.dt);
            assert_eq!((after, after.bins), (record.after, bins));
        }
    }
}

#[test]
fn regimes_and_steps_have_their_documented_shares() {
    let records = records(Bins::Four, 2, 0, 30_000);
    let near =
        |share: f64, expected: f64| assert!((share / expected - 1.0).abs() < 0.15, "{share}");
    near(share(&records, |record| record.regime.is_natural()), 0.53);
    near(share(&records, |record| record.regime as usize >= Regime::Scrambled as usize), 0.14);
    near(share(&records, |record| record.dt == HOUR), 0.33);
    near(share(&records, |record| record.dt < 10.0), 0.03);
    for low in [10.0, 70.0, 500.0] {
        near(share(&records, |record| (low..7.0 * low).contains(&record.dt)), 0.21);
    }
    for (regime, name) in Regime::NAMES.iter().enumerate() {
        assert!(share(&records, |record| record.regime as usize == regime) > 0.008, "{name}");
    }
    assert_eq!(Regime::Extreme as usize + 1, Regime::NAMES.len());
}

#[test]
fn records_hold_what_models_hold() {
    let records = records(Bins::Four, 3, 0, 20_000);
    let humidity = |record: &Record| Air::new(&record.weather).relative_humidity;
    let is_common = |name: &str, holds: &dyn Fn(&Record) -> bool| {
        assert!(share(&records, holds) > 0.002, "too few records with {name}");
    };
    is_common("cold air", &|record| record.weather.temperature < 190.0);
    is_common("hot air", &|record| record.weather.temperature > 320.0);
    is_common("dry air", &|record| humidity(record) == LOWEST_HUMIDITY);
    is_common("saturated air", &|record| humidity(record) == HIGHEST_HUMIDITY);
    is_common("no calcium", &|record| record.before.total(CA) == 0.0);
    is_common("the floor", &|record| record.before.aerosol[3][NA] == f64::from(FLOOR as f32));
    is_common("an empty bin", &|record| record.before.aerosol[2].iter().all(|&value| value == 0.0));
    is_common("no aerosol", &|record| record.before.total(NUM) < 1.0);
    is_common("pure sulfate", &|Record { before, .. }| {
        before.total(SO4) > 1e6 * (before.total(NA) + before.total(OIN) + before.total(OC))
    });
    is_common("too many particles", &|record| {
        let bin = &record.before.aerosol[1];
        let volume = dry_volume(bin) * CUBIC_MICRONS_PER_NANOLITRE;
        bin[NUM] > 1e3 && bin[NUM] * edge_volume(Bins::Four, 1) > volume
    });
}

/// With a source P, a model at a short step holds P times the condensation time as gas, where one
/// short step after a long one would find almost none.
#[test]
fn short_steps_find_the_air_as_a_model_at_that_step_would() {
    let records = records(Bins::Four, 4, 0, 30_000);
    let mut times: Vec<f64> = records
        .windows(2)
        .filter(|pair| pair[1].regime.is_natural() && pair[1].dt < 20.0)
        // Each parcel keeps a pressure of its own.
        .filter(|pair| pair[0].dt < 60.0 && pair[0].weather.pressure == pair[1].weather.pressure)
        .filter_map(|pair| {
            let (left, found) = (pair[0].after.gas[gas::H2SO4], pair[1].before.gas[gas::H2SO4]);
            (found > left).then(|| found * pair[1].dt / (found - left))
        })
        .collect();
    times.sort_by(f64::total_cmp);
    assert!(times.len() > 100);
    let median = times[times.len() / 2] / CONDENSATION_TIME;
    assert!((0.4..1.5).contains(&median), "{median}");
}

#[test]
fn unfit_results_never_become_records() {
    let only_warm = |weather: &Meteorology<f64>, state: &mut State<f64>, _| {
        if weather.temperature < 250.0 {
            state.gas[gas::NH3] = f64::NAN;
        }
        !(250.0..280.0).contains(&weather.temperature)
    };
    let records: Vec<_> =
        Generator::new(Bins::Four, Dice::new(5, 0), only_warm).take(2000).collect();
    assert_eq!(records.len(), 2000);
    assert!(records.iter().all(|record| record.weather.temperature >= 280.0));
}

#[test]
fn a_scheme_that_always_fails_ends_the_stream() {
    assert_eq!(Generator::new(Bins::Four, Dice::new(6, 0), |_, _, _| false).next(), None);
}

#[test]
fn sources_balance_losses_at_any_step() {
    for dt in [120.0, HOUR] {
        let mut dice = Dice::new(7, 0);
        let mut growth = 0.0;
        for regime in Regime::natural() {
            let mut parcel = Parcel::new(regime, Bins::Eight, &mut dice);
            let (initial, mut state) = (parcel.initial(), parcel.initial());
            for _ in 0..(240.0 * HOUR / dt) as usize {
                parcel.advance(dt).apply(&mut state);
            }
            growth += state.total(OC) / initial.total(OC) / 10.0;
        }
        assert!((0.7..1.4).contains(&growth), "{growth}");
    }
}
