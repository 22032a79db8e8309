//! Traces each lane of a vector to where it comes from, and drops the work on lanes that no one takes.

use super::arms::is_identity;
use super::editor::Editor;
use super::initializer::member;
use super::knowledge::lanewise;
use crate::ir::{Args, Constant, Effect, Flags, Op, Type, Value};
use crate::opt::context::{constant_lanes, constant_of};
use crate::rewrite::node::{Scalar, Ty, mask};

/// A set of lanes fits a word.
const MOST_LANES: u16 = 64;
/// How far a lane is traced through moves, and through arithmetic.
const MOST_STEPS: u32 = 80;
const DEPTH: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Poison,
    Scalar(Value),
    Lane(Value, usize),
}

pub(super) fn fold(editor: &mut Editor<'_>, value: Value) -> Option<Value> {
    let crate::ir::Opcode::Op(op @ (Op::ExtractElement | Op::InsertElement | Op::ShuffleVector | Op::BitCast)) =
        editor.body.inst(value).opcode
    else {
        return None;
    };
    let vector = editor.body.inst(value).args[0];
    let is_small = |ty: Ty| ty.scalar != Scalar::Opaque && ty.lanes <= MOST_LANES;
    if !is_small(editor.ty(value)) || !is_small(editor.ty(vector)) {
        return None;
    }
    match op {
        Op::BitCast => regrouped_constant(editor, value, vector),
        Op::ExtractElement => extract(editor, value, vector),
        _ => [MOST_STEPS, 2, 1].into_iter().find_map(|steps| respelled(editor, value, steps)).or_else(|| {
            let all = u64::MAX >> (64 - editor.ty(value).lanes);
            narrowed_operands(editor, value, all, DEPTH).map(|args| editor.change().args = args).and(None)
        }),
    }
}

fn lane_count(editor: &Editor<'_>, vector: Value) -> usize {
    editor.ty(vector).lanes.into()
}

/// Where one move takes a lane of its result from.
fn step(editor: &Editor<'_>, vector: Value, lane: usize) -> Option<Source> {
    if let Some([into, scalar, index]) = editor.operands(vector, Op::InsertElement) {
        let index = editor.number(index).filter(|&index| index < lane_count(editor, vector) as u128)?;
        return Some(if index == lane as u128 { Source::Scalar(scalar) } else { Source::Lane(into, lane) });
    }
    let [a, b, picks] = editor.operands(vector, Op::ShuffleVector)?;
    let count = Some(lane_count(editor, a)).filter(|&count| count <= MOST_LANES.into())?;
    Some(match member(editor.body.ty(picks), editor.body.as_constant(picks)?, lane as u64)? {
        Constant::Bits(pick) => Source::Lane(if (pick as usize) < count { a } else { b }, pick as usize % count),
        _ => Source::Poison,
    })
}

/// Follows a lane through so many moves at most. `passed` hears of each instruction on the way.
fn trace(editor: &Editor<'_>, mut source: Source, steps: u32, mut passed: impl FnMut(Value)) -> Source {
    for _ in 0..steps {
        let (through, next) = match source {
            Source::Lane(vector, lane) => (vector, step(editor, vector, lane)),
            Source::Scalar(scalar) => {
                let lane = editor.operands(scalar, Op::ExtractElement).and_then(|[vector, index]| {
                    let count = Some(lane_count(editor, vector)).filter(|&count| count <= MOST_LANES.into())?;
                    editor
                        .number(index)
                        .filter(|&index| index < count as u128)
                        .map(|index| Source::Lane(vector, index as usize))
                });
                (scalar, lane)
            }
            Source::Poison => break,
        };
        let Some(next) = next else { break };
        passed(through);
        source = next;
    }
    if constant_at(editor, source) == Some(Constant::Poison) { Source::Poison } else { source }
}

fn constant_at(editor: &Editor<'_>, source: Source) -> Option<Constant> {
    match source {
        Source::Poison => Some(Constant::Poison),
        Source::Scalar(scalar) => editor.body.as_constant(scalar).cloned(),
        Source::Lane(vector, lane) => member(editor.body.ty(vector), editor.body.as_constant(vector)?, lane as u64),
    }
}

fn extract(editor: &mut Editor<'_>, value: Value, vector: Value) -> Option<Value> {
    let index = editor.body.inst(value).args[1];
    let Some(lane) = editor.number(index).filter(|&lane| lane < lane_count(editor, vector) as u128) else {
        let mut sources =
            (0..lane_count(editor, vector)).map(|lane| trace(editor, Source::Lane(vector, lane), MOST_STEPS, drop));
        let first = sources.next().filter(|&first| sources.all(|other| other == first))?;
        return if let Source::Scalar(splat) = first { Some(splat) } else { None };
    };
    let source = trace(editor, Source::Lane(vector, lane as usize), MOST_STEPS, drop);
    if let Some(constant) = constant_at(editor, source) {
        return Some(editor.constant_like(value, constant));
    }
    match source {
        Source::Scalar(scalar) => return Some(scalar),
        Source::Lane(from, lane) if from != vector => {
            let index = editor.constant(Ty::scalar(Scalar::Int(64)), lane as u128);
            editor.change().args = [from, index].into_iter().collect();
        }
        _ => {
            let simpler = narrowed(editor, vector, 1 << lane, DEPTH)?;
            editor.change().args[0] = simpler;
        }
    }
    None
}

/// Spells a chain of moves anew, if that is shorter: a shuffle of two vectors at most, and then the scalars.
fn respelled(editor: &mut Editor<'_>, value: Value, steps: u32) -> Option<Value> {
    let ty = editor.ty(value);
    let mut freed = Vec::new();
    let source_of = |lane| {
        let mut is_only_user = true;
        trace(editor, Source::Lane(value, lane), steps, |through| {
            is_only_user &= through == value || editor.has_one_use(through);
            freed.extend(Some(through).filter(|_| is_only_user && !freed.contains(&through)));
        })
    };
    let mut sources: Vec<_> = (0..ty.lanes.into()).map(source_of).collect();
    let (mut vectors, mut scalars, mut has_constants) = (Vec::new(), Vec::new(), false);
    for (lane, source) in sources.iter_mut().enumerate() {
        match (*source, constant_at(editor, *source)) {
            (Source::Poison, _) => {}
            (_, Some(_)) => has_constants = true,
            (Source::Lane(vector, _), None) => vectors.extend(Some(vector).filter(|vector| !vectors.contains(vector))),
            (Source::Scalar(scalar), None) => {
                scalars.push((lane, scalar));
                *source = Source::Poison;
            }
        }
    }
    let is_in_place =
        |(lane, &source): (usize, &Source)| source == Source::Poison || source == Source::Lane(vectors[0], lane);
    let must_shuffle =
        !vectors.is_empty() && (editor.ty(vectors[0]) != ty || !sources.iter().enumerate().all(is_in_place));
    freed.retain(|through| !vectors.contains(through));
    // A shuffle of one vector has poison for the other, so that rules know it.
    let is_untidy = editor.operands(value, Op::ShuffleVector).is_some_and(|[_, second, picks]| {
        vectors.len() == 1 && !has_constants && editor.body.as_constant(second) != Some(&Constant::Poison)
            || constant_lanes(editor.body, picks).is_none()
    });
    if scalars.len() + usize::from(must_shuffle) >= freed.len() + usize::from(is_untidy && scalars.is_empty()) {
        return None;
    }
    let start = match vectors[..] {
        [] => {
            let lanes = sources.iter().map(|&source| constant_at(editor, source)).collect::<Option<_>>()?;
            editor.constant_like(value, if has_constants { Constant::Aggregate(lanes) } else { Constant::Poison })
        }
        [only] if !must_shuffle => only,
        _ => shuffle(editor, ty, &sources, &vectors)?,
    };
    Some(scalars.into_iter().fold(start, |vector, (lane, scalar)| {
        let index = editor.constant(Ty::scalar(Scalar::Int(64)), lane as u128);
        editor.emit_op(Op::InsertElement, Flags::empty(), ty, &[vector, scalar, index])
    }))
}

/// One shuffle that gives these lanes, which are constants or come from `vectors`.
fn shuffle(editor: &mut Editor<'_>, ty: Ty, sources: &[Source], vectors: &[Value]) -> Option<Value> {
    let (first, count) = (vectors[0], lane_count(editor, vectors[0]));
    let constants = sources.iter().filter(|&&source| source != Source::Poison);
    let mut constants: Vec<_> = constants.filter_map(|&source| constant_at(editor, source)).collect();
    constants.dedup();
    let fits = vectors.len() + usize::from(!constants.is_empty()) <= 2 && constants.len() <= count;
    if !fits || vectors.iter().any(|&vector| editor.ty(vector) != editor.ty(first)) {
        return None;
    }
    let pick = |&source: &Source| match (source, constant_at(editor, source)) {
        (Source::Lane(vector, lane), None) => Some((usize::from(vector != first) * count + lane) as u128),
        (_, constant) => {
            constants.iter().position(|known| Some(known) == constant.as_ref()).map(|at| (count + at) as u128)
        }
    };
    let picks: Vec<_> = sources.iter().map(pick).collect();
    let second = vectors.get(1).copied().unwrap_or_else(|| {
        let lanes = constants.iter().cloned().chain(std::iter::repeat(Constant::Poison)).take(count);
        editor.constant_like(
            first,
            if constants.is_empty() { Constant::Poison } else { Constant::Aggregate(lanes.collect()) },
        )
    });
    let picks = constant_of(editor.body, &Type::vector(Type::Int(32), ty.lanes.into()), &picks);
    Some(editor.emit_op(Op::ShuffleVector, Flags::empty(), ty, &[first, second, picks]))
}

/// A simpler vector that has the `wanted` lanes of this one.
fn narrowed(editor: &mut Editor<'_>, vector: Value, wanted: u64, depth: u32) -> Option<Value> {
    editor.body.as_inst(vector).filter(|_| lane_count(editor, vector) > 0)?;
    if wanted == 0 {
        return Some(editor.constant_like(vector, Constant::Poison));
    }
    let lanes = || (0..lane_count(editor, vector)).filter(|lane| wanted >> lane & 1 == 1);
    let in_place = |lane| match step(editor, vector, lane) {
        Some(Source::Lane(from, at)) if at == lane && editor.ty(from) == editor.ty(vector) => Some(from),
        _ => None,
    };
    let mut origins = lanes().filter(|&lane| step(editor, vector, lane) != Some(Source::Poison)).map(in_place);
    if let Some(Some(from)) = origins.next().filter(|&first| origins.all(|other| other == first)) {
        return Some(depth.checked_sub(1).and_then(|depth| narrowed(editor, from, wanted, depth)).unwrap_or(from));
    }
    let operation = editor.operation(vector)?;
    if let [kept, other] = operation.args[..]
        && let Some(numbers) = constant_lanes(editor.body, other).filter(|_| editor.ty(kept) == editor.ty(vector))
        && lanes().all(|lane| {
            numbers[lane % numbers.len()]
                .is_none_or(|number| is_identity(operation.op, number, mask(editor.ty(kept).bits())))
        })
        && matches!(editor.ty(kept).scalar, Scalar::Int(_))
    {
        return Some(kept);
    }
    if depth == 0 || !editor.has_one_use(vector) {
        return None;
    }
    let args = narrowed_operands(editor, vector, wanted, depth - 1)?;
    Some(editor.emit_op(operation.op, operation.flags, editor.ty(vector), &args))
}

/// The operands of an operation, if some are simpler when only the `wanted` lanes of its result count.
fn narrowed_operands(editor: &mut Editor<'_>, value: Value, wanted: u64, depth: u32) -> Option<Args> {
    let operation = editor.operation(value)?;
    let is_move = matches!(operation.op, Op::InsertElement | Op::ShuffleVector);
    if !is_move {
        lanewise(editor, value)
            .filter(|found| found.op.effect() == Effect::Pure && found.op.overflow_intrinsic().is_none())?;
    }
    let mut args = operation.args.clone();
    for arg in &mut args {
        let mut taken = if is_move { 0 } else { wanted };
        for lane in (0..lane_count(editor, value)).filter(|lane| is_move && wanted >> lane & 1 == 1) {
            if let Source::Lane(from, at) = step(editor, value, lane)? {
                taken |= u64::from(from == *arg) << at;
            }
        }
        *arg = narrowed(editor, *arg, taken, depth).unwrap_or(*arg);
    }
    (args != operation.args).then_some(args)
}

/// A constant that is cast to another number of lanes.
fn regrouped_constant(editor: &mut Editor<'_>, value: Value, source: Value) -> Option<Value> {
    let (from, to) = (editor.ty(source), editor.ty(value));
    let lanes = constant_lanes(editor.body, source)
        .filter(|_| from.lanes != to.lanes && !matches!(to.scalar, Scalar::Ptr(_)))?;
    let place = |lane: u32, ty: Ty| {
        if editor.context.module.layout.big_endian { u32::from(ty.lanes.max(1)) - 1 - lane } else { lane }
    };
    let bit = |at: u32| {
        lanes[place(at / from.bits(), from) as usize % lanes.len()].map(|bits| bits >> (at % from.bits()) & 1)
    };
    let lane = |lane: u32| (0..to.bits()).map(|at| bit(place(lane, to) * to.bits() + at).map(|bit| bit << at)).sum();
    let regrouped: Vec<Option<u128>> = (0..to.lanes.max(1).into()).map(lane).collect();
    Some(constant_of(editor.body, &to.to_type(), &regrouped))
}
