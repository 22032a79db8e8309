//! What is particular to the procedure call standard for the 64-bit Arm architecture.
//!
//! A front end passes a homogeneous aggregate, or a structure of up to 16 bytes, as an array or an `i128`.

use super::{Cursor, Location, Locations};
use crate::codegen::legalize::builder::Builder;
use crate::codegen::legalize::scalar::{Kind, Scalar, Scalars};
use crate::ir::{ArgumentArea, Op};

/// The offsets of the fields of a `va_list`, and its size.
const STACK: u64 = 0;
const GR_TOP: u64 = 8;
const VR_TOP: u64 = 16;
const GR_OFFS: u64 = 24;
const VR_OFFS: u64 = 28;
pub(super) const VA_LIST_BYTES: u64 = 32;

/// Carriers that go in consecutive registers or else all on the stack.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub carrier: Kind,
    pub count: usize,
    /// The bytes that each takes in memory, and the alignment of the whole.
    pub stride: u64,
    pub align: u64,
    /// It is the first two words of a wider integer, which start at an even register.
    pub is_pair: bool,
}

impl Group {
    fn stack_bytes(self) -> u64 {
        (self.stride * self.count as u64).next_multiple_of(8)
    }
}

pub(super) fn assign(cursor: &mut Cursor, group: Group) -> Locations {
    let free = if group.carrier.is_float() { &mut cursor.floats } else { &mut cursor.ints };
    if group.is_pair && free.len() % 2 == 1 {
        *free = &free[1..];
    }
    if let Some(registers) = free.split_off(..group.count) {
        return registers.iter().copied().map(Location::Register).collect();
    }
    // No later argument takes the registers that were too few.
    *free = &[];
    let start = cursor.reserve(group.stack_bytes(), group.align.clamp(8, 16));
    (0..group.count as u64).map(|index| Location::Stack(start + index * group.stride)).collect()
}

/// What a `va_list` starts with.
#[derive(Clone, Copy)]
pub(in crate::codegen::legalize) struct Variadics<'a> {
    /// The end of the saved integer registers and their size, then the same for the float registers.
    areas: [(Scalar<'a>, u64); 2],
    stack_offset: u64,
}

/// Stores the argument registers that the named parameters leave over.
pub(super) fn save_registers<'a>(builder: &'a Builder<'a>, cursor: &Cursor) -> Variadics<'a> {
    let areas = [(cursor.ints, builder.address()), (cursor.floats, Kind::QUAD)].map(|(registers, kind)| {
        let bytes = kind.bytes() * registers.len() as u64;
        let top = bytes.next_multiple_of(16);
        let area = builder.slot(top, 16);
        for (index, &register) in (0..).zip(registers) {
            builder.write(builder.parameter(kind, register), area, top - bytes + index * kind.bytes());
        }
        (area + top, bytes)
    });
    Variadics { areas, stack_offset: cursor.stack }
}

pub(super) fn va_start<'a>(variadics: Variadics<'a>, list: Scalar<'a>) {
    let builder = list.builder;
    builder.write(builder.argument_area(ArgumentArea::Incoming) + variadics.stack_offset, list, STACK);
    for ((top, bytes), (top_field, offset_field)) in
        variadics.areas.into_iter().zip([(GR_TOP, GR_OFFS), (VR_TOP, VR_OFFS)])
    {
        builder.write(top, list, top_field);
        builder.write(builder.int(32, -i128::from(bytes)), list, offset_field);
    }
}

/// Fetches the next group, from where [`assign`] put it.
pub(super) fn va_arg(list: Scalar<'_>, group: Group) -> Scalars<'_> {
    let builder = list.builder;
    let (top, field, step) = if group.carrier.is_float() { (VR_TOP, VR_OFFS, 16) } else { (GR_TOP, GR_OFFS, 8) };
    let offset = builder.read(Kind::Int(32), list, field);
    let offset = if group.is_pair { (offset + 15) & -16 } else { offset };
    let after = offset + step * group.count as u64;
    let is_saved = after.test(Op::SLe, 0);
    let saved = builder.read(builder.address(), list, top) + offset.sext(builder.word);
    let stack = builder.read(builder.address(), list, STACK);
    let stacked = if group.align > 8 { (stack + 15) & -16 } else { stack };
    builder.write(is_saved.select(after, 0), list, field);
    builder.write(is_saved.select(stack, stacked + group.stack_bytes()), list, STACK);
    let address = |index: u64| is_saved.select(saved + index * step, stacked + index * group.stride);
    (0..group.count as u64).map(|index| builder.read(group.carrier, address(index), 0)).collect()
}
