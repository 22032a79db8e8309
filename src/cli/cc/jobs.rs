//! The jobs that clang's driver lists under `-###`, and which of them glair cannot stand behind.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::diagnostic::{Error, Result};
use crate::support::files::tell;

/// The front end's flags that leave no trace in the IR, and ask LLVM's back end for what glair does not do.
/// With each stands the flag of the driver that it comes from, if that differs.
const REFUSED: [(&str, Option<&str>); 19] = [
    ("-emit-obj", None),
    ("-exception-model=sjlj", Some("-fsjlj-exceptions")),
    ("-falign-loops", None),
    ("-fbasic-block-address-map", None),
    ("-fbasic-block-sections", None),
    ("-fembed-bitcode", None),
    ("-femulated-tls", None),
    ("-fexperimental-call-graph-section", None),
    ("-fno-unique-section-names", None),
    ("-fno-use-init-array", None),
    ("-fno-zero-initialized-in-bss", None),
    ("-fpartition-static-data-sections", None),
    ("-fseparate-named-sections", None),
    ("-fsplit-machine-functions", None),
    ("-fstack-size-section", None),
    ("-fthinlto-index", None),
    ("-split-dwarf-file", Some("-gsplit-dwarf")),
    ("-stack-usage-file", Some("-fstack-usage")),
    ("-x86-asm-syntax=intel", Some("-masm=intel")),
];

/// A program and its arguments.
#[derive(Clone)]
pub(super) struct Job(Vec<OsString>);

#[derive(Default)]
pub(super) struct Listing {
    pub jobs: Vec<Job>,
    /// The other lines: the driver's version, and its warnings.
    pub remarks: Vec<String>,
}

pub(super) fn cannot_run(command: &Command, error: &io::Error) -> Error {
    Error::new(format!("cannot run {}: {error}", command.get_program().display()))
}

pub(super) fn is_diagnostic(line: &str) -> bool {
    ["error: ", "warning: ", "note: "].iter().any(|kind| line.contains(kind))
}

/// Nothing if the driver refuses its arguments, and then it has said why.
pub(super) fn list(driver: &mut Command) -> Result<Option<Listing>> {
    let output = driver.stdin(Stdio::null()).output().map_err(|error| cannot_run(driver, &error))?;
    let (mut listing, mut pending) = (Listing::default(), Vec::new());
    for line in output.stderr.split_inclusive(|&byte| byte == b'\n') {
        if pending.is_empty() && !line.starts_with(b" \"") {
            listing.remarks.push(String::from_utf8_lossy(line).trim_end().into());
            continue;
        }
        // A job goes on for as long as a quoted word has line breaks in it.
        pending.extend(line);
        if let Some(words) = shlex::bytes::split(&pending) {
            listing.jobs.push(Job(words.into_iter().map(OsString::from_vec).collect()));
            pending.clear();
        }
    }
    let complaints: Vec<_> = listing.remarks.iter().filter(|line| is_diagnostic(line)).collect();
    // Before version 17, `-###` succeeds after an error.
    if complaints.iter().any(|line| line.contains("error: ")) {
        complaints.into_iter().for_each(tell);
        return Ok(None);
    }
    if !output.status.success() || !pending.is_empty() {
        let (name, said) = (driver.get_program().display(), String::from_utf8_lossy(&output.stderr));
        return Err(Error::new(format!("{name} has not listed its jobs ({})\n{said}", output.status).trim_end()));
    }
    Ok(Some(listing))
}

impl Job {
    fn is_front_end(&self) -> bool {
        self.0.get(1).is_some_and(|word| word == "-cc1")
    }

    /// Whether it has this flag, with or without `=VALUE`.
    pub fn has(&self, flag: &str) -> bool {
        let rests = self.0.iter().filter_map(|word| word.as_encoded_bytes().strip_prefix(flag.as_bytes()));
        rests.into_iter().any(|rest| matches!(rest, [] | [b'=', ..]))
    }

    /// The word after each use of this flag.
    pub fn values(&self, flag: &str) -> impl Iterator<Item = &OsStr> {
        self.0.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_os_str())
    }

    pub fn input(&self) -> &Path {
        self.0.last().expect("a job starts with its program").as_ref()
    }

    pub fn is_verbose(&self) -> bool {
        // It is also how the driver turns RISC-V's vectors off.
        self.is_front_end() && self.0.windows(2).any(|pair| pair[1] == "-v" && pair[0] != "-target-feature")
    }

    /// Of several actions, as `-Xclang` can add, the front end takes the last.
    pub fn generates_code(&self) -> bool {
        let is_action =
            |word: &&OsString| ["-S", "-emit-obj", "-emit-llvm", "-emit-llvm-bc"].iter().any(|it| word == it);
        self.is_front_end() && self.0.iter().rfind(is_action).is_some_and(|it| it == "-S" || it == "-emit-obj")
    }

    /// Refuses a job in which LLVM would generate code, or that asks for what glair cannot give.
    pub fn check(&self) -> Result<()> {
        let is_link_time = match self.is_front_end() {
            true => self.has("-flto"),
            false => self.has("-plugin-opt") || self.0[1..].iter().any(|word| is_bitcode(word.as_ref())),
        };
        if is_link_time {
            return Err(Error::new("`-flto`, or linking bitcode, would hand the code to LLVM's back end"));
        }
        // On AArch64 descriptors are the only way to reach thread-local storage, so the driver always asks for them.
        let is_aarch64 = self.values("-triple").any(|triple| triple.as_encoded_bytes().starts_with(b"aarch64"));
        if self.generates_code() && self.has("-enable-tlsdesc") && !is_aarch64 {
            return Err(Error::new("TLS descriptors, which `-mtls-dialect` asks for, are supported on AArch64 alone"));
        }
        match REFUSED.iter().find(|(flag, _)| self.generates_code() && self.has(flag)) {
            Some((flag, spelling)) => Err(Error::new(format!("`{}` is not supported", spelling.unwrap_or(flag)))),
            None => Ok(()),
        }
    }

    /// The same work up to the end of LLVM's optimizer, with the IR going to `path`.
    pub fn stopping_at_ir(&self, path: &Path) -> Self {
        let mut words = self.0.clone();
        let action = words.iter().rposition(|word| word == "-S").expect("the job generates assembly");
        words[action] = "-emit-llvm".into();
        // The last `-o` counts.
        words.extend(["-o".into(), path.into()]);
        Self(words)
    }

    /// Whether it went well. If not, it has said why.
    pub fn run(&self, is_verbose: bool) -> Result<bool> {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]);
        if is_verbose {
            // Build systems look for the linker's flags in this line, and expect them bare, as clang writes them.
            let show = |word: &OsString| match word.to_string_lossy() {
                text if text.contains([' ', '"', '\\', '$', '\n']) => format!(" {text:?}"),
                text => format!(" {text}"),
            };
            tell(self.0.iter().map(show).collect::<String>());
        }
        let status = command.status().map_err(|error| cannot_run(&command, &error))?;
        match status.code() {
            Some(code) => Ok(code == 0),
            None => Err(Error::new(format!("{} ended with {status}", self.0[0].display()))),
        }
    }
}

fn is_bitcode(path: &Path) -> bool {
    let mut magic = [0; 4];
    let is_object = path.extension().is_some_and(|it| it == "o" || it == "obj" || it == "bc") && path.is_file();
    is_object && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic == *b"BC\xC0\xDE"
}
