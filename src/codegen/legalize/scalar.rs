//! An integer of any width or a float of any kind, held in legal values.
//!
//! An integer up to a word wide sits in the low bits of the narrowest legal type, and a wider one in word-sized limbs.
//! `half` and `bfloat` are held as their bits.

use std::ops;

use num_bigint::BigUint;
use smallvec::SmallVec;

use super::builder::Builder;
use crate::ir::{Constant, Flags, FloatKind, Op, Type, Value};
use crate::support::arena::Key;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Int(u32),
    Float(FloatKind),
    /// The bits of a vector register that is wider than any scalar. It is only passed, loaded and stored.
    Register,
}

/// The bits of a [`Kind::Register`].
pub(super) const REGISTER_BITS: u32 = 256;

/// What fills the bits above an integer's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fill {
    Any,
    Zero,
    Sign,
}

#[derive(Clone, Copy)]
pub(super) struct Scalar<'a> {
    pub builder: &'a Builder<'a>,
    pub kind: Kind,
    /// What is known of the spare bits of an odd width.
    pub fill: Fill,
    /// The legal value, or where the limbs start in the builder's pool.
    at: u32,
}

pub(super) type Scalars<'a> = SmallVec<[Scalar<'a>; 2]>;

impl Kind {
    pub const BOOL: Self = Self::Int(1);
    pub const FLOAT: Self = Self::Float(FloatKind::Float);
    pub const DOUBLE: Self = Self::Float(FloatKind::Double);
    pub const EXTENDED: Self = Self::Float(FloatKind::X86Fp80);
    pub const QUAD: Self = Self::Float(FloatKind::Fp128);

    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::Float(kind) => kind.bits(),
            Self::Register => REGISTER_BITS,
        }
    }

    pub fn bytes(self) -> u64 {
        self.bits().div_ceil(8).into()
    }

    pub fn is_float(self) -> bool {
        !matches!(self, Self::Int(_))
    }
}

impl Builder<'_> {
    /// Whether values of this kind are legal as they are, and can be computed with.
    pub fn is_native(&self, kind: Kind) -> bool {
        match kind {
            Kind::Int(bits) => bits == self.part_bits(bits),
            _ => kind == Kind::FLOAT || kind == Kind::DOUBLE,
        }
    }

    /// The width of each value that holds part of an integer.
    pub fn part_bits(&self, bits: u32) -> u32 {
        if bits == 1 { 1 } else { bits.next_power_of_two().clamp(8, self.word) }
    }

    /// The width of all the parts together.
    pub fn padded_bits(&self, bits: u32) -> u32 {
        bits.next_multiple_of(self.part_bits(bits))
    }

    pub fn part_kind(&self, kind: Kind) -> Kind {
        match kind {
            Kind::Int(bits) => Kind::Int(self.part_bits(bits)),
            Kind::Float(FloatKind::Half | FloatKind::BFloat) => Kind::Int(16),
            Kind::EXTENDED => self.address(),
            Kind::QUAD if !self.has_quads => self.address(),
            Kind::Float(_) | Kind::Register => kind,
        }
    }

    pub fn part_type(&self, kind: Kind) -> Type {
        match self.part_kind(kind) {
            Kind::Int(bits) => Type::Int(bits),
            Kind::Float(kind) => Type::Float(kind),
            Kind::Register => Type::vector(Type::Int(64), REGISTER_BITS / 64),
        }
    }

    pub fn part_count(&self, kind: Kind) -> usize {
        match kind {
            Kind::Int(bits) if bits > self.word => bits.div_ceil(self.word) as usize,
            Kind::EXTENDED => kind.bits().div_ceil(self.word) as usize,
            Kind::QUAD if !self.has_quads => (128 / self.word) as usize,
            _ => 1,
        }
    }

    pub fn single(&self, kind: Kind, value: Value) -> Scalar<'_> {
        Scalar { builder: self, kind, fill: Fill::Any, at: value.index() as u32 }
    }

    /// The scalar that these values hold, the lowest first.
    pub fn assemble(&self, kind: Kind, values: impl IntoIterator<Item = Value>) -> Scalar<'_> {
        let values: SmallVec<[Value; 4]> = values.into_iter().take(self.part_count(kind)).collect();
        debug_assert_eq!(values.len(), self.part_count(kind));
        if let [value] = values[..] {
            return self.single(kind, value);
        }
        let limbs = &mut self.draft().limbs;
        let at = limbs.len() as u32;
        limbs.extend(values);
        Scalar { builder: self, kind, fill: Fill::Any, at }
    }

    /// The inverse of [`Scalar::parts`].
    pub fn join<'a>(&'a self, kind: Kind, parts: impl IntoIterator<Item = Scalar<'a>>) -> Scalar<'a> {
        self.assemble(kind, parts.into_iter().map(Scalar::value))
    }

    /// `number` in two's complement.
    pub fn int(&self, bits: u32, number: i128) -> Scalar<'_> {
        self.int_by_parts(bits, |low| (number >> low.min(127)) as u64)
    }

    pub fn big_int(&self, bits: u32, number: &BigUint) -> Scalar<'_> {
        self.int_by_parts(bits, |low| (number >> low).iter_u64_digits().next().unwrap_or(0))
    }

    fn int_by_parts(&self, bits: u32, bits_from: impl Fn(u32) -> u64) -> Scalar<'_> {
        let width = self.part_bits(bits);
        let part = |low: u32| {
            let constant = Constant::Bits((bits_from(low) & mask(width.min(bits - low))).into());
            self.draft().legal.body.constant(Type::Int(width), constant)
        };
        let value = match bits <= width {
            true => self.single(Kind::Int(bits), part(0)),
            false => self.assemble(Kind::Int(bits), (0..bits).step_by(width as usize).map(part)),
        };
        Scalar { fill: Fill::Zero, ..value }
    }

    pub fn zero(&self, kind: Kind) -> Scalar<'_> {
        Scalar { fill: Fill::Zero, ..self.constant(kind, Constant::Bits(0)) }
    }

    /// The integer that has only this bit set.
    pub fn bit(&self, bits: u32, index: u32) -> Scalar<'_> {
        self.int_by_parts(bits, |low| index.checked_sub(low).and_then(|at| 1u64.checked_shl(at)).unwrap_or(0))
    }

    /// The integer whose `count` lowest bits are set.
    pub fn low_bits(&self, bits: u32, count: u32) -> Scalar<'_> {
        self.int_by_parts(bits, |low| mask(count.saturating_sub(low).min(64)))
    }

    /// Lays `pieces` side by side, the first lowest, and cuts the whole into scalars of another kind.
    /// Zeros fill the last one.
    pub fn regroup<'a>(&'a self, pieces: &[Scalar<'a>], kind: Kind) -> Scalars<'a> {
        if pieces[0].kind == kind {
            return pieces.into();
        }
        let (from, to) = (pieces[0].bits(), kind.bits());
        let pieces: Scalars = pieces.iter().map(|piece| piece.to_bits()).collect();
        let total = from * pieces.len() as u32;
        let gather = |start: u32| {
            let overlapping = start / from..(start + to).min(total).div_ceil(from);
            let placed = overlapping.map(|index| {
                let (piece, low) = (pieces[index as usize], index * from);
                let skipped = start.saturating_sub(low);
                (piece >> skipped).zext(to) << low.saturating_sub(start)
            });
            placed.reduce(Scalar::merge).expect("a group starts within a piece").reinterpret(kind)
        };
        (0..total).step_by(to as usize).map(gather).collect()
    }
}

pub(super) fn mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits).unwrap_or(0)
}

pub(super) fn signed(number: u64, bits: u32) -> i64 {
    (number as i64) << (64 - bits) >> (64 - bits)
}

impl<'a> Scalar<'a> {
    pub fn bits(self) -> u32 {
        self.kind.bits()
    }

    pub fn is_wide(self) -> bool {
        self.builder.part_count(self.kind) > 1
    }

    /// The one value that holds a scalar that is not wide.
    pub fn value(self) -> Value {
        debug_assert!(!self.is_wide());
        Value::new(self.at as usize)
    }

    pub fn values(self) -> SmallVec<[Value; 4]> {
        if !self.is_wide() {
            return smallvec::smallvec![self.value()];
        }
        self.builder.draft().limbs[self.at as usize..][..self.builder.part_count(self.kind)].into()
    }

    /// The legal values, each as a scalar of its own type.
    pub fn parts(self) -> Scalars<'a> {
        let kind = self.builder.part_kind(self.kind);
        self.values().into_iter().map(|value| self.builder.single(kind, value)).collect()
    }

    pub fn map_parts(self, change: impl FnMut(Self) -> Self) -> Self {
        self.builder.join(self.kind, self.parts().into_iter().map(change))
    }

    /// The same values seen as another kind that is held alike.
    pub fn relabel(self, kind: Kind) -> Self {
        Self { kind, fill: Fill::Any, ..self }
    }

    /// The value of a constant integer that is not wide.
    pub fn known(self) -> Option<u64> {
        if self.is_wide() || self.kind.is_float() {
            return None;
        }
        match self.builder.draft().legal.body.as_constant(self.value())? {
            Constant::Bits(bits) => Some(*bits as u64 & mask(self.bits())),
            _ => None,
        }
    }

    /// The value of a constant integer of any width.
    pub fn known_wide(self) -> Option<BigUint> {
        let parts = self.parts();
        let number = parts.iter().try_rfold(BigUint::ZERO, |high, part| Some((high << part.bits()) + part.known()?))?;
        Some(number & ((BigUint::from(1u8) << self.bits()) - 1u8))
    }

    /// Settles `undef` as zero, so that an expansion may use it twice.
    pub fn defined(self) -> Self {
        let is_undef = || matches!(self.builder.draft().legal.body.as_constant(self.value()), Some(Constant::Undef));
        if !self.is_wide() && is_undef() { self.builder.zero(self.kind) } else { self }
    }

    pub fn freeze(self) -> Self {
        self.map_parts(|part| {
            let part = part.defined();
            let is_constant = self.builder.draft().legal.body.as_constant(part.value()).is_some();
            let is_settled = is_constant || part.kind == Kind::QUAD;
            if is_settled { part } else { self.builder.emit(Op::Freeze, Flags::empty(), part.kind, &[part]) }
        })
    }

    /// Truncates an integer, or extends it with `fill`.
    pub fn resize(self, bits: u32, fill: Fill) -> Self {
        let builder = self.builder;
        if bits == self.bits() {
            return self;
        }
        let mut parts = self.parts();
        let kind = Kind::Int(bits);
        let fit = |part: Self, op: Op| match builder.part_kind(kind) {
            target if target == part.kind => part,
            target => builder.apply(op, Flags::empty(), target, &[part]),
        };
        if bits < self.bits() {
            parts[0] = fit(parts[0], Op::Trunc);
            return builder.join(kind, parts);
        }
        let mut top = parts.pop().expect("a scalar has a part");
        let spare = builder.padded_bits(self.bits()) - self.bits();
        if spare > 0 && fill != self.fill {
            top = match fill {
                Fill::Any => top,
                Fill::Zero => top & mask(top.bits() - spare),
                Fill::Sign => (top << spare).ashr(spare),
            };
        }
        top = fit(top, if fill == Fill::Sign { Op::SExt } else { Op::ZExt });
        parts.push(top);
        if parts.len() < builder.part_count(kind) {
            let above = if fill == Fill::Sign { top.ashr(builder.word - 1) } else { builder.zero(top.kind) };
            parts.resize(builder.part_count(kind), above);
        }
        Self { fill, ..builder.join(kind, parts) }
    }

    pub fn zext(self, bits: u32) -> Self {
        self.resize(bits, Fill::Zero)
    }

    pub fn sext(self, bits: u32) -> Self {
        self.resize(bits, Fill::Sign)
    }

    pub fn trunc(self, bits: u32) -> Self {
        self.resize(bits, Fill::Any)
    }

    pub fn to_bits(self) -> Self {
        self.reinterpret(Kind::Int(self.bits()))
    }

    /// A bitcast to a kind of the same width.
    pub fn reinterpret(self, kind: Kind) -> Self {
        let builder = self.builder;
        if kind == self.kind {
            self
        } else if builder.part_kind(kind) == builder.part_kind(self.kind) {
            self.relabel(kind)
        } else if let Some(bits) = self.constant_bits() {
            match kind {
                Kind::Int(width) => builder.int(width, bits as i128),
                _ => builder.constant(kind, Constant::Bits(bits)),
            }
        } else if builder.is_native(kind) && builder.is_native(self.kind) {
            builder.emit(Op::BitCast, Flags::empty(), kind, &[self])
        } else {
            let scratch = builder.scratch(kind.bytes());
            builder.write(self, scratch, 0);
            builder.read(kind, scratch, 0)
        }
    }

    /// The bits of a constant that has at most 128.
    pub fn constant_bits(self) -> Option<u128> {
        if !self.kind.is_float() || self.is_wide() {
            self.parts()[0].known()?;
            return self.known_wide()?.try_into().ok();
        }
        let value = self.defined().value();
        match self.builder.draft().legal.body.as_constant(value)? {
            Constant::Bits(bits) => Some(*bits),
            _ => None,
        }
    }

    /// A binary operation whose result is of the operands' kind.
    pub fn with(self, op: Op, other: impl Operand<'a>) -> Self {
        self.builder.apply(op, Flags::empty(), self.kind, &[self, other.like(self)])
    }

    /// A binary operation whose result is an `i1`.
    pub fn test(self, op: Op, other: impl Operand<'a>) -> Self {
        self.builder.apply(op, Flags::empty(), Kind::BOOL, &[self, other.like(self)])
    }

    /// An operation on one operand.
    pub fn convert(self, op: Op, kind: Kind) -> Self {
        self.builder.apply(op, Flags::empty(), kind, &[self])
    }

    pub fn unary(self, op: Op) -> Self {
        self.convert(op, self.kind)
    }

    pub fn ashr(self, amount: impl Operand<'a>) -> Self {
        self.with(Op::AShr, amount)
    }

    /// The `or` of integers that share no set bit.
    pub fn merge(self, other: Self) -> Self {
        self.builder.apply(Op::Or, Flags::DISJOINT, self.kind, &[self, other])
    }

    pub fn select(self, then: Self, otherwise: impl Operand<'a>) -> Self {
        self.builder.apply(Op::Select, Flags::empty(), then.kind, &[self, then, otherwise.like(then)])
    }

    pub fn is_negative(self) -> Self {
        self.test(Op::SLt, 0)
    }

    /// An integer constant of this one's width.
    pub fn number(self, number: impl Operand<'a>) -> Self {
        number.like(self)
    }
}

/// A scalar, or a number that takes the width of the integer beside it.
pub(super) trait Operand<'a> {
    fn like(self, other: Scalar<'a>) -> Scalar<'a>;
}

impl<'a> Operand<'a> for Scalar<'a> {
    fn like(self, _: Self) -> Self {
        self
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl<'a> Operand<'a> for $number {
            fn like(self, other: Scalar<'a>) -> Scalar<'a> {
                other.builder.int(other.bits(), self.into())
            }
        }
    )*};
}
numbers!(i32, u32, i64, u64, i128);

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl<'a, T: Operand<'a>> ops::$name<T> for Scalar<'a> {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                self.with(Op::$op, other)
            }
        }
    )*};
}
operators!(Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);
operators!(Shl shl Shl, Shr shr LShr);

impl ops::Not for Scalar<'_> {
    type Output = Self;
    fn not(self) -> Self {
        self ^ -1
    }
}

impl ops::Neg for Scalar<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        self.number(0) - self
    }
}
