//! Subtargets: a description as it reads under the `when` blocks that one function's features and attributes turn on.

use std::ops::Deref;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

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
    /// For each block that has something in it, its alternatives. All the literals of one have to be met. With them is
    /// whether it may have patterns.
    pub blocks: Vec<(Vec<Vec<Literal>>, bool)>,
    /// Each name that brings features with it, and those. An included file may ask about any of these.
    pub implications: Vec<(usize, Vec<usize>)>,
    /// The features that an extension turns on for every function.
    pub given: Conditions,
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

/// The name that holds of a function which has a vector. No attribute can have it.
pub(super) const VECTORS: &str = "\"vectors";
/// The one that holds while a description is checked.
pub(super) const SEMANTICS: &str = "\"semantics";

impl Switches {
    pub fn features(&self) -> impl Iterator<Item = usize> {
        self.implications.iter().flat_map(|(name, implied)| implied.iter().chain([name])).copied()
    }

    /// Whether `-FEATURE` holds for `+FEATURE`, or for one that this brings with it.
    fn is_barred(&self, feature: usize, conditions: &Conditions, depth: usize) -> bool {
        let opposite =
            self.names.get_index(feature).and_then(|(name, ())| Some(format!("-{}", name.strip_prefix('+')?)));
        let mut needed = self.implications.iter().filter(|it| it.0 == feature && depth > 0).flat_map(|it| &it.1);
        opposite.and_then(|name| self.names.get_index_of(&name)).is_some_and(|name| {
            conditions.0.contains(&name) || needed.any(|&needed| self.is_barred(needed, conditions, depth - 1))
        })
    }

    /// Adds the features that others bring, unless they are taken away by name.
    pub fn complete(&self, conditions: &mut Conditions) {
        let mut pending: Vec<usize> = self.features().filter(|name| conditions.0.contains(name)).collect();
        let mut seen = Set::default();
        while let Some(name) = pending.pop() {
            if seen.insert(name) {
                pending.extend(self.implications.iter().filter(|it| it.0 == name).flat_map(|it| &it.1));
                match self.is_barred(name, conditions, self.implications.len()) {
                    true => conditions.0.remove(&name),
                    false => conditions.0.insert(name),
                };
            }
        }
    }

    fn states(&self, conditions: &Conditions) -> Vec<bool> {
        let blocks = self.blocks.iter().map(|block| block.0.iter().any(|literals| conditions.meet(literals)));
        blocks.chain(self.features().map(|feature| conditions.0.contains(&feature))).collect()
    }
}

impl Target {
    /// Notes an attribute or a module flag, which a description may ask about as `NAME` or as `NAME=VALUE`.
    pub(crate) fn note(&self, conditions: &mut Conditions, name: &str, value: &str) {
        let names = &self.switches.names;
        conditions.0.extend(names.get_index_of(name));
        conditions.0.extend(names.get_index_of(&[name, "=", value].concat()));
    }

    pub(crate) fn note_vectors(&self, conditions: &mut Conditions) {
        conditions.0.extend(self.switches.names.get_index_of(VECTORS));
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
        let [conditions, usual] = &[conditions.clone(), self.switches.given.clone()].map(|mut conditions| {
            conditions.0.extend(&self.switches.given.0);
            self.switches.complete(&mut conditions);
            conditions
        });
        let states = self.switches.states(conditions);
        let subtarget = match states == self.switches.states(usual) {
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
            let (source, bases) = self.descriptions.split_last().expect("a target has a description");
            read.insert(states.clone(), Arc::new(Self::read(source, Some(bases), conditions)?));
        }
        Ok(read[&states].clone())
    }

    /// The description with its vectors and its semantics: as it is, with each feature, and with each `when` block on
    /// that has patterns. The other blocks are read too, so that a mistake in one shows before a function needs it.
    pub(crate) fn every_subtarget(&self) -> Result<Vec<Self>> {
        let switches = &self.switches;
        let asked = switches.blocks.iter().map(|(alternatives, has_patterns)| {
            (alternatives[0].iter().filter(|it| it.1).map(|it| it.0).collect::<Set<usize>>(), *has_patterns)
        });
        let featured = switches.features().map(|feature| (Set::from_iter([feature]), true));
        let mut distinct = OrderedMap::default();
        for (mut names, is_wanted) in [(Set::default(), true)].into_iter().chain(featured).chain(asked) {
            names.extend(
                [VECTORS, SEMANTICS].iter().filter(|_| is_wanted).filter_map(|&it| switches.names.get_index_of(it)),
            );
            let mut conditions = Conditions(names.into_iter().chain(switches.given.0.iter().copied()).collect());
            switches.complete(&mut conditions);
            distinct.entry((switches.states(&conditions), is_wanted)).or_insert((conditions, is_wanted));
        }
        let (source, bases) = self.descriptions.split_last().expect("a target has a description");
        let read = |(conditions, is_wanted): (Conditions, bool)| {
            Self::read(source, Some(bases), &conditions).map(|target| is_wanted.then_some(target)).transpose()
        };
        distinct.into_values().collect::<Vec<_>>().into_par_iter().filter_map(read).collect()
    }
}
