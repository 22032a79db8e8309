//! Folds the calls of intrinsics that are no operations: hints, short fills and copies of constants, and arithmetic that cannot overflow.

use super::editor::Editor;
use super::initializer;
use crate::ir::{Access, CallSite, Constant, Flags, Inst, Op, Opcode, Type, Value};
use crate::rewrite::analysis::Facts;
use crate::rewrite::analysis::alias::{Base, base_and_offset};
use crate::rewrite::node::{Scalar, Ty};

pub(super) fn fold(editor: &mut Editor<'_>, value: Value) -> Option<Value> {
    let inst = editor.body.inst(value);
    let name = editor.context.module.intrinsic(editor.body, inst)?;
    let Opcode::Call(site) = &inst.opcode else { return None };
    match (name, &inst.args[1..]) {
        _ if !site.bundles.is_empty() => None,
        ("assume", &[condition]) => (editor.number(condition) == Some(1)).then_some(value),
        ("expect", &[known, _]) => editor.body.as_constant(known).map(|_| known),
        ("is.constant", &[known]) => editor.number(known).map(|_| editor.constant_like(value, Constant::Bits(1))),
        ("memcpy" | "memmove" | "memset", &[to, from, length, volatile]) if editor.number(volatile) == Some(0) => {
            let length = editor.number(length)?;
            if length == 0 || to == from {
                return Some(value);
            }
            let ty = matches!(length, 1 | 2 | 4 | 8).then(|| Type::Int(8 * length as u32))?;
            let write = first_access(site);
            let bits = match name {
                "memset" => editor.number(from)? * 0x0101_0101_0101_0101,
                _ => constant_bytes(editor, from, &ty)?,
            };
            let data = editor.constant(Ty::of(&ty), bits);
            Some(editor.emit(Type::Void, Inst::new(Opcode::Store(write), [data, to])))
        }
        _ => settled_overflow(editor, value),
    }
}

/// How a `memcpy`, a `memmove` or a `memset` writes.
pub(super) fn first_access(site: &CallSite) -> Access {
    let align = site.arg_attributes.first().and_then(|attributes| attributes.align());
    Access { align: Some(align.unwrap_or(1)), ..Access::default() }
}

/// The number that a constant global holds at an address. No other bytes may be copied as an integer: one bit of poison
/// would spread to all, and a pointer would lose its provenance.
fn constant_bytes(editor: &Editor<'_>, address: Value, ty: &Type) -> Option<u128> {
    let module = editor.context.module;
    let (Base::Global(id), offset) = base_and_offset(&module.layout, editor.body, address) else { return None };
    let Constant::Bits(bits) = initializer::read(module, id, offset.try_into().ok()?, ty)? else { return None };
    Some(bits)
}

/// A `with.overflow` call whose operands' facts say whether it overflows.
fn settled_overflow(editor: &mut Editor<'_>, value: Value) -> Option<Value> {
    let (op, test, &[a, b]) = editor.context.with_overflow(editor.body, value)? else { return None };
    let ty = Some(editor.ty(a)).filter(|ty| ty.scalar != Scalar::Opaque)?;
    let bit = Ty { scalar: Scalar::BOOL, ..ty };
    let overflows = Facts::of_op(test, Flags::empty(), bit, &[&editor.facts(a), &editor.facts(b)]).only_value()?;
    let is_signed = matches!(test, Op::SAddOverflow | Op::SSubOverflow | Op::SMulOverflow);
    let flags = if overflows == 1 {
        Flags::empty()
    } else if is_signed {
        Flags::NSW
    } else {
        Flags::NUW
    };
    let (result, overflows) = (editor.emit_op(op, flags, ty, &[a, b]), editor.constant(bit, overflows));
    let known = [result, overflows].map(|part| editor.body.as_constant(part).cloned().unwrap_or(Constant::Poison));
    let pair = editor.constant_like(value, Constant::Aggregate(known.into()));
    if editor.body.as_constant(result).is_some() {
        return Some(pair);
    }
    Some(editor.emit(editor.body.ty(value).clone(), Inst::new(Opcode::InsertValue([0].into()), [pair, result])))
}
