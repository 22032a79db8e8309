//! Fills in the holes of a description's texts.

use std::sync::Arc;

use super::frame::Frame;
use super::{put, symbols};
use crate::codegen::isel::{Arg, Context, Inst};
use crate::codegen::regalloc::Location;
use crate::ir::{Assembly, Block, Constant, Fragment, GlobalId, Reg};
use crate::rewrite::node::{Address, Binding, signed};
use crate::support::arena::{Key, OrderedMap};
use crate::target::{Entry, FormId, Instruction, Modifier, Part, Reach, Target, Template};

/// The texts that a description names, for what no pattern selects.
pub(super) struct Texts<'a>(pub &'a Target);

#[derive(Clone, Copy, Default)]
struct Fields<'a> {
    from: Reg,
    to: Reg,
    /// Of a pair, the register at the higher address.
    high: Reg,
    base: Reg,
    offset: i64,
    target: &'a str,
}

impl Texts<'_> {
    /// Writes the text if the description has it. An offset that it does not reach goes into the scratch register.
    fn write(&self, out: &mut String, name: &str, mut fields: Fields<'_>) -> bool {
        let Some(variants) = self.0.texts.get(name) else { return false };
        let reaching = variants.iter().find(|(_, reach)| reach.holds(fields.offset));
        let (template, reach) = reaching.unwrap_or(&variants[0]);
        (fields.base, fields.offset) = self.rebase(out, (fields.base, fields.offset), reach);
        line(out, template, |out, name, _, modifier| match name {
            0..=3 => out.push_str(spelling(self.0, [fields.from, fields.to, fields.high, fields.base][name], modifier)),
            4 => put!(out, "{}", fields.offset),
            _ => out.push_str(fields.target),
        });
        true
    }

    /// The same address with an offset that is in reach.
    fn rebase(&self, out: &mut String, (base, offset): (Reg, i64), reach: &Reach) -> (Reg, i64) {
        if reach.holds(offset) {
            return (base, offset);
        }
        let (scratch, excess) = (self.0.stack.scratch.expect("a reach comes with a scratch"), reach.excess(offset));
        self.add(out, scratch, base, excess);
        (scratch, offset - excess)
    }

    fn for_bank(&self, kind: &str, register: Reg) -> String {
        [kind, "_", &self.0.banks[self.0.registers[register].bank].name].concat()
    }

    pub fn plain(&self, out: &mut String, name: &str) {
        self.write(out, name, Fields::default());
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.texts.contains_key(name)
    }

    pub fn jump(&self, out: &mut String, target: &str, is_far: bool) {
        let fields = Fields { target, ..Fields::default() };
        if !is_far || !self.write(out, "far_jump", fields) {
            self.write(out, "jump", fields);
        }
    }

    pub fn copy(&self, out: &mut String, from: Reg, to: Reg) {
        self.write(out, &self.for_bank("move", to), Fields { from, to, ..Fields::default() });
    }

    pub fn spill(&self, out: &mut String, from: Reg, (base, offset): (Reg, i64)) {
        self.write(out, &self.for_bank("spill", from), Fields { from, base, offset, ..Fields::default() });
    }

    pub fn reload(&self, out: &mut String, (base, offset): (Reg, i64), to: Reg) {
        self.write(out, &self.for_bank("reload", to), Fields { to, base, offset, ..Fields::default() });
    }

    /// The text `KIND32_BANK`, if there is one and the value has at most 32 `bits`; likewise for 64; else `KIND_BANK`.
    fn for_width(&self, kind: &str, register: Reg, bits: Option<u32>) -> String {
        let widths = [(32, "32"), (64, "64")].into_iter().filter(|&(width, _)| bits.is_some_and(|bits| bits <= width));
        let mut names = widths.map(|(_, width)| self.for_bank(&[kind, width].concat(), register));
        names.find(|name| self.0.texts.contains_key(name)).unwrap_or_else(|| self.for_bank(kind, register))
    }

    /// A form may have a shorter move of its own.
    pub fn copy_value(&self, out: &mut String, from: Reg, to: Reg, bits: Option<u32>, form: Option<FormId>) {
        let special = form.filter(|_| bits.is_none()).map(|form| ["move_", &self.0.forms[form].name].concat());
        let name =
            special.filter(|name| self.0.texts.contains_key(name)).unwrap_or_else(|| self.for_width("move", to, bits));
        self.write(out, &name, Fields { from, to, ..Fields::default() });
    }

    pub fn spill_value(&self, out: &mut String, from: Reg, (base, offset): (Reg, i64), bits: Option<u32>) {
        self.write(out, &self.for_width("spill", from, bits), Fields { from, base, offset, ..Fields::default() });
    }

    pub fn reload_value(&self, out: &mut String, (base, offset): (Reg, i64), to: Reg, bits: Option<u32>) {
        self.write(out, &self.for_width("reload", to, bits), Fields { to, base, offset, ..Fields::default() });
    }

    /// It may write glue.
    pub fn add(&self, out: &mut String, to: Reg, base: Reg, offset: i64) {
        let fields = Fields { to, base, offset, ..Fields::default() };
        if to != base || !self.write(out, "add_in_place", fields) {
            self.write(out, "add", fields);
        }
    }

    /// Whether the description has the texts `push` and `pop`, with this suffix, for the register's bank.
    pub fn can_push(&self, suffix: &str, register: Reg) -> bool {
        ["push", "pop"].iter().all(|kind| self.0.texts.contains_key(&self.for_bank(&[kind, suffix].concat(), register)))
    }

    /// Writes the text `push` or `pop`, or that for a pair if there is a `high` register.
    pub fn stack(&self, out: &mut String, kind: &str, low: Reg, high: Option<Reg>) {
        let name = self.for_bank(&[kind, if high.is_some() { "_pair" } else { "" }].concat(), low);
        self.write(out, &name, Fields { from: low, to: low, high: high.unwrap_or(low), ..Fields::default() });
    }

    /// Whether a spill at this offset has its shortest encoding.
    pub fn is_near(&self, register: Reg, offset: i64) -> bool {
        self.0.texts[&self.for_bank("spill", register)][0].1.0.first().is_none_or(|range| range.holds(offset))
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

/// Prints a function's instructions, and gathers what they refer to.
pub(super) struct Printer<'a> {
    pub context: &'a Context<'a>,
    pub frame: &'a Frame<'a>,
    /// Constants in memory, each with its size in bytes.
    pub pool: OrderedMap<(u128, u32), ()>,
    pub block_addresses: Vec<(GlobalId, Arc<str>)>,
}

#[derive(Clone, Copy)]
struct Operands<'a> {
    inst: &'a Inst,
    registers: &'a [Location],
    /// The field of a slot that has to be in some reach, and its place with any constant added.
    slot: Option<(usize, (Reg, i64))>,
}

/// The constant that a hole adds.
fn addend(inst: &Inst, plus: Option<usize>) -> i64 {
    match plus.map(|plus| inst.args[plus]) {
        Some(Arg::Number([low, _], width)) => signed(low.into(), width.into()) as i64,
        _ => 0,
    }
}

impl Printer<'_> {
    /// `label` is where a branch goes.
    pub fn instruction(
        &mut self,
        out: &mut String,
        inst: &Inst,
        instruction: &Instruction,
        text: &Template,
        registers: &[Location],
        label: &str,
    ) {
        let fields = instruction.entry.roles.len() + instruction.entry.values.len();
        let after_args = inst.args.iter().filter_map(Arg::register).count();
        let slot = self.slot(inst, &instruction.entry, 0);
        let slot = slot.map(|(field, place, reach)| (field, Texts(self.context.target).rebase(out, place, reach)));
        let operands = Operands { inst, registers, slot };
        line(out, text, |out, name, plus, modifier| match name.checked_sub(fields) {
            None => self.field(out, operands, name, plus, modifier),
            Some(0) => self.place(out, registers[after_args], modifier),
            Some(1) => out.push_str(label),
            Some(temp) => {
                self.place(out, registers[after_args + usize::from(inst.bank.is_some()) + temp - 2], modifier)
            }
        });
    }

    pub fn assembly(&mut self, out: &mut String, assembly: &Assembly) {
        let (target, body) = (self.context.target, &self.context.legal.body);
        for fragment in &assembly.fragments {
            match *fragment {
                Fragment::Text(ref text) => out.push_str(text),
                Fragment::Address(symbol, offset) if body.as_constant(symbol).is_some() => {
                    self.symbol(out, Address::Symbol(symbol, Binding::Local), offset);
                }
                Fragment::Address(slot, offset) => put!(out, "{}", self.frame.address(Address::Slot(slot)).1 + offset),
                Fragment::Base(slot) => {
                    out.push_str(spelling(target, self.frame.address(Address::Slot(slot)).0, Modifier::None))
                }
                Fragment::Move { from, to } => Texts(target).copy(out, from, to),
            }
        }
    }

    /// A spill slot stands in an operand as the text `slot` spells it.
    fn place(&self, out: &mut String, place: Location, modifier: Modifier) {
        let target = self.context.target;
        match place {
            Location::Register(register) => out.push_str(spelling(target, register, modifier)),
            Location::Spill(offset) => {
                let ((base, offset), mut line) = (self.frame.spill(offset), String::new());
                Texts(target).write(&mut line, "slot", Fields { base, offset, ..Fields::default() });
                out.push_str(line.trim());
            }
        }
    }

    /// The place in the frame that an entry with a reach refers to. The entry's fields begin at `start`.
    fn slot<'e>(&'e self, inst: &Inst, entry: &'e Entry, start: usize) -> Option<(usize, (Reg, i64), &'e Reach)> {
        self.context.target.stack.scratch?;
        entry.text.parts.iter().find_map(|part| {
            let &Part::Hole { name, plus, modifier: Modifier::None } = part else { return None };
            match *inst.args.get(start + name).filter(|_| name < entry.roles.len())? {
                Arg::Nested(inner, start) => self.slot(inst, &self.context.target.alternatives[inner], start.into()),
                Arg::Address(address @ (Address::Slot(_) | Address::Arguments(_))) if !entry.reach.0.is_empty() => {
                    let (base, offset) = self.frame.address(address);
                    Some((start + name, (base, offset + addend(inst, plus.map(|plus| start + plus))), &entry.reach))
                }
                _ => None,
            }
        })
    }

    fn field(
        &mut self,
        out: &mut String,
        operands: Operands<'_>,
        field: usize,
        plus: Option<usize>,
        modifier: Modifier,
    ) {
        let Operands { inst, registers, slot } = operands;
        let target = self.context.target;
        let bits = |[low, high]: [u64; 2]| u128::from(high) << 64 | u128::from(low);
        match inst.args[field] {
            Arg::Value(_) | Arg::Fixed(..) => {
                let index = inst.args[..field].iter().filter_map(Arg::register).count();
                self.place(out, registers[index], modifier);
            }
            Arg::Glue(_, None) => {}
            Arg::Glue(_, Some(condition)) => {
                let condition = if modifier == Modifier::Not { target.conditions[condition].1 } else { condition };
                out.push_str(&target.conditions[condition].0);
            }
            Arg::Number(halves, width) => match modifier {
                Modifier::Unsigned => put!(out, "{}", bits(halves)),
                Modifier::Pool(least) => {
                    let size = u32::from(width).div_ceil(8).next_power_of_two().max(least);
                    out.push_str(&pool_label(self.context.function, self.pool.insert_full((bits(halves), size), ()).0));
                }
                _ => put!(out, "{}", signed(bits(halves), width.into())),
            },
            Arg::Address(address @ (Address::Slot(_) | Address::Arguments(_))) => {
                let (base, start) = self.frame.address(address);
                let (base, offset) =
                    slot.filter(|slot| slot.0 == field).map_or((base, start + addend(inst, plus)), |slot| slot.1);
                match modifier {
                    Modifier::Base => out.push_str(spelling(target, base, modifier)),
                    _ => put!(out, "{offset}"),
                }
            }
            Arg::Address(address) => self.symbol(out, address, addend(inst, plus)),
            Arg::Nested(alternative, start) => {
                let negation = target.alternatives[alternative].negation.filter(|_| modifier == Modifier::Not);
                fill(out, &target.alternatives[negation.unwrap_or(alternative)].text, |out, name, plus, modifier| {
                    let start = usize::from(start);
                    self.field(out, operands, start + name, plus.map(|plus| start + plus), modifier);
                })
            }
        }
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
