//! The cells that an engine advances at a time.

use crate::species::{MAX_BINS, MAX_STATE, N_MET};

/// Cells in a tile: a multiple of every vector width, and few enough to stay in cache.
pub const TILE: usize = 64;

/// One variable of each cell in a tile.
pub type Run<T> = [T; TILE];

/// Valid, non-negative cells in single precision. Lanes past `len` hold valid cells too.
#[derive(Clone)]
#[repr(C, align(64))]
pub(crate) struct Tile {
    pub met: [Run<f32>; N_MET],
    pub state: [Run<f32>; MAX_STATE],
    /// The length of each part of a cell's step, s.
    pub dt: Run<f32>,
    /// The share of dry mass that has moved, `[from][to]`.
    pub transfer: [[Run<f32>; MAX_BINS]; MAX_BINS],
    /// Above zero where the emulator cannot be trusted.
    pub doubt: Run<f32>,
    pub len: usize,
}

impl Tile {
    pub const EMPTY: Tile = Tile {
        met: [[0.0; TILE]; N_MET],
        state: [[0.0; TILE]; MAX_STATE],
        dt: [0.0; TILE],
        transfer: [[[0.0; TILE]; MAX_BINS]; MAX_BINS],
        doubt: [0.0; TILE],
        len: 0,
    };

    /// Sets the doubt to infinity where an engine returned something that is not a finite number.
    #[inline(always)]
    pub fn doubt_what_is_not_finite(&mut self, n_state: usize) {
        // Only a finite number gives zero when it is multiplied by zero.
        let mut zeros = self.doubt.map(|doubt| doubt * 0.0);
        for run in &self.state[..n_state] {
            zeros.iter_mut().zip(run).for_each(|(zero, value)| *zero += value * 0.0);
        }
        for (doubt, zero) in self.doubt.iter_mut().zip(zeros) {
            *doubt = if zero == 0.0 { *doubt } else { f32::INFINITY };
        }
    }
}
