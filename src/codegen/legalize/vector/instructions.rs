//! The instructions on vectors whose lanes the target's registers hold. Any other takes its operands apart.

use smallvec::SmallVec;

use super::{Kind, Lane, Scalars, Use, Vector};
use crate::codegen::legalize::function::Lowering;
use crate::codegen::legalize::memory::Place;
use crate::codegen::legalize::shape::lanes;
use crate::ir::{Access, Constant, Flags, Inst, Op, Opcode, Type, Value};
use crate::support::diagnostic::Result;

/// The flags that selection can use.
const KEPT: Flags = Flags::DISJOINT
    .union(Flags::NNEG)
    .union(Flags::EXACT)
    .union(Flags::EDGE_POISON)
    .union(Flags::CONTRACT)
    .union(Flags::NSW)
    .union(Flags::NUW);

impl<'a> Lowering<'a> {
    /// The kind of a type's lanes, if it is a vector and registers hold those.
    pub(super) fn held(&self, ty: &Type) -> Option<Kind> {
        self.builder.kind(ty).ok().filter(|&kind| lanes(ty) > 1 && self.builder.most_lanes(kind) > 1)
    }

    pub(super) fn vector(&self, value: Value) -> Result<Vector<'a>> {
        if let Some(vector) = self.vectors.get(&value) {
            return Ok(vector.clone());
        }
        let mut vector = self.builder.vector_of(&self.get(value)?);
        let constant = self.source.as_constant(value);
        // Only poison is left open. A lane that is `undef` is zero, since it has to stay what it is under any operation.
        for (at, lane) in vector.lanes.iter_mut().enumerate() {
            let own = if let Some(Constant::Aggregate(lanes)) = constant { lanes.get(at) } else { constant };
            if own == Some(&Constant::Poison) {
                *lane = Lane::Poison;
            }
        }
        Ok(vector)
    }

    /// The kind of the lanes that a phi of vectors has in registers. A mask is kept as integers.
    pub(in crate::codegen::legalize) fn merged_as(&self, phi: Value) -> Option<Kind> {
        let ty = self.source.ty(phi);
        // The arguments of several indirect branches go through the frame.
        let kind = self.held(ty).filter(|_| self.survey.indirect_branches <= 1)?;
        Some(if kind == Kind::BOOL { self.builder.mask_lane(lanes(ty) as usize) } else { kind })
    }

    pub(in crate::codegen::legalize) fn phi_input(&self, phi: Value, arg: Value) -> Result<Scalars<'a>> {
        let Some(kind) = self.merged_as(phi) else { return self.get(arg) };
        let vector = self.vector(arg)?;
        Ok(if vector.kind == kind { vector } else { vector.convert(Op::SExt, Flags::empty(), kind) }.pieces())
    }

    /// Lowers an instruction if it is on such vectors, or is an intrinsic that the target has a pattern for.
    pub(in crate::codegen::legalize) fn vector_instruction(&mut self, value: Value, inst: &Inst) -> Result<bool> {
        let (source, target) = (self.source, self.builder.target);
        let is_vector = |&value: &Value| matches!(source.ty(value), Type::Vector(_));
        let has_vectors = target.vectors.is_some() && inst.args.iter().chain([&value]).any(is_vector);
        let result = match (&inst.opcode, self.module.as_op(source, inst)) {
            (Opcode::Call(_), None) if has_vectors || !target.selected_intrinsics.is_empty() => {
                self.vector_intrinsic(value, inst)?
            }
            _ if !has_vectors => None,
            (_, Some((op, flags, operands))) => self.vector_operation(value, op, flags, operands)?,
            (Opcode::Load(access), _) => self.vector_load(value, access, inst.args[0])?,
            (Opcode::Store(access), _) => self.vector_store(inst.args[0], access, inst.args[1])?,
            (Opcode::Gep(element), _) => self.vector_addresses(value, element, &inst.args)?,
            _ => None,
        };
        match result {
            None => return Ok(false),
            Some(vector) if self.held(source.ty(value)).is_some() => drop(self.vectors.insert(value, vector)),
            Some(vector) => self.define(value, &vector.scalars()),
        }
        Ok(true)
    }

    /// What an instruction without a result gives.
    pub(super) fn nothing(&self) -> Option<Vector<'a>> {
        Some(Vector { builder: self.builder, kind: Kind::BOOL, lanes: Vec::new() })
    }

    fn vector_load(&self, value: Value, access: &Access, address: Value) -> Result<Option<Vector<'a>>> {
        let ty = self.source.ty(value);
        let Some(kind) = self.held(ty).filter(|&kind| kind != Kind::BOOL && access.ordering.is_none()) else {
            return Ok(None);
        };
        if let Some(sorted) =
            (!access.volatile).then(|| self.interleaved_load(value, kind, address)).transpose()?.flatten()
        {
            return Ok(Some(sorted));
        }
        // Each piece of an extension can then have a load of its own.
        let piece = match self.load_uses.get(&value) {
            Some(&Use::Extended(bits @ (16 | 32 | 64)))
                if self.builder.target.has_extending_loads && !access.volatile =>
            {
                Kind::Int(bits)
            }
            _ => kind,
        };
        let place = self.place(self.pointer(address)?, ty, access);
        Ok(Some(place.load_in_pieces(kind, lanes(ty) as usize, self.builder.most_lanes(piece))))
    }

    fn vector_store(&self, value: Value, access: &Access, address: Value) -> Result<Option<Vector<'a>>> {
        let (builder, ty) = (self.builder, self.source.ty(value));
        let is_held = self.held(ty).is_some_and(|kind| kind != Kind::BOOL) && access.ordering.is_none();
        // A small constant is stored as an integer.
        let is_left = match self.source.as_constant(value).filter(|_| !access.volatile) {
            Some(Constant::Undef | Constant::Poison) => true,
            Some(Constant::Zero) => builder.layout.bits(ty) <= 128,
            constant => constant.is_some() && builder.layout.bits(ty) <= builder.word.into(),
        };
        if !is_held || is_left {
            return Ok(None);
        }
        if access.volatile || !self.interleaved_store(value, address)? {
            self.place(self.pointer(address)?, ty, access).store_vector(&self.vector(value)?);
        }
        Ok(self.nothing())
    }

    /// A `getelementptr` with one index.
    fn vector_addresses(&self, value: Value, element: &Type, args: &[Value]) -> Result<Option<Vector<'a>>> {
        let (builder, ty) = (self.builder, self.source.ty(value));
        let is_sized = !matches!(element, Type::Vector(vector) if vector.scalable);
        let (Some(kind), &[base, index], true) = (self.held(ty), args, is_sized) else { return Ok(None) };
        // Addresses of which one part is the same in all lanes are mostly taken apart again.
        if self.held(self.source.ty(base)).is_none() || self.source.as_constant(base).is_some() {
            return Ok(None);
        }
        let (count, index) = (lanes(ty) as usize, self.vector(index)?);
        let index = if index.lanes.len() == 1 { index.with_lanes(vec![index.lanes[0]; count]) } else { index };
        let (index, size) = (index.resized(kind.bits(), Op::SExt), builder.layout.size(element));
        let constant = |number: u64| Vector::splat(builder.int(kind.bits(), number.into()), count);
        let offset = match size {
            1 => index,
            _ if size.is_power_of_two() => index.with(Op::Shl, &constant(size.ilog2().into())),
            _ => index.with(Op::Mul, &constant(size)),
        };
        Ok(Some(self.vector(base)?.with(Op::Add, &offset)))
    }

    fn vector_operation(&self, value: Value, op: Op, flags: Flags, args: &[Value]) -> Result<Option<Vector<'a>>> {
        let (builder, source, ty) = (self.builder, self.source, self.source.ty(value));
        let is_held = |&value: &Value| self.held(source.ty(value)).is_some();
        if op == Op::BitCast {
            return self.vector_cast(args[0], ty);
        } else if !args.iter().chain([&value]).any(is_held) || op == Op::ThreadLocal {
            return Ok(None);
        }
        let kind = builder.kind(ty)?;
        let vectors = args.iter().map(|&arg| self.vector(arg)).collect::<Result<SmallVec<[_; 3]>>>()?;
        Ok(Some(match op {
            Op::ExtractElement | Op::InsertElement => self.lane_access(op, &vectors),
            Op::ShuffleVector => {
                let pick = |lane: &Lane<'a>| {
                    let index = lane.constant().flatten().map(|index| index as usize);
                    let picked = index.and_then(|index| vectors[0].lanes.iter().chain(&vectors[1].lanes).nth(index));
                    picked.copied().unwrap_or(Lane::Poison)
                };
                let picked = vectors[0].with_lanes(vectors[2].lanes.iter().map(pick));
                if self.stored_fields(value).is_some() { picked } else { picked.settled() }
            }
            Op::PtrToInt | Op::IntToPtr => vectors[0].resized(kind.bits(), Op::ZExt),
            Op::FFalse | Op::FTrue => Vector::splat(builder.int(1, (op == Op::FTrue).into()), vectors[0].lanes.len()),
            Op::Add if self.sums.contains(&value) => {
                self.summand(args[0], &vectors[0]).with(op, &self.summand(args[1], &vectors[1]))
            }
            _ => builder.apply_to(
                op,
                if matches!(op, Op::MinNum | Op::MaxNum) { flags } else { flags & KEPT },
                kind,
                &vectors.iter().map(Vector::operand).collect::<SmallVec<[_; 3]>>(),
            ),
        }))
    }

    /// Takes a lane out or puts one in. An index that is out of range gives poison, so any lane will do for it.
    fn lane_access(&self, op: Op, operands: &[Vector<'a>]) -> Vector<'a> {
        let (builder, vector, index) =
            (self.builder, &operands[0], operands[operands.len() - 1].scalars()[0].defined());
        let (count, new) = (vector.lanes.len(), operands[1].lanes[0]);
        if let Some(index) = index.zext(32).known().map(|index| index as usize % count) {
            return match op {
                Op::ExtractElement => vector.with_lanes([vector.lanes[index]]),
                _ => vector.with_lanes((0..count).map(|at| if at == index { new } else { vector.lanes[at] })),
            };
        } else if vector.kind == Kind::BOOL {
            let bytes = |it: &Vector<'a>| it.convert(Op::SExt, Flags::empty(), Kind::Int(8));
            let mut operands = operands.to_vec();
            let widened = operands.len() - 1;
            operands[..widened].iter_mut().for_each(|operand| *operand = bytes(operand));
            return self.lane_access(op, &operands).as_mask();
        }
        let (bytes, room) = (vector.kind.bytes(), count.next_power_of_two() as u64);
        let slot = builder.scratch(bytes * room);
        let whole = Place::new(slot, bytes, false);
        whole.store_vector(vector);
        let lane = Place::new(slot + ((index.freeze().zext(builder.word) & (room - 1)) << bytes.ilog2()), bytes, false);
        if op == Op::ExtractElement {
            return vector.with_lanes([Lane::Scalar(lane.load(vector.kind))]);
        }
        lane.store(builder.scalar_of(vector.kind, new).defined());
        whole.load_vector(vector.kind, count)
    }

    fn vector_cast(&self, operand: Value, ty: &Type) -> Result<Option<Vector<'a>>> {
        let (builder, from) = (self.builder, self.source.ty(operand));
        if self.held(from).is_none() && self.held(ty).is_none() {
            return Ok(None);
        }
        let (vector, kind) = (self.vector(operand)?, builder.kind(ty)?);
        let (bits, word) = (builder.layout.bits(ty) as u32, Kind::Int(builder.word));
        let is_plain = |kind: Kind| kind.bits() > 1 && builder.is_native(kind);
        Ok(Some(match (vector.kind, kind) {
            (from, to) if from == to => vector,
            (Kind::BOOL, _) => {
                let whole = builder.vector_of(&[vector.mask_bits()]);
                if is_plain(whole.kind) && is_plain(kind) {
                    whole.recast(kind)
                } else {
                    builder.vector_of(&builder.regroup(&whole.scalars(), kind))
                }
            }
            (_, Kind::BOOL) => Vector::mask_of(builder.regroup(&vector.scalars(), Kind::Int(bits))[0]),
            (from, to) if is_plain(from) && is_plain(to) => vector.recast(to),
            (from, to) if is_plain(from) && bits.is_multiple_of(builder.word) => {
                builder.vector_of(&builder.regroup(&vector.recast(word).scalars(), to))
            }
            (_, to) if is_plain(to) && bits.is_multiple_of(builder.word) => {
                builder.vector_of(&builder.regroup(&vector.scalars(), word)).recast(to)
            }
            _ => return Ok(None),
        }))
    }
}
