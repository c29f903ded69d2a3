//! Runs a recorded program on SIMD vectors, and differentiates its result by the network's outputs.
//!
//! The physics is tens of thousands of small operations. LibTorch would spend far longer on
//! dispatching them than this takes to do them.

use aimaci::native::{InstructionSet, Kernel, Vector};
use aimaci::program::{Operator, Program};

/// Cells at a time: a multiple of every vector width.
pub const CHUNK: usize = 64;

/// One value of each cell in a chunk. Conditions are 0 or 1.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Values(pub [f32; CHUNK]);

pub const ZEROS: Values = Values([0.0; CHUNK]);

#[derive(Clone, Copy)]
struct Instruction {
    operator: Operator,
    operands: [usize; 3],
    result: usize,
    /// Whether each operand depends on the network's outputs.
    active: [bool; 3],
}

pub struct Tape {
    before_network: Vec<Instruction>,
    after_network: Vec<Instruction>,
    /// Those after the network that pass a gradient on, last first.
    backward: Vec<Instruction>,
    features: Vec<usize>,
    /// What is computed before the network and needed after it.
    carried: Vec<usize>,
    result: usize,
    slots: Vec<Values>,
    gradients: Vec<Values>,
}

impl Tape {
    /// Gives each value a slot. Before the network, slots are used again so that they stay in cache;
    /// after it, the backward pass needs them all.
    pub fn new(program: &Program) -> Tape {
        let (split, last_uses) = (program.before_network, program.last_uses());
        let (mut slot_of, mut is_active) = (Vec::new(), Vec::new());
        let (mut instructions, mut carried, mut constants) = (Vec::new(), Vec::new(), Vec::new());
        let (mut free, mut n_slots, mut n_before) = (Vec::new(), 0, 0);
        let is_constant =
            |node: usize| matches!(program.operations[node].operator, Operator::Constant(_));
        for (node, operation) in program.operations.iter().enumerate() {
            let result = (!is_constant(node)).then(|| free.pop()).flatten().unwrap_or_else(|| {
                n_slots += 1;
                n_slots - 1
            });
            let mut instruction = Instruction {
                operator: operation.operator,
                operands: [result; 3],
                result,
                active: [false; 3],
            };
            for (place, &operand) in operation.operands().iter().enumerate() {
                (instruction.operands[place], instruction.active[place]) =
                    (slot_of[operand], is_active[operand]);
                let repeated = operation.operands()[..place].contains(&operand);
                if node < split && last_uses[operand] == node && !repeated && !is_constant(operand)
                {
                    free.push(slot_of[operand]);
                }
            }
            slot_of.push(result);
            is_active.push(match operation.operator {
                Operator::Predicted(_) => true,
                Operator::Detach | Operator::Below => false,
                _ => instruction.active.contains(&true),
            });
            if let Operator::Constant(bits) = operation.operator {
                constants.push((result, f32::from_bits(bits)));
                continue;
            }
            instructions.push((instruction, is_active[node]));
            if node < split {
                n_before += 1;
                carried.extend((last_uses[node] >= split).then_some(result));
            }
        }
        let mut slots = vec![ZEROS; n_slots];
        constants.into_iter().for_each(|(slot, value)| slots[slot].0.fill(value));
        let (before, after) = instructions.split_at(n_before);
        Tape {
            before_network: before.iter().map(|(instruction, _)| *instruction).collect(),
            after_network: after.iter().map(|(instruction, _)| *instruction).collect(),
            backward: after
                .iter()
                .rev()
                .filter_map(|&(instruction, active)| active.then_some(instruction))
                .collect(),
            features: program.features.iter().map(|&node| slot_of[node]).collect(),
            carried,
            result: slot_of[program.results[0]],
            gradients: vec![ZEROS; n_slots],
            slots,
        }
    }

    /// Runs up to the network, and returns what [`finish`](Tape::finish) needs of it.
    pub fn begin(&mut self, inputs: &[Values]) -> Vec<Values> {
        InstructionSet::best().run(Forward {
            instructions: &self.before_network,
            slots: &mut self.slots,
            inputs,
            predicted: &[],
        });
        self.carried.iter().map(|&slot| self.slots[slot]).collect()
    }

    /// The features of the chunk that was last begun.
    pub fn features(&self) -> impl Iterator<Item = &Values> {
        self.features.iter().map(|&slot| &self.slots[slot])
    }

    /// Runs from the network's outputs to the result.
    pub fn finish(&mut self, carried: &[Values], predicted: &[Values]) -> Values {
        self.carried.iter().zip(carried).for_each(|(&slot, values)| self.slots[slot] = *values);
        InstructionSet::best().run(Forward {
            instructions: &self.after_network,
            slots: &mut self.slots,
            inputs: &[],
            predicted,
        });
        self.slots[self.result]
    }

    /// The gradient of the last result by each of the network's outputs.
    pub fn differentiate(&mut self, by_predicted: &mut [Values]) {
        self.gradients[self.result].0.fill(1.0);
        InstructionSet::best().run(Backward { tape: self, by_predicted });
    }
}

struct Forward<'a> {
    instructions: &'a [Instruction],
    slots: &'a mut [Values],
    inputs: &'a [Values],
    predicted: &'a [Values],
}

impl Kernel for Forward<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Forward { instructions, slots, inputs, predicted } = self;
        let (zero, one) = (V::of(0.0), V::of(1.0));
        for &Instruction { operator, operands, result, .. } in instructions {
            assert!(operands[0].max(operands[1]).max(operands[2]).max(result) < slots.len());
            macro_rules! each {
                ([$($name:ident: $place:literal),*] $value:expr) => {
                    for vector in 0..CHUNK / V::LANES {
                        let lane = vector * V::LANES;
                        $(let $name = V::load(&slots[operands[$place]].0[lane..]);)*
                        $value.store(&mut slots[result].0[lane..]);
                    }
                };
            }
            match operator {
                Operator::Input(index) => slots[result] = inputs[index],
                Operator::Predicted(index) => slots[result] = predicted[index],
                Operator::Constant(_) => unreachable!("constants are set once"),
                Operator::Detach => each!([x: 0] x),
                Operator::Neg => each!([x: 0] -x),
                Operator::Sqrt => each!([x: 0] x.sqrt()),
                Operator::Ln => each!([x: 0] x.ln()),
                Operator::Exp => each!([x: 0] x.exp()),
                Operator::Not => each!([x: 0] one - x),
                Operator::Add => each!([x: 0, y: 1] x + y),
                Operator::Sub => each!([x: 0, y: 1] x - y),
                Operator::Mul => each!([x: 0, y: 1] x * y),
                Operator::Div => each!([x: 0, y: 1] x / y),
                Operator::Min | Operator::And => each!([x: 0, y: 1] x.min(y)),
                Operator::Max | Operator::Or => each!([x: 0, y: 1] x.max(y)),
                Operator::Below => each!([x: 0, y: 1] V::select(x.below(y), one, zero)),
                Operator::Fma => each!([x: 0, y: 1, z: 2] x.fma(y, z)),
                Operator::Select => each!([x: 0, y: 1, z: 2] V::select(x.above(zero), y, z)),
            }
        }
    }
}

struct Backward<'a> {
    tape: &'a mut Tape,
    by_predicted: &'a mut [Values],
}

impl Kernel for Backward<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Tape { backward, slots, gradients, .. } = self.tape;
        let zero = V::of(0.0);
        for &Instruction { operator, operands, result, active } in &*backward {
            // Taking the gradient leaves its slot clear for the next chunk.
            let gradient = std::mem::replace(&mut gradients[result], ZEROS);
            let values = [&slots[operands[0]], &slots[operands[1]], &slots[result]];
            // Adds to one operand's gradient, given the result's, the first two operands and the result.
            macro_rules! pass {
                ($place:literal, |$g:ident $(, $name:ident: $value:literal)*| $share:expr) => {
                    if active[$place] {
                        let target = &mut gradients[operands[$place]].0;
                        for vector in 0..CHUNK / V::LANES {
                            let lane = vector * V::LANES;
                            let $g = V::load(&gradient.0[lane..]);
                            $(let $name = V::load(&values[$value].0[lane..]);)*
                            (V::load(&target[lane..]) + $share).store(&mut target[lane..]);
                        }
                    }
                };
            }
            match operator {
                Operator::Predicted(index) => self.by_predicted[index] = gradient,
                Operator::Neg => pass!(0, |g| -g),
                Operator::Sqrt => pass!(0, |g, root: 2| g / (root * 2.0).at_least(1e-30)),
                Operator::Ln => pass!(0, |g, x: 0| g / x),
                Operator::Exp => pass!(0, |g, power: 2| g * power),
                Operator::Add => {
                    pass!(0, |g| g);
                    pass!(1, |g| g);
                }
                Operator::Sub => {
                    pass!(0, |g| g);
                    pass!(1, |g| -g);
                }
                Operator::Mul | Operator::Fma => {
                    pass!(0, |g, y: 1| g * y);
                    pass!(1, |g, x: 0| g * x);
                    pass!(2, |g| g);
                }
                Operator::Div => {
                    pass!(0, |g, y: 1| g / y);
                    pass!(1, |g, y: 1, quotient: 2| -g * quotient / y);
                }
                Operator::Min => {
                    pass!(0, |g, x: 0, y: 1| V::select(y.below(x), zero, g));
                    pass!(1, |g, x: 0, y: 1| V::select(y.below(x), g, zero));
                }
                Operator::Max => {
                    pass!(0, |g, x: 0, y: 1| V::select(y.above(x), zero, g));
                    pass!(1, |g, x: 0, y: 1| V::select(y.above(x), g, zero));
                }
                Operator::Select => {
                    pass!(1, |g, mask: 0| V::select(mask.above(zero), g, zero));
                    pass!(2, |g, mask: 0| V::select(mask.above(zero), zero, g));
                }
                _ => unreachable!("{operator:?} passes no gradient"),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use aimaci::Bins;
    use aimaci::emulator::N_OUTPUTS;
    use aimaci_records::Source;

    use super::super::{inputs, loss};
    use super::*;

    #[test]
    fn gradients_match_finite_differences() {
        const NUDGE: f32 = 0.01;
        let cells =
            Source::open(&["../../tests/data/parcels_3600s.nc"]).unwrap().read(0..100).unwrap();
        let mut tape = Tape::new(&loss::record(Bins::Four, None));
        let carried = tape.begin(&inputs(&cells, 0));
        let outputs: Vec<_> =
            (0..4 * N_OUTPUTS).map(|index| Values([(index as f32).sin() * 0.5; CHUNK])).collect();
        let mut gradients = outputs.clone();
        // A second pass shows that the first left nothing behind.
        for _ in 0..2 {
            tape.finish(&carried, &outputs);
            tape.differentiate(&mut gradients);
        }

        let mut agreeing = 0;
        for (index, gradient) in gradients.iter().enumerate() {
            let [low, high] = [-NUDGE, NUDGE].map(|nudge| {
                let mut outputs = outputs.clone();
                outputs[index].0.iter_mut().for_each(|value| *value += nudge);
                tape.finish(&carried, &outputs).0
            });
            let agrees = |&lane: &usize| {
                ((high[lane] - low[lane]) / (2.0 * NUDGE) - gradient.0[lane]).abs()
                    < 0.05 * gradient.0[lane].abs() + 0.02
            };
            agreeing += (0..CHUNK).filter(agrees).count();
        }
        // The loss has kinks, and the error estimate's label is detached.
        assert!(agreeing > gradients.len() * CHUNK * 85 / 100, "{agreeing}");
        assert!(
            gradients.iter().flat_map(|values| values.0).filter(|value| value.abs() > 0.1).count()
                > gradients.len() * CHUNK / 5
        );
    }
}
