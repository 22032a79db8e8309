//! The file in which `rules check` and `targets check` remember their proofs.

use std::path::PathBuf;

use super::files;
use crate::support::diagnostic::{Error, Result, Source};
use crate::verify::smt::Ledger;

#[derive(clap::Args)]
pub(super) struct Cache {
    /// The file that remembers what has been proved [default: glair/proofs in the user's cache folder]
    #[arg(long, value_name = "FILE")]
    cache: Option<PathBuf>,
    /// Prove everything anew, and remember nothing
    #[arg(long, conflicts_with = "cache")]
    no_cache: bool,
}

impl Cache {
    fn path(&self) -> Option<PathBuf> {
        let usual = || {
            let home = || Some(std::env::home_dir()?.join(".cache"));
            let folder =
                std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute()).or_else(home)?;
            Some(folder.join("glair/proofs")).filter(|_| !self.no_cache)
        };
        self.cache.clone().or_else(usual)
    }

    /// Gives `prove` what is known, and a ledger for what it finds. A file of the user's choice is for this one
    /// check, so it forgets all else unless the check `is_partial`.
    pub fn with<T>(&self, is_partial: bool, prove: impl FnOnce(&Ledger, &mut Ledger) -> Result<T>) -> Result<T> {
        let path = self.path();
        let stored = path.as_deref().filter(|path| path.exists()).map(Source::read).transpose()?;
        let parse = |stored: Source| {
            Ledger::parse(&stored.text)
                .ok_or_else(|| Error::new(format!("{} is no cache of proofs, so it is left alone", stored.name)))
        };
        let known = stored.map(parse).transpose()?.unwrap_or_default();
        let mut ledger = if self.cache.is_some() && !is_partial { Ledger::default() } else { known.clone() };
        let outcome = prove(&known, &mut ledger)?;
        if let Some(path) = path.filter(|_| ledger != known) {
            let folder = path.parent().filter(|_| self.cache.is_none()).map_or(Ok(()), std::fs::create_dir_all);
            let written =
                folder.map_err(|error| Error::new(format!("cannot make a folder for {}: {error}", path.display())));
            match written.and_then(|()| files::write(&path, &ledger.text())) {
                Err(error) if self.cache.is_none() => {
                    files::tell(format_args!("warning: the proofs are not remembered: {error}\n"))
                }
                other => other?,
            }
        }
        Ok(outcome)
    }
}
