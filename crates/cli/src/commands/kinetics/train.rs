//! `aimaci kinetics train`

use std::path::PathBuf;

use aimaci_kinetics::Size;
use aimaci_tables::Options;
use anyhow::Result;

use super::SetupArguments;
use crate::console::Console;

#[derive(clap::Args)]
pub struct Arguments {
    /// A table from `aimaci kinetics sample`
    #[arg(value_name = "CSV")]
    samples: PathBuf,
    #[command(flatten)]
    setup: SetupArguments,
    /// The surrogate to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// The hidden layers and widths to choose among; one alone is not cross-validated
    #[arg(long, value_name = "SIZES", value_delimiter = ',', default_value = "2x24,3x36,4x48")]
    sizes: Vec<Size>,
    /// Into how many parts cross-validation cuts the samples
    #[arg(long, value_name = "K", default_value_t = 5)]
    folds: usize,
    /// Choose the smallest size whose RMS error in log10 times is below this, or else the best
    #[arg(long, value_name = "ERROR", default_value_t = 0.002)]
    target: f64,
    /// The optimiser's updates in each fold
    #[arg(long, value_name = "N", default_value_t = 3000)]
    fold_updates: usize,
    /// Those for the final network
    #[arg(long, value_name = "N", default_value_t = 30_000)]
    updates: usize,
    /// Fixes the first weights, the folds and the order of the samples
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    options: Options,
}

#[cfg(not(feature = "torch"))]
pub fn run(_: Arguments, _: &Console) -> Result<()> {
    Err(crate::commands::needs_libtorch("kinetics train"))
}

#[cfg(feature = "torch")]
pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    use aimaci_kinetics::samples::{Samples, Score};
    use aimaci_kinetics::training::{Settings, train};

    use crate::commands::outputs::{commit, stage};

    let Arguments {
        samples,
        setup,
        output,
        sizes,
        folds,
        target,
        fold_updates,
        updates,
        seed,
        options,
    } = arguments;
    let files: Vec<_> = [&samples].into_iter().chain(&setup.file).collect();
    let [file] = stage([Some(&output)], &files)?;
    let setup = setup.read()?;
    let table = aimaci_tables::Table::read(&samples, &options)?;
    let samples = Samples::from_table(&table)?;
    console.warn(table.notes());
    console.warn(samples.warning().as_slice());
    let settings = Settings { sizes, folds, target, fold_updates, updates, seed };
    let bar = console.progress("training", settings.all_updates());
    let (surrogate, trials) = train(&samples, &setup, &settings, &|| bar.inc(1))?;
    drop(bar);
    commit(file, || Ok(surrogate.to_bytes()))?;
    let size = surrogate.card().size;
    console.result(&serde_json::json!({ "size": size, "trials": trials }), || {
        let mut page = aimaci_report::Page::default();
        if !trials.is_empty() {
            page.table(Score::table(trials.iter().map(|trial| (trial.size, trial.score))));
        }
        page.paragraph(format!("wrote {}, of size {size}", output.display())).to_text()
    })
}
