//! The paper's sequential Kalman filter, `x = xa + G (y - K xa)` with `G = Sa Kᵀ (K Sa Kᵀ + Se)⁻¹`
//! and errors that are fixed shares of the values, and the control run that assimilates nothing.

use std::ops::RangeInclusive;

use aimaci::species::AIR_MOLAR_MASS;
use aimaci::step::environment::{Subnormals, with_default_environment};
use aimaci_records::normalised_unit;
use anyhow::{Context, Result, ensure};
use ndarray::{Array1, Array2, ArrayView1, Axis, Zip};

use crate::LOWEST_CO;
use crate::case::{Case, Predictor, mean};
use crate::climatology::{Climatologies, Climatology};
use crate::fields::Field;
use crate::prepare::CO_MOLAR_MASS;
use crate::spread::{Correlation, Spreader};
use crate::transport::{DAY, Physics, Transport};

/// Near the ground, in kg/m³.
const AIR_DENSITY: f64 = 1.2;
/// In m/s. A daily mean above this is in some other unit, or marks a gap.
const FASTEST_WIND: f32 = 100.0;
/// The days over which transport is sampled for its rate of change.
const INSTANT: f64 = 0.01;
/// The depths, in m, that a layer may have.
const DEPTHS: RangeInclusive<f64> = 10.0..=2e4;

/// How the model's errors in two cells go together.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Errors {
    /// Less with distance, so that an observation corrects its surroundings
    Correlated,
    /// Not at all, as in the paper: other cells learn only through transport
    Diagonal,
}

/// Where CO comes from.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Sources {
    /// The predictor named emissions, in kg m-2 s-1
    Emissions,
    /// Whatever holds the used cells' smoothed training climatology steady against transport and loss
    Climatology,
}

/// The choices of a run.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Settings {
    /// How the model's errors in two cells go together
    #[arg(long, value_enum, default_value_t = Settings::DEFAULT.errors)]
    pub errors: Errors,
    /// The model's error, as a share of its forecast
    #[arg(long, value_name = "SHARE", default_value_t = Settings::DEFAULT.model_error)]
    pub model_error: f64,
    /// The error of an observation, as a share of it
    #[arg(long, value_name = "SHARE", default_value_t = Settings::DEFAULT.observation_error)]
    pub observation_error: f64,
    /// The distance over which correlated errors fade to a third
    #[arg(long, value_name = "KM", default_value_t = Settings::DEFAULT.length)]
    pub length: f64,
    /// The share of their variance that a cell has to itself
    #[arg(long, value_name = "SHARE", default_value_t = Settings::DEFAULT.local_share)]
    pub local_share: f64,
    /// Where CO comes from [default: emissions, if the case has them]
    #[arg(long, value_enum, help_heading = "Transport")]
    pub sources: Option<Sources>,
    /// The depth of the layer that emissions mix into [default: what gives the used cells' training mean]
    #[arg(long, value_name = "M", help_heading = "Transport")]
    pub depth: Option<f64>,
    /// The constants of the transport model.
    #[command(flatten)]
    pub physics: Physics,
}

impl Settings {
    /// The two errors are the paper's. docs/co-results.md shows the correlation on a rehearsal.
    pub const DEFAULT: Settings = Settings {
        errors: Errors::Correlated,
        model_error: 0.5,
        observation_error: 0.01,
        length: 400.0,
        local_share: 0.4,
        sources: None,
        depth: None,
        physics: Physics::DEFAULT,
    };

    fn check(&self) -> Result<()> {
        ensure!(
            (1e-3..=10.0).contains(&self.model_error),
            "the model's error must be a share from 0.001 to 10"
        );
        ensure!(
            (0.0..=10.0).contains(&self.observation_error),
            "the observations' error must be a share from 0 to 10"
        );
        ensure!((1.0..=1e4).contains(&self.length), "the length must be 1 to 10,000 km");
        ensure!((0.0..=1.0).contains(&self.local_share), "the local share must be 0 to 1");
        ensure!(
            self.depth.is_none_or(|depth| DEPTHS.contains(&depth)),
            "the depth must be 10 to 20,000 m"
        );
        Ok(())
    }
}

/// The filter's analyses and the control run, over all days. `progress` is called after each day.
pub fn run(case: &Case, settings: &Settings, mut progress: impl FnMut()) -> Result<[Field; 2]> {
    settings.check()?;
    let (used, climatology) = (case.used(), Climatologies::fit(case)?.smoothed);
    let mut model =
        with_default_environment(Subnormals::Flushed, || Model::new(case, settings, &climatology))?;
    let local_share = if settings.errors == Errors::Diagonal { 1.0 } else { settings.local_share };
    let mut spreader = Spreader::new(
        &case.grid,
        &used.cells,
        Correlation { length: settings.length, local_share },
    )?;

    let mut states = [(); 2].map(|()| climatology.on(case.period.first));
    let mut results = [(); 2].map(|()| Array2::zeros((case.period.days(), case.grid.cells())));
    with_default_environment(Subnormals::Flushed, || {
        for (day, observed) in used.values.outer_iter().enumerate() {
            let sources = model.sources(day);
            states.iter_mut().try_for_each(|state| model.advance(state, day, &sources, 1.0))?;
            analyse(&mut states[0], &used.cells, observed, &mut spreader, settings);
            results
                .iter_mut()
                .zip(&states)
                .for_each(|(result, state)| result.row_mut(day).assign(state));
            progress();
        }
        anyhow::Ok(())
    })?;

    let Settings { model_error, observation_error, length, physics, .. } = settings;
    let errors = match settings.errors {
        Errors::Correlated => {
            format!("correlated over {length} km with a local share of {local_share}")
        }
        Errors::Diagonal => "diagonal".to_owned(),
    };
    let sources = match model.emissions {
        Some(_) => format!("emissions into {:.0} m", model.depth),
        None => "sources from the climatology".to_owned(),
    };
    let [analyses, control] = results;
    Ok([
        Field {
            name: "filter".to_owned(),
            description: format!(
                "Kalman filter. Relative errors: observations {observation_error}; model {model_error}, {errors}."
            ),
            assimilates: true,
            values: analyses,
        },
        Field {
            name: "control".to_owned(),
            description: format!(
                "Transport alone, with {sources}, lifetime {} d, diffusivity {} m²/s and background {} ppb.",
                physics.lifetime, physics.diffusivity, physics.background
            ),
            assimilates: false,
            values: control,
        },
    ])
}

/// With `Sa = D C D` for the diagonal `D` of the model's errors, the gain needs only `C`, once
/// departures and observation errors are divided by `D`.
fn analyse(
    state: &mut Array1<f32>,
    cells: &[usize],
    observed: ArrayView1<f32>,
    spreader: &mut Spreader,
    settings: &Settings,
) {
    let ratios = &observed / &state.select(Axis(0), cells);
    let noise = |site: usize| {
        (settings.observation_error / settings.model_error * f64::from(ratios[site])).powi(2)
    };
    let mut factors = vec![1.0; state.len()];
    spreader.add((&ratios - 1.0).view(), noise, &mut factors);
    Zip::from(state).and(&factors).for_each(|co, factor| *co = (*co * factor).max(LOWEST_CO));
}

/// The source, in ppb a day, that 1 kg m⁻² s⁻¹ is in a layer of this depth in m.
pub(crate) fn source_per_flux(depth: f64) -> f32 {
    (1e9 * DAY * AIR_MOLAR_MASS / CO_MOLAR_MASS / (AIR_DENSITY * depth)) as f32
}

/// Transport, driven by a case.
struct Model<'a> {
    case: &'a Case,
    settings: &'a Settings,
    climatology: &'a Climatology,
    transport: Transport,
    winds: [&'a Predictor; 2],
    emissions: Option<&'a Predictor>,
    /// In m.
    depth: f64,
    /// The mean rate, in ppb a day, at which the climatology would drift if sources only met its loss.
    drift: Array1<f32>,
}

impl<'a> Model<'a> {
    fn new(
        case: &'a Case,
        settings: &'a Settings,
        climatology: &'a Climatology,
    ) -> Result<Model<'a>> {
        let in_unit = |name: &str, spellings: &[&str]| {
            let predictor = case.predictor(name).with_context(|| {
                format!(
                    "the filter needs a predictor named {name}, in {}, which the case lacks",
                    spellings[0]
                )
            })?;
            let unit = normalised_unit(&predictor.unit);
            ensure!(
                unit.is_empty() || spellings.contains(&&*unit),
                "predictor {name} is in {}, not {}",
                predictor.unit,
                spellings[0]
            );
            Ok(predictor)
        };
        let wind = |name| {
            let wind = in_unit(
                name,
                &["m/s", "m s-1", "ms-1", "meter/second", "meters/second", "metre/second"],
            )?;
            ensure!(
                wind.values.iter().all(|speed| speed.abs() <= FASTEST_WIND),
                "predictor {name} exceeds {FASTEST_WIND} m/s"
            );
            Ok(wind)
        };
        let emits = settings
            .sources
            .map_or(case.predictor("emissions").is_some(), |sources| sources == Sources::Emissions);
        let emissions = emits
            .then(|| in_unit("emissions", &["kg m-2 s-1", "kg/m2/s", "kg/m2/sec", "kg/(m2 s)"]));
        let mut model = Model {
            case,
            settings,
            climatology,
            transport: Transport::new(&case.grid, settings.physics)?,
            winds: [wind("u")?, wind("v")?],
            emissions: emissions
                .transpose()
                .context("pass --sources climatology to do without emissions")?,
            depth: settings.depth.unwrap_or(1000.0),
            drift: Array1::zeros(case.grid.cells()),
        };
        if !emits {
            model.drift = model.mean_drift()?;
        } else if settings.depth.is_none() {
            model.depth = model.matching_depth()?;
        }
        Ok(model)
    }

    /// An inventory in a fixed layer can miss the stations' level several times over, and the filter
    /// would carry that bias to every other cell. CO above the background goes as one over the depth.
    fn matching_depth(&mut self) -> Result<f64> {
        let (used, background) = (self.case.used(), self.settings.physics.background);
        let mut co = self.climatology.on(self.case.period.first);
        let mut pairs = Vec::new();
        for (day, observed) in used.values.outer_iter().take(self.case.training_days()).enumerate()
        {
            self.advance(&mut co, day, &self.sources(day), 1.0)?;
            let present = used.cells.iter().zip(observed).filter(|(_, seen)| !seen.is_nan());
            pairs.extend(present.map(|(&cell, &seen)| [co[cell], seen]));
        }
        let [modelled, seen] = [0, 1].map(|side| mean(pairs.iter().map(|pair| pair[side])));
        let depth = self.depth * f64::from((modelled - background) / (seen - background));
        ensure!(
            DEPTHS.contains(&depth),
            "the emissions would give the stations' mean CO in a layer {depth:.1} m deep; check that they \
             are in kg m-2 s-1, or pass --depth or --sources climatology"
        );
        Ok(depth)
    }

    fn mean_drift(&mut self) -> Result<Array1<f32>> {
        let mut total = Array1::zeros(self.case.grid.cells());
        for (day, date) in self.case.periods()[0].dates().enumerate() {
            let usual = self.climatology.on(date);
            let mut moved = usual.clone();
            self.advance(&mut moved, day, &self.sources(day), INSTANT)?;
            total += &(moved - usual);
        }
        Ok(total / (INSTANT as f32 * self.case.training_days() as f32))
    }

    /// In ppb a day.
    fn sources(&self, day: usize) -> Array1<f32> {
        if let Some(emissions) = self.emissions {
            return &emissions.values.row(day + self.case.history - 1)
                * source_per_flux(self.depth);
        }
        let Physics { lifetime, background, .. } = self.settings.physics;
        let loss = (self.climatology.on(self.case.period.date(day)) - background) / lifetime as f32;
        (loss - &self.drift).mapv_into(|source| source.max(0.0))
    }

    fn advance(
        &mut self,
        co: &mut Array1<f32>,
        day: usize,
        sources: &Array1<f32>,
        days: f64,
    ) -> Result<()> {
        let row = day + self.case.history - 1;
        let winds =
            self.winds.map(|wind| wind.values.row(row).to_slice().expect("standard layout"));
        let sources = sources.as_slice().expect("standard layout");
        self.transport.advance(
            co.as_slice_mut().expect("standard layout"),
            winds,
            sources,
            days,
        )?;
        co.mapv_inplace(|co| co.max(LOWEST_CO));
        Ok(())
    }
}
