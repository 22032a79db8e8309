//! Expansions of the operations that count and rearrange an integer's bits.

use super::scalar::{Fill, Kind, Scalar, mask};
use crate::ir::{Flags, Op};

pub(super) fn funnel_shift<'a>(op: Op, high: Scalar<'a>, low: Scalar<'a>, amount: Scalar<'a>) -> Scalar<'a> {
    let (builder, bits) = (high.builder, high.bits());
    let unshifted = if op == Op::FShl { high } else { low };
    if bits == 1 {
        return unshifted;
    }
    if builder.is_native(high.kind) && high.value() == low.value() {
        let reverse = if op == Op::FShl { Op::FShr } else { Op::FShl };
        let rotates = |op| builder.target.rotates(op, &builder.part_type(high.kind));
        if let Some(chosen) = [op, reverse].into_iter().find(|&op| rotates(op)) {
            let amount = if chosen == op { amount } else { -amount };
            return builder.emit(chosen, Flags::empty(), high.kind, &[high, high, amount]);
        }
    }
    if let Some(amount) = amount.known_wide() {
        let amount = u32::try_from(amount % bits).expect("a remainder is below the width");
        let left = if op == Op::FShl { amount } else { bits - amount };
        return if amount == 0 { unshifted } else { (high << left).merge(low >> (bits - left)) };
    }
    let (amount, rest) = if bits.is_power_of_two() {
        (amount & (bits - 1), !amount & (bits - 1))
    } else {
        let amount = amount.with(Op::URem, bits);
        (amount, amount.number(bits - 1) - amount)
    };
    // Two steps, since one would shift by the whole width when the amount is zero.
    if op == Op::FShl { (high << amount) | (low >> 1 >> rest) } else { (high << 1 << rest) | (low >> amount) }
}

/// The pattern that has the lower `run` bits set in every `2 * run`.
fn stripes(run: u32) -> u64 {
    u64::MAX / ((1 << run) + 1)
}

pub(super) fn population(x: Scalar) -> Scalar {
    let (builder, bits) = (x.builder, x.bits());
    if x.is_wide() {
        let counts = x.zext(builder.padded_bits(bits)).parts().into_iter().map(|limb| limb.unary(Op::CtPop));
        return counts.reduce(|a, b| a + b).expect("an integer has a limb").zext(bits);
    }
    if let Some(width) = builder.width_with(Op::CtPop, bits) {
        return x.zext(width).unary(Op::CtPop).trunc(bits);
    }
    let width = builder.part_bits(bits.max(32));
    let x = x.zext(width);
    let pairs = x - ((x >> 1) & stripes(1));
    let nibbles = (pairs & stripes(2)) + ((pairs >> 2) & stripes(2));
    let bytes = (nibbles + (nibbles >> 4)) & stripes(4);
    if bits <= 8 { bytes } else { (bytes * (u64::MAX / 255)) >> (width - 8) }.trunc(bits)
}

/// A comparison of the count of set bits that needs no counting.
#[derive(Clone, Copy)]
pub(super) enum PopulationTest {
    One,
    NotOne,
    AtMostOne,
    Several,
}

impl PopulationTest {
    pub fn of(op: Op, limit: u128) -> Option<Self> {
        match (op, limit) {
            (Op::Eq, 1) => Some(Self::One),
            (Op::Ne, 1) => Some(Self::NotOne),
            (Op::ULe, 1) | (Op::ULt, 2) => Some(Self::AtMostOne),
            (Op::UGt, 1) | (Op::UGe, 2) => Some(Self::Several),
            _ => None,
        }
    }

    /// `x ^ (x - 1)` has ones up to the lowest set bit, so it exceeds `x - 1` only if no higher bit is set.
    pub fn apply(self, x: Scalar) -> Scalar {
        let less = x - 1;
        match self {
            Self::One => (x ^ less).test(Op::UGt, less),
            Self::NotOne => (x ^ less).test(Op::ULe, less),
            Self::AtMostOne => (x & less).test(Op::Eq, 0),
            Self::Several => (x & less).test(Op::Ne, 0),
        }
    }
}

pub(super) fn count_zeros(op: Op, flags: Flags, x: Scalar) -> Scalar {
    let (builder, bits) = (x.builder, x.bits());
    let width = builder.width_with(op, bits).unwrap_or(builder.padded_bits(bits));
    if width > bits {
        let count = |x, flags| builder.apply(op, flags, Kind::Int(width), &[x]);
        let count = match op {
            Op::Ctlz => count(x.zext(width), flags) - (width - bits),
            _ if flags.is_empty() => count(x.resize(width, Fill::Any) | builder.bit(width, bits), Flags::EDGE_POISON),
            _ => count(x.resize(width, Fill::Any), flags),
        };
        return count.trunc(bits);
    }
    if x.is_wide() {
        // From the limb that is looked at last to the one that is looked at first.
        let mut limbs = x.parts();
        if op == Op::Cttz {
            limbs.reverse();
        }
        let mut skipped = bits - builder.word;
        let mut count = builder.apply(op, flags, limbs[0].kind, &limbs[..1]) + skipped;
        for &limb in &limbs[1..] {
            skipped -= builder.word;
            let within = builder.apply(op, Flags::EDGE_POISON, limb.kind, &[limb]);
            count = limb.test(Op::Ne, 0).select(within + skipped, count);
        }
        return count.zext(bits);
    }
    let zeros = match op {
        Op::Cttz => !x & (x - 1),
        _ => !(0..bits.ilog2()).fold(x, |x, step| x | (x >> (1u32 << step))),
    };
    zeros.unary(Op::CtPop)
}

/// Reverses an integer with `op` at a greater `width`, or limb by limb.
fn reverse_padded(op: Op, x: Scalar, width: u32) -> Scalar {
    let padded = x.resize(width, Fill::Any);
    let reversed = x.builder.join(padded.kind, padded.parts().into_iter().rev().map(|part| part.unary(op)));
    (reversed >> (width - x.bits())).trunc(x.bits())
}

/// Trades each run of bits for its neighbour.
fn swap_runs(x: Scalar, run: u32) -> Scalar {
    if 2 * run == x.bits() {
        return x.builder.apply(Op::FShl, Flags::empty(), x.kind, &[x, x, x.number(run)]);
    }
    let lower = stripes(run) & mask(x.bits());
    ((x & lower) << run).merge((x >> run) & lower)
}

pub(super) fn swap_bytes(x: Scalar) -> Scalar {
    let (builder, bits) = (x.builder, x.bits());
    let rotates = bits == 16 && builder.target.rotates(Op::FShl, &builder.part_type(x.kind));
    let width = builder.width_with(Op::BSwap, bits).filter(|_| !rotates).unwrap_or(builder.padded_bits(bits));
    if width > bits || x.is_wide() {
        return reverse_padded(Op::BSwap, x, width);
    }
    (3..bits.ilog2()).fold(x, |x, step| swap_runs(x, 1 << step))
}

pub(super) fn reverse(x: Scalar) -> Scalar {
    let (builder, bits) = (x.builder, x.bits());
    let width = builder.width_with(Op::BitReverse, bits).unwrap_or(builder.padded_bits(bits));
    match bits {
        1 => x,
        _ if width > bits || x.is_wide() => reverse_padded(Op::BitReverse, x, width),
        8 => [4, 2, 1].into_iter().fold(x, swap_runs),
        _ => [4, 2, 1].into_iter().fold(x.unary(Op::BSwap), swap_runs),
    }
}
