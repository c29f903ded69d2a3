//! Arrays that are already on the GPU.

use aimaci::{Bins, Float, Scheme, Solver};

use crate::driver::{IS_MOCK, Resident, ask, gpu};
use crate::support::{Grid, embedded};

#[track_caller]
fn assert_same_as_host_arrays<T: Float + std::fmt::Debug>(
    scheme: &Scheme,
    before: &Grid<T>,
    dt: f64,
) {
    let (mut expected, mut resident) = (before.clone(), Resident::new(before));
    assert_eq!(resident.step(scheme, dt).unwrap(), expected.step(scheme, dt));
    assert_eq!(resident.fetch(), expected);
}

#[test]
fn they_get_the_bits_of_host_arrays_after_the_work_in_their_stream() {
    let scheme = gpu(Solver::Auto);
    let mut before = Grid::wild(Bins::Four, if *IS_MOCK { 250 } else { 300_001 }, 2);
    (before.met[[0, 70]], before.state[[3, 200]]) = (0.0, 1e9);
    assert_same_as_host_arrays(&scheme, &before, 3600.0);
    assert_same_as_host_arrays(&scheme, &before.doubled(), 600.0);
    // Too short for the model, so every cell is handed over.
    assert_same_as_host_arrays(&scheme, &before, 1e-3);
}

#[test]
fn what_a_kernel_cannot_use_is_refused_and_the_cells_are_unchanged() {
    let (scheme, before) = (gpu(Solver::Auto), Grid::parcels(Bins::Four));
    let mut resident = Resident::new(&before);
    let (state, stream) = (resident.state, resident.stream);
    let mut assert_refused = |scheme: &Scheme, state, stream, cause: &str| {
        let kept = (resident.state, resident.stream);
        (resident.state, resident.stream) = (state, stream);
        let message = resident.step(scheme, 600.0).unwrap_err().to_string();
        (resident.state, resident.stream) = kept;
        assert!(message.contains(cause), "{message}");
    };
    assert_refused(&embedded(Solver::Auto), state, stream, "need the engine \"cuda\"");
    assert_refused(&scheme, state + 2, stream, "state is not aligned");
    if ask("cuDeviceGetAttribute", &[88, 0]) == 0 {
        let on_the_host = before.state.as_ptr().addr() as u64;
        assert_refused(&scheme, on_the_host, stream, "state is not all in the memory of cuda:0");
    }
    ask("cuCtxCreate_v2", &[0, 0]);
    assert_refused(&scheme, state, ask("cuStreamCreate", &[1]), "not of the primary context");
    ask("cuCtxPopCurrent_v2", &[]);
    assert_eq!(resident.fetch().state, before.state);
}
