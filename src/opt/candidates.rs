//! States the ways to compute a function as an extraction problem, and reads the solution.

use super::context::Context;
use super::cost::{cost_under, instruction_cost, is_spelled};
use super::literals::folds_into_constant;
use super::selected::{Candidate, Selected, is_literal};
use crate::driver::observer::CandidateView;
use crate::ir::{Body, Flags, Op, Value};
use crate::rewrite::cost::CostModel;
use crate::rewrite::dataflow::Dataflow;
use crate::rewrite::egraph::Graph;
use crate::rewrite::extract::{Access, Choice, Need, Problem, Solution};
use crate::rewrite::node::{Id, Kind, Node, Terms, Ty};
use crate::support::arena::{Arena, Key, Map, Set};

/// Costs that only break ties. What the function already has stays, but a constant is better than a leaf.
const NEW_NODE: f64 = 0.0025;
const NO_FLAGS: f64 = NEW_NODE / 4.0;
const LEAF: f64 = NEW_NODE / 8.0;
/// One fixed offset from another keeps both alive.
const NESTED_OFFSET: f64 = NEW_NODE * 2.0;
/// How deep constant expressions may nest.
const DEPTH: u32 = 4;

/// The ways to compute what the skeleton needs, as an extraction problem.
pub(super) struct Candidates<'a> {
    problem: Problem,
    needs: Needs,
    /// In the order in which the problem has them.
    of_need: Arena<Need, Vec<Candidate<'a>>>,
}

impl<'a> Candidates<'a> {
    /// The first `built` e-nodes are the function as it was written.
    pub fn new(
        context: Context<'_>,
        body: &Body,
        flow: &'a Dataflow,
        built: usize,
        model: Option<&dyn CostModel>,
    ) -> Self {
        let graph = &flow.graph;
        let mut needs = Needs { of_class: vec![None; graph.ids()], classes: Vec::new() };
        let mut roots: Vec<Need> = flow.roots.iter().map(|&root| needs.of(graph.find(root))).collect();
        roots.sort_unstable();
        roots.dedup();

        let spelled = |node: &Node| Node { anchor: None, ..node.canonical(graph) };
        let originals = (0..built).map(|id| graph.original(id.into()));
        let written: Set<Node> = originals.filter(|node| matches!(node.kind, Kind::Op(_))).map(spelled).collect();
        let cost = |node: &Node| match node.kind {
            _ if node.ty == Ty::MEMORY && node.anchor.is_none() || is_constant(body, graph, node, DEPTH) => 0.0,
            Kind::Op(op) => {
                let novelty = if written.contains(&spelled(node)) { 0.0 } else { NEW_NODE };
                let loss = if node.flags == Flags::empty() { NO_FLAGS } else { 0.0 };
                let is_nested =
                    is_offset(graph, node) && graph.nodes(node.args[0]).iter().any(|base| is_offset(graph, base));
                cost_under(op, model) + novelty + loss + if is_nested { NESTED_OFFSET } else { 0.0 }
            }
            Kind::Instruction(like) => instruction_cost(context.module, body, body.inst(like), model),
            _ => LEAF,
        };
        let (mut problem, mut loads) = (Problem { roots, ..Problem::default() }, Map::<Value, Access>::default());
        let mut of_need = Arena::<Need, Vec<Candidate<'a>>>::default();
        while let Some(&class) = needs.classes.get(of_need.len()) {
            let own = candidates(body, graph, class);
            let choices = own.iter().map(|&candidate| {
                let operands = candidate.operands().into_iter().map(|arg| needs.of(graph.find(arg))).collect();
                let mut choice = Choice { operands, ..Choice::default() };
                let Candidate::Node(node) = candidate else { return choice };
                choice.cost = cost(node);
                if let (Kind::Op(Op::Read), Some(load)) = (node.kind, node.anchor) {
                    let next = Access::new(loads.len());
                    let access = *loads.entry(load).or_insert(next);
                    if node.flags.contains(Flags::MADE) {
                        choice.folds.push(access)
                    } else {
                        choice.owns = Some(access)
                    }
                }
                choice
            });
            problem.needs.push(choices.collect());
            of_need.push(own);
        }
        problem.accesses = loads.len();
        Self { problem, needs, of_need }
    }

    pub fn selected(&self, flow: &'a Dataflow, solution: &Solution) -> Selected {
        Selected::new(&flow.graph, &flow.roots, |class| {
            let need = self.needs.of_class[usize::from(class)].expect("each operand of a candidate is a need");
            self.of_need[need][solution.choices[need].expect("a solution meets the needs of its candidates") as usize]
        })
    }
}

fn is_offset(graph: &Graph, node: &Node) -> bool {
    node.kind == Kind::Op(Op::Gep) && graph.facts(node.args[1]).constant().is_some()
}

/// Whether an e-node is written as a constant, and takes no instruction.
fn is_constant(body: &Body, graph: &Graph, node: &Node, depth: u32) -> bool {
    let has_one = |&arg: &Id| graph.nodes(arg).iter().any(|node| is_constant(body, graph, node, depth - 1));
    is_literal(body, node) || depth > 0 && folds_into_constant(graph.setting(), node) && node.args.iter().all(has_one)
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
fn candidates<'a>(body: &Body, graph: &'a Graph, class: Id) -> Vec<Candidate<'a>> {
    let is_given = |node: &&Node| is_literal(body, node) || node.ty == Ty::MEMORY && node.anchor.is_none();
    if let Some(given) = graph.nodes(class).iter().find(is_given) {
        return vec![Candidate::Node(given)];
    }
    let (setting, place) = (graph.setting(), graph.earliest(class));
    let is_ready = |other: Id| graph.find(other) != class && setting.reaches(graph.earliest(other), place);
    let members = graph.nodes(class).iter().filter(|node| match node.kind {
        Kind::Known(_) => false,
        Kind::Op(Op::Phi) | Kind::Leaf => true,
        kind => !matches!(kind, Kind::Op(op) if !is_spelled(op)) && node.args.iter().all(|&arg| is_ready(arg)),
    });
    let mut finer = graph.finer(class);
    finer.sort_unstable();
    members
        .map(Candidate::Node)
        .chain(finer.into_iter().filter(|&finer| is_ready(finer)).map(Candidate::Finer))
        .collect()
}
