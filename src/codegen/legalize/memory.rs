//! Loads and stores of any type, and the small copies, fills and comparisons that are done in line.

use super::abi::Passing;
use super::builder::Builder;
use super::scalar::{Fill, Kind, Scalar, Scalars, signed};
use super::shape::Member;
use crate::ir::{Access, Constant, Inst, Op, Opcode, Tail, Type};

/// The most accesses that replace a call of `memcpy` or `memmove`, of `memset` and of `memcmp`.
const COPY_LIMIT: u64 = 8;
const FILL_LIMIT: u64 = 16;
const COMPARE_LIMIT: u64 = 4;
/// The same where the IR forbids a call.
const INLINE_LIMIT: u64 = 1 << 16;

/// An address, and how it may be accessed.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    base: Scalar<'a>,
    offset: u64,
    align: u64,
    volatile: bool,
}

impl<'a> Place<'a> {
    pub fn new(base: Scalar<'a>, align: u64, volatile: bool) -> Self {
        let base = base.zext(base.builder.word);
        let align = if base.builder.splits_misaligned() { align.max(base.known_align()) } else { align };
        Self { base, offset: 0, align, volatile }
    }

    pub fn builder(self) -> &'a Builder<'a> {
        self.base.builder
    }

    pub fn at(self, offset: u64) -> Self {
        Self { offset: self.offset.wrapping_add(offset), ..self }
    }

    pub fn address(self) -> Scalar<'a> {
        self.base.displace(self.offset)
    }

    pub fn align(self) -> u64 {
        1 << (self.align | self.offset).trailing_zeros().min(32)
    }

    pub fn access(self) -> Access {
        Access { align: Some(self.align()), volatile: self.volatile, ..Access::default() }
    }

    /// The most bytes that the machine may access here at once, as far as alignment goes.
    pub fn widest(self) -> u64 {
        if self.base.builder.splits_misaligned() { self.align() } else { u64::MAX }
    }

    /// Whether one instruction accesses a scalar of this kind, and no byte beside it.
    fn is_direct(self, kind: Kind) -> bool {
        let builder = self.base.builder;
        let is_legal =
            if kind.is_float() { builder.part_count(kind) == 1 } else { kind.bits() >= 8 && builder.is_native(kind) };
        is_legal && kind.bytes() <= self.widest()
    }

    /// The offsets and widths of the legal accesses that cover `bytes` exactly, limb by limb.
    fn cover(self, bytes: u64) -> impl Iterator<Item = (u64, u32)> {
        let (widest, mut offset) = (self.widest().min(self.base.builder.word_bytes()), 0);
        std::iter::from_fn(move || {
            let size = 1 << (bytes - offset).min(widest).checked_ilog2()?;
            offset += size;
            Some((offset - size, size as u32 * 8))
        })
    }

    pub fn load(self, kind: Kind) -> Scalar<'a> {
        let builder = self.base.builder;
        if self.is_direct(kind) {
            return builder.define(kind, Inst::new(Opcode::Load(self.access()), [self.address().value()]));
        }
        let (width, word) = (builder.part_bits(kind.bits().max(8)), builder.word_bytes());
        let mut parts: Scalars = smallvec::smallvec![builder.int(width, 0); builder.part_count(Kind::Int(kind.bits()))];
        let mut pieces = vec![smallvec::SmallVec::new(); parts.len()];
        for (offset, bits) in self.cover(kind.bytes()) {
            let (limb, piece) = ((offset / word) as usize, self.at(offset).load(Kind::Int(bits)));
            parts[limb] = parts[limb].merge(piece.zext(width) << (offset % word * 8));
            pieces[limb].push((offset % word, piece.value()));
        }
        let limbs: Vec<_> = parts.iter().map(|part| part.value()).collect();
        builder.draft().pieces.extend(limbs.into_iter().zip(pieces));
        let mut whole = builder.join(Kind::Int(kind.bytes() as u32 * 8), parts);
        whole.fill = Fill::Zero;
        whole.trunc(kind.bits()).reinterpret(kind)
    }

    pub fn store(self, value: Scalar<'a>) {
        let builder = self.base.builder;
        if self.is_direct(value.kind) {
            let args = [value.value(), self.address().value()];
            builder.append(Type::Void, Inst::new(Opcode::Store(self.access()), args));
            return;
        }
        let (bytes, word) = (value.kind.bytes(), builder.word_bytes());
        let parts = value.to_bits().zext(bytes as u32 * 8).parts();
        for (offset, bits) in self.cover(bytes) {
            let limb = parts[(offset / word) as usize];
            let loaded = {
                let (key, draft) = (limb.value(), builder.draft());
                let fits = |it: &&(u64, _)| it.0 == offset % word && *draft.legal.body.ty(it.1) == Type::Int(bits);
                draft.pieces.get(&key).and_then(|pieces| pieces.iter().find(fits)).map(|piece| piece.1)
            };
            let cut = || (limb >> (offset % word * 8)).trunc(bits);
            self.at(offset).store(loaded.map_or_else(cut, |piece| builder.single(Kind::Int(bits), piece)));
        }
    }

    pub fn load_members(self, members: &[Member]) -> Scalars<'a> {
        let mut scalars = Scalars::new();
        for member in members {
            let (place, lanes) = (self.at(member.offset), member.lanes as usize);
            if self.base.builder.holds_member(*member) && !is_packed(member) {
                scalars.extend(place.load_vector(member.kind, lanes).scalars());
            } else if is_packed(member) {
                scalars.extend(self.base.builder.regroup(&[place.load(Kind::Int(member.bits()))], member.kind));
            } else {
                scalars.extend((0..lanes as u64).map(|lane| place.at(lane * member.kind.bytes()).load(member.kind)));
            }
        }
        scalars
    }

    pub fn store_members(self, members: &[Member], mut scalars: &[Scalar<'a>]) {
        let builder = self.base.builder;
        for member in members {
            let place = self.at(member.offset);
            let lanes = scalars.split_off(..member.lanes as usize).expect("a value has a scalar for each lane");
            let is_constant = || lanes.iter().all(|lane| lane.constant_bits().is_some());
            if builder.holds_member(*member) && !is_packed(member) && !is_constant() {
                place.store_vector(&builder.vector_of(lanes));
            } else if let Some(pieces) = builder.widest_pieces(*member).filter(|_| is_constant()) {
                place.store_members(&[pieces], &builder.regroup(lanes, pieces.kind));
            } else if is_packed(member) {
                place.store(builder.pack(lanes, Kind::Int(member.bits()))[0]);
            } else {
                (0..).zip(lanes).for_each(|(lane, &value)| place.at(lane * member.kind.bytes()).store(value));
            }
        }
    }
}

/// Whether this is a vector whose lanes share bytes.
fn is_packed(member: &Member) -> bool {
    member.lanes > 1 && !member.kind.bits().is_multiple_of(8)
}

impl Scalar<'_> {
    /// Adds a constant to an address.
    pub fn displace(self, offset: u64) -> Self {
        if offset == 0 {
            return self;
        }
        let (base, displacement) = self.split_displacement();
        base + displacement.wrapping_add(offset)
    }

    /// What the slot or the global that an address points into says of its alignment.
    pub fn known_align(self) -> u64 {
        let (base, offset) = self.split_displacement();
        let body = &self.builder.draft().legal.body;
        let align = match (body.as_inst(base.value()), body.as_constant(base.value())) {
            (Some(Inst { opcode: Opcode::Alloca { align, .. }, .. }), _) => *align,
            (_, Some(&Constant::Global(id))) => self.builder.module.globals[id].align,
            _ => None,
        };
        1 << (align.unwrap_or(1) | offset).trailing_zeros()
    }

    /// An address as any base and a constant.
    pub fn split_offset(self) -> (Self, i64) {
        let (body, mut base, mut offset) = (&self.builder.draft().legal.body, self.value(), 0i64);
        while let Some(sum) = body.as_inst(base).filter(|inst| inst.opcode == Opcode::Op(Op::Add))
            && let Some(&Constant::Bits(bits)) = body.as_constant(sum.args[1])
        {
            (base, offset) = (sum.args[0], offset.wrapping_add(signed(bits as u64, self.bits())));
        }
        (self.builder.single(self.kind, base), offset)
    }

    /// An address as a base and a constant, where the base costs no register: a global or a slot of the frame.
    pub fn split_displacement(self) -> (Self, u64) {
        let builder = self.builder;
        let split = || {
            let body = &builder.draft().legal.body;
            let sum = body.as_inst(self.value()).filter(|inst| matches!(inst.opcode, Opcode::Op(Op::Add)))?;
            let is_free = body
                .as_inst(sum.args[0])
                .map_or(body.as_constant(sum.args[0]).is_some(), |base| matches!(base.opcode, Opcode::Alloca { .. }));
            match body.as_constant(sum.args[1])? {
                Constant::Bits(bits) if is_free => Some((builder.single(self.kind, sum.args[0]), *bits as u64)),
                _ => None,
            }
        };
        if self.is_wide() { None } else { split() }.unwrap_or((self, 0))
    }
}

/// What is asked of a copy or a fill.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Transfer {
    Copy,
    Move,
    Fill,
}

impl Builder<'_> {
    pub fn splits_misaligned(&self) -> bool {
        self.target.convention.splits_misaligned
    }

    /// A place in the frame or the argument area, whose slots are aligned at least like a word, and like a vector
    /// register if they hold one.
    fn slot_place<'a>(&'a self, kind: Kind, base: Scalar<'a>, offset: u64) -> Place<'a> {
        let align =
            if matches!(self.part_kind(kind), Kind::QUAD | Kind::Register) { kind.bytes() } else { self.word_bytes() };
        Place::new(base, align, false).at(offset)
    }

    pub fn read<'a>(&'a self, kind: Kind, base: Scalar<'a>, offset: u64) -> Scalar<'a> {
        self.slot_place(kind, base, offset).load(kind)
    }

    pub fn write<'a>(&'a self, value: Scalar<'a>, base: Scalar<'a>, offset: u64) {
        self.slot_place(value.kind, base, offset).store(value);
    }

    /// Regroups lanes so that poison in one does not spoil its neighbours.
    pub fn pack<'a>(&'a self, lanes: &[Scalar<'a>], kind: Kind) -> Scalars<'a> {
        let frozen = || lanes.iter().map(|lane| lane.freeze()).collect::<Scalars>();
        let is_held = self.holds_member(Member::with_lanes(lanes[0].kind, lanes.len() as u32)) && lanes[0].bits() > 1;
        match kind {
            Kind::DOUBLE | Kind::QUAD | Kind::Register if is_held && lanes[0].bits() < kind.bits() => {
                self.vector_of(lanes).carriers(kind)
            }
            Kind::Register => self.vector_of(&self.regroup(&frozen(), Kind::Int(64))).carriers(kind),
            _ => self.regroup(&frozen(), kind),
        }
    }

    /// The inverse of [`Self::pack`]. It may give more lanes than there were.
    pub fn unpack<'a>(&'a self, carriers: &[Scalar<'a>], kind: Kind) -> Scalars<'a> {
        let is_held = self.holds_member(Member::with_lanes(kind, 2)) && kind.bits() > 1;
        match carriers[0].kind {
            carrier @ (Kind::DOUBLE | Kind::QUAD | Kind::Register) if is_held && kind.bits() < carrier.bits() => {
                self.carried_vector(carriers, kind).scalars()
            }
            Kind::Register => self.regroup(&self.carried_vector(carriers, Kind::Int(64)).scalars(), kind),
            _ => self.regroup(carriers, kind),
        }
    }

    /// Covers `size` bytes with at most `limit` accesses. The last may overlap the others, unless that would
    /// repeat a volatile access or make a misaligned one.
    fn plan(&self, size: u64, widest: u64, limit: u64, volatile: bool) -> Option<Vec<(u64, Kind)>> {
        let mut plan = Vec::new();
        let mut offset = 0;
        while offset < size && plan.len() as u64 <= limit {
            let left = (size - offset).min(widest);
            let overlaps = !volatile && !self.splits_misaligned() && left.next_power_of_two() <= size;
            let bytes = if overlaps { left.next_power_of_two() } else { 1 << left.ilog2() };
            let start = offset.min(size - bytes);
            plan.push((start, if bytes > self.word_bytes() { Kind::QUAD } else { Kind::Int(bytes as u32 * 8) }));
            offset = start + bytes;
        }
        (plan.len() as u64 <= limit).then_some(plan)
    }

    fn may_copy_in_float_registers(&self) -> bool {
        !self.settings.avoids_implicit_floats && self.has_float_registers()
    }

    pub fn has_float_registers(&self) -> bool {
        let (withheld, traits) = (&self.target.convention.withheld, &self.target.assembler.registers);
        withheld.is_empty()
            || traits.keys().any(|register| traits[register].is_float && !withheld.contains_key(&register))
    }

    fn widest_access(&self) -> u64 {
        if self.has_quads && self.word == 64 && self.may_copy_in_float_registers() { 16 } else { self.word_bytes() }
    }

    /// A vector's bytes as fewer and wider lanes, each of which one instruction accesses.
    pub fn widest_pieces(&self, vector: Member) -> Option<Member> {
        let bits = Some(vector.bits()).filter(|_| vector.lanes > 1)?;
        let width = (1 << bits.trailing_zeros()).min(self.widest_access() as u32 * 8);
        let kind = if width > self.word { Kind::QUAD } else { Kind::Int(width) };
        (width >= 8 && width > vector.kind.bits()).then_some(Member::with_lanes(kind, bits / width))
    }

    /// Does a copy or a fill in line if it is small enough, or `forced`. The source of a fill is its byte.
    pub fn transfer_inline<'a>(
        &'a self,
        how: Transfer,
        to: Place<'a>,
        from: Place<'a>,
        size: u64,
        forced: bool,
    ) -> bool {
        let byte = (how == Transfer::Fill).then(|| from.base.defined());
        let widest =
            if byte.is_some_and(|byte| byte.known().is_none()) { self.word_bytes() } else { self.widest_access() };
        let widest = widest.min(to.widest()).min(if byte.is_some() { widest } else { from.widest() });
        let limit = if byte.is_some() { FILL_LIMIT } else { COPY_LIMIT };
        let Some(plan) = self.plan(size, widest, if forced { INLINE_LIMIT } else { limit }, to.volatile) else {
            return false;
        };
        let pattern = byte.map(|byte| byte * (u64::MAX / 255));
        let fetch = |(offset, kind): (u64, Kind)| match pattern {
            Some(word) if kind == Kind::QUAD => (offset, self.regroup(&[word, word], kind)[0]),
            Some(word) => (offset, word.trunc(kind.bits())),
            None => (offset, from.at(offset).load(kind)),
        };
        let store = |(offset, value)| to.at(offset).store(value);
        match how {
            Transfer::Move => plan.into_iter().map(fetch).collect::<Vec<_>>().into_iter().for_each(store),
            _ => plan.into_iter().map(fetch).for_each(store),
        }
        true
    }

    /// Does a copy or a fill in line or by a call. Gives nothing if that became a tail call.
    pub fn transfer<'a>(
        &'a self,
        how: Transfer,
        to: Place<'a>,
        from: Place<'a>,
        size: Scalar<'a>,
        tail: Tail,
    ) -> Option<()> {
        let size = size.zext(self.word);
        if size.known().is_some_and(|size| self.transfer_inline(how, to, from, size, false)) {
            return Some(());
        }
        let (name, source) = match how {
            Transfer::Copy => ("memcpy", from.address()),
            Transfer::Move => ("memmove", from.address()),
            Transfer::Fill => ("memset", from.base.trunc(32)),
        };
        self.tail_call_library(name, &Passing::void(), &[to.address(), source, size], tail).map(drop)
    }

    /// Copies `size` bytes between places that do not overlap.
    pub fn copy<'a>(&'a self, to: Place<'a>, from: Place<'a>, size: u64) {
        self.transfer(Transfer::Copy, to, from, self.int(self.word, size.into()), Tail::Never);
    }

    /// Whether two small ranges of memory differ.
    pub fn differ<'a>(&'a self, a: Place<'a>, b: Place<'a>, size: u64) -> Option<Scalar<'a>> {
        let plan = self.plan(size, self.word_bytes().min(a.widest()).min(b.widest()), COMPARE_LIMIT, false)?;
        let pair = |(offset, kind)| (a.at(offset).load(kind), b.at(offset).load(kind));
        Some(match plan[..] {
            [] => self.zero(Kind::BOOL),
            [only] => {
                let (a, b) = pair(only);
                a.test(Op::Ne, b)
            }
            [(_, widest), ..] => {
                let changes = plan.into_iter().map(pair).map(|(a, b)| (a ^ b).zext(widest.bits()));
                changes.reduce(|a, b| a | b)?.test(Op::Ne, 0)
            }
        })
    }
}
