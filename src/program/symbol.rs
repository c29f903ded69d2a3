//! The [`Real`] that records what is done with it.
//!
//! The physics is inlined into one function of thousands of operations. If the operations' own
//! branches were inlined too, it would take minutes to compile.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::{Node, Operator, append};
use crate::real::Real;

/// A value in the [`Program`](super::Program) being recorded on this thread.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Symbol(Value);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Value {
    /// Known already, so that arithmetic on constants is not recorded.
    Known(f32),
    Recorded(Node),
}

/// The result of comparing symbols.
#[derive(Clone, Copy, Debug)]
pub struct Condition(Node);

impl Symbol {
    pub(super) const ZERO: Symbol = Symbol(Value::Known(0.0));
    const ONE: Symbol = Symbol(Value::Known(1.0));

    /// The same value, through which no gradient flows.
    pub fn detached(self) -> Symbol {
        Symbol::apply(Operator::Detach, [self], |[value]| value)
    }

    pub(super) fn leaf(operator: Operator) -> Symbol {
        Symbol(Value::Recorded(append(operator, &[])))
    }

    pub(super) fn node(self) -> Node {
        match self.0 {
            Value::Known(value) => append(Operator::Constant(value.to_bits()), &[]),
            Value::Recorded(node) => node,
        }
    }

    fn apply<const N: usize>(
        operator: Operator,
        operands: [Symbol; N],
        fold: fn([f32; N]) -> f32,
    ) -> Symbol {
        let mut known = [0.0; N];
        for (known, operand) in known.iter_mut().zip(operands) {
            match operand.0 {
                Value::Known(value) => *known = value,
                Value::Recorded(_) => {
                    return Symbol(Value::Recorded(append(operator, &operands.map(Symbol::node))));
                }
            }
        }
        Symbol(Value::Known(fold(known)))
    }
}

impl Add for Symbol {
    type Output = Symbol;
    #[inline(never)]
    fn add(self, other: Symbol) -> Symbol {
        match (self, other) {
            (Symbol::ZERO, sum) | (sum, Symbol::ZERO) => sum,
            _ => Symbol::apply(Operator::Add, [self, other], |[left, right]| left + right),
        }
    }
}

impl Sub for Symbol {
    type Output = Symbol;
    #[inline(never)]
    fn sub(self, other: Symbol) -> Symbol {
        match other {
            Symbol::ZERO => self,
            _ => Symbol::apply(Operator::Sub, [self, other], |[left, right]| left - right),
        }
    }
}

impl Mul for Symbol {
    type Output = Symbol;
    #[inline(never)]
    fn mul(self, other: Symbol) -> Symbol {
        match (self, other) {
            (Symbol::ZERO, _) | (_, Symbol::ZERO) => Symbol::ZERO,
            (Symbol::ONE, product) | (product, Symbol::ONE) => product,
            _ => Symbol::apply(Operator::Mul, [self, other], |[left, right]| left * right),
        }
    }
}

impl Div for Symbol {
    type Output = Symbol;
    #[inline(never)]
    fn div(self, other: Symbol) -> Symbol {
        Symbol::apply(Operator::Div, [self, other], |[left, right]| left / right)
    }
}

impl Neg for Symbol {
    type Output = Symbol;
    #[inline(never)]
    fn neg(self) -> Symbol {
        Symbol::apply(Operator::Neg, [self], |[value]| -value)
    }
}

macro_rules! with_constant {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait<f64> for Symbol {
            type Output = Symbol;
            fn $method(self, constant: f64) -> Symbol {
                self.$method(Symbol::of(constant))
            }
        }
    )*};
}
with_constant!(Add add, Sub sub, Mul mul);

impl BitAnd for Condition {
    type Output = Condition;
    #[inline(never)]
    fn bitand(self, other: Condition) -> Condition {
        if self.0 == other.0 { self } else { Condition(append(Operator::And, &[self.0, other.0])) }
    }
}

impl BitOr for Condition {
    type Output = Condition;
    #[inline(never)]
    fn bitor(self, other: Condition) -> Condition {
        Condition(append(Operator::Or, &[self.0, other.0]))
    }
}

impl Not for Condition {
    type Output = Condition;
    #[inline(never)]
    fn not(self) -> Condition {
        Condition(append(Operator::Not, &[self.0]))
    }
}

impl Real for Symbol {
    type Mask = Condition;

    fn of(value: f64) -> Symbol {
        Symbol(Value::Known(value as f32))
    }
    #[inline(never)]
    fn fma(self, factor: Symbol, addend: Symbol) -> Symbol {
        let trivial = |operand| operand == Symbol::ZERO || operand == Symbol::ONE;
        if trivial(self) || trivial(factor) || addend == Symbol::ZERO {
            return self * factor + addend;
        }
        Symbol::apply(Operator::Fma, [self, factor, addend], |[value, factor, addend]| {
            value.mul_add(factor, addend)
        })
    }
    #[inline(never)]
    fn min(self, other: Symbol) -> Symbol {
        Symbol::apply(Operator::Min, [self, other], |[left, right]| left.min(right))
    }
    #[inline(never)]
    fn max(self, other: Symbol) -> Symbol {
        Symbol::apply(Operator::Max, [self, other], |[left, right]| left.max(right))
    }
    #[inline(never)]
    fn sqrt(self) -> Symbol {
        Symbol::apply(Operator::Sqrt, [self], |[value]| value.sqrt())
    }
    #[inline(never)]
    fn ln(self) -> Symbol {
        Symbol::apply(Operator::Ln, [self], |[value]| value.ln())
    }
    #[inline(never)]
    fn exp(self) -> Symbol {
        Symbol::apply(Operator::Exp, [self], |[value]| value.exp())
    }
    #[inline(never)]
    fn below(self, other: Symbol) -> Condition {
        Condition(append(Operator::Below, &[self.node(), other.node()]))
    }
    #[inline(never)]
    fn select(mask: Condition, yes: Symbol, no: Symbol) -> Symbol {
        if yes == no {
            yes
        } else {
            Symbol(Value::Recorded(append(Operator::Select, &[mask.0, yes.node(), no.node()])))
        }
    }
}
