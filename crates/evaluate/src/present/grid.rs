//! Column scores, maps and zonal means.

use aimaci::species::aerosol;
use aimaci_report::text::{percent, score};
use aimaci_report::{Axis, Figure, Heatmap, Page, Palette, Table};

use super::Detail;
use crate::columns::{GridScores, Pair};
use crate::totals::{HEADLINE, unit};

/// Relative error is not drawn where the reference is below this share of its largest value.
const FAINTEST_SHARE: f64 = 1e-4;

impl GridScores {
    pub(super) fn describe(&self, page: &mut Page, subject: &str, detail: Detail) {
        let mut table = Table::new([
            "",
            "column R²",
            "at the last time",
            "column NMB",
            "time-mean surface R²",
            "surface NMB",
        ]);
        for column in &self.columns {
            let surface = column.surface.iter().flat_map(|fit| [score(fit.r2), percent(fit.nmb)]);
            table.row(
                &column.name,
                [score(column.fit.r2), score(column.last_r2), percent(column.fit.nmb)]
                    .into_iter()
                    .chain(surface),
            );
        }
        let layout = &self.layout;
        let weighting = if layout.latitude.is_some() {
            "weighted by the cosine of latitude"
        } else {
            "unweighted, for lack of a latitude"
        };
        page.heading("Columns")
            .paragraph(format!(
                "{} x {} columns of {} levels at {} times, {weighting}.",
                layout.width, layout.height, layout.levels, self.times
            ))
            .table(table);
        if detail == Detail::Brief {
            return;
        }

        let present = HEADLINE
            .into_iter()
            .enumerate()
            .filter(|(_, (name, _))| self.columns.iter().any(|column| column.name == *name));
        page.heading("Column maps").paragraph("Means over time. The error scales end at the 99th percentile. Relative error is left blank where the reference is below 1/10,000 of its peak.");
        for (row, (name, species)) in present.clone() {
            let (unit, factor) = match species {
                _ if layout.levels == 1 => (unit(species), 1.0),
                aerosol::NUM => ("m-2", 1.0),
                _ => ("mg m-2", 1e-3),
            };
            let values = self.maps.each_ref().map(|maps| (&maps.row(row) * factor).to_vec());
            page.figures(
                Panels { name, subject, unit, axes: self.map_axes(), width: layout.width }
                    .draw(&values),
            );
        }
        if layout.levels > 1 {
            page.heading("Zonal means")
                .paragraph("Means over time and over each band of latitude.");
            let across = self.band_range.map_or_else(
                || counting("row", layout.height),
                |(south, north)| Axis::linear("latitude").between(south, north),
            );
            for (row, (name, species)) in present {
                let values = self
                    .zonal_means
                    .each_ref()
                    .map(|means| means.slice(ndarray::s![row, .., ..]).iter().copied().collect());
                let axes = [across.clone(), counting("level from the ground", layout.levels)];
                page.figures(
                    Panels {
                        name,
                        subject,
                        unit: unit(species),
                        axes,
                        width: self.zonal_means[0].dim().2,
                    }
                    .draw(&values),
                );
            }
        }
    }

    /// Degrees on a regular grid, and otherwise the grid's own columns and rows.
    fn map_axes(&self) -> [Axis; 2] {
        let (width, height) = (self.layout.width, self.layout.height);
        let degrees =
            |label, values: &Option<Vec<f64>>, count: usize, index: &dyn Fn(usize) -> usize| {
                let values = values.as_ref()?;
                let (first, step) =
                    (values[0], (values[values.len() - 1] - values[0]) / (count - 1) as f64);
                let on_step = |(column, value): (usize, &f64)| {
                    (value - first - step * index(column) as f64).abs() < step / 2.0
                };
                values.iter().enumerate().all(on_step).then(|| {
                    Axis::linear(label)
                        .between(first - step / 2.0, first + step * (count as f64 - 0.5))
                })
            };
        [
            degrees("longitude", &self.layout.longitude, width, &|column| column % width)
                .unwrap_or_else(|| counting("column", width)),
            degrees("latitude", &self.layout.latitude, height, &|column| column / width)
                .unwrap_or_else(|| counting("row", height)),
        ]
    }
}

/// The 99th percentile of the sizes, so that a few outliers do not wash out a map.
fn nearly_largest(values: &[f64]) -> f64 {
    let mut sizes: Vec<f64> =
        values.iter().map(|value| value.abs()).filter(|&size| size > 0.0).collect();
    sizes.sort_by(f64::total_cmp);
    sizes.get(sizes.len() * 99 / 100).copied().unwrap_or(0.0)
}

fn counting(label: &str, count: usize) -> Axis {
    Axis::linear(label).between(0.0, count as f64)
}

/// Reference, estimate, absolute error and relative error, side by side.
struct Panels<'a> {
    name: &'a str,
    subject: &'a str,
    unit: &'a str,
    axes: [Axis; 2],
    width: usize,
}

impl Panels<'_> {
    fn draw(&self, [estimate, reference]: &Pair<Vec<f64>>) -> [Figure; 4] {
        let peak = |values: &[f64]| values.iter().fold(0f64, |peak, value| peak.max(value.abs()));
        let panel = |what: &str, values: &[f64], scale, palette| {
            let [x, y] = self.axes.clone();
            Heatmap {
                title: format!("{}: {what}", self.name),
                x,
                y,
                scale,
                palette,
                values,
                width: self.width,
                diagonal: false,
            }
            .draw()
        };
        let signed = |what, values: &[f64], unit: &str, most: f64| {
            let reach =
                Some(nearly_largest(values).min(most)).filter(|&reach| reach > 0.0).unwrap_or(1.0);
            panel(what, values, Axis::linear(unit).between(-reach, reach), Palette::Diverging)
        };
        let (largest, shared) =
            (peak(reference), Axis::linear(self.unit).between(0.0, peak(reference)));
        let error: Vec<f64> = estimate
            .iter()
            .zip(reference)
            .map(|(estimate, reference)| estimate - reference)
            .collect();
        let share = |(error, &reference): (&f64, &f64)| {
            if reference > FAINTEST_SHARE * largest { 100.0 * error / reference } else { f64::NAN }
        };
        let relative: Vec<f64> = error.iter().zip(reference).map(share).collect();
        [
            panel("reference", reference, shared.clone(), Palette::Sequential),
            panel(self.subject, estimate, shared, Palette::Sequential),
            signed("absolute error", &error, self.unit, f64::MAX),
            signed("relative error", &relative, "%", 100.0),
        ]
    }
}
