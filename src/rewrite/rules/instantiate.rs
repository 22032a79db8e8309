//! What follows a match: guards and computed constants are evaluated, and a rule's result is added to the graph.

use num_bigint::BigUint;
use smallvec::SmallVec;

use super::matcher::Match;
use super::pattern::{Fact, Pattern, ScalarVar, Term, TermKind, TypeVars};
use crate::ir::{Effect, Flags, Op, Signature, Value};
use crate::rewrite::analysis::Facts;
use crate::rewrite::node::{
    Id, Kind, Lanes, Node, Repertoire, Scalar, Terms, Ty, constant_lanes, float_literal, fold, lanes_of, mask, signed,
};

impl Term {
    /// The bits of a number that is written out, in a type that holds it.
    pub fn number(&self, scalar: Scalar) -> Option<u128> {
        match (&self.kind, scalar) {
            (&TermKind::Int(value), _) if scalar.has_bits() => fitted(value, scalar),
            (&TermKind::Float(value), Scalar::Float(kind)) => float_literal(value, kind),
            _ => None,
        }
    }
}

fn fitted(value: i128, scalar: Scalar) -> Option<u128> {
    let bits = value as u128 & mask(scalar.bits());
    (bits == value as u128 || signed(bits, scalar.bits()) == value).then_some(bits)
}

/// The reductions in a term that have been computed, for its other lanes.
type Reduced<'t> = SmallVec<[(&'t Term, u128); 4]>;

impl Pattern {
    pub fn type_of(&self, ty: TypeVars, graph: &impl Terms, found: &Match) -> Ty {
        Ty { scalar: self.scalar_of(ty.scalar, graph, found), lanes: self.lanes_in(ty.shape, graph, found) }
    }

    fn lanes_in(&self, shape: usize, graph: &impl Terms, found: &Match) -> u16 {
        if let Some(register) = self.program.shapes[shape] {
            return graph.facts(found.registers[register]).ty.lanes;
        }
        self.derived.iter().find(|derived| derived.0 == shape).map_or(0, |&(_, how)| {
            how.lanes(self.lanes_in(how.source(), graph, found), |scalar| self.scalar_of(scalar, graph, found))
        })
    }

    /// Whether any term of a match is a vector.
    pub fn has_vectors(&self, graph: &impl Terms, found: &Match) -> bool {
        self.program.shapes.iter().flatten().any(|&register| graph.facts(found.registers[register]).ty.is_vector())
    }

    pub(super) fn scalar_of(&self, scalar: usize, graph: &impl Terms, found: &Match) -> Scalar {
        match (self.scalars[scalar], self.program.scalars[scalar]) {
            (ScalarVar::Fixed(scalar), _) => scalar,
            (_, Some(register)) => graph.facts(found.registers[register]).ty.scalar,
            _ => Scalar::Opaque,
        }
    }

    /// How many lanes have to be computed apart: one, unless a matched constant's lanes differ.
    pub(super) fn distinct_lanes(&self, graph: &impl Terms, found: &Match) -> usize {
        let mut facts = self.program.constants.iter().map(|&register| graph.facts(found.registers[register]));
        let numbers_lanes = self.is_described && !self.is_lanewise;
        let differs = |facts: &&Facts| facts.constant().is_none() || numbers_lanes && facts.ty.is_vector();
        facts.find(differs).map_or(1, |facts| facts.ty.lanes.into())
    }

    /// The lanes that have to be computed apart, but for those in which a constant of a description is poison.
    pub fn defined_lanes(&self, graph: &impl Terms, found: &Match) -> impl Iterator<Item = usize> {
        let count = self.distinct_lanes(graph, found);
        let constants = || self.program.constants.iter().map(|&register| found.registers[register]);
        let is_defined = move |lane| constants().all(|class| graph.lane(class, lane).is_some());
        (0..count).filter(move |&lane| count == 1 || !self.is_described || is_defined(lane))
    }

    pub(super) fn guards_hold(&self, graph: &impl Terms, found: &Match) -> bool {
        self.guards.iter().all(|guard| self.holds(guard, graph, found))
    }

    pub fn holds(&self, guard: &Term, graph: &impl Terms, found: &Match) -> bool {
        if guard.op() == Some(Op::And) {
            return guard.args().iter().all(|part| self.holds(part, graph, found));
        }
        let reduced = &mut Reduced::new();
        self.defined_lanes(graph, found).all(|lane| self.value(guard, graph, found, lane, reduced) == Some(1))
    }

    /// One lane of a constant term, unless that is poison or undefined.
    pub fn evaluate(&self, term: &Term, graph: &impl Terms, found: &Match, lane: usize) -> Option<u128> {
        self.value(term, graph, found, lane, &mut Reduced::new())
    }

    /// The same for each of these lanes.
    pub fn evaluate_each(
        &self,
        term: &Term,
        graph: &impl Terms,
        found: &Match,
        lanes: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = Option<u128>> {
        let mut reduced = Reduced::new();
        lanes.map(move |lane| self.value(term, graph, found, lane, &mut reduced))
    }

    fn value<'t>(
        &self,
        term: &'t Term,
        graph: &impl Terms,
        found: &Match,
        lane: usize,
        reduced: &mut Reduced<'t>,
    ) -> Option<u128> {
        let scalar = self.scalar_of(term.ty.scalar, graph, found);
        let mut evaluate = |term| self.value(term, graph, found, lane, reduced);
        match &term.kind {
            &TermKind::Var(var) => graph.lane(self.class_of(var, found), lane),
            TermKind::Int(_) | TermKind::Float(_) | TermKind::Poison | TermKind::Undef => term.number(scalar),
            &TermKind::Width(of) => {
                let of = Some(self.scalar_of(of, graph, found)).filter(|of| of.has_bits())?;
                fitted(graph.setting().width(of).into(), scalar)
            }
            TermKind::Query(query, args) => self.ask(*query, args, graph, found).map(u128::from),
            &TermKind::Lanes(shape) => {
                fitted(self.type_of(TypeVars { shape, ..term.ty }, graph, found).lanes.into(), scalar)
            }
            &TermKind::Fact(fact, var) => Some(known(fact, graph, self.class_of(var, found)) & mask(scalar.bits())),
            TermKind::Reciprocal(args) => {
                let (divisor, shift, bits) = (evaluate(&args[0])?, evaluate(&args[1])?, scalar.bits());
                let is_defined = divisor != 0 && shift <= bits.into();
                let quotient = is_defined.then(|| (BigUint::from(1u8) << (bits + shift as u32)) / divisor)?;
                u128::try_from(quotient & BigUint::from(mask(bits))).ok()
            }
            TermKind::Op(Op::Indices, ..) => Some(lane as u128),
            TermKind::Op(op, _, args) if op.reduces_with().is_some() => {
                if let Some(known) = reduced.iter().find(|known| std::ptr::eq(known.0, term)) {
                    return Some(known.1);
                }
                let step = |a, b| fold(op.reduces_with()?, Flags::empty(), scalar, scalar, &[a, b]).bits();
                let lanes = self.defined_lanes(graph, found);
                let mut lanes = lanes.map(|lane| self.value(&args[0], graph, found, lane, reduced));
                let first = lanes.next()??;
                let sum = lanes.try_fold(first, |sum, lane| step(sum, lane?))?;
                reduced.push((term, sum));
                Some(sum)
            }
            TermKind::Op(Op::Select, _, args) => {
                let arm = if evaluate(&args[0])? == 1 { 1 } else { 2 };
                evaluate(&args[arm])
            }
            TermKind::Op(op, flags, args) => {
                let mut values = [0; 3];
                for (value, arg) in values.iter_mut().zip(args) {
                    *value = evaluate(arg)?;
                }
                let operand = self.scalar_of(args.last()?.ty.scalar, graph, found);
                fold(*op, found.flags(*op, *flags), scalar, operand, values.get(..args.len())?).bits()
            }
        }
    }

    /// A sound rule adds no undefined behaviour, so its divisions are safe once those that it matched have run. The
    /// last of them is known if it is the root, or the only one.
    fn last_division(&self, found: &Match) -> Option<Value> {
        let is_division = |op: Op| op.effect() == Effect::Traps;
        let mut divisions = found.anchors.iter().filter(|anchor| is_division(anchor.0)).map(|anchor| anchor.1);
        let written = self.root.walk().filter(|term| term.op().is_some_and(is_division)).count();
        let has_root = self.root.op().is_some_and(is_division) && divisions.clone().count() == written;
        divisions.next().filter(|&first| has_root || divisions.all(|other| other == first))
    }

    /// Whether what a result's add recurrences and `invariant`s are made of is known before their loop.
    pub(super) fn has_invariants(&self, result: &Term, graph: &impl Terms, found: &Match) -> bool {
        let setting = graph.setting();
        let header = found.recurrence().map(|anchor| setting.available(anchor));
        result.walk().filter(|term| term.op().is_some_and(Op::is_for_loops)).all(|term| {
            let vars = term.walk().filter(|term| !term.is_constant).filter_map(Term::var);
            vars.map(|var| graph.earliest(self.class_of(var, found))).all(|known| match (term.op(), header) {
                (Some(Op::AddRec), Some(header)) => known.block != header.block && setting.reaches(known, header),
                _ => setting.depth(known) < setting.depth(graph.earliest(found.root())),
            })
        })
    }

    /// Whether the machine has each operation of a result, or only registers for it.
    pub(super) fn suits(&self, result: &Term, graph: &impl Terms, found: &Match, only_types: bool) -> bool {
        let Some(machine) = &graph.setting().repertoire else { return true };
        result.walk().filter(|term| !term.is_constant).all(|term| {
            let (Some(op), Some(last)) = (term.op(), term.args().last()) else { return true };
            let [ty, last] = [term, last].map(|term| self.type_of(term.ty, graph, found));
            let is_rotation = matches!(term.args(), [a, b, _] if a.var().is_some() && a.var() == b.var());
            machine.has(op, ty, last, is_rotation) || only_types && machine.held.contains(&ty)
        })
    }

    /// The lanes of a constant term, or one for all of them.
    pub(super) fn lanes(&self, term: &Term, graph: &impl Terms, found: &Match) -> Option<Lanes> {
        let count = self.distinct_lanes(graph, found);
        let lanes = (0..count).map(|lane| self.evaluate(term, graph, found, lane).map(Some)).collect::<Option<_>>()?;
        (count == 1 || count == usize::from(self.type_of(term.ty, graph, found).lanes)).then_some(lanes)
    }

    /// Adds `term` to the graph. `demanded` has what each `demand` in it came to, and one that is not there is its
    /// operand. Nothing comes of it if a constant has no value, if these types make it ill typed, or if it has a division
    /// that could trap or an access, and the match has none whose place that could take.
    pub(super) fn instantiate(
        &self,
        term: &Term,
        graph: &mut impl Terms,
        found: &Match,
        demanded: &[(&Term, Id)],
    ) -> Option<Id> {
        let ty = self.type_of(term.ty, graph, found);
        if let Some(lanes) = self.computed_vector(term, ty, graph, found) {
            return Some(graph.add_lanes(ty, &lanes));
        }
        match term.kind {
            _ if term.is_constant => self.lanes(term, graph, found).map(|lanes| graph.add_lanes(ty, &lanes)),
            TermKind::Var(var) => Some(self.class_of(var, found)),
            TermKind::Op(op, _, ref args) if op.is_context() => {
                let simpler = demanded.iter().find(|entry| std::ptr::eq(entry.0, term));
                simpler.map(|entry| entry.1).or_else(|| self.instantiate(&args[0], graph, found, demanded))
            }
            TermKind::Op(Op::Invariant, _, ref args) => self.instantiate(&args[0], graph, found, demanded),
            TermKind::Op(Op::Phi, _, ref args) => {
                let edges = found.edges?;
                let others = [found].into_iter().chain(&found.further);
                let others = others.map(|found| self.instantiate(&args[1], graph, found, demanded));
                let mut inputs = others.collect::<Option<SmallVec<[Id; 4]>>>()?;
                inputs.insert(edges.first.into(), self.instantiate(&args[0], graph, found, demanded)?);
                Some(graph.add(Node::op(Op::Phi, Flags::empty(), ty, inputs).anchored(edges.anchor)))
            }
            TermKind::Op(op, flags, ref args) => {
                let args = args.iter().map(|arg| self.instantiate(arg, graph, found, demanded));
                let args = args.collect::<Option<SmallVec<[Id; 4]>>>()?;
                let from = graph.facts(args[0]).ty;
                if from == ty && is_conversion(op) {
                    return Some(args[0]);
                }
                let mut node = Node::op(op, found.flags(op, flags), ty, args);
                (is_well_typed(op, from, ty) && can_be_spelled(op, &node, graph)).then_some(())?;
                let is_held = |machine: &Repertoire| machine.vectors.contains(&ty);
                if ty.is_vector() && !graph.setting().repertoire.as_deref().is_none_or(is_held) {
                    // Only a constant, such as a mask, can do without a register.
                    return constant_lanes(graph, &node).map(|lanes| graph.add_lanes(ty, &lanes));
                }
                if op.effect() == Effect::Traps && may_trap(op, graph.facts(node.args[0]), graph.facts(node.args[1])) {
                    node.anchor = Some(self.last_division(found)?);
                }
                if op == Op::AddRec {
                    node.anchor = Some(found.recurrence()?);
                }
                if op.takes_state() {
                    // A store that memory is known to have seen is not made again.
                    if let Some(state) = graph.lookup(node.clone()) {
                        return Some(state);
                    }
                    (node.anchor, node.flags) = (Some(place_of_access(op, &node, graph, found)?), Flags::MADE);
                }
                Some(graph.add(node))
            }
            _ => Some(graph.add(Node::new(Kind::Poison, ty))),
        }
    }
}

impl Match {
    /// The flags of an operation that a rule writes with these.
    pub(super) fn flags(&self, op: Op, written: Flags) -> Flags {
        if written.contains(Flags::SAME) { (written | self.same) & op.allowed_flags() } else { written }
    }
}

/// A store takes the place of the one at the root. A load takes that of the loads that matched, if they have one.
fn place_of_access(op: Op, node: &Node, graph: &impl Terms, found: &Match) -> Option<Value> {
    if op != Op::Read {
        return found.anchors.first().filter(|root| root.0.writes_state()).map(|root| root.1);
    }
    let (setting, first) = (graph.setting(), found.loads().next()?);
    let place = setting.available(first);
    let is_ready = node.args.iter().all(|&arg| setting.reaches(graph.earliest(arg), place));
    (is_ready && found.loads().all(|load| setting.available(load) == place)).then_some(first)
}

/// Whether the operands that LLVM wants as constants are such, and suit the types.
fn can_be_spelled(op: Op, node: &Node, graph: &impl Terms) -> bool {
    let (setting, facts) = (graph.setting(), |index: usize| graph.facts(node.args[index]));
    let last = facts(node.args.len() - 1);
    match op {
        Op::ShuffleVector => lanes_of(graph, node.args[2])
            .is_some_and(|mask| mask.iter().flatten().all(|&lane| lane < 2 * u128::from(facts(0).ty.lanes))),
        Op::Gep | Op::PtrMask => {
            let Scalar::Ptr(space) = node.ty.scalar else { return false };
            [setting.width(node.ty.scalar), setting.layout.index_bits(space.into())] == [last.ty.bits(); 2]
                && (op == Op::PtrMask || last.constant().is_some_and(|stride| stride < last.sign()))
        }
        Op::ExtractValue | Op::InsertValue => {
            let field = if op == Op::InsertValue { facts(1).ty } else { node.ty };
            last.constant().is_some_and(|index| setting.has_field(facts(0).ty, index, field))
        }
        Op::IsFpClass => last.constant().is_some_and(|classes| classes < 1 << 10),
        Op::Read | Op::Write => {
            let accessed = if op == Op::Write { facts(2).ty } else { node.ty };
            accessed.scalar.has_bits()
                && last.constant().is_some_and(|align| align.is_power_of_two() && align <= 1 << 32)
        }
        _ => true,
    }
}

/// Between equal types, a result leaves such an operation out.
pub(crate) fn is_conversion(op: Op) -> bool {
    op == Op::BitCast || matches!(op.signature(), Signature::Convert(..))
}

/// Whether a division has undefined behaviour for some operands with these facts.
pub(crate) fn may_trap(op: Op, dividend: &Facts, divisor: &Facts) -> bool {
    let could_be_least = !dividend.is_defined() || dividend.sign_bits == 1;
    let could_overflow = matches!(op, Op::SDiv | Op::SRem) && divisor.zeros == 0 && could_be_least;
    !divisor.is_defined() || divisor.ones == 0 || could_overflow
}

/// Checks what inference leaves open. `from` is the type of the first operand.
pub(crate) fn is_well_typed(op: Op, from: Ty, to: Ty) -> bool {
    let size = |ty: Ty| ty.bits() * u32::from(ty.lanes.max(1));
    match op {
        Op::Trunc | Op::FpTrunc => from.bits() > to.bits(),
        Op::ZExt | Op::SExt | Op::FpExt => from.bits() < to.bits(),
        Op::BitCast => {
            size(from) == size(to) && [from, to].iter().all(|ty| matches!(ty.scalar, Scalar::Int(_) | Scalar::Float(_)))
        }
        Op::Select => from.lanes == 0 || from.lanes == to.lanes,
        Op::Lo | Op::Hi => to.lanes > 1 && from.lanes == 2 * to.lanes,
        Op::Concat => from.lanes > 1 && 2 * from.lanes == to.lanes,
        Op::Splat => to.is_vector(),
        Op::BSwap => to.bits().is_multiple_of(16),
        Op::SCmp | Op::UCmp => to.bits() > 1,
        _ => true,
    }
}

fn known(fact: Fact, graph: &impl Terms, class: Id) -> u128 {
    let facts = graph.facts(class);
    match fact {
        Fact::KnownZeros => facts.zeros,
        Fact::KnownOnes => facts.ones,
        Fact::SignBits => facts.sign_bits.into(),
        Fact::UnsignedLeast => facts.unsigned_range().0,
        Fact::UnsignedMost => facts.unsigned_range().1,
        Fact::SignedLeast => facts.signed_range().0 as u128,
        Fact::SignedMost => facts.signed_range().1 as u128,
        Fact::NeverPoison => facts.never_poison.into(),
        Fact::NeverUndef => facts.never_undef.into(),
        Fact::OneUse => graph.has_one_use(class).into(),
        Fact::NullIsInvalid => (facts.ty.scalar == Scalar::Ptr(0) && !graph.setting().null_is_valid).into(),
        Fact::BigEndian => graph.setting().layout.big_endian.into(),
        Fact::Fields => graph.setting().fields(facts.ty).min(u32::MAX.into()).into(),
    }
}
