//! What only a look at the whole module can tell.

use super::Callee;
use crate::ir::{Body, Constant, GlobalId, GlobalKind, Inst, Module};
use crate::support::arena::Set;

/// The function that a call or an `invoke` names.
pub(super) fn callee<'a>(module: &'a Module, body: &Body, inst: &Inst) -> Option<Callee<'a>> {
    let &Constant::Global(id) = body.as_constant(*inst.args.first()?)? else { return None };
    Some((&module.globals[id], module.globals[id].as_function()?))
}

/// The globals that are used other than by being called.
pub(super) fn address_taken(module: &Module) -> Set<GlobalId> {
    let mut pending: Vec<&Constant> = Vec::new();
    for global in module.globals.values() {
        pending.extend(global.details.operands.iter().map(|operand| &operand.2));
        match &global.kind {
            GlobalKind::Variable { initializer, .. } => pending.extend(initializer),
            GlobalKind::Alias { target, .. } | GlobalKind::IFunc { resolver: target, .. } => pending.push(target),
            GlobalKind::Function(_) => {}
        }
    }
    for (_, _, body) in module.definitions() {
        for inst in body.blocks.values().flat_map(|block| &block.insts).map(|&value| body.inst(value)) {
            let operands = &inst.args[usize::from(inst.opcode.call_site().is_some())..];
            pending.extend(operands.iter().filter_map(|&operand| body.as_constant(operand)));
        }
    }
    let mut taken = Set::default();
    while let Some(constant) = pending.pop() {
        match constant {
            &Constant::Global(id) => _ = taken.insert(id),
            Constant::Aggregate(members) => pending.extend(members.iter()),
            Constant::Splat(lane) => pending.push(lane),
            Constant::Expr(expr) => pending.extend(expr.args.iter().map(|arg| &arg.1)),
            _ => {}
        }
    }
    taken
}

/// Whether some assembly in the module may make one word stand for any number of instructions.
pub(super) fn defines_macros(module: &Module) -> bool {
    let insts = module.definitions().flat_map(|(_, _, body)| body.values.keys().filter_map(|it| body.as_inst(it)));
    let statements = insts.filter_map(|inst| Some(&inst.opcode.call_site()?.asm.as_ref()?.text));
    let mut texts = module.asm.iter().chain(statements).map(|text| String::from_utf8_lossy(text).to_lowercase());
    texts.any(|text| text.contains(".macro") || text.contains(".include"))
}
