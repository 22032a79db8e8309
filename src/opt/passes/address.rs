//! Folds `getelementptr`s, and what compares, subtracts or selects addresses that have one base.

use super::editor::Editor;
use crate::ir::{Constant, ConstantExpr, Flags, Inst, Op, Opcode, Type, Value};
use crate::rewrite::analysis::alias::{Offset, as_gep, fits_index};
use crate::rewrite::node::{Scalar, Ty};

pub(super) fn fold(editor: &mut Editor<'_>, value: Value) -> Option<Value> {
    let inst = editor.body.inst(value);
    match (&inst.opcode, &inst.args[..]) {
        (Opcode::Gep(_), _) => offset(editor, value),
        (Opcode::Op(Op::BitCast), &[source]) => (editor.body.ty(source) == editor.body.ty(value)).then_some(source),
        (Opcode::Op(Op::PtrToInt), &[pointer]) => round_trip(editor, value, pointer),
        (Opcode::Op(Op::Sub), &[a, b]) => difference(editor, value, a, b),
        (Opcode::Op(Op::Select), &[condition, a, b]) => select(editor, condition, a, b),
        (&Opcode::Op(op), &[a, b]) if op.signature() == Op::Eq.signature() => {
            compare_converted(editor, value, op, [a, b]).or_else(|| compare(editor, op, a, b))
        }
        _ => None,
    }
}

fn index_type(editor: &Editor<'_>, pointer: Value) -> Option<Ty> {
    let &Type::Ptr(space) = editor.body.ty(pointer) else { return None };
    Some(Ty::of(&Type::Int(editor.context.module.layout.index_bits(space)))).filter(|ty| ty.scalar != Scalar::Opaque)
}

/// Gives a constant offset one spelling, in bytes from a pointer that is no such offset itself.
fn offset(editor: &mut Editor<'_>, value: Value) -> Option<Value> {
    let (layout, body) = (&editor.context.module.layout, &*editor.body);
    let (mut base, Offset { mut bytes, scaled }, mut flags) = as_gep(layout, body, value)?;
    let (inst, ty) = (body.inst(value), body.ty(value).clone());
    if !scaled.is_empty() {
        // The first of two indices steps over no array.
        if let (Opcode::Gep(Type::Array(array)), &[_, first, _]) = (&inst.opcode, &inst.args[..])
            && editor.number(first) == Some(0)
        {
            let opcode = Opcode::Gep(array.element.clone());
            editor.change().args.remove(1);
            editor.change().opcode = opcode;
        }
        return None;
    }
    let &Type::Ptr(space) = &ty else { return None };
    if let Some((inner, first, inner_flags)) = as_gep(layout, body, base).filter(|gep| gep.1.scaled.is_empty())
        && let Some(sum) = bytes.checked_add(first.bytes).filter(|&sum| fits_index(layout, space, sum))
    {
        let lost = if flags.contains(Flags::INBOUNDS) && inner_flags.contains(Flags::INBOUNDS) {
            Flags::empty()
        } else {
            Flags::NUSW
        };
        (base, bytes, flags) = (inner, sum, (flags & inner_flags) - lost);
    }
    if bytes == 0 {
        return Some(base);
    }
    let is_canonical = inst.opcode == Opcode::Gep(Type::Int(8)) && inst.args[0] == base;
    let index = editor.constant(index_type(editor, base)?, bytes as u128);
    let opcode = Opcode::Gep(Type::Int(8));
    if let Some(global @ (Constant::Global(_) | Constant::Expr(_))) = editor.body.as_constant(base) {
        let args = vec![
            (ty.clone(), global.clone()),
            (editor.body.ty(index).clone(), editor.body.as_constant(index)?.clone()),
        ];
        let is_shallow = !matches!(global, Constant::Expr(expr) if matches!(expr.args[0].1, Constant::Expr(_)));
        if is_shallow {
            return Some(
                editor.body.constant(ty, Constant::Expr(ConstantExpr { opcode, flags, args, in_range: None }.into())),
            );
        }
    }
    if !is_canonical {
        let inst = editor.change();
        (inst.opcode, inst.args, inst.flags) = (opcode, [base, index].into_iter().collect(), flags);
    }
    None
}

/// Whether an integer has all the bits of a pointer.
fn is_as_wide(editor: &Editor<'_>, integer: Value, pointer: Value) -> bool {
    let layout = &editor.context.module.layout;
    layout.bits(editor.body.ty(integer)) == layout.bits(editor.body.ty(pointer))
}

fn round_trip(editor: &mut Editor<'_>, value: Value, pointer: Value) -> Option<Value> {
    let [integer] = editor.operands(pointer, Op::IntToPtr)?;
    let is_whole = editor.operation(value).is_some() && is_as_wide(editor, integer, pointer);
    (is_whole && editor.body.ty(integer) == editor.body.ty(value)).then_some(integer)
}

/// What was converted between a pointer and an integer of its width.
fn converted(editor: &Editor<'_>, value: Value) -> Option<Value> {
    let found = editor.operation(value).filter(|found| matches!(found.op, Op::PtrToInt | Op::IntToPtr))?;
    is_as_wide(editor, value, found.args[0]).then_some(found.args[0])
}

fn compare_converted(editor: &mut Editor<'_>, value: Value, op: Op, [a, b]: [Value; 2]) -> Option<Value> {
    let a = converted(editor, a).filter(|&a| editor.ty(a).scalar != Scalar::Opaque)?;
    let b = if editor.number(b) == Some(0) { editor.constant(editor.ty(a), 0) } else { converted(editor, b)? };
    (editor.ty(a) == editor.ty(b)).then(|| editor.emit_op(op, Flags::empty(), editor.ty(value), &[a, b]))
}

/// Two pointers as offsets from one, with the flags that both have.
fn from_one_base(editor: &Editor<'_>, a: Value, b: Value) -> Option<(Offset, Offset, Flags)> {
    let gep = |pointer| as_gep(&editor.context.module.layout, editor.body, pointer);
    match (gep(a), gep(b)) {
        (Some((base, x, flags)), _) if base == b => Some((x, Offset::default(), flags)),
        (_, Some((base, y, flags))) if base == a => Some((Offset::default(), y, flags)),
        (Some((base, x, flags)), Some((other, y, more))) if base == other => Some((x, y, flags & more)),
        _ => None,
    }
}

/// Two offsets as indices of the index type, and the stride that both have.
fn as_indices(editor: &mut Editor<'_>, ty: Ty, offsets: [&Offset; 2]) -> Option<([Value; 2], i64)> {
    let stride = offsets.iter().find_map(|offset| offset.scaled.first()).map_or(1, |&(_, stride)| stride);
    let mut index = |offset: &Offset| match offset.scaled[..] {
        [] if stride > 0 && offset.bytes % stride == 0 => Some(editor.constant(ty, (offset.bytes / stride) as u128)),
        [(index, own)] if own == stride && stride > 0 && offset.bytes == 0 && editor.ty(index) == ty => Some(index),
        _ => None,
    };
    Some(([index(offsets[0])?, index(offsets[1])?], stride))
}

fn compare(editor: &mut Editor<'_>, op: Op, a: Value, b: Value) -> Option<Value> {
    let ty = index_type(editor, a)?;
    let (x, y, flags) = from_one_base(editor, a, b)?;
    let (indices, stride) = as_indices(editor, ty, [&x, &y])?;
    let on_indices = match op {
        Op::Eq | Op::Ne if stride == 1 => op,
        _ if !flags.contains(Flags::INBOUNDS) => return None,
        Op::Eq | Op::Ne => op,
        Op::ULt => Op::SLt,
        Op::ULe => Op::SLe,
        Op::UGt => Op::SGt,
        Op::UGe => Op::SGe,
        _ => return None,
    };
    // If both addresses are needed anyway, their indices would only live longer.
    let pays = x.scaled.len() + y.scaled.len() == 0
        || [(a, &x), (b, &y)].iter().all(|(pointer, offset)| offset.scaled.is_empty() || editor.has_one_use(*pointer));
    pays.then(|| editor.emit_op(on_indices, Flags::empty(), Ty::scalar(Scalar::BOOL), &indices))
}

fn difference(editor: &mut Editor<'_>, value: Value, a: Value, b: Value) -> Option<Value> {
    let [a, b] = [converted(editor, a)?, converted(editor, b)?];
    let ty = index_type(editor, a).filter(|&ty| ty == editor.ty(value))?;
    let (x, y, _) = from_one_base(editor, a, b)?;
    let (indices, stride) = as_indices(editor, ty, [&x, &y])?;
    let steps = if editor.number(indices[1]) == Some(0) {
        indices[0]
    } else {
        editor.emit_op(Op::Sub, Flags::empty(), ty, &indices)
    };
    let stride = editor.constant(ty, stride as u128);
    Some(editor.emit_op(Op::Mul, Flags::empty(), ty, &[steps, stride]))
}

/// Selects the one operand in which two `getelementptr`s differ.
fn select(editor: &mut Editor<'_>, condition: Value, a: Value, b: Value) -> Option<Value> {
    let body = &*editor.body;
    let (x, y) = (body.as_inst(a)?, body.as_inst(b)?);
    let is_alike = matches!(x.opcode, Opcode::Gep(_)) && x.opcode == y.opcode && x.args.len() == 2 && y.args.len() == 2;
    if !is_alike || !editor.has_one_use(a) || !editor.has_one_use(b) || *body.ty(condition) != Type::BOOL {
        return None;
    }
    let differing = usize::from(x.args[0] == y.args[0]);
    let (p, q) = (x.args[differing], y.args[differing]);
    if x.args[1 - differing] != y.args[1 - differing] || body.ty(p) != body.ty(q) {
        return None;
    }
    let mut gep = Inst::new(x.opcode.clone(), x.args.clone()).with_flags(x.flags & y.flags);
    let (ty, chosen) = (body.ty(a).clone(), body.ty(p).clone());
    gep.args[differing] = editor.emit(chosen, Inst::new(Opcode::Op(Op::Select), [condition, p, q]));
    Some(editor.emit(ty, gep))
}
