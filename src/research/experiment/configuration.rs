//! One way to run glair: a value on each axis, and the flags that these give each command.

use clap::ValueEnum;
use serde::Serialize;

use super::file::{Job, Words};
use super::results::Settings;
use crate::driver::budget::Budget;
use crate::driver::{Engine, Options, Passes};
use crate::rewrite::extract::Method;
use crate::rewrite::rules::{Purpose, RuleSet};
use crate::support::diagnostic::{Error, Result};

#[derive(Clone, PartialEq)]
pub(super) struct Configuration {
    /// A peer has none.
    pub settings: Option<Settings>,
    pub compiler: Compiler,
    pub rules_sha256: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize)]
pub(super) enum Compiler {
    /// The flags of each of the job's commands.
    Glair(Vec<Words>),
    Peer(Words),
}

/// A value of the axis `rules` or `flags`.
#[derive(Clone, Default)]
pub(super) struct Named {
    pub name: String,
    pub words: Words,
    pub files_sha256: Vec<String>,
}

/// A combination of a matrix's values.
#[derive(Clone, Copy)]
pub(super) struct Point<'a> {
    pub engine: Engine,
    pub extract: Method,
    pub passes: Passes,
    /// Valid as `--budget`.
    pub budget: &'a str,
    pub rules: &'a Named,
    pub flags: &'a Named,
}

/// A value that only some commands and combinations have a use for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Value<'a> {
    Extract(Method),
    /// One of the items between a budget's commas.
    Budget(&'a str),
}

/// How the command line spells a value.
pub(super) fn spelling(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

impl<'a> Point<'a> {
    /// Each command gets the values that mean something to it. `note` hears of each whether it does, or why not.
    pub fn configuration(&self, job: Job, mut note: impl FnMut(Value<'a>, Option<Error>)) -> Result<Configuration> {
        let mut settings = Settings {
            engine: spelling(&self.engine),
            extract: None,
            budget: None,
            rules: self.rules.name.clone(),
            passes: job.commands().contains(&Purpose::Opt).then(|| spelling(&self.passes)),
            flags: self.flags.name.clone(),
        };
        let (mut commands, mut has_budget) = (Vec::new(), false);
        for &purpose in job.commands() {
            let mut options = Options { engine: self.engine, ..Options::with_rules(RuleSet::default()) };
            let mut words = vec![format!("--engine={}", settings.engine)];
            let usual = options.method();
            let mut adopt = |value, wanted: Options, options: &mut Options| {
                let verdict = wanted.check(purpose);
                note(value, verdict.clone().err());
                verdict.map(|()| *options = wanted).is_ok()
            };

            adopt(Value::Extract(self.extract), Options { extract: self.extract, ..options.clone() }, &mut options);
            let selects = purpose == Purpose::Compile || self.engine == Engine::Egraph;
            settings.extract = options.method().filter(|_| selects).map(|method| spelling(&method));
            words.extend((options.method() != usual).then(|| format!("--extract={}", spelling(&options.extract))));

            let mut items = Vec::new();
            for item in self.budget.split(',') {
                let budget: Budget = [&items[..], &[item]].concat().join(",").parse()?;
                if adopt(Value::Budget(item), Options { budget, ..options.clone() }, &mut options) {
                    items.push(item);
                }
            }
            if options.budget != Budget::default() {
                words.push(format!("--budget={}", items.join(",")));
                has_budget = true;
            }
            if self.engine == Engine::Egraph || options.method() == Some(Method::Ilp) {
                settings.budget = Some(if has_budget { self.budget } else { Settings::USUAL_BUDGET }.into());
            }

            if purpose == Purpose::Opt && self.passes != Passes::default() {
                words.push(format!("--passes={}", spelling(&self.passes)));
            }
            words.extend(self.rules.words.iter().chain(&self.flags.words).cloned());
            commands.push(words);
        }
        let rules_sha256 = self.rules.files_sha256.clone();
        Ok(Configuration { settings: Some(settings), compiler: Compiler::Glair(commands), rules_sha256 })
    }
}
