//! The handle that a host keeps.

use serde::Serialize;

use crate::cuda::DeviceCells;
use crate::engine::{Loaded, Schedule};
use crate::model::Card;
use crate::species::Bins;
use crate::step::environment::{Subnormals, with_default_environment};
use crate::step::{Cells, ColumnMajor, Float, MOST_THREADS, Report, Step};
use crate::{Engine, Error, Options, Solver, validity};

/// An aerosol chemistry step, ready to run. Threads may share it.
pub struct Scheme {
    bins: Bins,
    engine: Engine,
    solver: Solver,
    threads: usize,
    /// `None` with [`Solver::Reference`].
    emulator: Option<Loaded>,
}

/// What a [`Scheme`] runs, and on what.
#[derive(Clone, Debug, Serialize)]
pub struct Info {
    /// The library's version.
    pub version: &'static str,
    /// `native`, `cuda` or `torch`.
    pub engine: &'static str,
    /// The instruction set, such as `avx2`, or the device, such as `cuda:0 (NVIDIA A100-SXM4-40GB)`.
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
            .then(|| with_default_environment(Subnormals::Kept, || Loaded::new(options)))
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
            engine: self.engine.name(),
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
            let (step, schedule) = self.plan(dt, cells.tracer_densities())?;
            self.run(step, schedule, cells, outcome)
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
        let repeats = |dt: f64| Some(self.plan(dt, &[]).ok()?.1?.repeats);
        with_default_environment(Subnormals::Kept, || {
            for same in dt.chunk_by(f64::eq) {
                self.plan(same[0], &[])?;
            }
            let (mut report, mut first) = (Report::default(), 0);
            for lengths in dt.chunk_by(|&one, &next| one == next || repeats(one) == repeats(next)) {
                let (step, schedule) = self.plan(lengths[0], &[])?;
                let (step, cells) = (Step { lengths, ..step }, cells.take_front(lengths.len()));
                let outcome = outcome.as_mut().and_then(|all| all.split_off_mut(..lengths.len()));
                report = report.with(self.run(step, schedule, cells, outcome)?, first);
                first += lengths.len();
            }
            Ok(report)
        })
    }

    /// Like [`step`](Scheme::step), for cells in the memory of [`Engine::Cuda`]'s GPU. The work follows
    /// what is already in `stream`, a `CUstream` or zero, and is complete when this returns.
    ///
    /// # Safety
    /// The stream must exist, and the fields must lie within arrays that nothing else is using.
    #[allow(unsafe_code)]
    pub unsafe fn step_on_device<T: Float>(
        &self,
        dt: f64,
        cells: &DeviceCells<T>,
        outcome: Option<&mut [u8]>,
        stream: usize,
    ) -> Result<Report, Error> {
        with_default_environment(Subnormals::Kept, || {
            let Some(Loaded::Cuda(gpu)) = &self.emulator else {
                return Err(Error::Argument(
                    "arrays on a GPU need the engine \"cuda\", and a solver other than \"reference\""
                        .into(),
                ));
            };
            check_length("outcome", outcome.as_deref(), cells.n_cells())?;
            let (step, schedule) = self.plan(dt, cells.tracer_densities)?;
            unsafe { gpu.step_on_device(&step, schedule, cells, outcome, stream) }
        })
    }

    /// The step without an emulator, and the emulator's schedule if it has a part in it.
    fn plan(
        &self,
        dt: f64,
        tracer_densities: &[f64],
    ) -> Result<(Step<'_>, Option<Schedule>), Error> {
        validity::check_time_step(dt)?;
        tracer_densities.iter().copied().try_for_each(validity::check_tracer_density)?;
        let Scheme { bins, solver, threads, .. } = *self;
        let step = Step { bins, dt, lengths: &[], solver, threads, emulator: None };
        let Some(card) = self.emulator.as_ref().map(Loaded::card) else { return Ok((step, None)) };
        if !tracer_densities.is_empty() && !card.form.conserves() {
            return Err(Error::Argument(
                "a network without a budget head cannot move further inert species".into(),
            ));
        }
        let schedule = Schedule::new(card, dt)?;
        Ok((step, (schedule.known || solver == Solver::Emulator).then_some(schedule)))
    }

    fn run<C: Cells>(
        &self,
        step: Step,
        schedule: Option<Schedule>,
        cells: C,
        outcome: Option<&mut [u8]>,
    ) -> Result<Report, Error> {
        match self.emulator.as_ref().zip(schedule) {
            Some((Loaded::Cuda(gpu), schedule)) => gpu.step(&step, schedule, cells, outcome),
            Some((Loaded::Tiled(emulator), schedule)) => {
                Step { emulator: Some((&**emulator, schedule)), ..step }.run(cells, outcome)
            }
            None => step.run(cells, outcome),
        }
    }
}

fn check_length<T>(name: &str, values: Option<&[T]>, n_cells: usize) -> Result<(), Error> {
    match values.map(<[T]>::len).filter(|&len| len != n_cells) {
        Some(len) => Err(Error::Argument(format!("{name} holds {len} values for {n_cells} cells"))),
        None => Ok(()),
    }
}
