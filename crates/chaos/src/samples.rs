//! Inputs and outputs from a user's table.

use aimaci_tables::{Column, Table};
use anyhow::{Context, Result, bail, ensure};

use crate::expansion::Expansion;
use crate::fit::{MOST_INPUTS, Settings};
use crate::input::{Input, Scale};
use crate::spread;
use crate::surrogate::Output;

/// What the user says of a table's columns, by name or number.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// The outputs.
    pub outputs: Vec<String>,
    /// The inputs. If there are none, all other columns of numbers are taken.
    pub inputs: Vec<String>,
    /// Columns that are not taken for inputs, if the table has them.
    pub results: Vec<String>,
    /// The scales of inputs and outputs. Others are judged from their values.
    pub scales: Vec<(String, Scale)>,
    /// The lower and upper ends of inputs. Others span their values.
    pub ranges: Vec<(String, f64, f64)>,
}

/// A table's samples, ready to fit.
pub struct Samples {
    /// The inputs.
    pub inputs: Vec<Input>,
    /// What was left out, and where the samples belie the distributions of the inputs.
    pub warnings: Vec<String>,
    columns: Vec<Vec<f64>>,
    outputs: Vec<Measured>,
}

/// An output on its scale, with NaN where a run gave none.
struct Measured {
    name: String,
    scale: Scale,
    values: Vec<f64>,
}

impl Samples {
    /// Reads the columns, and settles their scales and ranges.
    pub fn from_table(table: &Table, roles: &Roles) -> Result<Samples> {
        let mut warnings = table.notes().to_vec();
        let named = |names: &[String]| {
            names.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>()
        };
        let outputs = named(&roles.outputs)?;
        let inputs = match named(&roles.inputs)? {
            given if given.is_empty() => other_columns(table, &outputs, roles, &mut warnings)?,
            given => given,
        };
        let used = [&inputs[..], &outputs].concat();
        for (place, column) in used.iter().enumerate() {
            let twice = used[..place].iter().any(|other| other.heading() == column.heading());
            ensure!(!twice, "`{}` stands twice among the inputs and outputs", column.heading());
        }
        let scales = by_column(
            table,
            &used,
            roles.scales.iter().map(|(name, scale)| (name, *scale)),
            "scale",
        )?;
        let ranges = roles.ranges.iter().map(|(name, low, high)| (name, (*low, *high)));
        let ranges = by_column(table, &inputs, ranges, "range")?;

        let mut samples =
            Samples { inputs: Vec::new(), warnings, columns: Vec::new(), outputs: Vec::new() };
        for (place, &column) in inputs.iter().enumerate() {
            samples.add_input(column, scales[place], ranges[place])?;
        }
        for (&column, &scale) in outputs.iter().zip(&scales[inputs.len()..]) {
            samples.add_output(column, scale)?;
        }
        samples.warnings.extend(spread::warnings(&samples.inputs, &samples.columns));
        Ok(samples)
    }

    fn add_input(
        &mut self,
        column: Column,
        scale: Option<Scale>,
        range: Option<(f64, f64)>,
    ) -> Result<()> {
        let values = column.complete_numbers()?;
        ensure_suits(column, &values, scale)?;
        let (least, most) = ends(&values);
        ensure!(least < most, "the input `{}` has one value only", column.heading());
        let (low, high) = range.unwrap_or((least, most));
        let mut input =
            Input { name: column.heading().to_owned(), scale: Scale::Linear, low, high };
        input.scale = scale.unwrap_or_else(|| spread::input_scale(&input, &values));
        input.check()?;
        if let Some(row) = values.iter().position(|&value| !input.covers(value)) {
            return Err(column.error(row, format!("is outside the given range, {}", input.range())));
        }
        self.inputs.push(input);
        self.columns.push(values);
        Ok(())
    }

    fn add_output(&mut self, column: Column, scale: Option<Scale>) -> Result<()> {
        let (name, values) = (column.heading().to_owned(), column.numbers()?);
        ensure_suits(column, &values, scale)?;
        let missing = values.iter().filter(|value| value.is_nan()).count();
        if missing > 0 {
            self.warnings.push(format!(
                "{missing} of {} rows have no `{name}`, and are left out of its fit; where such \
                 rows cluster, the expansion is a guess",
                values.len()
            ));
        }
        let scale = scale.unwrap_or_else(|| spread::output_scale(&values));
        let values = values.into_iter().map(|value| scale.apply(value)).collect();
        self.outputs.push(Measured { name, scale, values });
        Ok(())
    }

    /// Fits the outputs, each as the iterator reaches it.
    pub fn fit(&self, settings: &Settings) -> impl ExactSizeIterator<Item = Result<Output>> {
        self.outputs.iter().map(|Measured { name, scale, values }| {
            let present = |column: &Vec<f64>| -> Vec<f64> {
                column
                    .iter()
                    .zip(values)
                    .filter(|pair| !pair.1.is_nan())
                    .map(|pair| *pair.0)
                    .collect()
            };
            let columns: Vec<Vec<f64>> = self.columns.iter().map(present).collect();
            let expansion = Expansion::fit(&self.inputs, &columns, &present(values), settings)
                .with_context(|| format!("cannot fit `{name}`"))?;
            Ok(Output { name: name.clone(), scale: *scale, expansion })
        })
    }
}

/// The columns that can be inputs.
fn other_columns<'a>(
    table: &'a Table,
    outputs: &[Column],
    roles: &Roles,
    warnings: &mut Vec<String>,
) -> Result<Vec<Column<'a>>> {
    let mut taken: Vec<usize> = outputs.iter().map(|column| column.index()).collect();
    for name in &roles.results {
        taken.extend(table.find(&[name])?.map(Column::index));
    }
    let mut inputs = Vec::new();
    for column in table.columns().filter(|column| !taken.contains(&column.index())) {
        let values = if column.is_numeric() { column.numbers()? } else { Vec::new() };
        let (least, most) = ends(&values);
        let counts = least.fract() == 0.0
            && most - least < 2.0 * values.len() as f64
            && values.windows(2).all(|pair| pair[1] > pair[0] && pair[1].fract() == 0.0);
        let reason = match values.is_empty() {
            true => "holds no numbers",
            false if least == most => "never changes",
            false if counts => "only counts the rows",
            false => {
                inputs.push(column);
                ensure!(
                    inputs.len() <= MOST_INPUTS,
                    "there are more than {MOST_INPUTS} inputs; choose some with --inputs"
                );
                continue;
            }
        };
        warnings.push(format!("column `{}` {reason}, so it is not an input", column.heading()));
    }
    Ok(inputs)
}

/// For each of `columns`, what the user has said of it.
fn by_column<'a, T: Copy>(
    table: &Table,
    columns: &[Column],
    said: impl Iterator<Item = (&'a String, T)>,
    what: &str,
) -> Result<Vec<Option<T>>> {
    let mut values = vec![None; columns.len()];
    for (name, value) in said {
        let index = table.column(name)?.index();
        let Some(place) = columns.iter().position(|column| column.index() == index) else {
            bail!("`{name}` is given a {what}, but is not an input");
        };
        ensure!(values[place].replace(value).is_none(), "`{name}` is given more than one {what}");
    }
    Ok(values)
}

fn ensure_suits(column: Column, values: &[f64], scale: Option<Scale>) -> Result<()> {
    match values.iter().position(|&value| value <= 0.0) {
        Some(row) if scale == Some(Scale::Log) => Err(column.error(row, "has no logarithm")),
        _ => Ok(()),
    }
}

fn ends(values: &[f64]) -> (f64, f64) {
    let widen = |(least, most): (f64, f64), &value: &f64| (least.min(value), most.max(value));
    values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}
