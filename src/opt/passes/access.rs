//! Folds single loads and stores: those of constants, of nothing, and of values that only change their type.

use super::editor::Editor;
use super::initializer;
use crate::ir::{Constant, Op, Opcode, Type, Value};
use crate::opt::context::is_plain;
use crate::rewrite::analysis::alias::{Base, base_and_offset};

pub(super) fn fold(editor: &mut Editor<'_>, value: Value) -> Option<Value> {
    let (module, body) = (editor.context.module, &*editor.body);
    let inst = body.inst(value);
    match &inst.opcode {
        Opcode::Load(access) if is_plain(access) => {
            let (Base::Global(id), offset) = base_and_offset(&module.layout, body, inst.args[0]) else { return None };
            let constant = initializer::read(module, id, offset.try_into().ok()?, body.ty(value))?;
            Some(editor.constant_like(value, constant))
        }
        Opcode::Store(access) if is_plain(access) => {
            // Whatever memory holds refines poison.
            if body.as_constant(inst.args[0]) == Some(&Constant::Poison) {
                return Some(value);
            }
            let [source] = editor.operands(inst.args[0], Op::BitCast)?;
            let has_whole_bytes =
                |ty: &Type| module.layout.bits(ty.scalar()).is_multiple_of(8) && !matches!(ty, Type::Other(_));
            if access.align.is_some() && has_whole_bytes(body.ty(source)) && has_whole_bytes(body.ty(inst.args[0])) {
                editor.change().args[0] = source;
            }
            None
        }
        _ => None,
    }
}
