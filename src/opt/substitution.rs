//! Replaces values by others in time that is linear in the body, with no use lists.

use crate::ir::cfg::Cfg;
use crate::ir::{Block, Body, Value};
use crate::support::arena::Key;

/// The values that have been replaced. Users learn of it when they are visited, or at the end.
#[derive(Default)]
pub(crate) struct Substitution(Vec<Option<Value>>);

impl Substitution {
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.get(new);
        if old != new {
            self.0.resize(self.0.len().max(old.index() + 1), None);
            self.0[old.index()] = Some(new);
        }
    }

    pub fn get(&self, mut value: Value) -> Value {
        while let Some(&Some(new)) = self.0.get(value.index()) {
            value = new;
        }
        value
    }

    pub fn update(&self, body: &mut Body, user: Value) {
        body.inst_mut(user).args.iter_mut().for_each(|arg| *arg = self.get(*arg));
    }

    /// Updates every instruction. Returns whether anything was replaced.
    pub fn finish(self, body: &mut Body) -> bool {
        for block in body.blocks.keys().filter(|_| !self.0.is_empty()) {
            (0..body.blocks[block].insts.len()).for_each(|index| self.update(body, body.blocks[block].insts[index]));
        }
        !self.0.is_empty()
    }
}

/// The reachable blocks, each right before the ones that it dominates.
pub(crate) fn dominator_order(cfg: &Cfg) -> Vec<Block> {
    let mut order = cfg.order.clone();
    cfg.order.iter().for_each(|&block| order[cfg.preorder(block) as usize] = block);
    order
}
