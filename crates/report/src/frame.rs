//! The axes, labels and caption around a plot.

use maud::{Markup, html};

use crate::axis::Axis;

/// A finished plot.
pub struct Figure(pub(crate) Markup);

/// How much of the page's width a figure takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Span {
    Quarter,
    Half,
    Whole,
}

impl Span {
    /// In SVG units, which are about a pixel each.
    pub fn width(self) -> f64 {
        match self {
            Span::Quarter => 300.0,
            Span::Half => 610.0,
            Span::Whole => 1240.0,
        }
    }

    /// Puts a picture of this width between its caption and its legend.
    pub fn figure(self, title: &str, height: f64, picture: Markup, legend: Markup) -> Figure {
        Figure(html! {
            figure.half[self == Span::Half].whole[self == Span::Whole] {
                figcaption { (title) }
                svg viewBox={ "0 0 " (self.width()) " " (height) } role="img" aria-label=(title) { (picture) }
                (legend)
            }
        })
    }
}

/// A plotting area within a picture, in SVG units.
#[derive(Clone, Copy)]
pub struct Frame {
    pub span: Span,
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Frame {
    /// The usual area, with room for labels on its left and below it.
    pub fn new(span: Span) -> Frame {
        Frame { span, left: 56.0, top: 8.0, width: span.width() - 68.0, height: 190.0 }
    }

    pub fn x_at(self, position: f64) -> f64 {
        ((self.left + position * self.width) * 10.0).round() / 10.0
    }

    pub fn y_at(self, position: f64) -> f64 {
        ((self.top + (1.0 - position) * self.height) * 10.0).round() / 10.0
    }

    pub fn border(self) -> Markup {
        html! { rect.frame x=(self.left) y=(self.top) width=(self.width) height=(self.height) {} }
    }

    pub fn diagonal(self) -> Markup {
        html! {
            line.frame x1=(self.x_at(0.0)) y1=(self.y_at(0.0)) x2=(self.x_at(1.0)) y2=(self.y_at(1.0)) stroke-width="0.6" {}
        }
    }

    /// Ticks, their labels and the axis label under the area.
    pub fn labels_below(self, axis: &Axis) -> Markup {
        let edge = self.y_at(0.0);
        html! {
            @for (position, label) in axis.ticks((self.width / 46.0).clamp(3.0, 14.0)) {
                line.frame x1=(self.x_at(position)) x2=(self.x_at(position)) y1=(edge) y2=(edge + 3.0) {}
                text x=(self.x_at(position)) y=(edge + 14.0) text-anchor="middle" { (label) }
            }
            text x=(self.x_at(0.5)) y=(edge + 28.0) text-anchor="middle" { (axis.label) }
        }
    }

    /// Rules across the area, and their labels and the axis label on its left.
    pub fn labels_left(self, axis: &Axis) -> Markup {
        html! {
            @for (position, label) in axis.ticks((self.height / 38.0).clamp(3.0, 8.0)) {
                line.rule x1=(self.left) x2=(self.x_at(1.0)) y1=(self.y_at(position)) y2=(self.y_at(position)) {}
                text x=(self.left - 4.0) y=(self.y_at(position) + 4.0) text-anchor="end" { (label) }
            }
            text transform={ "translate(" (self.left - 46.0) " " (self.y_at(0.5)) ") rotate(-90)" } text-anchor="middle" { (axis.label) }
        }
    }

    /// Puts `content` above a horizontal axis, and `legend` below that.
    pub fn figure(self, title: &str, x: &Axis, content: Markup, legend: Markup) -> Figure {
        let picture = html! { (content) (self.border()) (self.labels_below(x)) };
        self.span.figure(title, self.y_at(0.0) + 34.0, picture, legend)
    }
}
