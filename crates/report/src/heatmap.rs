//! Values on a regular grid, shown as colours: maps, sections and density plots.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};

use crate::axis::Axis;
use crate::frame::{BOTTOM, Figure, HEIGHT, LEFT, TOP, WIDTH, framed, labels_below};

/// Larger grids are thinned to this many pixels a side, which is more than a figure shows.
const MAX_PIXELS: usize = 400;

/// The colours of a [`Heatmap`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Palette {
    /// From dark to bright.
    Sequential,
    /// From blue through white to red, for a scale that is symmetric about zero.
    Diverging,
}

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
        let scale = self.scale.fitted(self.values.iter().copied());
        let height = self.values.len().checked_div(self.width).unwrap_or(0);
        let thinned = |length: usize| {
            (0..length.min(MAX_PIXELS)).map(move |pixel| pixel * length / length.min(MAX_PIXELS))
        };
        let cells = thinned(height)
            .rev()
            .flat_map(|row| thinned(self.width).map(move |column| row * self.width + column));
        let positions: Vec<f64> = cells.map(|cell| scale.position(self.values[cell])).collect();
        let content = html! {
            (image(&positions, self.width.min(MAX_PIXELS), self.palette, TOP, HEIGHT))
            @if self.diagonal { line.frame x1=(LEFT) y1=(BOTTOM) x2=(LEFT + WIDTH) y2=(TOP) stroke-width="0.6" {} }
        };
        let ramp: Vec<f64> = (0..64).map(|step| f64::from(step) / 63.0).collect();
        let legend = html! {
            svg viewBox="0 0 300 46" { (image(&ramp, ramp.len(), self.palette, 4.0, 8.0)) (labels_below(&scale, 12.0)) }
        };
        framed(&self.title, &self.x, &self.y, content, legend)
    }
}

/// Positions on the colour scale, top row first, as an embedded picture of the plot's width.
fn image(positions: &[f64], width: usize, palette: Palette, top: f64, height: f64) -> Markup {
    let pixel = |&position: &f64| {
        let colour = match palette {
            Palette::Sequential => colorous::VIRIDIS.eval_continuous(position),
            Palette::Diverging => colorous::RED_BLUE.eval_continuous(1.0 - position),
        };
        [colour.r, colour.g, colour.b, if position.is_finite() { u8::MAX } else { 0 }]
    };
    let pixels: Vec<u8> = positions.iter().flat_map(pixel).collect();
    let mut bytes = Vec::new();
    let mut encoder =
        png::Encoder::new(&mut bytes, width as u32, (positions.len() / width.max(1)) as u32);
    encoder.set_color(png::ColorType::Rgba);
    // Encoding to memory fails only for an empty grid, which is drawn as nothing.
    let encoded = encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels));
    html! {
        @if encoded.is_ok() {
            image x=(LEFT) y=(top) width=(WIDTH) height=(height) preserveAspectRatio="none"
                href={ "data:image/png;base64," (BASE64_STANDARD.encode(bytes)) } {}
        }
    }
}
