//! One run of the stiff solver: diffsol's variable-order BDF, on our band.

use anyhow::{Result, anyhow};
use diffsol::{Bdf, NalgebraContext, OdeBuilder, OdeSolverMethod};

use super::adapter::{Band, BandSolver, System, pairs};
use super::equations::{Particle, X, Y};
use super::matrix::Pair;

/// Amounts below these shares of their full values are held to an absolute tolerance. X is nearly
/// always in a steady state, which needs no resolving in time.
const FLOORS: Pair = [1.0, 0.1];
/// A run takes about 120 steps, and a reaction front some ten more for each shell that it crosses.
const MOST_STEPS: usize = 100_000;

/// The step that the solver has just taken.
pub(super) struct Step<'a> {
    solver: Bdf<'a, System<'a>, BandSolver>,
    /// All Y at the start of the run.
    total: f64,
    /// The time, and the share of Y that remained, before this step.
    start: (f64, f64),
}

/// Steps for as long as `go_on` says so.
pub(super) fn integrate(
    particle: &Particle,
    tolerance: f64,
    go_on: &mut dyn FnMut(&Step) -> Result<bool>,
) -> Result<()> {
    let total = all_y(&particle.full);
    let floors = particle.full.iter().flat_map(|full| [X, Y].map(|one| FLOORS[one] * full[one]));
    let mut problem = OdeBuilder::<Band>::new()
        .rtol(tolerance)
        .atol(floors.map(|floor| tolerance * floor))
        .build_from_eqn(System { particle, context: NalgebraContext::default() })?;
    let options = &mut problem.ode_options;
    options.max_number_timesteps = MOST_STEPS;
    // Steps span up to 25 decades within a run, and fall by many when a front reaches a shell.
    options.min_timestep = 1e-30;
    options.max_error_test_failures = 400;
    options.max_nonlinear_solver_failures = 40;
    options.max_timestep_growth = Some(10.0);
    options.min_timestep_growth = Some(1.5);
    options.min_timestep_shrink = Some(0.2);
    // New factors cost about as much as one iteration, so they are renewed early and at any failure.
    options.update_rhs_jacobian_after_steps = 3;
    options.threshold_to_update_rhs_jacobian = f64::INFINITY;
    options.max_nonlinear_solver_iterations = 5;
    let solver = problem.bdf::<BandSolver>()?;
    let mut step = Step { solver, total, start: (0.0, 1.0) };
    loop {
        step.solver.step().map_err(|cause| anyhow!("the solver failed: {cause}"))?;
        if !go_on(&step)? {
            return Ok(());
        }
        step.start = (step.end(), step.remaining());
    }
}

fn all_y(state: &[Pair]) -> f64 {
    state.iter().map(|amounts| amounts[Y]).sum()
}

impl Step<'_> {
    pub fn end(&self) -> f64 {
        self.solver.state().t
    }

    pub fn share_in(&self, state: &[Pair]) -> f64 {
        all_y(state) / self.total
    }

    pub fn remaining(&self) -> f64 {
        self.share_in(pairs(self.solver.state().y))
    }

    pub fn state_and_rates(&self, time: f64) -> Result<(Vec<Pair>, Vec<Pair>)> {
        let (state, rates) = (self.solver.interpolate(time)?, self.solver.interpolate_dy(time)?);
        Ok((pairs(&state).to_vec(), pairs(&rates).to_vec()))
    }

    /// When this share remained, which the step must have passed. Y is all but linear over a step,
    /// so false position needs few rounds.
    pub fn time_of(&self, level: f64) -> Result<f64> {
        let (mut early, mut late) = (self.start, (self.end(), self.remaining()));
        let mut time = late.0;
        for _ in 0..20 {
            time = early.0 + (late.0 - early.0) * ((early.1 - level) / (early.1 - late.1)).min(1.0);
            let share = self.share_in(pairs(&self.solver.interpolate(time)?));
            if (share - level).abs() < 1e-8 {
                break;
            }
            *if share > level { &mut early } else { &mut late } = (time, share);
        }
        Ok(time)
    }
}
