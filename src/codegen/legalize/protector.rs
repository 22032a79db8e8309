//! Stack protectors: a canary between a frame's variables and its saved registers, which is checked on the way out.

use smallvec::smallvec;

use super::abi::Passing;
use super::builder::Builder;
use super::function::Lowering;
use super::memory::Place;
use super::scalar::Scalar;
use super::shape::{Member, unsupported};
use crate::codegen::attributes::{Guard, Protector};
use crate::ir::{Block, Constant, Inst, Opcode, Tail, Type, Value};
use crate::support::arena::{Map, Set};
use crate::support::diagnostic::Result;

/// The builtins that load the guard value: from an offset in the thread's control block, and from a symbol.
const THREAD_GUARD: &str = "stack_guard";
const GLOBAL_GUARD: &str = "global_stack_guard";

/// The weights of an intact canary and of a smashed one.
const WEIGHTS: [f32; 2] = [1e6, 1.0];

/// The order of a protected frame's slots, from the top. An overflow runs upwards, so an array's reaches the canary
/// before it reaches any other variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SlotRank {
    Canary,
    Array,
    #[default]
    Other,
}

pub(super) struct Canary<'a> {
    guard: &'a Guard,
    slot: Scalar<'a>,
    /// The block that reports a smashed stack.
    failure: Block,
}

/// The size of the largest array in a type whose elements are `wanted`.
fn largest_array(builder: &Builder, ty: &Type, wanted: fn(&Type) -> bool) -> Option<u64> {
    match ty {
        Type::Array(array) if wanted(&array.element) => Some(builder.layout.size(ty)),
        Type::Array(array) => largest_array(builder, &array.element, wanted),
        _ => ty.as_struct()?.fields.iter().filter_map(|field| largest_array(builder, field, wanted)).max(),
    }
}

impl<'a> Lowering<'a> {
    /// Stores the canary, if the function is to have one.
    pub fn place_canary(&mut self) -> Result<()> {
        let builder = self.builder;
        let Some((protector, guard)) = &builder.settings.protector else { return Ok(()) };
        if !self.needs_canary(*protector) {
            return Ok(());
        }
        let slot = builder.slot(builder.word_bytes(), builder.word_bytes());
        builder.rank_slot(slot, SlotRank::Canary);
        Place::new(slot, builder.word_bytes(), true).store(builder.load_guard(guard)?);

        let (here, failure) = (builder.block(), builder.new_block());
        builder.enter(failure);
        builder.tail_call_library("__stack_chk_fail", &Passing::void(), &[], Tail::Never);
        builder.append(Type::Void, Inst::new(Opcode::Unreachable, []));
        builder.draft().legal.cold.push(failure);
        builder.enter(here);
        self.canary = Some(Canary { guard, slot, failure });
        Ok(())
    }

    /// Goes on in a new block if the canary is intact.
    pub fn check_canary(&self) -> Result<()> {
        let (builder, Some(canary)) = (self.builder, &self.canary) else { return Ok(()) };
        let found = Place::new(canary.slot, builder.word_bytes(), true).load(builder.address());
        let (is_intact, next) = (builder.load_guard(canary.guard)?.test(crate::ir::Op::Eq, found), builder.new_block());
        builder.branch(is_intact, [next, canary.failure], Some(WEIGHTS));
        builder.enter(next);
        Ok(())
    }

    /// Notes where in a protected frame the slot of an `alloca` belongs.
    pub fn rank_alloca(&self, alloca: &Inst, address: Scalar<'a>) {
        if self.canary.is_some() && self.array_bytes(alloca, |_| true).is_some() {
            self.builder.rank_slot(address, SlotRank::Array);
        }
    }

    /// The size of the largest array in an `alloca`. One that has a count is an array, whatever its elements are.
    fn array_bytes(&self, alloca: &Inst, wanted: fn(&Type) -> bool) -> Option<u64> {
        let Opcode::Alloca { ty, .. } = &alloca.opcode else { return None };
        match self.source.as_constant(alloca.args[0]) {
            Some(Constant::Bits(1)) => largest_array(self.builder, ty, wanted),
            Some(&Constant::Bits(count)) => Some(self.builder.layout.size(ty).saturating_mul(count as u64)),
            _ => Some(u64::MAX),
        }
    }

    fn insts(&self) -> impl Iterator<Item = (Value, &'a Inst)> {
        let values = self.cfg.order.iter().flat_map(|&block| &self.source.blocks[block].insts);
        values.map(|&value| (value, self.source.inst(value)))
    }

    fn needs_canary(&self, protector: Protector) -> bool {
        let has_array = |wanted, least| self.insts().any(|(_, inst)| self.array_bytes(inst, wanted) >= Some(least));
        match protector {
            Protector::Always => true,
            Protector::Buffers(least) => has_array(|element| *element == Type::Int(8), least),
            Protector::Strong => has_array(|_| true, 0) || self.takes_an_address(),
        }
    }

    /// Whether some variable may be accessed other than at a known place within its bounds.
    fn takes_an_address(&self) -> bool {
        let (source, layout) = (self.source, self.builder.layout);
        // For each pointer into a variable, the bytes from there to the variable's end.
        let (mut remaining, mut merged): (Map<Value, u64>, Set<Value>) = Default::default();
        for (value, inst) in self.insts() {
            if let Opcode::Alloca { ty, .. } = &inst.opcode {
                remaining.insert(value, layout.size(ty));
            } else if inst.opcode == Opcode::Phi {
                merged.extend(&inst.args);
                continue;
            }
            for (position, arg) in inst.args.iter().enumerate() {
                let Some(&bytes) = remaining.get(arg) else { continue };
                let is_harmless = match (&inst.opcode, position) {
                    (Opcode::Load(_), _) => layout.store_size(source.ty(value)) <= bytes,
                    (Opcode::Store(_), 1) => layout.store_size(source.ty(inst.args[0])) <= bytes,
                    (Opcode::Gep(element), 0) => {
                        let rest = self.constant_offset(element, &inst.args[1..]).and_then(|it| bytes.checked_sub(it));
                        rest.map(|rest| remaining.insert(value, rest)).is_some()
                    }
                    (Opcode::Debug(_), _) => true,
                    _ => self.module.intrinsic(source, inst).is_some_and(|name| name.starts_with("lifetime.")),
                };
                if !is_harmless {
                    return true;
                }
            }
        }
        merged.iter().any(|value| remaining.contains_key(value))
    }

    /// What a `getelementptr` adds, if that is a constant and no index is negative.
    fn constant_offset(&self, mut ty: &'a Type, indices: &[Value]) -> Option<u64> {
        let (layout, mut offset) = (self.builder.layout, 0u64);
        for (position, &index) in indices.iter().enumerate() {
            let &Constant::Bits(bits) = self.source.as_constant(index)? else { return None };
            let index = Some(bits as u64).filter(|_| bits >> (layout.bits(self.source.ty(index)).min(64) - 1) == 0)?;
            let field = ty.as_struct().filter(|_| position > 0).map(|body| layout.field_offset(body, index as usize));
            ty = if position == 0 { ty } else { ty.member(index)? };
            offset = offset.checked_add(field.or_else(|| layout.size(ty).checked_mul(index))?)?;
        }
        Some(offset)
    }
}

impl<'a> Builder<'a> {
    /// One builtin finds the guard and loads it, so that no spill ever puts its address within an overflow's reach.
    fn load_guard(&'a self, guard: &Guard) -> Result<Scalar<'a>> {
        let is_per_thread = guard.is_per_thread.unwrap_or_else(|| self.has_builtin(THREAD_GUARD));
        let (builtin, operand) = match (is_per_thread, &guard.symbol) {
            (true, None) => {
                let offset = guard.offset.unwrap_or(self.target.convention.stack_guard_offset);
                (THREAD_GUARD, self.int(self.word, offset.into()))
            }
            (true, Some(symbol)) => (THREAD_GUARD, self.symbol(symbol.clone())),
            (false, Some(symbol)) => (GLOBAL_GUARD, self.symbol(symbol.clone())),
            (false, None) => (GLOBAL_GUARD, self.symbol("__stack_chk_guard")),
        };
        if !self.has_builtin(builtin) {
            return Err(unsupported(format_args!("a stack protector on a target without the builtin `{builtin}`")));
        }
        Ok(self.builtin(builtin, &[smallvec![operand]], &[Member::scalar(self.address())])?[0])
    }

    /// `address` is that of a slot, perhaps rounded up. A slot that several variables share takes their first rank.
    fn rank_slot(&self, address: Scalar, rank: SlotRank) {
        let (legal, mut value) = (&mut self.draft().legal, address.value());
        while let Some(Inst { opcode: Opcode::Op(_), args, .. }) = legal.body.as_inst(value)
            && let Some(&first) = args.first()
        {
            value = first;
        }
        let known = legal.slot_ranks.entry(value).or_default();
        *known = rank.min(*known);
    }
}
