//! Operations on defined integers. Each finds the true result, and then asks whether it fits the width.

use std::ops::{BitAnd, BitOr, BitXor, Shl, Shr};

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::{Datum, Outcome, undefined};
use crate::ir::{Flags, Op};

/// An integer with room for any result on operands of the widths that it is used for.
trait Number:
    Clone
    + Ord
    + Signed
    + ToPrimitive
    + From<u32>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    fn read(datum: &Datum) -> Self;
    fn wrap(self, width: u32) -> Datum;
    fn times(self, other: Self) -> Self;
    fn bit(&self, index: u32) -> bool;
}

/// For up to 64 bits.
impl Number for i128 {
    fn read(datum: &Datum) -> Self {
        datum.low_bits() as Self
    }

    fn wrap(self, width: u32) -> Datum {
        Datum::Bits(self as u128 & ((1 << width) - 1))
    }

    /// An unsigned product can need the sign bit. Its bits are still right, and it still does not fit the width.
    fn times(self, other: Self) -> Self {
        self.wrapping_mul(other)
    }

    fn bit(&self, index: u32) -> bool {
        self >> index & 1 == 1
    }
}

impl Number for BigInt {
    fn read(datum: &Datum) -> Self {
        datum.big()
    }

    fn wrap(self, width: u32) -> Datum {
        Datum::wrapped(width, &self)
    }

    fn times(self, other: Self) -> Self {
        self * other
    }

    fn bit(&self, index: u32) -> bool {
        BigInt::bit(self, index.into())
    }
}

/// Applies an operation to operands of `width` bits, for a result of `result_width` bits.
pub(super) fn apply(op: Op, flags: Flags, args: &[Datum], width: u32, result_width: u32) -> Outcome {
    if width.max(result_width) <= 64 {
        Operands::<i128>::new(args, width).apply(op, flags, result_width)
    } else {
        Operands::<BigInt>::new(args, width).apply(op, flags, result_width)
    }
}

pub(super) fn signed(datum: &Datum, width: u32) -> BigInt {
    Operands::<BigInt>::new(std::slice::from_ref(datum), width).get(0, true)
}

/// The least and the greatest integer of a width.
fn limits<N: Number>(width: u32, is_signed: bool) -> (N, N) {
    let end = N::one() << (width - u32::from(is_signed));
    (if is_signed { -end.clone() } else { N::zero() }, end - N::one())
}

pub(super) fn big_limits(width: u32, is_signed: bool) -> (BigInt, BigInt) {
    limits(width, is_signed)
}

fn fits<N: Number>(value: &N, width: u32, is_signed: bool) -> bool {
    let (least, greatest) = limits(width, is_signed);
    (least..=greatest).contains(value)
}

struct Operands<'a, N> {
    args: &'a [Datum],
    width: u32,
    number: std::marker::PhantomData<N>,
}

impl<'a, N: Number> Operands<'a, N> {
    fn new(args: &'a [Datum], width: u32) -> Self {
        Self { args, width, number: std::marker::PhantomData }
    }

    fn get(&self, index: usize, is_signed: bool) -> N {
        let value = N::read(&self.args[index]);
        if is_signed && value.bit(self.width - 1) { value - (N::one() << self.width) } else { value }
    }

    fn pair(&self, is_signed: bool) -> (N, N) {
        (self.get(0, is_signed), self.get(1, is_signed))
    }

    fn amount(&self) -> u32 {
        self.get(1, false).to_u32().unwrap_or(u32::MAX)
    }

    /// The true result of an operation that can overflow.
    fn exact(&self, op: Op, is_signed: bool) -> N {
        use Op::*;
        let first = self.get(0, is_signed);
        match op {
            Add | SAddSat | UAddSat | SAddOverflow | UAddOverflow => first + self.get(1, is_signed),
            Sub | SSubSat | USubSat | SSubOverflow | USubOverflow => first - self.get(1, is_signed),
            Shl => first << self.amount(),
            Trunc => first,
            _ => first.times(self.get(1, is_signed)),
        }
    }

    fn is_poison(&self, op: Op, flags: Flags, result_width: u32) -> bool {
        use Op::*;
        let overflows =
            |flag, is_signed| flags.contains(flag) && !fits(&self.exact(op, is_signed), result_width, is_signed);
        let is_negative = |index| self.get(index, true).is_negative();
        match op {
            Shl | LShr | AShr if self.amount() >= self.width => true,
            _ if flags.is_empty() => false,
            Add | Sub | Mul | Shl | Trunc => overflows(Flags::NUW, false) || overflows(Flags::NSW, true),
            LShr | AShr => {
                flags.contains(Flags::EXACT) && !(self.get(0, false) % (N::one() << self.amount())).is_zero()
            }
            UDiv | SDiv => {
                flags.contains(Flags::EXACT) && !(self.get(0, op == SDiv) % self.get(1, op == SDiv)).is_zero()
            }
            Or => flags.contains(Flags::DISJOINT) && !(self.get(0, false) & self.get(1, false)).is_zero(),
            ZExt => flags.contains(Flags::NNEG) && is_negative(0),
            Abs => flags.contains(Flags::EDGE_POISON) && !fits(&self.get(0, true).abs(), self.width, true),
            Ctlz | Cttz => flags.contains(Flags::EDGE_POISON) && self.get(0, false).is_zero(),
            Eq | Ne | ULt | ULe | UGt | UGe | SLt | SLe | SGt | SGe => {
                flags.contains(Flags::SAMESIGN) && is_negative(0) != is_negative(1)
            }
            _ => false,
        }
    }

    fn apply(&self, op: Op, flags: Flags, result_width: u32) -> Outcome {
        use Op::*;
        if matches!(op, UDiv | SDiv | URem | SRem) && self.get(1, false).is_zero() {
            return undefined("division by zero");
        }
        if matches!(op, SDiv | SRem) && self.pair(true) == (limits(self.width, true).0, -N::one()) {
            return undefined("signed division overflows");
        }
        if self.is_poison(op, flags, result_width) {
            return Ok(Datum::Poison);
        }
        let is_signed =
            matches!(op, SDiv | SRem | AShr | SMin | SMax | SAddSat | SSubSat | SMulHigh | Abs | SExt | SCmp)
                || matches!(op, SLt | SLe | SGt | SGe | SAddOverflow | SSubOverflow | SMulOverflow);
        let (a, b) = (self.get(0, is_signed), self.get(self.args.len().min(2) - 1, is_signed));
        let (width, truth) = (self.width, |holds: bool| N::from(holds.into()));
        let permuted = |source: &dyn Fn(u32) -> u32| {
            (0..width).rev().fold(N::zero(), |bits, index| bits << 1 | truth(a.bit(source(index))))
        };
        let result = match op {
            Add | Sub | Mul | Shl => self.exact(op, false),
            Trunc | ZExt | SExt | PtrToInt | IntToPtr => a,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            LShr | AShr => a >> self.amount(),
            UDiv | SDiv => a / b,
            URem | SRem => a % b,
            SMin | UMin => a.min(b),
            SMax | UMax => a.max(b),
            SAddSat | UAddSat | SSubSat | USubSat => {
                let (least, greatest) = limits(width, is_signed);
                self.exact(op, is_signed).clamp(least, greatest)
            }
            UMulHigh | SMulHigh => self.exact(op, is_signed) >> width,
            Abs => a.abs(),
            CtPop => N::from((0..width).filter(|&index| a.bit(index)).count() as u32),
            Ctlz => N::from((0..width).rev().take_while(|&index| !a.bit(index)).count() as u32),
            Cttz => N::from((0..width).take_while(|&index| !a.bit(index)).count() as u32),
            BSwap => permuted(&|index| (width - 1 - index) ^ 7),
            BitReverse => permuted(&|index| width - 1 - index),
            FShl | FShr => {
                let amount = (self.get(2, false) % N::from(width)).to_u32().expect("it is less than the width");
                let left = if op == FShl { amount } else { width - amount };
                a << left | b >> (width - left)
            }
            Eq => truth(a == b),
            Ne => truth(a != b),
            ULt | SLt => truth(a < b),
            ULe | SLe => truth(a <= b),
            UGt | SGt => truth(a > b),
            UGe | SGe => truth(a >= b),
            SCmp | UCmp => (a - b).signum(),
            UAddOverflow | SAddOverflow | USubOverflow | SSubOverflow | UMulOverflow | SMulOverflow => {
                truth(!fits(&self.exact(op, is_signed), width, is_signed))
            }
            _ => unreachable!("{op:?} is no operation on integers"),
        };
        Ok(result.wrap(result_width))
    }
}
