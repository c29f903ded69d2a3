//! The kernels `gather` and `scatter`, which copy between a batch and a host's arrays on the GPU.
//!
//! Both take `(staged, n_cells, n_columns, fields, extent_0, extent_1, first, picks)`. `fields` holds
//! a [`Field`](crate::cuda::Field) for each column. Cell `i` of the batch is the host's cell
//! `first + picks[i]`, or `first + i` if `picks` is null.

use super::ptx::{Ptx, Value, emit, value};
use super::staged::{Precision, Staged};
use crate::cuda::Field;
use crate::species::N_MET;

/// A column that the host lacks is zero.
pub fn gather(precision: Precision) -> Ptx {
    for_each_value(precision, 0, |ptx, staged, theirs, present| {
        let value = value!(ptx, "mov.b{} 0", 8 * precision.bytes());
        ptx.only_if(present, |ptx| emit!(ptx, "ld.global.{precision} {value}, [{theirs}]"));
        emit!(ptx, "st.global.{precision} [{staged}], {value}");
    })
}

/// Meteorology is never written.
pub fn scatter(precision: Precision) -> Ptx {
    for_each_value(precision, N_MET, |ptx, staged, theirs, present| {
        let value = value!(ptx, "ld.global.{precision} [{staged}]");
        ptx.only_if(present, |ptx| emit!(ptx, "st.global.{precision} [{theirs}], {value}"));
    })
}

/// `copy` gets a value's address in the batch, its address in the host's array, and whether it has one.
fn for_each_value(
    precision: Precision,
    first_column: usize,
    copy: impl FnOnce(&mut Ptx, Value, Value, Value),
) -> Ptx {
    let mut ptx = Ptx::default();
    let staged = Staged::parameters(&mut ptx, precision);
    let (n_columns, fields) = (ptx.parameter("u32", "n_columns"), ptx.address_parameter("fields"));
    let [extent_0, extent_1, first, picks] =
        ["extent_0", "extent_1", "first", "picks"].map(|name| ptx.parameter("u64", name));
    staged.for_each_cell(&mut ptx, |ptx, cell| {
        let pick = value!(ptx, "mov.u32 {cell}");
        let is_picked = value!(ptx, "setp.ne.u64 {picks}, 0");
        ptx.only_if(is_picked, |ptx| {
            let picks = value!(ptx, "cvta.to.global.u64 {picks}");
            let address = value!(ptx, "mad.wide.u32 {cell}, 4, {picks}");
            emit!(ptx, "ld.global.u32 {pick}, [{address}]");
        });
        let number = value!(ptx, "mad.wide.u32 {pick}, 1, {first}");
        let row = value!(ptx, "div.u64 {number}, {extent_0}");
        let indices = [
            value!(ptx, "rem.u64 {number}, {extent_0}"),
            value!(ptx, "rem.u64 {row}, {extent_1}"),
            value!(ptx, "div.u64 {row}, {extent_1}"),
        ];
        let count = value!(ptx, "sub.u32 {n_columns}, {first_column}");
        ptx.repeat(count, |ptx, index| {
            let column = value!(ptx, "add.u32 {index}, {first_column}");
            let field = value!(ptx, "mad.wide.u32 {column}, {}, {fields}", size_of::<Field>());
            let start = value!(ptx, "ld.global.nc.u64 [{field}]");
            let theirs = (1..).zip(indices).fold(start, |address, (word, index)| {
                let stride = value!(ptx, "ld.global.nc.u64 [{field}+{}]", 8 * word);
                value!(ptx, "mad.lo.u64 {index}, {stride}, {address}")
            });
            let theirs = value!(ptx, "cvta.to.global.u64 {theirs}");
            let present = value!(ptx, "setp.ne.u64 {start}, 0");
            let ours = staged.address(ptx, column, cell);
            copy(ptx, ours, theirs, present);
        });
    });
    ptx
}
