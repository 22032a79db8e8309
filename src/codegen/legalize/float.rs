//! Floating-point operations that the machine lacks: by their bits, in a wider format, or by the run-time library.

use super::builder::Builder;
use super::convert;
use super::scalar::{Kind, Scalar, Scalars};
use crate::ir::{Flags, FloatKind, Op};

/// A routine's names for `float`, `double`, `x86_fp80` and `fp128`.
pub(super) type Routine = [&'static str; 4];

/// The names of a function of `<math.h>`.
macro_rules! math {
    ($name:literal) => {
        [concat!($name, "f"), $name, concat!($name, "l"), concat!($name, "f128")]
    };
}
pub(super) use math;

/// The names of a routine of libgcc, which have the format's machine mode in the middle.
macro_rules! soft {
    ($before:literal, $after:literal) => {
        [
            concat!($before, "sf", $after),
            concat!($before, "df", $after),
            concat!($before, "xf", $after),
            concat!($before, "tf", $after),
        ]
    };
}
pub(super) use soft;

/// The name for `kind`. The 16-bit formats use `float`'s.
pub(super) fn name_for(routine: Routine, kind: Kind) -> &'static str {
    routine[[64, 80, 128].partition_point(|&bits| bits <= kind.bits())]
}

impl<'a> Scalar<'a> {
    pub fn is_short_float(self) -> bool {
        self.kind.is_float() && self.bits() == 16
    }

    /// A 16-bit float as a `float`, and anything else as it is.
    pub fn computable(self) -> Self {
        if self.is_short_float() { self.to_format(Kind::FLOAT) } else { self }
    }

    pub fn to_format(self, kind: Kind) -> Self {
        match kind.bits() > self.bits() {
            _ if kind == self.kind => self,
            true => self.convert(Op::FpExt, kind),
            false => self.convert(Op::FpTrunc, kind),
        }
    }

    pub fn is_nan(self) -> Self {
        self.test(Op::FUno, self)
    }
}

/// The number of bits that a format has for the fraction, and the bias of its exponent.
pub(super) fn format(kind: Kind) -> (u32, u32) {
    let fraction = match kind {
        Kind::Float(FloatKind::Half) => 10,
        Kind::Float(FloatKind::BFloat) => 7,
        Kind::FLOAT => 23,
        Kind::DOUBLE => 52,
        Kind::EXTENDED => return (63, format(Kind::QUAD).1),
        _ => 112,
    };
    (fraction, (1 << (kind.bits() - fraction - 2)) - 1)
}

impl Builder<'_> {
    /// Two to this power, or infinity if the format does not reach so far.
    pub fn power_of_two(&self, kind: Kind, power: u32) -> Scalar<'_> {
        let (fraction, bias) = format(kind);
        let exponent = i128::from(bias + power.min(bias + 1));
        let upper = if kind == Kind::EXTENDED { exponent << 1 | 1 } else { exponent };
        self.int(kind.bits(), upper << fraction).reinterpret(kind)
    }

    /// Calls a function whose first argument and result are of one format.
    pub fn call_math<'a>(&'a self, routine: Routine, args: &[Scalar<'a>]) -> Scalar<'a> {
        let widened: Scalars = args.iter().map(|arg| arg.computable()).collect();
        let kind = widened[0].kind;
        self.call_library(name_for(routine, kind), kind, &widened).to_format(args[0].kind)
    }
}

pub(super) fn expand<'a>(op: Op, flags: Flags, kind: Kind, args: &[Scalar<'a>]) -> Scalar<'a> {
    use Op::*;
    let (a, b) = (args[0], args[args.len().min(2) - 1]);
    let builder = a.builder;
    if let Some(result) = builder.compute_extended(op, kind, args) {
        return result;
    }
    let sign = || builder.bit(a.bits(), a.bits() - 1);
    let routine = match op {
        Select => return a.select(b.to_bits(), args[2].to_bits()).reinterpret(kind),
        FNeg => return (a.to_bits() ^ sign()).reinterpret(kind),
        FAbs => return (a.to_bits() & !sign()).reinterpret(kind),
        CopySign => return (a.to_bits() & !sign()).merge(b.to_bits() & sign()).reinterpret(kind),
        MinNum => return a.is_nan().select(b, b.test(FOLt, a).select(b, a)),
        MaxNum => return a.is_nan().select(b, b.test(FOGt, a).select(b, a)),
        FpExt | FpTrunc => return convert::change_format(a, kind),
        FpToSi | FpToUi => return convert::to_integer(op, a, kind.bits()),
        SiToFp | UiToFp => {
            return convert::from_integer(if flags.contains(Flags::NNEG) { SiToFp } else { op }, a, kind);
        }
        FAdd => soft!("__add", "3"),
        FSub => soft!("__sub", "3"),
        FMul => soft!("__mul", "3"),
        FDiv => soft!("__div", "3"),
        FRem => math!("fmod"),
        Sqrt => math!("sqrt"),
        Fma => math!("fma"),
        _ => return compare(op, a, b),
    };
    if !a.is_short_float() {
        return builder.call_math(routine, args);
    }
    if op == Fma && kind == Kind::Float(FloatKind::BFloat) {
        let [a, b, c] = [0, 1, 2].map(|index| args[index].to_format(Kind::DOUBLE));
        return sum_to_odd(a.with(FMul, b), c).to_format(kind);
    }
    // The wider format has more than twice the digits, so rounding twice gives what rounding once would.
    let wider = if op == Fma { Kind::DOUBLE } else { Kind::FLOAT };
    let args: Scalars = args.iter().map(|arg| arg.to_format(wider)).collect();
    builder.apply(op, flags, wider, &args).to_format(kind)
}

/// The sum, or if that is inexact then its neighbour whose last bit is set. Rounding that to fewer digits gives what
/// rounding the exact sum would. The error of the addition is found by Knuth's two-sum.
fn sum_to_odd<'a>(a: Scalar<'a>, b: Scalar<'a>) -> Scalar<'a> {
    let sum = a.with(Op::FAdd, b);
    let from_b = sum.with(Op::FSub, a);
    let error = a.with(Op::FSub, sum.with(Op::FSub, from_b)).with(Op::FAdd, b.with(Op::FSub, from_b));
    let (bits, is_inexact) = (sum.to_bits(), error.test(Op::FONe, a.builder.zero(a.kind)));
    let overshoots = (bits ^ error.to_bits()).is_negative();
    is_inexact.select((bits - overshoots.zext(bits.bits())) | 1, bits).reinterpret(a.kind)
}

fn compare<'a>(op: Op, a: Scalar<'a>, b: Scalar<'a>) -> Scalar<'a> {
    use Op::*;
    let builder = a.builder;
    let (routine, test) = match op {
        FFalse | FTrue => return builder.int(1, (op == FTrue).into()),
        _ if a.is_short_float() => return a.computable().test(op, b.computable()),
        FOGt => return b.test(FOLt, a),
        FOGe => return b.test(FOLe, a),
        FONe => return a.test(FOLt, b) | b.test(FOLt, a),
        FOrd => return !a.test(FUno, b),
        FUEq => return !a.test(FONe, b),
        FUNe => return !a.test(FOEq, b),
        FUGt => return !a.test(FOLe, b),
        FUGe => return !a.test(FOLt, b),
        FULt => return !a.test(FOGe, b),
        FULe => return !a.test(FOGt, b),
        FUno if builder.selects(FOEq, Kind::BOOL, a.kind) => return !(a.test(FOEq, a) & b.test(FOEq, b)),
        FUno => (soft!("__unord", "2"), Ne),
        FOEq => (soft!("__eq", "2"), Eq),
        FOLt => (soft!("__lt", "2"), SLt),
        FOLe => (soft!("__le", "2"), SLe),
        _ => unreachable!("{} is no pure operation on floats", op.name()),
    };
    builder.call_library(name_for(routine, a.kind), Kind::Int(32), &[a, b]).test(test, 0)
}

/// `llvm.minimum` and its kin, for which -0 is below +0. `test` says whether its first operand is the one to keep.
pub(super) fn extremum<'a>(test: Op, spreads_nan: bool, a: Scalar<'a>, b: Scalar<'a>) -> Scalar<'a> {
    let tie = a.to_bits().with(if test == Op::FOLt { Op::Or } else { Op::And }, b.to_bits()).reinterpret(a.kind);
    let ordered = a.test(Op::FOEq, b).select(tie, a.test(test, b).select(a, b));
    let sum = a.with(Op::FAdd, b);
    if spreads_nan {
        return a.test(Op::FUno, b).select(sum, ordered);
    }
    b.is_nan().select(a.is_nan().select(sum, a), ordered)
}

/// The least and the greatest magnitude of each run of classes that is asked for, and whether it is so with a negative
/// and with a positive sign. The bits of `classes` are the two NaNs, and then the others from -infinity up.
pub(super) fn class_ranges(kind: Kind, classes: u64) -> Vec<(i128, i128, (bool, bool))> {
    let (fraction, bias) = format(kind);
    let infinity = i128::from(2 * bias + 1) << fraction;
    let quiet = infinity + (1 << (fraction - 1));
    // The least and greatest magnitude of each class, with its bits for a negative and for a positive sign.
    let ranges = [
        (0, 0, 5, 6),
        (1, (1 << fraction) - 1, 4, 7),
        (1 << fraction, infinity - 1, 3, 8),
        (infinity, infinity, 2, 9),
        (infinity + 1, quiet - 1, 0, 0),
        (quiet, infinity | ((1 << fraction) - 1), 1, 1),
    ];
    let is_asked = |bit: u32| classes >> bit & 1 == 1;
    let ranges = ranges.map(|(low, high, negative, positive)| (low, high, (is_asked(negative), is_asked(positive))));
    let runs = ranges.chunk_by(|a, b| a.2 == b.2).filter(|run| run[0].2 != (false, false));
    runs.map(|run| (run[0].0, run[run.len() - 1].1, run[0].2)).collect()
}

/// `llvm.is.fpclass`.
pub(super) fn is_in_class(x: Scalar, classes: u64) -> Scalar {
    let x = x.with_hidden_bit();
    let bits = x.to_bits();
    let magnitude = bits & x.builder.low_bits(x.bits(), x.bits() - 1);
    let mut result = x.builder.zero(Kind::BOOL);
    for (low, high, signs) in class_ranges(x.kind, classes) {
        let within =
            if low == high { magnitude.test(Op::Eq, low) } else { (magnitude - low).test(Op::ULe, high - low) };
        result = result
            | match signs {
                (true, false) => within & bits.is_negative(),
                (false, true) => within & !bits.is_negative(),
                _ => within,
            };
    }
    result
}
