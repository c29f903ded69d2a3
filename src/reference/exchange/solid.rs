//! The surfaces of solid particles, and of any that hold calcite (Zaveri et al. 2008).

use super::{AMMONIUM, CHLORIDE, EQUILIBRIUM, NITRATE, Response, Surface, Triple, positive_root};
use crate::physics::electrolytes::{
    Ions, as_crystals, dot, free_acid, is_sulfate_rich, salt, soluble,
};
use crate::reference::chemistry::Chemistry;

/// A gas below this amount is too scarce to keep a reaction going, µmol/kg.
const SPENT_GAS: f64 = 1e-8;

/// The surface of a solid bin that is not alkaline.
pub(super) fn surface(chemistry: &Chemistry, ions: &Ions<f64>) -> Surface {
    let soluble = soluble(ions);
    if is_sulfate_rich(&soluble) {
        return Surface::Alkali(Alkali { takes: [0.0, 0.0, 1.0], capacity: free_acid(ions) });
    }
    let crystals = as_crystals(&soluble);
    Surface::Salts(Salts {
        products: chemistry.solid_products,
        stocks: [crystals[salt::NH4NO3], crystals[salt::NH4CL]],
        displaceable: crystals[salt::NACL] + 2.0 * crystals[salt::CA_CHLORIDE],
    })
}

/// A surface that keeps all it receives of some gases until it is neutral.
#[derive(Clone, Copy)]
pub struct Alkali {
    /// One for each gas that reacts, and zero for the others.
    takes: Triple,
    /// µmol/kg.
    capacity: f64,
}

impl Alkali {
    /// Calcite, which takes both acids.
    pub fn acid_sink(capacity: f64) -> Self {
        Alkali { takes: [1.0, 1.0, 0.0], capacity }
    }

    pub fn is_active(&self, gases: &Triple) -> bool {
        dot(&self.takes, gases) > SPENT_GAS
    }

    pub(super) fn respond(&self, exposure: &Triple, gases: &Triple) -> Response {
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
    /// NH4NO3 and NH4Cl, µmol/kg.
    stocks: [f64; 2],
    /// The chloride of sodium and calcium, µmol/kg.
    displaceable: f64,
}

impl Salts {
    pub fn is_active(&self, gases: &Triple) -> bool {
        let unsettled = |acid: usize| {
            let excess = gases[AMMONIUM] * gases[acid] / self.products[acid] - 1.0;
            excess > EQUILIBRIUM || excess < -EQUILIBRIUM && self.stocks[acid] > 0.0
        };
        self.displaceable > 0.0 && gases[NITRATE] > SPENT_GAS
            || unsettled(NITRATE)
            || unsettled(CHLORIDE)
    }

    pub(super) fn respond(&self, exposure: &Triple, gases: &Triple) -> Response {
        let mut response = Response::default();
        let arriving = exposure[NITRATE] * gases[NITRATE];
        let displacing = arriving < self.displaceable;

        // NH3 at the surface is what makes its flux equal the acids'. A salt that would lose more
        // than its stock loses just that, which lowers the NH3 and may exhaust the other too.
        let mut lasts = [!displacing, true];
        let mut uptake = [0.0; 2];
        let mut ammonia = 0.0;
        while lasts != [false; 2] {
            let (mut linear, mut constant) = (-exposure[AMMONIUM] * gases[AMMONIUM], 0.0);
            for acid in [NITRATE, CHLORIDE] {
                if lasts[acid] {
                    linear += exposure[acid] * self.unreacted(acid, exposure, gases);
                    constant += exposure[acid] * self.products[acid];
                } else {
                    linear += uptake[acid];
                }
            }
            ammonia = positive_root(exposure[AMMONIUM], linear, constant);
            let before = lasts;
            for acid in [NITRATE, CHLORIDE] {
                if lasts[acid] {
                    let flux =
                        self.unreacted(acid, exposure, gases) - self.products[acid] / ammonia;
                    uptake[acid] = (exposure[acid] * flux).max(-self.stocks[acid]);
                    lasts[acid] = uptake[acid] > -self.stocks[acid];
                }
            }
            if lasts == before {
                break;
            }
        }

        if lasts != [false; 2] {
            let conductance = |acid: usize| if lasts[acid] { exposure[acid] } else { 0.0 };
            let pull = [NITRATE, CHLORIDE]
                .map(|acid| conductance(acid) * self.products[acid] / (ammonia * ammonia));
            let per_flux = (exposure[AMMONIUM] + pull[0] + pull[1]).recip();
            let push = [-conductance(NITRATE), -conductance(CHLORIDE), exposure[AMMONIUM]];
            for acid in [NITRATE, CHLORIDE] {
                response.slopes[acid] = push.map(|push| pull[acid] * per_flux * push);
                response.slopes[acid][acid] += conductance(acid);
            }
            response.slopes[AMMONIUM] = std::array::from_fn(|gas| {
                response.slopes[NITRATE][gas] + response.slopes[CHLORIDE][gas]
            });
        }
        let displaced = arriving.min(self.displaceable);
        response.uptake = [uptake[0] + displaced, uptake[1] - displaced, uptake[0] + uptake[1]];
        if displacing {
            response.slopes[NITRATE][NITRATE] += exposure[NITRATE];
            response.slopes[CHLORIDE][NITRATE] -= exposure[NITRATE];
        }
        response
    }

    /// An acid gas, less the part of it that displaces the last chloride.
    fn unreacted(&self, acid: usize, exposure: &Triple, gases: &Triple) -> f64 {
        gases[acid] - if acid == NITRATE { self.displaceable / exposure[NITRATE] } else { 0.0 }
    }
}
