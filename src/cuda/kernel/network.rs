//! The network within the fused kernel: who works on which cell, and where its values lie.
//!
//! A cell's tokens are too many for one thread's registers. So a warp takes its 32 cells in several
//! passes, in which a few threads, the lanes, share each cell. Each keeps its part of every token in
//! registers, and they show each other a layer's inputs on the cell's board in shared memory.

use super::layers::Layers;
use super::ptx::{Ptx, Value, WARP, emit, value};
use super::weights::{FOUR, Weights};
use crate::Error;
use crate::cuda::Tuning;
use crate::emulator::{N_AIR_FEATURES, N_BIN_FEATURES, N_OUTPUTS};
use crate::model::{Architecture, Model};

/// Bytes in one load of four floats.
pub const LOAD: usize = FOUR * size_of::<f32>();
/// A thread's local memory holds each token's features, and then the outputs, in whole loads.
const AIR_BYTES: usize = N_AIR_FEATURES.div_ceil(FOUR) * LOAD;
const BIN_BYTES: usize = N_BIN_FEATURES.div_ceil(FOUR) * LOAD;
const OUTPUT_BYTES: usize = N_OUTPUTS.div_ceil(FOUR) * LOAD;

/// Registers for a layer's inputs, weights and addresses.
const WORKING_REGISTERS: usize = 48;

pub struct Network {
    architecture: Architecture,
    n_bins: usize,
    lanes: usize,
    warps: usize,
    weights: Weights,
    /// Whether shared memory has room for the weights, after the boards.
    shares_weights: bool,
    /// Bytes of one token on a board, and from a board to the next.
    token_bytes: usize,
    board_bytes: usize,
}

impl Network {
    pub fn new(
        model: &Model,
        registers: usize,
        shared_limit: usize,
        tuning: &Tuning,
    ) -> Result<Network, Error> {
        let architecture = model.architecture_and_error_limit().0;
        let Architecture { width, heads, hidden } = architecture;
        let n_bins = model.card().bins.count();
        // The feed-forward layer's sums are alive beside the tokens.
        let fits = |lanes| {
            (1 + n_bins) * (width.div_ceil(lanes) + hidden.div_ceil(lanes)) + WORKING_REGISTERS
                <= registers
        };
        let lanes = [4, 8].into_iter().find(|&lanes| lanes >= tuning.lanes && fits(lanes));
        let lanes = lanes.unwrap_or(16);

        let gathered = heads.next_multiple_of(lanes) * (width / heads);
        let longest =
            [N_AIR_FEATURES, N_BIN_FEATURES, N_OUTPUTS, hidden, gathered].into_iter().max();
        let token_bytes = longest.unwrap_or(0).next_multiple_of(lanes) * size_of::<f32>();
        // With an odd number of loads between them, neighbouring boards lie in different banks.
        let board_bytes = ((1 + n_bins) * token_bytes) | LOAD;
        let warp_bytes = WARP / lanes * board_bytes;
        let warps = tuning.warps.min(shared_limit / warp_bytes);
        if warps == 0 {
            return Err(Error::Engine(format!(
                "the network needs {warp_bytes} bytes of shared memory, but a block may take {shared_limit}"
            )));
        }
        let mut weights = Weights::pack(model, lanes);
        // Every thread of a block copies the same number of loads.
        weights.values.resize(weights.values.len().next_multiple_of(warps * WARP * FOUR), 0.0);
        let shares_weights = warps * warp_bytes + size_of_val(&*weights.values) <= shared_limit;
        Ok(Network {
            architecture,
            n_bins,
            lanes,
            warps,
            weights,
            shares_weights,
            token_bytes,
            board_bytes,
        })
    }

    /// Threads in a block.
    pub fn block(&self) -> usize {
        self.warps * WARP
    }

    pub fn weights(&self) -> &[f32] {
        &self.weights.values
    }

    pub fn shared_bytes(&self) -> usize {
        self.all_boards() + if self.shares_weights { size_of_val(self.weights()) } else { 0 }
    }

    fn all_boards(&self) -> usize {
        self.block() / self.lanes * self.board_bytes
    }

    /// Where one of the program's features goes in a thread's local memory.
    pub fn feature_offset(&self, index: usize) -> usize {
        index.checked_sub(N_AIR_FEATURES).map_or(4 * index, |index| {
            AIR_BYTES + index / N_BIN_FEATURES * BIN_BYTES + 4 * (index % N_BIN_FEATURES)
        })
    }

    /// Where one of its predictions is found there.
    pub fn output_offset(&self, index: usize) -> usize {
        AIR_BYTES
            + self.n_bins * BIN_BYTES
            + index / N_OUTPUTS * OUTPUT_BYTES
            + 4 * (index % N_OUTPUTS)
    }

    /// The local memory that those two take.
    pub fn local_bytes(&self) -> usize {
        self.output_offset(self.n_bins * N_OUTPUTS)
    }

    /// From the features to the predictions, both at `local`. Overwrites the block's shared memory.
    pub fn emit(&self, ptx: &mut Ptx, local: Value, weights: Value) {
        let (lanes, cells) = (self.lanes, WARP / self.lanes);
        // Each token's features: where they start and how many there are.
        let bins = (0..self.n_bins).map(|bin| (AIR_BYTES + bin * BIN_BYTES, N_BIN_FEATURES));
        let features: Vec<_> = [(0, N_AIR_FEATURES)].into_iter().chain(bins).collect();
        for &(start, count) in &features {
            for padding in count..count.next_multiple_of(FOUR) {
                emit!(
                    ptx,
                    "st.local.f32 [{local}+{}], {}",
                    start + 4 * padding,
                    Value::Single(0.0)
                );
            }
        }
        emit!(ptx, "bar.sync 0");
        let [pool, thread] = ["pool", "%tid.x"].map(|name| value!(ptx, "mov.u32 {name}"));
        // Shared memory serves a wide load twice as fast if threads 1 or 2 apart ask for the same
        // address. So threads 1 apart load the same weights, and threads 2 apart the same board.
        let (pair, odd) = (value!(ptx, "div.u32 {thread}, 2"), value!(ptx, "rem.u32 {thread}, 2"));
        let lane = value!(ptx, "rem.u32 {pair}, {lanes}");
        let two_boards = value!(ptx, "div.u32 {pair}, {lanes}");
        let board = value!(ptx, "mad.lo.u32 {two_boards}, 2, {odd}");
        let board = value!(ptx, "mad.lo.u32 {board}, {}, {pool}", self.board_bytes);
        let layers = Layers {
            architecture: self.architecture,
            lanes,
            board,
            own_slots: value!(ptx, "mad.lo.u32 {lane}, 4, {board}"),
            token_bytes: self.token_bytes,
            shares_weights: self.shares_weights,
            weights: if self.shares_weights {
                let copy = value!(ptx, "add.u32 {pool}, {}", self.all_boards());
                self.copy_weights(ptx, weights, copy, thread);
                value!(ptx, "mad.lo.u32 {lane}, {LOAD}, {copy}")
            } else {
                value!(ptx, "mad.wide.u32 {lane}, {LOAD}, {weights}")
            },
        };

        // The pass that takes this thread's own cell, and the board that the cell then has.
        let (warp, seat) =
            (value!(ptx, "div.u32 {thread}, {WARP}"), value!(ptx, "rem.u32 {thread}, {WARP}"));
        let (own_pass, place) =
            (value!(ptx, "div.u32 {seat}, {cells}"), value!(ptx, "rem.u32 {seat}, {cells}"));
        let own_board = value!(ptx, "mad.lo.u32 {warp}, {cells}, {place}");
        let own_board = value!(ptx, "mad.lo.u32 {own_board}, {}, {pool}", self.board_bytes);
        ptx.repeat(lanes, |ptx, pass| {
            let mine = value!(ptx, "setp.eq.u32 {pass}, {own_pass}");
            ptx.only_if(mine, |ptx| {
                for (token, &(start, count)) in features.iter().enumerate() {
                    let to = ("shared", own_board, token * self.token_bytes);
                    ptx.copy(("local", local, start), to, (0..4 * count).step_by(LOAD));
                }
            });
            emit!(ptx, "bar.warp.sync -1");
            layers.predict(ptx, &self.weights);
            ptx.only_if(mine, |ptx| {
                for bin in 0..self.n_bins {
                    let from = ("shared", own_board, (1 + bin) * self.token_bytes);
                    let to = ("local", local, self.output_offset(bin * N_OUTPUTS));
                    ptx.copy(from, to, (0..OUTPUT_BYTES).step_by(LOAD));
                }
            });
            emit!(ptx, "bar.warp.sync -1");
        });
        emit!(ptx, "bar.sync 0");
    }

    fn copy_weights(&self, ptx: &mut Ptx, from: Value, to: Value, thread: Value) {
        let from = value!(ptx, "mad.wide.u32 {thread}, {LOAD}, {from}");
        let to = value!(ptx, "mad.lo.u32 {thread}, {LOAD}, {to}");
        let offsets = (0..size_of_val(self.weights())).step_by(self.block() * LOAD);
        ptx.copy(("global.nc", from, 0), ("shared", to, 0), offsets);
        emit!(ptx, "bar.sync 0");
    }
}
