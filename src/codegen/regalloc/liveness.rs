//! Which values are live into each block.

use crate::codegen::context::Context;
use crate::codegen::mir::{Arg, Function, InstId};
use crate::ir::Block;
use crate::support::arena::Arena;

/// For each block, in ascending order. A block's own phis are not among them.
pub(super) type LiveIn = Arena<Block, Vec<InstId>>;

/// Walks up from each use to the value's definition.
pub(super) fn live_in(context: &Context<'_>, code: &Function) -> LiveIn {
    let mut home = Arena::filled(Block::default(), code.insts.len());
    let mut uses = Vec::new();
    for &block in &context.cfg.order {
        for &id in code.blocks[block].phis.iter().chain(&code.blocks[block].insts) {
            let inst = &code.insts[id];
            home[id] = block;
            inst.other_results().for_each(|result| home[result] = block);
            uses.extend(
                inst.args.iter().filter_map(Arg::register).filter(|&arg| home[arg] != block).map(|arg| (arg, block)),
            );
        }
    }
    uses.sort_unstable();
    let mut live_in: LiveIn = Arena::filled(Vec::new(), code.blocks.len());
    let mut pending = Vec::new();
    for (value, block) in uses {
        pending.push(block);
        while let Some(block) = pending.pop() {
            if block != home[value] && live_in[block].last() != Some(&value) {
                live_in[block].push(value);
                pending.extend(&context.cfg.predecessors[block]);
            }
        }
    }
    live_in
}

/// The values that are live out of a block, some perhaps twice. The arguments of its jump count as used in it.
pub(super) fn live_out<'a>(
    context: &'a Context<'_>,
    live_in: &'a LiveIn,
    block: Block,
) -> impl Iterator<Item = InstId> + 'a {
    context.cfg.successors[block].iter().flat_map(|&next| &live_in[next]).copied()
}
