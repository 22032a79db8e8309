//! Expansions of the operations that count and rearrange the bits of an integer whose type is not legal.

use super::scalar::{Fill, Kind, Scalar};
use crate::ir::{Flags, Op};

pub(super) fn funnel_shift<'a>(op: Op, high: Scalar<'a>, low: Scalar<'a>, amount: Scalar<'a>) -> Scalar<'a> {
    let bits = high.bits();
    let unshifted = if op == Op::FShl { high } else { low };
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

pub(super) fn population(x: Scalar) -> Scalar {
    let (builder, bits) = (x.builder, x.bits());
    if x.is_wide() {
        let counts = x.zext(builder.padded_bits(bits)).parts().into_iter().map(|limb| limb.unary(Op::CtPop));
        return counts.reduce(|a, b| a + b).expect("an integer has a limb").zext(bits);
    }
    x.zext(builder.part_bits(bits)).unary(Op::CtPop).trunc(bits)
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
    count.zext(bits)
}

/// Reverses an integer's bytes or bits at a greater width, or limb by limb.
pub(super) fn reverse(op: Op, x: Scalar) -> Scalar {
    let width = x.builder.padded_bits(x.bits());
    let padded = x.resize(width, Fill::Any);
    let reversed = x.builder.join(padded.kind, padded.parts().into_iter().rev().map(|part| part.unary(op)));
    (reversed >> (width - x.bits())).trunc(x.bits())
}
