//! Columns, surface values and zonal means of gridded cells.

use aimaci::species::{Bins, N_GASES};
use aimaci_records::{Layout, Records};
use ndarray::{Array2, Array3, Axis};
use serde::Serialize;

use crate::moments::{Fit, Moments};
use crate::totals::{HEADLINE, total};

const MOST_BANDS: usize = 90;

/// How well the column amounts of one quantity match.
#[derive(Clone, Debug, Serialize)]
pub struct ColumnScore {
    /// A main species summed over bins, such as `sulfate`, or one bin, such as `so4_a01`.
    pub name: String,
    /// Over all columns and times. The RMSE is per m² where the state is per kg.
    #[serde(flatten)]
    pub fit: Fit,
    /// Over the columns at the last time.
    pub last_r2: f64,
    /// Of the time-mean value in the lowest level; for main species alone.
    pub surface: Option<Fit>,
}

/// The scores of a gridded file.
#[derive(Debug, Serialize)]
pub struct GridScores {
    /// The number of times.
    pub times: usize,
    /// Main species first, then each bin's.
    pub columns: Vec<ColumnScore>,
    #[serde(skip)]
    pub(crate) layout: Layout,
    /// Time-mean column amounts by main species and column.
    #[serde(skip)]
    pub(crate) maps: Pair<Array2<f64>>,
    /// Means by main species, level and band.
    #[serde(skip)]
    pub(crate) zonal_means: Pair<Array3<f64>>,
    /// The latitudes that the bands span; none if the bands are rows.
    #[serde(skip)]
    pub(crate) band_range: Option<(f64, f64)>,
}

/// The estimate, then the reference.
pub type Pair<T> = [T; 2];

/// Sums over the cells of a grid, which must come one time after another.
pub struct GridSums {
    pub layout: Layout,
    /// The band of each column.
    bands: Vec<usize>,
    band_range: Option<(f64, f64)>,
    /// The time that `amounts` and `weight` belong to.
    time: Option<usize>,
    times: usize,
    /// By state column and grid column.
    amounts: Pair<Array2<f32>>,
    /// Zero for a column that has had no cell at this time.
    weight: Vec<f32>,
    /// For the main species and then each state column: over all times, and at the last.
    moments: Vec<Pair<Moments>>,
    maps: Means,
    surface: Means,
    zonal: Means,
}

/// Weighted sums of each main species at a number of places.
struct Means {
    sums: Pair<Array2<f64>>,
    weight: Vec<f64>,
}

impl Means {
    fn new(places: usize) -> Means {
        Means {
            sums: [0, 1].map(|_| Array2::zeros((HEADLINE.len(), places))),
            weight: vec![0.0; places],
        }
    }

    /// Adds one cell of arrays that have a row for each main species.
    fn add(&mut self, place: usize, weight: f32, values: &Pair<Array2<f64>>, cell: usize) {
        self.weight[place] += f64::from(weight);
        for (sums, values) in self.sums.iter_mut().zip(values) {
            (0..HEADLINE.len())
                .for_each(|row| sums[[row, place]] += f64::from(weight) * values[[row, cell]]);
        }
    }

    fn means(&self) -> Pair<Array2<f64>> {
        self.sums.each_ref().map(|sums| sums / &ndarray::aview1(&self.weight))
    }

    fn fit(&self, row: usize) -> Fit {
        let weight: Vec<f32> = self.weight.iter().map(|&weight| weight as f32).collect();
        let [estimate, reference] = self
            .means()
            .map(|means| means.row(row).mapv(|mean| if mean.is_nan() { 0.0 } else { mean }));
        Moments::of(estimate.view(), reference.view(), &weight).fit()
    }
}

impl GridSums {
    pub fn new(layout: Layout, bins: Bins) -> GridSums {
        let (columns, band_count) = (layout.width * layout.height, layout.height.min(MOST_BANDS));
        let latitude = layout.latitude.as_deref().unwrap_or_default();
        let (south, north) = latitude
            .iter()
            .fold((90f64, -90f64), |(south, north), &at| (south.min(at), north.max(at)));
        // Bands are centred on the outermost latitudes, so that each row of a regular grid has its own.
        let margin = (north - south) / (band_count - 1) as f64 / 2.0;
        let band_range =
            (south < north && band_count > 1).then_some((south - margin, north + margin));
        let band = |column: usize| match band_range {
            Some((low, high)) => (((latitude[column] - low) / (high - low) * band_count as f64)
                as usize)
                .min(band_count - 1),
            None => column / layout.width * band_count / layout.height,
        };
        GridSums {
            bands: (0..columns).map(band).collect(),
            band_range,
            time: None,
            times: 0,
            amounts: [0, 1].map(|_| Array2::zeros((bins.n_state(), columns))),
            weight: vec![0.0; columns],
            moments: vec![Default::default(); HEADLINE.len() + bins.n_state()],
            maps: Means::new(columns),
            surface: Means::new(columns),
            zonal: Means::new(layout.levels * band_count),
            layout,
        }
    }

    /// Sums for the first gridded file, and those same sums for any later one of that shape.
    pub fn for_file(
        sums: &mut Option<GridSums>,
        layout: Option<Layout>,
        bins: Bins,
    ) -> Option<&mut GridSums> {
        let shape = |layout: &Layout| (layout.width, layout.height, layout.levels);
        let layout = layout?;
        let wanted = shape(&layout);
        let sums = sums.get_or_insert_with(|| GridSums::new(layout, bins));
        sums.end_time();
        (shape(&sums.layout) == wanted).then_some(sums)
    }

    /// Adds cells of one time.
    pub fn add(&mut self, estimate: &Array2<f32>, records: &Records) {
        let Some(first) = records.sites.first() else { return };
        if self.time != Some(first.time) {
            self.end_time();
            self.time = Some(first.time);
        }
        let states = [estimate, &records.next];
        for (amounts, state) in self.amounts.iter_mut().zip(states) {
            for (mut amounts, values) in amounts.rows_mut().into_iter().zip(state.rows()) {
                records
                    .sites
                    .iter()
                    .zip(values)
                    .for_each(|(site, value)| amounts[site.column] += value * site.air_mass as f32);
            }
        }
        let (totals, band_count) =
            (states.map(headline_totals), self.zonal.weight.len() / self.layout.levels);
        for (cell, (site, &weight)) in records.sites.iter().zip(&records.weight).enumerate() {
            self.weight[site.column] = weight;
            self.zonal.add(
                site.level * band_count + self.bands[site.column],
                weight,
                &totals,
                cell,
            );
            if site.level == 0 {
                self.surface.add(site.column, weight, &totals, cell);
            }
        }
    }

    fn end_time(&mut self) {
        if self.time.take().is_none() {
            return;
        }
        let totals = self.amounts.each_ref().map(headline_totals);
        let of_totals = (0..HEADLINE.len())
            .map(|row| Moments::of(totals[0].row(row), totals[1].row(row), &self.weight));
        let [estimate, reference] = &self.amounts;
        let of_bins = (0..estimate.nrows())
            .map(|row| Moments::of(estimate.row(row), reference.row(row), &self.weight));
        for ([all, last], now) in self.moments.iter_mut().zip(of_totals.chain(of_bins)) {
            all.merge(&now);
            *last = now;
        }
        for (column, &weight) in self.weight.iter().enumerate() {
            self.maps.add(column, weight, &totals, column);
        }
        self.times += 1;
        self.weight.fill(0.0);
        self.amounts.iter_mut().for_each(|amounts| amounts.fill(0.0));
    }

    pub fn scores(mut self) -> GridScores {
        self.end_time();
        let score = |(row, [all, last]): (usize, &Pair<Moments>)| {
            let (name, surface) = match row.checked_sub(HEADLINE.len()) {
                None => (HEADLINE[row].0.to_owned(), Some(self.surface.fit(row))),
                Some(column) if column < N_GASES => return None,
                Some(column) => (Bins::name(column), None),
            };
            all.is_significant().then(|| ColumnScore {
                name,
                fit: all.fit(),
                last_r2: last.fit().r2,
                surface,
            })
        };
        let sections =
            (HEADLINE.len(), self.layout.levels, self.zonal.weight.len() / self.layout.levels);
        GridScores {
            times: self.times,
            columns: self.moments.iter().enumerate().filter_map(score).collect(),
            maps: self.maps.means(),
            zonal_means: self.zonal.means().map(|means| {
                means.into_shape_clone(sections).expect("a mean for each level and band")
            }),
            band_range: self.band_range,
            layout: self.layout,
        }
    }
}

fn headline_totals(state: &Array2<f32>) -> Array2<f64> {
    let totals = HEADLINE.map(|(_, species)| total(state.view(), species));
    ndarray::stack(Axis(0), &totals.each_ref().map(|total| total.view()))
        .expect("totals of the same cells")
}
