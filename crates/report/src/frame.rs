//! The axes, labels and caption around a plot.

use maud::{Markup, html};

use crate::axis::Axis;

// The plotting area within the picture, in SVG units.
pub const LEFT: f64 = 56.0;
pub const TOP: f64 = 8.0;
pub const WIDTH: f64 = 232.0;
pub const HEIGHT: f64 = 190.0;
pub const BOTTOM: f64 = TOP + HEIGHT;

/// A finished plot.
pub struct Figure(pub(crate) Markup);

pub fn x_at(position: f64) -> f64 {
    ((LEFT + position * WIDTH) * 10.0).round() / 10.0
}

pub fn y_at(position: f64) -> f64 {
    ((BOTTOM - position * HEIGHT) * 10.0).round() / 10.0
}

/// Tick labels and the axis label under a horizontal edge.
pub fn labels_below(axis: &Axis, edge: f64) -> Markup {
    html! {
        @for (position, label) in axis.ticks() {
            line.frame x1=(x_at(position)) x2=(x_at(position)) y1=(edge) y2=(edge + 3.0) {}
            text x=(x_at(position)) y=(edge + 14.0) text-anchor="middle" { (label) }
        }
        text x=(x_at(0.5)) y=(edge + 28.0) text-anchor="middle" { (axis.label) }
    }
}

/// Puts `content` within two axes, and `legend` below them.
pub fn framed(title: &str, x: &Axis, y: &Axis, content: Markup, legend: Markup) -> Figure {
    Figure(html! {
        figure {
            figcaption { (title) }
            svg viewBox={ "0 0 300 " (BOTTOM + 34.0) } role="img" aria-label=(title) {
                @for (position, label) in y.ticks() {
                    line.rule x1=(LEFT) x2=(LEFT + WIDTH) y1=(y_at(position)) y2=(y_at(position)) {}
                    text x=(LEFT - 4.0) y=(y_at(position) + 4.0) text-anchor="end" { (label) }
                }
                (content)
                rect.frame x=(LEFT) y=(TOP) width=(WIDTH) height=(HEIGHT) {}
                (labels_below(x, BOTTOM))
                text transform={ "translate(10 " (y_at(0.5)) ") rotate(-90)" } text-anchor="middle" { (y.label) }
            }
            (legend)
        }
    })
}
