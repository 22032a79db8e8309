//! Spells out an experiment's matrices and peers as a list of configurations.

use std::path::Path;

use clap::ValueEnum;
use indexmap::IndexMap;
use toml::Spanned;

use super::file::{File, Matrix, Words};
use super::results::Settings;
use super::tools::{hash_file, words};
use crate::driver::Engine;
use crate::driver::budget::Budget;
use crate::rewrite::extract::Method;
use crate::rewrite::rules::{RuleSet, rule_files};
use crate::support::diagnostic::{Result, Source};

/// One way to run glair, or a peer.
#[derive(PartialEq)]
pub(super) struct Configuration {
    /// A peer has none.
    pub settings: Option<Settings>,
    /// glair's flags, or a peer's whole command.
    pub words: Words,
    pub rules_sha256: Vec<String>,
}

/// The configurations by name, in the file's order, with the peers last.
pub(super) fn configurations(file: &File, source: &Source, folder: &Path) -> Result<IndexMap<String, Configuration>> {
    let mut all = IndexMap::new();
    let mut add = |name: String, configuration, span| match all.get(&name) {
        Some(known) if *known != configuration => Err(source.error(span, format!("`{name}` has two meanings"))),
        _ => {
            all.insert(name, configuration);
            Ok(())
        }
    };
    let plain = [Spanned::new(0..0, Matrix::default())];
    for matrix in if file.matrix.is_empty() { &plain[..] } else { &file.matrix } {
        for configuration in combinations(matrix.get_ref(), source, folder)? {
            add(configuration.settings.as_ref().map(Settings::name).unwrap_or_default(), configuration, matrix.span())?;
        }
    }
    for (name, command) in &file.peers {
        let peer = Configuration { settings: None, words: command.get_ref().clone(), rules_sha256: Vec::new() };
        add(name.clone(), peer, command.span())?;
    }
    Ok(all)
}

fn combinations(matrix: &Matrix, source: &Source, folder: &Path) -> Result<Vec<Configuration>> {
    let extractors = choices(&matrix.extract, Method::Ilp, source)?;
    let budgets = matrix.budget.iter().map(|value| budget(value, source)).collect::<Result<_>>()?;
    let budgets = or_only(budgets, Settings::USUAL_BUDGET.into());
    let rule_sets = matrix.rules.iter().map(|(name, paths)| Ok((name.as_str(), rule_set(paths, source, folder)?)));
    let rule_sets = or_only(rule_sets.collect::<Result<_>>()?, (Settings::USUAL_RULES, Default::default()));
    let flags = or_only(matrix.flags.clone().into_iter().collect(), Default::default());

    let mut engines = Vec::new();
    for engine in choices(&matrix.engine, Engine::default(), source)? {
        // Extractors and budgets mean nothing to the other engine.
        if engine != spelling(&Engine::Egraph) {
            engines.push((engine, None, None));
            continue;
        }
        for extract in &extractors {
            engines.extend(budgets.iter().map(|budget| (engine.clone(), Some(extract.clone()), Some(budget.clone()))));
        }
    }
    let mut all = Vec::new();
    for (rules, (rule_words, rules_sha256)) in &rule_sets {
        for (flags, flag_words) in &flags {
            for (engine, extract, budget) in engines.iter().cloned() {
                let mut words = words(["--engine", &engine]);
                words.extend(extract.iter().map(|extract| format!("--extract={extract}")));
                words.extend(budget.iter().map(|budget| format!("--budget={budget}")));
                words.extend(rule_words.iter().chain(flag_words).cloned());
                let settings = Settings { engine, extract, budget, rules: rules.to_string(), flags: flags.clone() };
                all.push(Configuration { settings: Some(settings), words, rules_sha256: rules_sha256.clone() });
            }
        }
    }
    Ok(all)
}

fn or_only<T>(values: Vec<T>, usual: T) -> Vec<T> {
    if values.is_empty() { vec![usual] } else { values }
}

/// How the command line spells a value.
pub(super) fn spelling(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

fn choices<T: ValueEnum>(names: &[Spanned<String>], usual: T, source: &Source) -> Result<Vec<String>> {
    let known: Vec<_> = T::value_variants().iter().map(spelling).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(name.get_ref())) {
        return Err(source.error(name.span(), format!("expected one of `{}`", known.join("`, `"))));
    }
    Ok(or_only(names.iter().map(|name| name.get_ref().clone()).collect(), spelling(&usual)))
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

/// The flags for a rule set and the hashes of its files. Mistakes in them are reported now, and not once for each run.
fn rule_set(paths: &[Spanned<String>], source: &Source, folder: &Path) -> Result<(Words, Vec<String>)> {
    let mut hashes = Vec::new();
    for written in paths.iter().filter(|path| path.get_ref() != Settings::USUAL_RULES) {
        let path = folder.join(written.get_ref());
        if !path.exists() {
            return Err(source.error(written.span(), format!("there is no {}", path.display())));
        }
        RuleSet::default().load(&path)?;
        for file in rule_files(&path)? {
            hashes.push(hash_file(&file)?);
        }
    }
    let paths = or_only(paths.iter().map(|path| path.get_ref().as_str()).collect(), "/dev/null");
    Ok((paths.iter().map(|path| format!("--rules={path}")).collect(), hashes))
}
