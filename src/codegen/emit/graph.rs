//! A function as blocks of finished lines, whose branches still have no sense and no labels.

use crate::ir::Block;
use crate::support::arena::Arena;

/// Stands for the label in a branch's text.
pub(super) const LABEL: &str = "\0";

/// The text of one step, or of a prologue or an epilogue, as a range of [`Graph::text`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Line {
    pub start: usize,
    pub end: usize,
    /// As the description estimates it.
    pub bytes: u32,
    /// For a branch, how far it goes if there is a limit.
    pub range: Option<u32>,
    /// It is inline assembly, which is neither shared nor copied.
    pub is_unique: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Exit {
    /// The last line leaves the function, or nothing gets this far.
    #[default]
    End,
    Jump(Block),
    /// For each successor, the text that branches there, and its chance.
    Branch([(Block, Line, f32); 2]),
    /// The last line jumps to one of these.
    Indirect(Vec<Block>),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    pub lines: Vec<Line>,
    pub exit: Exit,
    pub frequency: f32,
    /// The block of the body that it comes from.
    pub origin: Block,
    /// Whether the frame is set up when it starts, and when it ends.
    pub has_frame: (bool, bool),
}

/// The first nodes are the body's blocks, and block 0 is the entry.
#[derive(Default)]
pub(super) struct Graph {
    pub text: String,
    pub nodes: Arena<Block, Node>,
}

impl Exit {
    pub fn successors(&self) -> impl Iterator<Item = Block> + '_ {
        let (pair, list): ([Option<Block>; 2], &[Block]) = match self {
            Self::End => ([None; 2], &[]),
            Self::Jump(to) => ([Some(*to), None], &[]),
            Self::Branch(arms) => (arms.map(|arm| Some(arm.0)), &[]),
            Self::Indirect(targets) => ([None; 2], targets),
        };
        pair.into_iter().flatten().chain(list.iter().copied())
    }
}

impl Graph {
    pub fn line(&self, line: Line) -> &str {
        &self.text[line.start..line.end]
    }

    /// Where a jump to a node ends up, past all that only jump on.
    pub fn destination(&self, mut block: Block) -> Block {
        while let Node { lines, exit: Exit::Jump(next), .. } = &self.nodes[block]
            && lines.is_empty()
            && *next != block
        {
            block = *next;
        }
        block
    }

    /// Makes every edge go straight to its destination.
    pub fn skip_empty_nodes(&mut self) {
        // A cycle of empty nodes is an endless loop. Cutting it down to one node keeps `destination` from following it.
        let mut walk = Arena::filled(None, self.nodes.len());
        for first in self.nodes.keys() {
            let (mut block, mut path) = (first, Vec::new());
            while let Node { lines, exit: Exit::Jump(next), .. } = &self.nodes[block]
                && lines.is_empty()
                && walk[block].is_none()
            {
                walk[block] = Some(first);
                path.push(std::mem::replace(&mut block, *next));
            }
            let end = if walk[block] == Some(first) { block } else { self.destination(block) };
            path.into_iter().for_each(|block| self.nodes[block].exit = Exit::Jump(end));
        }
        for block in self.nodes.keys() {
            self.nodes[block].exit = match std::mem::take(&mut self.nodes[block].exit) {
                Exit::End => Exit::End,
                Exit::Jump(to) => Exit::Jump(self.destination(to)),
                Exit::Branch(arms) => match arms.map(|(to, line, odds)| (self.destination(to), line, odds)) {
                    [yes, no] if yes.0 == no.0 => Exit::Jump(yes.0),
                    arms => Exit::Branch(arms),
                },
                Exit::Indirect(targets) => Exit::Indirect(targets.into_iter().map(|to| self.destination(to)).collect()),
            };
        }
    }

    pub fn reachable(&self) -> Arena<Block, bool> {
        let mut is_reached = Arena::filled(false, self.nodes.len());
        let mut pending = vec![Block::default()];
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_reached[block], true) {
                pending.extend(self.nodes[block].exit.successors());
            }
        }
        is_reached
    }
}

pub(super) fn bytes(lines: &[Line]) -> u32 {
    lines.iter().map(|line| line.bytes).sum()
}
