//! Takes a saturated [`Dataflow`] and returns a [`Function`] of the machine IR: the cheapest DAG of machine
//! instructions that extraction finds for it.
//!
//! A machine instruction is only a candidate for a class, and never joins it. In a cover each load happens at most
//! once, in its own stretch of the skeleton, and every instruction has a place at which all its operands are available.

mod candidates;
mod cost;
mod joint;
mod munch;
mod phis;
mod realize;
mod recurrences;
mod sharing;
mod skeleton;
mod tiler;
mod tiles;

use candidates::{Candidate, Candidates, Subject};
pub(crate) use munch::price;

use crate::codegen::context::Context;
use crate::codegen::mir::{Arg, Function, Origin, Pin};
use crate::driver::observer::CandidateView;
use crate::ir::Op;
use crate::rewrite::cost::CostModel;
use crate::rewrite::dataflow::Dataflow;
use crate::rewrite::egraph::Frozen;
use crate::rewrite::extract::{Infeasible, Need, Problem, Solution};
use crate::rewrite::node::{Id, Kind, Node, Terms};
use crate::support::diagnostic::Error;

/// The candidates for one function, waiting for extraction to choose among them.
pub(crate) struct Selection<'a> {
    context: &'a Context<'a>,
    flow: Dataflow,
    skeleton: skeleton::Skeleton,
    usage: Vec<skeleton::Usage>,
    candidates: Candidates,
}

impl<'a> Selection<'a> {
    /// `keeps_nodes` has each candidate remember what it covers.
    pub fn new(context: &'a Context<'a>, mut flow: Dataflow, model: Option<&dyn CostModel>, keeps_nodes: bool) -> Self {
        let skeleton = skeleton::Skeleton::new(context, &mut flow);
        let frozen = Frozen::new(&flow.graph);
        let usage = skeleton::usage(context, &flow, &frozen);
        let candidates = candidates::Builder::build(context, (&flow, &frozen), &skeleton, &usage, model, keeps_nodes);
        Self { context, flow, skeleton, usage, candidates }
    }

    pub fn flow(&self) -> &Dataflow {
        &self.flow
    }

    /// Whether a limit on e-matching has left out some candidates.
    pub fn is_cut_short(&self) -> bool {
        self.candidates.is_cut_short
    }

    pub fn cover(&self, solution: &Solution) -> Function {
        realize::Realizer::run(self.context, &self.flow, &self.usage, &self.candidates, solution)
    }

    /// Says what the target has no instruction for.
    pub fn explain(&self, infeasible: &Infeasible) -> Error {
        let target = self.context.target;
        let what = match self.candidates.needs[infeasible.need].subject {
            Subject::Effect(value) => format!("`{}`", self.context.legal.body.inst(value).opcode.mnemonic()),
            Subject::Part(_, what) => what.into(),
            Subject::Class((class, form)) | Subject::Increment((class, form)) => {
                let node = &self.flow.graph.nodes(class)[0];
                let name = if let Kind::Op(op) = node.kind { op.name() } else { "value" };
                let ty = if node.ty.is_vector() { node.ty.to_type().to_string() } else { node.ty.scalar.to_string() };
                format!("an {ty} `{name}` in the form `{}`", target.forms[form].name)
            }
        };
        Error::new(format!("{} has no instruction for {what}", target.name))
    }
}

impl CandidateView for Selection<'_> {
    fn problem(&self) -> &Problem {
        &self.candidates.problem
    }

    fn subject(&self, need: Need) -> (Option<Id>, &str) {
        match self.candidates.needs[need].subject {
            Subject::Class((class, form)) => (Some(class), &self.context.target.forms[form].name),
            Subject::Increment((class, _)) => (Some(class), "the increment"),
            Subject::Part(class, what) => (class, what),
            Subject::Effect(value) => (None, self.context.legal.body.inst(value).opcode.mnemonic()),
        }
    }

    fn name(&self, need: Need, choice: usize) -> Option<&str> {
        match self.candidates.needs[need].candidates[choice] {
            Candidate::Tile(id, ..) => Some(&self.context.target.instructions[id].name),
            Candidate::Recurrence(_) => Some("an induction variable"),
            Candidate::Phi(_) => Some("phi"),
            Candidate::Joined(_) => Some("with another"),
            Candidate::Note(name) => Some(name),
            Candidate::Same | Candidate::Leaf(_) => None,
        }
    }

    fn covered(&self, need: Need, choice: usize) -> Vec<Node> {
        let members = self.subject(need).0.iter().flat_map(|&class| self.flow.graph.nodes(class)).collect::<Vec<_>>();
        let of_kind = |kind| members.iter().copied().filter(|node| node.kind == kind).cloned().collect();
        match &self.candidates.needs[need].candidates[choice] {
            Candidate::Tile(_, tile, _) => self.candidates.tiles.nodes(tile).to_vec(),
            Candidate::Leaf(_) => of_kind(Kind::Leaf),
            Candidate::Recurrence(node) => vec![Node::clone(node)],
            Candidate::Phi(_) | Candidate::Joined(_) | Candidate::Note(_) => Vec::new(),
            Candidate::Same => of_kind(Kind::Op(Op::Freeze)),
        }
    }
}
