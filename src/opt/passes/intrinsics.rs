//! Folds the calls of intrinsics that are no operations: hints, small copies, and arithmetic that cannot overflow.

use super::editor::Editor;
use crate::ir::{Access, Constant, Flags, Inst, Op, Opcode, Type, Value};
use crate::rewrite::analysis::Facts;
use crate::rewrite::node::{Scalar, Ty};

pub(super) fn fold(editor: &mut Editor<'_>, value: Value) -> Option<Value> {
    let inst = editor.body.inst(value);
    let name = editor.context.module.intrinsic(editor.body, inst)?;
    let Opcode::Call(site) = &inst.opcode else { return None };
    let alignment =
        |index: usize| site.arg_attributes.get(index).and_then(|attributes| attributes.align()).unwrap_or(1);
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
            let (alignments, is_fill) = ([alignment(0), alignment(1)], name == "memset");
            let ty = matches!(length, 1 | 2 | 4 | 8).then(|| Type::Int(8 * length as u32))?;
            let [write, read] = alignments.map(|bytes| Access { align: Some(bytes), ..Access::default() });
            let data = match is_fill {
                true => editor.constant(Ty::of(&ty), editor.number(from)? * 0x0101_0101_0101_0101),
                false => editor.emit(ty, Inst::new(Opcode::Load(read), [from])),
            };
            Some(editor.emit(Type::Void, Inst::new(Opcode::Store(write), [data, to])))
        }
        _ => settled_overflow(editor, value),
    }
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
