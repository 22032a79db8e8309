//! Reads the contents of constant globals.

use crate::ir::{Constant, DataLayout, GlobalId, GlobalKind, Linkage, Module, Type};
use crate::rewrite::analysis::alias::size_of;
use crate::rewrite::node::{Scalar, Ty};

/// What a load of type `wanted` gives, at this offset in a global that neither the program nor the linker can change.
pub(super) fn read(module: &Module, id: GlobalId, offset: u64, wanted: &Type) -> Option<Constant> {
    use Linkage::*;
    let (global, layout) = (&module.globals[id], &module.layout);
    let GlobalKind::Variable { ty, is_constant: true, initializer: Some(contents) } = &global.kind else { return None };
    let is_final =
        matches!(global.linkage, External | Private | Internal | AvailableExternally | LinkOnceOdr | WeakOdr);
    let size = size_of(layout, wanted)?;
    if !is_final || global.details.externally_initialized || offset.checked_add(size)? > size_of(layout, ty)? {
        return None;
    }
    if let Some((_, found, _)) = path(layout, ty, contents, offset).find(|&(ty, _, rest)| ty == wanted && rest == 0) {
        return Some(normalized(wanted, found.clone()));
    }
    let (inner, part, rest) = path(layout, ty, contents, offset).last()?;
    if *part == Constant::Zero && rest + size <= size_of(layout, inner)? {
        return Some(normalized(wanted, Constant::Zero));
    }
    let scalar = Ty::of(wanted);
    if scalar.lanes > 0 || scalar.scalar == Scalar::Opaque || layout.bits(wanted) != size * 8 {
        return None;
    }
    let mut bits = 0u128;
    for index in 0..size {
        let (ty, part, rest) = path(layout, ty, contents, offset + index).last()?;
        bits |=
            u128::from(byte(layout, ty, part, rest)?) << (8 * if layout.big_endian { size - 1 - index } else { index });
    }
    (bits == 0 || !matches!(wanted, Type::Ptr(_))).then_some(Constant::Bits(bits))
}

/// A member of a constant aggregate or vector.
pub(in crate::opt) fn member(ty: &Type, whole: &Constant, index: u64) -> Option<Constant> {
    let part = match whole {
        Constant::Aggregate(members) => members.get(index as usize)?.clone(),
        Constant::Splat(lane) => (**lane).clone(),
        Constant::Bytes(bytes) => Constant::Bits((*bytes.get(index as usize)?).into()),
        Constant::Zero | Constant::Undef | Constant::Poison => whole.clone(),
        _ => return None,
    };
    Some(normalized(ty.member(index)?, part))
}

/// A scalar's zero is spelled as a number.
fn normalized(ty: &Type, constant: Constant) -> Constant {
    match (ty, constant) {
        (Type::Int(129..), Constant::Zero) => Constant::Wide(Default::default()),
        (Type::Int(_) | Type::Float(_) | Type::Ptr(_), Constant::Zero) => Constant::Bits(0),
        (_, constant) => constant,
    }
}

/// The ever smaller parts of a constant that hold an offset, each with the offset within it.
fn path<'a>(
    layout: &'a DataLayout,
    ty: &'a Type,
    whole: &'a Constant,
    offset: u64,
) -> impl Iterator<Item = (&'a Type, &'a Constant, u64)> {
    std::iter::successors(Some((ty, whole, offset)), |&(ty, whole, offset)| {
        let Constant::Aggregate(members) = whole else { return None };
        let (index, start) = match ty {
            Type::Array(array) => {
                let stride = layout.size(&array.element);
                (offset.checked_div(stride)?, offset - offset % stride)
            }
            _ => {
                let fields = ty.as_struct()?;
                let starts = (0..members.len()).map(|field| (field as u64, layout.field_offset(fields, field)));
                starts.take_while(|&(_, start)| start <= offset).last()?
            }
        };
        Some((ty.member(index)?, members.get(index as usize)?, offset - start))
    })
}

fn byte(layout: &DataLayout, ty: &Type, constant: &Constant, offset: u64) -> Option<u8> {
    let size = layout.store_size(ty);
    match constant {
        _ if offset >= size => None,
        Constant::Zero => Some(0),
        Constant::Bytes(bytes) => bytes.get(offset as usize).copied(),
        Constant::Bits(bits) if layout.bits(ty) == size * 8 && Ty::of(ty).scalar != Scalar::Opaque => {
            Some((bits >> (8 * if layout.big_endian { size - 1 - offset } else { offset })) as u8)
        }
        _ => None,
    }
}
