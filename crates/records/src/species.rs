//! The variables that hold the state, for any of WRF-Chem's MOSAIC options.

use aimaci::Float;
use aimaci::species::{BIN_NAMES, Bins, MAX_BINS, N_GASES, aerosol, gas};
use anyhow::{Result, ensure};
use ndarray::Array2;

use crate::dataset::Dataset;
use crate::field::Field;
use crate::grid::{Block, Grid};
use crate::units::Quantity;
use crate::weather::dry_density;

/// The variable whose dimensions and storage stand for those of all cells.
pub const LEADING_VARIABLE: &str = "so4_a01";

/// The variable of each state column; none for a species that the file's MOSAIC option lacks.
pub struct Species(pub Vec<Option<Field>>);

/// The layout of a file's bins, and the variable name of each state column that it should have.
pub fn expected_names(dataset: &Dataset) -> Result<(Bins, Vec<Option<String>>)> {
    let has_bin =
        |bin: usize| BIN_NAMES.iter().any(|name| dataset.has(&format!("{name}_a{bin:02}")));
    ensure!(!has_bin(MAX_BINS + 1), "the file has more than {MAX_BINS} size bins");
    let bins = if (5..=MAX_BINS).any(has_bin) { Bins::Eight } else { Bins::Four };
    let has_species =
        |species| (0..bins.count()).any(|bin| dataset.has(&Bins::name(Bins::column(bin, species))));
    let name = |column: usize| {
        let name = Bins::name(column);
        let expected = match (column, Bins::species(column)) {
            // The SAPRC options use this name.
            (gas::H2SO4, _) if !dataset.has(&name) && dataset.has("h2so4") => {
                return Some("h2so4".to_owned());
            }
            // The MOZART options, known by their lumped alkane, have no HCl.
            (gas::HCL, _) => dataset.has(&name) || !dataset.has("bigalk"),
            // The CRI options have the gas alone, which must then stay as it is.
            (gas::MSA, _) => dataset.has(&name) && has_species(aerosol::MSA),
            (_, Some(species @ (aerosol::MSA | aerosol::CO3 | aerosol::CA))) => {
                has_species(species)
            }
            _ => true,
        };
        expected.then_some(name)
    };
    Ok((bins, (0..bins.n_state()).map(name).collect()))
}

/// Species of the first bin that the library does not know, such as secondary organics.
pub fn foreign_names(dataset: &Dataset) -> Vec<String> {
    let known = &Bins::Four.names()[N_GASES..];
    let first_bin = dataset.names().filter(|name| name.ends_with("_a01")).map(str::to_owned);
    first_bin.filter(|name| !known.contains(name)).collect()
}

impl Species {
    pub fn open(dataset: &Dataset, grid: &Grid, names: &[Option<String>]) -> Result<Species> {
        dataset.require(names.iter().flatten())?;
        let open = |(column, name): (usize, &Option<String>)| {
            let Some(name) = name else { return Ok(None) };
            let field = Field::open(dataset, grid, name, Quantity::of_state(column))?;
            let spans_grid =
                (0..grid.shape.len()).all(|axis| field.spans(axis) || grid.shape[axis] == 1);
            ensure!(spans_grid, "variable {name} lacks one of the cells' dimensions {grid}");
            Ok(Some(field))
        };
        names.iter().enumerate().map(open).collect::<Result<_>>().map(Species)
    }

    /// Each variable, with its state column.
    pub fn fields(&self) -> impl Iterator<Item = (usize, &Field)> {
        self.0.iter().enumerate().filter_map(|(column, field)| Some((column, field.as_ref()?)))
    }

    /// The state of a block, with a row for each column.
    pub fn read<T: Float>(
        &self,
        dataset: &Dataset,
        block: &Block,
        met: &Array2<f64>,
    ) -> Result<Array2<T>> {
        let cells = block.cell_count();
        let mut state = Vec::with_capacity(self.0.len() * cells);
        for field in &self.0 {
            let Some(field) = field else {
                state.resize(state.len() + cells, T::default());
                continue;
            };
            let mut values = field.read(dataset, block)?;
            if field.conversion.per_volume {
                values
                    .iter_mut()
                    .zip(dry_density(met))
                    .for_each(|(value, density)| *value /= density);
            }
            state.extend(values.into_iter().map(T::narrow));
        }
        Ok(Array2::from_shape_vec((self.0.len(), cells), state)?)
    }
}
