//! Step error within groups of cells: by regime, humidity or step length.

use std::collections::BTreeMap;

use aimaci::physics::air::Air;
use aimaci::species::{Bins, N_GASES, N_PER_BIN};
use aimaci_records::Records;
use ndarray::Array2;
use serde::Serialize;

use crate::moments::NEGLIGIBLE;
use crate::outputs::median;
use crate::totals::HEADLINE;

/// The upper ends of the humidity classes, %. Salts dry below 35 and most dissolve by 80.
const HUMIDITY_CLASSES: [u8; 7] = [20, 35, 50, 65, 80, 90, 100];
/// The upper ends of the step-length classes, s.
const STEP_CLASSES: [f32; 9] = [15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1200.0, 3600.0, f32::MAX];

/// The step error within one group of cells.
#[derive(Clone, Debug, Serialize)]
pub struct Group {
    /// What the cells have in common.
    pub name: String,
    /// How many they are.
    pub cells: usize,
    /// The mean of what they are grouped by: humidity in %, or step length in s.
    #[serde(skip)]
    pub(crate) centre: f64,
    /// The median over outputs.
    pub step_error: f64,
    /// For each main species, with errors and changes summed over its bins.
    pub species: BTreeMap<&'static str, f64>,
}

/// What cells are grouped by.
#[derive(Clone, Copy)]
pub enum Grouping<'a> {
    Regime(&'a [String]),
    Humidity,
    StepLength,
}

pub struct Breakdown<'a> {
    grouping: Grouping<'a>,
    /// The last one takes the cells that belong to none.
    groups: Vec<Members>,
    /// By state column and group.
    sums: Array2<Sums>,
}

/// The number of cells, and the sum and range of what they are grouped by.
#[derive(Clone, Copy)]
struct Members {
    cells: usize,
    sum: f64,
    range: (f64, f64),
}

#[derive(Clone, Copy, Default)]
struct Sums {
    error: f64,
    change: f64,
    significant: bool,
}

impl<'a> Breakdown<'a> {
    pub fn new(grouping: Grouping<'a>, bins: Bins) -> Breakdown<'a> {
        let count = 1 + match grouping {
            Grouping::Regime(names) => names.len(),
            Grouping::Humidity => HUMIDITY_CLASSES.len(),
            Grouping::StepLength => STEP_CLASSES.len(),
        };
        let nobody = Members { cells: 0, sum: 0.0, range: (f64::INFINITY, 0.0) };
        Breakdown {
            grouping,
            groups: vec![nobody; count],
            sums: Array2::default((bins.n_state(), count)),
        }
    }

    pub fn add(&mut self, estimate: &Array2<f32>, records: &Records) {
        if matches!(self.grouping, Grouping::Regime([])) {
            return;
        }
        let mut join = |cell| {
            let (group, value) = self.grouping.classify(records, cell);
            let group = group.unwrap_or(self.groups.len() - 1);
            let Members { cells, sum, range } = self.groups[group];
            self.groups[group] = Members {
                cells: cells + 1,
                sum: sum + value,
                range: (range.0.min(value), range.1.max(value)),
            };
            group
        };
        let groups: Vec<usize> = (0..records.len()).map(&mut join).collect();
        for (column, mut sums) in self.sums.outer_iter_mut().enumerate() {
            let cells = ndarray::Zip::from(&groups).and(&records.weight).and(estimate.row(column));
            cells.and(records.state.row(column)).and(records.next.row(column)).for_each(
                |&group, &weight, estimate, before, &after| {
                    let sums = &mut sums[group];
                    sums.error += f64::from(weight * (estimate - after).abs());
                    sums.change += f64::from(weight * (after - before).abs());
                    sums.significant |= f64::from(after) > NEGLIGIBLE;
                },
            );
        }
    }

    /// The groups that have cells.
    pub fn groups(&self) -> Vec<Group> {
        let group = |(index, members): (usize, &Members)| {
            let sums = self.sums.column(index);
            let scored = sums.iter().filter(|sums| sums.significant && sums.change > 0.0);
            let over_bins = |species: usize| {
                let bins = sums.iter().skip(N_GASES + species).step_by(N_PER_BIN);
                bins.clone().map(|sums| sums.error).sum::<f64>()
                    / bins.map(|sums| sums.change).sum::<f64>()
            };
            Group {
                name: self.grouping.name(index, members.range),
                cells: members.cells,
                centre: members.sum / members.cells as f64,
                step_error: median(scored.map(|sums| sums.error / sums.change).collect()),
                species: HEADLINE.map(|(name, species)| (name, over_bins(species))).into(),
            }
        };
        self.groups[..self.groups.len() - 1]
            .iter()
            .enumerate()
            .filter(|(_, members)| members.cells > 0)
            .map(group)
            .collect()
    }
}

impl Grouping<'_> {
    /// A cell's group, and the value that puts it there.
    fn classify(self, records: &Records, cell: usize) -> (Option<usize>, f64) {
        match self {
            Grouping::Regime(_) => (records.regime[cell].map(usize::from), 0.0),
            Grouping::Humidity => {
                let weather = std::array::from_fn(|row| f64::from(records.met[[row, cell]])).into();
                let percent = 100.0 * Air::<f64>::new(&weather).relative_humidity;
                (HUMIDITY_CLASSES.iter().position(|&end| percent <= end.into()), percent)
            }
            Grouping::StepLength => (
                STEP_CLASSES.iter().position(|&end| records.dt[cell] <= end),
                records.dt[cell].into(),
            ),
        }
    }

    fn name(self, group: usize, (low, high): (f64, f64)) -> String {
        match self {
            Grouping::Regime(names) => names[group].clone(),
            Grouping::Humidity => {
                let start = group.checked_sub(1).map_or(0, |lower| HUMIDITY_CLASSES[lower]);
                format!("{start}-{} %", HUMIDITY_CLASSES[group])
            }
            Grouping::StepLength if low == high => format!("{} s", low as f32),
            Grouping::StepLength => format!("{low:.0}-{high:.0} s"),
        }
    }
}
