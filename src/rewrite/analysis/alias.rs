//! Alias analysis: tells where a pointer points, and whether two accesses can overlap.

use smallvec::SmallVec;

use super::tbaa::{AccessType, AccessTypes};
use crate::ir::{
    Body, Constant, ConstantExpr, DataLayout, Def, Function, GlobalId, GlobalKind, Inst, Module, Op, Opcode, Type,
    Value,
};
use crate::rewrite::node::signed;
use crate::support::arena::Set;

/// How many `getelementptr`s are looked through.
const MOST_STEPS: usize = 12;

/// What one index of a `getelementptr` adds to its pointer.
#[derive(Clone, Copy)]
pub(crate) enum Step<I> {
    Bytes(i64),
    /// An index, and the bytes that each of its steps takes.
    Scaled(I, i64),
}

pub(crate) type Steps<I> = SmallVec<[Step<I>; 2]>;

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

/// `indices` gives each index as a number, or else as it is. Numbers in a row are summed, and zeros are left out. There
/// is no result if a sum leaves the index type.
fn steps_of<I>(
    layout: &DataLayout,
    space: u32,
    source: &Type,
    indices: impl Iterator<Item = Result<i128, I>>,
) -> Option<Steps<I>> {
    size_of(layout, source)?;
    let (mut steps, mut ty) = (Steps::new(), source);
    for (depth, index) in indices.enumerate() {
        let bytes = match (index, ty.as_struct().filter(|_| depth > 0)) {
            (index, Some(fields)) => {
                let field = usize::try_from(index.ok()?).ok()?;
                ty = fields.fields.get(field)?;
                i64::try_from(layout.field_offset(fields, field)).ok()?
            }
            _ if depth > 0
                && matches!(ty, Type::Vector(vector) if layout.bits(&vector.element) != 8 * layout.size(&vector.element)) =>
            {
                return None;
            }
            (index, None) => {
                ty = if depth > 0 { ty.member(0)? } else { ty };
                let stride = i64::try_from(layout.size(ty)).ok().filter(|&stride| fits_index(layout, space, stride))?;
                match index {
                    Ok(number) => i64::try_from(number).ok()?.checked_mul(stride)?,
                    Err(index) => {
                        steps.push(Step::Scaled(index, stride));
                        continue;
                    }
                }
            }
        };
        let before = if let Some(&Step::Bytes(before)) = steps.last() { steps.pop().map_or(0, |_| before) } else { 0 };
        let sum = before.checked_add(bytes).filter(|&sum| fits_index(layout, space, sum))?;
        steps.extend((sum != 0).then_some(Step::Bytes(sum)));
    }
    Some(steps)
}

/// The sum of steps that are all constant.
fn constant_offset<I>(steps: &[Step<I>]) -> Option<i64> {
    match *steps {
        [] => Some(0),
        [Step::Bytes(bytes)] => Some(bytes),
        _ => None,
    }
}

fn fits_index(layout: &DataLayout, space: u32, bytes: i64) -> bool {
    let bits = layout.index_bits(space);
    (1..=64).contains(&bits) && signed(bytes as u128, bits) == bytes.into()
}

fn index_number(ty: &Type, constant: &Constant) -> Option<i128> {
    match (ty.scalar(), constant) {
        (&Type::Int(bits @ ..=128), &Constant::Bits(index)) => Some(signed(index, bits)),
        (_, Constant::Zero) => Some(0),
        (_, Constant::Splat(lane)) => index_number(ty, lane),
        _ => None,
    }
}

/// What a `getelementptr` instruction adds to its pointer.
pub(crate) fn gep_steps(layout: &DataLayout, body: &Body, value: Value) -> Option<Steps<Value>> {
    let inst = body.as_inst(value)?;
    let (Opcode::Gep(source), &Type::Ptr(space)) = (&inst.opcode, body.ty(value).scalar()) else { return None };
    let index = |&index: &Value| {
        body.as_constant(index).and_then(|constant| index_number(body.ty(index), constant)).ok_or(index)
    };
    steps_of(layout, space, source, inst.args[1..].iter().map(index))
}

/// The bytes that a constant `getelementptr` adds to its pointer.
pub(crate) fn expression_offset(layout: &DataLayout, expr: &ConstantExpr) -> Option<i64> {
    let (Opcode::Gep(source), &Type::Ptr(space)) = (&expr.opcode, &expr.args[0].0) else { return None };
    let is_scalar = |ty: &Type| !matches!(ty, Type::Vector(_));
    let indices = expr.args[1..].iter().map(|(ty, index)| index_number(ty, index).filter(|_| is_scalar(ty)).ok_or(()));
    constant_offset(&steps_of(layout, space, source, indices)?)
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
        bytes = bytes.checked_add(expression_offset(layout, expr)?)?;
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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Base {
    Global(GlobalId),
    Value(Value),
}

/// What is known of the object that a pointer points into.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Object {
    /// An `alloca` or a `noalias` pointer, whose address goes nowhere but to accesses.
    Private(Value),
    /// Any other of those, or a global variable. No access to another such object overlaps a write to it.
    Distinct(Base),
    /// What a parameter points into: a global perhaps, but none of the others.
    Given,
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
    pub access_type: AccessType,
}

impl Location {
    /// Of an access in a legalized body. Addresses are integers there, so nothing is known of objects.
    pub fn of_integer(layout: &DataLayout, body: &Body, address: Value, ty: &Type) -> Self {
        let (base, offset) = base_and_offset(layout, body, address);
        Self { base, offset, size: size_of(layout, ty), object: Object::Unknown, access_type: AccessType::default() }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.covers(other) && other.covers(self)
    }

    pub fn is_private(&self) -> bool {
        matches!(self.object, Object::Private(_))
    }

    /// Whether the two may have a byte in common, if one of them is written.
    pub fn may_overlap(&self, other: &Self) -> bool {
        self.may_overlap_untyped(other)
            && (self.base == other.base || !self.access_type.is_apart_from(other.access_type))
    }

    /// The same, whatever their types say.
    pub fn may_overlap_untyped(&self, other: &Self) -> bool {
        match (self.object, other.object, self.size.zip(other.size)) {
            (.., Some((size, other_size))) if self.base == other.base => {
                let distance = i128::from(other.offset) - i128::from(self.offset);
                distance < size.into() && -distance < other_size.into()
            }
            (Object::Private(_), ..) | (_, Object::Private(_), _) | (Object::Distinct(_), Object::Distinct(_), _) => {
                self.object == other.object
            }
            (Object::Given, Object::Distinct(Base::Value(_)), _)
            | (Object::Distinct(Base::Value(_)), Object::Given, _) => false,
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
    Some((*inst.args.first()?, constant_offset(&gep_steps(layout, body, address)?)?))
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
    /// The `alloca`s, and the parameters and results that are `noalias`.
    identified: Set<Value>,
    escaped: Set<Value>,
    types: AccessTypes,
}

impl<'a> Aliases<'a> {
    pub fn new(module: &'a Module, function: &Function, body: &Body) -> Self {
        let values = || body.blocks.values().flat_map(|block| block.insts.iter().copied());
        let is_fresh = |&value: &Value| match &body.inst(value).opcode {
            Opcode::Call(site) => {
                site.result_attributes.has("noalias") && module.intrinsic(body, body.inst(value)).is_none()
            }
            opcode => matches!(opcode, Opcode::Alloca { .. }),
        };
        let params = body.params.iter().zip(&function.param_attributes).filter(|param| param.1.has("noalias"));
        let identified: Set<Value> = params.map(|param| *param.0).chain(values().filter(is_fresh)).collect();
        let mut escaped = Set::default();
        for value in values().filter(|_| !identified.is_empty()) {
            let inst = body.inst(value);
            let leaked = match (&inst.opcode, module.intrinsic(body, inst)) {
                (Opcode::Gep(_), _)
                    if identified.contains(&underlying(body, value)) && matches!(body.ty(value), Type::Ptr(_)) =>
                {
                    &[]
                }
                (Opcode::Load(_) | Opcode::Debug(_), _) => &[],
                (_, Some("lifetime.start" | "lifetime.end" | "memcpy" | "memmove" | "memset")) => &[],
                (Opcode::Store(_), _) => &inst.args[..1],
                _ => &inst.args[..],
            };
            escaped
                .extend(leaked.iter().map(|&arg| underlying(body, arg)).filter(|object| identified.contains(object)));
        }
        Self { module, identified, escaped, types: AccessTypes::new(&module.metadata, body) }
    }

    /// The bytes that a plain load or store has.
    pub fn access(&self, body: &Body, inst: &Inst, pointer: Value, ty: &Type) -> Location {
        let location = self.location(body, pointer, size_of(&self.module.layout, ty));
        Location { access_type: self.types.of(inst), ..location }
    }

    pub fn location(&self, body: &Body, pointer: Value, size: Option<u64>) -> Location {
        let module = self.module;
        let (base, offset) = base_and_offset(&module.layout, body, pointer);
        let root = underlying(body, pointer);
        let object = match &body.values[root].def {
            _ if self.escaped.contains(&root) => Object::Distinct(Base::Value(root)),
            _ if self.identified.contains(&root) => Object::Private(root),
            Def::Constant(constant) => match global_and_offset(&module.layout, constant) {
                Some((id, _)) if matches!(module.globals[id].kind, GlobalKind::Variable { .. }) => {
                    Object::Distinct(Base::Global(id))
                }
                _ => Object::Unknown,
            },
            Def::Param => Object::Given,
            Def::Inst(_) => Object::Unknown,
        };
        Location { base, offset, size, object, access_type: AccessType::default() }
    }
}
