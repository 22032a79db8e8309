//! Finds, among many patterns with one operation at their root, the few that may match at an e-node.
//!
//! All patterns are tested at once, a bit for each, on the kinds of e-node that the operands hold. Those that are left
//! are tested one by one on the next level. Neither test passes over a match.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::matcher::first_edges;
use super::pattern::{Pattern, ScalarVar, Shape, Term, TermKind};
use crate::ir::{Family, FloatKind, Op};
use crate::rewrite::node::summary::{self, HEADS, Kinds, Operands};
use crate::rewrite::node::{Id, Kind, Node, Scalar, Terms, Ty};

/// So many of a root's operands are looked at.
const PLACES: usize = 3;

/// What a pattern asks of an e-node. One whose root is no operation asks it of its e-class, as if that were an operand.
#[derive(Clone, Debug)]
pub(crate) struct Filter {
    /// The kinds of the e-node's own type.
    ty: Kinds,
    /// For each operand: the kinds of which it needs one, those of which it needs all, and those of its own operands.
    any: [Kinds; PLACES],
    all: [Kinds; PLACES],
    below: [Kinds; PLACES],
    /// Two operands that have a variable in common, each with how far down that is.
    shared: SmallVec<[[(u8, u8); 2]; 2]>,
}

impl Filter {
    /// `admits` has the kinds that each variable can stand for.
    pub fn new(pattern: &Pattern, admits: impl Fn(usize) -> Kinds) -> Self {
        let typed = |term: &Term| {
            let scalar = match pattern.scalars[term.ty.scalar] {
                ScalarVar::Fixed(scalar) => scalar,
                ScalarVar::Open(Family::Ptr) => Scalar::Ptr(0),
                ScalarVar::Open(Family::Float) => Scalar::Float(FloatKind::Float),
                ScalarVar::Open(_) => Scalar::Opaque,
            };
            Ty { scalar, lanes: (pattern.shapes[term.ty.shape] == Shape::Vector).into() }.kinds()
        };
        let any = |term: &Term| Self::heads(term, &admits);
        let all = |term: &Term| match (&term.kind, any(term)) {
            (&TermKind::Int(number), _) => summary::number_kinds(number) | typed(term),
            (_, one) if one.is_power_of_two() => one | typed(term),
            _ => typed(term),
        };
        let root = &pattern.root;
        let operands = match root.op() {
            None => std::slice::from_ref(root),
            Some(_) => root.args(),
        };
        let (all_of, below, shared) = Default::default();
        let mut filter = Self { ty: typed(root), any: [HEADS; PLACES], all: all_of, below, shared };
        let mut variables = Vec::new();
        for (place, operand) in operands.iter().enumerate().take(PLACES) {
            (filter.any[place], filter.all[place]) = (any(operand), all(operand));
            if let Some(op) = operand.op() {
                let inner = operand.args().iter().enumerate();
                filter.below[place] = inner.fold(0, |kinds, (at, arg)| kinds | summary::marked(all(arg), op, at));
            }
            // A constant may be matched in an e-class that refines the operand's.
            let terms = [(operand, 0)].into_iter().chain(operand.args().iter().map(|arg| (arg, 1)));
            for (term, depth) in terms.filter(|it| !it.0.is_constant) {
                let Some(var) = term.var() else { continue };
                let earlier = variables.iter().filter(|&&(other, (at, _))| other == var && usize::from(at) != place);
                filter.shared.extend(earlier.map(|&(_, first)| [first, (place as u8, depth)]));
                variables.push((var, (place as u8, depth)));
            }
        }
        filter
    }

    /// The kinds of e-node that a term can match.
    pub fn heads(term: &Term, admits: impl Fn(usize) -> Kinds) -> Kinds {
        match term.kind {
            TermKind::Op(op, ..) => summary::operation_kind(op),
            TermKind::Poison | TermKind::Undef => summary::UNSET,
            TermKind::Var(var) if !term.is_constant => admits(var),
            _ => summary::CONSTANT,
        }
    }

    /// `order` has the operand for each place.
    fn passes(&self, operands: &mut Site<'_, impl Terms>, order: [usize; PLACES]) -> bool {
        (0..PLACES).all(|at| self.all[at] & !operands.kinds[order[at]] == 0)
            && (0..PLACES).all(|at| self.below[at] == 0 || self.below[at] & !operands.below(order[at]).kinds == 0)
            && self.shared.iter().all(|pair| {
                let [a, b] = pair.map(|(at, depth)| operands.below(order[usize::from(at)]).classes[usize::from(depth)]);
                a & b != 0
            })
    }
}

/// The operands of an e-node, and what has been found out about them.
struct Site<'a, G> {
    graph: &'a G,
    args: &'a [Id],
    kinds: [Kinds; PLACES],
    below: [Option<Operands>; PLACES],
}

impl<G: Terms> Site<'_, G> {
    fn below(&mut self, at: usize) -> &Operands {
        self.below[at].get_or_insert_with(|| self.graph.operands(self.args[at]))
    }
}

/// Patterns with one operation at their root, or with none, each known by a `T`.
#[derive(Clone, Debug)]
pub(crate) struct Index<T> {
    entries: Vec<T>,
    /// It is made when it is first asked.
    table: OnceLock<Table>,
}

#[derive(Clone, Debug)]
struct Table {
    filters: Vec<Filter>,
    /// For each 64 patterns.
    groups: Vec<Group>,
}

/// For each place, the patterns that admit anything there, and those that admit each kind.
#[derive(Clone, Debug)]
struct Group {
    open: [u64; PLACES],
    by_kind: [[u64; PLACES]; HEADS.count_ones() as usize],
}

fn bits(mut set: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

impl Group {
    fn new(filters: &[Filter]) -> Self {
        let mut group = Self { open: [0; PLACES], by_kind: [[0; PLACES]; HEADS.count_ones() as usize] };
        for (index, filter) in filters.iter().enumerate() {
            for (place, &any) in filter.any.iter().enumerate() {
                match any {
                    HEADS => group.open[place] |= 1 << index,
                    _ => bits(any).for_each(|kind| group.by_kind[kind][place] |= 1 << index),
                }
            }
        }
        group
    }

    fn admitting(&self, kinds: Kinds) -> [u64; PLACES] {
        bits(kinds & HEADS).fold(self.open, |all, kind| std::array::from_fn(|at| all[at] | self.by_kind[kind][at]))
    }
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), table: OnceLock::new() }
    }
}

impl<T: Copy + Ord> Index<T> {
    /// They come in rising order.
    pub fn push(&mut self, entry: T) {
        self.entries.push(entry);
        self.table.take();
    }

    pub fn entries(&self) -> &[T] {
        &self.entries
    }

    /// Those that may match at an e-node, in order.
    pub fn at_node(&self, graph: &impl Terms, node: &Node, filter: impl Fn(T) -> Filter) -> SmallVec<[T; 16]> {
        if node.kind == Kind::Op(Op::Phi) {
            let operands = |edges: [u8; 2]| edges.map(|edge| node.args[usize::from(edge)]);
            let on = |edges| self.at(graph, node.ty, &operands(edges), false, &filter);
            let mut found: SmallVec<[T; 16]> = first_edges(node.args.len() as u8).flat_map(on).collect();
            found.sort_unstable();
            found.dedup();
            return found;
        }
        let commutes = matches!(node.kind, Kind::Op(op) if op.commutes());
        self.at(graph, node.ty, &node.args, commutes, filter)
    }

    /// The same for patterns whose root is no operation.
    pub fn at_class(&self, graph: &impl Terms, class: Id, filter: impl Fn(T) -> Filter) -> SmallVec<[T; 16]> {
        self.at(graph, graph.facts(class).ty, &[class], false, filter)
    }

    fn at(
        &self,
        graph: &impl Terms,
        ty: Ty,
        args: &[Id],
        commutes: bool,
        filter: impl Fn(T) -> Filter,
    ) -> SmallVec<[T; 16]> {
        let table = self.table.get_or_init(|| {
            let filters: Vec<_> = self.entries.iter().map(|&entry| filter(entry)).collect();
            Table { groups: filters.chunks(64).map(Group::new).collect(), filters }
        });
        let kinds = std::array::from_fn(|at| args.get(at).map_or(0, |&arg| graph.kinds(arg)));
        let (mut site, ty, mut found) =
            (Site { graph, args, kinds, below: [None; PLACES] }, ty.kinds(), SmallVec::new());
        for (first, group) in (0..).step_by(64).zip(&table.groups) {
            let [a, b, c] = kinds.map(|kinds| group.admitting(kinds));
            let (straight, turned) = (a[0] & b[1] & c[2], if commutes { b[0] & a[1] & c[2] } else { 0 });
            for index in bits((straight | turned).into()) {
                let filter = &table.filters[first + index];
                let mut passes = |set: u64, order| set >> index & 1 == 1 && filter.passes(&mut site, order);
                if filter.ty & !ty == 0 && (passes(straight, [0, 1, 2]) || passes(turned, [1, 0, 2])) {
                    found.push(self.entries[first + index]);
                }
            }
        }
        found
    }
}
