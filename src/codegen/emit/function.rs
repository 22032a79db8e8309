//! The text of one function, with its jump tables and its constants.

use std::sync::Arc;

use super::debug::{Contribution, Files, Sources};
use super::exceptions::CallSites;
use super::lines::Lines;
use super::operands::{Printer, block_label, named_text, pool_label, table_label};
use super::sections::{Directive, Group};
use super::{put, symbols};
use crate::codegen::context::Context;
use crate::codegen::mir::{Action, BasicBlock, Exit, Function, Variant};
use crate::ir::{Block, GlobalId};
use crate::support::arena::Arena;

#[derive(Default)]
pub(crate) struct Assembly {
    pub(super) text: String,
    /// The blocks whose addresses the text uses, and the labels of those that it defines.
    pub(super) block_addresses: Vec<(GlobalId, Arc<str>)>,
    pub(super) addressed: Vec<String>,
    /// The globals that its table for exceptions reaches through a pointer.
    pub(super) pointers: Vec<GlobalId>,
    pub(super) debug: Option<Contribution>,
}

pub(crate) fn function(context: &Context<'_>, code: &Function, files: &Files) -> Assembly {
    let sources = Sources { module: context.module, files, address_bytes: context.target.layout.pointer_bits(0) / 8 };
    let mut is_written = Arena::filled(false, code.blocks.len());
    code.layout.iter().for_each(|&block| is_written[block] = true);
    let printer = Printer { context, code, pool: Default::default(), block_addresses: Vec::new() };
    let mut writer = Writer { context, code, printer, is_written, call_sites: None, lines: None, out: String::new() };
    let (target, global) = (context.target, &context.module.globals[context.function]);
    let name = symbols::name(global);
    named_text(&mut writer.out, target, "begin_function");
    target.directives.iter().for_each(|directive| put!(writer.out, "\t{directive}\n"));
    symbols::introduce(&mut writer.out, global, "function");
    named_text(&mut writer.out, target, "align_function");
    if let Some(align) = global.align {
        put!(writer.out, "\t.p2align {}\n", align.ilog2());
    }
    put!(writer.out, "{name}:\n{}:\n\t.cfi_startproc\n", symbols::start(context.function));
    writer.call_sites = CallSites::begin(context, &mut writer.out);
    writer.lines = Lines::begin(sources, context.function, &mut writer.out);
    writer.blocks();
    let debug = writer.lines.take().map(|lines| lines.finish(&mut writer.out));
    put!(writer.out, "\t.cfi_endproc\n\t.size {name}, .-{name}\n");
    named_text(&mut writer.out, target, "end_function");
    let pointers = writer.call_sites.take().map_or(Vec::new(), |sites| sites.finish(&mut writer.out));
    writer.tables();
    writer.pool();

    let mut addressed = Vec::new();
    for (name, block) in &code.addressed {
        addressed.push(symbols::block_address(context.function, name));
        put!(writer.out, "\t.set {}, {}\n", addressed[addressed.len() - 1], writer.label(*block));
    }
    Assembly { text: writer.out, block_addresses: writer.printer.block_addresses, addressed, pointers, debug }
}

struct Writer<'a> {
    context: &'a Context<'a>,
    code: &'a Function,
    printer: Printer<'a>,
    is_written: Arena<Block, bool>,
    call_sites: Option<CallSites<'a>>,
    lines: Option<Lines<'a>>,
    out: String,
}

impl Writer<'_> {
    /// A block that has an address but that no jump reaches may have any.
    fn label(&self, block: Block) -> String {
        if self.is_written[block] {
            block_label(self.context.function, block)
        } else {
            symbols::start(self.context.function)
        }
    }

    fn blocks(&mut self) {
        let (context, code) = (self.context, self.code);
        let mut is_named = Arena::filled(false, code.blocks.len());
        for &block in &code.layout {
            let data = &code.blocks[block];
            let jumps = data.exit == Exit::Jump && code.terminator(block).variant != Variant::Silent;
            let taken = data.targets().enumerate().filter(|&(edge, _)| jumps || Some(edge) != data.fall_through());
            taken.for_each(|(_, to)| is_named[to] = true);
        }
        let tables = code.tables.iter().flat_map(|table| &table.1);
        tables.chain(code.addressed.iter().map(|entry| &entry.1)).for_each(|&block| is_named[block] = true);
        for &block in &code.layout {
            let data = &code.blocks[block];
            if data.is_aligned {
                named_text(&mut self.out, context.target, "align_loop");
            }
            if is_named[block] {
                put!(self.out, "{}:\n", block_label(context.function, block));
            }
            self.block(data);
        }
    }

    fn block(&mut self, block: &BasicBlock) {
        let (context, code) = (self.context, self.code);
        // A move has no location. It keeps the line before it, or at the start of a basic block takes the next.
        let is_set_up = block.has_frame.0 == block.has_frame.1;
        let mut ahead = self
            .lines
            .as_ref()
            .filter(|_| is_set_up)
            .and_then(|_| block.insts.iter().find_map(|&id| code.insts[id].source));
        for inst in block.insts.iter().map(|&id| &code.insts[id]) {
            let call = context.call(inst);
            let takes_bytes = || match call.and_then(|call| call.assembly.as_ref()) {
                Some(assembly) => !assembly.fragments.is_empty(),
                None => {
                    !matches!(inst.action, Action::Cfi(_))
                        && inst.variant != Variant::UnwindOnly
                        && inst.template(context.target).is_some()
                }
            };
            if let Some(lines) = self.lines.as_mut().filter(|_| takes_bytes()) {
                match inst.source.or(ahead.take()) {
                    Some(location) => lines.locate(&mut self.out, location),
                    None if call.is_some() => lines.forget(&mut self.out),
                    None => {}
                }
            }
            let mut write = |out: &mut String| self.printer.inst(out, inst, &block.successors);
            match (&mut self.call_sites, call.filter(|call| call.may_unwind && !call.tail)) {
                (Some(sites), Some(call)) => {
                    sites.call(&mut self.out, call.landing.as_deref().map(|it| (block.successors[1].to, it)), write);
                }
                _ => write(&mut self.out),
            }
        }
    }

    fn tables(&mut self) {
        let context = self.context;
        for (jump, entries) in &self.code.tables {
            let table = table_label(context.function, *jump);
            let group = Group::of(context.module, &context.module.globals[context.function]);
            Directive { name: ".rodata", flags: "a", kind: "progbits", group, ..Directive::default() }
                .write(&mut self.out);
            put!(self.out, "\t.p2align 2\n{table}:\n");
            for &block in entries {
                let label = self.label(block);
                put!(self.out, "\t.4byte {label}-{table}\n");
            }
        }
    }

    /// The linker merges equal constants.
    fn pool(&mut self) {
        for (index, bytes) in self.printer.pool.keys().enumerate() {
            let size = bytes.len();
            put!(self.out, "\t.section .rodata.cst{size},\"aM\",%progbits,{size}\n\t.p2align {}\n", size.ilog2());
            let bytes: Vec<String> = bytes.iter().map(u8::to_string).collect();
            put!(self.out, "{}:\n\t.byte {}\n", pool_label(self.context.function, index), bytes.join(","));
        }
    }
}
