//! Turns a `units` attribute into a conversion to the library's unit.

use aimaci::species::{AIR_MOLAR_MASS, Bins, N_GASES, aerosol};

/// g/mol of H2SO4, HNO3, HCl, NH3 and MSA, for files that give gases by mass.
const GAS_MOLAR_MASS: [f64; N_GASES] = [98.079, 63.013, 36.461, 17.031, 96.106];

/// What a variable measures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    Temperature,
    /// WRF's potential temperature less 300 K, to which no offset may be added.
    TemperatureDifference,
    Pressure,
    Density,
    Vapour,
    Duration,
    Length,
    Gas(usize),
    AerosolMass,
    AerosolNumber,
    /// Taken as it is stored, whatever its unit.
    Plain,
}

/// The library's value is `scale * value + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conversion {
    pub scale: f64,
    pub offset: f64,
    /// The result is per m³, and is still to be divided by the density of dry air.
    pub per_volume: bool,
}

impl Conversion {
    pub const NONE: Conversion = Conversion { scale: 1.0, offset: 0.0, per_volume: false };
}

impl Quantity {
    pub const MET: [Quantity; 4] =
        [Quantity::Temperature, Quantity::Pressure, Quantity::Density, Quantity::Vapour];

    pub fn of_state(column: usize) -> Quantity {
        match Bins::species(column) {
            None => Quantity::Gas(column),
            Some(aerosol::NUM) => Quantity::AerosolNumber,
            Some(_) => Quantity::AerosolMass,
        }
    }

    /// Units to suggest in a message.
    pub fn examples(self) -> &'static str {
        match self {
            Quantity::Temperature => "K or degC",
            Quantity::TemperatureDifference => "K",
            Quantity::Pressure => "Pa or hPa",
            Quantity::Density => "kg m-3 or g cm-3",
            Quantity::Vapour => "kg kg-1 or g kg-1",
            Quantity::Duration => "s, min or h",
            Quantity::Length => "m or km",
            Quantity::Gas(_) => "ppmv, ppbv or mol mol-1",
            Quantity::AerosolMass => "ug kg-1, kg kg-1 or ug m-3",
            Quantity::AerosolNumber => "kg-1 or cm-3",
            Quantity::Plain => "any unit",
        }
    }

    /// The conversion from `unit`, if that is a known unit of this quantity.
    pub fn conversion_from(self, unit: &str) -> Option<Conversion> {
        let unit = normalised(unit);
        let scaled = |scale| Some(Conversion { scale, ..Conversion::NONE });
        match (self, unit.as_str()) {
            (Quantity::Plain, _) | (Quantity::Vapour, "1") => scaled(1.0),
            (Quantity::Temperature | Quantity::TemperatureDifference, unit) => {
                let prefixes = ["degrees", "degree", "deg", "°"];
                let scale = prefixes.iter().find_map(|prefix| unit.strip_prefix(prefix));
                match scale.unwrap_or(unit).trim() {
                    "k" | "kelvin" => scaled(1.0),
                    "c" | "celsius" if self == Quantity::Temperature => {
                        Some(Conversion { offset: 273.15, ..Conversion::NONE })
                    }
                    _ => None,
                }
            }
            (Quantity::Pressure, "pa" | "pascal" | "pascals" | "n m-2" | "n/m2") => scaled(1.0),
            (Quantity::Pressure, "hpa" | "mb" | "mbar" | "millibar" | "millibars") => scaled(100.0),
            (Quantity::Pressure, "kpa") => scaled(1e3),
            (Quantity::Pressure, "bar") => scaled(1e5),
            (Quantity::Pressure, "atm") => scaled(101_325.0),
            (Quantity::Duration, "s" | "sec" | "second" | "seconds") => scaled(1.0),
            (Quantity::Duration, "min" | "minute" | "minutes") => scaled(60.0),
            (Quantity::Duration, "h" | "hr" | "hour" | "hours") => scaled(3600.0),
            (Quantity::Length, "m" | "meter" | "meters" | "metre" | "metres") => scaled(1.0),
            (Quantity::Length, "km") => scaled(1e3),
            (Quantity::Gas(_), "ppmv" | "ppm" | "1e-6") => scaled(1.0),
            (Quantity::Gas(_), "ppbv" | "ppb" | "1e-9") => scaled(1e-3),
            (Quantity::Gas(_), "pptv" | "ppt" | "1e-12") => scaled(1e-6),
            (Quantity::Gas(_), "v/v" | "vmr") => scaled(1e6),
            (_, unit) => self.conversion_from_ratio(unit),
        }
    }

    fn conversion_from_ratio(self, unit: &str) -> Option<Conversion> {
        use Measure::{Count, Mass, Moles, Volume};
        let (above, below) = split_ratio(unit)?;
        let ((above, above_size), (below, below_size)) = (measure(above)?, measure(&below)?);
        let scale = match (self, above, below) {
            (Quantity::Density, Mass, Volume) | (Quantity::Vapour, Mass, Mass) => 1.0,
            (Quantity::Gas(_), Moles, Moles) => 1e6,
            (Quantity::Gas(gas), Mass, Mass | Volume) => 1e6 * AIR_MOLAR_MASS / GAS_MOLAR_MASS[gas],
            (Quantity::AerosolMass, Mass, Mass | Volume) => 1e9,
            (Quantity::AerosolNumber, Count, Mass | Volume) => 1.0,
            _ => return None,
        };
        Some(Conversion {
            scale: scale * above_size / below_size,
            offset: 0.0,
            per_volume: below == Volume && self != Quantity::Density,
        })
    }
}

/// Lower case, with one spelling of powers and of "micro", and without "dry air".
pub fn normalised(unit: &str) -> String {
    let replacements = [
        ("µ", "u"),
        ("μ", "u"),
        // What is left of a "µ" that was saved in Latin-1.
        ("\u{fffd}g", "ug"),
        ("⁻", "-"),
        ("¹", "1"),
        ("³", "3"),
        ("**", ""),
        ("^", ""),
        ("{", ""),
        ("}", ""),
        ("_", " "),
        (".", " "),
        (" per ", "/"),
        ("-dry", " dry"),
        ("-air", " air"),
    ];
    let unit =
        replacements.iter().fold(unit.to_lowercase(), |unit, (old, new)| unit.replace(old, new));
    let words = unit.split_whitespace().filter(|word| !["dry", "air", "dryair"].contains(word));
    words.collect::<Vec<_>>().join(" ")
}

/// `ug/m3` and `ug m-3` both give `ug` and `m3`.
fn split_ratio(unit: &str) -> Option<(&str, String)> {
    if let Some((above, below)) = unit.split_once('/') {
        return Some((above.trim(), below.trim().to_owned()));
    }
    let (above, inverse) = unit.rsplit_once(' ').unwrap_or(("", unit));
    match inverse.split_once('-')? {
        (below, "1") => Some((above, below.to_owned())),
        (below, power) => Some((above, format!("{below}{power}"))),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Measure {
    Mass,
    Moles,
    Volume,
    Count,
}

/// What a word measures, and its size in kg, mol or m³.
fn measure(word: &str) -> Option<(Measure, f64)> {
    Some(match word {
        "kg" => (Measure::Mass, 1.0),
        "g" => (Measure::Mass, 1e-3),
        "mg" => (Measure::Mass, 1e-6),
        "ug" => (Measure::Mass, 1e-9),
        "ng" => (Measure::Mass, 1e-12),
        "mol" | "mole" => (Measure::Moles, 1.0),
        "umol" => (Measure::Moles, 1e-6),
        "nmol" => (Measure::Moles, 1e-9),
        "pmol" => (Measure::Moles, 1e-12),
        "m3" => (Measure::Volume, 1.0),
        "cm3" => (Measure::Volume, 1e-6),
        "" | "1" | "#" | "number" | "particles" => (Measure::Count, 1.0),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::Quantity::*;

    #[test]
    fn known_spellings_convert() {
        let cases = [
            (AerosolMass, "ug/kg-dryair", 1.0, false),
            (AerosolMass, "µg kg⁻¹", 1.0, false),
            (AerosolMass, "kg kg**-1", 1e9, false),
            (AerosolMass, "ug m^-3", 1.0, true),
            (AerosolNumber, "#/kg-dryair", 1.0, false),
            (AerosolNumber, " /kg-dryair", 1.0, false),
            (AerosolNumber, "kg-1", 1.0, false),
            (AerosolNumber, "# cm-3", 1e6, true),
            (Gas(1), "ppbV", 1e-3, false),
            (Gas(1), "mol mol-1 dry", 1e6, false),
            (Gas(3), "ug/kg", 28.966 / 17.031 * 1e-3, false),
            (Density, "Kg m-3", 1.0, false),
            (Density, "g/cm3", 1e3, false),
            (Vapour, "g/kg", 1e-3, false),
            (Pressure, "hPa", 100.0, false),
            (Duration, "minutes", 60.0, false),
        ];
        for (quantity, unit, scale, per_volume) in cases {
            let conversion = quantity.conversion_from(unit).expect(unit);
            assert!((conversion.scale / scale - 1.0).abs() < 1e-15, "{unit}");
            assert_eq!(conversion.per_volume, per_volume, "{unit}");
        }
        assert_eq!(Temperature.conversion_from("degrees_Celsius").unwrap().offset, 273.15);
    }

    #[test]
    fn units_of_another_quantity_are_unknown() {
        let cases = [
            (AerosolMass, "ppmv"),
            (AerosolMass, "kg-1"),
            (AerosolMass, "kg m-2"),
            (AerosolNumber, "ug/kg"),
            (Vapour, "%"),
            (Gas(0), "1"),
            (Pressure, "K"),
            (TemperatureDifference, "degC"),
        ];
        for (quantity, unit) in cases {
            assert_eq!(quantity.conversion_from(unit), None, "{unit}");
        }
    }
}
