//! Runs one command under a time limit, and tells how it ended.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use super::children::Child;
use super::results::Status;

/// A command that prints more bytes than this is taken to be in an endless loop.
const MOST_OUTPUT: u64 = 1 << 28;

/// How many characters of a command's complaint are kept.
const LONGEST_MESSAGE: usize = 2000;

/// How a Rust program exits after a panic.
const PANIC: i32 = 101;

pub(super) struct Finished {
    pub stdout: Vec<u8>,
    /// User and system time, of all threads.
    pub seconds: f64,
}

pub(super) struct Failure {
    pub status: Status,
    pub message: String,
}

impl Failure {
    pub fn new(status: Status, message: impl AsRef<str>) -> Self {
        Self { status, message: message.as_ref().trim().chars().take(LONGEST_MESSAGE).collect() }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::new(Status::Error, error.to_string())
    }
}

pub(super) fn unreadable<E: std::fmt::Display>(what: &str) -> impl Fn(E) -> Failure {
    move |error| Failure::new(Status::Error, format!("cannot read {what}: {error}"))
}

/// Runs `words` in `folder`. What it prints goes through files in `scratch`, since a pipe would keep us waiting for the
/// children of a process that was killed.
pub(super) fn run(
    words: &[String],
    folder: &Path,
    stdin: Option<&Path>,
    scratch: &Path,
    limit: Duration,
) -> Result<Finished, Failure> {
    let (stdout, stderr) = (scratch.join("stdout"), scratch.join("stderr"));
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).current_dir(folder);
    command.stdin(stdin.map(File::open).transpose()?.map_or(Stdio::null(), Stdio::from));
    command.stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
    let child = Child::spawn(&mut command).map_err(|error| {
        let status = if error.kind() == io::ErrorKind::NotFound { Status::Unavailable } else { Status::Error };
        Failure::new(status, format!("cannot run {}: {error}", words[0]))
    })?;
    let is_flooding = || [&stdout, &stderr].iter().any(|path| path.metadata().is_ok_and(|it| it.len() > MOST_OUTPUT));
    let Some((exit, seconds)) = wait(child, |elapsed| elapsed > limit || is_flooding())? else {
        let most = if is_flooding() { format!("{MOST_OUTPUT} bytes") } else { format!("{} s", limit.as_secs()) };
        return Err(Failure::new(Status::Timeout, format!("stopped after {most}")));
    };
    if exit.success() {
        return Ok(Finished { stdout: std::fs::read(stdout)?, seconds });
    }
    let status = if exit.code().is_none_or(|code| code == PANIC) { Status::Crash } else { Status::Error };
    Err(Failure::new(status, format!("{exit}\n{}", String::from_utf8_lossy(&std::fs::read(stderr)?))))
}

/// The status and the CPU seconds of a command, or nothing if it is stopped because it `is_overdue`.
pub(super) fn wait(mut child: Child, is_overdue: impl Fn(Duration) -> bool) -> io::Result<Option<(ExitStatus, f64)>> {
    let start = Instant::now();
    loop {
        let ended = child.try_wait()?;
        if ended.is_some() || is_overdue(start.elapsed()) {
            return Ok(ended);
        }
        std::thread::sleep((start.elapsed() / 8).clamp(Duration::from_millis(1), Duration::from_millis(50)));
    }
}
