//! Values by station and day, from long and wide tables.

use std::collections::HashMap;
use std::path::Path;

use aimaci_records::dataset::abridged;
use aimaci_tables::{Column, Date, Options, Table};
use anyhow::{Context, Result, bail, ensure};
use ndarray::{Array2, Zip};

use crate::calendar::Period;
use crate::case::Station;

const DATE: &[&str] =
    &["date", "datetime", "date local", "timestamp", "time", "日期", "时间", "监测时间"];
const STATION: &[&str] = &[
    "station",
    "station id",
    "station code",
    "station name",
    "site",
    "site id",
    "site code",
    "site name",
    "location",
    "监测点编码",
    "站点编码",
    "站点",
    "站点名称",
    "监测点",
    "监测点名称",
    "city",
    "城市",
    "name",
    "名称",
];
const LONGITUDE: &[&str] = &["lon", "longitude", "lng", "long", "经度"];
const LATITUDE: &[&str] = &["lat", "latitude", "纬度"];
/// A column that says what each row holds.
const QUANTITY: &[&str] = &["type", "parameter", "pollutant", "污染物"];
const VALUE: &[&str] = &["value", "concentration", "浓度"];
const UNIT: &[&str] = &["unit", "units", "单位"];
const HOUR: &[&str] = &["hour", "小时"];

/// One quantity, as some tables give it.
#[derive(Default)]
pub struct Readings {
    pub stations: Vec<Station>,
    /// What the tables say, if they do.
    pub unit: Option<String>,
    /// Date, station and value. A day may have several.
    pub values: Vec<(Date, u32, f32)>,
    known: HashMap<(String, [u64; 2]), u32>,
}

impl Readings {
    pub fn period(&self) -> Option<Period> {
        let dates = || self.values.iter().map(|value| value.0);
        Some(Period { first: dates().min()?, last: dates().max()? })
    }

    /// `[days, stations]`
    pub fn daily_means(&self, period: Period) -> Array2<f32> {
        let mut sums = Array2::<f32>::zeros((period.days(), self.stations.len()));
        let mut counts = sums.clone();
        for &(date, station, value) in &self.values {
            if let Some(day) = period.day(date) {
                sums[[day, station as usize]] += value;
                counts[[day, station as usize]] += 1.0;
            }
        }
        Zip::from(&mut sums).and(&counts).for_each(|sum, count| *sum /= count);
        sums
    }

    fn station(&mut self, name: &str, place: [f64; 2]) -> u32 {
        *self.known.entry((name.to_owned(), place.map(f64::to_bits))).or_insert_with(|| {
            self.stations.push(Station { name: name.to_owned(), place, held_out: false });
            self.stations.len() as u32 - 1
        })
    }

    fn note_unit(&mut self, unit: &str, path: &Path) -> Result<()> {
        if !unit.is_empty() {
            let known = self.unit.get_or_insert_with(|| unit.to_owned());
            ensure!(known == unit, "{}: the values are in both {known} and {unit}", path.display());
        }
        Ok(())
    }

    fn push(&mut self, date: Date, station: Option<u32>, value: f64) {
        self.values.extend(
            station.filter(|_| !value.is_nan()).map(|station| (date, station, value as f32)),
        );
    }
}

/// Reads tables, and finds where their stations are.
pub struct Reader<'a> {
    options: &'a Options,
    /// The table of stations, with the place in each row.
    list: Option<(Table, Vec<Option<[f64; 2]>>)>,
    pub warnings: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(list: Option<&Path>, options: &'a Options) -> Result<Reader<'a>> {
        let mut reader = Reader { options, list: None, warnings: Vec::new() };
        if let Some(path) = list {
            let table = reader.open(path)?;
            let places = places(&table)?
                .with_context(|| format!("{} needs columns named lon and lat", path.display()))?;
            reader.list = Some((table, places));
        }
        Ok(reader)
    }

    fn open(&mut self, path: &Path) -> Result<Table> {
        let table = Table::read(path, self.options)?;
        self.warnings.extend_from_slice(table.notes());
        Ok(table)
    }

    /// Adds a table's values of `quantity`. `chosen` is the user's name for it, which must be there.
    pub fn read(
        &mut self,
        path: &Path,
        quantity: &str,
        chosen: Option<&str>,
        readings: &mut Readings,
    ) -> Result<()> {
        let table = self.open(path)?;
        let rows = rows_of(&table, chosen.unwrap_or(quantity))?;
        if let Some(units) = table.find(UNIT)? {
            rows.iter().try_for_each(|&row| readings.note_unit(units.text(row), path))?;
        }
        let (mut names, places) = (table.find(STATION)?, places(&table)?);
        let is_dated = table.find(DATE)?.is_some();
        // Before columns that are all days, the first holds the stations, whatever its name.
        if names.is_none() && !is_dated && table.heading_dates(1).is_ok_and(|days| !days.is_empty())
        {
            names = Some(table.column_at(0)?);
        }
        if names.is_none() && places.is_none() {
            return self.read_station_columns(&table, &rows, readings);
        }
        let stations = self.stations_of_rows(&table, &rows, names, places, readings)?;

        // In a table with a column a day, those come last.
        let is_day = |column: &Column| {
            column.heading().len() >= 6 && column.heading().starts_with(char::is_numeric)
        };
        if let Some(first) = table.columns().find(is_day).filter(|_| !is_dated) {
            for (column, date) in
                table.columns().skip(first.index()).zip(table.heading_dates(first.index())?)
            {
                let values = column.numbers()?;
                rows.iter()
                    .zip(&stations)
                    .for_each(|(&row, &station)| readings.push(date, station, values[row]));
            }
            return Ok(());
        }
        let (dates, mut taken) = dates(&table)?;
        for aliases in [STATION, LONGITUDE, LATITUDE, HOUR] {
            taken.extend(table.find(aliases)?.map(Column::index));
        }
        let column =
            match chosen.filter(|_| table.find(QUANTITY).is_ok_and(|kinds| kinds.is_none())) {
                Some(name) => table.column(name)?,
                None => value_column(&table, quantity, &taken)?,
            };
        readings.note_unit(column.unit().unwrap_or_default(), path)?;
        let values = column.numbers()?;
        rows.iter()
            .zip(stations)
            .for_each(|(&row, station)| readings.push(dates[row], station, values[row]));
        Ok(())
    }

    fn read_station_columns(
        &mut self,
        table: &Table,
        rows: &[usize],
        readings: &mut Readings,
    ) -> Result<()> {
        let (dates, mut taken) = dates(table)?;
        for aliases in [QUANTITY, UNIT, HOUR] {
            taken.extend(table.find(aliases)?.map(Column::index));
        }
        let columns: Vec<Column> =
            table.columns().filter(|column| !taken.contains(&column.index())).collect();
        // Brackets may hold a unit, or be part of a name.
        let spellings = [Column::heading, Column::name]
            .map(|spell| Vec::from_iter(columns.iter().copied().map(spell)));
        let (spelling, places) = self
            .locate(table, &spellings)
            .context("it has no column named station, so each column was taken for one")?;
        for ((column, name), place) in columns.iter().zip(&spellings[spelling]).zip(places) {
            let Some(place) = place else { continue };
            if *name != column.heading() {
                readings.note_unit(column.unit().unwrap_or_default(), table.path())?;
            }
            let (station, values) = (readings.station(name, place), column.numbers()?);
            rows.iter().for_each(|&row| readings.push(dates[row], Some(station), values[row]));
        }
        Ok(())
    }

    fn stations_of_rows(
        &mut self,
        table: &Table,
        rows: &[usize],
        names: Option<Column>,
        places: Option<Vec<Option<[f64; 2]>>>,
        readings: &mut Readings,
    ) -> Result<Vec<Option<u32>>> {
        // Stations repeat in every day's rows, so each is looked up once.
        let (mut distinct, mut seen) = (Vec::new(), HashMap::new());
        let index_of = |&row: &usize| {
            let (name, place) = (
                names.map_or("", |names| names.text(row)),
                places.as_ref().and_then(|places| places[row]),
            );
            *seen.entry((name, place.map(|place| place.map(f64::to_bits)))).or_insert_with(|| {
                distinct.push((name, place));
                distinct.len() - 1
            })
        };
        let indices: Vec<usize> = rows.iter().map(index_of).collect();
        let (names, mut found): (Vec<&str>, Vec<_>) = distinct.into_iter().unzip();
        if places.is_none() {
            found = self.locate(table, std::slice::from_ref(&names))?.1;
        } else {
            self.warn_of_lost(table, &names, &found);
        }
        let stations: Vec<_> = names
            .iter()
            .zip(found)
            .map(|(name, place)| Some(readings.station(name, place?)))
            .collect();
        Ok(indices.into_iter().map(|index| stations[index]).collect())
    }

    /// The places of some stations, by whichever spelling and column of the list finds the most.
    fn locate(
        &mut self,
        table: &Table,
        spellings: &[Vec<&str>],
    ) -> Result<(usize, Vec<Option<[f64; 2]>>)> {
        let path = table.path().display();
        let (list, places) = self.list.as_ref().with_context(|| {
            format!("{path} has no columns named lon and lat, so give a table of the stations with --stations")
        })?;
        let mut best: Option<(usize, usize, Column, Vec<Vec<usize>>)> = None;
        // A tie goes to the column that is named for stations, and not to one of row numbers.
        for column in list.find(STATION)?.into_iter().chain(list.columns()) {
            let mut rows_by_name = HashMap::<_, Vec<usize>>::new();
            column.texts().enumerate().filter(|(_, name)| !name.is_empty()).for_each(
                |(row, name)| rows_by_name.entry(name.to_lowercase()).or_default().push(row),
            );
            for (spelling, names) in spellings.iter().enumerate() {
                let rows = Vec::from_iter(names.iter().map(|name| {
                    rows_by_name.get(&name.to_lowercase()).cloned().unwrap_or_default()
                }));
                let count = rows.iter().filter(|rows| !rows.is_empty()).count();
                if count > best.as_ref().map_or(0, |best| best.0) {
                    best = Some((count, spelling, column, rows));
                }
            }
        }
        let Some((_, spelling, column, rows)) = best else {
            let names = Vec::from_iter(spellings[0].iter().map(|&name| name.to_owned()));
            bail!(
                "{path}: none of its stations ({}) is in {}",
                abridged(&names),
                list.path().display()
            );
        };
        let place =
            |rows: &Vec<usize>| match rows.iter().find(|&&row| places[row] != places[rows[0]]) {
                Some(&row) => {
                    Err(column.error(row, "names a station that an earlier line puts elsewhere"))
                }
                None => Ok(rows.first().and_then(|&row| places[row])),
            };
        let found = rows.iter().map(place).collect::<Result<Vec<_>>>()?;
        self.warn_of_lost(table, &spellings[spelling], &found);
        Ok((spelling, found))
    }

    fn warn_of_lost(&mut self, table: &Table, names: &[&str], places: &[Option<[f64; 2]>]) {
        let lost = names.iter().zip(places).filter(|(_, place)| place.is_none());
        let lost: Vec<String> = lost.map(|(name, _)| format!("`{name}`")).collect();
        if !lost.is_empty() {
            self.warnings.push(format!(
                "{}: left out stations without coordinates: {}",
                table.path().display(),
                abridged(&lost)
            ));
        }
    }
}

/// The rows that hold a quantity: all, unless a column says what each holds.
fn rows_of(table: &Table, quantity: &str) -> Result<Vec<usize>> {
    let Some(kinds) = table.find(QUANTITY)? else { return Ok((0..table.rows()).collect()) };
    let rows = Vec::from_iter(
        (0..table.rows()).filter(|&row| kinds.text(row).eq_ignore_ascii_case(quantity)),
    );
    ensure!(
        !rows.is_empty(),
        kinds.error(0, format!("is not `{quantity}`, nor is any row; choose rows as FILE:NAME"))
    );
    Ok(rows)
}

/// The longitude and latitude in each row, if the table has such columns.
fn places(table: &Table) -> Result<Option<Vec<Option<[f64; 2]>>>> {
    let (Some(lon), Some(lat)) = (table.find(LONGITUDE)?, table.find(LATITUDE)?) else {
        return Ok(None);
    };
    let degrees = |column: Column, most: f64| {
        let values = column.numbers()?;
        match values.iter().position(|value| value.abs() > most) {
            Some(row) => Err(column.error(row, format!("is beyond {most} degrees"))),
            None => Ok(values),
        }
    };
    let pairs = degrees(lon, 360.0)?.into_iter().zip(degrees(lat, 90.0)?);
    Ok(Some(pairs.map(|(lon, lat)| (!(lon + lat).is_nan()).then_some([lon, lat])).collect()))
}

/// The date of each row, and the columns that it takes up.
fn dates(table: &Table) -> Result<(Vec<Date>, Vec<usize>)> {
    let parts =
        [["year", "年"], ["month", "月"], ["day", "日"]].map(|aliases| table.find(&aliases));
    let named = table.find(DATE)?;
    if let (None, [Ok(Some(year)), Ok(Some(month)), Ok(Some(day))]) = (named, &parts) {
        let date = |row: usize| {
            let text = [year, month, day].map(|column| column.text(row)).join("-");
            crate::calendar::parse_date(&text)
                .map_err(|_| day.error(row, format!("gives {text}, which is not a date")))
        };
        return Ok((
            (0..table.rows()).map(date).collect::<Result<_>>()?,
            vec![year.index(), month.index(), day.index()],
        ));
    }
    let column = named.map_or_else(|| table.column_at(0), Ok)?;
    let dates = column.dates();
    let dates = if named.is_some() {
        dates?
    } else {
        dates.context("no column is named date, so the first was taken for it")?
    };
    Ok((dates, vec![column.index()]))
}

/// The column named for the quantity, or else the only numbers that have no other use.
fn value_column<'t>(table: &'t Table, quantity: &str, taken: &[usize]) -> Result<Column<'t>> {
    if let Some(column) = table.find(&[&[quantity], VALUE].concat())? {
        return Ok(column);
    }
    let numeric = Vec::from_iter(
        table.columns().filter(|column| !taken.contains(&column.index()) && column.is_numeric()),
    );
    match numeric[..] {
        [only] => Ok(only),
        [] => bail!("{} has no column of values", table.path().display()),
        _ => bail!(
            "{0}: {quantity} could be any of {1}; choose one as {0}:COLUMN",
            table.path().display(),
            abridged(&Vec::from_iter(numeric.iter().map(|column| column.heading().to_owned())))
        ),
    }
}
