//! CO from the units of monitoring networks to ppb.

use std::str::FromStr;

use aimaci_records::normalised_unit;
use aimaci_tables::Date;
use anyhow::{Context, Result, bail};

/// In g/mol.
pub const CO_MOLAR_MASS: f64 = 28.01;
/// In J/(mol K).
const GAS_CONSTANT: f64 = 8.314_462_618;
/// In Pa.
const REFERENCE_PRESSURE: f64 = 101_325.0;
/// China's network reports at 0 °C before this day, and at 25 °C from it on.
const CHINA_CHANGE: Date = Date::from_ymd_opt(2018, 9, 1).expect("a date");

/// A unit of CO.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    /// A mole fraction of this many ppb.
    Ppb(f64),
    /// This many mg in a cubic metre of air at the reference state.
    Milligrams(f64),
}

impl FromStr for Unit {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Unit> {
        Ok(match &*normalised_unit(text).replace([' ', '·'], "") {
            "ppb" | "ppbv" | "nmol/mol" | "partsperbillion" | "parts/billion" => Unit::Ppb(1.0),
            "ppm" | "ppmv" | "umol/mol" | "partspermillion" | "parts/million" => Unit::Ppb(1e3),
            "mg/m3" | "mgm-3" | "mgm3" | "毫克/立方米" => Unit::Milligrams(1.0),
            "ug/m3" | "ugm-3" | "ugm3" | "微克/立方米" => Unit::Milligrams(1e-3),
            _ => bail!("`{text}` is not a unit of CO; use ppb, ppm, mg/m3 or ug/m3"),
        })
    }
}

/// The temperature of the air that a mass concentration refers to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reference {
    /// That of China's network on the day.
    China,
    /// Always this, in K.
    Fixed(f64),
}

impl FromStr for Reference {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Reference> {
        if text.eq_ignore_ascii_case("china") {
            return Ok(Reference::China);
        }
        let kelvin = text.parse().ok().filter(|kelvin| (200.0..=350.0).contains(kelvin));
        kelvin.map(Reference::Fixed).context("give `china`, or a temperature in K such as 293.15")
    }
}

impl Unit {
    /// What one of this unit is in ppb, in a report of this date.
    pub fn ppb(self, reference: Reference, date: Date) -> f64 {
        let kelvin = match reference {
            Reference::China if date < CHINA_CHANGE => 273.15,
            Reference::China => 298.15,
            Reference::Fixed(kelvin) => kelvin,
        };
        match self {
            Unit::Ppb(size) => size,
            Unit::Milligrams(size) => {
                size * 1e6 * GAS_CONSTANT * kelvin / (REFERENCE_PRESSURE * CO_MOLAR_MASS)
            }
        }
    }
}
