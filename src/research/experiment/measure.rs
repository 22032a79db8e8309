//! One run: compile, assemble, link, check what the program prints, and count.

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;

use super::file::{Job, Words};
use super::listing;
use super::plan::{Plan, Run};
use super::process::{self, Failure, Finished};
use super::results::{Function, Outcome, Status, Step};
use super::tools::words;
use crate::ir::Module;
use crate::support::diagnostic::Source;

type Result<T> = std::result::Result<T, Failure>;

/// A program has this many times the usual time limit under valgrind.
const VALGRIND_SLOWDOWN: u32 = 20;

/// The part of `--stats` that goes into the results.
#[derive(Deserialize)]
struct Stats {
    seconds: IndexMap<String, f64>,
    egraph: Graph,
    exhausted: BTreeMap<String, Vec<String>>,
    extraction: Extraction,
    cycles: Vec<Cycle>,
    costs: IndexMap<String, f64>,
}

#[derive(Deserialize)]
struct Graph {
    nodes: u64,
}

#[derive(Deserialize)]
struct Extraction {
    cost: f64,
    bound: f64,
    parts: u64,
    optimal_parts: u64,
}

#[derive(Deserialize)]
struct Cycle {
    function: String,
    rules: Vec<String>,
}

/// How the run went, and the assembly or IR that the compiler under test wrote.
pub(super) fn measure(plan: &Plan, run: &Run, scratch: &Path) -> (Outcome, String) {
    let outcome = Outcome::default();
    let mut bench = Bench { plan, run, scratch, step: Step::Compile, outcome, code: String::new() };
    if let Err(Failure { status, message }) = bench.all_steps() {
        // Neither path is the same twice.
        let message = message.replace(&bench.path(""), "").replace(&plan.glair, "glair");
        (bench.outcome.status, bench.outcome.step, bench.outcome.message) = (status, Some(bench.step), message);
    }
    (bench.outcome, bench.code)
}

struct Bench<'a> {
    plan: &'a Plan,
    run: &'a Run,
    scratch: &'a Path,
    step: Step,
    outcome: Outcome,
    code: String,
}

impl Bench<'_> {
    fn all_steps(&mut self) -> Result<()> {
        let (Run { program, steps, .. }, assembly, object) = (self.run, self.path("code.s"), self.path("code.o"));
        match self.plan.manifest.command {
            Job::Compile => self.compile(&["compile", "--target", &steps.target], &assembly)?,
            Job::Opt => {
                let optimized = self.path("code.ll");
                self.compile(&["opt"], &optimized)?;
                self.step = Step::Backend;
                self.count_instructions()?;
                let glair = words([&self.plan.glair, "compile", "-j1", "--target", &steps.target]);
                self.tool(steps.backend.as_ref().unwrap_or(&glair), &[&optimized, "-o", &assembly])?;
            }
        }
        let Some(assemble) = &steps.toolchain.assemble else { return Ok(()) };
        self.step = Step::Assemble;
        self.tool(assemble, &["-c", &assembly, "-o", &object])?;
        let (size, sizes) = listing::sizes(&std::fs::read(&object)?).map_err(unreadable("the object"))?;
        self.outcome.size = Some(size);
        sizes.into_iter().for_each(|(name, size)| self.function(name).size = Some(size));

        let (Some(link), Some(expected)) = (&steps.toolchain.link, &program.expect) else { return Ok(()) };
        self.step = Step::Link;
        self.tool(&[&link[..], &program.link].concat(), &[&object, "-lm", "-o", &self.path("program")])?;
        self.step = Step::Run;
        self.check(expected)?;
        self.step = Step::Count;
        if steps.counts_executed { self.count_executed() } else { Ok(()) }
    }

    fn path(&self, name: &str) -> String {
        self.scratch.join(name).to_string_lossy().into_owned()
    }

    fn function(&mut self, name: String) -> &mut Function {
        self.outcome.functions.entry(name).or_default()
    }

    fn tool(&self, command: &[String], arguments: &[&str]) -> Result<Finished> {
        let words: Words = command.iter().cloned().chain(arguments.iter().map(|&word| word.into())).collect();
        process::run(&words, &self.plan.folder, self.scratch, self.plan.timeout)
    }

    fn compile(&mut self, subcommand: &[&str], output: &str) -> Result<()> {
        let (is_glair, stats) = (self.run.subject.settings.is_some(), self.path("stats.json"));
        let glair = [&[self.plan.glair.as_str()], subcommand, &["-j1", "--stats", &stats]].concat();
        let glair = glair.into_iter().filter(|_| is_glair).map(String::from);
        let command: Words = glair.chain(self.run.steps.words.iter().cloned()).collect();
        for _ in 0..self.plan.manifest.repeats {
            let finished = self.tool(&command, &[&self.run.program.module, "-o", output])?;
            self.outcome.compile_seconds.push(finished.seconds);
        }
        self.code = String::from_utf8_lossy(&std::fs::read(output).map_err(unreadable("the output"))?).into_owned();
        if is_glair {
            self.note(serde_json::from_slice(&std::fs::read(stats)?).map_err(unreadable("the statistics"))?);
        }
        Ok(())
    }

    fn note(&mut self, stats: Stats) {
        let outcome = &mut self.outcome;
        outcome.stage_seconds = stats.seconds.into_iter().map(|(stage, seconds)| (stage, short(seconds))).collect();
        outcome.exhausted = stats.exhausted.into_iter().map(|(budget, functions)| (budget, functions.len())).collect();
        outcome.nodes = Some(stats.egraph.nodes);
        (outcome.parts, outcome.optimal_parts) = (Some(stats.extraction.parts), Some(stats.extraction.optimal_parts));
        if !stats.cycles.is_empty() {
            let cycles =
                stats.cycles.iter().map(|cycle| format!("in @{}: {}", cycle.function, cycle.rules.join(" -> ")));
            let message = Failure::new(Status::Cycle, cycles.collect::<Vec<_>>().join("\n")).message;
            (outcome.status, outcome.step, outcome.message) = (Status::Cycle, Some(Step::Compile), message);
        }
        // `opt` extracts several times, and not all of a function, so those costs say nothing about its result.
        if self.plan.manifest.command == Job::Compile {
            (outcome.cost, outcome.bound) = (Some(short(stats.extraction.cost)), Some(short(stats.extraction.bound)));
            stats.costs.into_iter().for_each(|(name, cost)| self.function(name).cost = Some(short(cost)));
        }
    }

    fn count_instructions(&mut self) -> Result<()> {
        let module = Module::parse(&Source::new("code.ll", self.code.clone())).map_err(unreadable("the output"))?;
        for (id, _, body) in module.definitions() {
            let count = body.blocks.values().map(|block| block.insts.len() as u64).sum();
            self.function(module.globals[id].display_name()).instructions = Some(count);
        }
        self.outcome.instructions = Some(self.outcome.functions.values().filter_map(|it| it.instructions).sum());
        Ok(())
    }

    fn check(&mut self, expected: &[u8]) -> Result<()> {
        let command = [self.run.steps.toolchain.emulator.clone(), words(["./program"])].concat();
        for _ in 0..self.plan.manifest.repeats {
            let finished = process::run(&command, self.scratch, self.scratch, self.plan.timeout)?;
            if let Some(difference) = difference(expected, &finished.stdout) {
                return Err(Failure::new(Status::Wrong, difference));
            }
            self.outcome.run_seconds.push(finished.seconds);
        }
        self.outcome.checked = true;
        Ok(())
    }

    fn count_executed(&mut self) -> Result<()> {
        let command =
            words(["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=n", "./program"]);
        process::run(&command, self.scratch, self.scratch, self.plan.timeout.saturating_mul(VALGRIND_SLOWDOWN))?;
        let counts = std::fs::read(self.path("n"))?;
        let counts = String::from_utf8_lossy(&counts);
        let total = counts.lines().rev().find_map(|line| line.strip_prefix("summary:")?.split_whitespace().next());
        self.outcome.executed = Some(total.unwrap_or_default().parse().map_err(unreadable("valgrind's count"))?);
        Ok(())
    }
}

fn unreadable<E: std::fmt::Display>(what: &str) -> impl Fn(E) -> Failure {
    move |error| Failure::new(Status::Error, format!("cannot read {what}: {error}"))
}

/// Rounds to 12 digits, which every reader of JSON gets back exactly.
fn short(number: f64) -> f64 {
    format!("{number:.11e}").parse().unwrap_or(number)
}

/// The first line in which a program's output is not as expected. The expected text may have been saved with CRLF
/// or a byte order mark.
fn difference(expected: &[u8], actual: &[u8]) -> Option<String> {
    fn lines(text: &[u8]) -> impl Iterator<Item = Option<&[u8]>> {
        let lines = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).split(|&byte| byte == b'\n');
        lines.map(|line| Some(line.strip_suffix(b"\r").unwrap_or(line))).chain([None])
    }
    let ((expected, actual), line) =
        lines(expected).zip(lines(actual)).zip(1..).find(|((left, right), _)| left != right)?;
    let show =
        |line: Option<&[u8]>| line.map_or("the end".into(), |line| format!("{:?}", String::from_utf8_lossy(line)));
    Some(format!("line {line}: expected {}, got {}", show(expected), show(actual)))
}
