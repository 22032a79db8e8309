//! What the branches and the `assume`s above an instruction prove, as e-classes of their own.
//!
//! Below such an edge an operand is a [`Kind::Known`] e-node, which has sharper facts and costs nothing. Whatever is built
//! on it is available only there, so a fact cannot leave the place where it was learnt.

use super::Builder;
use crate::ir::{Block, Opcode, Value};
use crate::opt::context::{constant_lanes, constant_of};
use crate::rewrite::analysis::{Facts, Knowledge};
use crate::rewrite::dataflow::GraphBuilder;
use crate::rewrite::node::{Id, Kind, Node, Position, Scalar, Scope};
use crate::support::arena::Map;

/// A search of a longer switch or phi for each of its edges would take quadratic time.
pub(super) const MOST_EDGES: usize = 64;

pub(super) struct Scopes {
    knowledge: Knowledge,
    /// Where each condition that still holds began to, with how much was known before it.
    open: Vec<(Position, usize)>,
    /// The last e-class that was made for each value.
    latest: Map<Id, Id>,
}

impl Default for Scopes {
    fn default() -> Self {
        Self { knowledge: Knowledge::new(true), open: Vec::new(), latest: Map::default() }
    }
}

impl<G: GraphBuilder> Builder<'_, G> {
    pub(super) fn enter_scope(&mut self) {
        while let Some((_, mark)) = self.scopes.open.pop_if(|open| !self.cfg.dominates(open.0.block, self.block)) {
            self.scopes.knowledge.rewind(mark);
        }
        if let [from] = self.cfg.predecessors[self.block][..]
            && let Some((tested, number)) = self.condition(from, self.block)
        {
            self.open_scope(tested, number);
        }
    }

    pub(super) fn note_assumption(&mut self, value: Value) {
        let inst = self.body.inst(value);
        if self.context.module.intrinsic(self.body, inst) == Some("assume") {
            self.open_scope(inst.args[1], 1);
        }
    }

    fn open_scope(&mut self, tested: Value, number: u128) {
        let class = self.operand(tested);
        self.scopes.open.push((self.flow.end_of(self.block), self.scopes.knowledge.mark()));
        self.scopes.knowledge.assume(&self.flow.graph, class, number);
    }

    /// The value that the only edge between two basic blocks has tested, and what it is.
    fn condition(&self, from: Block, to: Block) -> Option<(Value, u128)> {
        let branch = self.body.inst(self.body.terminator(from));
        let mut edges = (0..branch.blocks.len()).filter(|&edge| branch.blocks[edge] == to);
        let edge = (branch.blocks.len() <= MOST_EDGES).then(|| edges.next().filter(|_| edges.next().is_none()))??;
        match branch.opcode {
            Opcode::Branch => Some((branch.args[0], (edge == 0).into())),
            Opcode::Switch if edge > 0 => Some((branch.args[0], constant_lanes(self.body, branch.args[edge])?[0]?)),
            _ => None,
        }
    }

    /// Records what is known of the inputs that the phis after this basic block have from it.
    pub(super) fn note_edges(&mut self) {
        let (from, cfg) = (self.block, self.cfg);
        for &to in cfg.successors[from].iter().filter(|&&to| cfg.rank(from) < cfg.rank(to)) {
            let is_short = |&phi: &Value| self.body.inst(phi).args.len() <= MOST_EDGES;
            if self.body.phis(to).next().filter(is_short).is_none() {
                continue;
            }
            let mark = self.scopes.knowledge.mark();
            if let Some((tested, number)) = self.condition(from, to) {
                let class = self.operand(tested);
                self.scopes.knowledge.assume(&self.flow.graph, class, number);
            }
            for phi in self.body.phis(to) {
                let inst = self.body.inst(phi);
                let input =
                    inst.blocks.iter().position(|&own| own == from).and_then(|edge| self.flow.built(inst.args[edge]));
                let facts = input.and_then(|input| self.scopes.knowledge.sharper(&self.flow.graph, input, 1));
                self.edge_facts.extend(facts.map(|facts| ((phi, from), facts)));
            }
            self.scopes.knowledge.rewind(mark);
        }
    }

    pub(super) fn facts_here(&self, class: Id) -> Facts {
        let is_test = self.flow.graph.facts(class).ty.scalar == Scalar::BOOL;
        self.scopes.knowledge.facts(&self.flow.graph, class, if is_test { 2 } else { 1 })
    }

    /// Gives an instruction of the skeleton the constant that a computed operand is here. A parameter or a load is
    /// in a register already, so it stays unless it is a truth value.
    pub(super) fn settle_operand(&mut self, user: Value, index: usize) {
        let arg = self.body.inst(user).args[index];
        let Some(class) = self.flow.built(arg).filter(|_| self.body.as_constant(arg).is_none()) else { return };
        let facts = self.facts_here(class);
        let is_worth_it = || facts.ty.scalar == Scalar::BOOL || !self.flow.graph.nodes(class)[0].is_described();
        if let Some(only) = facts.only_value().filter(|_| is_worth_it()) {
            self.body.inst_mut(user).args[index] = constant_of(self.body, &facts.ty.to_type(), &[Some(only)]);
            self.origins.has_edited = true;
        }
    }

    /// The e-class of an operand, with what is known of it here.
    pub(super) fn scoped(&mut self, value: Value) -> Id {
        let class = self.operand(value);
        let (Scopes { knowledge, open, latest }, graph) = (&mut self.scopes, &mut self.flow.graph);
        let Some((facts, &(start, _))) = knowledge.sharper(graph, class, 1).zip(open.last()) else { return class };
        let relations = knowledge.relations(graph, class);
        if facts.only_value().is_some() || facts == *graph.facts(class) && relations.is_empty() {
            return self.flow.settled(class, &facts);
        }
        let is_current = |&known: &Id| {
            let scope = graph.known(known).map(|(_, scope)| &graph.setting().scopes[scope as usize]);
            let is_alike =
                |scope: &Scope| scope.relations[..] == *relations && graph.setting().reaches(scope.start, start);
            scope.is_some_and(is_alike) && *graph.facts(known) == facts
        };
        if let Some(known) = latest.get(&class).copied().filter(is_current) {
            return known;
        }
        // The value may itself be computed after the scope has begun.
        let start = if graph.setting().reaches(start, graph.earliest(class)) { graph.earliest(class) } else { start };
        let scopes = &mut graph.setting_mut().scopes;
        scopes.push(Scope { start, relations: relations.into() });
        let kind = Kind::Known(scopes.len() as u32 - 1);
        let known = graph.add(Node { args: [class].into_iter().collect(), ..Node::new(kind, facts.ty) });
        graph.assume(known, &facts);
        graph.refine(known, class);
        latest.insert(class, known);
        known
    }
}
