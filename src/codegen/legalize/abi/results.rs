//! A function's result: in registers, on the floating-point stack, or in memory if those are too few.

use super::{Convention, Passing};
use crate::codegen::legalize::builder::Builder;
use crate::codegen::legalize::extended::PUSH;
use crate::codegen::legalize::memory::Place;
use crate::codegen::legalize::scalar::{Fill, Kind, Scalar, Scalars};
use crate::codegen::legalize::shape::Member;
use crate::ir::{Inst, Opcode, Reg, Type, Value};
use crate::target::Abi;

/// How many carriers of a result may be on the floating-point stack.
const MOST_STACKED: usize = 2;

/// For each carrier of a result, its register, or nothing if it is on the floating-point stack.
pub(super) type Homes = Vec<Option<Reg>>;

impl Passing {
    /// As a function with this convention returns it.
    pub fn returned_under(self, convention: Convention) -> Self {
        let floats: u32 = self
            .members
            .iter()
            .filter(|member| member.kind.is_float() || member.is_vector)
            .map(|member| member.lanes)
            .sum();
        Self { is_fast: floats > 2 && matches!(convention, Convention::Fast | Convention::Tail), ..self }
    }

    pub fn bytes(&self) -> u64 {
        self.members.last().map_or(0, |last| last.offset + u64::from(last.bits().div_ceil(8)))
    }
}

impl<'a> Builder<'a> {
    /// An `x86_fp80` is returned whole, and not in the limbs in which it is passed.
    fn result_carriers(&self, member: Member, extension: Fill) -> (Kind, usize) {
        match member.kind {
            Kind::EXTENDED => (member.kind, member.lanes as usize),
            _ => (self.received(member, extension), self.carriers(member, extension).1),
        }
    }

    /// Nothing if the result goes through memory.
    pub fn result_homes(&self, result: &Passing) -> Option<Homes> {
        let convention = &self.target.convention;
        let (mut ints, mut floats) = (convention.int_results.iter(), convention.float_results.iter());
        let (mut vectors, mut homes) = (convention.vector_results.iter(), Homes::new());
        for &member in &result.members {
            let (kind, count) = self.result_carriers(member, result.extension);
            for _ in 0..count {
                let register = match kind {
                    Kind::EXTENDED => None,
                    Kind::Int(_) => Some(ints.next()?),
                    _ if self.is_packed(member) => Some(floats.next().or_else(|| vectors.next())?),
                    // Some scalars may also take the first of the vectors' registers.
                    _ if (member.kind.bits() == 16 || result.is_fast && self.is_native(member.kind))
                        && floats.len() == 0
                        && vectors.len() == convention.vector_results.len() =>
                    {
                        Some(vectors.next()?)
                    }
                    _ if self.is_native(member.kind) && self.has_builtin(PUSH) => floats.next(),
                    _ => Some(floats.next()?),
                };
                homes.push(register.copied());
            }
        }
        // RISC-V counts integers and floats together.
        let most = convention.int_results.len().max(convention.float_results.len());
        let fits = self.abi() != Abi::RiscV || homes.len() <= most;
        (fits && homes.iter().filter(|home| home.is_none()).count() <= MOST_STACKED).then_some(homes)
    }

    /// Whether all of a result is in registers, so that a caller may ignore it.
    pub fn is_returned_in_registers(&self, result: &Passing) -> bool {
        self.result_homes(result).is_some_and(|homes| !homes.contains(&None))
    }

    /// Whether a function gives back the address that it was told to put its result at.
    pub fn returns_result_address(&self) -> bool {
        match self.abi() {
            Abi::SystemV => true,
            Abi::RiscV | Abi::Aapcs64 => false,
        }
    }

    pub fn ret(&'a self, result: &Passing, scalars: &[Scalar<'a>], result_address: Option<Scalar<'a>>) {
        let mut carriers = Scalars::new();
        if let Some(homes) = self.result_homes(result) {
            let encode = |(member, lanes): (Member, &[Scalar<'a>])| match member.kind {
                Kind::EXTENDED => lanes.into(),
                _ => self.encode(member, result.extension, lanes),
            };
            let mut stacked = Scalars::new();
            for (carrier, home) in result.split(scalars).flat_map(encode).zip(homes) {
                match home {
                    Some(_) => carriers.push(carrier),
                    None => stacked.push(carrier.to_format(Kind::EXTENDED)),
                }
            }
            self.push_extended(&stacked);
        } else {
            let address = result_address.expect("a result in memory has an address");
            let align = result.bytes().next_power_of_two().min(self.word_bytes());
            Place::new(address, align, false).store_members(&result.members, scalars);
        }
        if carriers.is_empty() && self.returns_result_address() {
            carriers.extend(result_address);
        }
        let popped = self.draft().legal.popped_bytes;
        self.move_return_address(popped.into())();
        self.append(Type::Void, Inst::new(Opcode::Ret, carriers.iter().map(|carrier| carrier.value())));
    }

    /// The result of the `call` that has just been appended.
    pub fn take_result(&'a self, call: Value, result: &Passing, homes: &Homes) -> Scalars<'a> {
        let shapes = || result.members.iter().map(|&member| (member, self.result_carriers(member, result.extension)));
        let kinds = || shapes().flat_map(|(_, (kind, count))| std::iter::repeat_n(kind, count)).zip(homes);
        let take = |(index, (kind, _))| self.define(kind, Inst::new(Opcode::CallResult(index), [call]));
        let mut held = (0..).zip(kinds().filter(|it| it.1.is_some())).map(take).collect::<Scalars>().into_iter();
        let mut popped = self.pop_extended(homes.len() - held.len()).into_iter();
        let mut carriers = kinds().filter_map(|(kind, home)| match home {
            Some(_) => held.next(),
            None => popped.next().map(|value| value.to_format(kind)),
        });
        let decode = |(member, (_, count))| {
            self.decode(member, result.extension, &carriers.by_ref().take(count).collect::<Scalars>())
        };
        shapes().flat_map(decode).collect()
    }
}
