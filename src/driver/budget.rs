//! How much work saturation and the ILP may do, as the user sets it.

use std::str::FromStr;

use crate::rewrite::{egraph, extract};
use crate::support::diagnostic::{Error, Result};

/// Multiples of the usual limits on the work of the e-graph engine and of the ILP, for one function.
///
/// ```
/// let budget: glair::Budget = "2,ilp=0.5".parse()?;
/// assert_eq!((budget.rounds, budget.ilp), (2.0, 0.5));
/// # Ok::<(), glair::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Budget {
    /// The rounds in which rules are applied.
    pub rounds: f64,
    /// The nodes that rules may add.
    pub nodes: f64,
    /// The nodes that the matcher may try.
    pub search: f64,
    /// The exact extractor's searching, bounding and solving.
    pub ilp: f64,
    /// The factor that was given for all limits at once.
    common: f64,
}

/// Larger multiples count as this one, which keeps the limits' arithmetic from overflowing.
const LARGEST: f64 = 1e6;

impl Default for Budget {
    fn default() -> Self {
        Self::all(1.0)
    }
}

impl Budget {
    fn all(factor: f64) -> Self {
        Self { rounds: factor, nodes: factor, search: factor, ilp: factor, common: factor }
    }

    /// Refuses a factor that scales nothing that runs.
    pub(crate) fn check(&self, saturates: bool, solves: bool) -> Result<()> {
        let is_set = |factor: f64| factor != self.common;
        let limits = [("rounds", self.rounds), ("nodes", self.nodes), ("search", self.search)];
        let complaint = match limits.into_iter().find(|&(_, factor)| is_set(factor)) {
            Some((name, _)) if !saturates => format!("the budget `{name}` is for the e-graph engine"),
            _ if !solves && is_set(self.ilp) => "the budget `ilp` is for the extractor `ilp`".into(),
            _ if !saturates && !solves && self.common != 1.0 => {
                "a budget is for the e-graph engine or the extractor `ilp`, and neither runs".into()
            }
            _ => return Ok(()),
        };
        Err(Error::new(complaint))
    }

    pub(crate) fn saturation(&self, mut budget: egraph::Budget) -> egraph::Budget {
        budget.rounds = scale(budget.rounds as usize, self.rounds) as u32;
        budget.nodes = (scale(budget.nodes.0, self.nodes), scale(budget.nodes.1, self.nodes));
        budget.exploring = (scale(budget.exploring.0, self.nodes), scale(budget.exploring.1, self.nodes));
        let search = |usual: u64| scale(usual as usize, self.search) as u64;
        budget.search = (search(budget.search.0), search(budget.search.1));
        budget
    }

    pub(crate) fn extraction(&self, mut budget: extract::Budget) -> extract::Budget {
        for limit in [&mut budget.search, &mut budget.bounding, &mut budget.solving] {
            *limit = scale(*limit, self.ilp);
        }
        budget
    }
}

fn scale(usual: usize, factor: f64) -> usize {
    (usual as f64 * factor.min(LARGEST)).ceil() as usize
}

/// Reads `FACTOR` and `NAME=FACTOR` items with commas between them. A bare factor comes first, and sets every limit.
impl FromStr for Budget {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let factor = |text: &str| {
            let number = text.trim().parse().ok().filter(|number| (0.0..=LARGEST).contains(number));
            number.ok_or_else(|| Error::new(format!("`{text}` is not a number from 0 to {LARGEST}")))
        };
        let mut budget = Self::default();
        for (place, item) in text.split(',').enumerate() {
            match item.split_once('=').map(|(name, value)| (name.trim(), value)) {
                None if place == 0 => budget = Self::all(factor(item)?),
                None => return Err(Error::new(format!("`{item}` needs a name; a fraction is written as in 0.5"))),
                Some(("rounds", value)) => budget.rounds = factor(value)?,
                Some(("nodes", value)) => budget.nodes = factor(value)?,
                Some(("search", value)) => budget.search = factor(value)?,
                Some(("ilp", value)) => budget.ilp = factor(value)?,
                Some((name, _)) => {
                    return Err(Error::new(format!("`{name}` is none of `rounds`, `nodes`, `search` and `ilp`")));
                }
            }
        }
        Ok(budget)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scales_only_what_it_names() {
        let budget: Budget = "rounds=0.5, ilp=0".parse().unwrap();
        let usual = egraph::Budget::default();
        assert_eq!(budget.saturation(usual).rounds, usual.rounds.div_ceil(2));
        assert_eq!(budget.saturation(usual).nodes, usual.nodes);
        assert_eq!(budget.extraction(Default::default()).solving, 0);
    }

    #[test]
    fn refuses_what_is_no_factor() {
        for text in ["", "-1", "nan", "inf", "0,5", "time=2", "nodes="] {
            assert!(text.parse::<Budget>().is_err(), "{text}");
        }
    }
}
