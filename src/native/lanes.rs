//! [`Real`] for SIMD vectors, with one cell in each lane, and the choice of instruction set.
#![allow(unsafe_code)]

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};
use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::Level;
use fearless_simd::prelude::*;

use crate::real::Real;

/// A [`Real`] that holds several cells.
pub trait Vector: Real {
    /// The number of cells.
    const LANES: usize;
    /// The same value in every lane.
    fn splat(value: f32) -> Self;
    /// The first `LANES` values.
    fn load(values: &[f32]) -> Self;
    /// Sets the first `LANES` values.
    fn store(self, values: &mut [f32]);
}

/// Work that is compiled once for each instruction set.
pub trait Kernel {
    /// Does the work. This, and all that it calls with a `V`, must be `#[inline(always)]`.
    fn run<V: Vector>(self);
}

/// An instruction set that this processor is known to have.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(Token);

#[derive(Clone, Copy, Debug)]
enum Token {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Sse2(fearless_simd::Sse2),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    Portable(fearless_simd::Fallback),
}

impl InstructionSet {
    /// Those of this processor, fastest first.
    pub fn available() -> impl Iterator<Item = InstructionSet> {
        let level = Level::new();
        #[cfg(target_arch = "x86_64")]
        let tokens = [
            level.as_avx512().map(Token::Avx512),
            level.as_avx2().map(Token::Avx2),
            level.as_sse2().map(Token::Sse2),
        ];
        #[cfg(target_arch = "aarch64")]
        let tokens = [level.as_neon().map(Token::Neon)];
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let tokens = [Some(level).map(|_| Token::Portable(fearless_simd::Fallback::new()))];
        tokens.into_iter().flatten().map(InstructionSet)
    }

    /// The fastest that this processor has.
    pub fn best() -> InstructionSet {
        InstructionSet::available().next().expect("every target has a baseline")
    }

    /// Its name, such as `avx2`.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Token::Sse2(_) => "sse2",
            #[cfg(target_arch = "aarch64")]
            Token::Neon(_) => "neon",
            #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
            Token::Portable(_) => "portable",
        }
    }

    /// Lets the compiler use these instructions for the plain loops that are inlined into `work`.
    pub fn widen(self, work: impl FnOnce()) {
        struct Plain<F>(F);
        impl<F: FnOnce()> Kernel for Plain<F> {
            #[inline(always)]
            fn run<V: Vector>(self) {
                self.0();
            }
        }
        self.run(Plain(work));
    }

    /// Runs a kernel with these instructions.
    pub fn run(self, kernel: impl Kernel) {
        fn with<S: Simd>(simd: S, kernel: impl Kernel) {
            simd.vectorize(
                #[inline(always)]
                || kernel.run::<Lanes<S>>(),
            );
        }
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(simd) => with(simd, kernel),
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(simd) => with(simd, kernel),
            #[cfg(target_arch = "x86_64")]
            Token::Sse2(simd) => with(simd, kernel),
            #[cfg(target_arch = "aarch64")]
            Token::Neon(simd) => with(simd, kernel),
            #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
            Token::Portable(simd) => with(simd, kernel),
        }
    }
}

#[derive(Clone, Copy)]
struct Lanes<S: Simd>(S::f32s);

impl<S: Simd> Lanes<S> {
    /// The proof that the processor has `S`, which constants have no operand to take from.
    #[inline(always)]
    fn simd() -> S {
        const { assert!(size_of::<S>() == 0) };
        // SAFETY: tokens hold no data, and this private type is named only in `InstructionSet::run`,
        // which holds a real token for `S`.
        unsafe { std::mem::zeroed() }
    }
}

impl<S: Simd> Vector for Lanes<S> {
    const LANES: usize = S::f32s::LEN;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn splat(value: f32) -> Self {
        Lanes(S::f32s::splat(Self::simd(), value))
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load(values: &[f32]) -> Self {
        Lanes(S::f32s::from_slice(Self::simd(), &values[..Self::LANES]))
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn store(self, values: &mut [f32]) {
        self.0.store_slice(&mut values[..Self::LANES]);
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident) => {
        impl<S: Simd> $trait for Lanes<S> {
            type Output = Self;
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn $method(self, other: Self) -> Self {
                Lanes(self.0.$method(other.0))
            }
        }
        impl<S: Simd> $trait<f64> for Lanes<S> {
            type Output = Self;
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn $method(self, other: f64) -> Self {
                self.$method(Self::of(other))
            }
        }
    };
}
operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);
operator!(Div, div);

impl<S: Simd> Neg for Lanes<S> {
    type Output = Self;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn neg(self) -> Self {
        Lanes(-self.0)
    }
}

const MANTISSA_BITS: u32 = 23;

impl<S: Simd> Real for Lanes<S> {
    type Mask = S::mask32s;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn of(value: f64) -> Self {
        Self::splat(value as f32)
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn fma(self, factor: Self, addend: Self) -> Self {
        Lanes(self.0.mul_add(factor.0, addend.0))
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn min(self, other: Self) -> Self {
        Lanes(self.0.min(other.0))
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn max(self, other: Self) -> Self {
        Lanes(self.0.max(other.0))
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn sqrt(self) -> Self {
        Lanes(self.0.sqrt())
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn below(self, other: Self) -> Self::Mask {
        self.0.simd_lt(other.0)
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self {
        Lanes(mask.select(yes.0, no.0))
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn set_where(&mut self, mask: Self::Mask, value: Self) {
        // The compiler would turn a plain store into a masked one, which takes AMD cores ten cycles.
        // SAFETY: the pointer comes from a reference, and the type has no destructor.
        unsafe { std::ptr::write_volatile(self, Self::select(mask, value, *self)) }
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn anywhere(mask: Self::Mask) -> bool {
        mask.any_true()
    }

    /// Splits off the power of two, then sums the series of 2 atanh((m - 1)/(m + 1)) for m within a
    /// factor √2 of 1. The relative error is below 3e-7.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn ln(self) -> Self {
        let bits: S::i32s = self.0.bitcast();
        let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> MANTISSA_BITS;
        let mantissa = Lanes::<S>((bits - (exponent << MANTISSA_BITS)).bitcast());
        let ratio = (mantissa - 1.0) / (mantissa + 1.0);
        let series = (ratio * ratio).polynomial(&[2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0]);
        Lanes::<S>(exponent.to_float()).fma(Self::splat(LN_2), ratio * series)
    }

    /// Splits off the nearest power of two, then sums the Taylor series of the rest. The relative
    /// error is below 3e-7.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn exp(self) -> Self {
        // Adding this leaves the nearest integer, plus the exponent's bias, in the lowest bits.
        const ROUNDER: f64 = (3u32 << (MANTISSA_BITS - 1)) as f64 + 127.0;
        // ln 2 in two parts, the first short enough that its multiples are exact.
        const LN_2_HIGH: f64 = 355.0 / 512.0;
        const LN_2_LOW: f64 = std::f64::consts::LN_2 - LN_2_HIGH;
        // At the lower limit the power's bits are all zero, and so is the result.
        let argument = self.within(-88.0, 88.0);
        let rounded = argument.fma(Self::splat(LOG2_E), Self::of(ROUNDER));
        let exponent = rounded - ROUNDER;
        let rest = exponent.fma(Self::of(-LN_2_LOW), exponent.fma(Self::of(-LN_2_HIGH), argument));
        let power = Lanes::<S>(S::f32s::from_bits(rounded.0.to_bits() << MANTISSA_BITS));
        // Even and odd terms apart, since one long chain of sums would stall the processor.
        let square = rest * rest;
        let even = square.polynomial(&[1.0 / 2.0, 1.0 / 24.0, 1.0 / 720.0]);
        let odd = square.polynomial(&[1.0, 1.0 / 6.0, 1.0 / 120.0]);
        power.fma(rest.fma(even, odd) * rest, power)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Functions<'a> {
        arguments: &'a [f32],
        exponentials: &'a mut [f32],
        logarithms: &'a mut [f32],
    }

    impl Kernel for Functions<'_> {
        #[inline(always)]
        fn run<V: Vector>(self) {
            for start in (0..self.arguments.len()).step_by(V::LANES) {
                let exponential = V::load(&self.arguments[start..]).exp();
                exponential.store(&mut self.exponentials[start..]);
                exponential.ln().store(&mut self.logarithms[start..]);
            }
        }
    }

    #[test]
    fn exp_and_ln_keep_their_stated_error_on_every_instruction_set() {
        let arguments: Vec<f32> = (-32_000..32_000).map(|index| index as f32 * 0.002_7).collect();
        for instructions in InstructionSet::available() {
            let (mut exponentials, mut logarithms) = (arguments.clone(), arguments.clone());
            instructions.run(Functions {
                arguments: &arguments,
                exponentials: &mut exponentials,
                logarithms: &mut logarithms,
            });
            for ((&argument, exponential), logarithm) in
                arguments.iter().zip(exponentials).zip(logarithms)
            {
                let close =
                    |ours: f32, exact: f64| (f64::from(ours) - exact).abs() <= 3e-7 * exact.abs();
                assert!(close(exponential, f64::from(argument).exp()), "exp({argument})");
                assert!(close(logarithm, f64::from(exponential).ln()), "ln({exponential})");
            }
        }
    }
}
