//! Input and output for every subcommand. `-` is standard input or output.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::rewrite::rules::rule_files;
use crate::support::diagnostic::{Error, Result, Source};
use crate::support::files::{Destination, failed};
pub(super) use crate::support::files::{tell, write_all};
use crate::target::Target;

pub(super) fn read(path: &Path) -> Result<Source> {
    if path != Path::new("-") {
        return Source::read(path);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(|error| Error::new(format!("cannot read standard input: {error}")))?;
    Source::from_bytes("<stdin>", bytes)
}

/// Writes all of `text`, or leaves the file as it was.
pub(super) fn write(path: &Path, text: &str) -> Result<()> {
    write_all(&[(path, text)])
}

pub(super) fn is_stdout(path: &Path) -> bool {
    Destination::of(path).is_ok_and(|it| it == Destination::Descriptor(libc::STDOUT_FILENO))
}

/// The outputs of a command, which are known to differ from each other.
pub(super) struct Outputs<'a>(Vec<(&'a Path, Destination)>);

impl<'a> Outputs<'a> {
    pub fn new(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        let mut outputs = Vec::<(&Path, Destination)>::new();
        for path in paths {
            let destination = Destination::of(path).map_err(failed("write", path))?;
            if let Some((other, _)) = outputs.iter().find(|(_, other)| collide(other, &destination)) {
                return Err(Error::new(format!("the outputs {} and {} are the same file", show(other), show(path))));
            }
            outputs.push((path, destination));
        }
        Ok(Self(outputs))
    }

    /// Refuses to overwrite this input.
    pub fn spare(&self, input: &Path) -> Result<()> {
        let identity = match input.as_os_str() == "-" {
            true => Destination::Descriptor(libc::STDIN_FILENO).identity(),
            false => Destination::Stream(input.into()).identity(),
        };
        let is_input = |it: &Destination| matches!(it, Destination::File(_)) && it.identity() == identity;
        match self.0.iter().find(|(_, output)| identity.is_some() && is_input(output)) {
            Some((path, _)) => Err(Error::new(format!("the output {} would overwrite an input", path.display()))),
            None => Ok(()),
        }
    }

    /// Likewise for the files that the values of `--rules` name.
    pub fn spare_rules(&self, paths: &[PathBuf]) -> Result<()> {
        // `standard` and `none` are words, even where a file has that name.
        let mut paths = paths.iter().filter(|path| path.as_os_str() != "standard" && path.as_os_str() != "none");
        paths.try_for_each(|path| rule_files(path)?.iter().try_for_each(|file| self.spare(file)))
    }

    /// Likewise for a description and those that it extends.
    pub fn spare_target(&self, target: &Target) -> Result<()> {
        target.sources.iter().try_for_each(|source| self.spare(Path::new(&source.name)))
    }
}

fn collide(one: &Destination, other: &Destination) -> bool {
    match (one, other) {
        // It takes `2>&1` or the like to join two descriptors, and then their texts follow each other.
        (Destination::Descriptor(one), Destination::Descriptor(other)) => one == other,
        (Destination::File(one), Destination::File(other)) if one == other => true,
        _ => one.identity().is_some_and(|identity| other.identity() == Some(identity)),
    }
}

fn show(path: &Path) -> String {
    if path.as_os_str() == "-" { "- (standard output)".into() } else { path.display().to_string() }
}
