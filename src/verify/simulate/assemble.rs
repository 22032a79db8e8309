//! Reads assembly text into decoded instructions and an image of its data.

use crate::support::arena::Map;
use crate::support::diagnostic::{Error, Result};
use crate::target::Target;
use crate::target::semantics::{Clause, Expression, Field, Statement, leading_number, words};

/// The addresses that each instruction, and each function of the library, takes.
pub(super) const STRIDE: u64 = 4;
const MAX_DATA: u64 = 1 << 28;
/// The longest chain of symbols that `.set` may define by each other.
const MAX_ALIASES: usize = 64;

#[derive(Clone)]
enum Symbol<'a> {
    Code(usize),
    /// A section, and an offset in it.
    Data(usize, u64),
    Alias(Vec<&'a str>),
    /// It is weak, and nothing defines it.
    Absent,
}

#[derive(Default)]
struct Section<'a> {
    name: &'a str,
    bytes: Vec<u8>,
    /// The offset, the size and the words of each number that may name symbols.
    sums: Vec<(usize, usize, Vec<&'a str>)>,
    start: u64,
}

/// The text with its labels found, but with no addresses yet.
#[derive(Default)]
pub(super) struct Object<'a> {
    lines: Vec<&'a str>,
    sections: Vec<Section<'a>>,
    section: usize,
    is_code: bool,
    symbols: Map<&'a str, Symbol<'a>>,
    pub size: u64,
    pub align: u64,
}

pub(super) struct Line<'a> {
    pub text: &'a str,
    pub statements: Vec<Statement>,
    /// For a clause that starts a construct or its second arm, the line of the next clause of that construct.
    pub partner: usize,
}

#[derive(Default)]
pub(super) struct Program<'a> {
    pub lines: Vec<Line<'a>>,
    /// The first line's address. Those of the `imports` follow the last line's.
    pub code: u64,
    pub imports: indexmap::IndexSet<String>,
    pub data: Vec<u8>,
    pub constructors: Vec<u64>,
    pub main: u64,
    pub destructors: Vec<u64>,
}

fn unreadable(line: &str) -> Error {
    Error::new(format!("the simulator cannot read `{line}`"))
}

impl<'a> Object<'a> {
    pub fn read(text: &'a str) -> Result<Self> {
        let mut object = Self { align: 16, is_code: true, ..Self::default() };
        object.enter(".text");
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            match &words(line)[..] {
                [label, ":"] => object.define(label),
                [directive, args @ ..] if directive.starts_with('.') => {
                    object.directive(directive, args, line).ok_or_else(|| unreadable(line))?;
                }
                _ => object.lines.push(line),
            }
        }
        for section in &mut object.sections {
            section.start = object.size.next_multiple_of(object.align);
            object.size = section.start + section.bytes.len() as u64;
        }
        Ok(object)
    }

    fn enter(&mut self, name: &'a str) {
        // Only the order of constructors depends on more of a section's name than its kind.
        let name = if name.contains("_array") { name } else { ".data" };
        let known = self.sections.iter().position(|section| section.name == name);
        self.section = known.unwrap_or(self.sections.len());
        self.sections.extend(known.is_none().then(|| Section { name, ..Section::default() }));
    }

    fn define(&mut self, label: &'a str) {
        let symbol = match self.is_code {
            true => Symbol::Code(self.lines.len()),
            false => Symbol::Data(self.section, self.sections[self.section].bytes.len() as u64),
        };
        self.symbols.insert(label, symbol);
    }

    fn grow(&mut self, align: u64, more: u64) -> Option<()> {
        let bytes = &mut self.sections[self.section].bytes;
        let size = (bytes.len() as u64).checked_next_multiple_of(align)?.checked_add(more)?;
        self.align = self.align.max(align);
        (size.max(align) <= MAX_DATA).then(|| bytes.resize(size as usize, 0))
    }

    fn directive(&mut self, directive: &str, args: &[&'a str], line: &str) -> Option<()> {
        match (directive, args) {
            (".text", []) => self.is_code = true,
            (".section", [name, rest @ ..]) => {
                self.is_code = rest.get(1).is_some_and(|flags| flags.starts_with('"') && flags.contains('x'));
                self.enter(name.trim_matches('"'));
            }
            (".p2align", _) if self.is_code => {}
            (".p2align", [log]) => self.grow(1u64.checked_shl(log.parse().ok()?)?, 0)?,
            (".zero", [size]) => self.grow(1, size.parse().ok()?)?,
            (".ascii", _) => self.ascii(line.split_once('"')?.1.strip_suffix('"')?.as_bytes())?,
            (".byte" | ".2byte" | ".4byte" | ".8byte", _) => {
                let (size, section) = (directive[1..2].parse().unwrap_or(1), &mut self.sections[self.section]);
                for sum in args.split(|word| *word == ",") {
                    section.sums.push((section.bytes.len(), size, sum.into()));
                    section.bytes.resize(section.bytes.len() + size, 0);
                }
            }
            (".comm", [name, ",", size, ",", align]) => {
                self.enter(".data");
                self.grow(align.parse().ok()?, 0)?;
                self.is_code = false;
                self.define(name);
                self.grow(1, size.parse().ok()?)?;
            }
            (".set", [name, ",", sum @ ..]) => _ = self.symbols.insert(name, Symbol::Alias(sum.into())),
            (".weak", [name]) => _ = self.symbols.entry(name).or_insert(Symbol::Absent),
            (".globl" | ".hidden" | ".protected" | ".type" | ".size" | ".option", _) => {}
            _ => return directive.starts_with(".cfi_").then_some(()),
        }
        Some(())
    }

    fn ascii(&mut self, mut text: &[u8]) -> Option<()> {
        while let Some(&byte) = text.split_off_first() {
            let escaped = || u8::from_str_radix(str::from_utf8(text.split_off(..3)?).ok()?, 8).ok();
            self.sections[self.section].bytes.push(Some(byte).filter(|&byte| byte != b'\\').or_else(escaped)?);
        }
        Some(())
    }

    /// Settles addresses, with the data at `start` and the code after it. `variable` knows the library's variables.
    pub fn link(&self, target: &Target, start: u64, variable: &dyn Fn(&str) -> Option<u64>) -> Result<Program<'a>> {
        let code = (start + self.size).next_multiple_of(STRIDE);
        let mut linker = Linker { object: self, start, variable, program: Program { code, ..Program::default() } };
        let mut sections: Vec<_> = self.sections.iter().collect();
        // A list without a priority comes after those that have one.
        sections.sort_by_key(|section| (section.name.ends_with("_array"), section.name));
        linker.program.data = vec![0; self.size as usize];
        sections.into_iter().try_for_each(|section| linker.section(section))?;
        linker.program.destructors.reverse();
        for &text in &self.lines {
            let mut symbols = |words: &[&str], field: &Field| {
                let (address, length) = (*field == Field::Address).then(|| linker.address(words))??;
                Some((Expression::number(address.into(), target.word()), length))
            };
            let statements = target.decode(&words(text), &mut symbols).ok_or_else(|| {
                Error::new(format!("{} does not say what the instruction `{text}` does", target.name))
            })?;
            if !statements.iter().all(Statement::is_plain) {
                return Err(Error::new(format!(
                    "a simulator has no lanes, parts of registers, `require` or `undef`, as in `{text}`"
                )));
            }
            linker.program.lines.push(Line { text, statements, partner: 0 });
        }
        match_clauses(&mut linker.program.lines)?;
        let main = self.symbols.get("main").and_then(|_| linker.symbol("main", 0));
        Ok(Program { main: main.ok_or_else(|| Error::new("the module does not define @main"))?, ..linker.program })
    }

    /// More than the addresses that the code and its imports take.
    pub fn code_size(&self) -> u64 {
        let sums: usize = self.sections.iter().map(|section| section.sums.len()).sum();
        STRIDE * (2 * self.lines.len() + sums + 2) as u64
    }
}

struct Linker<'o, 'a> {
    object: &'o Object<'a>,
    start: u64,
    variable: &'o dyn Fn(&str) -> Option<u64>,
    program: Program<'a>,
}

impl Linker<'_, '_> {
    fn section(&mut self, section: &Section<'_>) -> Result<()> {
        let start = section.start as usize;
        self.program.data[start..][..section.bytes.len()].copy_from_slice(&section.bytes);
        for (offset, size, words) in &section.sums {
            let value = self.sum(words, 0).ok_or_else(|| unreadable(&words.concat()))?;
            self.program.data[start + offset..][..*size].copy_from_slice(&value.to_le_bytes()[..*size]);
            self.program.constructors.extend(section.name.starts_with(".init_array").then_some(value));
            self.program.destructors.extend(section.name.starts_with(".fini_array").then_some(value));
        }
        Ok(())
    }

    fn symbol(&mut self, name: &str, depth: usize) -> Option<u64> {
        let (object, code) = (self.object, self.program.code);
        Some(match object.symbols.get(name) {
            Some(&Symbol::Code(line)) => code + STRIDE * line as u64,
            Some(&Symbol::Data(section, offset)) => self.start + object.sections[section].start + offset,
            Some(Symbol::Alias(sum)) if depth < MAX_ALIASES => self.sum(sum, depth + 1)?,
            Some(Symbol::Alias(_)) => return None,
            Some(Symbol::Absent) => 0,
            None if !name.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '"')) => return None,
            None => (self.variable)(name).unwrap_or_else(|| {
                code + STRIDE * (object.lines.len() + self.program.imports.insert_full(name.into()).0) as u64
            }),
        })
    }

    fn sum(&mut self, words: &[&str], depth: usize) -> Option<u64> {
        let (mut sum, mut is_added) = (0u64, true);
        for &word in words {
            if !matches!(word, "+" | "-") {
                let term =
                    leading_number(&[word]).map(|number| number.0 as u64).or_else(|| self.symbol(word, depth))?;
                sum = if is_added { sum.wrapping_add(term) } else { sum.wrapping_sub(term) };
            }
            is_added = word != "-";
        }
        Some(sum)
    }

    /// The symbol that these words start with, with any offset, and how many words that takes.
    fn address(&mut self, words: &[&str]) -> Option<(u64, usize)> {
        let has_offset = matches!(words, [_, "+" | "-", offset, ..] if leading_number(&[offset]).is_some());
        let length = if has_offset { 3 } else { 1 };
        self.symbol(words.first()?, 0)?;
        Some((self.sum(&words[..length], 0)?, length))
    }
}

fn match_clauses(lines: &mut [Line<'_>]) -> Result<()> {
    let unmatched = |line: &Line<'_>| Error::new(format!("the code's `{}` has no partner", line.text));
    let mut open: Vec<(Clause, usize)> = Vec::new();
    for at in 0..lines.len() {
        let [Statement::Mask(clause, _)] = lines[at].statements[..] else { continue };
        match (clause, open.last()) {
            (Clause::If | Clause::Loop | Clause::Break | Clause::Continue, _) => {}
            (Clause::Else | Clause::EndIf, Some(&(Clause::If, start)))
            | (Clause::EndIf, Some(&(Clause::Else, start)))
            | (Clause::EndLoop, Some(&(Clause::Loop, start))) => {
                lines[start].partner = at;
                open.pop();
            }
            _ => return Err(unmatched(&lines[at])),
        }
        open.extend(matches!(clause, Clause::If | Clause::Else | Clause::Loop).then_some((clause, at)));
    }
    open.last().map_or(Ok(()), |&(_, start)| Err(unmatched(&lines[start])))
}
