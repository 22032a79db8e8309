//! Takes an experiment's file, and fills a folder with its results and a report.
//!
//! Every compiler and every compiled program is a process of its own, so whatever goes wrong in one run is a row of the
//! results. A run is kept as soon as it ends, under the hash of all that it depends on. That is all there is to
//! resuming, and to merging shards.

mod children;
mod corpus;
mod file;
mod folder;
mod listing;
mod matrix;
mod measure;
mod plan;
mod process;
mod report;
mod results;
mod sheets;
mod tools;

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use crate::support::diagnostic::{Error, Result};
use crate::support::files::tell;
pub(crate) use children::obey_signal;
use folder::Folder;
pub(crate) use plan::{Plan, Shard};
use results::{Results, Status};

/// Does the runs of a shard that `output` does not have yet, `jobs` at a time. With `retry`, those that failed are
/// done again too.
pub(crate) fn run(plan: &Plan, shard: Shard, output: &Path, jobs: usize, retry: bool) -> Result<Results> {
    let folder = Folder::open(output)?;
    let runs: Vec<_> = plan.runs(shard).collect();
    let is_done = |key| folder.outcome(key).is_some_and(|outcome| !retry || outcome.status == Status::Ok);
    let due: Vec<_> = runs.iter().filter(|run| !is_done(&run.subject.key)).collect();
    if due.len() < runs.len() {
        tell(format_args!("{} of {} runs are done already", runs.len() - due.len(), runs.len()));
    }
    let bar = ProgressBar::new(runs.len() as u64).with_position((runs.len() - due.len()) as u64);
    bar.set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} runs").expect("the template is well formed"));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.min(due.len().max(1))).build();
    let pool = pool.map_err(|error| Error::new(format!("cannot start threads: {error}")))?;
    pool.install(|| {
        due.into_iter().par_bridge().try_for_each(|run| {
            let (outcome, code) = measure::measure(plan, run, folder.scratch()?.path());
            children::may_go_on()?;
            folder.keep(&run.subject.key, &outcome, &code)?;
            bar.inc(1);
            let done = bar.position();
            bar.suspend(|| tell(format_args!("[{done}/{}] {}: {}", runs.len(), run.subject, outcome.status)));
            Ok(())
        })
    })?;
    bar.finish_and_clear();
    let rows = runs.iter().map(|run| folder.row(&run.subject)).collect::<Result<_>>()?;
    publish(&folder, Results { manifest: plan.manifest.clone(), rows })
}

/// Joins the folders of an experiment's shards, which together must have all its runs.
pub(crate) fn merge(shards: &[PathBuf], output: &Path) -> Result<Results> {
    let parts = shards.iter().map(|shard| Ok((shard.as_path(), Results::read(shard)?)));
    let parts = parts.collect::<Result<Vec<_>>>()?;
    let results = Results::merged(&parts)?;
    let folder = Folder::open(output)?;
    for (shard, part) in parts.iter().rev() {
        for row in &part.rows {
            folder.keep(&row.subject.key, &row.outcome, &folder::code(shard, &row.subject.key)?)?;
        }
    }
    publish(&folder, results)
}

fn publish(folder: &Folder, results: Results) -> Result<Results> {
    let mut files = report::files(&results, &|key| folder::code(&folder.path, key))?;
    // The results come last, so that a folder which has them is complete.
    files.extend(results.files());
    folder.publish(&files)?;
    Ok(results)
}
