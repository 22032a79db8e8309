//! Finds that two values agree wherever two others are equal.

use smallvec::SmallVec;

use super::lanewise;
use crate::ir::{Effect, Op};
use crate::rewrite::node::{Folded, Id, Node, Scalar, Terms, fold};

/// How far below the two values the equality is applied.
const DEPTH: u32 = 3;

/// Whether `b` refines `a` in each lane in which the integers `x` and `y` are equal, and not poison.
pub(crate) fn same_if_equal(graph: &impl Terms, [x, y, a, b]: [Id; 4]) -> bool {
    let holds = |(from, to): (Id, Id)| {
        let equality = Equality { graph, from: graph.bare(from), to: Reduced::of(graph, to) };
        graph.facts(from).constant().is_none() && equality.refines(a, b, DEPTH)
    };
    holds((x, y)) || holds((y, x))
}

#[derive(Clone, Copy, PartialEq)]
enum Reduced {
    Class(Id),
    Number(u128),
}

impl Reduced {
    fn of(graph: &impl Terms, class: Id) -> Self {
        graph.facts(class).constant().map_or(Self::Class(graph.bare(class)), Self::Number)
    }
}

struct Equality<'a, G> {
    graph: &'a G,
    from: Id,
    to: Reduced,
}

/// Whether `op(x, operand)` is `x`, whatever its flags.
fn is_identity(op: Op, operand: u128, all: u128) -> bool {
    use Op::*;
    match op {
        Add | Sub | Or | Xor | Shl | LShr | AShr | UMax | UAddSat | SAddSat | USubSat | SSubSat => operand == 0,
        Mul | UDiv | SDiv => operand == 1 && all > 1,
        And | UMin => operand == all,
        _ => false,
    }
}

impl<G: Terms> Equality<'_, G> {
    fn operation(&self, class: Id) -> Option<(Op, &Node)> {
        let is_plain = |(op, node): &(Op, &Node)| {
            let is_int = |&arg: &Id| matches!(self.graph.facts(arg).ty.scalar, Scalar::Int(_));
            (node.anchor.is_none() || op.effect() == Effect::Traps) && is_int(&class) && node.args.iter().all(is_int)
        };
        lanewise(self.graph, class).find(is_plain)
    }

    /// What an e-class equals, poison included.
    fn reduced(&self, class: Id, depth: u32) -> Reduced {
        use {Op::*, Reduced::*};
        let (graph, own) = (self.graph, Reduced::of(self.graph, class));
        let is_open = depth > 0 && own != self.to && own != Class(self.from);
        let Some((op, node)) = is_open.then(|| self.operation(class)).flatten() else {
            return if own == Class(self.from) { self.to } else { own };
        };
        let args: SmallVec<[Reduced; 3]> = node.args.iter().map(|&arg| self.reduced(arg, depth - 1)).collect();
        let operand = graph.facts(node.args[args.len() - 1]);
        let is_idle = |arg| matches!(arg, Number(number) if is_identity(op, number, operand.all()));
        let is_sure = |arg| arg == self.to || !matches!(arg, Class(class) if !graph.facts(class).never_poison);
        let absorbing = if op == Or { Some(operand.all()) } else { matches!(op, And | Mul).then_some(0) };
        let absorbs =
            |arg, other| absorbing.map(Number) == Some(arg) && is_sure(other) && (op != Or || node.flags.is_empty());
        let is_one_sided = matches!(op, And | Or | UMin | UMax | SMin | SMax) && node.flags.is_empty();
        match args[..] {
            [a, b] if is_idle(b) || absorbs(a, b) || a == b && is_one_sided => a,
            [a, b] if op.commutes() && (is_idle(a) || absorbs(b, a)) => b,
            [a, b] if a == b && is_sure(a) && matches!(op, Sub | Xor | Ne | ULt | SLt | SCmp | UCmp) => Number(0),
            [a, b] if a == b && is_sure(a) && matches!(op, Eq | ULe | SLe) => Number(1),
            [Number(condition), a, b] if op == Select => [b, a][condition as usize],
            _ => {
                let numbers = args.iter().map(|arg| if let Number(number) = *arg { Some(number) } else { None });
                let folded = numbers.collect::<Option<SmallVec<[u128; 3]>>>();
                match folded.map(|numbers| fold(op, node.flags, node.ty.scalar, operand.ty.scalar, &numbers)) {
                    Some(Folded::Bits(bits)) => Number(bits),
                    _ => own,
                }
            }
        }
    }

    fn refines(&self, a: Id, b: Id, depth: u32) -> bool {
        if self.reduced(a, depth) == self.reduced(b, depth) {
            return true;
        }
        let (Some((op, x)), Some((other, y))) = (self.operation(a), self.operation(b)) else { return false };
        let operands_do = |swap: usize| {
            let paired = |index: usize| y.args[if index < 2 { index ^ swap } else { index }];
            x.args.iter().enumerate().all(|(index, &arg)| self.refines(arg, paired(index), depth - 1))
        };
        depth > 0
            && op == other
            && x.flags.contains(y.flags)
            && self.graph.facts(x.args[0]).ty == self.graph.facts(y.args[0]).ty
            && (operands_do(0) || op.commutes() && operands_do(1))
    }
}
