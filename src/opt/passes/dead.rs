//! Removes the instructions that nothing with an effect depends on.

use crate::ir::{Body, Opcode, Value};
use crate::opt::context::Context;
use crate::rewrite::analysis::alias::underlying;
use crate::support::arena::Arena;

/// A write to an `alloca` counts only once something else uses the `alloca`.
pub(super) fn remove(context: Context<'_>, body: &mut Body) {
    let mut pending = Vec::new();
    let mut writes: Vec<(Value, Value)> = Vec::new();
    for &value in body.blocks.values().flat_map(|block| &block.insts) {
        let effects = context.effects(body, body.inst(value));
        if !effects.is_removable() {
            match written_slot(context, body, value).filter(|_| !effects.must_run) {
                Some(slot) => writes.push((slot, value)),
                None => pending.push(value),
            }
        }
    }
    writes.sort_unstable();
    let mut is_live = Arena::filled(false, body.values.len());
    while let Some(value) = pending.pop() {
        let Some(inst) = body.as_inst(value).filter(|_| !std::mem::replace(&mut is_live[value], true)) else {
            continue;
        };
        pending.extend(&inst.args);
        if matches!(inst.opcode, Opcode::Alloca { .. }) {
            let own = &writes[writes.partition_point(|write| write.0 < value)..];
            pending.extend(own.iter().take_while(|write| write.0 == value).map(|write| write.1));
        }
    }
    for block in body.blocks.keys() {
        let mut insts = std::mem::take(&mut body.blocks[block].insts);
        insts.retain(|&value| is_live[value] || matches!(body.inst(value).opcode, Opcode::Debug(_)));
        body.blocks[block].insts = insts;
    }
}

/// The `alloca` that is all that an instruction writes.
fn written_slot(context: Context<'_>, body: &Body, value: Value) -> Option<Value> {
    let inst = body.inst(value);
    let address = match (&inst.opcode, context.module.intrinsic(body, inst)) {
        (Opcode::Store(_), _) | (_, Some("memcpy" | "memmove" | "memset")) => inst.args[1],
        (_, Some("lifetime.start" | "lifetime.end")) => *inst.args.last()?,
        _ => return None,
    };
    Some(underlying(body, address))
        .filter(|&slot| matches!(body.as_inst(slot), Some(inst) if matches!(inst.opcode, Opcode::Alloca { .. })))
}
