//! Where everything in the stack frame is.
//!
//! From high addresses to low it has what the call pushed, any arguments that the body homes, the saved registers, the
//! stack protector's canary and the arrays that it guards, the other `alloca`s from the largest to the smallest, the
//! spills, and the outgoing arguments. A depth counts down from the canonical frame address, which is the stack pointer
//! before the call.

use crate::codegen::context::Context;
use crate::codegen::legalize::layout_of;
use crate::codegen::mir::{Arg, Function};
use crate::ir::{ArgumentArea, Opcode, Reg, Value};
use crate::rewrite::node::Address;
use crate::support::arena::Map;
use crate::support::diagnostic::{Error, Result};
use crate::target::Target;

pub(crate) struct Frame<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) saves: Vec<Save>,
    /// Registers are pushed, and not stored into space that was made for them all.
    pub(super) pushes: bool,
    /// The depths of the stack pointer on entry, while the registers are saved, and in the body.
    pub(super) entered: i64,
    pub(super) saving: i64,
    pub(super) depth: i64,
    /// The depth that the frame pointer points at.
    pub(super) pointer: i64,
    /// These count up from the canonical frame address.
    pub(super) slots: Map<Value, i64>,
    pub(super) spills: i64,
    /// The return address is signed for as long as the frame stands.
    pub(super) is_signed: bool,
    /// How many bytes above the stack pointer the prologue may leave untouched, if it probes.
    pub(super) may_leave_unprobed: i64,
}

/// One register or two that the prologue saves at once.
#[derive(Clone, Copy)]
pub(super) struct Save {
    pub(super) low: Reg,
    pub(super) high: Option<Reg>,
    pub(super) depth: i64,
}

/// Whether the description has the texts `push` and `pop`, with this suffix, for the register's class.
fn can_push(target: &Target, suffix: &str, register: Reg) -> bool {
    ["push", "pop"].iter().all(|kind| target.text_for(&[kind, suffix].concat(), register).is_some())
}

/// Whether a spill at this offset has its shortest encoding.
fn is_near(target: &Target, register: Reg, offset: i64) -> bool {
    let shortest = target.text_for("spill", register).and_then(|spill| target.texts[spill][0].1.0.first());
    shortest.is_none_or(|range| range.holds(offset))
}

/// Gives each register a place below `depth`, in pairs where one instruction pushes two.
fn saves(target: &Target, mut registers: &[Reg], mut depth: i64, pushes: bool) -> Vec<Save> {
    let mut saves = Vec::new();
    while let Some(&first) = registers.split_off_first() {
        // The frame pointer is set where it is saved, so it has to be the lower of a pair.
        let pairs = pushes && first != target.stack.frame_pointer && can_push(target, "_pair", first);
        let second = registers.first().copied();
        let second =
            second.filter(|&next| pairs && target.registers[next].reg_class == target.registers[first].reg_class);
        registers = &registers[usize::from(second.is_some())..];
        depth +=
            i64::from((target.callee_saved_bytes(first) << u32::from(second.is_some())).max(target.stack.push_bytes));
        saves.push(Save { low: second.unwrap_or(first), high: second.and(Some(first)), depth });
    }
    saves
}

impl<'a> Frame<'a> {
    pub fn new(context: &'a Context<'a>, code: &Function) -> Result<Self> {
        let (target, stack, body) = (context.target, &context.target.stack, &context.legal.body);
        let (mut saved, mut allocas, mut calls) = (Vec::new(), Vec::new(), false);
        for inst in code.blocks.values().flat_map(|block| &block.insts).map(|&id| &code.insts[id]) {
            let instruction = inst.described(target);
            saved.extend(inst.places.iter().filter_map(|place| place.register()));
            saved.extend(instruction.iter().flat_map(|instruction| &instruction.clobbers));
            saved.extend(inst.extra_results.iter().map(|result| result.1));
            calls |= instruction.is_some_and(|instruction| instruction.calls);
            allocas.extend(inst.args.iter().filter_map(|arg| match arg {
                Arg::Address(Address::Slot(alloca)) => Some(*alloca),
                _ => None,
            }));
        }
        let settings = &context.legal.settings;
        let is_usable = |register: &&Reg| !target.convention.withheld.contains_key(*register);
        if context.legal.saves_all {
            saved.extend(
                stack
                    .callee_saved
                    .iter()
                    .filter(is_usable)
                    .filter(|&&it| it != stack.frame_pointer || !settings.reserves_frame_pointer),
            );
        }
        let pointer = context.has_frame_pointer.then_some(stack.frame_pointer);
        if let Some((register, reason)) =
            saved.iter().chain(&pointer).find_map(|it| target.convention.withheld.get_key_value(it))
        {
            return Err(Error::new(format!("it needs {}, which {reason} reserves", target.registers[*register].name)));
        }
        if settings.is_naked {
            if calls || !allocas.is_empty() || code.spill_bytes > 0 {
                return Err(Error::new("a naked function that needs a stack frame is not supported"));
            }
            saved.clear();
        }
        let is_leaf = !calls && !context.legal.needs_frame_pointer;
        let link = stack.link.filter(|_| calls || context.has_frame_pointer);
        let is_signed = (link.is_some() || settings.signs_leaves) && target.text("sign_return_address").is_some();
        let is_free = |register: &Reg| Some(*register) != pointer;
        let others = stack.callee_saved.iter().copied().filter(|register| saved.contains(register)).filter(is_free);
        // Any callee may change these, and any text the scratch register.
        let is_changed = |register: &&Reg| calls || saved.contains(register) || stack.scratch == Some(**register);
        let more = stack.also_callee_saved.iter().filter(is_usable).filter(is_changed).copied();
        let others =
            others.chain(more.filter(|register| !context.legal.results.contains(register) && !settings.is_naked));
        let saved: Vec<Reg> = link.into_iter().chain(pointer).chain(others).collect();
        let entered = i64::from(stack.return_address_bytes);
        let top = entered + i64::from(context.legal.homed_bytes);
        let pushes = !saved.is_empty() && saved.iter().all(|&register| can_push(target, "", register));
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
        let widest = target
            .reg_classes
            .values()
            .map(|reg_class| reg_class.bytes)
            .filter(|&bytes| bytes <= code.spill_bytes)
            .max();
        let spills = take(code.spill_bytes.into(), stack_align.min(widest.unwrap_or(1).into()));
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
            Some(save) if is_near(target, save.low, depth - save.depth) => depth,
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

    pub fn spill_area(&self) -> (Reg, i64) {
        self.reach(self.spills)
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
}
