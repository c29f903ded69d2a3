//! The surface of a solution, whose pH ties the three gases together.
//!
//! Over a step the activity coefficients are held, and the water follows the salt. Given the
//! acidity, each ion's implicit step is then linear, which leaves one equation: the charge balance.

use super::lag::Pace;
use super::surface::Response;
use super::{AMMONIUM, CHLORIDE, GASES, IONS, NITRATE, Triple};
use crate::physics::electrolytes::{Ions, free_acid, is_sulfate_rich, salt};
use crate::physics::inner_step::EQUILIBRIUM;
use crate::physics::liquid::Liquid;
use crate::reference::chemistry::Chemistry;
use crate::reference::population::Population;
use crate::species::aerosol::SO4;

/// The range in which the molality of H+ is sought.
const ACIDITY_RANGE: (f64, f64) = (1e-30, 1e20);
/// The largest share of the acidity by which the last, linear correction may change it.
const TOLERANCE: f64 = 0.2;
/// After this many of Newton's steps the acidity is found by bisection, which takes at most 17.
const NEWTON_STEPS: usize = 12;
/// The share of its ions that a liquid may exchange before its activities are found again.
const MOST_DRIFT: f64 = 0.02;

/// A bin that holds liquid.
#[derive(Clone, Copy)]
pub struct Solution {
    /// The bin's volatile ions, dissolved or not.
    amounts: Triple,
    /// The share of each that is dissolved.
    dissolved: Triple,
    /// The gas at the surface per amount of its ion, when H+ is one molal.
    volatility: Triple,
    /// The relative gain in water per amount of nitrate or chloride.
    swelling: f64,
    /// `None` if the solution is sulfate-poor. It then gains no acid, so its fluxes fix its pH.
    buffer: Option<Buffer>,
    /// How much more may be exchanged before the surface is out of date.
    leeway: f64,
    /// The latest estimate of the molality of H+, over the factor by which the water has grown.
    acidity: f64,
}

impl Solution {
    #[inline]
    pub fn new(chemistry: &Chemistry, population: &Population, liquid: &Liquid<f64>) -> Self {
        let rich = is_sulfate_rich(&liquid.ions);
        let amounts = IONS.map(|ion| population.ions[ion]);
        let per_molality = chemistry.solutions.volatilities(&liquid.mixture, rich);
        // Crystals replace what the liquid loses, so all of an ion counts, at a lower volatility.
        let dissolved = IONS.map(|ion| population.solids.dissolved_share(ion, liquid));
        let per_water = 1000.0 / liquid.water;
        let volatility = std::array::from_fn(|kind| {
            per_molality[kind] * population.kelvin[GASES[kind]] * dissolved[kind] * per_water
        });

        let own_water = &chemistry.moisture.hydration.per_electrolyte;
        let solid_water = population.solids.present().map(|(salt, solid)| solid * own_water[salt]);
        let all_water = liquid.water + solid_water.sum::<f64>();
        let anions = amounts[NITRATE] + amounts[CHLORIDE];
        let chloride = if anions > 0.0 { amounts[CHLORIDE] / anions } else { 0.0 };
        let [nitrate_water, chloride_water] =
            if rich { [salt::HNO3, salt::HCL] } else { [salt::NH4NO3, salt::NH4CL] }
                .map(|salt| own_water[salt]);
        let salt_water = nitrate_water * (1.0 - chloride) + chloride_water * chloride;
        Solution {
            amounts,
            dissolved,
            volatility,
            // Some water must be left when all the salt has gone.
            swelling: (salt_water / all_water).min(0.999 / anions),
            buffer: rich.then(|| Buffer::new(chemistry, population, liquid)),
            leeway: if rich { 0.0 } else { MOST_DRIFT * liquid.ions.iter().sum::<f64>() },
            acidity: 1.0,
        }
    }

    /// Whether it has cations enough for its sulfate.
    pub fn is_neutral(&self) -> bool {
        self.buffer.is_none()
    }

    /// NH3 HNO3 and NH3 HCl at the surface, which do not depend on the pH.
    #[inline]
    pub fn products(&self) -> [f64; 2] {
        let unit = |kind: usize| self.volatility[kind] * self.amounts[kind];
        [NITRATE, CHLORIDE].map(|acid| unit(acid) * unit(AMMONIUM))
    }

    /// Takes a small change of the bin's ions into account, or returns `false` if it is not small.
    #[inline]
    pub fn follow(&mut self, ions: &Ions<f64>) -> bool {
        let uptake: Triple = std::array::from_fn(|kind| ions[IONS[kind]] - self.amounts[kind]);
        self.leeway -= uptake.iter().map(|amount| amount.abs()).sum::<f64>();
        let per_water = (1.0 + self.swelling * (uptake[NITRATE] + uptake[CHLORIDE])).recip();
        for kind in 0..3 {
            self.amounts[kind] = ions[IONS[kind]];
            self.volatility[kind] *= per_water;
        }
        self.swelling *= per_water;
        self.leeway > 0.0
    }

    /// Finds the pH at the surface, and says whether a gas is condensing.
    ///
    /// As in WRF-Chem, a solution that all three gases would leave counts as settled.
    #[inline]
    pub fn prepare(&mut self, exposure: &Triple, gases: &Triple) -> bool {
        let unit: Triple = std::array::from_fn(|kind| self.volatility[kind] * self.amounts[kind]);
        let acidity = match &self.buffer {
            Some(buffer) => buffer.acidity,
            None => neutral_acidity(exposure, gases, &unit),
        };
        // `max` comes first because it also replaces the 0/0 of a bin with nothing to exchange.
        self.acidity = f64::min(ACIDITY_RANGE.1, acidity.max(ACIDITY_RANGE.0));
        let volatility = self.held_volatility();
        (0..3).any(|kind| volatility[kind] * self.amounts[kind] < gases[kind] * (1.0 - EQUILIBRIUM))
    }

    /// The gas at the surface per amount of its ion, at the present pH.
    fn held_volatility(&self) -> Triple {
        let [nitrate, chloride, ammonium] = self.volatility;
        [nitrate * self.acidity, chloride * self.acidity, ammonium / self.acidity]
    }

    #[inline]
    pub fn pace(&self, exposure: &Triple, gases: &Triple) -> Pace {
        let volatility = self.held_volatility();
        let mut pace = Pace { flux: [0.0; 3], approach: [0.0; 3], turnover: [0.0; 3] };
        for kind in 0..3 {
            let surface = volatility[kind] * self.amounts[kind];
            pace.flux[kind] = exposure[kind] * (gases[kind] - surface);
            pace.approach[kind] =
                pace.flux[kind].abs() / (gases[kind].max(surface) + f64::MIN_POSITIVE);
            pace.turnover[kind] = exposure[kind] * volatility[kind] / self.dissolved[kind];
        }
        pace
    }

    /// The step in which the pH stays as it is, and each ion goes its own way.
    #[inline]
    pub fn respond_held(&self, exposure: &Triple, gases: &Triple) -> Response {
        let volatility = self.held_volatility();
        let mut response = Response::default();
        for kind in 0..3 {
            let turnover = exposure[kind] * volatility[kind] / self.dissolved[kind];
            let slope = exposure[kind] / (1.0 + turnover);
            response.uptake[kind] = slope * (gases[kind] - volatility[kind] * self.amounts[kind]);
            response.slopes[kind][kind] = slope;
        }
        response
    }

    /// The step in which the pH keeps the charges level.
    #[inline]
    pub fn respond(&mut self, exposure: &Triple, gases: &Triple) -> Response {
        let (mut low, mut high) = ACIDITY_RANGE;
        let mut steps = 0;
        loop {
            let trial = self.trial(exposure, gases);
            if trial.shift > 0.0 {
                low = self.acidity;
            } else {
                high = self.acidity;
            }
            if trial.shift.abs() < TOLERANCE || high < 1.001 * low {
                let shift = trial.shift.clamp(-TOLERANCE, TOLERANCE);
                self.acidity *= 1.0 + shift;
                return trial.response(shift);
            }
            // The start of the series for exp, whose slow growth keeps a wild step in bounds.
            let size = trial.shift.abs().min(1e3);
            let factor = 1.0 + size * (1.0 + 0.5 * size);
            let next = if trial.shift > 0.0 { low * factor } else { high / factor };
            steps += 1;
            let trusted = low < next && next < high && steps <= NEWTON_STEPS;
            self.acidity = if trusted { next } else { (low * high).sqrt() };
        }
    }

    /// The step at the present estimate of the acidity.
    #[inline(always)]
    fn trial(&self, exposure: &Triple, gases: &Triple) -> Trial {
        let step = |kind: usize, factor: f64| {
            let turnover = exposure[kind] * self.volatility[kind] * factor;
            let (amount, arriving) = (self.amounts[kind], exposure[kind] * gases[kind]);
            let stays = (1.0 + turnover).recip();
            IonStep {
                uptake: (arriving - turnover * amount) * stays,
                per_gas: exposure[kind] * stays,
                give: (amount + arriving) * stays * turnover * stays,
            }
        };
        let (nitrate, chloride) = (step(NITRATE, self.acidity), step(CHLORIDE, self.acidity));
        let (salt, salt_give) = (nitrate.uptake + chloride.uptake, nitrate.give + chloride.give);
        let growth = 1.0 + self.swelling * salt;
        let per_water = growth.recip();
        let mut ammonium = step(AMMONIUM, per_water * per_water / self.acidity);
        let [acid, acid_give, acid_dilution] =
            self.buffer.map_or([0.0; 3], |buffer| buffer.gain(self.acidity, growth));

        let dilution = 2.0 * self.swelling * per_water;
        if dilution * salt_give > 1.0 {
            // Far from the root, only the ammonium that the anions can hold gives a safe slope.
            ammonium.give = ammonium.give.min((self.amounts[AMMONIUM] + salt).max(0.0));
        }
        let net_charge = 1.0 - dilution * (ammonium.give + acid_dilution);
        let slope = salt_give * net_charge + ammonium.give + acid_give;
        let per_slope = slope.max(1e-6 * salt_give).max(1e-150).recip();
        let shift = (salt - ammonium.uptake - acid) * per_slope;
        Trial { ions: [nitrate, chloride, ammonium], dilution, net_charge, per_slope, shift }
    }
}

/// The molality of H+ at which as much base as acid crosses a surface, whose gases are `unit` when
/// that is one: the dynamic pH of Zaveri et al. (2008).
fn neutral_acidity(exposure: &Triple, gases: &Triple, unit: &Triple) -> f64 {
    let acids = |amounts: &Triple| {
        exposure[NITRATE] * amounts[NITRATE] + exposure[CHLORIDE] * amounts[CHLORIDE]
    };
    let (square, constant) = (acids(unit), exposure[AMMONIUM] * unit[AMMONIUM]);
    let linear = exposure[AMMONIUM] * gases[AMMONIUM] - acids(gases);
    let sum = (linear * linear + 4.0 * square * constant).sqrt() + linear.abs();
    if linear > 0.0 { 2.0 * constant / sum } else { sum / (2.0 * square) }
}

/// One ion's implicit step at a given acidity.
#[derive(Clone, Copy)]
struct IonStep {
    uptake: f64,
    /// The derivative of the uptake by the ion's gas.
    per_gas: f64,
    /// The fall in the uptake per unit of the logarithm of the ion's volatility.
    give: f64,
}

/// All three ions' steps at a given acidity.
struct Trial {
    ions: [IonStep; 3],
    /// The fall in the logarithm of ammonium's volatility per amount of salt gained.
    dilution: f64,
    /// The excess of anions that a unit gain of them leaves, once its water has drawn in cations.
    net_charge: f64,
    /// The rise in the logarithm of the acidity that removes a unit excess of anions.
    per_slope: f64,
    /// The rise that balances the charges, by Newton's method.
    shift: f64,
}

impl Trial {
    /// The step made linear about this trial, with the acidity shifting to keep the charges level.
    #[inline(always)]
    fn response(&self, shift: f64) -> Response {
        let [nitrate, chloride, ammonium] = self.ions;
        // The change in the uptakes, given those at constant acidity and its shift.
        let shifted = |direct: Triple, shift: f64| {
            let acids = [direct[0] - nitrate.give * shift, direct[1] - chloride.give * shift];
            let diluted = self.dilution * (acids[0] + acids[1]);
            [acids[0], acids[1], direct[2] + ammonium.give * (shift + diluted)]
        };
        let change = shifted([0.0; 3], shift);
        let mut response = Response::default();
        for gas in 0..3 {
            response.uptake[gas] = self.ions[gas].uptake + change[gas];
            let mut direct = [0.0; 3];
            direct[gas] = self.ions[gas].per_gas;
            let charge = if gas == AMMONIUM { -1.0 } else { self.net_charge };
            let column = shifted(direct, direct[gas] * charge * self.per_slope);
            for ion in 0..3 {
                response.slopes[ion][gas] = column[ion];
            }
        }
        response
    }
}

/// The acid that a sulfate-rich solution holds as H+ and HSO4-.
#[derive(Clone, Copy)]
struct Buffer {
    /// mg/kg.
    water: f64,
    sulfate: f64,
    /// mol/kg.
    dissociation: f64,
    /// The molality of H+ at the start of the step.
    acidity: f64,
}

impl Buffer {
    fn new(chemistry: &Chemistry, population: &Population, liquid: &Liquid<f64>) -> Self {
        let dissociation = chemistry.solutions.dissociation(&liquid.mixture);
        let (water, sulfate, acid) =
            (liquid.water * 1e-3, liquid.ions[SO4], free_acid(&liquid.ions));
        let acidity = liquid.protons(dissociation);
        // Acid crystals dissolve as the liquid is neutralised.
        let depth = (free_acid(&population.ions) / acid).max(1.0);
        Buffer { water: water * depth, sulfate: sulfate * depth, dissociation, acidity }
    }

    /// The acid gained when the water has grown by a factor and H+ is that times `acidity`, then
    /// its derivatives by the logarithms of `acidity` and of the factor's square.
    fn gain(&self, acidity: f64, growth: f64) -> [f64; 3] {
        let molality = acidity * growth;
        let protons = self.water * growth * molality;
        let per_total = (molality + self.dissociation).recip();
        let free = self.sulfate * self.dissociation * per_total;
        let bisulfate = free * (molality - self.acidity) / (self.acidity + self.dissociation);
        let binding = free * molality * per_total;
        [
            protons - self.water * self.acidity + bisulfate,
            protons + binding,
            protons + 0.5 * binding,
        ]
    }
}
