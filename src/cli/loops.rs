//! `glair rules loops`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::ValueEnum;

use super::compile::load_target;
use super::files;
use super::options::load_rules;
use crate::research::rule_cycles::{self, Finding};
use crate::rewrite::rules::Purpose;
use crate::rewrite::worklist::Order;
use crate::support::diagnostic::Result;

/// Find rules that make the worklist engine loop, and write a function for each loop. The status is 1 if there is one
#[derive(clap::Args)]
pub(super) struct Loops {
    /// Rule files or folders, which are taken together. `standard` names the standard set [default: standard]
    paths: Vec<PathBuf>,
    /// The target for rules that run under `compile`
    #[arg(long, value_name = "NAME|FILE", default_value = "x86-64")]
    target: String,
}

impl Loops {
    pub fn run(self) -> Result<ExitCode> {
        let rules = load_rules(&self.paths, None)?;
        let findings = rule_cycles::find(&rules, &load_target(&self.target)?);
        // All but the functions are comments, so the output is a module that either command can be run on.
        let mut text: String = findings.confirmed.iter().map(|finding| self.describe(finding)).collect();
        for names in &findings.unconfirmed {
            let names = names.join(", ");
            let _ = writeln!(text, "; not confirmed, since other stages change each function that was tried: {names}");
        }
        if !findings.unmatched.is_empty() {
            let _ = writeln!(text, "; no instance was found to start from: {}", findings.unmatched.join(", "));
        }
        let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let (found, among) = (counted(findings.confirmed.len(), "loop"), counted(rules.rules.len(), "rule"));
        let _ = writeln!(text, "; {found} found among {among}");
        files::write(Path::new("-"), &text)?;
        Ok(if findings.confirmed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn describe(&self, finding: &Finding) -> String {
        let Finding { rules, function, .. } = finding;
        let what = match finding.is_cycle {
            true => format!("cycle: {} -> {}", rules.join(" -> "), rules[0]),
            false => format!("out of budget: {}", rules.join(", ")),
        };
        let command = match finding.purpose {
            Purpose::Opt => "opt".into(),
            Purpose::Compile => format!("compile --target {}", self.target),
        };
        let order = finding.order.to_possible_value().filter(|_| finding.order != Order::default());
        let order = order.map(|order| format!(" --order {}", order.get_name())).unwrap_or_default();
        format!("; {what}\n; under {command} --engine worklist{order}\n{}\n\n", function.trim_end())
    }
}
