//! The fused kernel: first guess, features, network, budget head, dynamics and screen.
//!
//! A thread takes a cell through the recorded [`Program`]. Only the network is written out here, as it
//! is for each engine.

use std::f32::consts::{LN_2, LOG2_E};

use super::network::Network;
use super::order::{self, Task};
use super::parking::{self, Action, Place, Plan};
use super::ptx::{Ptx, Value, WARP, emit, value};
use super::rows::Rows;
use crate::Error;
use crate::cuda::Tuning;
use crate::model::Model;
use crate::program::{Node, Operator, Program};

/// Registers in a multiprocessor, and the most for a thread, on every GPU since 2014.
const REGISTER_FILE: usize = 65_536;
const MOST_REGISTERS: usize = 255;

/// The kernel `emulate(from, to, weights)`, and what a launch of it needs.
pub struct Emulate {
    pub text: String,
    pub weights: Vec<f32>,
    /// Threads, and so cells, in a block. Launches cover whole blocks.
    pub block: usize,
    pub shared_bytes: usize,
}

impl Emulate {
    /// For a GPU that gives a block at most `shared_limit` bytes of shared memory.
    pub fn new(model: &Model, shared_limit: usize, tuning: &Tuning) -> Result<Emulate, Error> {
        let shared_limit = shared_limit.min(tuning.shared_kib << 10);
        let registers = MOST_REGISTERS.min(REGISTER_FILE / (tuning.warps * WARP));
        let network = Network::new(model, registers, shared_limit, tuning)?;
        let (rows, block) = (Rows(model.card().bins), network.block());
        let program = rows.program(model);
        let slot_bytes = block * size_of::<f32>();
        let registers = registers - tuning.spare_registers;
        let plan =
            parking::plan(&program, &order::tasks(&program), registers, shared_limit / slot_bytes);

        let mut ptx = Ptx::default();
        let [from, to, weights] = ["from", "to", "weights"].map(|name| ptx.address_parameter(name));
        let cell = ptx.thread_number();
        let [from, to] = [from, to].map(|start| rows.address(&mut ptx, start, cell));
        let [pool, thread] = ["pool", "%tid.x"].map(|name| value!(ptx, "mov.u32 {name}"));
        let shared = value!(ptx, "mad.lo.u32 {thread}, 4, {pool}");
        // Adding a zero that the compiler cannot see keeps it from moving the array back into registers.
        let (own, zero) = (value!(ptx, "mov.u32 own"), value!(ptx, "mov.u32 %ctaid.y"));
        let local = value!(ptx, "mad.lo.u32 {zero}, 16, {own}");

        let values = program.operations.iter().map(|operation| match operation.operator {
            Operator::Constant(bits) => Value::Single(f32::from_bits(bits)),
            _ => Value::Single(f32::NAN),
        });
        let values = values.collect();
        let (program, plan, network) = (&program, &plan, &network);
        let mut thread = Thread { ptx, program, plan, network, values, from, shared, local };
        for (time, &action) in plan.actions.iter().enumerate() {
            match action {
                Action::Park(node) => thread.park(node),
                Action::Fetch(node) => thread.fetch(node),
                Action::Do(Task::Compute(node)) => thread.compute(node),
                Action::Do(Task::Feature(index)) => {
                    let feature = thread.values[program.features[index]];
                    let offset = network.feature_offset(index);
                    emit!(thread.ptx, "st.local.f32 [{local}+{offset}], {feature}");
                }
                Action::Do(Task::Network) => network.emit(&mut thread.ptx, local, weights),
                Action::Do(Task::Result(row)) => {
                    let result = thread.values[program.results[row]];
                    emit!(thread.ptx, "st.global.f32 [{to}+{}], {result}", Rows::offset(row));
                }
            }
            if (time + 1) % tuning.convoy == 0 {
                emit!(thread.ptx, "bar.sync 0");
            }
        }
        let local_bytes = network.local_bytes() + plan.local_slots * size_of::<f32>();
        Ok(Emulate {
            text: thread.ptx.finish("emulate", block, local_bytes),
            weights: network.weights().to_vec(),
            block,
            shared_bytes: network.shared_bytes().max(plan.shared_slots * slot_bytes),
        })
    }
}

/// A thread on its way through the program.
struct Thread<'a> {
    ptx: Ptx,
    program: &'a Program,
    plan: &'a Plan,
    network: &'a Network,
    /// Where each value last was, or NaN until it has been computed.
    values: Vec<Value>,
    /// The addresses of its input rows, of its first slot in shared memory and of its local memory.
    from: Value,
    shared: Value,
    local: Value,
}

impl Thread<'_> {
    /// The state space and the address of a parked value.
    fn place(&self, node: Node) -> (&'static str, String) {
        match self.plan.places[node].expect("a place for each parked value") {
            Place::Shared(slot) => (
                "volatile.shared",
                format!("[{}+{}]", self.shared, 4 * slot * self.network.block()),
            ),
            Place::Local(slot) => {
                ("local", format!("[{}+{}]", self.local, self.network.local_bytes() + 4 * slot))
            }
        }
    }

    fn park(&mut self, node: Node) {
        let (space, address) = self.place(node);
        emit!(self.ptx, "st.{space}.f32 {address}, {}", self.values[node]);
    }

    fn fetch(&mut self, node: Node) {
        let (space, address) = match self.program.operations[node].operator {
            Operator::Input(row) => ("global", format!("[{}+{}]", self.from, Rows::offset(row))),
            Operator::Predicted(index) => {
                ("local", format!("[{}+{}]", self.local, self.network.output_offset(index)))
            }
            _ => self.place(node),
        };
        self.values[node] = value!(self.ptx, "ld.{space}.f32 {address}");
    }

    /// Subnormals are flushed and nothing is fused unasked, as on the native engine.
    fn compute(&mut self, node: Node) {
        let (ptx, operation) = (&mut self.ptx, &self.program.operations[node]);
        let operands = operation.operands();
        let [a, b, c] = [0, 1, 2].map(|place| self.values[operands[place % operands.len()]]);
        self.values[node] = match operation.operator {
            Operator::Input(_) | Operator::Predicted(_) | Operator::Constant(_) => {
                unreachable!("given values are fetched")
            }
            Operator::Detach => a,
            Operator::Neg => value!(ptx, "neg.ftz.f32 {a}"),
            Operator::Sqrt => value!(ptx, "sqrt.approx.ftz.f32 {a}"),
            Operator::Ln => {
                let binary = value!(ptx, "lg2.approx.ftz.f32 {a}");
                value!(ptx, "mul.rn.ftz.f32 {binary}, {}", Value::Single(LN_2))
            }
            Operator::Exp => {
                let binary = value!(ptx, "mul.rn.ftz.f32 {a}, {}", Value::Single(LOG2_E));
                value!(ptx, "ex2.approx.ftz.f32 {binary}")
            }
            Operator::Div => {
                let reciprocal = value!(ptx, "rcp.approx.ftz.f32 {b}");
                value!(ptx, "mul.rn.ftz.f32 {a}, {reciprocal}")
            }
            Operator::Add => value!(ptx, "add.rn.ftz.f32 {a}, {b}"),
            Operator::Sub => value!(ptx, "sub.rn.ftz.f32 {a}, {b}"),
            Operator::Mul => value!(ptx, "mul.rn.ftz.f32 {a}, {b}"),
            Operator::Fma => value!(ptx, "fma.rn.ftz.f32 {a}, {b}, {c}"),
            Operator::Min => value!(ptx, "min.ftz.f32 {a}, {b}"),
            Operator::Max => value!(ptx, "max.ftz.f32 {a}, {b}"),
            Operator::Below => value!(ptx, "setp.lt.ftz.f32 {a}, {b}"),
            Operator::Not => value!(ptx, "not.pred {a}"),
            Operator::And => value!(ptx, "and.pred {a}, {b}"),
            Operator::Or => value!(ptx, "or.pred {a}, {b}"),
            Operator::Select => value!(ptx, "selp.f32 {b}, {c}, {a}"),
        };
    }
}
