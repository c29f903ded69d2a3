//! A fit's page: the curves, what each experiment is sensitive to, and the ensemble.

use aimaci_chaos::{Expansion, Input, Scale, Settings};
use aimaci_report::text::{count, number, percent};
use aimaci_report::{Axis, Figure, Lines, Page, ScatterMatrix, Stroke, Table};
use anyhow::Result;
use rayon::prelude::*;

use super::{Ensemble, Member, Problem};
use crate::dice::draw;
use crate::experiment::Experiment;
use crate::inputs::{INPUTS, Inputs, LEVELS, RADIUS, TIME_NAMES};

/// Fits whose curves are drawn.
const CURVES: usize = 30;
const CURVE_INTERVALS: usize = 60;
/// Runs of the full model behind each experiment's Sobol' indices, and the expansion fitted to them.
const SOBOL_RUNS: usize = 2000;
const SOBOL_EXPANSION: Settings = Settings { degree: 6, candidates: 400 };

/// The tables alone, for a terminal.
pub fn summary(problem: &Problem, ensemble: &Ensemble) -> Page {
    let mut page = Page::default();
    page.table(search_table(problem, ensemble)).table(experiment_table(problem));
    add_spreads(&mut page, problem, ensemble);
    page
}

/// The tables and the plots. This runs the full model some thousand times for each experiment.
pub fn page(problem: &Problem, ensemble: &Ensemble, warnings: &[String]) -> Page {
    let mut page = Page::default();
    page.section("Search").table(search_table(problem, ensemble));
    for warning in warnings {
        page.paragraph(format!("Note: {warning}"));
    }

    page.section("Curves").paragraph(
        "A fit is scored on the decay times, which are read off a smooth curve through the \
         measurements. Every curve below is from the full model.",
    );
    page.table(experiment_table(problem));
    add_figures(&mut page, problem, &|experiment| curves(problem, ensemble, experiment));

    page.section("Sensitivity").paragraph(
        "Sobol' indices of each experiment's log half-life, over the whole of the searched ranges. \
         The first-order index is an input's own share of the variance, and the total one includes \
         its interactions. Q² says how much of the variance their expansion explains.",
    );
    add_figures(&mut page, problem, &|experiment| sensitivity(problem, experiment));

    if !ensemble.members.is_empty() {
        page.section("Ensemble").paragraph(
            "Where the fits fill a range, the experiments do not constrain that input. \
             A slanted band means that they constrain only a product or a ratio.",
        );
        add_spreads(&mut page, problem, ensemble);
        page.figures([matrix(problem, ensemble)]);
    }
    page
}

/// A figure for each experiment, or the reason why there is none.
fn add_figures(
    page: &mut Page,
    problem: &Problem,
    figure: &(dyn Fn(&Experiment) -> Result<Figure> + Sync),
) {
    let results: Vec<_> = problem.experiments.par_iter().map(figure).collect();
    let mut figures = Vec::new();
    for (experiment, result) in problem.experiments.iter().zip(results) {
        match result {
            Ok(figure) => figures.push(figure),
            Err(cause) => {
                page.paragraph(format!("No plot for {}: {cause}", experiment.name));
            }
        }
    }
    page.figures(figures);
}

fn search_table(problem: &Problem, ensemble: &Ensemble) -> Table {
    let of = |part: usize, whole: usize| {
        [format!("{} ({})", count(part), percent(part as f64 / whole as f64))]
    };
    let mut table = Table::default();
    if let Some(screening) = ensemble.screening {
        table.row("sets screened by the surrogate", [count(screening.screened)]);
        table.row("suggested", of(screening.suggested, screening.screened));
    }
    table.row("sets run in the full model", [count(ensemble.runs)]);
    table.row("failed", [count(ensemble.failures.len())]);
    table.row("fits", of(ensemble.members.len(), ensemble.runs));
    table.row("threshold (mean squared log10 error)", [number(problem.threshold)]);
    table.row("best error", [number(ensemble.best.map_or(f64::NAN, |best| best.error))]);
    table
}

fn experiment_table(problem: &Problem) -> Table {
    let conditions = INPUTS[RADIUS..].iter().map(|input| input.heading());
    let times = TIME_NAMES.map(|name| format!("{name} (s)"));
    let first = ["experiment", "points"].map(str::to_owned);
    let mut table = Table::new(first.into_iter().chain(conditions).chain(times));
    let fixed = problem.ranges.map(|[low, high]| if low == high { low } else { f64::NAN });
    for experiment in &problem.experiments {
        let conditions = experiment.under(&fixed).into_iter().skip(RADIUS).map(scientific);
        let times = experiment.times.map(|time| number(time.unwrap_or(f64::NAN)));
        let cells = [count(experiment.points.len())].into_iter().chain(conditions).chain(times);
        table.row(&experiment.name, cells);
    }
    table
}

fn add_spreads(page: &mut Page, problem: &Problem, ensemble: &Ensemble) {
    if ensemble.members.is_empty() {
        return;
    }
    let reference = &problem.setup.reference;
    let compared = reference.iter().any(Option::is_some);
    let headings = ["input", "searched", "5 %", "median", "95 %", "best fit"];
    let mut table = Table::new(headings.into_iter().chain(compared.then_some("reference")));
    let mut any_assumed = false;
    for (&index, spread) in problem.free.iter().zip(ensemble.spreads(problem)) {
        let (input, [low, high]) = (INPUTS[index], problem.ranges[index]);
        let assumed = input.assumed && input.range == [low, high];
        any_assumed |= assumed;
        let searched = format!("{low:e} to {high:e}{}", if assumed { " *" } else { "" });
        let values = spread.percentiles[1..4].iter().copied().chain([spread.best]);
        let values = values.chain(compared.then_some(reference[index].unwrap_or(f64::NAN)));
        table.row(input.heading(), [searched].into_iter().chain(values.map(scientific)));
    }
    page.table(table);
    if any_assumed {
        page.paragraph("* A default range that is assumed, not published.");
    }
}

fn scientific(value: f64) -> String {
    if value.is_nan() { number(value) } else { format!("{value:.2e}") }
}

fn curves(problem: &Problem, ensemble: &Ensemble, experiment: &Experiment) -> Result<Figure> {
    let targets =
        experiment.times.iter().zip(LEVELS).filter_map(|(time, level)| Some(((*time)?, level)));
    let measured = experiment.points.iter().copied();
    let end =
        1.05 * measured.clone().chain(targets.clone()).fold(0.0, |end, point| point.0.max(end));
    // Closer at the start, where decay can be steep.
    let times: Vec<f64> = (0..=CURVE_INTERVALS)
        .map(|index| end * (index as f64 / CURVE_INTERVALS as f64).powi(2))
        .collect();
    let curve = |member: &Member| {
        let snapshots = problem.setup.model.snapshots(&experiment.under(&member.inputs), &times)?;
        anyhow::Ok(snapshots.into_iter().map(|at| (at.time, at.remaining)))
    };
    let mut lines =
        Lines::new(&experiment.name, Axis::linear("time (s)"), Axis::linear("Y remaining"));
    let shown = ensemble.members.iter().step_by(ensemble.members.len().div_ceil(CURVES).max(1));
    for (index, member) in shown.enumerate() {
        lines = match index {
            0 => lines.series("fits", Stroke::Faint, curve(member)?),
            _ => lines.same_colour("", Stroke::Faint, curve(member)?),
        };
    }
    if let Some(best) = &ensemble.best {
        lines = lines.series("best", Stroke::Dashed, curve(best)?);
    }
    if !experiment.points.is_empty() {
        lines = lines.series("measured", Stroke::Dots, measured);
    }
    Ok(lines.series("decay times", Stroke::Dots, targets).draw())
}

fn sensitivity(problem: &Problem, experiment: &Experiment) -> Result<Figure> {
    let sets: Vec<Inputs> =
        (0..SOBOL_RUNS).map(|index| experiment.under(&draw(&problem.ranges, 0, index))).collect();
    let half_life = |inputs: &Inputs| Ok(problem.setup.model.decay_times(inputs)?[1].log10());
    let output = sets.par_iter().map(half_life).collect::<Result<Vec<f64>>>()?;
    let free = problem.free.iter().filter(|&&index| experiment.conditions[index].is_none());
    let describe = |&index: &usize| {
        let [low, high] = problem.ranges[index];
        let input = Input { name: INPUTS[index].name.to_owned(), scale: Scale::Log, low, high };
        (input, sets.iter().map(|set| set[index]).collect::<Vec<f64>>())
    };
    let (inputs, columns): (Vec<_>, Vec<_>) = free.map(describe).unzip();
    let expansion = Expansion::fit(&inputs, &columns, &output, &SOBOL_EXPANSION)?;
    let explained = 1.0 - expansion.quality().leave_one_out_error;
    Ok(expansion.indices().bars(format!("{} (Q² {explained:.3})", experiment.name)))
}

fn matrix(problem: &Problem, ensemble: &Ensemble) -> Figure {
    let free =
        |inputs: &Inputs| problem.free.iter().map(|&index| inputs[index]).collect::<Vec<f64>>();
    let axis = |&index: &usize| {
        let [low, high] = problem.ranges[index];
        Axis::log(INPUTS[index].heading()).between(low, high)
    };
    let mut matrix = ScatterMatrix::new("The fits", problem.free.iter().map(axis))
        .points("fits", ensemble.members.iter().map(|member| free(&member.inputs)))
        .marked("best fit", &free(&ensemble.members[0].inputs));
    if problem.setup.reference.iter().any(Option::is_some) {
        let reference = problem.setup.reference.map(|value| value.unwrap_or(f64::NAN));
        matrix = matrix.marked("reference", &free(&reference));
    }
    matrix.draw()
}
