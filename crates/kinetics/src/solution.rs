//! One run of the full model, as tables and as a page.

use aimaci_report::text::number;
use aimaci_report::{Axis, Lines, Page, Stroke, Table};
use aimaci_tables::Writer;
use anyhow::Result;

use crate::dice::rounded;
use crate::inputs::{INPUTS, Inputs, LEVELS, N_TIMES};
use crate::model::{Model, Snapshot};

/// Intervals of a curve whose times are not given. It ends a little after the last decay time.
const INTERVALS: usize = 100;

/// What one set of inputs gives.
pub struct Solution {
    inputs: Inputs,
    /// When 90, 50 and 10 % of Y remain, s.
    pub times: [f64; N_TIMES],
    /// The particle at those times.
    pub stages: Vec<Snapshot>,
    /// The particle at each time of the curve.
    pub curve: Vec<Snapshot>,
}

impl Solution {
    /// The curve has the given times in s, or even ones if there are none.
    pub fn new(model: &Model, inputs: &Inputs, at: &[f64]) -> Result<Solution> {
        let times = model.decay_times(inputs)?;
        let step = 1.25 * times[N_TIMES - 1] / INTERVALS as f64;
        let even: Vec<f64> = (0..=INTERVALS).map(|index| rounded(step * index as f64)).collect();
        let curve = model.snapshots(inputs, if at.is_empty() { &even } else { at })?;
        Ok(Solution { inputs: *inputs, times, stages: model.snapshots(inputs, &times)?, curve })
    }

    /// A row for each time.
    pub fn curve_csv(&self) -> Result<Vec<u8>> {
        let mut table = Writer::new(Vec::new(), ["time (s)", "remaining", "uptake", "coverage"])?;
        for at in &self.curve {
            table.row([
                at.time,
                rounded(at.remaining),
                rounded(at.uptake),
                rounded(at.coverage),
            ])?;
        }
        table.finish()
    }

    /// A row for each time and shell.
    pub fn profiles_csv(&self) -> Result<Vec<u8>> {
        let mut table =
            Writer::new(Vec::new(), ["time (s)", "depth (cm)", "X (1/cm3)", "Y (1/cm3)"])?;
        for at in &self.curve {
            for shell in &at.profile {
                table.row(std::iter::once(at.time).chain(shell.map(rounded)))?;
            }
        }
        table.finish()
    }

    /// The decay times, the inputs, and plots of the curves and profiles.
    pub fn page(&self) -> Page {
        let label = |level: f64| format!("{:.0} %", 100.0 * level);
        let mut stages = Table::new(["Y remaining", "time (s)", "uptake coefficient", "coverage"]);
        for (&level, at) in LEVELS.iter().zip(&self.stages) {
            stages.row(label(level), [at.time, at.uptake, at.coverage].map(number));
        }
        let mut inputs = Table::default();
        for (input, value) in INPUTS.iter().zip(self.inputs) {
            inputs.row(input.heading(), [format!("{value:e}")]);
        }
        inputs.row("shells", [self.stages[0].profile.len().to_string()]);

        let over_time = |title: &str, axis: Axis, value: fn(&Snapshot) -> f64| {
            let points = self.curve.iter().map(|at| (at.time, value(at)));
            Lines::new(title, Axis::linear("time (s)"), axis)
                .series("", Stroke::Solid, points)
                .draw()
        };
        let over_depth = |species: &str, column: usize| {
            let axes = (Axis::log("depth (cm)"), Axis::linear("molecules/cm³"));
            let mut lines = Lines::new(format!("{species} in the bulk"), axes.0, axes.1);
            for (&level, at) in LEVELS.iter().zip(&self.stages) {
                let points = at.profile.iter().map(|shell| (shell[0], shell[column]));
                lines = lines.series(label(level), Stroke::Solid, points);
            }
            lines.draw()
        };
        let mut page = Page::default();
        page.table(stages).figures([
            over_time("Decay", Axis::linear("Y remaining"), |at| at.remaining),
            over_time("Uptake", Axis::log("uptake coefficient"), |at| at.uptake),
            over_depth("X", 1),
            over_depth("Y", 2),
        ]);
        page.table(inputs);
        page
    }
}
