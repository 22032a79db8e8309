//! What moves the lanes of a vector that no register holds, each of which is a scalar of its own.

use smallvec::SmallVec;

use super::memory::Place;
use super::scalar::{Scalar, Scalars};
use crate::ir::{Constant, Op};

/// One lane of each operand. A scalar stands for every lane.
pub(super) fn lane_of_each<'a>(args: &[Scalars<'a>], lane: usize) -> SmallVec<[Scalar<'a>; 4]> {
    args.iter().map(|arg| arg[if arg.len() == 1 { 0 } else { lane }]).collect()
}

/// An index that is out of range gives poison, so any lane will do for it.
pub(super) fn extract<'a>(lanes: &[Scalar<'a>], index: Scalar<'a>) -> Scalar<'a> {
    let index = index.zext(32);
    if let Some(index) = index.known() {
        return lanes[index as usize % lanes.len()];
    }
    (1..).zip(&lanes[1..]).fold(lanes[0], |chosen, (at, &lane)| index.test(Op::Eq, at).select(lane, chosen))
}

pub(super) fn insert<'a>(lanes: &[Scalar<'a>], new: Scalar<'a>, index: Scalar<'a>) -> Scalars<'a> {
    let index = index.zext(32);
    if let Some(index) = index.known() {
        let mut lanes = Scalars::from_slice(lanes);
        let at = index as usize % lanes.len();
        lanes[at] = new;
        return lanes;
    }
    (0..).zip(lanes).map(|(at, &lane)| index.test(Op::Eq, at).select(new, lane)).collect()
}

pub(super) fn shuffle<'a>(first: &[Scalar<'a>], second: &[Scalar<'a>], mask: &[Scalar<'a>]) -> Scalars<'a> {
    let pick = |index: &Scalar| {
        let index = index.known()? as usize;
        first.get(index).or_else(|| second.get(index - first.len())).copied()
    };
    mask.iter()
        .map(|index| pick(index).unwrap_or_else(|| first[0].builder.constant(first[0].kind, Constant::Undef)))
        .collect()
}

/// Where the lanes of a masked access are.
pub(super) enum Addresses<'c, 'a> {
    /// One after the other from here.
    Contiguous(Scalar<'a>),
    /// The lanes that are on, one after the other from here.
    Compressed(Scalar<'a>),
    Each(&'c [Scalar<'a>]),
}

impl<'a> Addresses<'_, 'a> {
    /// A lane that is off goes to a scratch slot, which takes no branch.
    fn places(self, mask: &[Scalar<'a>], bytes: u64) -> Vec<Place<'a>> {
        let builder = mask[0].builder;
        let scratch = builder.scratch(bytes);
        let mut skipped = builder.int(builder.word, 0);
        let place = |(lane, on): (usize, &Scalar<'a>)| {
            let on = on.freeze();
            let address = match self {
                Self::Contiguous(base) => base + lane as u64 * bytes,
                Self::Each(addresses) => addresses[lane],
                Self::Compressed(base) => {
                    let address = base + skipped * bytes;
                    skipped = skipped + on.zext(builder.word);
                    address
                }
            };
            Place::new(on.select(address.zext(builder.word), scratch), 1, false)
        };
        mask.iter().enumerate().map(place).collect()
    }

    pub fn load(self, mask: &[Scalar<'a>], otherwise: &[Scalar<'a>]) -> Scalars<'a> {
        let lanes = self.places(mask, otherwise[0].kind.bytes()).into_iter().zip(mask).zip(otherwise);
        lanes.map(|((place, on), &otherwise)| on.select(place.load(otherwise.kind), otherwise)).collect()
    }

    pub fn store(self, mask: &[Scalar<'a>], lanes: &[Scalar<'a>]) {
        self.places(mask, lanes[0].kind.bytes()).into_iter().zip(lanes).for_each(|(place, &lane)| place.store(lane));
    }
}
