//! Code motion: gives each instruction of a selected [`Function`] a basic block. A `Pin::Constant` gets none, since the
//! scheduler makes a copy wherever one is needed.
//!
//! An instruction's block is dominated by those of its operands and by its guard, and dominates its users. It is in no
//! loop that the input did not have it in, unless it is a constant. A producer of glue is in its reader's block.

use smallvec::SmallVec;

use crate::codegen::context::Context;
use crate::codegen::mir::{Action, Arg, Function, GlueCopy, InstId, Pin};
use crate::ir::{Block, Op};
use crate::rewrite::node::Position;
use crate::support::arena::{Arena, Key, Map};
use crate::support::diagnostic::{Error, Result};

type Users = SmallVec<[(InstId, Block); 2]>;

/// How much more seldom a block has to run before an instruction with several operands sinks into it.
const SINK_GAIN: f32 = 0.9;
/// The constants that may stay in registers through a loop even if it seems to have none to spare.
const HOISTED_CONSTANTS: i32 = 4;
/// How many of an instruction's origins are searched for the source location of a copy.
const SEEN_ORIGINS: usize = 16;

pub(crate) fn place(context: &Context<'_>, code: &mut Function) -> Result<()> {
    let blocks = code.blocks.len();
    let mut placer = Placer {
        context,
        earliest: earliest_blocks(context, code),
        users: Arena::filled(Users::new(), code.insts.len()),
        has_call: loops_with_calls(context, code),
        hoisted: Arena::filled(Vec::new(), blocks),
        code,
    };
    for &block in &context.cfg.order {
        for index in 0..placer.code.blocks[block].insts.len() {
            placer.note_uses(placer.code.blocks[block].insts[index], block);
        }
    }
    // Users come first, so that each instruction knows all the blocks that need it.
    for id in placer.users.keys().rev() {
        placer.place(id)?;
    }
    code.blocks.values_mut().for_each(|block| block.floating.reverse());
    Ok(())
}

/// For each instruction, the first block that has its operands.
fn earliest_blocks(context: &Context<'_>, code: &Function) -> Arena<InstId, Block> {
    let mut earliest = Arena::<InstId, Block>::default();
    for inst in code.insts.values() {
        earliest.push(match inst.pin {
            Pin::Skeleton(block) | Pin::At(Position { block, .. }) => block,
            Pin::Constant => Block::default(),
            Pin::After(guard) => {
                let operands = inst.operands().map(|operand| earliest[operand]);
                operands.chain([guard.block]).max_by_key(|&block| context.cfg.rank(block)).unwrap_or_default()
            }
        });
    }
    earliest
}

/// For each loop's header, whether the loop has a call, which makes registers dear.
fn loops_with_calls(context: &Context<'_>, code: &Function) -> Arena<Block, bool> {
    let mut has_call = Arena::filled(false, code.blocks.len());
    let calls = |&id: &InstId| code.insts[id].described(context.target).is_some_and(|instruction| instruction.calls);
    for &block in context.cfg.order.iter().filter(|&&block| code.blocks[block].insts.iter().any(calls)) {
        for header in context.loops.around(block) {
            if std::mem::replace(&mut has_call[header], true) {
                break;
            }
        }
    }
    has_call
}

struct Placer<'a> {
    context: &'a Context<'a>,
    code: &'a mut Function,
    earliest: Arena<InstId, Block>,
    users: Arena<InstId, Users>,
    has_call: Arena<Block, bool>,
    /// For each loop's header, the constants that are made before it.
    hoisted: Arena<Block, Vec<InstId>>,
}

impl Placer<'_> {
    fn place(&mut self, id: InstId) -> Result<()> {
        let users = std::mem::take(&mut self.users[id]);
        let (context, inst) = (self.context, &self.code.insts[id]);
        let is_glue = inst.described(context.target).is_some_and(|instruction| context.target.gives_glue(instruction));
        if users.iter().any(|&(_, block)| !context.cfg.dominates(self.earliest[id], block)) {
            return Err(Error::new("the rules made a value that is needed before its operands are known"));
        }
        match inst.pin {
            Pin::Skeleton(_) => {}
            Pin::At(load) => {
                let far: Users = users.into_iter().filter(|&(_, block)| is_glue && block != load.block).collect();
                self.copy_glue(id, load.block, far)?;
                self.put(id, load.block);
            }
            _ if is_glue => self.put_copies(id, grouped(users, |block| block), |_, block, _| block),
            Pin::Constant => self.hoist_constant(id, users),
            Pin::After(_) => {
                let users = self.repeat_for_calls(id, users);
                let is_new = self.code.insts[id].origins.is_empty();
                let origins = if is_new { self.top_users(id, &users) } else { self.top_origins(id) };
                let origin_of = |block| context.cfg.dominator_among(&origins, block);
                // What the input computed on several paths is still computed on each, and not once above them all.
                let is_split = users.iter().all(|&(_, block)| origin_of(block).is_some());
                let groups = grouped(users, |block| origin_of(block).filter(|_| is_split));
                self.put_copies(id, groups, |placer, origin, users| {
                    placer.best_block(id, origin.filter(|_| !is_new), users)
                });
            }
        }
        Ok(())
    }

    /// A sum of a register and a constant costs no more than the copy into an argument's register, so each call that
    /// takes it gets its own. Returns the other users.
    fn repeat_for_calls(&mut self, id: InstId, users: Users) -> Users {
        let insts = &self.code.insts;
        let is_offset = insts[id].described(self.context.target).is_some_and(|instruction| {
            let is_sum = instruction.entry.pattern.root.op().is_none_or(|op| op == Op::Add);
            is_sum && instruction.entry.cost < 1.5 && instruction.tied.is_some() == instruction.untied.is_some()
        });
        let adds_constant =
            insts[id].operands().count() == 1 && insts[id].args.iter().any(|arg| matches!(arg, Arg::Number(..)));
        if !is_offset || !adds_constant {
            return users;
        }
        let is_argument = |user: InstId| {
            insts[user].args.iter().filter(|arg| arg.value() == Some(id)).all(|arg| matches!(arg, Arg::Fixed(..)))
        };
        // If others need it in a register anyway, its operand need not live on.
        if !users.iter().all(|&(user, _)| is_argument(user)) {
            return users;
        }
        for user in users {
            let copy = self.copy(id, &smallvec::smallvec![user]);
            self.put(copy, user.1);
        }
        Users::new()
    }

    /// For what only a rule has made, the basic blocks of its users that no other dominates, if a copy in each runs less
    /// often than one above them all.
    fn top_users(&self, id: InstId, users: &Users) -> SmallVec<[Block; 2]> {
        let (context, cfg) = (self.context, &self.context.cfg);
        let tops = cfg.topmost(users.iter().map(|&(_, block)| block));
        let frequency = |block| context.frequency(context.hoisted(block, self.earliest[id]));
        let above = tops.first().zip(tops.last()).map(|(&first, &last)| cfg.common_dominator(first, last));
        let apart: f32 = tops.iter().map(|&block| frequency(block)).sum();
        let pays = context.wants_speed() && above.is_some_and(|above| apart < SINK_GAIN * frequency(above));
        if pays { tops } else { SmallVec::new() }
    }

    /// The origins that have the operands and that no other dominates, in preorder.
    fn top_origins(&self, id: InstId) -> SmallVec<[Block; 2]> {
        let cfg = &self.context.cfg;
        let origins = self.code.insts[id].origins.iter().map(|&(block, _)| block);
        cfg.topmost(origins.filter(|&block| cfg.dominates(self.earliest[id], block)))
    }

    fn best_block(&self, id: InstId, origin: Option<Block>, users: &Users) -> Block {
        let (context, code) = (self.context, &*self.code);
        let (cfg, inst) = (&context.cfg, &code.insts[id]);
        let floor = origin.unwrap_or(self.earliest[id]);
        let blocks = users.iter().map(|&(_, block)| block);
        let mut late =
            blocks.reduce(|a, b| if cfg.dominates(a, b) { a } else { cfg.common_dominator(a, b) }).unwrap_or(floor);
        // Staying with glue that comes from a load saves copying it.
        if let Some(home) = inst.args.iter().find_map(|arg| match arg {
            Arg::Glue(producer, _) => matches!(code.insts[*producer].pin, Pin::At(_)).then(|| self.earliest[*producer]),
            _ => None,
        }) && home == self.earliest[id]
        {
            return home;
        }
        if late != floor && self.is_bare_edge(late) {
            late = cfg.predecessors[late][0];
        }
        if let Some(origin) = origin {
            while context.loops.innermost[late].is_some_and(|header| !context.loops.contains(header, origin)) {
                late = context.before_loop(late).unwrap_or(origin);
            }
            // Sinking trades the result's register for those of the operands.
            let is_live = |&operand: &InstId| code.insts[operand].pin != Pin::Constant;
            let gain = if inst.operands().filter(is_live).count() > 1 { SINK_GAIN } else { 1.01 };
            if context.frequency(late) > gain * context.frequency(origin) || !cfg.dominates(origin, late) {
                late = origin;
            }
        }
        context.hoisted(late, self.earliest[id])
    }

    /// Whether a block exists only to split an edge. Code in it would cost a jump.
    fn is_bare_edge(&self, block: Block) -> bool {
        let (cfg, body) = (&self.context.cfg, &self.context.legal.body);
        body.blocks[block].insts.len() == 1
            && self.code.insts[self.code.blocks[block].insts[0]].action == Action::Jump
            && matches!(cfg.predecessors[block][..], [from] if cfg.successors[from].len() == 2)
    }

    /// Keeps a constant in a register through a loop that uses it often and has registers to spare.
    fn hoist_constant(&mut self, id: InstId, mut users: Users) {
        let (context, insts) = (self.context, &self.code.insts);
        // The allocator rematerializes such a constant wherever it has no register for it.
        let can_rematerialize = insts[id].described(context.target).is_some_and(|instruction| instruction.writes == 0);
        users.retain(|&mut (user, block)| {
            // A phi or a fixed register needs a copy anyway.
            let is_copied = insts[user].action == Action::Jump
                || insts[user].args.iter().any(|arg| matches!(arg, Arg::Fixed(value, _) if *value == id))
                || insts[user].described(context.target).is_some_and(|instruction| {
                    instruction.swaps.is_none()
                        && instruction.tied.is_some_and(|tied| insts[user].args[tied].value() == Some(id))
                });
            let header = context.loops.innermost[block].filter(|&header| !self.has_call[header] || can_rematerialize);
            !is_copied && header.is_some_and(|header| context.frequency(block) > 0.3 * context.frequency(header))
        });
        for (header, users) in grouped(users, |block| context.loops.innermost[block].unwrap_or(block)) {
            let insts = &mut self.code.insts;
            let is_twin = |&other: &InstId| {
                let [own, other] = [id, other].map(|id| (insts[id].action, insts[id].ty, &insts[id].args));
                own == other
            };
            if let Some(twin) = self.hoisted[header].iter().copied().find(is_twin) {
                insts[twin].is_extended |= insts[id].is_extended;
                users.iter().for_each(|&(user, _)| insts[user].replace(id, twin));
            } else if let Some(before) = context.before_loop(header)
                && (self.hoisted[header].len() as i32)
                    < context.spare_registers(header).unwrap_or(0).max(HOISTED_CONSTANTS)
            {
                let copy = self.copy(id, &users);
                self.hoisted[header].push(copy);
                self.code.insts[copy].pin = Pin::After(Position::default());
                self.put(copy, before);
            }
        }
    }

    /// Saves the glue of a producer that cannot be repeated, and restores it for each reader in another block.
    fn copy_glue(&mut self, producer: InstId, home: Block, readers: Users) -> Result<()> {
        let Some(&(reader, _)) = readers.first() else { return Ok(()) };
        let insts = &mut self.code.insts;
        let copy = GlueCopy::new(insts, self.context.target, producer, reader)?;
        for (block, readers) in grouped(readers, |block| block) {
            let restored = insts.push(copy.restore.clone());
            readers.iter().for_each(|&(reader, _)| copy.redirect(&mut insts[reader], producer, restored));
            self.code.blocks[block].floating.push(restored);
        }
        self.code.blocks[home].floating.push(copy.saved);
        Ok(())
    }

    fn put_copies<K: Copy>(
        &mut self,
        id: InstId,
        groups: SmallVec<[(K, Users); 1]>,
        block_for: impl Fn(&Self, K, &Users) -> Block,
    ) {
        for (index, (key, users)) in groups.iter().enumerate() {
            let block = block_for(self, *key, users);
            let copy = if index == 0 { id } else { self.copy(id, users) };
            if let Some(&origin) =
                self.code.insts[id].origins.iter().take(SEEN_ORIGINS).find(|origin| origin.0 == block)
            {
                self.code.insts[copy].source = self.context.source(origin);
            }
            self.put(copy, block);
        }
    }

    fn copy(&mut self, id: InstId, users: &Users) -> InstId {
        let insts = &mut self.code.insts;
        // Its origins may be many, and only the one in its own block matters from here on.
        let origins = std::mem::take(&mut insts[id].origins);
        let copy = insts.push(insts[id].clone());
        insts[id].origins = origins;
        users.iter().for_each(|&(user, _)| insts[user].replace(id, copy));
        copy
    }

    fn put(&mut self, id: InstId, block: Block) {
        let pin = &mut self.code.insts[id].pin;
        if *pin == Pin::Constant {
            *pin = Pin::After(Position::default());
        }
        self.code.blocks[block].floating.push(id);
        self.note_uses(id, block);
    }

    fn note_uses(&mut self, user: InstId, block: Block) {
        for operand in self.code.insts[user].operands().filter(|operand| operand.index() < self.earliest.len()) {
            self.users[operand].push((user, block));
        }
    }
}

/// Splits users by a key of their blocks, in the order in which the keys first occur.
fn grouped<K: Copy + Eq + std::hash::Hash>(users: Users, key: impl Fn(Block) -> K) -> SmallVec<[(K, Users); 1]> {
    let Some(first) = users.first().map(|&(_, block)| key(block)) else { return SmallVec::new() };
    if users[1..].iter().all(|&(_, block)| key(block) == first) {
        return smallvec::smallvec![(first, users)];
    }
    let (mut groups, mut index) = (SmallVec::<[(K, Users); 1]>::new(), Map::default());
    for user in users {
        let key = key(user.1);
        let at = *index.entry(key).or_insert(groups.len());
        if at == groups.len() {
            groups.push((key, Users::new()));
        }
        groups[at].1.push(user);
    }
    groups
}
