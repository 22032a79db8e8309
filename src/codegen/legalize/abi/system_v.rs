//! What is particular to the System V psABI for AMD64: the classes of arguments, and the `va_list`.

use super::{Cursor, Location, Locations, Passing};
use crate::codegen::legalize::builder::Builder;
use crate::codegen::legalize::scalar::{Fill, Kind, Scalar, Scalars};
use crate::codegen::legalize::shape::Member;
use crate::ir::{ArgumentArea, Op};

/// The offsets of the fields of a `va_list`, and its size.
const GP_OFFSET: u64 = 0;
const FP_OFFSET: u64 = 4;
const OVERFLOW_ARG_AREA: u64 = 8;
const REG_SAVE_AREA: u64 = 16;
pub(super) const VA_LIST_BYTES: u64 = 24;

/// The kind of the registers that carry a scalar, or each lane of a vector that is not packed.
pub(super) fn carrier(builder: &Builder, member: Member, extension: Fill) -> Kind {
    match member.kind {
        // The psABI asks for no more than a whole byte for a `_Bool`, but clang's callees count on 32 bits.
        Kind::Int(bits) => Kind::Int(builder.part_bits(bits.max(if extension == Fill::Any { 8 } else { 32 }))),
        Kind::EXTENDED => builder.address(),
        kind if kind.bits() == 16 => Kind::FLOAT,
        kind => kind,
    }
}

/// The bytes that one carrier of a member takes on the stack.
fn stack_bytes(builder: &Builder, member: Member, carrier: Kind) -> u64 {
    if builder.is_packed(member) { carrier.bytes().max(16) } else { carrier.bytes().max(8) }
}

/// An `__int128` goes in two registers or, if fewer are left, wholly on the stack. In an aggregate it is two words.
fn is_pair(member: Member) -> bool {
    member.kind == Kind::Int(128) && !member.is_vector
}

pub(super) fn assign(
    builder: &Builder,
    cursor: &mut Cursor,
    passing: &Passing,
    member: Member,
    carrier: Kind,
    count: usize,
) -> Locations {
    if member.kind == Kind::EXTENDED {
        let start = cursor.reserve(16 * u64::from(member.lanes), 16);
        return (0..count as u64).map(|index| Location::Stack(start + 8 * index)).collect();
    }
    if is_pair(member) && !passing.is_aggregate && cursor.ints.len() < 2 {
        let offset = cursor.reserve(16, 16);
        return [offset, offset + 8].map(Location::Stack).into();
    }
    let bytes = stack_bytes(builder, member, carrier);
    // The register save area has no room for these, and LLVM treats the named ones alike.
    let is_stacked = carrier == Kind::Register && cursor.is_variadic;
    let mut next = || {
        let register = if is_stacked { None } else { cursor.register(carrier) };
        register.unwrap_or_else(|| Location::Stack(cursor.reserve(bytes, bytes)))
    };
    (0..count).map(|_| next()).collect()
}

/// Where the copy of a `byval` argument goes.
pub(super) fn assign_copy(cursor: &mut Cursor, size: u64, align: u64) -> u64 {
    cursor.reserve(size.max(1).next_multiple_of(8), align.max(8))
}

/// Where in the register save area the integer registers end, and where the float registers do.
fn save_area_limits(builder: &Builder) -> (u64, u64) {
    let convention = &builder.target.convention;
    let ints = 8 * convention.int_args.len() as u64;
    (ints, ints + 16 * convention.float_args.len() as u64)
}

/// What a `va_list` starts with.
#[derive(Clone, Copy)]
pub(in crate::codegen::legalize) struct Variadics<'a> {
    save_area: Scalar<'a>,
    gp_offset: u64,
    fp_offset: u64,
    stack_offset: u64,
}

/// Stores the argument registers that the named parameters leave over.
pub(super) fn save_registers<'a>(builder: &'a Builder<'a>, cursor: &Cursor) -> Variadics<'a> {
    let (int_end, float_end) = save_area_limits(builder);
    let save_area = builder.slot(float_end, 16);
    let receive = |registers: &[_], kind| registers.iter().map(|&it| builder.parameter(kind, it)).collect::<Scalars>();
    let (ints, floats) = (receive(cursor.ints, builder.address()), receive(cursor.floats, Kind::QUAD));
    let (gp_offset, fp_offset) = (int_end - 8 * ints.len() as u64, float_end - 16 * floats.len() as u64);
    (0..).zip(ints).for_each(|(index, value)| builder.write(value, save_area, gp_offset + 8 * index));
    // A function that may not touch float registers of its own accord saves them only if its caller used some.
    let count = builder.target.convention.float_count;
    let after = count.filter(|_| builder.settings.avoids_implicit_floats && !floats.is_empty()).map(|count| {
        let targets = [builder.new_block(), builder.new_block()];
        builder.branch(builder.parameter(Kind::Int(8), count).test(Op::Ne, 0), targets, None);
        builder.enter(targets[0]);
        targets[1]
    });
    (0..).zip(floats).for_each(|(index, value)| builder.write(value, save_area, fp_offset + 16 * index));
    if let Some(after) = after {
        builder.jump(after);
        builder.enter(after);
    }
    Variadics { save_area, gp_offset, fp_offset, stack_offset: cursor.stack }
}

pub(super) fn va_start<'a>(variadics: Variadics<'a>, list: Scalar<'a>) {
    let builder = list.builder;
    builder.write(builder.int(32, variadics.gp_offset.into()), list, GP_OFFSET);
    builder.write(builder.int(32, variadics.fp_offset.into()), list, FP_OFFSET);
    builder.write(builder.argument_area(ArgumentArea::Incoming) + variadics.stack_offset, list, OVERFLOW_ARG_AREA);
    builder.write(variadics.save_area, list, REG_SAVE_AREA);
}

/// Fetches the carriers of the next member, from where [`assign`] put them.
pub(super) fn va_arg(list: Scalar<'_>, member: Member, carrier: Kind, count: usize) -> Scalars<'_> {
    if member.kind == Kind::EXTENDED {
        let builder = list.builder;
        let start = (builder.read(builder.address(), list, OVERFLOW_ARG_AREA) + 15) & -16;
        builder.write(start + 16 * member.lanes, list, OVERFLOW_ARG_AREA);
        return (0..count as u64).map(|index| builder.read(carrier, start, 8 * index)).collect();
    }
    if is_pair(member) {
        return next_argument(list, member.kind, 16).parts();
    }
    (0..count).map(|_| next_argument(list, carrier, stack_bytes(list.builder, member, carrier))).collect()
}

fn next_argument(list: Scalar, kind: Kind, stack_bytes: u64) -> Scalar {
    let builder = list.builder;
    let (int_end, float_end) = save_area_limits(builder);
    let (field, end, step) =
        if kind.is_float() { (FP_OFFSET, float_end, 16) } else { (GP_OFFSET, int_end, stack_bytes) };
    let offset = builder.read(Kind::Int(32), list, field);
    let is_saved = if kind == Kind::Register { builder.zero(Kind::BOOL) } else { offset.test(Op::ULe, end - step) };
    let overflow = builder.read(builder.address(), list, OVERFLOW_ARG_AREA);
    let stacked = if stack_bytes > 8 { (overflow + (stack_bytes - 1)) & -i128::from(stack_bytes) } else { overflow };
    let saved = builder.read(builder.address(), list, REG_SAVE_AREA) + offset.zext(builder.word);
    builder.write(is_saved.select(offset + step, offset), list, field);
    builder.write(is_saved.select(overflow, stacked + stack_bytes), list, OVERFLOW_ARG_AREA);
    builder.read(kind, is_saved.select(saved, stacked), 0)
}
