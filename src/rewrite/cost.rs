//! A cost model of the user's own.

use std::fmt::Debug;

/// Prices the instructions that extraction chooses among. Set [`Options::cost_model`](crate::Options::cost_model).
///
/// The cost of a function is the sum over the instructions that are chosen, each counted once.
pub trait CostModel: Debug + Send + Sync {
    /// A cost below 0 counts as 0. One above 10^12, or a NaN, counts as 10^12.
    fn cost(&self, instruction: &Instruction<'_>) -> f64;
}

/// An instruction that may be chosen, at one place in a function.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Instruction<'a> {
    /// Under `compile`, its name in the target's description. Under `opt`, the operation's name in the rule language.
    pub name: &'a str,
    /// What glair's own model makes it cost. A simple instruction that runs once costs about 1.
    pub usual_cost: f64,
    /// How often it is thought to run for each call of the function. It is 1 under `opt`.
    pub frequency: f64,
    /// Its size, with its operands. It is 0 under `opt`.
    pub bytes: u32,
    /// The cycles until its result is ready. It is 0 under `opt`.
    pub latency: u32,
}

/// Sums of such costs stay finite.
const DEAREST: f64 = 1e12;

impl Instruction<'_> {
    pub(crate) fn cost_under(&self, model: Option<&dyn CostModel>) -> f64 {
        match model.map(|model| model.cost(self)) {
            None => self.usual_cost,
            Some(cost) if cost.is_nan() => DEAREST,
            Some(cost) => cost.clamp(0.0, DEAREST),
        }
    }
}
