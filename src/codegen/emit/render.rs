//! Prints each step of an allocated function, and so makes its [`Graph`].

use super::graph::{Exit, Graph, LABEL, Line, Node};
use super::operands::{Printer, Texts};
use crate::codegen::isel::{Action, Arg, Context, Inst, InstId};
use crate::codegen::regalloc::{Allocated, Location, Step};
use crate::ir::{Block, Op};
use crate::support::arena::{Key, Map};
use crate::target::{Instruction, Template};

/// What a line that no instruction describes is taken to weigh.
const LINE_BYTES: u32 = 3;

pub(super) fn render(context: &Context<'_>, allocated: &Allocated, printer: &mut Printer<'_>) -> Graph {
    let start = if printer.frame.is_empty() { Block::default() } else { allocated.frame_start };
    let mut renderer = Renderer { context, allocated, printer, texts: Texts(context.target), text: String::new() };
    let has_frame = |block| context.cfg.dominates(start, block);
    let mut nodes: crate::support::arena::Arena<Block, Node> = allocated
        .steps
        .keys()
        .map(|block| renderer.node(block, (has_frame(block) && block != start, has_frame(block))))
        .collect();

    // What runs both with the frame and without it is written twice.
    let mut twins = Map::default();
    let mut next = 0;
    while next < nodes.len() && start != Block::default() {
        let block = Block::new(next);
        next += 1;
        let (mut exit, frequency) = (std::mem::take(&mut nodes[block].exit), nodes[block].frequency);
        let edges = match &mut exit {
            Exit::Jump(to) => vec![(to, 1.0)],
            Exit::Branch(arms) => arms.iter_mut().map(|arm| (&mut arm.0, arm.2)).collect(),
            _ => Vec::new(),
        };
        for (to, odds) in edges.into_iter().filter(|edge| !has_frame(*edge.0)) {
            if nodes[block].has_frame.1 {
                let twin = *twins
                    .entry(*to)
                    .or_insert_with(|| nodes.push(Node { frequency: 0.0, ..renderer.node(*to, (true, true)) }));
                nodes[twin].frequency += frequency * odds;
                nodes[*to].frequency = (nodes[*to].frequency - frequency * odds).max(0.0);
                *to = twin;
            }
        }
        nodes[block].exit = exit;
    }
    Graph { text: renderer.text, nodes }
}

struct Renderer<'a, 'p> {
    context: &'a Context<'a>,
    allocated: &'a Allocated,
    printer: &'a mut Printer<'p>,
    texts: Texts<'a>,
    text: String,
}

impl Renderer<'_, '_> {
    fn node(&mut self, block: Block, has_frame: (bool, bool)) -> Node {
        let mut node = Node { frequency: self.context.frequency(block), origin: block, has_frame, ..Node::default() };
        if has_frame == (false, true) {
            node.lines.push(self.line(None, |it| it.printer.frame.prologue(&it.texts, &mut it.text)));
        }
        let mut steps = &self.allocated.steps[block][..];
        while let Some((step, rest)) = steps.split_first() {
            steps = rest;
            let line = match *step {
                Step::Move { from, to, value, .. } => match rest.first().and_then(|next| self.untied(from, to, next)) {
                    Some(line) => {
                        steps = &rest[1..];
                        line
                    }
                    None => self.line(None, |it| it.copy(value, from, to)),
                },
                Step::Inst(id, ref places) => self.inst(id, places, &mut node),
            };
            node.lines.push(line);
        }
        node.lines.retain(|line| line.start < line.end);
        node
    }

    fn line(&mut self, bytes: Option<u32>, write: impl FnOnce(&mut Self)) -> Line {
        let start = self.text.len();
        write(self);
        let lines = || self.text[start..].lines().filter(|line| !line.starts_with("\t.")).count() as u32;
        Line { start, end: self.text.len(), bytes: bytes.unwrap_or_else(|| lines() * LINE_BYTES), ..Line::default() }
    }

    fn copy(&mut self, value: Option<InstId>, from: Location, to: Location) {
        let inst = value.map(|value| &self.allocated.code.insts[value]);
        let bits = inst.filter(|inst| !inst.is_extended).map(|inst| inst.scalar.bits());
        match (from, to) {
            (Location::Register(from), Location::Register(to)) => {
                let form = inst.and_then(|inst| inst.described(self.context.target)?.result);
                self.texts.copy_value(&mut self.text, from, to, bits, form);
            }
            (Location::Register(from), Location::Spill(offset)) => {
                self.texts.spill_value(&mut self.text, from, self.printer.frame.spill(offset), bits);
            }
            (Location::Spill(offset), Location::Register(to)) => {
                self.texts.reload_value(&mut self.text, self.printer.frame.spill(offset), to, bits);
            }
            _ => unreachable!("one end of a move is a register"),
        }
    }

    /// Writes a copy and the instruction that overwrites it as one instruction, if there is such a one.
    fn untied(&mut self, from: Location, to: Location, next: &Step) -> Option<Line> {
        let Step::Inst(id, places) = next else { return None };
        let inst = &self.allocated.code.insts[*id];
        let instruction = inst.described(self.context.target)?;
        let args = inst.args.iter().filter_map(Arg::register).count();
        let text = instruction
            .untied
            .as_ref()
            .filter(|_| places[args] == to && !self.allocated.code.producers.contains(id))?;
        let mut places = places.clone();
        places[..args].iter_mut().filter(|place| **place == to).for_each(|place| *place = from);
        places.iter().all(|place| place.register().is_some()).then(|| self.described(inst, instruction, text, &places))
    }

    fn described(&mut self, inst: &Inst, instruction: &Instruction, text: &Template, places: &[Location]) -> Line {
        let target = self.context.target;
        let nested =
            inst.args.iter().map(|arg| if let Arg::Nested(id, _) = *arg { target.alternatives[id].bytes } else { 0 });
        let bytes = instruction.entry.bytes + nested.sum::<u32>();
        self.line(Some(bytes), |it| it.printer.instruction(&mut it.text, inst, instruction, text, places, LABEL))
    }

    fn inst(&mut self, id: InstId, places: &[Location], node: &mut Node) -> Line {
        let (context, inst) = (self.context, &self.allocated.code.insts[id]);
        let successors = context.legal.body.successors(node.origin);
        let Some(instruction) = inst.described(context.target) else {
            if inst.action == Action::Jump {
                node.exit = Exit::Jump(successors[0]);
            }
            // Lanes return together, at the end of their function.
            let text = if context.target.is_structured { "" } else { "return" };
            let returns = |it: &mut Self| it.texts.plain(&mut it.text, text);
            return if inst.action == Action::Return { self.leave(node, returns) } else { Line::default() };
        };
        if let Some(assembly) = context.assembly(inst) {
            return Line {
                is_unique: assembly.is_unique,
                ..self.line(None, |it| it.printer.assembly(&mut it.text, assembly))
            };
        }
        let is_spilled = places.iter().any(|place| place.register().is_none());
        let text = instruction.spilled.as_ref().filter(|_| is_spilled).unwrap_or(&instruction.entry.text);
        match (instruction.entry.pattern.root.op(), &instruction.inverse) {
            (Some(Op::TailCall), _) => return self.leave(node, |it| _ = it.described(inst, instruction, text, places)),
            (Some(Op::Branch), Some(inverse)) => {
                let odds = context.frequencies.odds[node.origin][0];
                let range = instruction.range.or(context.target.jump_range);
                let [yes, no] =
                    [text, inverse].map(|text| Line { range, ..self.described(inst, instruction, text, places) });
                node.exit = Exit::Branch([(successors[0], yes, odds), (successors[1], no, 1.0 - odds)]);
                return Line::default();
            }
            (Some(Op::JumpTo), _) => node.exit = Exit::Indirect(context.cfg.successors[node.origin].to_vec()),
            (Some(Op::Call), _) if context.returns_twice(inst) => {
                return self.line(None, |it| {
                    it.described(inst, instruction, text, places);
                    it.texts.plain(&mut it.text, "jump_landing_pad");
                });
            }
            _ => {}
        }
        self.described(inst, instruction, text, places)
    }

    /// Tears the frame down before `last`. The unwind table goes on as if that had not happened.
    fn leave(&mut self, node: &Node, last: impl FnOnce(&mut Self)) -> Line {
        self.line(None, |it| {
            if it.printer.frame.is_empty() || !node.has_frame.1 {
                return last(it);
            }
            it.text.push_str("\t.cfi_remember_state\n");
            it.printer.frame.epilogue(&it.texts, &mut it.text);
            last(it);
            it.text.push_str("\t.cfi_restore_state\n");
        })
    }
}
