//! The ways in which a bin meets the gases.

use super::Triple;
use super::lag::Pace;
use super::solid::{Reactive, Salts, alkalinity};
use super::solution::Solution;
use crate::physics::electrolytes::{free_acid, is_sulfate_rich, soluble};
use crate::reference::chemistry::Chemistry;
use crate::reference::population::Population;

/// What a bin takes up in a step, and how that depends on the gases.
#[derive(Clone, Copy, Default)]
pub struct Response {
    pub uptake: Triple,
    /// `slopes[ion][gas]`.
    pub slopes: [Triple; 3],
}

/// How a bin meets the gases. An *exposure* is its uptake rates times a span of time.
#[derive(Clone, Copy)]
pub enum Surface {
    Inert,
    Reactive(Reactive),
    Salts(Salts),
    Solution(Solution),
}

impl Surface {
    /// The surface of a bin whose phase is up to date.
    pub fn of(chemistry: &Chemistry, population: &Population) -> Self {
        if let Some(alkalinity) = alkalinity(&population.ions) {
            return Surface::Reactive(Reactive::base(alkalinity));
        }
        if let Some(liquid) = &population.liquid {
            let solution = Solution::new(chemistry, population, liquid);
            return Salts::in_liquid(chemistry, &population.solids, solution.products())
                .map_or(Surface::Solution(solution), Surface::Salts);
        }
        let soluble = soluble(&population.ions);
        match is_sulfate_rich(&soluble) {
            true => Surface::Reactive(Reactive::acid(free_acid(&soluble))),
            false => Surface::Salts(Salts::new(chemistry, &soluble)),
        }
    }

    /// Gets ready for a step that starts from these gases, and says whether anything will cross.
    #[inline]
    pub fn prepare(&mut self, exposure: &Triple, gases: &Triple) -> bool {
        match self {
            Surface::Inert => false,
            Surface::Reactive(reactive) => reactive.is_active(gases),
            Surface::Salts(salts) => salts.prepare(gases),
            Surface::Solution(solution) => solution.prepare(exposure, gases),
        }
    }

    /// How fast the ions move, if they can [lag](super::lag).
    #[inline]
    pub fn pace(&self, exposure: &Triple, gases: &Triple) -> Option<Pace> {
        match self {
            Surface::Solution(solution) => Some(solution.pace(exposure, gases)),
            _ => None,
        }
    }

    /// The implicit step in gases that stay at these amounts, with the pH `held` or not.
    #[inline]
    pub fn respond(&mut self, exposure: &Triple, gases: &Triple, held: bool) -> Response {
        match self {
            Surface::Solution(solution) if held => solution.respond_held(exposure, gases),
            Surface::Inert => Response::default(),
            Surface::Reactive(reactive) => reactive.respond(exposure, gases),
            Surface::Salts(salts) => salts.respond(exposure, gases),
            Surface::Solution(solution) => solution.respond(exposure, gases),
        }
    }

    /// Follows the bin's last uptake without finding its phase again, and says whether it could.
    #[inline]
    pub fn follow(&mut self, population: &Population) -> bool {
        match self {
            Surface::Solution(solution) => solution.follow(&population.ions),
            _ => match alkalinity(&population.ions) {
                Some(alkalinity) => {
                    *self = Surface::Reactive(Reactive::base(alkalinity));
                    true
                }
                None => false,
            },
        }
    }
}
