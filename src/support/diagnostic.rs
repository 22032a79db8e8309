//! Input files, and the errors that point into them.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// A range of bytes in a [`Source`].
pub(crate) type Span = Range<usize>;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A text that glair reads, with the name that messages give it.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
}

impl Source {
    /// Wraps a text that is already in memory.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Self { name: name.into(), text }
    }

    /// Reads a UTF-8 file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let bytes = std::fs::read(path).map_err(|error| Error::new(format!("cannot read {name}: {error}")))?;
        Self::from_bytes(name, bytes)
    }

    /// Wraps the bytes of a UTF-8 text.
    pub fn from_bytes(name: impl Into<String>, bytes: Vec<u8>) -> Result<Self> {
        let name = name.into();
        // The magic numbers of bare and of wrapped bitcode.
        if bytes.starts_with(b"BC\xC0\xDE") || bytes.starts_with(b"\xDE\xC0\x17\x0B") {
            return Err(Error::new(format!("{name} is LLVM bitcode, and glair reads text: convert it with llvm-dis")));
        }
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Self::new(name, text)),
            Err(error) => {
                let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
                Err(Error::new(format!("{name}:{line}: this is not UTF-8 text; save the file as UTF-8")))
            }
        }
    }

    /// An error that names the file, line and column of `span`, and shows the line.
    pub(crate) fn error(&self, span: Span, message: impl AsRef<str>) -> Error {
        let span = span.start.min(self.text.len())..span.end.min(self.text.len());
        let snippet = Snippet::source(&self.text).path(&self.name).annotation(AnnotationKind::Primary.span(span));
        let report = Renderer::plain().render(&[Level::ERROR.primary_title(message.as_ref()).element(snippet)]);
        Error::new(report.strip_prefix("error: ").unwrap_or(&report))
    }
}

/// What went wrong, as a message for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
