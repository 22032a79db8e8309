//! Replaces prologues, moves and stack slots by what can be printed, and adds the epilogues and the landing pads'
//! marks.

use super::texts::Texts;
use super::{Frame, wide};
use crate::codegen::context::Context;
use crate::codegen::mir::{Action, Arg, Cfi, Function, Inst, Location, Variant};
use crate::ir::Op;
use crate::rewrite::node::Address;
use crate::support::arena::Arena;
use crate::target::{Entry, Modifier, Part, Reach, Target};

pub(crate) fn expand(context: &Context<'_>, frame: &Frame<'_>, code: &mut Function) {
    let target = context.target;
    let mut is_landing = Arena::filled(false, code.blocks.len());
    code.layout.iter().flat_map(|&block| code.blocks[block].indirect_targets()).for_each(|to| is_landing[to] = true);
    // What the unwind table says so far, and whether it has been kept for after an epilogue.
    let (mut has_frame, mut is_remembered) = (false, false);
    let (mut texts, exits) = (Texts::new(target), wide::exits(context, code));
    if !context.legal.settings.omits_landing_pad {
        texts.plain("call_landing_pad");
    }
    for (index, &block) in code.layout.iter().enumerate() {
        let data = &mut code.blocks[block];
        if std::mem::take(&mut is_remembered) {
            texts.cfi(Cfi::RestoreState);
        }
        if std::mem::replace(&mut has_frame, data.has_frame.1) != data.has_frame.0 {
            restate(frame, &mut texts, data.has_frame.0);
        }
        if is_landing[block] {
            texts.plain("jump_landing_pad");
        }
        for id in std::mem::take(&mut data.insts) {
            let inst = &mut code.insts[id];
            if std::mem::take(&mut is_remembered) {
                texts.cfi(Cfi::RestoreState);
            }
            if exits.contains(&id) {
                texts.plain(wide::CLEAR);
            }
            let root = inst.described(target).and_then(|instruction| instruction.entry.pattern.root.op());
            if (inst.action == Action::Return || root == Some(Op::TailCall)) && has_frame && !frame.is_empty() {
                is_remembered = index + 1 < code.layout.len() || target.is_structured;
                if is_remembered {
                    texts.cfi(Cfi::RememberState);
                }
                frame.epilogue(&mut texts);
            }
            let popped = context.call(inst).map_or(0, |call| i64::from(call.popped_bytes));
            match (inst.action, root) {
                (Action::Return, _) => texts.move_stack_pointer(context.legal.popped_bytes.into()),
                (_, Some(Op::TailCall)) => texts.move_stack_pointer(popped),
                _ => {}
            }
            let stays = lower(context, frame, inst, &mut texts);
            let (source, returns_twice) = (inst.source, context.call(inst).is_some_and(|call| call.returns_twice));
            data.insts.extend(texts.insts.drain(..).map(|inst| code.insts.push(Inst { source, ..inst })));
            data.insts.extend(stays.then_some(id));
            if returns_twice {
                texts.plain("jump_landing_pad");
            }
            if root == Some(Op::Call) {
                texts.move_stack_pointer(-popped);
            }
        }
    }
}

/// The unwind table follows the layout and not the jumps, so a basic block may have to say that the frame is there, or
/// not.
fn restate(frame: &Frame<'_>, texts: &mut Texts<'_>, has_frame: bool) {
    let start = texts.insts.len();
    if has_frame {
        frame.prologue(texts)
    } else {
        frame.epilogue(texts)
    }
    texts.insts[start..].iter_mut().for_each(|inst| inst.variant = Variant::UnwindOnly);
}

/// Adds what has to come before an instruction, and says whether that stays.
fn lower(context: &Context<'_>, frame: &Frame<'_>, inst: &mut Inst, texts: &mut Texts<'_>) -> bool {
    match (inst.action, &inst.places[..]) {
        (Action::Prologue, _) => frame.prologue(texts),
        (Action::Move(text), &[Location::Register(from), Location::Register(to)]) => {
            texts.push(Some(text), &[from, to], None);
        }
        (Action::Move(text), &[Location::Register(register), Location::Spill(offset)])
        | (Action::Move(text), &[Location::Spill(offset), Location::Register(register)]) => {
            let (base, start) = frame.spill_area();
            texts.push(Some(text), &[register, register], Some((base, start + i64::from(offset))));
        }
        _ => {
            for arg in &mut inst.args {
                if let Arg::Address(address @ (Address::Slot(_) | Address::Arguments(_))) = *arg {
                    let (base, offset) = frame.address(address);
                    *arg = Arg::Frame(base, offset);
                }
            }
            let target = context.target;
            let entry = inst.described(target).filter(|_| target.stack.scratch.is_some()).map(|it| &it.entry);
            if let Some((field, addend, reach)) = entry.and_then(|entry| limited_slot(target, inst, entry, 0))
                && let Arg::Frame(base, offset) = inst.args[field]
            {
                let (base, offset) = texts.rebase((base, offset + addend), reach);
                inst.args[field] = Arg::Frame(base, offset - addend);
            }
            return true;
        }
    }
    false
}

/// The field of the stack slot that an entry with a reach refers to, and what its text adds. The entry's fields begin
/// at `start`.
fn limited_slot<'t>(
    target: &'t Target,
    inst: &Inst,
    entry: &'t Entry,
    start: usize,
) -> Option<(usize, i64, &'t Reach)> {
    entry.text.parts.iter().find_map(|part| {
        let &Part::Hole { name, plus, modifier: Modifier::None } = part else { return None };
        match *inst.args.get(start + name).filter(|_| name < entry.roles.len())? {
            Arg::Nested(inner, start) => limited_slot(target, inst, &target.alternatives[inner], start.into()),
            Arg::Frame(..) if !entry.reach.0.is_empty() => {
                Some((start + name, inst.addend(plus.map(|plus| start + plus)), &entry.reach))
            }
            _ => None,
        }
    })
}
