//! The lowest and highest value of each of several variables.

use ndarray::Array2;

pub struct Ranges(pub Vec<[f32; 2]>);

impl Ranges {
    pub fn new(variables: usize) -> Ranges {
        Ranges(vec![[f32::INFINITY, f32::NEG_INFINITY]; variables])
    }

    pub fn include<'a>(&mut self, variable: usize, values: impl IntoIterator<Item = &'a f32>) {
        let [low, high] = &mut self.0[variable];
        values.into_iter().for_each(|&value| (*low, *high) = (low.min(value), high.max(value)));
    }

    /// Takes in an array with a row for each variable.
    pub fn include_rows(&mut self, values: &Array2<f32>) {
        values.outer_iter().enumerate().for_each(|(variable, row)| self.include(variable, row));
    }
}
