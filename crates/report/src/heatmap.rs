//! Values on a regular grid, shown as colours: maps, sections and density plots.

use maud::html;

use crate::axis::Axis;
use crate::frame::{Figure, Frame, Span};
use crate::palette::{Colours, Palette};

/// A grid of values that fills its axes.
pub struct Heatmap<'a> {
    /// The caption.
    pub title: String,
    /// From the left edge of the grid to its right edge.
    pub x: Axis,
    /// From the bottom edge of the grid to its top edge.
    pub y: Axis,
    /// The scale of the values; those beyond its ends take the end colours.
    pub scale: Axis,
    /// The colours.
    pub palette: Palette,
    /// Row by row from the bottom. A value that has no place on the scale is left blank.
    pub values: &'a [f64],
    /// Values in a row.
    pub width: usize,
    /// Whether to draw the line from the lower left corner to the upper right.
    pub diagonal: bool,
}

impl Heatmap<'_> {
    /// The finished plot.
    pub fn draw(self) -> Figure {
        let frame = Frame::new(Span::Quarter);
        let scale = self.scale.fitted(self.values.iter().copied());
        let colours = Colours { scale, palette: self.palette };
        let content = html! {
            (frame.labels_left(&self.y))
            (colours.grid(frame, self.values, self.width))
            @if self.diagonal { (frame.diagonal()) }
        };
        frame.figure(&self.title, &self.x, content, colours.key(frame))
    }
}
