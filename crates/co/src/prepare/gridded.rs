//! A NetCDF variable on any regular grid of longitude and latitude, as daily means on ours.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use aimaci_records::dataset::{Dataset, abridged, in_file, text};
use aimaci_records::packing::Packing;
use aimaci_tables::Date;
use aimaci_tables::chrono::NaiveDateTime;
use anyhow::{Context, Result, bail, ensure};
use ndarray::{Array1, Array2};
use netcdf::Variable;

use super::time_axis::{self, Cadence};
use crate::calendar::Period;
use crate::case::Predictor;
use crate::grid::Grid;

/// Of a coordinate, and of the part of one record that covers our grid.
const MOST_VALUES: usize = 1 << 27;
/// Several records are read at once only up to this many values: 512 MiB.
const BLOCK_VALUES: usize = 1 << 26;

/// What to take from some files.
pub struct Request<'a> {
    pub name: &'a str,
    /// The user's choice of variable.
    pub variable: Option<&'a str>,
    pub grid: &'a Grid,
    pub period: Period,
    pub utc_offset: f64,
}

/// The predictor, with NaN on the days that the files lack.
pub fn read(files: &[PathBuf], request: &Request, warnings: &mut Vec<String>) -> Result<Predictor> {
    let times_in = |path: &PathBuf| {
        in_file(path, || {
            let dataset = Dataset::open(path)?;
            let Some((_, axis)) = Axes::of(&dataset, &choose(&dataset, request)?)?.time else {
                ensure!(
                    files.len() == 1,
                    "it is one of several files, but has no dimension of time"
                );
                return Ok(vec![NaiveDateTime::from(request.period.first)]);
            };
            time_axis::times(&axis)
        })
    };
    let times = files.iter().map(times_in).collect::<Result<Vec<_>>>()?;
    let cadence = Cadence::of(times.concat())?;
    if !matches!(cadence, Cadence::Hourly | Cadence::Daily) {
        warnings.push(format!("predictor {} is taken as {cadence:?}", request.name).to_lowercase());
    }
    let wanted = cadence.start(request.period.first)..=request.period.last;

    let mut units = Vec::new();
    let mut values = Array2::<f32>::zeros((request.period.days(), request.grid.cells()));
    let mut days_of = BTreeMap::<Date, Vec<usize>>::new();
    request
        .period
        .dates()
        .enumerate()
        .for_each(|(day, date)| days_of.entry(cadence.start(date)).or_default().push(day));
    let mut counts = vec![0.0; request.period.days()];
    for (path, times) in files.iter().zip(times) {
        in_file(path, || {
            let dataset = Dataset::open(path)?;
            let variable = choose(&dataset, request)?;
            units.push(text(variable.attribute("units"))?.unwrap_or_default());
            ensure!(
                units.last() == units.first(),
                "its unit is not {}, as in the first file",
                units[0]
            );
            let regridder =
                Regridder::new(&Axes::of(&dataset, &variable)?, &variable, request.grid)?;
            let starts = Vec::from_iter(
                times.iter().map(|&time| cadence.start_of_record(time, request.utc_offset)),
            );
            let records = Vec::from_iter(
                (0..starts.len()).filter(|&record| wanted.contains(&starts[record])),
            );
            regridder.read(&variable, &records, |record, map| {
                for &day in &days_of[&starts[record]] {
                    values.row_mut(day).scaled_add(1.0, &map);
                    counts[day] += 1.0;
                }
            })
        })?;
    }
    values.outer_iter_mut().zip(counts).for_each(|(mut map, count)| map /= count);
    Ok(Predictor { name: request.name.to_owned(), unit: units.swap_remove(0), values })
}

/// The variable that the user names, or that of the predictor's name, or the only map.
fn choose<'d>(dataset: &'d Dataset, request: &Request) -> Result<Variable<'d>> {
    let name = request.variable.unwrap_or(request.name);
    if dataset.has(name) {
        return dataset.variable(name);
    }
    let mut maps = Vec::from_iter(
        dataset.file.variables().filter(|variable| Axes::of(dataset, variable).is_ok()),
    );
    let names = abridged(&Vec::from_iter(maps.iter().map(Variable::name)));
    match maps.len() {
        0 => bail!("no variable lies on coordinates of longitude and latitude"),
        1 if request.variable.is_none() => Ok(maps.remove(0)),
        _ => bail!("there is no variable {name}; choose from {names} as FILE:VARIABLE"),
    }
}

/// The coordinates of a variable, each with its place among the dimensions.
struct Axes<'d> {
    /// Longitude, then latitude.
    space: [(usize, Variable<'d>); 2],
    time: Option<(usize, Variable<'d>)>,
}

impl<'d> Axes<'d> {
    fn of(dataset: &'d Dataset, variable: &Variable) -> Result<Axes<'d>> {
        let (mut lon, mut lat, mut time) = (None, None, None);
        for (index, dimension) in variable.dimensions().iter().enumerate() {
            let name = dimension.name();
            let spans_it =
                |axis: &Variable| matches!(axis.dimensions(), [only] if only.name() == name);
            let axis = dataset.file.variable(&name).filter(spans_it);
            let unit = text(axis.as_ref().and_then(|axis| axis.attribute("units")))?
                .unwrap_or_default()
                .to_lowercase();
            ensure!(
                (1..=MOST_VALUES).contains(&dimension.len()),
                "dimension {name} is empty or too long"
            );
            let role = match &*name.to_lowercase() {
                name if ["lon", "longitude"].contains(&name) || unit.ends_with("_east") => &mut lon,
                name if ["lat", "latitude"].contains(&name) || unit.ends_with("_north") => &mut lat,
                _ if unit.contains(" since ") => &mut time,
                _ if dimension.len() == 1 => continue,
                _ => bail!(
                    "dimension {name} of {} is not longitude, latitude or time in a unit such as `days since 2015-01-01`",
                    variable.name()
                ),
            };
            *role = axis.map(|axis| (index, axis));
        }
        let (lon, lat) = lon.zip(lat).with_context(|| {
            format!("{} has no coordinates of longitude and latitude", variable.name())
        })?;
        Ok(Axes { space: [lon, lat], time })
    }
}

/// For each of our columns or rows, the file's that it draws on, and how much.
type Shares = Vec<Vec<(usize, f64)>>;

struct Regridder {
    packing: Packing,
    /// The part of a record that is needed.
    window: Vec<Range<usize>>,
    /// The dimensions of longitude and latitude.
    space: [usize; 2],
    time: Option<usize>,
    /// Records that share their storage chunks are read together, so that each is inflated once.
    block: usize,
    /// By longitude and latitude, with indices counted from the window's corner.
    shares: [Shares; 2],
    grid: Grid,
}

impl Regridder {
    fn new(axes: &Axes, variable: &Variable, grid: &Grid) -> Result<Regridder> {
        let mut window = vec![0..1; variable.dimensions().len()];
        let mut all_shares = [Shares::new(), Shares::new()];
        for (axis, (dimension, coordinate)) in axes.space.iter().enumerate() {
            let packing = Packing::of(coordinate)?;
            let positions =
                coordinate.get_values(..)?.into_iter().map(|stored| packing.unpack(stored));
            all_shares[axis] = shares(positions.collect(), grid, axis)?;
            let indices = || all_shares[axis].iter().flatten().map(|share| share.0);
            window[*dimension] = indices().min().unwrap_or(0)..indices().max().unwrap_or(0) + 1;
        }
        let size: usize = window.iter().map(Range::len).product();
        ensure!(size <= MOST_VALUES, "a map has over {MOST_VALUES} values");
        let space = axes.space.each_ref().map(|axis| axis.0);
        for (shares, dimension) in all_shares.iter_mut().zip(space) {
            shares.iter_mut().flatten().for_each(|share| share.0 -= window[dimension].start);
        }
        let time = axes.time.as_ref().map(|time| time.0);
        let chunk = variable.chunking()?.zip(time).map_or(1, |(lengths, time)| lengths[time]);
        Ok(Regridder {
            packing: Packing::of(variable)?,
            window,
            space,
            time,
            block: chunk.min(BLOCK_VALUES / size).max(1),
            shares: all_shares,
            grid: *grid,
        })
    }

    /// Gives `take` each of some records, which are in order, on our grid.
    fn read(
        &self,
        variable: &Variable,
        records: &[usize],
        mut take: impl FnMut(usize, Array1<f32>),
    ) -> Result<()> {
        for block in records.chunk_by(|one, next| one / self.block == next / self.block) {
            let mut window = self.window.clone();
            if let Some(time) = self.time {
                window[time] = block[0]..block[block.len() - 1] + 1;
            }
            let stride =
                |dimension: usize| window[dimension + 1..].iter().map(Range::len).product();
            let mut values: Vec<f64> = variable.get_values(&window[..])?;
            values.iter_mut().for_each(|value| *value = self.packing.unpack(*value));
            for &record in block {
                let first = (record - block[0]) * self.time.map_or(0, stride);
                let map = self.regrid(&values[first..], self.space.map(stride));
                take(
                    record,
                    map.with_context(|| format!("record {} of {}", record + 1, variable.name()))?,
                );
            }
        }
        Ok(())
    }

    /// `across` and `up` are how far apart neighbours are stored.
    fn regrid(&self, values: &[f64], [across, up]: [usize; 2]) -> Result<Array1<f32>> {
        let mut map = Vec::with_capacity(self.grid.cells());
        for rows in &self.shares[1] {
            for columns in &self.shares[0] {
                let (mut sum, mut total) = (0.0, 0.0);
                for (row, height) in rows {
                    for (column, width) in columns {
                        let value = values[row * up + column * across];
                        if value.is_finite() {
                            sum += height * width * value;
                            total += height * width;
                        }
                    }
                }
                if total == 0.0 {
                    let [lon, lat] = self.grid.centre(map.len());
                    bail!("there is no value near {lat}° N, {lon}° E; fill the gaps first");
                }
                map.push((sum / total) as f32);
            }
        }
        Ok(map.into())
    }
}

/// Finer cells are averaged by their overlap, which keeps the total of a flux. Coarser ones are
/// interpolated linearly.
fn shares(positions: Vec<f64>, grid: &Grid, axis: usize) -> Result<Shares> {
    let (name, centres, step) =
        (["longitudes", "latitudes"][axis], grid.centres(axis), grid.step[axis]);
    let western = (centres[0] + centres[centres.len() - 1]) / 2.0 - 180.0;
    let near_ours = |position: f64| {
        if axis == 0 { western + (position - western).rem_euclid(360.0) } else { position }
    };
    let mut points: Vec<(usize, f64)> = positions.into_iter().map(near_ours).enumerate().collect();
    points.sort_by(|one, other| one.1.total_cmp(&other.1));
    points.dedup_by_key(|point| point.1);
    ensure!(
        points.len() > 1 && points.iter().all(|point| point.1.is_finite()),
        "it needs two or more {name}, all finite"
    );
    let mut gaps: Vec<f64> = points.windows(2).map(|pair| pair[1].1 - pair[0].1).collect();
    gaps.sort_by(f64::total_cmp);
    let spacing = gaps[(gaps.len() - 1) / 2];

    let reach = if spacing < step { (spacing + step) / 2.0 } else { spacing };
    let of = |&centre: &f64| {
        let [first, end] =
            [-reach, reach].map(|side| points.partition_point(|point| point.1 < centre + side));
        let share = |&(index, position): &(usize, f64)| {
            (index, (reach - (position - centre).abs()).min(spacing))
        };
        ensure!(
            points[first..end]
                .iter()
                .any(|point| (point.1 - centre).abs() <= 0.501 * spacing.max(step)),
            "its {name}, {} to {}, do not reach the grid's {centre}; set the grid with --bounds",
            points[0].1,
            points[points.len() - 1].1
        );
        Ok(points[first..end].iter().map(share).filter(|share| share.1 > 0.0).collect())
    };
    centres.iter().map(of).collect()
}
