//! The network's arithmetic rate, beside the best that this core can do.

use std::hint::black_box;

use aimaci::model::{Model, N_BLOCKS};
use aimaci::native::{InstructionSet, Kernel, Vector};
use anyhow::Result;
use ndarray::Array2;
use ndarray::linalg::general_mat_mul;

use crate::clock::Time;
use crate::table::{Row, Table};

/// `seconds` is the network's time for a cell.
pub fn rates(table: &mut Table, model: &Model, seconds: f64) -> Result<()> {
    let operations = multiply_adds(model);
    let rate = operations as f64 / seconds;
    let note = format!("{:.0} GFLOP/s; {operations} multiply-adds a cell", 2e-9 * rate);
    table.add(Row::new("the network's rate", 0, 0.0).noting(note));
    for (name, other) in [("sgemm, by `matrixmultiply`", sgemm()), ("this core's peak", peak())] {
        let note =
            format!("{:.0} GFLOP/s; the network has {:.0} %", 2e-9 * other, 100.0 * rate / other);
        table.add(Row::new(name, 0, 0.0).noting(note));
    }
    Ok(())
}

/// Those of the dense layers and of attention. Softmax and the norms count for nothing.
fn multiply_adds(model: &Model) -> usize {
    let (bins, width) = (model.card().bins.count(), model.architecture_and_error_limit().0.width);
    let last_block = format!("block{}", N_BLOCKS - 1);
    // The last block needs only the key and value of the air's token.
    let tokens = |name: &str| match name {
        _ if name.starts_with("air") => 1,
        _ if name.starts_with(&last_block) && !name.contains("key_value") => bins,
        _ if name.starts_with("block") => bins + 1,
        _ => bins,
    };
    let weights = model.tensors().iter().filter(|(name, _)| name.ends_with(".weight"));
    let dense: usize = weights.map(|(name, weight)| weight.len() * tokens(name)).sum();
    let queries = N_BLOCKS * (bins + 1) - 1;
    dense + queries * (bins + 1) * 2 * width
}

/// The highest of several rates, in multiply-adds a second.
fn best(mut work: impl FnMut() -> usize) -> f64 {
    let rate = |_| {
        let (operations, time) = Time::of(&mut work);
        operations as f64 / time.processor
    };
    (0..9).map(rate).fold(0.0, f64::max)
}

fn sgemm() -> f64 {
    const SIDE: usize = 768;
    let [left, right, mut product] = [0; 3].map(|_| Array2::from_elem((SIDE, SIDE), 0.5f32));
    best(|| {
        general_mat_mul(1.0, &left, &right, 0.0, black_box(&mut product));
        SIDE.pow(3)
    })
}

/// Of independent fused multiply-adds in registers, which no sgemm can exceed.
fn peak() -> f64 {
    struct Chains<'a>(&'a mut usize);
    impl Kernel for Chains<'_> {
        #[inline(always)]
        fn run<V: Vector>(self) {
            const TURNS: usize = 2_000_000;
            let [factor, addend] = black_box([V::splat(0.5); 2]);
            let mut sums = black_box([addend; 12]);
            for _ in 0..TURNS {
                for sum in &mut sums {
                    *sum = sum.fma(factor, addend);
                }
            }
            *self.0 = TURNS * black_box(sums).len() * V::LANES;
        }
    }
    best(|| {
        let mut operations = 0;
        InstructionSet::best().run(Chains(&mut operations));
        operations
    })
}
