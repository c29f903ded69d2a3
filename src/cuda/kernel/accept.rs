//! The kernel `accept(staged, n_cells, n_tracers, rows, most_doubt, untrusted)`, which does for a batch
//! what `Gathered::accept` and `Gathered::carry` do for a tile.
//!
//! Trusted cells take the emulator's results, with each family scaled back to its total in double
//! precision. Other valid cells keep their bits and get the outcome `untrusted`.

use super::ptx::{Ptx, Value, emit, value};
use super::rows::Rows;
use super::staged::{Precision, Staged};
use crate::cell::condensed_mass_per_ppmv;
use crate::species::{Bins, FAMILIES, N_MET, aerosol};
use crate::step::Outcome;

const ZERO: Value = Value::Double(0.0);

pub fn kernel(bins: Bins, precision: Precision) -> Ptx {
    let mut ptx = Ptx::default();
    let staged = Staged::parameters(&mut ptx, precision);
    let (n_tracers, start) = (ptx.parameter("u32", "n_tracers"), ptx.address_parameter("rows"));
    let (most_doubt, untrusted) =
        (ptx.parameter("f32", "most_doubt"), ptx.parameter("u32", "untrusted"));
    staged.for_each_cell(&mut ptx, |ptx, cell| {
        let rows = Rows(bins);
        let cell = Cell { bins, staged, cell, rows: rows.address(ptx, start, cell) };
        let n_fixed = N_MET + bins.n_state();
        let n_columns = value!(ptx, "mad.lo.u32 {n_tracers}, {}, {n_fixed}", bins.count());
        let address = staged.outcome(ptx, n_columns, cell.cell);
        let outcome = value!(ptx, "ld.global.u8 [{address}]");
        let valid = value!(ptx, "setp.ne.u32 {outcome}, {}", Outcome::Rejected as u8);
        ptx.only_if(valid, |ptx| {
            // Only a finite number gives zero when it is multiplied by zero; the rest give NaN.
            let doubt = (N_MET..=rows.doubt()).fold(cell.row(ptx, rows.doubt()), |doubt, row| {
                let result = cell.row(ptx, row);
                value!(ptx, "fma.rn.f32 {result}, {}, {doubt}", Value::Single(0.0))
            });
            let trusted = value!(ptx, "setp.le.f32 {doubt}, {most_doubt}");
            let outcome = value!(ptx, "selp.u32 {outcome}, {untrusted}, {trusted}");
            emit!(ptx, "st.global.u8 [{address}], {outcome}");
            ptx.only_if(trusted, |ptx| cell.accept(ptx, n_tracers));
        });
    });
    ptx
}

struct Cell {
    bins: Bins,
    staged: Staged,
    cell: Value,
    /// The address of its first row of results.
    rows: Value,
}

impl Cell {
    fn row(&self, ptx: &mut Ptx, row: usize) -> Value {
        value!(ptx, "ld.global.f32 [{}+{}]", self.rows, Rows::offset(row))
    }

    /// A result in double precision. The GPU's approximate division can leave it just below zero.
    fn result(&self, ptx: &mut Ptx, row: usize) -> Value {
        let result = self.row(ptx, row);
        let result = value!(ptx, "max.f32 {result}, {}", Value::Single(0.0));
        value!(ptx, "cvt.f64.f32 {result}")
    }

    fn accept(&self, ptx: &mut Ptx, n_tracers: Value) {
        let (bins, rows) = (self.bins, Rows(self.bins));
        let mut loose: Vec<_> = (N_MET..rows.doubt()).collect();
        let in_bins =
            |species| (0..bins.count()).map(move |bin| rows.state(Bins::column(bin, species)));
        for (species, gas) in FAMILIES {
            let gas = gas.map(|gas| (rows.state(gas), condensed_mass_per_ppmv(gas)));
            let members: Vec<_> = in_bins(species).map(|place| (place, 1.0)).chain(gas).collect();
            loose.retain(|&place| members.iter().all(|&(member, _)| member != place));
            if species == aerosol::OIN {
                let alone = value!(ptx, "setp.eq.u32 {n_tracers}, 0");
                ptx.only_if(alone, |ptx| self.close_budget(ptx, &members));
            } else {
                self.close_budget(ptx, &members);
            }
        }
        for place in loose {
            let result = self.result(ptx, place);
            self.staged.store(ptx, place, self.cell, result);
        }

        // Tracers, and the `oin` that they were counted as, move by the transfers.
        let with_tracers = value!(ptx, "setp.ne.u32 {n_tracers}, 0");
        ptx.only_if(with_tracers, |ptx| {
            let places: Vec<_> =
                in_bins(aerosol::OIN).map(|at| value!(ptx, "mov.u32 {at}")).collect();
            self.carry(ptx, &places);
            ptx.repeat(n_tracers, |ptx, tracer| {
                let place = |bin| {
                    value!(ptx, "mad.lo.u32 {tracer}, {}, {}", bins.count(), rows.doubt() + bin)
                };
                let places: Vec<_> = (0..bins.count()).map(place).collect();
                self.carry(ptx, &places);
            });
        });
    }

    /// Takes a family's results, given each member's place and weight.
    fn close_budget(&self, ptx: &mut Ptx, members: &[(usize, f64)]) {
        let mut totals = [ZERO; 2];
        let mut amounts = Vec::new();
        for &(place, weight) in members {
            let pair = [self.staged.load_amount(ptx, place, self.cell), self.result(ptx, place)];
            for (total, amount) in totals.iter_mut().zip(pair) {
                *total = add_product(ptx, *total, amount, Value::Double(weight));
            }
            amounts.push(pair);
        }
        let [before, after] = totals;
        let factor = value!(ptx, "div.rn.f64 {before}, {after}");
        // A family that is negligible throughout stays where it is.
        let counts = value!(ptx, "setp.gt.f64 {after}, {ZERO}");
        for (&(place, _), [old, new]) in members.iter().zip(amounts) {
            let scaled = value!(ptx, "mul.rn.f64 {new}, {factor}");
            let amount = value!(ptx, "selp.f64 {scaled}, {old}, {counts}");
            self.staged.store(ptx, place, self.cell, amount);
        }
    }

    /// Moves the species that has these places in the bins.
    fn carry(&self, ptx: &mut Ptx, places: &[Value]) {
        let mut moved = vec![ZERO; places.len()];
        for (from, &place) in places.iter().enumerate() {
            let share = |to| self.result(ptx, Rows(self.bins).transfer(from, to));
            let shares: Vec<_> = (0..places.len()).map(share).collect();
            let total =
                shares.iter().fold(ZERO, |sum, share| value!(ptx, "add.rn.f64 {sum}, {share}"));
            let amount = self.staged.load_amount(ptx, place, self.cell);
            let mass = value!(ptx, "div.rn.f64 {amount}, {total}");
            for (moved, share) in moved.iter_mut().zip(shares) {
                *moved = add_product(ptx, *moved, mass, share);
            }
        }
        for (&place, amount) in places.iter().zip(moved) {
            self.staged.store(ptx, place, self.cell, amount);
        }
    }
}

fn add_product(ptx: &mut Ptx, sum: Value, left: Value, right: Value) -> Value {
    value!(ptx, "fma.rn.f64 {left}, {right}, {sum}")
}
