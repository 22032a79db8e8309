//! Traces each bit of an `or` back to one value, and finds the byte swap, reversal or rotation that it spells.

use super::editor::Editor;
use crate::ir::{Op, Value};
use crate::rewrite::node::{Scalar, Ty};

/// How many operations are looked through.
const MOST_STEPS: u32 = 200;

/// For each bit, the lowest first, the bit of the source that it is. The others are zero.
type Bits = Vec<Option<u8>>;

struct Trace<'a, 'b> {
    editor: &'a Editor<'b>,
    source: Option<Value>,
    /// The operations that were looked through, which the root may be the last to need.
    passed: Vec<(Value, Bits)>,
    steps: u32,
}

pub(super) fn fold(editor: &mut Editor<'_>, value: Value) -> Option<Value> {
    let ty = editor.ty(value);
    let is_join = editor.operands::<2>(value, Op::Or).is_some() || editor.operands::<3>(value, Op::FShl).is_some();
    if !is_join || !matches!(ty.scalar, Scalar::Int(2..)) {
        return None;
    }
    let mut trace = Trace { editor, source: None, passed: Vec::new(), steps: 0 };
    let bits = trace.bits(value)?;
    let source = trace.source?;
    let saved = trace.passed.iter().filter(|&&(passed, _)| passed == value || editor.has_one_use(passed)).count();
    let moves = || (0..).zip(&bits).filter_map(|(to, from)| Some((to, u32::from((*from)?))));
    let (first, last) = (moves().next()?, moves().last()?);
    let fits = |width: u32, from: &dyn Fn(u32) -> u32| last.0 < width && moves().all(|bit| from(bit.0) == bit.1);
    let (reversed, swapped) = (first.0 + first.1 + 1, (first.0 / 8 + first.1 / 8 + 1) * 8);
    let rotation = (first.0 + ty.bits() - first.1 % ty.bits()) % ty.bits();
    let (op, width) = if fits(ty.bits(), &|to| (to + ty.bits() - rotation) % ty.bits()) {
        (Some(Op::FShl).filter(|_| rotation > 0), ty.bits())
    } else if swapped % 16 == 0 && fits(swapped, &|to| swapped - 8 - to / 8 * 8 + to % 8) {
        (Some(Op::BSwap), swapped)
    } else {
        (Some(Op::BitReverse), Some(reversed).filter(|_| fits(reversed, &|to| reversed - 1 - to))?)
    };
    let within = Ty { scalar: Scalar::Int(width.try_into().ok().filter(|&width| width <= 128)?), ..ty };
    let is_masked = moves().count() < width.min(ty.bits()) as usize;
    let steps = [editor.ty(source) != within, op.is_some(), within != ty, is_masked];
    if steps.iter().filter(|&&is_needed| is_needed).count() >= saved {
        return None;
    }
    let mut result = resized(editor, source, within);
    if let Some(op) = op {
        let args = [result, result, editor.constant(within, rotation.into())];
        result = editor.emit(op, within, &args[..op.arity()]);
    }
    result = resized(editor, result, ty);
    let mask = editor.constant(ty, moves().map(|(to, _)| 1 << to).sum());
    Some(if is_masked { editor.emit(Op::And, ty, &[result, mask]) } else { result })
}

fn resized(editor: &mut Editor<'_>, value: Value, ty: Ty) -> Value {
    match editor.ty(value).bits().cmp(&ty.bits()) {
        std::cmp::Ordering::Less => editor.emit(Op::ZExt, ty, &[value]),
        std::cmp::Ordering::Equal => value,
        std::cmp::Ordering::Greater => editor.emit(Op::Trunc, ty, &[value]),
    }
}

impl Trace<'_, '_> {
    fn bits(&mut self, value: Value) -> Option<Bits> {
        use Op::*;
        if let Some((_, known)) = self.passed.iter().find(|passed| passed.0 == value) {
            return Some(known.clone());
        }
        let editor = self.editor;
        let Scalar::Int(bits) = editor.ty(value).scalar else { return None };
        let width = usize::from(bits);
        self.steps = Some(self.steps + 1).filter(|&steps| steps <= MOST_STEPS)?;
        let operation = editor.operation(value).filter(|_| self.source != Some(value));
        let operands = operation.as_ref().map_or(&[][..], |operation| &operation.args);
        let number = operands.last().and_then(|&last| editor.number(last));
        let amount = number.filter(|&by| by < bits.into()).map(|by| by as usize);
        let gather = |from: Bits, at: &dyn Fn(usize) -> usize| (0..width).map(|to| *from.get(at(to))?).collect();
        let traced: Bits = match (operation.as_ref().map(|operation| operation.op), number, amount) {
            (Some(Or), None, _) => {
                let pairs = self.bits(operands[0])?.into_iter().zip(self.bits(operands[1])?);
                pairs.map(|(a, b)| (a.is_none() || b.is_none() || a == b).then_some(a.or(b))).collect::<Option<_>>()?
            }
            (Some(And), Some(mask), _) => {
                gather(self.bits(operands[0])?, &|to| if mask >> to & 1 == 1 { to } else { width })
            }
            (Some(Shl), _, Some(by)) => gather(self.bits(operands[0])?, &|to| to.wrapping_sub(by)),
            (Some(LShr), _, Some(by)) => gather(self.bits(operands[0])?, &|to| to + by),
            (Some(ZExt | Trunc), ..) => gather(self.bits(operands[0])?, &|to| to),
            (Some(BSwap), ..) => gather(self.bits(operands[0])?, &|to| width - 8 - to / 8 * 8 + to % 8),
            (Some(BitReverse), ..) => gather(self.bits(operands[0])?, &|to| width - 1 - to),
            (Some(FShl), _, Some(by)) => {
                gather([self.bits(operands[1])?, self.bits(operands[0])?].concat(), &|to| to + width - by)
            }
            _ => return (*self.source.get_or_insert(value) == value).then(|| (0..bits).map(Some).collect()),
        };
        self.passed.push((value, traced.clone()));
        Some(traced)
    }
}
