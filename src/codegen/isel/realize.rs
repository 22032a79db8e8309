//! Turns the choices that extraction made into instructions.

use super::candidates::{Candidate, Candidates, Subject, is_undefined, register_args};
use super::skeleton::Usage;
use super::tiles::Tile;
use crate::codegen::context::Context;
use crate::codegen::mir::{Action, Arg, Function, Inst, InstId, Pin};
use crate::ir::{Block, Fragment, Opcode, Reg, Value};
use crate::rewrite::dataflow::Dataflow;
use crate::rewrite::extract::{Need, Solution};
use crate::rewrite::node::{Address, Terms, Ty};
use crate::support::arena::{Arena, Map};
use crate::target::{ConditionId, InstructionId};

pub(super) struct Realizer<'a> {
    context: &'a Context<'a>,
    flow: &'a Dataflow,
    usage: &'a [Usage],
    candidates: &'a Candidates,
    solution: &'a Solution,
    code: Function,
    leaves: Map<Value, InstId>,
    /// The instruction that meets each need, and its condition if it gives glue.
    met: Arena<Need, Option<(InstId, Option<ConditionId>)>>,
    /// The need and the loop of each induction variable's phi so far.
    variables: Vec<(Need, Block)>,
}

impl<'a> Realizer<'a> {
    pub fn run(
        context: &'a Context<'a>,
        flow: &'a Dataflow,
        usage: &'a [Usage],
        candidates: &'a Candidates,
        solution: &'a Solution,
    ) -> Function {
        let code = Function { vectors: candidates.tiles.vectors.keys().cloned().collect(), ..Function::new(context) };
        let met = Arena::filled(None, candidates.needs.len());
        let mut realizer = Self {
            context,
            flow,
            usage,
            candidates,
            solution,
            code,
            leaves: Map::default(),
            met,
            variables: Vec::new(),
        };
        realizer.declare_leaves();
        for &block in &context.cfg.order {
            flow.skeleton[block].iter().for_each(|&value| realizer.effect(value, block));
        }
        realizer.complete_phis();
        realizer.code
    }

    /// Gives the phi of each induction variable its inputs.
    fn complete_phis(&mut self) {
        for (phi, header) in std::mem::take(&mut self.variables) {
            let value = |need: Need| self.met[need].map(|met| met.0);
            let next = self.candidates.increments[&phi].iter().find_map(|&need| value(need));
            let (start, next) = (value(self.chosen(phi).1[0]), next.expect("a phi is needed only with its increment"));
            self.code.blocks[header].phis.extend(value(phi));
            // It goes as late as it can, so that the phi's register is free for it.
            if matches!(self.code.insts[next].pin, Pin::After(_)) {
                self.code.insts[next].origins.clear();
            }
            for &from in &self.context.cfg.predecessors[header] {
                let input = if self.context.cfg.dominates(header, from) { Some(next) } else { start };
                self.code.insts[self.code.blocks[from].terminator()].args.extend(input.map(Arg::Value));
            }
        }
    }

    fn declare_leaves(&mut self) {
        let (legal, body) = (self.context.legal, &self.context.legal.body);
        let entry = self.entry(body.entry());
        for (&param, &register) in body.params.iter().zip(&legal.params) {
            if self.flow.class(param).is_some() {
                self.extra_result(entry, param, register, body.entry());
            }
        }
        for &block in &self.context.cfg.order {
            let mut skeleton = self.flow.skeleton[block].iter().peekable();
            for (index, &value) in body.blocks[block].insts.iter().enumerate() {
                let inst = body.inst(value);
                if skeleton.next_if_eq(&&value).is_some() {
                    let id = self.leaf(value, Action::Unreachable, block);
                    self.code.insts[id].origins.push((block, index as u32));
                    self.code.insts[id].source = self.context.source((block, index as u32));
                    self.code.insts[id].call = matches!(inst.opcode, Opcode::MachineCall(_)).then_some(value);
                    self.code.blocks[block].insts.push(id);
                } else if inst.opcode == Opcode::Phi && !self.context.inductions.contains_key(&value) {
                    let id = self.leaf(value, Action::Phi, block);
                    self.code.blocks[block].phis.push(id);
                } else if let Opcode::CallResult(index) = inst.opcode
                    && let Opcode::MachineCall(call) = &body.inst(inst.args[0]).opcode
                {
                    let parent = match body.inst(inst.args[0]).is_terminator() {
                        true => self.entry(block),
                        false => self.leaves[&inst.args[0]],
                    };
                    if call.assembly.as_ref().is_some_and(|assembly| assembly.placement.is_some()) {
                        self.code.insts[parent].ty = Ty::of(body.ty(value));
                        self.leaves.insert(value, parent);
                        continue;
                    }
                    self.extra_result(parent, value, call.results[index as usize], block);
                }
            }
        }
    }

    fn entry(&mut self, block: Block) -> InstId {
        let insts = &mut self.code.insts;
        *self.code.blocks[block].entry.get_or_insert_with(|| insts.push(Inst::new(Action::Entry, Pin::Skeleton(block))))
    }

    fn leaf(&mut self, value: Value, action: Action, block: Block) -> InstId {
        let ty = Ty::of(self.context.legal.body.ty(value));
        let reg_class = self.context.target.reg_class_for(ty);
        let id = self.code.insts.push(Inst { reg_class, ty, ..Inst::new(action, Pin::Skeleton(block)) });
        self.leaves.insert(value, id);
        id
    }

    fn extra_result(&mut self, parent: InstId, value: Value, register: Reg, block: Block) {
        let result = self.leaf(value, Action::ResultOf(parent), block);
        self.code.insts[parent].extra_results.push((result, register));
    }

    fn effect(&mut self, value: Value, block: Block) {
        let (context, id) = (self.context, self.leaves[&value]);
        let opcode = &context.legal.body.inst(value).opcode;
        if let Some(&need) = self.candidates.effects.get(&value)
            && let (Candidate::Joined(_), operands) = self.chosen(need)
        {
            return operands.iter().for_each(|&operand| _ = self.meet(operand));
        }
        let (action, mut args, reg_class) = match self.candidates.effects.get(&value) {
            Some(&need) => {
                let (Candidate::Tile(instruction, tile, _), operands) = self.chosen(need) else {
                    unreachable!("only tiles cover an effect")
                };
                for &operand in operands {
                    self.meet(operand);
                }
                self.code.insts[id].reads_memory = self.candidates.tiles.loads(tile).next().is_some();
                let instruction = match opcode {
                    Opcode::MachineCall(call) => context.target.instruction_for(call).unwrap_or(*instruction),
                    _ => *instruction,
                };
                (
                    Action::Described(instruction),
                    self.args(instruction, tile, operands),
                    context.target.instructions[instruction].out,
                )
            }
            None => match opcode {
                Opcode::Jump => (Action::Jump, Default::default(), None),
                Opcode::Ret => (Action::Return, Default::default(), None),
                _ => (Action::Unreachable, Default::default(), None),
            },
        };
        // The successors of a call take its results. Here they only take their registers.
        if let (Opcode::MachineCall(call), false) = (opcode, context.legal.body.inst(value).blocks.is_empty()) {
            for &register in &call.results {
                let reg_class = Some(context.target.registers[register].reg_class);
                let result =
                    self.code.insts.push(Inst { reg_class, ..Inst::new(Action::ResultOf(id), Pin::Skeleton(block)) });
                self.code.insts[id].extra_results.push((result, register));
            }
        }
        let registers = match opcode {
            Opcode::MachineCall(call) => &call.args[..],
            Opcode::Ret => &context.legal.results,
            _ => &[],
        };
        for (index, (arg, phi)) in register_args(context, value, block).into_iter().enumerate() {
            let value = match phi.and_then(|phi| Some((phi, *self.candidates.inputs.get(&phi)?))) {
                Some((phi, inputs)) => {
                    let edge = context.legal.body.inst(phi).blocks.iter().position(|&from| from == block);
                    self.meet(self.chosen(inputs).1[edge.expect("a phi has an input for each predecessor")])
                }
                None if is_undefined(context, arg) => self.undefined(arg),
                None => self.meet(self.candidates.in_register[&(arg, block)]),
            };
            args.push(registers.get(index).map_or(Arg::Value(value), |&register| Arg::Fixed(value, register)));
        }
        for fragment in context.legal.body.inst(value).assembly().iter().flat_map(|assembly| &assembly.fragments) {
            if let &(Fragment::Base(slot) | Fragment::Address(slot, _)) = fragment
                && context.legal.body.as_inst(slot).is_some()
            {
                args.push(Arg::Address(Address::Slot(slot)));
            }
        }
        let inst = &mut self.code.insts[id];
        (inst.action, inst.args, inst.reg_class) = (action, args, reg_class);
    }

    fn undefined(&mut self, value: Value) -> InstId {
        let ty = Ty::of(self.context.legal.body.ty(value));
        let reg_class = self.context.target.reg_class_for(ty);
        self.code.insts.push(Inst { reg_class, ty, ..Inst::new(Action::Undefined, Pin::Constant) })
    }

    fn chosen(&self, need: Need) -> (&'a Candidate, &'a [Need]) {
        let index =
            self.solution.choices[need].expect("a solution has a choice for each need that it reaches") as usize;
        (&self.candidates.needs[need].candidates[index], &self.candidates.problem.needs[need][index].operands)
    }

    fn meet(&mut self, root: Need) -> InstId {
        let mut pending = vec![root];
        while let Some(&need) = pending.last() {
            let (candidate, operands) = self.chosen(need);
            if let Some(&unmet) = operands.iter().find(|&&operand| self.met[operand].is_none()) {
                pending.push(unmet);
                continue;
            }
            pending.pop();
            if self.met[need].is_none() {
                self.met[need] = match candidate {
                    Candidate::Leaf(value) => Some((self.leaves[value], None)),
                    Candidate::Same | Candidate::Recurrence(_) => self.met[operands[0]],
                    Candidate::Note(_) => Some((InstId::default(), None)),
                    &Candidate::Phi(header) => Some((self.phi(need, header), None)),
                    &Candidate::Joined(part) => self.met[operands[0]].map(|(id, condition)| match part {
                        0 => (id, None),
                        _ => (self.code.insts[id].second.unwrap_or(id), condition),
                    }),
                    Candidate::Tile(id, tile, pin) if self.candidates.joints.contains_key(&need) => {
                        Some(self.joint(need, *id, tile, *pin, operands))
                    }
                    Candidate::Tile(id, tile, pin) => Some(self.instruction(need, *id, tile, *pin, operands)),
                };
                self.annotate(need);
            }
        }
        self.met[root].expect("the root was met last").0
    }

    fn phi(&mut self, need: Need, header: Block) -> InstId {
        let Subject::Part(Some(class), _) = self.candidates.needs[need].subject else {
            unreachable!("a phi has an e-class")
        };
        let ty = self.flow.graph.facts(class).ty;
        self.variables.push((need, header));
        let reg_class = self.context.target.reg_class_for(ty);
        self.code.insts.push(Inst { reg_class, ty, ..Inst::new(Action::Phi, Pin::Skeleton(header)) })
    }

    /// An instruction that does two things. If stores are among them, it takes the last one's place in the skeleton.
    fn joint(
        &mut self,
        need: Need,
        id: InstructionId,
        tile: &Tile,
        pin: Pin,
        operands: &[Need],
    ) -> (InstId, Option<ConditionId>) {
        let (parts, instruction) = (self.candidates.joints[&need], &self.context.target.instructions[id]);
        let [ty, second_ty] = parts.map(|part| self.flow.graph.facts(part.0).ty);
        let stores = parts.iter().filter_map(|part| Some(self.leaves[&part.1?]));
        let (first, last) = (stores.clone().min(), stores.max());
        first.into_iter().for_each(|store| self.code.insts[store].action = Action::Undefined);
        let own = last.unwrap_or_else(|| self.code.insts.push(Inst::new(Action::Undefined, pin)));
        let home = Pin::Skeleton(self.candidates.needs[need].home);
        let second = instruction.second.and_then(|form| self.context.target.reg_class_of(form)).map(|reg_class| {
            self.code.insts.push(Inst {
                reg_class: Some(reg_class),
                ty: second_ty,
                ..Inst::new(Action::ResultOf(own), home)
            })
        });
        let (args, scope) = (self.args(id, tile, operands), self.candidates.needs[need].scope);
        let origins = self.usage[usize::from(parts[1].0)].origins_in(scope, &self.context.cfg);
        let inst = &mut self.code.insts[own];
        (inst.action, inst.args, inst.reg_class, inst.ty) = (Action::Described(id), args, instruction.out, ty);
        (inst.second, inst.reads_memory) = (second, self.candidates.tiles.loads(tile).next().is_some());
        if last.is_none() {
            (inst.origins, inst.source) = (origins.into(), origins.first().and_then(|&it| self.context.source(it)));
        }
        (own, instruction.gives)
    }

    fn instruction(
        &mut self,
        need: Need,
        id: InstructionId,
        tile: &Tile,
        pin: Pin,
        operands: &[Need],
    ) -> (InstId, Option<ConditionId>) {
        let instruction = &self.context.target.instructions[id];
        let args = self.args(id, tile, operands);
        if let Some(value) = instruction.alias.and_then(|field| args[field].value()) {
            return (value, None);
        }
        let (Subject::Class((class, _)) | Subject::Increment((class, _))) = self.candidates.needs[need].subject else {
            unreachable!("effects are no operands")
        };
        let tested = instruction.tests.and_then(|field| self.candidates.tiles.field(tile, field)?.value());
        let typed = tested.map_or(class, |(tested, _)| tested);
        let ty = self.flow.graph.facts(typed).ty;
        let ty = instruction.result.map_or(ty, |form| self.context.target.held_as(form, ty));
        let inst = Inst {
            args,
            reg_class: instruction.out,
            ty,
            reads_memory: matches!(pin, Pin::At(_)),
            ..Inst::new(Action::Described(id), pin)
        };
        (self.code.insts.push(inst), instruction.gives)
    }

    /// Notes the form that a need asks of its instruction. One that computes no class of the input takes the origins of
    /// the first class that it stands for.
    fn annotate(&mut self, need: Need) {
        if let (Subject::Class((class, form)) | Subject::Increment((class, form)), Some((id, _))) =
            (self.candidates.needs[need].subject, self.met[need])
        {
            let (target, inst) = (self.context.target, &mut self.code.insts[id]);
            let is_promised = |reg_class| target.reg_classes[reg_class].form != form;
            inst.is_extended |=
                target.forms[form].mask_bits.is_none() && target.reg_class_of(form).is_some_and(is_promised);
            if inst.origins.is_empty() && matches!(inst.pin, Pin::After(_) | Pin::At(_)) {
                let scope = self.candidates.needs[need].scope;
                inst.origins = self.usage[usize::from(class)].origins_in(scope, &self.context.cfg).into();
                inst.source = inst.origins.first().and_then(|&origin| self.context.source(origin));
            }
        }
    }

    fn args(&self, id: InstructionId, tile: &Tile, operands: &[Need]) -> smallvec::SmallVec<[Arg; 3]> {
        let mut operands = operands.iter().map(|&operand| self.met[operand].expect("operands are met first"));
        let mut next = || operands.next().expect("a choice has a need for each value of its tile");
        let realize = |arg: &Arg<_>| match *arg {
            Arg::Value(_) => Arg::Value(next().0),
            Arg::Fixed(_, register) => Arg::Fixed(next().0, register),
            Arg::Glue(..) => {
                let (producer, condition) = next();
                Arg::Glue(producer, condition)
            }
            Arg::Number(bits, width) => Arg::Number(bits, width),
            Arg::Pooled(index) => Arg::Pooled(index),
            Arg::Address(address) => Arg::Address(address),
            Arg::Frame(base, offset) => Arg::Frame(base, offset),
            Arg::Nested(alternative, start) => Arg::Nested(alternative, start),
        };
        self.candidates.tiles.args(tile, &self.context.target.instructions[id]).iter().map(realize).collect()
    }
}
