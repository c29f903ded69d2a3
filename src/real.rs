//! The number type that physics, features and the budget head are written over.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// One value of a cell, or of several cells at once.
///
/// The same generic code runs on `f64` in the reference solver, on `f32` SIMD vectors in the native
/// engine, and on symbols that record it for differentiation and export. Such code therefore
/// - does not branch on a value: it computes both sides and [`select`](Real::select)s;
/// - keeps both sides finite and within the range of `f32`, since gradients flow through both;
/// - is `#[inline(always)]` and loops rather than passing closures, because only inlined code
///   inherits the instruction set that was chosen at run time. The vector operations and the main
///   stages are exempt in debug builds, where one inlined frame would overflow a thread's stack.
pub trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    /// The result of a comparison.
    type Mask: Copy
        + BitAnd<Output = Self::Mask>
        + BitOr<Output = Self::Mask>
        + Not<Output = Self::Mask>;

    /// A constant.
    fn of(value: f64) -> Self;
    /// `self * factor + addend`, fused where that is faster.
    fn fma(self, factor: Self, addend: Self) -> Self;
    /// The smaller value.
    fn min(self, other: Self) -> Self;
    /// The larger value.
    fn max(self, other: Self) -> Self;
    /// The square root of a positive value.
    fn sqrt(self) -> Self;
    /// The natural logarithm of a positive, normal value.
    fn ln(self) -> Self;
    /// The exponential, for arguments below 88; anything below -87 may give zero.
    fn exp(self) -> Self;
    /// Where `self < other`.
    fn below(self, other: Self) -> Self::Mask;
    /// `yes` where `mask` holds and `no` elsewhere.
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;

    /// False only if `mask` is known to hold nowhere. Work whose result would be selected only where
    /// it holds may then be skipped; nothing else may depend on this, or cells would affect each other.
    #[inline(always)]
    fn anywhere(_mask: Self::Mask) -> bool {
        true
    }

    /// Becomes `value` where `mask` holds. For a value in memory, this beats [`select`](Real::select).
    #[inline(always)]
    fn set_where(&mut self, mask: Self::Mask, value: Self) {
        *self = Self::select(mask, value, *self);
    }

    /// Where `self > other`.
    #[inline(always)]
    fn above(self, other: Self) -> Self::Mask {
        other.below(self)
    }

    /// The value, raised to `floor` if it is lower.
    #[inline(always)]
    fn at_least(self, floor: f64) -> Self {
        self.max(Self::of(floor))
    }

    /// The value, lowered to `ceiling` if it is higher.
    #[inline(always)]
    fn at_most(self, ceiling: f64) -> Self {
        self.min(Self::of(ceiling))
    }

    /// The value, held between two constants.
    #[inline(always)]
    fn within(self, floor: f64, ceiling: f64) -> Self {
        self.at_least(floor).at_most(ceiling)
    }

    /// `1 - self`.
    #[inline(always)]
    fn complement(self) -> Self {
        Self::of(1.0) - self
    }

    /// `1 / self`.
    #[inline(always)]
    fn recip(self) -> Self {
        Self::of(1.0) / self
    }

    /// A positive value raised to a constant power.
    #[inline(always)]
    fn powf(self, exponent: f64) -> Self {
        (self.ln() * exponent).exp()
    }

    /// The cube root of a positive value.
    #[inline(always)]
    fn cbrt(self) -> Self {
        self.powf(1.0 / 3.0)
    }

    /// `1 - exp(-self)` for non-negative values, accurate near zero too.
    #[inline(always)]
    fn decayed_share(self) -> Self {
        let small = self.at_most(0.02);
        let series =
            small * small.polynomial(&[1.0, -1.0 / 2.0, 1.0 / 6.0, -1.0 / 24.0, 1.0 / 120.0]);
        Self::select(self.below(Self::of(0.02)), series, (-self).exp().complement())
    }

    /// The polynomial with these coefficients, constant term first.
    #[inline(always)]
    fn polynomial<const TERMS: usize>(self, coefficients: &[f64; TERMS]) -> Self {
        let mut sum = Self::of(coefficients[TERMS - 1]);
        for term in 2..=TERMS {
            sum = sum.fma(self, Self::of(coefficients[TERMS - term]));
        }
        sum
    }
}

impl Real for f64 {
    type Mask = bool;

    #[inline(always)]
    fn of(value: f64) -> f64 {
        value
    }
    #[inline(always)]
    fn fma(self, factor: f64, addend: f64) -> f64 {
        self * factor + addend
    }
    #[inline(always)]
    fn min(self, other: f64) -> f64 {
        if self < other { self } else { other }
    }
    #[inline(always)]
    fn max(self, other: f64) -> f64 {
        if self > other { self } else { other }
    }
    #[inline(always)]
    fn sqrt(self) -> f64 {
        f64::sqrt(self)
    }
    #[inline(always)]
    fn ln(self) -> f64 {
        f64::ln(self)
    }
    #[inline(always)]
    fn exp(self) -> f64 {
        f64::exp(self)
    }
    #[inline(always)]
    fn below(self, other: f64) -> bool {
        self < other
    }
    #[inline(always)]
    fn select(mask: bool, yes: f64, no: f64) -> f64 {
        if mask { yes } else { no }
    }
}

/// The exponential of each value. Side by side, they do not wait on each other.
#[inline(always)]
pub fn exp_each<R: Real, const N: usize>(mut values: [R; N]) -> [R; N] {
    for value in &mut values {
        *value = value.exp();
    }
    values
}

/// A loop over at most 48 indices, written out. The compiler would keep a long body as a loop, and
/// then look up, and convert, at run time what the index selects from constant tables.
macro_rules! unrolled {
    ($index:ident < $count:expr, $body:block) => {
        const { assert!($count <= 48) };
        unrolled!($index, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23
            24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47)
    };
    ($index:ident, $count:expr, $body:block, $($value:literal)*) => {$(
        if const { $value < $count } {
            let $index = const { $value % $count };
            $body
        }
    )*};
}
pub(crate) use unrolled;
