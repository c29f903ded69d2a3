//! The air and aerosol of one grid cell.

use crate::real::Real;
use crate::species::{
    Bins, CONDENSED, FAMILIES, MAX_BINS, MICROMOLES_PER_PPMV, MOLAR_MASS, N_GASES, N_MET, N_PER_BIN,
};

/// The weather in a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Meteorology<R> {
    /// K.
    pub temperature: R,
    /// Pa.
    pub pressure: R,
    /// Of moist air, kg/m³.
    pub air_density: R,
    /// Water vapour mixing ratio, kg/kg.
    pub qvapor: R,
}

impl<R: Copy> Meteorology<R> {
    /// The meteorological columns, in order.
    pub fn columns(&self) -> [R; N_MET] {
        [self.temperature, self.pressure, self.air_density, self.qvapor]
    }
}

impl<R> From<[R; N_MET]> for Meteorology<R> {
    #[inline(always)]
    fn from([temperature, pressure, air_density, qvapor]: [R; N_MET]) -> Self {
        Meteorology { temperature, pressure, air_density, qvapor }
    }
}

/// The species of one bin, indexed by [`aerosol`](crate::species::aerosol): µg/kg, and 1/kg for number.
pub type Bin<R> = [R; N_PER_BIN];

/// The gases and particles of a cell, in the host's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct State<R> {
    /// How many entries of `aerosol` are in use.
    pub bins: Bins,
    /// Indexed by [`gas`](crate::species::gas), ppmv.
    pub gas: [R; N_GASES],
    /// The bins, smallest first.
    pub aerosol: [Bin<R>; MAX_BINS],
}

impl<R: Real> State<R> {
    /// A cell that holds nothing.
    #[inline(always)]
    pub fn empty(bins: Bins) -> Self {
        let zero = R::of(0.0);
        State { bins, gas: [zero; N_GASES], aerosol: [[zero; N_PER_BIN]; MAX_BINS] }
    }

    /// The cell with these state columns.
    ///
    /// # Panics
    /// If there are fewer than `bins.n_state()`.
    pub fn from_columns(bins: Bins, columns: impl IntoIterator<Item = R>) -> Self {
        let mut state = State::empty(bins);
        let mut columns = columns.into_iter();
        for column in 0..bins.n_state() {
            *state.column_mut(column) = columns.next().expect("a value for every state column");
        }
        state
    }

    /// The state columns, in order.
    pub fn columns(&self) -> impl Iterator<Item = R> + '_ {
        (0..self.bins.n_state()).map(|column| self.column(column))
    }

    /// The value of one state column.
    #[inline(always)]
    pub fn column(&self, column: usize) -> R {
        match column.checked_sub(N_GASES) {
            None => self.gas[column],
            Some(offset) => self.aerosol.as_flattened()[offset],
        }
    }

    /// One state column, to be changed.
    #[inline(always)]
    pub fn column_mut(&mut self, column: usize) -> &mut R {
        match column.checked_sub(N_GASES) {
            None => &mut self.gas[column],
            Some(offset) => &mut self.aerosol.as_flattened_mut()[offset],
        }
    }

    /// One species summed over the bins.
    #[inline(always)]
    pub fn total(&self, species: usize) -> R {
        let mut total = self.aerosol[0][species];
        for bin in 1..self.bins.count() {
            total = total + self.aerosol[bin][species];
        }
        total
    }

    /// The total of one of the [`FAMILIES`], in µg/kg of its aerosol species.
    #[inline(always)]
    pub fn family_total(&self, family: usize) -> R {
        let (species, gas) = FAMILIES[family];
        match gas {
            Some(gas) => self.total(species) + self.gas[gas] * condensed_mass_per_ppmv(gas),
            None => self.total(species),
        }
    }
}

/// µg/kg of aerosol that one ppmv of a gas condenses to.
#[inline(always)]
pub const fn condensed_mass_per_ppmv(gas: usize) -> f64 {
    MICROMOLES_PER_PPMV * MOLAR_MASS[CONDENSED[gas]]
}
