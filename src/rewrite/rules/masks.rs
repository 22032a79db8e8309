//! Computes the vectors that a rule makes of constants alone, such as a new mask from one that it matched.
//!
//! Folding would come to the same, with a constant in the graph for each step. This goes one lane at a time, adds
//! nothing, and lets a guard stop at the first lane that fails.

use super::{Match, Pattern, Term, TermKind, is_conversion, is_well_typed};
use crate::ir::{Effect, Op, Signature};
use crate::rewrite::node::{Folded, Kind, Lanes, Scalar, Terms, Ty, fold};

impl Pattern {
    pub(super) fn computed_vector(&self, term: &Term, ty: Ty, graph: &impl Terms, found: &Match) -> Option<Lanes> {
        (ty.is_vector() && !term.is_constant && term.op().is_some() && self.is_computable(term, graph, found))
            .then(|| (0..ty.lanes.into()).map(|lane| self.computed(term, graph, found, lane)).collect())?
    }

    /// Whether no lane of a vector of `i1` is false.
    pub(super) fn computed_truth(&self, term: &Term, graph: &impl Terms, found: &Match) -> Option<bool> {
        let ty = self.type_of(term.ty, graph, found);
        (ty.is_vector() && self.is_computable(term, graph, found)).then_some(())?;
        let mut lanes = (0..ty.lanes.into()).map(|lane| self.computed(term, graph, found, lane));
        lanes.find(|lane| matches!(lane, None | Some(Some(0)))).map_or(Some(true), |lane| lane.map(|_| false))
    }

    fn is_computable(&self, term: &Term, graph: &impl Terms, found: &Match) -> bool {
        let ty = |term: &Term| self.type_of(term.ty, graph, found);
        match &term.kind {
            TermKind::Poison => true,
            _ if term.is_constant => self.distinct_lanes(graph, found) == 1,
            &TermKind::Var(var) => {
                let class = self.class_of(var, found);
                graph.facts(class).constant().is_some() || graph.nodes(class).iter().any(|it| it.kind == Kind::Vector)
            }
            TermKind::Op(Op::Indices, ..) => true,
            TermKind::Op(op, _, args) => {
                let moves = matches!(op, Op::Lo | Op::Hi | Op::Concat | Op::ShuffleVector | Op::Picked);
                let is_lanewise = op.effect() == Effect::Pure && !matches!(op.signature(), Signature::Free(_));
                let is_typed = |from: Ty, to: Ty| {
                    matches!([from.scalar, to.scalar], [Scalar::Int(_), Scalar::Int(_)])
                        && (from == to && is_conversion(*op) || is_well_typed(*op, from, to))
                };
                (moves || is_lanewise && op.reduces_with().is_none())
                    && args[usize::from(*op == Op::Picked)..].iter().all(|arg| self.is_computable(arg, graph, found))
                    && (*op == Op::Picked || is_typed(ty(&args[0]), ty(term)))
            }
            _ => false,
        }
    }

    /// One lane of such a term, with no bits if it is poison.
    fn computed(&self, term: &Term, graph: &impl Terms, found: &Match, lane: usize) -> Option<Option<u128>> {
        let (op, flags, args) = match &term.kind {
            TermKind::Poison => return Some(None),
            _ if term.is_constant => return self.evaluate(term, graph, found, 0).map(Some),
            &TermKind::Var(var) => {
                let class = self.class_of(var, found);
                return graph.lane(class, lane).map(Some).or_else(|| {
                    let vector = graph.nodes(class).iter().find(|node| node.kind == Kind::Vector)?;
                    graph.nodes(vector.args[lane]).iter().any(|node| node.kind == Kind::Poison).then_some(None)
                });
            }
            TermKind::Op(op, flags, args) => (*op, found.flags(*op, *flags), args),
            _ => return None,
        };
        let arg = |index: usize, lane: usize| self.computed(&args[index], graph, found, lane);
        let count = |index: usize| usize::from(self.type_of(args[index].ty, graph, found).lanes);
        let joined = |lane: usize| (lane < 2 * count(0)).then(|| arg(lane / count(0), lane % count(0)))?;
        match op {
            Op::Indices => Some(Some(lane as u128)),
            Op::Lo => arg(0, lane),
            Op::Hi => arg(0, count(0) / 2 + lane),
            Op::Concat => joined(lane),
            Op::ShuffleVector => arg(2, lane)?.map_or(Some(None), |picked| joined(picked as usize)),
            Op::Picked => {
                let picks = |at: usize| Some(arg(1, at)? == Some(lane as u128) && arg(2, at)? == Some(1));
                (0..count(1)).map(picks).try_fold(false, |any, picks| Some(any | picks?)).map(|any| Some(any.into()))
            }
            Op::Select => arg(0, lane)?.map_or(Some(None), |condition| arg(if condition == 1 { 1 } else { 2 }, lane)),
            _ => {
                let mut values = [0; 3];
                for (index, value) in values.iter_mut().enumerate().take(args.len()) {
                    let Some(bits) = arg(index, lane)? else { return Some(None) };
                    *value = bits;
                }
                let [to, from] = [term, args.last()?].map(|term| self.scalar_of(term.ty.scalar, graph, found));
                match fold(op, flags, to, from, &values[..args.len()]) {
                    _ if to == from && is_conversion(op) => Some(Some(values[0])),
                    Folded::Bits(bits) => Some(Some(bits)),
                    Folded::Poison => Some(None),
                    Folded::Unknown => None,
                }
            }
        }
    }
}
