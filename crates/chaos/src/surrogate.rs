//! The expansions of a model's outputs, and the file that keeps them.

use std::io::Read;
use std::path::Path;

use aimaci_tables::Table;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::expansion::{Expansion, r_squared};
use crate::input::{Input, Scale};

const FORMAT: &str = "aimaci polynomial chaos";
const VERSION: u32 = 1;
const MOST_BYTES: u64 = 1 << 28;
const NOT_OURS: &str = "this is not an expansion that `aimaci kinetics chaos` saved";

/// One output of a model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    /// What it is called.
    pub name: String,
    /// Whether the expansion gives the output or its logarithm.
    pub scale: Scale,
    /// The fit.
    #[serde(flatten)]
    pub expansion: Expansion,
}

impl Output {
    /// The name of what the expansion gives, such as "log10 t50".
    pub fn quantity(&self) -> String {
        format!("{}{}", if self.scale == Scale::Log { "log10 " } else { "" }, self.name)
    }
}

/// Expansions that share their inputs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Surrogate {
    format: String,
    version: u32,
    outputs: Vec<Output>,
}

/// What a surrogate gives for the rows of a table.
pub struct Prediction {
    /// A column for each input.
    pub inputs: Vec<Vec<f64>>,
    /// A column for each output, in its own unit. It is NaN in rows that are outside the ranges.
    pub outputs: Vec<Vec<f64>>,
    /// How many rows are outside.
    pub outside: usize,
    /// For each output that the table has too, R² on its scale.
    pub r2: Vec<Option<f64>>,
}

impl Surrogate {
    /// Joins one or more outputs of the same inputs.
    pub fn new(outputs: Vec<Output>) -> Result<Surrogate> {
        let first = outputs.first().context("there are no outputs")?;
        for Output { expansion, .. } in &outputs {
            expansion.check()?;
            ensure!(
                expansion.inputs == first.expansion.inputs,
                "the outputs differ in their inputs"
            );
        }
        Ok(Surrogate { format: FORMAT.to_owned(), version: VERSION, outputs })
    }

    /// Reads a file that holds [`Surrogate::to_json`].
    pub fn load(path: impl AsRef<Path>) -> Result<Surrogate> {
        let read = || {
            let mut bytes = Vec::new();
            std::fs::File::open(&path)?.take(MOST_BYTES).read_to_end(&mut bytes)?;
            ensure!((bytes.len() as u64) < MOST_BYTES, "the file is past the limit of 256 MiB");
            Surrogate::from_json(&bytes)
        };
        read().with_context(|| path.as_ref().display().to_string())
    }

    /// Reads the content of a file.
    pub fn from_json(bytes: &[u8]) -> Result<Surrogate> {
        #[derive(Deserialize)]
        struct Label {
            format: String,
            version: u32,
        }
        let Label { format, version } = serde_json::from_slice(bytes).context(NOT_OURS)?;
        ensure!(format == FORMAT, NOT_OURS);
        ensure!(
            version == VERSION,
            "the file has format version {version}, and this aimaci reads version {VERSION}"
        );
        Surrogate::new(
            serde_json::from_slice::<Surrogate>(bytes).context("the file is damaged")?.outputs,
        )
    }

    /// The content of a file.
    pub fn to_json(&self) -> Result<String> {
        Ok(serde_json::to_string(self)? + "\n")
    }

    /// The outputs.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// The inputs.
    pub fn inputs(&self) -> &[Input] {
        self.outputs[0].expansion.inputs()
    }

    /// The surrogate in the other inputs, when those named are held at these values.
    pub fn fixing(&self, fixed: &[(impl AsRef<str>, f64)]) -> Result<Surrogate> {
        let fix = |output: &Output| {
            Ok(Output {
                expansion: output.expansion.fixing(fixed)?,
                name: output.name.clone(),
                ..*output
            })
        };
        Surrogate::new(self.outputs.iter().map(fix).collect::<Result<_>>()?)
    }

    /// The outputs for each row of a table that has a column for each input.
    pub fn predict(&self, table: &Table) -> Result<Prediction> {
        let read = |input: &Input| table.column(&input.name)?.complete_numbers();
        let inputs = self.inputs().iter().map(read).collect::<Result<Vec<_>>>()?;
        let covered = |row: usize| {
            self.inputs().iter().zip(&inputs).all(|(input, column)| input.covers(column[row]))
        };
        let outside: Vec<usize> = (0..table.rows()).filter(|&row| !covered(row)).collect();
        let (mut outputs, mut r2) = (Vec::new(), Vec::new());
        for Output { name, scale, expansion } in &self.outputs {
            let mut values = expansion.predict(&inputs);
            outside.iter().for_each(|&row| values[row] = f64::NAN);
            let truth = table.find(&[name])?.map(|column| column.numbers()).transpose()?;
            let scaled = truth
                .map(|truth| Vec::from_iter(truth.into_iter().map(|value| scale.apply(value))));
            r2.push(scaled.map(|truth| r_squared(&values, &truth)));
            outputs.push(values.into_iter().map(|value| scale.undo(value)).collect());
        }
        Ok(Prediction { inputs, outputs, outside: outside.len(), r2 })
    }
}
