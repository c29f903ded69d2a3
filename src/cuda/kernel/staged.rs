//! A thread's view of a batch in the host's precision, laid out as [`Batch`](crate::cuda::batch::Batch) says.

use std::fmt::{self, Display};

use super::ptx::{Ptx, Value, emit, value};
use crate::step::{DICE_FACTOR, DROPPED_BITS, Float};

/// The precision of a host's arrays, which displays as its PTX type.
#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Single,
    Double,
}

impl Precision {
    pub fn bytes(self) -> usize {
        if self == Precision::Single { 4 } else { 8 }
    }

    /// The nearest value in this precision.
    pub fn round(self, value: f64) -> f64 {
        if self == Precision::Single { f32::narrow(value).widen() } else { value }
    }
}

impl Display for Precision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "f{}", 8 * self.bytes())
    }
}

#[derive(Clone, Copy)]
pub struct Staged {
    precision: Precision,
    start: Value,
    pub n_cells: Value,
}

impl Staged {
    /// Declares the parameters `staged` and `n_cells`.
    pub fn parameters(ptx: &mut Ptx, precision: Precision) -> Staged {
        let start = ptx.address_parameter("staged");
        Staged { precision, start, n_cells: ptx.parameter("u32", "n_cells") }
    }

    /// Runs `body`, with the thread's cell, in the threads that have one.
    pub fn for_each_cell(self, ptx: &mut Ptx, body: impl FnOnce(&mut Ptx, Value)) {
        let cell = ptx.thread_number();
        let exists = value!(ptx, "setp.lt.u32 {cell}, {}", self.n_cells);
        ptx.only_if(exists, |ptx| body(ptx, cell));
    }

    /// The address of an item of `bytes` in the column that follows `column` others.
    fn item(self, ptx: &mut Ptx, column: impl Display, cell: Value, bytes: usize) -> Value {
        let pitch = value!(ptx, "mul.lo.u32 {}, {}", self.n_cells, self.precision.bytes());
        let first = value!(ptx, "mad.wide.u32 {pitch}, {column}, {}", self.start);
        value!(ptx, "mad.wide.u32 {cell}, {bytes}, {first}")
    }

    pub fn address(self, ptx: &mut Ptx, column: impl Display, cell: Value) -> Value {
        self.item(ptx, column, cell, self.precision.bytes())
    }

    /// The address of a cell's outcome.
    pub fn outcome(self, ptx: &mut Ptx, n_columns: Value, cell: Value) -> Value {
        self.item(ptx, n_columns, cell, 1)
    }

    /// A value, in double precision.
    pub fn load(self, ptx: &mut Ptx, column: impl Display, cell: Value) -> Value {
        let address = self.address(ptx, column, cell);
        let value = value!(ptx, "ld.global.{} [{address}]", self.precision);
        if self.precision == Precision::Single { value!(ptx, "cvt.f64.f32 {value}") } else { value }
    }

    /// The same, with zero for a negative value.
    pub fn load_amount(self, ptx: &mut Ptx, column: impl Display, cell: Value) -> Value {
        let value = self.load(ptx, column, cell);
        value!(ptx, "max.f64 {value}, {}", Value::Double(0.0))
    }

    /// Stores a double, rounded as by [`Float::narrow_without_drift`].
    pub fn store(self, ptx: &mut Ptx, column: impl Display, cell: Value, mut value: Value) {
        if self.precision == Precision::Single {
            let high = value!(ptx, "shr.u64 {value}, 32");
            let mixed = value!(ptx, "xor.b64 {value}, {high}");
            let mixed = value!(ptx, "cvt.u32.u64 {mixed}");
            let hash = value!(ptx, "mul.lo.u32 {mixed}, {DICE_FACTOR}");
            let dice = value!(ptx, "shr.u32 {hash}, {}", u32::BITS - DROPPED_BITS);
            let raised = value!(ptx, "mad.wide.u32 {dice}, 1, {value}");
            let cut = value!(ptx, "and.b64 {raised}, {}", -1_i64 << DROPPED_BITS);
            value = value!(ptx, "cvt.rn.f32.f64 {cut}");
        }
        let address = self.address(ptx, column, cell);
        emit!(ptx, "st.global.{} [{address}], {value}", self.precision);
    }
}
