//! What both engines do without any rule: fold nodes whose operands are constants or poison.

use smallvec::{SmallVec, smallvec};

use super::fold::is_denormal;
use super::{Folded, Id, Kind, Node, Scalar, Setting, Terms, Ty, fold};
use crate::ir::{Effect, Flags, Op, Signature};

/// The lanes of a constant, or one for all of them. `None` is poison.
pub(crate) type Lanes = SmallVec<[Option<u128>; 2]>;

pub(crate) fn lanes_of(graph: &impl Terms, class: Id) -> Option<Lanes> {
    if !graph.may_be_literal(class) {
        return None;
    } else if let Some(bits) = graph.facts(class).constant() {
        return Some(smallvec![Some(bits)]);
    }
    graph.nodes(class).iter().find_map(|node| match node.kind {
        Kind::Poison if node.ty.scalar.has_bits() => Some(smallvec![None]),
        Kind::Vector => {
            node.args.iter().map(|&lane| lanes_of(graph, lane).map(|lane| lane[0])).collect::<Option<Lanes>>()
        }
        _ => None,
    })
}

/// The constant that a node equals.
pub(crate) fn constant_lanes(graph: &impl Terms, node: &Node) -> Option<Lanes> {
    let Kind::Op(op) = node.kind else { return None };
    if op.effect() == Effect::Pinned || op != Op::Indices && !node.args.iter().any(|&arg| graph.may_be_literal(arg)) {
        return None;
    }
    let args: SmallVec<[Option<Lanes>; 3]> = node.args.iter().map(|&arg| lanes_of(graph, arg)).collect();
    if args.iter().all(Option::is_none) && op != Op::Indices {
        return None;
    }
    let operand = graph.facts(node.args[usize::from(op == Op::Select)]).ty;
    fold_typed(graph.setting(), (op, node.flags), node.ty, operand, &args)
}

/// Like [`fold_lanes`], with what depends on the function or on the layout.
pub(crate) fn fold_typed(
    setting: &Setting,
    (op, flags): (Op, Flags),
    ty: Ty,
    operand: Ty,
    args: &[Option<Lanes>],
) -> Option<Lanes> {
    if op == Op::BitCast && operand.lanes != ty.lanes && !matches!(ty.scalar, Scalar::Ptr(_)) {
        return Some(regroup(args[0].as_ref()?, operand, ty, setting.layout.big_endian));
    }
    let lanes = fold_lanes(op, flags, ty, operand, args)?;
    (!setting.flushes_denormals || !meets_denormal(op, (operand, args), (ty, &lanes))).then_some(lanes)
}

/// A constant that is cast to another number of lanes.
fn regroup(lanes: &Lanes, from: Ty, to: Ty, is_big_endian: bool) -> Lanes {
    let place = |lane: u32, ty: Ty| if is_big_endian { u32::from(ty.lanes.max(1)) - 1 - lane } else { lane };
    let bit = |at: u32| {
        lanes[place(at / from.bits(), from) as usize % lanes.len()].map(|bits| bits >> (at % from.bits()) & 1)
    };
    let lane = |lane: u32| (0..to.bits()).map(|at| bit(place(lane, to) * to.bits() + at).map(|bit| bit << at)).sum();
    (0..to.lanes.max(1).into()).map(lane).collect()
}

/// Whether a fold would come out otherwise where denormals are flushed.
fn meets_denormal(op: Op, (operand, args): (Ty, &[Option<Lanes>]), (ty, result): (Ty, &Lanes)) -> bool {
    let has_one = |ty: Ty, lanes: &Lanes| lanes.iter().flatten().any(|&bits| is_denormal(bits, ty.scalar));
    op.heeds_denormal_mode() && (has_one(ty, result) || args.iter().flatten().any(|lanes| has_one(operand, lanes)))
}

/// The constant that an operation gives, from those of its operands that are constants. `operand` is the type of the
/// first one that is no condition.
pub(crate) fn fold_lanes(op: Op, flags: Flags, ty: Ty, operand: Ty, args: &[Option<Lanes>]) -> Option<Lanes> {
    if matches!(op, Op::ExtractElement | Op::InsertElement | Op::ShuffleVector) {
        return move_lanes(op, ty, operand.lanes.into(), args);
    }
    if op.is_for_vectors() {
        return recut(op, operand.lanes.into(), args);
    }
    if let Some(step) = op.reduces_with() {
        let lanes = args[0].as_ref()?;
        let mut lanes = (0..operand.lanes.into()).map(|lane: usize| Some(smallvec![lanes[lane % lanes.len()]]));
        let first = lanes.next()??;
        return lanes.try_fold(first, |sum, lane| fold_lanes(step, flags, ty, ty, &[Some(sum), lane]));
    }
    match op {
        Op::Indices => return Some((0..ty.lanes.into()).map(Some).collect()),
        Op::Picked => {
            let (mask, wanted) = (args[1].as_ref()?, args[2].as_ref()?);
            let picks = |lane, at: usize| mask[at % mask.len()] == Some(lane) && wanted[at % wanted.len()] == Some(1);
            let is_picked = |lane| (0..mask.len().max(wanted.len())).any(|at| picks(lane, at));
            return Some((0..ty.lanes.into()).map(|lane| Some(is_picked(lane).into())).collect());
        }
        _ => {}
    }
    let keeps_lanes = op == Op::Freeze || op == Op::BitCast && operand.lanes == ty.lanes;
    if matches!(op.signature(), Signature::Free(_)) && !keeps_lanes || !ty.scalar.has_bits() {
        return None;
    }
    let spreads_poison = op.effect() == Effect::Pure && !matches!(op, Op::Select | Op::Freeze);
    if spreads_poison && args.iter().flatten().any(|lanes| lanes[..] == [None]) {
        return Some(smallvec![None]);
    }
    let args = args.iter().map(Option::as_ref).collect::<Option<SmallVec<[&Lanes; 3]>>>()?;
    let fold_lane = |lane: usize| {
        let values: SmallVec<[Option<u128>; 3]> = args.iter().map(|lanes| lanes[lane % lanes.len()]).collect();
        match values.iter().copied().collect::<Option<SmallVec<[u128; 3]>>>() {
            Some(values) => match fold(op, flags, ty.scalar, operand.scalar, &values) {
                Folded::Bits(bits) => Some(Some(bits)),
                Folded::Poison => Some(None),
                Folded::Unknown => None,
            },
            None if op == Op::Select && flags.is_empty() => {
                Some(values[0].and_then(|condition| values[if condition == 1 { 1 } else { 2 }]))
            }
            None => spreads_poison.then_some(None),
        }
    };
    (0..args.iter().map(|lanes| lanes.len()).max()?).map(fold_lane).collect()
}

/// Folds an operation that picks lanes from vectors of `count` lanes.
fn move_lanes(op: Op, ty: Ty, count: usize, args: &[Option<Lanes>]) -> Option<Lanes> {
    let lane = |arg: usize, lane: usize| args[arg].as_ref().map(|lanes| lanes[lane % lanes.len()]);
    let results = 0..usize::from(ty.lanes.max(1));
    if op == Op::ShuffleVector {
        let pick = |from: u128| lane(from as usize / count, from as usize % count);
        return results.map(|result| lane(2, result)?.map_or(Some(None), pick)).collect();
    }
    match lane(args.len() - 1, 0)?.filter(|&index| index < count as u128) {
        None => Some(smallvec![None]),
        Some(index) if op == Op::ExtractElement => Some(smallvec![lane(0, index as usize)?]),
        Some(index) => results.map(|result| lane(usize::from(result as u128 == index), result)).collect(),
    }
}

/// Folds one of the operations that only `compile` has for vectors. Its first operand has `count` lanes.
fn recut(op: Op, count: usize, args: &[Option<Lanes>]) -> Option<Lanes> {
    let args = args.iter().map(Option::as_ref).collect::<Option<SmallVec<[&Lanes; 2]>>>()?;
    let lane = |arg: usize, lane: usize| args[arg][lane % args[arg].len()];
    Some(match op {
        Op::Splat => args[0].clone(),
        Op::Lo => (0..count / 2).map(|at| lane(0, at)).collect(),
        Op::Hi => (count / 2..count).map(|at| lane(0, at)).collect(),
        Op::Concat => (0..2 * count).map(|at| lane(at / count, at % count)).collect(),
        _ => return None,
    })
}

/// For a constant vector with poison lanes, the refinement that repeats another lane in them. Patterns match that.
pub(crate) fn filled_lanes(graph: &impl Terms, class: Id) -> Option<Lanes> {
    let lanes = lanes_of(graph, class).filter(|lanes| lanes.contains(&None))?;
    let filler = lanes.iter().find_map(|&lane| lane)?;
    Some(lanes.iter().map(|lane| lane.or(Some(filler))).collect())
}
