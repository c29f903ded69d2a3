//! The transport model against solutions of its equation.

use aimaci_co::Grid;
use aimaci_co::transport::{DAY, Physics, Transport};

use crate::support::assert_near;

/// In m.
const DEGREE: f64 = 111_194.93;
const BACKGROUND: f32 = 100.0;

fn advanced(
    grid: &Grid,
    mut co: Vec<f32>,
    wind: [f32; 2],
    sources: &[f32],
    [lifetime, diffusivity, days]: [f64; 3],
) -> Vec<f32> {
    let winds = wind.map(|speed| vec![speed; grid.cells()]);
    let mut transport =
        Transport::new(grid, Physics { lifetime, diffusivity, background: BACKGROUND }).unwrap();
    transport.advance(&mut co, [&winds[0], &winds[1]], sources, days).unwrap();
    co
}

/// The largest error, as a share of the peak, of a puff that drifts, widens and decays at 45° N.
fn puff_error(cells: usize) -> f64 {
    let step = 4.0 / cells as f64;
    let grid = Grid { origin: [-2.0, 43.5], step: [step, 0.75 * step], size: [cells, cells] };
    let (wind, diffusivity, lifetime, days, variance) =
        ([1.0, -0.8], 2e3, 2.0, 0.5, 2.5e4f64.powi(2));
    let puff = |seconds: f64| {
        let (spread, start) = (variance + 2.0 * diffusivity * seconds, [-2e4, 2e4]);
        let at = |cell| {
            let [lon, lat] = grid.centre(cell);
            let metres = [lon * DEGREE * lat.to_radians().cos(), (lat - 45.0) * DEGREE];
            let square: f64 = (0..2)
                .map(|axis| (metres[axis] - start[axis] - wind[axis] * seconds).powi(2))
                .sum();
            let peak = 1000.0 * variance / spread * (-seconds / DAY / lifetime).exp();
            BACKGROUND + (peak * (-square / (2.0 * spread)).exp()) as f32
        };
        Vec::from_iter((0..grid.cells()).map(at))
    };
    let found = advanced(
        &grid,
        puff(0.0),
        wind.map(|speed| speed as f32),
        &vec![0.0; grid.cells()],
        [lifetime, diffusivity, days],
    );
    let expected = puff(days * DAY);
    let worst = found
        .iter()
        .zip(&expected)
        .map(|(found, expected)| (found - expected).abs())
        .fold(0.0, f32::max);
    f64::from(worst / (expected.into_iter().fold(0.0, f32::max) - BACKGROUND))
}

#[test]
fn a_puff_follows_the_gaussian_solution_to_second_order() {
    let (coarse, fine) = (puff_error(30), puff_error(60));
    // The limiter flattens the peak, so halving the cells gains a little less than four times.
    assert!(fine < 0.02 && fine < coarse / 3.0, "{coarse} {fine}");
}

#[test]
fn a_source_in_still_air_rises_to_its_steady_state() {
    let grid = Grid { origin: [100.0, 30.0], step: [0.625, 0.5], size: [3, 2] };
    let co = advanced(&grid, vec![BACKGROUND; 6], [0.0; 2], &[300.0; 6], [2.0, 0.0, 1.0]);
    co.into_iter().for_each(|co| assert_near(co, 100.0 + 600.0 * (1.0 - (-0.5f64).exp()), 1e-3));
}

#[test]
fn clean_air_that_crosses_a_source_approaches_the_steady_state_downwind() {
    let grid = Grid { origin: [0.05, 60.0], step: [0.1, 0.1], size: [100, 1] };
    let co = advanced(&grid, vec![BACKGROUND; 100], [2.0, 0.0], &[500.0; 100], [1.0, 0.0, 10.0]);
    for cell in [20, 50, 90] {
        let days_inland = grid.centre(cell)[0] * DEGREE * 0.5 / 2.0 / DAY;
        assert_near(co[cell], 100.0 + 500.0 * (1.0 - (-days_inland).exp()), 4.0);
    }
}

#[test]
fn diffusion_and_zonal_wind_keep_the_mass_on_the_sphere() {
    let grid = Grid { origin: [0.0, 45.0], step: [1.0, 0.5], size: [40, 40] };
    let mut start = vec![BACKGROUND; grid.cells()];
    start[20 * 40 + 15] = 1e5;
    let mass = |co: &[f32]| {
        let in_cell = |(cell, co): (usize, &f32)| {
            f64::from(co - BACKGROUND) * grid.centre(cell)[1].to_radians().cos()
        };
        co.iter().enumerate().map(in_cell).sum::<f64>()
    };
    let co = advanced(&grid, start.clone(), [5.0, 0.0], &vec![0.0; grid.cells()], [1e9, 1e5, 1.0]);
    assert_near(mass(&co) / mass(&start), 1.0, 1e-5);
}

#[test]
fn wild_winds_make_no_new_extremes() {
    let grid = Grid { origin: [100.0, 60.0], step: [0.625, 0.5], size: [17, 13] };
    let noise = |seed: f32| {
        Vec::from_iter((0..grid.cells()).map(|cell| (seed * (cell * cell) as f32).sin()))
    };
    let [u, v] =
        [1.3, 2.9].map(|seed| Vec::from_iter(noise(seed).iter().map(|share| 40.0 * share)));
    let mut co = Vec::from_iter(
        noise(0.7).iter().map(|&share| if share > 0.0 { 1000.0 } else { BACKGROUND }),
    );
    let mut transport =
        Transport::new(&grid, Physics { lifetime: 1e6, diffusivity: 0.0, background: BACKGROUND })
            .unwrap();
    for _ in 0..20 {
        transport.advance(&mut co, [&u, &v], &vec![0.0; grid.cells()], 0.03).unwrap();
        assert!(co.iter().all(|co| (99.99..=1000.01).contains(co)));
    }
}
