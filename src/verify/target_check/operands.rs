//! Finds what a pattern matches or gives and its text leaves out.

use super::{Findings, origin};
use crate::rewrite::rules::TermKind;
use crate::target::{Entry, Role, Target, Template};

pub(super) fn check(target: &Target, findings: &mut Findings) {
    for instruction in target.written().filter(|instruction| instruction.alias.is_none()) {
        let (entry, subject) = (&instruction.entry, format!("`{}`", instruction.name));
        let is_implied = |var| instruction.tied == Some(var) || instruction.fixed.iter().any(|fixed| fixed.0 == var);
        for text in [&entry.text].into_iter().chain(&instruction.inverse) {
            unprinted(target, entry, text, &subject, is_implied, findings);
        }
        let out = entry.roles.len() + entry.values.len();
        let has_out = instruction.fixed_out.is_some() || instruction.tied.is_some() || prints(&entry.text, out);
        if instruction.out.is_some() && !has_out {
            let message = format!("{subject} has a result, but its text has no `{{out}}`, and that is not `fixed`");
            findings.add(origin(entry), "out", message);
        }
    }
    let fixed = target.written().flat_map(|it| it.fixed.iter().map(|fixed| it.entry.roles[fixed.0]));
    let fixed: Vec<Role> = fixed.collect();
    for (id, operand) in target.operands.iter() {
        let is_fixed = fixed.contains(&Role::Operand(id));
        for entry in operand.alternatives.iter().map(|&id| &target.alternatives[id]) {
            let is_implied = |var: usize| is_fixed && matches!(entry.roles[var], Role::Form(_));
            unprinted(target, entry, &entry.text, &format!("this `{}`", operand.name), is_implied, findings);
        }
    }
}

fn prints(text: &Template, field: usize) -> bool {
    text.modifiers(field).next().is_some()
}

fn unprinted(
    target: &Target,
    entry: &Entry,
    text: &Template,
    subject: &str,
    is_implied: impl Fn(usize) -> bool,
    findings: &mut Findings,
) {
    let computed = || entry.pattern.guards.iter().chain(&entry.values).flat_map(|term| term.walk());
    for (index, var) in entry.pattern.vars.iter().enumerate() {
        let is_needless = match entry.roles[index] {
            Role::Form(form) => target.glue_of(form).is_some(),
            // A guard may leave a constant only values that make no difference.
            Role::Constant => computed().any(|term| matches!(term.kind, TermKind::Var(used) if used == index)),
            _ => false,
        };
        if !is_needless && !is_implied(index) && !prints(text, index) {
            let at = super::Origin { span: var.span.clone(), ..origin(entry) };
            findings.add(at, "unprinted", format!("{subject} matches `{}`, but its text does not use it", var.name));
        }
    }
}
