//! The stack frame: where everything in it is, the code that sets it up and tears it down, and its unwind table.
//!
//! From high addresses to low it has what the call pushed, any arguments that the body homes, the saved registers, the
//! stack protector's canary and the arrays that it guards, the other `alloca`s from the largest to the smallest, the spills, and the outgoing arguments. A depth counts down from the
//! canonical frame address, which is the stack pointer before the call.

use super::operands::Texts;
use super::put;
use crate::codegen::isel::{Arg, Context};
use crate::codegen::legalize::layout_of;
use crate::codegen::regalloc::{Allocated, Location, Step};
use crate::ir::{ArgumentArea, Opcode, Reg, Value};
use crate::rewrite::node::Address;
use crate::support::arena::Map;
use crate::support::diagnostic::{Error, Result};
use crate::target::Target;

pub(super) struct Frame<'a> {
    context: &'a Context<'a>,
    saves: Vec<Save>,
    /// Registers are pushed, and not stored into space that was made for them all.
    pushes: bool,
    /// The depths of the stack pointer on entry, while the registers are saved, and in the body.
    entered: i64,
    saving: i64,
    depth: i64,
    /// The depth that the frame pointer points at.
    pointer: i64,
    /// These count up from the canonical frame address.
    slots: Map<Value, i64>,
    spills: i64,
    /// The return address is signed for as long as the frame stands.
    is_signed: bool,
    /// How many bytes above the stack pointer the prologue may leave untouched, if it probes.
    may_leave_unprobed: i64,
}

/// One register or two that the prologue saves at once.
#[derive(Clone, Copy)]
struct Save {
    low: Reg,
    high: Option<Reg>,
    depth: i64,
}

/// Gives each register a place below `depth`, in pairs where one instruction pushes two.
fn saves(target: &Target, mut registers: &[Reg], mut depth: i64, pushes: bool) -> Vec<Save> {
    let mut saves = Vec::new();
    while let Some(&first) = registers.split_off_first() {
        // The frame pointer is set where it is saved, so it has to be the lower of a pair.
        let pairs = pushes && first != target.stack.frame_pointer && Texts(target).can_push("_pair", first);
        let second = registers.first().copied();
        let second = second.filter(|&next| pairs && target.registers[next].bank == target.registers[first].bank);
        registers = &registers[usize::from(second.is_some())..];
        depth += i64::from((target.preserved_bytes(first) << u32::from(second.is_some())).max(target.stack.push_bytes));
        saves.push(Save { low: second.unwrap_or(first), high: second.and(Some(first)), depth });
    }
    saves
}

impl<'a> Frame<'a> {
    pub fn new(context: &'a Context<'a>, allocated: &Allocated) -> Result<Self> {
        let (target, stack, body) = (context.target, &context.target.stack, &context.legal.body);
        let (mut saved, mut allocas, mut calls) = (Vec::new(), Vec::new(), false);
        for step in allocated.steps.values().flatten() {
            match step {
                Step::Move { to: Location::Register(register), .. } => saved.push(*register),
                Step::Move { .. } => {}
                Step::Inst(id, registers) => {
                    let inst = &allocated.code.insts[*id];
                    let instruction = inst.described(target);
                    let clobbers = instruction.iter().flat_map(|instruction| &instruction.clobbers);
                    saved.extend(
                        registers
                            .iter()
                            .filter_map(|place| place.register())
                            .chain(clobbers.copied())
                            .chain(inst.extra_results.iter().map(|result| result.1)),
                    );
                    calls |= instruction.is_some_and(|instruction| instruction.calls);
                    allocas.extend(inst.args.iter().filter_map(|arg| match arg {
                        Arg::Address(Address::Slot(alloca)) => Some(*alloca),
                        _ => None,
                    }));
                }
            }
        }
        let settings = &context.legal.settings;
        let pointer = context.has_frame_pointer.then_some(stack.frame_pointer);
        if let Some((register, reason)) =
            saved.iter().chain(&pointer).find_map(|it| target.convention.withheld.get_key_value(it))
        {
            return Err(Error::new(format!("it needs {}, which {reason} reserves", target.registers[*register].name)));
        }
        if settings.is_naked {
            if calls || !allocas.is_empty() || allocated.spill_bytes > 0 {
                return Err(Error::new("a naked function that needs a stack frame is not supported"));
            }
            saved.clear();
        }
        let is_leaf = !calls && !context.legal.needs_frame_pointer;
        let link = stack.link.filter(|_| calls || context.has_frame_pointer);
        let is_signed = (link.is_some() || settings.signs_leaves) && Texts(target).has("sign_return_address");
        let others = stack.preserved.iter().copied().filter(|&register| saved.contains(&register));
        let saved: Vec<Reg> = link.into_iter().chain(pointer).chain(others).collect();
        let entered = i64::from(stack.return_address_bytes);
        let top = entered + i64::from(context.legal.homed_bytes);
        let pushes = !saved.is_empty() && saved.iter().all(|&register| Texts(target).can_push("", register));
        let saves = saves(target, &saved, top, pushes);
        let pointer = saves.iter().find(|save| Some(save.low) == pointer).map_or(0, |save| save.depth);

        let layout = layout_of(context.module, target);
        let shape = |alloca: Value| match &body.inst(alloca).opcode {
            Opcode::Alloca { ty, align } => (layout.size(ty).max(1), align.unwrap_or(1)),
            _ => unreachable!("a slot is an alloca's"),
        };
        let rank = |alloca| context.legal.slot_ranks.get(&alloca).copied().unwrap_or_default();
        allocas.sort_unstable_by_key(|&alloca| (rank(alloca), std::cmp::Reverse(shape(alloca)), alloca));
        allocas.dedup();
        let stack_align = u64::from(target.convention.stack_align);
        let pushed = saves.last().map_or(top, |save| save.depth);
        let mut depth = pushed as u64;
        let mut take = |size: u64, align: u64| {
            depth = depth.saturating_add(size).min(1 << 40).next_multiple_of(align);
            -(depth as i64)
        };
        let slots = allocas.into_iter().map(|alloca| (alloca, take(shape(alloca).0, shape(alloca).1))).collect();
        let widest = target.banks.values().map(|bank| bank.bytes).filter(|&bytes| bytes <= allocated.spill_bytes).max();
        let spills = take(allocated.spill_bytes.into(), stack_align.min(widest.unwrap_or(1).into()));
        // Where a call pushes nothing, the stack pointer is aligned at all times.
        let depth = -take(context.legal.outgoing_bytes.into(), if is_leaf && entered > 0 { 1 } else { stack_align });
        if depth >= 1 << 30 {
            return Err(Error::new("its stack frame takes 1 GB or more"));
        }
        let red_zone = if is_leaf && !settings.avoids_red_zone { stack.red_zone.into() } else { 0 };
        let depth = pushed.max(depth - red_zone);
        let interval = settings.probe_interval.map_or(0, i64::from);
        let may_leave_unprobed = match () {
            // A loop that grows the stack counts its pages from the stack pointer.
            _ if context.legal.needs_frame_pointer => 0,
            _ if is_leaf => interval - red_zone,
            // The call touches the stack itself.
            _ if entered > 0 => interval - entered,
            _ => stack.unprobed_bytes.into(),
        };
        let saving = match saves.first() {
            None => depth,
            Some(_) if pushes => top,
            Some(save) if Texts(target).is_near(save.low, depth - save.depth) => depth,
            Some(_) => depth.min((pushed as u64).next_multiple_of(stack_align) as i64),
        };
        let pointer = pointer - i64::from(stack.frame_pointer_bias);
        Ok(Self {
            context,
            saves,
            pushes,
            entered,
            saving,
            depth,
            pointer,
            slots,
            spills,
            is_signed,
            may_leave_unprobed,
        })
    }

    /// The register and the offset that reach a place in the frame.
    pub fn address(&self, address: Address) -> (Reg, i64) {
        match address {
            Address::Arguments(ArgumentArea::Outgoing) => (self.context.target.stack.pointer, 0),
            Address::Slot(alloca) => self.reach(self.slots[&alloca]),
            _ => self.reach(0),
        }
    }

    pub fn spill(&self, offset: u32) -> (Reg, i64) {
        self.reach(self.spills + i64::from(offset))
    }

    fn reach(&self, offset: i64) -> (Reg, i64) {
        let stack = &self.context.target.stack;
        // Machines with a short reach have more of it upwards.
        match self.context.legal.needs_frame_pointer || self.context.has_frame_pointer && stack.scratch.is_none() {
            true => (stack.frame_pointer, offset + self.pointer),
            false => (stack.pointer, offset + self.depth),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.depth == self.entered && !self.is_signed
    }

    fn sets_pointer(&self, save: &Save) -> bool {
        self.context.has_frame_pointer && save.low == self.context.target.stack.frame_pointer
    }

    /// Moves the stack pointer between two depths. `tells` is whether the unwind table counts from it.
    fn adjust(&self, texts: &Texts<'_>, out: &mut String, from: i64, to: i64, tells: bool) {
        if from != to {
            let pointer = self.context.target.stack.pointer;
            texts.add(out, pointer, pointer, from - to);
            if tells {
                put!(out, "\t.cfi_def_cfa_offset {to}\n");
            }
        }
    }

    /// Like [`Self::adjust`], but never further than the probe interval below `touched`, the lowest depth accessed.
    fn grow(&self, texts: &Texts<'_>, out: &mut String, mut from: i64, to: i64, tells: bool, touched: &mut i64) {
        while let Some(interval) = self.context.legal.settings.probe_interval
            && to > *touched + i64::from(interval)
        {
            *touched += i64::from(interval);
            self.adjust(texts, out, std::mem::replace(&mut from, *touched), *touched, tells);
            self.probe(texts, out);
        }
        self.adjust(texts, out, from, to, tells);
    }

    /// Any store into the new space touches its page.
    fn probe(&self, texts: &Texts<'_>, out: &mut String) {
        let stack = &self.context.target.stack;
        texts.spill(out, stack.frame_pointer, (stack.pointer, 0));
    }

    pub fn prologue(&self, texts: &Texts<'_>, out: &mut String) {
        let (target, pushes) = (self.context.target, self.pushes);
        let (stack, mut depth, mut tells) = (&target.stack, self.saving, true);
        if self.is_signed {
            texts.plain(out, "sign_return_address");
        }
        let mut touched = self.entered - i64::from(stack.unprobed_bytes);
        self.grow(texts, out, self.entered, depth, tells, &mut touched);
        for save in &self.saves {
            if pushes {
                texts.stack(out, "push", save.low, save.high);
                depth = save.depth;
                if tells {
                    put!(out, "\t.cfi_def_cfa_offset {depth}\n");
                }
            } else {
                texts.spill(out, save.low, (stack.pointer, depth - save.depth));
            }
            touched = touched.max(save.depth);
            put!(out, "\t.cfi_offset {}, {}\n", self.dwarf(save.low), -save.depth);
            if let Some(high) = save.high {
                put!(
                    out,
                    "\t.cfi_offset {}, {}\n",
                    self.dwarf(high),
                    i64::from(target.preserved_bytes(high)) - save.depth
                );
            }
            if self.sets_pointer(save) {
                match depth - self.pointer {
                    0 => texts.copy(out, stack.pointer, stack.frame_pointer),
                    offset => texts.add(out, stack.frame_pointer, stack.pointer, offset),
                }
                put!(out, "\t.cfi_def_cfa {}, {}\n", self.dwarf(stack.frame_pointer), self.pointer);
                tells = false;
            }
        }
        self.grow(texts, out, depth, self.depth, tells, &mut touched);
        if self.context.legal.settings.probe_interval.is_some() && self.depth - touched > self.may_leave_unprobed {
            self.probe(texts, out);
        }
    }

    pub fn epilogue(&self, texts: &Texts<'_>, out: &mut String) {
        let (stack, pushes) = (&self.context.target.stack, self.pushes);
        let mut depth = self.saves.last().filter(|_| pushes).map_or(self.saving, |save| save.depth);
        let mut tells = !self.context.has_frame_pointer;
        if self.context.legal.needs_frame_pointer {
            texts.add(out, stack.pointer, stack.frame_pointer, self.pointer - depth);
        } else {
            self.adjust(texts, out, self.depth, depth, tells);
        }
        for (index, save) in self.saves.iter().enumerate().rev() {
            if pushes {
                texts.stack(out, "pop", save.low, save.high);
                depth = index.checked_sub(1).map_or(self.saving, |above| self.saves[above].depth);
            } else {
                texts.reload(out, (stack.pointer, depth - save.depth), save.low);
            }
            if pushes && tells || self.sets_pointer(save) {
                put!(out, "\t.cfi_def_cfa {}, {depth}\n", self.dwarf(stack.pointer));
                tells = true;
            }
            for register in [save.low].into_iter().chain(save.high) {
                put!(out, "\t.cfi_restore {}\n", self.dwarf(register));
            }
        }
        self.adjust(texts, out, depth, self.entered, tells);
        if self.is_signed {
            texts.plain(out, "authenticate_return_address");
        }
    }

    /// Assemblers take a register's name where the description gives no number.
    fn dwarf(&self, register: Reg) -> String {
        let register = &self.context.target.registers[register];
        register.dwarf.map_or_else(|| register.spellings[0].clone(), |number| number.to_string())
    }
}
