//! Checks that a rule has its phis, its accesses and its `demand`s where an engine can make sense of them.

use super::{Pattern, ScalarVar, Term, TermKind};
use crate::ir::{Effect, Flags, Op};
use crate::rewrite::node::Scalar;

/// The term that is out of place, and why.
pub(super) fn misplaced<'a>(
    pattern: &'a Pattern,
    result: &'a Term,
    is_equality: bool,
) -> Option<(&'a Term, &'static str)> {
    let root = &pattern.root;
    let find =
        |within: &'a Term, is_wanted: &dyn Fn(Op) -> bool| within.walk().find(|term| term.op().is_some_and(is_wanted));
    let below =
        |term: &'a Term, is_wanted: &dyn Fn(Op) -> bool| term.args().iter().find_map(|arg| find(arg, is_wanted));
    let sides = || root.walk().chain(result.walk());
    let (is_phi, is_load) = (&|op| op == Op::Phi, &|op| op == Op::Read);
    let (is_recurrence, is_exit) = (&|op| op == Op::AddRec, &|op| op == Op::Ends);
    let is_exit_test =
        |args: &[Term]| matches!(args[0].op(), Some(Op::Eq | Op::Ne)) && args[1].op() == Some(Op::AddRec);
    let is_guarded = &|op: Op| op.effect() == Effect::Traps || op.takes_state() || op.is_context();
    let is_state = |term: &Term| pattern.scalars[term.ty.scalar] == ScalarVar::Fixed(Scalar::Memory);
    let says_same = |term: &&Term| matches!(term.kind, TermKind::Op(_, flags, _) if flags.contains(Flags::SAME));
    let goals = || result.walk().filter(|term| term.op().is_some_and(Op::is_context));
    // The stores that a result makes are a row from its root down.
    let stores = std::iter::successors(Some(result).filter(|term| is_state(term)), |store| store.args().first());
    let is_made = |term: &Term| stores.clone().any(|store| std::ptr::eq(store, term));
    // Most rules have nothing of which any of this could be said.
    let is_placed = |op: Op| op.effect() == Effect::Pinned || op.is_context() || op.is_for_loops() || op == Op::Freeze;
    let is_special = |term: &Term| term.op().is_some_and(is_placed) || is_state(term) || says_same(&term);
    sides().chain(pattern.guards.iter().flat_map(Term::walk)).any(is_special).then_some(())?;
    let faults = [
        (
            pattern.guards.iter().find_map(|guard| find(guard, &|op| op.effect() == Effect::Pinned || op.is_context())),
            "a guard cannot ask about this operation",
        ),
        (
            pattern.guards.iter().flat_map(Term::walk).find(|term| term.op() == Some(Op::Freeze) && !term.is_constant),
            "a guard cannot ask about a `freeze`",
        ),
        (
            find(result, is_phi).filter(|_| !root.has(is_phi)),
            "a result's phi is where the pattern's is, and it has none",
        ),
        (sides().filter(|term| term.op() == Some(Op::Phi)).find_map(|phi| below(phi, is_phi)), "phis do not nest"),
        (
            sides().find(|term| term.op().is_some_and(is_guarded)).filter(|_| root.has(is_phi)),
            "a rule with a phi has no division, access or `demand`, since those would cross an edge",
        ),
        (
            sides().find(|term| is_state(term) && term.var().is_none() && !term.op().is_some_and(Op::writes_state)),
            "a state of memory is a variable or a store",
        ),
        (
            find(result, is_load).filter(|_| !root.has(is_load)),
            "a result's load takes the place of the pattern's, and it has none",
        ),
        (result.walk().filter(|term| term.op() == Some(Op::Read)).nth(1), "a result has one load at most"),
        (find(result, &|op| matches!(op, Op::MemSet | Op::MemCpy)), "only a pattern may have this operation"),
        (
            result.walk().find(|term| term.op() == Some(Op::Write) && !is_made(term)),
            "the state that a result's load reads is a variable",
        ),
        (
            find(result, is_recurrence).filter(|_| !root.has(is_recurrence)),
            "a result's `addrec` is of the pattern's loop, and it has none",
        ),
        (
            sides().filter(|term| term.op() == Some(Op::AddRec)).find_map(|outer| below(outer, &Op::is_for_loops)),
            "the start and the step of an `addrec` do not change in its loop",
        ),
        (find(root, &|op| op == Op::Invariant), "only a result may have this operation"),
        (below(root, is_exit).or(find(result, is_exit)), "a pattern has this operation at its root only"),
        (
            Some(root).filter(|root| root.op() == Some(Op::Ends) && (is_equality || !is_exit_test(root.args()))),
            "`ends` takes an `==` or a `!=` and then an `addrec`, and its rule is a refinement (`=>`)",
        ),
        (below(root, &Op::is_context), "a pattern has this operation at its root only"),
        (goals().find(|goal| !matches!(goal.args()[0].kind, TermKind::Var(_))), "a result demands only of a variable"),
        (goals().find_map(|goal| below(goal, &Op::is_context)), "what is demanded is a constant"),
        (
            sides().find(|term| term.op() == Some(Op::Demand) && !term.args()[1].is_constant),
            "the bits that are demanded are a constant",
        ),
        (
            sides().find(|term| term.op().is_some_and(Op::is_context)).filter(|_| is_equality),
            "a rule about what is demanded is a refinement (`=>`)",
        ),
        (
            find(result, &|op| op == Op::Freeze).filter(|_| is_equality),
            "no two `freeze`s are equal, so a rule that makes one is a refinement (`=>`)",
        ),
        (
            result.walk().find(says_same).filter(|_| !root.walk().any(|term| says_same(&term))),
            "no operation of the pattern says `same`",
        ),
    ];
    faults.into_iter().find_map(|(term, message)| Some((term?, message)))
}
