//! The kernel `prepare(staged, n_cells, n_tracers, rows, n_rows, as_oin, doubt, lengths, n_lengths)`,
//! which does for a batch what `Gathered::read` and `Gathered::fill` do for a tile.
//!
//! It notes which cells are valid, and fills the rows of `n_rows` cells, repeating the last cell
//! and the last length. Invalid cells
//! go through the emulator too, where they trap nothing and touch no other cell.

use std::fmt::Display;

use super::ptx::{Ptx, Value, emit, value};
use super::rows::Rows;
use super::staged::{Precision, Staged};
use crate::species::{Bins, N_MET, aerosol};
use crate::step::{Column, NEGLIGIBLE, Outcome};
use crate::validity::{self, DENSITY_TOLERANCE, DRY_AIR_GAS_CONSTANT, FILL_VALUES};

pub fn kernel(bins: Bins, precision: Precision) -> Ptx {
    let mut ptx = Ptx::default();
    let staged = Staged::parameters(&mut ptx, precision);
    let n_tracers = ptx.parameter("u32", "n_tracers");
    let (start, n_rows) = (ptx.address_parameter("rows"), ptx.parameter("u32", "n_rows"));
    let (as_oin, doubt) = (ptx.address_parameter("as_oin"), ptx.parameter("f32", "doubt"));
    let (lengths, n_lengths) =
        (ptx.address_parameter("lengths"), ptx.parameter("u32", "n_lengths"));
    let thread = ptx.thread_number();
    let has_row = value!(ptx, "setp.lt.u32 {thread}, {n_rows}");
    ptx.only_if(has_row, |ptx| {
        let rows = Rows(bins);
        let own_rows = rows.address(ptx, start, thread);
        let store = |ptx: &mut Ptx, row, value: Value| {
            emit!(ptx, "st.global.f32 [{own_rows}+{}], {value}", Rows::offset(row));
        };
        let [cell, length] = [staged.n_cells, n_lengths].map(|count| {
            let last = value!(ptx, "sub.u32 {count}, 1");
            value!(ptx, "min.u32 {thread}, {last}")
        });
        let length = value!(ptx, "mad.wide.u32 {length}, 4, {lengths}");
        let dt = value!(ptx, "ld.global.f32 [{length}]");
        store(ptx, rows.dt(), dt);
        let reader = Reader { staged, cell, valid: value!(ptx, "setp.eq.u32 {cell}, {cell}") };

        let n_fixed = N_MET + bins.n_state();
        let tracers = reader.tracers_as_oin(ptx, bins, n_tracers, as_oin);
        let mut values = Vec::new();
        for (row, column) in Column::all(bins, 0).enumerate() {
            values.push(reader.read(ptx, column, row));
            let mut single = counted(ptx, values[row], precision.round(NEGLIGIBLE));
            let is_oin = |&bin: &usize| column == Column::State(Bins::column(bin, aerosol::OIN));
            if let Some(bin) = (0..bins.count()).find(is_oin) {
                let extra = counted(ptx, tracers[bin], NEGLIGIBLE);
                single = value!(ptx, "add.rn.f32 {single}, {extra}");
            }
            store(ptx, row, single);
        }
        reader.check_density(ptx, values[0], values[1], values[2]);
        store(ptx, rows.doubt(), doubt);
        for (from, to) in rows.pairs() {
            store(ptx, rows.transfer(from, to), Value::Single(f32::from(from == to)));
        }

        let [emulated, rejected] = [Outcome::Emulated as u8, Outcome::Rejected as u8];
        let outcome = value!(ptx, "selp.u32 {emulated}, {rejected}, {}", reader.valid);
        let n_columns = value!(ptx, "mad.lo.u32 {n_tracers}, {}, {n_fixed}", bins.count());
        let address = staged.outcome(ptx, n_columns, cell);
        let is_own = value!(ptx, "setp.eq.u32 {cell}, {thread}");
        ptx.only_if(is_own, |ptx| emit!(ptx, "st.global.u8 [{address}], {outcome}"));
    });
    ptx
}

/// A double in single precision, or zero unless it is above `negligible`.
fn counted(ptx: &mut Ptx, value: Value, negligible: f64) -> Value {
    let counts = value!(ptx, "setp.gt.f64 {value}, {}", Value::Double(negligible));
    let single = value!(ptx, "cvt.rn.f32.f64 {value}");
    value!(ptx, "selp.f32 {single}, {}, {counts}", Value::Single(0.0))
}

/// Reads a cell, and clears `valid` as soon as something rules it out.
struct Reader {
    staged: Staged,
    cell: Value,
    valid: Value,
}

impl Reader {
    /// Comparisons with NaN do not hold.
    fn require(&self, ptx: &mut Ptx, left: Value, comparison: &str, right: Value) {
        let holds = value!(ptx, "setp.{comparison}.f64 {left}, {right}");
        emit!(ptx, "and.pred {0}, {0}, {holds}", self.valid);
    }

    fn read(&self, ptx: &mut Ptx, column: Column, place: impl Display) -> Value {
        let (value, limits) = (self.staged.load(ptx, place, self.cell), validity::limits(column));
        self.require(ptx, value, "ge", Value::Double(*limits.start()));
        self.require(ptx, value, "le", Value::Double(*limits.end()));
        for fill in FILL_VALUES.into_iter().filter(|fill| limits.contains(fill)) {
            self.require(ptx, value, "ne", Value::Double(fill));
        }
        value
    }

    fn check_density(&self, ptx: &mut Ptx, temperature: Value, pressure: Value, density: Value) {
        let ideal = value!(ptx, "mul.rn.f64 {density}, {}", Value::Double(DRY_AIR_GAS_CONSTANT));
        let ideal = value!(ptx, "mul.rn.f64 {ideal}, {temperature}");
        for (one, other) in [(pressure, ideal), (ideal, pressure)] {
            let most = value!(ptx, "mul.rn.f64 {other}, {}", Value::Double(DENSITY_TOLERANCE));
            self.require(ptx, one, "le", most);
        }
    }

    /// For each bin, the mass of `oin` that has the volume of its further inert species.
    fn tracers_as_oin(
        &self,
        ptx: &mut Ptx,
        bins: Bins,
        count: Value,
        factors: Value,
    ) -> Vec<Value> {
        let zero = Value::Double(0.0);
        let totals: Vec<_> = (0..bins.count()).map(|_| value!(ptx, "mov.f64 {zero}")).collect();
        ptx.repeat(count, |ptx, tracer| {
            let address = value!(ptx, "mad.wide.u32 {tracer}, 8, {factors}");
            let factor = value!(ptx, "ld.global.f64 [{address}]");
            for (bin, total) in totals.iter().enumerate() {
                let first = N_MET + bins.n_state() + bin;
                let place = value!(ptx, "mad.lo.u32 {tracer}, {}, {first}", bins.count());
                let mass = self.read(ptx, Column::Tracer { tracer: 0, bin }, place);
                let mass = value!(ptx, "max.f64 {mass}, {zero}");
                let as_oin = value!(ptx, "mul.rn.f64 {mass}, {factor}");
                emit!(ptx, "add.rn.f64 {total}, {total}, {as_oin}");
            }
        });
        totals
    }
}
