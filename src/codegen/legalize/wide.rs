//! Arithmetic on integers of several whole limbs.

use super::bits::funnel_shift;
use super::scalar::{Kind, Scalar, Scalars, mask};
use crate::ir::{Flags, Op, Opcode};

/// One of the basic operations, but no division.
pub(super) fn apply<'a>(op: Op, args: &[Scalar<'a>]) -> Scalar<'a> {
    let (a, b) = (args[args.len() - 2], args[args.len() - 1]);
    let pairs = || a.parts().into_iter().zip(b.parts());
    match op {
        Op::And | Op::Or | Op::Xor => a.builder.join(a.kind, pairs().map(|(a, b)| a.with(op, b))),
        Op::Select => a.builder.join(a.kind, pairs().map(|(a, b)| args[0].select(a, b))),
        Op::Add => carry_chain(Op::UAddOverflow, a, b, false).0,
        Op::Sub => carry_chain(Op::USubOverflow, a, b, false).0,
        Op::Mul => multiply(a, b),
        Op::Shl | Op::LShr | Op::AShr => shift(op, a, b.parts()[0]),
        Op::Eq | Op::Ne => pairs().map(|(a, b)| a ^ b).reduce(|a, b| a | b).expect("there are limbs").test(op, 0),
        Op::ULt | Op::SLt => less(op, a, b),
        Op::UGt => less(Op::ULt, b, a),
        Op::SGt => less(Op::SLt, b, a),
        Op::UGe => !less(Op::ULt, a, b),
        Op::SGe => !less(Op::SLt, a, b),
        Op::ULe => !less(Op::ULt, b, a),
        Op::SLe => !less(Op::SLt, b, a),
        _ => unreachable!("{} is no basic operation", op.name()),
    }
}

/// The sum or difference whose carries `overflow` tests, and, if it is `wanted`, the carry out of the top limb.
pub(super) fn carry_chain<'a>(overflow: Op, a: Scalar<'a>, b: Scalar<'a>, wanted: bool) -> (Scalar<'a>, Scalar<'a>) {
    let op = if overflow == Op::UAddOverflow { Op::Add } else { Op::Sub };
    let mut limbs = a.parts();
    let count = limbs.len();
    let mut carry = a.builder.zero(Kind::BOOL);
    for (index, (limb, other)) in limbs.iter_mut().zip(b.parts()).enumerate() {
        let (partial, incoming) = (limb.with(op, other), carry.zext(other.bits()));
        if wanted || index + 1 < count {
            carry = limb.test(overflow, other) | partial.test(overflow, incoming);
        }
        *limb = partial.with(op, incoming);
    }
    (a.builder.join(a.kind, limbs), carry)
}

fn less<'a>(op: Op, a: Scalar<'a>, b: Scalar<'a>) -> Scalar<'a> {
    let (a, b) = (a.parts(), b.parts());
    let top = a.len() - 1;
    let mut below = a[0].builder.zero(Kind::BOOL);
    for (index, (a, b)) in a.into_iter().zip(b).enumerate() {
        let here = match a.known() {
            Some(limb) if limb == mask(a.bits()) && index < top => below.number(0),
            _ => a.test(if index == top { op } else { Op::ULt }, b),
        };
        below = if below.known() == Some(0) { here } else { here | (a.test(Op::Eq, b) & below) };
    }
    below
}

/// The code for a product grows with its rows times its limbs, so beyond this many rows it is a loop.
const MOST_ROWS: usize = 16;

/// Schoolbook multiplication, row by row. No step overflows two limbs.
fn multiply<'a>(a: Scalar<'a>, b: Scalar<'a>) -> Scalar<'a> {
    let (builder, word) = (a.builder, a.builder.word);
    let (rows, columns) = (a.parts(), b.parts());
    let is_extension = |limbs: &Scalars<'a>| {
        let [low, high] = limbs[..] else { return false };
        let top = builder.int(word, (word - 1).into()).value();
        let draft = builder.draft();
        let inst = draft.legal.body.as_inst(high.value());
        inst.is_some_and(|inst| inst.opcode == Opcode::Op(Op::AShr) && inst.args[..] == [low.value(), top])
    };
    if is_extension(&rows) && is_extension(&columns) {
        return builder.join(a.kind, [rows[0] * columns[0], rows[0].with(Op::SMulHigh, columns[0])]);
    }
    if rows.iter().filter(|row| row.known() != Some(0)).count() > MOST_ROWS {
        return multiply_in_loop(a, b);
    }
    let zero = builder.int(word, 0);
    let mut total: Scalars = smallvec::smallvec![zero; rows.len()];
    for (start, &row) in rows.iter().enumerate().filter(|(_, row)| row.known() != Some(0)) {
        let mut carry = zero;
        for (at, &column) in (start..rows.len()).zip(&columns) {
            let low = row * column;
            let partial = low + total[at];
            let sum = partial + carry;
            if at + 1 < rows.len() {
                let high = row.with(Op::UMulHigh, column) + low.test(Op::UAddOverflow, total[at]).zext(word);
                carry = high + partial.test(Op::UAddOverflow, carry).zext(word);
            }
            total[at] = sum;
        }
    }
    builder.join(a.kind, total)
}

/// By Horner's rule, a row in each round, from the top limb of `a` down.
fn multiply_in_loop<'a>(a: Scalar<'a>, b: Scalar<'a>) -> Scalar<'a> {
    let (builder, word, limbs) = (a.builder, a.builder.word, a.parts().len());
    let (header, [pending, total, rounds]) = builder.begin_loop([a, a.number(0), builder.int(word, limbs as i128)]);
    let row = multiply(pending >> (a.bits() - word), b);
    let next = [pending << word, (total << word) + row, rounds - 1];
    builder.end_loop(header, next[2].test(Op::Ne, 0), &next, [limbs as f32, 1.0]);
    next[1]
}

/// Shifts by whole limbs with one stage for each bit of `amount`, and by the rest with funnel shifts.
fn shift<'a>(op: Op, x: Scalar<'a>, amount: Scalar<'a>) -> Scalar<'a> {
    let (builder, word) = (x.builder, x.builder.word);
    // Bits move towards the front of `limbs`.
    let mut limbs = x.parts();
    let last = limbs.len() - 1;
    let fill = if op == Op::AShr { limbs[last].ashr(word - 1) } else { builder.int(word, 0) };
    if op == Op::Shl {
        limbs.reverse();
    }
    let within = amount & (word - 1);
    if within.known() != Some(0) {
        for at in 0..last {
            let (this, next) = (limbs[at], limbs[at + 1]);
            let (funnel, high, low) = if op == Op::Shl { (Op::FShl, this, next) } else { (Op::FShr, next, this) };
            // Taking constants apart lets the zeros of an extension fold away.
            let known = within.known().and(this.known().or(next.known()));
            limbs[at] = match known {
                Some(_) => funnel_shift(funnel, high, low, within),
                None => builder.apply(funnel, Flags::empty(), this.kind, &[high, low, amount]),
            };
        }
        limbs[last] = limbs[last].with(op, within);
    }
    for step in (0..=last.ilog2()).map(|stage| 1usize << stage) {
        let moves = (amount & (step as u32 * word)).test(Op::Ne, 0);
        for at in 0..=last {
            limbs[at] = moves.select(limbs.get(at + step).copied().unwrap_or(fill), limbs[at]);
        }
    }
    if op == Op::Shl {
        limbs.reverse();
    }
    builder.join(x.kind, limbs)
}

/// A division or remainder that the machine has no instruction for, on one limb or more.
pub(super) fn divide<'a>(op: Op, a: Scalar<'a>, b: Scalar<'a>) -> Scalar<'a> {
    let is_unsigned = matches!(op, Op::UDiv | Op::URem);
    if let Some(divisor) = b.known_wide().filter(|divisor| divisor.count_ones() == 1)
        && is_unsigned
    {
        return if op == Op::UDiv { a >> (divisor.bits() - 1) } else { a & (b - 1) };
    }
    let routines = match op {
        Op::UDiv => ["__udivsi3", "__udivdi3", "__udivti3"],
        Op::URem => ["__umodsi3", "__umoddi3", "__umodti3"],
        Op::SDiv => ["__divsi3", "__divdi3", "__divti3"],
        _ => ["__modsi3", "__moddi3", "__modti3"],
    };
    if let Some(index) = [32, 64, 128].iter().position(|&bits| bits == a.bits() && bits <= 2 * a.builder.word) {
        return a.builder.call_library(routines[index], a.kind, &[a, b]);
    }
    if is_unsigned {
        let (quotient, remainder) = long_division(a, b);
        return if op == Op::UDiv { quotient } else { remainder };
    }
    let (quotient, remainder) = long_division(a.unary(Op::Abs), b.unary(Op::Abs));
    let (magnitude, sign) = if op == Op::SDiv { (quotient, a ^ b) } else { (remainder, a) };
    sign.is_negative().select(-magnitude, magnitude)
}

/// Restoring division, a bit in each round. The dividend leaves at the top of what the quotient enters from below.
fn long_division<'a>(dividend: Scalar<'a>, divisor: Scalar<'a>) -> (Scalar<'a>, Scalar<'a>) {
    let (builder, bits) = (dividend.builder, dividend.bits());
    let start = [dividend, dividend.number(0), builder.int(builder.word, bits.into())];
    let (header, [pending, remainder, rounds]) = builder.begin_loop(start);
    // The remainder has no more bits than rounds have passed, so doubling it loses none.
    let doubled = (remainder << 1) | (pending >> (bits - 1));
    let fits = doubled.test(Op::UGe, divisor);
    let next = [(pending << 1) | fits.zext(bits), fits.select(doubled - divisor, doubled), rounds - 1];
    builder.end_loop(header, next[2].test(Op::Ne, 0), &next, [bits as f32, 1.0]);
    (next[0], next[1])
}
