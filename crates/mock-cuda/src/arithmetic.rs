//! What PTX's arithmetic instructions compute, for the 32 threads of a warp at once.

use std::array::from_fn;

/// A register in each thread. Narrower values are in its low bits, and a predicate is 0 or 1.
pub type Lanes = [u64; 32];
pub type Function = fn(&Lanes, &Lanes, &Lanes) -> Lanes;

trait Bits: Copy {
    fn of(bits: u64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! bits {
    ($($type:ty: $of:expr, $bits:expr;)*) => {$(
        impl Bits for $type {
            fn of(bits: u64) -> Self { $of(bits) }
            fn bits(self) -> u64 { $bits(self) }
        }
    )*};
}
bits! {
    u64: |bits| bits, |value| value;
    u32: |bits| bits as u32, u64::from;
    bool: |bits| bits != 0, u64::from;
    f32: |bits| f32::from_bits(bits as u32), |value: f32| value.to_bits().into();
    f64: f64::from_bits, f64::to_bits;
}

/// Applies a closure, whose parameters say how the operands are read, in every lane.
macro_rules! lanes {
    ($closure:expr) => {
        |a, b, c| {
            from_fn(|lane| $closure(Bits::of(a[lane]), Bits::of(b[lane]), Bits::of(c[lane])).bits())
        }
    };
}
macro_rules! binary {
    ($type:ty, $closure:expr) => {
        lanes!(|a: $type, b: $type, _: u64| $closure(a, b))
    };
}
macro_rules! unary {
    ($type:ty, $closure:expr) => {
        lanes!(|a: $type, _: u64, _: u64| $closure(a))
    };
}
/// For `.ftz`: subnormal operands and results are zero.
macro_rules! flushed {
    ($closure:expr) => {
        lanes!(|a: f32, b: f32, c: f32| flush($closure(flush(a), flush(b), flush(c))))
    };
}

fn flush(value: f32) -> f32 {
    if value.abs() < f32::MIN_POSITIVE { 0f32.copysign(value) } else { value }
}

/// The product is exact in double precision, so this is a fused multiply-add but for rare double rounding.
fn fused(a: f32, b: f32, c: f32) -> f32 {
    (f64::from(a) * f64::from(b) + f64::from(c)) as f32
}

/// A result that is off by up to `2^-bits` of itself or of `least`, as NVIDIA documents for `.approx`.
/// The error is a hash of the argument. Results that are exact in single precision stay so.
fn approximate(argument: f32, function: fn(f64) -> f64, bits: i32, least: f64) -> f32 {
    let exact = function(argument.into());
    if f64::from(exact as f32) == exact || !exact.is_finite() {
        return exact as f32;
    }
    let dice =
        f64::from(argument.to_bits().wrapping_mul(0x85eb_ca6b).cast_signed()) / 2f64.powi(31);
    (exact + dice * exact.abs().max(least) / 2f64.powi(bits)) as f32
}

pub fn function(opcode: &str) -> Function {
    match opcode {
        "mov.u32" | "mov.b32" | "mov.f32" | "cvt.u32.u64" | "ld.param.u32" | "ld.param.f32" => {
            unary!(u32, |a| a)
        }
        "mov.b64" | "mov.f64" | "cvta.to.global.u64" | "ld.param.u64" => unary!(u64, |a| a),
        "selp.f32" | "selp.u32" | "selp.f64" => {
            lanes!(|a: u64, b: u64, c: bool| if c { a } else { b })
        }
        "not.pred" => unary!(bool, |a: bool| !a),
        "and.pred" | "and.b64" => binary!(u64, |a, b| a & b),
        "or.pred" => binary!(u64, |a, b| a | b),
        "xor.b64" => binary!(u64, |a, b| a ^ b),

        "add.u32" => binary!(u32, u32::wrapping_add),
        "sub.u32" => binary!(u32, u32::wrapping_sub),
        "mul.lo.u32" => binary!(u32, u32::wrapping_mul),
        "min.u32" => binary!(u32, u32::min),
        "shr.u32" | "shr.u64" => binary!(u64, |a: u64, b| a.unbounded_shr(b as u32)),
        // Threads that are not active may hold any divisor.
        "div.u32" | "div.u64" => binary!(u64, |a: u64, b| a.checked_div(b).unwrap_or(u64::MAX)),
        "rem.u32" | "rem.u64" => binary!(u64, |a: u64, b| a.checked_rem(b).unwrap_or(u64::MAX)),
        "mad.lo.u32" => lanes!(|a: u32, b: u32, c: u32| a.wrapping_mul(b).wrapping_add(c)),
        "mad.lo.u64" => lanes!(|a: u64, b: u64, c: u64| a.wrapping_mul(b).wrapping_add(c)),
        "mad.wide.u32" => {
            lanes!(|a: u32, b: u32, c: u64| (u64::from(a) * u64::from(b)).wrapping_add(c))
        }
        "setp.eq.u32" => binary!(u32, |a, b| a == b),
        "setp.ne.u32" | "setp.ne.u64" => binary!(u64, |a, b| a != b),
        "setp.lt.u32" => binary!(u32, |a, b| a < b),

        "neg.ftz.f32" => flushed!(|a: f32, _, _| -a),
        "add.rn.ftz.f32" => flushed!(|a, b, _| a + b),
        "sub.rn.ftz.f32" => flushed!(|a, b, _| a - b),
        "mul.rn.ftz.f32" => flushed!(|a, b, _| a * b),
        "fma.rn.ftz.f32" => flushed!(fused),
        "min.ftz.f32" => flushed!(|a: f32, b, _| a.min(b)),
        "max.ftz.f32" => flushed!(|a: f32, b, _| a.max(b)),
        "setp.lt.ftz.f32" => binary!(f32, |a, b| flush(a) < flush(b)),
        "rcp.approx.ftz.f32" => flushed!(|a, _, _| approximate(a, f64::recip, 24, 0.0)),
        "sqrt.approx.ftz.f32" => flushed!(|a, _, _| approximate(a, f64::sqrt, 23, 0.0)),
        "rsqrt.approx.ftz.f32" => flushed!(|a, _, _| approximate(a, |a| a.sqrt().recip(), 23, 0.0)),
        "ex2.approx.ftz.f32" => flushed!(|a, _, _| approximate(a, f64::exp2, 23, 0.0)),
        "lg2.approx.ftz.f32" => flushed!(|a, _, _| approximate(a, f64::log2, 22, 1.0)),
        "add.rn.f32" => binary!(f32, |a, b| a + b),
        "fma.rn.f32" => lanes!(fused),
        "max.f32" => binary!(f32, f32::max),
        "setp.le.f32" => binary!(f32, |a, b| a <= b),

        "cvt.f64.f32" => unary!(f32, f64::from),
        "cvt.rn.f32.f64" => unary!(f64, |a| a as f32),
        "add.rn.f64" => binary!(f64, |a, b| a + b),
        "mul.rn.f64" => binary!(f64, |a, b| a * b),
        "div.rn.f64" => binary!(f64, |a, b| a / b),
        "fma.rn.f64" => lanes!(f64::mul_add),
        "max.f64" => binary!(f64, f64::max),
        "setp.ge.f64" => binary!(f64, |a, b| a >= b),
        "setp.gt.f64" => binary!(f64, |a, b| a > b),
        "setp.le.f64" => binary!(f64, |a, b| a <= b),
        // Unlike Rust's, this does not hold for NaN.
        "setp.ne.f64" => {
            binary!(f64, |a: f64, b| a.partial_cmp(&b).is_some_and(|order| order.is_ne()))
        }
        _ => panic!("the mock does not know {opcode}"),
    }
}
