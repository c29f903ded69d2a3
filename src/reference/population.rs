//! The particles of one bin while gases are partitioned over them.

use super::chemistry::Moisture;
use super::crystallisation::Solids;
use crate::cell::Bin;
use crate::physics::electrolytes::{Ions, as_crystals, calcite, soluble};
use crate::physics::liquid::Liquid;
use crate::physics::water::{HOST_WATER, hysteresis_water};
use crate::species::aerosol::{CL, CO3, HYSW, NH4, NO3, WATER};
use crate::species::{MOLAR_MASS, N_GASES, N_IONS};

/// The particles of one bin.
#[derive(Clone, Copy)]
pub struct Population {
    /// µmol/kg.
    pub ions: Ions<f64>,
    /// See [`hygroscopic_volume`](crate::physics::water::hygroscopic_volume).
    pub hygroscopic_volume: f64,
    /// With the water, µm.
    pub diameter: f64,
    /// Whether the bin is on the wet branch, where no salt crystallises.
    pub wet: bool,
    /// Set if curvature lowers the water activity from the air's humidity.
    pub curved: Option<Moisture>,
    /// The factor by which curvature raises each gas over the particles.
    pub kelvin: [f64; N_GASES],
    /// `None` when the particles are solid.
    pub liquid: Option<Liquid<f64>>,
    /// The crystals that last stood in the liquid, from which the next search starts.
    pub solids: Solids,
}

impl Population {
    pub const EMPTY: Self = Population {
        ions: [0.0; N_IONS],
        hygroscopic_volume: 0.0,
        diameter: 0.0,
        wet: false,
        curved: None,
        kelvin: [1.0; N_GASES],
        liquid: None,
        solids: Solids::NONE,
    };

    /// µg/kg.
    pub fn water(&self) -> f64 {
        self.liquid.as_ref().map_or(0.0, |liquid| liquid.water)
    }

    /// Writes the species that the exchange of gases and water changes.
    pub fn store(&self, bin: &mut Bin<f64>) {
        for ion in [NO3, CL, NH4] {
            bin[ion] = self.ions[ion] * MOLAR_MASS[ion];
        }
        bin[CO3] = calcite(&self.ions) * MOLAR_MASS[CO3];
        bin[WATER] = self.water() * HOST_WATER;
        bin[HYSW] = match self.wet {
            true => hysteresis_water(&as_crystals(&soluble(&self.ions))) * HOST_WATER,
            false => 0.0,
        };
    }
}
