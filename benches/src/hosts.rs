//! The C and Fortran interfaces, through the programs in `hosts/`, linked to the installed library.

use std::path::PathBuf;
use std::process::Command;

use aimaci::species::N_MET;
use anyhow::Result;

use crate::air::BINS;
use crate::clock::{self, Time, numbers, output_of};
use crate::table::Row;
use crate::{Bench, LEVELS, SLAB};

const C: (&str, &str) = ("host.c", include_str!("../hosts/host.c"));
const FORTRAN: (&str, &str) = ("host.F90", include_str!("../hosts/host.F90"));

/// A program that steps cells and prints the processor and elapsed seconds of each pass.
struct Host(PathBuf);

impl Host {
    /// For reals of this many bytes.
    fn build(bench: &Bench, (file, source): (&str, &str), bytes: usize) -> Result<Host> {
        bench.air.save(&bench.folder.join("air"))?;
        std::fs::write(bench.folder.join(file), source)?;
        let fortran = file == FORTRAN.0;
        let (variable, usual) = if fortran { ("FC", "gfortran") } else { ("CC", "cc") };
        let compiler = std::env::var_os(variable).filter(|name| !name.is_empty());
        let mut command = Command::new(compiler.unwrap_or(usual.into()));
        let [include, lib] = ["include", "lib"].map(|folder| bench.prefix.join(folder));
        if fortran {
            command.arg("-fopenmp").arg(include.join("aimaci.f90"));
        }
        let program =
            bench.folder.join(format!("{}-{bytes}", if fortran { "fortran" } else { "c" }));
        command.current_dir(&bench.folder).args(["-O2", &format!("-DBYTES={bytes}"), file]);
        command.arg("-I").arg(include).arg("-L").arg(&lib).args(["-Xlinker", "-rpath", "-Xlinker"]);
        output_of(command.arg(lib).args(["-laimaci", "-o"]).arg(&program))?;
        Ok(Host(program))
    }

    /// The row, its times, and the program's peak memory. `how` are the program's own arguments.
    fn run(&self, bench: &Bench, size: Size, name: &str, how: &str) -> Result<(Row, Time, f64)> {
        let mut command = Command::new(&self.0);
        command.current_dir(&bench.folder).args(size.map(|count| count.to_string()));
        let run = clock::run(command.args(how.split(' ')))?;
        let pass = |line| numbers(line).map(|[processor, elapsed]| Time { processor, elapsed });
        let time = Time::median(&run.output.lines().map(pass).collect::<Result<Vec<_>>>()?);
        Ok((Row::new(name, size[0], time.processor), time, run.megabytes))
    }

    fn add(&self, bench: &mut Bench, size: Size, name: &str, how: &str) -> Result<()> {
        let (row, time, _) = self.run(bench, size, name, how)?;
        let parallel = how.ends_with("threads") || how.ends_with("openmp");
        bench.table.add(if parallel { shared(row, time) } else { row });
        Ok(())
    }
}

/// The number of cells, of cells in a call, and of passes.
type Size = [usize; 3];

/// The row of work that two threads shared, with its elapsed time.
pub fn shared(row: Row, time: Time) -> Row {
    let note = format!("elapsed; {:.2} cores were busy", time.processor / time.elapsed);
    Row { seconds: time.elapsed, ..row }.noting(note)
}

pub fn c(bench: &mut Bench) -> Result<()> {
    let (single, double) = (Host::build(bench, C, 4)?, Host::build(bench, C, 8)?);
    let (cells, passes) = (bench.slabs() * SLAB, bench.passes());
    let bulk = [cells, cells, passes];
    bench.table.heading("C");
    single.add(bench, bulk, "float", "native")?;
    double.add(bench, bulk, "double", "native")?;
    single.add(bench, [cells, LEVELS, passes], "49 cells a call", "native")?;
    single.add(bench, [SLAB, 1, passes], "1 cell a call", "native")?;
    single.add(bench, bulk, "2 threads", "threads")?;
    single.add(bench, bulk, "recorder, 1 % of cells", "recorder 0.01")?;
    single.add(bench, bulk, "recorder, every cell", "recorder 1")?;
    single.add(
        bench,
        [cells, LEVELS, passes],
        "recorder, 1 %, 49 cells a call",
        "recorder 0.01",
    )?;
    for engine in ["torch", "cuda"] {
        // This build or this machine may lack the engine.
        if single.run(bench, [1; 3], engine, engine).is_ok() {
            let cells = if engine == "cuda" { 105 * SLAB } else { cells };
            let (row, time, _) =
                single.run(bench, [cells, cells, 3], &format!("engine \"{engine}\""), engine)?;
            bench.table.add(Row { seconds: time.elapsed, ..row }.noting("elapsed"));
        }
    }
    Ok(())
}

pub fn fortran(bench: &mut Bench) -> Result<()> {
    for (bytes, title) in [(4, "Fortran, real32"), (8, "Fortran, real64")] {
        let host = Host::build(bench, FORTRAN, bytes)?;
        let (cells, passes) = (bench.slabs() * SLAB, bench.passes());
        let bulk = [cells, cells, passes];
        bench.table.heading(title);
        host.add(bench, bulk, "flat arrays", "flat")?;
        host.add(bench, [cells, LEVELS, passes], "sections of 49 cells", "flat")?;
        host.add(bench, [SLAB, 1, passes], "sections of 1 cell", "flat")?;
        host.add(bench, bulk, "a WRF tile, with halos and other species", "tile")?;
        host.add(bench, bulk, "its columns of 49 cells, one a call", "columns")?;
        host.add(bench, bulk, "its slabs, on 2 OpenMP threads", "openmp")?;
        host.add(bench, bulk, "a tile with species first", "species-first")?;
    }
    Ok(())
}

/// Time and memory, up to ten times the paper's grid.
pub fn scale(bench: &mut Bench) -> Result<()> {
    let host = Host::build(bench, C, 4)?;
    bench.table.heading("Large calls from C; memory beyond the arrays");
    for cells in [72_030, 720_300, 7_203_000].map(|cells| bench.large(cells)) {
        let (row, time, peak) = host.run(bench, [cells, cells, 1], "one call", "native")?;
        let arrays = (cells * (N_MET + BINS.n_state()) * size_of::<f32>()) as f64 * 1e-6;
        let row = Row { megabytes: Some(peak - arrays), ..row };
        bench.table.add(row.noting(format!("{:.2} s", time.processor)));
    }
    Ok(())
}
