//! Constant folding of one lane.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round as Rounding, Status};

use super::Scalar;
use crate::ir::{Flags, FloatKind, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Folded {
    Bits(u128),
    Poison,
    /// The result is not one value, or the operation has undefined behaviour.
    Unknown,
}

impl Folded {
    pub fn bits(self) -> Option<u128> {
        if let Self::Bits(bits) = self { Some(bits) } else { None }
    }
}

/// The low `bits` bits.
pub(crate) fn mask(bits: u32) -> u128 {
    u128::MAX.checked_shr(128 - bits.min(128)).unwrap_or(0)
}

pub(crate) fn signed(value: u128, bits: u32) -> i128 {
    ((value << (128 - bits)) as i128) >> (128 - bits)
}

/// Runs `$body` with `$F` as the format of `$kind`. The formats that are not IEEE's are left alone.
macro_rules! with_format {
    ($kind:expr, $F:ident => $body:expr) => {
        match $kind {
            FloatKind::Half => {
                type $F = Half;
                $body
            }
            FloatKind::BFloat => {
                type $F = BFloat;
                $body
            }
            FloatKind::Float => {
                type $F = Single;
                $body
            }
            FloatKind::Double => {
                type $F = Double;
                $body
            }
            FloatKind::Fp128 => {
                type $F = Quad;
                $body
            }
            FloatKind::X86Fp80 | FloatKind::PpcFp128 => None,
        }
    };
}

/// The bits of `value` in a format that holds it exactly.
pub(crate) fn float_literal(value: f64, kind: FloatKind) -> Option<u128> {
    let mut inexact = false;
    let double = Double::from_bits(value.to_bits().into());
    with_format!(kind, F => Some(FloatConvert::<F>::convert(double, &mut inexact).value.to_bits())).filter(|_| !inexact)
}

pub(super) fn is_denormal(bits: u128, scalar: Scalar) -> bool {
    let Scalar::Float(kind) = scalar else { return false };
    with_format!(kind, F => Some(F::from_bits(bits).is_denormal())).unwrap_or(false)
}

/// Applies `op` to operands that are not poison. `operand` is the type of the last one.
pub(crate) fn fold(op: Op, flags: Flags, result: Scalar, operand: Scalar, args: &[u128]) -> Folded {
    let folded = match (op, operand, result) {
        (Op::Select, Scalar::Float(_), _) if !flags.is_empty() => None,
        (Op::Select, ..) => Some(Folded::Bits(if args[0] == 1 { args[1] } else { args[2] })),
        (Op::Freeze, ..) => Some(Folded::Bits(args[0])),
        (Op::PtrToInt | Op::IntToPtr, ..) if [operand, result].contains(&Scalar::Ptr(0)) => {
            (args[0] == 0).then_some(Folded::Bits(0))
        }
        (Op::BitCast, ..) => (operand.bits() == result.bits()).then_some(Folded::Bits(args[0])),
        (Op::SiToFp | Op::UiToFp, _, Scalar::Float(kind)) => {
            let value = signed(args[0], operand.bits());
            if flags.contains(Flags::NNEG) && value < 0 {
                return Folded::Poison;
            }
            let is_signed = op == Op::SiToFp;
            with_format!(kind, F => {
                Some(Folded::Bits(if is_signed { F::from_i128(value) } else { F::from_u128(args[0]) }.value.to_bits()))
            })
        }
        (_, Scalar::Float(kind), _) => with_format!(kind, F => fold_float::<F>(op, flags, result, args)),
        (_, Scalar::Int(_) | Scalar::Ptr(_), Scalar::Int(bits)) => {
            fold_int(op, flags, bits.into(), operand.bits(), args)
        }
        _ => None,
    };
    match folded {
        Some(Folded::Bits(bits)) => Folded::Bits(bits & mask(result.bits())),
        other => other.unwrap_or(Folded::Unknown),
    }
}

fn fold_int(op: Op, flags: Flags, result_bits: u32, bits: u32, args: &[u128]) -> Option<Folded> {
    use Op::*;
    let (a, b) = (*args.first()?, args.get(1).copied().unwrap_or(0));
    let (sa, sb, all) = (signed(a, bits), signed(b, bits), mask(bits));
    let (least, most) = (signed(1 << (bits - 1), bits), (all >> 1) as i128);
    let wraps = |exact: Option<u128>| exact.is_none_or(|exact| exact > all);
    let wraps_signed = |exact: Option<i128>| exact.is_none_or(|exact| exact < least || exact > most);
    let broken = |flag, is_broken: bool| is_broken && flags.contains(flag);
    let either = |unsigned, signed| broken(Flags::NUW, unsigned) || broken(Flags::NSW, signed);
    let compare = |holds: bool| (holds.into(), broken(Flags::SAMESIGN, (sa < 0) != (sb < 0)));
    let (value, poison): (u128, bool) = match op {
        Add => (a.wrapping_add(b), either(wraps(a.checked_add(b)), wraps_signed(sa.checked_add(sb)))),
        Sub => (a.wrapping_sub(b), either(a < b, wraps_signed(sa.checked_sub(sb)))),
        Mul => (a.wrapping_mul(b), either(wraps(a.checked_mul(b)), wraps_signed(sa.checked_mul(sb)))),
        And => (a & b, false),
        Or => (a | b, broken(Flags::DISJOINT, a & b != 0)),
        Xor => (a ^ b, false),
        Shl | LShr | AShr if b >= bits.into() => (0, true),
        Shl => (a << b, either((a << b & all) >> b != a, signed(a << b, bits) >> b != sa)),
        UShlSat | SShlSat if b >= bits.into() => (0, true),
        UShlSat => (if (a << b & all) >> b == a { a << b } else { all }, false),
        SShlSat if signed(a << b, bits) >> b == sa => (a << b, false),
        SShlSat => (if sa < 0 { least } else { most } as u128, false),
        LShr => (a >> b, broken(Flags::EXACT, a & mask(b as u32) != 0)),
        AShr => ((sa >> b) as u128, broken(Flags::EXACT, a & mask(b as u32) != 0)),
        UDiv | URem | SDiv | SRem if b == 0 => return None,
        SDiv | SRem if sa == least && sb == -1 => return None,
        UDiv => (a / b, broken(Flags::EXACT, a % b != 0)),
        SDiv => ((sa / sb) as u128, broken(Flags::EXACT, sa % sb != 0)),
        URem => (a % b, false),
        SRem => ((sa % sb) as u128, false),
        SMin => (sa.min(sb) as u128, false),
        SMax => (sa.max(sb) as u128, false),
        UMin => (a.min(b), false),
        UMax => (a.max(b), false),
        SAddSat => (sa.saturating_add(sb).clamp(least, most) as u128, false),
        SSubSat => (sa.saturating_sub(sb).clamp(least, most) as u128, false),
        UAddSat => (a.saturating_add(b).min(all), false),
        USubSat => (a.saturating_sub(b), false),
        UMulHigh => (u128::try_from((BigUint::from(a) * b) >> bits).ok()?, false),
        SMulHigh => (i128::try_from((BigInt::from(sa) * sb) >> bits).ok()? as u128, false),
        Abs => (sa.unsigned_abs(), broken(Flags::EDGE_POISON, sa == least)),
        CtPop => (a.count_ones().into(), false),
        Ctlz => ((a.leading_zeros() - (128 - bits)).into(), broken(Flags::EDGE_POISON, a == 0)),
        Cttz => (a.trailing_zeros().min(bits).into(), broken(Flags::EDGE_POISON, a == 0)),
        BSwap if bits.is_multiple_of(16) => (a.swap_bytes() >> (128 - bits), false),
        BitReverse => (a.reverse_bits() >> (128 - bits), false),
        FShl | FShr => match (args[2] % u128::from(bits)) as u32 {
            0 => (if op == FShl { a } else { b }, false),
            by if op == FShl => (a << by | b >> (bits - by), false),
            by => (a << (bits - by) | b >> by, false),
        },
        Eq => compare(a == b),
        Ne => compare(a != b),
        ULt => compare(a < b),
        ULe => compare(a <= b),
        UGt => compare(a > b),
        UGe => compare(a >= b),
        SLt => compare(sa < sb),
        SLe => compare(sa <= sb),
        SGt => compare(sa > sb),
        SGe => compare(sa >= sb),
        UAddOverflow => (wraps(a.checked_add(b)).into(), false),
        USubOverflow => ((a < b).into(), false),
        UMulOverflow => (wraps(a.checked_mul(b)).into(), false),
        SAddOverflow => (wraps_signed(sa.checked_add(sb)).into(), false),
        SSubOverflow => (wraps_signed(sa.checked_sub(sb)).into(), false),
        SMulOverflow => (wraps_signed(sa.checked_mul(sb)).into(), false),
        SCmp => (sa.cmp(&sb) as i128 as u128, false),
        UCmp => (a.cmp(&b) as i128 as u128, false),
        Trunc => (a, either(a > mask(result_bits), signed(a, result_bits) != sa)),
        ZExt => (a, broken(Flags::NNEG, sa < 0)),
        SExt => (sa as u128, false),
        _ => return None,
    };
    Some(if poison { Folded::Poison } else { Folded::Bits(value) })
}

fn fold_float<F: Float + FloatConvert<Quad>>(op: Op, flags: Flags, result: Scalar, args: &[u128]) -> Option<Folded> {
    use Op::*;
    let arg = |index: usize| F::from_bits(args.get(index).copied().unwrap_or(0));
    let (a, b) = (arg(0), arg(1));
    let is_ruled_out =
        |x: F| flags.contains(Flags::NNAN) && x.is_nan() || flags.contains(Flags::NINF) && x.is_infinite();
    if (0..args.len()).any(|index| is_ruled_out(arg(index))) {
        return Some(Folded::Poison);
    }
    let order = a.partial_cmp(&b);
    let test = |holds: fn(Ordering) -> bool, unordered| Some(Folded::Bits(order.map_or(unordered, holds).into()));
    let value = match op {
        FNeg => -a,
        FAbs => a.abs(),
        CopySign => a.copy_sign(b),
        FAdd => (a + b).value,
        FSub => (a - b).value,
        FMul => (a * b).value,
        FDiv => (a / b).value,
        FRem => a.c_fmod(b).value,
        Floor => a.round_to_integral(Rounding::TowardNegative).value,
        Ceil => a.round_to_integral(Rounding::TowardPositive).value,
        FTrunc => a.round_to_integral(Rounding::TowardZero).value,
        Round => a.round_to_integral(Rounding::NearestTiesToAway).value,
        RoundEven | Rint | NearbyInt => a.round_to_integral(Rounding::NearestTiesToEven).value,
        Minimum => a.minimum(b),
        Maximum => a.maximum(b),
        FFalse | FUno => return test(|_| false, op == FUno),
        FTrue | FOrd => return test(|_| true, op == FTrue),
        FOEq | FUEq => return test(Ordering::is_eq, op == FUEq),
        FONe | FUNe => return test(Ordering::is_ne, op == FUNe),
        FOLt | FULt => return test(Ordering::is_lt, op == FULt),
        FOLe | FULe => return test(Ordering::is_le, op == FULe),
        FOGt | FUGt => return test(Ordering::is_gt, op == FUGt),
        FOGe | FUGe => return test(Ordering::is_ge, op == FUGe),
        FpToSi | FpToUi => {
            let (width, round) = (result.bits() as usize, Rounding::TowardZero);
            let converted = match op {
                // The library cannot convert to a type that has no bit beside its sign.
                FpToSi if width == 1 => return None,
                FpToSi => a.to_i128_r(width, round, &mut false).map(|value| value as u128),
                _ => a.to_u128_r(width, round, &mut false),
            };
            return (!converted.status.contains(Status::INVALID_OP)).then_some(Folded::Bits(converted.value));
        }
        FpExt | FpTrunc if !a.is_nan() && flags.is_empty() => {
            let Scalar::Float(kind) = result else { return None };
            let exact: Quad = a.convert(&mut false).value;
            let bits = with_format!(kind, G => Some(FloatConvert::<G>::convert(exact, &mut false).value.to_bits()));
            return bits.map(Folded::Bits);
        }
        _ => return None,
    };
    if is_ruled_out(value) {
        return Some(Folded::Poison);
    }
    // Arithmetic may give any NaN, and under `nsz` either zero.
    let is_open = value.is_nan() && !matches!(op, FNeg | FAbs | CopySign)
        || flags.contains(Flags::NSZ) && (value.is_zero() || a.is_zero() || args.len() > 1 && b.is_zero());
    (!is_open).then_some(Folded::Bits(value.to_bits()))
}
