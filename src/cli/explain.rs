//! `glair explain`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::files;
use super::study::Study;
use crate::research::{Question, explain, explain_parting};
use crate::support::diagnostic::Result;

/// Show the rules, the candidates and the schedule that lead to a result, why a rule did not fire, or where the engines part
#[derive(clap::Args)]
pub(super) struct Explain {
    /// LLVM IR as text, or `-` for standard input
    input: PathBuf,
    /// Leave out the other functions
    #[arg(short, long, value_name = "NAME")]
    function: Option<String>,
    /// Tell only how far this rule got, and what stopped it. Repeat it for several
    #[arg(long, value_name = "RULE")]
    why: Vec<String>,
    /// Run the e-graph and the worklist with one selector, and tell where they part
    #[arg(long, conflicts_with_all = ["engine", "why", "dot", "json"])]
    both_engines: bool,
    /// Write the saturated e-graph for Graphviz
    #[arg(long, value_name = "FILE.dot")]
    dot: Option<PathBuf>,
    /// Write the saturated e-graph in egraph-serialize's format
    #[arg(long, value_name = "FILE.json")]
    json: Option<PathBuf>,
    #[command(flatten)]
    study: Study,
}

impl Explain {
    pub fn run(self) -> Result<ExitCode> {
        if self.both_engines {
            let (options, function) = (self.study.for_both_engines()?, self.function.as_deref());
            let text = self.study.with_subject(&self.input, |it| explain_parting(it, options.each_ref(), function))?;
            return files::write(Path::new("-"), &text).map(|()| ExitCode::SUCCESS);
        }
        let options = self.study.options(&self.study.rewriting.rules)?;
        let exports = [&self.dot, &self.json];
        // A graph on standard output is for another program to read.
        let stdout = Some(PathBuf::from("-")).filter(|_| !exports.into_iter().flatten().any(|it| files::is_stdout(it)));
        self.study.check_outputs(exports.into_iter().flatten().chain(&stdout), std::slice::from_ref(&self.input))?;
        let wants_graph = exports.iter().any(|path| path.is_some());
        let question = Question { function: self.function.as_deref(), rules: &self.why, wants_graph };
        let explanation = self.study.with_subject(&self.input, |subject| explain(subject, &options, &question))?;
        let graphs = exports.into_iter().zip(explanation.graph.iter().flat_map(|(dot, json)| [dot, json]));
        let outputs = graphs.chain([(&stdout, &explanation.text)]);
        files::write_all(&outputs.filter_map(|(path, text)| Some((path.as_deref()?, &**text))).collect::<Vec<_>>())?;
        Ok(ExitCode::SUCCESS)
    }
}
