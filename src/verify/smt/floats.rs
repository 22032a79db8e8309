//! Floating point. A float is its bits; arithmetic that gives a NaN may give any.

use num_bigint::BigInt;

use super::formula::{Head, Reach, Sort, Term};
use super::run::{Encoded, Lane, Run, unsupported};
use crate::ir::{Flags, FloatKind, Op, Type};

/// The flags that allow a result other than IEEE's.
const LOOSE: Flags = Flags::ARCP.union(Flags::CONTRACT).union(Flags::AFN).union(Flags::REASSOC);
/// The origin of the choice of a NaN.
pub(super) const ANY_NAN: &str = "float NaN";
const NAN: u32 = 3;
const INFINITE: u32 = 516;
const ZERO: u32 = 96;

/// The bits of the exponent and of the significand.
fn format(kind: FloatKind) -> Encoded<(u32, u32)> {
    match kind {
        FloatKind::Half => Ok((5, 11)),
        FloatKind::BFloat => Ok((8, 8)),
        FloatKind::Float => Ok((8, 24)),
        FloatKind::Double => Ok((11, 53)),
        FloatKind::Fp128 => Ok((15, 113)),
        _ => unsupported(format!("arithmetic on {}", Type::Float(kind))),
    }
}

impl Run<'_> {
    /// `llvm.is.fpclass`.
    pub fn has_class(&self, bits: Term, kind: FloatKind, mask: u32) -> Encoded<Term> {
        let (f, (exponent, significand)) = (self.f, format(kind)?);
        let (field, fraction) = (f.extract(bits, significand - 1, exponent), f.extract(bits, 0, significand - 1));
        let (is_top, is_bottom, is_whole) = (f.is(field, -1), f.is(field, 0), f.is(fraction, 0));
        // A pair of classes differs in one bit, which need not be tested if the mask has both or neither.
        let pair = |test, bit, set: u32, clear: u32| {
            f.and(test, f.ite(bit, f.bool(mask & set != 0), f.bool(mask & clear != 0)))
        };
        let magnitudes = [
            f.and(is_bottom, is_whole),
            f.and(is_bottom, f.not(is_whole)),
            f.not(f.or(is_top, is_bottom)),
            f.and(is_top, is_whole),
        ];
        let numbers =
            magnitudes.into_iter().zip(0..).map(|(test, rank)| pair(test, f.is_negative(bits), 32 >> rank, 64 << rank));
        Ok(f.or(f.any(numbers), pair(f.and(is_top, f.not(is_whole)), f.is_negative(fraction), 2, 1)))
    }

    /// Applies `nnan`, `ninf` and `nsz` to an operand or a result.
    pub fn float_flags(&self, flags: Flags, mut lane: Lane, ty: &Type) -> Encoded<Lane> {
        let (f, &Type::Float(kind)) = (self.f, ty) else { return Ok(lane) };
        for (_, mask) in
            [(Flags::NNAN, NAN), (Flags::NINF, INFINITE)].into_iter().filter(|entry| flags.contains(entry.0))
        {
            lane = self.poison_if(lane, self.has_class(lane.bits, kind, mask)?);
        }
        if flags.contains(Flags::NSZ) {
            let flips =
                f.and(self.has_class(lane.bits, kind, ZERO)?, self.choose("float nsz", Reach::Run, Sort::Bool, None));
            lane.bits = f.ite(flips, f.apply("bvxor", &[lane.bits, f.signed_min(kind.bits())]), lane.bits);
        }
        Ok(lane)
    }

    fn decode(&self, bits: Term, kind: FloatKind) -> Encoded<Term> {
        let (exponent, significand) = format(kind)?;
        Ok(self.f.make(Head::Decode, &[bits], Sort::Float(exponent, significand)))
    }

    fn any_nan(&self, kind: FloatKind) -> Encoded<Term> {
        let any = self.choose(ANY_NAN, Reach::Run, Sort::Bits(kind.bits()), None);
        Ok(self.f.ite(self.has_class(any, kind, NAN)?, any, self.f.like(any, -1)))
    }

    fn encode(&self, float: Term, kind: FloatKind) -> Encoded<Term> {
        Ok(self.f.make(Head::Encode, &[float, self.any_nan(kind)?], Sort::Bits(kind.bits())))
    }

    /// `to_fp` or `to_fp_unsigned`.
    fn round_to(&self, name: &str, value: Term, kind: FloatKind) -> Encoded<Term> {
        let (exponent, significand) = format(kind)?;
        let head = Head::Indexed(format!("(_ {name} {exponent} {significand}) RNE").into());
        Ok(self.f.make(head, &[value], Sort::Float(exponent, significand)))
    }

    /// An operation with a float among its operands or as its result.
    pub fn float(&mut self, op: Op, flags: Flags, args: &[Term], from: &Type, to: &Type) -> Encoded<Lane> {
        let f = self.f;
        let args =
            args.iter().map(|&bits| self.float_flags(flags, self.defined(bits), from)).collect::<Encoded<Vec<_>>>()?;
        let bits: Vec<_> = args.iter().map(|lane| lane.bits).collect();
        let mut result = match (from, to) {
            (Type::Int(_), &Type::Float(kind)) => {
                let float = self.round_to(if op == Op::SiToFp { "to_fp" } else { "to_fp_unsigned" }, bits[0], kind)?;
                let bits_of = f.make(Head::Encode, &[float, f.number(kind.bits(), -1)], Sort::Bits(kind.bits()));
                Lane { bits: bits_of, poison: f.and(f.bool(flags.contains(Flags::NNEG)), f.is_negative(bits[0])) }
            }
            (&Type::Float(kind), &Type::Int(width)) if matches!(op, Op::FpToSi | Op::FpToUi) => {
                self.float_to_integer(bits[0], kind, width, op == Op::FpToSi)?
            }
            (&Type::Float(kind), &Type::Int(width)) if matches!(op, Op::FpToSiSat | Op::FpToUiSat) => {
                let exact = self.float_to_integer(bits[0], kind, width, op == Op::FpToSiSat)?;
                let [least, most] = if op == Op::FpToSiSat {
                    [f.signed_min(width), f.signed_max(width)]
                } else {
                    [0, -1].map(|end| f.number(width, end))
                };
                let limit = f.ite(
                    self.has_class(bits[0], kind, NAN)?,
                    f.number(width, 0),
                    f.ite(f.is_negative(bits[0]), least, most),
                );
                self.defined(f.ite(exact.poison, limit, exact.bits))
            }
            (&Type::Float(kind), _) if op == Op::IsFpClass => {
                let is_in = |class| {
                    Ok(f.and(f.is(f.extract(bits[1], class, 1), 1), self.has_class(bits[0], kind, 1 << class)?))
                };
                self.defined(f.bit(f.any((0..10).map(is_in).collect::<Encoded<Vec<_>>>()?)))
            }
            (&Type::Float(kind), Type::Int(_)) => self.defined(f.bit(self.compare(op, &bits, kind)?)),
            (&Type::Float(from), &Type::Float(to)) if from != to => {
                self.defined(self.encode(self.round_to("to_fp", self.decode(bits[0], from)?, to)?, to)?)
            }
            (&Type::Float(kind), _) => Lane { bits: self.arithmetic(op, &bits, kind)?, poison: f.bool(false) },
            _ => unreachable!("{op:?} is no operation on floats"),
        };
        if flags.intersects(LOOSE) && matches!(to, Type::Float(_)) {
            self.doubt("fast-math flags that allow other results");
            let other = f.unknown(&format!("{} {:?}", op.name(), flags & LOOSE), &bits, f.sort(result.bits));
            result.bits = f.ite(self.choose("float fast-math", Reach::Run, Sort::Bool, None), other, result.bits);
        }
        Ok(self.poison_if(self.float_flags(flags, result, to)?, f.any(args.iter().map(|lane| lane.poison))))
    }

    fn float_to_integer(&self, bits: Term, kind: FloatKind, width: u32, is_signed: bool) -> Encoded<Lane> {
        let f = self.f;
        let (value, (exponent, significand)) = (self.decode(bits, kind)?, format(kind)?);
        // It fits if it is strictly between the nearest integers that do not. The lower is rounded down, and the upper is
        // a power of two, so it is exact or rounds to infinity.
        let end = BigInt::from(1) << (width - u32::from(is_signed));
        let below = f.number(width + 2, if is_signed { -&end - 1 } else { BigInt::from(-1) });
        let down = Head::Indexed(format!("(_ to_fp {exponent} {significand}) RTN").into());
        let below = f.make(down, &[below], Sort::Float(exponent, significand));
        let end = self.round_to("to_fp", f.number(width + 2, end), kind)?;
        let fits = f.and(f.test("fp.lt", &[below, value]), f.test("fp.lt", &[value, end]));
        // z3 cannot convert to a signed number of one bit.
        let wide = width.max(2);
        let head = Head::Indexed(format!("(_ fp.to_{}bv {wide}) RTZ", if is_signed { 's' } else { 'u' }).into());
        let integer = f.extract(f.make(head, &[value], Sort::Bits(wide)), 0, width);
        Ok(Lane { bits: f.ite(fits, integer, f.number(width, 0)), poison: f.not(fits) })
    }

    fn compare(&self, op: Op, bits: &[Term], kind: FloatKind) -> Encoded<Term> {
        use Op::*;
        let (f, a, b) = (self.f, self.decode(bits[0], kind)?, self.decode(bits[1], kind)?);
        let cases = [
            (matches!(op, FOLt | FOLe | FONe | FULt | FULe | FUNe | FOrd | FTrue), f.test("fp.lt", &[a, b])),
            (matches!(op, FOGt | FOGe | FONe | FUGt | FUGe | FUNe | FOrd | FTrue), f.test("fp.lt", &[b, a])),
            (
                matches!(op, FOEq | FOLe | FOGe | FUEq | FULe | FUGe | FOrd | FTrue),
                f.test("fp.eq", &[a.min(b), a.max(b)]),
            ),
            (
                matches!(op, FUEq | FUGt | FUGe | FULt | FULe | FUNe | FUno | FTrue),
                f.any([a, b].map(|x| f.test("fp.isNaN", &[x]))),
            ),
        ];
        Ok(f.any(cases.into_iter().filter(|case| case.0).map(|case| case.1)))
    }

    fn arithmetic(&mut self, op: Op, bits: &[Term], kind: FloatKind) -> Encoded<Term> {
        let f = self.f;
        let mut floats = bits.iter().map(|&bits| self.decode(bits, kind)).collect::<Encoded<Vec<_>>>()?;
        let (sign, rest) = (f.signed_min(kind.bits()), f.signed_max(kind.bits()));
        if matches!(op, Op::FAdd | Op::FMul | Op::Fma) {
            floats[..2].sort_unstable();
        }
        let result = match op {
            Op::FNeg => return Ok(f.apply("bvxor", &[bits[0], sign])),
            Op::FAbs => return Ok(f.apply("bvand", &[bits[0], rest])),
            Op::CopySign => {
                return Ok(f.apply("bvor", &[f.apply("bvand", &[bits[0], rest]), f.apply("bvand", &[bits[1], sign])]));
            }
            Op::FAdd => f.apply("fp.add RNE", &floats),
            Op::FSub => {
                let (a, b) = (floats[0], f.apply("fp.neg", &floats[1..]));
                f.apply("fp.add RNE", &[a.min(b), a.max(b)])
            }
            Op::FMul => f.apply("fp.mul RNE", &floats),
            Op::FDiv => f.apply("fp.div RNE", &floats),
            Op::Fma => f.apply("fp.fma RNE", &floats),
            Op::Sqrt => f.apply("fp.sqrt RNE", &floats),
            Op::Floor => f.apply("fp.roundToIntegral RTN", &floats),
            Op::Ceil => f.apply("fp.roundToIntegral RTP", &floats),
            Op::FTrunc => f.apply("fp.roundToIntegral RTZ", &floats),
            Op::Round => f.apply("fp.roundToIntegral RNA", &floats),
            Op::RoundEven | Op::Rint | Op::NearbyInt => f.apply("fp.roundToIntegral RNE", &floats),
            Op::Minimum | Op::Maximum => {
                let (a, b, is_least) = (floats[0], floats[1], op == Op::Minimum);
                let sign_decides = f.and(f.test("fp.eq", &[a, b]), f.eq(f.is_negative(bits[0]), f.bool(is_least)));
                f.ite(
                    f.any([
                        f.test("fp.isNaN", &[a]),
                        f.test(if is_least { "fp.lt" } else { "fp.gt" }, &[a, b]),
                        sign_decides,
                    ]),
                    a,
                    b,
                )
            }
            Op::MinNum | Op::MaxNum => {
                let (a, b) = (floats[0], floats[1]);
                let beats = |a, b| {
                    f.or(f.test("fp.isNaN", &[b]), f.test(if op == Op::MinNum { "fp.lt" } else { "fp.gt" }, &[a, b]))
                };
                // Zeros of different signs tie.
                let tie = self.choose("float tie", Reach::Run, Sort::Bool, None);
                f.ite(f.or(beats(a, b), f.and(f.not(beats(b, a)), tie)), a, b)
            }
            // SMT-LIB's remainder is IEEE's, and not C's.
            _ => {
                self.doubt("`frem`");
                self.decode(f.unknown("frem", bits, Sort::Bits(kind.bits())), kind)?
            }
        };
        self.encode(result, kind)
    }
}
