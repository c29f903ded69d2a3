//! The particles of one bin while gases are partitioned over them.

use super::crystallisation::Solids;
use super::phase::Liquid;
use crate::cell::Bin;
use crate::physics::electrolytes::{Ions, as_crystals, calcite, ions, soluble};
use crate::physics::water::{Hydration, hygroscopic_volume, hysteresis_water};
use crate::species::aerosol::{CO3, HYSW, WATER};
use crate::species::{CONDENSED, MOLAR_MASS, N_GASES, N_IONS};

/// The particles of one bin. Amounts are in µmol/kg.
#[derive(Clone, Copy)]
pub struct Population {
    pub ions: Ions<f64>,
    /// See [`hygroscopic_volume`].
    pub hygroscopic_volume: f64,
    /// The rate at which each gas arrives, 1/s.
    pub rates: [f64; N_GASES],
    /// Whether the bin is on the wet branch, where no salt crystallises.
    pub wet: bool,
    /// The water activity in the particles, and its table if curvature sets it apart from the air's.
    pub curved: Option<(f64, Hydration<f64>)>,
    /// The factor by which curvature raises each gas over the particles.
    pub kelvin: [f64; N_GASES],
    /// `None` when the particles are solid.
    pub liquid: Option<Liquid>,
    /// The salts that last stood in the liquid, from which the next search starts.
    pub solids: Solids,
}

impl Population {
    pub const EMPTY: Self = Population {
        ions: [0.0; N_IONS],
        hygroscopic_volume: 0.0,
        rates: [0.0; N_GASES],
        wet: false,
        curved: None,
        kelvin: [1.0; N_GASES],
        liquid: None,
        solids: Solids::NONE,
    };

    /// Takes the composition of a bin.
    pub fn load(&mut self, bin: &Bin<f64>) {
        self.ions = ions(bin);
        self.hygroscopic_volume = hygroscopic_volume(bin);
    }

    /// Writes the ions that partitioning changes.
    pub fn store_ions(&self, bin: &mut Bin<f64>) {
        for ion in CONDENSED {
            bin[ion] = self.ions[ion] * MOLAR_MASS[ion];
        }
        bin[CO3] = calcite(&self.ions) * MOLAR_MASS[CO3];
    }

    /// Writes `water` and `hysw`.
    pub fn store_water(&self, bin: &mut Bin<f64>) {
        bin[WATER] = self.liquid.as_ref().map_or(0.0, |liquid| liquid.water);
        bin[HYSW] =
            if self.wet { hysteresis_water(&as_crystals(&soluble(&self.ions))) } else { 0.0 };
    }
}
