//! The surfaces of solid particles, and of any with crystals that react or evaporate (Zaveri et al. 2008).

use super::surface::Response;
use super::{AMMONIUM, CHLORIDE, NITRATE, Triple};
use crate::physics::electrolytes::{Ions, as_crystals, dot, free_acid, salt};
use crate::physics::inner_step::EQUILIBRIUM;
use crate::reference::chemistry::Chemistry;
use crate::reference::crystallisation::Solids;
use crate::species::aerosol::{CA, CL, NH4, NO3, SO4};

/// A gas below this amount is too scarce to keep a reaction going, µmol/kg.
const SPENT_GAS: f64 = 1e-8;

/// The charge of the sodium and calcium that no strong acid has neutralised, if it is more than
/// rounding leaves.
#[inline]
pub fn alkalinity(ions: &Ions<f64>) -> Option<f64> {
    let alkalinity = -(free_acid(ions) + ions[NH4]);
    (alkalinity > 1e-9 * (ions[SO4] + ions[NO3] + ions[CL] + ions[CA])).then_some(alkalinity)
}

/// A surface that keeps all it receives of some gases until it is neutral.
#[derive(Clone, Copy)]
pub struct Reactive {
    /// One for each gas that reacts, and zero for the others.
    takes: Triple,
    /// µmol/kg.
    capacity: f64,
}

impl Reactive {
    /// Calcite, which takes both acids.
    pub fn base(capacity: f64) -> Self {
        Reactive { takes: [1.0, 1.0, 0.0], capacity }
    }

    /// A solid acid sulfate, which takes ammonia.
    pub fn acid(capacity: f64) -> Self {
        Reactive { takes: [0.0, 0.0, 1.0], capacity }
    }

    pub fn is_active(&self, gases: &Triple) -> bool {
        dot(&self.takes, gases) > SPENT_GAS
    }

    #[inline]
    pub fn respond(&self, exposure: &Triple, gases: &Triple) -> Response {
        let exposure: Triple = std::array::from_fn(|gas| exposure[gas] * self.takes[gas]);
        let arriving = dot(&exposure, gases);
        let full = arriving > self.capacity;
        let kept = if full { self.capacity / arriving } else { 1.0 };
        let mut response = Response::default();
        for row in 0..3 {
            response.uptake[row] = exposure[row] * gases[row] * kept;
            if full {
                response.slopes[row] =
                    exposure.map(|rival| -response.uptake[row] * rival / arriving);
            }
            response.slopes[row][row] += exposure[row] * kept;
        }
        response
    }
}

/// Neutral salts, on which NH4NO3 and NH4Cl condense and evaporate and HNO3 displaces chloride.
#[derive(Clone, Copy)]
pub struct Salts {
    /// NH3 HNO3 and NH3 HCl at the surface while it holds their salt.
    products: [f64; 2],
    /// The products at which each salt first forms.
    onsets: [f64; 2],
    /// Whether each salt is condensing or evaporating.
    moving: [bool; 2],
    /// NH4NO3 and NH4Cl, µmol/kg.
    stocks: [f64; 2],
    /// The chloride of sodium and calcium, µmol/kg.
    displaceable: f64,
}

impl Salts {
    pub fn new(chemistry: &Chemistry, soluble: &Ions<f64>) -> Self {
        let crystals = as_crystals(soluble);
        Salts {
            products: chemistry.products.over_solid,
            onsets: chemistry.products.onset,
            moving: [false; 2],
            stocks: [crystals[salt::NH4NO3], crystals[salt::NH4CL]],
            displaceable: crystals[salt::NACL] + 2.0 * crystals[salt::CA_CHLORIDE],
        }
    }

    /// The surface of a liquid in which NH4NO3 or NH4Cl stands as a solid, if either does.
    /// `dissolved` are the products over the liquid. A salt without crystals can only condense.
    #[inline]
    pub fn in_liquid(chemistry: &Chemistry, solids: &Solids, dissolved: [f64; 2]) -> Option<Self> {
        let stocks = [solids.amount(salt::NH4NO3), solids.amount(salt::NH4CL)];
        let products = [NITRATE, CHLORIDE].map(|acid| match stocks[acid] > 0.0 {
            true => chemistry.products.onset[acid],
            false => dissolved[acid].max(SPENT_GAS * SPENT_GAS),
        });
        (stocks != [0.0; 2]).then(|| Salts {
            products,
            onsets: products,
            moving: [false; 2],
            stocks,
            displaceable: solids.amount(salt::NACL),
        })
    }

    #[inline]
    pub fn prepare(&mut self, gases: &Triple) -> bool {
        self.moving = [NITRATE, CHLORIDE].map(|acid| {
            let excess = gases[AMMONIUM] * gases[acid] / self.onsets[acid] - 1.0;
            excess > EQUILIBRIUM || excess < -EQUILIBRIUM && self.stocks[acid] > 0.0
        });
        let displacing = self.displaceable > 0.0 && gases[NITRATE] > SPENT_GAS;
        displacing || self.moving != [false; 2]
    }

    #[inline]
    pub fn respond(&self, exposure: &Triple, gases: &Triple) -> Response {
        let arriving = exposure[NITRATE] * gases[NITRATE];
        let displaced = arriving.min(self.displaceable);
        let displacing = arriving < self.displaceable;
        let ammonia = exposure[AMMONIUM] * gases[AMMONIUM];

        let mut response = Response::default();
        for acid in [NITRATE, CHLORIDE] {
            if !self.moving[acid] || acid == NITRATE && displacing {
                continue;
            }
            // The salt gained, x, solves (ammonia - x) (supply - x) = escape.
            let supply =
                exposure[acid] * gases[acid] - if acid == NITRATE { displaced } else { 0.0 };
            let escape = exposure[AMMONIUM] * exposure[acid] * self.products[acid];
            let spread = ((ammonia - supply) * (ammonia - supply) + 4.0 * escape).sqrt();
            let gained = 2.0 * (ammonia * supply - escape) / (ammonia + supply + spread);
            response.uptake[acid] = gained.max(-self.stocks[acid]);
            if gained > -self.stocks[acid] {
                response.slopes[acid][acid] = exposure[acid] * (ammonia - gained) / spread;
                response.slopes[acid][AMMONIUM] = exposure[AMMONIUM] * (supply - gained) / spread;
            }
        }
        share_ammonia(&mut response, exposure[AMMONIUM], ammonia);

        response.uptake[NITRATE] += displaced;
        response.uptake[CHLORIDE] -= displaced;
        if displacing {
            response.slopes[NITRATE][NITRATE] += exposure[NITRATE];
            response.slopes[CHLORIDE][NITRATE] -= exposure[NITRATE];
        }
        response
    }
}

/// Gives the two salts their ammonium, and slows both if together they need more than is `arriving`.
fn share_ammonia(response: &mut Response, exposure: f64, arriving: f64) {
    let Response { uptake, slopes } = response;
    let needed = uptake[NITRATE] + uptake[CHLORIDE];
    let need_slopes: Triple =
        std::array::from_fn(|gas| slopes[NITRATE][gas] + slopes[CHLORIDE][gas]);
    if needed <= arriving {
        (uptake[AMMONIUM], slopes[AMMONIUM]) = (needed, need_slopes);
        return;
    }
    (uptake[AMMONIUM], slopes[AMMONIUM]) = (arriving, [0.0, 0.0, exposure]);
    let met = arriving / needed;
    for acid in [NITRATE, CHLORIDE] {
        let part = uptake[acid] / needed;
        uptake[acid] *= met;
        for gas in 0..3 {
            slopes[acid][gas] =
                met * slopes[acid][gas] + part * (slopes[AMMONIUM][gas] - met * need_slopes[gas]);
        }
    }
}
