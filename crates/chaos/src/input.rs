//! The inputs of a model, and the distributions that they are taken to have.

use aimaci_report::text::number;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

/// How far past an end a value may lie, as a share of the range, before it counts as outside.
const MARGIN: f64 = 0.01;

/// Whether a quantity or its logarithm is used.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scale {
    /// The quantity itself.
    Linear,
    /// Its logarithm to base 10.
    Log,
}

impl Scale {
    /// A value on this scale.
    pub fn apply(self, value: f64) -> f64 {
        if self == Scale::Log { value.log10() } else { value }
    }

    /// The reverse of [`Scale::apply`].
    pub fn undo(self, value: f64) -> f64 {
        if self == Scale::Log { 10f64.powf(value) } else { value }
    }
}

/// An input that is uniform on its scale between two ends, and independent of all others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// What it is called.
    pub name: String,
    /// Uniform, or log-uniform.
    pub scale: Scale,
    /// The lower end, in the input's own unit.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl Input {
    /// -1 at the lower end and 1 at the upper.
    pub(crate) fn standard(&self, value: f64) -> f64 {
        let (low, high) = (self.scale.apply(self.low), self.scale.apply(self.high));
        2.0 * ((self.scale.apply(value) - low) / (high - low)) - 1.0
    }

    /// Whether a value is within the range, or so near it that polynomials still behave.
    pub fn covers(&self, value: f64) -> bool {
        self.standard(value).abs() <= 1.0 + 2.0 * MARGIN
    }

    pub(crate) fn ensure_covers(&self, value: f64) -> Result<()> {
        let (name, range) = (&self.name, self.range());
        ensure!(self.covers(value), "{} is outside the range of `{name}`, {range}", number(value));
        Ok(())
    }

    pub(crate) fn distribution(&self) -> &'static str {
        if self.scale == Scale::Log { "log-uniform" } else { "uniform" }
    }

    pub(crate) fn range(&self) -> String {
        let [low, high] = [self.low, self.high].map(number);
        format!("{low} to {high}")
    }

    pub(crate) fn check(&self) -> Result<()> {
        let (name, range) = (&self.name, self.range());
        ensure!(
            self.scale == Scale::Linear || self.low > 0.0,
            "`{name}` has a log scale, so its range cannot be {range}"
        );
        let width = self.scale.apply(self.high) - self.scale.apply(self.low);
        ensure!(width > 0.0 && width.is_finite(), "`{name}` cannot range from {range}");
        Ok(())
    }
}
