//! The sizes of instructions: an estimate to weigh copies by, and an upper bound to measure branches with.

use super::{Action, Arg, Inst, Variant};
use crate::codegen::context::Context;
use crate::ir::{Assembly, Fragment};
use crate::target::Template;

/// What an instruction whose size no description states is taken to weigh.
pub(crate) const LINE_BYTES: u32 = 3;
/// The most bytes that one mnemonic stands for, as when a pseudo-instruction loads a 64-bit constant.
const PSEUDO_INSTRUCTION_BYTES: u64 = 64;
/// The directives that take no more than an instruction does. Any other, such as `.space` or `.rept`, may take any
/// size.
const SMALL_DIRECTIVES: [&str; 4] = [".arch", ".cfi_", ".insn", ".option"];
/// Beyond every range.
const UNBOUNDED: u64 = 1 << 32;

pub(crate) fn estimated_bytes(context: &Context<'_>, inst: &Inst) -> u32 {
    let target = context.target;
    match (context.assembly(inst), inst.described(target)) {
        (Some(assembly), _) => {
            flat(assembly).lines().filter(|line| !line.starts_with("\t.")).count() as u32 * LINE_BYTES
        }
        (_, Some(instruction)) => {
            let nested = |arg: &Arg| if let Arg::Nested(id, _) = *arg { target.alternatives[id].bytes } else { 0 };
            instruction.entry.bytes + inst.args.iter().map(nested).sum::<u32>()
        }
        _ => inst.template(target).map_or(0, |text| text.statements * LINE_BYTES),
    }
}

/// Each statement is taken to have the description's `line_bytes`.
pub(crate) fn most_bytes(context: &Context<'_>, inst: &Inst) -> u64 {
    let (target, line_bytes) = (context.target, u64::from(context.target.line_bytes));
    if let Some(assembly) = context.assembly(inst) {
        let text = flat(assembly);
        let statements = text.split(['\n', ';']).filter(|line| !line.is_empty()).count() as u64;
        return match assembly.is_unique {
            true if context.legal.settings.may_use_macros || has_large_directive(&text) => UNBOUNDED,
            true => statements * (line_bytes + PSEUDO_INSTRUCTION_BYTES),
            false => statements * line_bytes,
        };
    }
    let nested = inst.args.iter().map(|arg| match *arg {
        Arg::Nested(id, _) => target.alternatives[id].text.statements.saturating_sub(1),
        _ => 0,
    });
    let own = |text: &Template| if inst.variant == Variant::UnwindOnly { 0 } else { text.statements };
    let own = if matches!(inst.action, Action::Cfi(_)) { 0 } else { inst.template(target).map_or(0, own) };
    u64::from(own + nested.sum::<u32>()) * line_bytes
}

/// Inline assembly with something short in each hole.
fn flat(assembly: &Assembly) -> String {
    fn part(fragment: &Fragment) -> &str {
        match fragment {
            Fragment::Text(text) => text,
            Fragment::Move { .. } => "\tmove\n",
            _ => "0",
        }
    }
    assembly.fragments.iter().map(part).collect()
}

fn has_large_directive(text: &str) -> bool {
    let is_large = |statement: &str| {
        let rest = statement.trim_start();
        rest.starts_with('.') && !SMALL_DIRECTIVES.iter().any(|small| rest.starts_with(small))
    };
    let is_label = |part: &str| part.strip_suffix(':').is_some_and(|name| !name.trim().contains([' ', '\t']));
    // A statement may follow a label or a comment on its line.
    text.split_inclusive(['\n', ';', ':', '/']).any(|part| !is_label(part) && is_large(part))
}
