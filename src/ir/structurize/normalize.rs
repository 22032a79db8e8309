//! Leaves a body with only reachable blocks, one return, and jumps and branches to two different blocks.

use crate::ir::cfg::Cfg;
use crate::ir::{Block, Body, Inst, Op, Opcode, Tail, Type, Value};
use crate::support::arena::{Arena, Map, OrderedMap};
use crate::support::diagnostic::{Error, Result};

pub(super) fn normalize(body: &mut Body) -> Result<()> {
    let cfg = Cfg::new(body);
    let reachable: Vec<_> = body.blocks.keys().filter(|&block| cfg.is_reachable(block)).collect();
    let mut returning = Vec::new();
    // For each edge of a switch, the block that it now leaves.
    let mut sources = Map::default();
    for &block in &reachable {
        let terminator = body.inst(body.terminator(block));
        match &terminator.opcode {
            Opcode::Branch if terminator.blocks[0] == terminator.blocks[1] => {
                let target = terminator.blocks[0];
                body.blocks[block].insts.pop();
                jump(body, block, target);
            }
            Opcode::Jump | Opcode::Branch | Opcode::Unreachable => {}
            Opcode::Switch => lower_switch(body, block, &mut sources),
            Opcode::Ret => returning.push(block),
            opcode @ (Opcode::Invoke(_) | Opcode::CallBr(_) | Opcode::Resume | Opcode::Other(_)) => {
                return Err(Error::new(format!("`{}` is not supported", opcode.mnemonic())));
            }
            _ => return Err(Error::new("`indirectbr` jumps to a computed address, which no if or loop can express")),
        }
    }
    let mut last_phis = Arena::filled(None, body.blocks.len());
    for &block in &reachable {
        for phi in body.phis(block).collect::<Vec<_>>() {
            let inst = body.inst_mut(phi);
            let edges = inst.args.iter().zip(&inst.blocks).filter(|&(_, &from)| cfg.is_reachable(from));
            let distinct = edges.filter(|&(_, &from)| last_phis[from].replace(phi) != Some(phi));
            (inst.args, inst.blocks) =
                distinct.map(|(&arg, &from)| (arg, *sources.get(&(from, block)).unwrap_or(&from))).unzip();
        }
    }
    if returning.len() > 1 {
        merge_returns(body, &returning)?;
    }
    let added = body.blocks.keys().skip(cfg.successors.len());
    keep_blocks(body, &reachable.into_iter().chain(added).collect::<Vec<_>>());
    Ok(())
}

pub(super) fn jump(body: &mut Body, from: Block, to: Block) {
    body.append(from, Type::Void, Inst::new(Opcode::Jump, []).with_blocks([to]));
}

pub(super) fn named_block(body: &mut Body, name: &str) -> Block {
    let block = body.add_block();
    body.blocks[block].name = Some(name.into());
    block
}

/// Renumbers the blocks to follow `order`. No edge may touch one that is left out.
pub(super) fn keep_blocks(body: &mut Body, order: &[Block]) {
    let mut old = std::mem::take(&mut body.blocks);
    let mut numbers = Arena::filled(Block::default(), old.len());
    for &block in order {
        numbers[block] = body.blocks.push(std::mem::take(&mut old[block]));
    }
    for block in body.blocks.keys() {
        for index in 0..body.blocks[block].insts.len() {
            let inst = body.inst_mut(body.blocks[block].insts[index]);
            inst.blocks.iter_mut().for_each(|block| *block = numbers[*block]);
        }
    }
}

/// Makes a chain with one test for each target. A search tree would reach the default from many places, and so would
/// tangle a switch that was structured.
fn lower_switch(body: &mut Body, block: Block, sources: &mut Map<(Block, Block), Block>) {
    let switch = body.inst(body.terminator(block)).clone();
    body.blocks[block].insts.pop();
    let default = switch.blocks[0];
    let mut cases = OrderedMap::<Block, Vec<Value>>::default();
    for (&case, &target) in switch.args.iter().zip(&switch.blocks).filter(|&(_, &target)| target != default) {
        cases.entry(target).or_default().push(case);
    }
    if cases.is_empty() {
        return jump(body, block, default);
    }
    let mut from = block;
    for (index, (&target, values)) in cases.iter().enumerate() {
        let mut test = |op, args: [Value; 2]| body.append(from, Type::BOOL, Inst::new(Opcode::Op(op), args));
        let mut matches = test(Op::Eq, [switch.args[0], values[0]]);
        for &value in &values[1..] {
            let equal = test(Op::Eq, [switch.args[0], value]);
            matches = test(Op::Or, [matches, equal]);
        }
        let otherwise = if index + 1 < cases.len() { named_block(body, "case") } else { default };
        body.append(from, Type::Void, Inst::new(Opcode::Branch, [matches]).with_blocks([target, otherwise]));
        sources.extend([((block, target), from), ((block, default), from)]);
        from = otherwise;
    }
}

fn merge_returns(body: &mut Body, returning: &[Block]) -> Result<()> {
    let exit = named_block(body, "return");
    let mut results = Vec::new();
    for &block in returning {
        let is_bound = |&inst: &Value| matches!(&body.inst(inst).opcode, Opcode::Call(site) if site.tail == Tail::Must);
        if body.blocks[block].insts.iter().any(is_bound) {
            return Err(Error::new("a `musttail` call needs a return of its own, and there are others"));
        }
        results.extend_from_slice(&body.inst(body.terminator(block)).args);
        body.blocks[block].insts.pop();
        jump(body, block, exit);
    }
    let ty = results.first().map(|&result| body.ty(result).clone());
    let result =
        ty.map(|ty| body.append(exit, ty, Inst::new(Opcode::Phi, results).with_blocks(returning.iter().copied())));
    body.append(exit, Type::Void, Inst::new(Opcode::Ret, result));
    Ok(())
}
