//! Scores one run's files against those of a reference run.

use std::path::PathBuf;

use aimaci::species::Bins;
use aimaci_records::Runs;
use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::columns::{GridScores, GridSums};
use crate::density::Densities;
use crate::moments::Fit;
use crate::outputs::StateMoments;
use crate::present::Detail;

/// How well one variable matches, cell by cell.
#[derive(Clone, Debug, Serialize)]
pub struct NamedFit {
    /// Such as `so4_a01`.
    pub name: String,
    /// That of the RMSE.
    pub unit: &'static str,
    /// R², RMSE and NMB.
    #[serde(flatten)]
    pub fit: Fit,
}

/// How well a run matches a reference run.
#[derive(Serialize)]
pub struct Comparison {
    /// Each file of the run, with its counterpart.
    pub files: Vec<(String, String)>,
    /// The cells that were compared.
    pub cells: usize,
    /// Cells that were not, because a value is missing or not finite in either run.
    pub missing: usize,
    /// Each variable that exceeds 1e-10 in the reference.
    pub outputs: Vec<NamedFit>,
    /// Columns and surface values, if the files are gridded.
    pub grid: Option<GridScores>,
    /// What was assumed or passed over in reading the files.
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(crate) bins: Bins,
    #[serde(skip)]
    pub(crate) moments: StateMoments,
    #[serde(skip)]
    pub(crate) densities: Option<Densities>,
}

/// Compares the files in pairs, in the order given. `progress` is told the share that is done.
pub fn compare_runs(
    run: &[PathBuf],
    reference: &[PathBuf],
    detail: Detail,
    progress: impl Fn(f64),
) -> Result<Comparison> {
    ensure!(
        run.len() == reference.len(),
        "the run has {} files, but the reference has {}",
        run.len(),
        reference.len()
    );
    let mut pairs = run.iter().zip(reference).map(|(run, reference)| Runs::open(run, reference));
    let first = pairs.next().context("no file was given")??;
    let bins = first.run.bins();
    let (mut moments, mut grid) = (StateMoments::new(bins), None);
    let mut densities = (detail == Detail::Full).then(|| Densities::new(bins));
    let (mut cells, mut missing, mut done, mut warnings) = (0, 0, 0.0, Vec::new());

    for runs in std::iter::once(Ok(first)).chain(pairs) {
        let runs = runs?;
        warnings.extend([runs.run.warnings(), runs.reference.warnings()].concat());
        ensure!(
            runs.run.bins() == bins,
            "{} has other bins than the files before it",
            runs.run.path().display()
        );
        let mut grid = GridSums::for_file(&mut grid, runs.layout()?, bins);
        runs.for_each(|records| {
            moments.add(&records.state, &records);
            densities.iter_mut().for_each(|densities| densities.add(&records.state, &records.next));
            grid.iter_mut().for_each(|grid| grid.add(&records.state, &records));
            cells += records.len();
            missing += records.left_out.missing;
            done += (records.len() + records.left_out.missing) as f64
                / runs.run.grid().cell_count() as f64;
            progress(done / run.len() as f64);
            Ok(())
        })?;
    }
    ensure!(cells > 0, "no cell has all its values in both runs");

    let significant = moments.0.iter().enumerate().filter(|(_, moments)| moments.is_significant());
    let name = |path: &PathBuf| path.display().to_string();
    Ok(Comparison {
        files: run.iter().map(name).zip(reference.iter().map(name)).collect(),
        cells,
        missing,
        outputs: significant
            .map(|(column, moments)| NamedFit {
                name: Bins::name(column),
                unit: Bins::unit(column),
                fit: moments.fit(),
            })
            .collect(),
        grid: grid.map(GridSums::scores),
        warnings,
        bins,
        moments,
        densities,
    })
}
