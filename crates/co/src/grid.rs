//! A regular grid of longitude and latitude.

use std::str::FromStr;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

/// In metres.
pub const EARTH_RADIUS: f64 = 6.371e6;
const MOST_CELLS: f64 = 250_000.0;
/// In degrees. Finer or more poleward cells would need very short steps of transport.
const FINEST: f64 = 0.01;
const MOST_POLEWARD: f64 = 85.0;

/// A box, in degrees east and north.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Bounds {
    pub west: f64,
    pub east: f64,
    pub south: f64,
    pub north: f64,
}

impl Bounds {
    pub(crate) fn contains(&self, [lon, lat]: [f64; 2]) -> bool {
        (lon - self.west).rem_euclid(360.0) <= self.east - self.west
            && (self.south..=self.north).contains(&lat)
    }
}

impl FromStr for Bounds {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Bounds> {
        let numbers: Result<Vec<f64>, _> =
            text.split(',').map(|part| part.trim().parse()).collect();
        let Ok(&[west, east, south, north]) = numbers.as_deref() else {
            bail!("a box is written as WEST,EAST,SOUTH,NORTH in degrees");
        };
        ensure!(west <= east && south <= north, "west must not exceed east, nor south north");
        Ok(Bounds { west, east, south, north })
    }
}

/// Cells are numbered row by row from the south-west. Each pair is longitude, then latitude.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    /// The centre of the first cell, in degrees.
    pub origin: [f64; 2],
    /// The size of a cell, in degrees.
    pub step: [f64; 2],
    /// The numbers of columns and of rows.
    pub size: [usize; 2],
}

impl Grid {
    /// The grid whose outermost cells have their centres on the edges of a box.
    pub fn within(bounds: Bounds, step: [f64; 2]) -> Result<Grid> {
        let spans = [bounds.east - bounds.west, bounds.north - bounds.south];
        let size = [0, 1].map(|axis| ((spans[axis] / step[axis]).round() + 1.0) as usize);
        let grid = Grid { origin: [bounds.west, bounds.south], step, size };
        grid.check()?;
        Ok(grid)
    }

    /// The smallest grid with centres at multiples of `step`, as MERRA-2's are, that holds these
    /// places and a cell more on each side.
    pub(crate) fn around(places: &[[f64; 2]], step: [f64; 2]) -> Result<Grid> {
        let [[west, east], [south, north]] = [0, 1].map(|axis| {
            let multiples = || places.iter().map(|place| (place[axis] / step[axis] + 0.5).floor());
            let (low, high) =
                (multiples().fold(f64::MAX, f64::min), multiples().fold(f64::MIN, f64::max));
            [(low - 1.0) * step[axis], (high + 1.0) * step[axis]]
        });
        Grid::within(Bounds { west, east, south, north }, step)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let [columns, rows] = self.size;
        ensure!(
            self.step.iter().all(|step| (FINEST..=10.0).contains(step)),
            "a cell must measure {FINEST} to 10 degrees"
        );
        ensure!(
            (1.0..=MOST_CELLS).contains(&(columns as f64 * rows as f64)),
            "a grid of {rows} x {columns} cells is past the limit of {MOST_CELLS}"
        );
        let Bounds { west, east, south, north } = self.edges();
        ensure!(
            south >= -MOST_POLEWARD && north <= MOST_POLEWARD && east - west <= 360.0 + 1e-6,
            "the grid must lie within {MOST_POLEWARD} degrees of the equator, and span at most 360"
        );
        Ok(())
    }

    /// The number of cells.
    pub fn cells(&self) -> usize {
        self.size[0] * self.size[1]
    }

    /// The longitudes (axis 0) or latitudes (axis 1) of the centres.
    pub fn centres(&self, axis: usize) -> Vec<f64> {
        (0..self.size[axis])
            .map(|index| self.origin[axis] + index as f64 * self.step[axis])
            .collect()
    }

    /// The longitude and latitude of a cell's centre.
    pub fn centre(&self, cell: usize) -> [f64; 2] {
        let indices = [cell % self.size[0], cell / self.size[0]];
        [0, 1].map(|axis| self.origin[axis] + indices[axis] as f64 * self.step[axis])
    }

    /// The outer edges of the cells.
    pub fn edges(&self) -> Bounds {
        let [west, south] = [0, 1].map(|axis| self.origin[axis] - self.step[axis] / 2.0);
        let [width, height] = [0, 1].map(|axis| self.size[axis] as f64 * self.step[axis]);
        Bounds { west, east: west + width, south, north: south + height }
    }

    /// The cell that holds a place.
    pub fn cell_at(&self, [lon, lat]: [f64; 2]) -> Option<usize> {
        let edges = self.edges();
        let column = (lon - edges.west).rem_euclid(360.0) / self.step[0];
        let row = (lat - edges.south) / self.step[1];
        let inside = column < self.size[0] as f64 && (0.0..self.size[1] as f64).contains(&row);
        inside.then(|| row as usize * self.size[0] + column as usize)
    }
}

impl std::fmt::Display for Grid {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Grid { origin: [west, south], step: [width, height], size: [columns, rows] } = *self;
        let (west, south) = (west as f32, south as f32);
        write!(
            formatter,
            "{rows} x {columns} cells of {height}° x {width}° from {south}° N, {west}° E"
        )
    }
}

/// The straight distance between two places, in km. Correlations that are valid in space are valid
/// in it, which is not always so along the surface.
pub fn chord(one: [f64; 2], other: [f64; 2]) -> f64 {
    let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
    let narrowing = one[1].to_radians().cos() * other[1].to_radians().cos();
    2e-3 * EARTH_RADIUS
        * (haversine(one[1] - other[1]) + narrowing * haversine(one[0] - other[0])).sqrt()
}
