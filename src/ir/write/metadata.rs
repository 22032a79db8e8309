//! Metadata nodes and their attachments.

use std::fmt;

use super::Writer;
use crate::ir::literal::Quoted;
use crate::ir::{Attachments, Field, Label, MetadataId, MetadataNode, Module};

impl Module {
    /// What a node holds, as its definition has it.
    pub(crate) fn metadata_text(&self, node: &MetadataNode) -> String {
        Writer::new(self).collect(|writer| writer.node_contents(node))
    }
}

impl Writer<'_> {
    pub(super) fn metadata_definitions(&mut self) -> fmt::Result {
        let metadata = &self.module.metadata;
        self.paragraph();
        metadata.definitions.iter().try_for_each(|&id| {
            self.node(id)?;
            self.out.push_str(" = ");
            self.node_contents(&metadata[id])?;
            writeln!(self)
        })
    }

    /// Each after the separator.
    pub(super) fn attachments(&mut self, attachments: &Attachments, separator: &str) -> fmt::Result {
        attachments.iter().try_for_each(|attachment| {
            write!(self, "{separator}!{} ", attachment.kind)?;
            self.node(attachment.node)
        })
    }

    pub(super) fn node(&mut self, id: MetadataId) -> fmt::Result {
        let node = &self.module.metadata[id];
        match &node.label {
            Label::InPlace => self.node_contents(node),
            Label::Number(number) => write!(self, "!{number}"),
            Label::Name(name) => write!(self, "!{name}"),
        }
    }

    fn node_contents(&mut self, node: &MetadataNode) -> fmt::Result {
        self.out.push_str(if node.is_distinct { "distinct !" } else { "!" });
        let (kind, [open, close]) = node.kind.as_deref().map_or(("", ['{', '}']), |kind| (kind, ['(', ')']));
        write!(self, "{kind}{open}")?;
        self.separated(&node.fields, |writer, (name, field)| {
            name.iter().try_for_each(|name| write!(writer, "{name}: "))?;
            writer.field(field)
        })?;
        write!(self, "{close}")
    }

    fn field(&mut self, field: &Field) -> fmt::Result {
        match field {
            Field::Null => write!(self, "null"),
            Field::Node(id) => self.node(*id),
            Field::String(bytes) => write!(self, "!{}", Quoted(bytes)),
            Field::Text(bytes) => write!(self, "{}", Quoted(bytes)),
            Field::Value(value) => self.typed_constant(&value.0, &value.1),
            Field::Number(number) => write!(self, "{number}"),
            Field::Word(word) => write!(self, "{word}"),
            Field::List(fields) => {
                self.out.push('{');
                self.separated(fields, Self::field)?;
                write!(self, "}}")
            }
        }
    }
}
