//! The timings that `tests/cuda/on-gpu` prints. They assert nothing about speed.

use std::time::Instant;

use aimaci::{Bins, Options, Outcome, Scheme, Solver};

use crate::driver::{IS_MOCK, Resident, call, on_gpu};
use crate::support::Grid;

/// The grid of the AIMACI paper, filled with MOSAIC's parcels.
fn grid() -> Grid {
    let (parcels, n_cells) = (Grid::parcels(Bins::Four), if *IS_MOCK { 200 } else { 720_300 });
    parcels.select(&Vec::from_iter((0..n_cells).map(|cell| cell % parcels.len())))
}

/// Prints the median of `runs` times, after one that warms up. `run` gives its own time.
fn show(what: &str, runs: usize, mut run: impl FnMut() -> f64) -> f64 {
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

#[test]
#[ignore = "needs a real GPU to mean anything"]
fn handed_over_cells() {
    let before = grid();
    let report = before.clone().step(&scheme(Solver::Flag, 1), 3600.0);
    println!("\n{} of {} cells are handed over", report.count(Outcome::Flagged), before.len());
    for threads in [1, 4, 16] {
        for solver in [Solver::Flag, Solver::Auto] {
            let (scheme, case) =
                (scheme(solver, threads), format!("solver {solver:?}, {threads} threads"));
            host_to_host(&format!("host to host, {case}"), &scheme, &before, 5);
            on_device(&format!("device arrays, {case}"), &scheme, &mut Resident::new(&before));
        }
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
