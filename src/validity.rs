//! Which cells are accepted. The limits lie well outside any real atmosphere.

use std::fmt;
use std::ops::RangeInclusive;

use crate::Error;
use ndarray::ArrayView2;

use crate::species::{Bins, MET_NAMES, MET_UNITS, N_MET, aerosol};
use crate::step::{Column, Float, LONGEST_STEP};

const MET_LIMITS: [RangeInclusive<f64>; N_MET] =
    [100.0..=400.0, 1.0..=2e5, 1e-6..=10.0, -0.01..=0.5];
// Advection leaves small negative values, which count as zero.
const GAS_LIMITS: RangeInclusive<f64> = -0.1..=500.0;
const MASS_LIMITS: RangeInclusive<f64> = -50.0..=1e7;
const NUMBER_LIMITS: RangeInclusive<f64> = -1e10..=1e18;
/// Marks for missing data that would otherwise pass as a slightly negative number of particles.
pub(crate) const FILL_VALUES: [f64; 5] = [-999.0, -9999.0, -32767.0, -99999.0, -999999.0];
/// How far density may be from that of an ideal gas, as a factor. It catches pressure in hPa or kPa.
pub(crate) const DENSITY_TOLERANCE: f64 = 30.0;
/// J/(kg K).
pub(crate) const DRY_AIR_GAS_CONSTANT: f64 = 287.0;

/// The column that answers for a density that pressure and temperature rule out.
pub(crate) const DENSITY_COLUMN: usize = 2;

/// The values that a column accepts.
#[inline]
pub fn limits(column: Column) -> RangeInclusive<f64> {
    match column {
        Column::Met(index) => MET_LIMITS[index].clone(),
        Column::Tracer { .. } => MASS_LIMITS,
        Column::State(index) => match Bins::species(index) {
            None => GAS_LIMITS,
            Some(aerosol::NUM) => NUMBER_LIMITS,
            Some(_) => MASS_LIMITS,
        },
    }
}

#[inline]
pub(crate) fn accepts(column: Column, value: f64) -> bool {
    limits(column).contains(&value) && !FILL_VALUES.contains(&value)
}

/// A test that vectorises and that nearly every run passes.
pub(crate) fn plainly_valid<T: Float>(column: Column, values: &[T]) -> bool {
    let limits = limits(column);
    // Narrowing may round a limit outwards, so the comparison is strict; fill values are below -1.
    let (low, high) = (T::narrow(limits.start().max(-1.0)), T::narrow(*limits.end()));
    values.iter().fold(true, |valid, &value| valid & (value > low) & (value < high))
}

/// Whether the three could describe the same air.
#[inline]
pub(crate) fn density_fits(temperature: f64, pressure: f64, air_density: f64) -> bool {
    let ideal_pressure = air_density * DRY_AIR_GAS_CONSTANT * temperature;
    (pressure <= ideal_pressure * DENSITY_TOLERANCE)
        & (ideal_pressure <= pressure * DENSITY_TOLERANCE)
}

pub(crate) fn check_time_step(dt: f64) -> Result<(), Error> {
    if dt > 0.0 && dt <= LONGEST_STEP { Ok(()) } else { Err(Error::TimeStep(dt)) }
}

pub(crate) fn check_tracer_density(density: f64) -> Result<(), Error> {
    if (0.1..=30.0).contains(&density) {
        return Ok(());
    }
    Err(Error::Argument(format!("a tracer's density is {density}, outside 0.1 to 30 g/cm3")))
}

/// The first variable of a cell that cannot be right.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fault {
    /// Where it is.
    pub column: Column,
    /// What it holds.
    pub value: f64,
}

/// Checks one cell, as a step does.
pub fn check<T: Float>(met: &[T], state: &[T]) -> Result<(), Fault> {
    let columns = (0..N_MET).map(Column::Met).zip(met).chain((0..).map(Column::State).zip(state));
    for (column, value) in columns {
        if !accepts(column, value.widen()) {
            return Err(Fault { column, value: value.widen() });
        }
    }
    let air_density = met[DENSITY_COLUMN].widen();
    if density_fits(met[0].widen(), met[1].widen(), air_density) {
        Ok(())
    } else {
        Err(Fault { column: Column::Met(DENSITY_COLUMN), value: air_density })
    }
}

/// Clears `valid` for each cell that a step would reject. The arrays have a row for each column.
pub fn strike_invalid(met: ArrayView2<f32>, state: ArrayView2<f32>, valid: &mut [bool]) {
    let met_rows = (0..N_MET).map(Column::Met).zip(met.outer_iter());
    for (column, row) in met_rows.chain((0..).map(Column::State).zip(state.outer_iter())) {
        if !row.as_slice().is_some_and(|values| plainly_valid(column, values)) {
            valid
                .iter_mut()
                .zip(row)
                .for_each(|(valid, value)| *valid &= accepts(column, value.widen()));
        }
    }
    for (valid, met) in valid.iter_mut().zip(met.columns()) {
        *valid &= density_fits(met[0].widen(), met[1].widen(), met[DENSITY_COLUMN].widen());
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, unit) = match self.column {
            Column::Met(index) => (MET_NAMES[index].to_owned(), MET_UNITS[index]),
            Column::State(index) => (Bins::name(index), Bins::unit(index)),
            Column::Tracer { tracer, bin } => {
                let unit = Bins::unit(Bins::column(bin, aerosol::OIN));
                (format!("inert tracer {} in bin {}", tracer + 1, bin + 1), unit)
            }
        };
        let (value, limits) = (self.value, limits(self.column));
        write!(formatter, "{name} is {}", Brief(value))?;
        if !limits.contains(&value) {
            write!(
                formatter,
                ", outside {} to {} {unit}",
                Brief(*limits.start()),
                Brief(*limits.end())
            )
        } else if FILL_VALUES.contains(&value) {
            write!(formatter, ", a fill value")
        } else {
            write!(formatter, " {unit}, which does not fit its temperature (K) and pressure (Pa)")
        }
    }
}

/// A number without the digits that widening from single precision adds.
struct Brief(f64);

impl fmt::Display for Brief {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if (1e-4..1e6).contains(&self.0.abs()) || self.0 == 0.0 {
            write!(formatter, "{}", self.0 as f32)
        } else {
            write!(formatter, "{:.3e}", self.0)
        }
    }
}
