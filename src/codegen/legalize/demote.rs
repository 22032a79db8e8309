//! Moves values of a legal body to the frame: each is stored where it is defined and loaded in the other blocks.

use crate::ir::cfg::Cfg;
use crate::ir::{Access, Block, Body, Constant, Effect, Inst, Op, Opcode, Type, Value};
use crate::rewrite::node::{Scalar, Ty};
use crate::support::arena::{Arena, OrderedMap};

/// With a shared block for all `indirectbr`s, the block of one no longer dominates its targets.
pub(super) fn restore_dominance(body: &mut Body, word: u32) {
    let cfg = Cfg::new(body);
    demote(body, word, false, |definition, user| !cfg.dominates(definition, user));
}

/// When `setjmp` returns again, a spill slot may hold another value than it did the first time.
/// `resumptions` are the blocks that start with such a call.
pub(super) fn survive_second_returns(body: &mut Body, resumptions: &[Block], word: u32) {
    let cfg = Cfg::new(body);
    let mut is_before = Arena::filled(false, body.blocks.len());
    for &resumption in resumptions {
        let mut above = cfg.immediate_dominator(resumption);
        while let Some(block) = above.filter(|&block| !is_before[block]) {
            is_before[block] = true;
            above = cfg.immediate_dominator(block);
        }
    }
    let mut is_after = Arena::filled(false, body.blocks.len());
    let mut pending = resumptions.to_vec();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_after[block], true) {
            pending.extend(&cfg.successors[block]);
        }
    }
    gather_invariants(body, &is_after);
    demote(body, word, true, |definition, user| is_before[definition] && is_after[user]);
}

/// Moves the pure operations on constants and slots alone to the entry, so that they are demoted too. Left where they
/// are, a later stage could share one with its equal before the call, or hoist it out of a loop around the call.
fn gather_invariants(body: &mut Body, is_after: &Arena<Block, bool>) {
    let mut gathered = Vec::new();
    for block in body.blocks.keys().filter(|&block| is_after[block]) {
        let mut insts = std::mem::take(&mut body.blocks[block].insts);
        let is_fixed = |&arg: &Value| match body.as_inst(arg) {
            Some(inst) => matches!(inst.opcode, Opcode::Alloca { .. }),
            None => body.as_constant(arg).is_some(),
        };
        gathered.extend(insts.extract_if(.., |&mut value| {
            let inst = body.inst(value);
            matches!(inst.opcode, Opcode::Op(op) if op.effect() == Effect::Pure) && inst.args.iter().all(is_fixed)
        }));
        body.blocks[block].insts = insts;
    }
    let entry = body.entry();
    let insts = &mut body.blocks[entry].insts;
    insts.splice(insts.len() - 1..insts.len() - 1, gathered);
}

/// `is_needed` is asked with the block that defines a value and another that uses it.
fn demote(body: &mut Body, word: u32, volatile: bool, is_needed: impl Fn(Block, Block) -> bool) {
    let entry = body.entry();
    let mut homes = Arena::filled(None, body.values.len());
    body.params.iter().for_each(|&param| homes[param] = Some(entry));
    let mut users = Vec::new();
    for (block, data) in body.blocks.iter() {
        for &value in &data.insts {
            // The address of a slot is computed anew wherever it is needed.
            homes[value] = (!matches!(body.inst(value).opcode, Opcode::Alloca { .. })).then_some(block);
            users.push((block, value));
        }
    }

    let access = Access { align: Some(u64::from(word / 8)), volatile, ..Access::default() };
    let mut slots = OrderedMap::<Value, Value>::default();
    let mut loads_before = OrderedMap::<Value, Vec<Value>>::default();
    for (block, user) in users {
        for index in 0..body.inst(user).args.len() {
            let inst = body.inst(user);
            let (arg, is_phi) = (inst.args[index], inst.opcode == Opcode::Phi);
            let block = if is_phi { inst.blocks[index] } else { block };
            if *body.ty(arg) != Type::Void && homes[arg].is_some_and(|home| home != block && is_needed(home, block)) {
                let ty = body.ty(arg).clone();
                let slot = *slots.entry(arg).or_insert_with(|| {
                    let one = body.constant(Type::Int(word), Constant::Bits(1));
                    let ty = stored(&ty);
                    body.create(Type::Int(word), Inst::new(Opcode::Alloca { ty, align: access.align }, [one]))
                });
                let loads = loads_before.entry(if is_phi { body.terminator(block) } else { user }).or_default();
                loads.extend(load(body, ty, slot, &access));
                body.inst_mut(user).args[index] = loads[loads.len() - 1];
            }
        }
    }

    for block in body.blocks.keys() {
        let (mut insts, mut unstored) = (Vec::new(), Vec::new());
        if block == entry {
            insts.extend(slots.values());
            unstored.extend(&body.params);
        }
        for value in std::mem::take(&mut body.blocks[block].insts) {
            // Nothing may come between phis, or between a call and its results.
            if !matches!(body.inst(value).opcode, Opcode::Phi | Opcode::CallResult(_) | Opcode::Alloca { .. }) {
                for (defined, slot) in unstored.drain(..).filter_map(|defined| Some((defined, *slots.get(&defined)?))) {
                    insts.extend(store(body, defined, slot, &access));
                }
            }
            insts.extend(loads_before.get(&value).into_iter().flatten());
            insts.push(value);
            unstored.push(value);
        }
        body.blocks[block].insts = insts;
    }
}

/// Booleans are kept as bytes.
fn stored(ty: &Type) -> Type {
    let own = Ty::of(ty);
    if own.scalar == Scalar::BOOL { Ty { scalar: Scalar::Int(8), ..own }.to_type() } else { ty.clone() }
}

/// The instructions that load a value, which is the last of them.
fn load(body: &mut Body, ty: Type, slot: Value, access: &Access) -> Vec<Value> {
    let loaded = body.create(stored(&ty), Inst::new(Opcode::Load(access.clone()), [slot]));
    let narrowed = (stored(&ty) != ty).then(|| body.create(ty, Inst::new(Opcode::Op(Op::Trunc), [loaded])));
    [loaded].into_iter().chain(narrowed).collect()
}

fn store(body: &mut Body, value: Value, slot: Value, access: &Access) -> Vec<Value> {
    let ty = stored(body.ty(value));
    let widened = (ty != *body.ty(value)).then(|| body.create(ty, Inst::new(Opcode::Op(Op::ZExt), [value])));
    let stored = body.create(Type::Void, Inst::new(Opcode::Store(access.clone()), [widened.unwrap_or(value), slot]));
    widened.into_iter().chain([stored]).collect()
}
