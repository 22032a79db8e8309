//! Largest-first tiling, and which operations the worklist engine may make.

use smallvec::SmallVec;

use super::Selection;
use super::candidates::{Candidate, Subject};
use super::tiles::Tile;
use crate::driver::observer::CandidateView;
use crate::ir::Op;
use crate::rewrite::extract::{self, Extraction, Need, Size};
use crate::rewrite::node::{Id, Kind, Node, Terms};
use crate::support::arena::Arena;
use crate::target::{Effort, Probe, Target};

/// How many times as often an operation is taken to run for each loop that it cannot leave, and the most such loops.
const TRIPS: u64 = 8;
const DEEPEST: u32 = 4;
/// An induction variable's price, in hundredths of its increment's. Where an address can be the sum of two registers, it
/// costs more than such a sum. Elsewhere it costs less, since the index may go once all addresses have variables.
const WITH_INDEXING: u64 = 110;
const WITHOUT_INDEXING: u64 = 70;

/// The cost of the target's cheapest instruction for an operation, if it selects that whatever the operands are.
pub(crate) fn price(target: &Target, graph: &impl Terms, node: &Node) -> Option<u64> {
    let setting = graph.setting();
    let Kind::Op(op) = node.kind else { return None };
    let depth = setting.depth(setting.earliest(node, node.args.iter().map(|&arg| graph.earliest(arg))));
    let trips = TRIPS.pow(depth.min(DEEPEST));
    if let Some(probe) = Probe::of(graph, node) {
        return Some((1 + (target.plan(&probe, Effort::Thorough)?.cost * 100.0) as u64) * trips);
    }
    let variable = if target.has_indexed_addresses { WITH_INDEXING } else { WITHOUT_INDEXING };
    let (op, scale) = if op == Op::AddRec { (Op::Add, variable) } else { (op, 100) };
    let instructions = target.rooted_at(Some(op), node.ty).iter().map(|&id| &target.instructions[id]);
    let cost = instructions
        .filter(|it| it.widest.is_none())
        .map(|instruction| (instruction.entry.cost * 100.0) as u64)
        .min()
        .unwrap_or_default();
    (!target.repertoire.lacks(graph, node)).then(|| (1 + cost * scale / 100) * trips)
}

/// No pattern is this large, so a walk that gets so far has left its tile.
const MOST_NODES: u32 = 64;
/// The size of a step to a class that refines this one. It goes before any tile, as a rewrite in place would.
const REFINEMENT: u32 = 2 * MOST_NODES;

/// What a tile covers below its root.
#[derive(Default)]
struct Covered {
    nodes: u32,
    /// Some of it has to be computed anyway, or runs less often than the tile.
    is_repeated: bool,
    repeats_load: bool,
}

impl Selection<'_> {
    /// Covers the graph with the largest tile that is worth having at each class, whichever member it starts from.
    /// If a class has several members, the candidates have to remember their nodes.
    pub fn largest_first(&self) -> Option<Extraction> {
        let uses = self.flow.use_counts();
        let sizes: Arena<Need, SmallVec<[Size; 4]>> =
            self.candidates.needs.keys().map(|need| self.sizes(need, &uses)).collect();
        extract::largest_first(self.problem(), &sizes)
    }

    fn sizes(&self, need: Need, uses: &[u32]) -> SmallVec<[Size; 4]> {
        let (info, choices) = (&self.candidates.needs[need], &self.problem().needs[need]);
        let class_of = |need: Need| match self.candidates.needs[need].subject {
            Subject::Class((class, _)) => Some(class),
            Subject::Effect(_) | Subject::Increment(_) | Subject::Part(..) => None,
        };
        let frequency = self.context.frequency(info.home);
        let is_refinement = |operand| {
            class_of(need)
                .zip(class_of(operand))
                .is_some_and(|(own, other)| self.flow.graph.finer(own).contains(&other))
        };
        let walk = |(choice, candidate): (&extract::Choice, &Candidate)| {
            let converted = choice.operands.iter().copied().find(|&operand| class_of(operand) == class_of(need));
            match (candidate, converted) {
                // A tiling sees one e-class at a time.
                (Candidate::Joined(_), _) => Err(Size::Nodes(0)),
                (Candidate::Recurrence(_) | Candidate::Phi(_) | Candidate::Note(_), _) => Err(Size::Nodes(1)),
                (Candidate::Same, _)
                    if matches!(self.candidates.needs[choice.operands[0]].subject, Subject::Increment(_)) =>
                {
                    Err(Size::Nodes(REFINEMENT))
                }
                (Candidate::Tile(..), _) if matches!(info.subject, Subject::Increment(_) | Subject::Part(..)) => {
                    Err(Size::Nodes(1))
                }
                (Candidate::Same, None) if is_refinement(choice.operands[0]) => Err(Size::Nodes(REFINEMENT)),
                (Candidate::Same, _) => Err(Size::Of(choice.operands[0])),
                (_, Some(operand)) => Err(Size::Of(operand)),
                (Candidate::Leaf(_), None) => Ok((Covered::default(), 0.0)),
                (Candidate::Tile(_, tile, _), None) => {
                    let root = match info.subject {
                        Subject::Class((class, _)) => self.member(tile, class),
                        Subject::Effect(value) => &self.skeleton.nodes[&value],
                        Subject::Increment(_) | Subject::Part(..) => unreachable!("these have one size"),
                    };
                    let is_operand = |class| choice.operands.iter().any(|&operand| class_of(operand) == Some(class));
                    Ok((self.covered(tile, root, is_operand, uses, frequency), tile.cost))
                }
            }
        };
        let tiles: SmallVec<[_; 8]> = choices.iter().zip(&info.candidates).map(walk).collect();
        let plain = tiles.iter().flatten().filter(|(covered, _)| !covered.is_repeated);
        let usual = plain.min_by(|a, b| b.0.nodes.cmp(&a.0.nodes).then(a.1.total_cmp(&b.1))).map(|&(_, cost)| cost);
        let size = |tile: &Result<(Covered, f32), Size>| match tile {
            &Err(size) => size,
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

    /// The member of a class, or of one that refines it, that a tile covers.
    fn member(&self, tile: &Tile, class: Id) -> &Node {
        let graph = &self.flow.graph;
        let mut members = graph.views(class).into_iter().flat_map(|view| graph.nodes(view));
        members.find(|node| self.candidates.tiles.nodes(tile).contains(node)).unwrap_or(&graph.nodes(class)[0])
    }

    /// Walks from a tile's root to its operands. `frequency` is how often the tile runs.
    fn covered(
        &self,
        tile: &Tile,
        root: &Node,
        is_operand: impl Fn(Id) -> bool,
        uses: &[u32],
        frequency: f32,
    ) -> Covered {
        let mut covered = Covered::default();
        let mut inner = SmallVec::<[(Id, u32); 8]>::new();
        let mut pending: SmallVec<[Id; 8]> = root.args.iter().copied().collect();
        while let Some(class) =
            pending.pop().map(|class| self.flow.graph.find(class)).filter(|_| covered.nodes < MOST_NODES)
        {
            if let Some((_, count)) = inner.iter_mut().find(|(known, _)| *known == class) {
                *count += 1;
            } else if !is_operand(class) {
                covered.nodes += 1;
                let node = self.member(tile, class);
                if matches!(node.kind, Kind::Op(_)) {
                    inner.push((class, 1));
                    pending.extend_from_slice(&node.args);
                }
            }
        }
        let mut repeated = SmallVec::<[Id; 8]>::new();
        for &(class, count) in &inner {
            let origins = self.usage[usize::from(class)].origins();
            let is_rarer = matches!(origins[..], [(origin, _)] if self.context.frequency(origin) * 2.0 < frequency);
            if is_rarer || uses[usize::from(class)] > count || repeated.contains(&class) {
                let node = self.member(tile, class);
                repeated.extend(node.args.iter().map(|&arg| self.flow.graph.find(arg)));
                covered.is_repeated = true;
                covered.repeats_load |= node.kind == Kind::Op(Op::Load);
            }
        }
        covered
    }
}
