//! What the file tests share. A test is an input file, with what is expected of it in a file beside it.
//! `GLAIR_BLESS=1 cargo test` writes the expected code and messages in place of comparing them. It never writes what
//! a program prints, and code is run or proved before it is written.

pub mod calls;
pub mod machines;

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// How a command ended and what it printed.
#[derive(Debug)]
pub struct Outcome {
    /// Nothing if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// The standard output of a command that must have succeeded.
    pub fn success(self) -> Result<String, String> {
        if self.status == Some(0) { Ok(self.stdout) } else { Err(format!("status {:?}: {}", self.status, self.stderr)) }
    }

    /// The standard error of a command that must have failed cleanly.
    pub fn failure(self) -> Result<String, String> {
        if self.status == Some(1) { Ok(self.stderr) } else { Err(format!("expected status 1, got {self:?}")) }
    }

    /// Both outputs and the status, to be compared as one text.
    pub fn transcript(self) -> String {
        format!("{}{}status {}\n", self.stdout, self.stderr, self.status.map_or("none".into(), |code| code.to_string()))
    }
}

/// Runs a program with `input` as its standard input.
pub fn run(program: impl AsRef<OsStr>, args: impl IntoIterator<Item = impl AsRef<OsStr>>, input: &str) -> Outcome {
    let mut command = Command::new(&program);
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child =
        command.spawn().unwrap_or_else(|error| panic!("cannot run {}: {error}", program.as_ref().display()));
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // A program may end without reading its input.
        scope.spawn(move || stdin.write_all(input.as_bytes()).ok());
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Outcome { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

pub fn glair(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Outcome {
    glair_with_input(args, "")
}

pub fn glair_with_input(args: impl IntoIterator<Item = impl AsRef<OsStr>>, input: &str) -> Outcome {
    run(env!("CARGO_BIN_EXE_glair"), args, input)
}

/// The files in a folder that have this extension, by name. Paths start at the package's root.
pub fn files(folder: impl AsRef<Path>, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|own| own == extension)).collect();
    assert!(!paths.is_empty(), "{} has no .{extension} file", folder.as_ref().display());
    paths.sort();
    paths
}

/// Checks each such file, and then fails with every complaint.
pub fn for_each_file(folder: impl AsRef<Path>, extension: &str, check: impl Fn(&str) -> Result<(), String>) {
    let complaint = |path: &PathBuf| Some(format!("{}: {}", path.display(), check(path.to_str().unwrap()).err()?));
    let complaints: Vec<_> = files(folder, extension).iter().filter_map(complaint).collect();
    assert!(complaints.is_empty(), "{} failed\n{}", complaints.len(), complaints.join("\n"));
}

/// Names the first line in which two texts differ.
pub fn compare(expected: &str, actual: &str) -> Result<(), String> {
    let lines = |text| str::split(text, '\n').chain(["<the end>"]);
    match lines(expected).zip(lines(actual)).zip(1..).find(|((expected, actual), _)| expected != actual) {
        Some(((expected, actual), line)) => Err(format!("line {line}\n  expected: {expected}\n  actual:   {actual}")),
        None => Ok(()),
    }
}

/// Compares what a program printed with the `.out` file beside it, which only its author may write.
pub fn expect_printed(program: impl AsRef<Path>, actual: &str) -> Result<(), String> {
    compare(&read(&program.as_ref().with_extension("out"))?, actual)
}

fn read(path: &Path) -> Result<String, String> {
    fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

/// Compares glair's own output with the file that is named as `input` is, but with this extension.
pub fn expect(input: impl AsRef<Path>, extension: &str, actual: &str) -> Result<(), String> {
    let path = input.as_ref().with_extension(extension);
    if std::env::var_os("GLAIR_BLESS").is_some_and(|value| value == "1") {
        return fs::write(&path, actual).map_err(|error| error.to_string());
    }
    read(&path)
        .and_then(|expected| compare(&expected, actual))
        .map_err(|error| format!("{error}\n  (GLAIR_BLESS=1 updates it)"))
}

pub fn run_assembly(assembly: &str) -> Result<String, String> {
    run_assembly_on(machines::X86_64, assembly)
}

/// Links assembly into a program, and returns what that prints.
pub fn run_assembly_on(machine: machines::Machine, assembly: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program");
    let program = program.to_str().unwrap();
    run(machine.gcc(), ["-x", "assembler", "-", "-lm", "-o", program], assembly).success()?;
    run("timeout", [vec!["20".into()], machine.command(program)].concat(), "").success()
}
