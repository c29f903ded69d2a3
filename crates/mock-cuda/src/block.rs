//! Runs one block of a launch: each warp in turn, from one barrier to the next.

use std::array::from_fn;

use crate::arithmetic::Lanes;
use crate::memory::{Bytes, Memory};
use crate::parse::{Action, Kernel, Operand, Space};
use crate::shared::{Access, Shared};

const ALL: u32 = u32::MAX;

pub struct Launch<'a> {
    pub kernel: &'a Kernel,
    pub parameters: &'a [u64],
    pub threads: usize,
    pub shared_bytes: usize,
    pub context: usize,
    pub reads_pageable_memory: bool,
}

struct Warp<'a> {
    launch: &'a Launch<'a>,
    block: usize,
    next: usize,
    /// A bit for each thread that is running, and where those that branched ahead join them again.
    active: u32,
    waiting: Vec<(usize, u32)>,
    registers: Vec<Lanes>,
    local: Vec<Bytes>,
    clock: Access,
}

impl Launch<'_> {
    pub fn run(&self, block: usize, memory: &mut Memory) {
        let warp = |warp| Warp {
            launch: self,
            block,
            next: 0,
            active: ALL,
            waiting: Vec::new(),
            registers: vec![[u64::MAX; 32]; self.kernel.n_registers],
            local: vec![Bytes::new(self.kernel.local_bytes); 32],
            clock: Access { block_barriers: 0, warp_barriers: 0, warp: warp as u8, lane: 0 },
        };
        let mut warps: Vec<_> = (0..self.threads / 32).map(warp).collect();
        let mut shared = Shared::new(self.shared_bytes);
        while warps[0].next < self.kernel.instructions.len() {
            warps.iter_mut().for_each(|warp| warp.run_to_barrier(memory, &mut shared));
            assert!(
                warps.iter().all(|warp| warp.next == warps[0].next),
                "warps wait at different barriers"
            );
        }
    }
}

fn lanes_of(mask: u32) -> impl Iterator<Item = usize> {
    (0..32).filter(move |lane| mask >> lane & 1 == 1)
}

impl Warp<'_> {
    fn get(&self, operand: Operand) -> Lanes {
        match operand {
            Operand::Register(number) => self.registers[number],
            Operand::Constant(bits) => [bits; 32],
            Operand::Parameter(index) => [self.launch.parameters[index]; 32],
            Operand::Thread => from_fn(|lane| u64::from(self.clock.warp) * 32 + lane as u64),
            Operand::BlockSize => [self.launch.threads as u64; 32],
            Operand::Block => [self.block as u64; 32],
        }
    }

    fn register(&mut self, operand: Operand) -> &mut Lanes {
        let Operand::Register(number) = operand else { panic!("not a register") };
        &mut self.registers[number]
    }

    fn compute(&mut self, function: crate::arithmetic::Function, operands: &[Operand], mask: u32) {
        let result = match *operands {
            [_, Operand::Register(a), Operand::Register(b), Operand::Register(c)] => {
                function(&self.registers[a], &self.registers[b], &self.registers[c])
            }
            [_, a, b, c] => function(&self.get(a), &self.get(b), &self.get(c)),
            [_, a, b] => function(&self.get(a), &self.get(b), &[0; 32]),
            _ => function(&self.get(operands[1]), &[0; 32], &[0; 32]),
        };
        let target = self.register(operands[0]);
        if mask == ALL {
            *target = result;
        } else {
            lanes_of(mask).for_each(|lane| target[lane] = result[lane]);
        }
    }

    fn run_to_barrier(&mut self, memory: &mut Memory, shared: &mut Shared) {
        loop {
            while let Some((_, joining)) = self.waiting.pop_if(|(place, _)| *place == self.next) {
                self.active |= joining;
            }
            let instruction = &self.launch.kernel.instructions[self.next];
            let operands = &instruction.operands[..];
            let mask = instruction.guard.map_or(self.active, |(guard, wanted)| {
                let holds = self.get(guard);
                lanes_of(self.active)
                    .filter(|&lane| holds[lane] == wanted)
                    .map(|lane| 1 << lane)
                    .sum()
            });
            self.next += 1;
            match instruction.action {
                Action::Compute(function) => self.compute(function, operands, mask),
                Action::Move { space, store, bytes, offset } => {
                    let addresses = self.get(operands[0]).map(|base| base.wrapping_add(offset));
                    let alignment = (bytes * (operands.len() - 1)) as u64;
                    assert!(
                        lanes_of(mask).all(|lane| addresses[lane] & (alignment - 1) == 0),
                        "misaligned"
                    );
                    for (index, &operand) in operands[1..].iter().enumerate() {
                        let mut values = self.get(operand);
                        for lane in lanes_of(mask) {
                            let address = addresses[lane] + (index * bytes) as u64;
                            let (value, now) =
                                (&mut values[lane], Access { lane: lane as u8, ..self.clock });
                            match (space, store) {
                                (Space::Shared, true) => shared.write(address, *value as u32, now),
                                (Space::Shared, false) => *value = shared.read(address, now).into(),
                                (Space::Local, _) => {
                                    access(&mut self.local[lane], address, value, bytes, store)
                                }
                                (Space::Global, _) => {
                                    self.access_global(memory, address, value, bytes, store)
                                }
                            }
                        }
                        if !store {
                            *self.register(operand) = values;
                        }
                    }
                }
                Action::Branch { target, .. } if mask == self.active => self.next = target,
                Action::Branch { .. } if mask == 0 => {}
                Action::Branch { target, uniform } => {
                    assert!(
                        !uniform && target >= self.next,
                        "threads part at a loop or a uniform branch"
                    );
                    self.waiting.push((target, mask));
                    self.active &= !mask;
                }
                _ if mask != ALL => panic!("some threads miss a barrier, a shuffle or the end"),
                Action::Butterfly => {
                    let (values, flips) = (self.get(operands[1]), self.get(operands[2]));
                    *self.register(operands[0]) =
                        from_fn(|lane| values[lane ^ flips[lane] as usize]);
                }
                Action::WarpBarrier => self.clock.warp_barriers += 1,
                Action::BlockBarrier | Action::Return => return self.clock.block_barriers += 1,
            }
        }
    }

    fn access_global(
        &self,
        memory: &mut Memory,
        address: u64,
        value: &mut u64,
        bytes: usize,
        store: bool,
    ) {
        if !(self.launch.reads_pageable_memory && Memory::is_on_host(address)) {
            let (allocation, offset) = memory.expect(self.launch.context, address);
            return access(allocation, offset, value, bytes, store);
        }
        let (theirs, ours) = (address as *mut u8, std::ptr::from_mut(value).cast::<u8>());
        // SAFETY: the host vouches for its address, as it would to such a GPU.
        if store {
            unsafe { theirs.copy_from(ours, bytes) };
        } else {
            *value = 0;
            unsafe { theirs.copy_to(std::ptr::from_mut(value).cast(), bytes) };
        }
    }
}

fn access(memory: &mut Bytes, offset: u64, value: &mut u64, bytes: usize, store: bool) {
    if store {
        memory.write(offset, &value.to_le_bytes()[..bytes]);
    } else {
        let mut loaded = [0; 8];
        memory.read(offset, &mut loaded[..bytes]);
        *value = u64::from_le_bytes(loaded);
    }
}
