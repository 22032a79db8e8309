//! Conversions between floating-point formats, and between them and integers of any width.

use super::float::{Routine, format, name_for, soft};
use super::scalar::{Fill, Kind, Scalar};
use crate::ir::{FloatKind, Op};

const HALF: Kind = Kind::Float(FloatKind::Half);
const BFLOAT: Kind = Kind::Float(FloatKind::BFloat);
const DOUBLE_DIGITS: u32 = 53;

pub(super) fn change_format(x: Scalar, to: Kind) -> Scalar {
    let name = match (x.kind, to) {
        (BFLOAT, _) => return (x.to_bits().zext(32) << 16).reinterpret(Kind::FLOAT).to_format(to),
        (_, BFLOAT) => return round_to_bfloat(x),
        (HALF, _) => return widen_half(x).to_format(to),
        (_, HALF) => return round_to_half(x),
        (Kind::FLOAT, Kind::DOUBLE) => "__extendsfdf2",
        (_, Kind::QUAD) => name_for(soft!("__extend", "tf2"), x.kind),
        (Kind::QUAD, Kind::EXTENDED) => "__trunctfxf2",
        (_, Kind::EXTENDED) => name_for(soft!("__extend", "xf2"), x.kind),
        (_, Kind::FLOAT) => name_for(soft!("__trunc", "sf2"), x.kind),
        _ => name_for(soft!("__trunc", "df2"), x.kind),
    };
    x.builder.call_library(name, to, &[x])
}

// The 16-bit formats are converted in line, since libgcc has routines for them only on some machines and in some
// versions.

/// The bits of the nearest `float`, rounded so that rounding again to fewer digits gives what rounding once would.
fn single_bits(x: Scalar) -> Scalar {
    let single = x.to_format(Kind::FLOAT);
    let mut bits = single.to_bits();
    if x.bits() > 32 {
        // Rounding to odd keeps what the second rounding needs to know.
        let [exact, rounded] = [x, single.to_format(x.kind)].map(|value| value.unary(Op::FAbs));
        bits = (bits - rounded.test(Op::FOGt, exact).zext(32)) | rounded.test(Op::FONe, exact).zext(32);
    }
    bits
}

fn round_to_bfloat(x: Scalar) -> Scalar {
    let bits = single_bits(x);
    let nearest_even = bits + 0x7fff + ((bits >> 16) & 1);
    (bits.reinterpret(Kind::FLOAT).is_nan().select(bits | 0x40_0000, nearest_even) >> 16).trunc(16).reinterpret(BFLOAT)
}

fn round_to_half(x: Scalar) -> Scalar {
    let bits = single_bits(x);
    let magnitude = bits & 0x7fff_ffff;
    let normal = (magnitude - 0x3800_0000 + 0xfff + ((magnitude >> 13) & 1)) >> 13;
    // The last place of 0.5 is that of the subnormals, so the addition rounds.
    let one_half = bits.number(0x3f00_0000);
    let subnormal =
        magnitude.reinterpret(Kind::FLOAT).with(Op::FAdd, one_half.reinterpret(Kind::FLOAT)).to_bits() - one_half;
    let finite = magnitude.test(Op::ULt, 0x3880_0000).select(subnormal, normal.with(Op::UMin, 0x7c00));
    let rounded = magnitude.test(Op::UGt, 0x7f80_0000).select((magnitude >> 13) & 0x1ff | 0x7e00, finite);
    (rounded | (bits >> 16) & 0x8000).trunc(16).reinterpret(HALF)
}

fn widen_half(x: Scalar) -> Scalar {
    let bits = x.to_bits().zext(32);
    let moved = (bits & 0x7fff) << 13;
    // No `float` on the way is subnormal, so the result is the same where the machine flushes those to zero.
    let least_normal = bits.number((127 - 14) << 23);
    let subnormal =
        (moved + least_normal).reinterpret(Kind::FLOAT).with(Op::FSub, least_normal.reinterpret(Kind::FLOAT));
    let finite = moved.test(Op::ULt, 1 << 23).select(subnormal.to_bits() & 0x7fff_ffff, moved + ((127 - 15) << 23));
    let magnitude = moved.test(Op::UGe, 0x7c00 << 13).select(moved | 0x7f80_0000, finite);
    (magnitude | (bits & 0x8000) << 16).reinterpret(Kind::FLOAT)
}

/// The narrowest of the library's three widths that has `bits`, and its routine.
fn library_routine(x: Scalar, bits: u32, routines: [Routine; 3]) -> Option<(u32, Routine)> {
    [32, 64, 128].into_iter().zip(routines).find(|&(width, _)| bits <= width && width <= 2 * x.builder.word)
}

pub(super) fn to_integer(op: Op, x: Scalar, bits: u32) -> Scalar {
    let builder = x.builder;
    if x.is_short_float() {
        return x.computable().convert(op, Kind::Int(bits));
    }
    let direct = |op, least| builder.widths_from(least).find(|&width| builder.computes(op, Kind::Int(width), x.kind));
    for (op, least) in [(op, bits), (Op::FpToSi, bits + 1)] {
        if let Some(width) = direct(op, least) {
            return x.convert(op, Kind::Int(width)).trunc(bits);
        }
    }
    if direct(Op::FpToSi, bits) == Some(bits) {
        let middle = builder.power_of_two(x.kind, bits - 1);
        let [low, high] = [x, x.with(Op::FSub, middle)].map(|x| x.convert(Op::FpToSi, Kind::Int(bits)));
        return x.test(Op::FOLt, middle).select(low, high ^ builder.bit(bits, bits - 1));
    }
    let routines = match op {
        Op::FpToSi => [soft!("__fix", "si"), soft!("__fix", "di"), soft!("__fix", "ti")],
        _ => [soft!("__fixuns", "si"), soft!("__fixuns", "di"), soft!("__fixuns", "ti")],
    };
    match library_routine(x, bits, routines) {
        Some((width, routine)) => builder.call_library(name_for(routine, x.kind), Kind::Int(width), &[x]).trunc(bits),
        None => decode(x.with_hidden_bit(), bits),
    }
}

/// Shifts the significand by the exponent.
fn decode(x: Scalar, bits: u32) -> Scalar {
    let (fraction, bias) = format(x.kind);
    let (encoded, width) = (x.to_bits(), bits.max(x.bits()));
    let exponent = (encoded >> fraction).trunc(32) & (2 * bias + 1);
    let significand = (encoded & x.builder.low_bits(x.bits(), fraction)) | x.builder.bit(x.bits(), fraction);
    let units = exponent.number(bias + fraction);
    let large = significand.zext(width) << (exponent - units).zext(width);
    let small = (significand >> (units - exponent).zext(x.bits())).zext(width);
    let magnitude = exponent.test(Op::UGe, units).select(large, exponent.test(Op::UGe, bias).select(small, 0));
    encoded.is_negative().select(-magnitude, magnitude).trunc(bits)
}

pub(super) fn from_integer(op: Op, x: Scalar, to: Kind) -> Scalar {
    let (builder, bits) = (x.builder, x.bits());
    // The first step is exact, but for integers that are infinite as a `half` anyway.
    match to {
        HALF => return x.convert(op, Kind::FLOAT).to_format(to),
        BFLOAT if op == Op::SiToFp && bits > DOUBLE_DIGITS => {
            let magnitude = from_integer(Op::UiToFp, x.unary(Op::Abs), to);
            return x.is_negative().select(magnitude.unary(Op::FNeg), magnitude);
        }
        BFLOAT => return shortened(x).convert(op, Kind::DOUBLE).to_format(to),
        _ => {}
    }
    let fill = if op == Op::SiToFp { Fill::Sign } else { Fill::Zero };
    let direct = |op, least| builder.widths_from(least).find(|&width| builder.computes(op, to, Kind::Int(width)));
    for (op, least) in [(op, bits), (Op::SiToFp, bits + 1)] {
        if let Some(width) = direct(op, least) {
            return x.resize(width, fill).convert(op, to);
        }
    }
    if direct(Op::SiToFp, bits) == Some(bits) && bits <= format(to).0 + 1 {
        let carry = x.is_negative().select(builder.power_of_two(to, bits), builder.zero(to));
        return x.convert(Op::SiToFp, to).with(Op::FAdd, carry);
    }
    if direct(Op::SiToFp, bits) == Some(bits) && bits > format(to).0 + 3 {
        // The bit that halving drops still counts in the rounding.
        let is_large = x.is_negative();
        let converted = is_large.select((x >> 1) | (x & 1), x).convert(Op::SiToFp, to);
        return is_large.select(converted.with(Op::FAdd, converted), converted);
    }
    let routines = match op {
        Op::SiToFp => [soft!("__floatsi", ""), soft!("__floatdi", ""), soft!("__floatti", "")],
        _ => [soft!("__floatunsi", ""), soft!("__floatundi", ""), soft!("__floatunti", "")],
    };
    match library_routine(x, bits, routines) {
        Some((width, routine)) => builder.call_library(name_for(routine, to), to, &[x.resize(width, fill)]),
        None if op == Op::UiToFp => scale(x, to),
        None => {
            let magnitude = scale(x.unary(Op::Abs), to);
            x.is_negative().select(magnitude.unary(Op::FNeg), magnitude)
        }
    }
}

/// An unsigned integer that a `double` holds exactly, and whose last digit is set if any that it dropped was.
fn shortened(x: Scalar) -> Scalar {
    let Some(excess @ 1..) = x.bits().checked_sub(DOUBLE_DIGITS) else { return x };
    let leading = x.unary(Op::Ctlz).trunc(32);
    let dropped = leading.number(excess).with(Op::USubSat, leading).zext(x.bits());
    let top = x >> dropped;
    (top | (top << dropped).test(Op::Ne, x).zext(x.bits())) << dropped
}

/// Converts the two highest words that are set, with one more bit for all below them, and scales the result.
fn scale(x: Scalar, to: Kind) -> Scalar {
    let (bits, kept) = (x.bits(), 2 * x.builder.word);
    let encoding = if to == Kind::EXTENDED { Kind::QUAD } else { to };
    let (fraction, bias) = format(encoding);
    let leading = x.unary(Op::Ctlz).trunc(32);
    let dropped = leading.number(bits - kept).with(Op::USubSat, leading);
    let top = x >> dropped.zext(bits);
    let is_inexact = (top << dropped.zext(bits)).test(Op::Ne, x);
    let factor = (dropped.with(Op::UMin, bias + 1) + bias).zext(encoding.bits()) << fraction;
    (top.trunc(kept) | is_inexact.zext(kept))
        .convert(Op::UiToFp, to)
        .with(Op::FMul, factor.reinterpret(encoding).to_format(to))
}

/// `llvm.fptosi.sat` and `llvm.fptoui.sat`.
pub(super) fn saturate(op: Op, x: Scalar, bits: u32) -> Scalar {
    let (builder, x) = (x.builder, x.computable());
    let digits = if op == Op::FpToSi { bits - 1 } else { bits };
    let (limit, greatest) = (builder.power_of_two(x.kind, digits), builder.low_bits(bits, digits));
    let capped = x.test(Op::FOGe, limit).select(greatest, x.convert(op, Kind::Int(bits)));
    if op == Op::FpToUi {
        return x.test(Op::FOGt, builder.zero(x.kind)).select(capped, 0);
    }
    x.test(Op::FOrd, x).select(x.test(Op::FOLe, limit.unary(Op::FNeg)).select(!greatest, capped), 0)
}
