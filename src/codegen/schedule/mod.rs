//! Takes a [`Placed`] cover and returns its [`Code`]: the instructions of each block in order.
//!
//! Operands come before their users, the skeleton keeps its order, and a load stays between its neighbours in the
//! skeleton. Nothing writes a glue register between a producer and any of its readers.

mod constants;
mod list;
mod share;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use crate::codegen::code_motion::Placed;
use crate::codegen::isel::{Arg, InstId, Insts};
use crate::ir::Block;
use crate::support::arena::{Arena, Set};
use crate::support::diagnostic::Result;
use crate::target::Target;

#[derive(Clone, Debug)]
pub(crate) struct Code {
    pub insts: Insts,
    pub phis: Arena<Block, Vec<InstId>>,
    /// The first block starts with the entry, and each ends in a terminator.
    pub blocks: Arena<Block, Vec<InstId>>,
    /// The instructions whose glue something reads.
    pub producers: Set<InstId>,
}

impl Code {
    /// How often each of the description's instructions occurs, by name.
    pub fn instruction_counts(&self, target: &Target) -> BTreeMap<String, u64> {
        let mut counts = BTreeMap::<&str, u64>::new();
        for instruction in self.blocks.values().flatten().filter_map(|&id| self.insts[id].described(target)) {
            *counts.entry(&instruction.name).or_default() += 1;
        }
        counts.into_iter().map(|(name, count)| (name.into(), count)).collect()
    }
}

pub(crate) fn schedule(target: &Target, Placed { cover, mut floating }: Placed) -> Result<Code> {
    let mut code = Code { insts: cover.insts, phis: cover.phis, blocks: Arena::default(), producers: Set::default() };
    let mut scheduler = list::Scheduler::default();
    for (block, skeleton) in cover.skeleton.iter() {
        let insts = &mut code.insts;
        share::merge_twins(target, insts, block, skeleton, &mut floating[block]);
        let mut order = scheduler.run(target, insts, block, skeleton, &floating[block])?;
        share::drop_redundant_tests(target, insts, &mut order);
        let mut order = constants::materialize(target, insts, order);
        if block == Block::default() {
            order.insert(0, cover.entry);
        }
        code.producers.extend(order.iter().flat_map(|&id| glue_read_by(insts, id)));
        code.blocks.push(order);
    }
    Ok(code)
}

/// The producers of the glue that an instruction reads.
fn glue_read_by(insts: &Insts, reader: InstId) -> impl Iterator<Item = InstId> + '_ {
    insts[reader].args.iter().filter_map(|arg| if let Arg::Glue(producer, _) = arg { Some(*producer) } else { None })
}

/// One bit for each glue register that an instruction writes.
fn glue_written_by(target: &Target, insts: &Insts, id: InstId) -> u32 {
    insts[id].described(target).map_or(0, |instruction| instruction.writes)
}
