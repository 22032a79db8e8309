//! The section of each function and variable. All that share a name agree on its flags and its type.

use super::{data, put, symbols};
use crate::ir::{Constant, Global, GlobalId, GlobalKind, Linkage, Module};
use crate::support::arena::{Key, Map, Set};
use crate::support::diagnostic::{Error, Result};

bitflags::bitflags! {
    /// ELF's section flags, in the order of [`LETTERS`].
    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Flags: u8 {
        const ALLOC = 1;
        const WRITE = 2;
        const EXECUTE = 4;
        const TLS = 8;
        const RETAIN = 16;
        const EXCLUDE = 32;
    }
}
const LETTERS: &str = "awxTRe";

/// A section whose name implies its flags and its type, as do those of the sections `NAME.*`.
#[derive(Clone, Copy)]
struct Standard {
    name: &'static str,
    flags: Flags,
    kind: &'static str,
    /// The attribute with which `#pragma clang section` sends its contents elsewhere.
    pragma: &'static str,
}

const fn standard(name: &'static str, flags: Flags, kind: &'static str, pragma: &'static str) -> Standard {
    Standard { name, flags: flags.union(Flags::ALLOC), kind, pragma }
}

const TEXT: Standard = standard(".text", Flags::EXECUTE, "progbits", "implicit-section-name");
const RODATA: Standard = standard(".rodata", Flags::empty(), "progbits", "rodata-section");
const RELRO: Standard = standard(".data.rel.ro", Flags::WRITE, "progbits", "relro-section");
const DATA: Standard = standard(".data", Flags::WRITE, "progbits", "data-section");
const BSS: Standard = standard(".bss", Flags::WRITE, "nobits", "bss-section");
const TDATA: Standard = standard(".tdata", Flags::WRITE.union(Flags::TLS), "progbits", "");
const TBSS: Standard = standard(".tbss", Flags::WRITE.union(Flags::TLS), "nobits", "");
const STANDARD: [Standard; 13] = [
    TEXT,
    RODATA,
    DATA,
    BSS,
    TDATA,
    TBSS,
    Standard { name: ".init", ..TEXT },
    Standard { name: ".fini", ..TEXT },
    Standard { name: ".sdata", ..DATA },
    Standard { name: ".sbss", ..BSS },
    Standard { name: ".init_array", kind: "init_array", ..DATA },
    Standard { name: ".fini_array", kind: "fini_array", ..DATA },
    Standard { name: ".preinit_array", kind: "preinit_array", ..DATA },
];

fn implied(name: &str) -> Option<Standard> {
    let fits = |standard: &Standard| match name.strip_prefix(standard.name) {
        // Only `.init` and `.fini` themselves are code: kernels keep data in `.init.data`.
        Some(rest) if matches!(standard.name, ".init" | ".fini") => rest.is_empty(),
        Some(rest) => rest.is_empty() || rest.starts_with('.'),
        None => false,
    };
    STANDARD.into_iter().find(fits)
}

/// Where a global goes if nothing says otherwise. Nothing for one that takes no space in this object.
fn default_section(global: &Global) -> Option<Standard> {
    let (is_constant, value) = match &global.kind {
        _ if matches!(global.linkage, Linkage::AvailableExternally | Linkage::Appending) => return None,
        GlobalKind::Function(function) => return function.body.as_ref().map(|_| TEXT),
        GlobalKind::Variable { is_constant, initializer: Some(value), .. } => (*is_constant, value),
        _ => return None,
    };
    let is_blank = || data::all_scalars(value, data::is_zero);
    Some(match (global.thread_local, is_constant) {
        (Some(_), _) if is_blank() => TBSS,
        (Some(_), _) => TDATA,
        (None, true) if data::all_scalars(value, data::is_number) => RODATA,
        (None, true) => RELRO,
        (None, false) if is_blank() => BSS,
        (None, false) => DATA,
    })
}

/// The globals in `@llvm.used`, which the linker has to keep too.
fn retained(module: &Module) -> Set<GlobalId> {
    let list = module.globals.values().find(|global| global.name == b"llvm.used").map(|global| &global.kind);
    let Some(GlobalKind::Variable { initializer: Some(Constant::Aggregate(members)), .. }) = list else {
        return Set::default();
    };
    members.iter().filter_map(|member| data::object(module, member)).collect()
}

pub(super) struct Sections<'a> {
    module: &'a Module,
    names: Map<GlobalId, String>,
    /// What the members of each section need together.
    shapes: Map<String, (Flags, &'static str)>,
}

impl<'a> Sections<'a> {
    pub fn new(module: &'a Module) -> Result<Self> {
        let (retained, mut sections) =
            (retained(module), Self { module, names: Map::default(), shapes: Map::default() });
        for (id, global) in module.globals.iter() {
            let Some(default) = default_section(global) else { continue };
            let attributes = global.as_function().map_or(&global.details.attributes, |function| &function.attributes);
            let pragma = module.pairs(attributes).find(|pair| pair.0 == default.pragma).map(|pair| pair.1);
            let name = match (&global.section, pragma) {
                (Some(name), _) => String::from_utf8(name.clone())
                    .map_err(|_| Error::new(format!("the section of @{} is not UTF-8", global.display_name())))?,
                (None, Some(name)) => name.into(),
                _ if global.comdat.is_some() || retained.contains(&id) || global.details.metadata.has("associated") => {
                    format!("{}.{}", default.name, global.display_name())
                }
                _ => default.name.into(),
            };
            let implied = implied(&name);
            let is_blank = || match &global.kind {
                GlobalKind::Variable { initializer: Some(value), .. } => data::all_scalars(value, data::is_zero),
                _ => false,
            };
            let kind = match implied.map(|implied| implied.kind) {
                Some("nobits") if !is_blank() => "progbits",
                Some(kind) => kind,
                None if name.starts_with(".note") => "note",
                None if global.section.is_none() => default.kind,
                None => "progbits",
            };
            let mut flags = default.flags | implied.map_or(Flags::empty(), |implied| implied.flags);
            flags.set(Flags::RETAIN, retained.contains(&id));
            if global.details.metadata.has("exclude") {
                flags = Flags::EXCLUDE;
            }
            let shape = sections.shapes.entry(name.clone()).or_insert((flags, kind));
            *shape = (shape.0 | flags, if shape.1 == kind { kind } else { "progbits" });
            sections.names.insert(id, name);
        }
        for (id, global) in module.globals.iter() {
            if let Some(name) = sections.names.get(&id)
                && sections.shapes[name].0.contains(Flags::TLS) != global.thread_local.is_some()
            {
                let global = global.display_name();
                return Err(Error::new(format!("@{global} is not thread-local, but its section `{name}` is")));
            }
        }
        Ok(sections)
    }

    /// Switches to the section of a function or a variable that is defined here.
    pub fn enter(&self, out: &mut String, id: GlobalId) {
        let (module, global, name) = (self.module, &self.module.globals[id], &self.names[&id]);
        let (flags, kind) = self.shapes[name];
        let link = module.attached(&global.details.metadata, "associated").map(|node| {
            let other = node.operand(0).and_then(|field| field.global());
            other.map_or("0".into(), |other| symbols::name(&module.globals[other]))
        });
        // An assembler knows what the standard names imply, and takes other flags only for a section that is kept
        // apart.
        let is_unusual = implied(name).is_some_and(|implied| (implied.flags, implied.kind) != (flags, kind));
        let unique = match link {
            Some(_) => Some(id.index() + 1),
            None => (is_unusual || name.starts_with(".rodata.cst")).then_some(0),
        };
        let letters = LETTERS.chars().enumerate().filter(|(bit, _)| flags.bits() >> bit & 1 == 1);
        let flags = &letters.map(|(_, letter)| letter).collect::<String>();
        Directive { name, flags, kind, link: link.as_deref(), group: Group::of(module, global), unique }.write(out);
    }
}

/// Sections that the linker keeps or drops together.
#[derive(Clone, Copy)]
pub(super) struct Group<'a> {
    pub name: &'a str,
    /// Of the groups with this name in all objects, the linker keeps one.
    pub is_comdat: bool,
}

impl<'a> Group<'a> {
    pub fn of(module: &Module, global: &'a Global) -> Option<Self> {
        let name = global.comdat.as_ref()?;
        Some(Self { name, is_comdat: module.comdats.get(name).is_none_or(|kind| kind != "nodeduplicate") })
    }
}

#[derive(Default)]
pub(super) struct Directive<'a> {
    pub name: &'a str,
    pub flags: &'a str,
    pub kind: &'a str,
    /// The symbol with whose section this one is kept or dropped.
    pub link: Option<&'a str>,
    pub group: Option<Group<'a>>,
    pub unique: Option<usize>,
}

impl Directive<'_> {
    pub fn write(&self, out: &mut String) {
        let Self { name, flags, kind, link, group, unique } = self;
        if *name == ".text" && group.is_none() && unique.is_none() {
            return out.push_str("\t.text\n");
        }
        let name = name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        let (linked, grouped) = (link.map_or("", |_| "o"), group.map_or("", |_| "G"));
        put!(out, "\t.section \"{name}\",\"{flags}{linked}{grouped}\",%{kind}");
        if let Some(link) = link {
            put!(out, ",{link}");
        }
        if let Some(Group { name, is_comdat }) = group {
            put!(out, ",{}{}", symbols::quoted((*name).into()), if *is_comdat { ",comdat" } else { "" });
        }
        if let Some(unique) = unique {
            put!(out, ",unique,{unique}");
        }
        out.push('\n');
    }
}
