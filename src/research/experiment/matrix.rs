//! Spells out an experiment's matrices and peers as a list of configurations.

use std::path::Path;

use clap::ValueEnum;
use indexmap::IndexMap;
use toml::Spanned;

use super::configuration::{Compiler, Configuration, Named, Point, Value, spelling};
use super::file::{File, Job, Matrix};
use super::results::Settings;
use super::tools::{hash_file, words};
use crate::driver::budget::Budget;
use crate::driver::{Engine, Passes};
use crate::rewrite::extract::Method;
use crate::rewrite::rules::{RuleSet, rule_files};
use crate::support::diagnostic::{Error, Result, Source};

const NO_RULES: &str = "none";

/// The configurations by name: the matrices', then those that only comparisons name, and the peers last.
pub(super) fn configurations(file: &File, source: &Source, folder: &Path) -> Result<IndexMap<String, Configuration>> {
    let mut all = IndexMap::new();
    let add = |all: &mut IndexMap<_, _>, name: String, configuration, span| match all.get(&name) {
        Some(known) if *known != configuration => Err(source.error(span, format!("`{name}` has two meanings"))),
        _ => {
            all.insert(name, configuration);
            Ok(())
        }
    };
    let (plain, mut neighbours) = ([Spanned::new(0..0, Matrix::default())], IndexMap::new());
    for matrix in if file.matrix.is_empty() { &plain[..] } else { &file.matrix } {
        let axes = Axes::read(matrix.get_ref(), file.command, source, folder)?;
        let mut verdicts = Vec::new();
        for (name, configuration) in axes.product(file.command, |value, verdict| verdicts.push((value, verdict)))? {
            add(&mut all, name, configuration, matrix.span())?;
        }
        axes.refuse_idle_values(matrix.get_ref(), &verdicts, source)?;
        for (name, configuration) in axes.widened().product(file.command, |_, _| {})? {
            neighbours.entry(name).or_insert(configuration);
        }
    }
    for name in file.compared().filter(|name| !file.peers.contains_key(*name)) {
        if let Some(configuration) = neighbours.swap_remove(name) {
            all.entry(name.clone()).or_insert(configuration);
        }
    }
    for (name, command) in &file.peers {
        let compiler = Compiler::Peer(command.get_ref().clone());
        let peer = Configuration { settings: None, compiler, rules_sha256: Vec::new() };
        add(&mut all, name.clone(), peer, command.span())?;
    }
    Ok(all)
}

/// The values of a matrix. No axis is empty.
#[derive(Clone)]
struct Axes {
    engines: Vec<Engine>,
    extractors: Vec<Method>,
    passes: Vec<Passes>,
    budgets: Vec<String>,
    rules: Vec<Named>,
    flags: Vec<Named>,
}

impl Axes {
    fn read(matrix: &Matrix, job: Job, source: &Source, folder: &Path) -> Result<Self> {
        if let Some(passes) = matrix.passes.first().filter(|_| job == Job::Compile) {
            return Err(source.error(passes.span(), "the passes belong to `opt`, and this experiment only compiles"));
        }
        let budgets = matrix.budget.iter().map(|value| budget(value, source));
        let rules = matrix.rules.0.iter().map(|(name, paths)| rule_set(name, paths, source, folder));
        let flags = matrix.flags.clone().into_iter().map(|(name, words)| Named { name, words, ..Named::default() });
        Ok(Self {
            engines: choices(&matrix.engine, source)?,
            extractors: choices(&matrix.extract, source)?,
            passes: choices(&matrix.passes, source)?,
            budgets: or_only(budgets.collect::<Result<_>>()?, Settings::USUAL_BUDGET.into()),
            rules: or_only(rules.collect::<Result<_>>()?, standard_rules()),
            flags: or_only(flags.collect(), Named::default()),
        })
    }

    /// With every value that needs no definition.
    fn widened(&self) -> Self {
        let mut wide = self.clone();
        wide.engines = Engine::value_variants().into();
        wide.extractors = Method::value_variants().into();
        wide.passes = Passes::value_variants().into();
        wide.budgets.push(Settings::USUAL_BUDGET.into());
        wide.rules.extend([standard_rules(), no_rules(NO_RULES)]);
        wide.flags.push(Named::default());
        wide
    }

    /// Combinations that differ only in a value that means nothing to them come out equal.
    fn product<'a>(
        &'a self,
        job: Job,
        mut note: impl FnMut(Value<'a>, Option<Error>),
    ) -> Result<Vec<(String, Configuration)>> {
        fn times<'a, T>(
            points: Vec<Point<'a>>,
            axis: &'a [T],
            set: fn(Point<'a>, &'a T) -> Point<'a>,
        ) -> Vec<Point<'a>> {
            points.into_iter().flat_map(|point| axis.iter().map(move |value| set(point, value))).collect()
        }
        let (engine, extract, passes, budget) = Default::default();
        let start = Point { engine, extract, passes, budget, rules: &self.rules[0], flags: &self.flags[0] };
        let points = times(vec![start], &self.rules, |point, rules| Point { rules, ..point });
        let points = times(points, &self.passes, |point, &passes| Point { passes, ..point });
        let points = times(points, &self.flags, |point, flags| Point { flags, ..point });
        let points = times(points, &self.engines, |point, &engine| Point { engine, ..point });
        let points = times(points, &self.extractors, |point, &extract| Point { extract, ..point });
        let points = times(points, &self.budgets, |point, budget| Point { budget, ..point });
        let named = |point: &Point<'a>| {
            let configuration = point.configuration(job, &mut note)?;
            Ok((configuration.settings.as_ref().map(Settings::name).unwrap_or_default(), configuration))
        };
        points.iter().map(named).collect()
    }

    /// A value has to mean something in at least one combination.
    fn refuse_idle_values(&self, matrix: &Matrix, verdicts: &[(Value, Option<Error>)], source: &Source) -> Result<()> {
        let extractors = self.extractors.iter().zip(&matrix.extract).map(|(&it, at)| (Value::Extract(it), at.span()));
        let budgets = self.budgets.iter().zip(&matrix.budget);
        let items = budgets.flat_map(|(it, at)| it.split(',').map(move |item| (Value::Budget(item), at.span())));
        for (value, span) in extractors.chain(items) {
            let own = verdicts.iter().filter(|(other, _)| *other == value).map(|(_, complaint)| complaint.as_ref());
            if let Some([complaint, ..]) = own.collect::<Option<Vec<_>>>().as_deref() {
                return Err(source.error(span, format!("this means nothing in its matrix: {complaint}")));
            }
        }
        Ok(())
    }
}

fn or_only<T>(values: Vec<T>, usual: T) -> Vec<T> {
    if values.is_empty() { vec![usual] } else { values }
}

fn choices<T: ValueEnum + Default>(names: &[Spanned<String>], source: &Source) -> Result<Vec<T>> {
    let choice = |name: &Spanned<String>| {
        T::from_str(name.get_ref(), false).map_err(|_| {
            let known: Vec<_> = T::value_variants().iter().map(spelling).collect();
            source.error(name.span(), format!("expected one of `{}`", known.join("`, `")))
        })
    };
    Ok(or_only(names.iter().map(choice).collect::<Result<_>>()?, T::default()))
}

fn budget(value: &Spanned<toml::Value>, source: &Source) -> Result<String> {
    let text = match value.get_ref() {
        toml::Value::String(text) => text.clone(),
        toml::Value::Integer(factor) => factor.to_string(),
        toml::Value::Float(factor) => factor.to_string(),
        _ => return Err(source.error(value.span(), "expected a factor, or a string such as \"nodes=2,ilp=10\"")),
    };
    text.parse::<Budget>().map_err(|error| source.error(value.span(), error.to_string()))?;
    Ok(text)
}

fn standard_rules() -> Named {
    Named { name: Settings::USUAL_RULES.into(), ..Named::default() }
}

fn no_rules(name: &str) -> Named {
    Named { name: name.into(), words: words(["--rules=none"]), ..Named::default() }
}

/// Mistakes in the files are reported now, and not once for each run.
fn rule_set(name: &str, paths: &[Spanned<String>], source: &Source, folder: &Path) -> Result<Named> {
    match paths.iter().map(|path| path.get_ref().as_str()).collect::<Vec<_>>()[..] {
        [] | [NO_RULES] => return Ok(no_rules(name)),
        [Settings::USUAL_RULES] => return Ok(Named { name: name.into(), ..standard_rules() }),
        _ => {}
    }
    let mut files_sha256 = Vec::new();
    for written in paths.iter().filter(|path| path.get_ref() != Settings::USUAL_RULES) {
        if written.get_ref() == NO_RULES {
            let complaint = "`none` cannot be added to other rules; a file of that name is `./none`";
            return Err(source.error(written.span(), complaint));
        }
        let path = folder.join(written.get_ref());
        if !path.exists() {
            return Err(source.error(written.span(), format!("there is no {}", path.display())));
        }
        RuleSet::default().load(&path)?;
        for file in rule_files(&path)? {
            files_sha256.push(hash_file(&file)?);
        }
    }
    let words = paths.iter().map(|path| format!("--rules={}", path.get_ref())).collect();
    Ok(Named { name: name.into(), words, files_sha256 })
}
