//! How a value of any type comes apart into scalars, and where those lie in memory.

use smallvec::SmallVec;

use super::builder::Builder;
use super::scalar::Kind;
use crate::ir::{FloatKind, Type};
use crate::support::diagnostic::{Error, Result};

/// The widest integer, and the most bits in a vector. Each operation is written out for every limb or piece.
const MAX_BITS: u64 = 1 << 14;
/// The most legal values that one aggregate may become.
const MAX_PARTS: u64 = 1 << 16;

/// A scalar or a vector within a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Member {
    pub kind: Kind,
    /// One for a scalar.
    pub lanes: u32,
    /// A vector of one lane is not passed as a scalar is.
    pub is_vector: bool,
    pub offset: u64,
}

pub(super) type Members = SmallVec<[Member; 2]>;

impl Member {
    pub fn scalar(kind: Kind) -> Self {
        Self::with_lanes(kind, 1)
    }

    pub fn with_lanes(kind: Kind, lanes: u32) -> Self {
        Self { kind, lanes, is_vector: lanes > 1, offset: 0 }
    }

    pub fn bits(self) -> u32 {
        self.kind.bits() * self.lanes
    }
}

pub(super) fn unsupported(construct: impl std::fmt::Display) -> Error {
    Error::new(format!("{construct} is not supported"))
}

/// The kind of each scalar, in order.
pub(super) fn kinds(members: &[Member]) -> impl Iterator<Item = Kind> {
    members.iter().flat_map(|member| std::iter::repeat_n(member.kind, member.lanes as usize))
}

impl Builder<'_> {
    /// The kind of a scalar type, or of a vector's lanes.
    pub fn kind(&self, ty: &Type) -> Result<Kind> {
        match ty {
            Type::Int(bits) if u64::from(*bits) <= MAX_BITS => Ok(Kind::Int(*bits)),
            Type::Int(bits) => Err(unsupported(format_args!("the type i{bits}, of more than {MAX_BITS} bits,"))),
            Type::Ptr(space) => Ok(Kind::Int(self.layout.pointer_bits(*space))),
            Type::Float(FloatKind::X86Fp80) if !self.has_builtin(super::extended::PUSH) => {
                Err(unsupported("the type x86_fp80 on this target"))
            }
            Type::Float(FloatKind::PpcFp128) => Err(unsupported("the type ppc_fp128")),
            Type::Float(kind) if kind.bits() > self.word && self.word < 64 => {
                Err(unsupported(format_args!("the type {ty} on a {}-bit target", self.word)))
            }
            Type::Float(kind) => Ok(Kind::Float(*kind)),
            Type::Vector(vector) if vector.scalable => Err(unsupported("a scalable vector")),
            Type::Vector(_) if self.layout.bits(ty) > MAX_BITS => {
                Err(unsupported(format_args!("a vector of more than {MAX_BITS} bits")))
            }
            Type::Vector(vector) => self.kind(&vector.element),
            Type::Other(name) => Err(unsupported(format_args!("a value of the type {name}"))),
            _ => Err(unsupported("an aggregate in place of a scalar")),
        }
    }

    pub fn members(&self, ty: &Type) -> Result<Members> {
        let mut members = Members::new();
        self.collect_members(ty, 0, &mut members, &mut 0)?;
        Ok(members)
    }

    fn collect_members(&self, ty: &Type, offset: u64, members: &mut Members, work: &mut u64) -> Result<()> {
        *work += 1;
        if *work > 2 * MAX_PARTS {
            return Err(unsupported(format_args!("a value of more than {MAX_PARTS} scalars")));
        }
        match ty {
            Type::Void => {}
            Type::Array(array) => {
                let stride = self.layout.size(&array.element);
                for index in 0..if stride == 0 { 0 } else { array.len } {
                    let offset = offset.wrapping_add(stride.wrapping_mul(index));
                    self.collect_members(&array.element, offset, members, work)?;
                }
            }
            Type::Struct(_) | Type::Named(_) => {
                let body = ty.as_struct().ok_or_else(|| unsupported("a value of an opaque type"))?;
                let mut start = 0u64;
                for field in &body.fields {
                    start = start.next_multiple_of(if body.packed { 1 } else { self.layout.align(field) });
                    self.collect_members(field, offset.wrapping_add(start), members, work)?;
                    start += self.layout.size(field);
                }
            }
            _ => {
                let member =
                    Member { kind: self.kind(ty)?, lanes: lanes(ty), is_vector: matches!(ty, Type::Vector(_)), offset };
                *work += u64::from(member.lanes) * self.part_count(member.kind) as u64;
                members.push(member);
            }
        }
        Ok(())
    }

    /// Where the scalars of the part of an aggregate that `path` names start among those of the whole.
    pub fn position(&self, mut ty: &Type, path: &[u32]) -> Result<usize> {
        let mut start = 0;
        for &index in path {
            let inner = ty.member(index.into()).expect("the verifier checked the path");
            match ty.as_struct() {
                Some(body) => {
                    for field in &body.fields[..index as usize] {
                        start += self.scalar_count(field)?;
                    }
                }
                None => start += index as usize * self.scalar_count(inner)?,
            }
            ty = inner;
        }
        Ok(start)
    }

    pub fn scalar_count(&self, ty: &Type) -> Result<usize> {
        Ok(kinds(&self.members(ty)?).count())
    }
}

/// One for anything but a vector.
pub(super) fn lanes(ty: &Type) -> u32 {
    match ty {
        Type::Vector(vector) => vector.lanes,
        _ => 1,
    }
}
