//! An experiment's file, as it is written.

use std::num::{NonZeroU64, NonZeroUsize};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::support::diagnostic::{Result, Source};

/// A program and its arguments.
pub(super) type Words = Vec<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    pub title: Option<String>,
    #[serde(default)]
    pub command: Job,
    pub targets: Option<Spanned<Vec<Spanned<String>>>>,
    pub timeout: Option<NonZeroU64>,
    pub repeats: Option<NonZeroUsize>,
    pub executed: Option<bool>,
    pub prepare: Option<Spanned<Words>>,
    pub backend: Option<Spanned<Words>>,
    #[serde(default)]
    pub compare: Vec<Spanned<Vec<Spanned<String>>>>,
    pub program: Spanned<Vec<Program>>,
    #[serde(default)]
    pub matrix: Vec<Spanned<Matrix>>,
    #[serde(default)]
    pub peers: IndexMap<String, Spanned<Words>>,
    #[serde(default)]
    pub toolchains: IndexMap<String, Toolchain>,
}

/// The subcommand under test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Job {
    #[default]
    Compile,
    Opt,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Program {
    pub modules: Spanned<String>,
    #[serde(default)]
    pub exclude: Vec<String>,
    #[serde(default)]
    pub link: Vec<Spanned<String>>,
    pub expect: Option<Spanned<String>>,
}

/// Stands for each combination of its axes' values. An axis without values has glair's default.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Matrix {
    pub engine: Vec<Spanned<String>>,
    pub extract: Vec<Spanned<String>>,
    pub budget: Vec<Spanned<toml::Value>>,
    pub rules: IndexMap<String, Vec<Spanned<String>>>,
    pub flags: IndexMap<String, Words>,
}

/// What differs from the usual tools of a target.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Toolchain {
    pub triple: Option<String>,
    pub assemble: Option<Spanned<Words>>,
    pub link: Option<Spanned<Words>>,
    pub emulator: Option<Words>,
}

impl File {
    pub fn parse(source: &Source) -> Result<Self> {
        let file: Self = toml::from_str(&source.text)
            .map_err(|error| source.error(error.span().unwrap_or_default(), error.message().trim_end()))?;
        let toolchains = file.toolchains.values().flat_map(|tools| tools.assemble.iter().chain(&tools.link));
        let mut commands = file.prepare.iter().chain(&file.backend).chain(file.peers.values()).chain(toolchains);
        if let Some(empty) = commands.find(|words| words.get_ref().is_empty()) {
            return Err(source.error(empty.span(), "a command needs at least the name of a program"));
        }
        if let Some(backend) = file.backend.as_ref().filter(|_| file.command != Job::Opt) {
            return Err(source.error(backend.span(), "only an experiment with `command = \"opt\"` has a back end"));
        }
        if let Some(targets) = file.targets.as_ref().filter(|targets| targets.get_ref().is_empty()) {
            return Err(source.error(targets.span(), "name a target, or leave `targets` out for the host"));
        }
        if file.program.get_ref().is_empty() {
            return Err(source.error(file.program.span(), "an experiment needs a program"));
        }
        Ok(file)
    }
}
