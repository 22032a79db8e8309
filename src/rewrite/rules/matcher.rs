//! E-matching finds where a pattern matches: a short backtracking program for each pattern, run over any [`Terms`].

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

use super::pattern::{Pattern, ScalarVar, Shape, Term, TermKind, Var, Zone};
use super::resolve::KEPT_FLAGS;
use crate::ir::{Flags, Op, Signature, Value};
use crate::rewrite::node::{Id, Kind, Node, Terms};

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
    /// It is `poison`, or it is `undef`.
    Unset(usize, Kind),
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
    /// The registers of the variables that are constants.
    pub constants: Vec<usize>,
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
            ..Self::default()
        };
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
                TermKind::Poison => program.steps.push(Step::Unset(register, Kind::Poison)),
                TermKind::Undef => program.steps.push(Step::Unset(register, Kind::Undef)),
                _ => program.steps.push(Step::Constant(register, Some(Box::new(term.clone())))),
            }
            register += 1;
        }
        program.constants = vars.iter().zip(&program.vars).filter(|it| it.0.is_constant).map(|it| *it.1).collect();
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
    /// The flags that all the operations have whose pattern says `same`.
    pub(super) same: Flags,
    /// If the pattern has phis, the two edges that this match is for, and a match for each further edge.
    pub(super) edges: Option<Edges>,
    pub(super) further: Vec<Match>,
}

/// Two of the edges into a basic block, which is known by its phis' anchor.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edges {
    pub anchor: Value,
    pub count: u8,
    pub first: u8,
    pub other: u8,
}

/// How many of a phi's edges are tried as the one for the pattern's first operand.
const MOST_FIRST_EDGES: u8 = 8;

/// The edges, of so many, that a pattern's two operands are tried on at first.
pub(super) fn first_edges(count: u8) -> impl Iterator<Item = [u8; 2]> {
    (0..count.min(MOST_FIRST_EDGES)).map(|first| [first, (first == 0).into()])
}

impl Match {
    /// The anchors of the loads that it matched.
    pub fn loads(&self) -> impl Iterator<Item = Value> + Clone {
        self.anchors.iter().filter(|anchor| anchor.0 == Op::Read).map(|anchor| anchor.1)
    }

    /// The anchor of the add recurrences that it matched.
    pub fn recurrence(&self) -> Option<Value> {
        self.anchors.iter().find(|anchor| anchor.0 == Op::AddRec).map(|anchor| anchor.1)
    }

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

/// An e-node that patterns are tried on.
pub(crate) struct Site<'a> {
    class: Id,
    node: &'a Node,
    /// Whether the search passes over non-minimal e-nodes.
    pub(super) skips_non_minimal: bool,
}

impl<'a> Site<'a> {
    pub fn new(class: Id, node: &'a Node) -> Self {
        Self { class, node, skips_non_minimal: false }
    }
}

impl Pattern {
    /// The e-class that a variable matched.
    pub fn class_of(&self, var: usize, found: &Match) -> Id {
        found.registers[self.program.vars[var]]
    }

    /// A hash of all that a rule's result for a match depends on. Two that collide only cost the second its rewrite.
    pub fn fingerprint(&self, rule: super::RuleId, graph: &impl Terms, found: &Match) -> u64 {
        let mut hasher = rustc_hash::FxHasher::default();
        (rule, found.is_exact, found.same, &found.anchors, found.edges.map(|edges| edges.first)).hash(&mut hasher);
        for register in self.program.vars.iter().copied().chain([0]) {
            let (class, facts) = (graph.find(found.registers[register]), graph.facts(found.registers[register]));
            (class, (facts.zeros | facts.ones).count_ones()).hash(&mut hasher);
        }
        hasher.finish()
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
                let place = |index: usize| match found.edges.filter(|_| node.kind == Kind::Op(Op::Phi)) {
                    Some(edges) => [edges.first, edges.other][index].into(),
                    None => index ^ if index < 2 { swap } else { 0 },
                };
                operands.all(|(index, &to)| node.args.get(place(index)).is_some_and(|&from| leads(from, to)))
            };
            let fits = |node: &&Node| match term.kind {
                TermKind::Op(op, flags, _) => {
                    node.kind == Kind::Op(op)
                        && node.flags.contains(flags - Flags::SAME)
                        && (takes(node, 0) || op.commutes() && takes(node, 1))
                }
                TermKind::Var(_) if !term.is_constant => false,
                _ => matches!(node.kind, Kind::Constant(_) | Kind::Vector | Kind::Poison | Kind::Undef),
            };
            let node = graph.views(class).into_iter().flat_map(|view| graph.nodes(view)).find(fits);
            bindings.push(Binding { term, parent, class, node });
        }
        bindings
    }

    /// Reports each match whose root is the site's e-node and whose guards hold. `fuel` pays for the e-nodes that are
    /// tried.
    pub fn search_node(&self, graph: &impl Terms, site: &Site<'_>, fuel: &mut u64, found: &mut dyn FnMut(&Match)) {
        Search::new(self, graph, site.class, Some(site), fuel, found).start();
    }

    pub(super) fn first_match(&self, graph: &impl Terms, class: Id, node: &Node) -> Option<Match> {
        let mut first = None;
        self.search_node(graph, &Site::new(class, node), &mut u64::MAX.clone(), &mut |found| {
            first.get_or_insert_with(|| found.clone());
        });
        first
    }

    /// Reports each match in an e-class, and in the e-classes that refine it.
    pub fn search_class(&self, graph: &impl Terms, class: Id, fuel: &mut u64, found: &mut dyn FnMut(&Match)) {
        Search::new(self, graph, class, None, fuel, found).start();
    }
}

struct Search<'a, G> {
    pattern: &'a Pattern,
    graph: &'a G,
    state: Match,
    site: Option<&'a Site<'a>>,
    /// The search is for a further edge of a match that is under way.
    is_further: bool,
    reported: usize,
    fuel: &'a mut u64,
    found: &'a mut dyn FnMut(&Match),
}

impl<'a, G: Terms> Search<'a, G> {
    fn new(
        pattern: &'a Pattern,
        graph: &'a G,
        class: Id,
        site: Option<&'a Site<'a>>,
        fuel: &'a mut u64,
        found: &'a mut dyn FnMut(&Match),
    ) -> Self {
        let (anchors, edges, further) = Default::default();
        let state =
            Match { registers: [class; MAX_REGISTERS], is_exact: true, anchors, same: KEPT_FLAGS, edges, further };
        Self { pattern, graph, state, site, is_further: false, reported: 0, fuel, found }
    }

    fn start(&mut self) {
        match (&self.pattern.root.kind, self.site) {
            (&TermKind::Op(op, flags, _), Some(site)) => self.enter(site.node, op, flags, 1, 0),
            (&TermKind::Op(op, flags, _), None) => self.descend(0, (op, flags), false, 1, 0),
            (_, Some(_)) => {}
            (_, None) => self.run(0),
        }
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
                Step::Unset(register, kind) => {
                    let is_unset = |view| graph.nodes(view).iter().any(|node| node.kind == kind);
                    return self.choose_view(register, index + 1, is_unset);
                }
                Step::SameClass(a, b) => {
                    if registers[a] != registers[b] && graph.find(registers[a]) != graph.find(registers[b]) {
                        // What is known of a value at one of its uses need not be so at another.
                        let bare = graph.bare(registers[a]);
                        if bare == graph.bare(registers[b]) {
                            self.run_with(a, bare, index + 1);
                        }
                        return;
                    }
                    true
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
        match self.state.edges {
            None if pattern.guards_hold(graph, &self.state) => (self.found)(&self.state),
            None => {}
            Some(edges) => {
                if let Some(found) = self.on_every_edge(edges) {
                    self.reported += 1;
                    (self.found)(&found);
                }
            }
        }
    }

    /// Completes a match that has taken two edges of its phis.
    fn on_every_edge(&mut self, edges: Edges) -> Option<Match> {
        let (graph, pattern, mut found) = (self.graph, self.pattern, self.state.clone());
        let start = graph.setting().available(edges.anchor);
        let vars = || pattern.vars.iter().zip(pattern.program.vars.iter().copied());
        for (_, register) in vars().filter(|(var, _)| var.zone == Zone::Several) {
            found.registers[register] = graph.bare(found.registers[register]);
            let earliest = graph.earliest(found.registers[register]);
            (earliest.block != start.block && graph.setting().reaches(earliest, start)).then_some(())?;
        }
        pattern.guards_hold(graph, &found).then_some(())?;
        for other in (edges.other + 1..edges.count).filter(|&other| other != edges.first && !self.is_further) {
            let mut agreed = None;
            let mut agree = |next: &Match| {
                let is_alike = |(var, register): (&Var, usize)| {
                    let [own, theirs] = [&found, next].map(|found| graph.find(found.registers[register]));
                    own == theirs || var.zone == Zone::OtherEdges
                };
                let mut typed = pattern.program.scalars.iter().chain(&pattern.program.shapes).flatten();
                let ty = |found: &Match, register: usize| graph.facts(found.registers[register]).ty;
                if agreed.is_none() && vars().all(is_alike) && typed.all(|&at| ty(&found, at) == ty(next, at)) {
                    agreed = Some(next.clone());
                }
            };
            let mut search = Search::new(pattern, graph, found.root(), self.site, self.fuel, &mut agree);
            (search.is_further, search.state.edges) = (true, Some(Edges { other, ..edges }));
            search.start();
            found.further.push(agreed?);
        }
        let same = found.further.iter().fold(found.same, |same, further| same & further.same);
        found.further.iter_mut().for_each(|further| further.same = same);
        Some(Match { same, ..found })
    }

    /// Goes on with an e-class in the register that refines the one there.
    fn run_with(&mut self, register: usize, finer: Id, next: usize) {
        let class = std::mem::replace(&mut self.state.registers[register], finer);
        let was_exact = std::mem::replace(&mut self.state.is_exact, false);
        self.run(next);
        (self.state.registers[register], self.state.is_exact) = (class, was_exact);
    }

    /// Goes on with the first view of the register's e-class that is `wanted`.
    fn choose_view(&mut self, register: usize, next: usize, wanted: impl Fn(Id) -> bool) {
        let class = self.state.registers[register];
        if wanted(class) {
            return self.run(next);
        }
        if let Some(view) = self.graph.views(class).into_iter().skip(1).find(|&view| wanted(view)) {
            self.run_with(register, view, next);
        }
    }

    fn descend(&mut self, register: usize, (op, flags): (Op, Flags), is_not: bool, first: usize, next: usize) {
        let (graph, was_exact) = (self.graph, self.state.is_exact);
        let skips_non_minimal = self.site.is_some_and(|site| site.skips_non_minimal);
        // What is promised of an exit test is not looked for again in each form that has been found for it.
        let is_exit_test = register == 1 && self.pattern.root.op() == Some(Op::Ends);
        for view in
            graph.views(self.state.registers[register]).into_iter().take(if is_exit_test { 1 } else { usize::MAX })
        {
            for node in graph.nodes(view) {
                if node.kind == Kind::Op(op) && !(skips_non_minimal && graph.is_non_minimal(view, node, is_not)) {
                    self.enter(node, op, flags, first, next);
                }
            }
            self.state.is_exact = false;
        }
        self.state.is_exact = was_exact;
    }

    fn enter(&mut self, node: &Node, op: Op, flags: Flags, first: usize, next: usize) {
        if node.kind != Kind::Op(op) || !node.flags.contains(flags - Flags::SAME) || *self.fuel == 0 {
            return;
        }
        // All add recurrences of a pattern are of one loop.
        if op == Op::AddRec && self.state.recurrence().is_some_and(|anchor| Some(anchor) != node.anchor) {
            return;
        }
        *self.fuel -= 1;
        let (was_exact, anchors, same) = (self.state.is_exact, self.state.anchors.len(), self.state.same);
        self.state.is_exact &= node.flags == flags;
        self.state.same &= if flags.contains(Flags::SAME) { node.flags } else { same };
        self.state.anchors.extend(node.anchor.map(|anchor| (op, anchor)));
        if op == Op::Phi {
            self.enter_phi(node, first, next);
        } else {
            self.state.registers[first..first + node.args.len()].copy_from_slice(&node.args);
            self.run(next);
            if op.commutes() && node.args[0] != node.args[1] {
                self.state.registers.swap(first, first + 1);
                self.run(next);
            }
        }
        self.state.anchors.truncate(anchors);
        (self.state.is_exact, self.state.same) = (was_exact, same);
    }

    /// All phis of a pattern are in one basic block, and the first that is met settles their edges.
    fn enter_phi(&mut self, node: &Node, register: usize, next: usize) {
        let (anchor, count) = (node.anchor.expect("a phi has an anchor"), node.args.len() as u8);
        let (settled, reported) = (self.state.edges, self.reported);
        let open = first_edges(count).map(|[first, other]| Edges { anchor, count, first, other });
        for edges in
            settled.filter(|edges| edges.anchor == anchor).into_iter().chain(open.filter(|_| settled.is_none()))
        {
            self.state.edges = Some(edges);
            self.state.registers[register] = node.args[usize::from(edges.first)];
            self.state.registers[register + 1] = node.args[usize::from(edges.other)];
            self.run(next);
            if self.reported > reported {
                break;
            }
        }
        self.state.edges = settled;
    }
}

fn is_constant(pattern: &Pattern, graph: &impl Terms, class: Id, number: Option<&Term>) -> bool {
    let facts = graph.facts(class);
    match (facts.constant(), number) {
        (Some(bits), Some(number)) => number.number(facts.ty.scalar) == Some(bits),
        (Some(_), None) => true,
        (None, None) if pattern.is_described => {
            facts.ty.is_vector() && graph.nodes(class).iter().any(|node| node.kind == Kind::Vector)
        }
        (None, None) if pattern.is_lanewise && facts.ty.lanes > 0 && facts.ty.scalar.has_bits() => {
            (0..facts.ty.lanes.into()).all(|lane| graph.lane(class, lane).is_some())
        }
        (None, _) => false,
    }
}
