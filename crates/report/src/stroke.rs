//! Series of points, and how they look.

use std::fmt::Write;

use maud::{Markup, html};

use crate::axis::Axis;
use crate::frame::Frame;
use crate::text::count;

/// Okabe and Ito's colours, which stay distinct with colour blindness.
const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
/// A path does not darken where it overlaps itself, so a cloud is dealt into this many.
const CLOUD_LAYERS: usize = 6;

pub fn colour(index: usize) -> &'static str {
    COLOURS[index % COLOURS.len()]
}

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stroke {
    /// A line in the next colour.
    Solid,
    /// Dots in the next colour.
    Dots,
    /// Large dots in the next colour, which stand out from a cloud.
    Mark,
    /// A thin translucent line in the next colour, for one member of an ensemble.
    Faint,
    /// Small translucent dots in the next colour, for a scatter plot.
    Cloud,
    /// A broad pale line, for the truth that other series should follow.
    Reference,
    /// A thin dashed line, for a baseline.
    Dashed,
}

#[derive(Clone, Copy)]
pub struct Pen {
    pub stroke: Stroke,
    pub colour: &'static str,
}

impl Pen {
    /// A point that has no place on the axes leaves a gap; one beyond them is put on their edge.
    pub fn draw(self, frame: Frame, x: &Axis, y: &Axis, points: &[(f64, f64)]) -> Markup {
        let layers = if self.stroke == Stroke::Cloud { CLOUD_LAYERS } else { 1 };
        let outline = |layer: usize| {
            let (mut outline, mut joined) = (String::new(), false);
            for point in points.iter().skip(layer).step_by(layers) {
                let (across, up) = (x.position(point.0), y.position(point.1));
                let placed = across.is_finite() && up.is_finite();
                if placed {
                    let across = frame.x_at(across.clamp(0.0, 1.0));
                    let up = frame.y_at(up.clamp(0.0, 1.0));
                    // A segment of no length shows as a dot, thanks to its round cap.
                    let _ = if joined {
                        write!(outline, "L{across} {up}")
                    } else {
                        write!(outline, "M{across} {up}h0")
                    };
                }
                joined = placed && !self.is_dotted();
            }
            outline
        };
        html! { @for layer in 0..layers { (self.path(&outline(layer))) } }
    }

    /// A sample for a legend.
    pub fn swatch(self) -> Markup {
        let stroke = if self.is_dotted() { Stroke::Dots } else { self.stroke };
        Pen { stroke, ..self }.path(if self.is_dotted() { "M11 4h0" } else { "M2 4H20" })
    }

    fn is_dotted(self) -> bool {
        matches!(self.stroke, Stroke::Dots | Stroke::Mark | Stroke::Cloud)
    }

    fn path(self, outline: &str) -> Markup {
        let (width, dashes, opacity) = match self.stroke {
            Stroke::Solid => (1.3, None, None),
            Stroke::Dots => (5.0, None, None),
            Stroke::Mark => (11.0, None, None),
            Stroke::Faint => (0.8, None, Some(0.3)),
            Stroke::Cloud => (3.0, None, Some(0.4)),
            Stroke::Reference => (4.0, None, None),
            Stroke::Dashed => (0.9, Some("3 3"), None),
        };
        html! {
            path d=(outline) fill="none" stroke=(self.colour) stroke-width=(width) stroke-dasharray=[dashes]
                stroke-opacity=[opacity] stroke-linecap="round" stroke-linejoin="round" {}
        }
    }
}

/// Keeps at most `most` evenly spaced items of a series, and says so in its name.
pub fn thin<T>(name: &mut String, items: &mut Vec<T>, most: usize) {
    let all = items.len();
    if all > most {
        let mut kept = (0..all).map(|index| index * most % all < most);
        items.retain(|_| kept.next() == Some(true));
        *name += &format!(" ({} of {} shown)", count(items.len()), count(all));
    }
}

/// Names beside their swatches, which are 22 by 8 units. Those without a name are left out.
pub fn legend<'a>(entries: impl Iterator<Item = (&'a str, Markup)>) -> Markup {
    html! {
        div.legend { @for (name, swatch) in entries.filter(|entry| !entry.0.is_empty()) {
            span { svg viewBox="0 0 22 8" { (swatch) } (name) }
        } }
    }
}
