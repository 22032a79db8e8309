//! Which attachments an instruction may keep when it comes to stand for another as well.
//!
//! Only the kinds listed here are known to be safe. Any other, be it `!range` or one that glair has never heard of, may
//! make the result poison or less exact, so it stays only if both instructions had it.

use crate::ir::{Attachment, Attachments, Inst, Module};

/// These say nothing of the result: they are hints, or they matter to other tools.
const HINTS: &[&str] = &[
    "dbg",
    "DIAssignID",
    "annotation",
    "nosanitize",
    "pcsections",
    "prof",
    "srcloc",
    "unpredictable",
    "llvm.access.group",
];

/// To break one of these is undefined behaviour where the instruction runs, and it still runs where it did.
const OBLIGATIONS: &[&str] =
    &["noundef", "tbaa", "alias.scope", "noalias", "dereferenceable", "dereferenceable_or_null"];

/// To break one of these gives poison, which `!noundef` turns into undefined behaviour.
const RESTRICTIONS: &[&str] = &["range", "nonnull", "align", "nofpclass"];

fn is_safe(attachment: &Attachment) -> bool {
    HINTS.contains(&&*attachment.kind) || OBLIGATIONS.contains(&&*attachment.kind)
}

/// Whether the instruction without its attachments might give another result.
pub(super) fn may_change_result(inst: &Inst) -> bool {
    !inst.metadata.iter().all(is_safe)
}

/// The attachments of `kept`, once it also gives the result of `gone`, which it dominates.
pub(super) fn merged(module: &Module, kept: &Inst, gone: &Inst) -> Attachments {
    let is_defined = kept.metadata.has("noundef");
    kept.metadata.filtered(|attachment| {
        is_safe(attachment)
            || is_defined && RESTRICTIONS.contains(&&*attachment.kind)
            || gone.metadata.get(&attachment.kind).is_some_and(|other| module.metadata.is_same(attachment.node, other))
    })
}

/// The attachments of an access, for one that has the same bytes as another type or value.
pub(super) fn of_same_bytes(access: &Inst) -> Attachments {
    const KINDS: &[&str] = &["tbaa", "alias.scope", "noalias", "nontemporal", "invariant.load"];
    access.metadata.filtered(|attachment| HINTS.contains(&&*attachment.kind) || KINDS.contains(&&*attachment.kind))
}
