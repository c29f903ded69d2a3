//! Generic code, recorded as a straight list of operations.
//!
//! The emulator is written once. Recording it lets training differentiate it and LibTorch trace it.

mod symbol;

use std::cell::RefCell;
use std::collections::HashMap;

pub use symbol::{Condition, Symbol};

use crate::cell::{Meteorology, State};
use crate::emulator::{Advance, Features, N_OUTPUTS, Network, Outputs, Scaling, Workspace};
use crate::species::Bins;

/// The position of an operation in a [`Program`], which also stands for its value.
pub type Node = usize;

/// What an operation does with its operands, in the order of the [`Real`](crate::real::Real) methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Operator {
    /// The caller's input with this number.
    Input(usize),
    /// The network's output with this number, counted bin by bin.
    Predicted(usize),
    /// The `f32` with these bits.
    Constant(u32),
    /// The operand, through which no gradient flows.
    Detach,
    Neg,
    Sqrt,
    Ln,
    Exp,
    Not,
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    Below,
    And,
    Or,
    Fma,
    Select,
}

/// An operator and the earlier values that it works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    /// What is done.
    pub operator: Operator,
    arity: usize,
    operands: [Node; 3],
}

impl Operation {
    /// The values that it works on.
    pub fn operands(&self) -> &[Node] {
        &self.operands[..self.arity]
    }
}

/// Operations in the order in which they run, with one call of the network among them.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// No two are the same, and all are needed.
    pub operations: Vec<Operation>,
    /// What the network is given: the air's features, then each bin's.
    pub features: Vec<Node>,
    /// How many operations run before the network.
    pub before_network: usize,
    /// What the recorded code returned.
    pub results: Vec<Node>,
}

thread_local! {
    /// The program being recorded, and where each of its operations stands.
    static RECORDING: RefCell<(Program, HashMap<Operation, Node>)> = RefCell::default();
}

fn append(operator: Operator, operands: &[Node]) -> Node {
    let mut operation = Operation { operator, arity: operands.len(), operands: [0; 3] };
    operation.operands[..operands.len()].copy_from_slice(operands);
    RECORDING.with_borrow_mut(|(program, known)| {
        *known.entry(operation).or_insert_with(|| {
            program.operations.push(operation);
            program.operations.len() - 1
        })
    })
}

/// Stands for the network while code is recorded.
pub struct RecordedNetwork<'a> {
    bins: Bins,
    scaling: Option<&'a Scaling>,
}

impl RecordedNetwork<'_> {
    /// Records the emulator's step around this network, as [`Workspace::advance`] takes it.
    #[inline(never)]
    pub fn advance(
        &mut self,
        met: &Meteorology<Symbol>,
        state: &mut State<Symbol>,
        dt: Symbol,
    ) -> Advance<Symbol> {
        Workspace::new(self.bins).advance(self, met, state, dt)
    }
}

impl Network<Symbol> for RecordedNetwork<'_> {
    fn predict(
        &mut self,
        features: &mut Features<Symbol>,
        outputs: &mut Outputs<Symbol>,
    ) -> Symbol {
        let n_bins = self.bins.count();
        let novelty = self.scaling.map_or(Symbol::ZERO, |scaling| scaling.apply(features));
        let symbols = features.air.iter().chain(features.bins[..n_bins].as_flattened());
        let nodes = symbols.map(|symbol| symbol.node()).collect();
        RECORDING.with_borrow_mut(|(program, _)| {
            (program.features, program.before_network) = (nodes, program.operations.len());
        });
        for (index, output) in
            outputs.as_flattened_mut()[..n_bins * N_OUTPUTS].iter_mut().enumerate()
        {
            *output = Symbol::leaf(Operator::Predicted(index));
        }
        novelty
    }
}

impl Program {
    /// Records `code`, which gets its inputs and a network and returns its results. Without
    /// `scaling`, the features stay as they are.
    pub fn record(
        bins: Bins,
        scaling: Option<&Scaling>,
        n_inputs: usize,
        code: impl FnOnce(&[Symbol], &mut RecordedNetwork) -> Vec<Symbol>,
    ) -> Program {
        RECORDING.take();
        let inputs: Vec<_> =
            (0..n_inputs).map(|index| Symbol::leaf(Operator::Input(index))).collect();
        let results = code(&inputs, &mut RecordedNetwork { bins, scaling });
        let results = results.into_iter().map(Symbol::node).collect();
        Program { results, ..RECORDING.take().0 }.without_dead_code()
    }

    /// For each node, the last operation that uses it. The network counts as the first operation
    /// after it, and results are used after all.
    pub fn last_uses(&self) -> Vec<usize> {
        let mut last = vec![0; self.operations.len()];
        self.features.iter().for_each(|&node| last[node] = self.before_network);
        for (user, operation) in self.operations.iter().enumerate() {
            operation.operands().iter().for_each(|&node| last[node] = last[node].max(user));
        }
        self.results.iter().for_each(|&node| last[node] = usize::MAX);
        last
    }

    fn without_dead_code(mut self) -> Program {
        let mut needed = vec![false; self.operations.len()];
        self.features.iter().chain(&self.results).for_each(|&node| needed[node] = true);
        for (node, operation) in self.operations.iter().enumerate().rev() {
            if needed[node] {
                operation.operands().iter().for_each(|&operand| needed[operand] = true);
            }
        }
        let mut kept = Vec::new();
        let mut renumbered = vec![0; needed.len()];
        for (node, mut operation) in
            self.operations.into_iter().enumerate().filter(|(node, _)| needed[*node])
        {
            operation.operands[..operation.arity]
                .iter_mut()
                .for_each(|operand| *operand = renumbered[*operand]);
            renumbered[node] = kept.len();
            kept.push(operation);
        }
        self.features
            .iter_mut()
            .chain(&mut self.results)
            .for_each(|node| *node = renumbered[*node]);
        let before_network = needed[..self.before_network].iter().filter(|&&needed| needed).count();
        Program { operations: kept, before_network, ..self }
    }
}
