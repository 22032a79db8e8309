//! What follows from a condition that is taken to hold, kept in a way that can be taken back.

use super::editor::Editor;
use crate::ir::{Op, Signature, Value};
use crate::rewrite::analysis::{Facts, Relation};
use crate::rewrite::dataflow::Operation;
use crate::rewrite::node::Scalar;
use crate::support::arena::Map;

/// How far below a condition its consequences are followed.
const DEPTH: u32 = 6;

enum Change {
    Facts(Value, Facts),
    Relation((Value, Value), Relation),
}

/// The facts themselves are the editor's. All of it holds lane by lane, where the condition does.
#[derive(Default)]
pub(super) struct Knowledge {
    relations: Map<(Value, Value), Relation>,
    /// What each change overwrote.
    log: Vec<Change>,
}

/// An operation that works on each lane apart, on types that facts describe.
pub(super) fn lanewise(editor: &Editor<'_>, value: Value) -> Option<Operation> {
    editor.operation(value).filter(|operation| {
        !matches!(operation.op.signature(), Signature::Free(_))
            && operation.args.iter().chain([&value]).all(|&arg| editor.ty(arg).scalar != Scalar::Opaque)
    })
}

impl Knowledge {
    pub fn mark(&self) -> usize {
        self.log.len()
    }

    /// Forgets all that was assumed since the mark.
    pub fn rewind(&mut self, editor: &mut Editor<'_>, mark: usize) {
        for change in self.log.drain(mark..).rev() {
            match change {
                Change::Facts(value, facts) => editor.set_facts(value, facts),
                Change::Relation(pair, relation) => drop(self.relations.insert(pair, relation)),
            }
        }
    }

    /// Takes an integer to be this number.
    pub fn assume(&mut self, editor: &mut Editor<'_>, value: Value, number: u128) {
        self.restrict(editor, value, DEPTH, |facts| facts.restrict(number, number));
    }

    /// The one value that `value` would have if an integer were this number.
    pub fn value_if(
        &mut self,
        editor: &mut Editor<'_>,
        given: (Value, u128),
        value: Value,
        depth: u32,
    ) -> Option<u128> {
        let mark = self.mark();
        self.assume(editor, given.0, given.1);
        let only = self.facts(editor, value, depth).only_value();
        self.rewind(editor, mark);
        only
    }

    /// The outcome of a test, if an earlier one of the same operands settles it.
    pub fn decide(&self, test: &Operation) -> Option<bool> {
        self.relations.get(&(test.args[0], *test.args.get(1)?))?.decide(test.op)
    }

    /// The facts of a value, worked out anew from what is now known of its operands down to this depth.
    pub fn facts(&self, editor: &Editor<'_>, value: Value, depth: u32) -> Facts {
        let mut facts = editor.facts(value);
        if let Some(operation) = (depth > 0).then(|| lanewise(editor, value)).flatten() {
            match self.decide(&operation) {
                Some(holds) => facts.restrict(holds.into(), holds.into()),
                None if matches!(operation.op, Op::Sub | Op::Xor)
                    && self.decide(&Operation { op: Op::Eq, args: operation.args.clone(), ..operation })
                        == Some(true) =>
                {
                    facts.restrict(0, 0);
                }
                None => drop(facts.learn(&editor.derive_facts(value, |arg| self.facts(editor, arg, depth - 1)))),
            }
        }
        facts
    }

    fn restrict(&mut self, editor: &mut Editor<'_>, value: Value, depth: u32, learn: impl FnOnce(&mut Facts)) {
        let before = editor.facts(value);
        let mut facts = before;
        learn(&mut facts);
        if facts == before || editor.body.as_constant(value).is_some() {
            return;
        }
        self.log.push(Change::Facts(value, before));
        editor.set_facts(value, facts);
        if let Some(operation) = (depth > 0).then(|| lanewise(editor, value)).flatten() {
            match facts.only_value().and_then(|holds| Relation::of_test(operation.op, holds == 1)) {
                Some(relation) => {
                    self.relate(editor, [operation.args[0], operation.args[1]], relation, depth - 1);
                    self.relate(editor, [operation.args[1], operation.args[0]], relation.mirrored(), depth - 1);
                }
                None => self.restrict_operands(editor, &operation, &facts, depth - 1),
            }
        }
    }

    /// Adds to what is known of how two values compare, and restricts the first to match.
    fn relate(&mut self, editor: &mut Editor<'_>, [a, b]: [Value; 2], news: Relation, depth: u32) {
        let known = self.relations.entry((a, b)).or_default();
        self.log.push(Change::Relation((a, b), *known));
        *known = known.and(news);
        let (relation, other) = (*known, editor.facts(b));
        self.restrict(editor, a, depth, |facts| facts.learn_relation(relation, &other));
    }

    /// Carries what is known of an operation's result back to its operands.
    fn restrict_operands(&mut self, editor: &mut Editor<'_>, operation: &Operation, result: &Facts, depth: u32) {
        let Operation { op, flags, ref args, .. } = *operation;
        if op == Op::Select {
            // An arm that cannot give the result was not taken.
            if let Some(taken) = (1..3).find(|&arm| result.rules_out(&editor.facts(args[3 - arm]))) {
                let (condition, (least, most)) = (u128::from(taken == 1), result.unsigned_range());
                self.restrict(editor, args[0], depth, |facts| facts.restrict(condition, condition));
                self.restrict(editor, args[taken], depth, |facts| facts.restrict(least, most));
            }
            return;
        }
        for index in 0..if op.commutes() { 2 } else { 1 } {
            let other = editor.facts(args[(1 - index).min(args.len() - 1)]);
            self.restrict(editor, args[index], depth, |facts| facts.learn_from_result(op, flags, result, &other));
        }
    }
}
