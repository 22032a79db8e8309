//! Debug information for one function: its rows of the line table, and the code of each call that was inlined into it.

use super::debug::{Contribution, DEEPEST, Entry, Sources, numbers};
use super::{put, symbols};
use crate::ir::{GlobalId, MetadataId};
use crate::support::arena::{Key, Map};

pub(super) struct Lines<'a> {
    sources: Sources<'a>,
    function: GlobalId,
    /// The first is the function itself.
    frames: Vec<Frame>,
    /// By their caller, their subprogram and the location of their call.
    known: Map<(usize, MetadataId, MetadataId), usize>,
    /// The inlined frames that the current instruction is in, the outermost first.
    open: Vec<usize>,
    location: Option<MetadataId>,
    row: [usize; 3],
    labels: usize,
}

struct Frame {
    subprogram: MetadataId,
    call: MetadataId,
    /// The labels at which it starts and ends, in turn.
    bounds: Vec<usize>,
    children: Vec<usize>,
}

impl<'a> Lines<'a> {
    /// Writes the row of the function's head, if it is to have lines.
    pub fn begin(sources: Sources<'a>, function: GlobalId, out: &mut String) -> Option<Self> {
        let subprogram =
            sources.module.globals[function].details.metadata.get("dbg").filter(|&it| sources.is_wanted(it))?;
        let line = sources.number(subprogram, "scopeLine").max(sources.number(subprogram, "line"));
        let row = [sources.file(subprogram), line as usize, 0];
        put!(out, "\t.loc {} {line} 0\n", row[0]);
        let frames = vec![Frame { subprogram, call: subprogram, bounds: Vec::new(), children: Vec::new() }];
        Some(Self {
            sources,
            function,
            frames,
            known: Map::default(),
            open: Vec::new(),
            location: None,
            row,
            labels: 0,
        })
    }

    fn label(&self, index: usize) -> String {
        format!(".LL{}_{index}", self.function.index())
    }

    /// The next instruction comes from this `DILocation`.
    pub fn locate(&mut self, out: &mut String, location: MetadataId) {
        let (sources, before) = (self.sources, self.location.replace(location));
        if before == Some(location) {
            return;
        }
        let calls = std::iter::successors(Some(location), |&inner| sources.node(inner, "inlinedAt"));
        let (calls, mut path) = (calls.take(DEEPEST).collect::<Vec<_>>(), Vec::new());
        for pair in calls.windows(2).rev() {
            let (Some(subprogram), caller) = (sources.subprogram(pair[0]), path.last().copied().unwrap_or(0)) else {
                break;
            };
            path.push(*self.known.entry((caller, subprogram, pair[1])).or_insert_with(|| {
                self.frames.push(Frame { subprogram, call: pair[1], bounds: Vec::new(), children: Vec::new() });
                let frame = self.frames.len() - 1;
                self.frames[caller].children.push(frame);
                frame
            }));
        }
        self.enter(out, path);
        let [line, column] = ["line", "column"].map(|field| sources.number(location, field) as usize);
        let row = [sources.file(location), line, column];
        if std::mem::replace(&mut self.row, row) != row || before.is_none() {
            put!(out, "\t.loc {} {line} {column}{}\n", row[0], if before.is_none() { " prologue_end" } else { "" });
        }
    }

    /// The next instruction stands for several lines, and so for none.
    pub fn forget(&mut self, out: &mut String) {
        if self.location.is_some() && self.row[1] != 0 {
            self.enter(out, Vec::new());
            (self.location, self.row[1]) = (Some(self.frames[0].subprogram), 0);
            put!(out, "\t.loc {} 0 0\n", self.row[0]);
        }
    }

    fn enter(&mut self, out: &mut String, path: Vec<usize>) {
        if path != self.open {
            let shared = path.iter().zip(&self.open).take_while(|(new, old)| new == old).count();
            let changed = self.open[shared..].iter().chain(&path[shared..]);
            changed.for_each(|&frame| self.frames[frame].bounds.push(self.labels));
            put!(out, "{}:\n", self.label(self.labels));
            (self.open, self.labels) = (path, self.labels + 1);
        }
    }

    /// Has to come right after the last instruction.
    pub fn finish(mut self, out: &mut String) -> Contribution {
        self.enter(out, Vec::new());
        let (sources, end) = (self.sources, self.label(self.labels));
        put!(out, "{end}:\n");
        let mut result =
            Contribution { extent: format!("{}, {end}", symbols::start(self.function)), ..Default::default() };
        let (entries, address) = (&mut result.entries, format!(".{}byte", sources.address_bytes));
        // `None` ends a list of children.
        let mut pending = vec![Some(0)];
        while let Some(next) = pending.pop() {
            let Some((index, frame)) = next.map(|index| (index, &self.frames[index])) else {
                entries.push_str("\t.byte 0\n");
                continue;
            };
            if index == 0 { Entry::Function } else { Entry::Inlined }.begin(entries, !frame.children.is_empty());
            if index == 0 {
                sources.declaration(entries, frame.subprogram);
                put!(entries, "\t{address} {}\n", result.extent);
            } else {
                let ranges = self.label(self.labels + index);
                let [line, column] = ["line", "column"].map(|field| sources.number(frame.call, field));
                put!(entries, "\t.4byte .LD0_{}-.LD0_info, {ranges}\n", frame.subprogram.index());
                numbers(entries, [sources.file(frame.call), line as usize, column as usize]);
                put!(result.ranges, "{ranges}:\n\t{address} ");
                frame.bounds.iter().for_each(|&bound| put!(result.ranges, "{}, ", self.label(bound)));
                result.ranges.push_str("0, 0\n");
                result.inlined.push(frame.subprogram);
            }
            pending.extend((!frame.children.is_empty()).then_some(None));
            pending.extend(frame.children.iter().rev().copied().map(Some));
        }
        result
    }
}
