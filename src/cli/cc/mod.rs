//! `glair cc` and `glair c++`.
//!
//! clang's driver reads the arguments, and lists the jobs that they stand for. Each job runs as it is, except that one
//! which would generate code stops at IR, and glair makes the assembly from that.

mod backend;
mod jobs;
mod sections;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use clap::Parser;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use tempfile::TempDir;

use super::files;
use crate::support::diagnostic::{Error, Result};
use crate::support::files::failed;
use backend::Backend;
use jobs::{Job, cannot_run};

/// Starts each flag that is glair's and not clang's.
const OWN: &str = "--glair-";

/// The first that is installed is the front end.
const CLANGS: [&str; 2] = ["clang-22", "clang"];

/// They keep assembling apart from generating code, and a link that has no use for them does not warn.
const ASSEMBLE_APART: [&str; 4] =
    ["--start-no-unused-arguments", "-fno-integrated-as", "-via-file-asm", "--end-no-unused-arguments"];

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(super) struct Cc {
    /// clang's arguments, and any of glair's as `--glair-FLAG=VALUE`. `--glair-help` lists those
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

/// Write each of these as `--glair-FLAG=VALUE`
#[derive(Parser)]
#[command(name = "glair cc", no_binary_name = true, args_override_self = true)]
struct Flags {
    /// The front end [default: clang-22, else clang]
    #[arg(long, value_name = "PROGRAM")]
    clang: Option<PathBuf>,
    #[command(flatten)]
    backend: backend::Flags,
}

impl Cc {
    /// `mode` is the compiler that clang acts as: `gcc` or `g++`.
    pub fn run(self, mode: &str) -> Result<ExitCode> {
        let (own, given): (Vec<_>, Vec<_>) =
            self.args.into_iter().partition(|word| word.as_encoded_bytes().starts_with(OWN.as_bytes()));
        let flags = match Flags::try_parse_from(own.iter().map(|word| word.to_string_lossy().replacen(OWN, "--", 1))) {
            Ok(flags) => flags,
            Err(usage) if usage.use_stderr() => {
                let complaint = usage.to_string().replace("'--", &format!("'{OWN}"));
                return Err(Error::new(complaint.trim_start_matches("error: ").trim_end()));
            }
            Err(help) => return files::write("-".as_ref(), &help.to_string()).map(|()| ExitCode::SUCCESS),
        };
        let program = flags.clang.map_or_else(installed_clang, Ok)?;
        let clang = |first: &[&str]| {
            let mut clang = Command::new(&program);
            clang.arg(format!("--driver-mode={mode}")).args(first).args(ASSEMBLE_APART).args(&given);
            clang
        };

        let scratch = scratch()?;
        // The driver names its intermediate files in there.
        let Some(listing) = jobs::list(clang(&["-###"]).env("TMPDIR", scratch.path()))? else {
            return Ok(ExitCode::FAILURE);
        };
        listing.jobs.iter().try_for_each(Job::check)?;
        if !listing.jobs.iter().any(Job::generates_code) || given.iter().any(|word| word == "-###") {
            drop(scratch);
            let mut clang = clang(&[]);
            let error = clang.exec();
            return Err(cannot_run(&clang, &error));
        }
        if given.iter().any(|word| word.as_encoded_bytes().starts_with(b"-MJ")) {
            return Err(Error::new("`-MJ` is not supported: clang writes that file only if it runs its jobs itself"));
        }
        let backend = Backend::new(flags.backend)?;
        let is_verbose = listing.jobs.iter().any(Job::is_verbose);
        listing.remarks.iter().filter(|line| is_verbose || jobs::is_diagnostic(line)).for_each(files::tell);
        for job in &listing.jobs {
            let went_well = match job.generates_code() {
                true => backend.stand_in(job, scratch.path(), is_verbose)?,
                false => job.run(is_verbose)?,
            };
            if !went_well {
                return Ok(ExitCode::FAILURE);
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn installed_clang() -> Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let find = |name| std::env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
    let complaint = || Error::new(format!("the front end is clang: install it, or name it with {OWN}clang=PROGRAM"));
    CLANGS.into_iter().find_map(find).ok_or_else(complaint)
}

/// A folder that goes away even if the build is interrupted.
fn scratch() -> Result<TempDir> {
    let folder = TempDir::with_prefix("glair-").map_err(failed("write", &std::env::temp_dir()))?;
    // `nohup` and a shell's `&` start a command with a signal ignored, and so it has to stay.
    let is_heeded = |&signal: &libc::c_int| {
        // SAFETY: `sigaction` is plain integers, and without a new action the call only writes the present one.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction != libc::SIG_IGN
        }
    };
    let signals = Signals::new([SIGHUP, SIGINT, SIGTERM].into_iter().filter(is_heeded));
    let mut signals = signals.map_err(|error| Error::new(format!("cannot watch for signals: {error}")))?;
    let path = folder.path().to_owned();
    std::thread::spawn(move || {
        for signal in signals.forever() {
            // The process is ending, so a failure changes nothing.
            let _ = std::fs::remove_dir_all(&path);
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(folder)
}
