//! Finds the instructions, and the alternatives of an operand, that may match at an e-node or at an e-class.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use super::{AlternativeId, Entry, Instruction, InstructionId, OperandId, Role, Target};
use crate::ir::{Effect, Op};
use crate::rewrite::node::summary::{ADDRESS, CONSTANT, HEADS, Kinds};
use crate::rewrite::node::{Id, Kind, Node, Terms, Ty};
use crate::rewrite::rules::{Filter, Index};
use crate::support::arena::{Arena, Map};

/// An e-node, for the patterns that have its operation at their root, or an e-class, for those that have none.
#[derive(Clone, Copy)]
pub(crate) enum Root<'a> {
    Node(&'a Node),
    Class(Id),
}

impl Root<'_> {
    fn op(self) -> Option<Op> {
        if let Self::Node(&Node { kind: Kind::Op(op), .. }) = self { Some(op) } else { None }
    }

    fn among<T: Copy + Ord>(
        self,
        index: Option<&Index<T>>,
        graph: &impl Terms,
        filter: impl Fn(T) -> Filter,
    ) -> SmallVec<[T; 16]> {
        match (index, self) {
            (Some(index), Self::Node(node)) if self.op().is_some() => index.at_node(graph, node, filter),
            (Some(index), Self::Class(class)) => index.at_class(graph, class, filter),
            _ => SmallVec::new(),
        }
    }
}

impl Target {
    pub(super) fn index(&mut self) {
        let loads = self.instructions.values().filter(|it| it.entry.pattern.root.op() == Some(Op::Load));
        let modes = loads.flat_map(|load| &load.entry.roles).flat_map(|role| match *role {
            Role::Operand(operand) => &self.operands[operand].alternatives[..],
            _ => &[],
        });
        self.has_indexed_addresses = modes.map(|&mode| &self.alternatives[mode].pattern.root).any(|root| {
            root.op() == Some(Op::Add) && root.args().iter().all(|arg| arg.var().is_some() && !arg.is_constant)
        });
        self.has_extending_loads = self.instructions.values().any(|Instruction { entry, widest, .. }| {
            widest.is_some()
                && entry.pattern.root.op() == Some(Op::ZExt)
                && matches!(entry.roles[..], [Role::Operand(_)])
        });
        for operand in self.operands.keys() {
            for id in self.operands[operand].alternatives.clone() {
                let entry = &self.alternatives[id];
                self.alternatives_by_root.entry((operand, entry.pattern.root.op())).or_default().push(id);
                match (entry.sole_role(), self.operands[operand].register) {
                    (Some(Role::Form(form)), None) => self.operands[operand].register = Some(form),
                    _ => self.operands[operand].others |= self.heads(entry),
                }
            }
        }
        let mut by_text = Map::<_, Vec<InstructionId>>::default();
        for (id, instruction) in self.instructions.iter().filter(|(_, it)| it.writes != 0 && !it.calls) {
            by_text.entry(&instruction.entry.text).or_default().push(id);
        }
        for twins in by_text.into_values().filter(|twins| twins.len() > 1).collect::<Vec<_>>() {
            let is_special = |target: &Self, id| target.fixes_result(&target.instructions[id]);
            for &id in &twins {
                let others = twins.iter().filter(|&&other| is_special(self, id) || is_special(self, other));
                let roots = others.fold(0, |roots, &other| roots | self.heads(&self.instructions[other].entry));
                (self.instructions[id].twins, self.instructions[id].twin_roots) = (Some(twins[0]), roots);
            }
        }
        let scalars = self.reg_classes.values().flat_map(|reg_class| &reg_class.holds).copied();
        let may_leave = |op: Op| {
            matches!(op, Op::ExtractElement | Op::BitCast | Op::Intrinsic | Op::Also)
                || op.effect() == Effect::Ordered
                || op.reduces_with().is_some()
        };
        let leaves_vectors: Arena<InstructionId, bool> =
            self.instructions.values().map(|it| it.widest.is_some() && it.entry.pattern.root.has(may_leave)).collect();
        for ty in scalars.chain([Ty::OPAQUE]).chain(self.vector_types()).collect::<Vec<_>>() {
            for (id, instruction) in self.instructions.iter() {
                let pattern = &instruction.entry.pattern;
                let fits = |widest: &RangeInclusive<u32>| {
                    ty.total_bits() <= *widest.end() && instruction.result.is_some_and(|form| self.holds(form, ty))
                };
                if pattern.scalars[pattern.root.ty.scalar].admits(ty.scalar)
                    && instruction.widest.as_ref().map_or(!ty.is_vector(), |widest| {
                        if ty.is_vector() { fits(widest) } else { leaves_vectors[id] }
                    })
                {
                    self.by_root.entry((pattern.root.op(), ty)).or_default().push(id);
                }
            }
        }
    }

    pub(crate) fn rooted_at(&self, op: Option<Op>, result: Ty) -> &[InstructionId] {
        self.by_root.get(&(op, result)).map_or(&[], Index::entries)
    }

    pub(crate) fn instructions_at(&self, graph: &impl Terms, root: Root<'_>) -> SmallVec<[InstructionId; 16]> {
        let ty = match root {
            Root::Node(node) => node.ty,
            Root::Class(class) => graph.facts(class).ty,
        };
        root.among(self.by_root.get(&(root.op(), ty)), graph, |id| self.filter(&self.instructions[id].entry))
    }

    pub(crate) fn alternatives_at(
        &self,
        operand: OperandId,
        graph: &impl Terms,
        root: Root<'_>,
    ) -> SmallVec<[AlternativeId; 16]> {
        root.among(self.alternatives_by_root.get(&(operand, root.op())), graph, |id| {
            self.filter(&self.alternatives[id])
        })
    }

    fn filter(&self, entry: &Entry) -> Filter {
        Filter::new(&entry.pattern, |var| self.admitted(entry.roles[var]))
    }

    /// The kinds of e-node that a variable in this role can stand for.
    fn admitted(&self, role: Role) -> Kinds {
        match role {
            Role::Form(_) => HEADS,
            Role::Constant => CONSTANT,
            Role::Address(_) => ADDRESS,
            Role::Operand(operand) => self.operands[operand].register.map_or(self.operands[operand].others, |_| HEADS),
        }
    }

    fn heads(&self, entry: &Entry) -> Kinds {
        Filter::heads(&entry.pattern.root, |var| self.admitted(entry.roles[var]))
    }
}
