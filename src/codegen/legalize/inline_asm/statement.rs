//! Turns a text with constraints into a `MachineCall`. What it clobbers becomes results that nothing reads.

use smallvec::smallvec;

use super::constraints::{self, Operand, Way};
use super::registers::{Picker, Span, exhausted};
use super::text::{Spot, Writer};
use crate::codegen::legalize::builder::Builder;
use crate::codegen::legalize::memory::Place;
use crate::codegen::legalize::scalar::{Kind, Scalar, Scalars};
use crate::codegen::legalize::shape::{Member, unsupported};
use crate::ir::{Assembly, Block, Constant, Fragment, Inst, MachineCall, Opcode, Placement, Reg, Type, Value};
use crate::support::diagnostic::{Error, Result};
use crate::target::assembler::{Assembler, Choice, Duty, Spelled};

/// A register that was picked for an operand, and all that the allocator has in its place.
type Placed = (Reg, Vec<Reg>);

/// Far more than any machine has registers for. The work on a statement grows with the square of this.
const MAX_OPERANDS: usize = 256;
/// The offsets from a slot or a global that leave room for its own distance from the stack pointer or the code.
const NEAR: std::ops::Range<i64> = 0..1 << 24;

#[derive(Default)]
pub(super) struct Statement<'t> {
    pub text: &'t str,
    pub constraints: &'t str,
    pub dialect: usize,
    /// A number that no other statement of the module has. A builtin has none: it defines no lasting label.
    pub id: Option<u64>,
    /// How many places it may jump to.
    pub labels: usize,
    pub may_unwind: bool,
}

/// An operand's lanes or its address, and the shape of its value.
pub(super) type Argument<'a> = (Scalars<'a>, Option<Member>);

struct Lowered<'t, 'a> {
    builder: &'a Builder<'a>,
    assembler: &'a Assembler,
    operands: Vec<Operand<'t, 'a>>,
    ways: Vec<Way<'a>>,
    /// For each operand in memory, its address.
    addresses: Vec<Option<Scalar<'a>>>,
    /// For each that needs a base register, what that holds, and the offset from it.
    bases: Vec<Option<(Scalar<'a>, i64)>>,
    spots: Vec<Spot>,
    /// For each operand that needs a register, the one that the text names and the one that the allocator sees.
    registers: Vec<Option<(Reg, Reg)>>,
}

impl<'a> Builder<'a> {
    /// Gives the direct outputs, whose shapes are `results`. Those that a builtin has beyond them are temporaries.
    pub(super) fn statement(
        &'a self,
        statement: &Statement<'_>,
        args: Vec<Argument<'a>>,
        results: &[Member],
    ) -> Result<Scalars<'a>> {
        Ok(self.statement_exits(statement, args, results)?.remove(0).1)
    }

    /// Likewise for each way out of the statement, with the block in which that goes on.
    pub(super) fn statement_exits(
        &'a self,
        statement: &Statement<'_>,
        args: Vec<Argument<'a>>,
        results: &[Member],
    ) -> Result<Vec<(Block, Scalars<'a>)>> {
        let assembler = &self.target.assembler;
        if statement.constraints.split(',').filter(|text| text.starts_with('!')).count() != statement.labels {
            return Err(unsupported("asm goto whose labels are arguments, as LLVM 14 writes it,"));
        }
        let (constraints, clobbers) = constraints::parse(statement.constraints)?;
        if constraints.len() > MAX_OPERANDS {
            return Err(exhausted());
        }
        let mismatch = || Error::new("the constraints of inline assembly do not match its arguments and its result");
        let (mut args, mut shapes, mut operands) = (args.into_iter(), results.iter().copied(), Vec::new());
        let temporary = statement.id.is_none().then_some(Member::scalar(self.address()));
        for constraint in constraints {
            let (given, shape) = match constraint.is_output && !constraint.is_indirect {
                true => (Scalars::new(), Some(shapes.next().or(temporary).ok_or_else(mismatch)?)),
                false => args.next().ok_or_else(mismatch)?,
            };
            let is_address = matches!(given[..], [only] if only.kind == self.address());
            if if constraint.is_indirect { !is_address } else { shape.is_none() } {
                return Err(mismatch());
            }
            operands.push(Operand { constraint, shape, given });
        }
        if args.len() + shapes.len() > 0 {
            return Err(mismatch());
        }
        let (ways, count) = (assembler.choose(&operands)?, operands.len());
        let (addresses, spots, registers) = (vec![None; count], vec![Spot::Number(0); count], vec![None; count]);
        let bases = vec![None; count];
        let mut lowered = Lowered { builder: self, assembler, operands, ways, addresses, bases, spots, registers };
        // A register that the description does not know is one that glair keeps nothing in.
        let mut clobbered: Vec<Reg> = clobbers.iter().filter_map(|name| assembler.register(name)).collect();
        if statement.id.is_none() && clobbers.contains(&"{all}") {
            clobbered
                .extend(assembler.registers.keys().filter(|&id| assembler.registers[id].duty != Duty::FramePointer));
        }
        lowered.stage_memory(statement.dialect);
        lowered.pick_registers(&clobbered)?;
        let popped = lowered.fill_stack(&clobbers)?;
        let (call, outputs) = lowered.run(statement, &clobbered)?;
        let successors = self.draft().legal.body.inst(call).blocks.clone();
        let leave = |block| {
            self.enter(block);
            let mut lanes = lowered.take(call, &outputs);
            lowered.drain_stack(popped, &mut lanes);
            let mut scalars = lowered.deliver(lanes);
            scalars.truncate(results.iter().map(|member| member.lanes as usize).sum());
            (self.block(), scalars)
        };
        Ok(successors.is_empty().then(|| self.block()).into_iter().chain(successors).map(leave).collect())
    }
}

impl<'a> Lowered<'_, 'a> {
    fn is_output(&self, index: usize) -> bool {
        self.operands[index].constraint.is_output
    }

    fn shape(&self, index: usize) -> Member {
        self.operands[index].shape.expect("only an operand that stays in memory has no shape")
    }

    /// The input that an operand starts with: itself, or for an output the one that is tied to it.
    fn source(&self, index: usize) -> Option<usize> {
        let tied = || self.ways.iter().position(|way| matches!(*way, Way::Tied(output) if output == index));
        if self.is_output(index) { tied() } else { Some(index) }.filter(|&input| self.operands[input].shape.is_some())
    }

    fn input(&self, index: usize) -> Scalars<'a> {
        let operand = &self.operands[index];
        match operand.constraint.is_indirect {
            true => Place::new(operand.given[0], 1, false).load_members(&[self.shape(index)]),
            false => operand.given.clone(),
        }
    }

    fn stage_memory(&mut self, dialect: usize) {
        let builder = self.builder;
        let spells = |what| dialect == 0 && self.assembler.spellings.contains_key(&(None, what));
        for index in 0..self.ways.len() {
            let Way::Memory(reach) = &self.ways[index] else { continue };
            let operand = &self.operands[index];
            let home = operand.given.first().filter(|_| operand.given.len() == 1).and_then(|value| value.home());
            let address = match home {
                _ if operand.constraint.is_indirect => operand.given[0],
                Some(home) => home,
                None if self.is_output(index) && self.shape(index).kind == Kind::EXTENDED => {
                    builder.slot(16 * u64::from(self.shape(index).lanes), 16)
                }
                None => builder.staging(index, self.shape(index).bits().div_ceil(8).into()),
            };
            let is_there = home.is_some() || operand.constraint.is_indirect && !self.is_output(index);
            if let Some(input) = self.source(index).filter(|_| !is_there) {
                Place::new(address, 1, false).store_members(&[self.shape(input)], &self.input(input));
            }
            self.addresses[index] = Some(address);
            let ((base, offset), body) = (address.split_offset(), &builder.draft().legal.body);
            match (body.as_inst(base.value()).map(|inst| &inst.opcode), body.as_constant(base.value())) {
                (Some(Opcode::Alloca { .. }), _) if spells(Spelled::Slot) && NEAR.contains(&offset) => {
                    self.spots[index] = Spot::Slot(base.value(), offset);
                }
                (_, Some(&Constant::Global(id)))
                    if spells(Spelled::Global) && NEAR.contains(&offset) && builder.module.globals[id].is_near() =>
                {
                    self.spots[index] = Spot::Global(base.value(), offset);
                }
                _ => {
                    self.bases[index] = Some(if reach.contains(&offset.into()) { (base, offset) } else { (address, 0) })
                }
            }
        }
    }

    fn pick_registers(&mut self, clobbered: &[Reg]) -> Result<()> {
        let traits = &self.assembler.registers;
        let bases: Vec<Reg> = traits.keys().filter(|&register| !traits[register].is_float).collect();
        let choices = |index: usize| match &self.ways[index] {
            Way::Register(choices, _) => Some((index, &choices[..])),
            _ => self.bases[index].map(|_| (index, &bases[..])),
        };
        let mut wishes: Vec<_> = (0..self.ways.len()).filter_map(choices).collect();
        wishes.sort_by_key(|wish| wish.1.len());
        let mut picker = Picker::new(self.assembler, clobbered);
        for (index, choices) in wishes {
            let base = |index: usize| self.bases[index].map(|(base, _)| base.value());
            let mut twins = (0..self.ways.len()).filter(|&other| base(index).is_some() && base(other) == base(index));
            let span = match self.is_output(index) {
                _ if twins.clone().any(|twin| self.is_output(twin)) => Span::Whole,
                false => Span::Input,
                true if self.operands[index].constraint.is_early => Span::Whole,
                true => self.source(index).map_or(Span::Output, |_| Span::Whole),
            };
            let shared = twins.find_map(|twin| self.registers[twin]);
            let register = shared.map_or_else(|| picker.pick(choices, span), |shared| Ok(shared.0))?;
            self.registers[index] = Some((register, register));
            self.spots[index] = match self.bases[index] {
                Some((_, offset)) => Spot::Memory(register, offset),
                None => Spot::Register(register, self.shape(index).bits()),
            };
        }
        for (named, seen) in self.registers.iter_mut().flatten() {
            *seen = picker.proxy(*named)?;
        }
        Ok(())
    }

    /// Pushes the inputs on the floating-point stack, and gives how many of them the text leaves there.
    fn fill_stack(&mut self, clobbers: &[&str]) -> Result<usize> {
        let stacked = |(index, way): (usize, &Way<'_>)| match *way {
            Way::Stacked(depth) => Some((depth.unwrap_or(usize::MAX), index)),
            _ => None,
        };
        let mut operands: Vec<_> = self.ways.iter().enumerate().filter_map(stacked).collect();
        operands.sort_unstable();
        let is_clobbered = |depth| {
            let mut choices = clobbers.iter().filter_map(|&name| self.assembler.constraints.get(name)).flatten();
            choices.any(|choice| matches!(*choice, Choice::Stacked(Some(clobbered)) if clobbered == depth))
        };
        let (mut inputs, mut outputs, mut left) = (Vec::new(), 0, 0);
        for (wanted, index) in operands {
            let (source, is_output) = (self.source(index), self.is_output(index));
            let depth = if is_output { outputs } else { inputs.len() };
            if wanted != depth && (is_output || wanted != usize::MAX) || source.is_some() && depth != inputs.len() {
                return Err(unsupported("inline assembly whose operands leave gaps in the floating-point stack"));
            }
            if let Some(source) = source {
                let input = self.input(source)[0];
                if !input.kind.is_float() {
                    return Err(unsupported("an integer on the floating-point stack of inline assembly"));
                }
                inputs.push(input.to_format(Kind::EXTENDED));
            }
            outputs += usize::from(is_output);
            left += usize::from(!is_output && !is_clobbered(depth));
            self.spots[index] = Spot::Stacked(depth);
        }
        self.builder.push_extended(&inputs);
        Ok(left)
    }

    fn drain_stack(&self, left: usize, outputs: &mut [Scalars<'a>]) {
        let depth = |index: usize| match (&self.ways[index], self.spots[index]) {
            (Way::Stacked(_), Spot::Stacked(depth)) if self.is_output(index) => Some((depth, index)),
            _ => None,
        };
        let mut stacked: Vec<_> = (0..self.ways.len()).filter_map(depth).collect();
        stacked.sort_unstable();
        let popped = self.builder.pop_extended(stacked.len() + left);
        for ((_, index), value) in stacked.into_iter().zip(popped) {
            outputs[index] = smallvec![value.to_format(self.shape(index).kind)];
        }
    }

    /// The legal kind in which a register holds so many bits.
    fn carrier(&self, register: Reg, bits: u32) -> Kind {
        match (self.assembler.registers[register].is_float, bits) {
            (false, _) => self.builder.address(),
            (true, ..=32) => Kind::FLOAT,
            (true, ..=64) => Kind::DOUBLE,
            (true, ..=128) => Kind::QUAD,
            (true, _) => Kind::Register,
        }
    }

    /// What an operand's register holds when the statement starts.
    fn contents(&self, index: usize, register: Reg) -> Result<Option<Scalar<'a>>> {
        let Some(input) = self.source(index).filter(|_| self.addresses[index].is_none()) else {
            return Ok(self.bases[index].map(|(base, _)| base));
        };
        let (builder, lanes, bits) = (self.builder, self.input(input), self.shape(input).bits());
        if bits > self.assembler.registers[register].bits {
            return Err(Error::new("a tied operand of inline assembly does not fit its register"));
        }
        if bits > 128 && lanes.len() == 1 {
            return Err(unsupported("a scalar of more than 128 bits in a register of inline assembly"));
        }
        let kind = Some(self.carrier(register, bits)).filter(|kind| kind.is_float()).unwrap_or(Kind::Int(bits));
        let whole = if lanes.len() > 1 { builder.pack(&lanes, kind) } else { builder.regroup(&lanes, kind) }[0];
        Ok(Some(if kind.is_float() { whole } else { whole.zext(builder.part_bits(bits.max(32))) }))
    }

    /// If any register of its class will do for each operand, and at most one is written: the registers that were picked,
    /// those of the inputs and then the output's, each with all that the allocator has in their place.
    fn placed(&self, statement: &Statement<'_>, clobbered: &[Reg]) -> Option<(Placement, Vec<Placed>)> {
        let (target, indices) = (self.builder.target, 0..self.ways.len());
        let (mut inputs, mut outputs, mut placement) =
            (Vec::new(), Vec::new(), Placement { is_tied: false, is_early: false });
        for index in indices.clone() {
            let Some((named, seen)) = self.registers[index] else { continue };
            let all = target.allocatable(target.registers[named].reg_class, false);
            let is_free = match &self.ways[index] {
                Way::Register(choices, _) => all.iter().all(|register| choices.contains(register)),
                _ => true,
            };
            (is_free && named == seen).then_some(())?;
            let is_written = self.is_output(index) && self.addresses[index].is_none();
            placement.is_early |= self.is_output(index) && (!is_written || self.operands[index].constraint.is_early);
            if is_written && self.source(index).is_some() {
                placement.is_tied = true;
                inputs.insert(0, (named, all.clone()));
            }
            if is_written { &mut outputs } else { &mut inputs }.push((named, all));
        }
        let is_shared = |input: &(Reg, _)| outputs.iter().any(|output| output.0 == input.0);
        let is_plain = statement.labels == 0 && !statement.may_unwind && clobbered.is_empty() && outputs.len() <= 1;
        let is_stacked = indices.into_iter().any(|index| matches!(self.ways[index], Way::Stacked(_)));
        (is_plain && !is_stacked && !inputs.iter().skip(placement.is_tied.into()).any(is_shared)).then_some(())?;
        Some((placement, [inputs, outputs].concat()))
    }

    fn assembly(&mut self, statement: &Statement<'_>, placed: &[Placed]) -> Result<Assembly> {
        for index in 0..self.ways.len() {
            self.spots[index] = match self.ways[index] {
                Way::Number(number) => Spot::Number(number),
                Way::Symbol(symbol, offset) => Spot::Symbol(symbol.value(), offset),
                Way::Tied(output) => match (self.spots[output], self.operands[index].shape) {
                    (Spot::Register(register, _), Some(shape)) => Spot::Register(register, shape.bits()),
                    (spot, _) => spot,
                },
                _ => continue,
            };
        }
        let mut writer =
            Writer { assembler: self.assembler, id: statement.id.unwrap_or(0), fragments: Vec::new(), placed };
        let proxied = |index: usize| self.registers[index].filter(|(named, seen)| named != seen);
        let indices = || 0..self.ways.len();
        let entering = indices().filter(|&index| self.source(index).is_some()).filter_map(proxied);
        writer.fragments.extend(entering.map(|(to, from)| Fragment::Move { from, to }));
        let dialect = self.assembler.second_dialect.as_ref().filter(|_| statement.dialect == 1);
        if let Some(dialect) = dialect {
            writer.lines(&dialect.enter, 0, &[])?;
        }
        let spots: Vec<Spot> = self.spots.iter().copied().chain((1..=statement.labels).map(Spot::Label)).collect();
        writer.lines(statement.text, usize::from(dialect.is_some()), &spots)?;
        if let Some(dialect) = dialect {
            writer.lines(&dialect.leave, 0, &[])?;
        }
        let is_late = |index| {
            self.is_output(index) && (proxied(index).is_some() || matches!(self.ways[index], Way::Register(_, Some(_))))
        };
        if statement.labels > 0 && indices().any(is_late) {
            return Err(unsupported("asm goto with an output in the flags or in a reserved register"));
        }
        for (way, &spot) in self.ways.iter().zip(&self.spots) {
            if let Way::Register(_, Some(text)) = way {
                writer.lines(text, 0, &[spot])?;
            }
        }
        let leaving = indices().filter(|&index| self.is_output(index)).filter_map(proxied);
        writer.fragments.extend(leaving.map(|(from, to)| Fragment::Move { from, to }));
        Ok(Assembly {
            fragments: writer.fragments,
            is_unique: statement.id.is_some() && !statement.text.is_empty(),
            placement: None,
        })
    }

    /// Appends the call, and gives it with the operands that are its first results.
    fn run(&mut self, statement: &Statement<'_>, clobbered: &[Reg]) -> Result<(Value, Vec<usize>)> {
        let (builder, traits) = (self.builder, &self.assembler.registers);
        // A modifier may be for some registers only.
        let placed = self.placed(statement, clobbered).and_then(|(placement, placed)| {
            Some((Assembly { placement: Some(placement), ..self.assembly(statement, &placed).ok()? }, placed))
        });
        let (assembly, placed) = placed.map_or_else(|| self.assembly(statement, &[]).map(|it| (it, Vec::new())), Ok)?;
        let mut call =
            MachineCall { assembly: Some(assembly), may_unwind: statement.may_unwind, ..MachineCall::default() };
        let (mut args, mut outputs) = (vec![builder.int(builder.word, 0).value()], Vec::new());
        for (index, registers) in self.registers.iter().enumerate() {
            let &Some((_, register)) = registers else { continue };
            if let Some(contents) = self.contents(index, register)? {
                match call.args.iter().position(|&other| other == register) {
                    Some(position) if args[position + 1] == contents.value() => {}
                    Some(_) => return Err(exhausted()),
                    None => {
                        call.args.push(register);
                        args.push(contents.value());
                    }
                }
            }
            if self.is_output(index) && self.addresses[index].is_none() {
                if call.results.contains(&register) {
                    return Err(exhausted());
                }
                call.results.push(register);
                outputs.push(index);
            }
        }
        if !placed.is_empty() {
            let held = |register| call.args.iter().position(|&own| own == register).map(|at| args[at + 1]);
            let inputs = placed[..placed.len() - outputs.len()].iter().filter_map(|input| held(input.0));
            args = [args[0]].into_iter().chain(inputs).collect();
            call.args.clear();
        }
        for &register in clobbered {
            if !matches!(traits[register].duty, Duty::Link | Duty::Reserved) && !call.results.contains(&register) {
                call.results.push(register);
            }
        }
        for &register in self.registers.iter().flatten().map(|(named, _)| named).chain(clobbered) {
            let mut draft = builder.draft();
            draft.names_frame_pointer |= traits[register].duty == Duty::FramePointer;
            // A frame with a pointer always saves the link register.
            draft.legal.needs_frame_pointer |= traits[register].duty == Duty::Link;
        }
        let blocks: Vec<Block> =
            (0..=statement.labels).filter(|_| statement.labels > 0).map(|_| builder.new_block()).collect();
        Ok((
            builder.append(Type::Void, Inst::new(Opcode::MachineCall(Box::new(call)), args).with_blocks(blocks)),
            outputs,
        ))
    }

    /// The lanes of each output that is in a register.
    fn take(&self, call: Value, outputs: &[usize]) -> Vec<Scalars<'a>> {
        let builder = self.builder;
        let Opcode::MachineCall(made) = builder.draft().legal.body.inst(call).opcode.clone() else {
            unreachable!("it is a call")
        };
        let results = made.results;
        let take = |(position, &register): (usize, &Reg)| {
            let bits = outputs.get(position).map_or(64, |&index| self.shape(index).bits());
            builder.define(self.carrier(register, bits), Inst::new(Opcode::CallResult(position as u32), [call]))
        };
        let taken: Scalars = results.iter().enumerate().map(take).collect();
        let mut lanes = vec![Scalars::new(); self.ways.len()];
        for (&index, carrier) in outputs.iter().zip(taken) {
            let shape = self.shape(index);
            let carrier = if carrier.kind.is_float() { carrier } else { carrier.trunc(shape.bits()) };
            let whole = if shape.is_vector || carrier.kind == Kind::Register {
                builder.unpack(&[carrier], shape.kind)
            } else {
                builder.regroup(&[carrier], shape.kind)
            };
            lanes[index] = whole.into_iter().take(shape.lanes as usize).collect();
        }
        lanes
    }

    /// Stores the indirect outputs that were not in memory, and gives the direct ones.
    fn deliver(&self, outputs: Vec<Scalars<'a>>) -> Scalars<'a> {
        let mut direct = Scalars::new();
        for (index, lanes) in outputs.into_iter().enumerate().filter(|output| self.is_output(output.0)) {
            match (self.operands[index].given.first(), self.addresses[index]) {
                (Some(_), Some(_)) => {}
                (Some(&address), None) => Place::new(address, 1, false).store_members(&[self.shape(index)], &lanes),
                (None, None) => direct.extend(lanes),
                (None, Some(address)) => {
                    let loaded = Place::new(address, 1, false).load_members(&[self.shape(index)]);
                    if self.shape(index) == Member::scalar(Kind::EXTENDED) {
                        loaded[0].set_home(address);
                    }
                    direct.extend(loaded);
                }
            }
        }
        direct
    }
}

impl Scalar<'_> {
    /// A global's address as the global and an offset.
    pub(super) fn as_symbol(self) -> Option<(Self, i64)> {
        let (base, offset) = self.split_displacement();
        let is_symbol = matches!(
            self.builder.draft().legal.body.as_constant(base.value())?,
            Constant::Global(_) | Constant::Symbol(_) | Constant::BlockAddress(..)
        );
        is_symbol.then_some((base, offset as i64))
    }
}
