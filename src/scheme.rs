//! The handle that a host keeps.

use serde::Serialize;

use crate::engine::{self, Emulator, Schedule};
use crate::model::Card;
use crate::species::Bins;
use crate::step::environment::{Subnormals, with_default_environment};
use crate::step::{Cells, ColumnMajor, Float, MOST_THREADS, Report, Step};
use crate::{Engine, Error, Options, Solver, validity};

/// An aerosol chemistry step, ready to run. It never changes, so threads may share it.
pub struct Scheme {
    bins: Bins,
    engine: Engine,
    solver: Solver,
    threads: usize,
    /// `None` with [`Solver::Reference`].
    emulator: Option<Box<dyn Emulator>>,
}

/// What a [`Scheme`] runs, and on what.
#[derive(Clone, Debug, Serialize)]
pub struct Info {
    /// The library's version.
    pub version: &'static str,
    /// `native` or `torch`.
    pub engine: &'static str,
    /// The instruction set, such as `avx2`, or LibTorch's device, such as `cuda:0`.
    pub device: String,
    /// What advances each cell.
    pub solver: Solver,
    /// The number of bins.
    pub n_bins: usize,
    /// The model, unless the reference solver runs alone.
    pub model: Option<Card>,
}

impl Scheme {
    /// Loads the model; its file is not needed afterwards.
    pub fn new(options: &Options) -> Result<Scheme, Error> {
        if options.threads > MOST_THREADS {
            let problem =
                format!("threads is {}, over the limit of {MOST_THREADS}", options.threads);
            return Err(Error::Argument(problem));
        }
        let needs_model = options.solver != Solver::Reference
            || options.model.is_some()
            || options.engine != Engine::Native;
        let emulator = needs_model
            .then(|| with_default_environment(Subnormals::Kept, || engine::load(options)))
            .transpose()?;
        let model_bins = emulator.as_ref().map(|emulator| emulator.card().bins);
        if let (Some(wanted), Some(found)) = (options.bins, model_bins)
            && wanted != found
        {
            return Err(Error::Argument(format!(
                "the model has {} bins, not {}; name another model or choose the reference solver",
                found.count(),
                wanted.count()
            )));
        }
        Ok(Scheme {
            bins: model_bins.or(options.bins).unwrap_or_default(),
            engine: options.engine,
            solver: options.solver,
            threads: options.threads.max(1),
            emulator: emulator.filter(|_| options.solver != Solver::Reference),
        })
    }

    /// The size bins, which fix the state's columns.
    pub fn bins(&self) -> Bins {
        self.bins
    }

    /// What this scheme runs, and on what.
    pub fn info(&self) -> Info {
        Info {
            version: crate::VERSION,
            engine: if self.engine == Engine::Native { "native" } else { "torch" },
            device: self
                .emulator
                .as_ref()
                .map_or_else(|| "cpu".into(), |emulator| emulator.device()),
            solver: self.solver,
            n_bins: self.bins.count(),
            model: self.emulator.as_ref().map(|emulator| emulator.card().clone()),
        }
    }

    /// Advances cells by `dt` seconds. `met` is `(n_cells, 4)` and `state` is `(n_cells, n_state)`,
    /// in Fortran order; `outcome` receives each cell's [`Outcome`](crate::Outcome).
    ///
    /// Cells that are not [valid](crate::validity) keep their bits while the rest advance. That is
    /// not an `Err`: look at [`Report::first_rejected`].
    pub fn step<T: Float>(
        &self,
        dt: f64,
        met: &[T],
        state: &mut [T],
        outcome: Option<&mut [u8]>,
    ) -> Result<Report, Error> {
        self.step_cells(dt, ColumnMajor::new(self.bins, met, state)?, outcome)
    }

    /// Like [`step`](Scheme::step), for cells in any layout.
    pub fn step_cells<C: Cells>(
        &self,
        dt: f64,
        cells: C,
        outcome: Option<&mut [u8]>,
    ) -> Result<Report, Error> {
        with_default_environment(Subnormals::Kept, || {
            check_length("outcome", outcome.as_deref(), cells.n_cells())?;
            self.plan(dt, cells.tracer_densities())?.run(cells, outcome)
        })
    }

    /// Like [`step`](Scheme::step), with a step length for each cell. A cell gets the same bits as
    /// from a step of its own. It is quickest if cells that take the same number of hours, and
    /// those with steps too short for the model, lie together.
    pub fn step_each<T: Float>(
        &self,
        dt: &[f64],
        met: &[T],
        state: &mut [T],
        mut outcome: Option<&mut [u8]>,
    ) -> Result<Report, Error> {
        let mut cells = ColumnMajor::new(self.bins, met, state)?;
        check_length("dt", Some(dt), cells.n_cells())?;
        check_length("outcome", outcome.as_deref(), cells.n_cells())?;
        let kind = |dt: f64| {
            let (emulator, schedule) = self.plan(dt, &[]).ok()?.emulator?;
            Some((schedule.repeats, (!emulator.takes_uneven_steps()).then_some(dt)))
        };
        with_default_environment(Subnormals::Kept, || {
            for same in dt.chunk_by(f64::eq) {
                self.plan(same[0], &[])?;
            }
            let (mut report, mut first) = (Report::default(), 0);
            for lengths in dt.chunk_by(|&one, &next| one == next || kind(one) == kind(next)) {
                let step = Step { lengths, ..self.plan(lengths[0], &[])? };
                let outcome = outcome.as_mut().and_then(|all| all.split_off_mut(..lengths.len()));
                report = report.with(step.run(cells.take_front(lengths.len()), outcome)?, first);
                first += lengths.len();
            }
            Ok(report)
        })
    }

    fn plan(&self, dt: f64, tracer_densities: &[f64]) -> Result<Step<'_>, Error> {
        validity::check_time_step(dt)?;
        tracer_densities.iter().copied().try_for_each(validity::check_tracer_density)?;
        let Scheme { bins, solver, threads, .. } = *self;
        let mut step = Step { bins, dt, lengths: &[], solver, threads, emulator: None };
        if let Some(emulator) = self.emulator.as_deref() {
            if !tracer_densities.is_empty() && !emulator.card().form.conserves() {
                return Err(Error::Argument(
                    "a network without a budget head cannot move further inert species".into(),
                ));
            }
            let schedule = Schedule::new(emulator.card(), dt)?;
            if schedule.known || self.solver == Solver::Emulator {
                step.emulator = Some((emulator, schedule));
            }
        }
        Ok(step)
    }
}

fn check_length<T>(name: &str, values: Option<&[T]>, n_cells: usize) -> Result<(), Error> {
    match values.map(<[T]>::len).filter(|&len| len != n_cells) {
        Some(len) => Err(Error::Argument(format!("{name} holds {len} values for {n_cells} cells"))),
        None => Ok(()),
    }
}
