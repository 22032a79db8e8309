//! The spelling of numbers, strings and names, in both directions.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};
use std::sync::Arc;

use num_bigint::{BigInt, BigUint};
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

use super::{Constant, FloatKind};

impl Constant {
    /// The integer of `width` bits that `value` wraps to.
    pub(crate) fn wrapped(width: u32, value: &BigInt) -> Self {
        let value: BigUint = (value & ((BigInt::from(1) << width) - 1u8)).into_parts().1;
        match u128::try_from(&value) {
            Ok(bits) if width <= 128 => Self::Bits(bits),
            _ => Self::Wide(Arc::new(value)),
        }
    }
}

/// Reads a decimal, `u0x` or `s0x` literal. As in LLVM, one that is too large wraps.
pub(super) fn parse_integer(text: &str, width: u32) -> Option<Constant> {
    if width <= 128
        && let Ok(value) = text.parse::<i128>()
    {
        return Some(Constant::Bits(value as u128 & (u128::MAX >> (128 - width))));
    }
    let value = match text.split_once("0x") {
        Some((sign @ ("u" | "s"), digits)) => {
            let value = BigInt::parse_bytes(digits.as_bytes(), 16)?;
            // LLVM takes the highest set bit of a signed literal for its sign.
            if sign == "s" && value.bits() > 0 { &value - (BigInt::from(1) << value.bits()) } else { value }
        }
        _ => {
            // 2^width divides 10^width, so earlier digits count for nothing. To convert them takes quadratic time.
            let (sign, digits) = text.split_at(text.starts_with(['-', '+']).into());
            let start =
                digits.bytes().all(|it| it.is_ascii_digit()).then(|| digits.len().saturating_sub(width as usize))?;
            [sign, &digits[start..]].concat().parse().ok()?
        }
    };
    Some(Constant::wrapped(width, &value))
}

/// The bits of a float literal, if the type can hold it exactly.
pub(super) fn parse_float(text: &str, kind: FloatKind) -> Option<u128> {
    let Some(digits) = text.strip_prefix("0x") else {
        return narrow(text.parse::<f64>().ok()?.to_bits(), kind);
    };
    let hex = |digits: &str| if digits.is_empty() { Some(0) } else { u64::from_str_radix(digits, 16).ok() };
    let halves = |first: usize| {
        let (first, second) = digits[1..].split_at_checked(first).unwrap_or((&digits[1..], ""));
        Some((u128::from(hex(first)?), u128::from(hex(second)?)))
    };
    match (digits.as_bytes()[0], kind) {
        (b'H', FloatKind::Half) | (b'R', FloatKind::BFloat) => u16::try_from(hex(&digits[1..])?).ok().map(u128::from),
        (b'K', FloatKind::X86Fp80) => halves(4).map(|(high, low)| high << 64 | low),
        // These have their low word first, and LLVM takes fewer than 16 digits for the high word.
        (b'L', FloatKind::Fp128) | (b'M', FloatKind::PpcFp128) => {
            halves(if digits.len() > 16 { 16 } else { 0 }).map(|(low, high)| high << 64 | low)
        }
        _ => narrow(hex(digits)?, kind),
    }
}

fn narrow(double: u64, kind: FloatKind) -> Option<u128> {
    match kind {
        FloatKind::Double => Some(double.into()),
        FloatKind::Float => narrow_to::<Single>(double),
        FloatKind::Half => narrow_to::<Half>(double),
        FloatKind::BFloat => narrow_to::<BFloat>(double),
        _ => None,
    }
}

fn narrow_to<F: Float>(double: u64) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    let value = Double::from_bits(double.into());
    let mut inexact = false;
    let bits = value.convert(&mut inexact).value.to_bits();
    // Conversion makes a NaN quiet, but a literal keeps its bits.
    let quiet = u128::from(value.is_signaling()) << (F::PRECISION - 2);
    (!inexact).then_some(bits & !quiet)
}

pub(super) fn write_float(out: &mut impl Write, bits: u128, kind: FloatKind) -> fmt::Result {
    let (low, high) = (bits as u64, (bits >> 64) as u64);
    let single = f32::from_bits(bits as u32);
    let value = match kind {
        FloatKind::Half => return write!(out, "0xH{low:04X}"),
        FloatKind::BFloat => return write!(out, "0xR{low:04X}"),
        FloatKind::X86Fp80 => return write!(out, "0xK{high:04X}{low:016X}"),
        FloatKind::Fp128 => return write!(out, "0xL{low:016X}{high:016X}"),
        FloatKind::PpcFp128 => return write!(out, "0xM{low:016X}{high:016X}"),
        FloatKind::Float if single.is_nan() => {
            return write!(out, "0x{:016X}", (low >> 31) << 63 | 0x7FF << 52 | (low & 0x7F_FFFF) << 29);
        }
        FloatKind::Float => f64::from(single),
        FloatKind::Double => f64::from_bits(low),
    };
    let decimal = format!("{value:.6e}");
    match decimal.split_once('e').map(|(digits, exponent)| (digits, exponent.parse::<i32>())) {
        Some((digits, Ok(exponent))) if decimal.parse() == Ok(value) => write!(out, "{digits}e{exponent:+03}"),
        _ => write!(out, "0x{:016X}", value.to_bits()),
    }
}

/// The bytes that a string or a name stands for. Quotes around it are optional.
pub(super) fn unescape(text: &str) -> Cow<'_, [u8]> {
    let Some(quoted) = text.strip_prefix('"') else { return Cow::Borrowed(text.as_bytes()) };
    let mut rest = &quoted.as_bytes()[..quoted.len() - 1];
    if !rest.contains(&b'\\') {
        return Cow::Borrowed(rest);
    }
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    let mut bytes = Vec::with_capacity(rest.len());
    while !rest.is_empty() {
        let (byte, length) = match *rest {
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => {
                digit(high).zip(digit(low)).map_or((b'\\', 1), |(high, low)| (high << 4 | low, 3))
            }
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    Cow::Owned(bytes)
}

/// Shows bytes as a string literal.
pub(super) struct Quoted<'a>(pub &'a [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b'\\' => out.write_str("\\\\")?,
                b' '..=b'~' if byte != b'"' => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:02X}")?,
            }
        }
        out.write_char('"')
    }
}

/// Shows a name, with quotes if it needs them.
pub(super) struct Identifier<'a>(pub &'a [u8]);

impl Display for Identifier<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = self.0.first().is_some_and(|first| !first.is_ascii_digit())
            && self.0.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(byte));
        match str::from_utf8(self.0) {
            Ok(name) if is_plain => out.write_str(name),
            _ => Quoted(self.0).fmt(out),
        }
    }
}

pub(super) fn is_number(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit())
}
