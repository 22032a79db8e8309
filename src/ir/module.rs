//! A module: its globals, and the text that glair keeps only to write it back.

use super::{Attachments, Body, Constant, DataLayout, FunctionType, Metadata, Type};
use crate::support::arena::{Arena, OrderedMap, key};

key!(pub(crate) GlobalId);

/// A translation unit of LLVM IR.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub(crate) source_filename: Option<Vec<u8>>,
    pub(crate) triple: Option<String>,
    /// As written. `layout` is what it means.
    pub(crate) layout_text: Option<String>,
    pub(crate) layout: DataLayout,
    /// The lines of `module asm`.
    pub(crate) asm: Vec<Vec<u8>>,
    pub(crate) named_types: Vec<Type>,
    /// Each comdat's name, and its selection kind, such as `any`.
    pub(crate) comdats: OrderedMap<String, String>,
    pub(crate) globals: Arena<GlobalId, Global>,
    pub(crate) attribute_groups: OrderedMap<u32, Attributes>,
    pub(crate) metadata: Metadata,
    /// The entries of a ThinLTO summary, as written.
    pub(crate) summary: Vec<Box<str>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Global {
    /// Without the `@`, quotes or escapes. A numbered global has its number here.
    pub name: Vec<u8>,
    pub is_numbered: bool,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub dso_local: bool,
    pub thread_local: Option<TlsModel>,
    /// `unnamed_addr`: the address means nothing, so equal contents may share one.
    pub unnamed_addr: bool,
    pub address_space: u32,
    pub section: Option<Vec<u8>>,
    pub align: Option<u64>,
    pub comdat: Option<String>,
    pub kind: GlobalKind,
    pub details: Details,
}

/// What few globals have. It is kept as it was written.
#[derive(Clone, Debug, Default)]
pub(crate) struct Details {
    /// An intrinsic that is called and never declared. Its name may lack types, so several can share one.
    pub is_implicit: bool,
    pub dll_storage: Option<&'static str>,
    pub local_unnamed_addr: bool,
    pub externally_initialized: bool,
    /// Such as `partition "a"`, `code_model "large"` and `gc "shadow-stack"`, as written.
    pub properties: Vec<Box<str>>,
    /// A function's `prefix`, `prologue` and `personality`, each with its keyword.
    pub operands: Vec<(&'static str, Type, Constant)>,
    pub metadata: Attachments,
    /// A variable's attributes.
    pub attributes: Attributes,
}

#[derive(Clone, Debug)]
pub(crate) enum GlobalKind {
    Variable { ty: Type, is_constant: bool, initializer: Option<Constant> },
    Function(Box<Function>),
    Alias { ty: Type, target: Constant },
    IFunc { ty: Type, resolver: Constant },
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub signature: FunctionType,
    /// The calling convention's keyword, such as `fastcc`, unless it is C's.
    pub convention: Option<Box<str>>,
    pub result_attributes: Attributes,
    pub param_attributes: Vec<Attributes>,
    pub attributes: Attributes,
    /// A declaration has none.
    pub body: Option<Body>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Linkage {
    #[default]
    External,
    Private,
    Internal,
    AvailableExternally,
    LinkOnce,
    LinkOnceOdr,
    Weak,
    WeakOdr,
    Common,
    Appending,
    ExternWeak,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Visibility {
    #[default]
    Default,
    Hidden,
    Protected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TlsModel {
    GeneralDynamic,
    LocalDynamic,
    InitialExec,
    LocalExec,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Attributes(pub Vec<Attribute>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Attribute {
    /// Such as `noundef`, `range(i8 0, 2)` or `"frame-pointer"="all"`: a name, and the rest as written.
    /// The name of a string attribute keeps its quotes.
    Plain(Box<str>, Box<str>),
    /// Such as `byval(%struct.S)`.
    Typed(Box<str>, Type),
    Align(u64),
    /// `#0`. A group that the module never defines is empty.
    Group(u32),
}

impl Attributes {
    /// What follows the attribute of this name, which is empty for a bare keyword. It does not look into groups.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find_map(|attribute| match attribute {
            Attribute::Plain(key, rest) if **key == *name => Some(&**rest),
            _ => None,
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn type_of(&self, name: &str) -> Option<&Type> {
        self.0.iter().find_map(|attribute| match attribute {
            Attribute::Typed(key, ty) if **key == *name => Some(ty),
            _ => None,
        })
    }

    pub fn align(&self) -> Option<u64> {
        self.0.iter().find_map(|attribute| match attribute {
            Attribute::Align(bytes) => Some(*bytes),
            _ => None,
        })
    }
}

impl Function {
    /// A function with C's convention, no attributes and no body.
    pub fn declaration(signature: FunctionType) -> Self {
        Self {
            param_attributes: vec![Attributes::default(); signature.params.len()],
            signature,
            convention: None,
            result_attributes: Attributes::default(),
            attributes: Attributes::default(),
            body: None,
        }
    }
}

impl Global {
    /// A global with external linkage, and the default for all else.
    pub fn new(name: impl Into<Vec<u8>>, kind: GlobalKind) -> Self {
        Self {
            name: name.into(),
            is_numbered: false,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            thread_local: None,
            unnamed_addr: false,
            address_space: 0,
            section: None,
            align: None,
            comdat: None,
            kind,
            details: Details::default(),
        }
    }

    pub fn as_function(&self) -> Option<&Function> {
        match &self.kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }

    pub fn is_private(&self) -> bool {
        matches!(self.linkage, Linkage::Private | Linkage::Internal)
    }

    /// Whether it is at a distance from the code that the linker knows. A weak symbol that nothing defines is null.
    pub fn is_near(&self) -> bool {
        let is_local = self.dso_local || self.is_private() || self.visibility != Visibility::Default;
        is_local && self.linkage != Linkage::ExternWeak && self.thread_local.is_none()
    }

    /// The name for messages and statistics.
    pub fn display_name(&self) -> String {
        String::from_utf8_lossy(&self.name).into_owned()
    }
}

impl Module {
    /// Looks up a function attribute among `attributes` and in the groups that they name.
    pub(crate) fn attribute<'a>(&'a self, attributes: &'a Attributes, name: &str) -> Option<&'a str> {
        attributes.get(name).or_else(|| {
            attributes.0.iter().find_map(|attribute| match attribute {
                Attribute::Group(group) => self.attribute_groups.get(group)?.get(name),
                _ => None,
            })
        })
    }

    /// The name and the value of each attribute in a list and in the groups that it names, without quotes or brackets.
    pub(crate) fn pairs<'a>(&'a self, attributes: &'a Attributes) -> impl Iterator<Item = (&'a str, &'a str)> {
        let flat = attributes.0.iter().flat_map(|attribute| match attribute {
            Attribute::Group(group) => self.attribute_groups.get(group).map_or(&[][..], |group| &group.0),
            _ => std::slice::from_ref(attribute),
        });
        flat.filter_map(|attribute| {
            let Attribute::Plain(name, rest) = attribute else { return None };
            let value = rest.strip_prefix('=').map_or(rest.trim_matches(['(', ')', ' ']), |it| it.trim_matches('"'));
            Some((name.trim_matches('"'), value))
        })
    }

    /// The functions that have a body, in the module's order.
    pub(crate) fn definitions(&self) -> impl Iterator<Item = (GlobalId, &Function, &Body)> {
        self.globals.iter().filter_map(|(id, global)| {
            let function = global.as_function()?;
            Some((id, function, function.body.as_ref()?))
        })
    }
}
