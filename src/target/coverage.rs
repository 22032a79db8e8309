//! Which operations a target can select whatever their operands are.

use super::{Entry, Role, Target};
use crate::ir::{Flags, Op, Signature};
use crate::rewrite::node::{Forest, Kind, Node, Repertoire, Scalar, Terms, Ty};
use crate::rewrite::rules::{Match, Site};

impl Target {
    pub(super) fn find_repertoire(&self) -> Repertoire {
        let held: Vec<Ty> = self.reg_classes.values().flat_map(|reg_class| reg_class.holds.clone()).collect();
        let word = Ty::scalar(Scalar::Int(self.layout.pointer_bits(0) as u8));
        let mut repertoire =
            Repertoire { held: held.clone(), vectors: self.vector_types().collect(), ..Repertoire::default() };
        for &(op, result) in self.by_root.keys().filter(|key| !key.1.is_vector()) {
            let Some(op) = op else { continue };
            for &last in &held {
                let mut types = vec![last; op.arity()];
                match op.signature() {
                    Signature::Same(..) | Signature::Select if last != result => continue,
                    Signature::Select => types[0] = Ty { scalar: Scalar::BOOL, ..result },
                    Signature::Free(2..) => types[0] = word,
                    _ => {}
                }
                let operands: Vec<usize> = (1..=op.arity()).collect();
                if self.covers(op, result, &types, &operands) {
                    repertoire.selects.extend([(op, result, Some(last)), (op, result, None)]);
                }
                if matches!(op, Op::FShl | Op::FShr) && self.covers(op, result, &types, &[1, 1, 3]) {
                    repertoire.rotates.insert((op, result));
                }
            }
        }
        repertoire
    }

    /// Tries the patterns on one node whose `operands` are values of these `types`, of which nothing else is known.
    fn covers(&self, op: Op, result: Ty, types: &[Ty], operands: &[usize]) -> bool {
        let mut probe = Forest::default();
        for &ty in [&result].into_iter().chain(types) {
            probe.add(Node::new(Kind::Leaf, ty));
        }
        let node = Node::op(op, Flags::empty(), result, operands.iter().map(|&operand| operand.into()));
        let site = Site::new(0.into(), &node);
        self.rooted_at(Some(op), result).iter().filter(|&&id| self.instructions[id].widest.is_none()).any(|&id| {
            let entry = &self.instructions[id].entry;
            let mut matches = false;
            entry.pattern.search_node(&probe, &site, &mut u64::MAX.clone(), &mut |found| {
                // Only a global is ever thread-local.
                matches |= op == Op::ThreadLocal || self.takes_operands(entry, found, &probe);
            });
            matches
        })
    }

    fn takes_operands(&self, entry: &Entry, found: &Match, probe: &Forest) -> bool {
        entry.roles.iter().enumerate().all(|(var, &role)| match role {
            Role::Form(_) => true,
            Role::Operand(operand) => self.operands[operand].alternatives.iter().any(|&alternative| {
                let (inner, class, mut matches) =
                    (&self.alternatives[alternative], entry.pattern.class_of(var, found), false);
                inner.pattern.search_class(probe, class, &mut u64::MAX.clone(), &mut |found| {
                    matches |= self.takes_operands(inner, found, probe);
                });
                matches
            }),
            Role::Constant | Role::Address(_) => false,
        })
    }
}
