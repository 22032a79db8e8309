//! Pointers and memory. Memory is a list of writes, each under its condition, over contents that are unknown.
//!
//! A call leaves all that it can reach unknown again, so those contents are a function of the number of calls so far.

use super::formula::{Reach, Side, Sort, Term};
use super::function::Encoder;
use super::run::{Encoded, Lane, Lanes, OBJECT_BITS, lane_types, unsupported};
use crate::ir::{Access, GlobalId, GlobalKind, Inst, Linkage, Opcode, Promises, Type, Value};
use crate::support::arena::OrderedMap;

/// The greatest constant global whose contents are encoded, in bytes.
const MAX_CONTENTS: u64 = 256;
/// The metadata that says of an access what the encoding leaves out.
const ALIASING: &[&str] =
    &["tbaa", "alias.scope", "noalias", "invariant.load", "invariant.group", "dereferenceable_or_null"];

/// Where a byte is: in an `alloca`, or else among all that the caller can reach through this address space.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Region {
    Local(Value),
    Shared(u32),
}

/// A byte is a lane with the number of an object above its 8 bits. That is 0 unless the byte is part of a pointer.
struct Write {
    condition: Term,
    region: Region,
    calls_made: Term,
    address: Term,
    byte: Lane,
}

/// A load or a store, for comparing what the two sides touch.
pub(super) struct Touch {
    pub condition: Term,
    pub pointer: Term,
    /// Its kind and size.
    pub label: String,
    pub aliasing: Vec<String>,
}

#[derive(Default)]
pub(super) struct Memory {
    writes: Vec<Write>,
    pub touches: Vec<Touch>,
    /// What is true of globals and of this side's `alloca`s.
    pub facts: Vec<Term>,
    /// Each global that is used, by name: what it is, its pointer, and its end if no other may share its bytes.
    pub globals: OrderedMap<Vec<u8>, (String, Term, Option<Term>)>,
}

impl Memory {
    /// The address spaces in which the caller can see a write.
    pub fn written_spaces(&self) -> impl Iterator<Item = u32> {
        self.writes.iter().filter_map(|write| if let Region::Shared(space) = write.region { Some(space) } else { None })
    }
}

impl<'a> Encoder<'a> {
    /// The `alloca` that a pointer is computed from.
    pub fn local_region(&self, mut value: Value) -> Option<Value> {
        loop {
            match self.body.as_inst(value)? {
                Inst { opcode: Opcode::Alloca { .. }, .. } => return Some(value),
                Inst { opcode: Opcode::Gep(_), args, .. } => value = args[0],
                _ => return None,
            }
        }
    }

    pub fn is_dereferenceable(&self, pointer: Term, size: u64, is_local: bool) -> Term {
        let (f, address) = (self.run.f, self.run.address(pointer));
        let room = f.apply("bvsub", &[self.run.bounds(pointer)[1], address]);
        let is_live =
            f.or(f.bool(is_local), f.unknown("is live", &[self.run.object(pointer), self.calls_made], Sort::Bool));
        f.all([self.run.is_in_bounds(pointer, address), f.at_most(f.like(room, size), room, false), is_live])
    }

    pub fn global(&mut self, id: GlobalId) -> Encoded<Lane> {
        let (f, module) = (self.run.f, self.module);
        let (global, layout) = (&module.globals[id], &module.layout);
        if let Some(known) = self.memory.globals.get(&global.name) {
            return Ok(self.run.defined(known.1));
        }
        let (ty, is_constant, initializer) = match &global.kind {
            _ if global.linkage == Linkage::ExternWeak || global.thread_local.is_some() => {
                return unsupported("this kind of global");
            }
            GlobalKind::Variable { ty, is_constant, initializer } => (ty, *is_constant, initializer.as_ref()),
            GlobalKind::Function(_) => (&Type::Int(8), true, None),
            _ => return unsupported("aliases"),
        };
        let width = self.run.width(&Type::Ptr(global.address_space));
        let pointer = f.unknown(&format!("@{}", global.name.escape_ascii()), &[], Sort::Bits(width));
        let (address, object, [start, end]) =
            (self.run.address(pointer), self.run.object(pointer), self.run.bounds(pointer));
        let (size, room) = (f.like(end, layout.size(ty)), f.apply("bvsub", &[end, start]));
        let align = global.align.unwrap_or(if global.as_function().is_some() { 1 } else { layout.align(ty) });
        self.memory.facts.extend([
            f.eq(start, address),
            self.run.is_in_bounds(pointer, address),
            if initializer.is_some() { f.eq(room, size) } else { f.at_most(size, room, false) },
            self.run.is_aligned(address, align),
            f.eq(f.unknown("is writable", &[object], Sort::Bool), f.bool(!is_constant)),
            f.unknown("is live", &[object, f.like(self.calls_made, 0)], Sort::Bool),
        ]);
        let contents = initializer.map(|initializer| module.constant_text(ty, initializer));
        let description = format!("{ty} {is_constant} {align} {contents:?}");
        self.memory.globals.insert(global.name.clone(), (description, pointer, (!global.unnamed_addr).then_some(end)));
        self.run.doubt("globals");
        let is_final =
            is_constant && matches!(global.linkage, Linkage::External | Linkage::Internal | Linkage::Private);
        let is_plain = lane_types(ty).is_ok_and(|types| types.iter().all(|ty| !matches!(ty, Type::Ptr(_))));
        if let Some(initializer) = initializer.filter(|_| is_final && is_plain && layout.size(ty) <= MAX_CONTENTS) {
            let lanes = self.constant(ty, initializer)?;
            for (offset, byte) in self.bytes_of(ty, &lanes).unwrap_or_default() {
                let at = f.apply("bvadd", &[address, f.like(address, offset)]);
                let first = self.unknown_byte(global.address_space, f.like(self.calls_made, 0), at, false);
                let is_undef = f.unknown(
                    &format!("memory {} is undef", global.address_space),
                    &[f.like(self.calls_made, 0), at],
                    Sort::Bool,
                );
                if f.choices(&[byte.bits]).is_empty() {
                    self.memory.facts.extend([
                        f.eq(first.bits, byte.bits),
                        f.eq(first.poison, byte.poison),
                        f.not(is_undef),
                    ]);
                }
            }
        }
        Ok(self.run.defined(pointer))
    }

    pub fn memory_instruction(&mut self, inst: &'a Inst, ty: &'a Type) -> Encoded<Lanes> {
        match &inst.opcode {
            Opcode::Load(access) | Opcode::Store(access) if access.volatile || access.ordering.is_some() => {
                self.opaque(inst, ty)
            }
            Opcode::Load(access) => {
                let (region, address) = self.access(inst, inst.args[0], access, ty)?;
                let lanes = self.load(region, address, ty)?;
                self.keep(&Promises::default().with_metadata(self.module, inst, ty), ty, lanes)
            }
            Opcode::Store(access) => {
                let (ty, lanes) = self.operands(&inst.args[..1])?.swap_remove(0);
                let (f, (region, start)) = (self.run.f, self.access(inst, inst.args[1], access, ty)?);
                for (offset, byte) in self.bytes_of(ty, &lanes)? {
                    let (condition, address) = (self.run.reached, f.apply("bvadd", &[start, f.like(start, offset)]));
                    self.memory.writes.push(Write { condition, region, calls_made: self.calls_made, address, byte });
                }
                Ok(Lanes::new())
            }
            _ => self.allocate(inst, ty).map(|pointer| vec![pointer]),
        }
    }

    /// No instruction sees the address, so it can be the least that is aligned.
    fn allocate(&mut self, inst: &Inst, ty: &Type) -> Encoded<Lane> {
        let (f, layout, Opcode::Alloca { ty: element, align }) = (self.run.f, self.run.layout, &inst.opcode) else {
            unreachable!("the other memory instructions are loads and stores")
        };
        let count = self.operands(&inst.args)?[0].1[0].bits;
        let size = f.as_bits(count).and_then(|count| u32::try_from(count * layout.size(element)).ok());
        let Some(size) = size.filter(|_| self.run.width(ty) > OBJECT_BITS + 33 || size < Some(1 << 14)) else {
            return unsupported("an `alloca` of this size");
        };
        let object =
            f.number(OBJECT_BITS, -2 * self.memory.facts.len() as i64 - 1 - i64::from(self.run.side == Side::Target));
        let start = f.number(self.run.width(ty) - OBJECT_BITS, align.unwrap_or_else(|| layout.align(element)));
        let pointer = f.concat(&[object, start]);
        let bounds = self.run.bounds(pointer);
        self.memory
            .facts
            .extend([f.eq(bounds[0], start), f.eq(bounds[1], f.apply("bvadd", &[start, f.like(start, size)]))]);
        Ok(self.run.defined(pointer))
    }

    /// Checks that a load or a store may happen, and gives its place.
    fn access(&mut self, inst: &Inst, operand: Value, access: &Access, ty: &Type) -> Encoded<(Region, Term)> {
        let (f, layout, local) = (self.run.f, self.run.layout, self.local_region(operand));
        let Type::Ptr(space) = *self.body.ty(operand) else { return unsupported("an address that is no pointer") };
        let lane = self.get(operand)?[0];
        let (pointer, size) = (self.run.settle(lane), layout.store_size(ty));
        let (address, is_store) = (self.run.address(pointer), matches!(inst.opcode, Opcode::Store(_)));
        let mut is_allowed = self.run.is_aligned(address, access.align.unwrap_or_else(|| layout.align(ty)));
        if size > 0 {
            is_allowed = f.and(is_allowed, self.is_dereferenceable(pointer, size, local.is_some()));
        }
        if local.is_none() {
            let is_writable = f.unknown("is writable", &[self.run.object(pointer)], Sort::Bool);
            is_allowed = f.and(is_allowed, f.implies(f.bool(is_store), is_writable));
            let text = |kind| Some(self.module.metadata_text(self.module.attached(&inst.metadata, kind)?));
            let aliasing = ALIASING.iter().filter_map(|kind| Some(format!("{kind} {}", text(kind)?)));
            let label = format!("{} {size} {space}", inst.opcode.mnemonic());
            self.memory.touches.push(Touch {
                condition: self.run.reached,
                pointer,
                label,
                aliasing: aliasing.collect(),
            });
        }
        self.run.undefined_if(f.not(is_allowed));
        Ok((local.map_or(Region::Shared(space), Region::Local), address))
    }

    fn unknown_byte(&self, space: u32, calls_made: Term, address: Term, may_be_undef: bool) -> Lane {
        self.run.input(&format!("memory {space}"), &[calls_made, address], OBJECT_BITS + 8, may_be_undef)
    }

    pub fn byte_at(&self, region: Region, address: Term, calls_made: Term, writes: usize) -> Lane {
        let (f, run) = (self.run.f, &self.run);
        let first = match region {
            Region::Local(_) => run.defined(run.choose("undef", Reach::Use, Sort::Bits(OBJECT_BITS + 8), None)),
            Region::Shared(space) => self.unknown_byte(space, calls_made, address, self.with_undef),
        };
        self.memory.writes[..writes].iter().filter(|write| write.region == region).fold(first, |older, write| {
            let is_current = f.or(f.bool(matches!(region, Region::Local(_))), f.eq(write.calls_made, calls_made));
            run.merge(f.all([write.condition, is_current, f.eq(write.address, address)]), write.byte, older)
        })
    }

    pub fn write_count(&self) -> usize {
        self.memory.writes.len()
    }

    /// The size of each scalar of a type that is laid out as a row of them.
    fn lane_size(&self, ty: &Type) -> Encoded<u64> {
        match ty {
            Type::Int(_) | Type::Float(_) | Type::Ptr(_) => Ok(self.run.layout.store_size(ty)),
            Type::Vector(vector) if self.run.layout.bits(&vector.element).is_multiple_of(8) => {
                self.lane_size(&vector.element)
            }
            Type::Array(array)
                if self.run.layout.size(&array.element) == self.run.layout.store_size(&array.element) =>
            {
                self.lane_size(&array.element)
            }
            _ => unsupported(format!("{ty} in memory")),
        }
    }

    fn bytes_of(&self, ty: &Type, lanes: &[Lane]) -> Encoded<Vec<(usize, Lane)>> {
        let (f, size) = (self.run.f, self.lane_size(ty)?);
        let bytes = lanes.iter().zip(lane_types(ty)?).flat_map(|(&lane, ty)| {
            let (object, bits) = match ty {
                Type::Ptr(_) => (self.run.object(lane.bits), self.run.address(lane.bits)),
                _ => (f.number(OBJECT_BITS, 0), lane.bits),
            };
            let bytes = self.run.recut(&[Lane { bits: f.resize(bits, 8 * size as u32, false), ..lane }], size as usize);
            bytes.into_iter().map(move |byte| Lane { bits: f.concat(&[object, byte.bits]), ..byte })
        });
        Ok(bytes.enumerate().collect())
    }

    fn load(&mut self, region: Region, start: Term, ty: &Type) -> Encoded<Lanes> {
        let (f, size) = (self.run.f, self.lane_size(ty)?);
        if self
            .memory
            .writes
            .iter()
            .any(|write| matches!((write.region, region), (Region::Shared(a), Region::Shared(b)) if a != b))
        {
            return unsupported("memory in several address spaces");
        }
        let lane = |(ty, index): (&Type, u64)| {
            let addresses =
                (index * size..(index + 1) * size).map(|offset| f.apply("bvadd", &[start, f.like(start, offset)]));
            let bytes: Lanes =
                addresses.map(|address| self.byte_at(region, address, self.calls_made, self.write_count())).collect();
            let plain: Lanes = bytes.iter().map(|&byte| Lane { bits: f.extract(byte.bits, 0, 8), ..byte }).collect();
            let whole = self.run.recut(&plain, 1)[0];
            let bits = f.extract(whole.bits, 0, self.run.layout.bits(ty) as u32);
            let is_pointer = matches!(ty, Type::Ptr(_));
            Lane { bits: if is_pointer { f.concat(&[self.run.object(bytes[0].bits), bits]) } else { bits }, ..whole }
        };
        let lanes: Lanes = lane_types(ty)?.into_iter().zip(0..).map(lane).collect();
        if lane_types(ty)?.iter().any(|ty| matches!(ty, Type::Ptr(_)) || !self.run.layout.bits(ty).is_multiple_of(8)) {
            self.run.doubt("a load of a pointer, or of part of a byte");
        }
        Ok(self.run.again(&lanes, Reach::Use))
    }
}
