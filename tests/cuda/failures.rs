//! A failure is an error that changes no cell, leaks nothing and leaves the host's context alone.

use aimaci::{Bins, Device, Engine, Error, Options, Scheme, Solver};

use crate::driver::{IS_MOCK, Resident, ask, call, gpu, on_gpu};
use crate::support::{Grid, assert_refused};

#[test]
fn a_gpu_that_cannot_be_used_is_an_error() {
    let on = |device| Options { engine: Engine::Cuda(device), ..on_gpu(0, Options::default()) };
    assert_refused(&on(Device::Cuda(99)), "cannot use cuda:99: the number of visible GPUs is");
    assert_refused(&on(Device::Cpu), "needs a GPU");
    if *IS_MOCK {
        assert_refused(&on(Device::Cuda(3)), "(mock P100) is older than compute capability 7.0");
    }
}

/// Has the mock refuse each request for a resource in turn, until `attempt` makes none too many.
fn with_each_refusal<T>(mut attempt: impl FnMut() -> Result<T, Error>) -> T {
    let context = ask("cuCtxGetCurrent", &[]);
    let mut outcome = |granted| {
        call("mock_refuse_after", &[granted]);
        let result = attempt();
        call("mock_refuse_after", &[usize::MAX]);
        assert_eq!(ask("cuCtxGetCurrent", &[]), context);
        result.map_err(|error| assert!(error.to_string().contains("out of memory"), "{error}")).ok()
    };
    assert!(outcome(0).is_none());
    (1..100).find_map(outcome).unwrap()
}

#[test]
fn a_shortage_of_memory_at_any_point_is_a_clean_error_on_the_mock() {
    let options = on_gpu(0, Options::default());
    let scheme = with_each_refusal(|| Scheme::new(&options));
    let before = Grid::wild(Bins::Four, 20, 3);
    let expected = before.stepped(&gpu(Solver::Auto), 600.0);

    let (doubled, mut after) = (before.doubled(), before.doubled());
    with_each_refusal(|| {
        assert_eq!(after, doubled);
        scheme.step(600.0, after.met.as_slice().unwrap(), after.state.as_slice_mut().unwrap(), None)
    });
    assert_ne!(after, doubled);

    let mut resident = Resident::new(&before);
    with_each_refusal(|| {
        assert_eq!(resident.fetch().state, before.state);
        resident.step(&scheme, 600.0)
    });
    assert_eq!(resident.fetch(), expected);

    call("mock_refuse_after", &[0]);
    resident.step(&scheme, 600.0).expect("a second step asks for nothing");
    drop((resident, scheme));
    assert_eq!(ask("mock_resources_held", &[]), 0);
}

#[test]
#[ignore = "needs a real GPU"]
fn a_full_gpu_is_a_clean_error() {
    let scheme = gpu(Solver::Auto);
    let parcels = Grid::parcels(Bins::Four);
    let before = parcels.select(&Vec::from_iter((0..300_000).map(|cell| cell % parcels.len())));
    let mut resident = Resident::new(&before);
    let mut total = 0usize;
    let free = ask("cuMemGetInfo_v2", &[(&raw mut total).expose_provenance()]);
    let ballast = ask("cuMemAlloc_v2", &[free - (64 << 20)]);
    let result = resident.step(&scheme, 600.0);
    call("cuMemFree_v2", &[ballast]);
    assert!(result.unwrap_err().to_string().contains("out of memory"));
    assert_eq!(resident.fetch().state, before.state);
    resident.step(&scheme, 600.0).unwrap();
}
