//! What is particular to the RISC-V psABI. A front end has already flattened structures into scalars.

use super::{Cursor, Location, Locations};
use crate::codegen::legalize::builder::Builder;
use crate::codegen::legalize::scalar::{Fill, Kind, Scalar, Scalars};
use crate::codegen::legalize::shape::Member;
use crate::ir::ArgumentArea;

/// An integer with a promised extension fills its register. A float wider than a register is an integer.
pub(super) fn carrier(builder: &Builder, member: Member, extension: Fill) -> Kind {
    match member.kind {
        Kind::Int(_) if extension != Fill::Any => builder.address(),
        Kind::Int(bits) => Kind::Int(builder.part_bits(bits.max(8))),
        kind if kind.bits() == 16 => Kind::FLOAT,
        kind => builder.part_kind(kind),
    }
}

/// A value of two whole words is aligned to its size.
fn is_pair(member: Member, count: usize) -> bool {
    count == 2 && (member.lanes == 1 || member.kind == Kind::Int(64))
}

pub(super) fn assign(builder: &Builder, cursor: &mut Cursor, member: Member, carrier: Kind, count: usize) -> Locations {
    let word = builder.word_bytes();
    if is_pair(member, count) {
        // An unnamed pair starts at an even register. A named one may be split between the last one and the stack.
        if cursor.is_unnamed && cursor.ints.len() % 2 == 1 {
            cursor.ints = &cursor.ints[1..];
        }
        if cursor.ints.is_empty() {
            cursor.reserve(0, 2 * word);
        }
    }
    let mut next = || {
        let float = if carrier.is_float() && !cursor.is_unnamed { cursor.register(carrier) } else { None };
        let register = float.or_else(|| cursor.register(builder.address()));
        register.unwrap_or_else(|| Location::Stack(cursor.reserve(word, word)))
    };
    (0..count).map(|_| next()).collect()
}

/// Stores the registers that the named parameters leave over just below the arguments on the stack, so that a
/// `va_list` is one pointer. Returns its first value.
pub(super) fn save_registers<'a>(builder: &'a Builder<'a>, cursor: &Cursor) -> Scalar<'a> {
    let (word, area) = (builder.word_bytes(), builder.argument_area(ArgumentArea::Incoming));
    let bytes = word * cursor.ints.len() as u64;
    builder.draft().legal.homed_bytes = bytes.next_multiple_of(builder.stack_align()) as u32;
    let start = cursor.stack.wrapping_sub(bytes);
    for (index, &register) in (0..).zip(cursor.ints) {
        builder.write(builder.parameter(builder.address(), register), area, start.wrapping_add(index * word));
    }
    area + start
}

pub(super) fn va_arg(list: Scalar<'_>, member: Member, carrier: Kind, count: usize) -> Scalars<'_> {
    let builder = list.builder;
    let word = builder.word_bytes();
    let mut next = builder.read(builder.address(), list, 0);
    if is_pair(member, count) {
        next = (next + (2 * word - 1)) & -i128::from(2 * word);
    }
    builder.write(next + word * count as u64, list, 0);
    (0..count as u64).map(|index| builder.read(carrier, next, index * word)).collect()
}
