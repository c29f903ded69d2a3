//! The series, scatter plots and maps of a comparison.

use aimaci_report::{Axis, Figure, Lines, Map, Marker, Page, Palette, Stroke, day};
use ndarray::{Array1, Array2};

use super::scores::paired_means;
use super::{Comparison, EVERYWHERE, Group, Method};
use crate::calendar::Period;
use crate::case::mean;
use crate::grid::chord;

/// The days over which the gap between observations and a method is averaged.
const SMOOTHING: usize = 29;

/// In km. Maps are blank farther than this from every station, where no method has anything to go on.
const SHOWN_WITHIN: f64 = 300.0;

fn dated(period: Period, values: Array1<f32>) -> impl Iterator<Item = (f64, f64)> {
    period.dates().map(day).zip(values.into_iter().map(f64::from))
}

/// The size that all but the largest few of the values stay within.
fn usual_limit(values: impl Iterator<Item = f32>) -> f64 {
    let mut sizes: Vec<f32> = values.filter(|value| !value.is_nan()).map(f32::abs).collect();
    sizes.sort_by(f32::total_cmp);
    sizes.get(sizes.len() * 97 / 100).map_or(1.0, |&size| size.into())
}

impl Comparison {
    /// The smoothed climatology looks just like the plain one.
    fn drawn(&self) -> impl Iterator<Item = &Method> {
        self.methods.iter().filter(|method| method.name != "smoothed")
    }

    fn has(&self, region: &str, group: Group) -> bool {
        self.results.iter().any(|scored| {
            scored.period == self.periods[0].0 && scored.region == region && scored.group == group
        })
    }

    pub(super) fn add_series(&self, page: &mut Page) {
        let test = self.case.test;
        for (region, bounds) in &self.regions {
            // At used cells, a method that assimilates would only hide the observations.
            for (group, assimilates) in
                [(Group::Used, false), (Group::HeldOut, false), (Group::HeldOut, true)]
            {
                if self.has(region, group) {
                    let series = |values: &Array2<f32>| {
                        dated(test, self.daily_means(values, test, bounds, group))
                    };
                    let kind = if assimilates { "with" } else { "without" };
                    let title = format!(
                        "{region}, {} {}: methods {kind} the day's observations",
                        group.name(),
                        self.sites_are
                    );
                    let mut lines =
                        Lines::new(title, Axis::dates(""), Axis::tight("daily mean CO (ppb)"))
                            .series("observed", Stroke::Reference, series(&self.observed));
                    for method in self.drawn().filter(|method| method.assimilates == assimilates) {
                        lines =
                            lines.series(&method.name, method.stroke(), series(&method.at_sites));
                    }
                    page.figures([lines.wide().draw()]);
                }
            }
        }
        page.heading("Observed against predicted").paragraph(
            "A method that knows only the weather and the past cannot follow a change in emissions, which \
             therefore shows as a gap.",
        );
        page.figures(self.regions.iter().map(|(region, bounds)| {
            let smoothed = |values| {
                let daily = self.daily_means(values, self.period, bounds, Group::All).to_vec();
                let around = |day: usize| {
                    &daily[day.saturating_sub(SMOOTHING / 2)
                        ..daily.len().min(day + SMOOTHING / 2 + 1)]
                };
                Array1::from_shape_fn(daily.len(), |day| mean(around(day).iter().copied()))
            };
            let observed = smoothed(&self.observed);
            let title = format!(
                "{region}, {SMOOTHING}-day means; the test period begins on {}",
                test.first
            );
            let mut lines =
                Lines::new(title, Axis::dates(""), Axis::linear("observed above predicted (%)"));
            for method in self.drawn().filter(|method| !method.assimilates) {
                let gap = (&observed / smoothed(&method.at_sites) - 1.0) * 100.0;
                lines = lines.series(&method.name, method.stroke(), dated(self.period, gap));
            }
            lines.wide().draw()
        }));
    }

    pub(super) fn add_scatter(&self, page: &mut Page) {
        for group in [Group::Used, Group::HeldOut]
            .into_iter()
            .filter(|&group| self.has(&self.regions[0].0, group))
        {
            let series = |values| {
                self.daily_means(values, self.case.test, &EVERYWHERE, group).mapv(f64::from)
            };
            let observed = series(&self.observed);
            let shown =
                self.drawn().filter(|method| group == Group::HeldOut || !method.assimilates);
            page.heading(format!(
                "Daily means of the {} {} in the test period",
                group.name(),
                self.sites_are
            ));
            page.figures(shown.map(|method| {
                let points = observed.iter().copied().zip(series(&method.at_sites));
                Lines::new(
                    &method.name,
                    Axis::tight("observed (ppb)"),
                    Axis::tight("estimated (ppb)"),
                )
                .series("", Stroke::Cloud, points)
                .diagonal()
                .draw()
            }));
        }
    }

    pub(super) fn add_maps(&self, page: &mut Page) {
        let site_means = |values| {
            let [values, observed] = [values, &self.observed]
                .map(|values| self.part(values, self.case.test, &EVERYWHERE, Group::All));
            paired_means(values.view(), observed.view(), ndarray::Axis(0))
        };
        let means = site_means(&self.observed);
        let worst = self.observed.row(self.worst_day).to_owned();
        let headings = [
            "Mean over the test period".to_owned(),
            format!("Its most polluted day, {}", self.period.date(self.worst_day)),
        ];
        page.paragraph(format!("Markers show the observations. Cells over {SHOWN_WITHIN} km from every station are blank."));
        let grid = &self.case.grid;
        let is_shown = |cell| {
            self.sites.iter().any(|site| chord(site.place, grid.centre(cell)) <= SHOWN_WITHIN)
        };
        let blanks =
            Array1::from_shape_fn(grid.cells(), |cell| if is_shown(cell) { 0.0 } else { f64::NAN });
        for (index, (heading, observed)) in headings.into_iter().zip([&means, &worst]).enumerate() {
            let scale =
                Axis::linear("CO (ppb)").between(0.0, usual_limit(observed.iter().copied()));
            page.heading(heading).figures(self.drawn().map(|method| {
                let field = (method.maps[index].mapv(f64::from) + &blanks).to_vec();
                self.draw(
                    self.map(method, &scale, Palette::Sequential).field(&field, grid.size[0]),
                    observed,
                )
            }));
        }
        let biases =
            Vec::from_iter(self.drawn().map(|method| site_means(&method.at_sites) - &means));
        let limit = usual_limit(biases.iter().flatten().copied());
        let scale = Axis::linear("estimated less observed (ppb)").between(-limit, limit);
        let maps = self
            .drawn()
            .zip(&biases)
            .map(|(method, bias)| self.draw(self.map(method, &scale, Palette::Diverging), bias));
        page.heading("Bias over the test period").figures(maps);
    }

    fn map(&self, method: &Method, scale: &Axis, palette: Palette) -> Map {
        let edges = self.case.grid.edges();
        Map::new(
            &method.name,
            scale.clone(),
            palette,
            [edges.west, edges.east],
            [edges.south, edges.north],
        )
    }

    fn draw(&self, map: Map, at_sites: &Array1<f32>) -> Figure {
        let west = self.case.grid.edges().west;
        let markers = |held_out: bool| {
            let shown = self
                .sites
                .iter()
                .zip(at_sites)
                .filter(move |(site, value)| site.held_out == held_out && !value.is_nan());
            shown.map(move |(site, &value)| {
                (west + (site.place[0] - west).rem_euclid(360.0), site.place[1], f64::from(value))
            })
        };
        map.stations("used", Marker::Circle, markers(false))
            .stations("held out", Marker::Square, markers(true))
            .draw()
    }
}

impl Method {
    fn stroke(&self) -> Stroke {
        if self.name == "climatology" { Stroke::Dashed } else { Stroke::Solid }
    }
}
