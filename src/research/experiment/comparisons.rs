//! Checks what an experiment's file wants compared: pairs of configurations, pairs of targets, and an ablation.

use indexmap::IndexMap;
use toml::Spanned;

use super::configuration::Configuration;
use super::file::{File, Pairs};
use super::results::{Part, Settings};
use crate::support::diagnostic::{Result, Source};

/// The pairs that the file names. Without any, they are the ablation's steps, or else each against the first.
pub(super) fn of_configurations(
    file: &File,
    known: &IndexMap<String, Configuration>,
    source: &Source,
) -> Result<Vec<[String; 2]>> {
    let names: Vec<_> = known.keys().collect();
    let steps: Vec<_> = file.ablation.values().map(Spanned::get_ref).collect();
    match (&file.compare[..], &steps[..]) {
        ([], []) => Ok(names[1..].iter().map(|&name| [name.clone(), names[0].clone()]).collect()),
        ([], steps) => Ok(steps.windows(2).map(|pair| [pair[1].clone(), pair[0].clone()]).collect()),
        _ => pairs(&file.compare, "configuration", &names, source),
    }
}

/// `kind` says what the `known` names stand for.
pub(super) fn pairs(written: &Pairs, kind: &str, known: &[&String], source: &Source) -> Result<Vec<[String; 2]>> {
    let pair = |pair: &Spanned<Vec<_>>| match &pair.get_ref()[..] {
        [subject, baseline] => Ok([name(subject, kind, known, source)?, name(baseline, kind, known, source)?]),
        _ => Err(source.error(pair.span(), format!("expected two names: a {kind} and its baseline"))),
    };
    written.iter().map(pair).collect()
}

fn name(written: &Spanned<String>, kind: &str, known: &[&String], source: &Source) -> Result<String> {
    if known.contains(&written.get_ref()) {
        return Ok(written.get_ref().clone());
    }
    let known: Vec<_> = known.iter().map(|name| name.as_str()).collect();
    Err(source.error(written.span(), format!("the {kind}s are `{}`", known.join("`, `"))))
}

/// A step has to change just one axis, or its gain would belong to no one part.
pub(super) fn ablation(file: &File, known: &IndexMap<String, Configuration>, source: &Source) -> Result<Vec<Part>> {
    let (mut parts, mut last) = (Vec::new(), None::<&Settings>);
    for (part, written) in &file.ablation {
        let complain = |message: &str| source.error(written.span(), message);
        let configuration = name(written, "configuration", &known.keys().collect::<Vec<_>>(), source)?;
        let settings = known[&configuration].settings.as_ref().ok_or_else(|| complain("a peer is no part of glair"))?;
        match last.replace(settings).map(|last| last.differences(settings)).as_deref() {
            None if file.ablation.len() == 1 => return Err(complain("an ablation needs a step after its start")),
            None | Some([_]) => parts.push(Part { name: part.clone(), configuration }),
            Some([]) => return Err(complain("this step changes nothing")),
            Some(axes) => {
                return Err(complain(&format!("a step changes one axis, and this has `{}`", axes.join("` and `"))));
            }
        }
    }
    Ok(parts)
}
