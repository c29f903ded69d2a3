//! KM-SUB's rates (Shiraiwa et al. 2010, doi:10.5194/acp-10-3673-2010), and their Jacobian.
//!
//! The state has a pair of X and Y for the surface, and then for each shell from the outermost.
//! Each is in molecules for a cm² of the bulk's surface. Adsorbed X alone is held as
//! `X_s / (1 - coverage)`, which has no upper bound: in `X_s` the rates have a pole at full coverage.

use super::grid::{Grid, Shells};
use super::matrix::{Column, Pair};
use crate::inputs::{
    ALPHA, Constants, D_X, D_Y, HENRY, Inputs, K_BR, K_SLR, RADIUS, TAU, X_GAS, Y_BULK,
};

pub(super) const X: usize = 0;
pub(super) const Y: usize = 1;
/// Y that is below zero by its first amount reacts back as if it met this many times saturated X.
const RESTORING: f64 = 1000.0;

/// The surface, or a shell.
#[derive(Clone, Copy, Default)]
struct Layer {
    /// Turns the product of the layer's X and Y into a rate, cm²/s.
    reactivity: f64,
    /// The X that each molecule of Y below zero counts as.
    restoring: f64,
    /// The share of each species that moves to the next layer inwards, 1/s.
    inward: Pair,
    /// The same outwards.
    outward: Pair,
}

pub(super) struct Particle {
    layers: Vec<Layer>,
    pub grid: Grid,
    /// Of each shell, over the area of the bulk's surface, cm.
    pub volumes: Vec<f64>,
    /// The state at the start, with X as it would be in equilibrium with the gas.
    pub full: Vec<Pair>,
    /// Of an adsorbed X, cm².
    cross_section: f64,
    /// Collisions of X with the surface if the gas is not depleted, 1/cm²/s.
    collisions: f64,
    accommodation: f64,
    desorption: f64,
    /// The gas's resistance to uptake, in units of 1/γ.
    gas_resistance: f64,
}

impl Particle {
    pub fn new(inputs: &Inputs, constants: &Constants, shells: Shells) -> Particle {
        let Constants { diameter_x, diameter_y, mean_speed, .. } = *constants;
        let radius = inputs[RADIUS] - diameter_y;
        let reaction_depth = (inputs[D_X] / (inputs[K_BR] * inputs[Y_BULK])).sqrt();
        let surface_depth = diameter_x / 2.0 + diameter_y;
        let grid = Grid::new(shells, radius, reaction_depth, surface_depth);
        let volume = |faces: &[f64]| {
            let [outer, inner] = [faces[0], faces[1]].map(|depth| 1.0 - depth / radius);
            (faces[1] - faces[0]) * (outer * outer + outer * inner + inner * inner) / 3.0
        };
        let volumes: Vec<f64> = grid.faces.windows(2).map(volume).collect();

        let collisions = mean_speed * inputs[X_GAS] / 4.0;
        let adsorbed = inputs[ALPHA] * collisions * inputs[TAU];
        let dissolved = constants.henry_factor() * inputs[HENRY] * inputs[X_GAS];
        let full: Vec<Pair> = std::iter::once([adsorbed, inputs[Y_BULK] * diameter_y])
            .chain(volumes.iter().map(|volume| [dissolved * volume, inputs[Y_BULK] * volume]))
            .collect();

        let reactivities = std::iter::once(inputs[K_SLR])
            .chain(volumes.iter().map(|volume| inputs[K_BR] / volume));
        let mut layers: Vec<Layer> = reactivities
            .zip(&full)
            .map(|(reactivity, full)| Layer {
                reactivity,
                restoring: RESTORING * full[X] / full[Y],
                ..Layer::default()
            })
            .collect();
        let speeds = [
            inputs[D_X] / (grid.nodes[0] + surface_depth),
            inputs[D_Y] / (grid.nodes[0] + diameter_y / 2.0),
        ];
        layers[0].inward = [speeds[X] * dissolved / adsorbed, speeds[Y] / diameter_y];
        layers[1].outward = speeds.map(|speed| speed / volumes[0]);
        for shell in 1..volumes.len() {
            let area = (1.0 - grid.faces[shell] / radius).powi(2);
            let distance = grid.nodes[shell] - grid.nodes[shell - 1];
            let speeds =
                [inputs[D_X], inputs[D_Y]].map(|diffusivity| diffusivity * area / distance);
            layers[shell].inward = speeds.map(|speed| speed / volumes[shell - 1]);
            layers[shell + 1].outward = speeds.map(|speed| speed / volumes[shell]);
        }

        let knudsen = 3.0 * constants.gas_diffusivity / (mean_speed * inputs[RADIUS]);
        let resistance = (0.75 + 0.28 * knudsen) / (knudsen * (1.0 + knudsen));
        Particle {
            layers,
            grid,
            volumes,
            full,
            cross_section: diameter_x * diameter_x,
            collisions,
            accommodation: inputs[ALPHA],
            desorption: 1.0 / inputs[TAU],
            gas_resistance: if constants.gas_diffusion { resistance } else { 0.0 },
        }
    }

    /// `1 / (1 - coverage)`.
    pub fn crowding(&self, state: &[Pair]) -> f64 {
        1.0 + self.cross_section * state[0][X].max(0.0)
    }

    /// Adsorption less desorption, and its derivative by the surface's X.
    fn net_adsorption(&self, state: &[Pair]) -> (f64, f64) {
        let hindrance = self.crowding(state) + self.gas_resistance * self.accommodation;
        let net =
            (self.accommodation * self.collisions - state[0][X] * self.desorption) / hindrance;
        (net, -(self.desorption + net * self.cross_section) / hindrance)
    }

    pub fn rates(&self, state: &[Pair], rates: &mut [Pair]) {
        let crowding = self.crowding(state);
        let mut arriving = [self.net_adsorption(state).0, 0.0];
        let mut reacting = self.layers[0].reaction(state[0]) / crowding;
        let layers = self.layers.windows(2).zip(state.windows(2));
        for ((layers, amounts), rate) in layers.zip(&mut *rates) {
            for species in [X, Y] {
                let leaving = layers[0].inward[species] * amounts[0][species]
                    - layers[1].outward[species] * amounts[1][species];
                rate[species] = arriving[species] - leaving - reacting;
                arriving[species] = leaving;
            }
            reacting = layers[1].reaction(amounts[1]);
        }
        rates[state.len() - 1] = arriving.map(|flux| flux - reacting);
        rates[0][X] *= crowding * crowding;
    }

    /// Exact but for the derivative of the factor `crowding²`. That term vanishes once the surface
    /// is in a steady state, and until then can make Newton's matrix singular.
    pub fn jacobian(&self, state: &[Pair], columns: &mut [Column]) {
        for ((column, layer), &amounts) in columns.iter_mut().zip(&self.layers).zip(state) {
            let loss = layer.reaction_gradient(amounts).map(|slope| -slope);
            *column = Column { own: [loss; 2], inward: layer.inward, outward: layer.outward };
        }
        let (crowding, adsorbing) = (self.crowding(state), self.net_adsorption(state).1);
        let [by_x, by_y] = columns[0].own[Y];
        let loss = [by_x / (crowding * crowding), by_y / crowding];
        let (factor, entering) = (crowding * crowding, self.layers[0].inward[X]);
        // The surface's row of X is scaled, so what it exchanges with the bulk is not conserved.
        let by_adsorbed = factor * (adsorbing + loss[X]) - (factor - 1.0) * entering;
        columns[0].own = [[by_adsorbed, factor * loss[Y]], loss];
        columns[1].own[X][X] += (factor - 1.0) * columns[1].outward[X];
        columns[1].outward[X] *= factor;
    }

    /// The uptake coefficient. Adsorption and desorption can agree to ten digits, and fast reactions
    /// magnify any error in X. So the net flux is taken from the Y that is lost and the X that is stored.
    pub fn uptake(&self, state: &[Pair], rates: &[Pair]) -> f64 {
        let at_surface = rates[0][X] / self.crowding(state).powi(2) - rates[0][Y];
        let net = at_surface + rates[1..].iter().map(|rate| rate[X] - rate[Y]).sum::<f64>();
        net / (self.collisions - self.gas_resistance * net)
    }
}

impl Layer {
    /// Errors within the tolerance can leave Y below zero. The reaction then runs backwards, for
    /// either sign of X. Without the square, Newton's method with the last step's Jacobian sees
    /// nothing wrong in a step that carries Y far below zero, and a reaction front stalls.
    fn reaction(&self, [x, y]: Pair) -> f64 {
        let partner = if y < 0.0 { x.abs() - self.restoring * y } else { x };
        self.reactivity * partner * y
    }

    /// Without the terms that would make an amount grow with itself.
    fn reaction_gradient(&self, [x, y]: Pair) -> Pair {
        let slopes =
            if y < 0.0 { [0.0, x.abs() - 2.0 * self.restoring * y] } else { [y, x.max(0.0)] };
        slopes.map(|slope| self.reactivity * slope)
    }
}
