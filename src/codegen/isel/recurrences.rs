//! Offers an induction variable for each add recurrence: a phi and an increment, which are paid for once, however many
//! addresses and tests use them.
//!
//! The phi needs only the start, and the increment needs the phi, so the problem has no cycle. The recurrence needs both.

use smallvec::smallvec;

use super::Pin;
use super::candidates::{Builder, Candidate, Scope, Subject};
use super::skeleton::{Readers, increment};
use crate::ir::Op;
use crate::rewrite::extract::{Choice, Need};
use crate::rewrite::node::{Id, Kind, Node, Position, Terms};
use crate::target::FormId;

impl Builder<'_> {
    pub fn offer_recurrence(&mut self, need: Need, class: Id, node: &Node) {
        let phi = self.phi(class, node);
        let operands = smallvec![phi, self.increment(class, node, self.plain_form(class))];
        self.add_choice(need, Choice { operands, ..Choice::default() }, Candidate::Recurrence(Box::new(node.clone())));
    }

    /// A sum of an add recurrence and its step comes free with the induction variable.
    pub fn offer_increments(&mut self, need: Need, form: FormId, sum: &Node) {
        for (class, node) in self.stepped_by(sum) {
            if self.context.target.reg_class_of(form).is_some() {
                let increment = self.increment(class, &node, form);
                self.add_same(need, increment);
            }
        }
    }

    /// The add recurrences whose next value a sum is.
    fn stepped_by(&self, sum: &Node) -> Vec<(Id, Node)> {
        let (graph, mut found) = (self.graph, Vec::new());
        for (variable, step) in [(sum.args[0], sum.args[1]), (sum.args[1], sum.args[0])] {
            for view in graph.views(variable) {
                let steps =
                    |node: &&Node| node.kind == Kind::Op(Op::AddRec) && graph.find(node.args[1]) == graph.find(step);
                found.extend(graph.nodes(view).iter().filter(steps).map(|node| (view, node.clone())));
            }
        }
        found
    }

    fn phi(&mut self, class: Id, node: &Node) -> Need {
        if let Some(&phi) = self.phis.get(&(class, node.clone())) {
            return phi;
        }
        let (graph, context) = (self.graph, self.context);
        let header = graph.earliest(class).block;
        let before = self.flow.end_of(context.cfg.immediate_dominator(header).expect("the entry is no loop's header"));
        let start = self
            .copied((graph.find(node.args[0]), self.plain_form(class)), Position { epoch: before.epoch - 1, ..before });
        let phi = self.add_need(Subject::Part(Some(class), "a phi"), Scope::Function, header, Readers::Scattered);
        let choice = Choice { cost: self.register_cost(header), operands: smallvec![start], ..Choice::default() };
        self.add_choice(phi, choice, Candidate::Phi(header));
        self.phis.insert((class, node.clone()), phi);
        phi
    }

    fn increment(&mut self, class: Id, node: &Node, form: FormId) -> Need {
        let (phi, graph, context) = (self.phi(class, node), self.graph, self.context);
        let has_form =
            |need: &&Need| matches!(self.found.needs[**need].subject, Subject::Increment((_, own)) if own == form);
        if let Some(&known) = self.found.increments.get(&phi).into_iter().flatten().find(has_form) {
            return known;
        }
        let (sum, header, plain) = (increment(class, node), graph.earliest(class).block, self.plain_form(class));
        let next = graph.find(graph.lookup(sum.clone()).expect("the graph has the next value of each recurrence"));
        let need = self.add_need(Subject::Increment((next, form)), Scope::Function, header, Readers::Scattered);
        self.found.increments.entry(phi).or_default().push(need);
        self.variables.insert(need, (class, phi));
        for end in context.cfg.latches(header).map(|latch| self.flow.end_of(latch)) {
            self.deadlines.push((need, Position { epoch: end.epoch - 1, ..end }));
        }

        let mut tiles = Vec::new();
        let gives_form =
            |id| context.target.instructions[id].result.is_some_and(|it| context.target.satisfies(it, form));
        self.tiler.node(next, &sum, gives_form, &mut super::tiler::FUEL.clone(), &mut tiles);
        tiles.retain(|(_, tile)| {
            let operands = || self.tiler.tiles.operands(tile).iter().copied();
            let mut varying = operands().filter(|operand| graph.earliest(operand.0).block == header).peekable();
            let are_ready = operands().all(|it| graph.earliest(it.0).reaches(Position::start(header), &context.cfg));
            self.tiler.tiles.anchors(tile).is_empty()
                && are_ready
                && varying.peek().is_some()
                && varying.all(|it| it == (class, plain))
        });
        self.substitute = Some(((class, plain), phi));
        self.add_tiles(need, &mut tiles, |_, _| Some(Pin::After(Position::default())));
        self.substitute = None;
        // One register serves for both forms.
        if form != plain {
            let plain = self.increment(class, node, plain);
            self.add_same(plain, need);
        }
        need
    }
}
