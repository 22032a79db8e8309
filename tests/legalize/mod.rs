//! Legalization, end to end: glair's code beside that of clang and gcc.

mod arithmetic;
use crate::common;
mod rust;
mod signatures;
mod vector_programs;
mod vectors;

use std::fs;
use std::ops::Range;
use std::process::Command;

use crate::common::machines::{MACHINES, Machine};

const GLAIR: &str = env!("CARGO_BIN_EXE_glair");

/// A directory to run tools in, and the machine that they build for.
struct Bench(tempfile::TempDir, Machine);

impl Bench {
    fn new(machine: Machine) -> Self {
        Self(tempfile::tempdir().unwrap(), machine)
    }

    /// The standard output of a command that has to succeed.
    fn run(&self, program: &str, args: &[&str]) -> String {
        let output = Command::new("timeout").args(["300", program]).args(args).current_dir(&self.0).output().unwrap();
        assert!(output.status.success(), "{program} {args:?}: {}\n{}", output.status, output.stderr.escape_ascii());
        String::from_utf8(output.stdout).unwrap()
    }

    /// Takes a C file through clang's front end and glair to `ours.s`.
    fn compile(&self, source: &str, options: &[&str]) {
        let triple = format!("--target={}", self.1.triple());
        self.run(
            "clang-22",
            &[&[&triple, self.1.march, "-w", "-S", "-emit-llvm", source, "-o", "ours.ll"], options].concat(),
        );
        self.run(GLAIR, &["compile", "ours.ll", "-o", "ours.s"]);
        // gcc runs the other assembler.
        self.run("clang-22", &[&triple, self.1.march, "-c", "ours.s"]);
    }

    /// What the program that gcc links from `inputs` prints.
    fn output_of(&self, inputs: &[&str]) -> String {
        self.run(
            &self.1.gcc(),
            &[&["-w", "-Wno-psabi", "-o", "program"], inputs, &["-lm", "-latomic", "-pthread"]].concat(),
        );
        let command = self.1.command("./program");
        self.run(&command[0], &command[1..].iter().map(String::as_str).collect::<Vec<_>>())
    }
}

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("GLAIR_SEEDS") else { return usual };
    let (first, end) = range.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

fn path(name: &str) -> String {
    format!("{}/tests/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn files(folder: &str, extension: &str) -> impl Iterator<Item = String> {
    common::files(path(folder), extension).into_iter().map(|path| path.display().to_string())
}

fn on_each_machine(files: impl Iterator<Item = String>) -> impl Iterator<Item = (String, Bench)> {
    files.flat_map(|file| MACHINES.map(|machine| (file.clone(), Bench::new(machine))))
}

fn assert_same_lines(actual: &str, expected: &str, context: &str) {
    let differing: Vec<_> = actual.lines().zip(expected.lines()).filter(|(a, b)| a != b).take(40).collect();
    assert!(differing.is_empty(), "{context}: (ours, theirs) {differing:#?}");
    assert!(actual == expected && !expected.is_empty(), "{context}: the outputs differ in length");
}

/// Each file in `tests/abi` is its callers with `-DCALLER` and its callees without.
#[test]
fn calls_and_is_called_by_gcc() {
    for (source, bench) in on_each_machine(files("abi", "c")) {
        for side in ["CALLER", "CALLEE"] {
            bench.run(
                &bench.1.gcc(),
                &["-w", "-Wno-psabi", "-O1", "-c", &format!("-D{side}"), &source, "-o", &format!("{side}.o")],
            );
        }
        let expected = bench.output_of(&["CALLER.o", "CALLEE.o"]);
        for level in ["-O0", "-O2"] {
            for (ours, theirs) in [("-DCALLER", "CALLEE.o"), ("-DCALLEE", "CALLER.o")] {
                bench.compile(&source, &[level, ours]);
                assert_same_lines(
                    &bench.output_of(&["ours.s", theirs]),
                    &expected,
                    &format!("{source} {} {level} {ours}", bench.1.target),
                );
            }
        }
    }
}

#[test]
fn c_programs_print_what_gccs_builds_do() {
    for (source, bench) in on_each_machine(files("legalize/c", "c")) {
        let expected = bench.output_of(&[&source]);
        for options in [&["-O0"][..], &["-O2", "-g"]] {
            bench.compile(&source, options);
            assert_same_lines(
                &bench.output_of(&["ours.s"]),
                &expected,
                &format!("{source} {} {options:?}", bench.1.target),
            );
        }
    }
}

/// The first line of each file is a comment with the words that the message must have.
#[test]
fn refuses_by_name() {
    common::for_each_file("tests/legalize/refused", "ll", |source| {
        let text = fs::read_to_string(source).unwrap();
        let construct = text.lines().next().unwrap().trim_start_matches("; ").trim_end();
        let message = common::glair(["compile", source]).failure()?;
        if message.contains(construct) && message.contains("@refused") { Ok(()) } else { Err(message) }
    });
}
