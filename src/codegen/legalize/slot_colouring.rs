//! Stack slot colouring: static allocas share a slot, their colour, if their lifetime markers say that no two are ever
//! alive together.

use std::cmp::Reverse;

use crate::ir::cfg::Cfg;
use crate::ir::{Block, Body, Constant, DataLayout, Inst, Module, Op, Opcode, Type, Value};
use crate::support::arena::{Arena, Map, OrderedMap, Set};

/// The blocks and markers that may be visited, for each instruction of the function. Past that, nothing is shared.
const WORK: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Colour {
    /// The largest of the allocas in it.
    pub owner: Value,
    pub size: u64,
    pub align: u64,
}

#[derive(Clone, Copy)]
struct Marker {
    alloca: Value,
    starts: bool,
}

/// The colour of each alloca that has markers. A function in which a call returns twice must not use them.
pub(super) fn colours(module: &Module, layout: &DataLayout, body: &Body, cfg: &Cfg) -> Option<Map<Value, Colour>> {
    let entry = body.blocks[body.entry()].insts.iter();
    let mut own: Map<Value, Colour> =
        entry.filter_map(|&value| Some((value, own_colour(layout, body, value)?))).collect();
    if own.len() < 2 {
        return None;
    }
    let mut markers = Arena::<Block, Vec<Marker>>::filled(Vec::new(), body.blocks.len());
    let mut starts = OrderedMap::<Value, Vec<(Block, usize)>>::default();
    for &block in &cfg.order {
        for inst in body.blocks[block].insts.iter().map(|&value| body.inst(value)) {
            let Some(name @ ("lifetime.start" | "lifetime.end")) = module.intrinsic(body, inst) else { continue };
            let marker = Marker { alloca: marked(body, inst)?, starts: name == "lifetime.start" };
            if own.get(&marker.alloca).is_some_and(|colour| !covers(body, inst, colour.size)) {
                own.remove(&marker.alloca);
            }
            markers[block].push(marker);
            if marker.starts {
                starts.entry(marker.alloca).or_default().push((block, markers[block].len()));
            }
        }
    }
    starts.retain(|alloca, _| own.contains_key(alloca));
    // Debug records do not count, so that they change no code.
    let insts = body.blocks.values().flat_map(|block| &block.insts);
    let size = insts.filter(|&&value| !matches!(body.inst(value).opcode, Opcode::Debug(_))).count();
    let conflicts = conflicts(cfg, &markers, &starts, WORK * size)?;
    Some(assign(starts.keys().map(|alloca| own[alloca]).collect(), &conflicts))
}

fn own_colour(layout: &DataLayout, body: &Body, value: Value) -> Option<Colour> {
    let Inst { opcode: Opcode::Alloca { ty, align }, args, .. } = body.inst(value) else { return None };
    let is_plain = body.as_constant(args[0]) == Some(&Constant::Bits(1)) && layout.size(ty) > 0;
    let is_scalable = matches!(ty, Type::Vector(vector) if vector.scalable);
    (is_plain && !is_scalable).then(|| Colour {
        owner: value,
        size: layout.size(ty),
        align: align.unwrap_or_else(|| layout.align(ty)),
    })
}

/// The alloca that a marker names. Before LLVM 22 it may take any pointer, and then could mean any alloca.
fn marked(body: &Body, marker: &Inst) -> Option<Value> {
    let mut pointer = *marker.args.last()?;
    loop {
        let inst = body.as_inst(pointer)?;
        match inst.opcode {
            Opcode::Alloca { .. } => return Some(pointer),
            Opcode::Op(Op::BitCast) => pointer = inst.args[0],
            _ => return None,
        }
    }
}

/// Before LLVM 22 a marker has a size, and may be about a part of its object.
fn covers(body: &Body, marker: &Inst, size: u64) -> bool {
    match marker.args[..] {
        [_, bytes, _] => matches!(body.as_constant(bytes), Some(&Constant::Bits(bytes)) if bytes >= size.into()),
        _ => true,
    }
}

/// Two allocas conflict if one may be alive where the other starts. `starts` has the places just after those markers.
fn conflicts(
    cfg: &Cfg,
    markers: &Arena<Block, Vec<Marker>>,
    starts: &OrderedMap<Value, Vec<(Block, usize)>>,
    mut fuel: usize,
) -> Option<Map<Value, Vec<Value>>> {
    let mut conflicts = Map::<Value, Vec<Value>>::default();
    for (&alloca, places) in starts {
        let (mut pending, mut entered) = (places.clone(), Set::default());
        'paths: while let Some((block, from)) = pending.pop() {
            fuel = fuel.checked_sub(1 + cfg.successors[block].len())?;
            for marker in &markers[block][from..] {
                fuel = fuel.checked_sub(1)?;
                // Either its life ends here, or the paths from this start are followed on their own.
                if marker.alloca == alloca {
                    continue 'paths;
                }
                if marker.starts {
                    conflicts.entry(alloca).or_default().push(marker.alloca);
                    conflicts.entry(marker.alloca).or_default().push(alloca);
                }
            }
            pending.extend(cfg.successors[block].iter().filter(|&&next| entered.insert(next)).map(|&next| (next, 0)));
        }
    }
    Some(conflicts)
}

/// The largest go first, each into the first colour that has none that it conflicts with.
fn assign(mut allocas: Vec<Colour>, conflicts: &Map<Value, Vec<Value>>) -> Map<Value, Colour> {
    allocas.sort_by_key(|alloca| Reverse(alloca.size));
    let (mut colours, mut numbers) = (Vec::<Colour>::new(), Map::<Value, usize>::default());
    for alloca in allocas {
        let others = conflicts.get(&alloca.owner).into_iter().flatten();
        let taken: Set<usize> = others.filter_map(|other| numbers.get(other).copied()).collect();
        let number = (0..colours.len()).find(|number| !taken.contains(number)).unwrap_or(colours.len());
        match colours.get_mut(number) {
            Some(colour) => colour.align = colour.align.max(alloca.align),
            None => colours.push(alloca),
        }
        numbers.insert(alloca.owner, number);
    }
    numbers.into_iter().map(|(alloca, number)| (alloca, colours[number])).collect()
}
