//! Takes an experiment's file, and fills a folder with its results and a report.
//!
//! Every compiler and every compiled program is a process of its own, so whatever goes wrong in one run is a row of the
//! results. A run is kept as soon as it ends, under the hash of all that it depends on. That is all there is to
//! resuming, and to merging shards.

mod children;
mod comparisons;
mod configuration;
mod corpus;
mod count;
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
mod stats;
mod timing;
mod tools;

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use crate::support::diagnostic::{Error, Result};
use crate::support::files::tell;
pub(crate) use children::obey_signal;
use folder::Folder;
use measure::Bench;
use plan::Run;
pub(crate) use plan::{Plan, Shard};
use results::{Results, Row, Status};

/// Does the runs of a shard that `output` does not have yet, `jobs` at a time. With `retry`, those that failed are
/// done again too.
pub(crate) fn run(plan: &Plan, shard: Shard, output: &Path, jobs: usize, retry: bool) -> Result<Results> {
    let folder = Folder::open(output)?;
    let groups: Vec<_> = plan.groups(shard).collect();
    let runs = || groups.iter().copied().flatten();
    let bar = ProgressBar::new(runs().count() as u64);
    bar.set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} runs").expect("the template is well formed"));
    let work = Work { plan, folder: &folder, retry, bar };
    let done = runs().filter(|run| !work.is_due(run)).count();
    if done > 0 {
        tell(format_args!("{done} of {} runs are done already", runs().count()));
    }
    work.bar.set_position(done as u64);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.min(runs().count().max(1))).build();
    let pool = pool.map_err(|error| Error::new(format!("cannot start threads: {error}")))?;
    pool.install(|| groups.par_iter().with_max_len(1).try_for_each(|runs| work.group(runs)))?;
    work.bar.finish_and_clear();
    let mut rows = runs().map(|run| folder.row(&run.subject)).collect::<Result<Vec<Row>>>()?;
    rows.sort_by_key(|row| row.subject.run);
    publish(&folder, Results { manifest: plan.manifest.clone(), rows })
}

struct Work<'a> {
    plan: &'a Plan,
    folder: &'a Folder,
    retry: bool,
    bar: ProgressBar,
}

impl<'a> Work<'a> {
    fn is_due(&self, run: &Run) -> bool {
        self.folder.outcome(&run.subject.key).is_none_or(|outcome| self.retry && outcome.status != Status::Ok)
    }

    /// Does those of a group's runs that are due. With repeats, all that went well are then timed together.
    fn group(&self, runs: &'a [Run]) -> Result<()> {
        let fresh = runs.par_iter().with_max_len(1).map(|run| self.is_due(run).then(|| self.first(run)).transpose());
        let fresh: Vec<_> = fresh.collect::<Result<_>>()?;
        let rounds = self.plan.manifest.repeats;
        let kept = runs.iter().map(|run| self.folder.row(&run.subject)).collect::<Result<Vec<_>>>()?;
        if rounds == 1 || timing::is_done(kept.iter().map(|row| &row.outcome)) {
            return Ok(());
        }
        self.bar.suspend(|| tell(format_args!("timing {} in {rounds} rounds", runs[0].subject.program)));
        let sound = runs.iter().zip(fresh).zip(kept).filter(|(_, row)| row.outcome.is_sound());
        let benches = sound.map(|((run, fresh), row)| fresh.map_or_else(|| self.bench(run, row.outcome.executed), Ok));
        let mut benches = benches.collect::<Result<Vec<_>>>()?;
        timing::interleave(&mut benches, rounds)?;
        benches.iter().try_for_each(|bench| self.keep(bench))
    }

    fn first(&self, run: &'a Run) -> Result<Bench<'a>> {
        let bench = self.bench(run, None)?;
        self.keep(&bench)?;
        self.bar.inc(1);
        let (done, all) = (self.bar.position(), self.bar.length().unwrap_or_default());
        self.bar.suspend(|| tell(format_args!("[{done}/{all}] {}: {}", run.subject, bench.outcome.status)));
        Ok(bench)
    }

    fn bench(&self, run: &'a Run, executed: Option<u64>) -> Result<Bench<'a>> {
        let bench = Bench::measure(self.plan, run, self.folder.scratch()?, executed);
        children::may_go_on().map(|()| bench)
    }

    fn keep(&self, bench: &Bench<'_>) -> Result<()> {
        self.folder.keep(&bench.run.subject.key, &bench.outcome, &bench.code)
    }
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
