//! Grouped bars.

use maud::html;

use crate::axis::Axis;
use crate::frame::{Figure, Frame, Span};
use crate::stroke::{colour, legend};
use crate::text::number;

const BAR_HEIGHT: f64 = 8.0;
const GROUP_GAP: f64 = 7.0;
/// Longer names are cut, and shown whole under the pointer.
const LONGEST_NAME: usize = 20;
const LETTER_WIDTH: f64 = 6.5;

/// A group of horizontal bars for each name, with one bar for each series.
pub struct Bars {
    title: String,
    axis: Axis,
    names: Vec<String>,
    series: Vec<(String, Vec<f64>)>,
}

impl Bars {
    /// A plot without bars. The names run from the top down.
    pub fn new(
        title: impl Into<String>,
        axis: Axis,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Bars {
        let names = names.into_iter().map(Into::into).collect();
        Bars { title: title.into(), axis, names, series: Vec::new() }
    }

    /// Adds a bar to each group. A value that has no place on the axis has no bar.
    pub fn series(
        mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = f64>,
    ) -> Bars {
        self.series.push((name.into(), values.into_iter().take(self.names.len()).collect()));
        self
    }

    /// The finished plot.
    pub fn draw(self) -> Figure {
        let axis = self.axis.fitted(self.series.iter().flat_map(|series| series.1.clone()));
        let letters = self.names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        let usual = Frame::new(Span::Quarter);
        let left = usual.left.max(LETTER_WIDTH * letters.min(LONGEST_NAME) as f64);
        let pitch = BAR_HEIGHT * self.series.len() as f64 + GROUP_GAP;
        let height = pitch * self.names.len() as f64;
        let frame = Frame { left, width: usual.x_at(1.0) - left, height, ..usual };
        let place = |value: f64| frame.x_at(axis.position(value).clamp(0.0, 1.0));
        let top = |group: usize| frame.top + pitch * group as f64 + GROUP_GAP / 2.0;
        let content = html! {
            @for (group, name) in self.names.iter().enumerate() {
                text x=(left - 4.0) y=(top(group) + (pitch - GROUP_GAP) / 2.0 + 4.0) text-anchor="end" {
                    title { (name) } (shortened(name))
                }
            }
            @for (index, (name, values)) in self.series.iter().enumerate() {
                @for (group, &value) in values.iter().enumerate().filter(|bar| axis.position(*bar.1).is_finite()) {
                    rect x=(place(value).min(place(0.0))) y=(top(group) + BAR_HEIGHT * index as f64)
                        width=(format!("{:.1}", (place(value) - place(0.0)).abs())) height=(BAR_HEIGHT) fill=(colour(index)) {
                        title { (name) ": " (number(value)) }
                    }
                }
            }
        };
        let swatch = |index| html! { rect x="6" width="14" height="8" fill=(colour(index)) {} };
        let names = self.series.iter().map(|series| series.0.as_str());
        frame.figure(&self.title, &axis, content, legend(names.zip((0..).map(swatch))))
    }
}

fn shortened(name: &str) -> String {
    if name.chars().count() <= LONGEST_NAME {
        return name.to_owned();
    }
    name.chars().take(LONGEST_NAME - 1).chain(['…']).collect()
}
