//! The results of an experiment, and the files that hold them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::configuration::spelling;
use super::file::Job;
use super::process::Failure;
use crate::driver::{Engine, Passes};
use crate::rewrite::extract::Method;
use crate::support::diagnostic::{Error, Result, Source};

/// The version of all the result files. It rises when a field goes away or changes its meaning.
pub(super) const FORMAT: u32 = 1;

const MANIFEST: &str = "experiment.json";
const ROWS: &str = "results.jsonl";

pub(crate) struct Results {
    pub(super) manifest: Manifest,
    /// In the order of their runs. A shard has only some.
    pub(super) rows: Vec<Row>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub format: u32,
    pub title: String,
    pub command: Job,
    pub repeats: usize,
    /// A configuration and its baseline.
    pub comparisons: Vec<[String; 2]>,
    /// A target and its baseline.
    #[serde(default)]
    pub target_comparisons: Vec<[String; 2]>,
    /// The first is the start, and each other adds one thing to the one before.
    #[serde(default)]
    pub ablation: Vec<Part>,
    /// In all shards together.
    pub runs: usize,
    /// Of the keys of all runs.
    pub sha256: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Part {
    pub name: String,
    pub configuration: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Row {
    pub format: u32,
    #[serde(flatten)]
    pub subject: Subject,
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// What is known of a run before it starts.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Subject {
    pub run: usize,
    pub program: String,
    pub target: String,
    pub configuration: String,
    /// A peer has none.
    pub settings: Option<Settings>,
    /// The hash of all that the outcome depends on.
    pub key: String,
    pub module_sha256: String,
    pub support_sha256: String,
    pub rules_sha256: Vec<String>,
    pub target_sha256: Option<String>,
    pub tools: BTreeMap<String, Option<String>>,
}

/// A place in the matrix. An axis that means nothing there has no value.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Settings {
    pub engine: String,
    pub extract: Option<String>,
    pub budget: Option<String>,
    pub rules: String,
    pub passes: Option<String>,
    pub flags: String,
}

/// A run that fails has the figures of the steps before.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Outcome {
    pub status: Status,
    /// Where it went wrong.
    pub step: Option<Step>,
    pub message: String,
    /// Whether the program ran and printed what it should.
    pub checked: bool,
    pub size: Option<u64>,
    pub instructions: Option<u64>,
    pub executed: Option<u64>,
    pub cost: Option<f64>,
    pub bound: Option<f64>,
    pub nodes: Option<u64>,
    pub parts: Option<u64>,
    pub optimal_parts: Option<u64>,
    /// For each budget, in how many functions it ran out.
    pub exhausted: BTreeMap<String, usize>,
    /// How often each of the description's instructions was selected.
    #[serde(default)]
    pub selected: BTreeMap<String, u64>,
    /// The same for runs whose times were taken in the same rounds.
    pub timed_with: Option<String>,
    pub compile_seconds: Vec<f64>,
    pub run_seconds: Vec<f64>,
    pub stage_seconds: IndexMap<String, f64>,
    pub functions: BTreeMap<String, Function>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Function {
    pub size: Option<u64>,
    pub instructions: Option<u64>,
    pub cost: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Status {
    #[default]
    Ok,
    /// The worklist engine met a cycle of rules and left it. All else went well.
    Cycle,
    Wrong,
    Crash,
    Timeout,
    Error,
    /// A tool is not installed.
    Unavailable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Step {
    Compile,
    Backend,
    Assemble,
    Link,
    Run,
    Count,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}, {}, {}", self.program, self.target, self.configuration)
    }
}

impl Settings {
    pub const USUAL_BUDGET: &str = "1";
    pub const USUAL_RULES: &str = "standard";

    /// `glair`, and then whatever differs from the default.
    pub fn name(&self) -> String {
        let selector = if self.engine == spelling(&Engine::Worklist) { Method::Munch } else { Method::Ilp };
        let parts = [
            ("", Some(&self.engine), spelling(&Engine::default())),
            ("", self.extract.as_ref(), spelling(&selector)),
            ("rules=", Some(&self.rules), Self::USUAL_RULES.into()),
            ("passes=", self.passes.as_ref(), spelling(&Passes::default())),
            ("", Some(&self.flags), String::new()),
            ("budget=", self.budget.as_ref(), Self::USUAL_BUDGET.into()),
        ];
        let unusual = parts.iter().filter_map(|(axis, value, usual)| {
            value.filter(|value| *value != usual).map(|value| format!(" {axis}{value}"))
        });
        format!("glair{}", unusual.collect::<String>())
    }

    /// The axes that have a value on both sides, and not the same one.
    pub fn differences(&self, other: &Self) -> Vec<&'static str> {
        let values = |it: &Self| {
            let Self { engine, extract, budget, rules, passes, flags } = it.clone();
            [Some(engine), extract, budget, Some(rules), passes, Some(flags)]
        };
        let axes = ["engine", "extract", "budget", "rules", "passes", "flags"].into_iter();
        let axes = axes.zip(values(self).into_iter().zip(values(other)));
        axes.filter(|(_, values)| matches!(values, (Some(own), Some(other)) if own != other)).map(|it| it.0).collect()
    }
}

impl Outcome {
    pub fn fail(&mut self, step: Step, Failure { status, message }: Failure) {
        (self.status, self.step, self.message) = (status, Some(step), message);
    }

    pub fn function(&mut self, name: String) -> &mut Function {
        self.functions.entry(name).or_default()
    }

    /// Whether its figures count in comparisons.
    pub fn is_sound(&self) -> bool {
        matches!(self.status, Status::Ok | Status::Cycle)
    }
}

pub(super) fn median(samples: &[f64]) -> Option<f64> {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    Some(sorted.get(sorted.len() / 2)?.midpoint(sorted[(sorted.len() - 1) / 2]))
}

impl Results {
    pub(super) fn read(folder: &Path) -> Result<Self> {
        let source = Source::read(folder.join(MANIFEST))?;
        let manifest: Manifest = versioned(&source.text, &source.name)?;
        let source = Source::read(folder.join(ROWS))?;
        let row = |(line, number): (&str, usize)| {
            let place = format!("{}:{number}", source.name);
            let row: Row = versioned(line, &place)?;
            let is_ours = row.subject.run < manifest.runs && row.subject.key.bytes().all(|it| it.is_ascii_hexdigit());
            if is_ours { Ok(row) } else { Err(Error::new(format!("{place}: this is no run of the experiment"))) }
        };
        let rows = source.text.lines().zip(1..).map(row).collect::<Result<_>>()?;
        Ok(Self { manifest, rows })
    }

    /// A run that several parts have is taken from the first.
    pub(super) fn merged(parts: &[(&Path, Self)]) -> Result<Self> {
        let (first, Self { manifest, .. }) = parts.first().ok_or_else(|| Error::new("there is nothing to merge"))?;
        let mut rows = BTreeMap::new();
        for (folder, part) in parts.iter().rev() {
            if part.manifest != *manifest {
                let (first, folder) = (first.display(), folder.display());
                return Err(Error::new(format!("{first} and {folder} differ in their experiment, inputs or tools")));
            }
            rows.extend(part.rows.iter().map(|row| (row.subject.run, row)));
        }
        if rows.len() < manifest.runs {
            return Err(Error::new(format!("a shard is missing: these have {} of {} runs", rows.len(), manifest.runs)));
        }
        Ok(Self { manifest: manifest.clone(), rows: rows.into_values().cloned().collect() })
    }

    /// How many runs ended in each way, such as `10 ok, 1 crash`.
    pub fn tally(&self) -> String {
        let mut counts = BTreeMap::<_, usize>::new();
        self.rows.iter().for_each(|row| *counts.entry(row.outcome.status).or_default() += 1);
        let counts: Vec<_> = counts.iter().map(|(status, count)| format!("{count} {status}")).collect();
        if counts.is_empty() { "no runs".into() } else { counts.join(", ") }
    }

    /// The name and the text of each file.
    pub(super) fn files(&self) -> [(String, String); 5] {
        let json = |row| serde_json::to_string(row).expect("a row is plain data") + "\n";
        let manifest = serde_json::to_string_pretty(&self.manifest).expect("a manifest is plain data");
        [
            ("results.csv".into(), super::sheets::runs(&self.rows)),
            ("functions.csv".into(), super::sheets::functions(&self.rows)),
            ("selected.csv".into(), super::sheets::selected(&self.rows)),
            (MANIFEST.into(), manifest + "\n"),
            (ROWS.into(), self.rows.iter().map(json).collect()),
        ]
    }
}

fn versioned<T: DeserializeOwned>(json: &str, place: &str) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let complain = |error: serde_json::Error| Error::new(format!("{place}: {error}"));
    match serde_json::from_str::<Versioned>(json).map_err(complain)?.format {
        FORMAT => serde_json::from_str(json).map_err(complain),
        other => Err(Error::new(format!("{place}: this has format {other}, and glair reads format {FORMAT}"))),
    }
}
