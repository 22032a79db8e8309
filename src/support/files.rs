//! Writing outputs, all of them or none, and messages.
//!
//! A file is written in place, so it keeps its mode, its owner and its links.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::support::diagnostic::{Error, Result};

/// As many symbolic links as Linux follows in one path.
const MOST_LINKS: usize = 40;

/// Makes the error for a failure to `read` or `write`.
pub(crate) fn failed(verb: &str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::new(format!("cannot {verb} {}: {error}", path.display()))
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub(crate) fn tell(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// Where the path of an output leads.
#[derive(PartialEq)]
pub(crate) enum Destination {
    /// One that this process has open, such as `-` or `/dev/stdout`. To open its file anew would lose the position.
    Descriptor(RawFd),
    /// A device, a pipe, or another process's descriptor.
    Stream(PathBuf),
    /// A regular file, which need not exist yet. The path has no links left in it.
    File(PathBuf),
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Self> {
        if path.as_os_str() == "-" {
            return Ok(Self::Descriptor(libc::STDOUT_FILENO));
        }
        let mut path = std::path::absolute(path)?;
        for _ in 0..MOST_LINKS {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { break };
            let folder = folder.canonicalize()?;
            match fs::read_link(&path) {
                Ok(_) if folder.starts_with("/proc") && folder.ends_with("fd") => {
                    let is_ours = folder.starts_with(Path::new("/proc/self").canonicalize()?);
                    let number = name.to_str().and_then(|name| name.parse().ok()).filter(|_| is_ours);
                    return Ok(number.map_or(Self::Stream(path), Self::Descriptor));
                }
                Ok(next) => path = folder.join(next),
                Err(_) if path.metadata().is_ok_and(|it| !it.is_file()) => break,
                Err(_) if path.as_os_str().as_encoded_bytes().ends_with(b"/") => break,
                Err(_) => return Ok(Self::File(folder.join(name))),
            }
        }
        // If it is no stream either, opening it says why.
        Ok(Self::Stream(path))
    }

    /// The device and the inode of what it holds, if it exists. A terminal and `/dev/null` hold nothing.
    pub fn identity(&self) -> Option<(u64, u64)> {
        let metadata = match self {
            Self::Descriptor(number) => duplicate(*number).and_then(|file| file.metadata()),
            Self::Stream(path) | Self::File(path) => path.metadata(),
        };
        metadata.ok().filter(|it| !it.file_type().is_char_device()).map(|it| (it.dev(), it.ino()))
    }
}

fn duplicate(number: RawFd) -> io::Result<File> {
    // SAFETY: it is a standard stream, or `/proc` has listed it as open, and glair closes none that it inherits.
    unsafe { BorrowedFd::borrow_raw(number) }.try_clone_to_owned().map(File::from)
}

/// Writes each text to its path. If a path cannot be opened or has no room, every file is left as it was.
pub(crate) fn write_all(outputs: &[(&Path, &str)]) -> Result<()> {
    let (mut reserved, mut streams) = (Vec::new(), Vec::new());
    for &(path, text) in outputs {
        match Destination::of(path).map_err(failed("write", path))? {
            Destination::File(file) => {
                reserved.push((path, Reservation::new(file, text.as_bytes()).map_err(failed("write", path))?));
            }
            stream => streams.push((path, stream, text)),
        }
    }
    for (path, stream, text) in streams {
        let opened = match stream {
            Destination::Descriptor(number) => duplicate(number),
            _ => File::options().append(true).open(path),
        };
        match opened.and_then(|mut stream| stream.write_all(text.as_bytes())) {
            // The reader has seen enough, as `head` does.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            written => written.map_err(failed("write", path))?,
        }
    }
    reserved.into_iter().try_for_each(|(path, reservation)| reservation.fill().map_err(failed("write", path)))
}

/// A file that has grown to hold its new text, and still has its old one. Dropping this takes the growth back.
struct Reservation<'a> {
    path: PathBuf,
    file: File,
    text: &'a [u8],
    /// Nothing if the file is new.
    old_length: Option<u64>,
    is_filled: bool,
}

impl<'a> Reservation<'a> {
    fn new(path: PathBuf, text: &'a [u8]) -> io::Result<Self> {
        let old_length = path.metadata().ok().map(|metadata| metadata.len());
        let file = File::options().write(true).create(true).truncate(false).open(&path)?;
        let reservation = Self { path, file, text, old_length, is_filled: false };
        // One byte more at the old end also finds a limit on sizes that the file is past already.
        let start = reservation.kept();
        let growth = if start < text.len() { &text[start..] } else { b"\n" };
        reservation.file.write_all_at(growth, old_length.unwrap_or(0))?;
        Ok(reservation)
    }

    /// How much of the text goes where the old one is.
    fn kept(&self) -> usize {
        self.old_length.unwrap_or(0).min(self.text.len() as u64) as usize
    }

    fn fill(mut self) -> io::Result<()> {
        self.file.write_all_at(&self.text[..self.kept()], 0)?;
        self.file.set_len(self.text.len() as u64)?;
        self.is_filled = true;
        Ok(())
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        // The error that has brought us here is the one to report.
        let _ = match self.old_length {
            _ if self.is_filled => Ok(()),
            Some(length) => self.file.set_len(length),
            None => fs::remove_file(&self.path),
        };
    }
}
