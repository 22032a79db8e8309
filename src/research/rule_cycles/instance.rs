//! Draws instances of a pattern: types for what it leaves open, numbers for its constants, and values for the rest.

use fastrand::Rng;

use super::overlap::Graft;
use crate::ir::{Block, Effect, Family, Flags, FloatKind, Op, Type, Value};
use crate::rewrite::analysis::Facts;
use crate::rewrite::dataflow::GraphBuilder;
use crate::rewrite::node::{Id, Kind, Node, Position, Scalar, Terms, Ty, float_literal, mask};
use crate::rewrite::rules::{Pattern, ScalarVar, Shape, Term, TermKind, TypeVars, is_well_typed, may_trap};
use crate::rewrite::worklist::Dag;
use crate::support::arena::{Key, Map};

/// A term over parameters that are neither poison nor `undef`.
#[derive(Clone)]
pub(super) struct Instance {
    pub dag: Dag,
    pub root: Id,
}

impl Instance {
    /// The instance for a seed, if the pattern matches it. The first few seeds give the most ordinary ones.
    pub fn draw(pattern: &Pattern, grafts: &[Graft<'_>], seed: u64) -> Option<Self> {
        let is_ordinary = seed < ORDINARY;
        let mut drawer = Drawer { dag: Dag::default(), random: Rng::with_seed(seed), is_ordinary, numbers: Vec::new() };
        drawer.dag.setting_mut().make_available(Value::new(JOIN), Position::start(Block::new(1)));
        let mut scope = Scope::new(pattern, grafts);
        drawer.fix_types(&mut scope);
        let ty = drawer.ty(&scope, pattern.root.ty);
        let root = drawer.term(&mut scope, &pattern.root, ty)?;
        let mut matches = false;
        pattern.search_class(&drawer.dag, root, &mut u64::MAX.clone(), &mut |_| matches = true);
        matches.then_some(Self { dag: drawer.dag, root })
    }

    /// For choosing the easiest to read: its operations, then its vectors, then how odd its constants are.
    pub fn size(&self) -> (usize, usize, u32) {
        let nodes = || (0..self.dag.len()).map(|id| self.dag.node(id.into()));
        let digits = |node: &Node| node.as_constant().map(|bits| bits.min(!bits & mask(node.ty.bits())).max(1).ilog2());
        let operations = nodes().filter(|node| matches!(node.kind, Kind::Op(_))).count();
        (operations, nodes().filter(|node| node.ty.lanes > 0).count(), nodes().filter_map(digits).sum())
    }
}

/// What has been drawn for one pattern's variables.
struct Scope<'a> {
    pattern: &'a Pattern,
    grafts: &'a [Graft<'a>],
    scalars: Map<usize, Scalar>,
    shapes: Map<usize, u16>,
    vars: Map<usize, Id>,
}

impl<'a> Scope<'a> {
    fn new(pattern: &'a Pattern, grafts: &'a [Graft<'a>]) -> Self {
        Self { pattern, grafts, scalars: Map::default(), shapes: Map::default(), vars: Map::default() }
    }

    /// Settles a term's type, unless it has to be another.
    fn bind(&mut self, vars: TypeVars, ty: Ty) -> Option<()> {
        let shape = self.pattern.shapes[vars.shape];
        let fits = self.pattern.scalars[vars.scalar].admits(ty.scalar)
            && (shape == Shape::Open || (shape == Shape::Vector) == (ty.lanes > 0))
            && *self.scalars.entry(vars.scalar).or_insert(ty.scalar) == ty.scalar
            && *self.shapes.entry(vars.shape).or_insert(ty.lanes) == ty.lanes;
        fits.then_some(())
    }
}

struct Drawer {
    dag: Dag,
    random: Rng,
    is_ordinary: bool,
    /// The constants so far. Guards often tie one to another.
    numbers: Vec<u128>,
}

/// The instances for seeds below this have plain parameters for variables, and scalars where they can.
const ORDINARY: u64 = 6;
/// The anchor of every phi. No node has that number, which is the anchor of any other.
const JOIN: usize = 1000;
/// How often the type of a first operand is drawn, for one that suits its operation.
const TYPE_TRIES: usize = 64;

impl Drawer {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.u32(..items.len() as u32) as usize]
    }

    /// True once in `times`, and never for an ordinary instance.
    fn rarely(&mut self, times: u8) -> bool {
        !self.is_ordinary && self.random.u8(..times) == 0
    }

    /// An offset is as wide as a pointer, and a tuple is a pair of `i32`s.
    fn fix_types(&mut self, scope: &mut Scope<'_>) {
        for term in scope.pattern.root.walk() {
            let (args, scalars) = (term.args(), &mut scope.scalars);
            match term.op() {
                Some(Op::Gep | Op::PtrMask) => _ = scalars.entry(args[1].ty.scalar).or_insert(Scalar::Int(64)),
                Some(op @ (Op::ExtractValue | Op::InsertValue)) => {
                    let pair = self.dag.setting_mut().intern(&Type::structure(vec![Type::Int(32); 2]));
                    let field = if op == Op::InsertValue { &args[1] } else { term };
                    scalars.extend([(args[0].ty.scalar, pair.scalar), (field.ty.scalar, Scalar::Int(32))]);
                    scope.shapes.insert(field.ty.shape, 0);
                }
                _ => {}
            }
        }
    }

    fn ty(&mut self, scope: &Scope<'_>, vars: TypeVars) -> Ty {
        use Scalar::{Float, Int, Ptr};
        const COMMON: [Scalar; 6] = [Int(32), Int(32), Int(8), Int(8), Int(16), Int(64)];
        const OTHERS: [Scalar; 6] = [Int(1), Int(1), Int(4), Float(FloatKind::Float), Float(FloatKind::Double), Ptr(0)];
        let scalar = match (scope.scalars.get(&vars.scalar), scope.pattern.scalars[vars.scalar]) {
            (Some(&scalar), _) | (_, ScalarVar::Fixed(scalar)) => scalar,
            (_, ScalarVar::Open(Family::Tuple)) => {
                self.dag.setting_mut().intern(&Type::structure(vec![Type::Int(32); 2])).scalar
            }
            (_, open) => loop {
                let is_other = !open.admits(Int(32)) || self.rarely(4);
                let scalar = self.pick(if is_other { &OTHERS } else { &COMMON });
                if open.admits(scalar) {
                    break scalar;
                }
            },
        };
        let lanes = match (scope.shapes.get(&vars.shape), scope.pattern.shapes[vars.shape]) {
            (Some(&lanes), _) => lanes,
            (_, shape) if shape == Shape::Vector || shape == Shape::Open && self.rarely(3) => self.pick(&[2, 4, 4, 8]),
            _ => 0,
        };
        Ty { scalar, lanes }
    }

    fn term(&mut self, scope: &mut Scope<'_>, term: &Term, ty: Ty) -> Option<Id> {
        scope.bind(term.ty, ty)?;
        match &term.kind {
            &TermKind::Var(var) => {
                if let Some(&known) = scope.vars.get(&var) {
                    return Some(known);
                }
                // What one variable is leaves the draws for the others as they are.
                let (later, numbers) = (self.random.fork(), self.numbers.len());
                let value = match scope.grafts.iter().find(|graft| graft.var == var) {
                    Some(graft) => {
                        let mut scope = Scope::new(graft.pattern, &[]);
                        self.fix_types(&mut scope);
                        self.term(&mut scope, graft.term, ty)?
                    }
                    None if term.is_constant => self.constant(ty),
                    None => self.value(ty),
                };
                self.random = later;
                self.numbers.truncate(numbers + usize::from(term.is_constant));
                scope.vars.insert(var, value);
                Some(value)
            }
            TermKind::Op(op, flags, args) => self.operation(scope, *op, *flags, args, ty),
            TermKind::Undef => Some(self.dag.add(Node::new(Kind::Undef, ty))),
            TermKind::Poison => Some(self.dag.add(Node::new(Kind::Poison, ty))),
            _ => Some(self.dag.add(Node::constant(ty, term.number(ty.scalar)?))),
        }
    }

    fn operation(&mut self, scope: &mut Scope<'_>, op: Op, flags: Flags, terms: &[Term], ty: Ty) -> Option<Id> {
        if op == Op::Select && scope.pattern.shapes[terms[0].ty.shape] == Shape::Open && !self.rarely(8) {
            scope.shapes.entry(terms[0].ty.shape).or_insert(ty.lanes);
        }
        let first = (0..TYPE_TRIES).find_map(|_| {
            Some(self.ty(scope, terms[0].ty))
                .filter(|&from| is_well_typed(op, from, ty) && (op != Op::BitCast || from != ty))
        })?;
        let mut args = vec![self.term(scope, &terms[0], first)?];
        for term in &terms[1..] {
            let ty = self.ty(scope, term.ty);
            let lanes = match (op, args.len()) {
                (Op::ShuffleVector, 2) => 2 * first.lanes,
                (Op::ExtractElement, 1) | (Op::InsertElement, 2) if term.is_constant => first.lanes,
                (Op::ExtractValue, 1) | (Op::InsertValue, 2) => 2,
                _ => 0,
            };
            let is_last = args.len() + 1 == op.arity();
            if let (true, &TermKind::Var(var)) = (is_last && (op == Op::Gep || op.takes_state()), &term.kind) {
                let size = Node::constant(ty, self.pick(&[1, 1, 2, 4, 8]));
                scope.vars.entry(var).or_insert_with(|| self.dag.add(size));
            }
            if let (1.., &TermKind::Var(var)) = (lanes, &term.kind) {
                let indices: Vec<_> = (0..ty.lanes.max(1)).map(|_| Some(self.random.u16(..lanes).into())).collect();
                scope.vars.entry(var).or_insert_with(|| self.dag.add_lanes(ty, &indices));
            }
            args.push(self.term(scope, term, ty)?);
        }
        let node = Node::op(op, flags - Flags::SAME, ty, args);
        let facts = |index: usize| self.dag.facts(node.args[index]);
        if op == Op::Phi {
            return Some(self.dag.add(node.anchored(Value::new(JOIN))));
        }
        let needs_anchor =
            op == Op::Freeze || op.takes_state() || op.effect() == Effect::Traps && may_trap(op, facts(0), facts(1));
        let anchor = needs_anchor.then(|| Value::new(self.dag.len()));
        Some(self.dag.add(Node { anchor, ..node }))
    }

    /// A parameter, or at times what a guard may ask for: a constant, or a value with some known bits.
    fn value(&mut self, ty: Ty) -> Id {
        if ty.scalar.has_bits() && self.rarely(6) {
            return self.constant(ty);
        }
        let param = self.dag.add(Node::new(Kind::Leaf, ty).anchored(Value::new(self.dag.len())));
        let mut facts = Facts::unknown(ty);
        (facts.never_poison, facts.never_undef) = (true, true);
        self.dag.assume(param, &facts);
        if !matches!(ty.scalar, Scalar::Int(2..)) || !self.rarely(3) {
            return param;
        }
        let op = self.pick(&[Op::And, Op::And, Op::Or, Op::Shl, Op::LShr, Op::AShr]);
        let amount = self.random.u32(1..ty.bits());
        let bits = if matches!(op, Op::And | Op::Or) { self.number(ty.scalar) } else { amount.into() };
        let constant = self.dag.add(Node::constant(ty, bits));
        self.dag.add(Node::op(op, Flags::empty(), ty, [param, constant]))
    }

    fn constant(&mut self, ty: Ty) -> Id {
        let mut lanes = vec![Some(self.number(ty.scalar)); ty.lanes.max(1).into()];
        if ty.lanes > 1 && self.rarely(6) {
            lanes[0] = self.random.bool().then(|| self.number(ty.scalar));
        }
        self.dag.add_lanes(ty, &lanes)
    }

    fn number(&mut self, scalar: Scalar) -> u128 {
        let bits = match scalar {
            Scalar::Int(bits) => u32::from(bits),
            Scalar::Float(kind) => {
                let value =
                    self.pick(&[0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 3.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN]);
                return float_literal(value, kind).unwrap_or_default();
            }
            _ => return 0,
        };
        let base = match self.random.u8(..8) {
            0..3 if !self.numbers.is_empty() => self.numbers[self.random.u32(..self.numbers.len() as u32) as usize],
            0..4 => self.random.u8(..12).into(),
            4 => 1 << self.random.u32(..bits),
            5 | 6 => self.pick(&[0, 1 << (bits - 1), 1 << (bits / 2), bits.into()]),
            _ => self.random.u128(..),
        };
        let near = [
            base,
            base,
            base,
            base.wrapping_sub(1),
            base.wrapping_sub(1),
            base.wrapping_add(1),
            base.wrapping_neg(),
            !base,
        ];
        let number = self.pick(&near) & mask(bits);
        self.numbers.push(number);
        number
    }
}
