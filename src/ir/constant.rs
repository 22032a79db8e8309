//! Constants, and the expressions over them that a linker can resolve.

use std::borrow::Cow;
use std::sync::Arc;

use num_bigint::BigUint;

use super::{Flags, GlobalId, MetadataId, Opcode, Type};

/// A constant without its type, which whoever holds it knows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Constant {
    /// An integer of up to 128 bits, zero-extended; the bits of a float; or the null pointer.
    Bits(u128),
    /// An integer of a type wider than 128 bits.
    Wide(Arc<BigUint>),
    /// `zeroinitializer` of a type that is no scalar. The reader gives scalars as `Bits` or `Wide`.
    Zero,
    Undef,
    Poison,
    /// The address of a global. In a legalized function its type is an integer's.
    Global(GlobalId),
    /// The address of a run-time library's function. Only legalization makes these.
    Symbol(Cow<'static, str>),
    /// The address of the block with this name in this function.
    BlockAddress(GlobalId, Arc<str>),
    /// The fields of a struct, the elements of an array or the lanes of a fixed vector.
    Aggregate(Arc<[Constant]>),
    /// `splat (...)`: a vector with this in every lane.
    Splat(Arc<Constant>),
    /// An array of `i8`, written `c"..."`.
    Bytes(Arc<[u8]>),
    Expr(Arc<ConstantExpr>),
    /// A node as the argument of a call.
    Metadata(MetadataId),
    /// What glair only carries along, such as `none` or `ptrauth (...)`, by its spelling.
    Other(Arc<str>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ConstantExpr {
    pub opcode: Opcode,
    pub flags: Flags,
    pub args: Vec<(Type, Constant)>,
    /// A `getelementptr`'s `inrange(...)`, as written.
    pub in_range: Option<Box<str>>,
}
