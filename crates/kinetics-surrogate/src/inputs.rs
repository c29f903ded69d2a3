//! What KM-SUB takes and gives. All units are cgs.

use serde::{Deserialize, Serialize};

/// The number of inputs.
pub const N_INPUTS: usize = 10;
/// The number of decay times.
pub const N_TIMES: usize = 3;
/// The share of Y that remains at each decay time.
pub const LEVELS: [f64; N_TIMES] = [0.9, 0.5, 0.1];
/// The names of the decay times.
pub const TIME_NAMES: [&str; N_TIMES] = ["t90", "t50", "t10"];

/// A value for each of [`INPUTS`].
pub type Inputs = [f64; N_INPUTS];
/// The lowest and the highest value of each input. They are equal for one that is fixed.
pub type Ranges = [[f64; 2]; N_INPUTS];

/// The place of the bulk rate coefficient.
pub const K_BR: usize = 0;
/// The place of the surface rate coefficient.
pub const K_SLR: usize = 1;
/// The place of X's bulk diffusivity.
pub const D_X: usize = 2;
/// The place of Y's bulk diffusivity.
pub const D_Y: usize = 3;
/// The place of X's Henry's law coefficient.
pub const HENRY: usize = 4;
/// The place of X's desorption lifetime.
pub const TAU: usize = 5;
/// The place of X's accommodation coefficient on a free surface.
pub const ALPHA: usize = 6;
/// The place of the particle's radius.
pub const RADIUS: usize = 7;
/// The place of X's concentration in the gas.
pub const X_GAS: usize = 8;
/// The place of Y's first concentration in the bulk.
pub const Y_BULK: usize = 9;

/// One input of the model.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    /// Its name in files and on the command line.
    pub name: &'static str,
    /// Its unit; empty if it has none.
    pub unit: &'static str,
    /// Its default range.
    pub range: [f64; 2],
    /// Whether that range is our assumption, and not from Berkemeier et al. (2023).
    pub assumed: bool,
    /// The values that the full model takes. Others are most often in the wrong unit.
    pub limits: [f64; 2],
}

impl Input {
    /// Refuses a value outside the limits.
    pub fn check(&self, value: f64) -> Result<(), String> {
        within(self.name, value, self.limits, self.unit)
    }

    /// Its name with its unit, as a column's heading.
    pub fn heading(&self) -> String {
        match self.unit {
            "" => self.name.to_owned(),
            unit => format!("{} ({unit})", self.name),
        }
    }
}

/// The seven kinetic parameters, and then the three conditions of an experiment.
#[rustfmt::skip]
pub const INPUTS: [Input; N_INPUTS] = [
    Input { name: "k_BR",   unit: "cm3/s",       range: [1e-20, 1e-11], assumed: false, limits: [0.0, 1e-6] },
    Input { name: "k_SLR",  unit: "cm2/s",       range: [1e-15, 1e-8],  assumed: true,  limits: [0.0, 1.0] },
    Input { name: "D_X",    unit: "cm2/s",       range: [1e-11, 1e-5],  assumed: true,  limits: [1e-30, 1.0] },
    Input { name: "D_Y",    unit: "cm2/s",       range: [1e-12, 1e-6],  assumed: true,  limits: [1e-30, 1.0] },
    Input { name: "H",      unit: "mol/cm3/atm", range: [5e-6, 5e-3],   assumed: true,  limits: [1e-12, 1e6] },
    Input { name: "tau",    unit: "s",           range: [1e-9, 1e-2],   assumed: true,  limits: [1e-14, 1e4] },
    Input { name: "alpha",  unit: "",            range: [1e-4, 1.0],    assumed: true,  limits: [1e-12, 1.0] },
    Input { name: "radius", unit: "cm",          range: [2.5e-6, 5e-3], assumed: false, limits: [1e-7, 0.1] },
    Input { name: "X_gas",  unit: "1/cm3",       range: [1e11, 5e15],   assumed: false, limits: [1e3, 1e20] },
    Input { name: "Y_bulk", unit: "1/cm3",       range: [1e19, 2e21],   assumed: false, limits: [1e12, 1e24] },
];

/// What is the same in every run. The defaults are for ozone on oleic acid.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Constants {
    /// K. It only converts the Henry's law coefficient.
    pub temperature: f64,
    /// Whether diffusion through the gas limits the supply of X.
    pub gas_diffusion: bool,
    /// Of X, cm²/s.
    pub gas_diffusivity: f64,
    /// Of X in the gas, cm/s.
    pub mean_speed: f64,
    /// Of a molecule of X, cm.
    pub diameter_x: f64,
    /// Of a molecule of Y, cm.
    pub diameter_y: f64,
}

impl Default for Constants {
    fn default() -> Constants {
        Constants {
            temperature: 298.0,
            gas_diffusion: true,
            gas_diffusivity: 0.14,
            mean_speed: 3.6e4,
            diameter_x: 0.4e-7,
            diameter_y: 0.8e-7,
        }
    }
}

impl Constants {
    /// Turns a Henry's law coefficient into the ratio of bulk to gas concentration, cm³ atm/mol.
    pub fn henry_factor(&self) -> f64 {
        82.0578 * self.temperature
    }

    /// Refuses values that no gas or molecule has, which most often are in the wrong unit.
    pub fn check(&self) -> Result<(), String> {
        within("temperature", self.temperature, [100.0, 2000.0], "K")?;
        within("gas_diffusivity", self.gas_diffusivity, [1e-4, 1e6], "cm2/s")?;
        within("mean_speed", self.mean_speed, [1e3, 1e6], "cm/s")?;
        within("diameter_x", self.diameter_x, [1e-8, 1e-6], "cm")?;
        within("diameter_y", self.diameter_y, [1e-8, 1e-6], "cm")
    }
}

fn within(name: &str, value: f64, [low, high]: [f64; 2], unit: &str) -> Result<(), String> {
    if (low..=high).contains(&value) {
        return Ok(());
    }
    Err(format!("{name} is {value:e}, but must be from {low:e} to {high:e} {unit}")
        .trim_end()
        .into())
}
