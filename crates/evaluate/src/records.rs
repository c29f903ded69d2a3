//! Scores a scheme on records of single steps.

use aimaci::species::Bins;
use aimaci_records::{LeftOut, Records, Source, select_cells};
use anyhow::{Context, Result, bail, ensure};
use ndarray::Array2;
use serde::Serialize;

use crate::breakdown::{Breakdown, Group, Grouping};
use crate::closeness::{CloseCells, Closeness};
use crate::columns::{GridScores, GridSums};
use crate::density::Densities;
use crate::drift::{Budgets, Drift};
use crate::outputs::{Output, StateMoments, Summary, outputs};
use crate::present::Detail;
use crate::stepping::{Stepper, Tally};

/// The headline figures of one file, or of all together.
#[derive(Clone, Debug, Serialize)]
pub struct FileScores {
    /// The file, or how many there are.
    pub name: String,
    /// Cells that were not stepped.
    pub left_out: LeftOut,
    /// What became of the rest. Rejected and flagged cells are not scored.
    pub outcomes: Tally,
    /// The share of valid cells that the emulator did not advance.
    pub handed_over: f64,
    /// The scheme's scores.
    pub scheme: Summary,
    /// Those of returning the input unchanged.
    pub doing_nothing: Summary,
    /// The scheme's cells within 15 %.
    pub within_15_percent: Closeness,
    /// Those of returning the input unchanged.
    pub within_15_percent_doing_nothing: Closeness,
}

/// The scores of a scheme on a [`Source`].
#[derive(Serialize)]
pub struct RecordScores {
    /// Of all cells together.
    #[serde(flatten)]
    pub overall: FileScores,
    /// Of all cells together.
    pub outputs: Vec<Output>,
    /// The scheme's own change in each conserved family.
    pub drift: Vec<Drift>,
    /// Each file alone.
    pub by_file: Vec<FileScores>,
    /// Empty unless the files name regimes.
    pub by_regime: Vec<Group>,
    /// By relative humidity.
    pub by_humidity: Vec<Group>,
    /// By step length.
    pub by_step_length: Vec<Group>,
    /// Of the first gridded file, and any others of its shape.
    pub grid: Option<GridScores>,
    #[serde(skip)]
    pub(crate) bins: Bins,
    #[serde(skip)]
    pub(crate) moments: [StateMoments; 2],
    #[serde(skip)]
    pub(crate) densities: Option<Densities>,
}

/// What is summed for each file: for the scheme, and for doing nothing.
struct FileSums {
    left_out: LeftOut,
    tally: Tally,
    moments: [StateMoments; 2],
    close: [CloseCells; 2],
}

impl FileSums {
    fn new(bins: Bins) -> FileSums {
        let moments = [0, 1].map(|_| StateMoments::new(bins));
        FileSums {
            left_out: LeftOut::default(),
            tally: Tally::default(),
            moments,
            close: Default::default(),
        }
    }

    fn add(&mut self, estimate: &Array2<f32>, records: &Records) {
        for (side, estimate) in [estimate, &records.state].into_iter().enumerate() {
            self.moments[side].add(estimate, records);
            self.close[side].add(estimate, records);
        }
    }

    fn merge(&mut self, other: &FileSums) {
        self.left_out += other.left_out;
        self.tally += other.tally;
        for side in 0..2 {
            self.moments[side].merge(&other.moments[side]);
            self.close[side].merge(&other.close[side]);
        }
    }

    fn outputs(&self) -> Vec<Output> {
        outputs(&self.moments[0], &self.moments[1])
    }

    fn scores(&self, name: String) -> FileScores {
        let outputs = self.outputs();
        FileScores {
            name,
            left_out: self.left_out,
            outcomes: self.tally,
            handed_over: self.tally.handed_over(),
            scheme: Summary::of(outputs.iter().map(|output| output.scheme)),
            doing_nothing: Summary::of(outputs.iter().map(|output| output.doing_nothing)),
            within_15_percent: self.close[0].shares(),
            within_15_percent_doing_nothing: self.close[1].shares(),
        }
    }
}

/// Steps every record and scores the result. `progress` is told how many more cells are done.
pub fn score_records(
    stepper: &Stepper,
    source: &Source,
    detail: Detail,
    progress: impl Fn(usize),
) -> Result<RecordScores> {
    ensure!(!source.is_empty(), "the files hold no cells");
    let bins = source.bins();
    let (mut overall, mut by_file) = (FileSums::new(bins), Vec::new());
    let mut breakdowns =
        [Grouping::Regime(source.regimes()), Grouping::Humidity, Grouping::StepLength]
            .map(|grouping| Breakdown::new(grouping, bins));
    let mut densities = (detail == Detail::Full).then(|| Densities::new(bins));
    let (mut budgets, mut grid, mut first_fault) = (Budgets::default(), None, None);

    for (file, (path, _)) in source.files().iter().enumerate() {
        let (name, mut sums) = (path.display().to_string(), FileSums::new(bins));
        let mut grid = GridSums::for_file(&mut grid, source.layout(file)?, bins);
        source.for_each_in(file, |mut records| {
            let dt: Vec<f64> = records.dt.iter().map(|&dt| dt.into()).collect();
            let mut estimate = records.state.clone();
            let stepped = stepper
                .advance(&dt, records.met.view(), &mut estimate)
                .with_context(|| name.clone())?;
            sums.left_out += records.left_out;
            sums.tally += stepped.tally;
            first_fault = first_fault.take().or(stepped.first_rejected);
            progress(records.len() + records.left_out.total());
            if !stepped.unchanged.is_empty() {
                let advanced: Vec<usize> = (0..records.len())
                    .filter(|cell| stepped.unchanged.binary_search(cell).is_err())
                    .collect();
                (records, estimate) =
                    (records.select(&advanced), select_cells(estimate.view(), &advanced));
            }
            sums.add(&estimate, &records);
            budgets.add(records.state.view(), estimate.view());
            breakdowns.iter_mut().for_each(|breakdown| breakdown.add(&estimate, &records));
            densities.iter_mut().for_each(|densities| densities.add(&estimate, &records.next));
            grid.iter_mut().for_each(|grid| grid.add(&estimate, &records));
            Ok(())
        })?;
        overall.merge(&sums);
        by_file.push(sums.scores(name));
    }

    let name = match &by_file[..] {
        [only] => only.name.clone(),
        several => format!("{} files", several.len()),
    };
    if overall.tally.rejected == overall.tally.cells() {
        let reason = first_fault.map_or_else(
            || "all are unfinished or have missing values".to_owned(),
            |(_, fault)| fault,
        );
        bail!("{name}: none of the {} cells can be scored: {reason}", source.len());
    }
    let [by_regime, by_humidity, by_step_length] = breakdowns.map(|breakdown| breakdown.groups());
    Ok(RecordScores {
        overall: overall.scores(name),
        outputs: overall.outputs(),
        drift: budgets.drift(),
        by_file,
        by_regime,
        by_humidity,
        by_step_length,
        grid: grid.map(GridSums::scores),
        bins,
        moments: overall.moments,
        densities,
    })
}
