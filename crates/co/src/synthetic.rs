//! A made-up country, as the files that a user would have: station tables and a NetCDF grid.
//!
//! Its CO comes from [`Transport`], but with sources that the season, the temperature and chance
//! all change, so that no method is exact. Its emissions fall for a month, unknown to the inventory.

use std::f64::consts::TAU;
use std::path::Path;

use aimaci_records::staged::Staged;
use aimaci_tables::{Cell, Date, Writer};
use anyhow::{Context, Result, ensure};
use ndarray::{Array1, Array2, Zip};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::calendar::{Period, harmonics};
use crate::filter::source_per_flux;
use crate::grid::{Grid, chord};
use crate::grid_file::{self, put_maps};
use crate::prepare::{Reference, Unit};
use crate::transport::{Physics, Transport};

/// The files that [`write`] makes.
pub const FILES: [&str; 3] = ["co.csv", "stations.csv", "weather.nc"];
/// The share by which emissions change in [`CHANGED`].
pub const CHANGE: f32 = -0.3;
/// When they do.
pub const CHANGED: Period = Period { first: date(2020, 2, 1), last: date(2020, 2, 29) };

const PERIOD: Period = Period { first: date(2017, 1, 1), last: date(2020, 8, 31) };
const GRID: Grid = Grid { origin: [110.0, 30.0], step: [0.625, 0.5], size: [16, 16] };
/// In days and m. The filter knows neither.
const LIFETIME: f64 = 0.7;
const DEPTH: f64 = 1000.0;
const STATIONS: usize = 80;
const MISSING_SHARE: f64 = 0.03;

const fn date(year: i32, month: u32, day: u32) -> Date {
    Date::from_ymd_opt(year, month, day).expect("a date")
}

/// Writes the [`FILES`] into a folder, which is made if need be. No file is replaced.
pub fn write(folder: &Path, seed: u64) -> Result<()> {
    let [co_path, stations_path, weather_path] = FILES.map(|name| folder.join(name));
    for path in [&co_path, &stations_path, &weather_path] {
        ensure!(!path.exists(), "{} exists already; choose another folder", path.display());
    }
    std::fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let inland = |axis: usize, random: &mut ChaCha8Rng| {
        let degrees = GRID.origin[axis]
            + GRID.step[axis] * random.random_range(1.0..GRID.size[axis] as f64 - 2.0);
        (degrees * 1e3).round() / 1e3
    };
    let places: Vec<[f64; 2]> =
        (0..STATIONS).map(|_| [0, 1].map(|axis| inland(axis, random))).collect();
    // In kg m-2 s-1: a rural floor, and a plume around every fourth station.
    let emissions = Array1::from_shape_fn(GRID.cells(), |cell| {
        let plumes = places
            .iter()
            .step_by(4)
            .map(|&place| (-(chord(place, GRID.centre(cell)) / 70.0).powi(2)).exp());
        (4e-9 + 1.2e-8 * plumes.sum::<f64>()) as f32
    });

    let [u, v, warmth, chance] = [(); 4].map(|()| weather(random));
    let (u, v) = (u * 2.5 + 0.5, v * 2.5);
    let mut temperature = &warmth * 3.0;
    let mut transport = Transport::new(&GRID, Physics { lifetime: LIFETIME, ..Physics::DEFAULT })?;
    let mut co = vec![500.0; GRID.cells()];
    let names: Vec<String> = (1..=STATIONS).map(|number| format!("S{number:02}")).collect();
    let mut table = Writer::new(Vec::new(), ["date", "station", "CO (mg/m3)"])?;
    for (day, date) in PERIOD.dates().enumerate() {
        let winter = harmonics(date)[2] as f32;
        temperature.row_mut(day).mapv_inplace(|anomaly| anomaly + 288.0 - 12.0 * winter);
        let scale =
            source_per_flux(DEPTH) * if CHANGED.day(date).is_some() { 1.0 + CHANGE } else { 1.0 };
        let sources = Zip::from(&emissions).and(warmth.row(day)).and(chance.row(day));
        let sources = sources.map_collect(|flux, warmth, chance| {
            flux * scale * (0.3 * winter + 0.3 * warmth + 0.08 * chance).exp()
        });
        let winds = [&u, &v].map(|wind| wind.row(day).to_slice().expect("standard layout"));
        transport.advance(&mut co, winds, sources.as_slice().expect("standard layout"), 1.0)?;
        for (name, &place) in names.iter().zip(&places) {
            let ppb = f64::from(co[GRID.cell_at(place).expect("inland")])
                * (0.05 * random.sample::<f64, _>(StandardNormal)).exp();
            let reported =
                (1e3 * ppb / Unit::Milligrams(1.0).ppb(Reference::China, date)).round() / 1e3;
            let value = if random.random_bool(MISSING_SHARE) { f64::NAN } else { reported };
            table.row([Cell::from(date), name.as_str().into(), value.into()])?;
        }
    }
    Staged::create(&co_path)?.commit_bytes(&table.finish()?)?;

    let mut table = Writer::new(Vec::new(), ["station", "lon", "lat"])?;
    for (name, &[lon, lat]) in names.iter().zip(&places) {
        table.row([Cell::from(name.as_str()), lon.into(), lat.into()])?;
    }
    Staged::create(&stations_path)?.commit_bytes(&table.finish()?)?;

    grid_file::write(Staged::create(&weather_path)?, "synthetic weather", &GRID, PERIOD, |file| {
        for (name, unit, values) in
            [("u", "m s-1", &u), ("v", "m s-1", &v), ("temperature", "K", &temperature)]
        {
            put_maps(file, name, unit, values)?;
        }
        let mut variable = file.add_variable::<f32>("emissions", &["lat", "lon"])?;
        variable.put_attribute("units", "kg m-2 s-1")?;
        Ok(variable.put_values(&emissions.to_vec(), ..)?)
    })
}

/// `[days, cells]` of unit variance: a few long waves, whose amplitudes wander for about two days.
fn weather(random: &mut ChaCha8Rng) -> Array2<f32> {
    const WAVES: usize = 8;
    const MEMORY: f32 = 0.6;
    let mut waves = Array2::zeros((WAVES, GRID.cells()));
    for mut wave in waves.outer_iter_mut() {
        let ([across, up], phase) =
            ([(); 2].map(|()| random.random_range(-0.3..0.3)), random.random_range(0.0..TAU));
        for (cell, value) in wave.iter_mut().enumerate() {
            let [lon, lat] = GRID.centre(cell);
            *value = ((2.0 / WAVES as f64).sqrt() * (across * lon + up * lat + phase).sin()) as f32;
        }
    }
    let mut amplitudes = Array2::from_shape_simple_fn((PERIOD.days(), WAVES), || {
        random.sample::<f32, _>(StandardNormal)
    });
    amplitudes.accumulate_axis_inplace(ndarray::Axis(0), |&before, now| {
        *now = MEMORY * before + (1.0 - MEMORY * MEMORY).sqrt() * *now
    });
    amplitudes.dot(&waves)
}
