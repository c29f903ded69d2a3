//! The library's own threads change nothing but the time that a step takes.

use aimaci::{Options, Outcome, Scheme};

#[test]
fn any_number_of_threads_gives_the_same_bits_outcomes_and_report() {
    const N_CELLS: usize = 2501;
    let step = |threads| {
        let scheme = Scheme::new(&Options { threads, ..Options::default() }).unwrap();
        let mut met = [285.0f32, 1e5, 1.22, 0.006].map(|value| [value; N_CELLS]);
        (met[0][700], met[1][2500]) = (f32::NAN, 0.0);
        let mut state: Vec<_> =
            (0..scheme.bins().n_state() * N_CELLS).map(|at| (at % 997) as f32 * 1e-5).collect();
        let mut outcome = [u8::MAX; N_CELLS];
        let report =
            scheme.step(600.0, met.as_flattened(), &mut state, Some(&mut outcome)).unwrap();
        let rejected = (report.first_rejected.unwrap().cell, report.count(Outcome::Rejected));
        assert_eq!(rejected, (700, 2));
        (state, outcome, report.counts)
    };
    let serial = step(0);
    assert!([2, 3, 100].into_iter().all(|threads| step(threads) == serial));
    assert!(Scheme::new(&Options { threads: 1025, ..Options::default() }).is_err());
}
