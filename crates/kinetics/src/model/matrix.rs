//! The band of the Jacobian, and its factors.
//!
//! A step can last 1e20 times as long as the exchange between two thin shells. A diagonal that held
//! both would round away the step's own term, and with it the conservation of Y. So what a layer
//! passes on is kept apart from the rest, and the elimination never subtracts it (the idea of
//! Grassmann, Taksar and Heyman 1985).

/// A value for X and one for Y.
pub(super) type Pair = [f64; 2];
/// Rows of X and Y.
type Block = [Pair; 2];

/// How the rates depend on one layer's amounts. The block on the diagonal is `own`, less the other two.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Column {
    pub own: Block,
    /// The diagonal of the block in the rows of the next layer inwards.
    pub inward: Pair,
    /// The same outwards.
    pub outward: Pair,
}

impl Column {
    /// `self + factor * other`.
    pub fn plus(&self, factor: f64, other: &Column) -> Column {
        let sum = |a: Pair, b: Pair| [a[0] + factor * b[0], a[1] + factor * b[1]];
        Column {
            own: [sum(self.own[0], other.own[0]), sum(self.own[1], other.own[1])],
            inward: sum(self.inward, other.inward),
            outward: sum(self.outward, other.outward),
        }
    }
}

/// For each layer, what its right-hand side and its neighbours' solutions add to its solution.
#[derive(Default)]
pub(super) struct Factors(Vec<Factor>);

struct Factor {
    inverse: Block,
    from_outer: Block,
    from_inner: Block,
}

impl Factors {
    pub fn update(&mut self, columns: &[Column]) {
        self.0.clear();
        // The share of what goes outwards that does not come back.
        let mut kept = [[0.0; 2]; 2];
        let mut from_outer = [0.0; 2];
        for (index, column) in columns.iter().enumerate() {
            let mut own = scaled(kept, column.outward);
            for (row, species) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                own[row][species] += column.own[row][species];
            }
            let [[a, b], [c, d]] = own;
            let (a, d) = (a - column.inward[0], d - column.inward[1]);
            let scale = 1.0 / (a * d - b * c);
            let inverse = [[d * scale, -b * scale], [-c * scale, a * scale]];
            let from_inner = columns.get(index + 1).map_or([0.0; 2], |inner| inner.outward);
            self.0.push(Factor {
                inverse,
                from_outer: scaled(inverse, from_outer),
                from_inner: scaled(inverse, from_inner),
            });
            let by_column = [[inverse[0][0], inverse[1][0]], [inverse[0][1], inverse[1][1]]];
            kept = own.map(|row| times(&by_column, row));
            from_outer = column.inward;
        }
    }

    pub fn solve(&self, values: &mut [Pair]) {
        let mut last = [0.0; 2];
        for (factor, value) in self.0.iter().zip(&mut *values) {
            let (own, passed) = (times(&factor.inverse, *value), times(&factor.from_outer, last));
            last = [own[0] + passed[0], own[1] + passed[1]];
            *value = last;
        }
        for (factor, value) in self.0.iter().zip(values).rev() {
            let passed = times(&factor.from_inner, last);
            last = [value[0] + passed[0], value[1] + passed[1]];
            *value = last;
        }
    }
}

fn times(block: &Block, values: Pair) -> Pair {
    block.map(|row| row[0] * values[0] + row[1] * values[1])
}

/// The block times the diagonal matrix of `-rates`.
fn scaled(block: Block, rates: Pair) -> Block {
    block.map(|row| [-row[0] * rates[0], -row[1] * rates[1]])
}
