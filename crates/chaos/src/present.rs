//! Fits and indices as tables and figures.

use aimaci_report::text::{count, number, score};
use aimaci_report::{Axis, Bars, Figure, Page, Table};

use crate::indices::Indices;
use crate::surrogate::Surrogate;

const MOST_PAIRS: usize = 10;
/// Smaller interactions show as zero.
const LEAST_PAIR: f64 = 5e-5;
/// With a lower R², the indices may be off by more than the smaller ones are.
const TRUSTED_R2: f64 = 0.9;

impl Indices {
    /// First-order and total indices, side by side.
    pub fn bars(&self, title: impl Into<String>) -> Figure {
        Bars::new(title, Axis::linear("share of the variance"), &self.names)
            .series("first order", self.first.iter().copied())
            .series("total", self.total.iter().copied())
            .draw()
    }

    /// First-order and total indices, with their sums.
    pub fn table(&self) -> Table {
        let mut table = Table::new(["input", "first order", "total"]);
        for (index, name) in self.names.iter().enumerate() {
            table.row(name, [self.first[index], self.total[index]].map(score));
        }
        table.row("sum", [&self.first, &self.total].map(|shares| score(shares.iter().sum())));
        table
    }

    fn largest_pairs(&self) -> Option<Table> {
        let mut table = Table::new(["largest interactions", "second order"]);
        let pairs = || self.second.iter().take(MOST_PAIRS).filter(|pair| pair.2 >= LEAST_PAIR);
        for &(one, other, share) in pairs() {
            table.row(format!("{} with {}", self.names[one], self.names[other]), [score(share)]);
        }
        pairs().next().map(|_| table)
    }
}

impl Surrogate {
    /// Adds the distributions of the inputs, and how well each output was fitted.
    pub fn describe(&self, page: &mut Page) {
        let mut inputs = Table::new(["input", "taken to be", "from", "to"]);
        for input in self.inputs() {
            inputs.row(
                &input.name,
                [input.distribution().to_owned(), number(input.low), number(input.high)],
            );
        }
        let mut fits = Table::new([
            "output",
            "samples",
            "degree",
            "terms",
            "leave-one-out error",
            "held-out R²",
        ]);
        for output in self.outputs() {
            let (expansion, quality) = (&output.expansion, output.expansion.quality());
            let sizes = [quality.samples, expansion.degree(), expansion.terms()].map(count);
            let errors = [
                number(quality.leave_one_out_error),
                score(quality.held_out_r2.unwrap_or(f64::NAN)),
            ];
            fits.row(output.quantity(), sizes.into_iter().chain(errors));
        }
        page.table(inputs).table(fits);
    }

    /// Adds the indices of each output.
    pub fn describe_indices(&self, page: &mut Page) {
        let all: Vec<_> = self
            .outputs()
            .iter()
            .map(|output| (output.quantity(), output.expansion.indices()))
            .collect();
        page.paragraph("The indices are for independent inputs with the distributions above.");
        page.figures(all.iter().map(|(quantity, indices)| indices.bars(quantity)));
        for (quantity, indices) in all {
            let [mean, variance] = [indices.mean, indices.variance].map(number);
            page.heading(format!("{quantity}: mean {mean}, variance {variance}"))
                .table(indices.table());
            if let Some(pairs) = indices.largest_pairs() {
                page.table(pairs);
            }
        }
    }

    /// The outputs whose expansions should not be relied on.
    pub fn doubts(&self) -> Vec<String> {
        let doubts = self.outputs().iter().filter_map(|output| {
            let quantity = output.quantity();
            match output.expansion.quality().held_out_r2 {
                None => {
                    Some(format!("{quantity} has too few samples to check its fit; use 50 or more"))
                }
                Some(r2) if r2 < TRUSTED_R2 => Some(format!(
                    "the expansion of {quantity} has a held-out R² of only {r2:.2}, so its indices \
                     are rough; add samples, or try --log or --linear"
                )),
                Some(_) => None,
            }
        });
        doubts.collect()
    }
}
