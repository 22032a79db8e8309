//! Fills in the holes of a description's texts.

use std::sync::Arc;

use super::{put, symbols};
use crate::codegen::context::Context;
use crate::codegen::mir::{Action, Arg, Cfi, Edge, Function, Inst, Location, Variant};
use crate::ir::{Assembly, Block, Constant, Fragment, GlobalId, Reg};
use crate::rewrite::node::{Address, Binding, signed};
use crate::support::arena::{Key, OrderedMap};
use crate::target::assembler::Spelled;
use crate::target::{Instruction, Modifier, Part, Target, Template};

/// What the holes of a named text stand for.
#[derive(Clone, Copy, Default)]
struct Fields<'a> {
    /// `from`, `to` and `high`.
    registers: [Reg; 3],
    base: Reg,
    offset: i64,
    target: &'a str,
}

impl Fields<'_> {
    fn hole(&self, out: &mut String, target: &Target, name: usize, modifier: Modifier) {
        match name {
            0..=2 => out.push_str(spelling(target, self.registers[name], modifier)),
            3 => out.push_str(spelling(target, self.base, modifier)),
            4 => put!(out, "{}", self.offset),
            _ => out.push_str(self.target),
        }
    }

    fn write(&self, out: &mut String, target: &Target, text: &Template) {
        line(out, text, |out, name, _, modifier| self.hole(out, target, name, modifier));
    }
}

/// Writes a text that has no holes, if the description has it.
pub(super) fn named_text(out: &mut String, target: &Target, name: &str) {
    if let Some(text) = target.text(name) {
        Fields::default().write(out, target, &target.texts[text][0].0);
    }
}

fn spelling(target: &Target, register: Reg, modifier: Modifier) -> &str {
    let spellings = &target.registers[register].spellings;
    let view = if let Modifier::View(view) = modifier { spellings.get(view) } else { None };
    view.unwrap_or(&spellings[0])
}

fn fill(out: &mut String, template: &Template, mut hole: impl FnMut(&mut String, usize, Option<usize>, Modifier)) {
    for part in &template.parts {
        match *part {
            Part::Text(ref text) => out.push_str(text),
            Part::Hole { name, plus, modifier } => hole(out, name, plus, modifier),
        }
    }
}

fn line(out: &mut String, template: &Template, hole: impl FnMut(&mut String, usize, Option<usize>, Modifier)) {
    if !template.parts.is_empty() {
        out.push('\t');
        fill(out, template, hole);
        out.push('\n');
    }
}

pub(super) fn block_label(function: GlobalId, block: Block) -> String {
    format!(".LB{}_{}", function.index(), block.index())
}

pub(super) fn table_label(function: GlobalId, jump: crate::ir::Value) -> String {
    format!(".LT{}_{}", function.index(), jump.index())
}

pub(super) fn pool_label(function: GlobalId, index: usize) -> String {
    format!(".LC{}_{index}", function.index())
}

fn frame_places(inst: &Inst) -> impl Iterator<Item = (Reg, i64)> + '_ {
    inst.args.iter().filter_map(|arg| if let Arg::Frame(base, offset) = *arg { Some((base, offset)) } else { None })
}

/// Prints a function's instructions, and gathers what they refer to.
pub(super) struct Printer<'a> {
    pub context: &'a Context<'a>,
    pub code: &'a Function,
    /// The bytes of the constants in memory.
    pub pool: OrderedMap<Vec<u8>, ()>,
    pub block_addresses: Vec<(GlobalId, Arc<str>)>,
}

impl Printer<'_> {
    /// `successors` are those of the instruction's basic block.
    pub fn inst(&mut self, out: &mut String, inst: &Inst, successors: &[Edge]) {
        let (context, target) = (self.context, self.context.target);
        if let Action::Cfi(cfi) = inst.action {
            return self.cfi(out, cfi);
        }
        if let Some(assembly) = context.assembly(inst) {
            return self.assembly(out, inst, assembly, successors);
        }
        let Some(text) = inst.template(target) else { return };
        let label = || successors.first().map_or(String::new(), |edge| block_label(context.function, edge.to));
        match inst.described(target) {
            _ if inst.variant == Variant::UnwindOnly => text.unwind.iter().for_each(|row| put!(out, "\t{row}\n")),
            Some(instruction) => self.described(out, inst, instruction, text, &label),
            None if inst.action == Action::Jump => {
                Fields { target: &label(), ..Fields::default() }.write(out, target, text)
            }
            None => {
                let register = |index: usize| inst.places.get(index).and_then(|place| place.register());
                let (base, offset) = frame_places(inst).next().unwrap_or_default();
                let registers = [0, 1, 2].map(|index| register(index).unwrap_or_default());
                Fields { registers, base, offset, target: "" }.write(out, target, text);
            }
        }
    }

    fn cfi(&self, out: &mut String, cfi: Cfi) {
        // Assemblers take a register's name where the description gives no number.
        let dwarf = |register: Reg| {
            let register = &self.context.target.registers[register];
            register.dwarf.map_or_else(|| register.spellings[0].clone(), |number| number.to_string())
        };
        match cfi {
            Cfi::DefCfa(register, offset) => put!(out, "\t.cfi_def_cfa {}, {offset}\n", dwarf(register)),
            Cfi::DefCfaOffset(offset) => put!(out, "\t.cfi_def_cfa_offset {offset}\n"),
            Cfi::Offset(register, offset) => put!(out, "\t.cfi_offset {}, {offset}\n", dwarf(register)),
            Cfi::Restore(register) => put!(out, "\t.cfi_restore {}\n", dwarf(register)),
            Cfi::RememberState => out.push_str("\t.cfi_remember_state\n"),
            Cfi::RestoreState => out.push_str("\t.cfi_restore_state\n"),
        }
    }

    fn described(
        &mut self,
        out: &mut String,
        inst: &Inst,
        instruction: &Instruction,
        text: &Template,
        label: &dyn Fn() -> String,
    ) {
        let fields = instruction.entry.roles.len() + instruction.entry.values.len();
        let after_args = inst.args.iter().filter_map(Arg::register).count();
        line(out, text, |out, name, plus, modifier| match name.checked_sub(fields) {
            None => self.field(out, inst, name, plus, modifier),
            Some(0) => self.place(out, inst.places[after_args], modifier),
            Some(1) => out.push_str(&label()),
            Some(temp) => {
                self.place(out, inst.places[after_args + usize::from(inst.reg_class.is_some()) + temp - 2], modifier)
            }
        });
    }

    fn assembly(&mut self, out: &mut String, inst: &Inst, assembly: &Assembly, successors: &[Edge]) {
        let (target, body, mut slots) = (self.context.target, &self.context.legal.body, frame_places(inst));
        let mut slot = || slots.next().expect("a statement has an argument for each mention of a slot");
        for fragment in &assembly.fragments {
            match *fragment {
                Fragment::Text(ref text) => out.push_str(text),
                Fragment::Address(symbol, offset) if body.as_constant(symbol).is_some() => {
                    self.symbol(out, Address::Symbol(symbol, Binding::Local), offset);
                }
                Fragment::Address(_, offset) => put!(out, "{}", slot().1 + offset),
                Fragment::Label(index) => out.push_str(&block_label(self.context.function, successors[index].to)),
                Fragment::Base(_) => out.push_str(spelling(target, slot().0, Modifier::None)),
                Fragment::Register { place, modifier, bits, dialect } => {
                    let register = inst.places[place].register().map(Spelled::Register);
                    let spelling = register.and_then(|register| target.assembler.spelling(register, modifier, bits));
                    out.push_str(&spelling.expect("each register that it can have is spelled").texts[dialect]);
                }
                Fragment::Move { from, to } => {
                    let text = target.text_for("move", to).expect("a register class has a move");
                    Fields { registers: [from, to, to], ..Fields::default() }.write(
                        out,
                        target,
                        &target.texts[text][0].0,
                    );
                }
            }
        }
    }

    /// A spill slot stands in an operand as the text `slot` spells it.
    fn place(&self, out: &mut String, place: Location, modifier: Modifier) {
        let (target, (base, start)) = (self.context.target, self.code.spill_area);
        match place {
            Location::Register(register) => out.push_str(spelling(target, register, modifier)),
            Location::Spill(offset) => {
                let variants = &target.texts[target.text("slot").expect("what may be spilled comes with a `slot`")];
                let fields = Fields { base, offset: start + i64::from(offset), ..Fields::default() };
                let (text, _) = variants.iter().find(|(_, reach)| reach.holds(fields.offset)).unwrap_or(&variants[0]);
                fill(out, text, |out, name, _, modifier| fields.hole(out, target, name, modifier));
            }
        }
    }

    fn field(&mut self, out: &mut String, inst: &Inst, field: usize, plus: Option<usize>, modifier: Modifier) {
        let target = self.context.target;
        let bits = |[low, high]: [u64; 2]| u128::from(high) << 64 | u128::from(low);
        match inst.args[field] {
            Arg::Value(_) | Arg::Fixed(..) => {
                let index = inst.args[..field].iter().filter_map(Arg::register).count();
                self.place(out, inst.places[index], modifier);
            }
            Arg::Glue(_, None) => {}
            Arg::Glue(_, Some(condition)) => {
                let condition = if modifier == Modifier::Not { target.conditions[condition].1 } else { condition };
                out.push_str(&target.conditions[condition].0);
            }
            Arg::Number(halves, width) => match modifier {
                Modifier::Unsigned => put!(out, "{}", bits(halves)),
                Modifier::Pool(least) => {
                    self.pooled(out, &bits(halves).to_le_bytes()[..width.div_ceil(8).into()], least)
                }
                _ => put!(out, "{}", signed(bits(halves), width.into())),
            },
            Arg::Pooled(index) => {
                let least = if let Modifier::Pool(least) = modifier { least } else { 1 };
                self.pooled(out, &self.code.vectors[index as usize], least);
            }
            Arg::Frame(base, _) if modifier == Modifier::Base => out.push_str(spelling(target, base, modifier)),
            Arg::Frame(_, offset) => put!(out, "{}", offset + inst.addend(plus)),
            Arg::Address(address) => self.symbol(out, address, inst.addend(plus)),
            Arg::Nested(alternative, start) => {
                let negation = target.alternatives[alternative].negation.filter(|_| modifier == Modifier::Not);
                fill(out, &target.alternatives[negation.unwrap_or(alternative)].text, |out, name, plus, modifier| {
                    let start = usize::from(start);
                    self.field(out, inst, start + name, plus.map(|plus| start + plus), modifier);
                })
            }
        }
    }

    fn pooled(&mut self, out: &mut String, bytes: &[u8], least: u32) {
        let mut padded = bytes.to_vec();
        padded.resize(bytes.len().next_power_of_two().max(least as usize), 0);
        out.push_str(&pool_label(self.context.function, self.pool.insert_full(padded, ()).0));
    }

    fn symbol(&mut self, out: &mut String, address: Address, offset: i64) {
        let context = self.context;
        match address {
            Address::Slot(_) | Address::Arguments(_) => unreachable!("a place in the frame has no name"),
            Address::Table(jump) => out.push_str(&table_label(context.function, jump)),
            Address::Symbol(value, _) => match context.legal.body.as_constant(value) {
                Some(&Constant::Global(id)) => out.push_str(&symbols::name(&context.module.globals[id])),
                Some(Constant::Symbol(name)) => out.push_str(&symbols::quoted(name.clone())),
                Some(Constant::BlockAddress(function, block)) => {
                    self.block_addresses.push((*function, block.clone()));
                    out.push_str(&symbols::block_address(*function, block));
                }
                _ => unreachable!("a symbol is one of these constants"),
            },
        }
        if offset != 0 {
            put!(out, "{offset:+}");
        }
    }
}
