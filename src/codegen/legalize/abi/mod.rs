//! Parameters and calls. Whatever differs between ABIs is chosen by a `match` on [`Abi`].

mod aapcs64;
mod carriers;
mod results;
mod risc_v;
mod system_v;

use std::borrow::Cow;

use smallvec::SmallVec;

use super::builder::Builder;
use super::exceptions::Unwind;
use super::instruction::MAX_FRAME_BYTES;
use super::memory::Place;
use super::scalar::{Fill, Kind, Scalar, Scalars};
use super::shape::{Member, Members};
use crate::ir::{ArgumentArea, Inst, MachineCall, Opcode, Reg, Tail, Type};
use crate::target::Abi;

/// How a parameter or a result is passed.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Passing {
    pub members: Members,
    pub extension: Fill,
    pub role: Role,
    pub is_array: bool,
    pub is_aggregate: bool,
    /// It is the result of a `fastcc` or `tailcc` function, and has more floats than C's convention has registers for.
    pub is_fast: bool,
    /// The least alignment that it has on the stack.
    pub stack_align: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    /// A pointer to memory of which the callee gets a copy.
    Copied {
        size: u64,
        align: u64,
    },
    /// A pointer to where the callee puts its result.
    ResultAddress,
}

#[derive(Clone, Copy)]
pub(super) enum Location {
    Register(Reg),
    /// An offset in the argument area.
    Stack(u64),
}

pub(super) type Locations = SmallVec<[Location; 2]>;

/// The registers that are still free, and the bytes of the stack that are not.
pub(super) struct Cursor<'a> {
    pub ints: &'a [Reg],
    pub floats: &'a [Reg],
    pub stack: u64,
    /// The greatest alignment of anything on the stack.
    align: u64,
    /// The named parameters are over.
    pub is_unnamed: bool,
    pub is_variadic: bool,
    /// The convention is the machine's own `fastcc`, which knows only scalars of one register.
    pub is_fast: bool,
}

pub(super) struct Call<'c, 'a> {
    pub callee: Scalar<'a>,
    pub args: &'c [(Passing, Scalars<'a>)],
    pub result: &'c Passing,
    /// For a variadic callee, how many of the arguments it names.
    pub named: Option<usize>,
    pub convention: Convention,
    pub returns_twice: bool,
    pub may_unwind: bool,
    pub unwind: Option<&'c Unwind<'a>>,
    /// `May` or `Must` if the caller returns this call's result at once.
    pub tail: Tail,
    /// In a tail call, where the caller was told to put a result that is too large for registers.
    pub result_address: Option<Scalar<'a>>,
    /// In a `musttail` call, the copies that the caller was given. It has one for each that it passes.
    pub copies: &'c [Scalar<'a>],
}

impl<'c, 'a> Call<'c, 'a> {
    /// A call of a C function that comes back once.
    pub fn new(callee: Scalar<'a>, args: &'c [(Passing, Scalars<'a>)], result: &'c Passing) -> Self {
        let (named, convention, returns_twice, may_unwind, unwind, result_address, copies) = Default::default();
        let tail = Tail::Never;
        Self {
            callee,
            args,
            result,
            named,
            convention,
            returns_twice,
            may_unwind,
            unwind,
            tail,
            result_address,
            copies,
        }
    }
}

/// A calling convention of LLVM's.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Convention {
    #[default]
    C,
    Fast,
    /// As C's, but the callee keeps more registers. A caller here does not count on that.
    Preserving,
    /// As C's, but the callee takes the arguments off the stack, so that any tail call can be a jump.
    Tail,
}

/// The copy of a `byval` argument.
struct ByValue<'a> {
    from: Scalar<'a>,
    to: Destination<'a>,
    size: u64,
    align: u64,
}

enum Destination<'a> {
    /// An offset in the argument area.
    Area(u64),
    Address(Scalar<'a>),
}

/// What a function is given.
pub(super) struct Entry<'a> {
    pub params: Vec<Scalars<'a>>,
    /// The `sret` parameter, or the hidden one for a result that is too large for registers.
    pub result_address: Option<Scalar<'a>>,
    /// Only if they were asked for.
    pub variadics: Option<Variadics<'a>>,
}

/// Where the unnamed arguments are.
#[derive(Clone, Copy)]
pub(super) enum Variadics<'a> {
    SystemV(system_v::Variadics<'a>),
    RiscV(Scalar<'a>),
    Aapcs64(aapcs64::Variadics<'a>),
}

impl Passing {
    pub fn void() -> Self {
        Self {
            members: Members::new(),
            extension: Fill::Any,
            role: Role::Plain,
            is_array: false,
            is_aggregate: false,
            is_fast: false,
            stack_align: 1,
        }
    }

    pub fn scalar(kind: Kind) -> Self {
        Self { members: smallvec::smallvec![Member::scalar(kind)], ..Self::void() }
    }

    /// These are narrower on the stack than their carriers are.
    fn is_short_floats(&self) -> bool {
        self.members.iter().all(|member| member.kind.is_float() && member.bits() == 16 && !member.is_vector)
    }
}

impl Cursor<'_> {
    pub fn register(&mut self, kind: Kind) -> Option<Location> {
        let free = if kind.is_float() { &mut self.floats } else { &mut self.ints };
        free.split_off_first().map(|&register| Location::Register(register))
    }

    /// On the stack a float takes its own size, and an integer a word.
    fn register_or_slot(&mut self, kind: Kind, word_bytes: u64) -> Location {
        let bytes = if kind.is_float() { kind.bytes() } else { word_bytes };
        self.register(kind).unwrap_or_else(|| Location::Stack(self.reserve(bytes, bytes)))
    }

    pub fn reserve(&mut self, size: u64, align: u64) -> u64 {
        let offset = self.stack.next_multiple_of(align);
        (self.stack, self.align) = (offset + size, self.align.max(align));
        offset
    }
}

impl<'a> Builder<'a> {
    fn argument_cursor(&self, kind: Convention, is_variadic: bool) -> Cursor<'a> {
        let convention = &self.target.convention;
        let is_fast = kind == Convention::Fast && !convention.fast_int_args.is_empty();
        let (ints, floats) = match is_fast {
            true => (&convention.fast_int_args, &convention.fast_float_args),
            false => (&convention.int_args, &convention.float_args),
        };
        Cursor { ints, floats, stack: 0, align: 1, is_unnamed: false, is_variadic, is_fast }
    }

    pub fn argument_area(&self, area: ArgumentArea) -> Scalar<'_> {
        self.define(self.address(), Inst::new(Opcode::ArgumentArea(area), []))
    }

    pub fn parameter(&self, kind: Kind, register: Reg) -> Scalar<'_> {
        let legal = &mut self.draft().legal;
        legal.params.push(register);
        self.single(kind, legal.body.add_param(self.part_type(kind)))
    }

    /// A member's carriers, as the groups that the procedure call standard of Arm keeps together.
    fn groups(&self, member: Member, passing: &Passing) -> impl Iterator<Item = aapcs64::Group> {
        let (carrier, count) = self.carriers(member, passing.extension);
        let stride = if passing.is_short_floats() { 2 } else { carrier.bytes() };
        let single =
            aapcs64::Group { carrier, count: 1, stride, align: stride.max(passing.stack_align), is_pair: false };
        let pair = aapcs64::Group { count: 2, align: 16, is_pair: true, ..single };
        let pair = (carrier == self.address() && count > 1).then_some(pair);
        pair.into_iter().chain(std::iter::repeat_n(single, count - pair.map_or(0, |pair| pair.count)))
    }

    /// The one group of an array whose elements are all alike.
    fn array_group(&self, passing: &Passing) -> Option<aapcs64::Group> {
        let first = *passing.members.first().filter(|_| passing.is_array && self.abi() == Abi::Aapcs64)?;
        let count = self.carriers(first, passing.extension).1 * passing.members.len();
        let is_uniform = passing.members.iter().all(|&member| Member { offset: first.offset, ..member } == first);
        Some(aapcs64::Group { count, is_pair: false, ..self.groups(first, passing).next().filter(|_| is_uniform)? })
    }

    /// Whether the caller keeps a member's carriers in its frame, a word for each, and passes their address.
    fn is_in_memory(&self, member: Member) -> bool {
        let (carrier, count) = self.carriers(member, Fill::Any);
        self.abi() == Abi::RiscV && !carrier.is_float() && count > 2
    }

    /// Whether an argument is the address of something that the caller keeps in its frame.
    pub fn needs_callers_frame(&self, passing: &Passing) -> bool {
        matches!(passing.role, Role::Copied { .. }) && !self.copies_to_argument_area()
            || self.has_member_in_memory(passing)
    }

    pub fn has_member_in_memory(&self, passing: &Passing) -> bool {
        passing.members.iter().any(|&member| self.is_in_memory(member))
    }

    fn encode_argument(&'a self, cursor: &Cursor, passing: &Passing, scalars: &[Scalar<'a>]) -> Scalars<'a> {
        let encode = |(member, lanes)| {
            let carriers = self.encode(member, passing.extension, lanes);
            if cursor.is_fast || !self.is_in_memory(member) {
                return carriers;
            }
            let slot = self.slot(self.word_bytes() * carriers.len() as u64, 2 * self.word_bytes());
            (0..).zip(carriers).for_each(|(index, carrier)| self.write(carrier, slot, index * self.word_bytes()));
            smallvec::smallvec![slot]
        };
        passing.split(scalars).flat_map(encode).collect()
    }

    fn carriers_at(&'a self, member: Member, address: Scalar<'a>) -> Scalars<'a> {
        let (carrier, count) = self.carriers(member, Fill::Any);
        (0..count as u64).map(|index| self.read(carrier, address, index * self.word_bytes())).collect()
    }

    /// Where each carrier of an argument goes. A copied argument has one location, that of the copy.
    fn assign(&self, cursor: &mut Cursor, passing: &Passing) -> Locations {
        let assign = |cursor: &mut Cursor, member: Member| {
            let member =
                if !cursor.is_fast && self.is_in_memory(member) { Member::scalar(self.address()) } else { member };
            let (carrier, count) = self.carriers(member, passing.extension);
            match self.abi() {
                _ if cursor.is_fast => {
                    (0..count).map(|_| cursor.register_or_slot(carrier, self.word_bytes())).collect()
                }
                Abi::SystemV => system_v::assign(self, cursor, passing, member, carrier, count),
                Abi::RiscV => risc_v::assign(self, cursor, member, carrier, count),
                Abi::Aapcs64 => self.groups(member, passing).flat_map(|group| aapcs64::assign(cursor, group)).collect(),
            }
        };
        match (passing.role, self.target.convention.indirect_result, self.array_group(passing)) {
            (Role::ResultAddress, Some(register), _) => smallvec::smallvec![Location::Register(register)],
            (Role::Copied { size, align }, ..) if self.copies_to_argument_area() => {
                smallvec::smallvec![Location::Stack(system_v::assign_copy(cursor, size, align))]
            }
            (_, _, Some(group)) => aapcs64::assign(cursor, group),
            _ => passing.members.iter().flat_map(|&member| assign(cursor, member)).collect(),
        }
    }

    /// Otherwise the caller keeps the copy of a `byval` argument in its frame, and passes its address.
    fn copies_to_argument_area(&self) -> bool {
        self.abi() != Abi::RiscV
    }

    /// The kind in which a register holds a carrier: a float that is in an integer register is its bits.
    fn held_in(&self, register: Reg, kind: Kind) -> Kind {
        if self.target.convention.int_args.contains(&register) { Kind::Int(kind.bits()) } else { kind }
    }

    /// With what the call pushes, they keep the stack aligned.
    fn popped_bytes(&self, convention: Convention, cursor: &Cursor) -> u32 {
        let pushed = u64::from(self.target.stack.return_address_bytes);
        let bytes = (cursor.stack + pushed).next_multiple_of(self.target.convention.stack_align.into()) - pushed;
        if convention == Convention::Tail { bytes.min(MAX_FRAME_BYTES) as u32 } else { 0 }
    }

    /// Where a call has pushed its return address, reads that, and gives what writes it so many bytes higher.
    fn move_return_address(&'a self, bytes: i64) -> impl FnOnce() {
        let pushed = i64::from(self.target.stack.return_address_bytes);
        let place = move |offset: i64| {
            Place::new(
                self.argument_area(ArgumentArea::Incoming) + i128::from(offset - pushed),
                self.word_bytes(),
                true,
            )
        };
        let address = (pushed > 0 && bytes != 0).then(|| place(0).load(self.address()));
        move || address.into_iter().for_each(|address| place(bytes).store(address))
    }

    fn hidden_result(&self) -> Passing {
        Passing { role: Role::ResultAddress, ..Passing::scalar(self.address()) }
    }

    /// Declares the parameters and the result.
    pub fn enter_function(
        &'a self,
        params: &[Passing],
        result: &Passing,
        convention: Convention,
        is_variadic: bool,
        starts_variadics: bool,
    ) -> Entry<'a> {
        let mut cursor = self.argument_cursor(convention, is_variadic);
        let homes = self.result_homes(result);
        let hidden = homes.is_none().then(|| self.receive(&mut cursor, &self.hidden_result())[0]);
        let received: Vec<_> = params.iter().map(|passing| self.receive(&mut cursor, passing)).collect();
        let declared = params.iter().position(|passing| passing.role == Role::ResultAddress);
        let result_address = hidden.or(declared.map(|index| received[index][0]));
        let mut registers: Vec<Reg> = homes.into_iter().flatten().flatten().collect();
        if registers.is_empty() && result_address.is_some() && self.returns_result_address() {
            registers.extend(self.target.convention.int_results.first());
        }
        self.draft().legal.results = registers;
        self.draft().legal.popped_bytes = self.popped_bytes(convention, &cursor);
        if !self.has_float_registers() {
            cursor.floats = &[];
        }
        let variadics = (is_variadic && starts_variadics).then(|| match self.abi() {
            Abi::SystemV => Variadics::SystemV(system_v::save_registers(self, &cursor)),
            Abi::RiscV => Variadics::RiscV(risc_v::save_registers(self, &cursor)),
            Abi::Aapcs64 => Variadics::Aapcs64(aapcs64::save_registers(self, &cursor)),
        });
        Entry { params: received, result_address, variadics }
    }

    fn receive(&'a self, cursor: &mut Cursor, passing: &Passing) -> Scalars<'a> {
        let locations = self.assign(cursor, passing);
        if let (Role::Copied { .. }, Some(&Location::Stack(offset))) = (passing.role, locations.first())
            && self.copies_to_argument_area()
        {
            return smallvec::smallvec![self.argument_area(ArgumentArea::Incoming) + offset];
        }
        let mut locations = locations.into_iter();
        let mut fetch = |member: Member| {
            let kind = self.received(member, passing.extension);
            let fetch = |location| match location {
                Location::Register(register) if self.held_in(register, kind) == kind => self.parameter(kind, register),
                // Nothing is promised of the bits above a float's own.
                Location::Register(register) => {
                    self.parameter(self.address(), register).trunc(kind.bits()).reinterpret(kind)
                }
                Location::Stack(offset) if passing.is_short_floats() => {
                    self.read(member.kind, self.argument_area(ArgumentArea::Incoming), offset)
                }
                Location::Stack(offset) => self.read(kind, self.argument_area(ArgumentArea::Incoming), offset),
            };
            locations.by_ref().take(self.carriers(member, passing.extension).1).map(fetch).collect::<Scalars>()
        };
        let receive = |&member: &Member| match !cursor.is_fast && self.is_in_memory(member) {
            true => self.decode(member, Fill::Any, &self.carriers_at(member, fetch(Member::scalar(self.address()))[0])),
            false => self.decode(member, passing.extension, &fetch(member)),
        };
        passing.members.iter().flat_map(receive).collect()
    }

    /// Gives the result, or nothing if the call became a tail call and ended the block.
    pub fn call(&'a self, call: &Call<'_, 'a>) -> Option<Scalars<'a>> {
        let mut cursor = self.argument_cursor(call.convention, call.named.is_some());
        let homes = self.result_homes(call.result);
        let hidden = homes.is_none().then(|| self.assign(&mut cursor, &self.hidden_result())[0]);
        let assign = |(index, (passing, _)): (usize, &(Passing, _))| {
            cursor.is_unnamed = call.named.is_some_and(|named| index >= named);
            self.assign(&mut cursor, passing)
        };
        let locations: Vec<_> = call.args.iter().enumerate().map(assign).collect();
        let needs_frame =
            |passing: &Passing| matches!(passing.role, Role::Copied { .. }) || self.has_member_in_memory(passing);
        let may_leave = || cursor.stack == 0 && !call.args.iter().any(|arg| needs_frame(&arg.0));
        let tail = call.tail == Tail::Must || call.tail == Tail::May && may_leave();

        // Whatever may call comes first, before any store to the argument area.
        let mut carried: Vec<(Location, Scalar)> = Vec::with_capacity(call.args.len() + 1);
        let result_address = hidden.map(|location| {
            let address = call.result_address.filter(|_| tail).unwrap_or_else(|| self.result_slot(call.result.bytes()));
            carried.push((location, address));
            address
        });
        let mut copies = Vec::new();
        for ((passing, scalars), locations) in call.args.iter().zip(locations) {
            match (passing.role, locations.first()) {
                (Role::Copied { size, align }, Some(&Location::Stack(offset))) if self.copies_to_argument_area() => {
                    copies.push(ByValue { from: scalars[0], to: Destination::Area(offset), size, align });
                }
                (Role::Copied { size, align }, Some(&location)) => {
                    // This frame is gone by the time that a tail call's callee runs, but not its caller's.
                    let given = call.copies.get(copies.len()).filter(|_| tail);
                    let address = given.copied().unwrap_or_else(|| self.slot(size, align));
                    copies.push(ByValue { from: scalars[0], to: Destination::Address(address), size, align });
                    carried.push((location, address));
                }
                (_, Some(Location::Stack(_))) if passing.is_short_floats() && self.abi() == Abi::Aapcs64 => {
                    carried.extend(locations.into_iter().zip(scalars.iter().copied()));
                }
                _ => carried.extend(locations.into_iter().zip(self.encode_argument(&cursor, passing, scalars))),
            }
        }
        let unaligned = (!tail && cursor.align > self.call_align()).then(|| self.align_stack(cursor.align));
        // A tail call's arguments end where this function's do.
        let popped = self.popped_bytes(call.convention, &cursor);
        let shift = if tail { i64::from(self.draft().legal.popped_bytes) - i64::from(popped) } else { 0 };
        let homed = self.draft().legal.homed_bytes.max((-shift).max(0) as u32);
        self.draft().legal.homed_bytes = homed;
        let write_return_address = self.move_return_address(shift);
        let area = &|| match tail {
            true => self.argument_area(ArgumentArea::Incoming) + i128::from(shift),
            false => self.argument_area(ArgumentArea::Outgoing),
        };
        self.copy_arguments(copies, area, tail);
        write_return_address();

        let results = homes.iter().flatten().flatten().copied().filter(|_| !tail).collect();
        let mut machine_call = MachineCall {
            results,
            tail,
            returns_twice: call.returns_twice,
            may_unwind: call.may_unwind,
            popped_bytes: if tail { shift as i32 } else { popped as i32 },
            ..MachineCall::default()
        };
        let mut args = vec![call.callee.value()];
        let convention = &self.target.convention;
        if let Some(register) = convention.float_count.filter(|_| call.named.is_some()) {
            let count = convention.float_args.len() - cursor.floats.len();
            carried.push((Location::Register(register), self.int(32, count as i128)));
        }
        for (location, carrier) in carried {
            match location {
                Location::Stack(offset) => self.write(carrier, area(), offset),
                Location::Register(register) => {
                    machine_call.args.push(register);
                    args.push(carrier.reinterpret(self.held_in(register, carrier.kind)).value());
                }
            }
        }
        let inst = match call.unwind {
            Some(unwind) => self.invoke(machine_call, args, unwind),
            None => self.append(Type::Void, Inst::new(Opcode::MachineCall(Box::new(machine_call)), args)),
        };
        if tail {
            return None;
        }
        let bytes =
            u32::try_from(cursor.stack.max(popped.into()).next_multiple_of(self.stack_align())).unwrap_or(u32::MAX);
        let most = self.draft().legal.outgoing_bytes.max(bytes);
        self.draft().legal.outgoing_bytes = most;
        let result = match result_address {
            Some(address) => Place::new(address, self.word_bytes(), false).load_members(&call.result.members),
            None => self.take_result(inst, call.result, &homes.unwrap_or_default()),
        };
        if let Some(stack_pointer) = unaligned {
            self.set_stack_pointer(stack_pointer);
        }
        Some(result)
    }

    /// Aligned and padded for the vector registers that the callee may store from.
    fn result_slot(&self, size: u64) -> Scalar<'_> {
        let align = u64::from(self.vector_bits() / 8).max(16);
        self.slot(size.next_multiple_of(align), align)
    }

    fn copy_arguments(&'a self, mut copies: Vec<ByValue<'a>>, area: &dyn Fn() -> Scalar<'a>, is_tail: bool) {
        if is_tail {
            // A source may lie in what is about to be overwritten.
            for ByValue { from, size, align, .. } in &mut copies {
                let staged = self.slot(*size, *align);
                self.copy(Place::new(staged, *align, false), Place::new(*from, *align, false), *size);
                *from = staged;
            }
        }
        // A call of `memcpy` has nothing on the stack, so it leaves the earlier copies alone.
        for ByValue { from, to, size, align } in copies {
            let to = match to {
                Destination::Area(offset) => Place::new(area(), align, false).at(offset),
                Destination::Address(address) => Place::new(address, align, false),
            };
            self.copy(to, Place::new(from, align, false), size);
        }
    }

    pub fn call_library(&'a self, name: &'static str, result: Kind, args: &[Scalar<'a>]) -> Scalar<'a> {
        let result = self.tail_call_library(name, &Passing::scalar(result), args, Tail::Never);
        result.expect("only a tail call has no result")[0]
    }

    pub fn tail_call_library(
        &'a self,
        name: impl Into<Cow<'static, str>>,
        result: &Passing,
        args: &[Scalar<'a>],
        tail: Tail,
    ) -> Option<Scalars<'a>> {
        // The library's narrow parameters are unsigned, and RISC-V extends the sign of every 32-bit one.
        let passing = |kind| match (self.abi(), kind) {
            (Abi::RiscV, Kind::Int(32)) => Passing { extension: Fill::Sign, ..Passing::scalar(kind) },
            (Abi::RiscV, Kind::Int(..32)) => Passing { extension: Fill::Zero, ..Passing::scalar(kind) },
            _ => Passing::scalar(kind),
        };
        let args = &args.iter().map(|&arg| (passing(arg.kind), smallvec::smallvec![arg])).collect::<Vec<_>>();
        self.call(&Call { tail, ..Call::new(self.symbol(name), args, result) })
    }

    pub fn va_start(&self, variadics: Variadics<'a>, list: Scalar<'a>) {
        match variadics {
            Variadics::SystemV(variadics) => system_v::va_start(variadics, list),
            Variadics::RiscV(first) => list.builder.write(first, list, 0),
            Variadics::Aapcs64(variadics) => aapcs64::va_start(variadics, list),
        }
    }

    pub fn va_copy(&'a self, to: Scalar<'a>, from: Scalar<'a>) {
        let size = match self.abi() {
            Abi::SystemV => system_v::VA_LIST_BYTES,
            Abi::RiscV => self.word_bytes(),
            Abi::Aapcs64 => aapcs64::VA_LIST_BYTES,
        };
        let [to, from] = [to, from].map(|list| Place::new(list, self.word_bytes(), false));
        self.copy(to, from, size);
    }

    pub fn va_arg(&'a self, list: Scalar<'a>, passing: &Passing) -> Scalars<'a> {
        let mut array = self.array_group(passing).map(|group| aapcs64::va_arg(list, group).into_iter());
        let fetch = |&member: &Member| {
            let (carrier, count) = self.carriers(member, passing.extension);
            let carriers: Scalars = match (self.abi(), &mut array) {
                (_, Some(carriers)) => carriers.take(count).collect(),
                (Abi::SystemV, _) => system_v::va_arg(list, member, carrier, count),
                (Abi::RiscV, _) if self.is_in_memory(member) => {
                    self.carriers_at(member, risc_v::va_arg(list, Member::scalar(self.address()), self.address(), 1)[0])
                }
                (Abi::RiscV, _) => risc_v::va_arg(list, member, carrier, count),
                (Abi::Aapcs64, _) => self.groups(member, passing).flat_map(|it| aapcs64::va_arg(list, it)).collect(),
            };
            self.decode(member, passing.extension, &carriers)
        };
        passing.members.iter().flat_map(fetch).collect()
    }
}
