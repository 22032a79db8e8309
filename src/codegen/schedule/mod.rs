//! Puts the instructions in each basic block of a placed [`Function`] in order.
//!
//! Operands come before their users, the skeleton keeps its order, and a load stays between its neighbours in the
//! skeleton. Nothing writes a glue register between a producer and any of its readers.

mod constants;
mod list;
mod share;
#[cfg(test)]
mod tests;

use crate::codegen::mir::{Arg, Exit, Function, InstId, Insts};
use crate::support::arena::Set;
use crate::support::diagnostic::Result;
use crate::target::Target;

pub(crate) fn schedule(target: &Target, code: &mut Function) -> Result<()> {
    let mut scheduler = list::Scheduler::new(updates(code));
    let insts = &mut code.insts;
    for block in code.blocks.keys() {
        let data = &mut code.blocks[block];
        let mut floating = std::mem::take(&mut data.floating);
        share::merge_twins(target, insts, block, &data.insts, &mut floating);
        let mut order = scheduler.run(target, insts, block, &data.insts, &floating)?;
        share::drop_redundant_tests(target, insts, &mut order);
        data.insts = constants::materialize(target, insts, order);
        data.insts.splice(..0, data.entry.take());
        code.producers.extend(data.insts.iter().flat_map(|&id| glue_read_by(insts, id)));
    }
    Ok(())
}

/// The instructions that make a phi's next value from that phi.
fn updates(code: &Function) -> Set<InstId> {
    let jumps = code.blocks.values().filter(|block| block.exit == Exit::Jump);
    let inputs = jumps
        .flat_map(|block| code.insts[block.terminator()].operands().zip(&code.blocks[block.successors[0].to].phis));
    inputs.filter(|&(input, &phi)| code.insts[input].operands().any(|operand| operand == phi)).map(|it| it.0).collect()
}

/// The producers of the glue that an instruction reads.
fn glue_read_by(insts: &Insts, reader: InstId) -> impl Iterator<Item = InstId> + '_ {
    insts[reader].args.iter().filter_map(|arg| if let Arg::Glue(producer, _) = arg { Some(*producer) } else { None })
}

/// One bit for each glue register that an instruction writes.
fn glue_written_by(target: &Target, insts: &Insts, id: InstId) -> u32 {
    insts[id].described(target).map_or(0, |instruction| instruction.writes)
}
