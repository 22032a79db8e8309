//! Ratios between two sides, and whether they are more than noise.

use super::interval::Confidence;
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

/// Where code and data happen to lie moves a time by this much, and in every round alike.
pub(super) const BIAS: f64 = 0.03;

pub(super) const COST: Figure = exact("cost", |it| it.cost.into_iter().collect());
pub(super) const INSTRUCTIONS: Figure = exact("IR instructions", |it| count(it.instructions));
pub(super) const FIGURES: [Figure; 6] = [
    exact("size", |it| count(it.size)),
    INSTRUCTIONS,
    COST,
    // The loader's share depends a little on paths and the environment.
    Figure { floor: 0.001, ..exact("executed", |it| count(it.executed)) },
    Figure { name: "run time", samples: |it| it.run_seconds.clone(), is_time: true, floor: BIAS },
    Figure { name: "compile time", samples: |it| it.compile_seconds.clone(), is_time: true, floor: BIAS },
];

/// A figure of one function.
pub(super) type Measure = (&'static str, fn(&Function) -> Option<f64>);

pub(super) const MEASURES: [Measure; 3] = [
    ("IR instructions", |it| it.instructions.map(|count| count as f64)),
    ("size", |it| it.size.map(|size| size as f64)),
    ("cost", |it| it.cost),
];

/// The runs of one program on one side and on its baseline.
pub(super) type Pair<'a> = [&'a Row; 2];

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
    /// A time has one if its sides were taken in the same rounds.
    pub interval: Option<[f64; 2]>,
    pub is_noise: bool,
    /// How many it covers.
    pub programs: usize,
}

impl Figure {
    /// The geometric mean of the ratios in those pairs that have the figure.
    pub fn ratio(&self, pairs: &[Pair<'_>], confidence: Confidence) -> Option<Ratio> {
        let is_paired = |[own, baseline]: &Pair<'_>| {
            own.outcome.timed_with.is_some() && own.outcome.timed_with == baseline.outcome.timed_with
        };
        let samples = pairs.iter().map(|pair| pair.map(|row| (self.samples)(&row.outcome)));
        self.ratio_of(samples.collect(), pairs.iter().all(is_paired).then_some(confidence))
    }

    fn ratio_of(&self, mut samples: Vec<[Vec<f64>; 2]>, confidence: Option<Confidence>) -> Option<Ratio> {
        samples.retain(|sides| sides.iter().all(|side| !side.is_empty() && side.iter().all(|&sample| sample > 0.0)));
        let mean = |side: &[f64]| side.iter().map(|sample| sample.ln()).sum::<f64>() / side.len() as f64;
        let sum: f64 = samples.iter().map(|[own, baseline]| mean(own) - mean(baseline)).sum();
        let value = (sum / samples.len() as f64).exp();
        let interval = confidence.filter(|_| self.is_time).and_then(|confidence| confidence.interval(&samples));
        let range = if self.is_time { interval } else { Some([value; 2]) };
        let is_noise = range.is_none_or(|[low, high]| low < 1.0 + self.floor && high > 1.0 - self.floor);
        (!samples.is_empty()).then_some(Ratio { value, interval, is_noise, programs: samples.len() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIME: &Figure = &FIGURES[5];

    fn is_noise(subject: &[f64], baseline: &[f64]) -> bool {
        TIME.ratio_of(vec![[subject.into(), baseline.into()]], Some(Confidence { ratios: 1 })).unwrap().is_noise
    }

    #[test]
    fn a_time_differs_only_beyond_its_spread() {
        assert!(!is_noise(&[1.20, 1.21, 1.19], &[1.00, 1.01, 0.98]));
        assert!(is_noise(&[1.0, 1.2, 1.4], &[1.2, 1.0, 0.8]));
        assert!(is_noise(&[1.01, 1.01, 1.01], &[1.0, 1.0, 1.0]));
        assert!(is_noise(&[2.0], &[1.0]));
        assert!(TIME.ratio_of(vec![[vec![2.0; 9], vec![1.0; 9]]], None).unwrap().is_noise, "these are not paired");
    }

    /// In how many of 300 reports on ten programs a time is not called noise. The machine's speed changes from round
    /// to round, and one process in five meets a burst of other work.
    fn reports_with_a_difference(rounds: usize, truth: f64) -> usize {
        let mut random = fastrand::Rng::with_seed(1);
        let mut program = || {
            let speeds: Vec<_> = (0..rounds).map(|_| 1.0 + random.f64()).collect();
            let mut noise = || 1.0 + 0.1 * random.f64() + if random.u8(..5) == 0 { 0.7 * random.f64() } else { 0.0 };
            [truth, 1.0].map(|work| speeds.iter().map(|speed| work * speed * noise()).collect::<Vec<_>>())
        };
        let mut has_difference = || {
            let programs: Vec<_> = (0..10).map(|_| program()).collect();
            let mut lines = programs.chunks(1).chain([&programs[..]]);
            lines.any(|line| !TIME.ratio_of(line.into(), Some(Confidence { ratios: 11 })).unwrap().is_noise)
        };
        (0..300).filter(|_| has_difference()).count()
    }

    #[test]
    fn equal_sides_are_noise_on_a_loaded_machine() {
        for rounds in [2, 3, 5, 20] {
            assert!(reports_with_a_difference(rounds, 1.0) <= 15, "in {rounds} rounds");
        }
    }

    #[test]
    fn a_real_difference_shows_on_a_loaded_machine() {
        assert!(reports_with_a_difference(5, 1.2) >= 285);
    }

    #[test]
    fn the_mean_is_geometric_and_skips_missing_figures() {
        let samples = vec![[vec![8.0], vec![1.0]], [vec![1.0], vec![2.0]], [vec![5.0], vec![]], [vec![0.0], vec![0.0]]];
        let ratio = COST.ratio_of(samples, None).unwrap();
        assert!((ratio.value - 2.0).abs() < 1e-12 && !ratio.is_noise && ratio.programs == 2);
        assert!(COST.ratio_of(Vec::new(), None).is_none());
    }
}
