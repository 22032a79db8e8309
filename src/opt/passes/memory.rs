//! Removes loads whose value is known, stores that change nothing, and stores that are overwritten unread.

use super::intrinsics::first_access;
use crate::ir::cfg::Cfg;
use crate::ir::{Block, Body, Constant, Inst, Op, Opcode, Type, Value};
use crate::opt::context::{Context, is_plain};
use crate::opt::metadata;
use crate::opt::substitution::Substitution;
use crate::rewrite::analysis::alias::{Aliases, Location, size_of};
use crate::rewrite::analysis::memory::{Content, Contents, MOST_LOCATIONS, Memory, Writes};
use crate::rewrite::node::{Scalar, Ty};
use crate::support::arena::Set;

pub(super) fn forward(context: Context<'_>, body: &mut Body, cfg: &Cfg) {
    let aliases = Aliases::new(context.module, body);
    let mut pass = Pass { context, aliases, substitution: Substitution::default(), removed: Set::default() };
    let mut memory = Memory::new(body, cfg, |inst| pass.writes(body, inst));
    for &block in &cfg.order {
        let mut contents = memory.enter(block);
        pass.block(body, block, &mut contents);
        memory.leave(block, contents);
    }
    if !pass.removed.is_empty() {
        body.blocks.values_mut().for_each(|block| block.insts.retain(|value| !pass.removed.contains(value)));
        pass.substitution.finish(body);
    }
}

struct Pass<'a> {
    context: Context<'a>,
    aliases: Aliases<'a>,
    substitution: Substitution,
    removed: Set<Value>,
}

impl Pass<'_> {
    fn accessed(&self, body: &Body, pointer: Value, value: Value) -> Location {
        self.aliases.location(body, pointer, size_of(&self.context.module.layout, body.ty(value)))
    }

    fn writes(&self, body: &Body, inst: &Inst) -> Option<Writes> {
        let effects = Some(self.context.effects(body, inst)).filter(|effects| effects.writes)?;
        let mut writes = Writes { all_shared: !effects.through_arguments, ..Writes::default() };
        let args = match (&inst.opcode, self.context.module.intrinsic(body, inst)) {
            (Opcode::Store(_), _) => {
                writes.locations.push(self.accessed(body, inst.args[1], inst.args[0]));
                &[]
            }
            (_, Some("memcpy" | "memmove" | "memset")) => &inst.args[1..2],
            (Opcode::Call(_), _) => &inst.args[1..],
            _ => &inst.args[..],
        };
        for &arg in args {
            match body.ty(arg) {
                Type::Ptr(_) => writes.locations.push(self.aliases.location(body, arg, None)),
                ty => writes.all_shared |= matches!(ty.scalar(), Type::Ptr(_)),
            }
        }
        // What is written after the first return of `setjmp` is there at the second.
        writes.all_private = self.context.returns_twice(body, inst);
        Some(writes)
    }

    fn block(&mut self, body: &mut Body, block: Block, contents: &mut Contents) {
        // The stores that nothing has had a chance to read.
        let mut unread: Vec<(Location, Value)> = Vec::new();
        for index in 0..body.blocks[block].insts.len() {
            let value = body.blocks[block].insts[index];
            self.substitution.update(body, value);
            if let Some(store) = self.copy_as_store(body, body.inst(value), contents) {
                *body.inst_mut(value) = store;
            }
            let inst = body.inst(value);
            match &inst.opcode {
                Opcode::Load(access) if is_plain(access) => {
                    let location = self.accessed(body, inst.args[0], value);
                    if !self.reuse(body, value, location, contents) {
                        unread.retain(|(written, _)| !written.may_overlap(&location));
                        contents.load(location, value);
                    }
                }
                Opcode::Store(access) if is_plain(access) => {
                    let (stored, location) = (inst.args[0], self.accessed(body, inst.args[1], inst.args[0]));
                    if contents.at(location).any(|content| content.value == stored) {
                        self.removed.insert(value);
                        continue;
                    }
                    self.removed
                        .extend(unread.extract_if(.., |(written, _)| location.covers(written)).map(|dead| dead.1));
                    unread.push((location, value));
                    contents.store(location, stored);
                }
                _ => {
                    let effects = self.context.effects(body, inst);
                    if effects.reads || effects.must_run {
                        unread.clear();
                    }
                    if let Some(writes) = effects.writes.then(|| self.writes(body, inst)).flatten() {
                        contents.clobber(&writes);
                    }
                }
            }
            unread.drain(..unread.len().saturating_sub(MOST_LOCATIONS));
        }
    }

    /// The store that does what a `memcpy` does whose source is just the bytes of one stored value.
    fn copy_as_store(&self, body: &Body, inst: &Inst, contents: &Contents) -> Option<Inst> {
        let Opcode::Call(site) = &inst.opcode else { return None };
        let (module, [_, to, from, length, volatile]) =
            (self.context.module, <[Value; 5]>::try_from(&inst.args[..]).ok()?);
        let is_copy = matches!(module.intrinsic(body, inst), Some("memcpy" | "memmove"));
        let (true, Some(&Constant::Bits(length)), Some(Constant::Bits(0))) =
            (is_copy, body.as_constant(length), body.as_constant(volatile))
        else {
            return None;
        };
        let source = self.aliases.location(body, from, Some(length.try_into().ok()?));
        let is_whole = |content: &&Content| {
            let ty = body.ty(content.value);
            !content.is_loaded
                && Ty::of(ty).scalar != Scalar::Opaque
                && u128::from(module.layout.bits(ty)) == 8 * length
        };
        let store = Inst::new(Opcode::Store(first_access(site)), [contents.at(source).find(is_whole)?.value, to]);
        Some(Inst { metadata: inst.metadata.location(), ..store })
    }

    /// Replaces a load by the value that its memory is known to hold. Returns whether there is one.
    fn reuse(&mut self, body: &mut Body, load: Value, at: Location, contents: &Contents) -> bool {
        let ty = body.ty(load).clone();
        let converts = |content: &Content| {
            let (from, layout) = (body.ty(content.value), &self.context.module.layout);
            let is_data = |ty| matches!(Ty::of(ty).scalar, Scalar::Int(_) | Scalar::Float(_));
            // A load spreads poison over each of its lanes, so it cannot stand for one with narrower lanes.
            let keeps_poison_apart = || layout.bits(ty.scalar()).is_multiple_of(layout.bits(from.scalar()));
            is_data(from)
                && is_data(&ty)
                && layout.bits(from) == layout.bits(&ty)
                && (!content.is_loaded || keeps_poison_apart() || body.inst(content.value).metadata.has("noundef"))
        };
        let fits = |content: &&Content| *body.ty(content.value) == ty || converts(content);
        let Some(&Content { value: known, is_loaded, .. }) = contents.at(at).find(fits) else { return false };
        if is_loaded {
            body.inst_mut(known).metadata = metadata::merged(self.context.module, body.inst(known), body.inst(load));
        }
        if *body.ty(known) == ty {
            self.substitution.replace(load, known);
            self.removed.insert(load);
        } else {
            let metadata = body.inst(load).metadata.location();
            *body.inst_mut(load) = Inst { metadata, ..Inst::new(Opcode::Op(Op::BitCast), [known]) };
        }
        true
    }
}
