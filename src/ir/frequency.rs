//! Estimates how often each block runs, for one run of the function.

use smallvec::SmallVec;

use crate::ir::cfg::{Cfg, Loops};
use crate::ir::{Block, Body, Constant, Op, Opcode};
use crate::support::arena::{Arena, Map};

/// The weight of staying in a loop against leaving it, and of the ordinary path against one that ends in a cold call.
const STAY: f32 = 15.0;
const WARM: f32 = 500.0;
/// No loop is taken to run more often than this for each entry, and no block more often than `MOST`.
const MOST_TRIPS: f32 = 128.0;
const MOST: f32 = 1e9;
const LEAST: f32 = 1e-6;

#[derive(Clone, Debug)]
pub(crate) struct Frequencies {
    pub blocks: Arena<Block, f32>,
    /// The branch probability of each of a block's `Cfg::successors`.
    pub probabilities: Arena<Block, SmallVec<[f32; 2]>>,
}

/// `weights` has, for some blocks, a weight for each edge; `cold` blocks are known to run rarely.
pub(crate) fn frequencies(
    body: &Body,
    cfg: &Cfg,
    loops: &Loops,
    weights: &Map<Block, Vec<f32>>,
    cold: &[Block],
) -> Frequencies {
    let count = body.blocks.len();
    let mut is_cold = Arena::filled(false, count);
    cold.iter().for_each(|&block| is_cold[block] = true);
    for &block in cfg.order.iter().rev() {
        let successors = &cfg.successors[block];
        is_cold[block] |= matches!(body.inst(body.terminator(block)).opcode, Opcode::Unreachable)
            || !successors.is_empty() && successors.iter().all(|&next| is_cold[next]);
    }
    let mut probabilities = Arena::filled(SmallVec::new(), count);
    let mut totals = Arena::filled(0.0, count);
    for &block in &cfg.order {
        let edges = body.successors(block);
        for (index, &next) in edges.iter().enumerate() {
            let stays = loops.innermost[block].is_some_and(|header| loops.contains(header, next));
            totals[next] += match weights.get(&block).and_then(|weights| weights.get(index)) {
                Some(weight) => weight.max(LEAST),
                None if is_cold[next] => 1.0 / WARM,
                None => guess(body, block, index) * if stays { STAY } else { 1.0 },
            };
        }
        let sum: f32 = cfg.successors[block].iter().map(|&next| totals[next]).sum();
        probabilities[block] =
            cfg.successors[block].iter().map(|&next| std::mem::take(&mut totals[next]) / sum).collect();
    }
    Frequencies { blocks: propagate(cfg, loops, &probabilities), probabilities }
}

/// Values are seldom equal, and seldom negative.
fn guess(body: &Body, block: Block, edge: usize) -> f32 {
    let terminator = body.inst(body.terminator(block));
    let condition = terminator.args.first().filter(|_| terminator.opcode == Opcode::Branch);
    let Some(compare) = condition.and_then(|&condition| body.as_inst(condition)) else { return 1.0 };
    let with_zero = compare.args.get(1).and_then(|&arg| body.as_constant(arg)) == Some(&Constant::Bits(0));
    let likely_edge = match compare.opcode {
        Opcode::Op(Op::Eq) => 1,
        Opcode::Op(Op::SLt) if with_zero => 1,
        Opcode::Op(Op::Ne) => 0,
        Opcode::Op(Op::SGt) if with_zero => 0,
        _ => return 1.0,
    };
    if edge == likely_edge { 1.6 } else { 1.0 }
}

/// Wu and Larus's method: find how often each loop goes round, the inner ones first, then pass over the whole.
fn propagate(cfg: &Cfg, loops: &Loops, probabilities: &Arena<Block, SmallVec<[f32; 2]>>) -> Arena<Block, f32> {
    /// Deeper loops share the trips of the one around them, which bounds the passes over a block.
    const DEEPEST: usize = 12;
    let mut members = Arena::filled(Vec::new(), probabilities.len());
    for &block in &cfg.order {
        if loops.depth[block] as usize <= DEEPEST {
            loops.around(block).for_each(|header| members[header].push(block));
        }
    }
    let mut trips = Arena::filled(1.0f32, probabilities.len());
    let mut mass = Arena::filled(0.0f32, probabilities.len());
    let mut spread = |region: &[Block], trips: &Arena<Block, f32>| {
        region.iter().for_each(|&block| mass[block] = 0.0);
        mass[region[0]] = 1.0;
        let mut returning = 0.0;
        for &block in region {
            mass[block] = (mass[block] * trips[block]).clamp(LEAST, MOST);
            for (&next, chance) in cfg.successors[block].iter().zip(&probabilities[block]) {
                if cfg.rank(next) > cfg.rank(block) {
                    mass[next] += mass[block] * chance;
                } else if next == region[0] {
                    returning += mass[block] * chance;
                }
            }
        }
        returning
    };
    for &header in cfg.order.iter().rev().filter(|&&block| !members[block].is_empty()) {
        trips[header] = 1.0 / (1.0 - spread(&members[header], &trips)).max(1.0 / MOST_TRIPS);
    }
    spread(&cfg.order, &trips);
    mass
}
