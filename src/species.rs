//! The columns of a cell: names, units, molar masses and conserved families, as in WRF-Chem's MOSAIC.

use serde::{Deserialize, Serialize};

/// Names of the meteorological columns.
pub const MET_NAMES: [&str; 4] = ["temperature", "pressure", "air_density", "qvapor"];
/// Units of the meteorological columns. The density is that of moist air.
pub const MET_UNITS: [&str; 4] = ["K", "Pa", "kg m-3", "kg kg-1"];
/// The number of meteorological columns.
pub const N_MET: usize = MET_NAMES.len();

/// Names of the gases, which are the first columns of the state, in ppmv. `sulf` is H2SO4.
pub const GAS_NAMES: [&str; 5] = ["sulf", "hno3", "hcl", "nh3", "msa"];
/// The number of gases.
pub const N_GASES: usize = GAS_NAMES.len();

/// Names of the species of one bin, in µg/kg except `num`, which is in 1/kg.
pub const BIN_NAMES: [&str; 14] = [
    "so4", "no3", "cl", "msa", "co3", "nh4", "na", "ca", "oin", "oc", "bc", "hysw", "water", "num",
];
/// The number of species in one bin.
pub const N_PER_BIN: usize = BIN_NAMES.len();
/// The number of dry species, which lead each bin.
pub const N_DRY: usize = 11;
/// The number of species with a molar mass, which lead each bin.
pub const N_IONS: usize = 8;
/// The most bins that a cell can have.
pub const MAX_BINS: usize = 8;
/// The most state columns that a cell can have.
pub const MAX_STATE: usize = N_GASES + MAX_BINS * N_PER_BIN;

/// Positions among the gases.
#[allow(missing_docs)]
pub mod gas {
    pub const H2SO4: usize = 0;
    pub const HNO3: usize = 1;
    pub const HCL: usize = 2;
    pub const NH3: usize = 3;
    pub const MSA: usize = 4;
}

/// Positions within a bin.
#[allow(missing_docs)]
pub mod aerosol {
    pub const SO4: usize = 0;
    pub const NO3: usize = 1;
    pub const CL: usize = 2;
    pub const MSA: usize = 3;
    pub const CO3: usize = 4;
    pub const NH4: usize = 5;
    pub const NA: usize = 6;
    pub const CA: usize = 7;
    /// Other inorganic matter, such as dust.
    pub const OIN: usize = 8;
    pub const OC: usize = 9;
    pub const BC: usize = 10;
    /// The water that a bin on the wet branch would hold at 60 % RH; zero on the dry branch.
    pub const HYSW: usize = 11;
    pub const WATER: usize = 12;
    pub const NUM: usize = 13;
}

/// The aerosol species that each gas condenses to, mole for mole.
pub const CONDENSED: [usize; N_GASES] =
    [aerosol::SO4, aerosol::NO3, aerosol::CL, aerosol::NH4, aerosol::MSA];

/// The conserved families: a species summed over bins, with its gas if it has one.
pub const FAMILIES: [(usize, Option<usize>); 10] = [
    (aerosol::SO4, Some(gas::H2SO4)),
    (aerosol::NO3, Some(gas::HNO3)),
    (aerosol::CL, Some(gas::HCL)),
    (aerosol::NH4, Some(gas::NH3)),
    (aerosol::MSA, Some(gas::MSA)),
    (aerosol::NA, None),
    (aerosol::CA, None),
    (aerosol::OIN, None),
    (aerosol::OC, None),
    (aerosol::BC, None),
];

/// Molar masses of the ions, g/mol.
pub const MOLAR_MASS: [f64; N_IONS] = [96.066, 62.007, 35.45, 96.109, 60.007, 18.042, 22.99, 40.08];
/// Densities of the dry species, g/cm³.
pub const DENSITY: [f64; N_DRY] = [1.8, 1.8, 2.2, 1.8, 2.6, 1.8, 2.2, 2.6, 2.6, 1.0, 1.7];
/// Molar mass of air, g/mol.
pub const AIR_MOLAR_MASS: f64 = 28.966;
/// µmol per kg of air in one ppmv.
pub const MICROMOLES_PER_PPMV: f64 = 1000.0 / AIR_MOLAR_MASS;

/// The lowest dry diameter of the first bin, µm.
const SMALLEST_DIAMETER: f64 = 0.0390625;

/// The size bins of a cell: 4 or 8, evenly spaced in log dry diameter from 0.0390625 to 10 µm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "usize", try_from = "usize")]
pub enum Bins {
    /// Each bin spans a factor of 4.
    #[default]
    Four,
    /// Each bin spans a factor of 2.
    Eight,
}

impl Bins {
    /// The layout with this many bins, if there is one.
    pub fn with_count(count: usize) -> Option<Bins> {
        [Bins::Four, Bins::Eight].into_iter().find(|bins| bins.count() == count)
    }

    /// The number of bins.
    #[inline(always)]
    pub const fn count(self) -> usize {
        match self {
            Bins::Four => 4,
            Bins::Eight => 8,
        }
    }

    /// The lower dry diameter of a bin in µm; `edge(count())` is the top of the last bin.
    #[inline(always)]
    pub const fn edge(self, bin: usize) -> f64 {
        SMALLEST_DIAMETER * (1u32 << (bin * (MAX_BINS / self.count()))) as f64
    }

    /// The number of state columns: 61 for 4 bins.
    #[inline(always)]
    pub const fn n_state(self) -> usize {
        N_GASES + self.count() * N_PER_BIN
    }

    /// The state column of a species in a bin.
    #[inline(always)]
    pub const fn column(bin: usize, species: usize) -> usize {
        N_GASES + bin * N_PER_BIN + species
    }

    /// The species that a state column holds, or `None` for a gas.
    #[inline(always)]
    pub fn species(column: usize) -> Option<usize> {
        Some(column.checked_sub(N_GASES)? % N_PER_BIN)
    }

    /// The name of a state column, such as `so4_a01`.
    pub fn name(column: usize) -> String {
        match Bins::species(column) {
            None => GAS_NAMES[column].to_owned(),
            Some(species) => {
                let bin = (column - N_GASES) / N_PER_BIN;
                format!("{}_a{:02}", BIN_NAMES[species], bin + 1)
            }
        }
    }

    /// The unit of a state column.
    pub fn unit(column: usize) -> &'static str {
        match Bins::species(column) {
            None => "ppmv",
            Some(aerosol::NUM) => "kg-1",
            Some(_) => "ug kg-1",
        }
    }

    /// The names of all state columns, in order.
    pub fn names(self) -> Vec<String> {
        (0..self.n_state()).map(Bins::name).collect()
    }
}

impl From<Bins> for usize {
    fn from(bins: Bins) -> usize {
        bins.count()
    }
}

impl TryFrom<usize> for Bins {
    type Error = String;

    fn try_from(count: usize) -> Result<Bins, String> {
        Bins::with_count(count).ok_or_else(|| format!("there must be 4 or 8 bins, not {count}"))
    }
}
