//! A function's language-specific data area, as the personality routines of the Itanium ABI read it: which calls unwind
//! to which landing pads, and for which exceptions.

use super::operands::block_label;
use super::sections::{Directive, Group};
use super::{put, symbols};
use crate::codegen::context::Context;
use crate::ir::{Block, Clause, GlobalId, Landing, Module};
use crate::support::arena::{Key, Map};

/// DWARF's encodings of pointers in unwind information.
const OMITTED: u8 = 0xff;
const ULEB128: u8 = 0x01;
const UDATA4: u8 = 0x03;
const PCREL_SDATA4: u8 = 0x1b;
const INDIRECT: u8 = 0x80;

pub(super) struct CallSites<'a> {
    context: &'a Context<'a>,
    /// The labels before and after each run of calls that unwind alike.
    sites: Vec<(usize, usize, Option<Pad<'a>>)>,
    labels: usize,
}

/// The label of a word that holds a global's address. Through it a table needs no relocation at run time.
fn pointer_label(global: GlobalId) -> String {
    format!(".LP{}", global.index())
}

/// Defines such words.
pub(super) fn pointers(out: &mut String, module: &Module, bytes: u32, mut globals: Vec<GlobalId>) {
    globals.sort_unstable();
    globals.dedup();
    if !globals.is_empty() {
        put!(out, "\t.section .data.rel.ro.unwind,\"aw\",%progbits\n\t.balign {bytes}\n");
    }
    for global in globals {
        put!(out, "{}:\n\t.{bytes}byte {}\n", pointer_label(global), symbols::name(&module.globals[global]));
    }
}

fn leb128_bytes(number: i64, is_signed: bool) -> usize {
    let bits = i64::BITS - (number ^ number >> 63).leading_zeros() + u32::from(is_signed);
    bits.div_ceil(7).max(1) as usize
}

impl<'a> CallSites<'a> {
    /// Names the personality and the table in the unwind information. A function without landing pads has neither.
    pub fn begin(context: &'a Context<'a>, out: &mut String) -> Option<Self> {
        let routine = pointer_label(context.legal.personality?);
        put!(out, "\t.cfi_personality {}, {routine}\n", INDIRECT | PCREL_SDATA4);
        put!(out, "\t.cfi_lsda {PCREL_SDATA4}, .LE{}\n", context.function.index());
        Some(Self { context, sites: Vec::new(), labels: 0 })
    }

    fn label(&self, part: impl std::fmt::Display) -> String {
        format!(".LE{}_{part}", self.context.function.index())
    }

    /// Writes a call that may unwind. The personality ends the program if it finds such a call in no site.
    pub fn call(&mut self, out: &mut String, pad: Option<(Block, &'a Landing)>, write: impl FnOnce(&mut String)) {
        let (start, end) = (self.labels, self.labels + 1);
        self.labels += 2;
        match self.sites.last_mut() {
            Some(last) if last.2 == pad => last.1 = end,
            _ => {
                self.sites.push((start, end, pad));
                put!(out, "{}:\n", self.label(start));
            }
        }
        write(out);
        put!(out, "{}:\n", self.label(end));
    }

    /// Writes the table, and gives the globals whose [`pointers`] it needs.
    pub fn finish(self, out: &mut String) -> Vec<GlobalId> {
        let (context, types) = (self.context, &self.context.legal.exception_types);
        let global = &context.module.globals[context.function];
        let mut actions = Actions::default();
        let firsts: Vec<usize> = self.sites.iter().map(|site| site.2.map_or(0, |pad| actions.first(pad.1))).collect();

        let group = Group::of(context.module, global);
        Directive { name: ".gcc_except_table", flags: "a", kind: "progbits", group, ..Directive::default() }.write(out);
        put!(out, ".LE{}:\n\t.byte {OMITTED}\n", context.function.index());
        let has_types = !types.is_empty() || !actions.filters.is_empty();
        let [header, base, begin, end] = ["header", "types", "begin", "end"].map(|part| self.label(part));
        // Where the linker shortens code, an assembler takes only a constant as a LEB128.
        let (encoding, number, [to_types, to_end]) = match context.target.convention.abi.relaxes_at_link_time() {
            true => {
                let sites: usize = firsts.iter().map(|&first| 12 + leb128_bytes(first as i64, false)).sum();
                let all = 1 + leb128_bytes(sites as i64, false) + sites + actions.bytes + 4 * types.len();
                (UDATA4, ".4byte", [all, sites].map(|bytes| bytes.to_string()))
            }
            false => (ULEB128, ".uleb128", [format!("{base}-{header}"), format!("{end}-{begin}")]),
        };
        match has_types {
            true => put!(out, "\t.byte {}\n\t.uleb128 {to_types}\n{header}:\n", INDIRECT | PCREL_SDATA4),
            false => put!(out, "\t.byte {OMITTED}\n"),
        }
        put!(out, "\t.byte {encoding}\n\t.uleb128 {to_end}\n{begin}:\n");
        let function = symbols::start(context.function);
        for (&(start, end, pad), first) in self.sites.iter().zip(firsts) {
            let [start, end] = [start, end].map(|index| self.label(index));
            let pad = pad.map_or("0".into(), |pad| format!("{}-{function}", block_label(context.function, pad.0)));
            put!(out, "\t{number} {start}-{function}, {end}-{start}, {pad}\n\t.uleb128 {first}\n");
        }
        put!(out, "{end}:\n{}", actions.text);
        if has_types {
            for ty in types.keys().rev() {
                put!(out, "\t.4byte {}\n", ty.map_or("0".into(), |ty| pointer_label(ty) + "-."));
            }
            put!(out, "{base}:\n{}", actions.filters);
        }
        types.keys().copied().chain([context.legal.personality]).flatten().collect()
    }
}

/// The table of actions, and that of exception specifications, each with its size so far.
#[derive(Default)]
struct Actions<'a> {
    text: String,
    bytes: usize,
    filters: String,
    filter_bytes: usize,
    known: Map<&'a Landing, usize>,
}

impl<'a> Actions<'a> {
    /// One more than the offset of a landing pad's first action. A pad that only cleans up has none.
    fn first(&mut self, landing: &'a Landing) -> usize {
        if landing.clauses.is_empty() {
            return 0;
        }
        if let Some(&first) = self.known.get(landing) {
            return first;
        }
        let first = self.bytes + 1;
        self.known.insert(landing, first);
        let selector = |(clause, types): &(Clause, Vec<u32>)| match clause {
            Clause::Catch => types[0].into(),
            Clause::Filter => self.filter(types),
        };
        let selectors: Vec<i64> = landing.clauses.iter().map(selector).chain(landing.is_cleanup.then_some(0)).collect();
        for (index, &selector) in selectors.iter().enumerate() {
            // The next action, if there is one, starts right after the byte that says so.
            put!(self.text, "\t.sleb128 {selector}\n\t.byte {}\n", u8::from(index + 1 < selectors.len()));
            self.bytes += leb128_bytes(selector, true) + 1;
        }
        first
    }

    fn filter(&mut self, types: &[u32]) -> i64 {
        let selector = -1 - self.filter_bytes as i64;
        for &ty in types.iter().chain(&[0]) {
            put!(self.filters, "\t.uleb128 {ty}\n");
            self.filter_bytes += leb128_bytes(ty.into(), false);
        }
        selector
    }
}

/// A landing pad, and the exceptions that it takes.
type Pad<'a> = (Block, &'a Landing);
