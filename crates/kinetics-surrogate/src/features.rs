//! A resistor model's estimate of the decay time, and what the network needs to correct it.
//!
//! Each process alone would allow some flux of reaction. The estimate joins those in series and in
//! parallel, and the features say how near each is to being the limit.

use std::f64::consts::{LN_10, LOG10_E};

use aimaci::real::Real;

use crate::inputs::{
    ALPHA, Constants, D_X, D_Y, HENRY, K_BR, K_SLR, N_INPUTS, RADIUS, TAU, X_GAS, Y_BULK,
};

const N_FLUXES: usize = 8;
const N_RATIOS: usize = N_FLUXES + 4;
/// Each ratio comes twice: as its logarithm, and squashed to show the transition near one.
pub const N_FEATURES: usize = 2 * N_RATIOS;
/// Ratios count as no further from one than e to this, so that their sums fit single precision.
const WIDEST: f64 = 40.0;

/// The natural logarithms of the constants that the estimate needs.
#[derive(Clone, Copy, Debug)]
pub struct Estimator {
    collision_speed: f64,
    henry_factor: f64,
    gas_diffusivity: f64,
    cross_section: f64,
    diameter_y: f64,
    surface_depth: f64,
}

impl Estimator {
    /// For this gas and these molecules.
    pub fn new(constants: &Constants) -> Estimator {
        let unhindered = if constants.gas_diffusion { 0.0 } else { 2.0 * WIDEST };
        Estimator {
            collision_speed: (constants.mean_speed / 4.0).ln(),
            henry_factor: constants.henry_factor().ln(),
            gas_diffusivity: constants.gas_diffusivity.ln() + unhindered,
            cross_section: 2.0 * constants.diameter_x.ln(),
            diameter_y: constants.diameter_y.ln(),
            surface_depth: (constants.diameter_x / 2.0 + constants.diameter_y).ln(),
        }
    }

    /// From the decimal logarithms of the inputs, sets the features and gives that of the half-life.
    #[inline(always)]
    pub fn estimate<R: Real>(&self, inputs: &[R; N_INPUTS], features: &mut [R]) -> R {
        let mut ln = *inputs;
        for value in &mut ln {
            *value = *value * LN_10;
        }
        let arriving = ln[ALPHA] + ln[X_GAS] + self.collision_speed;
        let filling = arriving + ln[TAU] + self.cross_section;
        let crowding = filling.at_least(0.0) + ((-filling.max(-filling)).exp() + 1.0).ln();
        let adsorbed = arriving + ln[TAU] - crowding;
        let dissolved = ln[HENRY] + ln[X_GAS] + self.henry_factor;
        let stock = ln[Y_BULK] + ln[RADIUS] - 3f64.ln();
        // The two factors make diffusion alone give about the right half-life in a sphere.
        let fluxes: [R; N_FLUXES] = [
            arriving,
            ln[X_GAS] - ln[RADIUS] + self.gas_diffusivity,
            ln[K_SLR] + adsorbed + ln[Y_BULK] + self.diameter_y,
            dissolved + ln[D_X] - self.surface_depth,
            dissolved + ln[K_BR] + stock,
            dissolved + (ln[D_X] + ln[K_BR] + ln[Y_BULK]) * 0.5,
            dissolved + ln[D_X] - ln[RADIUS] + 9f64.ln(),
            ln[Y_BULK] + ln[D_Y] - ln[RADIUS] + 5.5f64.ln(),
        ];
        let mut shares = fluxes;
        for share in &mut shares {
            *share = (*share - arriving).within(-WIDEST, WIDEST).exp();
        }
        let [one, gas, surface, entry, volume, near_surface, x_inward, y_outward] = shares;
        // Either Y comes out to react at or near the surface, or X goes in to meet it.
        let dissolving = entry.recip() + volume.recip();
        let outside = surface + (dissolving + near_surface.recip()).recip();
        let reacting =
            (outside.recip() + y_outward.recip()).recip() + (dissolving + x_inward.recip()).recip();
        let flux = arriving - (one + gas.recip() + reacting.recip()).ln();
        let half_life = stock - flux - 2f64.ln();

        // After the fluxes come the surface's filling, the X that the bulk stores, the surface's share
        // of Y, and the time that adsorption takes. Offsets centre each where it begins to matter.
        let mut ratios = [filling; N_RATIOS];
        for index in 0..N_FLUXES {
            ratios[index] = fluxes[index] - flux - 1.0;
        }
        ratios[N_FLUXES + 1] = dissolved - ln[Y_BULK] + 4.0;
        ratios[N_FLUXES + 2] = ln[RADIUS] - self.diameter_y - 5.0;
        ratios[N_FLUXES + 3] = ln[TAU] - crowding - half_life + 2.0;
        for index in 0..N_RATIOS {
            let ratio = ratios[index].within(-WIDEST, WIDEST);
            features[2 * index] = ratio * 0.1;
            features[2 * index + 1] = ratio / (ratio * ratio + 9.0).sqrt();
        }
        half_life * LOG10_E
    }
}
