//! The number and size of the particles in a bin.
//!
//! Volumes of aerosol are in nL per kg of air, which is µg/kg over g/cm³, so that water's mass is
//! also its volume. Volumes of single particles are in µm³, and diameters in µm.

use std::f64::consts::PI;

use super::air::{Air, GAS_CONSTANT};
use crate::cell::{Bin, State};
use crate::real::Real;
use crate::species::aerosol::NUM;
use crate::species::{Bins, DENSITY, MAX_BINS, MOLAR_MASS, N_DRY, N_GASES, N_IONS};

/// µm³ in one nL.
pub const CUBIC_MICRONS_PER_NANOLITRE: f64 = 1e6;
/// Molar volume of water, cm³/mol.
pub const WATER_MOLAR_VOLUME: f64 = 18.0;
/// Partial molar volumes of the gases in solution, cm³/mol.
pub const GAS_MOLAR_VOLUME: [f64; N_GASES] = [51.83, 31.45, 20.96, 24.03, 53.33];

/// Every bin is measured as if it also held this volume of particles of its central size, nL/kg.
/// That gives an empty bin a size, and is far below the 1e-16 floor of WRF-Chem's fields.
const TRACE_VOLUME: f64 = 1e-20;
/// The smallest and largest diameters that are ever reported, µm.
const DIAMETER_LIMITS: (f64, f64) = (1e-3, 300.0);

/// The rounded molar masses by which MOSAIC sizes its particles, g/mol.
const SIZING_MOLAR_MASS: [f64; N_IONS] = [96.0, 62.0, 35.5, 95.0, 60.0, 18.0, 23.0, 40.0];
/// The hydrogen ions that each ion needs to be neutral. They count at 1 g/mol and 1 g/cm³.
const HYDROGEN: [f64; N_IONS] = [2.0, 1.0, 1.0, 1.0, 2.0, -1.0, -1.0, -2.0];
/// The dry volume that each species adds, nL/µg.
pub const SPECIFIC_VOLUME: [f64; N_DRY] = weights(DENSITY);
/// The dry mass that each species adds, µg/µg.
pub const SPECIFIC_MASS: [f64; N_DRY] = weights([1.0; N_DRY]);

const fn weights(density: [f64; N_DRY]) -> [f64; N_DRY] {
    let mut weights = [0.0; N_DRY];
    let mut species = 0;
    while species < N_DRY {
        weights[species] = if species < N_IONS {
            (SIZING_MOLAR_MASS[species] / density[species] + HYDROGEN[species])
                / MOLAR_MASS[species]
        } else {
            1.0 / density[species]
        };
        species += 1;
    }
    weights
}

#[inline(always)]
fn weighted_sum<R: Real>(bin: &Bin<R>, weights: &[f64; N_DRY]) -> R {
    let mut sum = bin[0] * weights[0];
    for species in 1..N_DRY {
        sum = bin[species].fma(R::of(weights[species]), sum);
    }
    sum
}

/// The dry volume of a bin with its hydrogen ions, nL/kg.
#[inline(always)]
pub fn dry_volume<R: Real>(bin: &Bin<R>) -> R {
    weighted_sum(bin, &SPECIFIC_VOLUME)
}

/// The dry mass of a bin with its hydrogen ions, µg/kg.
#[inline(always)]
pub fn dry_mass<R: Real>(bin: &Bin<R>) -> R {
    weighted_sum(bin, &SPECIFIC_MASS)
}

/// The volume of a sphere of this diameter.
#[inline(always)]
pub const fn sphere_volume(diameter: f64) -> f64 {
    PI / 6.0 * diameter * diameter * diameter
}

/// The dry volume of a particle at the lower edge of a bin, µm³.
#[inline(always)]
pub const fn edge_volume(bins: Bins, bin: usize) -> f64 {
    sphere_volume(bins.edge(bin))
}

/// The particles of one bin, taken to be all of one size.
#[derive(Clone, Copy, Debug)]
pub struct Particles<R> {
    /// Dry, nL/kg. Set it anew to follow growth at constant number.
    pub volume: R,
    /// 1/kg.
    pub number: R,
    /// The number of particles in [`TRACE_VOLUME`].
    trace_number: f64,
}

impl<R: Real> Particles<R> {
    /// Particles of this dry volume, with the number clipped so that their dry diameter lies
    /// within the bin. A bin without mass therefore has no particles.
    #[inline(always)]
    pub fn new(bins: Bins, bin: usize, volume: R, number: R) -> Self {
        let (smallest, largest) = (edge_volume(bins, bin), edge_volume(bins, bin + 1));
        let trace_number = TRACE_VOLUME * CUBIC_MICRONS_PER_NANOLITRE / (smallest * largest).sqrt();
        Particles { volume, number, trace_number }.clipped(smallest, largest)
    }

    /// The same volume, with the number clipped so that a dry particle lies between two volumes.
    #[inline(always)]
    pub fn clipped(self, smallest: f64, largest: f64) -> Self {
        let most = self.volume * (CUBIC_MICRONS_PER_NANOLITRE / smallest);
        let fewest = self.volume * (CUBIC_MICRONS_PER_NANOLITRE / largest);
        Particles { number: self.number.min(most).max(fewest), ..self }
    }

    /// The particles of every bin of a cell, with their numbers clipped.
    #[inline(always)]
    pub fn of(state: &State<R>) -> [Self; MAX_BINS] {
        let zero = R::of(0.0);
        let mut all = [Particles { volume: zero, number: zero, trace_number: 1.0 }; MAX_BINS];
        for bin in 0..state.bins.count() {
            let species = &state.aerosol[bin];
            all[bin] = Particles::new(state.bins, bin, dry_volume(species), species[NUM]);
        }
        all
    }

    /// The volume of one particle when the bin holds `water` µg/kg, µm³.
    #[inline(always)]
    pub fn wet_particle_volume(&self, water: R) -> R {
        self.share_of(self.volume + water)
    }

    /// The dry volume of one particle, µm³.
    #[inline(always)]
    pub fn dry_particle_volume(&self) -> R {
        self.share_of(self.volume)
    }

    /// The diameter when the bin holds `water` µg/kg, µm.
    #[inline(always)]
    pub fn wet_diameter(&self, water: R) -> R {
        (self.wet_particle_volume(water) * (6.0 / PI)).cbrt()
    }

    /// The dry diameter, µm. An empty bin has that of its geometric centre.
    #[inline(always)]
    pub fn dry_diameter(&self) -> R {
        (self.dry_particle_volume() * (6.0 / PI)).cbrt()
    }

    /// The mass of one particle when the bin's is `mass` µg/kg, pg. An empty bin's have 2 g/cm³.
    #[inline(always)]
    pub fn particle_mass(&self, mass: R) -> R {
        self.share_of(mass + TRACE_VOLUME)
    }

    /// One particle's part of a volume in nL/kg, in µm³; or of a mass in µg/kg, in pg.
    #[inline(always)]
    fn share_of(&self, amount: R) -> R {
        let number = self.number + self.trace_number;
        // The upper limit comes before the division so that the gradient stays finite too.
        let amount = ((amount + TRACE_VOLUME) * CUBIC_MICRONS_PER_NANOLITRE)
            .min(number * sphere_volume(DIAMETER_LIMITS.1));
        (amount / number).at_least(sphere_volume(DIAMETER_LIMITS.0))
    }
}

/// The Kelvin effect on one droplet.
#[derive(Clone, Copy, Debug)]
pub struct Kelvin<R> {
    /// 4σ / (R T D), mol/cm³.
    exponent: R,
}

impl<R: Real> Kelvin<R> {
    /// The effect at this wet diameter in µm.
    ///
    /// The surface tension is WRF-Chem's, which adds that of pure water in N/m to the solutes'
    /// part in mN/m. It is therefore far too low in dilute droplets.
    #[inline(always)]
    pub fn new(air: &Air<R>, water_activity: R, wet_diameter: R) -> Self {
        let surface_tension = water_activity.complement() * 49.0 + 0.074;
        Kelvin {
            exponent: surface_tension * (4e-3 / GAS_CONSTANT) / (air.temperature * wet_diameter),
        }
    }

    /// The water activity in the droplet. MOSAIC ignores a change of less than one per cent.
    #[inline(always)]
    pub fn water_activity(&self, humidity: R) -> R {
        let activity = humidity / self.factor(WATER_MOLAR_VOLUME);
        R::select(activity.below(humidity * 0.99), activity, humidity)
    }

    /// The factor by which curvature raises the vapour pressure of a substance with this molar
    /// volume: [`WATER_MOLAR_VOLUME`] or one of [`GAS_MOLAR_VOLUME`].
    #[inline(always)]
    pub fn factor(&self, molar_volume: f64) -> R {
        // The exponent is below 0.14 within the bins, where this series is good to 2e-5.
        (self.exponent * molar_volume).polynomial(&[1.0, 1.0, 1.0 / 2.0, 1.0 / 6.0])
    }
}
