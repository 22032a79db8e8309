//! The conversions of `printf`, as the GNU C library writes them.

use super::datum::sign_extend;
use super::machine::Machine;
use super::{Outcome, undefined, unsupported};
use crate::ir::{FloatKind, Type};

/// The greatest width or precision.
const MAX_FIELD: usize = 60_000;

#[derive(Default)]
struct Specification {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    length: Vec<u8>,
    conversion: u8,
}

impl Specification {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        [(is_negative, "-"), (self.has(b'+'), "+"), (self.has(b' '), " ")]
            .iter()
            .find(|entry| entry.0)
            .map_or("", |entry| entry.1)
    }

    /// Zeros go between the prefix and the body.
    fn pad(&self, prefix: &str, body: &[u8], allows_zeros: bool) -> Vec<u8> {
        let (prefix, missing) = (prefix.as_bytes(), self.width.saturating_sub(prefix.len() + body.len()));
        match (self.has(b'-'), self.has(b'0') && allows_zeros) {
            (true, _) => [prefix, body, &vec![b' '; missing]].concat(),
            (_, true) => [prefix, &vec![b'0'; missing], body].concat(),
            _ => [&vec![b' '; missing], prefix, body].concat(),
        }
    }

    fn integer(&self, bits: u128, width: u32) -> Vec<u8> {
        let (signed, unsigned) = (sign_extend(bits, width), bits & u128::MAX >> (128 - width));
        let is_marked = self.has(b'#') && unsigned != 0;
        let (prefix, mut digits) = match self.conversion {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'o' => ("", format!("{unsigned:o}")),
            b'x' => (if is_marked { "0x" } else { "" }, format!("{unsigned:x}")),
            b'X' => (if is_marked { "0X" } else { "" }, format!("{unsigned:X}")),
            _ => ("", unsigned.to_string()),
        };
        digits = format!("{:0>1$}", digits.trim_start_matches('0'), self.precision.unwrap_or(1));
        if self.conversion == b'o' && self.has(b'#') && !digits.starts_with('0') {
            digits.insert(0, '0');
        }
        self.pad(prefix, digits.as_bytes(), self.precision.is_none())
    }

    fn float(&self, value: f64) -> Vec<u8> {
        let (size, precision) = (value.abs(), self.precision.unwrap_or(6));
        let mut prefix = self.sign(value.is_sign_negative()).to_string();
        let scientific = |precision: usize| {
            let text = format!("{size:.precision$e}");
            let (digits, exponent) = text.split_once('e').expect("this notation has an exponent");
            (digits.to_string(), exponent.parse::<i64>().expect("an exponent is a number"))
        };
        let with_exponent = |(digits, exponent)| (digits, format!("e{exponent:+03}"));
        let (mut digits, suffix) = match self.conversion.to_ascii_lowercase() {
            _ if !value.is_finite() => (if value.is_nan() { "nan" } else { "inf" }.into(), String::new()),
            b'f' => (format!("{size:.precision$}"), String::new()),
            b'e' => with_exponent(scientific(precision)),
            b'a' => {
                prefix.push_str("0x");
                self.hexadecimal(size)
            }
            _ => match (precision.max(1) as i64, scientific(precision.max(1) - 1)) {
                (digits, (_, exponent)) if (-4..digits).contains(&exponent) => {
                    (format!("{size:.0$}", (digits - 1 - exponent) as usize), String::new())
                }
                (_, parts) => with_exponent(parts),
            },
        };
        match (self.has(b'#'), digits.contains('.')) {
            (true, false) if value.is_finite() => digits.push('.'),
            (false, true) if matches!((self.conversion, self.precision), (b'g' | b'G', _) | (b'a' | b'A', None)) => {
                digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
            }
            _ => {}
        }
        let mut text = self.pad(&prefix, (digits + &suffix).as_bytes(), value.is_finite());
        if self.conversion.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        text
    }

    fn hexadecimal(&self, size: f64) -> (String, String) {
        let (field, precision) = (size.to_bits() >> 52, self.precision.unwrap_or(13));
        let exponent = if size == 0.0 { 0 } else { field.max(1) as i64 - 1023 };
        let (significand, kept) = (size.to_bits() & ((1 << 52) - 1) | field.min(1) << 52, precision.min(13));
        let rounded = (significand as f64 / (1u64 << (52 - 4 * kept)) as f64).round_ties_even() as u64;
        let digits = format!("{rounded:00$x}{1}", kept + 1, "0".repeat(precision - kept));
        (format!("{}.{}", &digits[..1], &digits[1..]).trim_end_matches('.').into(), format!("p{exponent:+}"))
    }
}

fn take_while<'a>(text: &mut &'a [u8], allowed: &[u8]) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| allowed.contains(byte)).count());
    taken
}

impl Machine<'_> {
    /// The text that the format at this address gives, with arguments from `cursor` on.
    pub(super) fn format(&mut self, format: u64, mut cursor: u64) -> Outcome<Vec<u8>> {
        let format = self.string(format, u64::MAX)?;
        let (mut rest, mut text) = (&format[..], Vec::new());
        while let Some(&byte) = rest.split_off_first() {
            if byte == b'%' {
                let specification = self.specification(&mut rest, &mut cursor)?;
                text.extend(self.conversion(&specification, &mut cursor)?);
            } else {
                text.push(byte);
            }
        }
        Ok(text)
    }

    fn argument(&mut self, cursor: &mut u64, ty: &Type) -> Outcome<u128> {
        if self.memory.bounds(*cursor).is_none_or(|bounds| bounds.end == *cursor) {
            return undefined("the format needs more arguments");
        }
        self.vararg_at(cursor, ty)?.require("what is printed")
    }

    fn field(&mut self, rest: &mut &[u8], cursor: &mut u64) -> Outcome<isize> {
        let number = match take_while(rest, b"*0123456789") {
            b"*" => self.argument(cursor, &Type::Int(32))? as i32 as isize,
            b"" => 0,
            digits => String::from_utf8_lossy(digits).parse().unwrap_or(isize::MAX),
        };
        if number.unsigned_abs() > MAX_FIELD { unsupported("a field this wide") } else { Ok(number) }
    }

    fn specification(&mut self, rest: &mut &[u8], cursor: &mut u64) -> Outcome<Specification> {
        let mut flags = take_while(rest, b"-+ #0'").to_vec();
        let width = self.field(rest, cursor)?;
        flags.extend((width < 0).then_some(b'-'));
        let has_precision = !take_while(rest, b".").is_empty();
        let precision = if has_precision { usize::try_from(self.field(rest, cursor)?).ok() } else { None };
        let length = take_while(rest, b"hlLjzt").to_vec();
        let conversion = rest.split_off_first().copied().unwrap_or(b' ');
        Ok(Specification { flags, width: width.unsigned_abs(), precision, length, conversion })
    }

    fn conversion(&mut self, own: &Specification, cursor: &mut u64) -> Outcome<Vec<u8>> {
        let word = self.module.layout.pointer_bits(0).min(128);
        Ok(match (own.conversion, &own.length[..]) {
            (b'%', _) => vec![b'%'],
            (b'c', []) => own.pad("", &[self.argument(cursor, &Type::Int(32))? as u8], false),
            (b's', []) => {
                let start = self.argument(cursor, &Type::PTR)? as u64;
                own.pad("", &self.string(start, own.precision.map_or(u64::MAX, |limit| limit as u64))?, false)
            }
            (b'p', []) => match self.argument(cursor, &Type::PTR)? {
                0 => own.pad("", b"(nil)", false),
                address => own.pad("0x", format!("{address:x}").as_bytes(), true),
            },
            (b'd' | b'i' | b'u' | b'o' | b'x' | b'X', length) => {
                let width = match length {
                    b"hh" => 8,
                    b"h" => 16,
                    b"" => 32,
                    b"l" | b"z" | b"t" => word,
                    _ => 64,
                };
                own.integer(self.argument(cursor, &Type::Int(width))?, width)
            }
            (b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A', b"" | b"l") => {
                own.float(f64::from_bits(self.argument(cursor, &Type::Float(FloatKind::Double))? as u64))
            }
            (conversion, length) => {
                return unsupported(format!(
                    "the conversion `%{}{}`",
                    length.escape_ascii(),
                    conversion.escape_ascii()
                ));
            }
        })
    }
}
