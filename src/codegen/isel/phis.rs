//! Lets a narrow phi be kept in a form that promises more, such as with zeros above it, if all its inputs come so.
//!
//! An input may depend on its phi, so the phi cannot have them as operands. The inputs of each phi are a root, with one
//! candidate for each form, and that rules out the promise of any other form.

use smallvec::SmallVec;

use super::candidates::{Builder, Candidate, Scope, Subject, is_undefined};
use super::skeleton::Readers;
use super::tiles::Tile;
use crate::ir::{Opcode, Value};
use crate::rewrite::extract::{Access, Choice, Need};
use crate::rewrite::node::{Position, Terms, Ty};
use crate::support::arena::Map;
use crate::target::{FormId, InstructionId};

/// A phi with more inputs stays in the plain form.
const MOST_INPUTS: usize = 32;

impl Builder<'_> {
    pub fn may_promise(&self, value: Value) -> bool {
        let (context, body) = (self.context, &self.context.legal.body);
        let has_inputs =
            |args: &[Value]| args.len() <= MOST_INPUTS && !args.iter().any(|&arg| is_undefined(context, arg));
        let ty = Ty::of(body.ty(value));
        ty.bits() < context.target.word().bits()
            && !ty.is_vector()
            && body.as_inst(value).is_some_and(|inst| inst.opcode == Opcode::Phi && has_inputs(&inst.args))
    }

    pub fn offer_promise(&mut self, need: Need, phi: Value, form: FormId) {
        let (target, class) = (self.context.target, self.flow.class(phi).expect("a leaf has an e-class"));
        if !self.may_promise(phi) || !target.satisfies(form, self.plain_form(class)) {
            return;
        }
        let known = self.promises.get(&phi).into_iter().flatten().find(|promise| promise.0 == form).map(|it| it.1);
        let promise = known.unwrap_or_else(|| {
            let home = self.graph.earliest(class).block;
            let promise = self.add_need(Subject::Part(Some(class), "a phi"), Scope::Function, home, Readers::Scattered);
            let folds = smallvec::smallvec![self.found.problem.add_access()];
            self.add_choice(promise, Choice { folds, ..Choice::default() }, Candidate::Leaf(phi));
            self.promises.entry(phi).or_default().push((form, promise));
            self.unfinished.push((phi, form));
            promise
        });
        self.add_same(need, promise);
    }

    /// Makes roots of the inputs of the narrow phis.
    pub fn add_inputs(&mut self, tiles: &mut Vec<(InstructionId, Tile)>) {
        // An input in some form may be a phi, which is then wanted in that form too.
        let mut inputs = Map::default();
        while let Some((phi, form)) = self.unfinished.pop() {
            inputs.insert((phi, form), self.inputs(phi, form));
            self.finish(tiles);
        }
        let context = self.context;
        for phi in context.cfg.order.iter().flat_map(|&block| context.phis(block)) {
            let Some(class) = self.flow.class(phi).filter(|_| self.may_promise(phi)) else { continue };
            let inst = context.legal.body.inst(phi);
            let plain: SmallVec<_> =
                inst.args.iter().zip(&inst.blocks).map(|(&arg, &from)| self.found.in_register[&(arg, from)]).collect();
            let Some(promises) = self.promises.get(&phi).cloned() else {
                self.found.problem.roots.extend(plain);
                continue;
            };
            let home = self.graph.earliest(class).block;
            let root =
                self.add_need(Subject::Part(Some(class), "its inputs"), Scope::Function, home, Readers::Scattered);
            for kept in [None].into_iter().chain(promises.iter().map(|promise| Some(promise.0))) {
                let others = promises.iter().filter(|promise| Some(promise.0) != kept);
                let mut folds: SmallVec<[Access; 2]> =
                    others.map(|it| self.found.problem.needs[it.1][0].folds[0]).collect();
                let operands = kept.map_or_else(|| plain.clone(), |form| inputs[&(phi, form)].clone());
                let name = if kept.is_some() { "extended" } else { "as they are" };
                // Greedy extraction starts from what is owned, and avoids what is folded.
                let owns = kept.is_none().then(|| folds.pop()).flatten();
                self.add_choice(root, Choice { cost: 0.0, operands, owns, folds }, Candidate::Note(name));
            }
            self.found.inputs.insert(phi, root);
            self.found.problem.roots.push(root);
        }
    }

    fn inputs(&mut self, phi: Value, form: FormId) -> SmallVec<[Need; 4]> {
        let (inst, flow) = (self.context.legal.body.inst(phi), self.flow);
        let input = |(&from, &arg)| {
            let (class, end) = (flow.class(arg).expect("an input has an e-class"), flow.end_of(from));
            self.copied((class, form), Position { epoch: end.epoch - 1, ..end })
        };
        inst.blocks.iter().zip(&inst.args).map(input).collect()
    }
}
