//! The clean-up that rules cannot do, since it looks at memory, at control flow, or at all the users of a value.
//!
//! Each pass edits a body in place, refines it, and takes about linear time. Both engines run the same ones.

mod access;
mod address;
mod aggregate;
mod arms;
mod common;
mod conditions;
mod dead;
mod demanded;
mod editor;
mod flags;
mod flow;
mod initializer;
mod intrinsics;
mod knowledge;
mod lanes;
mod memory;
mod permutation;
mod phi;
mod poison;

use super::context::Context;
use crate::ir::Body;
use crate::ir::cfg::Cfg;

/// The folds that look at one instruction and what feeds it.
const FOLDS: &[fn(&mut editor::Editor<'_>, crate::ir::Value) -> Option<crate::ir::Value>] =
    &[phi::fold, address::fold, access::fold, aggregate::fold, intrinsics::fold, lanes::fold, poison::fold, flow::fold];

/// How often the passes run while they still shorten the body.
const MOST_ROUNDS: usize = 4;

/// Removes the blocks that no path reaches and the instructions that nothing depends on, and does nothing else.
pub(crate) fn remove_dead_code(context: Context<'_>, body: &mut Body) {
    flow::prune(body);
    dead::remove(context, body);
}

/// Leaves a body with no unreachable block and no dead instruction.
pub(crate) fn clean_up(context: Context<'_>, body: &mut Body) {
    flow::prune(body);
    let mut cfg = Cfg::new(body);
    let mut length = dead::remove(context, body);
    for _ in 0..MOST_ROUNDS {
        editor::sweep(context, body, &cfg, |editor, value| FOLDS.iter().find_map(|fold| fold(editor, value)));
        common::merge(context, body, &cfg);
        memory::forward(context, body, &cfg);
        conditions::apply(context, body, &cfg);
        if flow::prune(body) {
            cfg = Cfg::new(body);
        }
        if std::mem::replace(&mut length, dead::remove(context, body)) <= length {
            break;
        }
    }
}

/// Simplifies what moves bits about, or sets bits that no user looks at. That may break up what a rule would match, so rules have the first turn.
/// Returns whether the body changed.
pub(crate) fn simplify_bits(context: Context<'_>, body: &mut Body) -> bool {
    let cfg = Cfg::new(body);
    editor::sweep(context, body, &cfg, permutation::fold) | demanded::simplify(context, body, &cfg)
}

/// Records what the analyses know as flags, for whoever reads the output.
pub(crate) fn infer_flags(context: Context<'_>, body: &mut Body) {
    let cfg = Cfg::new(body);
    editor::sweep(context, body, &cfg, flags::infer);
}
