//! `aimaci export`

use std::path::PathBuf;

use anyhow::Result;

use crate::console::Console;

#[derive(clap::Args)]
#[command(
    after_help = "The module takes float32 [cells, 66]: meteorology, state and dt, in the library's units. \
    It gives [cells, 78], of which the first 61 are the new state; docs/libtorch.md has the rest."
)]
pub struct Arguments {
    /// The model to export [default: the embedded one]
    #[arg(long, short)]
    model: Option<PathBuf>,
    /// The TorchScript file to write
    #[arg(long, short, value_name = "FILE.pt")]
    output: PathBuf,
}

#[cfg(not(feature = "torch"))]
pub fn run(_: Arguments, _: &Console) -> Result<()> {
    Err(super::needs_libtorch("export"))
}

#[cfg(feature = "torch")]
pub fn run(Arguments { model, output }: Arguments, console: &Console) -> Result<()> {
    use aimaci::torch::script::{n_inputs, n_results};
    use aimaci_records::staged::{Staged, ensure_not_an_input};

    ensure_not_an_input(&output, model.as_slice())?;
    let model = aimaci::model::Model::named(model.as_deref())?;
    Staged::create(&output)?.commit_bytes(&aimaci::torch::export(&model)?)?;
    let (inputs, outputs) = (n_inputs(model.card().bins), n_results(model.card().bins));
    let file = output.display().to_string();
    console.result(
        &serde_json::json!({ "output": file, "inputs": inputs, "outputs": outputs }),
        || format!("wrote {file}: from [cells, {inputs}] to [cells, {outputs}]"),
    )
}
