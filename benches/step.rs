//! A step through the Rust interface, from one cell to a whole grid, on each engine and solver.
#![allow(missing_docs)]

use std::hint::black_box;
use std::time::{Duration, Instant};

use aimaci::{Float, Options, Scheme, Solver};
use criterion::{
    BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use safetensors::SafeTensors;

/// One column of a model, a tile, and the grid of the AIMACI paper.
const SIZES: [usize; 6] = [1, 8, 49, 1000, 50_000, 720_300];
/// The slower ways are spared the whole grid.
const SMALL: &[usize] = SIZES.split_at(5).0;

/// MOSAIC's parcels, repeated, in Fortran order.
fn columns<T: Float>(name: &str, n_cells: usize) -> Vec<T> {
    let bytes = include_bytes!("../tests/data/stages-4-bins.safetensors");
    let tensor = SafeTensors::deserialize(bytes).unwrap().tensor(name).unwrap();
    let [parcels, columns] = tensor.shape().try_into().unwrap();
    let value = |index: usize| {
        f32::from_le_bytes(
            tensor.data().as_chunks().0[index % n_cells % parcels * columns + index / n_cells],
        )
    };
    (0..columns * n_cells).map(|index| T::narrow(value(index).into())).collect()
}

fn steps<T: Float>(criterion: &mut Criterion, name: &str, options: Options, sizes: &[usize]) {
    let scheme = Scheme::new(&options).unwrap();
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    group.warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    for &n_cells in sizes {
        let (met, initial) = (columns::<T>("weather", n_cells), columns::<T>("initial", n_cells));
        let mut state = initial.clone();
        let mut timed_step = || {
            state.copy_from_slice(&initial);
            let start = Instant::now();
            black_box(scheme.step(3600.0, &met, &mut state, None).unwrap());
            start.elapsed()
        };
        group.throughput(Throughput::Elements(n_cells as u64));
        group.bench_function(BenchmarkId::from_parameter(n_cells), |bencher| {
            bencher.iter_custom(|repeats| (0..repeats).map(|_| timed_step()).sum());
        });
    }
}

fn all(criterion: &mut Criterion) {
    let solver = |solver| Options { solver, ..Options::default() };
    criterion.bench_function("init", |bencher| {
        bencher.iter(|| Scheme::new(&Options::default()).unwrap())
    });
    steps::<f32>(criterion, "default", Options::default(), &SIZES);
    steps::<f64>(criterion, "default in f64", Options::default(), SMALL);
    steps::<f32>(criterion, "emulator alone", solver(Solver::Emulator), SMALL);
    steps::<f32>(criterion, "reference solver", solver(Solver::Reference), SMALL);
    if cfg!(feature = "torch") {
        let engine = aimaci::Engine::Torch(aimaci::Device::Cpu);
        steps::<f32>(criterion, "libtorch", Options { engine, ..Options::default() }, SMALL);
    }
}

criterion_group!(benches, all);
criterion_main!(benches);
