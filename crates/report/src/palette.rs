//! Values shown as colours.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};

use crate::axis::Axis;
use crate::frame::Frame;

/// Larger grids are thinned to this many pixels a side, which is about what a figure shows.
const MAX_PIXELS: usize = 400;

/// The colours of a [`Heatmap`](crate::Heatmap) or a [`Map`](crate::Map).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Palette {
    /// From dark to bright.
    Sequential,
    /// From blue through white to red, for a scale that is symmetric about zero.
    Diverging,
}

impl Palette {
    fn at(self, position: f64) -> Option<colorous::Color> {
        position.is_finite().then(|| match self {
            Palette::Sequential => colorous::VIRIDIS.eval_continuous(position),
            Palette::Diverging => colorous::RED_BLUE.eval_continuous(1.0 - position),
        })
    }

    /// Positions on the scale, top row first, as an embedded picture that fills the frame.
    fn image(self, frame: Frame, positions: &[f64], width: usize) -> Markup {
        let pixel = |&position: &f64| {
            self.at(position).map_or([0; 4], |colour| [colour.r, colour.g, colour.b, u8::MAX])
        };
        let pixels: Vec<u8> = positions.iter().flat_map(pixel).collect();
        let mut bytes = Vec::new();
        let mut encoder =
            png::Encoder::new(&mut bytes, width as u32, (positions.len() / width.max(1)) as u32);
        encoder.set_color(png::ColorType::Rgba);
        // Encoding to memory fails only for an empty grid, which is drawn as nothing.
        let encoded =
            encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels));
        html! {
            @if encoded.is_ok() {
                image x=(frame.left) y=(frame.top) width=(frame.width) height=(frame.height) preserveAspectRatio="none"
                    href={ "data:image/png;base64," (BASE64_STANDARD.encode(bytes)) } {}
            }
        }
    }
}

/// A palette spread over a scale.
pub struct Colours {
    pub scale: Axis,
    pub palette: Palette,
}

impl Colours {
    /// The fill for a value, which is none if the value has no place on the scale.
    pub fn fill(&self, value: f64) -> String {
        let colour = self.palette.at(self.scale.position(value));
        colour.map_or("none".to_owned(), |colour| format!("#{colour:x}"))
    }

    /// Fills the frame with a grid, which is given row by row from the bottom.
    pub fn grid(&self, frame: Frame, values: &[f64], width: usize) -> Markup {
        let height = values.len().checked_div(width).unwrap_or(0);
        let thinned = |length: usize| {
            (0..length.min(MAX_PIXELS)).map(move |pixel| pixel * length / length.min(MAX_PIXELS))
        };
        let cells = thinned(height)
            .rev()
            .flat_map(|row| thinned(width).map(move |column| row * width + column));
        let positions: Vec<f64> = cells.map(|cell| self.scale.position(values[cell])).collect();
        self.palette.image(frame, &positions, width.min(MAX_PIXELS))
    }

    /// The bar of colours that stands under a frame.
    pub fn key(&self, frame: Frame) -> Markup {
        let ramp: Vec<f64> = (0..64).map(|step| f64::from(step) / 63.0).collect();
        let bar = Frame { top: 4.0, height: 8.0, ..frame };
        html! {
            svg viewBox={ "0 0 " (frame.span.width()) " 46" } {
                (self.palette.image(bar, &ramp, ramp.len())) (bar.labels_below(&self.scale))
            }
        }
    }
}
