//! Cells as the emulator's kernel reads and writes them: single precision, in groups of one warp,
//! with a row of 32 values for each variable. Every variable is then at a constant offset.

use super::ptx::{Ptx, Value, WARP, value};
use crate::cell::State;
use crate::emulator::Scaling;
use crate::model::Model;
use crate::physics::transfer::Transfer;
use crate::program::Program;
use crate::real::Real;
use crate::species::{Bins, N_MET};

/// The order of the rows: meteorology, state, doubt, the transfers `[from][to]`, and the length
/// of each part of the step.
#[derive(Clone, Copy)]
pub struct Rows(pub Bins);

impl Rows {
    pub fn state(self, column: usize) -> usize {
        N_MET + column
    }

    pub fn doubt(self) -> usize {
        self.state(self.0.n_state())
    }

    pub fn transfer(self, from: usize, to: usize) -> usize {
        self.doubt() + 1 + from * self.0.count() + to
    }

    pub fn dt(self) -> usize {
        self.transfer(self.0.count(), 0)
    }

    pub fn count(self) -> usize {
        self.dt() + 1
    }

    /// Bytes from a cell's first row to this one.
    pub fn offset(row: usize) -> usize {
        row * WARP * size_of::<f32>()
    }

    /// The address of a cell's first row.
    pub fn address(self, ptx: &mut Ptx, rows: Value, cell: Value) -> Value {
        let group = value!(ptx, "div.u32 {cell}, {WARP}");
        let lane = value!(ptx, "rem.u32 {cell}, {WARP}");
        let start = value!(ptx, "mad.wide.u32 {group}, {}, {rows}", Rows::offset(self.count()));
        value!(ptx, "mad.wide.u32 {lane}, 4, {start}")
    }

    /// One part of a step, from rows to rows. The doubt and the transfers
    /// build on those of earlier parts.
    pub fn program(self, model: &Model) -> Program {
        let Rows(bins) = self;
        let error_limit = model.architecture_and_error_limit().1;
        Program::record(bins, Some(&Scaling::of(model)), self.count(), |inputs, network| {
            let met = std::array::from_fn(|index| inputs[index]);
            let mut state = State::from_columns(bins, inputs[N_MET..].iter().copied());
            let dt = inputs[self.dt()];
            let advance = network.advance(&met.into(), &mut state, dt);
            let mut earlier = Transfer::identity(bins);
            self.pairs().for_each(|(from, to)| {
                earlier.shares[from][to] = inputs[self.transfer(from, to)];
            });
            let transfer = earlier.then(&advance.transfer);
            let doubt = inputs[self.doubt()].max(advance.doubt(error_limit));
            let shares = self.pairs().map(|(from, to)| transfer.shares[from][to]);
            met.into_iter()
                .chain(state.columns())
                .chain([doubt])
                .chain(shares)
                .chain([dt])
                .collect()
        })
    }

    /// Every pair of bins, in the order of the transfers.
    pub fn pairs(self) -> impl Iterator<Item = (usize, usize)> {
        let n_bins = self.0.count();
        (0..n_bins * n_bins).map(move |pair| (pair / n_bins, pair % n_bins))
    }
}
