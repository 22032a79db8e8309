//! Ratios between two configurations, and whether they are more than noise.

use std::collections::BTreeMap;

use crate::research::experiment::results::{Function, Outcome, Row};

/// A figure of a whole program.
pub(super) struct Figure {
    pub name: &'static str,
    pub samples: fn(&Outcome) -> Vec<f64>,
    /// Whether the samples vary from one repeat to the next.
    pub is_time: bool,
    /// Smaller relative differences are noise, however well the samples agree.
    pub floor: f64,
}

fn count(value: Option<u64>) -> Vec<f64> {
    value.into_iter().map(|value| value as f64).collect()
}

const fn exact(name: &'static str, samples: fn(&Outcome) -> Vec<f64>) -> Figure {
    Figure { name, samples, is_time: false, floor: 0.0 }
}

/// Repeats follow each other closely, so their spread does not show a machine's slow drift.
const DRIFT: f64 = 0.03;

pub(super) const COST: Figure = exact("cost", |it| it.cost.into_iter().collect());
pub(super) const INSTRUCTIONS: Figure = exact("IR instructions", |it| count(it.instructions));
pub(super) const FIGURES: [Figure; 6] = [
    exact("size", |it| count(it.size)),
    INSTRUCTIONS,
    COST,
    // The loader's share depends a little on paths and the environment.
    Figure { floor: 0.001, ..exact("executed", |it| count(it.executed)) },
    Figure { name: "run time", samples: |it| it.run_seconds.clone(), is_time: true, floor: DRIFT },
    Figure { name: "compile time", samples: |it| it.compile_seconds.clone(), is_time: true, floor: DRIFT },
];

/// A figure of one function.
pub(super) type Measure = (&'static str, fn(&Function) -> Option<f64>);

pub(super) const MEASURES: [Measure; 3] = [
    ("IR instructions", |it| it.instructions.map(|count| count as f64)),
    ("size", |it| it.size.map(|size| size as f64)),
    ("cost", |it| it.cost),
];

/// The runs of one program under a configuration and under its baseline.
pub(super) type Pair<'a> = [&'a Row; 2];

/// The programs that went well under both configurations.
pub(super) fn pairs<'a>(rows: &[&'a Row], [subject, baseline]: [&str; 2]) -> Vec<Pair<'a>> {
    let of = |name| rows.iter().copied().filter(move |row| row.subject.configuration == name && row.outcome.is_sound());
    let baselines: BTreeMap<_, _> = of(baseline).map(|row| (&row.subject.program, row)).collect();
    of(subject).filter_map(|row| Some([row, *baselines.get(&row.subject.program)?])).collect()
}

/// A function that both runs of a pair have.
pub(super) struct Match<'a> {
    pub pair: Pair<'a>,
    pub name: &'a str,
    pub values: [f64; 2],
}

pub(super) fn matches<'a>(pairs: &[Pair<'a>], (_, measure): Measure) -> Vec<Match<'a>> {
    let of_pair = |&pair: &Pair<'a>| {
        pair[0].outcome.functions.iter().filter_map(move |(name, function)| {
            Some(Match { pair, name, values: [measure(function)?, measure(pair[1].outcome.functions.get(name)?)?] })
        })
    };
    pairs.iter().flat_map(of_pair).collect()
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Ratio {
    pub value: f64,
    pub is_noise: bool,
}

/// The geometric mean of the ratios in those pairs that have the figure.
pub(super) fn ratio(pairs: &[Pair<'_>], figure: &Figure) -> Option<Ratio> {
    let samples = pairs.iter().map(|pair| pair.map(|row| (figure.samples)(&row.outcome)));
    ratio_of(samples.collect(), figure)
}

/// Times are compared by Welch's test on their logarithms, at 95%.
fn ratio_of(mut samples: Vec<[Vec<f64>; 2]>, figure: &Figure) -> Option<Ratio> {
    samples.retain(|sides| sides.iter().all(|side| !side.is_empty() && side.iter().all(|&sample| sample > 0.0)));
    let (mut sum, mut variance, mut spread) = (0.0, 0.0, 0.0);
    for (side, sign) in samples.iter().flat_map(|sides| sides.iter().zip([1.0, -1.0])) {
        let count = side.len() as f64;
        let mean = side.iter().map(|sample| sample.ln()).sum::<f64>() / count;
        let of_mean = side.iter().map(|sample| (sample.ln() - mean).powi(2)).sum::<f64>() / (count - 1.0) / count;
        sum += sign * mean;
        variance += of_mean;
        spread += of_mean * of_mean / (count - 1.0);
    }
    let value = (sum / samples.len() as f64).exp();
    // A single sample has no variance, so it never passes.
    let is_significant = variance == 0.0 || sum.abs() > student(variance * variance / spread) * variance.sqrt();
    let is_noise = (value - 1.0).abs() < figure.floor || (figure.is_time && !is_significant);
    (!samples.is_empty()).then_some(Ratio { value, is_noise })
}

/// The 97.5th percentile of Student's t, for the next lower degrees of freedom that the table has.
fn student(freedom: f64) -> f64 {
    let table = [(30.0, 2.042), (15.0, 2.131), (10.0, 2.228), (6.0, 2.447), (4.0, 2.776), (3.0, 3.182), (2.0, 4.303)];
    table.into_iter().find(|&(least, _)| freedom >= least).map_or(12.706, |(_, percentile)| percentile)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(subject: &[f64], baseline: &[f64]) -> Ratio {
        ratio_of(vec![[subject.into(), baseline.into()]], &FIGURES[5]).unwrap()
    }

    #[test]
    fn a_time_differs_only_beyond_its_spread() {
        assert!(!times(&[1.20, 1.21, 1.19], &[1.00, 1.01, 0.99]).is_noise);
        assert!(times(&[1.0, 1.2, 1.4], &[0.8, 1.0, 1.2]).is_noise);
        assert!(times(&[1.01, 1.01, 1.01], &[1.0, 1.0, 1.0]).is_noise);
        assert!(times(&[2.0], &[1.0]).is_noise);
    }

    #[test]
    fn the_mean_is_geometric_and_skips_missing_figures() {
        let samples = vec![[vec![8.0], vec![1.0]], [vec![1.0], vec![2.0]], [vec![5.0], vec![]], [vec![0.0], vec![0.0]]];
        let ratio = ratio_of(samples, &COST).unwrap();
        assert!((ratio.value - 2.0).abs() < 1e-12 && !ratio.is_noise);
        assert!(ratio_of(Vec::new(), &COST).is_none());
    }
}
