//! `aimaci kinetics fit`

use std::path::PathBuf;

use aimaci_kinetics::Surrogate;
use aimaci_kinetics::fit::{self, Problem, Progress, THRESHOLD, report, search};
use aimaci_tables::Options;
use anyhow::{Result, ensure};
use serde_json::json;

use super::{SetupArguments, Threads};
use crate::commands::outputs::{commit, stage};
use crate::console::{Console, Partial};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Method {
    /// Run only the sets that the surrogate takes for fits
    Surrogate,
    /// Run log-uniform sets
    Random,
    /// Run the proposals of Metropolis-Hastings chains
    Metropolis,
}

#[derive(clap::Args)]
#[command(mut_arg("file", |file| file.required(true)))]
pub struct Arguments {
    #[command(flatten)]
    setup: SetupArguments,
    /// Write the fits, best first
    #[arg(long, short, value_name = "CSV")]
    output: Option<PathBuf>,
    /// Write a page with the curves, the Sobol' indices and the ensemble
    #[arg(long, value_name = "HTML")]
    report: Option<PathBuf>,
    /// How sets are chosen for the full model, which confirms every fit
    #[arg(long, value_enum, default_value_t = Method::Surrogate)]
    method: Method,
    /// A fit has a mean squared error in log10 decay times below this
    #[arg(long, value_name = "ERROR", default_value_t = THRESHOLD)]
    threshold: f64,
    /// The most sets for the full model [default: 2000 with the surrogate, else 100000]
    #[arg(long, value_name = "N")]
    runs: Option<usize>,
    /// How many sets the surrogate scores
    #[arg(long, value_name = "N", default_value_t = 18_400_000)]
    screen: usize,
    /// A file from `aimaci kinetics train` [default: the built-in one]
    #[arg(long, value_name = "FILE")]
    surrogate: Option<PathBuf>,
    /// The size of a Metropolis-Hastings step, as a share of each logarithmic range
    #[arg(long, value_name = "SHARE", default_value_t = 0.1)]
    step: f64,
    /// Fixes the sets that are drawn
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    options: Options,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    arguments.threads.apply()?;
    let setup = arguments.setup.read()?;
    let tables = setup.experiments.iter().map(|entry| &entry.data);
    let files: Vec<_> =
        tables.chain([&arguments.setup.file, &arguments.surrogate]).flatten().collect();
    let [output, page] = stage([arguments.output.as_ref(), arguments.report.as_ref()], &files)?;
    let problem = Problem::new(setup, arguments.threshold, &arguments.options)?;
    let surrogate = Surrogate::named(arguments.surrogate.as_deref())?;
    let (method, runs) = match arguments.method {
        Method::Surrogate => {
            (fit::Method::Suggested { surrogate: &surrogate, screened: arguments.screen }, 2000)
        }
        Method::Random => (fit::Method::Random, 100_000),
        Method::Metropolis => (fit::Method::Metropolis { step: arguments.step }, 100_000),
    };
    let mut warnings = Vec::new();
    if arguments.method == Method::Surrogate {
        warnings = problem.doubts_about(&surrogate);
    }
    warnings.extend(problem.experiments.iter().flat_map(|experiment| experiment.notes.clone()));
    console.warn(&warnings);

    let bar = console.progress("", 0);
    let show = |progress| match progress {
        Progress::Stage(name, sets) => {
            bar.reset();
            bar.set_prefix(name);
            bar.set_length(sets as u64);
        }
        Progress::Done(sets) => bar.inc(sets as u64),
    };
    let ensemble = search(&problem, method, arguments.runs.unwrap_or(runs), arguments.seed, &show)?;
    drop(bar);
    console.warn(&ensemble.failures);
    commit(output, || ensemble.to_csv(&problem))?;
    commit(page, || {
        Ok(report::page(&problem, &ensemble, &warnings).to_html("Fit ensemble").into_bytes())
    })?;

    let experiments = problem.experiments.iter();
    let result = json!({
        "experiments": experiments
            .map(|one| json!({ "name": one.name, "points": one.points.len(), "times": one.times }))
            .collect::<Vec<_>>(),
        "screening": ensemble.screening,
        "runs": ensemble.runs,
        "failures": ensemble.failures,
        "fits": ensemble.members.len(),
        "best_error": ensemble.best.map(|best| best.error),
        "inputs": ensemble.spreads(&problem),
    });
    console.result(&result, || report::summary(&problem, &ensemble).to_text())?;
    let advice = "no set is a fit; check the conditions' units, or widen the ranges, the search or --threshold";
    ensure!(!ensemble.members.is_empty(), Partial(advice.to_owned()));
    Ok(())
}
