//! Whether a bin is solid, partly dissolved or liquid, and how much water it holds.

use super::chemistry::Chemistry;
use super::crystallisation::Solids;
use super::deliquescence::mutual_humidity;
use super::population::Population;
use crate::cell::Bin;
use crate::physics::activity::Mixture;
use crate::physics::electrolytes::{
    Electrolytes, Ions, as_crystals, calcite, in_solution, soluble,
};
use crate::physics::particles::GAS_MOLAR_VOLUME;
use crate::physics::particles::{Kelvin, Particles, WATER_MOLAR_VOLUME, dry_mass, dry_volume};
use crate::physics::water::{Hydration, PRESENT, hysteresis_water, must_crystallise, was_wet};
use crate::species::MOLAR_MASS;
use crate::species::aerosol::{CA, CO3, HYSW, MSA, NA, NH4, OIN, SO4};

/// Curvature is taken to change the water activity only if it would do so by this share.
const KELVIN_THRESHOLD: f64 = 0.01;
/// A bin with a larger share of mineral solids in its dry mass never joins the wet branch.
const MOST_MINERAL: f64 = 0.3;

/// The liquid in a bin.
#[derive(Clone, Copy)]
pub struct Liquid {
    /// What is dissolved, µmol/kg.
    pub ions: Ions<f64>,
    /// µg/kg.
    pub water: f64,
    pub mixture: Mixture<f64>,
}

impl Liquid {
    /// The solution of these ions, with the water on the insoluble matter.
    pub fn new(ions: Ions<f64>, hydration: &Hydration<f64>, hygroscopic_volume: f64) -> Self {
        let electrolytes = in_solution(&ions);
        let water = hydration.water(&electrolytes, hygroscopic_volume);
        Liquid { ions, water, mixture: Mixture::of(&electrolytes) }
    }
}

/// Puts a bin on the wet or the dry branch for the step, and finds its phase and the effects of its
/// curvature. Returns its wet diameter, µm.
pub fn choose_branch(
    chemistry: &Chemistry,
    population: &mut Population,
    bin: &Bin<f64>,
    mut particles: Particles<f64>,
) -> f64 {
    let humidity = chemistry.air.relative_humidity;
    let ions = population.ions;
    let crystals = as_crystals(&soluble(&ions));
    let came_wet = was_wet(bin[HYSW], hysteresis_water(&crystals));
    particles.volume = dry_volume(bin);
    let settle = |population: &mut Population, activity: f64| {
        population.wet = came_wet && !must_crystallise(activity, &ions, &crystals);
        update(chemistry, population);
        let water = population.liquid.as_ref().map_or(0.0, |liquid| liquid.water);
        let diameter = particles.wet_diameter(water);
        (diameter, Kelvin::new(&chemistry.air, activity, diameter))
    };

    population.curved = None;
    let (mut diameter, mut kelvin) = settle(population, humidity);
    let activity = humidity / kelvin.factor(WATER_MOLAR_VOLUME);
    if population.liquid.is_some() && activity < humidity * (1.0 - KELVIN_THRESHOLD) {
        population.curved = Some((activity, Hydration::at(activity)));
        (diameter, kelvin) = settle(population, activity);
    }

    let liquid = population.liquid.is_some();
    population.kelvin = GAS_MOLAR_VOLUME.map(|size| if liquid { kelvin.factor(size) } else { 1.0 });
    if liquid && !population.wet && population.solids.are_none() {
        let gypsum = ions[CA].min(ions[SO4]) * (MOLAR_MASS[CA] + MOLAR_MASS[SO4]);
        let calcite = calcite(&ions) * (MOLAR_MASS[CA] + MOLAR_MASS[CO3]);
        population.wet = bin[OIN] + gypsum + calcite <= MOST_MINERAL * dry_mass(bin);
    }
    diameter
}

/// Finds the phase of a bin whose ions have changed, on the branch that it is on.
pub fn update(chemistry: &Chemistry, population: &mut Population) {
    let Population { ions, hygroscopic_volume, wet, curved, liquid, solids, .. } = population;
    let (activity, hydration) = match curved {
        Some((activity, hydration)) => (*activity, &*hydration),
        None => (chemistry.air.relative_humidity, &chemistry.hydration),
    };
    let soluble = soluble(ions);
    *liquid = if *wet {
        *solids = Solids::NONE;
        Some(Liquid::new(soluble, hydration, *hygroscopic_volume))
    } else {
        let crystals = as_crystals(&soluble);
        let all_salts = crystals.iter().sum::<f64>() + ions[CA] - soluble[CA];
        if is_solid(chemistry, activity, ions, &crystals, all_salts) {
            None
        } else {
            solids.equilibrate(
                chemistry,
                hydration,
                *hygroscopic_volume,
                &soluble,
                &crystals,
                all_salts,
            )
        }
    }
    .filter(|liquid| liquid.water > 0.0);
}

/// Whether the air is too dry for any liquid in a bin on the dry branch.
fn is_solid(
    chemistry: &Chemistry,
    activity: f64,
    ions: &Ions<f64>,
    crystals: &Electrolytes<f64>,
    all_salts: f64,
) -> bool {
    let holds_sulfuric_acid = ions[NH4] + ions[NA] + 2.0 * ions[CA] < ions[SO4] + 0.5 * ions[MSA];
    !holds_sulfuric_acid
        && (must_crystallise(activity, ions, crystals)
            || activity < mutual_humidity(crystals, all_salts * PRESENT, chemistry.air.temperature))
}
