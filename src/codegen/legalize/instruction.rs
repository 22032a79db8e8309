//! The instructions that are neither calls nor terminators.

use smallvec::{SmallVec, smallvec};

use super::abi::Passing;
use super::atomic::{Atomic, ordering_flags};
use super::function::Lowering;
use super::lanes::{extract, insert, lane_of_each, shuffle};
use super::memory::{Place, Transfer};
use super::scalar::{Scalar, Scalars, signed};
use super::shape::{Member, lanes, unsupported};
use super::slot_colouring::Colour;
use crate::ir::{Access, Constant, Flags, Inst, Op, Opcode, Tail, Type, Value, Verbatim};
use crate::support::diagnostic::{Error, Result};

/// The most bytes of static allocas, and of arguments. Offsets in the frame then fit 32 signed bits.
pub(super) const MAX_FRAME_BYTES: u64 = 1 << 30;

pub(super) fn frame_too_large() -> Error {
    unsupported(format_args!("a stack frame of more than {MAX_FRAME_BYTES} bytes"))
}

pub(super) fn refuse(verbatim: &Verbatim) -> Error {
    match &*verbatim.name {
        "call" => unsupported("a call with metadata that wraps a value"),
        name => unsupported(format_args!("exception handling with funclets ({name})")),
    }
}

impl<'a> Lowering<'a> {
    pub fn instruction(&mut self, value: Value, inst: &Inst) -> Result<Scalars<'a>> {
        let (builder, ty) = (self.builder, self.source.ty(value));
        Ok(match &inst.opcode {
            Opcode::Alloca { ty: element, align } => {
                let address = match self.colours.get(&value) {
                    Some(&colour) => self.colour(colour)?,
                    None => self.alloca(element, *align, self.scalar(inst.args[0])?)?,
                };
                self.rank_alloca(inst, address);
                smallvec![address.zext(builder.kind(ty)?.bits())]
            }
            Opcode::Load(access) => self.load(value, access, self.pointer(inst.args[0])?)?,
            Opcode::Store(access) => {
                self.store(inst.args[0], access, self.pointer(inst.args[1])?)?;
                Scalars::new()
            }
            Opcode::AtomicRmw(operation, access) => {
                let atomic = Atomic::new(self.pointer(inst.args[0])?, builder.layout.bits(ty), access, None)?;
                builder.regroup(&[atomic.modify(operation, &self.get(inst.args[1])?)?], builder.kind(ty)?)
            }
            Opcode::CmpXchg { access, failure, .. } => {
                let (expected, new) = (self.scalar(inst.args[1])?.freeze(), self.scalar(inst.args[2])?);
                let atomic = Atomic::new(self.pointer(inst.args[0])?, new.bits().into(), access, Some(*failure))?;
                let found = atomic.compare_swap(expected, new);
                smallvec![found, found.test(Op::Eq, expected)]
            }
            Opcode::Fence(access) => {
                let mut ordering = ordering_flags(access.ordering);
                // A thread sees its own accesses in order, so only the compiler has to be held back.
                if access.scope.as_ref().is_some_and(|scope| scope.contains("singlethread")) {
                    ordering.remove(Flags::SEQ_CST);
                }
                builder.perform(Op::Fence, ordering, &[]);
                Scalars::new()
            }
            Opcode::Op(Op::Input) => {
                smallvec![builder.emit(Op::Input, Flags::empty(), builder.kind(ty)?, &[self.scalar(inst.args[0])?])]
            }
            Opcode::Op(Op::Output) => {
                builder.perform(Op::Output, Flags::empty(), &[self.scalar(inst.args[0])?, self.scalar(inst.args[1])?]);
                Scalars::new()
            }
            Opcode::LandingPad { .. } => self.landing_pad(ty)?,
            Opcode::VaArg => {
                let passing = Passing { members: builder.members(ty)?, ..Passing::void() };
                builder.va_arg(self.scalar(inst.args[0])?, &passing)
            }
            Opcode::Other(verbatim) => return Err(refuse(verbatim)),
            opcode => {
                let types: SmallVec<[&Type; 4]> = inst.args.iter().map(|&arg| self.source.ty(arg)).collect();
                self.compute(opcode, inst.flags, ty, &types, &self.get_all(&inst.args)?)?
            }
        })
    }

    /// What may also be a constant expression.
    pub fn compute(
        &self,
        opcode: &Opcode,
        flags: Flags,
        ty: &Type,
        types: &[&Type],
        args: &[Scalars<'a>],
    ) -> Result<Scalars<'a>> {
        let builder = self.builder;
        Ok(match opcode {
            Opcode::Op(op) => self.operation(*op, flags, ty, args)?,
            Opcode::AddrSpaceCast => {
                check_address_space(types[0]).and(check_address_space(ty))?;
                args[0].clone()
            }
            Opcode::Gep(element) => {
                let address = |lane| self.element_address(element, &lane_of_each(args, lane));
                (0..lanes(ty) as usize).map(address).collect::<Result<_>>()?
            }
            Opcode::ExtractValue(path) => {
                Scalars::from_slice(&args[0][builder.position(types[0], path)?..][..builder.scalar_count(ty)?])
            }
            Opcode::InsertValue(path) => {
                let mut whole = args[0].clone();
                whole[builder.position(ty, path)?..][..args[1].len()].copy_from_slice(&args[1]);
                whole
            }
            _ => unreachable!("the verifier allows no {opcode:?} here"),
        })
    }

    pub fn operation(&self, op: Op, flags: Flags, ty: &Type, args: &[Scalars<'a>]) -> Result<Scalars<'a>> {
        let builder = self.builder;
        match op {
            Op::Freeze => return Ok(args[0].iter().map(|scalar| scalar.freeze()).collect()),
            // The constant already stands for the running thread's copy.
            Op::ThreadLocal => return Ok(args[0].clone()),
            Op::Select => {
                let select = |lane: usize| args[0][lane % args[0].len()].select(args[1][lane], args[2][lane]);
                return Ok((0..args[1].len()).map(select).collect());
            }
            _ => {}
        }
        let kind = builder.kind(ty)?;
        Ok(match op {
            Op::BitCast => builder.regroup(&args[0], kind),
            Op::PtrToInt | Op::IntToPtr => args[0].iter().map(|lane| lane.zext(kind.bits())).collect(),
            Op::ExtractElement => smallvec![extract(&args[0], args[1][0])],
            Op::InsertElement => insert(&args[0], args[1][0], args[2][0]),
            Op::ShuffleVector => shuffle(&args[0], &args[1], &args[2]),
            _ => {
                let apply = |lane| {
                    let args = lane_of_each(args, lane);
                    // A word has no extension for these two to move, and a sum that says them would not be shared with
                    // the same sum in an address.
                    let is_word = kind.bits() >= builder.word && op != Op::Trunc;
                    let wrapping = if is_word { Flags::empty() } else { Flags::NSW | Flags::NUW };
                    let kept =
                        Flags::DISJOINT | Flags::NNEG | Flags::EXACT | Flags::EDGE_POISON | Flags::CONTRACT | wrapping;
                    builder.apply(op, flags & kept, kind, &args)
                };
                (0..args[0].len()).map(apply).collect()
            }
        })
    }

    /// `(base + scaled indices) + constant`, the shape of an addressing mode.
    fn element_address(&self, element: &Type, args: &[Scalar<'a>]) -> Result<Scalar<'a>> {
        let (layout, bits) = (self.builder.layout, args[0].bits());
        let (mut address, mut offset) = args[0].split_displacement();
        let mut ty = element;
        for (position, index) in args[1..].iter().enumerate() {
            if matches!(ty, Type::Vector(vector) if vector.scalable) {
                return Err(unsupported("a scalable vector"));
            }
            let index = index.defined().sext(bits);
            if let Some(body) = ty.as_struct().filter(|_| position > 0) {
                let field = index.known().expect("the verifier checked that a field's index is constant") as usize;
                offset = offset.wrapping_add(layout.field_offset(body, field));
                ty = &body.fields[field];
                continue;
            }
            if position > 0 {
                ty = ty.member(0).expect("the verifier checked the indices");
            }
            match (index.known(), layout.size(ty)) {
                (Some(index), size) => offset = offset.wrapping_add((signed(index, bits) as u64).wrapping_mul(size)),
                (None, size) => address = address + scale(index, size),
            }
        }
        Ok(address + offset)
    }

    fn colour(&mut self, colour: Colour) -> Result<Scalar<'a>> {
        if !self.colour_addresses.contains_key(&colour.owner) {
            let one = self.builder.int(self.builder.word, 1);
            let address = self.alloca(&Type::array(Type::Int(8), colour.size), Some(colour.align), one)?;
            self.colour_addresses.insert(colour.owner, address);
        }
        Ok(self.colour_addresses[&colour.owner])
    }

    fn alloca(&mut self, element: &Type, align: Option<u64>, count: Scalar<'a>) -> Result<Scalar<'a>> {
        let builder = self.builder;
        if matches!(element, Type::Vector(vector) if vector.scalable) {
            return Err(unsupported("a scalable vector"));
        }
        let (size, align) = (builder.layout.size(element), align.unwrap_or_else(|| builder.layout.align(element)));
        let count = count.defined().zext(builder.word);
        let is_probed = builder.settings.probe_interval.is_some();
        let fits = |count: u64| !is_probed || size.saturating_mul(count) <= super::stack::MAX_PROBED_BYTES;
        let Some(count) = count.known().filter(|&count| self.block == self.source.entry() && fits(count)) else {
            return Ok(builder.allocate(scale(count, size), align));
        };
        let size = size.saturating_mul(count);
        self.frame_bytes = self.frame_bytes.saturating_add(size).saturating_add(align);
        if self.frame_bytes > MAX_FRAME_BYTES { Err(frame_too_large()) } else { Ok(builder.slot(size, align)) }
    }

    /// An operand that is the address of an access.
    pub fn pointer(&self, value: Value) -> Result<Scalar<'a>> {
        check_address_space(self.source.ty(value))?;
        self.scalar(value)
    }

    pub fn place(&self, address: Scalar<'a>, ty: &Type, access: &Access) -> Place<'a> {
        Place::new(address, access.align.unwrap_or_else(|| self.builder.layout.align(ty)), access.volatile)
    }

    /// For a vector that is loaded only to be stored, the wider pieces that it is held in, in place of its lanes.
    fn copied_pieces(&self, value: Value) -> Result<Option<Member>> {
        let is_copied = self.survey.stores.get(&value) == Some(&self.survey.uses[value])
            && self
                .source
                .as_inst(value)
                .is_some_and(|inst| matches!(inst.opcode, Opcode::Load(Access { ordering: None, .. })));
        Ok(if is_copied { self.builder.widest_pieces(self.builder.members(self.source.ty(value))?[0]) } else { None })
    }

    fn load(&self, value: Value, access: &Access, address: Scalar<'a>) -> Result<Scalars<'a>> {
        let (builder, ty) = (self.builder, self.source.ty(value));
        if let Some(pieces) = self.copied_pieces(value)? {
            return Ok(self.place(address, ty, access).load_members(&[pieces]));
        }
        if access.ordering.is_none() {
            return Ok(self.place(address, ty, access).load_members(&builder.members(ty)?));
        }
        let kind = builder.kind(ty)?;
        Ok(builder.regroup(&[Atomic::new(address, builder.layout.bits(ty), access, None)?.load()], kind))
    }

    fn store(&self, value: Value, access: &Access, address: Scalar<'a>) -> Result<()> {
        let (builder, ty) = (self.builder, self.source.ty(value));
        let place = self.place(address, ty, access);
        match self.source.as_constant(value) {
            _ if access.ordering.is_some() => {
                let lanes = self.get(value)?;
                let atomic = Atomic::new(address, builder.layout.bits(ty), access, None)?;
                atomic.store(builder.regroup(&lanes, atomic.kind())[0]);
            }
            Some(Constant::Undef | Constant::Poison) if !access.volatile => {}
            Some(Constant::Zero) if !access.volatile && !matches!(ty, Type::Vector(vector) if vector.scalable) => {
                let size = builder.int(builder.word, builder.layout.store_size(ty).into());
                builder.transfer(Transfer::Fill, place, Place::new(builder.int(8, 0), 1, false), size, Tail::Never);
            }
            _ => match self.copied_pieces(value)? {
                Some(pieces) => place.store_members(&[pieces], &self.get(value)?),
                None => place.store_members(&builder.members(ty)?, &self.get(value)?),
            },
        }
        Ok(())
    }
}

fn scale(index: Scalar, size: u64) -> Scalar {
    if size.is_power_of_two() { index << size.ilog2() } else { index * size }
}

/// LLVM gives a meaning of their own, such as a segment, to the address spaces from 256 up.
fn check_address_space(ty: &Type) -> Result<()> {
    match ty.scalar() {
        Type::Ptr(space @ 256..) => Err(unsupported(format_args!("the address space {space}"))),
        _ => Ok(()),
    }
}
