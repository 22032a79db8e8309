//! Confidence intervals for ratios.
//!
//! For times, a sample is the logarithm of the ratio within one round, so what slows a whole round down cancels. A report has many
//! ratios, and at 95% each it would show a false difference for every twenty. So the intervals are simultaneous, by
//! Bonferroni's correction.

use distrs::StudentsT;

/// The chance that any interval of a report misses its true ratio.
const RISK: f64 = 0.05;

/// How wide the intervals of one report are.
#[derive(Clone, Copy)]
pub(super) struct Confidence {
    /// How many ratios of times the report has.
    pub ratios: usize,
}

impl Confidence {
    /// The interval of the geometric mean over programs. Each has a time and its baseline's for each round, and it
    /// takes two rounds to know a spread.
    pub fn interval(self, programs: &[[Vec<f64>; 2]]) -> Option<[f64; 2]> {
        let (mut sum, mut variance, mut spread) = (0.0, 0.0, 0.0);
        for [own, baseline] in programs {
            if own.len() < 2 || own.len() != baseline.len() {
                return None;
            }
            let logs = || own.iter().zip(baseline).map(|(own, baseline)| (own / baseline).ln());
            let rounds = own.len() as f64;
            let mean = logs().sum::<f64>() / rounds;
            let variance_of_mean = logs().map(|log| (log - mean).powi(2)).sum::<f64>() / (rounds - 1.0) / rounds;
            sum += mean;
            variance += variance_of_mean;
            spread += variance_of_mean.powi(2) / (rounds - 1.0);
        }
        // Welch and Satterthwaite's degrees of freedom, rounded down to those that the quantile is exact for.
        let freedom = (variance * variance / spread + 1e-9).floor().max(1.0);
        let margin = StudentsT::ppf(1.0 - RISK / 2.0 / self.ratios.max(1) as f64, freedom) * variance.sqrt();
        Some([sum - margin, sum + margin].map(|end| (end / programs.len() as f64).exp()))
    }
}

/// The 95% interval of a geometric mean, if the ratios are a sample of programs. It takes two to know a spread.
pub(super) fn over_programs(ratios: &[f64]) -> Option<[f64; 2]> {
    Confidence { ratios: 1 }.interval(&[[ratios.into(), vec![1.0; ratios.len()]]])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_tables() {
        // The logarithms have a mean of 0.3 and a standard error of 0.1 / sqrt(2).
        let program = [[0.1, 0.2, 0.3, 0.4, 0.5].map(f64::exp).to_vec(), vec![1.0; 5]];
        for (programs, ratios, t) in [(1, 1, 2.776), (1, 5, 4.604), (2, 1, 2.306)] {
            let [low, high] = Confidence { ratios }.interval(&vec![program.clone(); programs]).unwrap().map(f64::ln);
            let margin = t * 0.1 / (2.0 * programs as f64).sqrt();
            assert!((low - (0.3 - margin)).abs() < 1e-4 && (high - (0.3 + margin)).abs() < 1e-4, "{low} to {high}");
        }
    }

    #[test]
    fn what_slows_a_whole_round_cancels() {
        let [low, high] = Confidence { ratios: 9 }.interval(&[[vec![2.0, 16.0, 4.0], vec![1.0, 8.0, 2.0]]]).unwrap();
        assert!((low - 2.0).abs() < 1e-9 && (high - 2.0).abs() < 1e-9);
    }

    #[test]
    fn programs_are_a_sample() {
        let [low, high] = over_programs(&[0.1, 0.2, 0.3, 0.4, 0.5].map(f64::exp)).unwrap().map(f64::ln);
        let margin = 2.776 * 0.1 / 2.0_f64.sqrt();
        assert!((low - (0.3 - margin)).abs() < 1e-4 && (high - (0.3 + margin)).abs() < 1e-4, "{low} to {high}");
        assert_eq!(over_programs(&[0.9]), None);
    }

    #[test]
    fn one_round_gives_none() {
        assert_eq!(Confidence { ratios: 1 }.interval(&[[vec![2.0], vec![1.0]]]), None);
    }
}
