//! Metadata: a module's nodes, and their attachments to instructions and globals.
//!
//! Every node has one form, a list of fields that may have names, whether it is a tuple or a record of debug
//! information. The reader parses each once, and no later stage looks at its text.

use std::borrow::Cow;
use std::ops::Index;
use std::sync::Arc;

use super::{Constant, GlobalId, Module, Type};
use crate::support::arena::{Arena, OrderedMap, key};

key!(pub(crate) MetadataId);

#[derive(Clone, Debug, Default)]
pub(crate) struct Metadata {
    pub nodes: Arena<MetadataId, MetadataNode>,
    /// The lists such as `llvm.module.flags`, by their names without the `!`.
    pub named: OrderedMap<Arc<str>, MetadataId>,
    /// The nodes that have a name or a number, in the order of their definitions.
    pub definitions: Vec<MetadataId>,
}

/// A tuple such as `!{i32 0, !1}`, or a record such as `!DILocation(line: 3, scope: !7)`.
#[derive(Clone, Debug, Default)]
pub(crate) struct MetadataNode {
    pub label: Label,
    pub is_distinct: bool,
    /// Such as `DILocation`. A tuple has none.
    pub kind: Option<Arc<str>>,
    /// Those of a tuple and of a `DIExpression` have no names.
    pub fields: Vec<(Option<Arc<str>>, Field)>,
}

/// How the text refers to a node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Label {
    /// It is written out at its one use.
    #[default]
    InPlace,
    Number(u32),
    Name(Arc<str>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    Null,
    Node(MetadataId),
    /// `!"text"`.
    String(Box<[u8]>),
    /// `"text"`, as in `name: "main"`.
    Text(Box<[u8]>),
    /// Such as `i32 7` or `ptr @name`.
    Value(Box<(Type, Constant)>),
    /// A number without a type, as in `line: 3`.
    Number(i64),
    /// Such as `true`, `DW_TAG_member` or `DIFlagA | DIFlagB`; or the digits of a number that is too large for `Number`.
    Word(Arc<str>),
    /// `{...}`, in a `GenericDINode`.
    List(Box<[Field]>),
}

impl Index<MetadataId> for Metadata {
    type Output = MetadataNode;

    fn index(&self, id: MetadataId) -> &MetadataNode {
        &self.nodes[id]
    }
}

impl Metadata {
    /// The members of a named list. One that the module lacks is empty.
    pub fn list(&self, name: &str) -> impl Iterator<Item = &MetadataNode> {
        let members = self.named.get(name).into_iter().flat_map(|&list| self[list].operands());
        members.filter_map(|member| Some(&self[member.node()?]))
    }

    /// Whether two nodes are one, or are two spellings of one.
    pub fn is_same(&self, a: MetadataId, b: MetadataId) -> bool {
        let (x, y) = (&self[a], &self[b]);
        a == b || !x.is_distinct && !y.is_distinct && x.kind == y.kind && x.fields == y.fields
    }
}

impl MetadataNode {
    /// The fields in order, without their names.
    pub fn operands(&self) -> impl ExactSizeIterator<Item = &Field> + Clone {
        self.fields.iter().map(|(_, field)| field)
    }

    pub fn operand(&self, index: usize) -> Option<&Field> {
        self.fields.get(index).map(|(_, field)| field)
    }

    /// The field of a record that has this name, such as `line`.
    pub fn get(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|(own, _)| own.as_deref() == Some(name)).map(|(_, field)| field)
    }
}

impl Field {
    pub fn node(&self) -> Option<MetadataId> {
        if let Self::Node(id) = self { Some(*id) } else { None }
    }

    pub fn string(&self) -> Option<Cow<'_, str>> {
        if let Self::String(bytes) | Self::Text(bytes) = self { Some(String::from_utf8_lossy(bytes)) } else { None }
    }

    pub fn constant(&self) -> Option<&Constant> {
        if let Self::Value(value) = self { Some(&value.1) } else { None }
    }

    /// The number of `3`, or the bits of `i32 3`.
    pub fn unsigned(&self) -> Option<u128> {
        match self {
            Self::Number(number) => u128::try_from(*number).ok(),
            Self::Word(digits) => digits.parse().ok(),
            Self::Value(value) => match **value {
                (Type::Int(_), Constant::Bits(bits)) => Some(bits),
                _ => None,
            },
            _ => None,
        }
    }

    /// Likewise, with the top bit of a type as its sign. `i1 true` is 1.
    pub fn signed(&self) -> Option<i128> {
        match self {
            Self::Number(number) => Some((*number).into()),
            Self::Value(value) => {
                let unused = if let Type::Int(width @ 2..=128) = value.0 { 128 - width } else { 0 };
                Some((self.unsigned()? << unused) as i128 >> unused)
            }
            _ => self.unsigned()?.try_into().ok(),
        }
    }

    pub fn global(&self) -> Option<GlobalId> {
        if let Constant::Global(id) = self.constant()? { Some(*id) } else { None }
    }
}

/// Such as `!dbg !9`.
#[derive(Clone, Debug)]
pub(crate) struct Attachment {
    /// Without the `!`.
    pub kind: Cow<'static, str>,
    pub node: MetadataId,
}

/// What is attached to an instruction or a global, in the order in which it was written.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attachments(Box<[Attachment]>);

impl Attachments {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Attachment> {
        self.0.iter()
    }

    pub fn get(&self, kind: &str) -> Option<MetadataId> {
        self.iter().find(|attachment| attachment.kind == kind).map(|attachment| attachment.node)
    }

    pub fn has(&self, kind: &str) -> bool {
        self.get(kind).is_some()
    }

    pub fn filtered(&self, keep: impl Fn(&Attachment) -> bool) -> Self {
        self.iter().filter(|attachment| keep(attachment)).cloned().collect()
    }

    /// The source location alone, for an instruction that takes this one's place.
    pub fn location(&self) -> Self {
        self.filtered(|attachment| attachment.kind == "dbg")
    }
}

impl FromIterator<Attachment> for Attachments {
    fn from_iter<I: IntoIterator<Item = Attachment>>(attachments: I) -> Self {
        Self(attachments.into_iter().collect())
    }
}

impl Module {
    /// The node that is attached with this kind, such as `range`.
    pub(crate) fn attached(&self, attachments: &Attachments, kind: &str) -> Option<&MetadataNode> {
        attachments.get(kind).map(|id| &self.metadata[id])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Source;

    const TEXT: &str = r#"@g = global i32 0, !associated !{ptr @g}

define void @f() !dbg !1 {
  ret void, !dbg !0, !odd !{!"a\0A", null, <2 x i8> <i8 1, i8 -2>, { i1 } { i1 true }}
}

!all = !{!0, !1, !DIExpression(DW_OP_plus_uconst, 18446744073709551615)}
!0 = !DILocation(line: 3, column: 14, scope: !1)
!1 = distinct !DISubprogram(name: "f\22", file: !2, flags: DIFlagA | DIFlagB, thisAdjustment: -8, unit: null)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = !GenericDINode(tag: 3, operands: {!"x", !2, null})
!4 = !DITemplateValueParameter(value: i32 7, defaulted: true)
"#;

    #[test]
    fn nodes_are_written_as_they_were_read() {
        assert_eq!(Module::parse(&Source::new("a.ll", TEXT)).unwrap().to_string(), TEXT);
    }

    #[test]
    fn a_location_leads_to_its_file() {
        let module = Module::parse(&Source::new("a.ll", TEXT)).unwrap();
        let (_, _, body) = module.definitions().next().unwrap();
        let location = module.attached(&body.inst(body.terminator(body.entry())).metadata, "dbg").unwrap();
        let follow = |node: &MetadataNode, name| &module.metadata[node.get(name).unwrap().node().unwrap()];
        assert_eq!(location.get("column").unwrap().unsigned(), Some(14));
        let scope = follow(location, "scope");
        assert_eq!((scope.kind.as_deref(), scope.is_distinct), (Some("DISubprogram"), true));
        assert_eq!(follow(scope, "file").get("filename").unwrap().string().unwrap(), "a.c");
        let expression = module.metadata.list("all").last().unwrap();
        assert_eq!(expression.operand(1).unwrap().unsigned(), Some(u64::MAX.into()));
    }
}
