//! Finds the files of an experiment's programs, after the command that makes them has run.

use std::fs::TryLockError;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use indexmap::IndexMap;
use toml::Spanned;

use super::children::{Child, may_go_on};
use super::file::{self, Words};
use super::process::wait;
use super::tools::{hash_file, sha256};
use crate::support::diagnostic::{Error, Result, Source};
use crate::support::files::failed;

/// Paths are relative to the experiment's folder.
pub(super) struct Program {
    pub module: String,
    /// Objects and C files to link with.
    pub link: Words,
    /// What it has to print. Without that it is compiled, but not run.
    pub expect: Option<Vec<u8>>,
    pub module_sha256: String,
    /// Of the files to link with and the expected output.
    pub support_sha256: String,
}

pub(super) struct Corpus<'a> {
    pub source: &'a Source,
    pub folder: &'a Path,
    pub target: &'a str,
    pub triple: &'a str,
    /// The names of the programs that are wanted, unless all are.
    pub only: &'a [String],
}

impl Corpus<'_> {
    pub fn expand(&self, text: &str) -> String {
        text.replace("{target}", self.target).replace("{triple}", self.triple)
    }

    pub fn prepare(&self, command: &Spanned<Words>) -> Result<()> {
        let words: Words = command.get_ref().iter().map(|word| self.expand(word)).collect();
        // Shards that start at once take turns. Where the file system has no locks, they have to be prepared first.
        let turn = std::fs::File::open(self.folder);
        while turn.as_ref().is_ok_and(|folder| matches!(folder.try_lock(), Err(TryLockError::WouldBlock))) {
            may_go_on()?;
            std::thread::sleep(Duration::from_millis(50));
        }
        let mut process = Command::new(&words[0]);
        process.args(&words[1..]).current_dir(self.folder).stdin(Stdio::null()).stdout(std::io::stderr());
        match Child::spawn(&mut process).and_then(|child| wait(child, |_| false)) {
            Ok(Some((status, _))) if !status.success() => {
                Err(self.source.error(command.span(), format!("this failed with {status}")))
            }
            Ok(_) => Ok(()),
            Err(error) => Err(self.source.error(command.span(), format!("cannot run this: {error}"))),
        }
    }

    /// The programs by name, which is that of the module's file without its extension.
    pub fn programs(&self, entries: &[file::Program]) -> Result<IndexMap<String, Program>> {
        let mut programs = IndexMap::new();
        for entry in entries {
            for module in self.modules(&entry.modules)? {
                let name = module.file_stem().unwrap_or_default().to_string_lossy().into_owned();
                if entry.exclude.contains(&name) || !(self.only.is_empty() || self.only.contains(&name)) {
                    continue;
                }
                let program = self.program(entry, &name, &module)?;
                if let Some(Program { module: first, .. }) = programs.insert(name.clone(), program) {
                    let message = format!("{first} and {} would both be called `{name}`", module.display());
                    return Err(self.source.error(entry.modules.span(), message));
                }
            }
        }
        if programs.is_empty() {
            return Err(Error::new("`--only` and `exclude` leave no program"));
        }
        Ok(programs)
    }

    fn modules(&self, written: &Spanned<String>) -> Result<Vec<PathBuf>> {
        let complain = |message: String| self.source.error(written.span(), message);
        let pattern = self.expand(written.get_ref());
        let whole = Path::new(&glob::Pattern::escape(&self.folder.to_string_lossy())).join(&pattern);
        let found = glob::glob(&whole.to_string_lossy()).map_err(|error| complain(error.msg.into()))?;
        let found = found.collect::<Result<Vec<_>, _>>().map_err(|error| complain(error.to_string()))?;
        let relative = |path: &PathBuf| path.strip_prefix(self.folder).unwrap_or(path).to_owned();
        let files: Vec<_> = found.iter().filter(|path| path.is_file()).map(relative).collect();
        if files.is_empty() {
            return Err(complain(format!("no file matches {pattern}, starting from the experiment's folder")));
        }
        Ok(files)
    }

    fn program(&self, entry: &file::Program, name: &str, module: &Path) -> Result<Program> {
        let read = |written: &Spanned<String>| {
            let path = self.expand(written.get_ref()).replace("{name}", name);
            let bytes = std::fs::read(self.folder.join(&path)).map_err(failed("read", Path::new(&path)));
            Ok::<_, Error>((bytes.map_err(|error| self.source.error(written.span(), error.to_string()))?, path))
        };
        let (linked, link): (Vec<_>, Words) = entry.link.iter().map(read).collect::<Result<_>>()?;
        let expect = match &entry.expect {
            Some(written) => Some(read(written)?.0),
            None => std::fs::read(self.folder.join(module.with_extension("out"))).ok(),
        };
        let operand =
            |path: &Path| Path::new(if path.to_string_lossy().starts_with('-') { "." } else { "" }).join(path);
        Ok(Program {
            module: operand(module).to_string_lossy().into_owned(),
            module_sha256: hash_file(&self.folder.join(module))?,
            support_sha256: sha256(linked.iter().chain(&expect).map(sha256).collect::<String>()),
            link,
            expect,
        })
    }
}
