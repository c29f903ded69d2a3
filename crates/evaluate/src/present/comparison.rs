//! The scores of a run against a reference run.

use aimaci_report::text::{count, percent, score};
use aimaci_report::{Page, Table};

use super::{Detail, figures, fit_cells};
use crate::comparison::Comparison;
use crate::outputs::mean;

impl Comparison {
    /// Adds these scores to a page.
    pub fn describe(&self, page: &mut Page, detail: Detail) {
        let fits = || self.outputs.iter().map(|output| output.fit);
        let more = if self.files.len() > 1 {
            format!(" and {} more", self.files.len() - 1)
        } else {
            String::new()
        };
        let mut facts = Table::default();
        facts
            .row("run", [format!("{}{more}", self.files[0].0)])
            .row("reference", [format!("{}{more}", self.files[0].1)])
            .row(
                "cells",
                [format!(
                    "{} compared, {} with missing values",
                    count(self.cells),
                    count(self.missing)
                )],
            )
            .row("mean R²", [score(mean(fits().map(|fit| fit.r2)))])
            .row(
                "outputs below R² 0.95",
                [format!(
                    "{} of {}",
                    fits().filter(|fit| fit.r2 < 0.95).count(),
                    self.outputs.len()
                )],
            )
            .row("mean |NMB|", [percent(mean(fits().map(|fit| fit.nmb.abs())))]);
        let mut table = Table::new(["output", "R²", "RMSE", "NMB", "unit"]);
        for output in &self.outputs {
            table.row(
                &output.name,
                fit_cells(&output.fit).into_iter().chain([output.unit.to_owned()]),
            );
        }
        page.section("A run against a reference run").table(facts);
        if let Some(grid) = &self.grid {
            grid.describe(page, "run", detail);
        }
        page.heading("Each output").table(table);
        if let (Detail::Full, Some(densities)) = (detail, &self.densities) {
            figures::size_distributions(page, self.bins, "run", &self.moments, None);
            figures::scatter(page, self.bins, "run", densities, &self.moments);
        }
    }
}
