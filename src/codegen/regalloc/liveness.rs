//! Which values are live into each block.
//!
//! With thousands of values that are all live through thousands of blocks, that would take quadratic space, and all that
//! follows quadratic time. So beyond a budget, a value that is seldom used for its length becomes a resident of its spill
//! slot: it is never in a register from one instruction to the next, and so its liveness is of no interest.

use crate::codegen::context::Context;
use crate::codegen::mir::{Arg, Function, InstId};
use crate::ir::Block;
use crate::support::arena::{Arena, Key};

/// The budget: so many values may be live on average, and any function may have so many instructions of length besides.
const MOST_PRESSURE: usize = 100;
const SPARE_LENGTH: usize = 200_000;
/// The length that each use of a value earns it, whatever is left of the budget.
const LENGTH_PER_USE: usize = 200;
/// How many instructions a block's start counts for.
const BLOCK_LENGTH: usize = 8;

pub(super) struct Liveness {
    /// For each block, in ascending order. Its own phis are not among them, nor is any resident.
    pub live_in: Arena<Block, Vec<InstId>>,
    /// The residents that each block defines or uses. They count as live all through it.
    pub residents: Arena<Block, Vec<InstId>>,
    is_resident: Arena<InstId, bool>,
}

/// What a value's own block has of it.
#[derive(Clone, Copy, Default)]
struct Home {
    block: Block,
    defined: usize,
    last_used: usize,
    /// In any block.
    uses: usize,
}

impl Liveness {
    /// Walks up from each use to the value's definition.
    pub fn new(context: &Context<'_>, code: &Function) -> Self {
        let (homes, uses) = survey(context, code);
        let length_of = |block: Block| BLOCK_LENGTH + code.blocks[block].insts.len();
        let mut budget = SPARE_LENGTH + MOST_PRESSURE * code.blocks.keys().map(length_of).sum::<usize>();
        let lists = Arena::filled(Vec::new(), code.blocks.len());
        let (mut live_in, mut residents, mut is_resident) = (lists.clone(), lists, Arena::filled(false, homes.len()));
        let (mut pending, mut entered, mut uses) = (Vec::new(), Vec::new(), &uses[..]);
        for (value, home) in homes.iter() {
            let own = uses.split_off(..uses.iter().take_while(|it| it.0 == value).count()).unwrap_or_default();
            let allowed = budget.max(LENGTH_PER_USE * home.uses);
            let mut length = if own.is_empty() { home.last_used } else { length_of(home.block) } - home.defined;
            pending.extend(own.iter().map(|it| it.1));
            while let Some(block) = pending.pop().filter(|_| length <= allowed) {
                if block != home.block && live_in[block].last() != Some(&value) {
                    live_in[block].push(value);
                    entered.push(block);
                    length += length_of(block);
                    pending.extend(&context.cfg.predecessors[block]);
                }
            }
            if length > allowed {
                entered.iter().for_each(|&block| _ = live_in[block].pop());
                own.iter().map(|it| it.1).chain([home.block]).for_each(|block| residents[block].push(value));
                is_resident[value] = true;
            }
            budget = budget.saturating_sub(length);
            pending.clear();
            entered.clear();
        }
        Self { live_in, residents, is_resident }
    }

    pub fn is_resident(&self, value: InstId) -> bool {
        value.index() < self.is_resident.len() && self.is_resident[value]
    }

    /// The values that are live out of a block, some perhaps twice. The arguments of its jump count as used in it.
    pub fn live_out<'a>(&'a self, context: &'a Context<'_>, block: Block) -> impl Iterator<Item = InstId> + 'a {
        let next = context.cfg.successors[block].iter().flat_map(|&next| &self.live_in[next]);
        next.chain(&self.residents[block]).copied()
    }
}

/// Each value's home, and in order, each value with each other block that uses it.
fn survey(context: &Context<'_>, code: &Function) -> (Arena<InstId, Home>, Vec<(InstId, Block)>) {
    let (mut homes, mut uses) = (Arena::filled(Home::default(), code.insts.len()), Vec::new());
    for &block in &context.cfg.order {
        let data = &code.blocks[block];
        for (at, &id) in data.phis.iter().map(|phi| (0, phi)).chain(data.insts.iter().enumerate()) {
            let (inst, home) = (&code.insts[id], Home { block, defined: at, last_used: at, uses: 0 });
            inst.other_results().chain([id]).for_each(|result| homes[result] = home);
            for arg in inst.args.iter().filter_map(Arg::register) {
                homes[arg].uses += 1;
                if homes[arg].block == block { homes[arg].last_used = at } else { uses.push((arg, block)) }
            }
        }
    }
    uses.sort_unstable();
    uses.dedup();
    (homes, uses)
}
