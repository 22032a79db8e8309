//! Operations on defined floats, in software, so that they are the same on every host.

use std::cmp::Ordering::{Equal, Greater, Less};

use num_bigint::BigInt;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::{Datum, Outcome, integer, unsupported};
use crate::ir::{Flags, FloatKind, Op, Type};

/// Evaluates `$body` with `$format` as the type for a [`FloatKind`].
macro_rules! with_format {
    ($kind:expr, $format:ident => $body:expr) => {
        with_format!($kind, $format => $body; Half Half, BFloat BFloat, Float Single, Double Double,
            X86Fp80 X87DoubleExtended, Fp128 Quad)
    };
    ($kind:expr, $format:ident => $body:expr; $($name:ident $ty:ty),*) => {
        match $kind {
            $(FloatKind::$name => {
                type $format = $ty;
                $body
            })*
            FloatKind::PpcFp128 => return unsupported("arithmetic on ppc_fp128"),
        }
    };
}

fn read<F: Float>(datum: &Datum) -> F {
    F::from_bits(datum.low_bits())
}

/// The bit that a float has in the masks of `llvm.is.fpclass`.
pub(super) fn class(datum: &Datum, kind: FloatKind) -> Outcome<u32> {
    with_format!(kind, F => {
        let value: F = read(datum);
        let rank = [value.is_zero(), value.is_denormal(), value.is_finite(), true].iter().position(|&is| is).unwrap_or(0);
        Ok(match (value.is_nan(), value.is_negative()) {
            (true, _) => if value.is_signaling() { 1 } else { 2 },
            (_, true) => 32 >> rank,
            (_, false) => 64 << rank,
        })
    })
}

/// Whether `nnan` or `ninf` makes poison of this operand or result.
pub(super) fn breaks_flags(datum: &Datum, ty: &Type, flags: Flags) -> Outcome<bool> {
    let excluded = if flags.contains(Flags::NNAN) { 3 } else { 0 } | if flags.contains(Flags::NINF) { 516 } else { 0 };
    match ty {
        Type::Float(kind) if excluded != 0 => Ok(class(datum, *kind)? & excluded != 0),
        _ => Ok(false),
    }
}

/// Rounds to another format, and says whether that lost anything.
pub(super) fn convert(datum: &Datum, from: FloatKind, to: FloatKind) -> Outcome<(Datum, bool)> {
    let mut inexact = false;
    let exact: Quad = with_format!(from, F => read::<F>(datum).convert(&mut inexact).value);
    let bits = with_format!(to, F => FloatConvert::<F>::convert(exact, &mut inexact).value.to_bits());
    Ok((Datum::Bits(bits), inexact))
}

/// The integer part, with infinity as a number beyond any of this width. A NaN has none.
pub(super) fn to_integer(datum: &Datum, kind: FloatKind, width: u32) -> Outcome<Option<BigInt>> {
    with_format!(kind, F => {
        let value: F = read(datum);
        Ok(match value {
            _ if value.is_nan() => None,
            _ if value.is_infinite() => Some(BigInt::from(if value.is_negative() { -2 } else { 2 }) << width),
            _ => {
                let shift = value.ilogb().saturating_sub(120).max(0);
                Some(BigInt::from(value.scalbn(-shift).to_i128(128).value) << shift)
            }
        })
    })
}

/// Applies an operation that has a float among its operands or as its result.
pub(super) fn apply(op: Op, flags: Flags, args: &[Datum], from: &Type, to: &Type) -> Outcome {
    let result = match (from, to) {
        (&Type::Int(width), &Type::Float(kind)) => {
            let signed = integer::signed(&args[0], width);
            if flags.contains(Flags::NNEG) && signed < BigInt::ZERO {
                return Ok(Datum::Poison);
            }
            let value = if op == Op::SiToFp { signed } else { args[0].big() };
            with_format!(kind, F => Datum::Bits(match i128::try_from(&value) {
                Ok(small) => F::from_i128(small).value.to_bits(),
                Err(_) => value.to_string().parse::<F>().expect("an integer is a decimal").to_bits(),
            }))
        }
        (&Type::Float(kind), &Type::Int(width)) if matches!(op, Op::FpToSi | Op::FpToUi) => {
            let (least, greatest) = integer::big_limits(width, op == Op::FpToSi);
            let value = to_integer(&args[0], kind, width)?.filter(|value| (&least..=&greatest).contains(&value));
            value.map_or(Datum::Poison, |value| Datum::wrapped(width, &value))
        }
        (&Type::Float(from), &Type::Float(to)) if from != to => convert(&args[0], from, to)?.0,
        (&Type::Float(kind), _) if op == Op::Sqrt => through_double(kind, args, |args| args[0].sqrt())?,
        (&Type::Float(kind), _) => with_format!(kind, F => arithmetic::<F>(op, args)),
        _ => unreachable!("{op:?} is no operation on floats"),
    };
    let values = args.iter().map(|arg| (arg, from)).chain([(&result, to)]);
    let is_poison =
        values.into_iter().try_fold(false, |found, (value, ty)| Ok(found || breaks_flags(value, ty, flags)?))?;
    Ok(if is_poison { Datum::Poison } else { result })
}

fn arithmetic<F: Float>(op: Op, args: &[Datum]) -> Datum {
    use Op::*;
    let (a, b): (F, F) = (read(&args[0]), read(&args[args.len().min(2) - 1]));
    let sign = 1 << (F::BITS - 1);
    let order = a.partial_cmp(&b);
    let result = match op {
        FNeg => return Datum::Bits(args[0].low_bits() ^ sign),
        FAbs => return Datum::Bits(args[0].low_bits() & !sign),
        CopySign => return Datum::Bits(args[0].low_bits() & !sign | args[1].low_bits() & sign),
        FAdd => (a + b).value,
        FSub => (a - b).value,
        FMul => (a * b).value,
        FDiv => (a / b).value,
        FRem => a.c_fmod(b).value,
        Fma => a.mul_add(b, read(&args[2])).value,
        MinNum | MaxNum if a.is_nan() => b,
        MinNum | MaxNum if b.is_nan() => a,
        MinNum => a.minimum(b),
        MaxNum => a.maximum(b),
        _ => {
            return Datum::from(match order {
                None => matches!(op, FUEq | FUGt | FUGe | FULt | FULe | FUNe | FUno | FTrue),
                Some(Less) => matches!(op, FOLt | FOLe | FONe | FULt | FULe | FUNe | FOrd | FTrue),
                Some(Equal) => matches!(op, FOEq | FOLe | FOGe | FUEq | FULe | FUGe | FOrd | FTrue),
                Some(Greater) => matches!(op, FOGt | FOGe | FONe | FUGt | FUGe | FUNe | FOrd | FTrue),
            });
        }
    };
    Datum::Bits(result.to_bits())
}

/// Computes with the host's doubles. For a square root, rounding again to a narrower format does no harm.
fn through_double(kind: FloatKind, args: &[Datum], function: fn(&[f64]) -> f64) -> Outcome {
    if kind.bits() > 64 {
        return unsupported(format!("this function of {}", Type::Float(kind)));
    }
    let double = |arg| Ok(f64::from_bits(convert(arg, kind, FloatKind::Double)?.0.low_bits() as u64));
    let result = function(&args.iter().map(double).collect::<Outcome<Vec<_>>>()?);
    let bits = if result.is_nan() { Double::NAN.to_bits() } else { result.to_bits().into() };
    Ok(convert(&Datum::Bits(bits), FloatKind::Double, kind)?.0)
}

pub(super) fn scale(datum: &Datum, kind: FloatKind, exponent: i32) -> Outcome {
    with_format!(kind, F => Ok(Datum::Bits(read::<F>(datum).scalbn(exponent).to_bits())))
}

/// A function from floats to a float of the same type, by its name as an intrinsic or in C's library for doubles.
pub(super) fn function(name: &str, kind: FloatKind, args: &[Datum]) -> Outcome<Option<Datum>> {
    let (ty, first) = (Type::Float(kind), &args[0]);
    let op = |op| apply(op, Flags::empty(), args, &ty, &ty);
    let round =
        |mode| with_format!(kind, F => Ok(Datum::Bits(read::<F>(first).round_to_integral(mode).value.to_bits())));
    let host = |function| through_double(kind, args, function);
    Ok(Some(match (name, args) {
        ("floor", [_]) => round(Round::TowardNegative)?,
        ("ceil", [_]) => round(Round::TowardPositive)?,
        ("trunc", [_]) => round(Round::TowardZero)?,
        ("round", [_]) => round(Round::NearestTiesToAway)?,
        ("rint" | "nearbyint" | "roundeven", [_]) => round(Round::NearestTiesToEven)?,
        ("canonicalize", [_]) => convert(first, kind, kind)?.0,
        ("minimum", [a, b]) => with_format!(kind, F => Datum::Bits(read::<F>(a).minimum(read(b)).to_bits())),
        ("maximum", [a, b]) => with_format!(kind, F => Datum::Bits(read::<F>(a).maximum(read(b)).to_bits())),
        // It may be fused or not, and this is what a machine without fused arithmetic does.
        ("fmuladd", [_, _, addend]) => apply(Op::FAdd, Flags::empty(), &[op(Op::FMul)?, addend.clone()], &ty, &ty)?,
        ("fabs", [_]) => op(Op::FAbs)?,
        ("sqrt", [_]) => op(Op::Sqrt)?,
        ("copysign", [_, _]) => op(Op::CopySign)?,
        ("fmod", [_, _]) => op(Op::FRem)?,
        ("fmin" | "minimumnum", [_, _]) => op(Op::MinNum)?,
        ("fmax" | "maximumnum", [_, _]) => op(Op::MaxNum)?,
        ("fma", [_, _, _]) => op(Op::Fma)?,
        ("sin", [_]) => host(|args| args[0].sin())?,
        ("cos", [_]) => host(|args| args[0].cos())?,
        ("tan", [_]) => host(|args| args[0].tan())?,
        ("asin", [_]) => host(|args| args[0].asin())?,
        ("acos", [_]) => host(|args| args[0].acos())?,
        ("atan", [_]) => host(|args| args[0].atan())?,
        ("sinh", [_]) => host(|args| args[0].sinh())?,
        ("cosh", [_]) => host(|args| args[0].cosh())?,
        ("tanh", [_]) => host(|args| args[0].tanh())?,
        ("exp", [_]) => host(|args| args[0].exp())?,
        ("exp2", [_]) => host(|args| args[0].exp2())?,
        ("log", [_]) => host(|args| args[0].ln())?,
        ("log2", [_]) => host(|args| args[0].log2())?,
        ("log10", [_]) => host(|args| args[0].log10())?,
        ("pow", [_, _]) => host(|args| args[0].powf(args[1]))?,
        ("atan2", [_, _]) => host(|args| args[0].atan2(args[1]))?,
        _ => return Ok(None),
    }))
}
