//! The programs that an experiment calls: which they are for a target, and their versions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::file::{self, Words};
use super::process;
use super::results::Status;
use crate::support::diagnostic::{Error, Result};
use crate::support::files::failed;

/// The architectures whose code runs on Linux, under their names in a triple.
const HOSTED: [&str; 3] = ["x86_64", "aarch64", "riscv64"];

pub(super) fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(super) fn hash_file(path: &Path) -> Result<String> {
    std::fs::read(path).map(sha256).map_err(failed("read", path))
}

pub(super) fn words<const N: usize>(words: [&str; N]) -> Words {
    words.map(String::from).into()
}

/// This very program, even if its file is built anew while the experiment runs.
pub(super) fn glair() -> Result<PathBuf> {
    let running = PathBuf::from(format!("/proc/{}/exe", std::process::id()));
    let found = if running.exists() { Ok(running) } else { std::env::current_exe() };
    found.map_err(|error| Error::new(format!("cannot find glair's own file: {error}")))
}

/// What turns a target's assembly into a running program. A step without a command is left out, with all later ones.
#[derive(Clone, Serialize)]
pub(super) struct Toolchain {
    pub triple: String,
    pub assemble: Option<Words>,
    pub link: Option<Words>,
    /// Goes before the program. Empty for the host.
    pub emulator: Words,
}

impl Toolchain {
    /// `architectures` are those that the target describes, as triples name them.
    pub fn new(name: &str, architectures: &[String], given: &file::Toolchain) -> Self {
        let hosted = HOSTED.into_iter().find(|&hosted| architectures.iter().any(|known| known == hosted));
        let triple = given.triple.clone().or(hosted.map(|architecture| format!("{architecture}-linux-gnu")));
        let (compiler, emulator) = match (hosted, &triple) {
            (Some(std::env::consts::ARCH), _) => (Some(words(["cc"])), Vec::new()),
            (Some(architecture), Some(triple)) => (
                Some(words([&format!("{triple}-gcc")])),
                words([&format!("qemu-{architecture}"), "-L", &format!("/usr/{triple}")]),
            ),
            _ => (None, Vec::new()),
        };
        let or_usual = |given: &Option<Words>| given.clone().or(compiler.clone()).filter(|words| !words.is_empty());
        Self {
            triple: triple.unwrap_or_else(|| name.into()),
            assemble: or_usual(&given.assemble),
            link: or_usual(&given.link),
            emulator: given.emulator.clone().unwrap_or(emulator),
        }
    }

    pub fn commands(&self) -> impl Iterator<Item = &Words> {
        self.assemble.iter().chain(&self.link).chain([&self.emulator])
    }
}

/// The version of each program that has been asked about. One that is not installed has none.
#[derive(Default)]
pub(super) struct Versions(BTreeMap<String, Option<String>>);

impl Versions {
    pub fn of(&mut self, program: &str, folder: &Path) -> Result<Option<String>> {
        if !self.0.contains_key(program) {
            self.0.insert(program.into(), version(program, folder)?);
        }
        Ok(self.0[program].clone())
    }
}

fn version(program: &str, folder: &Path) -> Result<Option<String>> {
    // A program that is named by its path is likely someone's own build, whose version number never changes.
    if program.contains('/') {
        return Ok(hash_file(&folder.join(program)).ok().map(|hash| format!("sha256 {hash}")));
    }
    Ok(ask(program, "--version", folder)?.map(|said| {
        said.lines().find(|line| line.contains(|it: char| it.is_ascii_digit())).unwrap_or("unknown").trim().into()
    }))
}

/// What a program prints for a flag, which is empty if it fails. Nothing, if it is not installed.
pub(super) fn ask(program: &str, flag: &str, folder: &Path) -> Result<Option<String>> {
    let scratch = tempfile::tempdir().map_err(failed("write", &std::env::temp_dir()))?;
    Ok(match process::run(&words([program, flag]), folder, None, scratch.path(), Duration::from_secs(60)) {
        Ok(finished) => Some(String::from_utf8_lossy(&finished.stdout).into_owned()),
        Err(failure) => (failure.status != Status::Unavailable).then(String::new),
    })
}
