//! Counts of cells by reference and estimated value, for density scatter plots.

use std::sync::LazyLock;

use aimaci::species::Bins;
use ndarray::{Array2, s};

const LOWEST_DECADE: f32 = -12.0;
const DECADES: usize = 26;
const PER_DECADE: usize = 10;
const SIDE: usize = DECADES * PER_DECADE;
const MOST_DECADES_SHOWN: usize = 7;

/// The class of a value by its upper 16 bits, which fix it to 0.4 %. Logarithms would take a fifth
/// of an evaluation. The cast takes zeros and negative values to the lowest class.
static CLASSES: LazyLock<Vec<u16>> = LazyLock::new(|| {
    let class = |value: f32| ((value.log10() - LOWEST_DECADE) * PER_DECADE as f32) as u16;
    (0..1 << 16)
        .map(|upper| class(f32::from_bits(upper << 16 | 1 << 15)).min(SIDE as u16 - 1))
        .collect()
});

/// For each state column, counts by estimate and reference in logarithmic classes.
pub struct Densities(Vec<Array2<u64>>);

/// The occupied corner of one column's counts. Cells outside it are counted at its edge.
pub struct Density {
    /// The values at its lower and upper edges.
    pub range: (f64, f64),
    pub counts: Array2<f64>,
}

impl Densities {
    pub fn new(bins: Bins) -> Densities {
        Densities(vec![Array2::zeros((SIDE, SIDE)); bins.n_state()])
    }

    pub fn add(&mut self, estimate: &Array2<f32>, reference: &Array2<f32>) {
        let classes = &CLASSES[..];
        let class = |value: f32| usize::from(classes[value.to_bits() as usize >> 16]);
        for (column, counts) in self.0.iter_mut().enumerate() {
            for (&estimate, &reference) in estimate.row(column).iter().zip(reference.row(column)) {
                counts[[class(estimate), class(reference)]] += 1;
            }
        }
    }

    pub fn of(&self, column: usize) -> Density {
        let all = &self.0[column];
        let occupied = |decade: &usize| {
            all.slice(s![.., decade * PER_DECADE..(decade + 1) * PER_DECADE]).sum() > 0
        };
        let top = (0..DECADES).rfind(occupied).unwrap_or(0) + 1;
        let bottom = (top.saturating_sub(MOST_DECADES_SHOWN)..top).find(occupied).unwrap_or(0);
        let side = (top - bottom) * PER_DECADE;
        let shown = |class: usize| class.saturating_sub(bottom * PER_DECADE).min(side - 1);
        let mut counts = Array2::zeros((side, side));
        for ((estimate, reference), &count) in all.indexed_iter() {
            counts[[shown(estimate), shown(reference)]] += count as f64;
        }
        let edge = |decade: usize| 10f64.powf(f64::from(LOWEST_DECADE) + decade as f64);
        Density { range: (edge(bottom), edge(top)), counts }
    }
}
