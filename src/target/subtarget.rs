//! Subtargets: a description as it reads under the `when` blocks that one function's features and attributes turn on.

use std::ops::Deref;
use std::sync::{Arc, Mutex};

use super::Target;
use crate::support::arena::{Map, OrderedMap, Set};
use crate::support::diagnostic::{Error, Result};

/// Of the names that a description's `when` blocks ask about, those that hold.
#[derive(Clone, Debug, Default)]
pub(crate) struct Conditions(pub(super) Set<usize>);

/// A name, by its index, and whether it has to hold or must not.
pub(super) type Literal = (usize, bool);

/// What the `when` blocks of a description and of its bases ask about.
#[derive(Clone, Debug, Default)]
pub(super) struct Switches {
    pub names: OrderedMap<String, ()>,
    /// For each block that has something in it, its alternatives. All the literals of one have to be met.
    pub blocks: Vec<Vec<Vec<Literal>>>,
    /// The subtargets that have been read, by which blocks are on.
    read: Arc<Mutex<Map<Vec<bool>, Arc<Target>>>>,
}

pub(crate) enum Subtarget<'a> {
    Plain(&'a Target),
    Changed(Arc<Target>),
}

impl Deref for Subtarget<'_> {
    type Target = Target;

    fn deref(&self) -> &Target {
        match self {
            Self::Plain(target) => target,
            Self::Changed(target) => target,
        }
    }
}

impl Conditions {
    pub(super) fn meet(&self, literals: &[Literal]) -> bool {
        literals.iter().all(|(name, holds)| self.0.contains(name) == *holds)
    }
}

impl Switches {
    fn states(&self, conditions: &Conditions) -> Vec<bool> {
        self.blocks.iter().map(|block| block.iter().any(|literals| conditions.meet(literals))).collect()
    }
}

impl Target {
    /// Notes an attribute or a module flag, which a description may ask about as `NAME` or as `NAME=VALUE`.
    pub(crate) fn note(&self, conditions: &mut Conditions, name: &str, value: &str) {
        let names = &self.switches.names;
        conditions.0.extend(names.get_index_of(name));
        conditions.0.extend(names.get_index_of(&[name, "=", value].concat()));
    }

    /// Notes a list such as `+sse2,-avx`, in which the last word on a feature counts.
    pub(crate) fn note_features(&self, conditions: &mut Conditions, features: &str) {
        let mut seen = Set::default();
        let last = features.rsplit(',').map(str::trim).filter(|feature| seen.insert(feature.get(1..)));
        conditions.0.extend(last.filter_map(|feature| self.switches.names.get_index_of(feature)));
    }

    /// Whether a `when` block is about this attribute or module flag. A value that is a word has to be named too.
    pub(crate) fn describes(&self, name: &str, value: &str) -> bool {
        let is_switch = matches!(value, "" | "true" | "1" | "2");
        self.switches.names.contains_key(&if is_switch { name.into() } else { [name, "=", value].concat() })
    }

    pub(crate) fn subtarget(&self, conditions: &Conditions) -> Result<Subtarget<'_>> {
        let states = self.switches.states(conditions);
        let subtarget = match states == self.switches.states(&Conditions::default()) {
            true => Subtarget::Plain(self),
            false => Subtarget::Changed(self.read_under(conditions, states)?),
        };
        match &subtarget.refused {
            Some(names) => Err(Error::new(format!("{names} is not supported by the target {}", self.name))),
            None => Ok(subtarget),
        }
    }

    fn read_under(&self, conditions: &Conditions, states: Vec<bool>) -> Result<Arc<Self>> {
        let mut read = self.switches.read.lock().expect("reading a description does not panic");
        if !read.contains_key(&states) {
            let (source, bases) = self.sources.split_last().expect("a target has a description");
            read.insert(states.clone(), Arc::new(Self::read(source, Some(bases), conditions)?));
        }
        Ok(read[&states].clone())
    }

    /// Reads each `when` block that is off by default, so that a mistake in one shows before a function needs it.
    pub(crate) fn read_every_block(&self) -> Result<()> {
        self.switches.blocks.iter().filter_map(|block| block.first()).try_for_each(|literals| {
            let conditions = Conditions(literals.iter().filter(|it| it.1).map(|it| it.0).collect());
            let (source, bases) = self.sources.split_last().expect("a target has a description");
            super::read::read(source, Some(bases), &conditions).map(drop)
        })
    }
}
