//! Demanded bits: which bits of an operand an integer operation looks at.

use crate::ir::Op;
use crate::rewrite::node::{Lanes, mask};

/// The bits at and below the highest one.
pub(crate) fn up_to_highest(bits: u128) -> u128 {
    mask(128 - bits.leading_zeros())
}

/// Which of the `bits` bits of operand `index` decide the `wanted` bits of the result, if the operation has no flags.
/// `lanes` gives those of the other operands that are constants.
pub(crate) fn demanded_bits(
    op: Op,
    index: usize,
    bits: u32,
    wanted: u128,
    lanes: impl Fn(usize) -> Option<Lanes>,
) -> u128 {
    use Op::*;
    let sign = 1 << (bits - 1);
    let in_any_lane = |of: &dyn Fn(u128) -> u128| {
        let other = lanes(if matches!(op, FShl | FShr) { 2 } else { 1 - index });
        other.map(|lanes| lanes.iter().map(|lane| lane.map_or(u128::MAX, of)).fold(0, |a, b| a | b))
    };
    let shifted =
        |of: &dyn Fn(u32) -> u128| in_any_lane(&|by| if by < bits.into() { of(by as u32) } else { u128::MAX });
    let found = match (op, index) {
        (And, _) => in_any_lane(&|other| wanted & other).or(Some(wanted)),
        (Or, _) => in_any_lane(&|other| wanted & !other).or(Some(wanted)),
        (Xor | ZExt | Trunc, _) | (Select, 1..) => Some(wanted),
        // Nothing carries out of the bits to which only zeros are added.
        (Add, _) | (Sub, 0) => {
            let carried = |other: u128| up_to_highest(wanted) & !mask((other | wanted).trailing_zeros());
            in_any_lane(&carried).or(Some(up_to_highest(wanted)))
        }
        (Sub, _) => Some(up_to_highest(wanted)),
        (Mul, _) => in_any_lane(&|other| up_to_highest(wanted) >> other.trailing_zeros().min(127))
            .or(Some(up_to_highest(wanted))),
        (SExt, _) => Some(wanted | if wanted > mask(bits) { sign } else { 0 }),
        (Shl, 0) => shifted(&|by| wanted >> by).or(Some(up_to_highest(wanted))),
        (LShr, 0) => shifted(&|by| wanted << by).or(Some(!mask(wanted.trailing_zeros()))),
        (AShr, 0) => shifted(&|by| wanted << by | if wanted > mask(bits - by) { sign } else { 0 }),
        (FShl | FShr, ..2) => shifted(&|by| {
            let left = if op == FShl { by } else { bits - by };
            if index == 0 { wanted.checked_shr(left) } else { wanted.checked_shl(bits - left) }.unwrap_or(0)
        }),
        (FShl | FShr, 2) if bits.is_power_of_two() => Some((bits - 1).into()),
        (BSwap, _) => Some(wanted.swap_bytes() >> (128 - bits)),
        (BitReverse, _) => Some(wanted.reverse_bits() >> (128 - bits)),
        // The low bits cannot carry a value across a bound that is a multiple of their weight.
        (ULt | SLt | UGe | SGe, 0) => in_any_lane(&|bound| !mask((bound | sign).trailing_zeros())),
        (UGt | SGt | ULe | SLe, 0) => in_any_lane(&|bound| !mask((bound & !sign).trailing_ones())),
        _ => None,
    };
    found.unwrap_or(u128::MAX)
}
