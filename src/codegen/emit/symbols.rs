//! The names of globals and labels, and the directives that give a symbol its linkage.

use std::borrow::Cow;

use super::put;
use crate::ir::{Global, GlobalId, Linkage, Visibility};
use crate::support::arena::Key;
use crate::support::diagnostic::{Error, Result};

pub(super) fn quoted(name: Cow<'_, str>) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$');
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '.')) && name != ".";
    if starts_well && name.chars().all(is_plain) { name } else { format!("\"{name}\"").into() }
}

pub(super) fn name(global: &Global) -> Cow<'_, str> {
    // A first byte of 1 asks for the rest as it is.
    let name = String::from_utf8_lossy(global.name.strip_prefix(&[1]).unwrap_or(&global.name));
    quoted(match (global.linkage, global.is_numbered) {
        // glair's own labels have a capital after the `.L`.
        (Linkage::Private, _) => format!(".L.{name}").into(),
        (_, true) => format!("__unnamed_{name}").into(),
        _ => name,
    })
}

pub(super) fn start(function: GlobalId) -> String {
    format!(".LF{}", function.index())
}

pub(super) fn block_address(function: GlobalId, block: &str) -> String {
    let mut label = format!(".LA{}_", function.index());
    block.bytes().for_each(|byte| put!(label, "{byte:02x}"));
    label
}

/// Refuses a name that assembly cannot spell, or that could be one of glair's own labels.
pub(super) fn check(global: &Global) -> Result<()> {
    let is_spellable = |name: &[u8]| {
        std::str::from_utf8(name).is_ok_and(|name| !name.is_empty() && !name.contains(['\0', '\n', '"', '\\']))
    };
    let name = global.name.strip_prefix(&[1]).unwrap_or(&global.name);
    let is_label = matches!(name, [b'.', b'L', b'A'..=b'F' | b'L' | b'P' | b'T', b'0'..=b'9', ..]);
    match &global.comdat {
        _ if !is_spellable(name) || is_label && global.linkage != Linkage::Private => {
            Err(Error::new(format!("assembly cannot spell the name {:?}", global.display_name())))
        }
        Some(group) if !is_spellable(group.as_bytes()) => {
            Err(Error::new(format!("assembly cannot spell the comdat {group:?}")))
        }
        _ => Ok(()),
    }
}

/// States a defined symbol's linkage, visibility and `kind`, such as `function`.
pub(super) fn introduce(out: &mut String, global: &Global, kind: &str) {
    let name = name(global);
    match global.linkage {
        Linkage::Private | Linkage::Internal => {}
        Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::Weak | Linkage::WeakOdr => put!(out, "\t.weak {name}\n"),
        _ => put!(out, "\t.globl {name}\n"),
    }
    visibility(out, global);
    put!(out, "\t.type {name},%{kind}\n");
}

/// States what the assembler has to know of a symbol that another object defines.
pub(super) fn declare(out: &mut String, global: &Global) {
    if global.linkage == Linkage::ExternWeak {
        put!(out, "\t.weak {}\n", name(global));
    }
    visibility(out, global);
}

pub(super) fn visibility(out: &mut String, global: &Global) {
    match global.visibility {
        Visibility::Default => {}
        Visibility::Hidden => put!(out, "\t.hidden {}\n", name(global)),
        Visibility::Protected => put!(out, "\t.protected {}\n", name(global)),
    }
}
