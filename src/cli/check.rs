//! `glair rules check`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use rayon::prelude::*;

use super::cache::Cache;
use super::files;
use super::options::load_rules;
use crate::rewrite::rules::Rule;
use crate::support::diagnostic::{Error, Result};
use crate::support::progress::Progress;
use crate::verify::smt::{Report, Settings, check_rule, needless_rules};

/// Prove rules with z3, and report those that never apply or that another makes needless
#[derive(clap::Args)]
pub(super) struct Check {
    /// Rule files or folders of them [default: the standard set]
    paths: Vec<PathBuf>,
    /// Prove only the rules whose name contains this
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    only: String,
    /// The widths of integers
    #[arg(long, value_delimiter = ',', default_value = "1,2,3,4,7,8,13,16,32,33,64", value_parser = clap::value_parser!(u8).range(1..=128))]
    widths: Vec<u8>,
    /// The solver's limit for each question, in z3's resource units
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    effort: u64,
    #[command(flatten)]
    cache: Cache,
    /// Fail also on warnings, and on rules that are undecided at some types
    #[arg(long)]
    strict: bool,
    /// Leave out the rules that are proved at every type
    #[arg(short, long)]
    quiet: bool,
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let set = load_rules(&self.paths, None)?;
        let rules: Vec<_> =
            set.rules.values().map(|rule| &**rule).filter(|rule| rule.name.contains(&self.only)).collect();
        if rules.is_empty() {
            return Err(Error::new("there is no rule to check"));
        }
        let settings = Settings { widths: self.widths.clone(), effort: self.effort };
        let reports = self.prove(&rules, &settings)?;

        let (mut text, mut errors) = (String::new(), Vec::new());
        let mut warnings = if self.only.is_empty() { needless_rules(&set) } else { Vec::new() };
        let (mut proved, mut partly) = (0, 0);
        for (rule, report) in rules.iter().zip(reports) {
            let point =
                |what: &str| rule.source.error(rule.span.clone(), format!("`{}` {what}", rule.name)).to_string();
            match (&report.refutation, report.proved.is_empty(), report.undecided.is_empty()) {
                (Some(refutation), ..) => errors.push(refutation.clone()),
                (_, true, true) => warnings.push(point("can never apply")),
                (_, true, false) => errors.push(point(&match &report.doubt {
                    Some(doubt) => format!("is proved at no type, and the encoding only approximates {doubt}"),
                    None => "is proved at no type; a greater --effort may help".into(),
                })),
                (_, false, is_whole) => {
                    *(if is_whole { &mut proved } else { &mut partly }) += 1;
                    text.extend((!is_whole || !self.quiet).then(|| line(rule, &report)));
                }
            }
        }
        files::write(Path::new("-"), &text)?;
        warnings.iter().for_each(|warning| files::tell(format_args!("warning: {warning}\n")));
        errors.iter().for_each(|error| files::tell(format_args!("error: {error}\n")));
        let (total, failed, warned) = (rules.len(), errors.len(), warnings.len());
        let summary = format!(
            "rules: {total}, proved: {proved}, proved at some types only: {partly}, failed: {failed}, warnings: {warned}\n"
        );
        files::write(Path::new("-"), &summary)?;
        Ok(if failed > 0 || self.strict && partly + warned > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    fn prove(&self, rules: &[&Rule], settings: &Settings) -> Result<Vec<Report>> {
        self.cache.with(!self.only.is_empty(), |known, ledger| {
            let progress = Progress::new(rules.len());
            let check = |rule: &&Rule| {
                progress.step(&rule.name, || known.get(rule, settings).map_or_else(|| check_rule(rule, settings), Ok))
            };
            let reports = rules.par_iter().with_max_len(1).map(check).collect::<Result<Vec<_>>>()?;
            rules.iter().zip(&reports).for_each(|(rule, report)| ledger.insert(rule, settings, report));
            Ok(reports)
        })
    }
}

fn line(rule: &Rule, report: &Report) -> String {
    let undecided = if report.undecided.is_empty() {
        String::new()
    } else {
        format!("; undecided at {}", report.undecided.join(" "))
    };
    format!("{}: proved at {}{undecided}\n", rule.name, report.proved.join(" "))
}
