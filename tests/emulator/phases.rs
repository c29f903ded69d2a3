//! Rules of phase that the emulator must follow whatever a bin's size, since one wrong step lasts for days.

use aimaci::cell::{Meteorology, State};
use aimaci::physics::air::Air;
use aimaci::physics::particles::{dry_volume, sphere_volume};
use aimaci::species::aerosol::{CL, HYSW, NH4, NO3, NUM, SO4};
use aimaci::species::{MICROMOLES_PER_PPMV, MOLAR_MASS, gas};
use aimaci::{Bins, Solver};

use crate::support::embedded;

fn weather(temperature: f64, humidity: f64) -> [f64; 4] {
    let mut met = [temperature, 1e5, 1e5 / (287.0 * temperature), 1e-4];
    for _ in 0..20 {
        met[3] *= humidity / Air::new(&Meteorology::from(met)).relative_humidity;
    }
    met
}

/// One bin of particles of this diameter in µm, with these ions in µmol/kg.
fn cell(bin: usize, diameter: f64, ions: &[(usize, f64)]) -> State<f64> {
    let mut state = State::empty(Bins::Four);
    let species = &mut state.aerosol[bin];
    ions.iter().for_each(|&(ion, amount)| species[ion] = amount * MOLAR_MASS[ion]);
    species[NUM] = dry_volume(species) * 1e6 / sphere_volume(diameter);
    state
}

fn after(solver: Solver, met: [f64; 4], state: &State<f64>) -> State<f64> {
    let mut columns: Vec<_> = state.columns().collect();
    embedded(solver).step(600.0, &met, &mut columns, None).unwrap();
    State::from_columns(Bins::Four, columns)
}

#[test]
fn acid_sulfate_joins_the_wet_branch_where_the_solver_has_it_join() {
    let (mut wet, mut wrong, mut cases) = (0, 0, 0);
    for amount in [1e-9, 0.1] {
        for ammonium in [0.3, 0.7, 0.95, 1.1, 1.3, 1.6, 1.9] {
            for humidity in (3..18).map(|step| f64::from(step) * 0.05 + 0.01) {
                let start = cell(2, 1.0, &[(SO4, amount), (NH4, amount * ammonium)]);
                let [ours, truth] = [Solver::Emulator, Solver::Reference]
                    .map(|solver| after(solver, weather(285.0, humidity), &start).total(HYSW));
                cases += 1;
                wet += usize::from(truth > 0.0);
                wrong += usize::from((ours - truth).abs() > 0.01 * truth);
            }
        }
    }
    assert!(wet > cases / 4 && wet < cases * 3 / 4, "{wet} of {cases}");
    assert!(wrong <= 2, "{wrong} of {cases}");
}

#[test]
fn curvature_dries_only_small_droplets_just_above_the_crystallisation_humidity() {
    for (bin, diameter, stays_wet) in [(0, 0.05, false), (2, 1.0, true)] {
        let mut start = cell(bin, diameter, &[(SO4, 0.001), (NH4, 0.002)]);
        start.aerosol[bin][HYSW] = 1.0;
        for solver in [Solver::Emulator, Solver::Reference] {
            let end = after(solver, weather(290.0, 0.353), &start);
            assert_eq!(end.total(HYSW) > 0.0, stays_wet, "{solver:?}, {diameter} µm");
        }
    }
}

#[test]
fn nitric_acid_hardly_displaces_solid_chloride_where_ammonia_is_scarce() {
    let mut start = cell(1, 0.3, &[(SO4, 0.06), (NO3, 0.36), (CL, 0.02), (NH4, 0.5)]);
    for (gas, amount) in [(gas::HNO3, 1.2), (gas::HCL, 0.016), (gas::NH3, 0.01)] {
        start.gas[gas] = amount / MICROMOLES_PER_PPMV;
    }
    let [ours, truth] = [Solver::Emulator, Solver::Reference]
        .map(|solver| after(solver, weather(256.0, 0.3), &start).total(CL));
    assert!(truth > start.total(CL) && (ours / truth - 1.0).abs() < 0.1, "{ours} against {truth}");
}
