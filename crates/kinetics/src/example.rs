//! Six synthetic experiments with known parameters, to try a fit on.

use std::fmt::Write;

use aimaci_tables::Writer;
use anyhow::Result;

use crate::dice::{normal, rounded, stream};
use crate::inputs::{INPUTS, Inputs, RADIUS};
use crate::model::Model;

/// The name of the setup file.
pub const SETUP: &str = "fit.toml";
/// The seven kinetic parameters, near those of ozone on oleic acid.
const TRUTH: [f64; RADIUS] = [1.7e-15, 6e-12, 1e-6, 1e-8, 4.8e-4, 1e-4, 1e-2];
/// The radius, the gas and the bulk of each experiment.
const CONDITIONS: [[f64; 3]; 6] = [
    [1e-5, 1e12, 1.89e21],
    [2e-5, 7e13, 1.21e21],
    [4e-5, 2.5e15, 1.89e21],
    [2.5e-4, 2.5e14, 1.89e21],
    [2e-3, 1e13, 1.89e21],
    [5e-5, 1e14, 5e19],
];
const POINTS: usize = 25;
/// The standard deviation of each point, as a share of the first amount.
const NOISE: f64 = 0.015;

/// The name and the contents of each file: the tables, and then the setup.
pub fn files(seed: u64) -> Result<Vec<(String, Vec<u8>)>> {
    let mut setup = String::from(
        "format_version = 1\n\n\
         # A pair is a range to search, and a single number fixes the input.\n[inputs]\n",
    );
    let mut reference = String::from("\n# The true values, which the report marks.\n[reference]\n");
    for (input, truth) in INPUTS.iter().zip(TRUTH) {
        let ([low, high], name) = (input.range, input.name);
        let assumed = input.assumed.then_some("an assumed range");
        let remarks: Vec<_> =
            [input.unit].into_iter().filter(|unit| !unit.is_empty()).chain(assumed).collect();
        writeln!(setup, "{name} = [{low:e}, {high:e}]  # {}", remarks.join(", "))?;
        writeln!(reference, "{name} = {truth:e}")?;
    }
    setup += &reference;

    let (model, mut files) = (Model::default(), Vec::new());
    for (index, conditions) in CONDITIONS.into_iter().enumerate() {
        let name = format!("experiment-{}.csv", index + 1);
        writeln!(setup, "\n[[experiment]]\ndata = {name:?}")?;
        for (input, value) in INPUTS[RADIUS..].iter().zip(conditions) {
            writeln!(setup, "{} = {value:e}  # {}", input.name, input.unit)?;
        }
        let inputs: Inputs = [&TRUTH[..], &conditions].concat().try_into().expect("ten values");
        let step = 1.1 * model.decay_times(&inputs)?[2] / (POINTS - 1) as f64;
        let times: Vec<f64> = (0..POINTS).map(|point| rounded(step * point as f64)).collect();
        let mut table = Writer::new(Vec::new(), ["time (s)", "signal"])?;
        let mut random = stream(seed, index);
        for snapshot in model.snapshots(&inputs, &times)? {
            table
                .row([snapshot.time, rounded(snapshot.remaining + NOISE * normal(&mut random))])?;
        }
        files.push((name, table.finish()?));
    }
    files.push((SETUP.to_owned(), setup.into_bytes()));
    Ok(files)
}
