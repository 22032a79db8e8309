//! The values that a program computes.

use std::sync::Arc;

use num_bigint::{BigInt, BigUint};

use super::{Outcome, undefined, unsupported};
use crate::ir::{Constant, DataLayout, Type};

/// The most scalars that one value may hold.
const MAX_SCALARS: u64 = 1 << 22;

/// A value without its type, which whoever holds it knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Datum {
    /// Of a scalar. A vector or an aggregate has poison in its members.
    Poison,
    /// An integer of up to 128 bits, zero-extended; the bits of a float; or an address.
    Bits(u128),
    /// An integer of a type wider than 128 bits.
    Wide(Arc<BigUint>),
    /// A scalar that depends on `undef`: two different values that each use of it can see.
    Either(Arc<[Datum; 2]>),
    /// Lanes, elements or fields. What has no result gives none.
    Members(Arc<[Datum]>),
}

/// The number of lanes, elements or fields, if the type has them.
pub(super) fn member_count(ty: &Type) -> Option<u64> {
    match ty {
        Type::Vector(vector) => Some(vector.lanes.into()),
        Type::Array(array) => Some(array.len),
        _ => ty.as_struct().map(|body| body.fields.len() as u64),
    }
}

pub(super) fn member_types(ty: &Type) -> impl Iterator<Item = &Type> {
    (0..member_count(ty).unwrap_or(0)).map_while(|index| ty.member(index))
}

/// How many scalars and empty aggregates a value of this type holds.
pub(super) fn check_size(ty: &Type) -> Outcome<u64> {
    let count = match ty {
        Type::Int(_) | Type::Float(_) | Type::Ptr(_) | Type::Void => return Ok(1),
        Type::Vector(vector) if !vector.scalable => vector.lanes.into(),
        Type::Array(array) => check_size(&array.element)?.saturating_mul(array.len),
        _ if ty.as_struct().is_some() => member_types(ty).map(check_size).sum::<Outcome<_>>()?,
        _ => u64::MAX,
    };
    if count > MAX_SCALARS { unsupported(format!("a value of type {ty}")) } else { Ok(count.max(1)) }
}

impl Datum {
    pub fn void() -> Self {
        Self::Members(Arc::default())
    }

    /// The integer of `width` bits that `value` wraps to.
    pub fn wrapped(width: u32, value: &BigInt) -> Self {
        match Constant::wrapped(width, value) {
            Constant::Bits(bits) => Self::Bits(bits),
            Constant::Wide(bits) => Self::Wide(bits),
            _ => unreachable!("an integer has one of these two forms"),
        }
    }

    pub(super) fn either(first: Self, second: Self) -> Self {
        match (&first, &second) {
            (_, Self::Poison) => second,
            (Self::Poison | Self::Members(_), _) => first,
            _ if first == second => first,
            _ => Self::Either(Arc::new([first, second])),
        }
    }

    /// `undef`, `poison` or zero, of any type.
    pub(super) fn filled(layout: &DataLayout, ty: &Type, constant: &Constant) -> Outcome {
        check_size(ty)?;
        if member_count(ty).is_some() {
            return member_types(ty).map(|member| Self::filled(layout, member, constant)).collect();
        }
        let all = |bit: i8| Self::wrapped(layout.bits(ty) as u32, &BigInt::from(-bit));
        Ok(match constant {
            Constant::Poison => Self::Poison,
            Constant::Undef => Self::either(all(0), all(1)),
            _ => all(0),
        })
    }

    /// The first or the second value that a scalar can have.
    pub(super) fn choice(&self, second: bool) -> &Self {
        match self {
            Self::Either(choices) => &choices[usize::from(second)],
            _ => self,
        }
    }

    /// A scalar is its own only lane.
    pub fn members(&self) -> &[Self] {
        match self {
            Self::Members(members) => members,
            _ => std::slice::from_ref(self),
        }
    }

    /// Whether no part of it is poison or depends on `undef`.
    pub fn is_defined(&self) -> bool {
        match self {
            Self::Poison | Self::Either(_) => false,
            Self::Members(members) => members.iter().all(Self::is_defined),
            _ => true,
        }
    }

    /// The value of a defined scalar, as an unsigned number.
    pub(super) fn big(&self) -> BigInt {
        match self {
            Self::Wide(bits) => (**bits).clone().into(),
            _ => self.low_bits().into(),
        }
    }

    /// The value of a scalar, or the greatest `u128` if it is greater.
    pub fn low_bits(&self) -> u128 {
        match self.choice(false) {
            Self::Bits(bits) => *bits,
            Self::Wide(bits) => u128::try_from(&**bits).unwrap_or(u128::MAX),
            _ => 0,
        }
    }

    /// The value of a scalar that must be defined to serve as `role`.
    pub(super) fn require(&self, role: &str) -> Outcome<u128> {
        match self {
            Self::Poison => undefined(format!("{role} is poison")),
            Self::Either(_) => undefined(format!("{role} is undef")),
            _ => Ok(self.low_bits()),
        }
    }
}

impl From<bool> for Datum {
    fn from(truth: bool) -> Self {
        Self::Bits(truth.into())
    }
}

impl FromIterator<Datum> for Datum {
    fn from_iter<I: IntoIterator<Item = Datum>>(members: I) -> Self {
        Self::Members(members.into_iter().collect())
    }
}

/// The signed reading of the low `width` bits.
pub(super) fn sign_extend(bits: u128, width: u32) -> i128 {
    let unused = 128u32.saturating_sub(width);
    (bits << unused) as i128 >> unused
}
