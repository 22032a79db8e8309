//! What the worklist engine needs of selection: which operations it may make, and the largest tiles for its result.

use smallvec::SmallVec;

use super::Selection;
use super::candidates::{Candidate, Subject};
use crate::arena::Arena;
use crate::extract::{self, Extraction, Infeasible, Need, Size};
use crate::ir::Op;
use crate::legalize::Machine;
use crate::target::Target;
use crate::term::{Id, Kind, Node, Terms, Ty};
use crate::watch::Offers;

/// The cost of the target's cheapest instruction for an operation, if it selects that whatever the operands are.
pub(crate) fn price(target: &Target, node: &Node, last: Ty) -> Option<u64> {
    let Kind::Op(op) = node.kind else { return None };
    let is_held = |ty: Ty| ty.lanes == 0 && target.bank_for(ty.scalar).is_some();
    let is_rotation = matches!(op, Op::FShl | Op::FShr) && node.args[0] == node.args[1];
    let is_legal = is_held(node.ty)
        && is_held(last)
        && (matches!(op, Op::Trunc | Op::ZExt | Op::SExt | Op::Load | Op::Freeze)
            || is_rotation && target.rotates(op, &node.ty.to_type())
            || target.selects(op, &node.ty.to_type(), Some(&last.to_type())));
    let costs = target.rooted_at(Some(op), node.ty.scalar).iter().map(|&id| target.instructions[id].entry.cost);
    is_legal.then(|| 1 + costs.map(|cost| (cost * 100.0) as u64).min().unwrap_or_default())
}

/// No pattern is this large, so a walk that gets so far has left its tile.
const MOST_NODES: u32 = 64;

/// What a tile covers below its root.
#[derive(Default)]
struct Covered {
    nodes: u32,
    /// Some of it has to be computed anyway, or runs less often than the tile.
    is_repeated: bool,
    repeats_load: bool,
}

impl Selection<'_> {
    /// Covers a graph that has one node in each class, with the largest tile that is worth having at each.
    pub fn largest_first(&self) -> Result<Extraction, Infeasible> {
        let uses = self.flow.use_counts(&self.context.legal.body, &self.context.cfg);
        let sizes: Arena<Need, SmallVec<[Size; 4]>> =
            self.candidates.needs.keys().map(|need| self.sizes(need, &uses)).collect();
        extract::largest_first(self.problem(), &sizes)
    }

    fn sizes(&self, need: Need, uses: &[u32]) -> SmallVec<[Size; 4]> {
        let (info, choices) = (&self.candidates.needs[need], &self.problem().needs[need]);
        let class_of = |need: Need| match self.candidates.needs[need].subject {
            Subject::Class((class, _)) => Some(class),
            Subject::Effect(_) => None,
        };
        let root = match info.subject {
            Subject::Class((class, _)) => &self.flow.graph.nodes(class)[0],
            Subject::Effect(value) => &self.skeleton.nodes[&value],
        };
        let cost = |candidate: &Candidate| if let Candidate::Tile(_, tile, _) = candidate { tile.cost } else { 0.0 };
        let frequency = self.context.frequency(info.home);
        let walk = |(choice, candidate): (&extract::Choice, &Candidate)| {
            let converted = choice.operands.iter().copied().find(|&operand| class_of(operand) == class_of(need));
            match (candidate, converted) {
                (Candidate::Same, _) => Err(choice.operands[0]),
                (_, Some(operand)) => Err(operand),
                _ => {
                    let is_operand = |class| choice.operands.iter().any(|&operand| class_of(operand) == Some(class));
                    Ok((self.covered(root, is_operand, uses, frequency), cost(candidate)))
                }
            }
        };
        let tiles: SmallVec<[_; 8]> = choices.iter().zip(&info.candidates).map(walk).collect();
        let plain = tiles.iter().flatten().filter(|(covered, _)| !covered.is_repeated);
        let usual = plain.min_by(|a, b| b.0.nodes.cmp(&a.0.nodes).then(a.1.total_cmp(&b.1))).map(|&(_, cost)| cost);
        let size = |tile: &Result<(Covered, f32), Need>| match tile {
            &Err(operand) => Size::Of(operand),
            // Work that is done anyway is folded in only where that is free, as in an address.
            Ok((covered, cost))
                if covered.repeats_load || usual.is_some_and(|usual| covered.is_repeated && *cost > usual) =>
            {
                Size::Nodes(0)
            }
            Ok((covered, _)) => Size::Nodes(1 + covered.nodes),
        };
        tiles.iter().map(size).collect()
    }

    /// Walks from a tile's root to its operands. `frequency` is how often the tile runs.
    fn covered(&self, root: &Node, is_operand: impl Fn(Id) -> bool, uses: &[u32], frequency: f32) -> Covered {
        let mut covered = Covered::default();
        let mut inner = SmallVec::<[(Id, u32); 8]>::new();
        let mut pending: SmallVec<[Id; 8]> = root.args.iter().copied().collect();
        while let Some(class) = pending.pop().filter(|_| covered.nodes < MOST_NODES) {
            if let Some((_, count)) = inner.iter_mut().find(|(known, _)| *known == class) {
                *count += 1;
            } else if !is_operand(class) {
                covered.nodes += 1;
                let node = &self.flow.graph.nodes(class)[0];
                if matches!(node.kind, Kind::Op(_)) {
                    inner.push((class, 1));
                    pending.extend_from_slice(&node.args);
                }
            }
        }
        let mut repeated = SmallVec::<[Id; 8]>::new();
        for &(class, count) in &inner {
            let origins = &self.usage[usize::from(class)].origins;
            let is_rarer = matches!(origins[..], [(origin, _)] if self.context.frequency(origin) * 2.0 < frequency);
            if is_rarer || uses[usize::from(class)] > count || repeated.contains(&class) {
                let node = &self.flow.graph.nodes(class)[0];
                repeated.extend_from_slice(&node.args);
                covered.is_repeated = true;
                covered.repeats_load |= node.kind == Kind::Op(Op::Load);
            }
        }
        covered
    }
}
