//! Pure operations on scalars. One at a legal type stays as it is, for rules to lower if the machine lacks it. One at
//! another type is promoted to a wider type, or expanded into simpler ones.

use smallvec::SmallVec;

use super::builder::Builder;
use super::scalar::{Fill, Kind, Scalar, mask};
use super::{bits, float, wide};
use crate::ir::{Effect, Flags, Op, Signature};
use crate::rewrite::node::{self, Folded};

type Operands<'a> = SmallVec<[Scalar<'a>; 3]>;

impl Builder<'_> {
    /// Computes any pure scalar `op`, or a division, with a result of `kind`.
    pub fn apply<'a>(&'a self, op: Op, flags: Flags, kind: Kind, args: &[Scalar<'a>]) -> Scalar<'a> {
        let args: Operands = args.iter().map(|arg| arg.defined()).collect();
        if let Some(result) = fold(op, kind, &args) {
            return result;
        }
        let last = args[args.len() - 1];
        if self.selects(op, kind, last.kind) || self.is_left_to_rules(op, kind, last.kind) {
            return self.emit(op, flags, kind, &args);
        }
        match op {
            Op::Trunc | Op::ZExt => last.zext(kind.bits()),
            Op::SExt => last.sext(kind.bits()),
            _ if kind.is_float() || last.kind.is_float() => float::expand(op, flags, kind, &args),
            _ => match required_fill(op) {
                Some(fill) => promote(op, flags, fill, &args),
                None => expand(op, flags, kind, &args),
            },
        }
    }

    /// Rules make no calls, so an operation that may need the run-time library is not theirs.
    fn is_left_to_rules(&self, op: Op, result: Kind, operand: Kind) -> bool {
        let compares = || [Op::FOLt, Op::FOLe, Op::FOEq].into_iter().all(|op| self.selects(op, Kind::BOOL, operand));
        self.is_native(result)
            && self.is_native(operand)
            && match op {
                _ if op.effect() == Effect::Traps => self.width_with(op, result.bits()).is_some(),
                _ if !result.is_float() && !operand.is_float() => true,
                Op::Select | Op::FNeg | Op::FAbs | Op::CopySign => operand.bits() <= self.word,
                Op::FFalse | Op::FTrue => false,
                _ => matches!(op.signature(), Signature::Test(_)) && compares(),
            }
    }

    /// The narrowest width of at least `bits` at which the machine has `op`.
    pub fn width_with(&self, op: Op, bits: u32) -> Option<u32> {
        let result = |width| if matches!(op.signature(), Signature::Test(_)) { Kind::BOOL } else { Kind::Int(width) };
        self.widths_from(bits).find(|&width| self.selects(op, result(width), Kind::Int(width)))
    }

    /// The legal widths of at least `bits`, but for `i1`.
    pub fn widths_from(&self, bits: u32) -> impl Iterator<Item = u32> {
        [8, 16, 32, 64].into_iter().filter(move |width| (bits..=self.word).contains(width))
    }
}

/// Expansions lean on this to drop the work on limbs and shift amounts that are known.
fn fold<'a>(op: Op, kind: Kind, args: &[Scalar<'a>]) -> Option<Scalar<'a>> {
    use Op::*;
    let first = args[0];
    let number = |number: i128| Some(first.builder.int(kind.bits(), number));
    let left = first.known();
    if op == Select {
        return left.map(|holds| args[if holds == 1 { 1 } else { 2 }]);
    }
    if let Some(known) = args.iter().map(|arg| arg.known().map(u128::from)).collect::<Option<SmallVec<[u128; 3]>>>()
        && let Kind::Int(bits @ ..=128) = kind
        && let [result, operand] = [bits, first.bits()].map(|bits| node::Scalar::Int(bits as u8))
        && let Folded::Bits(bits) = node::fold(op, Flags::empty(), result, operand, &known)
    {
        return number(bits as i128);
    }
    let &[_, second] = args else { return None };
    let (bits, right) = (first.bits(), second.known());
    let (other, constant) = match (left, right) {
        (_, Some(constant)) => (first, constant),
        (Some(0), None) if matches!(op, Shl | LShr | AShr) => return number(0),
        (Some(constant), None) if op.commutes() => (second, constant),
        _ => return None,
    };
    match (op, constant) {
        (Add | Sub | Or | Xor | Shl | LShr | AShr, 0) | (Mul, 1) => Some(other),
        (And | Mul | UMulHigh | UAddOverflow | USubOverflow | ULt, 0) | (UMulHigh, 1) => number(0),
        (And, _) if constant == mask(bits) => Some(other),
        (Shl | LShr | AShr, _) if constant >= bits.into() => number(0),
        _ => None,
    }
}

/// For the operations that others expand into, what must stand above the operands' bits at a greater width.
fn required_fill(op: Op) -> Option<Fill> {
    use Op::*;
    Some(match op {
        Add | Sub | Mul | And | Or | Xor | Shl | Select => Fill::Any,
        LShr | UDiv | URem | Eq | Ne | ULt | ULe | UGt | UGe => Fill::Zero,
        AShr | SDiv | SRem | SLt | SLe | SGt | SGe => Fill::Sign,
        _ => return None,
    })
}

fn promote<'a>(op: Op, flags: Flags, fill: Fill, args: &[Scalar<'a>]) -> Scalar<'a> {
    let last = args[args.len() - 1];
    let (builder, bits) = (last.builder, last.bits());
    let selected = builder.width_with(op, bits);
    let width = selected.unwrap_or(builder.padded_bits(bits).max(builder.word));
    let widen = |(index, arg): (usize, &Scalar<'a>)| match (op, index) {
        (Op::Select, 0) => *arg,
        (Op::Shl | Op::AShr, 1) => arg.zext(width),
        _ => arg.resize(width, fill),
    };
    let args: Operands = args.iter().enumerate().map(widen).collect();
    let is_test = matches!(op.signature(), Signature::Test(_));
    let kind = if is_test { Kind::BOOL } else { Kind::Int(width) };
    let result = match op {
        _ if selected.is_some() => builder.apply(op, flags & Flags::EXACT, kind, &args),
        Op::UDiv | Op::URem | Op::SDiv | Op::SRem => wide::divide(op, args[0], args[1]),
        _ if width > builder.word => wide::apply(op, &args),
        // Every machine has these at a word's width, and selection reports one that does not.
        _ => builder.emit(op, Flags::empty(), kind, &args),
    };
    if is_test {
        return result;
    }
    let mut result = result.trunc(bits);
    result.fill = fill;
    result
}

fn expand<'a>(op: Op, flags: Flags, kind: Kind, args: &[Scalar<'a>]) -> Scalar<'a> {
    use Op::*;
    let (a, b) = (args[0], args[args.len().min(2) - 1]);
    let top = a.bits() - 1;
    let greatest = || a.builder.low_bits(a.bits(), top);
    match op {
        SMin => a.test(SLt, b).select(a, b),
        SMax => a.test(SGt, b).select(a, b),
        UMin => a.test(ULt, b).select(a, b),
        UMax => a.test(UGt, b).select(a, b),
        Abs => a.is_negative().select(-a, a),
        UAddSat => a.test(UAddOverflow, b).select(a.number(-1), a + b),
        USubSat => a.test(ULt, b).select(a.number(0), a - b),
        SAddSat => a.test(SAddOverflow, b).select(a.ashr(top) ^ greatest(), a + b),
        SSubSat => a.test(SSubOverflow, b).select(a.ashr(top) ^ greatest(), a - b),
        UAddOverflow | USubOverflow if a.is_wide() && a.bits() % a.builder.word == 0 => {
            wide::carry_chain(op, a, b, true).1
        }
        UAddOverflow => (a + b).test(ULt, b),
        USubOverflow => a.test(ULt, b),
        SAddOverflow => (((a + b) ^ a) & ((a + b) ^ b)).is_negative(),
        SSubOverflow => ((a ^ b) & ((a - b) ^ a)).is_negative(),
        UMulOverflow => a.with(UMulHigh, b).test(Ne, 0),
        SMulOverflow => a.with(SMulHigh, b).test(Ne, (a * b).ashr(top)),
        UMulHigh | SMulHigh => multiply_high(op, a, b),
        SCmp | UCmp => {
            let [greater, less] = if op == SCmp { [SGt, SLt] } else { [UGt, ULt] }.map(|test| a.test(test, b).zext(8));
            (greater - less).sext(kind.bits())
        }
        FShl | FShr => bits::funnel_shift(op, a, b, args[2]),
        CtPop => bits::population(a),
        Ctlz | Cttz => bits::count_zeros(op, flags & Flags::EDGE_POISON, a),
        BSwap | BitReverse => bits::reverse(op, a),
        _ => unreachable!("{} is no pure operation on integers", op.name()),
    }
}

fn multiply_high<'a>(op: Op, a: Scalar<'a>, b: Scalar<'a>) -> Scalar<'a> {
    let bits = a.bits();
    let fill = if op == Op::SMulHigh { Fill::Sign } else { Fill::Zero };
    let width = a.builder.padded_bits(2 * bits);
    ((a.resize(width, fill) * b.resize(width, fill)) >> bits).trunc(bits)
}
