//! Reads PTX that has one statement on each line.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::arithmetic::{self, Function};

#[derive(Clone, Copy)]
pub enum Operand {
    Register(usize),
    Constant(u64),
    Parameter(usize),
    Thread,
    BlockSize,
    Block,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Global,
    Shared,
    Local,
}

#[derive(Clone, Copy)]
pub enum Action {
    /// The operands are the destination and the sources.
    Compute(Function),
    /// The operands are the address and then each value, of `bytes`.
    Move {
        space: Space,
        store: bool,
        bytes: usize,
        offset: u64,
    },
    Butterfly,
    Branch {
        target: usize,
        uniform: bool,
    },
    WarpBarrier,
    BlockBarrier,
    Return,
}

pub struct Instruction {
    pub action: Action,
    /// A predicate, and the value that it must have.
    pub guard: Option<(Operand, u64)>,
    pub operands: Vec<Operand>,
}

#[derive(Default)]
pub struct Kernel {
    pub n_parameters: usize,
    pub most_threads: usize,
    pub local_bytes: usize,
    pub n_registers: usize,
    pub instructions: Vec<Instruction>,
}

pub fn module(text: &str) -> BTreeMap<String, Arc<Kernel>> {
    let entry = |text: &str| {
        let (name, rest) = text.split_once('(').unwrap();
        (name.to_owned(), Arc::new(kernel(rest)))
    };
    text.split(".visible .entry ").skip(1).map(entry).collect()
}

/// The names in a kernel.
#[derive(Default)]
struct Names<'a> {
    parameters: Vec<&'a str>,
    labels: HashMap<&'a str, usize>,
    registers: HashMap<&'a str, usize>,
}

fn kernel(text: &str) -> Kernel {
    let (parameters, body) = text.split_once(')').unwrap();
    let parameters = parameters.split(", ").map(|it| it.strip_prefix(".param .b64 ").unwrap());
    let mut names = Names { parameters: parameters.collect(), ..Names::default() };
    let mut kernel = Kernel { n_parameters: names.parameters.len(), ..Kernel::default() };
    let mut statements = Vec::new();
    for line in body.lines().map(str::trim) {
        if let Some(label) = line.strip_suffix(':') {
            names.labels.insert(label, statements.len());
        } else if let Some(sizes) = line.strip_prefix(".maxntid ") {
            kernel.most_threads = sizes.strip_suffix(", 1, 1").unwrap().parse().unwrap();
        } else if let Some(size) = line.strip_prefix(".local .align 16 .b8 own[") {
            kernel.local_bytes = size.strip_suffix("];").unwrap().parse().unwrap();
        } else if !line.starts_with('.') {
            statements.extend(line.strip_suffix(';'));
        }
    }
    kernel.instructions = statements.into_iter().map(|line| names.instruction(line)).collect();
    kernel.n_registers = reuse_registers(&mut kernel.instructions, names.registers.len());
    kernel
}

impl<'a> Names<'a> {
    fn instruction(&mut self, line: &'a str) -> Instruction {
        let mut words = line.split([' ', ',', '{', '}']).filter(|word| !word.is_empty()).peekable();
        let guard = words.next_if(|word| word.starts_with('@')).map(|word| {
            (self.operand(word.trim_start_matches(['@', '!'])), u64::from(!word.starts_with("@!")))
        });
        let (opcode, mut words) = (words.next().unwrap(), Vec::from_iter(words));
        let parts: Vec<_> = opcode.split('.').collect();
        let action = match (opcode, &words[..]) {
            ("ret", []) => Action::Return,
            ("bar.sync", ["0"]) => Action::BlockBarrier,
            ("bar.warp.sync", ["-1"]) => Action::WarpBarrier,
            ("shfl.sync.bfly.b32", [_, _, _, "31", "-1"]) => Action::Butterfly,
            ("bra" | "bra.uni", [_]) => Action::Branch {
                target: self.labels[words.remove(0)],
                uniform: opcode == "bra.uni",
            },
            _ if matches!(parts[0], "ld" | "st") && parts[1] != "param" => {
                let store = parts[0] == "st";
                words.rotate_right(usize::from(!store));
                let place = words[0].trim_matches(['[', ']']);
                let (base, offset) = place.split_once('+').unwrap_or((place, "0"));
                words[0] = base;
                let spaces =
                    [("global", Space::Global), ("shared", Space::Shared), ("local", Space::Local)];
                let space = spaces.into_iter().find(|(name, _)| parts.contains(name)).unwrap().1;
                let bytes = parts[parts.len() - 1][1..].parse::<usize>().unwrap() / 8;
                Action::Move { space, store, bytes, offset: offset.parse().unwrap() }
            }
            _ => Action::Compute(arithmetic::function(opcode)),
        };
        Instruction {
            action,
            guard,
            operands: words.into_iter().map(|word| self.operand(word)).collect(),
        }
    }

    fn operand(&mut self, word: &'a str) -> Operand {
        let parameter = |name| self.parameters.iter().position(|&known| known == name).unwrap();
        match word {
            "%tid.x" => Operand::Thread,
            "%ntid.x" => Operand::BlockSize,
            "%ctaid.x" => Operand::Block,
            "%ctaid.y" | "pool" | "own" => Operand::Constant(0),
            _ if word.starts_with('[') => {
                Operand::Parameter(parameter(word.trim_matches(['[', ']'])))
            }
            _ if word.starts_with('%') => {
                let next = self.registers.len();
                Operand::Register(*self.registers.entry(word).or_insert(next))
            }
            _ => Operand::Constant(match word.strip_prefix("0f").or(word.strip_prefix("0d")) {
                Some(digits) => u64::from_str_radix(digits, 16).unwrap(),
                None => word.parse::<i64>().unwrap().cast_unsigned(),
            }),
        }
    }
}

fn registers(instruction: &mut Instruction) -> impl Iterator<Item = &mut usize> {
    let operands =
        instruction.guard.iter_mut().map(|guard| &mut guard.0).chain(&mut instruction.operands);
    operands.filter_map(
        |operand| if let Operand::Register(number) = operand { Some(number) } else { None },
    )
}

/// Renumbers the registers so that they fit in the CPU's cache, and returns how many are left.
fn reuse_registers(instructions: &mut [Instruction], count: usize) -> usize {
    let mut lives = vec![(usize::MAX, 0); count];
    for (time, instruction) in instructions.iter_mut().enumerate() {
        registers(instruction)
            .for_each(|number| lives[*number] = (lives[*number].0.min(time), time));
    }
    for (time, instruction) in instructions.iter().enumerate() {
        // What enters a loop must outlast it.
        if let Action::Branch { target, .. } = instruction.action {
            let entering =
                lives.iter_mut().filter(|life| life.0 < target && (target..time).contains(&life.1));
            entering.for_each(|life| life.1 = time);
        }
    }
    let mut ending = vec![Vec::new(); instructions.len()];
    let (mut renumbered, mut free, mut used) = (vec![None; count], Vec::new(), 0..);
    for (time, instruction) in instructions.iter_mut().enumerate() {
        for number in registers(instruction) {
            let end = lives[*number].1;
            *number = *renumbered[*number].get_or_insert_with(|| {
                let new = free.pop().or_else(|| used.next()).unwrap();
                ending[end].push(new);
                new
            });
        }
        free.append(&mut ending[time]);
    }
    used.start
}
