//! An experiment's output folder. `runs/` has the outcome and the code of each run that has ended, under its key.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::results::{FORMAT, Outcome, Row, Subject};
use super::tools::{hash_file, sha256};
use crate::support::diagnostic::{Error, Result};
use crate::support::files::{self, failed};

/// Marks a folder as ours, is locked while it is in use, and lists the [`Published`] files.
const LOCK: &str = ".glair-experiment";

const SCRATCH: &str = "runs/scratch";

/// Starts the name of each folder that we make in there.
const SCRATCH_PREFIX: &str = ".tmp";

/// The name of each file of the last report and its results, with the hash of what was written.
type Published = BTreeMap<String, String>;

pub(super) struct Folder {
    pub path: PathBuf,
    _lock: File,
}

impl Folder {
    pub fn open(given: &Path) -> Result<Self> {
        let path = fs::create_dir_all(given).and_then(|()| given.canonicalize()).map_err(failed("write", given))?;
        let is_visible = |entry: fs::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        if !path.join(LOCK).exists() && path.read_dir().is_ok_and(|entries| entries.flatten().any(is_visible)) {
            return Err(Error::new(format!("{} has other files in it: name a new or empty folder", given.display())));
        }
        let lock = File::options().append(true).create(true).open(path.join(LOCK)).map_err(failed("write", given))?;
        // Any other error means that the file system has no locks, as on some clusters.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::new(format!("another experiment is writing to {}", given.display())));
        }
        let scratch = fs::create_dir_all(path.join(SCRATCH)).and_then(|()| path.join(SCRATCH).read_dir());
        for entry in scratch.map_err(failed("write", given))?.flatten() {
            if entry.file_name().to_string_lossy().starts_with(SCRATCH_PREFIX) {
                // What a killed experiment left behind only takes up room.
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        Ok(Self { path, _lock: lock })
    }

    pub fn scratch(&self) -> Result<TempDir> {
        TempDir::with_prefix_in(SCRATCH_PREFIX, self.path.join(SCRATCH)).map_err(failed("write", &self.path))
    }

    pub fn outcome(&self, key: &str) -> Option<Outcome> {
        let outcome = serde_json::from_slice(&fs::read(entry(&self.path, key, "json")).ok()?).ok();
        outcome.filter(|_| entry(&self.path, key, "txt").exists())
    }

    pub fn row(&self, subject: &Subject) -> Result<Row> {
        let outcome = self.outcome(&subject.key);
        let outcome = outcome.ok_or_else(|| Error::new(format!("{} has lost {subject}", self.path.display())))?;
        Ok(Row { format: FORMAT, subject: subject.clone(), outcome })
    }

    pub fn keep(&self, key: &str, outcome: &Outcome, code: &str) -> Result<()> {
        write(&entry(&self.path, key, "txt"), code)?;
        write(&entry(&self.path, key, "json"), &serde_json::to_string(outcome).expect("an outcome is plain data"))
    }

    /// Writes these files, and removes those of the last report that are left over and that nobody has edited.
    pub fn publish(&self, files: &[(String, String)]) -> Result<()> {
        let list = self.path.join(LOCK);
        let old: Option<Published> = serde_json::from_slice(&fs::read(&list).map_err(failed("read", &list))?).ok();
        let new: Published = files.iter().map(|(name, text)| (name.clone(), sha256(text))).collect();
        let is_foreign =
            |name: &&String| old.as_ref().is_some_and(|old| !old.contains_key(*name)) && self.path.join(name).exists();
        if let Some(name) = new.keys().find(is_foreign) {
            let path = self.path.join(name);
            return Err(Error::new(format!("the report would overwrite {}: move that away", path.display())));
        }
        for (name, hash) in old.iter().flatten().filter(|(name, _)| !new.contains_key(*name)) {
            let (path, is_inside) = (self.path.join(name), !name.starts_with('/') && !name.contains("../"));
            if is_inside && hash_file(&path).is_ok_and(|now| now == *hash) {
                fs::remove_file(&path).map_err(failed("remove", &path))?;
            }
        }
        write(&list, &serde_json::to_string_pretty(&new).expect("names and hashes are plain data"))?;
        for path in ["plots", "tables"].map(|name| self.path.join(name)) {
            fs::create_dir_all(&path).map_err(failed("write", &path))?;
        }
        files.iter().try_for_each(|(name, text)| write(&self.path.join(name), text))
    }
}

/// The assembly or IR of a run.
pub(super) fn code(folder: &Path, key: &str) -> Result<String> {
    let path = entry(folder, key, "txt");
    fs::read_to_string(&path).map_err(failed("read", &path))
}

fn entry(folder: &Path, key: &str, extension: &str) -> PathBuf {
    folder.join(format!("runs/{key}.{extension}"))
}

fn write(path: &Path, text: &str) -> Result<()> {
    files::write_all(&[(path, text)])
}
