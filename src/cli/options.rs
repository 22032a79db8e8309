//! The flags that `compile` and `opt` share.

use std::path::PathBuf;

use super::files::{self, Outputs};
use crate::driver::budget::Budget;
use crate::driver::{Engine, Options, Stats};
use crate::ir::Module;
use crate::rewrite::extract::Method;
use crate::rewrite::rules::{Purpose, RuleSet};
use crate::rewrite::worklist::Order;
use crate::support::diagnostic::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Shared {
    /// LLVM IR as text, or `-` for standard input
    input: PathBuf,
    /// Where to write the result
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    rewriting: Rewriting,
    /// Write times, sizes, rule counts and costs to this file
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
}

/// The rules, and the work that goes into applying them.
#[derive(clap::Args)]
pub(super) struct Rewriting {
    /// What applies the rules
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,
    /// How the worklist engine goes through a function [default: operands-first]
    #[arg(long, value_enum)]
    order: Option<Order>,
    /// How to choose among the ways to compute a function [default: ilp; under the worklist, munch]
    #[arg(long, value_enum)]
    extract: Option<Method>,
    /// Multiply the limits of the e-graph and the ILP: all, or some of `rounds`, `nodes`, `search` and `ilp`, as in `2,ilp=10`
    #[arg(long, value_name = "[NAME=]FACTOR,...", default_value = "1")]
    budget: Budget,
    /// A rule file or a folder of them, in place of the standard set. Repeat it, and name `standard` to add to that set
    #[arg(long, value_name = "PATH|standard|none")]
    pub rules: Vec<PathBuf>,
    /// How many functions to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
}

impl Rewriting {
    /// Options for the e-graph and for the worklist that differ in nothing else. Each takes the flags that are its own.
    pub fn for_both_engines(&self, purpose: Purpose, rules: RuleSet) -> Result<[Options; 2]> {
        let egraph =
            Self { engine: Engine::Egraph, order: None, rules: Vec::new(), ..*self }.options(purpose, rules)?;
        let extract = egraph.method().filter(|_| purpose == Purpose::Compile).unwrap_or_default();
        let worklist =
            Options { engine: Engine::Worklist, order: self.order.unwrap_or_default(), extract, ..egraph.clone() };
        Ok([egraph, worklist])
    }

    pub fn options(&self, purpose: Purpose, rules: RuleSet) -> Result<Options> {
        let Self { engine, budget, .. } = *self;
        if engine != Engine::Worklist && self.order.is_some() {
            return Err(Error::new(Options::ORDER_WITHOUT_WORKLIST));
        }
        let (order, extract) = (self.order.unwrap_or_default(), self.extract.unwrap_or_default());
        let jobs = self.jobs.map_or(0, Into::into);
        let options = Options { engine, order, extract, budget, jobs, progress: true, ..Options::with_rules(rules) };
        options.check(purpose)?;
        Ok(options)
    }
}

/// The rules that these paths name, or the standard set if there are none. With a purpose, the standard rules that
/// serve only the other one are left out.
pub(super) fn load_rules(paths: &[PathBuf], purpose: Option<Purpose>) -> Result<RuleSet> {
    if paths.iter().any(|path| path.as_os_str() == "none") {
        let complaint = || Error::new("`none` cannot be added to other rules; a file of that name is `./none`");
        return if paths.len() == 1 { Ok(RuleSet::default()) } else { Err(complaint()) };
    }
    let is_standard = |path: &&PathBuf| path.as_os_str() == "standard";
    let has_standard = paths.is_empty() || paths.iter().any(|path| is_standard(&path));
    let mut rules = if has_standard { RuleSet::standard_for(purpose) } else { RuleSet::default() };
    paths.iter().filter(|path| !is_standard(path)).try_for_each(|path| rules.load(path))?;
    Ok(rules)
}

impl Shared {
    pub fn outputs(&self) -> Result<Outputs<'_>> {
        Outputs::new([&self.output].into_iter().chain(&self.stats))
    }

    /// Reads the input, and writes what `work` makes of it with the statistics.
    pub fn run(
        &self,
        purpose: Purpose,
        work: impl FnOnce(&mut Module, &mut Options) -> Result<(String, Stats)>,
    ) -> Result<()> {
        self.outputs()?.spare_rules(&self.rewriting.rules)?;
        // `opt` may edit a module in place.
        Outputs::new(self.stats.iter().chain((purpose != Purpose::Opt).then_some(&self.output)))?.spare(&self.input)?;
        let rules = load_rules(&self.rewriting.rules, Some(purpose))?;
        let mut options = self.rewriting.options(purpose, rules)?;
        options.has_statistics = self.stats.is_some();
        let mut stats = Stats::default();
        let mut module = stats.timed("read", || Module::parse(&files::read(&self.input)?))?;
        let (text, later) = work(&mut module, &mut options)?;
        // The process is about to end, which frees a large module much sooner than taking it apart does.
        std::mem::forget(module);
        stats.absorb(later);
        stats.warnings().iter().for_each(|warning| files::tell(format_args!("warning: {warning}")));
        let json = || serde_json::to_string_pretty(&stats).expect("statistics are plain data") + "\n";
        match &self.stats {
            Some(path) => files::write_all(&[(path, &json()), (&self.output, &text)]),
            None => files::write(&self.output, &text),
        }
    }
}
