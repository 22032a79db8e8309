//! The question that extraction answers.

use smallvec::SmallVec;

use crate::support::arena::{Arena, Key, key};

key!(
    /// Something that may have to be computed: an e-class, or an e-class in one form.
    pub(crate) Need
);
key!(
    /// A memory access, which must not happen twice. Candidates that rule each other out are said to make one too.
    pub(crate) Access
);

/// A candidate: one way to meet a need of a [`Problem`].
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// Finite, and not negative.
    pub(crate) cost: f64,
    /// What has to be computed first. A need may be listed twice, and is paid for once.
    pub(crate) operands: SmallVec<[Need; 4]>,
    /// Accesses that this candidate makes as their usual home: it is the plain load.
    pub(crate) owns: Option<Access>,
    /// Accesses that this candidate makes because it has folded them in.
    pub(crate) folds: SmallVec<[Access; 2]>,
}

/// What extraction is asked. A need is a value that may have to be computed, in one form.
///
/// It asks for one candidate for each root and, in turn, for each operand of a candidate, such that they form no cycle
/// and no memory access is made twice. The cost is the sum over the candidates, each counted once.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    /// A need with no candidates cannot be met, and neither can a candidate that has it as an operand.
    pub(crate) needs: Arena<Need, Vec<Choice>>,
    pub(crate) roots: Vec<Need>,
    pub(crate) accesses: usize,
}

impl Problem {
    pub(crate) fn add_access(&mut self) -> Access {
        self.accesses += 1;
        Access::new(self.accesses - 1)
    }
}

/// An answer to a [`Problem`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Solution {
    /// For each need that the roots reach, the index of its candidate; for the others, nothing.
    pub choices: Arena<Need, Option<u32>>,
    pub cost: f64,
}
