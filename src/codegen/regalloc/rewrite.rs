//! Writes an allocation into the machine IR: each instruction gets its places, and each move becomes an instruction.

use super::{Allocated, Step};
use crate::codegen::context::Context;
use crate::codegen::mir::{Action, Arg, Function, Inst, InstId, Location, Pin, Variant};
use crate::ir::Reg;
use crate::rewrite::node::{Scalar, Ty};
use crate::support::arena::Arena;
use crate::target::{RegClassId, Target, TextId};

/// What prints nothing is dropped, unless it is a terminator or the frame has to know its registers.
pub(super) fn rewrite(context: &Context<'_>, Allocated { mut code, steps }: Allocated) -> Function {
    let target = context.target;
    let needs_saving = |inst: &Inst| {
        let registers =
            inst.args.iter().filter_map(|arg| if let Arg::Fixed(_, register) = arg { Some(register) } else { None });
        let mut registers = registers.chain(inst.extra_results.iter().map(|result| &result.1));
        registers.any(|register| {
            target.stack.callee_saved.contains(register)
                || target.stack.also_callee_saved.contains(register)
                || target.convention.withheld.contains_key(register)
        })
    };
    // What stands for a value of which nothing is known.
    let filling = |&bytes: &u32| Ty { scalar: Scalar::Int(8), lanes: bytes as u16 };
    let widest: Arena<RegClassId, Ty> = code.slot_bytes(target).values().map(filling).collect();
    // A value that is rematerialized has several steps.
    let mut is_used = Arena::filled(false, code.insts.len());
    for (block, steps) in steps.iter() {
        let (mut insts, mut rest) = (Vec::with_capacity(steps.len()), &steps[..]);
        while let Some(step) = rest.split_off_first() {
            let (id, places, variant) = match *step {
                Step::Move { from, to, value, reg_class } => {
                    match rest.first().and_then(|next| untied(target, &code, from, to, next)) {
                        Some((id, places)) => {
                            rest = &rest[1..];
                            (id, places, Variant::Untied)
                        }
                        None => {
                            let moved = value.map(|value| &code.insts[value]);
                            let ty = moved.map_or(widest[reg_class], |moved| moved.ty);
                            let action = Action::Move(move_text(target, moved, ty, from, to));
                            let places = smallvec::smallvec![from, to];
                            insts.push(code.insts.push(Inst { places, ty, ..Inst::new(action, Pin::Skeleton(block)) }));
                            continue;
                        }
                    }
                }
                Step::Inst(id, ref places) => (id, places.clone(), Variant::Plain),
            };
            let inst = &code.insts[id];
            let is_silent = match context.assembly(inst) {
                Some(assembly) => assembly.fragments.is_empty() && !needs_saving(inst),
                None => inst.template(target).is_none(),
            };
            if is_silent && !rest.is_empty() {
                continue;
            }
            let id = if std::mem::replace(&mut is_used[id], true) { code.insts.push(inst.clone()) } else { id };
            let inst = &mut code.insts[id];
            (inst.places, inst.variant) = (places, variant);
            if inst.action == Action::Jump {
                inst.args.clear();
            }
            insts.push(id);
        }
        code.blocks[block].phis.clear();
        code.blocks[block].insts = insts;
    }
    code
}

/// A copy and the instruction that overwrites it as one instruction, if there is such a one.
fn untied(
    target: &Target,
    code: &Function,
    from: Location,
    to: Location,
    next: &Step,
) -> Option<(InstId, smallvec::SmallVec<[Location; 4]>)> {
    let Step::Inst(id, places) = next else { return None };
    let args = code.insts[*id].args.iter().filter_map(Arg::register).count();
    code.insts[*id]
        .described(target)?
        .untied
        .as_ref()
        .filter(|_| places[args] == to && !code.producers.contains(id))?;
    let mut places = places.clone();
    places[..args].iter_mut().filter(|place| **place == to).for_each(|place| *place = from);
    places.iter().all(|place| place.register().is_some()).then_some((*id, places))
}

/// Only the bits that the value has need to move, and its form may have a shorter move of its own.
fn move_text(target: &Target, value: Option<&Inst>, ty: Ty, from: Location, to: Location) -> TextId {
    let bits = value.filter(|inst| !inst.is_extended).map(|inst| inst.ty.total_bits());
    let narrowest = |kinds: [&str; 3], register: Reg| {
        if ty.total_bits() > 8 * target.reg_classes[target.registers[register].reg_class].bytes && ty.is_vector() {
            let wide = target.text_for(&format!("{}{}", kinds[2], ty.total_bits()), register);
            return wide.expect("vectors that are wider than their bank come with their moves");
        }
        let fitting = [32, 64].map(|width| bits.is_some_and(|bits| bits <= width)).into_iter().chain([true]);
        let mut kinds = kinds.into_iter().zip(fitting).filter(|&(_, fits)| fits);
        kinds.find_map(|(kind, _)| target.text_for(kind, register)).expect("a register class has its three moves")
    };
    match (from, to) {
        (Location::Register(_), Location::Register(to)) => {
            let form = value.filter(|_| bits.is_none()).and_then(|inst| inst.described(target)?.result);
            let own = form.and_then(|form| target.text(&["move_", &target.forms[form].name].concat()));
            own.unwrap_or_else(|| narrowest(["move32", "move64", "move"], to))
        }
        (Location::Register(from), _) => narrowest(["spill32", "spill64", "spill"], from),
        (_, Location::Register(to)) => narrowest(["reload32", "reload64", "reload"], to),
        _ => unreachable!("one end of a move is a register"),
    }
}
