//! Line plots.

use std::fmt::Write;

use maud::{Markup, html};

use crate::axis::Axis;
use crate::frame::{Figure, framed, x_at, y_at};

/// Okabe and Ito's colours, which stay distinct with colour blindness.
const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stroke {
    /// A line in the next colour.
    Solid,
    /// Dots in the next colour.
    Dots,
    /// A broad pale line, for the truth that other series should follow.
    Reference,
    /// A thin dashed line, for a baseline.
    Dashed,
}

/// Series of points on shared axes.
pub struct Lines {
    title: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
}

struct Series {
    name: String,
    stroke: Stroke,
    colour: &'static str,
    points: Vec<(f64, f64)>,
}

impl Lines {
    /// An empty plot.
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Lines {
        Lines { title: title.into(), x, y, series: Vec::new() }
    }

    /// Adds a series on top of the others. A point that has no place on the axes leaves a gap.
    pub fn series(
        mut self,
        name: impl Into<String>,
        stroke: Stroke,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Lines {
        let coloured = self.series.iter().filter(|series| COLOURS.contains(&series.colour)).count();
        let colour = match stroke {
            Stroke::Solid | Stroke::Dots => COLOURS[coloured % COLOURS.len()],
            Stroke::Reference => "#b9c0cb",
            Stroke::Dashed => "#444d5c",
        };
        self.series.push(Series {
            name: name.into(),
            stroke,
            colour,
            points: points.into_iter().collect(),
        });
        self
    }

    /// The finished plot.
    pub fn draw(self) -> Figure {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let (x, y) = (
            self.x.fitted(points().map(|point| point.0)),
            self.y.fitted(points().map(|point| point.1)),
        );
        let content =
            html! { @for series in &self.series { (series.path(&series.outline(&x, &y))) } };
        let legend = html! {
            div.legend { @for series in &self.series {
                span {
                    svg viewBox="0 0 22 8" { (series.path(if series.stroke == Stroke::Dots { "M11 4h0" } else { "M2 4H20" })) }
                    (series.name)
                }
            } }
        };
        framed(&self.title, &x, &y, content, legend)
    }
}

impl Series {
    fn outline(&self, x: &Axis, y: &Axis) -> String {
        let (mut outline, mut joined) = (String::new(), false);
        for point in &self.points {
            let (across, up) = (x.position(point.0), y.position(point.1));
            let placed = across.is_finite() && up.is_finite();
            if placed {
                let (across, up) = (x_at(across.clamp(0.0, 1.0)), y_at(up.clamp(0.0, 1.0)));
                // A segment of no length shows as a dot, thanks to its round cap.
                let _ = if joined {
                    write!(outline, "L{across} {up}")
                } else {
                    write!(outline, "M{across} {up}h0")
                };
            }
            joined = placed && self.stroke != Stroke::Dots;
        }
        outline
    }

    fn path(&self, outline: &str) -> Markup {
        let (width, dashes) = match self.stroke {
            Stroke::Solid => (1.3, None),
            Stroke::Dots => (5.0, None),
            Stroke::Reference => (4.0, None),
            Stroke::Dashed => (0.9, Some("3 3")),
        };
        html! {
            path d=(outline) fill="none" stroke=(self.colour) stroke-width=(width) stroke-dasharray=[dashes]
                stroke-linecap="round" stroke-linejoin="round" {}
        }
    }
}
