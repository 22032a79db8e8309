//! `glair verify`, and `glair opt --verify`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use rayon::prelude::*;

use super::files;
use crate::ir::{Body, Global, Module};
use crate::support::arena::{Map, Set};
use crate::support::diagnostic::{Error, Result, Source};
use crate::support::progress::Progress;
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
                let (src, tgt) = ((&source, src?.0), (&source, tgt?.0));
                vec![(Progress::new(1).step("@tgt", || refines(src, tgt, self.effort))?, String::new())]
            }
            Some(path) => {
                let target = Module::parse(&files::read(path)?)?;
                name_unpaired(&source, &target, &self.input);
                name_unpaired(&target, &source, path);
                compare(&source, &target, self.effort, |_, _| true)?
            }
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
pub(super) fn verify_changes(source: &Module, text: &str, effort: u64) -> Result<()> {
    let target = Module::parse(&Source::new("the optimized module", text))?;
    let verdicts = compare(source, &target, effort, |old, new| source.body_text(old) != target.body_text(new))?;
    verdicts
        .iter()
        .filter(|entry| entry.0 != Verdict::Valid)
        .for_each(|(verdict, name)| files::tell(format_args!("{name}{verdict}")));
    let [valid, invalid, unknown] = counts(&verdicts);
    files::tell(format_args!("changed functions: {valid} valid, {invalid} invalid, {unknown} unknown"));
    if invalid == 0 { Ok(()) } else { Err(Error::new("a changed function does not refine what it was")) }
}

fn key(global: &Global) -> (&[u8], bool) {
    (&global.name, global.is_numbered)
}

fn name_unpaired(module: &Module, other: &Module, path: &Path) {
    let paired: Set<_> = other.definitions().map(|(id, ..)| key(&other.globals[id])).collect();
    for global in module.definitions().map(|(id, ..)| &module.globals[id]).filter(|it| !paired.contains(&key(it))) {
        files::tell(format_args!("@{} is not checked: only {} defines it", global.display_name(), path.display()));
    }
}

/// A verdict for each `wanted` pair of functions of one name, with that name as the start of a line.
fn compare(
    source: &Module,
    target: &Module,
    effort: u64,
    wanted: impl Fn(&Body, &Body) -> bool,
) -> Result<Vec<(Verdict, String)>> {
    let sources: Map<_, _> = source.definitions().map(|(id, _, body)| (key(&source.globals[id]), (id, body))).collect();
    let pairs = target.definitions().filter_map(|(new, _, body)| {
        sources.get(&key(&target.globals[new])).filter(|old| wanted(old.1, body)).map(|old| (old.0, new))
    });
    let pairs: Vec<_> = pairs.collect();
    let progress = Progress::new(pairs.len());
    let decide = |&(old, new)| {
        let name = format!("@{}", target.globals[new].display_name());
        Ok((progress.step(&name, || refines((source, old), (target, new), effort))?, name + ": "))
    };
    pairs.par_iter().with_max_len(1).map(decide).collect()
}

/// How many are valid, invalid and unknown.
fn counts(verdicts: &[(Verdict, String)]) -> [usize; 3] {
    let valid = verdicts.iter().filter(|entry| entry.0 == Verdict::Valid).count();
    let invalid = verdicts.iter().filter(|entry| matches!(entry.0, Verdict::Invalid(_))).count();
    [valid, invalid, verdicts.len() - valid - invalid]
}
