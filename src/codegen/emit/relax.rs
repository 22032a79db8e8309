//! Replaces each branch whose target may be out of its range by a longer text that goes anywhere.

use std::ops::Range;

use crate::support::arena::Map;

/// A branch or a jump in a function's text.
pub(super) struct Site {
    /// Whole lines.
    pub span: Range<usize>,
    pub label: String,
    pub range: u32,
    pub far: String,
}

/// What inline assembly may take beyond a line's bytes for each of its lines.
pub(super) struct Excess {
    /// Where it ends in the function's text.
    end: usize,
    bytes: usize,
}

/// The most bytes that one mnemonic stands for, as when a pseudo-instruction loads a 64-bit constant.
const PSEUDO_INSTRUCTION_BYTES: usize = 64;
/// The directives that take no more than an instruction does. Any other, such as `.space` or `.rept`, may take any size.
const SMALL_DIRECTIVES: [&str; 4] = [".arch", ".cfi_", ".insn", ".option"];
/// Beyond every range.
const UNBOUNDED: usize = 1 << 32;

impl Excess {
    pub fn of(text: &str, end: usize, may_use_macros: bool) -> Self {
        let is_unbounded = |statement: &str| {
            let rest = statement.trim_start();
            rest.starts_with('.') && !SMALL_DIRECTIVES.iter().any(|small| rest.starts_with(small))
        };
        // A statement may follow a label or a comment on its line.
        let mut starts = text.split_inclusive(['\n', ';', ':', '/']).filter(|piece| !piece.trim_start().is_empty());
        let is_label = |piece: &str| piece.strip_suffix(':').is_some_and(|name| !name.trim().contains([' ', '\t']));
        let bytes = match may_use_macros || starts.any(|piece| !is_label(piece) && is_unbounded(piece)) {
            true => UNBOUNDED,
            false => text.split(['\n', ';']).filter(|line| !line.is_empty()).count() * PSEUDO_INSTRUCTION_BYTES,
        };
        Self { end, bytes }
    }
}

/// Distances are measured as if every site were far and every line took `line_bytes`, so one pass is enough.
pub(super) fn relax(text: String, sites: &[Site], excesses: &[Excess], line_bytes: u32) -> String {
    let line_bytes = line_bytes as usize;
    // A line has at least two characters.
    let longest = (text.len() + sites.iter().map(|site| site.far.len()).sum::<usize>()) / 2 * line_bytes;
    let longest = longest + excesses.iter().map(|excess| excess.bytes).sum::<usize>();
    if sites.iter().all(|site| longest < site.range as usize) {
        return text;
    }
    let (mut labels, mut places, mut address, mut done) = (Map::default(), Vec::new(), 0, 0);
    let mut measure = |lines, address: &mut usize| {
        for line in
            str::split_terminator(lines, ['\n', ';']).map(str::trim_start).filter(|line| !line.starts_with(".cfi_"))
        {
            match line.strip_suffix(':') {
                Some(label) => drop(labels.insert(label, *address)),
                None => *address += line_bytes,
            }
        }
    };
    let mut excesses = excesses.iter().peekable();
    for site in sites.iter().map(Some).chain([None]) {
        let start = site.map_or(text.len(), |site| site.span.start);
        while let Some(excess) = excesses.next_if(|excess| excess.end <= start) {
            measure(&text[done..excess.end], &mut address);
            (address, done) = (address + excess.bytes, excess.end);
        }
        measure(&text[done..start], &mut address);
        let Some(site) = site else { break };
        let before = address;
        measure(&site.far, &mut address);
        places.push([before, address]);
        done = site.span.end;
    }

    let (mut out, mut done) = (String::with_capacity(text.len()), 0);
    for (site, ends) in sites.iter().zip(places) {
        if ends.iter().any(|end| end.abs_diff(labels[site.label.as_str()]) >= site.range as usize) {
            out.extend([&text[done..site.span.start], &site.far]);
            done = site.span.end;
        }
    }
    out + &text[done..]
}
