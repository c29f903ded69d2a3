//! The scores on records.

use aimaci_report::text::{count, number, percent, score};
use aimaci_report::{Axis, Figure, Lines, Page, Stroke, Table};

use super::{Detail, drift_table, figures, fit_cells, tally_rows};
use crate::breakdown::Group;
use crate::closeness::Closeness;
use crate::outputs::Summary;
use crate::records::{FileScores, RecordScores};
use crate::totals::HEADLINE;

/// More files than this, such as one for each rank, are listed only in the page and in JSON.
const MOST_FILES_IN_BRIEF: usize = 20;

impl RecordScores {
    /// Adds these scores to a page.
    pub fn describe(&self, page: &mut Page, detail: Detail) {
        page.section(format!("Single steps: {}", self.overall.name));
        // A terminal shows the end of the output, and a page its start.
        if detail == Detail::Full {
            page.paragraph(
                "Step error is the summed error over the summed change: 0 is perfect, and 1 is no better than \
                 doing nothing. Most species change little in a step, so doing nothing has a high R² too. \
                 Outputs that never change or never exceed 1e-10 are left out.",
            );
            self.summarise(page, detail);
            self.break_down(page);
        }
        page.heading("Each output").table(self.output_table());
        page.heading("Drift in the conserved families").table(drift_table(&self.drift));
        if let Some(grid) = &self.grid {
            grid.describe(page, "scheme", detail);
        }
        if detail == Detail::Brief {
            return self.summarise(page, detail);
        }
        let [scheme, before] = &self.moments;
        figures::size_distributions(page, self.bins, "scheme", scheme, Some(before));
        if let Some(densities) = &self.densities {
            figures::scatter(page, self.bins, "scheme", densities, scheme);
        }
    }

    fn summarise(&self, page: &mut Page, detail: Detail) {
        let all = &self.overall;
        let mut facts = Table::default();
        tally_rows(&mut facts, &all.outcomes);
        if all.left_out.total() > 0 {
            let (unfinished, missing) =
                (count(all.left_out.unfinished), count(all.left_out.missing));
            facts.row(
                "left out",
                [format!(
                    "{unfinished} that the reference gave up on, {missing} with missing values"
                )],
            );
        }
        let mut table = Table::new(["", "scheme", "doing nothing"]);
        let sides = [
            (all.scheme, all.within_15_percent),
            (all.doing_nothing, all.within_15_percent_doing_nothing),
        ];
        let mut row = |name: &str, cell: fn(Summary, Closeness) -> String| {
            table.row(name, sides.map(|(summary, close)| cell(summary, close)));
        };
        row("step error, median of outputs", |summary, _| score(summary.step_error));
        row("mean R²", |summary, _| score(summary.mean_r2));
        row("outputs below R² 0.95", |summary, _| {
            format!("{} of {}", summary.below_r2_95, summary.outputs)
        });
        row("outputs below R² 0.99", |summary, _| {
            format!("{} of {}", summary.below_r2_99, summary.outputs)
        });
        row("mean |NMB|", |summary, _| percent(summary.mean_absolute_nmb));
        row("cells within 15 %: sulfate", |_, close| percent(close.sulfate));
        row("cells within 15 %: nitrate", |_, close| percent(close.nitrate));
        row("cells within 15 %: ammonium", |_, close| percent(close.ammonium));
        row("cells within 15 %: water", |_, close| percent(close.water));
        row("cells within 15 %: all four", |_, close| percent(close.all));
        page.heading("Summary").table(facts).table(table);
        if self.by_file.len() > 1
            && (detail == Detail::Full || self.by_file.len() <= MOST_FILES_IN_BRIEF)
        {
            page.heading("Each file, with doing nothing in brackets")
                .table(file_table(&self.by_file));
        }
    }

    fn break_down(&self, page: &mut Page) {
        let plots = [
            (
                "humidity",
                Axis::linear("relative humidity, %").between(0.0, 100.0),
                &self.by_humidity,
            ),
            ("step length", Axis::log("step length, s"), &self.by_step_length),
        ];
        page.heading("Step error by regime, humidity and step length");
        page.figures(
            plots
                .into_iter()
                .filter(|plot| plot.2.len() > 1)
                .map(|(name, axis, groups)| group_figure(name, axis, groups)),
        );
        for (name, groups) in [
            ("regime", &self.by_regime),
            ("humidity", &self.by_humidity),
            ("step length", &self.by_step_length),
        ] {
            if !groups.is_empty() {
                page.table(group_table(name, groups));
            }
        }
    }

    fn output_table(&self) -> Table {
        let mut table = Table::new([
            "output",
            "step error",
            "R²",
            "RMSE",
            "NMB",
            "doing nothing: R²",
            "RMSE",
            "NMB",
            "unit",
        ]);
        for output in &self.outputs {
            let fits = [output.scheme, output.doing_nothing]
                .into_iter()
                .flat_map(|score| fit_cells(&score.fit));
            table.row(
                &output.name,
                [score(output.scheme.step_error)]
                    .into_iter()
                    .chain(fits)
                    .chain([output.unit.to_owned()]),
            );
        }
        table
    }
}

fn file_table(files: &[FileScores]) -> Table {
    let mut table = Table::new([
        "file",
        "cells",
        "step error",
        "R² < 0.95",
        "R² < 0.99",
        "mean |NMB|",
        "within 15 %",
        "handed over",
    ]);
    for file in files {
        let (ours, nothing) = (file.scheme, file.doing_nothing);
        table.row(
            &file.name,
            [
                count(file.outcomes.cells()),
                score(ours.step_error),
                format!("{} ({})", ours.below_r2_95, nothing.below_r2_95),
                format!("{} ({})", ours.below_r2_99, nothing.below_r2_99),
                format!(
                    "{} ({})",
                    percent(ours.mean_absolute_nmb),
                    percent(nothing.mean_absolute_nmb)
                ),
                format!(
                    "{} ({})",
                    percent(file.within_15_percent.all),
                    percent(file.within_15_percent_doing_nothing.all)
                ),
                percent(file.handed_over),
            ],
        );
    }
    table
}

fn group_table(name: &str, groups: &[Group]) -> Table {
    let mut table = Table::new(
        [name, "cells", "median of outputs"].into_iter().chain(HEADLINE.map(|species| species.0)),
    );
    for group in groups {
        let species = HEADLINE.map(|(name, _)| number(group.species[name]));
        table.row(
            &group.name,
            [count(group.cells), number(group.step_error)].into_iter().chain(species),
        );
    }
    table
}

fn group_figure(name: &str, axis: Axis, groups: &[Group]) -> Figure {
    let medians = groups.iter().map(|group| (group.centre, group.step_error));
    let lines = Lines::new(format!("by {name}"), axis, Axis::log("step error")).series(
        "median of outputs",
        Stroke::Reference,
        medians,
    );
    let add = |lines: Lines, (species, _): (&str, usize)| {
        lines.series(
            species,
            Stroke::Solid,
            groups.iter().map(|group| (group.centre, group.species[species])),
        )
    };
    HEADLINE.into_iter().fold(lines, add).draw()
}
