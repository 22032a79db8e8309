//! Debug information for a module: one DWARF 4 unit with its files, its functions and what is inlined into them.
//!
//! The assembler builds the line table from `.loc` directives. There are no types and no variables.

use super::{put, quoted_bytes};
use crate::ir::{Field, MetadataId, MetadataNode, Module};
use crate::support::arena::{Key, Map, OrderedMap};

// DWARF's forms.
const ADDRESS: u8 = 0x01;
const STRING: u8 = 0x08;
const FLAG: u8 = 0x0c;
const UDATA: u8 = 0x0f;
const REF4: u8 = 0x13;
const OFFSET: u8 = 0x17;

// Its attributes, each with the form that it has here.
type Attribute = [u8; 2];
const NAME: Attribute = [0x03, STRING];
const STMT_LIST: Attribute = [0x10, OFFSET];
const LOW_PC: Attribute = [0x11, ADDRESS];
const HIGH_PC: Attribute = [0x12, ADDRESS];
const LANGUAGE: Attribute = [0x13, UDATA];
const COMP_DIR: Attribute = [0x1b, STRING];
const INLINE: Attribute = [0x20, UDATA];
const PRODUCER: Attribute = [0x25, STRING];
const ABSTRACT_ORIGIN: Attribute = [0x31, REF4];
const DECL_FILE: Attribute = [0x3a, UDATA];
const DECL_LINE: Attribute = [0x3b, UDATA];
const EXTERNAL: Attribute = [0x3f, FLAG];
const RANGES: Attribute = [0x55, OFFSET];
const CALL_COLUMN: Attribute = [0x57, UDATA];
const CALL_FILE: Attribute = [0x58, UDATA];
const CALL_LINE: Attribute = [0x59, UDATA];
const LINKAGE_NAME: Attribute = [0x6e, STRING];

// Its tags.
const COMPILE_UNIT: u8 = 0x11;
const INLINED_SUBROUTINE: u8 = 0x1d;
const SUBPROGRAM: u8 = 0x2e;

/// The kinds of entry. An entry's abbreviation is twice its kind, and one more if it has children.
#[derive(Clone, Copy)]
pub(super) enum Entry {
    Unit = 1,
    /// A function that is inlined somewhere.
    Abstract,
    Function,
    Inlined,
}

const ENTRIES: [(Entry, u8, &[Attribute]); 4] = [
    (Entry::Unit, COMPILE_UNIT, &[PRODUCER, NAME, COMP_DIR, LANGUAGE, STMT_LIST, LOW_PC, RANGES]),
    (Entry::Abstract, SUBPROGRAM, &[NAME, LINKAGE_NAME, DECL_FILE, DECL_LINE, EXTERNAL, INLINE]),
    (Entry::Function, SUBPROGRAM, &[NAME, LINKAGE_NAME, DECL_FILE, DECL_LINE, EXTERNAL, LOW_PC, HIGH_PC]),
    (Entry::Inlined, INLINED_SUBROUTINE, &[ABSTRACT_ORIGIN, RANGES, CALL_FILE, CALL_LINE, CALL_COLUMN]),
];

/// The codes of C++14 for any C++, of Rust, and of C99 for any other language.
const LANGUAGES: [(&str, u8); 3] = [("C_plus_plus", 0x21), ("Rust", 0x1c), ("", 0x0c)];

/// No real chain of scopes or of inlined calls is longer, and one that is a cycle ends here.
pub(super) const DEEPEST: usize = 4096;

impl Entry {
    pub fn begin(self, out: &mut String, has_children: bool) {
        put!(out, "\t.byte {}\n", 2 * self as u8 + u8::from(has_children));
    }
}

/// The module's source files, numbered before any function is printed.
#[derive(Default)]
pub(crate) struct Files {
    paths: OrderedMap<Vec<u8>, ()>,
    numbers: Map<MetadataId, usize>,
}

/// Reads a module's debug information.
#[derive(Clone, Copy)]
pub(super) struct Sources<'a> {
    pub module: &'a Module,
    pub files: &'a Files,
    pub address_bytes: u32,
}

/// What one function adds to the unit.
#[derive(Default)]
pub(super) struct Contribution {
    pub entries: String,
    pub ranges: String,
    /// The labels around its code.
    pub extent: String,
    pub inlined: Vec<MetadataId>,
}

impl Files {
    pub fn of(module: &Module) -> Self {
        let mut files = Self::default();
        for (id, node) in module.metadata.nodes.iter().filter(|(_, node)| node.kind.as_deref() == Some("DIFile")) {
            let path = match ["directory", "filename"].map(|field| text(node, field)) {
                [_, []] => b"<unknown>".to_vec(),
                [[], name] | [_, name @ [b'/', ..]] => name.to_vec(),
                [directory, name] => [directory, b"/", name].concat(),
            };
            files.numbers.insert(id, files.paths.insert_full(path, ()).0 + 1);
        }
        files
    }

    /// Has to come before any `.loc`.
    pub(super) fn declare(&self, out: &mut String) {
        (1..).zip(self.paths.keys()).for_each(|(number, path)| put!(out, "\t.file {number} {}\n", quoted_bytes(path)));
    }
}

/// GNU as for RISC-V takes one number in each such directive.
pub(super) fn numbers(out: &mut String, numbers: [usize; 3]) {
    numbers.iter().for_each(|number| put!(out, "\t.uleb128 {number}\n"));
}

/// A string of DWARF's ends at a zero.
fn text<'a>(node: &'a MetadataNode, field: &str) -> &'a [u8] {
    let Some(Field::Text(bytes)) = node.get(field) else { return &[] };
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

impl Sources<'_> {
    pub(super) fn node(&self, of: MetadataId, field: &str) -> Option<MetadataId> {
        self.module.metadata[of].get(field)?.node()
    }

    pub(super) fn number(&self, of: MetadataId, field: &str) -> u32 {
        self.module.metadata[of].get(field).and_then(Field::unsigned).map_or(0, |number| number as u32)
    }

    fn word(&self, of: MetadataId, field: &str) -> &str {
        if let Some(Field::Word(word)) = self.module.metadata[of].get(field) { word } else { "" }
    }

    /// A location or a scope, and the scopes around it.
    fn scopes(&self, inner: MetadataId) -> impl Iterator<Item = MetadataId> {
        std::iter::successors(Some(inner), |&scope| self.node(scope, "scope")).take(DEEPEST)
    }

    pub(super) fn file(&self, of: MetadataId) -> usize {
        self.scopes(of).find_map(|scope| self.files.numbers.get(&self.node(scope, "file")?).copied()).unwrap_or(1)
    }

    pub(super) fn subprogram(&self, of: MetadataId) -> Option<MetadataId> {
        self.scopes(of).find(|&scope| self.module.metadata[scope].kind.as_deref() == Some("DISubprogram"))
    }

    /// Whether the front end asks for a function's lines. It may keep locations just for its own remarks.
    pub(super) fn is_wanted(&self, subprogram: MetadataId) -> bool {
        let is_on = |unit| !matches!(self.word(unit, "emissionKind"), "" | "NoDebug");
        !self.files.paths.is_empty() && self.node(subprogram, "unit").is_some_and(is_on)
    }

    /// The attributes that an abstract function and a real one start with.
    pub(super) fn declaration(&self, out: &mut String, subprogram: MetadataId) {
        let [name, linkage_name] = ["name", "linkageName"].map(|field| text(&self.module.metadata[subprogram], field));
        for (own, other) in [(name, linkage_name), (linkage_name, name)] {
            put!(out, "\t.asciz {}\n", quoted_bytes(if own.is_empty() { other } else { own }));
        }
        let is_local = self.word(subprogram, "spFlags").contains("LocalToUnit");
        numbers(out, [self.file(subprogram), self.number(subprogram, "line") as usize, (!is_local).into()]);
    }

    /// A module that was linked from several units takes the name and the language of the first.
    pub(super) fn unit(&self, out: &mut String, functions: &[Contribution]) {
        let section = |out: &mut String, name| put!(out, "\t.section .debug_{name},\"\",%progbits\n.LD0_{name}:\n");
        section(out, "abbrev");
        for ((entry, tag, attributes), has_children) in ENTRIES.iter().flat_map(|entry| [(entry, 0), (entry, 1)]) {
            put!(out, "\t.byte {}, {tag}, {has_children}", 2 * *entry as u8 + has_children);
            attributes.iter().flatten().chain(&[0, 0]).for_each(|byte| put!(out, ", {byte}"));
            out.push('\n');
        }
        out.push_str("\t.byte 0\n");

        let (address_bytes, metadata) = (self.address_bytes, &self.module.metadata);
        let address = format!(".{address_bytes}byte");
        let unit = metadata.nodes.keys().find(|&id| metadata[id].kind.as_deref() == Some("DICompileUnit"));
        let file = unit.and_then(|unit| self.node(unit, "file"));
        let [name, directory] =
            ["filename", "directory"].map(|field| file.map_or(&[][..], |it| text(&metadata[it], field)));
        let language =
            unit.map_or(String::new(), |it| [self.word(it, "language"), self.word(it, "sourceLanguageName")].concat());
        let language = LANGUAGES.iter().find(|known| language.contains(known.0)).map_or(0, |known| known.1);
        section(out, "info");
        put!(out, "\t.4byte .LD0_end-.LD0_info-4\n\t.2byte 4\n\t.4byte .LD0_abbrev\n\t.byte {address_bytes}\n");
        Entry::Unit.begin(out, true);
        [&b"glair"[..], name, directory].iter().for_each(|text| put!(out, "\t.asciz {}\n", quoted_bytes(text)));
        put!(out, "\t.uleb128 {language}\n\t.4byte .LD0_line\n\t{address} 0\n\t.4byte .LD0_ranges\n");
        let inlined: OrderedMap<_, ()> = functions.iter().flat_map(|it| &it.inlined).map(|&id| (id, ())).collect();
        for &subprogram in inlined.keys() {
            put!(out, ".LD0_{}:\n", subprogram.index());
            Entry::Abstract.begin(out, false);
            self.declaration(out, subprogram);
            out.push_str("\t.uleb128 1\n");
        }
        out.extend(functions.iter().map(|function| &*function.entries));
        out.push_str("\t.byte 0\n.LD0_end:\n");

        section(out, "ranges");
        functions.iter().for_each(|function| put!(out, "\t{address} {}\n", function.extent));
        put!(out, "\t{address} 0, 0\n");
        out.extend(functions.iter().map(|function| &*function.ranges));
        section(out, "line");
    }
}
