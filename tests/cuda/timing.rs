//! The timings that `tests/cuda/on-gpu` prints. They assert nothing about speed.

use std::time::Instant;

use aimaci::model::{Card, Form, Model};
use aimaci::{Bins, Options, Outcome, Scheme, Solver};
use tempfile::NamedTempFile;

use crate::driver::{IS_MOCK, Resident, call, on_gpu};
use crate::support::{Grid, file_of, options};

/// The grid of the AIMACI paper, filled with MOSAIC's parcels.
fn grid() -> Grid {
    let (parcels, n_cells) = (Grid::parcels(Bins::Four), if *IS_MOCK { 200 } else { 720_300 });
    parcels.select(&Vec::from_iter((0..n_cells).map(|cell| cell % parcels.len())))
}

/// Prints the median of `runs` times, after one that warms up. `run` gives its own time.
fn show(what: &str, runs: usize, mut run: impl FnMut() -> f64) -> f64 {
    let runs = if *IS_MOCK { 1 } else { runs };
    let mut times: Vec<_> = (0..=runs).map(|_| 1e3 * run()).collect();
    times[1..].sort_by(f64::total_cmp);
    let median = times[1 + runs / 2];
    println!("{what:<64}{median:>9.2} ms  ({:.2} to {:.2})", times[1], times[runs]);
    median
}

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn scheme(solver: Solver, threads: usize) -> Scheme {
    Scheme::new(&on_gpu(0, Options { solver, threads, ..Options::default() })).unwrap()
}

fn host_to_host(what: &str, scheme: &Scheme, before: &Grid, runs: usize) -> f64 {
    let mut grid = before.clone();
    show(what, runs, || {
        grid.state.assign(&before.state);
        seconds(|| grid.step(scheme, 3600.0))
    })
}

fn on_device(what: &str, scheme: &Scheme, resident: &mut Resident<f32>) -> f64 {
    show(what, 7, || {
        resident.send();
        call("cuStreamSynchronize", &[resident.stream]);
        seconds(|| resident.step(scheme, 3600.0).unwrap())
    })
}

/// The short run with which a tuning is tried.
#[test]
#[ignore = "needs a real GPU to mean anything"]
fn kernels() {
    let (before, start) = (grid(), Instant::now());
    let flagging = scheme(Solver::Flag, 1);
    println!("\n{}: init took {:.2?}", flagging.info().device, start.elapsed());
    on_device(
        "all kernels, on device arrays (target for emulate: 10 ms)",
        &flagging,
        &mut Resident::new(&before),
    );
    host_to_host("host to host, 1 thread (target: 40 ms)", &flagging, &before, 7);
    host_to_host("host to host, 4 threads", &scheme(Solver::Flag, 4), &before, 7);
}

/// The built-in model, with a screen so strict that it hands over at least 2 % of the parcels.
fn strict_model() -> NamedTempFile {
    let (model, parcels) = (Model::named(None).unwrap(), Grid::parcels(Bins::Four));
    let (architecture, limit) = model.architecture_and_error_limit();
    let stricter = |steps| {
        let form = Form::Budget { architecture, error_limit: limit * 0.9f64.powi(steps) };
        let card = Card { form, ..model.card().clone() };
        file_of(&Model::new(card, model.tensors().clone()).unwrap().to_bytes())
    };
    let is_strict = |file: &NamedTempFile| {
        let report =
            parcels.clone().step(&Scheme::new(&options(file, Solver::Flag)).unwrap(), 3600.0);
        report.count(Outcome::Flagged) >= parcels.len() / 50
    };
    (0..100).map(stricter).find(is_strict).unwrap()
}

#[test]
#[ignore = "needs a real GPU to mean anything"]
fn handed_over_cells() {
    let (before, model) = (grid(), strict_model());
    let scheme = |solver, threads| {
        Scheme::new(&on_gpu(0, Options { threads, ..options(&model, solver) })).unwrap()
    };
    let handed = before.clone().step(&scheme(Solver::Flag, 1), 3600.0).count(Outcome::Flagged);
    println!("\na stricter screen hands over {handed} of {} cells", before.len());
    for threads in [1, 4, 16] {
        let [flagged, solved] = [Solver::Flag, Solver::Auto].map(|solver| {
            let (scheme, case) =
                (scheme(solver, threads), format!("solver {solver:?}, {threads} threads"));
            on_device(&format!("device arrays, {case}"), &scheme, &mut Resident::new(&before));
            host_to_host(&format!("host to host, {case}"), &scheme, &before, 5)
        });
        println!("each handed-over cell adds {:.2} µs", 1e3 * (solved - flagged) / handed as f64);
    }
}

#[cfg(feature = "torch")]
#[test]
#[ignore = "needs a real GPU"]
fn libtorch() {
    let (before, fused) = (grid(), scheme(Solver::Flag, 1));
    let engine = aimaci::Engine::Torch(aimaci::Device::Cuda(0));
    let torch =
        Scheme::new(&Options { engine, solver: Solver::Flag, ..Options::default() }).unwrap();
    println!();
    let theirs = host_to_host("host to host, LibTorch engine", &torch, &before, 3);
    let ours = host_to_host("host to host, CUDA engine", &fused, &before, 7);
    println!("the CUDA engine is {:.1} times as fast (target: 5)", theirs / ours);
    let [ours, theirs] = [&fused, &torch].map(|scheme| before.stepped(scheme, 3600.0).state);
    crate::agreement::assert_agree(&before, &ours, &theirs);
}
