//! Replaces an instruction that touches no memory by an equal one that dominates it.

use crate::ir::cfg::Cfg;
use crate::ir::{Args, Block, Body, Flags, Opcode, Type, Value};
use crate::opt::context::Context;
use crate::opt::metadata;
use crate::opt::substitution::{Substitution, dominator_order};
use crate::support::arena::Map;

/// All that settles a result but the flags and the metadata. Phis are equal only in one block, which is the last of their list.
type Key = (Opcode, Type, Args, smallvec::SmallVec<[Block; 2]>);

pub(super) fn merge(context: Context<'_>, body: &mut Body, cfg: &Cfg) {
    let mut substitution = Substitution::default();
    let mut latest: Map<Key, (Value, Block)> = Map::default();
    for block in dominator_order(cfg) {
        let mut insts = std::mem::take(&mut body.blocks[block].insts);
        insts.retain(|&value| {
            substitution.update(body, value);
            let Some(key) = key(context, body, value, block) else { return true };
            let (first, home) = latest.entry(key).or_insert((value, block));
            if *first == value || !cfg.dominates(*home, block) {
                (*first, *home) = (value, block);
                return true;
            }
            let (flags, metadata) =
                (body.inst(value).flags, metadata::merged(context.module, body.inst(*first), body.inst(value)));
            let kept = body.inst_mut(*first);
            (kept.flags, kept.metadata) = (kept.flags & flags, metadata);
            substitution.replace(value, *first);
            false
        });
        body.blocks[block].insts = insts;
    }
    substitution.finish(body);
}

fn key(context: Context<'_>, body: &Body, value: Value, block: Block) -> Option<Key> {
    let inst = body.inst(value);
    let effects = context.effects(body, inst);
    let has_identity = matches!(inst.opcode, Opcode::Alloca { .. } | Opcode::Debug(_))
        || matches!(&inst.opcode, Opcode::Call(site) if site.tail == crate::ir::Tail::Must)
        || matches!(body.ty(value), Type::Other(_))
        || context.module.intrinsic(body, inst) == Some("threadlocal.address")
        || inst.flags.contains(Flags::ADDRESS_ONLY);
    if effects.reads || !effects.is_removable() || has_identity || context.is_never_merged(body, inst) {
        return None;
    }
    let (mut opcode, mut args, mut blocks) = (inst.opcode.clone(), inst.args.clone(), inst.blocks.clone());
    match opcode {
        Opcode::Phi => blocks.push(block),
        Opcode::Op(op) if op.commutes() => args[..2].sort_unstable(),
        Opcode::Op(op) => {
            if let Some(less) = op.mirrored_less() {
                opcode = Opcode::Op(less);
                args.swap(0, 1);
            }
        }
        _ => {}
    }
    Some((opcode, body.ty(value).clone(), args, blocks))
}
