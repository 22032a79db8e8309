//! An experiment's file, as it is written.

use std::num::{NonZeroU64, NonZeroUsize};

use indexmap::IndexMap;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use toml::Spanned;

use crate::rewrite::rules::Purpose;
use crate::support::diagnostic::{Result, Source};

/// A program and its arguments.
pub(super) type Words = Vec<String>;

/// Each should have two names: a subject and its baseline.
pub(super) type Pairs = Vec<Spanned<Vec<Spanned<String>>>>;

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
    pub compare: Pairs,
    #[serde(default)]
    pub compare_targets: Pairs,
    /// The name of each part, and the configuration that adds it to the one before.
    #[serde(default)]
    pub ablation: IndexMap<String, Spanned<String>>,
    pub program: Spanned<Vec<Program>>,
    #[serde(default)]
    pub matrix: Vec<Spanned<Matrix>>,
    #[serde(default)]
    pub peers: IndexMap<String, Spanned<Words>>,
    #[serde(default)]
    pub toolchains: IndexMap<String, Toolchain>,
}

/// The subcommands under test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Job {
    #[default]
    Compile,
    Opt,
    #[serde(rename = "opt+compile")]
    Both,
}

impl Job {
    /// Each takes the output of the one before.
    pub fn commands(self) -> &'static [Purpose] {
        match self {
            Self::Compile => &[Purpose::Compile],
            Self::Opt => &[Purpose::Opt],
            Self::Both => &[Purpose::Opt, Purpose::Compile],
        }
    }

    /// The command whose output is the run's code.
    pub fn last(self) -> Purpose {
        if self == Self::Opt { Purpose::Opt } else { Purpose::Compile }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Program {
    pub modules: Spanned<String>,
    #[serde(default)]
    pub exclude: Vec<String>,
    #[serde(default)]
    pub link: Vec<Spanned<String>>,
    #[serde(default)]
    pub libraries: Vec<Spanned<String>>,
    #[serde(default)]
    pub args: Vec<Spanned<String>>,
    #[serde(default)]
    pub files: Vec<Spanned<String>>,
    pub stdin: Option<Spanned<String>>,
    pub expect: Option<Spanned<String>>,
}

/// Stands for each combination of its axes' values. An axis without values has glair's default.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Matrix {
    pub engine: Vec<Spanned<String>>,
    pub extract: Vec<Spanned<String>>,
    pub budget: Vec<Spanned<toml::Value>>,
    pub rules: RuleSets,
    pub passes: Vec<Spanned<String>>,
    pub flags: IndexMap<String, Words>,
}

/// The values of `--rules` for each name. A plain list stands for sets of one value, which is also their name.
#[derive(Default)]
pub(super) struct RuleSets(pub IndexMap<String, Vec<Spanned<String>>>);

// An untagged enum would lose the spans.
impl<'de> Deserialize<'de> for RuleSets {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for RuleSets {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a list of rule sets, or a table with a list for each name")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self, A::Error> {
        let values = Vec::<Spanned<String>>::deserialize(SeqAccessDeserializer::new(list))?;
        Ok(Self(values.into_iter().map(|value| (value.get_ref().clone(), vec![value])).collect()))
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Self, A::Error> {
        IndexMap::deserialize(MapAccessDeserializer::new(table)).map(Self)
    }
}

/// What differs from the usual tools of a target. An empty command leaves its step out.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Toolchain {
    pub triple: Option<String>,
    pub assemble: Option<Words>,
    pub link: Option<Words>,
    pub emulator: Option<Words>,
}

impl File {
    pub fn parse(source: &Source) -> Result<Self> {
        let file: Self = toml::from_str(&source.text)
            .map_err(|error| source.error(error.span().unwrap_or_default(), error.message().trim_end()))?;
        let mut commands = file.prepare.iter().chain(&file.backend).chain(file.peers.values());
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

    /// The names of the configurations in the ablation and in `compare`.
    pub fn compared(&self) -> impl Iterator<Item = &String> {
        self.ablation.values().chain(self.compare.iter().flat_map(Spanned::get_ref)).map(Spanned::get_ref)
    }
}
