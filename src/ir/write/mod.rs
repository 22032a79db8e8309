//! The writer: a [`Module`] in, text that LLVM 22 reads out. It also shows legalized bodies, in a like notation.

mod constants;
mod instructions;
mod metadata;
mod names;
#[cfg(test)]
mod tests;

use std::fmt::{self, Display, Formatter, Write};

use self::names::Names;
use super::keywords::{LINKAGES, TLS_MODELS, VISIBILITIES, spelling};
use super::literal::{Identifier, Quoted};
use super::{Attribute, Attributes, Block, Body, Function, Global, GlobalId, GlobalKind, Linkage, Module, Type, Value};
use crate::support::arena::{Arena, Map, OrderedMap, Set};

struct Writer<'a> {
    module: &'a Module,
    out: String,
    /// The intrinsics that operations were spelled as, each with a declaration.
    intrinsics: OrderedMap<String, String>,
    /// For a function with blocks whose address is taken: how the block with each name is written.
    labels: Map<GlobalId, Map<&'a str, String>>,
}

impl Display for Module {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&Writer::new(self).collect(Writer::module))
    }
}

impl Module {
    /// The parameters and blocks of a body, which may be a legalized one.
    pub(crate) fn body_text(&self, body: &Body) -> String {
        let names = Names::new(body);
        Writer::new(self).collect(|writer| {
            writer.out.push('(');
            writer.separated(&body.params, |writer, &param| writer.operand(&names, param))?;
            writer.out.push(')');
            writer.blocks(&names)
        })
    }

    /// How [`body_text`](Self::body_text) writes each parameter, result and constant, and each block.
    pub(crate) fn labels(&self, body: &Body) -> (Arena<Value, String>, Arena<Block, String>) {
        let names = Names::new(body);
        let label = |value| match body.as_constant(value) {
            Some(constant) => self.constant_text(body.ty(value), constant),
            None => format!("%{}", names.values[value]),
        };
        (body.values.keys().map(label).collect(), names.blocks.values().map(ToString::to_string).collect())
    }

    /// An instruction, or how an operand is written, for a message. It takes time in the size of the body.
    pub(crate) fn value_text(&self, body: &Body, value: Value) -> String {
        let names = Names::new(body);
        Writer::new(self).collect(|writer| match body.as_inst(value) {
            Some(_) => writer.instruction(&names, value),
            None => writer.operand(&names, value),
        })
    }
}

/// Each attribute after a space.
impl Display for Attributes {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|attribute| match attribute {
            Attribute::Plain(name, rest) => write!(out, " {name}{rest}"),
            Attribute::Typed(name, ty) => write!(out, " {name}({ty})"),
            Attribute::Align(bytes) => write!(out, " align {bytes}"),
            Attribute::Group(group) => write!(out, " #{group}"),
        })
    }
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module) -> Self {
        Self { module, out: String::new(), intrinsics: OrderedMap::default(), labels: Map::default() }
    }

    fn collect(mut self, write: impl FnOnce(&mut Self) -> fmt::Result) -> String {
        write(&mut self).expect("writing to a string cannot fail");
        self.out
    }

    fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) -> fmt::Result {
        self.out.write_fmt(arguments)
    }

    fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        items.into_iter().enumerate().try_for_each(|(index, item)| {
            self.out.push_str(if index == 0 { "" } else { ", " });
            write(self, item)
        })
    }

    /// Writes a space and the word, if there is one.
    fn keyword<'w>(&mut self, word: impl Into<Option<&'w str>>) {
        if let Some(word) = word.into() {
            self.out.push(' ');
            self.out.push_str(word);
        }
    }

    /// Leaves an empty line after what has been written.
    fn paragraph(&mut self) {
        if !self.out.is_empty() && !self.out.ends_with("\n\n") {
            self.out.push('\n');
        }
    }

    fn lines(&mut self, lines: impl IntoIterator<Item = impl Display>) -> fmt::Result {
        self.paragraph();
        lines.into_iter().try_for_each(|line| writeln!(self, "{line}"))
    }

    fn module(&mut self) -> fmt::Result {
        let module = self.module;
        let header = [
            ("source_filename =", module.source_filename.as_deref()),
            ("target datalayout =", module.layout_text.as_deref().map(str::as_bytes)),
            ("target triple =", module.triple.as_deref().map(str::as_bytes)),
        ];
        self.lines(header.iter().filter_map(|(key, text)| Some(format!("{key} {}", Quoted((*text)?)))))?;
        self.lines(module.asm.iter().map(|line| format!("module asm {}", Quoted(line))))?;
        self.lines(module.named_types.iter().map(|ty| match ty.as_struct() {
            Some(body) => format!("{ty} = type {body}"),
            None => format!("{ty} = type opaque"),
        }))?;
        self.lines(
            module.comdats.iter().map(|(name, kind)| format!("${} = comdat {kind}", Identifier(name.as_bytes()))),
        )?;
        self.globals()?;
        self.lines(
            module.attribute_groups.iter().map(|(number, group)| format!("attributes #{number} = {{{group} }}")),
        )?;
        self.metadata_definitions()?;
        self.lines(&module.summary)?;
        if self.out.ends_with("\n\n") {
            self.out.pop();
        }
        Ok(())
    }

    /// They keep their order, which also keeps the numbered ones rising.
    fn globals(&mut self) -> fmt::Result {
        let written = self.module.globals.values().filter(|global| !global.details.is_implicit);
        self.paragraph();
        for global in written.clone() {
            match global.as_function() {
                Some(function) => self.function(global, function)?,
                None => self.variable_or_alias(global)?,
            }
        }
        let declared: Set<_> = written.map(|global| global.name.as_slice()).collect();
        let intrinsics = std::mem::take(&mut self.intrinsics);
        self.lines(intrinsics.iter().filter(|(name, _)| !declared.contains(name.as_bytes())).map(|entry| entry.1))
    }

    fn global_name(&mut self, global: &Global) -> fmt::Result {
        if global.is_numbered {
            write!(self, "@{}", global.display_name())
        } else {
            write!(self, "@{}", Identifier(&global.name))
        }
    }

    fn linkage(&mut self, global: &Global) {
        let is_declaration = matches!(global.kind, GlobalKind::Variable { initializer: None, .. });
        self.keyword(
            spelling(LINKAGES, global.linkage).filter(|_| is_declaration || global.linkage != Linkage::External),
        );
        self.keyword(global.dso_local.then_some("dso_local"));
        self.keyword(spelling(VISIBILITIES, global.visibility));
        self.keyword(global.details.dll_storage);
    }

    fn unnamed_addr(&mut self, global: &Global) {
        let local = global.details.local_unnamed_addr.then_some("local_unnamed_addr");
        self.keyword(global.unnamed_addr.then_some("unnamed_addr").or(local));
    }

    /// Writes the address space of a function or a callee, unless it goes without saying.
    fn code_address_space(&mut self, space: u32) -> fmt::Result {
        if space == 0 && self.module.layout.program_space == 0 { Ok(()) } else { write!(self, " addrspace({space})") }
    }

    fn variable_or_alias(&mut self, global: &Global) -> fmt::Result {
        self.global_name(global)?;
        self.out.push_str(" =");
        self.linkage(global);
        self.keyword(global.thread_local.map(|_| "thread_local"));
        if let Some(model) = global.thread_local.and_then(|model| spelling(TLS_MODELS, model)) {
            write!(self, "({model})")?;
        }
        self.unnamed_addr(global);
        match &global.kind {
            GlobalKind::Variable { ty, is_constant, initializer } => {
                if global.address_space != 0 {
                    write!(self, " addrspace({})", global.address_space)?;
                }
                self.keyword(global.details.externally_initialized.then_some("externally_initialized"));
                self.out.push_str(if *is_constant { " constant " } else { " global " });
                match initializer {
                    Some(initializer) => self.typed_constant(ty, initializer)?,
                    None => write!(self, "{ty}")?,
                }
            }
            GlobalKind::Alias { ty, target } | GlobalKind::IFunc { ty, resolver: target } => {
                let keyword = if matches!(global.kind, GlobalKind::Alias { .. }) { "alias" } else { "ifunc" };
                write!(self, " {keyword} {ty}, ")?;
                self.typed_constant(&Type::Ptr(global.address_space), target)?;
            }
            GlobalKind::Function(_) => unreachable!("functions are written apart"),
        }
        self.properties(global, ",")?;
        self.attachments(&global.details.metadata, ", ")?;
        writeln!(self, "{}", global.details.attributes)
    }

    /// A function must have them in this order, with `gc` last.
    fn properties(&mut self, global: &Global, separator: &str) -> fmt::Result {
        let (last, first): (Vec<_>, _) = global.details.properties.iter().partition(|text| text.starts_with("gc"));
        if let Some(section) = &global.section {
            write!(self, "{separator} section {}", Quoted(section))?;
        }
        first.iter().try_for_each(|text| write!(self, "{separator} {text}"))?;
        match &global.comdat {
            Some(name) if name.as_bytes() == global.name && !global.is_numbered => write!(self, "{separator} comdat")?,
            Some(name) => write!(self, "{separator} comdat(${})", Identifier(name.as_bytes()))?,
            None => {}
        }
        if let Some(bytes) = global.align {
            write!(self, "{separator} align {bytes}")?;
        }
        last.iter().try_for_each(|text| write!(self, "{separator} {text}"))
    }

    fn function(&mut self, global: &Global, function: &Function) -> fmt::Result {
        let names = function.body.as_ref().map(Names::new);
        self.paragraph();
        self.out.push_str(if names.is_some() { "define" } else { "declare" });
        if names.is_none() {
            self.attachments(&global.details.metadata, " ")?;
        }
        self.linkage(global);
        self.keyword(function.convention.as_deref());
        write!(self, "{} {} ", function.result_attributes, function.signature.result)?;
        self.global_name(global)?;
        self.parameters(function, names.as_ref())?;
        self.unnamed_addr(global);
        self.code_address_space(global.address_space)?;
        write!(self, "{}", function.attributes)?;
        self.properties(global, "")?;
        for (keyword, ty, constant) in &global.details.operands {
            write!(self, " {keyword} ")?;
            self.typed_constant(ty, constant)?;
        }
        match &names {
            Some(names) => {
                self.attachments(&global.details.metadata, " ")?;
                self.blocks(names)?;
            }
            None => self.out.push('\n'),
        }
        self.paragraph();
        Ok(())
    }

    fn parameters(&mut self, function: &Function, names: Option<&Names<'_>>) -> fmt::Result {
        let params = &function.signature.params;
        self.out.push('(');
        self.separated(params.iter().enumerate(), |writer, (index, ty)| {
            write!(writer, "{ty}")?;
            function.param_attributes.get(index).map_or(Ok(()), |attributes| write!(writer, "{attributes}"))?;
            names.map_or(Ok(()), |names| write!(writer, " %{}", names.values[names.body.params[index]]))
        })?;
        write!(self, "{})", function.signature.ellipsis())
    }

    fn blocks(&mut self, names: &Names<'_>) -> fmt::Result {
        self.out.push_str(" {\n");
        for (block, data) in names.body.blocks.iter() {
            if block != names.body.entry() {
                writeln!(self, "\n{}:", names.blocks[block])?;
            } else if !names.blocks[block].is_number() {
                writeln!(self, "{}:", names.blocks[block])?;
            }
            for &value in &data.insts {
                self.out.push_str("  ");
                self.instruction(names, value)?;
                self.out.push('\n');
            }
        }
        self.out.push_str("}\n");
        Ok(())
    }
}
