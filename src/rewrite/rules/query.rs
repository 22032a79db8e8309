//! Answers what a guard asks of values that are not constant.

use smallvec::SmallVec;

use super::instantiate::{is_conversion, is_well_typed};
use super::{Match, Pattern, Query, Term, TermKind};
use crate::ir::{Op, Signature};
use crate::rewrite::analysis::{Facts, Knowledge, implies_poison, same_if_equal};
use crate::rewrite::node::{Id, Kind, Lanes, Terms, fold_typed, lanes_of, signed};

/// How far below a variable a condition is applied, and how many offsets of a pointer are looked through.
const DEPTH: u32 = 3;
const MOST_OFFSETS: usize = 12;

/// What is known of a term, with its lanes if it is a constant.
struct Estimate {
    facts: Facts,
    lanes: Option<Lanes>,
}

impl Pattern {
    /// There is no answer if a constant has no value, or if these types make a term ill typed.
    pub(super) fn ask(&self, query: Query, args: &[Term], graph: &impl Terms, found: &Match) -> Option<bool> {
        let class = |term: &Term| self.class_of(term.var().expect("the resolver asked for a variable"), found);
        Some(match query {
            Query::Holds | Query::Implies => {
                if let Some(holds) = self.computed_truth(args.last()?, graph, found) {
                    return Some(holds);
                }
                let mut knowledge = Knowledge::new(false);
                if query == Query::Implies {
                    let condition = args[0].args().first().unwrap_or(&args[0]);
                    knowledge.assume(graph, class(condition), (!args[0].is_not()).into());
                }
                let Estimate { facts, lanes } = self.estimate(args.last()?, &knowledge, graph, found)?;
                lanes.map_or(facts.only_value() == Some(1), |lanes| !lanes.contains(&Some(0)))
            }
            Query::Poisons => implies_poison(graph, class(&args[0]), class(&args[1])),
            Query::SameIfEqual => same_if_equal(graph, [0, 1, 2, 3].map(|index| class(&args[index]))),
            Query::NoAlias => {
                let size = |index: usize| self.evaluate(&args[index], graph, found, 0);
                are_apart(graph, (class(&args[0]), size(1)?), (class(&args[2]), size(3)?))
            }
        })
    }

    fn estimate(&self, term: &Term, knowledge: &Knowledge, graph: &impl Terms, found: &Match) -> Option<Estimate> {
        let ty = self.type_of(term.ty, graph, found);
        let of_lanes = |lanes: Lanes| {
            let facts = Facts::of_lanes(ty, lanes.iter().flatten().map(|&bits| Facts::of_constant(ty, bits)));
            Estimate { facts, lanes: Some(lanes) }
        };
        let (op, flags, terms) = match &term.kind {
            _ if term.is_constant => return self.lanes(term, graph, found).map(of_lanes),
            &TermKind::Var(var) => {
                let class = self.class_of(var, found);
                return Some(Estimate { facts: knowledge.facts(graph, class, DEPTH), lanes: lanes_of(graph, class) });
            }
            TermKind::Op(op, flags, terms) => (*op, found.flags(*op, *flags), terms),
            _ => return Some(of_lanes(Lanes::from_slice(&[None]))),
        };
        let args = terms.iter().map(|arg| self.estimate(arg, knowledge, graph, found));
        let mut args = args.collect::<Option<SmallVec<[Estimate; 3]>>>()?;
        if args[0].facts.ty == ty && is_conversion(op) {
            return args.pop();
        }
        is_well_typed(op, args[0].facts.ty, ty).then_some(())?;
        let lanes: SmallVec<[_; 3]> = args.iter_mut().map(|arg| arg.lanes.take()).collect();
        let operand = args[usize::from(op == Op::Select)].facts.ty;
        if let Some(lanes) = fold_typed(graph.setting(), (op, flags), ty, operand, &lanes) {
            return Some(of_lanes(lanes));
        }
        let mut facts = Facts::of_op(op, flags, ty, &args.iter().map(|arg| &arg.facts).collect::<SmallVec<[_; 3]>>());
        if let (Signature::Test(_), [TermKind::Var(a), TermKind::Var(b)]) =
            (op.signature(), [0, terms.len() - 1].map(|at| &terms[at].kind))
        {
            let relation = knowledge.relation(graph, self.class_of(*a, found), self.class_of(*b, found));
            relation.decide(op).into_iter().for_each(|holds| facts.restrict(holds.into(), holds.into()));
        }
        Some(Estimate { facts, lanes: None })
    }
}

/// The pointers that one is an offset from, itself first, each with its distance as far as that is constant.
fn bases(graph: &impl Terms, pointer: Id) -> impl Iterator<Item = (Id, Option<u128>)> {
    let step = |&(pointer, distance): &(Id, Option<u128>)| {
        let gep = graph.nodes(pointer).iter().find(|node| node.kind == Kind::Op(Op::Gep))?;
        let number = |index: usize| graph.facts(gep.args[index]).constant();
        let sum = || Some(distance?.wrapping_add(number(1)?.wrapping_mul(number(2)?)));
        Some((graph.bare(gep.args[0]), sum()))
    };
    std::iter::successors(Some((graph.bare(pointer), Some(0))), step).take(MOST_OFFSETS)
}

fn are_apart(graph: &impl Terms, (a, a_size): (Id, u128), (b, b_size): (Id, u128)) -> bool {
    let (setting, width) = (graph.setting(), graph.setting().width(graph.facts(a).ty.scalar));
    let object = |pointer| {
        let leaves =
            bases(graph, pointer).flat_map(|(base, _)| graph.nodes(base)).filter(|node| node.kind == Kind::Leaf);
        leaves.filter_map(|leaf| leaf.anchor).find(|anchor| setting.objects.contains(anchor))
    };
    let distance = bases(graph, a).find_map(|(base, from)| {
        let (_, to) = bases(graph, b).find(|other| other.0 == base)?;
        Some(signed(to?.wrapping_sub(from?), width))
    });
    let is_short = a_size.max(b_size) < 1 << (width - 1);
    distance.is_some_and(|bytes| is_short && (bytes >= a_size as i128 || -bytes >= b_size as i128))
        || object(a).zip(object(b)).is_some_and(|(a, b)| a != b)
}
