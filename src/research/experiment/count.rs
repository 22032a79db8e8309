//! Counts the instructions that a program executes: under valgrind on the host, and with a plugin under QEMU.

use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use super::file::Words;
use super::process::{self, Failure, unreadable};
use super::tools::{Versions, ask, words};
use crate::support::diagnostic::Result;

/// A program has this many times the usual time limit while it is counted.
pub(super) const SLOWDOWN: u32 = 20;

const TOTAL: &str = "executed";

#[derive(Clone, Copy, Serialize)]
pub(super) enum Counter {
    Valgrind,
    Qemu { api_version: u32 },
}

impl Counter {
    /// What can count under this emulator, which is empty for the host.
    pub fn find(emulator: &[String], versions: &mut Versions, folder: &Path) -> Result<Option<Self>> {
        let Some(emulator) = emulator.first() else {
            return Ok(versions.of("valgrind", folder)?.map(|_| Self::Valgrind));
        };
        // A static build of QEMU cannot load plugins, and has no flag for them.
        let has_plugins = ask(emulator, "-h", folder)?.is_some_and(|help| help.contains("QEMU_PLUGIN"));
        if !has_plugins || versions.of("cc", folder)?.is_none() {
            return Ok(None);
        }
        let version = ask(emulator, "--version", folder)?.unwrap_or_default();
        let major = version.split_once("version ").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
        // QEMU 9 dropped version 1 of the interface, and earlier ones do not know version 2.
        Ok(Some(Self::Qemu { api_version: if major.is_some_and(|major: u32| major >= 9) { 2 } else { 1 } }))
    }

    /// The tool that it needs beside the emulator.
    pub fn tool(self) -> &'static str {
        match self {
            Self::Valgrind => "valgrind",
            Self::Qemu { .. } => "cc",
        }
    }

    /// What goes before the program, so that its [`total`] is left in `scratch`.
    pub fn launcher(self, emulator: &[String], scratch: &Path, limit: Duration) -> Result<Words, Failure> {
        let path = |name| scratch.join(name).to_string_lossy().into_owned();
        match self {
            Self::Valgrind => {
                let total = format!("--cachegrind-out-file={}", path(TOTAL).replace('%', "%%"));
                // Chasing merges two branches to one place, and then counts the second even where the first is taken.
                Ok(words(["valgrind", "--tool=cachegrind", "--cache-sim=no", "--vex-guest-chase=no", &total]))
            }
            Self::Qemu { api_version } => {
                std::fs::write(path("count.c"), include_str!("count.c"))?;
                let version = format!("-DAPI_VERSION={api_version}");
                let build = words(["cc", "-O2", "-shared", "-fPIC", &version, "count.c", "-o", "count.so"]);
                process::run(&build, scratch, None, scratch, limit)?;
                let [plugin, total] = ["count.so", TOTAL].map(|name| path(name).replace(',', ",,"));
                let flag = words(["-plugin", &format!("file={plugin},out={total}")]);
                Ok([&emulator[..1], &flag, &emulator[1..]].concat())
            }
        }
    }
}

pub(super) fn total(scratch: &Path) -> Result<u64, Failure> {
    let counts = std::fs::read(scratch.join(TOTAL)).map_err(unreadable("the count"))?;
    let counts = String::from_utf8_lossy(&counts);
    let total = counts.lines().rev().find_map(|line| line.strip_prefix("summary:")?.split_whitespace().next());
    total.unwrap_or_default().parse().map_err(unreadable("the count"))
}
