//! From station tables and NetCDF grids to a [`Case`].

mod gridded;
mod tables;
mod time_axis;
mod units;

use std::path::{Path, PathBuf};
use std::str::FromStr;

use aimaci_records::dataset::abridged;
use aimaci_records::find_files;
use aimaci_tables::Date;
use anyhow::{Context, Result, ensure};
use ndarray::{Array1, Array2, Axis};
pub(crate) use units::CO_MOLAR_MASS;
pub use units::{Reference, Unit};

use self::tables::{Reader, Readings};
use crate::calendar::{Period, parse_date};
use crate::case::{Case, Observations, Predictor, check_size, count_present, mean};
use crate::grid::{Bounds, Grid};
use crate::spread::{Correlation, Spreader};

/// Weather is smooth. The small local share keeps close stations from making it overshoot.
const WEATHER: Correlation = Correlation { length: 500.0, local_share: 0.02 };
/// A predictor's missing days repeat the day before, up to this many in a row.
const LONGEST_GAP: usize = 3;
/// The share of the training days that a rehearsal is tested on.
const REHEARSED_SHARE: f64 = 0.2;
const NETCDF_EXTENSIONS: [&str; 4] = ["nc", "nc4", "cdf", "netcdf"];

/// Files, with the column or variable to take from them.
#[derive(Clone, Debug)]
pub struct Source {
    files: Vec<PathBuf>,
    part: Option<String>,
}

impl FromStr for Source {
    type Err = String;

    fn from_str(text: &str) -> Result<Source, String> {
        let (pattern, part) = match text.rsplit_once(':').filter(|_| !Path::new(text).exists()) {
            Some((pattern, part)) => (pattern, Some(part.to_owned())),
            None => (text, None),
        };
        Ok(Source { files: find_files(&[pattern]).map_err(|error| format!("{error:#}"))?, part })
    }
}

fn named_source(text: &str) -> Result<(String, Source), String> {
    let is_plain = |name: &str| {
        (1..=64).contains(&name.len())
            && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
    };
    let (name, source) = text
        .split_once('=')
        .filter(|(name, _)| is_plain(name))
        .ok_or("a predictor is written as NAME=FILE, with a name of letters, digits and _")?;
    Ok((name.to_lowercase(), source.parse()?))
}

fn resolution(text: &str) -> Result<[f64; 2]> {
    let (lon, lat) = text.split_once(',').unwrap_or((text, text));
    Ok([lon.trim().parse()?, lat.trim().parse()?])
}

/// What goes into a case.
#[derive(Clone, Debug, clap::Args)]
pub struct Settings {
    /// Tables of CO by station and time, long or wide, or patterns of them
    #[arg(required = true, value_name = "TABLE[:COLUMN]")]
    observations: Vec<Source>,
    /// A table of the stations' names, lon and lat, for tables that lack them
    #[arg(long, value_name = "TABLE")]
    stations: Option<PathBuf>,
    /// NetCDF grids or a station table; may be repeated. The filter needs u and v, and uses emissions
    #[arg(long = "predictor", short, value_name = "NAME=FILE[:PART]", value_parser = named_source)]
    predictors: Vec<(String, Source)>,
    /// ppb, ppm, mg/m3 or ug/m3 [default: as the table says]
    #[arg(long, help_heading = "CO")]
    unit: Option<Unit>,
    /// The temperature in K that mg/m3 refers to; china is 273.15 until August 2018, then 298.15
    #[arg(long, value_name = "K", default_value = "china", help_heading = "CO")]
    reference_temperature: Reference,
    /// Daily means above this are dropped
    #[arg(long, value_name = "PPB", default_value_t = 6000.0, help_heading = "CO")]
    highest: f32,
    /// The first day of the test period; the days before it are for training
    #[arg(long, value_name = "DATE", value_parser = parse_date, help_heading = "Split")]
    test_from: Date,
    /// The first day [default: the first with data]
    #[arg(long, value_name = "DATE", value_parser = parse_date, help_heading = "Split")]
    from: Option<Date>,
    /// The last day [default: the last with data]
    #[arg(long, value_name = "DATE", value_parser = parse_date, help_heading = "Split")]
    until: Option<Date>,
    /// The share of observed cells that is kept from every method
    #[arg(long, value_name = "SHARE", default_value_t = 0.1, help_heading = "Split")]
    hold_out: f64,
    /// Fixes which cells those are
    #[arg(long, default_value_t = 0, help_heading = "Split")]
    seed: u64,
    /// Make a case to tune on: drop the test period and the held-out cells, and split the rest anew
    #[arg(long, help_heading = "Split")]
    rehearsal: bool,
    /// The size of a cell in degrees
    #[arg(long, value_name = "LON,LAT", default_value = "0.625,0.5", value_parser = resolution, help_heading = "Grid")]
    resolution: [f64; 2],
    /// The centres of the outermost cells [default: a cell beyond the stations]
    #[arg(long, value_name = "W,E,S,N", allow_hyphen_values = true, help_heading = "Grid")]
    bounds: Option<Bounds>,
    /// Days of predictors for each day's CO, that day included
    #[arg(long, value_name = "DAYS", default_value_t = 5, help_heading = "Grid")]
    history: usize,
    /// Added to the times of hourly NetCDF records before daily means are taken; 8 for China
    #[arg(
        long,
        value_name = "HOURS",
        default_value_t = 0.0,
        allow_negative_numbers = true,
        help_heading = "Grid"
    )]
    utc_offset: f64,
    #[command(flatten)]
    tables: aimaci_tables::Options,
}

impl Settings {
    /// Every file that is read.
    pub fn inputs(&self) -> Vec<&PathBuf> {
        let sources =
            self.observations.iter().chain(self.predictors.iter().map(|(_, source)| source));
        sources.flat_map(|source| &source.files).chain(&self.stations).collect()
    }
}

/// The case, and warnings of what was left out or assumed.
pub fn prepare(settings: &Settings) -> Result<(Case, Vec<String>)> {
    ensure!((0.0..=0.9).contains(&settings.hold_out), "the held-out share must be 0 to 0.9");
    ensure!(settings.highest > 0.0, "the highest CO must be above zero");
    ensure!(settings.utc_offset.abs() <= 24.0, "the offset from UTC must be within 24 hours");
    let mut reader = Reader::new(settings.stations.as_deref(), &settings.tables)?;
    let mut case = observed(settings, &mut reader)?;
    for (name, source) in &settings.predictors {
        ensure!(case.predictor(name).is_none(), "there are two predictors named {name}");
        let predictor = predictor(name, source, &case, settings, &mut reader);
        case.predictors.push(predictor.with_context(|| format!("predictor {name}"))?);
    }
    let mut warnings = reader.warnings;
    keep_days_with_predictors(&mut case, &mut warnings)?;
    case.retain_stations(|_, co| count_present(co) > 0);
    case.hold_out(settings.hold_out, settings.seed);
    case.check()?;
    if settings.rehearsal {
        let [training, _] = case.periods();
        case.shorten(training);
        case.retain_stations(|station, co| !station.held_out && count_present(co) > 0);
        case.test_from = training.date((training.days() as f64 * (1.0 - REHEARSED_SHARE)) as usize);
        case.hold_out(settings.hold_out, settings.seed.wrapping_add(1));
        case.check()?;
    }
    if case.training_days() < 365 {
        warnings.push(
            "the training period is shorter than a year, so other seasons are guessed".to_owned(),
        );
    }
    Ok((case, warnings))
}

fn read_tables(sources: &[Source], quantity: &str, reader: &mut Reader) -> Result<Readings> {
    let mut readings = Readings::default();
    for Source { files, part } in sources {
        files
            .iter()
            .try_for_each(|file| reader.read(file, quantity, part.as_deref(), &mut readings))?;
    }
    Ok(readings)
}

/// The case with its grid and its CO.
fn observed(settings: &Settings, reader: &mut Reader) -> Result<Case> {
    let mut readings = read_tables(&settings.observations, "co", reader)?;
    let stated = readings.unit.as_deref().map(Unit::from_str);
    if let (Some(given), Some(Ok(stated))) = (settings.unit, &stated) {
        ensure!(
            given == *stated,
            "--unit differs from the table's {}",
            readings.unit.unwrap_or_default()
        );
    }
    let unit = settings
        .unit
        .map(Ok)
        .or(stated)
        .context("the table does not name the unit of CO; give --unit")??;
    let all = readings.values.len();
    readings.values.retain(|value| value.2 > 0.0);
    let not_positive = all - readings.values.len();

    let span =
        readings.period().context("the tables hold no CO at any station with coordinates")?;
    let period = Period {
        first: settings.from.map_or(span.first, |first| first.max(span.first)),
        last: settings.until.map_or(span.last, |last| last.min(span.last)),
    };
    ensure!(period.days() > 0, "--from and --until leave no day of the observations, {span}");
    let places: Vec<[f64; 2]> = readings.stations.iter().map(|station| station.place).collect();
    let grid = match settings.bounds {
        Some(bounds) => Grid::within(bounds, settings.resolution),
        None => Grid::around(&places, settings.resolution),
    }?;
    check_size(&grid, period, settings.history, settings.predictors.len(), places.len())?;

    let mut co = readings.daily_means(period);
    for (mut day, date) in co.outer_iter_mut().zip(period.dates()) {
        day *= unit.ppb(settings.reference_temperature, date) as f32;
    }
    let typical = mean(co.iter().map(|co| co.ln())).exp();
    ensure!(
        typical.is_nan() || (10.0..=5e4).contains(&typical),
        "CO would typically be {typical:.2e} ppb, which no air is; check the unit"
    );
    let too_high = co.iter().filter(|&&co| co > settings.highest).count();
    co.mapv_inplace(|co| if co <= settings.highest { co } else { f32::NAN });
    if too_high > 0 {
        reader
            .warnings
            .push(format!("dropped {too_high} daily means above {} ppb", settings.highest));
    }
    if not_positive > 0 {
        reader
            .warnings
            .push(format!("dropped {not_positive} values of CO that are not above zero"));
    }

    let Settings { test_from, history, .. } = *settings;
    let mut case = Case {
        grid,
        period,
        test_from,
        history,
        stations: readings.stations,
        co,
        predictors: Vec::new(),
    };
    let outside = case.stations.iter().filter(|station| grid.cell_at(station.place).is_none());
    let outside: Vec<String> = outside.map(|station| station.name.clone()).collect();
    ensure!(outside.len() < places.len(), "no station lies on the grid, {grid}");
    if !outside.is_empty() {
        reader.warnings.push(format!("left out stations beyond the grid: {}", abridged(&outside)));
        case.retain_stations(|station, _| grid.cell_at(station.place).is_some());
    }
    Ok(case)
}

/// A predictor on the case's grid, with NaN on the days that it lacks.
fn predictor(
    name: &str,
    source: &Source,
    case: &Case,
    settings: &Settings,
    reader: &mut Reader,
) -> Result<Predictor> {
    let (grid, period) = (&case.grid, case.period.with_lead(case.history - 1));
    let extension = source.files[0].extension().unwrap_or_default();
    if NETCDF_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        let request = gridded::Request {
            name,
            variable: source.part.as_deref(),
            grid,
            period,
            utc_offset: settings.utc_offset,
        };
        return gridded::read(&source.files, &request, &mut reader.warnings);
    }
    let readings = read_tables(std::slice::from_ref(source), name, reader)?;
    check_size(grid, period, case.history, 1, readings.stations.len())?;
    let cells = readings.stations.iter().map(|station| grid.cell_at(station.place));
    let Observations { cells, values: at_sites } =
        Observations::average(&readings.daily_means(period), cells);

    // Means and departures are spread apart, or pressure would jump whenever a high station failed.
    let mut spreader = Spreader::new(grid, &cells, WEATHER)?;
    let means = at_sites.map_axis(Axis(0), |site| mean(site.iter().copied()));
    let mut usual = Array1::zeros(grid.cells());
    spreader.add_interpolated(means.view(), usual.as_slice_mut().expect("standard layout"));
    let mut values = Array2::from_elem((period.days(), grid.cells()), f32::NAN);
    for (day, mut map) in at_sites
        .outer_iter()
        .zip(values.outer_iter_mut())
        .filter(|(day, _)| count_present(*day) > 0)
    {
        map.assign(&usual);
        spreader
            .add_interpolated((&day - &means).view(), map.into_slice().expect("standard layout"));
    }
    Ok(Predictor { name: name.to_owned(), unit: readings.unit.unwrap_or_default(), values })
}

/// Bridges short gaps, and cuts the period to the days whose history every predictor covers.
fn keep_days_with_predictors(case: &mut Case, warnings: &mut Vec<String>) -> Result<()> {
    let with_lead = case.period.with_lead(case.history - 1);
    let mut covered = case.period;
    for Predictor { name, values, .. } in &mut case.predictors {
        let days = Vec::from_iter((0..values.nrows()).filter(|&day| !values[[day, 0]].is_nan()));
        let (&first, &last) = days.first().zip(days.last()).with_context(|| {
            format!("predictor {name} has no values on the grid in {with_lead}")
        })?;
        for pair in days.windows(2).filter(|pair| pair[1] > pair[0] + 1) {
            let gap =
                Period { first: with_lead.date(pair[0] + 1), last: with_lead.date(pair[1] - 1) };
            ensure!(
                gap.days() <= LONGEST_GAP,
                "predictor {name} lacks {gap}; gaps of up to {LONGEST_GAP} days are bridged"
            );
            warnings.push(format!("predictor {name} lacks {gap}, and repeats the day before"));
            let before = values.row(pair[0]).to_owned();
            (pair[0] + 1..pair[1]).for_each(|day| values.row_mut(day).assign(&before));
        }
        covered.first = covered.first.max(case.period.date(first));
        covered.last = covered.last.min(with_lead.date(last));
    }
    ensure!(covered.days() > 0, "the predictors have no {} days in common", case.history);
    if covered != case.period {
        warnings.push(format!(
            "the predictors and their history cover only {covered} of {}",
            case.period
        ));
        case.shorten(covered);
    }
    Ok(())
}
