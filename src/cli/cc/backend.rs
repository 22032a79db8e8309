//! Takes the place of LLVM's back end in one of clang's jobs.

use std::io::Write;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::jobs::Job;
use super::sections;
use crate::cli::compile::target_for;
use crate::cli::files::{self, Outputs};
use crate::cli::options::{Rewriting, load_rules};
use crate::driver::{Allocator, Options};
use crate::ir::Module;
use crate::rewrite::rules::Purpose;
use crate::support::diagnostic::{Error, Result, Source};
use crate::support::files::failed;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Flags {
    #[command(flatten)]
    rewriting: Rewriting,
    /// A shipped target, or a description's file [default: the one for clang's triple]
    #[arg(long, value_name = "NAME|FILE")]
    target: Option<String>,
    /// The register allocator
    #[arg(long, value_enum, default_value_t)]
    allocator: Allocator,
    /// Keep the IR of each source file in this folder
    #[arg(long, value_name = "DIR")]
    keep_ir: Option<PathBuf>,
}

pub(super) struct Backend {
    flags: Flags,
    options: Options,
}

impl Backend {
    pub fn new(flags: Flags) -> Result<Self> {
        let rules = load_rules(&flags.rewriting.rules, Some(Purpose::Compile))?;
        // A build runs several compilers on one terminal.
        let options = Options {
            allocator: flags.allocator,
            progress: false,
            has_statistics: false,
            ..flags.rewriting.options(Purpose::Compile, rules)?
        };
        Ok(Self { flags, options })
    }

    /// Writes the assembly that `job` would. Returns whether the front end has accepted the source.
    pub fn stand_in(&self, job: &Job, scratch: &Path, is_verbose: bool) -> Result<bool> {
        let output = PathBuf::from(job.values("-o").last().unwrap_or("-".as_ref()));
        let outputs = Outputs::new([&output])?;
        outputs.spare(job.input())?;
        outputs.spare_rules(&self.flags.rewriting.rules)?;
        for flag in job.values("-mllvm") {
            files::tell(format_args!("warning: `-mllvm {}` reaches LLVM's optimizer, and not glair", flag.display()));
        }
        let path = scratch.join("module.ll");
        if !job.stopping_at_ir(&path).run(is_verbose)? {
            return Ok(false);
        }
        let text = std::fs::read(&path).map_err(failed("read", &path))?;
        let kept = self.flags.keep_ir.as_ref().map(|folder| keep(folder, job.input(), &text)).transpose()?;
        let name = kept.map_or_else(|| format!("the IR of {}", job.input().display()), |it| it.display().to_string());

        let compile = || {
            let mut module = Module::parse(&Source::from_bytes(name, text)?)?;
            sections::separate(&mut module, job.has("-ffunction-sections"), job.has("-fdata-sections"));
            let target = target_for(&module, self.flags.target.as_deref())?;
            outputs.spare_target(&target)?;
            module.compile(&target, &self.options)
        };
        let (assembly, stats) = compile().map_err(|error| Error::new(format!("{}: {error}", job.input().display())))?;
        stats.warnings().iter().for_each(|warning| files::tell(format_args!("warning: {warning}")));
        files::write(&output, &assembly).map(|()| true)
    }
}

/// The file is named after the source, with a hash of its whole path to keep namesakes apart.
fn keep(folder: &Path, source: &Path, text: &[u8]) -> Result<PathBuf> {
    let whole = source.canonicalize().unwrap_or_else(|_| source.into());
    let hash: String =
        Sha256::digest(whole.as_os_str().as_encoded_bytes())[..4].iter().map(|it| format!("{it:02x}")).collect();
    let stem = if source.as_os_str() == "-" { "stdin".as_ref() } else { source.file_stem().unwrap_or_default() };
    let path = folder.join(format!("{}-{hash}.ll", stem.display()));
    // A parallel build may compile one source twice at once, so the file is replaced whole.
    let write = || {
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        file.write_all(text)?;
        Ok(file.persist(&path)?)
    };
    write().map_err(failed("write", &path))?;
    Ok(path)
}
