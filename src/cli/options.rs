//! The flags that `compile` and `opt` share.

use std::path::{Path, PathBuf};

use super::files;
use crate::budget::Budget;
use crate::diagnostic::Result;
use crate::driver::{Engine, Options, Stats};
use crate::extract::Method;
use crate::ir::Module;
use crate::rules::{Purpose, RuleSet};
use crate::worklist::Order;

#[derive(clap::Args)]
pub(super) struct Shared {
    /// LLVM IR as text, or `-` for standard input
    input: PathBuf,
    /// Where to write the result
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
    /// What applies the rules
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,
    /// How the worklist engine goes through a function
    #[arg(long, value_enum, default_value_t)]
    order: Order,
    #[command(flatten)]
    rewriting: Rewriting,
    /// Write times, sizes, rule counts and costs to this file
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
}

/// The rules, and the work that goes into applying them.
#[derive(clap::Args)]
pub(super) struct Rewriting {
    /// How the e-graph engine chooses among equal ways to compute a function
    #[arg(long, value_enum, default_value_t)]
    extract: Method,
    /// Multiply the e-graph engine's limits: all of them, or some of `rounds`, `nodes`, `search` and `ilp`, as in `2,ilp=10`
    #[arg(long, value_name = "[NAME=]FACTOR,...", default_value = "1")]
    budget: Budget,
    /// A rule file or a folder of them, in place of the standard set. Repeat it, and name `standard` to add to that set
    #[arg(long, value_name = "PATH")]
    pub rules: Vec<PathBuf>,
    /// How many functions to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
}

impl Rewriting {
    pub fn options(&self, rules: RuleSet) -> Options {
        let (extract, budget, jobs) = (self.extract, self.budget, self.jobs.map_or(0, Into::into));
        Options { extract, budget, jobs, progress: true, ..Options::with_rules(rules) }
    }
}

/// The rules that these paths name, or the standard set if there are none. With a purpose, the standard rules that
/// serve only the other one are left out.
pub(super) fn load_rules(paths: &[PathBuf], purpose: Option<Purpose>) -> Result<RuleSet> {
    let is_standard = |path: &&PathBuf| path.as_os_str() == Path::new("standard").as_os_str();
    let has_standard = paths.is_empty() || paths.iter().any(|path| is_standard(&path));
    let mut rules = if has_standard { RuleSet::standard_for(purpose) } else { RuleSet::default() };
    paths.iter().filter(|path| !is_standard(path)).try_for_each(|path| rules.load(path))?;
    Ok(rules)
}

impl Shared {
    /// Reads the input, and writes what `work` makes of it with the statistics.
    pub fn run(
        &self,
        purpose: Purpose,
        work: impl FnOnce(&mut Module, &mut Options) -> Result<(String, Stats)>,
    ) -> Result<()> {
        let rules = load_rules(&self.rewriting.rules, Some(purpose))?;
        let mut options = Options { engine: self.engine, order: self.order, ..self.rewriting.options(rules) };
        let mut stats = Stats::default();
        let mut module = stats.timed("read", || Module::parse(&files::read(&self.input)?))?;
        let (text, later) = work(&mut module, &mut options)?;
        // The process is about to end, which frees a large module much sooner than taking it apart does.
        std::mem::forget(module);
        stats.absorb(later);
        stats.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
        if let Some(path) = &self.stats {
            files::write(path, &(serde_json::to_string_pretty(&stats).expect("statistics are plain data") + "\n"))?;
        }
        files::write(&self.output, &text)
    }
}
