//! The meteorological columns, as a file gives them or as they follow from WRF's variables.

use aimaci::species::{MET_NAMES, N_MET};
use anyhow::Result;
use ndarray::{Array1, Array2};

use crate::dataset::{Dataset, number};
use crate::field::Field;
use crate::grid::{Block, Grid};
use crate::units::Quantity;

// WRF's own constants, from its `module_model_constants`.
const DRY_GAS_CONSTANT: f64 = 287.0;
const VAPOUR_GAS_CONSTANT: f64 = 461.6;
const POISSON_EXPONENT: f64 = 2.0 / 7.0;
const BASE_THETA: f64 = 300.0;
const REFERENCE_PRESSURE: f64 = 1e5;

pub const PRESSURE_ROW: usize = 1;

pub struct Weather {
    /// The meteorological columns, or WRF's theta, `P`, `PB` and `QVAPOR`.
    pub fields: Vec<Field>,
    convention: Convention,
}

#[derive(Clone, Copy, PartialEq)]
enum Convention {
    Direct,
    WrfDryTheta,
    WrfMoistTheta,
}

impl Weather {
    pub fn open(dataset: &Dataset, grid: &Grid) -> Result<Weather> {
        use Quantity::{Pressure, TemperatureDifference, Vapour};
        let direct = MET_NAMES[..3].iter().all(|name| dataset.has(name));
        let from_wrf = ["PB", "THM", "XLAT"].iter().any(|name| dataset.has(name))
            || (dataset.has("T") && dataset.has("P"));
        let wrf = |theta| {
            ([theta, "P", "PB", "QVAPOR"], [TemperatureDifference, Pressure, Pressure, Vapour])
        };
        let ((names, quantities), convention) = if direct || !from_wrf {
            ((MET_NAMES, Quantity::MET), Convention::Direct)
        } else if dataset.has("T") || !dataset.has("THM") {
            // `T` in a history file is dry whatever `use_theta_m` was; only `THM` depends on it.
            (wrf("T"), Convention::WrfDryTheta)
        } else if number(dataset.file.attribute("USE_THETA_M"))? == Some(0.0) {
            (wrf("THM"), Convention::WrfDryTheta)
        } else {
            (wrf("THM"), Convention::WrfMoistTheta)
        };
        dataset.require(names)?;
        let fields = names
            .iter()
            .zip(quantities)
            .map(|(name, quantity)| Field::open(dataset, grid, name, quantity));
        Ok(Weather { fields: fields.collect::<Result<_>>()?, convention })
    }

    pub fn is_from_wrf(&self) -> bool {
        self.convention != Convention::Direct
    }

    pub fn read(&self, dataset: &Dataset, block: &Block) -> Result<Array2<f64>> {
        let mut met = Array2::zeros((N_MET, block.cell_count()));
        for (field, mut row) in self.fields.iter().zip(met.rows_mut()) {
            row.assign(&Array1::from(field.read(dataset, block)?));
        }
        if self.is_from_wrf() {
            for mut cell in met.columns_mut() {
                let (theta, pressure, qvapor) = (cell[0] + BASE_THETA, cell[1] + cell[2], cell[3]);
                let moistening = 1.0 + VAPOUR_GAS_CONSTANT / DRY_GAS_CONSTANT * qvapor;
                let dry_theta = if self.convention == Convention::WrfMoistTheta {
                    theta / moistening
                } else {
                    theta
                };
                let temperature =
                    dry_theta * (pressure / REFERENCE_PRESSURE).powf(POISSON_EXPONENT);
                let dry_density = pressure / (DRY_GAS_CONSTANT * temperature * moistening);
                (cell[0], cell[1], cell[2]) = (temperature, pressure, dry_density * (1.0 + qvapor));
            }
        }
        Ok(met)
    }
}

/// kg of dry air per m³ in each cell.
pub fn dry_density(met: &Array2<f64>) -> Array1<f64> {
    &met.row(2) / (&met.row(3) + 1.0)
}
