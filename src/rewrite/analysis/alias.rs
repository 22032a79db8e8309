//! Alias analysis: tells where a pointer points, and whether two accesses can overlap.

use smallvec::SmallVec;

use crate::ir::{Body, Constant, DataLayout, Def, Flags, GlobalId, GlobalKind, Module, Op, Opcode, Type, Value};
use crate::rewrite::node::signed;
use crate::support::arena::Set;

/// How many `getelementptr`s are looked through.
const MOST_STEPS: usize = 12;

/// What a `getelementptr` adds to its pointer: a number of bytes, and indices with the bytes that each step takes.
#[derive(Default)]
pub(crate) struct Offset {
    pub bytes: i64,
    pub scaled: SmallVec<[(Value, i64); 2]>,
}

fn is_scalable(ty: &Type) -> bool {
    let mut pending: SmallVec<[&Type; 8]> = smallvec::smallvec![ty];
    while let Some(ty) = pending.pop() {
        match ty {
            Type::Vector(vector) if vector.scalable => return true,
            Type::Other(_) => return true,
            // A struct that holds a scalable vector holds nothing else.
            _ => pending.extend(ty.member(0)),
        }
    }
    false
}

/// The bytes that an access of this type covers, if that is fixed.
pub(crate) fn size_of(layout: &DataLayout, ty: &Type) -> Option<u64> {
    (!is_scalable(ty)).then(|| layout.store_size(ty))
}

/// `indices` gives each index as a number, or else as a value. There is no result if the sum leaves the index type.
fn offset_of(
    layout: &DataLayout,
    space: u32,
    source: &Type,
    indices: impl Iterator<Item = Option<Result<i128, Value>>>,
) -> Option<Offset> {
    size_of(layout, source)?;
    let (mut offset, mut ty) = (Offset::default(), source);
    for (depth, index) in indices.enumerate() {
        let step = match (index?, ty.as_struct().filter(|_| depth > 0)) {
            (index, Some(fields)) => {
                let field = usize::try_from(index.ok()?).ok()?;
                ty = fields.fields.get(field)?;
                i64::try_from(layout.field_offset(fields, field)).ok()?
            }
            _ if depth > 0 && matches!(ty, Type::Vector(_)) => return None,
            (index, None) => {
                ty = if depth > 0 { ty.member(0)? } else { ty };
                let stride = i64::try_from(layout.size(ty)).ok()?;
                offset.scaled.extend(index.err().map(|index| (index, stride)));
                i64::try_from(index.unwrap_or(0)).ok()?.checked_mul(stride)?
            }
        };
        offset.bytes = offset.bytes.checked_add(step)?;
    }
    fits_index(layout, space, offset.bytes).then_some(offset)
}

pub(crate) fn fits_index(layout: &DataLayout, space: u32, bytes: i64) -> bool {
    let bits = layout.index_bits(space);
    (1..=64).contains(&bits) && signed(bytes as u128, bits) == bytes.into()
}

fn index_number(ty: &Type, constant: &Constant) -> Option<i128> {
    match (ty, constant) {
        (&Type::Int(bits @ ..=128), &Constant::Bits(index)) => Some(signed(index, bits)),
        _ => None,
    }
}

/// The pointer, offset and flags of a `getelementptr` instruction on scalars.
pub(crate) fn as_gep(layout: &DataLayout, body: &Body, value: Value) -> Option<(Value, Offset, Flags)> {
    let inst = body.as_inst(value)?;
    let (Opcode::Gep(source), &Type::Ptr(space)) = (&inst.opcode, body.ty(value)) else { return None };
    let index = |&index: &Value| {
        Some(body.as_constant(index).and_then(|constant| index_number(body.ty(index), constant)).ok_or(index))
    };
    Some((inst.args[0], offset_of(layout, space, source, inst.args[1..].iter().map(index))?, inst.flags))
}

/// The global that a constant points into, and where.
pub(crate) fn global_and_offset(layout: &DataLayout, mut constant: &Constant) -> Option<(GlobalId, i64)> {
    let mut bytes = 0i64;
    loop {
        let expr = match constant {
            Constant::Global(id) => return Some((*id, bytes)),
            Constant::Expr(expr) => expr,
            _ => return None,
        };
        let (Opcode::Gep(source), &Type::Ptr(space)) = (&expr.opcode, &expr.args[0].0) else { return None };
        let indices = expr.args[1..].iter().map(|(ty, index)| index_number(ty, index).map(Ok));
        bytes = bytes.checked_add(offset_of(layout, space, source, indices)?.bytes)?;
        constant = &expr.args[0].1;
    }
}

/// The pointer that `pointer` is an offset from, as far as `MOST_STEPS` reach.
pub(crate) fn underlying(body: &Body, pointer: Value) -> Value {
    let step = |&pointer: &Value| {
        body.as_inst(pointer).filter(|inst| matches!(inst.opcode, Opcode::Gep(_))).map(|inst| inst.args[0])
    };
    std::iter::successors(Some(pointer), step).take(MOST_STEPS + 1).last().unwrap_or(pointer)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Base {
    Global(GlobalId),
    Value(Value),
}

/// What is known of the object that a pointer points into.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Object {
    /// An `alloca` whose address goes nowhere but to accesses.
    Private(Value),
    /// An `alloca` or a global variable, which no other such object overlaps.
    Distinct(Base),
    Unknown,
}

/// Some bytes at a fixed distance from a pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Location {
    pub base: Base,
    pub offset: i64,
    /// `None` is anywhere in the object.
    pub size: Option<u64>,
    object: Object,
}

impl Location {
    /// Of an access in a legalized body. Addresses are integers there, so nothing is known of objects.
    pub fn of_integer(layout: &DataLayout, body: &Body, address: Value, ty: &Type) -> Self {
        let (base, offset) = base_and_offset(layout, body, address);
        Self { base, offset, size: size_of(layout, ty), object: Object::Unknown }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.covers(other) && other.covers(self)
    }

    pub fn is_private(&self) -> bool {
        matches!(self.object, Object::Private(_))
    }

    pub fn may_overlap(&self, other: &Self) -> bool {
        match (self.object, other.object, self.size.zip(other.size)) {
            (.., Some((size, other_size))) if self.base == other.base => {
                let distance = i128::from(other.offset) - i128::from(self.offset);
                distance < size.into() && -distance < other_size.into()
            }
            (Object::Private(_), ..) | (_, Object::Private(_), _) | (Object::Distinct(_), Object::Distinct(_), _) => {
                self.object == other.object
            }
            _ => true,
        }
    }

    pub fn covers(&self, other: &Self) -> bool {
        let end = |location: &Self| Some(i128::from(location.offset) + i128::from(location.size?));
        self.base == other.base && self.offset <= other.offset && end(self).zip(end(other)).is_some_and(|(a, b)| a >= b)
    }
}

/// The address that this one is a constant away from, by a `getelementptr` or, in a legalized body, by a sum.
fn constant_step(layout: &DataLayout, body: &Body, address: Value) -> Option<(Value, i64)> {
    let inst = body.as_inst(address)?;
    if inst.opcode == Opcode::Op(Op::Add) {
        let offset = index_number(body.ty(address), body.as_constant(inst.args[1])?)?;
        return Some((inst.args[0], offset.try_into().ok()?));
    }
    let (inner, offset, _) = as_gep(layout, body, address)?;
    offset.scaled.is_empty().then_some((inner, offset.bytes))
}

/// The pointer without its constant offsets, and their sum.
pub(crate) fn base_and_offset(layout: &DataLayout, body: &Body, mut pointer: Value) -> (Base, i64) {
    let mut bytes = 0i64;
    let space = if let Type::Ptr(space) = body.ty(pointer) { *space } else { 0 };
    let sum = |a: i64, b| a.checked_add(b).filter(|&sum| fits_index(layout, space, sum.saturating_mul(4)));
    for _ in 0..MOST_STEPS {
        let Some((inner, offset)) = constant_step(layout, body, pointer) else { break };
        let Some(total) = sum(bytes, offset) else { break };
        (pointer, bytes) = (inner, total);
    }
    let global = body.as_constant(pointer).and_then(|constant| global_and_offset(layout, constant));
    global.and_then(|(id, more)| Some((Base::Global(id), sum(bytes, more)?))).unwrap_or((Base::Value(pointer), bytes))
}

pub(crate) struct Aliases<'a> {
    module: &'a Module,
    escaped: Set<Value>,
}

impl<'a> Aliases<'a> {
    pub fn new(module: &'a Module, body: &Body) -> Self {
        let is_slot = |value| body.as_inst(value).is_some_and(|inst| matches!(inst.opcode, Opcode::Alloca { .. }));
        let values = || body.blocks.values().flat_map(|block| block.insts.iter().copied());
        let mut escaped = Set::default();
        for value in values().take(if values().any(is_slot) { usize::MAX } else { 0 }) {
            let inst = body.inst(value);
            let leaked = match (&inst.opcode, module.intrinsic(body, inst)) {
                (Opcode::Gep(_), _) if is_slot(underlying(body, value)) && matches!(body.ty(value), Type::Ptr(_)) => {
                    &[]
                }
                (Opcode::Load(_) | Opcode::Debug(_), _) => &[],
                (_, Some("lifetime.start" | "lifetime.end" | "memcpy" | "memmove" | "memset")) => &[],
                (Opcode::Store(_), _) => &inst.args[..1],
                _ => &inst.args[..],
            };
            escaped.extend(leaked.iter().map(|&arg| underlying(body, arg)).filter(|&object| is_slot(object)));
        }
        Self { module, escaped }
    }

    pub fn location(&self, body: &Body, pointer: Value, size: Option<u64>) -> Location {
        let module = self.module;
        let (base, offset) = base_and_offset(&module.layout, body, pointer);
        let root = underlying(body, pointer);
        let object = match &body.values[root].def {
            Def::Inst(inst) if matches!(inst.opcode, Opcode::Alloca { .. }) => {
                if self.escaped.contains(&root) {
                    Object::Distinct(Base::Value(root))
                } else {
                    Object::Private(root)
                }
            }
            Def::Constant(constant) => match global_and_offset(&module.layout, constant) {
                Some((id, _)) if matches!(module.globals[id].kind, GlobalKind::Variable { .. }) => {
                    Object::Distinct(Base::Global(id))
                }
                _ => Object::Unknown,
            },
            _ => Object::Unknown,
        };
        Location { base, offset, size, object }
    }
}
