//! Scatter-plot matrices.

use maud::{Markup, html};

use crate::axis::Axis;
use crate::frame::{Figure, Frame, Span};
use crate::stroke::{Pen, Stroke, colour, legend, thin};

/// Each row is drawn once for every pair of variables.
const MOST_ROWS: usize = 2000;
const BINS: usize = 20;
const GAP: f64 = 22.0;
const LARGEST_PANEL: f64 = 190.0;

/// A scatter plot for each pair of variables, with each variable's histogram above its column.
pub struct ScatterMatrix {
    title: String,
    axes: Vec<Axis>,
    sets: Vec<Set>,
}

struct Set {
    name: String,
    pen: Pen,
    rows: Vec<Vec<f64>>,
}

impl Set {
    fn values(&self, variable: usize) -> impl Iterator<Item = f64> {
        self.rows.iter().map(move |row| row.get(variable).copied().unwrap_or(f64::NAN))
    }

    /// A histogram for a cloud, and a vertical line for a marked row.
    fn marginal(&self, frame: Frame, axis: &Axis, variable: usize) -> Markup {
        let positions = self.values(variable).map(|value| axis.position(value));
        let positions = positions.filter(|at| at.is_finite()).map(|at| at.clamp(0.0, 1.0));
        let mut outline = Vec::new();
        if self.pen.stroke == Stroke::Cloud {
            let mut counts = [0.0; BINS];
            positions.for_each(|at| counts[((at * BINS as f64) as usize).min(BINS - 1)] += 1.0);
            let tallest = 1.1 * counts.iter().copied().fold(1.0, f64::max);
            for (bin, count) in counts.into_iter().enumerate() {
                outline.extend(
                    [bin, bin + 1].map(|edge| (edge as f64 / BINS as f64, count / tallest)),
                );
            }
        } else {
            outline.extend(positions.flat_map(|at| [(at, 0.0), (at, 1.0)]));
        }
        let unit = Axis::linear("");
        Pen { stroke: Stroke::Solid, ..self.pen }.draw(frame, &unit, &unit, &outline)
    }
}

impl ScatterMatrix {
    /// An empty matrix, with an axis for each variable.
    pub fn new(title: impl Into<String>, axes: impl IntoIterator<Item = Axis>) -> ScatterMatrix {
        ScatterMatrix { title: title.into(), axes: axes.into_iter().collect(), sets: Vec::new() }
    }

    /// Adds a cloud. Each row has a value for each variable.
    pub fn points(
        self,
        name: impl Into<String>,
        rows: impl IntoIterator<Item = impl AsRef<[f64]>>,
    ) -> ScatterMatrix {
        let rows = rows.into_iter().map(|row| row.as_ref().to_vec()).collect();
        self.add(name.into(), Stroke::Cloud, rows)
    }

    /// Adds one row that stands out, such as the best fit.
    pub fn marked(self, name: impl Into<String>, row: &[f64]) -> ScatterMatrix {
        self.add(name.into(), Stroke::Mark, vec![row.to_vec()])
    }

    fn add(mut self, mut name: String, stroke: Stroke, mut rows: Vec<Vec<f64>>) -> ScatterMatrix {
        thin(&mut name, &mut rows, MOST_ROWS);
        self.sets.push(Set { name, pen: Pen { stroke, colour: colour(self.sets.len()) }, rows });
        self
    }

    /// The finished plot.
    pub fn draw(self) -> Figure {
        let sets = &self.sets;
        let fit = |(variable, axis): (usize, Axis)| {
            axis.fitted(sets.iter().flat_map(|set| set.values(variable)))
        };
        let axes: Vec<Axis> = self.axes.into_iter().enumerate().map(fit).collect();
        let count = axes.len();
        let whole = Frame::new(if count <= 3 { Span::Half } else { Span::Whole });
        let pitch = ((whole.width + GAP) / count as f64).min(LARGEST_PANEL).floor();
        let side = (pitch - GAP).max(pitch / 2.0);
        let left = whole.left + ((whole.width + GAP - pitch * count as f64) / 2.0).floor();
        let panel = |row: usize, column: usize| {
            let (left, top) = (left + pitch * column as f64, whole.top + pitch * row as f64);
            let frame = Frame { left, top, width: side, height: side, ..whole };
            let (x, y) = (&axes[column], &axes[row]);
            let pairs = |set: &Set| set.values(column).zip(set.values(row)).collect::<Vec<_>>();
            html! {
                @if column == 0 && row > 0 { (frame.labels_left(y)) }
                @for set in sets {
                    @if row == column { (set.marginal(frame, x, column)) }
                    @else { (set.pen.draw(frame, x, y, &pairs(set))) }
                }
                (frame.border())
                @if row + 1 == count { (frame.labels_below(x)) }
                @if row == column && row + 1 < count { text x=(frame.x_at(1.0) + 6.0) y=(top + 10.0) { (x.label) } }
            }
        };
        let picture =
            html! { @for row in 0..count { @for column in 0..=row { (panel(row, column)) } } };
        let entries = sets.iter().map(|set| (set.name.as_str(), set.pen.swatch()));
        whole.span.figure(&self.title, pitch * count as f64 + 24.0, picture, legend(entries))
    }
}
