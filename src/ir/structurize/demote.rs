//! Moves to stack slots the values that rewiring would have to carry: phis, and what one loop hands to another.

use super::is_token;
use super::nest::{Nest, item_of};
use super::repair::{Use, cut_off_uses};
use crate::ir::{Access, Body, Constant, Inst, Opcode, Type, Value};
use crate::support::arena::Map;

struct Demotion<'a> {
    body: &'a mut Body,
    pointer: &'a Type,
    /// What is to go before each instruction, and after it.
    before: Map<Value, Vec<Value>>,
    after: Map<Value, Vec<Value>>,
    slots: Vec<Value>,
}

/// `pointer` is the type of an `alloca`. The blocks and edges stay as they are.
pub(super) fn demote(body: &mut Body, nest: &Nest, pointer: &Type) {
    let mut demotion = Demotion { body, pointer, before: Map::default(), after: Map::default(), slots: Vec::new() };
    // Each phi has a slot to itself, which is read only on arrival, so a store for an edge that is not taken is harmless.
    for phi in demotion.body.blocks.keys().flat_map(|block| demotion.body.phis(block)).collect::<Vec<_>>() {
        let slot = demotion.slot_for(phi);
        let Inst { args, blocks, .. } = std::mem::replace(demotion.body.inst_mut(phi), load(slot));
        for (arg, from) in args.into_iter().zip(blocks) {
            let store = demotion.store(arg, slot);
            demotion.before.entry(demotion.body.terminator(from)).or_default().push(store);
        }
    }
    demotion.insert();

    let loop_of = |block| nest.items[item_of(block)].outer;
    let leaves_loop = |home, block| loop_of(home).is_some() && loop_of(home) != loop_of(block);
    for ((value, _), uses) in cut_off_uses(demotion.body, leaves_loop) {
        let ty = demotion.body.ty(value).clone();
        if is_token(&ty) {
            continue;
        }
        let slot = demotion.slot_for(value);
        let store = demotion.store(value, slot);
        demotion.after.insert(value, vec![store]);
        for Use { user, index, .. } in uses {
            let loaded = demotion.body.create(ty.clone(), load(slot));
            demotion.body.inst_mut(user).args[index] = loaded;
            demotion.before.entry(user).or_default().push(loaded);
        }
    }
    demotion.insert();
}

fn load(slot: Value) -> Inst {
    Inst::new(Opcode::Load(Access::default()), [slot])
}

impl Demotion<'_> {
    fn slot_for(&mut self, value: Value) -> Value {
        let one = self.body.constant(Type::Int(32), Constant::Bits(1));
        let alloca = Inst::new(Opcode::Alloca { ty: self.body.ty(value).clone(), align: None }, [one]);
        let slot = self.body.create(self.pointer.clone(), alloca);
        self.slots.push(slot);
        slot
    }

    fn store(&mut self, value: Value, slot: Value) -> Value {
        self.body.create(Type::Void, Inst::new(Opcode::Store(Access::default()), [value, slot]))
    }

    /// Puts all that has been made in its place. The entry is the first block, and so gets the slots.
    fn insert(&mut self) {
        for block in self.body.blocks.values_mut() {
            for value in std::mem::replace(&mut block.insts, std::mem::take(&mut self.slots)) {
                block.insts.extend(self.before.remove(&value).unwrap_or_default());
                block.insts.push(value);
                block.insts.extend(self.after.remove(&value).unwrap_or_default());
            }
        }
    }
}
