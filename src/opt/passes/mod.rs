//! What no rule can do: it removes dead code, changes control flow, or follows an expression of any shape.
//!
//! Each pass edits a body in place, refines it, and takes about linear time. Both engines run the same ones.

mod dead;
mod editor;
mod flags;
mod flow;
mod permutation;

use super::context::Context;
use crate::ir::Body;
use crate::ir::cfg::Cfg;

/// Removes the blocks that no path reaches and the instructions that nothing depends on, and does nothing else.
pub(crate) fn remove_dead_code(context: Context<'_>, body: &mut Body) {
    flow::prune(body);
    dead::remove(context, body);
}

/// Simplifies branches, and finds what moves bits about. That may break up what a rule would match, so rules have the
/// first turn. Returns whether the body changed.
pub(crate) fn tidy(context: Context<'_>, body: &mut Body) -> bool {
    let cfg = Cfg::new(body);
    editor::sweep(context, body, &cfg, |editor, value| {
        flow::fold(editor, value).or_else(|| permutation::fold(editor, value))
    })
}

/// Records what the analyses know as flags, for whoever reads the output.
pub(crate) fn infer_flags(context: Context<'_>, body: &mut Body) {
    let cfg = Cfg::new(body);
    editor::sweep(context, body, &cfg, flags::infer);
}
