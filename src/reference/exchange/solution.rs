//! The surface of a solution, whose pH ties the three gases together.
//!
//! Over a step the activity coefficients are held, and the water follows the salt. Given the
//! acidity, each ion's implicit step is then linear, which leaves one equation: the charge balance.

use super::{
    AMMONIUM, CHLORIDE, EQUILIBRIUM, GASES, IONS, NITRATE, Response, Triple, positive_root,
};
use crate::physics::electrolytes::{free_acid, in_solution, is_sulfate_rich, salt, soluble};
use crate::physics::equilibria::protons;
use crate::reference::chemistry::Chemistry;
use crate::reference::phase::Liquid;
use crate::reference::population::Population;
use crate::species::aerosol::SO4;

/// The range in which the molality of H+ is sought.
const ACIDITY_RANGE: (f64, f64) = (1e-30, 1e20);
const MOST_ITERATIONS: usize = 60;

/// The acid that a sulfate-rich solution holds as H+ and HSO4-.
#[derive(Clone, Copy)]
struct Buffer {
    /// mg/kg.
    water: f64,
    /// µmol/kg.
    sulfate: f64,
    /// mol/kg.
    dissociation: f64,
    /// The molality of H+ at the start of the step.
    acidity: f64,
}

impl Buffer {
    /// The acid gained on reaching this molality of H+, and its derivative by the logarithm of that.
    fn gain(&self, acidity: f64) -> (f64, f64) {
        let per_total = (acidity + self.dissociation).recip();
        let free = self.sulfate * self.dissociation * per_total;
        let chord = self.water + free / (self.acidity + self.dissociation);
        (chord * (acidity - self.acidity), acidity * (self.water + free * per_total))
    }
}

/// A bin that holds liquid.
#[derive(Clone, Copy)]
pub struct Solution {
    /// The ions that can leave, µmol/kg.
    amounts: Triple,
    /// The gas at the surface per amount of its ion, when H+ is one molal.
    volatility: Triple,
    /// The relative gain in water per µmol/kg of salt.
    swelling: f64,
    /// `None` if the solution is sulfate-poor. It then gains no acid, so its fluxes fix its pH.
    buffer: Option<Buffer>,
    /// Whether NH4NO3 or NH4Cl stands in the liquid as a solid.
    saturated: bool,
    /// The latest estimate of the molality of H+, over the factor by which the water has grown.
    acidity: f64,
}

impl Solution {
    pub fn new(chemistry: &Chemistry, population: &Population, liquid: &Liquid) -> Self {
        let (solutions, mixture) = (&chemistry.solutions, &liquid.mixture);
        let water = liquid.water * 1e-3;
        let rich = is_sulfate_rich(&liquid.ions);
        let nitric = chemistry.nitric_acid.ln_in(mixture);
        let hydrochloric = nitric - solutions.nitric_over_hydrochloric.ln_in(mixture);
        let ammonia = if rich {
            solutions.ammonium_over_proton.ln_in(mixture)
        } else {
            solutions.ammonium_nitrate.ln_in(mixture) - nitric
        };
        let constants = &solutions.constants;
        let logarithms = [
            constants.nitric + nitric,
            constants.hydrochloric + hydrochloric,
            constants.ammonia + ammonia,
        ];
        let mut volatility: Triple = std::array::from_fn(|row| {
            logarithms[row].exp() * population.kelvin[GASES[row]] / water
        });

        let mut amounts = IONS.map(|ion| liquid.ions[ion].min(population.ions[ion]));
        let mut full_water = liquid.water;
        let mut depth = 1.0;
        if !population.solids.are_none() {
            for row in 0..3 {
                let total = population.ions[IONS[row]];
                if total > 0.0 {
                    volatility[row] *= amounts[row] / total;
                    amounts[row] = total;
                }
            }
            full_water = chemistry
                .hydration
                .water(&in_solution(&soluble(&population.ions)), population.hygroscopic_volume);
        }
        if rich {
            depth = (free_acid(&population.ions) / free_acid(&liquid.ions)).max(1.0);
        }
        let buffer = rich.then(|| {
            let dissociation = solutions.dissociation(mixture);
            let sulfate = liquid.ions[SO4];
            let acidity = protons(free_acid(&liquid.ions) / water, sulfate / water, dissociation);
            Buffer { water: water * depth, sulfate: sulfate * depth, dissociation, acidity }
        });
        let salt = amounts[NITRATE] + amounts[CHLORIDE];
        let own = &chemistry.hydration.per_electrolyte;
        let chloride = if salt > 0.0 { amounts[CHLORIDE] / salt } else { 0.0 };
        let own = own[salt::NH4NO3] * (1.0 - chloride) + own[salt::NH4CL] * chloride;
        let swelling = if rich { 0.0 } else { (own / full_water).min(0.999 / salt) };
        let saturated = population.solids.are_volatile();
        Solution { amounts, volatility, swelling, buffer, saturated, acidity: 1.0 }
    }

    /// Whether a gas is condensing. As in WRF-Chem, a solution from which all three would evaporate
    /// counts as settled.
    pub fn is_active(&mut self, rates: &Triple, gases: &Triple) -> bool {
        let [nitric, hydrochloric, ammonia]: Triple =
            std::array::from_fn(|row| self.volatility[row] * self.amounts[row]);
        let acidity = match &self.buffer {
            Some(buffer) => buffer.acidity,
            None => positive_root(
                rates[NITRATE] * nitric + rates[CHLORIDE] * hydrochloric,
                rates[AMMONIUM] * gases[AMMONIUM]
                    - rates[NITRATE] * gases[NITRATE]
                    - rates[CHLORIDE] * gases[CHLORIDE],
                rates[AMMONIUM] * ammonia,
            ),
        };
        // `max` also replaces the 0/0 of a solution that has nothing to exchange.
        self.acidity = f64::min(ACIDITY_RANGE.1, acidity.max(ACIDITY_RANGE.0));
        let surface = [nitric * self.acidity, hydrochloric * self.acidity, ammonia / self.acidity];
        (0..3).any(|row| {
            surface[row] < gases[row] * (1.0 - EQUILIBRIUM)
                || self.saturated && surface[row] > gases[row] * (1.0 + EQUILIBRIUM)
        })
    }

    pub(super) fn respond(&mut self, exposure: &Triple, gases: &Triple) -> Response {
        let arriving: Triple = std::array::from_fn(|row| exposure[row] * gases[row]);
        let escape: Triple = std::array::from_fn(|row| exposure[row] * self.volatility[row]);
        let (mut low, mut high) = ACIDITY_RANGE;
        let mut iterations = 0;
        loop {
            let acidity = self.acidity;
            // For each ion: the share of its supply that stays, its uptake, and the change in that
            // per unit of the logarithm of its volatility.
            let step = |row: usize, turnover: f64| {
                let stays = (1.0 + turnover).recip();
                let uptake = (arriving[row] - turnover * self.amounts[row]) * stays;
                (stays, uptake, (self.amounts[row] + arriving[row]) * stays * turnover * stays)
            };
            let (nitrate_stays, nitrate, nitrate_give) = step(NITRATE, escape[NITRATE] * acidity);
            let (chloride_stays, chloride, chloride_give) =
                step(CHLORIDE, escape[CHLORIDE] * acidity);
            let (salt, salt_give) = (nitrate + chloride, nitrate_give + chloride_give);
            let per_water = (1.0 + self.swelling * salt).recip();
            let (ammonium_stays, ammonium, mut ammonium_give) =
                step(AMMONIUM, escape[AMMONIUM] * per_water * per_water / acidity);
            let (acid, acid_give) = self.buffer.map_or((0.0, 0.0), |buffer| buffer.gain(acidity));

            let imbalance = salt - ammonium - acid;
            let dilution = 2.0 * self.swelling * per_water;
            if dilution * salt_give > 1.0 {
                // Far from the root, only the ammonium that the anions hold gives a safe slope.
                ammonium_give = ammonium_give.min((self.amounts[AMMONIUM] + salt).max(0.0));
            }
            let feedback = 1.0 - dilution * ammonium_give;
            let slope = (salt_give * feedback + ammonium_give + acid_give)
                .max(1e-6 * salt_give)
                .max(f64::MIN_POSITIVE);
            let shift = imbalance / slope;

            iterations += 1;
            if imbalance > 0.0 {
                low = acidity
            } else {
                high = acidity
            }
            if shift.abs() < 0.1 || iterations == MOST_ITERATIONS || high < 1.001 * low {
                let shift = shift.clamp(-0.1, 0.1);
                self.acidity *= 1.0 + shift;
                let direct =
                    [exposure[NITRATE] * nitrate_stays, exposure[CHLORIDE] * chloride_stays];
                let push = [
                    direct[0] * feedback,
                    direct[1] * feedback,
                    -exposure[AMMONIUM] * ammonium_stays,
                ];
                let mut response = Response::default();
                for (row, give) in [
                    (NITRATE, nitrate_give),
                    (CHLORIDE, chloride_give),
                    (AMMONIUM, salt_give + acid_give),
                ] {
                    let share = -give / slope;
                    response.slopes[row] = push.map(|push| share * push);
                }
                for acid in [NITRATE, CHLORIDE] {
                    response.slopes[acid][acid] += direct[acid];
                    response.slopes[AMMONIUM][acid] += direct[acid];
                }
                response.uptake = [
                    nitrate - nitrate_give * shift,
                    chloride - chloride_give * shift,
                    salt - acid - (salt_give + acid_give) * shift,
                ];
                return response;
            }
            let size = shift.abs().min(1e3);
            let factor = 1.0 + size * (1.0 + 0.5 * size);
            let next = if shift > 0.0 { acidity * factor } else { acidity / factor };
            self.acidity = if low < next && next < high && iterations < 12 {
                next
            } else {
                (low * high).sqrt()
            };
        }
    }
}
