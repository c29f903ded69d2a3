//! `f32` as the SIMD engine has it, panicking wherever a value or a gradient would not be finite.

use std::ops::{Add, Div, Mul, Neg, Sub};

use aimaci::real::Real;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Single(f32);

/// Flushes subnormal values to zero.
fn checked(value: f32) -> Single {
    assert!(value.is_finite(), "an intermediate value is {value}");
    Single(if value.is_normal() { value } else { 0.0 })
}

impl From<Single> for f64 {
    fn from(value: Single) -> f64 {
        value.0.into()
    }
}

macro_rules! operator {
    ($name:ident, $method:ident) => {
        impl $name for Single {
            type Output = Single;
            fn $method(self, other: Single) -> Single {
                checked(self.0.$method(other.0))
            }
        }
        impl $name<f64> for Single {
            type Output = Single;
            fn $method(self, other: f64) -> Single {
                self.$method(Single::of(other))
            }
        }
    };
}
operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);

impl Div for Single {
    type Output = Single;
    fn div(self, other: Single) -> Single {
        let gradient = self.0 / (other * other).0;
        assert!(gradient.is_finite(), "{self:?} / {other:?} has no finite gradient");
        checked(self.0 / other.0)
    }
}

impl Neg for Single {
    type Output = Single;
    fn neg(self) -> Single {
        Single(-self.0)
    }
}

impl Real for Single {
    type Mask = bool;

    fn of(value: f64) -> Single {
        checked(value as f32)
    }
    fn fma(self, factor: Single, addend: Single) -> Single {
        checked(self.0.mul_add(factor.0, addend.0))
    }
    fn min(self, other: Single) -> Single {
        Single(self.0.min(other.0))
    }
    fn max(self, other: Single) -> Single {
        Single(self.0.max(other.0))
    }
    fn sqrt(self) -> Single {
        assert!(self.0 > 0.0, "the root of {self:?} has no finite gradient");
        checked(self.0.sqrt())
    }
    fn ln(self) -> Single {
        checked(self.0.ln())
    }
    fn exp(self) -> Single {
        checked(self.0.exp())
    }
    fn below(self, other: Single) -> bool {
        self.0 < other.0
    }
    fn select(mask: bool, yes: Single, no: Single) -> Single {
        if mask { yes } else { no }
    }
}
