//! How each integer operation turns the facts of its operands into those of its result.

use super::Facts;
use super::facts::{ADDRESS_BITS, Interval};
use crate::ir::{Flags, Op};
use crate::rewrite::node::{Scalar, mask, signed};

/// Known zeros, and known ones.
type Bits = (u128, u128);

impl Facts {
    /// Starts from knowing nothing. The operands are integers, or pointers that are compared.
    pub(super) fn transfer(&mut self, op: Op, flags: Flags, args: &[&Self]) {
        use Op::*;
        let (a, b) = (args[0], args[args.len().min(2) - 1]);
        let picked = match op {
            Select => Some(a.only_value().map_or_else(|| b.either(args[2]), |holds| *args[2 - holds as usize])),
            SMin | SMax | UMin | UMax | InsertElement | ShuffleVector | Concat => Some(a.either(b)),
            Lookup => Some(a.either(&Self::of_constant(a.ty, 0))),
            ExtractElement | Lo | Hi | Splat | ReduceSMin | ReduceSMax | ReduceUMin | ReduceUMax => Some(*a),
            _ => None,
        };
        if let Some(from) = picked {
            (self.zeros, self.ones, self.unsigned, self.biased) = (from.zeros, from.ones, from.unsigned, from.biased);
        } else if let Some(holds) = decide(op, a, b) {
            (self.zeros, self.ones) = ((!holds).into(), holds.into());
        } else {
            (self.zeros, self.ones) = known_bits(op, flags, a, b, args);
            self.sign_bits = sign_bits(op, self.ty.bits(), a, b).clamp(1, self.ty.bits()) as u8;
        }
        if let Some((first, last)) = wrapping_range(op, a, b, self.all()) {
            self.narrow(first, last);
        }
        if let Some((least, most)) = unsigned_range(op, flags, a, b).filter(|range| range.0 <= range.1.min(self.all()))
        {
            self.narrow(least, most.min(self.all()));
        }
        if let Some((least, most)) = signed_range(op, flags, a, b) {
            let limit = (self.all() >> 1) as i128;
            self.narrow(least.clamp(!limit, limit) as u128, most.clamp(!limit, limit) as u128);
        }
        if is_nonzero(op, flags, args) {
            self.narrow(1, self.all());
        }
    }

    /// Likewise, for an operation that takes or gives a pointer.
    pub(super) fn transfer_address(&mut self, op: Op, args: &[&Self]) {
        let (a, b) = (args[0], args[args.len().min(2) - 1]);
        let (zeros, ones) = match op {
            Op::Select if matches!(self.ty.scalar, Scalar::Ptr(_)) => return *self = b.either(args[2]),
            Op::Gep => known_sum((a.zeros, a.ones), known_bits(Op::Mul, Flags::empty(), b, args[2], &[]), 0),
            Op::PtrMask => (a.zeros | b.zeros, a.ones & b.ones),
            Op::PtrToInt | Op::IntToPtr => (a.zeros, a.ones),
            _ => return,
        };
        (self.zeros, self.ones) = (zeros & ADDRESS_BITS, ones & ADDRESS_BITS);
    }

    /// How many of the type's top bits are set in `bits`.
    fn leading(&self, bits: u128) -> u32 {
        (bits << (128 - self.ty.bits())).leading_ones()
    }

    /// The shorter of the two ranges, as its first value and the distance to its last.
    fn span(&self) -> (u128, u128) {
        let (unsigned, signed) = (self.unsigned.1 - self.unsigned.0, self.biased.1 - self.biased.0);
        if unsigned <= signed { (self.unsigned.0, unsigned) } else { (self.biased.0 ^ self.sign(), signed) }
    }

    /// The least and the most that this can shift by without making poison.
    fn amounts(&self) -> (u32, u32) {
        let most = u128::from(self.ty.bits() - 1);
        (self.unsigned.0.min(most) as u32, self.unsigned.1.min(most) as u32)
    }
}

/// The outcome of a test, if the facts of its operands settle it.
fn decide(op: Op, a: &Facts, b: &Facts) -> Option<bool> {
    use Op::*;
    let settled = |always: bool, never: bool| (always || never).then_some(always);
    let apart = |a: Interval, b: Interval| a.1 < b.0 || b.1 < a.0;
    let (x, y) = if matches!(op, SLt | SLe) { (a.biased, b.biased) } else { (a.unsigned, b.unsigned) };
    match op {
        Eq | Ne => {
            let differ = a.zeros & b.ones | a.ones & b.zeros != 0 || apart(x, y) || apart(a.biased, b.biased);
            settled(x.0 == x.1 && x == y, differ).map(|equal| equal == (op == Eq))
        }
        ULt | SLt => settled(x.1 < y.0, x.0 >= y.1),
        ULe | SLe => settled(x.1 <= y.0, x.0 > y.1),
        USubOverflow => decide(ULt, a, b),
        UAddOverflow | UMulOverflow => {
            let exact = if op == UAddOverflow { u128::checked_add } else { u128::checked_mul };
            let wraps = |x, y| exact(x, y).is_none_or(|exact| exact > a.all());
            settled(wraps(x.0, y.0), !wraps(x.1, y.1))
        }
        SAddOverflow | SSubOverflow | SMulOverflow if a.ty.bits() < 128 => {
            let exact = if op == SAddOverflow {
                Add
            } else if op == SSubOverflow {
                Sub
            } else {
                Mul
            };
            let ((least, most), limit) = (signed_range(exact, Flags::NSW, a, b)?, (a.all() >> 1) as i128);
            settled(least > limit || most < !limit, least >= !limit && most <= limit)
        }
        _ => None,
    }
}

/// The known bits of a sum, from those of its terms and a carry into the lowest bit.
fn known_sum(a: Bits, b: Bits, carry: u128) -> Bits {
    let most = (!a.0).wrapping_add(!b.0).wrapping_add(carry);
    let least = a.1.wrapping_add(b.1).wrapping_add(carry);
    let known_carries = !(most ^ a.0 ^ b.0) | (least ^ a.1 ^ b.1);
    let known = (a.0 | a.1) & (b.0 | b.1) & known_carries;
    (!most & known, least & known)
}

fn known_bits(op: Op, flags: Flags, a: &Facts, b: &Facts, args: &[&Facts]) -> Bits {
    use Op::*;
    let bits = a.ty.bits();
    let both = |moved: &dyn Fn(u128) -> u128| (moved(a.zeros), moved(a.ones));
    let (low_a, low_b) = (a.zeros.trailing_ones(), b.zeros.trailing_ones());
    match op {
        And => (a.zeros | b.zeros, a.ones & b.ones),
        Or => (a.zeros & b.zeros, a.ones | b.ones),
        Xor => (a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros),
        Add => known_sum((a.zeros, a.ones), (b.zeros, b.ones), 0),
        Sub => known_sum((a.zeros, a.ones), (b.ones, b.zeros), 1),
        Mul => {
            let (run_a, run_b) = ((a.zeros | a.ones).trailing_ones(), (b.zeros | b.ones).trailing_ones());
            let (known, product) = (mask((run_a + low_b).min(run_b + low_a)), a.ones.wrapping_mul(b.ones));
            (!product & known, product & known)
        }
        Shl | LShr | AShr => known_shift(op, a, b),
        // A multiple of the divisor is taken away, which leaves the bits below its lowest one alone.
        URem | SRem => both(&|known| known & mask(low_b)),
        UDiv | SDiv if flags.contains(Flags::EXACT) => {
            (mask(low_a.saturating_sub(b.ones.trailing_zeros())), a.ones & 1)
        }
        Abs => (mask(low_a), a.ones & 1 << low_a.min(127)),
        BSwap if bits.is_multiple_of(16) => both(&|known| known.swap_bytes() >> (128 - bits)),
        BitReverse => both(&|known| known.reverse_bits() >> (128 - bits)),
        FShl | FShr => match args[2].only_value().map(|by| (by % u128::from(bits)) as u32) {
            Some(by @ 1..) => {
                let by = if op == FShl { by } else { bits - by };
                (a.zeros << by | b.zeros >> (bits - by), a.ones << by | b.ones >> (bits - by))
            }
            _ => (0, 0),
        },
        Trunc | ReduceAnd | ReduceOr => (a.zeros, a.ones),
        ZExt => (a.zeros | !a.all() | if flags.contains(Flags::NNEG) { a.sign() } else { 0 }, a.ones),
        SExt => both(&|known| signed(known, bits) as u128),
        _ => (0, 0),
    }
}

/// How many amounts of a shift are tried one by one.
const FEW_AMOUNTS: u32 = 8;

fn known_shift(op: Op, a: &Facts, by: &Facts) -> Bits {
    let (bits, (least, most)) = (a.ty.bits(), by.amounts());
    let shifted = |by: u32| match op {
        Op::Shl => (a.zeros << by | mask(by), a.ones << by),
        Op::LShr => (a.zeros >> by | !mask(bits - by), a.ones >> by),
        _ => ((signed(a.zeros, bits) >> by) as u128, (signed(a.ones, bits) >> by) as u128),
    };
    if most - least >= FEW_AMOUNTS {
        return (if op == Op::Shl { mask(a.zeros.trailing_ones() + least) } else { 0 }, 0);
    }
    let possible = (least..=most).filter(|&amount| u128::from(amount) & by.zeros | !u128::from(amount) & by.ones == 0);
    possible.map(shifted).reduce(|x, y| (x.0 & y.0, x.1 & y.1)).unwrap_or_default()
}

fn sign_bits(op: Op, bits: u32, a: &Facts, b: &Facts) -> u32 {
    let (of_a, of_b) = (u32::from(a.sign_bits), u32::from(b.sign_bits));
    match op {
        Op::Shl => of_a.saturating_sub(b.amounts().1),
        Op::Trunc => (of_a + bits).saturating_sub(a.ty.bits()),
        Op::And | Op::Or | Op::Xor => of_a.min(of_b),
        Op::SCmp | Op::UCmp => bits - 1,
        _ => 1,
    }
}

/// The first and last value of an operation that moves a range round the circle of its type.
fn wrapping_range(op: Op, a: &Facts, b: &Facts, all: u128) -> Option<Interval> {
    let ((x, x_length), (y, y_length)) = (a.span(), b.span());
    let first = match op {
        Op::Add => x.wrapping_add(y),
        Op::Sub => x.wrapping_sub(y).wrapping_sub(y_length),
        Op::Xor if b.ones == all => !x.wrapping_add(x_length),
        Op::Trunc => return (x_length < all).then(|| (x, x.wrapping_add(x_length))),
        _ => return None,
    };
    let length = x_length.checked_add(y_length).filter(|&length| length < all)?;
    Some((first, first.wrapping_add(length)))
}

/// The range may reach beyond the type, where the result would be poison or saturate.
fn unsigned_range(op: Op, flags: Flags, a: &Facts, b: &Facts) -> Option<Interval> {
    use Op::*;
    let (x, y, all, bits) = (a.unsigned, b.unsigned, a.all(), a.ty.bits());
    let never_wraps = flags.contains(Flags::NUW);
    let product = |y: Interval| {
        let fits = x.1.checked_mul(y.1).is_some_and(|most| most <= all);
        (fits || never_wraps).then(|| (x.0.saturating_mul(y.0), x.1.saturating_mul(y.1)))
    };
    let most_counted = u128::from(if flags.contains(Flags::EDGE_POISON) || x.0 > 0 { bits - 1 } else { bits });
    let leading_zeros = |value: u128| u128::from(a.leading(!value & all));
    Some(match op {
        Add if never_wraps => (x.0.saturating_add(y.0), x.1.saturating_add(y.1)),
        UAddSat => (x.0.saturating_add(y.0).min(all), x.1.saturating_add(y.1)),
        Sub | USubSat if never_wraps || op == USubSat => (x.0.saturating_sub(y.1), x.1.saturating_sub(y.0)),
        Mul => product(y)?,
        Shl => product((1 << b.amounts().0, 1 << b.amounts().1))?,
        LShr => (x.0 >> b.amounts().1, x.1 >> b.amounts().0),
        UDiv => (x.0 / y.1.max(1), x.1 / y.0.max(1)),
        URem => (0, x.1.min(y.1.saturating_sub(1))),
        And => (0, x.1.min(y.1)),
        Or => (x.0.max(y.0), x.1.saturating_add(y.1)),
        UMin => (x.0.min(y.0), x.1.min(y.1)),
        UMax => (x.0.max(y.0), x.1.max(y.1)),
        ZExt => x,
        Trunc if never_wraps => x,
        Abs => {
            let (least, most) = a.signed_range();
            let nearest = if least > 0 { least } else { most.min(0) }.unsigned_abs();
            let limit = a.sign() - u128::from(flags.contains(Flags::EDGE_POISON));
            (nearest, least.unsigned_abs().max(most.unsigned_abs()).min(limit))
        }
        CtPop => (a.ones.count_ones().into(), (bits - a.zeros.count_ones()).into()),
        Ctlz => (leading_zeros(x.1), leading_zeros(x.0).min(most_counted)),
        Cttz => (a.zeros.trailing_ones().into(), most_counted.min(a.ones.trailing_zeros().into())),
        _ => return None,
    })
}

/// Likewise.
fn signed_range(op: Op, flags: Flags, a: &Facts, b: &Facts) -> Option<(i128, i128)> {
    use Op::*;
    let (x, y, limit) = (a.signed_range(), b.signed_range(), (a.all() >> 1) as i128);
    let never_wraps = flags.contains(Flags::NSW);
    let corners = |y: (i128, i128), of: fn(i128, i128) -> i128| {
        let corners = [of(x.0, y.0), of(x.0, y.1), of(x.1, y.0), of(x.1, y.1)];
        corners.into_iter().fold((i128::MAX, i128::MIN), |(least, most), value| (least.min(value), most.max(value)))
    };
    let product = |y| {
        let (least, most) = corners(y, i128::saturating_mul);
        (never_wraps || least >= !limit && most <= limit && limit < i128::MAX).then_some((least, most))
    };
    let (least_shift, most_shift) = b.amounts();
    Some(match op {
        Add | SAddSat if never_wraps || op == SAddSat => (x.0.saturating_add(y.0), x.1.saturating_add(y.1)),
        Sub | SSubSat if never_wraps || op == SSubSat => (x.0.saturating_sub(y.1), x.1.saturating_sub(y.0)),
        Mul => product(y)?,
        Shl if most_shift < 127 => product((1 << least_shift, 1 << most_shift))?,
        AShr => corners((least_shift.into(), most_shift.into()), |value, by| value >> by),
        SDiv if y.0 > 0 || y.1 < 0 => corners(y, i128::saturating_div),
        SDiv if y.0 == 0 && y.1 > 0 => corners((1, y.1), i128::saturating_div),
        SDiv if x.0 >= 0 => (-x.1, x.1),
        SRem => {
            let most = y.0.unsigned_abs().max(y.1.unsigned_abs()).saturating_sub(1) as i128;
            (x.0.clamp(-most, 0), x.1.clamp(0, most))
        }
        SMin => (x.0.min(y.0), x.1.min(y.1)),
        SMax => (x.0.max(y.0), x.1.max(y.1)),
        SExt => x,
        Trunc if never_wraps => x,
        SCmp | UCmp => (-1, 1),
        _ => return None,
    })
}

/// What the ranges of the result do not show, since zero lies between the values that it can have.
fn is_nonzero(op: Op, flags: Flags, args: &[&Facts]) -> bool {
    use Op::*;
    let nonzero = |index: usize| args[index].unsigned.0 > 0;
    let odd = |index: usize| args[index].ones & 1 == 1;
    let loses_nothing = flags.intersects(Flags::NUW | Flags::NSW | Flags::EXACT);
    match op {
        BSwap | BitReverse | Abs | CtPop | SExt | ReduceOr => nonzero(0),
        Shl => odd(0) || nonzero(0) && loses_nothing,
        LShr | AShr | UDiv | SDiv | Trunc => nonzero(0) && loses_nothing,
        Mul => nonzero(0) && nonzero(1) && (loses_nothing || odd(0) || odd(1)),
        _ => false,
    }
}
