//! E-matching finds where a pattern matches: a short backtracking program for each pattern, run over any [`Terms`].

use smallvec::SmallVec;

use super::pattern::{Pattern, ScalarVar, Shape, Term, TermKind, Var};
use crate::ir::{Flags, Op, Signature, Value};
use crate::rewrite::node::{Id, Kind, Node, Scalar, Terms};

/// Each term of a pattern has a register, which holds the e-class that it matches.
pub(super) const MAX_REGISTERS: usize = 24;

#[derive(Clone, Debug)]
enum Step {
    /// Tries each such e-node in the register's e-class, with its operands in the registers from `first` on.
    Descend {
        register: usize,
        op: Op,
        flags: Flags,
        first: usize,
        is_not: bool,
    },
    /// The e-class is a constant, and if a number is given, that one.
    Constant(usize, Option<Box<Term>>),
    Poison(usize),
    SameClass(usize, usize),
    Scalar(usize, ScalarVar),
    SameScalar(usize, usize),
    IsVector(usize, bool),
    SameShape(usize, usize),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Program {
    /// The root's operation has no step: the caller picks the e-node. Its operands start in register 1.
    steps: Vec<Step>,
    /// For each of the root's first two operands, the kinds of e-node that it can match.
    pub operand_kinds: [u64; 2],
    /// The register that binds each variable, each scalar type and each shape.
    pub vars: Vec<usize>,
    pub scalars: Vec<Option<usize>>,
    pub shapes: Vec<Option<usize>>,
}

impl Program {
    pub fn compile(root: &Term, vars: &[Var], scalars: &[ScalarVar], shapes: &[Shape]) -> Self {
        let mut program = Self {
            vars: vec![usize::MAX; vars.len()],
            scalars: vec![None; scalars.len()],
            shapes: vec![None; shapes.len()],
            operand_kinds: [u64::MAX; 2],
            steps: Vec::new(),
        };
        for (kinds, arg) in program.operand_kinds.iter_mut().zip(root.args()) {
            *kinds = match arg.kind {
                TermKind::Op(op, ..) => Kind::Op(op).bit(),
                TermKind::Poison => Kind::Poison.bit(),
                _ if arg.is_constant => Kind::Vector.bit(),
                _ => u64::MAX,
            };
        }
        // Breadth first, so that the cheap tests near the root come before the searches below it.
        let mut terms = vec![(root, false)];
        let mut register = 0;
        while let Some(&(term, is_typed)) = terms.get(register) {
            if !is_typed {
                program.test_type(register, term, scalars[term.ty.scalar], shapes[term.ty.shape]);
            }
            match &term.kind {
                &TermKind::Op(op, flags, ref args) => {
                    if register > 0 {
                        program.steps.push(Step::Descend {
                            register,
                            op,
                            flags,
                            first: terms.len(),
                            is_not: term.is_not(),
                        });
                    }
                    terms.extend(args.iter().map(|arg| (arg, matches!(op.signature(), Signature::Same(..)))));
                }
                &TermKind::Var(var) => {
                    if term.is_constant {
                        program.steps.push(Step::Constant(register, None));
                    }
                    match program.vars[var] {
                        usize::MAX => program.vars[var] = register,
                        first => program.steps.push(Step::SameClass(first, register)),
                    }
                }
                TermKind::Poison => program.steps.push(Step::Poison(register)),
                _ => program.steps.push(Step::Constant(register, Some(Box::new(term.clone())))),
            }
            register += 1;
        }
        program
    }

    fn test_type(&mut self, register: usize, term: &Term, scalar: ScalarVar, shape: Shape) {
        self.steps.push(match *self.scalars[term.ty.scalar].get_or_insert(register) {
            first if first < register => Step::SameScalar(first, register),
            _ => Step::Scalar(register, scalar),
        });
        match *self.shapes[term.ty.shape].get_or_insert(register) {
            first if first < register => self.steps.push(Step::SameShape(first, register)),
            _ if shape != Shape::Open => self.steps.push(Step::IsVector(register, shape == Shape::Vector)),
            _ => {}
        }
    }
}

/// One way in which a pattern matches.
#[derive(Clone, Debug)]
pub(crate) struct Match {
    pub(super) registers: [Id; MAX_REGISTERS],
    /// Whether the e-class equals the pattern. If the match passed over a flag or went through a refinement, then the
    /// pattern only refines the e-class.
    pub is_exact: bool,
    /// The matched e-nodes that have an anchor, the root first.
    pub anchors: SmallVec<[(Op, Value); 2]>,
}

impl Match {
    pub fn root(&self) -> Id {
        self.registers[0]
    }
}

/// What one term of a pattern matched.
pub(crate) struct Binding<'a> {
    pub term: &'a Term,
    /// By its index among the bindings.
    pub parent: Option<usize>,
    pub class: Id,
    /// The operation or the constant, which is in the e-class or in one that refines it. A variable has none.
    pub node: Option<&'a Node>,
}

/// An e-node that patterns are tried on, with the kinds of e-node that its first two operands hold.
pub(crate) struct Site<'a> {
    class: Id,
    node: &'a Node,
    operand_kinds: [u64; 2],
    /// Whether the search passes over non-minimal e-nodes.
    pub(super) skips_non_minimal: bool,
}

impl<'a> Site<'a> {
    pub fn new(graph: &impl Terms, class: Id, node: &'a Node) -> Self {
        let mut operand_kinds = [u64::MAX; 2];
        for (kinds, &arg) in operand_kinds.iter_mut().zip(&node.args) {
            let nodes = graph.views(arg).into_iter().flat_map(|view| graph.nodes(view));
            *kinds = nodes.fold(0, |kinds, node| kinds | node.kind.bit());
        }
        Self { class, node, operand_kinds, skips_non_minimal: false }
    }

    /// Whether a pattern whose first two operands want these kinds could match here.
    pub(super) fn may_match(&self, [first, second]: [u64; 2]) -> bool {
        let [a, b] = self.operand_kinds;
        (first & a != 0 && second & b != 0) || (first & b != 0 && second & a != 0)
    }
}

impl Pattern {
    /// The e-class that a variable matched.
    pub fn class_of(&self, var: usize, found: &Match) -> Id {
        found.registers[self.program.vars[var]]
    }

    /// The terms of the pattern, each after its parent, with what they matched.
    pub fn bindings<'a>(&'a self, graph: &'a impl Terms, found: &Match) -> Vec<Binding<'a>> {
        let mut terms = vec![(&self.root, None)];
        let mut bindings = Vec::new();
        while let Some(&(term, parent)) = terms.get(bindings.len()) {
            let (class, operands) = (found.registers[bindings.len()], terms.len()..terms.len() + term.args().len());
            terms.extend(term.args().iter().map(|arg| (arg, Some(bindings.len()))));
            let leads = |from: Id, to: Id| graph.views(from).contains(&graph.find(to));
            let takes = |node: &Node, swap: usize| {
                let mut operands = found.registers[operands.clone()].iter().enumerate();
                operands.all(|(index, &to)| leads(node.args[if index < 2 { index ^ swap } else { index }], to))
            };
            let fits = |node: &&Node| match term.kind {
                TermKind::Op(op, flags, _) => {
                    node.kind == Kind::Op(op)
                        && node.flags.contains(flags)
                        && (takes(node, 0) || op.commutes() && takes(node, 1))
                }
                TermKind::Var(_) if !term.is_constant => false,
                _ => matches!(node.kind, Kind::Constant(_) | Kind::Vector | Kind::Poison),
            };
            let node = graph.views(class).into_iter().flat_map(|view| graph.nodes(view)).find(fits);
            bindings.push(Binding { term, parent, class, node });
        }
        bindings
    }

    /// Reports each match whose root is the site's e-node and whose guards hold. `fuel` pays for the e-nodes that are
    /// tried.
    pub fn search_node(&self, graph: &impl Terms, site: &Site<'_>, fuel: &mut u64, found: &mut dyn FnMut(&Match)) {
        let TermKind::Op(op, flags, _) = self.root.kind else { return };
        if site.may_match(self.program.operand_kinds) {
            let mut search = Search::new(self, graph, site.class, fuel, found);
            search.skips_non_minimal = site.skips_non_minimal;
            search.enter(site.node, op, flags, 1, 0);
        }
    }

    /// Reports each match in an e-class, and in the e-classes that refine it.
    pub fn search_class(&self, graph: &impl Terms, class: Id, fuel: &mut u64, found: &mut dyn FnMut(&Match)) {
        let mut search = Search::new(self, graph, class, fuel, found);
        match self.root.kind {
            TermKind::Op(op, flags, _) => search.descend(0, (op, flags), false, 1, 0),
            _ => search.run(0),
        }
    }
}

struct Search<'a, G> {
    pattern: &'a Pattern,
    graph: &'a G,
    state: Match,
    skips_non_minimal: bool,
    fuel: &'a mut u64,
    found: &'a mut dyn FnMut(&Match),
}

impl<'a, G: Terms> Search<'a, G> {
    fn new(pattern: &'a Pattern, graph: &'a G, class: Id, fuel: &'a mut u64, found: &'a mut dyn FnMut(&Match)) -> Self {
        let state = Match { registers: [class; MAX_REGISTERS], is_exact: true, anchors: SmallVec::new() };
        Self { pattern, graph, state, skips_non_minimal: false, fuel, found }
    }

    fn run(&mut self, start: usize) {
        let (graph, pattern) = (self.graph, self.pattern);
        for (index, step) in pattern.program.steps.iter().enumerate().skip(start) {
            let registers = &self.state.registers;
            let ty = |register: usize| graph.facts(registers[register]).ty;
            let holds = match *step {
                Step::Descend { register, op, flags, first, is_not } => {
                    return self.descend(register, (op, flags), is_not, first, index + 1);
                }
                Step::Constant(register, ref number) => {
                    return self
                        .choose_view(register, index + 1, |view| is_constant(pattern, graph, view, number.as_deref()));
                }
                Step::Poison(register) => {
                    let is_poison = |view| graph.nodes(view).iter().any(|node| node.kind == Kind::Poison);
                    return self.choose_view(register, index + 1, is_poison);
                }
                Step::SameClass(a, b) => {
                    registers[a] == registers[b] || graph.find(registers[a]) == graph.find(registers[b])
                }
                Step::Scalar(register, scalar) => scalar.admits(ty(register).scalar),
                Step::SameScalar(a, b) => ty(a).scalar == ty(b).scalar,
                Step::IsVector(register, is_vector) => (ty(register).lanes > 0) == is_vector,
                Step::SameShape(a, b) => ty(a).lanes == ty(b).lanes,
            };
            if !holds {
                return;
            }
        }
        if pattern.guards_hold(graph, &self.state) {
            (self.found)(&self.state);
        }
    }

    /// Goes on with the first view of the register's e-class that is `wanted`.
    fn choose_view(&mut self, register: usize, next: usize, wanted: impl Fn(Id) -> bool) {
        let class = self.state.registers[register];
        if wanted(class) {
            return self.run(next);
        }
        if let Some(view) = self.graph.views(class).into_iter().skip(1).find(|&view| wanted(view)) {
            let was_exact = std::mem::replace(&mut self.state.is_exact, false);
            self.state.registers[register] = view;
            self.run(next);
            (self.state.registers[register], self.state.is_exact) = (class, was_exact);
        }
    }

    fn descend(&mut self, register: usize, (op, flags): (Op, Flags), is_not: bool, first: usize, next: usize) {
        let (graph, was_exact) = (self.graph, self.state.is_exact);
        for view in graph.views(self.state.registers[register]) {
            for node in graph.nodes(view) {
                if node.kind == Kind::Op(op) && !(self.skips_non_minimal && graph.is_non_minimal(view, node, is_not)) {
                    self.enter(node, op, flags, first, next);
                }
            }
            self.state.is_exact = false;
        }
        self.state.is_exact = was_exact;
    }

    fn enter(&mut self, node: &Node, op: Op, flags: Flags, first: usize, next: usize) {
        if node.kind != Kind::Op(op) || !node.flags.contains(flags) || *self.fuel == 0 {
            return;
        }
        *self.fuel -= 1;
        let (was_exact, anchors) = (self.state.is_exact, self.state.anchors.len());
        self.state.is_exact &= node.flags == flags;
        self.state.anchors.extend(node.anchor.map(|anchor| (op, anchor)));
        self.state.registers[first..first + node.args.len()].copy_from_slice(&node.args);
        self.run(next);
        if op.commutes() && node.args[0] != node.args[1] {
            self.state.registers.swap(first, first + 1);
            self.run(next);
        }
        self.state.anchors.truncate(anchors);
        self.state.is_exact = was_exact;
    }
}

fn is_constant(pattern: &Pattern, graph: &impl Terms, class: Id, number: Option<&Term>) -> bool {
    let facts = graph.facts(class);
    match (facts.constant(), number) {
        (Some(bits), Some(number)) => number.number(facts.ty.scalar) == Some(bits),
        (Some(_), None) => true,
        (None, None) if pattern.is_lanewise && facts.ty.lanes > 0 && facts.ty.scalar != Scalar::Opaque => {
            (0..facts.ty.lanes.into()).all(|lane| graph.lane(class, lane).is_some())
        }
        (None, _) => false,
    }
}
