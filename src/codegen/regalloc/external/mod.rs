//! Allocation by regalloc2.

mod operands;

use regalloc2::{Allocation, Edit, InstOrEdit};

use super::{Allocated, Location, Step};
use crate::codegen::context::Context;
use crate::codegen::mir::{Action, Function};
use crate::support::arena::Arena;
use crate::support::diagnostic::{Error, Result};

/// `check` runs regalloc2's checker on the result.
pub(super) fn allocate(context: &Context<'_>, code: Function, check: bool) -> Result<Allocated> {
    let function = operands::Presented::new(context, &code)?;
    let options = regalloc2::RegallocOptions { validate_ssa: check, ..Default::default() };
    let output = regalloc2::run(&function, &function.machine, &options);
    let output = output.map_err(|error| Error::new(format!("register allocation failed: {error}")))?;
    if check {
        let mut checker = regalloc2::checker::Checker::new(&function, &function.machine);
        checker.prepare(&output);
        checker.run().map_err(|errors| Error::new(format!("register allocation is wrong: {errors:?}")))?;
    }
    let target = context.target;
    let location = |allocation: Allocation| match allocation.as_reg() {
        Some(preg) => Location::Register(operands::register_of(target, preg)),
        None => Location::Spill(allocation.index() as u32 * function.slot_bytes),
    };
    let mut steps = Arena::filled(Vec::new(), code.blocks.len());
    for (index, &block) in context.cfg.order.iter().enumerate() {
        let edited = output.block_insts_and_edits(&function, regalloc2::Block::new(index));
        steps[block].extend(edited.map(|step| match step {
            InstOrEdit::Inst(inst) => {
                let (id, allocations) = (function.insts[inst.index()], output.inst_allocs(inst));
                let count = allocations.len() - code.insts[id].extra_results.len();
                let named = &allocations[..if code.insts[id].action == Action::Entry { 0 } else { count }];
                Step::Inst(id, named.iter().copied().map(location).collect())
            }
            InstOrEdit::Edit(&Edit::Move { from, to }) => {
                let (from, to) = (location(from), location(to));
                let end = from.register().or(to.register()).expect("no move is from the stack to the stack");
                Step::Move { reg_class: target.registers[end].reg_class, value: None, from, to }
            }
        }));
    }
    let spill_bytes = output.num_spillslots as u32 * function.slot_bytes;
    Ok(Allocated { code: Function { spill_bytes, ..code }, steps })
}
