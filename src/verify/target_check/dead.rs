//! Finds patterns that can never be chosen. A line in a loop is one only if it is so for every row.

use super::{Findings, origin};
use crate::ir::{Effect, Op};
use crate::rewrite::node::summary::Kinds;
use crate::rewrite::node::{Scalar, Ty};
use crate::rewrite::rules::{ScalarVar, Term, TermKind};
use crate::support::arena::{Arena, OrderedMap, Set};
use crate::support::diagnostic::Result;
use crate::target::{Entry, FormId, Instance, Instruction, OperandId, Role, Target};
use crate::verify::smt::PatternProver;

pub(super) fn check(target: &Target, findings: &mut Findings) -> Result<()> {
    let entries = || target.written().map(|it| &it.entry).chain(target.alternatives.values());
    let roles: Vec<Role> = entries().flat_map(|entry| entry.roles.iter().copied()).collect();
    let mut checker = Checker { target, prover: PatternProver::new(), types: Arena::default() };
    let mut verdicts = OrderedMap::<_, Option<String>>::default();
    let mut note = |entry: &Entry, subject: String, reason: Option<String>| {
        let message = reason.map(|reason| format!("{subject} can never be chosen: {reason}"));
        let verdict = verdicts.entry(origin(entry)).or_insert_with(|| message.clone());
        *verdict = verdict.take().filter(|_| message.is_some());
    };
    for (id, operand) in target.operands.iter() {
        let mut types = Set::default();
        for (index, entry) in operand.alternatives.iter().map(|&id| &target.alternatives[id]).enumerate() {
            let typings = checker.typings(entry);
            types.extend(typings.iter().map(|typing| typing.scalar(&entry.pattern.root)));
            let is_unused = index == 0 && !roles.contains(&Role::Operand(id));
            let reason = checker.obstacle(entry, &typings)?.or(is_unused.then(|| "no pattern uses the operand".into()));
            note(entry, format!("this `{}`", operand.name), reason);
        }
        checker.types.push(types);
    }
    for (index, instruction) in target.written().enumerate().filter(|it| it.1.widest.is_none()) {
        let (entry, mut typings) = (&instruction.entry, checker.typings(&instruction.entry));
        let root = &entry.pattern.root;
        let first = if root.op() == Some(Op::Also) { &root.args()[0] } else { root };
        let holds = instruction
            .result
            .and_then(|form| target.reg_class_of(form))
            .map(|reg_class| &target.reg_classes[reg_class].holds);
        typings.retain(|typing| holds.is_none_or(|holds| holds.contains(&Ty::scalar(typing.scalar(first)))));
        let unread =
            instruction.result.filter(|&form| target.glue_of(form).is_some() && !roles.contains(&Role::Form(form)));
        let unread = unread.map(|form| format!("no pattern reads the form `{}`", target.forms[form].name));
        // An extension is there to make some patterns of its base needless.
        let is_rival = |&(other, rival): &(usize, &Instruction)| {
            other != index && rival.entry.source <= entry.source && rival.widest.is_none()
        };
        let mut rivals = target.written().enumerate().filter(is_rival);
        let better = rivals.find(|&(other, rival)| beats(target, rival, instruction, other < index));
        let better = better.map(|(_, rival)| format!("`{}` matches whatever it does, and costs no more", rival.name));
        note(entry, format!("`{}`", instruction.name), checker.obstacle(entry, &typings)?.or(unread).or(better));
    }
    for (origin, message) in verdicts {
        message.into_iter().for_each(|message| findings.add(origin.clone(), "dead", message));
    }
    Ok(())
}

struct Checker<'a> {
    target: &'a Target,
    prover: PatternProver,
    /// The types that each operand so far has an alternative for.
    types: Arena<OperandId, Set<Scalar>>,
}

impl<'a> Checker<'a> {
    fn typings(&self, entry: &'a Entry) -> Vec<Instance<'a>> {
        let mut typings = self.target.typings(entry);
        typings.retain(|typing| {
            let mut roles = entry.roles.iter().enumerate();
            roles.all(
                |(var, role)| !matches!(*role, Role::Operand(id) if !self.types[id].contains(&typing.variable(var).scalar)),
            )
        });
        typings
    }

    fn is_given(&self, form: FormId) -> bool {
        let target = self.target;
        let mut results = target.written().filter_map(|instruction| instruction.result);
        target.reg_classes.values().any(|reg_class| reg_class.form == form) || results.any(|result| result == form)
    }

    /// Why an entry matches nothing.
    fn obstacle(&mut self, entry: &Entry, typings: &[Instance<'_>]) -> Result<Option<String>> {
        let missing = entry.roles.iter().find_map(|role| match *role {
            Role::Form(form) if !self.is_given(form) => Some(&self.target.forms[form].name),
            _ => None,
        });
        Ok(match missing {
            Some(form) => Some(format!("no instruction gives the form `{form}`")),
            None if typings.is_empty() => Some("its operations, banks and operands agree on no type".into()),
            None => (!self.prover.may_match(self.target, entry, typings)?).then(|| "its guard never holds".into()),
        })
    }
}

/// Whether selection drops `special` wherever it matches, in favour of `general`. A tie goes to the earlier one.
fn beats(target: &Target, general: &Instruction, special: &Instruction, is_earlier: bool) -> bool {
    // Time counts in a hot block and bytes in a cold one, so it has to be no worse in either.
    let [own, other] = [general, special].map(|it| (it.entry.cost, it.entry.bytes));
    let serves = match (general.result, special.result) {
        (Some(given), Some(wanted)) => target.satisfies(given, wanted),
        (given, wanted) => given == wanted,
    };
    // Conversions to and from glue are also what the scheduler copies it with.
    let is_conversion = matches!(special.entry.roles[..], [Role::Form(_)]) && special.entry.pattern.root.op().is_none();
    if !serves
        || general.second != special.second
        || !general.also_serves(special, Kinds::MAX)
        || general.mispredict > special.mispredict
        || is_conversion
        || own.0 > other.0
        || own.1 > other.1
        || own == other && !is_earlier
    {
        return false;
    }
    let (general, special) = (&general.entry, &special.entry);
    let mut pairing = Pairing { general, special, vars: Vec::new(), scalars: Vec::new() };
    let (guards, others) = (&general.pattern.guards, &special.pattern.guards);
    pairing.covers(&general.pattern.root, &special.pattern.root)
        && general.values.is_empty()
        && guards.len() <= others.len()
        && guards.iter().zip(others).all(|(own, other)| pairing.covers(own, other))
}

/// What a general pattern's variables and types stand for in a special one.
struct Pairing<'a> {
    general: &'a Entry,
    special: &'a Entry,
    vars: Vec<(usize, usize)>,
    scalars: Vec<(usize, usize)>,
}

fn pair(pairs: &mut Vec<(usize, usize)>, own: usize, other: usize) -> bool {
    pairs.push((own, other));
    pairs.iter().all(|pair| pair.0 != own || pair.1 == other)
}

impl Pairing<'_> {
    fn covers(&mut self, own: &Term, other: &Term) -> bool {
        let heads = match (&own.kind, &other.kind) {
            (&TermKind::Var(a), &TermKind::Var(b)) => {
                self.general.roles[a] == self.special.roles[b] && pair(&mut self.vars, a, b)
            }
            (TermKind::Op(a, flags, _), TermKind::Op(b, more, _)) => {
                a == b && (flags == more || more.contains(*flags) && a.effect() != Effect::Ordered)
            }
            (TermKind::Int(a), TermKind::Int(b)) => a == b,
            _ => false,
        };
        let types = match (self.general.pattern.scalars[own.ty.scalar], self.special.pattern.scalars[other.ty.scalar]) {
            (a @ ScalarVar::Fixed(_), b) => a == b,
            (a, ScalarVar::Fixed(b)) => a.admits(b) && pair(&mut self.scalars, own.ty.scalar, other.ty.scalar),
            (a, b) => a == b && pair(&mut self.scalars, own.ty.scalar, other.ty.scalar),
        };
        heads && types && own.args().iter().zip(other.args()).all(|(own, other)| self.covers(own, other))
    }
}
