//! Input and output for every subcommand. `-` is standard input or output.

use std::io::{self, Read, Write};
use std::path::Path;

use crate::diagnostic::{Error, Result, Source};
use crate::files::{failed, replace};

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
    let written = if path == Path::new("-") { io::stdout().write_all(text.as_bytes()) } else { replace(path, text) };
    match written {
        // The reader has seen enough, as `head` does.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.map_err(failed("write", path)),
    }
}
