//! Removes the pure operations that nothing uses. Lanes that are taken apart and joined again leave many.

use crate::ir::{Body, Effect, Opcode, Value};
use crate::support::arena::Arena;

pub(in crate::codegen::legalize) fn remove_unused(body: &mut Body) {
    let is_pure = |value: Value| matches!(body.inst(value).opcode, Opcode::Op(op) if op.effect() == Effect::Pure);
    let mut pending: Vec<Value> =
        body.blocks.values().flat_map(|block| &block.insts).copied().filter(|&it| !is_pure(it)).collect();
    let mut is_used = Arena::filled(false, body.values.len());
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_used[value], true) {
            pending.extend(body.as_inst(value).iter().flat_map(|inst| &inst.args));
        }
    }
    body.blocks.values_mut().for_each(|block| block.insts.retain(|&value| is_used[value]));
}
