//! The whole emulator as a TorchScript module, in physical units.

use tch::{CModule, Kind, Tensor};

use super::network::{self, Weights, to_tensor};
use crate::Error;
use crate::cell::State;
use crate::emulator::Scaling;
use crate::model::Model;
use crate::program::{Operation, Operator, Program};
use crate::real::Real;
use crate::species::{Bins, N_MET};
use crate::step::NEGLIGIBLE;

/// The columns that the module takes: meteorology, state and the step length.
pub fn n_inputs(bins: Bins) -> usize {
    N_MET + bins.n_state() + 1
}

/// The columns that the module gives: the state, the doubt, and the transfers `[from][to]`.
pub fn n_results(bins: Bins) -> usize {
    bins.n_state() + 1 + bins.count() * bins.count()
}

/// Traces a model to a module from `[cells, n_inputs]` to `[cells, n_results]`.
pub fn trace(model: &Model) -> Result<CModule, Error> {
    let bins = model.card().bins;
    let (architecture, error_limit) = model.architecture_and_error_limit();
    let program =
        Program::record(bins, Some(&Scaling::of(model)), n_inputs(bins), |inputs, network| {
            let counted = |&amount: &_| {
                Real::select(Real::above(amount, Real::of(NEGLIGIBLE)), amount, Real::of(0.0))
            };
            let met = std::array::from_fn(|index| inputs[index]).into();
            let mut state = State::from_columns(bins, inputs[N_MET..].iter().map(counted));
            let advance = network.advance(&met, &mut state, inputs[inputs.len() - 1]);
            let shares =
                advance.transfer.shares[..bins.count()].iter().flat_map(|row| &row[..bins.count()]);
            state.columns().chain([advance.doubt(error_limit)]).chain(shares.copied()).collect()
        });
    let weights: Weights =
        model.tensors().iter().map(|(name, array)| (name.clone(), to_tensor(array))).collect();
    let predict = |features: Tensor| network::predict(architecture, &weights, &features);
    let constant = |operation: &Operation| match operation.operator {
        Operator::Constant(bits) => Some(f32::from_bits(bits)),
        _ => None,
    };
    // One table, tied to the input: LibTorch compares each constant tensor with every other, which
    // takes minutes for this many.
    let table = Tensor::from_slice(&Vec::from_iter(program.operations.iter().filter_map(constant)));
    trace_columns(n_inputs(bins), |input| replay(&program, &table.type_as(input), input, &predict))
}

/// Traces a function of one `[cells, columns]` tensor.
pub fn trace_columns(
    columns: usize,
    mut function: impl FnMut(&Tensor) -> Tensor,
) -> Result<CModule, Error> {
    let example = Tensor::ones([2, columns as i64], (Kind::Float, tch::Device::Cpu));
    let mut forward = |inputs: &[Tensor]| vec![function(&inputs[0])];
    Ok(tch::no_grad(|| CModule::create_by_tracing("Aimaci", "forward", &[example], &mut forward))?)
}

/// Runs a program on one tensor of cells for each value.
fn replay(
    program: &Program,
    constants: &Tensor,
    input: &Tensor,
    predict: &impl Fn(Tensor) -> Tensor,
) -> Tensor {
    let mut constants = constants.unbind(0).into_iter();
    let mut values: Vec<Tensor> = Vec::with_capacity(program.operations.len());
    let inputs = input.tr().contiguous().unbind(0);
    let stack = |values: &[Tensor], nodes: &[usize], dimension| {
        let rows: Vec<_> = nodes.iter().map(|&node| values[node].expand_as(&inputs[0])).collect();
        Tensor::stack(&rows, dimension)
    };
    let mut predicted = Vec::new();
    for (node, operation) in program.operations.iter().enumerate() {
        if node == program.before_network {
            predicted = predict(stack(&values, &program.features, 0)).unbind(0);
        }
        let operand = |place: usize| &values[operation.operands()[place]];
        let value = match operation.operator {
            Operator::Constant(_) => constants.next().expect("one for each"),
            Operator::Input(index) => inputs[index].shallow_clone(),
            Operator::Predicted(index) => predicted[index].shallow_clone(),
            Operator::Detach => operand(0).shallow_clone(),
            Operator::Neg => operand(0).neg(),
            Operator::Sqrt => operand(0).sqrt(),
            Operator::Ln => operand(0).log(),
            Operator::Exp => operand(0).exp(),
            Operator::Not => operand(0).logical_not(),
            Operator::Add => operand(0) + operand(1),
            Operator::Sub => operand(0) - operand(1),
            Operator::Mul => operand(0) * operand(1),
            Operator::Div => operand(0) / operand(1),
            Operator::Min => operand(0).minimum(operand(1)),
            Operator::Max => operand(0).maximum(operand(1)),
            Operator::Below => operand(0).lt_tensor(operand(1)),
            Operator::And => operand(0).logical_and(operand(1)),
            Operator::Or => operand(0).logical_or(operand(1)),
            Operator::Fma => operand(2).addcmul(operand(0), operand(1)),
            Operator::Select => operand(1).where_self(operand(0), operand(2)),
        };
        values.push(value);
    }
    stack(&values, &program.results, 0).tr().contiguous()
}
