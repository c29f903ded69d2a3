//! A tile's worth of a host's cells, in the host's precision, from reading to writing back.

use super::NEGLIGIBLE;
use super::cells::{Cells, Column, Float};
use super::report::{Outcome, Rejection};
use super::tile::{Run, TILE, Tile};
use crate::cell::{State, condensed_mass_per_ppmv};
use crate::reference;
use crate::species::{Bins, DENSITY, FAMILIES, MAX_BINS, MAX_STATE, N_MET, aerosol};
use crate::validity::{self, DENSITY_COLUMN, Fault};

/// The weather of lanes that hold no valid cell.
const PLACEHOLDER_MET: [f32; N_MET] = [288.0, 101_325.0, 1.225, 0.005];

#[derive(Clone)]
pub(super) struct Gathered<T> {
    bins: Bins,
    first: usize,
    len: usize,
    /// The length of each cell's step, s.
    pub dt: Run<f64>,
    met: [Run<T>; N_MET],
    state: [Run<T>; MAX_STATE],
    /// Further inert species, as the mass of `oin` that has their volume.
    tracers_as_oin: [Run<f64>; MAX_BINS],
    pub outcome: Run<Outcome>,
    pub first_rejected: Option<Rejection>,
}

#[inline(always)]
fn non_negative<T: Float>(value: T) -> f64 {
    if value > T::default() { value.widen() } else { 0.0 }
}

impl<T: Float> Gathered<T> {
    pub fn new(bins: Bins) -> Self {
        Gathered {
            bins,
            first: 0,
            len: 0,
            dt: [0.0; TILE],
            met: [[T::default(); TILE]; N_MET],
            state: [[T::default(); TILE]; MAX_STATE],
            tracers_as_oin: [[0.0; TILE]; MAX_BINS],
            outcome: [Outcome::Emulated; TILE],
            first_rejected: None,
        }
    }

    pub fn outcomes(&self) -> &[Outcome] {
        &self.outcome[..self.len]
    }

    /// Reads the cells that start at `first`, and rejects those that are not valid.
    pub fn read(&mut self, cells: &dyn Cells<Value = T>, first: usize) {
        let len = TILE.min(cells.n_cells() - first);
        (self.first, self.len, self.first_rejected) = (first, len, None);
        self.outcome = [Outcome::Emulated; TILE];
        let mut reject = |lane: usize, column: Column, value: T| {
            self.outcome[lane] = Outcome::Rejected;
            if self.first_rejected.is_none_or(|earlier| first + lane < earlier.cell) {
                let fault = Fault { column, value: value.widen() };
                self.first_rejected = Some(Rejection { cell: first + lane, fault });
            }
        };
        let mut read_checked = |column: Column, values: &mut [T]| {
            cells.read(column, first, values);
            if !validity::plainly_valid(column, values) {
                for (lane, &value) in values.iter().enumerate() {
                    if !validity::accepts(column, value.widen()) {
                        reject(lane, column, value);
                    }
                }
            }
        };

        for (index, run) in self.met.iter_mut().enumerate() {
            read_checked(Column::Met(index), &mut run[..len]);
        }
        for (index, run) in self.state[..self.bins.n_state()].iter_mut().enumerate() {
            read_checked(Column::State(index), &mut run[..len]);
        }
        for (bin, as_oin) in self.tracers_as_oin[..self.bins.count()].iter_mut().enumerate() {
            as_oin.fill(0.0);
            for (tracer, density) in cells.tracer_densities().iter().enumerate() {
                let mut run = [T::default(); TILE];
                read_checked(Column::Tracer { tracer, bin }, &mut run[..len]);
                for lane in 0..len {
                    as_oin[lane] += non_negative(run[lane]) * (DENSITY[aerosol::OIN] / density);
                }
            }
        }
        let [temperature, pressure, density, _] = &self.met;
        for lane in 0..len {
            if !validity::density_fits(
                temperature[lane].widen(),
                pressure[lane].widen(),
                density[lane].widen(),
            ) {
                reject(lane, Column::Met(DENSITY_COLUMN), density[lane]);
            }
        }
    }

    /// Hands the valid cells to an engine, which takes their steps in this many equal parts.
    #[inline(always)]
    pub fn fill(&self, tile: &mut Tile, repeats: usize) {
        let len = self.len.min(TILE);
        tile.len = len;
        tile.dt = self.dt.map(|dt| (dt / repeats as f64) as f32);
        let negligible = T::narrow(NEGLIGIBLE);
        let sources = self.met.iter().chain(&self.state[..self.bins.n_state()]);
        for (source, run) in sources.zip(tile.met.iter_mut().chain(&mut tile.state)) {
            for lane in 0..len {
                run[lane] =
                    if source[lane] > negligible { source[lane].widen() as f32 } else { 0.0 };
            }
            run[len..].fill(0.0);
        }
        for bin in 0..self.bins.count() {
            let oin = &mut tile.state[Bins::column(bin, aerosol::OIN)];
            for lane in 0..len {
                let extra = self.tracers_as_oin[bin][lane];
                oin[lane] += if extra > NEGLIGIBLE { extra as f32 } else { 0.0 };
            }
        }
        for lane in 0..TILE {
            if lane >= len || self.outcome[lane] == Outcome::Rejected {
                (0..N_MET).for_each(|index| tile.met[index][lane] = PLACEHOLDER_MET[index]);
            }
            if self.outcome[lane] == Outcome::Rejected {
                tile.state.iter_mut().for_each(|run| run[lane] = 0.0);
            }
        }
    }

    /// Gives every valid cell that `chosen` picks by its lane this outcome.
    pub fn divert(&mut self, outcome: Outcome, chosen: impl Fn(usize) -> bool) {
        for lane in 0..self.len {
            if self.outcome[lane] != Outcome::Rejected && chosen(lane) {
                self.outcome[lane] = outcome;
            }
        }
    }

    /// Takes an engine's results for the emulated cells. With `conserving`, each family is scaled
    /// back to its total, which removes the engine's single-precision rounding.
    #[inline(always)]
    pub fn accept(&mut self, tile: &Tile, conserving: bool, with_tracers: bool) {
        let len = self.len.min(TILE);
        let emulated = self.outcome.map(|outcome| outcome == Outcome::Emulated);
        let mut done = [false; MAX_STATE];
        for (species, gas) in FAMILIES.into_iter().filter(|_| conserving) {
            let members = (0..self.bins.count())
                .map(|bin| (Bins::column(bin, species), 1.0))
                .chain(gas.map(|gas| (gas, condensed_mass_per_ppmv(gas))));
            members.clone().for_each(|(column, _)| done[column] = true);
            if species == aerosol::OIN && with_tracers {
                continue;
            }
            let (mut before, mut after) = ([0.0; TILE], [0.0; TILE]);
            for (column, weight) in members.clone() {
                for lane in 0..len {
                    before[lane] += non_negative(self.state[column][lane]) * weight;
                    after[lane] += f64::from(tile.state[column][lane]) * weight;
                }
            }
            let mut factor = [0.0; TILE];
            for lane in 0..len {
                factor[lane] = before[lane] / after[lane];
            }
            for (column, _) in members {
                let (host, result) = (&mut self.state[column], &tile.state[column]);
                for lane in 0..len {
                    // A family that is negligible throughout stays where it is.
                    let scaled = f64::from(result[lane]) * factor[lane];
                    let value = if after[lane] > 0.0 { scaled } else { non_negative(host[lane]) };
                    host[lane] =
                        if emulated[lane] { T::narrow_without_drift(value) } else { host[lane] };
                }
            }
        }
        for column in (0..self.bins.n_state()).filter(|&column| !done[column]) {
            let (host, result) = (&mut self.state[column], &tile.state[column]);
            for lane in 0..len {
                host[lane] =
                    if emulated[lane] { T::narrow(result[lane].into()) } else { host[lane] };
            }
        }
    }

    /// Advances the cells that were diverted to the reference solver, and notes their transfers.
    pub fn solve(&mut self, tile: &mut Tile, with_tracers: bool) {
        for lane in (0..self.len).filter(|&lane| self.outcome[lane] == Outcome::Solved) {
            let met = std::array::from_fn(|index| non_negative(self.met[index][lane])).into();
            let mut state = State::from_columns(
                self.bins,
                self.state.iter().map(|run| non_negative(run[lane])),
            );
            for bin in 0..self.bins.count() {
                state.aerosol[bin][aerosol::OIN] += self.tracers_as_oin[bin][lane];
            }
            let transfer = reference::advance(&met, &mut state, self.dt[lane]);
            for (column, value) in state.columns().enumerate() {
                if !(with_tracers && Bins::species(column) == Some(aerosol::OIN)) {
                    self.state[column][lane] = T::narrow_without_drift(value);
                }
            }
            for from in 0..self.bins.count() {
                for to in 0..self.bins.count() {
                    tile.transfer[from][to][lane] = transfer.shares[from][to] as f32;
                }
            }
        }
    }

    /// Writes the cells back. Tracers, and the `oin` that they were counted as, move by the transfers.
    pub fn write(&mut self, cells: &mut dyn Cells<Value = T>, tile: &Tile) {
        let (n_bins, n_tracers) = (self.bins.count(), cells.tracer_densities().len());
        for index in 0..self.bins.n_state() {
            cells.write(Column::State(index), self.first, &self.state[index][..self.len]);
        }
        if n_tracers == 0 {
            return;
        }
        for tracer in (0..n_tracers).map(Some).chain([None]) {
            let column = |bin| match tracer {
                Some(tracer) => Column::Tracer { tracer, bin },
                None => Column::State(Bins::column(bin, aerosol::OIN)),
            };
            let mut runs = [[T::default(); TILE]; MAX_BINS];
            (0..n_bins)
                .for_each(|bin| cells.read(column(bin), self.first, &mut runs[bin][..self.len]));
            self.carry(&mut runs, tile);
            (0..n_bins)
                .for_each(|bin| cells.write(column(bin), self.first, &runs[bin][..self.len]));
        }
    }

    fn carry(&self, runs: &mut [Run<T>; MAX_BINS], tile: &Tile) {
        let n_bins = self.bins.count();
        for lane in 0..self.len {
            if matches!(self.outcome[lane], Outcome::Rejected | Outcome::Flagged) {
                continue;
            }
            let mut moved = [0.0; MAX_BINS];
            for from in 0..n_bins {
                let share = |to: usize| f64::from(tile.transfer[from][to][lane]);
                let mass = non_negative(runs[from][lane]) / (0..n_bins).map(share).sum::<f64>();
                (0..n_bins).for_each(|to| moved[to] += mass * share(to));
            }
            (0..n_bins).for_each(|bin| runs[bin][lane] = T::narrow_without_drift(moved[bin]));
        }
    }
}
