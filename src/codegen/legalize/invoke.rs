//! An `invoke` of what cannot unwind is a call and a jump.

use super::call::has_attribute;
use crate::ir::{Body, Inst, Module, Opcode, Type};

/// The body with such invokes replaced, if it has any. Landing pads that they alone led to become unreachable.
pub(super) fn as_calls(module: &Module, body: &Body) -> Option<Body> {
    let mut changed: Option<Body> = None;
    for block in body.blocks.keys() {
        let value = body.terminator(block);
        let invoke = body.inst(value);
        let Opcode::Other(verbatim) = &invoke.opcode else { continue };
        let Some(site) = &verbatim.invoked else { continue };
        let call = Inst::new(Opcode::Call(site.clone()), invoke.args.clone());
        if has_attribute(module, body, &call, "nounwind") {
            let changed = changed.get_or_insert_with(|| body.clone());
            *changed.inst_mut(value) = call;
            changed.append(block, Type::Void, Inst::new(Opcode::Jump, []).with_blocks([invoke.blocks[0]]));
        }
    }
    changed
}
