//! Sobol' indices, which are sums of squared coefficients (Sudret 2008).

use std::collections::BTreeMap;

use serde::Serialize;

use crate::expansion::Expansion;

/// The shares of an output's variance that its inputs cause. They are NaN if it has none.
#[derive(Clone, Debug, Serialize)]
pub struct Indices {
    /// The inputs.
    pub names: Vec<String>,
    /// The share of each input alone.
    pub first: Vec<f64>,
    /// The share of each input with all its interactions.
    pub total: Vec<f64>,
    /// Two indices into `names`, and the share of their interaction alone; the largest first.
    /// Pairs that do not interact are left out.
    pub second: Vec<(usize, usize, f64)>,
    /// The output's mean.
    pub mean: f64,
    /// Its variance.
    pub variance: f64,
}

impl Expansion {
    /// The indices for independent inputs that are uniform on their scales.
    pub fn indices(&self) -> Indices {
        let count = self.inputs.len();
        let (mut first, mut total) = (vec![0.0; count], vec![0.0; count]);
        let mut pairs: BTreeMap<(usize, usize), f64> = BTreeMap::new();
        let (mut mean, mut variance) = (0.0, 0.0);
        for term in &self.terms {
            let involved: Vec<usize> =
                (0..count).filter(|&input| term.degrees[input] > 0).collect();
            let square = term.coefficient * term.coefficient;
            match involved[..] {
                [] => {
                    mean = term.coefficient;
                    continue;
                }
                [input] => first[input] += square,
                [one, other] => *pairs.entry((one, other)).or_default() += square,
                _ => {}
            }
            involved.iter().for_each(|&input| total[input] += square);
            variance += square;
        }
        first.iter_mut().chain(&mut total).for_each(|part| *part /= variance);
        let mut second: Vec<_> =
            pairs.into_iter().map(|((one, other), part)| (one, other, part / variance)).collect();
        second.sort_by(|a, b| b.2.total_cmp(&a.2));
        let names = self.inputs.iter().map(|input| input.name.clone()).collect();
        Indices { names, first, total, second, mean, variance }
    }
}
