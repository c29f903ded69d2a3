//! The shells of the bulk.

// These were chosen on random inputs and the corners of the default ranges, for the fewest shells
// that keep decay times within about 1 % of a converged grid's.

/// The depth to resolve, as shares of the reacto-diffusive length and of the surface layers' depth.
const FINEST: [f64; 2] = [0.2, 0.02];
/// Shells in each factor e of depth below that.
const SURFACE_DENSITY: f64 = 1.3;
/// Further ones for a reaction front, and the share of the radius at which they begin.
const FRONT_DENSITY: (f64, f64) = (1.8, 0.005);
/// Further ones spread evenly.
const EVEN_SHELLS: f64 = 8.0;

/// How the bulk is cut into shells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shells {
    /// Thinner towards the surface, where the first resolves the reacto-diffusive length. The
    /// number multiplies the count of shells.
    Refined(f64),
    /// This many of equal thickness, as in published codes. They do not converge for fast reactions.
    Equal(usize),
}

/// Depths below the surface layer, in cm.
pub(super) struct Grid {
    /// The outer face of each shell, and then the centre of the particle.
    pub faces: Vec<f64>,
    /// Where each shell's concentration holds.
    pub nodes: Vec<f64>,
}

impl Grid {
    /// Faces and nodes alternate at even steps of one smooth map. On geometric grids that is far
    /// more accurate than nodes midway between the faces.
    pub fn new(shells: Shells, radius: f64, reaction_depth: f64, surface_depth: f64) -> Grid {
        let depths: Vec<f64> = match shells {
            Shells::Equal(count) => {
                (0..=2 * count).map(|half| radius * half as f64 / (2 * count) as f64).collect()
            }
            Shells::Refined(refinement) => {
                let finest = (FINEST[0] * reaction_depth + FINEST[1] * surface_depth).min(radius);
                let map = Map {
                    radius,
                    layers: [
                        (SURFACE_DENSITY, finest),
                        (FRONT_DENSITY.0, FRONT_DENSITY.1 * radius),
                    ],
                };
                let total = map.shells_above(radius).0;
                let halves = 2 * (refinement * total).ceil() as usize;
                let mut depth = 0.0;
                let inner = (0..halves).map(|half| {
                    depth = map.depth_below(total * half as f64 / halves as f64, depth);
                    depth
                });
                inner.chain([radius]).collect()
            }
        };
        let every_other = |first| depths[first..].iter().copied().step_by(2).collect();
        Grid { faces: every_other(0), nodes: every_other(1) }
    }
}

/// The number of shells above each depth.
struct Map {
    radius: f64,
    /// Below each depth, this many more shells in each factor e of depth.
    layers: [(f64, f64); 2],
}

impl Map {
    /// The count, and its derivative.
    fn shells_above(&self, depth: f64) -> (f64, f64) {
        let even = EVEN_SHELLS / self.radius;
        self.layers.iter().fold((even * depth, even), |(count, slope), &(density, start)| {
            (count + density * (depth / start).ln_1p(), slope + density / (depth + start))
        })
    }

    /// Newton's method, which rises to the answer from a shallower depth since the map is concave.
    fn depth_below(&self, shells: f64, mut depth: f64) -> f64 {
        loop {
            let (count, slope) = self.shells_above(depth);
            depth += (shells - count) / slope;
            if shells - count < 1e-3 {
                return depth;
            }
        }
    }
}
