//! A comparison as text and as a page.

use aimaci_report::{Page, Table};

use super::scores::EXTREME_SHARE;
use super::{Change, Comparison, Group, NamedScores, Scored};

impl Group {
    pub(super) fn name(self) -> &'static str {
        match self {
            Group::Used => "used",
            Group::HeldOut => "held-out",
            Group::All => "all",
        }
    }
}

fn fixed(value: f64, decimals: usize) -> String {
    if value.is_finite() { format!("{value:.decimals$}") } else { "-".to_owned() }
}

fn signed(value: f64) -> String {
    // Adding zero turns -0 into 0.
    if value.is_finite() { format!("{:+}", value.round() + 0.0) } else { "-".to_owned() }
}

impl Comparison {
    /// The scores of all but the training period, for a terminal.
    pub fn to_text(&self) -> String {
        let mut page = Page::default();
        self.explain_scores(&mut page);
        for (name, period) in
            self.periods.iter().filter(|(_, period)| *period != self.case.training)
        {
            self.add_scores(page.section(format!("{name}, {period}")), name);
        }
        self.add_changes(&mut page);
        page.to_text()
    }

    /// Everything, as one self-contained page.
    pub fn to_html(&self) -> String {
        let mut page = Page::default();
        let mut methods = Table::default();
        for method in &self.methods {
            methods.row(&method.name, [method.description.clone()]);
        }
        page.section("Case").table(self.case.table()).heading("Methods").table(methods);
        page.paragraph(
            "No method sees the held-out cells. Those that take in each day's observations match the used \
             cells by construction, so only held-out cells show their skill.",
        );
        let add_period = |page: &mut Page, (name, period): &(String, _)| {
            self.add_scores(
                page.section(format!("Scores: {name}")).paragraph(format!("{period}")),
                name,
            );
        };
        self.explain_scores(&mut page);
        add_period(&mut page, &self.periods[0]);
        self.add_changes(&mut page);
        self.add_series(page.section("Series"));
        self.add_scatter(page.section("Scatter"));
        self.add_maps(page.section("Maps"));
        self.periods[1..].iter().for_each(|period| add_period(&mut page, period));
        page.to_html("CO fields compared")
    }

    fn explain_scores(&self, page: &mut Page) {
        page.paragraph(format!(
            "r, bias and RMSE are those of the daily mean over the sites, in ppb. Site RMSE is over every site \
             and day, and site r is the median site's. Extreme days are the {} % with the highest observed mean.",
            100.0 * EXTREME_SHARE
        ));
    }

    fn add_scores(&self, page: &mut Page, period: &str) {
        for Scored { region, group, sites, observed_mean, scores, .. } in
            self.results.iter().filter(|scored| scored.period == period)
        {
            let mut table = Table::new([
                "method",
                "r",
                "bias",
                "RMSE",
                "site RMSE",
                "site r",
                "extreme bias",
                "extreme RMSE",
            ]);
            for NamedScores { method, scores } in scores {
                let (daily, extreme) = (scores.daily_mean, scores.extreme_days);
                let cells = [
                    fixed(daily.r, 3),
                    signed(daily.bias),
                    fixed(daily.rmse, 0),
                    fixed(scores.site_days.rmse, 0),
                    fixed(scores.median_site_r, 2),
                    signed(extreme.bias),
                    fixed(extreme.rmse, 0),
                ];
                table.row(method, cells);
            }
            page.heading(format!(
                "{region}, {} {} ({sites}), mean {observed_mean:.0} ppb",
                group.name(),
                self.sites_are
            ))
            .table(table);
        }
    }

    fn add_changes(&self, page: &mut Page) {
        let Some(contrast) = &self.contrast else { return };
        let percent = |change: Change| {
            format!(
                "{} ± {} %",
                fixed(100.0 * change.share, 1),
                fixed(100.0 * change.standard_error, 1)
            )
        };
        let mut table = Table::new(["region and method", "CO", "emissions"]);
        for implied in &self.changes {
            table.row(
                format!("{}, {}", implied.region, implied.method),
                [implied.co, implied.emissions].map(percent),
            );
        }
        page.section("Implied change").table(table).paragraph(format!(
            "Observed over predicted CO in {contrast}. The change in emissions is that of CO above the background. \
             ± is one standard error, from the scatter between weeks."
        ));
    }
}
