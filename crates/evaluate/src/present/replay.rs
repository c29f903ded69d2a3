//! The scores on a replay.

use aimaci_report::text::{count, number, percent};
use aimaci_report::{Axis, Lines, Page, Stroke, Table};

use super::{Detail, drift_table, tally_rows};
use crate::replay::{ReplayScores, Saved, SpeciesError};
use crate::totals::{HEADLINE, unit};

impl ReplayScores {
    /// Adds these scores to a page.
    pub fn describe(&self, page: &mut Page, detail: Detail) {
        let yes_or_no = |holds| if holds { "yes" } else { "no" }.to_owned();
        let days = self.steps as f64 * self.dt / 86_400.0;
        let mut facts = Table::default();
        facts.row(
            "run",
            [format!(
                "{} parcels, {} steps of {} s, {} days",
                count(self.parcels),
                count(self.steps),
                self.dt,
                number(days)
            )],
        );
        tally_rows(&mut facts, &self.outcomes);
        facts.row("bounded", [yes_or_no(self.bounded)]);
        let mut errors =
            Table::new(["species", "error", "doing nothing", "quarter 1", "2", "3", "4", "grows"]);
        for species in &self.species {
            let shares =
                [species.error, species.doing_nothing].into_iter().chain(species.by_quarter);
            errors.row(species.name, shares.map(percent).chain([yes_or_no(species.grows)]));
        }
        page.section(format!("Replay: {}", self.name)).table(facts).table(errors);
        page.heading("Drift in the conserved families, per step").table(drift_table(&self.drift));
        if detail == Detail::Brief {
            return;
        }

        let time = || Axis::linear("days").between(0.0, days);
        let amounts = self.species.iter().zip(HEADLINE).map(|(errors, (name, species))| {
            Lines::new(name, time(), Axis::linear(unit(species)))
                .series("reference", Stroke::Reference, errors.points(|saved| saved.reference))
                .series("scheme", Stroke::Solid, errors.points(|saved| saved.mean[0]))
                .draw()
        });
        page.heading("Mean over parcels").figures(amounts);
        let errors = self.species.iter().map(|errors| {
            let share = |side: usize| {
                errors.points(move |saved| 100.0 * saved.absolute_error[side] / saved.reference)
            };
            Lines::new(errors.name, time(), Axis::log("error, %"))
                .series("scheme", Stroke::Solid, share(0))
                .series("doing nothing", Stroke::Dashed, share(1))
                .draw()
        });
        page.heading("Error over time")
            .paragraph("The absolute error of a species' total over bins, summed over parcels, as a share of the reference's sum.")
            .figures(errors);
    }
}

impl SpeciesError {
    fn points(&self, value: impl Fn(&Saved) -> f64) -> impl Iterator<Item = (f64, f64)> {
        self.series.iter().map(move |saved| (saved.days, value(saved)))
    }
}
