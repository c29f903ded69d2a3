//! Line plots and scatter plots.

use maud::html;

use crate::axis::Axis;
use crate::frame::{Figure, Frame, Span};
use crate::stroke::{Pen, Stroke, colour, legend, thin};

/// More dots than this only make the page slow.
const MOST_IN_A_CLOUD: usize = 10_000;

/// Series of points on shared axes.
pub struct Lines {
    title: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
    colours_used: usize,
    span: Span,
    diagonal: bool,
}

struct Series {
    name: String,
    pen: Pen,
    points: Vec<(f64, f64)>,
}

impl Lines {
    /// An empty plot.
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Lines {
        let (title, series) = (title.into(), Vec::new());
        Lines { title, x, y, series, colours_used: 0, span: Span::Quarter, diagonal: false }
    }

    /// Adds a series on top of the others. A point that has no place on the axes leaves a gap.
    /// A series with an empty name is not in the legend.
    pub fn series(
        mut self,
        name: impl Into<String>,
        stroke: Stroke,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Lines {
        self.colours_used += usize::from(!matches!(stroke, Stroke::Reference | Stroke::Dashed));
        self.same_colour(name, stroke, points)
    }

    /// Adds a series in the last colour, such as the curve that is fitted to some dots.
    pub fn same_colour(
        mut self,
        name: impl Into<String>,
        stroke: Stroke,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Lines {
        let colour = match stroke {
            Stroke::Reference => "#b9c0cb",
            Stroke::Dashed => "#444d5c",
            _ => colour(self.colours_used.saturating_sub(1)),
        };
        let (mut name, mut points) = (name.into(), points.into_iter().collect());
        if stroke == Stroke::Cloud {
            thin(&mut name, &mut points, MOST_IN_A_CLOUD);
        }
        self.series.push(Series { name, pen: Pen { stroke, colour }, points });
        self
    }

    /// Gives both axes the same range, and draws the line on which x equals y. Ends that are fixed
    /// should be the same on both.
    pub fn diagonal(self) -> Lines {
        Lines { diagonal: true, ..self }
    }

    /// Makes the plot as wide as the page.
    pub fn wide(self) -> Lines {
        Lines { span: Span::Whole, ..self }
    }

    /// The finished plot.
    pub fn draw(self) -> Figure {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let (across, up) = (|| points().map(|point| point.0), || points().map(|point| point.1));
        let (x, y) = if self.diagonal {
            (self.x.fitted(across().chain(up())), self.y.fitted(across().chain(up())))
        } else {
            (self.x.fitted(across()), self.y.fitted(up()))
        };
        let frame = Frame::new(self.span);
        let content = html! {
            (frame.labels_left(&y))
            @for series in &self.series { (series.pen.draw(frame, &x, &y, &series.points)) }
            @if self.diagonal { (frame.diagonal()) }
        };
        let entries = self.series.iter().map(|series| (series.name.as_str(), series.pen.swatch()));
        frame.figure(&self.title, &x, content, legend(entries))
    }
}
