//! What a tile costs where it would run: its time and its bytes, the registers that it keeps busy, and the wait for it.

use smallvec::SmallVec;

use super::Context;
use super::candidates::{Builder, Scope, Subject};
use super::tiles::Tile;
use crate::codegen::attributes::Objective;
use crate::ir::{Block, Opcode, Value};
use crate::rewrite::analysis::alias::{Base, Location};
use crate::rewrite::cost::Instruction;
use crate::rewrite::extract::Need;
use crate::rewrite::node::{Id, Terms};
use crate::support::arena::Map;
use crate::target::InstructionId;

/// What a byte of code costs, against one instruction that runs once for each call of the function.
const BYTE_COST: f64 = 0.03;
/// A byte in a block that runs often also takes the front end's time. This keeps ties from being lost to rounding.
const FETCH_COST: f64 = 0.01;
/// How many bytes an instruction's time is worth under `optsize`, and under `minsize`.
const SIZE_TIME: f64 = 0.6;
const LEAST_SIZE_TIME: f64 = 0.01;

/// What it costs, in instructions, to have an operand that is live from another block: it competes for a register all
/// the way. A sum with a constant counts for more, since what it was computed from is usually live as well.
const PRESSURE_COST: f32 = 0.15;
const OFFSET_PRESSURE: f32 = 3.0;
/// The same for what is live all through a loop, if that has registers to spare and if it has too few.
const ROOMY_COST: f32 = 0.05;
const CROWDED_COST: f32 = 0.4;
/// With so many registers to spare, a loop is roomy.
const ROOM: i32 = 4;
/// The share of its time that is left of a constant in a roomy loop. Placement makes it before the loop.
const HOISTED_SHARE: f64 = 0.15;
/// What each further cycle costs on a chain that a loop's next iteration waits for.
const LATENCY_COST: f32 = 0.15;
/// What it costs if such a chain goes on in another operand's register, from which it is likely to be moved back.
const LEAVING_COST: f32 = 0.3;

/// The accesses of an unrolled loop share the registers of their addresses.
pub(super) fn siblings(context: &Context<'_>) -> Map<Value, u32> {
    let (body, mut siblings) = (&context.legal.body, Map::default());
    for &block in context.cfg.order.iter().filter(|&&block| context.loops.innermost[block].is_some()) {
        let mut by_base = Map::<Base, SmallVec<[Value; 4]>>::default();
        for &value in &body.blocks[block].insts {
            let inst = body.inst(value);
            if let (Opcode::Load(_) | Opcode::Store(_), Some(&address)) = (&inst.opcode, inst.args.last()) {
                let location = Location::of_integer(&context.target.layout, body, address, body.ty(address));
                by_base.entry(location.base).or_default().push(value);
            }
        }
        // Rules will find that many of the bases lie a constant apart.
        let all = by_base.values().map(SmallVec::len).sum::<usize>();
        for group in by_base.values().filter(|group| group.len() > 1) {
            siblings.extend(group.iter().map(|&access| (access, group.len().max(all / 2) as u32)));
        }
    }
    siblings
}

impl Builder<'_> {
    pub fn cost(&self, need: Need, id: InstructionId, tile: &Tile, home: Block) -> f64 {
        let (context, info) = (self.context, &self.found.needs[need]);
        let (described, tiles) = (&context.target.instructions[id], &self.tiler.tiles);
        let (name, latency) = (&described.name, described.entry.latency);
        let usage =
            if let Subject::Class((class, _)) = info.subject { Some(&self.usage[usize::from(class)]) } else { None };
        let access = if let Subject::Effect(value) = info.subject { Some(value) } else { tiles.loads(tile).next() };
        let sharers = access.and_then(|access| self.siblings.get(&access)).map_or(1.0, |&count| count as f32);
        let registers = tiles.operands(tile).iter().filter(|it| context.target.glue_of(it.1).is_none());
        let pressure: f32 = registers.map(|&(class, _)| self.pressure(class, home) / sharers).sum();
        let wait =
            if usage.is_some_and(|it| it.is_carried) { LATENCY_COST * latency.saturating_sub(1) as f32 } else { 0.0 };
        let mispredicts = described.mispredict as f32 * usage.and_then(|it| it.rarity).unwrap_or(0.5);
        let tied = described.tied.filter(|_| described.untied.is_none() && described.swaps.is_none());
        let copy = tied.and_then(|field| tiles.field(tile, field)?.register()).map_or(0.0, |(tied, _)| {
            let leaves_chain = usage.is_some_and(|it| it.is_carried) && !self.usage[usize::from(tied)].is_carried;
            f32::from(self.is_invariant(tied, home) && !self.usage[usize::from(tied)].is_literal)
                .max(LEAVING_COST * f32::from(leaves_chain))
        });
        let is_hoisted = matches!(info.scope, Scope::Block(_))
            && usage.is_some_and(|it| it.is_literal)
            && context.spare_registers(home).is_some_and(|spare| spare >= ROOM);
        let frequency = f64::from(context.frequency(home));
        let usual_cost = self.weighed(
            frequency * if is_hoisted { HOISTED_SHARE } else { 1.0 },
            tile.cost + pressure + wait + mispredicts + copy,
            (tile.bytes + tile.held_bytes) as f32 + 4.0 * pressure,
        );
        Instruction { name, usual_cost, frequency, bytes: tile.bytes, latency }.cost_under(self.model)
    }

    /// What it costs to keep one more register busy all through a loop.
    pub fn register_cost(&self, header: Block) -> f64 {
        let pressure = self.crowding(header).unwrap_or(0.0);
        self.weighed(self.context.frequency(header).into(), pressure, 4.0 * pressure)
    }

    fn weighed(&self, frequency: f64, time: f32, bytes: f32) -> f64 {
        let (time, bytes) = (f64::from(time), f64::from(bytes));
        match self.context.legal.settings.objective {
            Objective::Speed => frequency * time + (BYTE_COST + frequency * FETCH_COST) * bytes,
            Objective::Size => BYTE_COST * (bytes + SIZE_TIME * time),
            Objective::LeastSize => BYTE_COST * (bytes + LEAST_SIZE_TIME * time),
        }
    }

    fn crowding(&self, block: Block) -> Option<f32> {
        let room = self.context.spare_registers(block)?.clamp(0, ROOM) as f32 / ROOM as f32;
        Some(CROWDED_COST + room * (ROOMY_COST - CROWDED_COST))
    }

    fn is_invariant(&self, class: Id, block: Block) -> bool {
        self.context.is_invariant(self.graph.earliest(class).block, block)
    }

    fn pressure(&self, class: Id, block: Block) -> f32 {
        let (context, usage) = (self.context, &self.usage[usize::from(class)]);
        if usage.is_literal {
            return 0.0;
        }
        let is_invariant = self.is_invariant(class, block);
        let is_far = usage.origin_above(block, &context.cfg).is_some_and(|origin| origin != block);
        if !(is_invariant || is_far) {
            return 0.0;
        }
        let each = self.crowding(block).filter(|_| is_invariant).unwrap_or(PRESSURE_COST);
        if usage.is_offset && !usage.feeds_phi { each.max(PRESSURE_COST) * OFFSET_PRESSURE } else { each }
    }
}
