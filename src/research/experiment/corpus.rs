//! Finds the files of an experiment's programs, after the command that makes them has run.

use std::fs::TryLockError;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use indexmap::IndexMap;
use toml::Spanned;

use super::children::{Child, may_go_on};
use super::file::{self, Words};
use super::process::wait;
use super::tools::{hash_file, sha256, words};
use crate::support::diagnostic::{Error, Result, Source};
use crate::support::files::failed;

/// What every program is called in the folder that it runs in.
pub(super) const EXECUTABLE: &str = "program";

pub(super) struct Program {
    /// From the experiment's folder.
    pub module: String,
    /// The linker's words for the files and libraries to link with.
    pub link: Words,
    pub args: Words,
    /// What is copied to the folder that it runs in, by the name that it gets there.
    pub files: IndexMap<PathBuf, PathBuf>,
    pub stdin: Option<PathBuf>,
    /// What it has to print. Without that it is compiled, but not run.
    pub expect: Option<Vec<u8>>,
    pub module_sha256: String,
    /// Of all that it is linked with, is given and has to print.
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
        let expand = |written: &Spanned<String>| self.expand(written.get_ref()).replace("{name}", name);
        let read = |written: &Spanned<String>| {
            let path = expand(written);
            let bytes = std::fs::read(self.folder.join(&path)).map_err(failed("read", Path::new(&path)));
            bytes.map_err(|error| self.source.error(written.span(), error.to_string()))
        };
        let expect = match &entry.expect {
            Some(written) => Some(read(written)?),
            None => std::fs::read(self.folder.join(module.with_extension("out"))).ok(),
        };
        let for_running = entry.args.iter().chain(&entry.files).chain(&entry.stdin).chain(&entry.libraries).next();
        if let Some(written) = for_running.filter(|_| expect.is_none()) {
            let complaint = format!("this is of no use, since `{name}` has no expected output and so is not run");
            return Err(self.source.error(written.span(), complaint));
        }

        let mut link: Words = entry.link.iter().flat_map(|written| self.link_words(&expand(written))).collect();
        link.extend(entry.libraries.iter().map(|library| format!("-l{}", expand(library))));

        let mut files = IndexMap::new();
        let mut bring = |written: &Spanned<String>| {
            let (place, original) = (place_of_copy(&expand(written)), self.folder.join(expand(written)));
            if Path::new(".").join(&place) == Path::new(".").join(EXECUTABLE)
                || *files.entry(place.clone()).or_insert(original.clone()) != original
            {
                let complaint = format!("the program's folder has another file called {}", place.display());
                return Err(self.source.error(written.span(), complaint));
            }
            Ok(place.to_string_lossy().into_owned())
        };
        let is_file =
            |word: &Spanned<String>| !expand(word).starts_with('/') && self.folder.join(expand(word)).is_file();
        let argument = |word| if is_file(word) { bring(word) } else { Ok(expand(word)) };
        let args: Words = entry.args.iter().map(argument).collect::<Result<_>>()?;
        entry.files.iter().try_for_each(|written| bring(written).map(drop))?;

        let named = entry.args.iter().filter(|word| is_file(word));
        let inputs = entry.link.iter().chain(named).chain(&entry.files).chain(&entry.stdin);
        let hashes = inputs.map(|written| read(written).map(sha256)).collect::<Result<Words>>()?;
        let (libraries, places): (Words, Vec<_>) =
            (entry.libraries.iter().map(expand).collect(), files.keys().collect());
        let support = (hashes, libraries, &args, places, expect.as_ref().map(sha256));
        Ok(Program {
            module: operand(&module.to_string_lossy()),
            module_sha256: hash_file(&self.folder.join(module))?,
            support_sha256: sha256(serde_json::to_string(&support).expect("these come from UTF-8 text")),
            stdin: entry.stdin.as_ref().map(|written| self.folder.join(expand(written))),
            link,
            args,
            files,
            expect,
        })
    }

    /// The program runs in another folder, and has to find a shared library from there.
    fn link_words(&self, path: &str) -> Words {
        let whole = self.folder.join(path);
        if !whole.file_name().unwrap_or_default().to_string_lossy().split('.').skip(1).any(|part| part == "so") {
            return vec![operand(path)];
        }
        let folder = whole.with_file_name("");
        words([&whole.to_string_lossy(), "-Xlinker", "-rpath", "-Xlinker", &folder.to_string_lossy()])
    }
}

/// A path that no command takes for a flag.
fn operand(path: &str) -> String {
    if path.starts_with('-') { format!("./{path}") } else { path.into() }
}

/// A file below the experiment's folder keeps its path, and any other its name.
fn place_of_copy(path: &str) -> PathBuf {
    let path = Path::new(path);
    let is_below = path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    if is_below { path.into() } else { path.file_name().unwrap_or_default().into() }
}
