//! Holds the machine IR to what each stage guarantees. Builds with debug assertions run this after every stage.

use super::{Action, Arg, Exit, Function, Inst, InstId, Location, Pin, Variant};
use crate::codegen::context::Context;
use crate::driver::Stage;
use crate::ir::{Block, Op};
use crate::rewrite::node::Address;
use crate::support::arena::{Arena, Key};
use crate::support::diagnostic::{Error, Result};

/// What does not hold of a basic block.
type Check = Result<(), String>;

fn require(holds: bool, guarantee: &str) -> Check {
    if holds { Ok(()) } else { Err(guarantee.into()) }
}

pub(crate) fn verify(context: &Context<'_>, code: &Function, stage: Stage) -> Result<()> {
    let is_reached = code.reachable();
    let blocks: Vec<Block> = match stage >= Stage::Layout {
        true => code.layout.clone(),
        false => code.blocks.keys().filter(|&block| is_reached[block]).collect(),
    };
    let failure = |block: Block| {
        move |guarantee| Error::new(format!("after {stage}, b{} breaks the guarantee that {guarantee}", block.index()))
    };
    let mut verifier = Verifier { context, code, stage, homes: Arena::filled(None, code.insts.len()) };
    blocks.iter().try_for_each(|&block| verifier.list(block).map_err(failure(block)))?;
    for (index, &block) in blocks.iter().enumerate() {
        verifier.block(block, blocks.get(index + 1).copied()).map_err(failure(block))?;
    }
    Ok(())
}

struct Verifier<'a> {
    context: &'a Context<'a>,
    code: &'a Function,
    stage: Stage,
    /// The basic block that lists each instruction, and its place there.
    homes: Arena<InstId, Option<(Block, usize)>>,
}

impl Verifier<'_> {
    fn listed(&self, block: Block) -> impl Iterator<Item = InstId> + use<> {
        let data = &self.code.blocks[block];
        [&data.phis[..], data.entry.as_slice(), &data.floating, &data.insts].concat().into_iter()
    }

    fn list(&mut self, block: Block) -> Check {
        for (index, id) in self.listed(block).enumerate() {
            require(self.homes[id].replace((block, index)).is_none(), "an instruction is listed once")?;
            self.code.insts[id].other_results().for_each(|result| self.homes[result] = Some((block, index)));
        }
        require(!self.code.blocks[block].insts.is_empty(), "it has a terminator")
    }

    fn block(&self, block: Block, next: Option<Block>) -> Check {
        // Such a function has become one sequence, in which the clauses do the branching.
        if !(self.context.target.is_structured && self.stage >= Stage::Layout) {
            self.edges(block, next)?;
        }
        if (Stage::Schedule..=Stage::Regalloc).contains(&self.stage) {
            self.glue(block)?;
        }
        for (index, id) in self.listed(block).enumerate() {
            let inst = &self.code.insts[id];
            let checked = if self.stage < Stage::Regalloc { self.ssa(inst, (block, index)) } else { self.places(inst) };
            checked.map_err(|guarantee| format!("{guarantee}, at v{}", id.index()))?;
        }
        Ok(())
    }

    /// The exits that an instruction can be the terminator of.
    fn exits(&self, inst: &Inst) -> &'static [Exit] {
        match (inst.action, inst.described(self.context.target).and_then(|it| it.entry.pattern.root.op())) {
            (Action::Jump, _) => &[Exit::Jump],
            (Action::Unreachable, _) => &[Exit::Unreachable],
            (Action::Return, _) | (_, Some(Op::TailCall)) => &[Exit::Leave],
            (_, Some(Op::Branch)) => &[Exit::Branch],
            (_, Some(Op::JumpTo)) => &[Exit::Table, Exit::Indirect],
            _ => &[],
        }
    }

    fn edges(&self, block: Block, next: Option<Block>) -> Check {
        let (code, data, terminator) = (self.code, &self.code.blocks[block], self.code.terminator(block));
        require(data.body().iter().all(|&id| self.exits(&code.insts[id]).is_empty()), "a terminator comes last")?;
        let fits = match (data.exit, self.context.call(terminator)) {
            (Exit::Invoke, call) => call.is_some_and(|call| call.landing.is_some()),
            (Exit::AsmGoto, call) => call.is_some_and(|call| call.assembly.is_some()),
            (exit, _) => self.exits(terminator).contains(&exit),
        };
        require(fits, "its terminator does what its exit says")?;
        let counts = match data.exit {
            Exit::Unreachable | Exit::Leave => 0..=0,
            Exit::Jump => 1..=1,
            Exit::Branch | Exit::Invoke => 2..=2,
            Exit::Table | Exit::Indirect | Exit::AsmGoto => 1..=usize::MAX,
        };
        require(counts.contains(&data.successors.len()), "it has the successors that its exit takes")?;
        if self.stage < Stage::Frame {
            let known = self.context.cfg.successors[block].iter().copied();
            return require(data.targets().eq(known), "its edges are those that the dominator tree was built from");
        }
        let agrees = |to| code.blocks[to].has_frame.0 == data.has_frame.1;
        require(data.targets().all(agrees), "an edge neither makes nor drops the frame")?;
        if self.stage >= Stage::Layout {
            require(
                data.targets().all(|to| self.homes[code.blocks[to].terminator()].is_some()),
                "its successors stay",
            )?;
            let falls =
                data.fall_through().filter(|_| data.exit != Exit::Jump || terminator.variant == Variant::Silent);
            require(falls.is_none_or(|edge| Some(data.successors[edge].to) == next), "it falls into the next")?;
        }
        Ok(())
    }

    fn glue(&self, block: Block) -> Check {
        let mut writers = [None; u32::BITS as usize];
        for &id in &self.code.blocks[block].insts {
            let inst = &self.code.insts[id];
            let is_intact = |arg: &Arg| !matches!(*arg, Arg::Glue(from, _) if !writers.contains(&Some(from)));
            require(inst.args.iter().all(is_intact), "nothing writes glue between a producer and its reader")?;
            let writes = inst.described(self.context.target).map_or(0, |instruction| instruction.writes);
            (0..writers.len()).filter(|bit| writes >> bit & 1 == 1).for_each(|bit| writers[bit] = Some(id));
        }
        Ok(())
    }

    fn ssa(&self, inst: &Inst, (block, index): (Block, usize)) -> Check {
        let (code, is_ordered) = (self.code, self.stage == Stage::Schedule);
        let is_available = |value: InstId| match self.homes[value] {
            Some((home, at)) if home == block => at < index || !is_ordered,
            Some((home, _)) => self.context.cfg.dominates(home, block),
            None => self.stage == Stage::Isel || !is_ordered && code.insts[value].pin == Pin::Constant,
        };
        require(inst.operands().all(is_available), "a definition dominates its uses")?;
        let mut registers = inst.args.iter().filter_map(Arg::register);
        require(registers.all(|value| code.insts[value].reg_class.is_some()), "an operand has a register class")?;
        if inst.action == Action::Jump {
            let phis = code.blocks[code.blocks[block].successors[0].to].phis.iter().copied();
            let class = |value: InstId| code.insts[value].reg_class;
            require(inst.operands().map(class).eq(phis.map(class)), "a jump has an argument for each phi")?;
        }
        Ok(())
    }

    fn places(&self, inst: &Inst) -> Check {
        let target = self.context.target;
        if let Some(instruction) = inst.described(target) {
            let args = inst.args.iter().filter_map(Arg::register).map(|value| self.code.insts[value].reg_class);
            let classes: Vec<_> =
                args.flatten().chain(inst.reg_class).chain(instruction.temps.iter().copied()).collect();
            let fits = |(place, &class): (&Location, _)| {
                place.register().is_none_or(|it| target.registers[it].reg_class == class)
            };
            require(inst.places.len() == classes.len(), "each operand has a place")?;
            require(inst.places.iter().zip(&classes).all(fits), "a register is of its operand's class")?;
        }
        require(inst.action != Action::Phi, "no phi outlives register allocation")?;
        let is_slot = |arg: &Arg| matches!(arg, Arg::Address(Address::Slot(_) | Address::Arguments(_)));
        let is_abstract = matches!(inst.action, Action::Move(_) | Action::Prologue) || inst.args.iter().any(is_slot);
        require(self.stage < Stage::Expand || !is_abstract, "only what can be printed is left")
    }
}
