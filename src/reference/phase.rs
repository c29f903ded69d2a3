//! Whether a bin is solid, partly dissolved or liquid, and how much water it holds.

use super::chemistry::{Chemistry, Moisture};
use super::crystallisation::Solids;
use super::population::Population;
use crate::cell::Bin;
use crate::physics::electrolytes::{Ions, as_crystals, ions, soluble};
use crate::physics::liquid::Liquid;
use crate::physics::particles::{GAS_MOLAR_VOLUME, Kelvin, Particles, dry_mass, dry_volume};
use crate::physics::solubility::{MOST_MINERAL, holds_sulfuric_acid, mineral_mass};
use crate::physics::water::{
    Hydration, PRESENT, hygroscopic_volume, hysteresis_water, must_crystallise, was_wet,
};
use crate::species::aerosol::{CA, HYSW};

/// Less water than this, µg/kg, is none. It is far below a host's floor, and safe to divide by.
const LEAST_WATER: f64 = 1e-30;

/// What decides how much water a bin's solutes are dissolved in.
pub struct Solvent<'a> {
    pub hydration: &'a Hydration<f64>,
    pub hygroscopic_volume: f64,
}

impl Solvent<'_> {
    /// The solution of these ions, with the water on the insoluble matter, if there is any water.
    #[inline]
    pub fn dissolve(&self, ions: Ions<f64>) -> Option<Liquid<f64>> {
        let insoluble_water = self.hygroscopic_volume * self.hydration.per_volume;
        Some(Liquid::new(ions, self.hydration, insoluble_water))
            .filter(|liquid| liquid.water > LEAST_WATER)
    }
}

/// Takes a bin's composition, puts it on the wet or the dry branch for the step, and finds its
/// phase, its size and the effects of its curvature.
pub fn choose_branch(
    chemistry: &Chemistry,
    population: &mut Population,
    bin: &Bin<f64>,
    mut particles: Particles<f64>,
) {
    let ions = ions(bin);
    let crystals = as_crystals(&soluble(&ions));
    let came_wet = was_wet(bin[HYSW], hysteresis_water(&crystals));
    particles.volume = dry_volume(bin);
    population.ions = ions;
    population.hygroscopic_volume = hygroscopic_volume(bin);
    population.curved = None;
    let settle = |population: &mut Population, activity: f64| {
        population.wet = came_wet && !must_crystallise(activity, &ions, &crystals);
        update(chemistry, population);
        population.diameter = particles.wet_diameter(population.water());
        Kelvin::new(&chemistry.air, activity, population.diameter)
    };

    let humidity = chemistry.air.relative_humidity;
    let mut kelvin = settle(population, humidity);
    let activity = kelvin.water_activity(humidity);
    if population.liquid.is_some() && activity < humidity {
        population.curved = Some(Moisture::new(&chemistry.air, activity));
        kelvin = settle(population, activity);
    }

    let liquid = population.liquid.is_some();
    population.kelvin = GAS_MOLAR_VOLUME.map(|size| if liquid { kelvin.factor(size) } else { 1.0 });
    if liquid && !population.wet && population.solids.are_none() {
        population.wet = mineral_mass(bin, &ions) <= MOST_MINERAL * dry_mass(bin);
    }
}

/// Finds the phase of a bin whose ions have changed, on the branch that it is on.
pub fn update(chemistry: &Chemistry, population: &mut Population) {
    let Population { ions, hygroscopic_volume, wet, curved, liquid, solids, .. } = population;
    let Moisture { activity, hydration, deliquescence } =
        curved.as_ref().unwrap_or(&chemistry.moisture);
    let solvent = Solvent { hydration, hygroscopic_volume: *hygroscopic_volume };
    let soluble = soluble(ions);
    if *wet {
        *solids = Solids::NONE;
        *liquid = solvent.dissolve(soluble);
        return;
    }

    let crystals = as_crystals(&soluble);
    let all_salts = crystals.iter().sum::<f64>() + ions[CA] - soluble[CA];
    let deliquesces = || {
        !must_crystallise(*activity, ions, &crystals)
            && deliquescence.begins(&crystals, all_salts * PRESENT)
    };
    *liquid = match holds_sulfuric_acid(ions) || deliquesces() {
        true => solids.equilibrate(chemistry, &solvent, &soluble, &crystals, all_salts),
        false => None,
    };
}
