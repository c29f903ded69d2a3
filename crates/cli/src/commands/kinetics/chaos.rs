//! `aimaci kinetics chaos`

use std::path::PathBuf;

use aimaci_chaos::{Roles, Samples, Scale, Settings, Surrogate};
use aimaci_records::staged::Staged;
use aimaci_report::Page;
use aimaci_report::text::{count, score};
use aimaci_tables::{Table, Writer};
use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::commands::outputs::begin;
use crate::console::Console;

/// The results in a table from `aimaci kinetics sample`.
const TIMES: [&str; 3] = ["t90", "t50", "t10"];

const EXAMPLES: &str = "Examples:
  aimaci kinetics chaos samples.csv -o expansion.json
  aimaci kinetics chaos runs.csv --outputs yield,size --log size --range T=270:310 -o runs.json
  aimaci kinetics chaos new.csv --predict expansion.json -o predicted.csv";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A table with a row for each run of a model
    table: PathBuf,
    /// The expansion to write, or with --predict the table of predictions
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Apply this expansion to the table instead, and score it on any outputs that the table has
    #[arg(long, value_name = "EXPANSION", conflicts_with = "Fitting")]
    predict: Option<PathBuf>,
    #[command(flatten)]
    fitting: Fitting,
    #[command(flatten)]
    reading: aimaci_tables::Options,
}

#[derive(clap::Args)]
struct Fitting {
    /// The columns to fit, by name or number [default: t90,t50,t10]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    outputs: Vec<String>,
    /// The columns that they depend on [default: the other columns of numbers]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    inputs: Vec<String>,
    /// Inputs that are log-uniform, and outputs to fit as logarithms [default: judged from values]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    log: Vec<String>,
    /// Inputs that are uniform, and outputs to fit as they are
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    linear: Vec<String>,
    /// The range of an input; may be repeated [default: that of its values]
    #[arg(long, value_name = "COLUMN=LOW:HIGH", value_parser = range)]
    range: Vec<(String, f64, f64)>,
    /// The highest total degree to try
    #[arg(long, default_value_t = Settings::default().degree)]
    degree: usize,
    /// The most terms to weigh at once; more are slower, and can use more samples
    #[arg(long, default_value_t = Settings::default().candidates)]
    candidates: usize,
}

fn range(text: &str) -> Result<(String, f64, f64)> {
    let parts = || {
        let (name, ends) = text.rsplit_once('=')?;
        let (low, high) = ends.split_once(':')?;
        Some((name.to_owned(), low.trim().parse().ok()?, high.trim().parse().ok()?))
    };
    parts().context("write it as in radius=2.5e-6:5e-3")
}

pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    let Arguments { table, output, predict, fitting, reading } = arguments;
    let sources: Vec<&PathBuf> = predict.iter().chain([&table]).collect();
    let output = output.as_deref().map(|path| begin(path, &sources)).transpose()?;
    let table = Table::read(&table, &reading)?;
    match predict {
        Some(expansion) => apply(&Surrogate::load(expansion)?, &table, output, console),
        None => {
            let output =
                output.context("name a file for the expansion, as in -o expansion.json")?;
            fit(fitting, &table, output, console)
        }
    }
}

fn fit(fitting: Fitting, table: &Table, output: Staged, console: &Console) -> Result<()> {
    let Fitting { mut outputs, inputs, log, linear, range, degree, candidates } = fitting;
    let results = TIMES.map(String::from).to_vec();
    if outputs.is_empty() {
        table.column(TIMES[1]).context("name the outputs with --outputs")?;
        outputs.clone_from(&results);
    }
    let on = |scale| move |name| (name, scale);
    let scales =
        log.into_iter().map(on(Scale::Log)).chain(linear.into_iter().map(on(Scale::Linear)));
    let roles = Roles { outputs, inputs, results, scales: scales.collect(), ranges: range };
    let samples = Samples::from_table(table, &roles)?;
    console.warn(&samples.warnings);

    let settings = Settings { degree, candidates };
    let progress = console.progress("fitting", roles.outputs.len());
    progress.tick();
    let surrogate =
        Surrogate::new(progress.wrap_iter(samples.fit(&settings)).collect::<Result<_>>()?)?;
    drop(progress);
    let file = output.destination().display().to_string();
    output.commit_bytes(surrogate.to_json()?.as_bytes())?;
    console.warn(&surrogate.doubts());

    let fits = surrogate.outputs().iter().map(|output| {
        let fit = &output.expansion;
        json!({
            "name": output.name, "scale": output.scale,
            "degree": fit.degree(), "terms": fit.terms(), "quality": fit.quality(),
        })
    });
    let value =
        json!({ "output": file, "inputs": surrogate.inputs(), "outputs": Vec::from_iter(fits) });
    console.result(&value, || {
        let mut page = Page::default();
        surrogate.describe(&mut page);
        page.paragraph(format!("wrote {file}")).to_text()
    })
}

fn apply(
    surrogate: &Surrogate,
    table: &Table,
    output: Option<Staged>,
    console: &Console,
) -> Result<()> {
    console.warn(table.notes());
    let prediction = surrogate.predict(table)?;
    let (rows, outside) = (table.rows(), prediction.outside);
    ensure!(outside < rows, "every row is outside the expansion's ranges; are the units the same?");
    if outside > 0 {
        console.warn(&[format!(
            "{outside} of {rows} rows are outside the expansion's ranges, and get no prediction"
        )]);
    }
    let file = output.as_ref().map(|output| output.destination().display().to_string());
    if let Some(output) = output {
        let inputs = surrogate.inputs().iter().map(|input| &input.name);
        let names = inputs.chain(surrogate.outputs().iter().map(|output| &output.name));
        let mut writer = Writer::new(output.open()?, names)?;
        for row in 0..rows {
            writer.row(
                prediction.inputs.iter().chain(&prediction.outputs).map(|column| column[row]),
            )?;
        }
        writer.finish()?;
        output.commit()?;
    } else {
        let scored = prediction.r2.iter().any(Option::is_some);
        ensure!(scored, "name a file for the predictions, as in -o predicted.csv");
    }

    let scores = || surrogate.outputs().iter().zip(&prediction.r2);
    let r2: serde_json::Map<_, _> =
        scores().map(|(output, r2)| (output.name.clone(), json!(r2))).collect();
    console.result(&json!({ "output": file, "rows": rows, "outside": outside, "r2": r2 }), || {
        let mut facts = aimaci_report::Table::default();
        facts.row("rows predicted", [count(rows - outside)]);
        for (output, r2) in scores().filter_map(|(output, r2)| Some((output, (*r2)?))) {
            facts.row(format!("R² of {}", output.quantity()), [score(r2)]);
        }
        if let Some(file) = &file {
            facts.row("wrote", [file.clone()]);
        }
        Page::default().table(facts).to_text()
    })
}
