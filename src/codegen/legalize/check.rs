//! Holds a legal body to the registers that its function may use, and to this stage's guarantees. Builds with debug
//! assertions check the guarantees on every function.

use super::Legal;
use crate::ir::cfg::Cfg;
use crate::ir::{Block, Body, Constant, Def, FloatKind, Inst, Opcode, Signature, Type, Value};
use crate::rewrite::node::Ty;
use crate::support::arena::Arena;
use crate::support::diagnostic::{Error, Result};
use crate::target::Target;

/// Refuses a function that needs a register, or any register for floats, that its features take away.
pub(super) fn withheld_registers(legal: &Legal, target: &Target) -> Result<()> {
    let (body, withheld, traits) = (&legal.body, &target.convention.withheld, &target.assembler.registers);
    if withheld.is_empty() {
        return Ok(());
    }
    let insts = || body.blocks.values().flat_map(|block| &block.insts).map(|&value| (value, body.inst(value)));
    let operands = insts().flat_map(|(value, inst)| inst.args.iter().copied().chain([value]));
    let mut floats = traits.keys().filter(|&register| traits[register].is_float).map(|it| withheld.get(&it));
    if let Some(Some(reason)) = floats.next()
        && floats.all(|reason| reason.is_some())
        && operands.chain(body.params.iter().copied()).any(|value| matches!(body.ty(value), Type::Float(_)))
    {
        return Err(Error::new(format!("a float, or a vector in a call, is not supported with {reason}")));
    }
    let calls = insts().filter_map(|(_, inst)| match &inst.opcode {
        Opcode::MachineCall(call) => Some(call.args.iter().chain(&call.results)),
        _ => None,
    });
    match calls.flatten().chain(&legal.params).chain(&legal.results).find_map(|register| withheld.get(register)) {
        Some(reason) => Err(Error::new(format!("an argument or a result needs the register that {reason} reserves"))),
        None => Ok(()),
    }
}

/// The first guarantee that does not hold, with the instruction that breaks it.
pub(super) fn violation(legal: &Legal, target: &Target) -> Option<String> {
    let body = &legal.body;
    let cfg = Cfg::new(body);
    if cfg.order.len() != body.blocks.len() {
        return Some("a block is not reached".into());
    }
    let mut places = Arena::<Value, Option<(Block, usize)>>::filled(None, body.values.len());
    body.params.iter().for_each(|&param| places[param] = Some((body.entry(), 0)));
    for (block, data) in body.blocks.iter() {
        (1..).zip(&data.insts).for_each(|(position, &value)| places[value] = Some((block, position)));
    }
    let is_available = |value: Value, (block, position): (Block, usize)| match &body.values[value].def {
        Def::Constant(constant) => {
            use Constant::*;
            matches!(constant, Bits(_) | Undef | Global(_) | Symbol(_) | BlockAddress(..))
                || matches!((constant, body.ty(value)), (Poison | Aggregate(_), Type::Vector(_)))
        }
        _ => places[value]
            .is_some_and(|(home, at)| if home == block { at < position } else { cfg.dominates(home, block) }),
    };
    // A shuffle's mask needs no register.
    let is_held = |value: Value| match body.ty(value) {
        ty @ Type::Vector(_) => target.repertoire.vectors.contains(&Ty::of(ty)) || body.as_constant(value).is_some(),
        ty => is_legal(ty),
    };
    for (block, data) in body.blocks.iter() {
        for (position, &value) in (1..).zip(&data.insts) {
            let inst = body.inst(value);
            let is_phi = inst.opcode == Opcode::Phi;
            let use_of = |index: usize| if is_phi { (inst.blocks[index], usize::MAX) } else { (block, position) };
            let guarantees = [
                ("has a legal type", inst.args.iter().chain([&value]).all(|&value| is_held(value))),
                (
                    "has its operands",
                    inst.args.iter().enumerate().all(|(index, &arg)| is_available(arg, use_of(index))),
                ),
                ("ends a block just if it is a terminator", inst.is_terminator() == (position == data.insts.len())),
                ("is well formed", is_well_formed(legal, value)),
                ("has proper edges", has_proper_edges(body, &cfg, block, inst)),
            ];
            if let Some((guarantee, _)) = guarantees.iter().find(|guarantee| !guarantee.1) {
                return Some(format!("it is not so that {inst:?} {guarantee}"));
            }
        }
    }
    None
}

fn is_legal(ty: &Type) -> bool {
    use FloatKind::*;
    matches!(ty, Type::Void | Type::Int(1 | 8 | 16 | 32 | 64) | Type::Float(Float | Double | Fp128))
}

fn is_well_formed(legal: &Legal, value: Value) -> bool {
    let (body, inst, ty) = (&legal.body, legal.body.inst(value), legal.body.ty(value));
    let all_have = |args: &[Value], ty: &Type| args.iter().all(|&arg| body.ty(arg) == ty);
    match &inst.opcode {
        Opcode::Op(op) => {
            let is_typed = match op.signature() {
                Signature::Same(..) => all_have(&inst.args, ty),
                Signature::Test(_) => all_have(&inst.args, body.ty(inst.args[0])) && *ty.scalar() == Type::BOOL,
                Signature::Select => *body.ty(inst.args[0]).scalar() == Type::BOOL && all_have(&inst.args[1..], ty),
                _ => true,
            };
            is_typed && inst.args.len() == op.arity()
        }
        Opcode::Load(_) => *ty.scalar() != Type::BOOL,
        Opcode::Store(_) => *body.ty(inst.args[0]).scalar() != Type::BOOL,
        Opcode::Phi => all_have(&inst.args, ty),
        Opcode::Ret => inst.args.len() == legal.results.len(),
        Opcode::MachineCall(call) if inst.assembly().is_some_and(|it| it.placement.is_some()) => call.args.is_empty(),
        Opcode::MachineCall(call) => inst.args.len() == call.args.len() + 1,
        Opcode::Branch => all_have(&inst.args, &Type::BOOL),
        Opcode::Alloca { .. } | Opcode::CallResult(_) | Opcode::ArgumentArea(_) => true,
        opcode => matches!(opcode, Opcode::Jump | Opcode::JumpTable | Opcode::IndirectBr | Opcode::Unreachable),
    }
}

fn has_proper_edges(body: &Body, cfg: &Cfg, block: Block, inst: &Inst) -> bool {
    if inst.opcode == Opcode::Phi {
        let [mut named, mut actual] = [inst.blocks.clone(), cfg.predecessors[block].clone()];
        named.sort_unstable();
        actual.sort_unstable();
        return named == actual;
    }
    let is_private = |&to: &Block| cfg.predecessors[to].len() == 1 && body.phis(to).next().is_none();
    inst.opcode == Opcode::Jump || inst.blocks.iter().all(is_private)
}
