//! Terminators, and the arguments that they pass to phis.

use super::function::{Lowering, Outcome};
use super::instruction::refuse;
use super::scalar::{Kind, Scalar, Scalars};
use super::shape::unsupported;
use super::switch::{self, Case};
use crate::ir::{Block, CallSite, Constant, Inst, Op, Opcode, Type, Value};
use crate::support::arena::OrderedMap;
use crate::support::diagnostic::Result;

/// The one block that all of a function's `indirectbr`s go through, if it has several. An address means one landing
/// block, and a landing block has one predecessor.
pub(super) struct Dispatch<'a> {
    block: Block,
    /// For each source block that can be reached, the slots through which its phis get their arguments.
    targets: OrderedMap<Block, Vec<(Kind, Scalar<'a>)>>,
}

/// How two conditions are joined.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Junction {
    And,
    Or,
}

impl<'a> Lowering<'a> {
    /// The arguments that the current block has for the phis of one successor.
    pub fn phi_args(&self, to: Block) -> Result<Scalars<'a>> {
        let is_wanted = |&&(phi, _): &&(Value, Value)| self.survey.homes[phi] == to && self.keeps_phis(to);
        let args =
            self.survey.incoming[self.block].iter().filter(is_wanted).map(|&(phi, arg)| self.phi_input(phi, arg));
        Ok(args.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn go_to(&self, to: Block) -> Result<()> {
        self.builder.pass(self.heads[to], &self.phi_args(to)?);
        self.builder.jump(self.heads[to]);
        Ok(())
    }

    /// A statement with outputs leaves by one join, which defines them, and branches again from there.
    fn asm_goto(&mut self, value: Value, inst: &Inst, site: &CallSite) -> Result<()> {
        let (builder, asm) = (self.builder, site.asm.as_ref().ok_or_else(|| unsupported("a callbr of a function"))?);
        let mut exits =
            self.inline_assembly(asm, site, &inst.args[1..=site.arg_attributes.len()], inst.blocks.len() - 1)?;
        let mut outputs = exits[0].1.clone();
        if !outputs.is_empty() && exits.len() > 1 {
            let join = builder.new_block();
            for (index, (block, scalars)) in (0..).zip(&exits) {
                builder.enter(*block);
                builder.pass(join, scalars);
                builder.pass(join, &[builder.int(32, index)]);
                builder.jump(join);
            }
            builder.enter(join);
            outputs = outputs.iter().map(|output| builder.phi(output.kind)).collect();
            let taken = builder.phi(Kind::Int(32));
            for (index, exit) in exits.iter_mut().enumerate().skip(1) {
                let next;
                (exit.0, next) = (builder.new_block(), builder.new_block());
                builder.branch(taken.test(Op::Eq, index as u64), [exit.0, next], None);
                builder.enter(next);
            }
            exits[0].0 = builder.block();
        }
        self.define(value, &outputs);
        exits.iter().zip(&inst.blocks).try_for_each(|((block, _), &to)| {
            builder.enter(*block);
            self.go_to(to)
        })
    }

    pub fn terminator(&mut self, value: Value) -> Result<()> {
        let (builder, inst) = (self.builder, self.source.inst(value));
        match &inst.opcode {
            Opcode::Other(verbatim) => return Err(refuse(verbatim)),
            Opcode::CallBr(site) => return self.asm_goto(value, inst, site),
            Opcode::Invoke(site) => {
                let Outcome::Gives(result) = self.call(value, inst, site, &[])? else {
                    unreachable!("it is no tail call")
                };
                self.define(value, &result);
                return self.go_to(inst.blocks[0]);
            }
            _ => {}
        }
        let mut passed = Vec::new();
        for &(phi, arg) in &self.survey.incoming[self.block] {
            let to = self.survey.homes[phi];
            if self.keeps_phis(to) {
                passed.push((to, self.phi_input(phi, arg)?));
            }
        }
        if matches!(inst.opcode, Opcode::IndirectBr) && self.survey.indirect_branches > 1 {
            self.go_to_dispatch(self.scalar(inst.args[0])?, &passed);
            return Ok(());
        }
        let operand = inst.args.first().map_or(Ok(Scalars::new()), |&arg| self.get(arg))?;
        passed.iter().for_each(|(to, args)| builder.pass(self.heads[*to], args));
        match &inst.opcode {
            Opcode::Jump => builder.jump(self.heads[inst.blocks[0]]),
            Opcode::Branch => self.branch(inst)?,
            Opcode::Switch => self.switch(inst, operand[0])?,
            Opcode::IndirectBr => {
                let targets = self.cfg.successors[self.block].iter().map(|&target| (target, self.heads[target]));
                self.indirect_branch(operand[0], targets.collect());
            }
            Opcode::Resume => self.resume(&operand)?,
            Opcode::Ret => {
                self.check_canary()?;
                builder.ret(&self.result, &operand, self.result_address);
            }
            _ => drop(builder.append(Type::Void, Inst::new(Opcode::Unreachable, []))),
        }
        Ok(())
    }

    /// One for each of a terminator's blocks, or of a select's arms.
    pub fn weights(&self, inst: &Inst, count: usize) -> Option<Vec<f32>> {
        let node = self.module.attached(&inst.metadata, "prof")?;
        node.operand(0)?.string().filter(|kind| kind == "branch_weights")?;
        let weights: Vec<_> = node.operands().filter_map(|field| Some(field.unsigned()? as f32)).collect();
        (weights.len() == count).then_some(weights)
    }

    fn branch(&self, inst: &Inst) -> Result<()> {
        let builder = self.builder;
        let may_split = !inst.metadata.has("unpredictable") && !builder.target.is_structured;
        let weights = self.weights(inst, 2).map(|weights| [weights[0], weights[1]]);
        let targets = [0, 1].map(|index| self.heads[inst.blocks[index]]);
        let mut pending = vec![(builder.block(), inst.args[0], targets, weights)];
        while let Some((block, condition, [then, otherwise], weights)) = pending.pop() {
            builder.enter(block);
            let Some((junction, first, second)) = self.junction(condition).filter(|_| may_split) else {
                builder.branch(self.scalar(condition)?, [then, otherwise], weights);
                continue;
            };
            // Each of the two conditions is taken to decide the branch half of the times that either does.
            let middle = builder.fork();
            let (first_targets, split) = match junction {
                Junction::And => ([middle, otherwise], weights.map(|[a, b]| [[a + b / 2.0, b / 2.0], [a, b / 2.0]])),
                Junction::Or => ([then, middle], weights.map(|[a, b]| [[a / 2.0, a / 2.0 + b], [a / 2.0, b]])),
            };
            pending.push((middle, second, [then, otherwise], split.map(|split| split[1])));
            pending.push((block, first, first_targets, split.map(|split| split[0])));
        }
        Ok(())
    }

    /// The two halves of a condition that is better tested with two branches.
    fn junction(&self, condition: Value) -> Option<(Junction, Value, Value)> {
        let source = self.source;
        let local = |value: Value| source.as_inst(value).filter(|_| self.survey.homes[value] == self.block);
        let inst = local(condition).filter(|_| self.survey.uses[condition] == 1)?;
        let is = |value, bit| source.as_constant(value) == Some(&Constant::Bits(bit));
        let (junction, first, second) = match (&inst.opcode, &inst.args[..]) {
            (Opcode::Op(Op::And), &[first, second]) => (Junction::And, first, second),
            (Opcode::Op(Op::Or), &[first, second]) => (Junction::Or, first, second),
            (Opcode::Op(Op::Select), &[first, second, last]) if is(last, 0) => (Junction::And, first, second),
            (Opcode::Op(Op::Select), &[first, middle, second]) if is(middle, 1) => (Junction::Or, first, second),
            _ => return None,
        };
        // Where both of two values are tested for zero, their `or` takes one test.
        let zero_test = if junction == Junction::And { Op::Eq } else { Op::Ne };
        let tested = |value| {
            let test = local(value).filter(|test| test.opcode == Opcode::Op(zero_test) && is(test.args[1], 0))?;
            Some(source.ty(test.args[0]))
        };
        let is_one_test = inst.args.len() == 2 && tested(first).is_some() && tested(first) == tested(second);
        (!is_one_test).then_some((junction, first, second))
    }

    fn switch(&self, inst: &Inst, value: Scalar<'a>) -> Result<()> {
        let weights = self.weights(inst, inst.blocks.len());
        let weight = |index: usize| weights.as_ref().map_or(1.0, |weights| weights[index]);
        let case = |index: usize| {
            Ok(Case {
                value: self.scalar(inst.args[index])?,
                target: self.heads[inst.blocks[index]],
                weight: weight(index),
            })
        };
        let cases = (1..inst.args.len()).map(case).collect::<Result<Vec<_>>>()?;
        let mut default = self.source.blocks[inst.blocks[0]].insts.iter().map(|&inst| &self.source.inst(inst).opcode);
        let first = default.find(|opcode| !matches!(opcode, Opcode::Debug(_) | Opcode::Phi));
        let default = switch::Fallback {
            target: self.heads[inst.blocks[0]],
            weight: weight(0),
            is_reachable: !matches!(first, Some(Opcode::Unreachable)),
        };
        switch::lower(value, cases, default, weights.is_some());
        Ok(())
    }

    /// `targets` has each source block with the legal block that it is entered through.
    fn indirect_branch(&self, address: Scalar<'a>, targets: Vec<(Block, Block)>) {
        let builder = self.builder;
        if targets.is_empty() {
            builder.append(Type::Void, Inst::new(Opcode::Unreachable, []));
            return;
        }
        // The address has to mean a block that nothing else leads to.
        let is_shared = |target| self.dispatch.is_none() && self.keeps_phis(target);
        let landings: Vec<_> =
            targets.iter().map(|&(target, next)| if is_shared(target) { builder.fork() } else { next }).collect();
        builder.append(Type::Void, Inst::new(Opcode::IndirectBr, [address.value()]).with_blocks(landings.clone()));
        for ((target, next), landing) in targets.into_iter().zip(landings) {
            if landing != next {
                builder.enter(landing);
                builder.jump(next);
            }
            builder.draft().legal.addressed.extend(self.source.blocks[target].name.clone().map(|name| (name, landing)));
        }
    }

    fn go_to_dispatch(&mut self, address: Scalar<'a>, passed: &[(Block, Scalars<'a>)]) {
        let builder = self.builder;
        let dispatch = self
            .dispatch
            .get_or_insert_with(|| Dispatch { block: builder.new_block(), targets: OrderedMap::default() });
        for &target in &self.cfg.successors[self.block] {
            dispatch.targets.entry(target).or_default();
        }
        for phis in passed.chunk_by(|a, b| a.0 == b.0) {
            let slots = &mut dispatch.targets[&phis[0].0];
            for (index, &arg) in phis.iter().flat_map(|phi| &phi.1).enumerate() {
                if index == slots.len() {
                    slots.push((arg.kind, builder.slot(arg.kind.bytes(), builder.word_bytes())));
                }
                builder.write(arg, slots[index].1, 0);
            }
        }
        builder.pass(dispatch.block, &[address]);
        builder.jump(dispatch.block);
    }

    pub fn finish_dispatch(&self) {
        let (builder, Some(dispatch)) = (self.builder, &self.dispatch) else { return };
        let enter = |(&target, slots): (&Block, &Vec<(Kind, Scalar<'a>)>)| {
            let block = builder.new_block();
            builder.enter(block);
            let args: Vec<_> = slots.iter().map(|&(kind, slot)| builder.read(kind, slot, 0)).collect();
            builder.pass(self.heads[target], &args);
            builder.jump(self.heads[target]);
            (target, block)
        };
        let targets = dispatch.targets.iter().map(enter).collect();
        builder.enter(dispatch.block);
        self.indirect_branch(builder.phi(builder.address()), targets);
    }
}
