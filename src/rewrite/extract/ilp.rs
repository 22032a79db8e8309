//! A part as an integer linear program, with a binary variable for each candidate.
//!
//! Cycles are forbidden lazily: each one that a solution has becomes a constraint, and the program is solved again.

use good_lp::{Constraint, Expression, ProblemVariables, Variable, variable};

use super::Need;
use super::graph::{Answer, Candidate, Graph, Selected, sorted_set};
use super::order::Order;
use super::solver::{self, Verdict};
use crate::support::arena::{Arena, Key};

/// The costs are scaled so that the best known is this, which keeps the solver's absolute tolerances out of the way.
const SCALE: f64 = 1e4;

struct Model<'a> {
    graph: &'a Graph,
    variables: ProblemVariables,
    chosen: Arena<Candidate, Variable>,
    /// For each need, the sum of its candidates' variables.
    met: Arena<Need, Variable>,
    constraints: Vec<Constraint>,
}

/// Looks for the cheapest solution that costs less than `limit`. The bound holds only for such solutions.
pub(super) fn solve(graph: &Graph, landmarks: &[Vec<Candidate>], limit: f64, work: &mut usize) -> Answer {
    let mut model = Model::new(graph);
    for landmark in landmarks {
        model.constraints.push(model.sum(landmark.iter().copied()).geq(1));
    }
    let dearest = graph.labels.values().map(|label| label.cost).fold(f64::MIN_POSITIVE, f64::max);
    let unit = if limit.is_finite() && limit > 0.0 { limit } else { dearest };
    let objective: Expression =
        model.chosen.iter().map(|(candidate, &chosen)| graph.cost(candidate) / unit * SCALE * chosen).sum();
    let enough = limit / unit * SCALE;
    let mut best = Answer::unsolved(0.0);
    while *work > 0 {
        let Verdict { values, bound, optimal } =
            solver::minimise(model.variables.clone(), &objective, &model.constraints, enough, work);
        if bound >= enough {
            return Answer::unsolved(f64::INFINITY);
        }
        best.bound = best.bound.max(bound / SCALE * unit);
        let Some(values) = values else { break };
        // The candidates' variables come first.
        let selected: Selected = graph
            .needs()
            .map(|need| graph.candidates(need).find(|candidate| values[candidate.index()] > 0.5))
            .collect();
        let found = Answer::of(graph, &selected);
        let valid = found.cost.is_finite();
        if valid && optimal {
            best.bound = found.cost;
        }
        best.merge(found);
        if valid || !model.forbid_cycles(&selected) {
            break;
        }
    }
    best
}

impl<'a> Model<'a> {
    fn new(graph: &'a Graph) -> Self {
        let mut variables = ProblemVariables::new();
        let chosen = graph.labels.keys().map(|_| variables.add(variable().binary())).collect();
        let mut is_root = graph.per_need(false);
        graph.roots.iter().for_each(|&root| is_root[root] = true);
        let met = is_root.values().map(|&root| variables.add(variable().min(u8::from(root)).max(1))).collect();
        let mut model = Self { graph, variables, chosen, met, constraints: Vec::new() };
        for need in graph.needs() {
            model.constraints.push(model.sum(graph.candidates(need)).eq(model.met[need]));
            // One row for all of a need's candidates that use an operand is tighter than a row for each.
            for operand in sorted_set(graph.all_operands(need).to_vec()) {
                if !is_root[operand] {
                    model.constraints.push(model.edge(need, operand).leq(model.met[operand]));
                }
                if need < operand && graph.all_operands(operand).contains(&need) {
                    model.forbid(&[need, operand]);
                }
            }
        }
        for makers in graph.makers().iter().filter(|makers| makers.len() > 1) {
            model.constraints.push(model.sum(makers.iter().copied()).leq(1));
        }
        model
    }

    fn sum(&self, candidates: impl Iterator<Item = Candidate>) -> Expression {
        candidates.map(|candidate| self.chosen[candidate]).sum()
    }

    /// One if the candidate selected for `need` uses `operand`.
    fn edge(&self, need: Need, operand: Need) -> Expression {
        self.sum(self.graph.candidates(need).filter(|&candidate| self.graph.operands[candidate].contains(&operand)))
    }

    /// If one of `needs` is met, then one of them is met without any of the others.
    fn forbid(&mut self, needs: &[Need]) {
        let (graph, members) = (self.graph, sorted_set(needs.to_vec()));
        let leaves = |&candidate: &Candidate| {
            graph.operands[candidate].iter().all(|operand| members.binary_search(operand).is_err())
        };
        let exits = self.sum(needs.iter().flat_map(|&need| graph.candidates(need)).filter(leaves));
        self.constraints.extend(needs.iter().map(|&need| exits.clone().geq(self.met[need])));
    }

    /// Forbids a cycle in each strongly connected component of what is selected. Returns whether there was one.
    fn forbid_cycles(&mut self, selected: &Selected) -> bool {
        let subgraph = self.graph.retain(|candidate| selected[self.graph.need[candidate]] == Some(candidate));
        let order = Order::of(&subgraph);
        let mut places = subgraph.per_need(None);
        let before = self.constraints.len();
        for component in order.components.iter().filter(|component| component.len() > 1) {
            let (mut path, mut need) = (Vec::new(), component[0]);
            while places[need].is_none() {
                places[need] = Some(path.len());
                path.push(need);
                let within = subgraph.all_operands(need).iter().find(|&&operand| order.together(operand, need));
                need = *within.expect("a member of a component has an operand in it");
            }
            self.forbid(&path[places[need].unwrap_or(0)..]);
        }
        self.constraints.len() > before
    }
}
