//! States the ways to compute a function as an extraction problem, and reads the solution.

use super::cost::{cost_under, is_spelled};
use crate::driver::observer::CandidateView;
use crate::ir::cfg::Cfg;
use crate::ir::{Body, Flags, Value};
use crate::rewrite::cost::CostModel;
use crate::rewrite::dataflow::{Dataflow, Earliest};
use crate::rewrite::extract::{Choice, Need, Problem, Solution};
use crate::rewrite::node::{Id, Kind, Node, Terms};
use crate::support::arena::{Arena, Key, Set};

/// One way to compute an e-class.
#[derive(Clone, Copy)]
pub(super) enum Candidate<'a> {
    Node(&'a Node),
    /// As this e-class, which refines it.
    Finer(Id),
}

/// The selected candidate of each e-class that is needed.
pub(super) struct Selected<'a>(Vec<Option<Candidate<'a>>>);

impl<'a> Selected<'a> {
    /// For a graph that has one e-node in each e-class, and so leaves nothing to choose.
    pub fn only_members(body: &Body, cfg: &Cfg, flow: &'a Dataflow) -> Self {
        let uses = flow.use_counts(body, cfg);
        Self(
            (0..uses.len())
                .map(|class| (uses[class] > 0).then(|| Candidate::Node(&flow.graph.nodes(class.into())[0])))
                .collect(),
        )
    }

    /// The e-class that stands for `class` in the end, and its e-node.
    pub fn get(&self, graph: &impl Terms, mut class: Id) -> Option<(Id, &'a Node)> {
        loop {
            class = graph.find(class);
            match self.0[usize::from(class)]? {
                Candidate::Node(node) => return Some((class, node)),
                Candidate::Finer(finer) => class = finer,
            }
        }
    }
}

/// Costs that only break ties. What the function already has stays, but a constant is better than a leaf.
const NEW_NODE: f64 = 0.0025;
const NO_FLAGS: f64 = NEW_NODE / 4.0;
const LEAF: f64 = NEW_NODE / 8.0;

/// An e-node in the one spelling by which `written` knows it.
pub(super) fn spelled(graph: &impl Terms, node: &Node) -> Node {
    Node { anchor: None, ..node.canonical(graph) }
}

/// The ways to compute what the skeleton needs, as an extraction problem.
pub(super) struct Candidates<'a> {
    problem: Problem,
    needs: Needs,
    /// In the order in which the problem has them.
    of_need: Arena<Need, Vec<Candidate<'a>>>,
}

impl<'a> Candidates<'a> {
    /// `written` has the e-nodes that the function's instructions are.
    pub fn new(body: &Body, cfg: &Cfg, flow: &'a Dataflow, written: &Set<Node>, model: Option<&dyn CostModel>) -> Self {
        let graph = &flow.graph;
        let mut needs = Needs { of_class: vec![None; graph.ids()], classes: Vec::new() };
        let used = flow.used_values(body, cfg).filter(|&value| body.as_constant(value).is_none());
        let mut roots: Vec<Need> = used.filter_map(|value| Some(needs.of(flow.class(value)?))).collect();
        roots.sort_unstable();
        roots.dedup();

        let earliest = Earliest::new(flow, cfg);
        let mut problem = Problem { roots, ..Problem::default() };
        let mut of_need = Arena::<Need, Vec<Candidate<'a>>>::default();
        while let Some(&class) = needs.classes.get(of_need.len()) {
            let own = candidates(body, cfg, flow, &earliest, class);
            let choices = own.iter().map(|&candidate| {
                let (cost, operands) = match candidate {
                    Candidate::Finer(ref finer) => (0.0, std::slice::from_ref(finer)),
                    Candidate::Node(node @ &Node { kind: Kind::Op(op), .. }) => {
                        let novelty = if written.contains(&spelled(graph, node)) { 0.0 } else { NEW_NODE };
                        let loss = if node.flags == Flags::empty() { NO_FLAGS } else { 0.0 };
                        (cost_under(op, model) + novelty + loss, &node.args[..])
                    }
                    Candidate::Node(node) => (if node.kind == Kind::Leaf { LEAF } else { 0.0 }, &[][..]),
                };
                let operands = operands.iter().map(|&arg| needs.of(graph.find(arg))).collect();
                Choice { cost, operands, ..Choice::default() }
            });
            problem.needs.push(choices.collect());
            of_need.push(own);
        }
        Self { problem, needs, of_need }
    }

    pub fn selected(&self, solution: &Solution) -> Selected<'a> {
        let mut selected = vec![None; self.needs.of_class.len()];
        for ((need, choice), &class) in solution.choices.iter().zip(&self.needs.classes) {
            selected[usize::from(class)] = choice.map(|index| self.of_need[need][index as usize]);
        }
        Selected(selected)
    }
}

impl CandidateView for Candidates<'_> {
    fn problem(&self) -> &Problem {
        &self.problem
    }

    fn subject(&self, need: Need) -> (Option<Id>, &str) {
        (Some(self.needs.classes[need.index()]), "")
    }

    fn name(&self, _: Need, _: usize) -> Option<&str> {
        None
    }

    fn covered(&self, need: Need, choice: usize) -> Vec<Node> {
        if let Candidate::Node(node) = self.of_need[need][choice] { vec![node.clone()] } else { Vec::new() }
    }
}

struct Needs {
    of_class: Vec<Option<Need>>,
    classes: Vec<Id>,
}

impl Needs {
    fn of(&mut self, class: Id) -> Need {
        *self.of_class[usize::from(class)].get_or_insert_with(|| {
            self.classes.push(class);
            Need::new(self.classes.len() - 1)
        })
    }
}

/// The members and refinements that LLVM can spell, and that are ready wherever the e-class is.
fn candidates<'a>(body: &Body, cfg: &Cfg, flow: &'a Dataflow, earliest: &Earliest, class: Id) -> Vec<Candidate<'a>> {
    let graph = &flow.graph;
    let is_constant = |node: &&Node| match node.kind {
        Kind::Leaf => node.anchor.is_some_and(|value: Value| body.as_constant(value).is_some()),
        kind => matches!(kind, Kind::Constant(_) | Kind::Poison | Kind::Vector),
    };
    if let Some(constant) = graph.nodes(class).iter().find(is_constant) {
        return vec![Candidate::Node(constant)];
    }
    let place = earliest.of(class);
    let is_ready = |other: Id| graph.find(other) != class && earliest.of(other).reaches(place, cfg);
    let members = graph.nodes(class).iter().filter(|node| {
        !matches!(node.kind, Kind::Op(op) if !is_spelled(op))
            && node.anchor.is_none_or(|anchor| flow.available[anchor].reaches(place, cfg))
            && node.args.iter().all(|&arg| is_ready(arg))
    });
    let mut finer = graph.finer(class);
    finer.sort_unstable();
    members
        .map(Candidate::Node)
        .chain(finer.into_iter().filter(|&finer| is_ready(finer)).map(Candidate::Finer))
        .collect()
}
