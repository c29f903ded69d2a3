//! How a variable stores its values: CF packing and the marks for missing data.

use std::ops::RangeInclusive;

use anyhow::{Result, bail, ensure};
use netcdf::Variable;
use netcdf::types::{FloatType, IntType, NcVariableType};

use crate::dataset::{number, numbers, text};

/// What NetCDF puts in a floating-point value that was never written.
const DEFAULT_FILL: f64 = 9.969_209_968_386_869e36;

/// The value is `scale * stored + offset`.
#[derive(Clone, Debug, PartialEq)]
pub struct Packing {
    /// CF's `scale_factor`.
    pub scale: f64,
    /// CF's `add_offset`.
    pub offset: f64,
    /// What an integer variable can store, short of its ends, which often mark missing data.
    pub codes: Option<RangeInclusive<f64>>,
    missing: Vec<f64>,
}

impl Packing {
    /// What a numeric variable's attributes say.
    pub fn of(variable: &Variable) -> Result<Packing> {
        let mut missing = numbers(variable.attribute("_FillValue"))?;
        missing.extend(numbers(variable.attribute("missing_value"))?);
        let codes = match variable.vartype() {
            NcVariableType::Int(kind) => {
                let unsigned = text(variable.attribute("_Unsigned"))?;
                ensure!(unsigned.as_deref() != Some("true"), "_Unsigned values are not supported");
                Some(codes(kind))
            }
            NcVariableType::Float(kind) => {
                if kind == FloatType::F32 {
                    // A mark such as 1e20 may be given in double precision.
                    missing.iter_mut().for_each(|mark| *mark = f64::from(*mark as f32));
                }
                missing.push(DEFAULT_FILL);
                None
            }
            _ => bail!("the values are not numbers"),
        };
        let scale = number(variable.attribute("scale_factor"))?.unwrap_or(1.0);
        let offset = number(variable.attribute("add_offset"))?.unwrap_or(0.0);
        Ok(Packing { scale, offset, codes, missing })
    }

    /// The value, or NaN where it is missing.
    pub fn unpack(&self, stored: f64) -> f64 {
        let mut value = [stored];
        self.unpack_all(&mut value);
        value[0]
    }

    /// [`unpack`](Packing::unpack) in place, in loops that vectorise.
    pub fn unpack_all(&self, values: &mut [f64]) {
        for &mark in &self.missing {
            values
                .iter_mut()
                .for_each(|value| *value = if *value == mark { f64::NAN } else { *value });
        }
        if !self.is_plain() {
            values.iter_mut().for_each(|value| *value = self.scale * *value + self.offset);
        }
    }

    /// Whether values are stored as they are.
    pub fn is_plain(&self) -> bool {
        (self.scale, self.offset) == (1.0, 0.0)
    }

    pub(crate) fn pack(&self, value: f64) -> f64 {
        let stored = (value - self.offset) / self.scale;
        let Some(codes) = &self.codes else { return stored };
        let mut code = stored.round().clamp(*codes.start(), *codes.end());
        // Rounding must neither land on a mark nor make a concentration negative.
        if self.missing.contains(&code) || (value >= 0.0 && self.unpack(code) < 0.0) {
            code += 1.0;
        }
        code
    }

    /// The packing of the same integers that spans `low..=high`. Its scale and offset are exact in
    /// single precision.
    pub fn spanning(&self, low: f64, high: f64) -> Packing {
        let Some(codes) = &self.codes else { return self.clone() };
        let step = (high - low) / (codes.end() - codes.start());
        let scale = f64::from((step as f32).next_up().max(f32::MIN_POSITIVE));
        let offset = f64::from((low - scale * codes.start()) as f32);
        Packing { scale, offset, ..self.clone() }
    }
}

fn codes(kind: IntType) -> RangeInclusive<f64> {
    let (low, high): (f64, f64) = match kind {
        IntType::I8 => (i8::MIN.into(), i8::MAX.into()),
        IntType::U8 => (0.0, u8::MAX.into()),
        IntType::I16 => (i16::MIN.into(), i16::MAX.into()),
        IntType::U16 => (0.0, u16::MAX.into()),
        // Counting from zero keeps the offset small, and so exact enough in single precision.
        IntType::I32 | IntType::U32 | IntType::I64 | IntType::U64 => (0.0, i32::MAX.into()),
    };
    low + 2.0..=high - 2.0
}
