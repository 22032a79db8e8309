//! A tile is a match of a target's pattern, with one alternative for each operand.
//!
//! A function has many more tiles than instructions, so their lists lie side by side in [`Tiles`], and only those that
//! are selected are written out as an instruction's arguments.

use std::ops::Range;

use smallvec::SmallVec;

use super::Arg;
use crate::ir::{Op, Reg, Value};
use crate::rewrite::node::{Id, Node};
use crate::support::arena::{Arena, OrderedMap, key};
use crate::target::{AlternativeId, Entry, FormId, Instruction};

/// An e-class in a form.
pub(super) type Wanted = (Id, FormId);

key!(
    /// One way in which an e-class is an operand.
    pub(super) Partial
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Field {
    Plain(Arg<Wanted>),
    Nested(Partial),
}

/// Where a tile's part of a list is.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span(u32, u32);

impl Span {
    /// Of what `add` adds.
    pub fn added<T>(list: &mut Vec<T>, add: impl FnOnce(&mut Vec<T>)) -> Self {
        let start = list.len();
        add(list);
        Self(start as u32, list.len() as u32)
    }

    pub fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tile {
    fields: Span,
    operands: Span,
    anchors: Span,
    nodes: Span,
    /// How many arguments it is written out as.
    pub length: u32,
    pub cost: f32,
    pub bytes: u32,
    /// What it counts for, in bytes, that it takes constants in registers.
    pub held_bytes: u32,
}

impl Tile {
    pub fn priced(entry: &Entry) -> Self {
        Self { cost: entry.cost, bytes: entry.bytes, ..Self::default() }
    }
}

#[derive(Default)]
pub(super) struct Tiles {
    fields: Vec<Field>,
    operands: Vec<Wanted>,
    anchors: Vec<(Op, Value)>,
    nodes: Vec<Node>,
    pub partials: Arena<Partial, (AlternativeId, Tile)>,
    /// The constant vectors that tiles take from memory.
    pub vectors: OrderedMap<Vec<u8>, ()>,
}

impl Tiles {
    /// Completes a tile that has only its own price. The lists are its own too, without those of its operands.
    pub fn add(&mut self, mut tile: Tile, fields: &[Field], anchors: &[(Op, Value)], nodes: &[Node]) -> Tile {
        let starts = [self.operands.len(), self.anchors.len(), self.nodes.len()].map(|it| it as u32);
        tile.fields = Span::added(&mut self.fields, |list| list.extend_from_slice(fields));
        tile.length = fields.len() as u32;
        self.anchors.extend_from_slice(anchors);
        self.nodes.extend_from_slice(nodes);
        for field in fields {
            if let Field::Plain(Arg::Value(wanted) | Arg::Glue(wanted, _)) = *field {
                self.operands.push(wanted);
            }
        }
        for field in fields {
            let Field::Nested(partial) = *field else { continue };
            let part = &self.partials[partial].1;
            (tile.cost, tile.bytes) = (tile.cost + part.cost, tile.bytes + part.bytes);
            (tile.held_bytes, tile.length) = (tile.held_bytes + part.held_bytes, tile.length + part.length);
            part.operands.range().for_each(|at| self.operands.push(self.operands[at]));
            part.anchors.range().for_each(|at| self.anchors.push(self.anchors[at]));
            part.nodes.range().for_each(|at| self.nodes.push(self.nodes[at].clone()));
        }
        let ends = [self.operands.len(), self.anchors.len(), self.nodes.len()].map(|it| it as u32);
        [tile.operands, tile.anchors, tile.nodes] = std::array::from_fn(|at| Span(starts[at], ends[at]));
        tile
    }

    /// The same, with each anchor once. The two parts of an `also` may have matched one load.
    pub fn deduplicated(&mut self, tile: Tile) -> Tile {
        let mut anchors = SmallVec::<[_; 4]>::from_slice(self.anchors(&tile));
        anchors.sort_unstable();
        anchors.dedup();
        Tile { anchors: Span::added(&mut self.anchors, |list| list.extend(anchors)), ..tile }
    }

    pub fn fields(&self, tile: &Tile) -> &[Field] {
        &self.fields[tile.fields.range()]
    }

    /// What one of its own fields takes in a register or in glue.
    pub fn field(&self, tile: &Tile, field: usize) -> Option<&Arg<Wanted>> {
        if let Field::Plain(arg) = &self.fields(tile)[field] { Some(arg) } else { None }
    }

    /// In the order of its arguments.
    pub fn operands(&self, tile: &Tile) -> &[Wanted] {
        &self.operands[tile.operands.range()]
    }

    /// The loads and divisions that it covers.
    pub fn anchors(&self, tile: &Tile) -> &[(Op, Value)] {
        &self.anchors[tile.anchors.range()]
    }

    pub fn loads(&self, tile: &Tile) -> impl Iterator<Item = Value> + use<'_> {
        self.anchors(tile).iter().filter(|(op, _)| *op == Op::Load).map(|&(_, load)| load)
    }

    /// The e-nodes that it covers, if the tiler keeps them.
    pub fn nodes(&self, tile: &Tile) -> &[Node] {
        &self.nodes[tile.nodes.range()]
    }

    /// An instruction's fields, and then those of each of its operands.
    pub fn args(&self, tile: &Tile, instruction: &Instruction) -> SmallVec<[Arg<Wanted>; 8]> {
        let mut args = SmallVec::new();
        let fixed = |field| instruction.fixed.iter().find(|it| it.0 == field).map(|it| it.1);
        self.write_out(tile, &fixed, &mut args);
        args
    }

    fn write_out(&self, tile: &Tile, fixed: &dyn Fn(usize) -> Option<Reg>, args: &mut SmallVec<[Arg<Wanted>; 8]>) {
        let first = args.len();
        args.extend(self.fields(tile).iter().enumerate().map(|(index, field)| match (*field, fixed(index)) {
            (Field::Plain(Arg::Value(value)), Some(register)) => Arg::Fixed(value, register),
            (Field::Plain(arg), _) => arg,
            (Field::Nested(partial), _) => Arg::Nested(self.partials[partial].0, 0),
        }));
        for (index, field) in self.fields(tile).iter().enumerate() {
            if let Field::Nested(partial) = *field {
                let (alternative, part) = &self.partials[partial];
                args[first + index] = Arg::Nested(*alternative, args.len() as u8);
                self.write_out(part, &|_| fixed(index), args);
            }
        }
    }

    /// Drops each tile that no solution needs: another covers the same loads, has no other operand, and `costs_no_more`.
    pub fn prune<T>(&self, tiles: &mut Vec<(T, Tile)>, costs_no_more: impl Fn(&(T, Tile), &(T, Tile)) -> bool) {
        let dominates = |a: &(T, Tile), b: &(T, Tile)| {
            self.operands(&a.1).iter().all(|wanted| self.operands(&b.1).contains(wanted))
                && self.anchors(&a.1) == self.anchors(&b.1)
                && costs_no_more(a, b)
        };
        let mut index = tiles.len();
        while index > 0 {
            index -= 1;
            if tiles.iter().enumerate().any(|(other, tile)| other != index && dominates(tile, &tiles[index])) {
                tiles.remove(index);
            }
        }
    }
}
