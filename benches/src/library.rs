//! The Rust interface, and where the time of its step goes.

use aimaci::model::Model;
use aimaci::stopwatch::{self, Stage};
use aimaci::{Float, Options, Outcome, Scheme, Solver};
use anyhow::Result;

use crate::air::Air;
use crate::clock::Time;
use crate::table::Row;
use crate::{Bench, LEVELS, SLAB, network};

const HOUR: f64 = 3600.0;

/// A way of calling the step.
#[derive(Clone, Copy)]
struct Case<'a> {
    air: &'a Air,
    options: &'a Options,
    solver: Solver,
    threads: usize,
    /// The step of each cell.
    dt: fn(usize) -> f64,
    cells: usize,
    in_a_call: usize,
    passes: usize,
}

impl<'a> Case<'a> {
    fn bulk(bench: &'a Bench) -> Self {
        let (air, cells, passes) = (&bench.air, bench.slabs() * SLAB, bench.passes());
        Case {
            air,
            options: &bench.options,
            solver: Solver::Auto,
            threads: 1,
            dt: |_| HOUR,
            cells,
            in_a_call: cells,
            passes,
        }
    }

    fn time<T: Float>(self, name: &str) -> Result<Row> {
        let Case { air, solver, threads, cells, in_a_call, .. } = self;
        let scheme = Scheme::new(&Options { solver, threads, ..self.options.clone() })?;
        let dt: Vec<f64> = (0..cells).map(self.dt).collect();
        let even = dt.iter().all(|&own| own == dt[0]);
        let (mut times, mut solved) = (Vec::new(), 0);
        for _ in 0..self.passes {
            let call = |first: usize| air.columns::<T>(first..cells.min(first + in_a_call));
            let mut calls: Vec<_> = (0..cells).step_by(in_a_call).map(call).collect();
            let step = |[met, state]: &mut [Vec<T>; 2]| match even {
                true => scheme.step(dt[0], met, state, None),
                false => scheme.step_each(&dt, met, state, None),
            };
            let (reports, time) =
                Time::of(|| calls.iter_mut().map(step).collect::<Result<Vec<_>, _>>());
            solved = reports?.iter().map(|report| report.count(Outcome::Solved)).sum();
            times.push(time);
        }
        let time = Time::median(&times);
        let row = Row::new(name, cells, time.processor);
        Ok(match solver {
            _ if threads > 1 => crate::hosts::shared(row, time),
            Solver::Auto => {
                row.noting(format!("{:.1} % handed over", 100.0 * solved as f64 / cells as f64))
            }
            _ => row,
        })
    }
}

/// The row with which all others are compared.
pub fn bulk(bench: &mut Bench) -> Result<()> {
    let device = Scheme::new(&bench.options)?.info().device;
    bench.table.heading(&format!("Rust, on {device}"));
    let row = Case { passes: 5, ..Case::bulk(bench) }.time::<f32>("bulk: f32, one call, 3600 s")?;
    bench.table.add(row);
    Ok(())
}

pub fn cases(bench: &mut Bench) -> Result<()> {
    let bulk = Case::bulk(bench);
    let few = Case { cells: SLAB, ..bulk };
    let reference = Case { solver: Solver::Reference, ..few };
    let (natural, odd) = (&bench.air, Air::odd());
    let uneven = |cell: usize| HOUR.powf((cell as f64 * std::f64::consts::SQRT_2).fract());
    let mut rows = vec![
        bulk.time::<f64>("f64")?,
        Case { dt: |_| 300.0, ..bulk }.time::<f32>("300 s")?,
        Case { dt: uneven, ..bulk }.time::<f32>("each cell its own step, 1 to 3600 s")?,
        Case { in_a_call: LEVELS, ..bulk }.time::<f32>("49 cells a call")?,
        Case { in_a_call: 1, ..few }.time::<f32>("1 cell a call")?,
        Case { threads: 2, ..bulk }.time::<f32>("2 threads")?,
        Case { solver: Solver::Emulator, ..bulk }.time::<f32>("emulator alone")?,
        reference.time::<f32>("reference solver")?,
        Case { dt: |_| 300.0, ..reference }.time::<f32>("reference solver, 300 s")?,
        Case { in_a_call: 1, ..reference }.time::<f32>("reference solver, 1 cell a call")?,
    ];
    for (name, air) in [
        ("odd air", &odd),
        ("a quarter of the values 1e-16", &natural.with(1e-16, 4)),
        ("all values 1e-16", &natural.with(1e-16, 1)),
        ("a quarter of the values subnormal", &natural.with(1e-40, 4)),
        ("all values subnormal", &natural.with(1e-40, 1)),
        ("all values zero", &natural.with(0.0, 1)),
    ] {
        let solver = Case { air, ..reference }.time::<f32>(name)?;
        let row = Case { air, ..few }.time::<f32>(name)?;
        let note = format!("{}; solver {:.1} µs", row.note, 1e6 * solver.seconds / SLAB as f64);
        rows.push(row.noting(note));
    }
    let inits: Vec<_> = (0..25).map(|_| Time::of(|| Scheme::new(&bench.options)).1).collect();
    rows.push(Row::new("init", 0, Time::median(&inits).elapsed));
    rows.into_iter().for_each(|row| bench.table.add(row));
    Ok(())
}

pub fn stages(bench: &mut Bench) -> Result<()> {
    // Calls this short are seldom interrupted, so the quickest shows processor time.
    const IN_A_CALL: usize = 256;
    const CALLS: usize = 32;
    let scheme = Scheme::new(&bench.options)?;
    let mut seconds = [0.0; stopwatch::N_STAGES];
    for call in 0..CALLS {
        let [met, before] = bench.air.columns::<f32>(call * IN_A_CALL..(call + 1) * IN_A_CALL);
        let pass = |_| {
            let (mut state, mut result) = (before.clone(), Ok(()));
            let laps =
                stopwatch::measure(|| result = scheme.step(HOUR, &met, &mut state, None).map(drop));
            result.map(|()| laps)
        };
        let passes = (0..7).map(pass).collect::<Result<Vec<_>, _>>()?;
        for (stage, sum) in seconds.iter_mut().enumerate() {
            *sum += passes.iter().map(|laps| laps[stage].as_secs_f64()).fold(f64::MAX, f64::min);
        }
    }

    bench.table.heading("The stages of a step");
    let (cells, total) = (CALLS * IN_A_CALL, seconds.iter().sum::<f64>());
    let mut add = |name: &str, stages: &[Stage]| {
        let sum: f64 = stages.iter().map(|&stage| seconds[stage as usize]).sum();
        bench.table.add(Row::new(name, cells, sum).noting(format!("{:.1} %", 100.0 * sum / total)));
    };
    use Stage::*;
    add("gather", &[Gather]);
    add("first guess", &[Guess]);
    add("features", &[Features]);
    add("network", &[Network]);
    add("head", &[Head]);
    add("dynamics", &[Dynamics]);
    add("screen", &[Screen]);
    add("cells that are handed over", &[Solver]);
    add("scatter", &[Scatter]);
    add("features, head, screen, gather and scatter", &[Features, Head, Screen, Gather, Scatter]);
    let model = Model::named(bench.options.model.as_deref())?;
    network::rates(&mut bench.table, &model, seconds[Network as usize] / cells as f64)
}
