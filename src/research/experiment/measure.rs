//! One run: compile, assemble, link, check what the program prints, and count.

use std::fs;
use std::path::Path;
use std::time::Duration;

use tempfile::TempDir;

use super::configuration::{Compiler, spelling};
use super::corpus::EXECUTABLE;
use super::file::{Job, Words};
use super::plan::{Plan, Run};
use super::process::{self, Failure, Finished, unreadable};
use super::results::{Outcome, Status, Step};
use super::stats::{Stats, short};
use super::tools::words;
use super::{children, count, listing};
use crate::ir::Module;
use crate::rewrite::rules::Purpose;
use crate::support::diagnostic::Source;

type Result<T> = std::result::Result<T, Failure>;

const IR: &str = "code.ll";
const ASSEMBLY: &str = "code.s";

/// A run that has been through its steps, with the files that it takes to time it again.
pub(super) struct Bench<'a> {
    plan: &'a Plan,
    pub run: &'a Run,
    scratch: TempDir,
    step: Step,
    pub outcome: Outcome,
    /// The assembly or IR that the compiler under test wrote.
    pub code: String,
}

impl<'a> Bench<'a> {
    /// Counting is slow, and is skipped if an earlier experiment knows how many instructions are `executed`.
    pub fn measure(plan: &'a Plan, run: &'a Run, scratch: TempDir, executed: Option<u64>) -> Self {
        let outcome = Outcome { executed, ..Outcome::default() };
        let mut bench = Self { plan, run, scratch, step: Step::Compile, outcome, code: String::new() };
        bench.attempt(Self::all_steps);
        bench
    }

    pub fn time_compiler(&mut self) {
        self.attempt(Self::compile);
    }

    pub fn time_program(&mut self) {
        if self.outcome.checked {
            self.attempt(Self::check);
        }
    }

    fn attempt(&mut self, steps: fn(&mut Self) -> Result<()>) {
        if let Err(Failure { status, message }) = steps(self) {
            // Neither path is the same twice.
            let message = message.replace(&self.path(""), "").replace(&self.plan.glair, "glair");
            self.outcome.fail(self.step, Failure { status, message });
        }
    }

    fn all_steps(&mut self) -> Result<()> {
        let (Run { program, steps, .. }, assembly, object) = (self.run, self.path(ASSEMBLY), self.path("code.o"));
        self.compile()?;
        self.read_outputs()?;
        if self.plan.manifest.command == Job::Opt {
            self.step = Step::Backend;
            self.count_instructions()?;
            let glair = words([&self.plan.glair, "compile", "-j1", "--target", &steps.target]);
            self.tool(steps.backend.as_ref().unwrap_or(&glair), &[&self.path(IR), "-o", &assembly])?;
        }
        let Some(assemble) = &steps.toolchain.assemble else { return Ok(()) };
        self.step = Step::Assemble;
        self.tool(assemble, &["-c", &assembly, "-o", &object])?;
        let (size, sizes) = listing::sizes(&fs::read(&object)?).map_err(unreadable("the object"))?;
        self.outcome.size = Some(size);
        sizes.into_iter().for_each(|(name, size)| self.outcome.function(name).size = Some(size));

        let (Some(link), Some(_)) = (&steps.toolchain.link, &program.expect) else { return Ok(()) };
        self.step = Step::Link;
        // An archive gives only what the files before it lack.
        self.tool(&[&link[..], &[object], &program.link].concat(), &["-lm", "-o", &self.path(EXECUTABLE)])?;
        self.check()?;

        let Some(counter) = steps.counter.filter(|_| self.outcome.executed.is_none()) else { return Ok(()) };
        self.step = Step::Count;
        let launcher = counter.launcher(&steps.toolchain.emulator, self.scratch.path(), self.plan.timeout)?;
        self.execute(&launcher, self.plan.timeout.saturating_mul(count::SLOWDOWN))?;
        self.outcome.executed = Some(count::total(self.scratch.path())?);
        Ok(())
    }

    fn path(&self, name: &str) -> String {
        self.scratch.path().join(name).to_string_lossy().into_owned()
    }

    fn output_path(&self, command: Purpose) -> String {
        self.path(if command == Purpose::Opt { IR } else { ASSEMBLY })
    }

    fn stats_path(&self, command: Purpose) -> String {
        self.path(&format!("{}.json", spelling(&command)))
    }

    fn tool(&self, command: &[String], arguments: &[&str]) -> Result<Finished> {
        let words: Words = command.iter().cloned().chain(arguments.iter().map(|&word| word.into())).collect();
        process::run(&words, &self.plan.folder, None, self.scratch.path(), self.plan.timeout)
    }

    /// Runs the compiler under test, and adds a compile time.
    fn compile(&mut self) -> Result<()> {
        self.step = Step::Compile;
        let (job, steps) = (self.plan.manifest.command, &self.run.steps);
        let (mut input, mut seconds) = (self.run.program.module.clone(), 0.0);
        match &steps.compiler {
            Compiler::Peer(peer) => seconds = self.tool(peer, &[&input, "-o", &self.output_path(job.last())])?.seconds,
            Compiler::Glair(flags) => {
                for (&command, flags) in job.commands().iter().zip(flags) {
                    let mut glair =
                        words([&self.plan.glair, &spelling(&command), "-j1", "--stats", &self.stats_path(command)]);
                    glair.extend((command == Purpose::Compile).then(|| format!("--target={}", steps.target)));
                    let output = self.output_path(command);
                    seconds += self.tool(&[&glair[..], flags].concat(), &[&input, "-o", &output])?.seconds;
                    input = output;
                }
            }
        }
        self.outcome.compile_seconds.push(short(seconds));
        Ok(())
    }

    fn read_outputs(&mut self) -> Result<()> {
        let job = self.plan.manifest.command;
        let code = fs::read(self.output_path(job.last())).map_err(unreadable("the output"))?;
        self.code = String::from_utf8_lossy(&code).into_owned();
        if let Compiler::Peer(_) = self.run.steps.compiler {
            return Ok(());
        }
        for &command in job.commands() {
            let json = fs::read(self.stats_path(command))?;
            let stats: Stats = serde_json::from_slice(&json).map_err(unreadable("the statistics"))?;
            stats.add_to(&mut self.outcome, command);
        }
        if job == Job::Both { self.count_instructions() } else { Ok(()) }
    }

    fn count_instructions(&mut self) -> Result<()> {
        let source = Source::new(IR, String::from_utf8_lossy(&fs::read(self.path(IR))?));
        let module = Module::parse(&source).map_err(unreadable("the output"))?;
        for (id, _, body) in module.definitions() {
            let count = body.blocks.values().map(|block| block.insts.len() as u64).sum();
            self.outcome.function(module.globals[id].display_name()).instructions = Some(count);
        }
        self.outcome.instructions = Some(self.outcome.functions.values().filter_map(|it| it.instructions).sum());
        Ok(())
    }

    /// Runs the program, and adds a run time if it prints what it should.
    fn check(&mut self) -> Result<()> {
        (self.step, self.outcome.checked) = (Step::Run, false);
        let finished = self.execute(&self.run.steps.toolchain.emulator, self.plan.timeout)?;
        let expected = self.run.program.expect.as_ref().expect("only such a program is linked");
        if let Some(difference) = difference(expected, &finished.stdout) {
            return Err(Failure::new(Status::Wrong, difference));
        }
        self.outcome.run_seconds.push(finished.seconds);
        self.outcome.checked = true;
        Ok(())
    }

    /// The program starts in a new folder with copies of its files, so it finds the same each time and can harm none
    /// of the user's. It is a copy itself, since the pages that hold one file can be slower than another's for good.
    fn execute(&self, launcher: &[String], limit: Duration) -> Result<Finished> {
        let (program, home) = (&self.run.program, TempDir::new_in(self.scratch.path())?);
        for (name, original) in &program.files {
            let copy = home.path().join(name);
            fs::create_dir_all(copy.with_file_name(""))?;
            fs::copy(original, copy)?;
        }
        children::copy_executable(Path::new(&self.path(EXECUTABLE)), &home.path().join(EXECUTABLE))?;
        let command = [launcher, &[format!("./{EXECUTABLE}")], &program.args].concat();
        process::run(&command, home.path(), program.stdin.as_deref(), self.scratch.path(), limit)
    }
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
