//! Figures that records and compared runs share.

use aimaci::species::{Bins, N_GASES};
use aimaci_report::{Axis, Figure, Heatmap, Lines, Page, Palette, Stroke};

use crate::density::{Densities, Density};
use crate::moments::Moments;
use crate::outputs::StateMoments;
use crate::totals::{HEADLINE, unit};

/// Mean amounts by size. `subject` names the estimate, and `before` is the state before the step.
pub fn size_distributions(
    page: &mut Page,
    bins: Bins,
    subject: &str,
    estimate: &StateMoments,
    before: Option<&StateMoments>,
) {
    let figure = |(name, species): (&str, usize)| {
        let stairs = |moments: &StateMoments, mean: fn(&Moments) -> f64| -> Vec<(f64, f64)> {
            let stair = |bin| {
                let (low, high) = (bins.edge(bin), bins.edge(bin + 1));
                let height = mean(&moments.0[Bins::column(bin, species)]) / (high / low).log10();
                [(low, height), (high, height)]
            };
            (0..bins.count()).flat_map(stair).collect()
        };
        let diameter = Axis::log("dry diameter, µm").between(bins.edge(0), bins.edge(bins.count()));
        let mut lines =
            Lines::new(name, diameter, Axis::log(format!("{} per decade", unit(species))))
                .series(
                    "reference",
                    Stroke::Reference,
                    stairs(estimate, |moments| moments.reference_mean),
                )
                .series(subject, Stroke::Solid, stairs(estimate, |moments| moments.estimate_mean));
        if let Some(before) = before {
            lines = lines.series(
                "before the step",
                Stroke::Dashed,
                stairs(before, |moments| moments.estimate_mean),
            );
        }
        lines.draw()
    };
    page.heading("Size distributions")
        .paragraph("The mean over cells in each bin.")
        .figures(HEADLINE.map(figure));
}

/// A density plot of each gas, and of each main species in each bin.
pub fn scatter(
    page: &mut Page,
    bins: Bins,
    subject: &str,
    densities: &Densities,
    moments: &StateMoments,
) {
    let figure = |column: usize| -> Option<Figure> {
        let Density { range: (low, high), counts } = densities.of(column);
        let axis =
            |whose: &str| Axis::log(format!("{whose}, {}", Bins::unit(column))).between(low, high);
        let heatmap = Heatmap {
            title: format!(
                "{}, R² {}",
                Bins::name(column),
                aimaci_report::text::score(moments.0[column].fit().r2)
            ),
            x: axis("reference"),
            y: axis(subject),
            scale: Axis::log("cells"),
            palette: Palette::Sequential,
            values: counts.as_slice()?,
            width: counts.ncols(),
            diagonal: true,
        };
        moments.0[column].is_significant().then(|| heatmap.draw())
    };
    page.heading("Cell by cell").paragraph(
        "The colour counts cells. Values beyond the axes, zeros among them, are drawn at the edge.",
    );
    for (_, species) in HEADLINE {
        page.figures((0..bins.count()).filter_map(|bin| figure(Bins::column(bin, species))));
    }
    page.figures((0..N_GASES).filter_map(figure));
}
