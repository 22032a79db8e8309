//! The runs that an experiment's file asks for, each with the hash of all that it depends on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use toml::Spanned;

use super::corpus::{Corpus, Program};
use super::file::{File, Job, Words};
use super::matrix::{Configuration, configurations};
use super::results::{FORMAT, Manifest, Subject};
use super::tools::{self, Toolchain, Versions, hash_file, sha256};
use crate::support::diagnostic::{Error, Result, Source};
use crate::support::files::failed;
use crate::target::Target;

const USUAL_TIMEOUT: u64 = 300;

pub(crate) struct Plan {
    pub(super) manifest: Manifest,
    /// Where the file is, and where compilers run.
    pub(super) folder: PathBuf,
    pub(super) glair: String,
    pub(super) timeout: Duration,
    /// The runs of one program for one target stay in one shard, so that times are compared on one machine.
    groups: Vec<Vec<Run>>,
}

pub(super) struct Run {
    pub subject: Subject,
    pub program: Arc<Program>,
    pub steps: Arc<Steps>,
}

/// What is done to each program under one configuration for one target.
#[derive(serde::Serialize)]
pub(super) struct Steps {
    /// As `--target` takes it.
    pub target: String,
    /// glair's flags, or a peer's whole command.
    pub words: Words,
    /// What compiles optimized IR, if not glair.
    pub backend: Option<Words>,
    pub toolchain: Toolchain,
    pub counts_executed: bool,
}

/// One of several parts of an experiment, counted from 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shard {
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        let shard = numbers.map(|(number, count)| Self { number, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or_else(|| Error::new("expected I/N, with I from 1 to N"))
    }
}

impl Plan {
    /// Reads an experiment's file, and runs its `prepare` command. If `only` has names, other programs are left out.
    pub fn read(path: &Path, only: &[String]) -> Result<Self> {
        let source = Source::read(path)?;
        let file = File::parse(&source)?;
        let folder = std::path::absolute(path).map_err(failed("read", path))?.with_file_name("");
        let configurations = configurations(&file, &source, &folder)?;
        let glair = tools::glair()?;
        let manifest = Manifest {
            format: FORMAT,
            title: file.title.clone().unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into()),
            command: file.command,
            repeats: file.repeats.map_or(1, Into::into),
            comparisons: comparisons(&file, &configurations, &source)?,
            runs: 0,
            sha256: String::new(),
        };
        let mut planner = Planner {
            glair_version: format!("{} sha256 {}", env!("CARGO_PKG_VERSION"), hash_file(&glair)?),
            plan: Self {
                manifest,
                folder,
                glair: glair.to_string_lossy().into_owned(),
                timeout: Duration::from_secs(file.timeout.map_or(USUAL_TIMEOUT, Into::into)),
                groups: Vec::new(),
            },
            file: &file,
            source: &source,
            only,
            configurations,
            versions: Versions::default(),
        };
        for (written, target, hash) in planner.targets()?.into_values() {
            planner.add_target(&written, &target, hash)?;
        }
        let mut plan = planner.plan;
        plan.manifest.sha256 = sha256(plan.groups.iter().flatten().map(|run| &*run.subject.key).collect::<String>());
        Ok(plan)
    }

    pub(super) fn runs(&self, shard: Shard) -> impl Iterator<Item = &Run> {
        self.groups.iter().skip(shard.number - 1).step_by(shard.count).flatten()
    }

    /// A line for each run.
    pub fn list(&self, shard: Shard) -> String {
        self.runs(shard).map(|run| format!("{} {}\n", run.subject.key, run.subject)).collect()
    }
}

/// The pairs that the file names, or else each configuration against the first.
fn comparisons(file: &File, known: &IndexMap<String, Configuration>, source: &Source) -> Result<Vec<[String; 2]>> {
    let names: Vec<_> = known.keys().cloned().collect();
    if file.compare.is_empty() {
        return Ok(names[1..].iter().map(|name| [name.clone(), names[0].clone()]).collect());
    }
    let name = |name: &Spanned<String>| match known.contains_key(name.get_ref()) {
        true => Ok(name.get_ref().clone()),
        false => Err(source.error(name.span(), format!("the configurations are `{}`", names.join("`, `")))),
    };
    let pair = |pair: &Spanned<Vec<_>>| match &pair.get_ref()[..] {
        [subject, baseline] => Ok([name(subject)?, name(baseline)?]),
        _ => Err(source.error(pair.span(), "expected two names: a configuration and its baseline")),
    };
    file.compare.iter().map(pair).collect()
}

struct Planner<'a> {
    plan: Plan,
    file: &'a File,
    source: &'a Source,
    only: &'a [String],
    configurations: IndexMap<String, Configuration>,
    glair_version: String,
    versions: Versions,
}

/// A target as the file spells it, its description, and the hash of that if it is a file.
type Described = (String, Target, Option<String>);

impl Planner<'_> {
    fn targets(&self) -> Result<IndexMap<String, Described>> {
        let mut targets = IndexMap::new();
        for written in self.file.targets.iter().flat_map(Spanned::get_ref) {
            let complain = |error: Error| self.source.error(written.span(), error.to_string());
            let (target, hash) = if written.get_ref().contains(['.', '/']) {
                let description = Source::read(self.plan.folder.join(written.get_ref())).map_err(complain)?;
                (Target::parse(&description)?, Some(sha256(&description.text)))
            } else {
                (Target::named(written.get_ref()).map_err(complain)?, None)
            };
            if targets.insert(target.name.clone(), (written.get_ref().clone(), target, hash)).is_some() {
                return Err(complain(Error::new("an earlier target has this name")));
            }
        }
        if targets.is_empty() {
            let host = Target::for_triple(std::env::consts::ARCH)?;
            targets.insert(host.name.clone(), (host.name.clone(), host, None));
        }
        Ok(targets)
    }

    fn add_target(&mut self, written: &str, target: &Target, target_sha256: Option<String>) -> Result<()> {
        let given = self.file.toolchains.get(&target.name);
        let toolchain = Toolchain::new(target, given.unwrap_or(&Default::default()));
        let folder = &self.plan.folder;
        let corpus =
            Corpus { source: self.source, folder, target: &target.name, triple: &toolchain.triple, only: self.only };
        self.file.prepare.iter().try_for_each(|command| corpus.prepare(command))?;
        let counts_executed = self.file.executed.unwrap_or(true)
            && toolchain.emulator.is_empty()
            && self.versions.of("valgrind", folder)?.is_some();

        let mut columns = Vec::new();
        for (name, configuration) in &self.configurations {
            let expand = |words: &Words| words.iter().map(|word| corpus.expand(word)).collect::<Words>();
            let steps = Steps {
                target: written.into(),
                words: expand(&configuration.words),
                backend: self.file.backend.as_ref().map(|backend| expand(backend.get_ref())),
                toolchain: toolchain.clone(),
                counts_executed,
            };
            let is_peer = configuration.settings.is_none();
            let commands =
                is_peer.then_some(&steps.words).into_iter().chain(&steps.backend).chain(toolchain.commands());
            let programs = commands.filter_map(|words| words.first().map(String::as_str));
            let mut tools = BTreeMap::new();
            for program in programs.chain(counts_executed.then_some("valgrind")) {
                tools.insert(program.to_string(), self.versions.of(program, folder)?);
            }
            // A peer's runs stay valid when glair is built anew, unless glair is their back end.
            if !is_peer || (self.file.command == Job::Opt && steps.backend.is_none()) {
                tools.insert("glair".into(), Some(self.glair_version.clone()));
            }
            columns.push((name, configuration, Arc::new(steps), tools));
        }

        for (name, program) in corpus.programs(self.file.program.get_ref())? {
            let (program, manifest, mut group) = (Arc::new(program), &mut self.plan.manifest, Vec::new());
            for (configuration_name, configuration, steps, tools) in &columns {
                let mut subject = Subject {
                    key: String::new(),
                    program: name.clone(),
                    target: target.name.clone(),
                    configuration: configuration_name.to_string(),
                    settings: configuration.settings.clone(),
                    module_sha256: program.module_sha256.clone(),
                    support_sha256: program.support_sha256.clone(),
                    rules_sha256: configuration.rules_sha256.clone(),
                    target_sha256: target_sha256.clone(),
                    tools: tools.clone(),
                    run: 0,
                };
                let all = (FORMAT, &subject, &**steps, manifest.command, manifest.repeats, self.plan.timeout);
                subject.key = sha256(serde_json::to_string(&all).expect("a run is plain data"));
                subject.run = manifest.runs;
                manifest.runs += 1;
                group.push(Run { subject, program: program.clone(), steps: steps.clone() });
            }
            self.plan.groups.push(group);
        }
        Ok(())
    }
}
