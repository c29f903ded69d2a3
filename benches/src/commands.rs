//! The commands, from start to exit, on files that the page cache holds.

use std::process::Command;

use anyhow::Result;

use crate::clock::{self, Run};
use crate::table::Row;
use crate::{Bench, SLAB, history};

pub fn all(bench: &mut Bench) -> Result<()> {
    bench.table.heading("Commands; peak memory");
    add(bench, "`info`", 0, "info")?;

    let records = bench.large(200_000);
    add(bench, "`generate`", 100, "generate --records 100 -o few.nc")?;
    add(bench, "`generate`", records, &format!("generate --records {records} -o records.nc"))?;
    let fewer = records / 10;
    let words = format!("generate --records {fewer} -o out.nc --emulator-states");
    add(bench, "`generate --emulator-states`", fewer, &words)?;
    add(bench, "`evaluate` records", 100, "evaluate few.nc")?;
    add(bench, "`evaluate` records", records, "evaluate records.nc")?;
    add(bench, "`evaluate --report`", records, "evaluate records.nc --report page.html")?;
    add(bench, "`step` records", 100, "step few.nc -o out.nc")?;
    add(bench, "`step` records", records, "step records.nc -o out.nc")?;

    for (name, slabs, compressed) in [("wrfout", 210, false), ("compressed wrfout", 52, true)] {
        let (slabs, file) = (bench.large(slabs), name.replace(' ', "-"));
        history::write(&bench.folder.join(&file), &bench.air, slabs, compressed)?;
        let name =
            format!("{name} of {} MB", bench.folder.join(&file).metadata()?.len() / 1_000_000);
        let (cells, words) = (slabs * SLAB, format!("step {file} --dt 3600 -o out.nc"));
        add(bench, &format!("`step` {name}"), cells, &words)?;
        if !compressed {
            let run = run(bench, &format!("{words} --threads 2"))?;
            let row = crate::hosts::shared(Row::new("`step --threads 2`", cells, 0.0), run.time);
            bench.table.add(Row { megabytes: Some(run.megabytes), ..row });
        }
        let words = format!("evaluate out.nc --against {file}");
        add(bench, &format!("`evaluate --against` {name}"), cells, &words)?;
    }

    if run(bench, "info --json")?.output.replace(' ', "").contains("\"torch_available\":true") {
        let samples = bench.large(200_000);
        let words = format!("train records.nc --samples {samples} -o model.safetensors");
        add(bench, "`train`, for each sample", samples, &words)?;
        add(bench, "`export`", 0, "export -o model.pt")?;
    }
    Ok(())
}

fn run(bench: &Bench, words: &str) -> Result<Run> {
    let mut command = Command::new(bench.prefix.join("bin/aimaci"));
    clock::run(command.current_dir(&bench.folder).args(words.split(' ')).arg("--quiet"))
}

fn add(bench: &mut Bench, name: &str, cells: usize, words: &str) -> Result<()> {
    let Run { time, megabytes, .. } = run(bench, words)?;
    let row = Row { megabytes: Some(megabytes), ..Row::new(name, cells, time.processor) };
    bench.table.add(row.noting(format!("{:.2} s", time.processor)));
    Ok(())
}
