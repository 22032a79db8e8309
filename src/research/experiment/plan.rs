//! The runs that an experiment's file asks for, each with the hash of all that it depends on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use toml::Spanned;

use super::comparisons;
use super::configuration::{Compiler, Configuration};
use super::corpus::{Corpus, Program};
use super::count::Counter;
use super::file::{File, Job, Words};
use super::matrix::configurations;
use super::results::{FORMAT, Manifest, Subject};
use super::tools::{self, Toolchain, Versions, hash_file, sha256};
use crate::support::diagnostic::{Error, Result, Source};
use crate::support::files::{failed, tell};
use crate::target::Target;

const USUAL_TIMEOUT: u64 = 300;

pub(crate) struct Plan {
    pub(super) manifest: Manifest,
    /// Where the file is, and where compilers run.
    pub(super) folder: PathBuf,
    pub(super) glair: String,
    pub(super) timeout: Duration,
    /// The runs that may be compared: those of one program, for one target unless targets are compared. They are timed
    /// together, and so stay in one shard.
    groups: IndexMap<(String, Option<String>), Vec<Run>>,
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
    /// Of the descriptions that the target is made of, if it is a file.
    descriptions_sha256: Vec<String>,
    pub compiler: Compiler,
    /// What compiles optimized IR, if not glair.
    pub backend: Option<Words>,
    pub toolchain: Toolchain,
    pub counter: Option<Counter>,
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
        let targets = targets(&file, &source, &folder)?;
        let target_names: Vec<_> = targets.keys().collect();
        let glair = tools::glair()?;
        let manifest = Manifest {
            format: FORMAT,
            title: file.title.clone().unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into()),
            command: file.command,
            repeats: file.repeats.map_or(1, Into::into),
            ablation: comparisons::ablation(&file, &configurations, &source)?,
            comparisons: comparisons::of_configurations(&file, &configurations, &source)?,
            target_comparisons: comparisons::pairs(&file.compare_targets, "target", &target_names, &source)?,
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
                groups: IndexMap::new(),
            },
            file: &file,
            source: &source,
            only,
            configurations,
            versions: Versions::default(),
        };
        targets.values().try_for_each(|target| planner.add_target(target))?;
        let mut plan = planner.plan;
        plan.manifest.sha256 = sha256(plan.groups.values().flatten().map(|run| &*run.subject.key).collect::<String>());
        Ok(plan)
    }

    pub(super) fn groups(&self, shard: Shard) -> impl Iterator<Item = &[Run]> {
        self.groups.values().skip(shard.number - 1).step_by(shard.count).map(Vec::as_slice)
    }

    /// A line for each run.
    pub fn list(&self, shard: Shard) -> String {
        self.groups(shard).flatten().map(|run| format!("{} {}\n", run.subject.key, run.subject)).collect()
    }
}

struct Described {
    /// As `--target` takes it.
    written: String,
    target: Target,
    is_file: bool,
}

fn targets(file: &File, source: &Source, folder: &Path) -> Result<IndexMap<String, Described>> {
    let mut targets = IndexMap::new();
    for written in file.targets.iter().flat_map(Spanned::get_ref) {
        let complain = |error: Error| source.error(written.span(), error.to_string());
        let (written, is_file) = (written.get_ref().clone(), written.get_ref().contains(['.', '/']));
        let target = match is_file {
            true => Target::parse(&Source::read(folder.join(&written)).map_err(complain)?)?,
            false => Target::named(&written).map_err(complain)?,
        };
        if targets.insert(target.name.clone(), Described { written, target, is_file }).is_some() {
            return Err(complain(Error::new("an earlier target has this name")));
        }
    }
    if targets.is_empty() {
        let target = Target::for_triple(std::env::consts::ARCH)?;
        targets.insert(target.name.clone(), Described { written: target.name.clone(), target, is_file: false });
    }
    Ok(targets)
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

impl Planner<'_> {
    /// A description that extends another names no architecture. To be compared, it takes the tools of its base.
    fn toolchain(&self, target: &Target) -> Result<Toolchain> {
        let is_compared = self.plan.manifest.target_comparisons.as_flattened().contains(&target.name);
        let mut architectures = target.triples.clone();
        for base in target.descriptions.iter().rev().skip(1) {
            if is_compared && architectures.is_empty() {
                architectures = Target::parse(base)?.triples;
            }
        }
        let given = self.file.toolchains.get(&target.name);
        Ok(Toolchain::new(&target.name, &architectures, given.unwrap_or(&Default::default())))
    }

    fn add_target(&mut self, Described { written, target, is_file }: &Described) -> Result<()> {
        let toolchain = self.toolchain(target)?;
        let descriptions_sha256: Vec<_> =
            target.sources.iter().filter(|_| *is_file).map(|it| sha256(&it.text)).collect();
        let folder = &self.plan.folder;
        let corpus =
            Corpus { source: self.source, folder, target: &target.name, triple: &toolchain.triple, only: self.only };
        self.file.prepare.iter().try_for_each(|command| corpus.prepare(command))?;
        let counter = match self.file.executed != Some(false) && toolchain.link.is_some() {
            true => Counter::find(&toolchain.emulator, &mut self.versions, folder)?,
            false => None,
        };
        if self.file.executed == Some(true) && counter.is_none() {
            let needs = "that takes valgrind on the host, and else `cc` and a QEMU with plugins";
            tell(format_args!("warning: executed instructions are not counted for {}: {needs}", target.name));
        }

        let mut columns = Vec::new();
        for (name, configuration) in &self.configurations {
            let expand = |words: &Words| words.iter().map(|word| corpus.expand(word)).collect::<Words>();
            let steps = Steps {
                target: written.into(),
                descriptions_sha256: descriptions_sha256.clone(),
                compiler: match &configuration.compiler {
                    Compiler::Glair(flags) => Compiler::Glair(flags.iter().map(expand).collect()),
                    Compiler::Peer(command) => Compiler::Peer(expand(command)),
                },
                backend: self.file.backend.as_ref().map(|backend| expand(backend.get_ref())),
                toolchain: toolchain.clone(),
                counter,
            };
            let peer = if let Compiler::Peer(command) = &steps.compiler { Some(command) } else { None };
            let commands = peer.into_iter().chain(&steps.backend).chain(toolchain.commands());
            let programs = commands.filter_map(|words| words.first().map(String::as_str));
            let mut tools = BTreeMap::new();
            for program in programs.chain(counter.map(Counter::tool)) {
                tools.insert(program.to_string(), self.versions.of(program, folder)?);
            }
            // A peer's runs stay valid when glair is built anew, unless glair is their back end.
            if peer.is_none() || (self.file.command == Job::Opt && steps.backend.is_none()) {
                tools.insert("glair".into(), Some(self.glair_version.clone()));
            }
            columns.push((name, configuration, Arc::new(steps), tools));
        }

        for (name, program) in corpus.programs(self.file.program.get_ref())? {
            let (program, manifest) = (Arc::new(program), &mut self.plan.manifest);
            let place = (name.clone(), manifest.target_comparisons.is_empty().then(|| target.name.clone()));
            let group = self.plan.groups.entry(place).or_default();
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
                    target_sha256: descriptions_sha256.last().cloned(),
                    tools: tools.clone(),
                    run: 0,
                };
                let all = (FORMAT, &subject, &**steps, manifest.command, manifest.repeats, self.plan.timeout);
                subject.key = sha256(serde_json::to_string(&all).expect("a run is plain data"));
                subject.run = manifest.runs;
                manifest.runs += 1;
                group.push(Run { subject, program: program.clone(), steps: steps.clone() });
            }
        }
        Ok(())
    }
}
