//! Takes the times of runs that will be compared.
//!
//! A machine's speed drifts with its other work, so repeats that follow each other agree with each other and with
//! nothing else. Here each round times every run once, in an order of its own, and the report compares round by round.

use super::children::may_go_on;
use super::measure::Bench;
use super::results::Outcome;
use super::tools::sha256;
use crate::support::diagnostic::Result;

/// Whether the times of the runs that went well all come from the same rounds.
pub(super) fn is_done<'a>(outcomes: impl Iterator<Item = &'a Outcome>) -> bool {
    let marks: Vec<_> = outcomes.filter(|outcome| outcome.is_sound()).map(|outcome| &outcome.timed_with).collect();
    marks.iter().all(|mark| mark.is_some() && *mark == marks[0])
}

/// Replaces the times of runs that have been through their steps once, which has also warmed the caches.
pub(super) fn interleave(benches: &mut [Bench<'_>], rounds: usize) -> Result<()> {
    let mark = sha256(benches.iter().map(|bench| bench.run.subject.key.as_str()).collect::<String>());
    let mut random = fastrand::Rng::with_seed(u64::from_str_radix(&mark[..16], 16).expect("a hash is hexadecimal"));
    for outcome in benches.iter_mut().map(|bench| &mut bench.outcome) {
        (outcome.compile_seconds, outcome.run_seconds) = Default::default();
        outcome.timed_with = Some(mark.clone());
    }
    let mut order: Vec<_> = benches.iter_mut().collect();
    for _ in 0..rounds {
        for take in [Bench::time_compiler, Bench::time_program] {
            random.shuffle(&mut order);
            for bench in order.iter_mut().filter(|bench| bench.outcome.is_sound()) {
                take(bench);
                may_go_on()?;
            }
        }
    }
    Ok(())
}
