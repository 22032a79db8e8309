//! What follows from a condition that is taken to hold, kept in a way that can be taken back.

use super::editor::Editor;
use crate::ir::{Flags, Op, Signature, Value};
use crate::rewrite::analysis::Facts;
use crate::rewrite::dataflow::Operation;
use crate::rewrite::node::Scalar;
use crate::support::arena::Map;

/// How far below a condition its consequences are followed.
const DEPTH: u32 = 6;

/// A set of the ways in which two values can compare. Integers are equal, or less or greater in each of two orders;
/// floats are equal, less, greater or unordered.
type Outcomes = u8;

/// The outcomes for which a test holds, and all that there are.
fn outcomes(op: Op) -> Option<(Outcomes, Outcomes)> {
    use Op::*;
    const INTS: [(Op, Op, Outcomes); 3] = [(Eq, Ne, 0b00001), (ULt, UGe, 0b00110), (SLt, SGe, 0b01010)];
    const GREATER: [(Op, Op, Outcomes); 2] = [(UGt, ULe, 0b11000), (SGt, SLe, 0b10100)];
    const FLOATS: [(Op, Op, Outcomes); 7] = [
        (FOEq, FUNe, 0b00001),
        (FOLt, FUGe, 0b00010),
        (FOGt, FULe, 0b10000),
        (FOLe, FUGt, 0b00011),
        (FOGe, FULt, 0b10001),
        (FONe, FUEq, 0b10010),
        (FOrd, FUno, 0b10011),
    ];
    let find = |table: &[(Op, Op, Outcomes)], all: Outcomes| {
        let &(holds, _, set) = table.iter().find(|row| row.0 == op || row.1 == op)?;
        Some((if holds == op { set } else { all & !set }, all))
    };
    find(&INTS, 0b11111).or_else(|| find(&GREATER, 0b11111)).or_else(|| find(&FLOATS, 0b110011))
}

/// The same outcomes, with the operands the other way round.
fn mirrored(set: Outcomes) -> Outcomes {
    set & 0b100001 | (set & 0b11110).reverse_bits() >> 2
}

enum Change {
    Facts(Value, Facts),
    Relation((Value, Value), Outcomes),
}

/// The facts themselves are the editor's. All of it holds lane by lane, where the condition does.
#[derive(Default)]
pub(super) struct Knowledge {
    /// The outcomes that are ruled out.
    excluded: Map<(Value, Value), Outcomes>,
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
                Change::Relation(pair, set) => drop(self.excluded.insert(pair, set)),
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
        let (holds, all) = outcomes(test.op)?;
        let possible = all & !self.excluded.get(&(test.args[0], test.args[1]))?;
        (possible & holds == 0 || possible & !holds == 0).then_some(possible & holds != 0)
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
            match (outcomes(operation.op), facts.only_value()) {
                (Some((holds, all)), Some(is_true)) => {
                    let excluded = if is_true == 1 { all & !holds } else { holds };
                    self.relate(editor, [operation.args[0], operation.args[1]], excluded, depth - 1);
                    self.relate(editor, [operation.args[1], operation.args[0]], mirrored(excluded), depth - 1);
                }
                _ => self.restrict_operands(editor, &operation, &facts, depth - 1),
            }
        }
    }

    /// Rules out some outcomes for two values, and restricts the first to match.
    fn relate(&mut self, editor: &mut Editor<'_>, [a, b]: [Value; 2], excluded: Outcomes, depth: u32) {
        let set = self.excluded.entry((a, b)).or_default();
        self.log.push(Change::Relation((a, b), *set));
        *set |= excluded;
        let (excluded, other) = (*set, editor.facts(b));
        let holds = |op| outcomes(op).is_some_and(|(holds, all)| all & !holds & !excluded == 0);
        let (unsigned, range, sign) = (other.unsigned_range(), other.signed_range(), other.sign());
        let orders = [(Op::ULe, Op::UGe, unsigned, 0), (Op::SLe, Op::SGe, (range.0 as u128, range.1 as u128), sign)];
        let (is_int, strict) = (matches!(other.ty.scalar, Scalar::Int(_)), u128::from(holds(Op::Ne)));
        self.restrict(editor, a, depth, |facts| match other.ty.scalar {
            Scalar::Float(_) => {}
            _ if holds(Op::Ne) && unsigned.0 == unsigned.1 && !is_int => {
                facts.restrict(unsigned.0 + 1, unsigned.0.wrapping_sub(1))
            }
            _ if !is_int => {}
            _ => {
                if holds(Op::Eq) {
                    facts.restrict_bits(other.zeros, other.ones);
                } else if let Some(only) = other.only_value().filter(|_| holds(Op::Ne)) {
                    facts.restrict(only.wrapping_add(1), only.wrapping_sub(1));
                }
                for (at_most, at_least, (least, most), first) in orders {
                    if holds(at_most) {
                        facts.restrict(first, most.wrapping_sub(strict));
                    }
                    if holds(at_least) {
                        facts.restrict(least.wrapping_add(strict), first.wrapping_sub(1));
                    }
                }
            }
        });
    }

    /// Carries what is known of an operation's result back to its operands.
    fn restrict_operands(&mut self, editor: &mut Editor<'_>, operation: &Operation, result: &Facts, depth: u32) {
        use Op::*;
        let Operation { op, flags, ref args, .. } = *operation;
        let (zeros, ones, (least, most), range) =
            (result.zeros, result.ones, result.unsigned_range(), result.signed_range());
        if op == Select {
            // An arm that cannot give the result was not taken.
            let misfits = |arm| {
                editor.facts(arm).only_value().is_some_and(|only| only & zeros != 0 || only < least || only > most)
            };
            if let Some(taken) = (1..3).find(|&arm| misfits(args[3 - arm])) {
                let condition = u128::from(taken == 1);
                self.restrict(editor, args[0], depth, |facts| facts.restrict(condition, condition));
                self.restrict(editor, args[taken], depth, |facts| facts.restrict(least, most));
            }
            return;
        }
        for index in 0..if op.commutes() { 2 } else { 1 } {
            let other = editor.facts(args[(1 - index).min(args.len() - 1)]);
            self.restrict(editor, args[index], depth, |facts| match (op, other.only_value(), other.amount()) {
                (And, ..) => {
                    facts.restrict_bits(zeros & other.ones, ones);
                    facts.restrict(least, facts.all());
                }
                (Or, ..) => {
                    facts.restrict_bits(zeros, ones & other.zeros);
                    facts.restrict(0, most);
                }
                (Xor, ..) => facts
                    .restrict_bits(zeros & other.zeros | ones & other.ones, zeros & other.ones | ones & other.zeros),
                (Add, Some(added), _) => {
                    facts.restrict(least.wrapping_sub(added), most.wrapping_sub(added));
                    facts.restrict((range.0 as u128).wrapping_sub(added), (range.1 as u128).wrapping_sub(added));
                }
                (Shl, _, Some(by)) => facts.restrict_bits(zeros >> by, ones >> by),
                (LShr | AShr, _, Some(by)) => facts.restrict_bits(zeros << by, ones << by),
                (Add, ..) if flags.contains(Flags::NUW) => facts.restrict(0, most),
                (Sub, ..) if flags.contains(Flags::NUW) => facts.restrict(least, facts.all()),
                (Trunc, ..) if flags.contains(Flags::NUW) => facts.restrict(least, most),
                (Trunc, ..) => facts.restrict_bits(zeros, ones),
                (ZExt, ..) => facts.restrict(least, most),
                (SExt, ..) => facts.restrict(range.0 as u128, range.1 as u128),
                (UMin, ..) => facts.restrict(least, facts.all()),
                (UMax, ..) => facts.restrict(0, most),
                (SMin, ..) => facts.restrict(range.0 as u128, facts.all() >> 1),
                (SMax, ..) => facts.restrict(facts.sign(), range.1 as u128),
                _ => {}
            });
        }
    }
}
