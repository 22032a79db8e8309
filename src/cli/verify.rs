//! `glair verify`, and `glair opt --verify`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressFinish};
use rayon::prelude::*;

use super::files;
use crate::ir::{Body, Global, Module};
use crate::support::arena::Map;
use crate::support::diagnostic::{Error, Result, Source};
use crate::verify::smt::{FUNCTION_EFFORT, Verdict, refines};

/// Decide whether `@tgt` refines `@src`. The status is 0 if it is valid, 2 if invalid and 3 if unknown
#[derive(clap::Args)]
pub(super) struct Verify {
    /// LLVM IR as text, or `-` for standard input
    input: PathBuf,
    /// Check each function of this module against the one of the same name in the first
    target: Option<PathBuf>,
    /// The solver's limit for each question, in z3's resource units
    #[arg(long, value_name = "N", default_value_t = FUNCTION_EFFORT)]
    effort: u64,
}

impl Verify {
    pub fn run(self) -> Result<ExitCode> {
        let source = Module::parse(&files::read(&self.input)?)?;
        let verdicts = match &self.target {
            None => {
                let [src, tgt] = ["src", "tgt"].map(|name| {
                    let found = source.definitions().find(|(id, ..)| source.globals[*id].name == name.as_bytes());
                    found.ok_or_else(|| Error::new(format!("{} does not define @{name}", self.input.display())))
                });
                vec![(refines((&source, src?.0), (&source, tgt?.0), self.effort)?, String::new())]
            }
            Some(path) => compare(&source, &Module::parse(&files::read(path)?)?, self.effort, |_, _| true)?,
        };
        if verdicts.is_empty() {
            return Err(Error::new("the two modules define no function of the same name"));
        }
        let lines = verdicts.iter().map(|(verdict, name)| format!("{name}{verdict}\n"));
        files::write(Path::new("-"), &lines.collect::<String>())?;
        Ok(ExitCode::from(match counts(&verdicts) {
            [_, 0, 0] => 0,
            [_, 0, _] => 3,
            _ => 2,
        }))
    }
}

/// `opt --verify`. It reads `text` back, so that the writer is checked too.
pub(super) fn verify_changes(source: &Module, text: &str) -> Result<()> {
    let target = Module::parse(&Source::new("the optimized module", text))?;
    let verdicts =
        compare(source, &target, FUNCTION_EFFORT, |old, new| source.body_text(old) != target.body_text(new))?;
    verdicts
        .iter()
        .filter(|entry| entry.0 != Verdict::Valid)
        .for_each(|(verdict, name)| files::tell(format_args!("{name}{verdict}")));
    let [valid, invalid, unknown] = counts(&verdicts);
    files::tell(format_args!("changed functions: {valid} valid, {invalid} invalid, {unknown} unknown"));
    if invalid == 0 { Ok(()) } else { Err(Error::new("a changed function does not refine what it was")) }
}

/// A verdict for each `wanted` pair of functions of one name, with that name as the start of a line.
fn compare(
    source: &Module,
    target: &Module,
    effort: u64,
    wanted: impl Fn(&Body, &Body) -> bool,
) -> Result<Vec<(Verdict, String)>> {
    let key = |global: &Global| (global.name.clone(), global.is_numbered);
    let sources: Map<_, _> = source.definitions().map(|(id, _, body)| (key(&source.globals[id]), (id, body))).collect();
    let pairs = target.definitions().filter_map(|(new, _, body)| {
        sources.get(&key(&target.globals[new])).filter(|old| wanted(old.1, body)).map(|old| (old.0, new))
    });
    let pairs: Vec<_> = pairs.collect();
    let progress = ProgressBar::new(pairs.len() as u64).with_finish(ProgressFinish::AndClear);
    let decide = |&(old, new)| {
        let verdict = refines((source, old), (target, new), effort)?;
        progress.inc(1);
        Ok((verdict, format!("@{}: ", target.globals[new].display_name())))
    };
    pairs.par_iter().with_max_len(1).map(decide).collect()
}

/// How many are valid, invalid and unknown.
fn counts(verdicts: &[(Verdict, String)]) -> [usize; 3] {
    let valid = verdicts.iter().filter(|entry| entry.0 == Verdict::Valid).count();
    let invalid = verdicts.iter().filter(|entry| matches!(entry.0, Verdict::Invalid(_))).count();
    [valid, invalid, verdicts.len() - valid - invalid]
}
