//! The text of one function, with its jump tables and its constants.

use std::sync::Arc;

use super::frame::Frame;
use super::graph::{Exit, Graph, LABEL, Line};
use super::operands::{Printer, Texts, block_label, pool_label, table_label};
use super::relax::{Excess, Site, relax};
use super::sections::{Directive, Group};
use super::{layout, nested, put, render, symbols, tails};
use crate::codegen::isel::Context;
use crate::codegen::regalloc::Allocated;
use crate::ir::{Block, GlobalId, Opcode};
use crate::support::arena::{Arena, Key};
use crate::support::diagnostic::Result;

#[derive(Default)]
pub(crate) struct Assembly {
    pub(super) text: String,
    /// The blocks whose addresses the text uses, and the labels of those that it defines.
    pub(super) block_addresses: Vec<(GlobalId, Arc<str>)>,
    pub(super) addressed: Vec<String>,
}

/// A loop is aligned if it runs at least this often for each call.
const ALIGNED_LOOP: f32 = 8.0;

pub(crate) fn function(context: &Context<'_>, allocated: &Allocated) -> Result<Assembly> {
    let frame = Frame::new(context, allocated)?;
    let mut printer = Printer { context, frame: &frame, pool: Default::default(), block_addresses: Vec::new() };
    let mut graph = render::render(context, allocated, &mut printer);
    let order = if context.target.is_structured { Vec::new() } else { arrange(context, &mut graph) };

    let mut is_written = Arena::filled(false, graph.nodes.len());
    order.iter().for_each(|&block| is_written[block] = true);
    let mut writer = Writer {
        context,
        graph: &graph,
        is_written,
        texts: Texts(context.target),
        out: String::new(),
        sites: Vec::new(),
        excesses: Vec::new(),
    };
    let global = &context.module.globals[context.function];
    let name = symbols::name(global);
    writer.texts.plain(&mut writer.out, "begin_function");
    symbols::introduce(&mut writer.out, global, "function");
    writer.texts.plain(&mut writer.out, "align_function");
    if let Some(align) = global.align {
        put!(writer.out, "\t.p2align {}\n", align.ilog2());
    }
    put!(writer.out, "{name}:\n{}:\n\t.cfi_startproc\n", symbols::start(context.function));
    if !context.legal.settings.omits_landing_pad {
        writer.texts.plain(&mut writer.out, "call_landing_pad");
    }
    match context.target.is_structured {
        true => nested::write(context, &graph, &mut writer.out)?,
        false => writer.blocks(&order, &frame),
    }
    writer.out = relax(writer.out, &writer.sites, &writer.excesses, context.target.line_bytes);
    put!(writer.out, "\t.cfi_endproc\n\t.size {name}, .-{name}\n");
    writer.texts.plain(&mut writer.out, "end_function");
    writer.tables();
    writer.pool(&printer);

    let mut addressed = Vec::new();
    for (name, block) in &context.legal.addressed {
        addressed.push(symbols::block_address(context.function, name));
        put!(writer.out, "\t.set {}, {}\n", addressed[addressed.len() - 1], writer.label(*block));
    }
    Ok(Assembly { text: writer.out, block_addresses: printer.block_addresses, addressed })
}

/// Shares and copies the ends of blocks, and gives the order to write them in.
fn arrange(context: &Context<'_>, graph: &mut Graph) -> Vec<Block> {
    graph.skip_empty_nodes();
    if context.legal.settings.keeps_calls_apart {
        return layout::order(context, graph);
    }
    tails::merge(graph);
    let mut order = layout::order(context, graph);
    tails::duplicate(context, graph, &mut order);
    order
}

struct Writer<'a> {
    context: &'a Context<'a>,
    graph: &'a Graph,
    is_written: Arena<Block, bool>,
    texts: Texts<'a>,
    out: String,
    sites: Vec<Site>,
    excesses: Vec<Excess>,
}

impl Writer<'_> {
    /// A block that has an address but that no jump reaches may have any.
    fn label(&self, block: Block) -> String {
        let block = self.graph.destination(block);
        if self.is_written[block] {
            block_label(self.context.function, block)
        } else {
            symbols::start(self.context.function)
        }
    }

    fn blocks(&mut self, order: &[Block], frame: &Frame<'_>) {
        let (context, graph) = (self.context, self.graph);
        let mut may_align = Arena::filled(true, graph.nodes.len());
        context.loops.outer.values().flatten().for_each(|&outer| may_align[outer] = false);
        let mut is_named = Arena::filled(false, graph.nodes.len());
        let mut is_landing = is_named.clone();
        for (index, &block) in order.iter().enumerate() {
            let exit = &graph.nodes[block].exit;
            let falls_to = order.get(index + 1).filter(|_| !matches!(exit, Exit::Indirect(_)));
            exit.successors().filter(|to| Some(to) != falls_to).for_each(|to| is_named[to] = true);
            if let Exit::Indirect(targets) = exit {
                targets.iter().for_each(|&to| is_landing[to] = true);
            }
        }
        context.legal.addressed.iter().for_each(|&(_, block)| is_named[graph.destination(block)] = true);
        let mut has_frame = false;
        for (index, &block) in order.iter().enumerate() {
            let (node, next) = (&graph.nodes[block], order.get(index + 1).copied());
            if let Some(header) = context.loops.innermost[node.origin]
                && std::mem::take(&mut may_align[header])
                && node.frequency >= ALIGNED_LOOP
            {
                self.texts.plain(&mut self.out, "align_loop");
            }
            if is_named[block] {
                put!(self.out, "{}:\n", block_label(context.function, block));
            }
            if std::mem::replace(&mut has_frame, node.has_frame.1) != node.has_frame.0 {
                self.restate_frame(frame, node.has_frame.0);
            }
            if is_landing[block] {
                self.texts.plain(&mut self.out, "jump_landing_pad");
            }
            for &line in &node.lines {
                self.out.push_str(graph.line(line));
                if line.is_unique {
                    self.excesses.push(Excess::of(
                        graph.line(line),
                        self.out.len(),
                        context.legal.settings.may_use_macros,
                    ));
                }
            }
            let to = match node.exit {
                Exit::Jump(to) => to,
                Exit::Branch([yes, no]) => {
                    // If neither block comes next, the branch takes the likelier one and a jump the other.
                    let inverts = Some(yes.0) == next || Some(no.0) != next && no.2 > yes.2;
                    let (taken, other) = if inverts { (no, yes) } else { (yes, no) };
                    self.transfer(taken.0, Some((taken.1, other.1)));
                    other.0
                }
                Exit::End | Exit::Indirect(_) => continue,
            };
            if Some(to) != next {
                self.transfer(to, None);
            }
        }
    }

    /// Writes a jump, or the first of a branch and its opposite.
    fn transfer(&mut self, to: Block, branch: Option<(Line, Line)>) {
        let (function, start) = (self.context.function, self.out.len());
        let label = block_label(function, to);
        match branch {
            Some((taken, _)) => self.out.push_str(&self.graph.line(taken).replace(LABEL, &label)),
            None => self.texts.jump(&mut self.out, &label, false),
        }
        if let Some(range) = branch.map_or(self.context.target.jump_range, |(taken, _)| taken.range) {
            let mut far = String::new();
            self.texts.jump(&mut far, &label, true);
            if let Some((_, opposite)) = branch {
                let past = format!(".LR{}_{}", function.index(), self.sites.len());
                far = format!("{}{far}{past}:\n", self.graph.line(opposite).replace(LABEL, &past));
            }
            self.sites.push(Site { span: start..self.out.len(), label, range, far });
        }
    }

    /// The unwind table follows the text and not the jumps, so a block may have to say that the frame is there, or not.
    fn restate_frame(&mut self, frame: &Frame<'_>, has_frame: bool) {
        let mut code = String::new();
        if has_frame {
            frame.prologue(&self.texts, &mut code)
        } else {
            frame.epilogue(&self.texts, &mut code)
        }
        self.out.extend(code.split_inclusive('\n').filter(|line| line.starts_with("\t.cfi_")));
    }

    fn tables(&mut self) {
        let (context, body) = (self.context, &self.context.legal.body);
        let jumps = context.cfg.order.iter().map(|&block| body.terminator(block));
        for jump in jumps.filter(|&jump| body.inst(jump).opcode == Opcode::JumpTable) {
            let (table, global) = (table_label(context.function, jump), &context.module.globals[context.function]);
            let group = Group::of(context.module, global);
            Directive { name: ".rodata", flags: "a", kind: "progbits", group, ..Directive::default() }
                .write(&mut self.out);
            put!(self.out, "\t.p2align 2\n{table}:\n");
            for &block in &body.inst(jump).blocks {
                let label = self.label(block);
                put!(self.out, "\t.4byte {label}-{table}\n");
            }
        }
    }

    /// The linker merges equal constants.
    fn pool(&mut self, printer: &Printer<'_>) {
        for (index, &(bits, size)) in printer.pool.keys().enumerate() {
            put!(self.out, "\t.section .rodata.cst{size},\"aM\",%progbits,{size}\n\t.p2align {}\n", size.ilog2());
            let bytes: Vec<String> = bits.to_le_bytes()[..size as usize].iter().map(u8::to_string).collect();
            put!(self.out, "{}:\n\t.byte {}\n", pool_label(self.context.function, index), bytes.join(","));
        }
    }
}
