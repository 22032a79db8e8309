//! Finds the induction variables of a legalized function, and the loops whose exit test one of their addresses can take
//! over. Both go into the graph, where rules derive the other forms of a loop.

use smallvec::SmallVec;

use crate::ir::cfg::{Cfg, Loops};
use crate::ir::{Block, Body, Constant, Flags, Op, Opcode, Type, Value};
use crate::support::arena::{Arena, Map};

/// How many additions of constants may lie between a phi and its next value.
const LONGEST_CHAIN: usize = 16;
/// How many of a loop's addresses are offered for its exit test.
const MOST_ADDRESSES: usize = 4;
/// How deep an address is searched for an induction variable.
const DEEPEST_ADDRESS: u32 = 6;

/// A phi of a loop's header that is `addrec(start, step)`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Induction {
    pub start: Value,
    pub step: Step,
    pub flags: Flags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Constant(u128),
    Invariant(Value),
}

/// A loop that ends, at the latest, when an induction variable equals a limit. The test runs in each iteration.
pub(crate) struct CountedLoop {
    pub header: Block,
    pub test: Value,
    pub variable: Induction,
    pub limit: Value,
    /// What each iteration accesses before the test, without constant displacements.
    pub addresses: SmallVec<[Value; 4]>,
    /// Only the test ends it. No machine has memory at half of its 64-bit addresses, so it ends before one of them has
    /// wrapped round.
    pub runs_to_its_end: bool,
}

pub(crate) struct Survey<'a> {
    pub body: &'a Body,
    pub cfg: &'a Cfg,
    pub loops: &'a Loops,
    /// The basic block of each instruction.
    pub homes: &'a Arena<Value, Option<Block>>,
}

impl Survey<'_> {
    pub fn inductions(&self) -> Map<Value, Induction> {
        let headers = self.cfg.order.iter().filter(|&&block| self.loops.is_header(block));
        let phis = headers.flat_map(|&header| self.body.phis(header).map(move |phi| (header, phi)));
        phis.filter_map(|(header, phi)| Some((phi, self.induction(header, phi)?))).collect()
    }

    fn number(&self, value: Value) -> Option<u128> {
        if let Some(&Constant::Bits(bits)) = self.body.as_constant(value) { Some(bits) } else { None }
    }

    fn operands(&self, value: Value, op: Op) -> Option<[Value; 2]> {
        self.body.as_inst(value).filter(|inst| inst.opcode == Opcode::Op(op))?.args[..].try_into().ok()
    }

    fn is_invariant(&self, header: Block, value: Value) -> bool {
        self.body.as_constant(value) != Some(&Constant::Undef)
            && self.homes[value].is_none_or(|home| !self.cfg.dominates(header, home))
    }

    /// A value without the constants that are added to it, and their sum.
    fn displaced(&self, mut value: Value) -> (Value, u128) {
        let mut sum = 0u128;
        for _ in 0..LONGEST_CHAIN {
            let added = self.operands(value, Op::Add).and_then(|[base, added]| Some((base, self.number(added)?)));
            let Some((base, constant)) = added else { break };
            (value, sum) = (base, sum.wrapping_add(constant));
        }
        (value, sum)
    }

    fn induction(&self, header: Block, phi: Value) -> Option<Induction> {
        let inst = self.body.inst(phi);
        matches!(self.body.ty(phi), Type::Int(8..)).then_some(())?;
        let (mut start, mut step, mut flags) = (None, None, Flags::NSW | Flags::NUW);
        for (&from, &arg) in inst.blocks.iter().zip(&inst.args) {
            if !self.cfg.dominates(header, from) {
                (*start.get_or_insert(arg) == arg && self.is_invariant(header, arg)).then_some(())?;
                continue;
            }
            let sum = self.operands(arg, Op::Add)?;
            let own = match (self.displaced(arg), sum) {
                ((base, constant), _) if base == phi => Step::Constant(constant),
                (_, [a, b] | [b, a]) if a == phi && self.is_invariant(header, b) => Step::Invariant(b),
                _ => return None,
            };
            (*step.get_or_insert(own) == own).then_some(())?;
            flags &= if sum.contains(&phi) { self.body.inst(arg).flags } else { Flags::empty() };
        }
        Some(Induction { start: start?, step: step?, flags })
    }

    pub fn counted_loops(&self, inductions: &Map<Value, Induction>) -> Vec<CountedLoop> {
        let mut members = Arena::filled(Vec::new(), self.body.blocks.len());
        for &block in self.cfg.order.iter().filter(|_| !inductions.is_empty()) {
            self.loops.innermost[block].into_iter().for_each(|header| members[header].push(block));
        }
        let counted = members.iter().filter(|(_, blocks)| !blocks.is_empty());
        counted.filter_map(|(header, blocks)| self.counted_loop(header, blocks, inductions)).collect()
    }

    /// `blocks` are those of the loop that are in no inner one.
    fn counted_loop(&self, header: Block, blocks: &[Block], inductions: &Map<Value, Induction>) -> Option<CountedLoop> {
        let (body, cfg) = (self.body, self.cfg);
        let last = cfg.latches(header).reduce(|a, b| cfg.common_dominator(a, b))?;
        let (exiting, test, variable, limit) =
            blocks.iter().rev().filter(|&&block| cfg.dominates(block, last)).find_map(|&block| {
                let branch = Some(body.inst(body.terminator(block))).filter(|inst| inst.opcode == Opcode::Branch)?;
                let leaves = |edge: usize| !self.loops.contains(header, branch.blocks[edge]);
                let sides = [(Op::Eq, 0), (Op::Ne, 1)].into_iter().filter(|&(_, edge)| leaves(edge));
                let [a, b] = sides.into_iter().find_map(|(op, _)| self.operands(branch.args[0], op))?;
                [(a, b), (b, a)].into_iter().find_map(|(counter, limit)| {
                    let (phi, offset) = self.displaced(counter);
                    i32::try_from(offset as i64).ok()?;
                    let variable = inductions.get(&phi).filter(|_| self.homes[phi] == Some(header))?;
                    self.is_invariant(header, limit).then_some((block, branch.args[0], *variable, limit))
                })
            })?;

        let mut addresses = SmallVec::<[Value; 4]>::new();
        let always = blocks.iter().filter(|&&block| cfg.dominates(block, exiting));
        for inst in always.flat_map(|&block| &body.blocks[block].insts).map(|&value| body.inst(value)) {
            let (Opcode::Load(_) | Opcode::Store(_), Some(&address)) = (&inst.opcode, inst.args.last()) else {
                continue;
            };
            let address = self.displaced(address).0;
            if addresses.len() < MOST_ADDRESSES
                && !addresses.contains(&address)
                && self.stride(header, address, inductions, DEEPEST_ADDRESS).is_some_and(|stride| stride != 0)
            {
                addresses.push(address);
            }
        }
        // An edge that goes back, but not to the header, belongs to an inner cycle, which may never end.
        let stays = |from: Block, to: Block| {
            self.loops.innermost[to] == Some(header) && (to == header || cfg.rank(to) > cfg.rank(from))
        };
        let may_leave = |&value: &Value| match &body.inst(value).opcode {
            Opcode::MachineCall(_) | Opcode::Op(Op::Trap | Op::DebugTrap) => true,
            Opcode::Load(access) | Opcode::Store(access) => !access.is_plain(),
            _ => false,
        };
        let is_closed = |&block: &Block| {
            let exits = cfg.successors[block].iter().filter(|&&to| !stays(block, to)).count();
            exits == usize::from(block == exiting) && !body.blocks[block].insts.iter().any(may_leave)
        };
        let runs_to_its_end = blocks.iter().all(is_closed);
        (!addresses.is_empty()).then_some(CountedLoop { header, test, variable, limit, addresses, runs_to_its_end })
    }

    /// By how much a value of 64 bits grows in each iteration, if that is a constant.
    fn stride(&self, header: Block, value: Value, inductions: &Map<Value, Induction>, depth: u32) -> Option<u64> {
        if self.is_invariant(header, value) {
            return Some(0);
        }
        let inst = self.body.as_inst(value).filter(|_| depth > 0 && *self.body.ty(value) == Type::Int(64))?;
        let of = |index: usize| self.stride(header, inst.args[index], inductions, depth - 1);
        let factor = || self.number(inst.args[1]).map(|number| number as u64);
        match (&inst.opcode, inductions.get(&value).filter(|_| self.homes[value] == Some(header))) {
            (_, Some(&Induction { step: Step::Constant(step), .. })) => Some(step as u64),
            (Opcode::Op(Op::Add), _) => Some(of(0)?.wrapping_add(of(1)?)),
            (Opcode::Op(Op::Or), _) if inst.flags.contains(Flags::DISJOINT) => Some(of(0)?.wrapping_add(of(1)?)),
            (Opcode::Op(Op::Sub), _) => Some(of(0)?.wrapping_sub(of(1)?)),
            (Opcode::Op(Op::Mul), _) => Some(of(0)?.wrapping_mul(factor()?)),
            (Opcode::Op(Op::Shl), _) => of(0)?.checked_shl(factor()?.try_into().ok()?),
            _ => None,
        }
    }
}
