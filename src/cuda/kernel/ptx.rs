//! Writes a kernel in PTX, NVIDIA's portable assembly language, naming its registers on the way.

use std::fmt::{self, Display, Write};

/// Threads in a warp.
pub const WARP: usize = 32;

/// The name and type of each class of registers. Those of bits serve any type of their size.
const CLASSES: [(char, &str); 3] = [('p', "pred"), ('r', "b32"), ('d', "b64")];

/// A register or a constant.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Register { class: usize, number: usize },
    Single(f32),
    Double(f64),
}

impl Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Value::Register { class, number } => write!(formatter, "%{}{number}", CLASSES[class].0),
            Value::Single(value) => write!(formatter, "0f{:08X}", value.to_bits()),
            Value::Double(value) => write!(formatter, "0d{:016X}", value.to_bits()),
        }
    }
}

/// Adds an instruction, written in full.
macro_rules! emit {
    ($ptx:expr, $($text:tt)*) => { $ptx.emit(&format!($($text)*)) };
}
/// Adds an instruction, written without its destination, and gives the new register that it sets.
macro_rules! value {
    ($ptx:expr, $($text:tt)*) => {{
        let instruction = format!($($text)*);
        $ptx.value(&instruction)
    }};
}
pub(super) use {emit, value};

/// A state space, an address in it and an offset.
type Side<'a> = (&'a str, Value, usize);

/// A kernel being written. Its parameters all take 64 bits, so that a launch is a list of `u64`.
#[derive(Default)]
pub struct Ptx {
    parameters: Vec<String>,
    registers: [usize; CLASSES.len()],
    labels: usize,
    body: String,
}

impl Ptx {
    /// Declares and loads the next parameter, of which `kind` may read only the lower half.
    pub fn parameter(&mut self, kind: &str, name: &str) -> Value {
        self.parameters.push(format!(".param .b64 {name}"));
        value!(self, "ld.param.{kind} [{name}]")
    }

    /// The same for an address in global memory.
    pub fn address_parameter(&mut self, name: &str) -> Value {
        let generic = self.parameter("u64", name);
        value!(self, "cvta.to.global.u64 {generic}")
    }

    pub fn emit(&mut self, instruction: &str) {
        writeln!(self.body, "  {instruction};").expect("a string has room");
    }

    pub fn value(&mut self, instruction: &str) -> Value {
        let (opcode, operands) = instruction.split_once(' ').expect("an opcode and operands");
        // A conversion names the type of its result first, and others last.
        let kind =
            opcode.rsplit('.').nth(usize::from(opcode.starts_with("cvt."))).unwrap_or(opcode);
        let result = match kind {
            _ if kind == "pred" || opcode.starts_with("setp") => self.register(0),
            _ if kind.ends_with("64") || opcode.contains(".wide") => self.register(2),
            _ => self.register(1),
        };
        emit!(self, "{opcode} {result}, {operands}");
        result
    }

    fn register(&mut self, class: usize) -> Value {
        self.registers[class] += 1;
        Value::Register { class, number: self.registers[class] - 1 }
    }

    /// Loads four floats that are aligned to 16 bytes.
    pub fn load_four(&mut self, space: &str, address: Value, offset: usize) -> [Value; 4] {
        let four @ [a, b, c, d] = [(); 4].map(|()| self.register(1));
        emit!(self, "ld.{space}.v4.f32 {{{a}, {b}, {c}, {d}}}, [{address}+{offset}]");
        four
    }

    /// Copies groups of four floats that are aligned to 16 bytes.
    pub fn copy(&mut self, from: Side, to: Side, offsets: impl Iterator<Item = usize>) {
        for offset in offsets {
            let [a, b, c, d] = self.load_four(from.0, from.1, from.2 + offset);
            emit!(self, "st.{}.v4.f32 [{}+{}], {{{a}, {b}, {c}, {d}}}", to.0, to.1, to.2 + offset);
        }
    }

    /// Runs `body` in the threads where `condition` holds.
    pub fn only_if(&mut self, condition: Value, body: impl FnOnce(&mut Ptx)) {
        let label = self.label();
        emit!(self, "@!{condition} bra done{label}");
        body(self);
        self.body += &format!("done{label}:\n");
    }

    fn label(&mut self) -> usize {
        self.labels += 1;
        self.labels
    }

    /// The number of this thread in the whole launch.
    pub fn thread_number(&mut self) -> Value {
        let [block, size, thread] =
            ["%ctaid.x", "%ntid.x", "%tid.x"].map(|special| value!(self, "mov.u32 {special}"));
        value!(self, "mad.lo.u32 {block}, {size}, {thread}")
    }

    /// Runs `body` for each index below `count`, which must be the same in every thread.
    pub fn repeat(&mut self, count: impl Display, body: impl FnOnce(&mut Ptx, Value)) {
        let label = self.label();
        let index = value!(self, "mov.u32 0");
        let none = value!(self, "setp.eq.u32 {index}, {count}");
        emit!(self, "@{none} bra.uni done{label}");
        // Unrolled, the network's loops would overflow the instruction cache.
        self.body += &format!("again{label}:\n  .pragma \"nounroll\";\n");
        body(self, index);
        emit!(self, "add.u32 {index}, {index}, 1");
        let more = value!(self, "setp.lt.u32 {index}, {count}");
        emit!(self, "@{more} bra.uni again{label}");
        self.body += &format!("done{label}:\n");
    }

    /// The kernel's text, for blocks of `threads` that each have `local_bytes` under the name `own`.
    pub fn finish(self, name: &str, threads: usize, local_bytes: usize) -> String {
        let mut text = format!(".visible .entry {name}({})\n", self.parameters.join(", "));
        text += &format!(".maxntid {threads}, 1, 1\n.minnctapersm 1\n{{\n");
        for ((letter, kind), count) in CLASSES.into_iter().zip(self.registers) {
            text += &format!("  .reg .{kind} %{letter}<{}>;\n", count.max(1));
        }
        if local_bytes > 0 {
            text += &format!("  .local .align 16 .b8 own[{local_bytes}];\n");
        }
        text + &self.body + "  ret;\n}\n"
    }
}
