//! The text of one function, with its jump tables and its constants.

use std::sync::Arc;

use super::operands::{Printer, block_label, named_text, pool_label, table_label};
use super::sections::{Directive, Group};
use super::{put, symbols};
use crate::codegen::context::Context;
use crate::codegen::mir::{Exit, Function, Variant};
use crate::ir::{Block, GlobalId};
use crate::support::arena::Arena;

#[derive(Default)]
pub(crate) struct Assembly {
    pub(super) text: String,
    /// The blocks whose addresses the text uses, and the labels of those that it defines.
    pub(super) block_addresses: Vec<(GlobalId, Arc<str>)>,
    pub(super) addressed: Vec<String>,
}

pub(crate) fn function(context: &Context<'_>, code: &Function) -> Assembly {
    let mut is_written = Arena::filled(false, code.blocks.len());
    code.layout.iter().for_each(|&block| is_written[block] = true);
    let printer = Printer { context, code, pool: Default::default(), block_addresses: Vec::new() };
    let mut writer = Writer { context, code, printer, is_written, out: String::new() };
    let (target, global) = (context.target, &context.module.globals[context.function]);
    let name = symbols::name(global);
    named_text(&mut writer.out, target, "begin_function");
    symbols::introduce(&mut writer.out, global, "function");
    named_text(&mut writer.out, target, "align_function");
    if let Some(align) = global.align {
        put!(writer.out, "\t.p2align {}\n", align.ilog2());
    }
    put!(writer.out, "{name}:\n{}:\n\t.cfi_startproc\n", symbols::start(context.function));
    writer.blocks();
    put!(writer.out, "\t.cfi_endproc\n\t.size {name}, .-{name}\n");
    named_text(&mut writer.out, target, "end_function");
    writer.tables();
    writer.pool();

    let mut addressed = Vec::new();
    for (name, block) in &code.addressed {
        addressed.push(symbols::block_address(context.function, name));
        put!(writer.out, "\t.set {}, {}\n", addressed[addressed.len() - 1], writer.label(*block));
    }
    Assembly { text: writer.out, block_addresses: writer.printer.block_addresses, addressed }
}

struct Writer<'a> {
    context: &'a Context<'a>,
    code: &'a Function,
    printer: Printer<'a>,
    is_written: Arena<Block, bool>,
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
            for &id in &data.insts {
                self.printer.inst(&mut self.out, &code.insts[id], &data.successors);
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
        for (index, &(bits, size)) in self.printer.pool.keys().enumerate() {
            put!(self.out, "\t.section .rodata.cst{size},\"aM\",%progbits,{size}\n\t.p2align {}\n", size.ilog2());
            let bytes: Vec<String> = bits.to_le_bytes()[..size as usize].iter().map(u8::to_string).collect();
            put!(self.out, "{}:\n\t.byte {}\n", pool_label(self.context.function, index), bytes.join(","));
        }
    }
}
