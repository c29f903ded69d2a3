//! CO in one well-mixed layer on the sphere:
//!
//! `∂c/∂t = -u·∇c + K ∇²c + S - (c - background) / lifetime`
//!
//! Finite volumes, split by direction, with van Leer's monotonised central slopes. Advection has the
//! form that keeps a uniform mixing ratio uniform, since air that converges at the ground leaves the
//! layer at its top. Air beyond the grid holds the background.

use anyhow::{Result, ensure};
use fearless_simd::{Level, dispatch};

use crate::grid::{EARTH_RADIUS, Grid};

/// In seconds.
pub const DAY: f64 = 86_400.0;
/// A slope reaches this many cells beyond the edge.
const HALO: usize = 2;
const MOST_STEPS: f64 = 1e5;

/// The constants of the equation.
#[derive(Clone, Copy, Debug, PartialEq, clap::Args)]
#[command(next_help_heading = "Transport")]
pub struct Physics {
    /// The time in which CO returns to the background, mostly by venting from the layer
    #[arg(long, value_name = "DAYS", default_value_t = Physics::DEFAULT.lifetime)]
    pub lifetime: f64,
    /// Horizontal eddy diffusivity
    #[arg(long, value_name = "M2/S", default_value_t = Physics::DEFAULT.diffusivity)]
    pub diffusivity: f64,
    /// CO above the layer and beyond the grid
    #[arg(long, value_name = "PPB", default_value_t = Physics::DEFAULT.background)]
    pub background: f32,
}

impl Physics {
    /// For cities near the ground, on cells of about 50 km.
    pub const DEFAULT: Physics =
        Physics { lifetime: 0.5, diffusivity: 1e4, background: crate::BACKGROUND };
}

/// What one direction's sweep needs.
struct Direction {
    /// How far apart neighbours are stored.
    stride: usize,
    /// For each row, the distance between neighbours in m.
    spacing: Vec<f64>,
    /// For each row, the lengths of a cell's near and far faces over that through its centre.
    faces: Vec<[f32; 2]>,
    /// The Courant number at each cell's far face.
    courant: Vec<f32>,
}

/// The model, with its work space. Its arrays have a halo.
pub struct Transport {
    size: [usize; 2],
    physics: Physics,
    directions: [Direction; 2],
    /// CO above the background.
    excess: Vec<f32>,
    slopes: Vec<f32>,
    at_faces: Vec<f32>,
    next: Vec<f32>,
}

impl Transport {
    /// The model on a grid.
    pub fn new(grid: &Grid, physics: Physics) -> Result<Transport> {
        ensure!((0.01..=1e9).contains(&physics.lifetime), "the lifetime must be 0.01 to 1e9 days");
        ensure!(
            (0.0..=1e7).contains(&physics.diffusivity),
            "the diffusivity must be 0 to 1e7 m²/s"
        );
        ensure!(
            (0.0..=1e4).contains(&physics.background),
            "the background must be 0 to 10,000 ppb"
        );
        let [width, height] = grid.size.map(|size| size + 2 * HALO);
        let zeros = || vec![0.0; width * height];
        let cosine = |degrees: f64| degrees.to_radians().cos();
        let (latitudes, [across, up]) =
            (grid.centres(1), grid.step.map(|step| EARTH_RADIUS * step.to_radians()));
        let narrowing = |&lat: &f64| {
            [-0.5, 0.5].map(|side| (cosine(lat + side * grid.step[1]) / cosine(lat)) as f32)
        };
        let directions = [
            Direction {
                stride: 1,
                spacing: latitudes.iter().map(|&lat| across * cosine(lat)).collect(),
                faces: vec![[1.0; 2]; latitudes.len()],
                courant: zeros(),
            },
            Direction {
                stride: width,
                spacing: vec![up; latitudes.len()],
                faces: latitudes.iter().map(narrowing).collect(),
                courant: zeros(),
            },
        ];
        Ok(Transport {
            size: grid.size,
            physics,
            directions,
            excess: zeros(),
            slopes: zeros(),
            at_faces: zeros(),
            next: zeros(),
        })
    }

    /// Advances CO, in ppb, by some days under steady winds `[u, v]` in m/s and sources in ppb a day.
    pub fn advance(
        &mut self,
        co: &mut [f32],
        winds: [&[f32]; 2],
        sources: &[f32],
        days: f64,
    ) -> Result<()> {
        let steps = (days * DAY * self.fastest_exchange(winds)).ceil().max(1.0);
        ensure!(
            steps <= MOST_STEPS,
            "the winds or the diffusivity are too strong for so fine a grid"
        );
        let (seconds, lifetime) = (days * DAY / steps, self.physics.lifetime * DAY);
        self.set_courant_numbers(winds, seconds);
        // Sources and loss act exactly, for half a step on each side of the sweeps.
        let kept = (-0.5 * seconds / lifetime).exp() as f32;
        let gained = (-(-0.5 * seconds / lifetime).exp_m1() * self.physics.lifetime) as f32;

        let ([columns, _], background) = (self.size, self.physics.background);
        for (excess, co) in inner_rows(&mut self.excess, self.size).zip(co.chunks(columns)) {
            excess.iter_mut().zip(co).for_each(|(excess, co)| *excess = co - background);
        }
        let react = |model: &mut Transport| {
            for (excess, sources) in
                inner_rows(&mut model.excess, model.size).zip(sources.chunks(columns))
            {
                excess
                    .iter_mut()
                    .zip(sources)
                    .for_each(|(excess, source)| *excess = kept * *excess + gained * source);
            }
        };
        for step in 0..steps as usize {
            react(self);
            for axis in [step % 2, 1 - step % 2] {
                dispatch!(Level::new(), _ => self.sweep(axis, seconds));
            }
            react(self);
        }
        for (excess, co) in inner_rows(&mut self.excess, self.size).zip(co.chunks_mut(columns)) {
            excess.iter().zip(co).for_each(|(excess, co)| *co = excess + background);
        }
        Ok(())
    }

    /// The largest share of a cell that its two faces could replace in a second. Steps shorter than
    /// the inverse make no new extremes.
    fn fastest_exchange(&self, winds: [&[f32]; 2]) -> f64 {
        let rows = self
            .directions
            .iter()
            .zip(winds)
            .flat_map(|(direction, wind)| wind.chunks(self.size[0]).zip(&direction.spacing));
        let rate = |(wind, &spacing): (&[f32], &f64)| {
            let speed = wind.iter().fold(0.0f32, |fastest, speed| fastest.max(speed.abs()));
            2.0 * (f64::from(speed) + self.physics.diffusivity / spacing) / spacing
        };
        rows.map(rate).fold(0.0, f64::max)
    }

    fn set_courant_numbers(&mut self, winds: [&[f32]; 2], seconds: f64) {
        let [columns, rows] = self.size;
        for (axis, (direction, wind)) in self.directions.iter_mut().zip(winds).enumerate() {
            // A face lies before each cell, and after the last.
            let (right, up) = (1 - axis, axis);
            for row in 0..rows + up {
                let (before, after) = (row.saturating_sub(up), row.min(rows - 1));
                let scale = (0.5 * seconds / direction.spacing[after]) as f32;
                let first = (row + HALO) * (columns + 2 * HALO) + HALO - direction.stride;
                for column in 0..columns + right {
                    let sum = wind[before * columns + column.saturating_sub(right)]
                        + wind[after * columns + column.min(columns - 1)];
                    direction.courant[first + column] = scale * sum;
                }
            }
        }
    }

    /// Advection and diffusion along one axis. Each loop runs over plain slices, so that it vectorises.
    #[inline(always)]
    fn sweep(&mut self, axis: usize, seconds: f64) {
        let Direction { stride, spacing, faces, courant } = &self.directions[axis];
        let (stride, excess, columns) = (*stride, &self.excess, self.size[0]);
        let triples = excess.iter().zip(&excess[stride..]).zip(&excess[2 * stride..]);
        for (slope, ((before, here), after)) in self.slopes[stride..].iter_mut().zip(triples) {
            *slope = limited(here - before, after - here);
        }
        let sides = excess
            .iter()
            .zip(&self.slopes)
            .zip(excess[stride..].iter().zip(&self.slopes[stride..]));
        for ((face, &courant), ((here, slope), (after, next_slope))) in
            self.at_faces.iter_mut().zip(courant).zip(sides)
        {
            let (forward, backward) =
                (here + 0.5 * (1.0 - courant) * slope, after - 0.5 * (1.0 + courant) * next_slope);
            *face = if courant > 0.0 { forward } else { backward };
        }
        for (row, next) in inner_rows(&mut self.next, self.size).enumerate() {
            let first = (row + HALO) * (columns + 2 * HALO) + HALO;
            let mixing = (self.physics.diffusivity * seconds / spacing[row].powi(2)) as f32;
            let [near, far] = faces[row];
            let [before, here, after] =
                [first - stride, first, first + stride].map(|at| &excess[at..][..columns]);
            let [near_courant, far_courant] =
                [first - stride, first].map(|at| &courant[at..][..columns]);
            let [near_face, far_face] =
                [first - stride, first].map(|at| &self.at_faces[at..][..columns]);
            for (index, next) in next[..columns].iter_mut().enumerate() {
                let here = here[index];
                let from_near = near_courant[index] * (near_face[index] - here)
                    + mixing * (before[index] - here);
                let from_far =
                    far_courant[index] * (here - far_face[index]) + mixing * (after[index] - here);
                *next = here + near * from_near + far * from_far;
            }
        }
        std::mem::swap(&mut self.excess, &mut self.next);
    }
}

/// The rows of an array without its halo.
fn inner_rows(values: &mut [f32], [columns, rows]: [usize; 2]) -> impl Iterator<Item = &mut [f32]> {
    values
        .chunks_mut(columns + 2 * HALO)
        .skip(HALO)
        .take(rows)
        .map(move |row| &mut row[HALO..][..columns])
}

/// The central slope, cut so that it makes no new extreme.
#[inline(always)]
fn limited(behind: f32, ahead: f32) -> f32 {
    // Unlike `f32::min`, this is one instruction.
    let least = |one: f32, other: f32| if one < other { one } else { other };
    let size = least(2.0 * least(behind.abs(), ahead.abs()), 0.5 * (behind + ahead).abs());
    if behind * ahead > 0.0 { size.copysign(ahead) } else { 0.0 }
}
