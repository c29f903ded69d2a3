//! Scores fields on the observations, by period, region and group of sites.

mod change;
mod figures;
mod present;
mod scores;

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
pub use change::Change;
use ndarray::{Array1, Array2, Axis, s};
pub use scores::{Agreement, Scores};
use serde::Serialize;

use self::change::Contrast;
use self::scores::paired_means;
use crate::calendar::Period;
use crate::case::{Case, Observations, Summary, count_present, mean};
use crate::fields::Field;
use crate::grid::Bounds;

const EVERYWHERE: Bounds = Bounds { west: 0.0, east: 360.0, south: -90.0, north: 90.0 };
const EASTERN_CHINA: Bounds = Bounds { west: 105.0, east: 135.0, south: 20.0, north: 42.0 };

fn named<T: FromStr<Err = anyhow::Error>>(text: &str) -> Result<(String, T)> {
    let (name, value) = text.rsplit_once('=').context("it needs a name, and then =")?;
    Ok((name.to_owned(), value.parse()?))
}

/// What to score.
#[derive(Clone, Debug, clap::Args)]
pub struct Settings {
    /// A box to score beside the whole grid; may be repeated [default: eastern China, if it is a part of the grid]
    #[arg(long = "region", value_name = "NAME=W,E,S,N", value_parser = named::<Bounds>)]
    regions: Vec<(String, Bounds)>,
    /// Days to score beside the test and training periods; may be repeated
    #[arg(long = "period", value_name = "NAME=FROM..TO", value_parser = named::<Period>)]
    periods: Vec<(String, Period)>,
    /// Score each station against its cell, and not each cell's mean
    #[arg(long)]
    by_station: bool,
    /// Estimate how emissions changed on these days
    #[arg(long, value_name = "FROM..TO", help_heading = "Emissions")]
    change: Option<Period>,
    /// Ordinary days of the same year, which take out the trend
    #[arg(long, value_name = "FROM..TO", requires = "change", help_heading = "Emissions")]
    reference: Option<Period>,
    /// The part of CO that local emissions do not change
    #[arg(long, value_name = "PPB", default_value_t = crate::BACKGROUND, help_heading = "Emissions")]
    background: f32,
}

/// Which sites a score covers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    /// Those that the methods saw.
    Used,
    /// Those that they did not.
    HeldOut,
    /// Both.
    All,
}

/// A cell with stations, or one station.
struct Site {
    cell: usize,
    place: [f64; 2],
    held_out: bool,
}

/// What is kept of a field.
#[derive(Serialize)]
struct Method {
    name: String,
    description: String,
    assimilates: bool,
    /// `[days, sites]`
    #[serde(skip)]
    at_sites: Array2<f32>,
    /// The mean over the test period, and its most polluted day.
    #[serde(skip)]
    maps: [Array1<f32>; 2],
}

/// Every method's scores on one set of sites and days.
#[derive(Serialize)]
struct Scored {
    period: String,
    region: String,
    group: Group,
    sites: usize,
    observed_mean: f32,
    /// In the order of the methods.
    scores: Vec<NamedScores>,
}

#[derive(Serialize)]
struct NamedScores {
    method: String,
    #[serde(flatten)]
    scores: Scores,
}

#[derive(Serialize)]
struct Implied {
    region: String,
    method: String,
    co: Change,
    emissions: Change,
}

/// Methods side by side on one case.
#[derive(Serialize)]
pub struct Comparison {
    case: Summary,
    /// What a site is.
    sites_are: &'static str,
    periods: Vec<(String, Period)>,
    regions: Vec<(String, Bounds)>,
    methods: Vec<Method>,
    results: Vec<Scored>,
    /// What the changes compare.
    contrast: Option<String>,
    changes: Vec<Implied>,
    #[serde(skip)]
    sites: Vec<Site>,
    /// `[days, sites]`
    #[serde(skip)]
    observed: Array2<f32>,
    #[serde(skip)]
    period: Period,
    /// The test day with the highest mean.
    #[serde(skip)]
    worst_day: usize,
}

/// Scores fields, of which only one batch at a time is in memory. A batch's label tells its methods
/// from earlier ones of the same name.
pub fn compare(
    case: &Case,
    settings: &Settings,
    fields: impl Iterator<Item = Result<(String, Vec<Field>)>>,
) -> Result<Comparison> {
    ensure!((0.0..=1e4).contains(&settings.background), "the background must be 0 to 10,000 ppb");
    let contrast = settings
        .change
        .map(|changed| Contrast::new(case.period, changed, settings.reference))
        .transpose()?;
    let mut comparison = Comparison::new(case, settings)?;
    for batch in fields {
        let (label, fields) = batch?;
        fields.into_iter().for_each(|field| comparison.take_in(field, &label, case));
    }
    comparison.score();
    if let Some(contrast) = contrast {
        comparison.imply_changes(contrast, settings.background);
    }
    Ok(comparison)
}

fn sites(case: &Case, by_station: bool) -> (Vec<Site>, Array2<f32>) {
    let cells = case.stations.iter().map(|station| case.grid.cell_at(station.place));
    if by_station {
        let sites = case.stations.iter().zip(cells.flatten());
        return (
            sites
                .map(|(station, cell)| Site {
                    cell,
                    place: station.place,
                    held_out: station.held_out,
                })
                .collect(),
            case.co.clone(),
        );
    }
    let (Observations { cells, values }, held_out) =
        (Observations::average(&case.co, cells), case.held_out().cells);
    (
        cells
            .into_iter()
            .map(|cell| Site {
                cell,
                place: case.grid.centre(cell),
                held_out: held_out.contains(&cell),
            })
            .collect(),
        values,
    )
}

impl Comparison {
    fn new(case: &Case, settings: &Settings) -> Result<Comparison> {
        let (sites, observed) = sites(case, settings.by_station);
        let count =
            |bounds: &Bounds| sites.iter().filter(|site| bounds.contains(site.place)).count();
        let mut regions = vec![("whole grid".to_owned(), EVERYWHERE)];
        if settings.regions.is_empty() && (1..sites.len()).contains(&count(&EASTERN_CHINA)) {
            regions.push(("eastern China".to_owned(), EASTERN_CHINA));
        }
        for (name, bounds) in &settings.regions {
            ensure!(
                count(bounds) > 0,
                "region {name} holds no station; the grid has {}",
                case.grid
            );
            ensure!(regions.iter().all(|region| region.0 != *name), "two regions are named {name}");
            regions.push((name.clone(), *bounds));
        }
        let [training, test] = case.periods();
        let mut periods = vec![("test".to_owned(), test), ("training".to_owned(), training)];
        for (name, period) in &settings.periods {
            ensure!(
                case.period.days_of(*period).is_some(),
                "period {name} is not within the case's {}",
                case.period
            );
            ensure!(periods.iter().all(|period| period.0 != *name), "two periods are named {name}");
            periods.push((name.clone(), *period));
        }
        // A day without observations has the mean NaN, which `max` passes over.
        let level = |day: usize| mean(observed.row(day).iter().copied()).max(0.0);
        let worst_day = (case.training_days()..case.period.days())
            .max_by(|&one, &other| level(one).total_cmp(&level(other)));
        Ok(Comparison {
            case: case.summary(),
            sites_are: if settings.by_station { "stations" } else { "cells" },
            periods,
            regions,
            methods: Vec::new(),
            results: Vec::new(),
            contrast: None,
            changes: Vec::new(),
            period: case.period,
            worst_day: worst_day.expect("a case has test days"),
            sites,
            observed,
        })
    }

    fn take_in(
        &mut self,
        Field { mut name, description, assimilates, values }: Field,
        label: &str,
        case: &Case,
    ) {
        let at_sites = Array2::from_shape_fn(self.observed.dim(), |(day, site)| {
            values[[day, self.sites[site].cell]]
        });
        // Two runs of the filter often share their control.
        if self
            .methods
            .iter()
            .any(|other| other.description == description && other.at_sites == at_sites)
        {
            return;
        }
        while self.methods.iter().any(|other| other.name == name) {
            name += &format!(" ({label})");
        }
        let test_mean = values
            .slice(s![case.training_days().., ..])
            .mean_axis(Axis(0))
            .expect("a case has test days");
        let maps = [test_mean, values.row(self.worst_day).to_owned()];
        self.methods.push(Method { name, description, assimilates, at_sites, maps });
    }

    /// The part of `[days, sites]` in a period, a region and a group.
    fn part(
        &self,
        values: &Array2<f32>,
        period: Period,
        bounds: &Bounds,
        group: Group,
    ) -> Array2<f32> {
        let belongs = |site: &Site| {
            bounds.contains(site.place)
                && (group == Group::All || site.held_out == (group == Group::HeldOut))
        };
        let sites =
            Vec::from_iter((0..self.sites.len()).filter(|&site| belongs(&self.sites[site])));
        let days = self.period.days_of(period).expect("checked when it was added");
        Array2::from_shape_fn((days.len(), sites.len()), |(day, site)| {
            values[[days.start + day, sites[site]]]
        })
    }

    /// The mean on each day of a period, over the sites that were observed on it.
    fn daily_means(
        &self,
        values: &Array2<f32>,
        period: Period,
        bounds: &Bounds,
        group: Group,
    ) -> Array1<f32> {
        let [values, observed] =
            [values, &self.observed].map(|values| self.part(values, period, bounds, group));
        paired_means(values.view(), observed.view(), Axis(1))
    }

    fn score(&mut self) {
        for (period_name, period) in &self.periods {
            for (region, bounds) in &self.regions {
                for group in [Group::Used, Group::HeldOut, Group::All] {
                    let observed = self.part(&self.observed, *period, bounds, group);
                    let sites = observed
                        .columns()
                        .into_iter()
                        .filter(|&site| count_present(site) > 0)
                        .count();
                    if sites == 0 {
                        continue;
                    }
                    let score = |method: &Method| NamedScores {
                        method: method.name.clone(),
                        scores: Scores::of(
                            self.part(&method.at_sites, *period, bounds, group).view(),
                            observed.view(),
                        ),
                    };
                    self.results.push(Scored {
                        period: period_name.clone(),
                        region: region.clone(),
                        group,
                        sites,
                        observed_mean: mean(observed.iter().copied()),
                        scores: self.methods.iter().map(score).collect(),
                    });
                }
            }
        }
    }

    fn imply_changes(&mut self, contrast: Contrast, background: f32) {
        for (region, bounds) in &self.regions {
            let observed = self.daily_means(&self.observed, self.period, bounds, Group::All);
            for method in self.methods.iter().filter(|method| !method.assimilates) {
                let predicted = self.daily_means(&method.at_sites, self.period, bounds, Group::All);
                let [co, emissions] = [0.0, background]
                    .map(|floor| contrast.change(predicted.view(), observed.view(), floor));
                self.changes.push(Implied {
                    region: region.clone(),
                    method: method.name.clone(),
                    co,
                    emissions,
                });
            }
        }
        self.contrast = Some(contrast.description);
    }
}
