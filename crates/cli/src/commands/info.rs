//! `aimaci info`

use std::path::PathBuf;

use aimaci::model::{Architecture, Card, Form};
use aimaci::{Info, Options, Scheme, Solver};
use aimaci_evaluate::{Drift, Stepper, drift_on_sample_cells, drift_table};
use aimaci_report::text::number;
use aimaci_report::{Page, Table};
use anyhow::Result;
use serde::Serialize;

use crate::console::Console;
use crate::scheme_arguments::SchemeArguments;

/// The step on which the reference solver's drift is measured, s.
const SOLVER_STEP: f64 = 3600.0;

#[derive(clap::Args)]
pub struct Arguments {
    /// The same as --model
    #[arg(value_name = "MODEL", conflicts_with = "model")]
    file: Option<PathBuf>,
    #[command(flatten)]
    scheme: SchemeArguments,
}

#[derive(Serialize)]
struct Description {
    #[serde(flatten)]
    info: Info,
    torch_available: bool,
    drift_dt: f64,
    drift: Vec<Drift>,
}

pub fn run(mut arguments: Arguments, console: &Console) -> Result<()> {
    arguments.scheme.model = arguments.scheme.model.or(arguments.file);
    let options = arguments.scheme.options(None)?;
    let scheme = Scheme::new(&options)?;
    let (info, mut facts) = (scheme.info(), arguments.scheme.facts(&scheme));
    // The screen must not hide a model's drift by handing the cells over.
    let unscreened = if info.model.is_some() {
        Scheme::new(&Options { solver: Solver::Emulator, ..options })?
    } else {
        scheme
    };
    let drift_dt = info.model.as_ref().map_or(SOLVER_STEP, |card| card.dt_range[1]);
    let drift = drift_on_sample_cells(&Stepper { scheme: unscreened }, drift_dt)?;
    let description =
        Description { info, torch_available: cfg!(feature = "torch"), drift_dt, drift };

    facts.row(
        "LibTorch",
        [if description.torch_available { "in this build" } else { "not in this build" }
            .to_owned()],
    );
    if let Some(card) = &description.info.model {
        card_rows(&mut facts, card);
    }
    let mut page = Page::default();
    page.table(facts)
        .heading(format!("Drift over {drift_dt} s on three built-in cells"))
        .table(drift_table(&description.drift));
    console.result(&description, || page.to_text())
}

fn card_rows(facts: &mut Table, card: &Card) {
    let (bins, [shortest, longest]) = (card.bins, card.dt_range);
    let (form, steps) = match &card.form {
        Form::Direct { .. } => (
            "direct outputs, floored at zero; mass is not conserved".to_owned(),
            format!("{longest} s only"),
        ),
        Form::Budget { architecture: Architecture { width, heads, hidden }, .. } => (
            format!(
                "budget head, which conserves every family; width {width}, {heads} heads, feed-forward {hidden}"
            ),
            format!("trained on {} to {} s; any is accepted", number(shortest), number(longest)),
        ),
    };
    facts
        .row("form", [form])
        .row(
            "bins",
            [format!(
                "{}, from {} to {} µm",
                bins.count(),
                number(bins.edge(0)),
                bins.edge(bins.count())
            )],
        )
        .row("step length", [steps])
        .row("format version", [card.format_version.to_string()]);
    for (topic, text) in &card.provenance {
        facts.row(topic, [text.clone()]);
    }
}
