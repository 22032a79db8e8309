//! Makes one legal vector of a run of lanes. This only says where each lane comes from, with shuffles of at most two
//! vectors of one type. Rules and extraction find the instructions for those.

use smallvec::SmallVec;

use super::{Builder, Kind, Lane, Vector};
use crate::ir::{Constant, Flags, Op, Value};
use crate::rewrite::node::{Lanes, Scalar, Ty};
use crate::target::{Effort, Probe, Shown};

/// A run of a legal vector's lanes that starts at a multiple of its length, by that vector and its first lane.
type Window = (Value, usize);

/// From so many lanes on, a scalar is splatted and not inserted into each.
const SPLAT_LANES: usize = 3;

/// The windows of this length that lanes come from, in the order of their first use.
fn windows(lanes: &[Lane<'_>], length: usize) -> SmallVec<[Window; 4]> {
    let mut windows = SmallVec::new();
    for lane in lanes {
        if let &Lane::Of(source, index) = lane
            && let window = (source, usize::from(index) / length * length)
            && !windows.contains(&window)
        {
            windows.push(window);
        }
    }
    windows
}

/// The lanes for which `keeps` holds, and poison in place of the others.
fn only<'a>(lanes: &[Lane<'a>], keeps: impl Fn(usize, &Lane<'a>) -> bool) -> Vec<Lane<'a>> {
    lanes.iter().enumerate().map(|(at, lane)| if keeps(at, lane) { *lane } else { Lane::Poison }).collect()
}

/// The window that these lanes are, but for those that are poison.
fn as_window(lanes: &[Lane<'_>]) -> Option<Window> {
    let is_in_place = |(at, lane): (usize, &Lane<'_>)| match *lane {
        Lane::Of(_, index) => usize::from(index) % lanes.len() == at,
        _ => lane.is_poison(),
    };
    let [window] = windows(lanes, lanes.len())[..] else { return None };
    lanes.iter().enumerate().all(is_in_place).then_some(window)
}

/// Whether lanes are whole windows, splats and constants side by side.
fn is_concatenation(lanes: &[Lane<'_>]) -> bool {
    let (low, high) = lanes.split_at(lanes.len() / 2);
    as_window(lanes).is_some()
        || Lane::shown(lanes) != Shown::Value
        || low.len() > 1 && is_concatenation(low) && is_concatenation(high)
}

impl<'a> Builder<'a> {
    /// There are a power of two of lanes, and no more than a register holds. One lane gives a scalar.
    pub(super) fn piece(&'a self, kind: Kind, lanes: &[Lane<'a>]) -> Value {
        let (ty, (low, high)) = (self.piece_type(kind, lanes.len()), lanes.split_at(lanes.len() / 2));
        if let &[only] = lanes {
            return self.scalar_of(kind, only).defined().value();
        }
        if let Some(window) = as_window(lanes) {
            return self.window(window, ty);
        }
        match (Lane::shown(lanes), Lane::repeated(lanes)) {
            (Shown::Constant(constant), _) => self.constant_piece(ty, &constant),
            (Shown::Splat, Some(scalar)) => self.piece_operation(Op::Splat, Flags::empty(), ty, [scalar.value()]),
            _ if is_concatenation(lanes) => self.concatenated(kind, low, high),
            _ if kind == Kind::BOOL => self.mask_piece(lanes),
            _ if lanes.iter().any(|lane| matches!(lane, Lane::Scalar(_))) => self.with_scalars(kind, lanes),
            _ => self.gathered(kind, lanes),
        }
    }

    fn constant_piece(&self, ty: Ty, lanes: &[Option<u128>]) -> Value {
        let lane = |lane: &Option<u128>| lane.map_or(Constant::Poison, Constant::Bits);
        let constant = match lanes.iter().all(|own| *own == lanes[0]) {
            true => lane(&lanes[0]),
            false => Constant::Aggregate(lanes.iter().map(lane).collect()),
        };
        self.draft().legal.body.constant(ty.to_type(), constant)
    }

    fn concatenated(&'a self, kind: Kind, low: &[Lane<'a>], high: &[Lane<'a>]) -> Value {
        let halves = [low, high].map(|half| self.piece(kind, half));
        self.piece_operation(Op::Concat, Flags::empty(), self.piece_type(kind, 2 * low.len()), halves)
    }

    /// A window as a value of this type. A shorter vector is widened.
    fn window(&self, (mut value, start): Window, wanted: Ty) -> Value {
        let mut ty = self.type_of(value);
        while ty.lanes > wanted.lanes {
            ty.lanes /= 2;
            let op = if start & usize::from(ty.lanes) == 0 { Op::Lo } else { Op::Hi };
            value = self.piece_operation(op, Flags::empty(), ty, [value]);
        }
        while ty.lanes < wanted.lanes {
            let poison = self.constant_piece(ty, &[None]);
            ty.lanes *= 2;
            value = self.piece_operation(Op::Concat, Flags::empty(), ty, [value, poison]);
        }
        value
    }

    fn longest_source(&self, lanes: &[Lane<'a>]) -> usize {
        let sources = windows(lanes, usize::MAX).into_iter();
        sources.map(|(source, _)| self.type_of(source).lanes.into()).fold(lanes.len(), usize::max)
    }

    /// The lanes of masks are moved as integers.
    fn mask_piece(&'a self, lanes: &[Lane<'a>]) -> Value {
        let kind = self.mask_lane(self.longest_source(lanes));
        let mut extended: Vec<(Value, Value)> = Vec::new();
        for (source, _) in windows(lanes, usize::MAX) {
            let ty = self.piece_type(kind, self.type_of(source).lanes.into());
            extended.push((source, self.piece_operation(Op::SExt, Flags::empty(), ty, [source])));
        }
        let mut scalars: Vec<(Value, Lane<'a>)> = Vec::new();
        let widen = |&lane: &Lane<'a>| match lane {
            Lane::Poison => lane,
            Lane::Of(source, index) => {
                extended.iter().find(|it| it.0 == source).map_or(lane, |it| Lane::Of(it.1, index))
            }
            Lane::Scalar(scalar) => {
                scalars.iter().find(|it| it.0 == scalar.value()).map(|it| it.1).unwrap_or_else(|| {
                    scalars.push((scalar.value(), Lane::Scalar(scalar.sext(kind.bits()))));
                    scalars[scalars.len() - 1].1
                })
            }
        };
        let integers = self.piece(kind, &lanes.iter().map(widen).collect::<Vec<_>>());
        self.piece_operation(Op::Trunc, Flags::NSW, self.piece_type(Kind::BOOL, lanes.len()), [integers])
    }

    fn with_scalars(&'a self, kind: Kind, lanes: &[Lane<'a>]) -> Value {
        let ty = self.piece_type(kind, lanes.len());
        let variable = |lane: &Lane<'a>| match lane {
            Lane::Scalar(scalar) if lane.constant().is_none() => Some(scalar.value()),
            _ => None,
        };
        let variables: Vec<Value> = lanes.iter().filter_map(variable).collect();
        let is_frequent = |value: &&Value| variables.iter().filter(|other| other == value).count() >= SPLAT_LANES;
        // Constants, and a scalar that is in many lanes, are a vector of their own.
        let apart = match variables.iter().find(is_frequent) {
            Some(&frequent) => only(lanes, |_, lane| variable(lane) == Some(frequent)),
            None if variables.is_empty() => only(lanes, |_, lane| matches!(lane, Lane::Scalar(_))),
            None => return self.with_variables(kind, lanes),
        };
        let other = self.piece(kind, &Vector { builder: self, kind, lanes: apart.clone() }.filled_run(0, lanes.len()));
        let rest = only(lanes, |at, _| apart[at].is_poison());
        if let (&[window], true) =
            (&windows(&rest, lanes.len())[..], rest.iter().all(|it| !matches!(it, Lane::Scalar(_))))
        {
            let pick = |(at, lane): (usize, &Lane<'a>)| match *lane {
                Lane::Of(_, index) => Some(usize::from(index) - window.1),
                _ => (!apart[at].is_poison()).then_some(lanes.len() + at),
            };
            let picks: Vec<_> = rest.iter().enumerate().map(pick).collect();
            return self.shuffled(kind, [self.window(window, ty), other], &picks);
        }
        let picks = (0..lanes.len())
            .map(|at| (!lanes[at].is_poison()).then(|| at + if rest[at].is_poison() { lanes.len() } else { 0 }));
        self.shuffled(kind, [self.piece(kind, &rest), other], &picks.collect::<Vec<_>>())
    }

    /// Inserts each scalar that is no constant. Where no instruction does that, halves are built apart and joined.
    fn with_variables(&'a self, kind: Kind, lanes: &[Lane<'a>]) -> Value {
        let (ty, (low, high)) = (self.piece_type(kind, lanes.len()), lanes.split_at(lanes.len() / 2));
        let is_variable = |lane: &Lane<'a>| matches!(lane, Lane::Scalar(_)) && lane.constant().is_none();
        let variables = lanes.iter().filter(|lane| is_variable(lane)).count();
        let last = Shown::Constant(Lanes::from_elem(Some(lanes.len() as u128 - 1), 1));
        let operands = [(ty, Shown::Value), (Ty::scalar(ty.scalar), Shown::Value), (Ty::scalar(Scalar::Int(32)), last)];
        let plan = self.target.plan(&Probe::new(Op::InsertElement, Flags::empty(), ty, operands), Effort::Thorough);
        let is_mostly_scalars = 2 * variables > lanes.iter().filter(|lane| !lane.is_poison()).count();
        if low.len() > 1 && variables > 1 && is_mostly_scalars && !plan.is_some_and(|plan| plan.is_direct()) {
            return self.concatenated(kind, low, high);
        }
        let mut value = self.piece(kind, &only(lanes, |_, lane| !is_variable(lane)));
        for (at, &lane) in lanes.iter().enumerate().filter(|(_, lane)| is_variable(lane)) {
            let args = [value, self.scalar_of(kind, lane).value(), self.int(32, at as i128).value()];
            value = self.piece_operation(Op::InsertElement, Flags::empty(), ty, args);
        }
        value
    }

    /// Lanes that all come from legal vectors.
    fn gathered(&'a self, kind: Kind, lanes: &[Lane<'a>]) -> Value {
        let (count, longest) = (lanes.len(), self.longest_source(lanes));
        let mut lengths = std::iter::successors(Some(count), |length| Some(2 * length)).take_while(|&it| it <= longest);
        let Some(length) = lengths.find(|&length| windows(lanes, length).len() <= 2) else {
            return self.gathered_in_parts(kind, lanes, longest);
        };
        let (ty, windows) = (self.piece_type(kind, length), windows(lanes, length));
        let pick = |at: usize| {
            let &Lane::Of(source, index) = lanes.get(at)? else { return None };
            let place = |&(own, start): &Window| own == source && (start..start + length).contains(&index.into());
            Some(windows.iter().position(place)? * length + usize::from(index) % length)
        };
        let operand = |index: usize| {
            windows.get(index).map_or_else(|| self.constant_piece(ty, &[None]), |&it| self.window(it, ty))
        };
        let shuffled = self.shuffled(kind, [operand(0), operand(1)], &(0..length).map(pick).collect::<Vec<_>>());
        self.window((shuffled, 0), self.piece_type(kind, count))
    }

    /// From more than two vectors. The lanes are dealt out in runs to two parts that need fewer each, or else each part
    /// takes those of half the vectors.
    fn gathered_in_parts(&'a self, kind: Kind, lanes: &[Lane<'a>], longest: usize) -> Value {
        let (count, sources) = (lanes.len(), windows(lanes, longest));
        let dealt = |run: usize, part: usize| -> Vec<Lane<'a>> {
            lanes.chunks(run).skip(part).step_by(2).flatten().copied().collect()
        };
        let needs = |run: usize| [0, 1].map(|part| windows(&dealt(run, part), longest).len());
        let runs = (0..count.ilog2()).rev().map(|log| 1 << log).filter(|_| count > 2);
        let Some(run) =
            runs.into_iter().find(|&run| needs(run).iter().all(|&needed| needed <= sources.len().div_ceil(2)))
        else {
            let is_first = |lane: &Lane<'a>| {
                windows(&[*lane], longest).iter().all(|it| sources[..sources.len().div_ceil(2)].contains(it))
            };
            let parts = [true, false].map(|first| self.piece(kind, &only(lanes, |_, lane| is_first(lane) == first)));
            let pick = |(at, lane): (usize, &Lane<'a>)| {
                (!lane.is_poison()).then(|| at + if is_first(lane) { 0 } else { count })
            };
            return self.shuffled(kind, parts, &lanes.iter().enumerate().map(pick).collect::<Vec<_>>());
        };
        let parts = [0, 1].map(|part| self.piece(kind, &dealt(run, part)));
        let place = |at: usize| Lane::Of(parts[at / run % 2], (at / run / 2 * run + at % run) as u8);
        self.piece(
            kind,
            &(0..count).map(|at| if lanes[at].is_poison() { Lane::Poison } else { place(at) }).collect::<Vec<_>>(),
        )
    }

    /// A shuffle, or if the target has no plan for that, each lane by itself.
    fn shuffled(&'a self, kind: Kind, operands: [Value; 2], picks: &[Option<usize>]) -> Value {
        let (ty, count) = (self.type_of(operands[0]), picks.len());
        let (mask_type, mask): (_, Lanes) =
            (Ty { scalar: Scalar::Int(32), ..ty }, picks.iter().map(|it| it.map(|it| it as u128)).collect());
        let shown = |value: Value| match self.draft().legal.body.as_constant(value) {
            Some(Constant::Poison) => Shown::Constant(Lanes::from_elem(None, 1)),
            Some(&Constant::Bits(bits)) => Shown::Constant(Lanes::from_elem(Some(bits), 1)),
            _ => Shown::Value,
        };
        let mask_value = self.constant_piece(mask_type, &mask);
        let is_splat = mask.iter().all(|lane| *lane == mask[0]);
        let mask = Shown::Constant(if is_splat { mask[..1].into() } else { mask });
        if self.can(
            Op::ShuffleVector,
            Flags::empty(),
            ty,
            [(ty, shown(operands[0])), (ty, shown(operands[1])), (mask_type, mask)],
        ) {
            return self.piece_operation(
                Op::ShuffleVector,
                Flags::empty(),
                ty,
                operands.into_iter().chain([mask_value]),
            );
        }
        let scalar = |pick: usize| self.scalar_of(kind, Lane::Of(operands[pick / count], (pick % count) as u8));
        let lanes: Vec<_> =
            picks.iter().map(|pick| pick.map_or(Lane::Poison, |pick| Lane::Scalar(scalar(pick)))).collect();
        self.with_variables(kind, &lanes)
    }
}

impl<'a> Vector<'a> {
    /// The same lanes in pieces of their own, so that each user does not gather them anew from where they came from.
    pub(super) fn settled(self) -> Self {
        let (builder, count) = (self.builder, self.lanes.len());
        let mut lanes = Vec::with_capacity(count);
        for length in builder.lengths(self.kind, count) {
            let run = self.run(lanes.len(), length);
            match is_concatenation(&run) || length == 1 {
                true => lanes.extend(run),
                false => lanes.extend(builder.lanes_of(self.kind, builder.piece(self.kind, &run))),
            }
        }
        // What was poison stays so, for the next shuffle to see.
        self.with_lanes(self.lanes.iter().zip(lanes).map(|(old, new)| if old.is_poison() { *old } else { new }))
    }
}
