//! Takes a [`Target`] and returns a [`Report`] of what is wrong with its description, each finding with its span.
//!
//! Reading a description has already refused mistakes of type and arity.

mod coverage;
mod dead;
mod operands;

use rayon::prelude::*;

use crate::support::arena::OrderedMap;
use crate::support::diagnostic::Result;
use crate::support::progress::Progress;
use crate::target::semantics::{Field, Piece};
use crate::target::{Entry, Instruction, Origin, Target};
use crate::verify::smt::{FLOATS, PatternProver, Proof};

#[derive(Default)]
pub(crate) struct Report {
    pub errors: Vec<String>,
    /// What a program need not have, and the target cannot compile.
    pub lacks: Vec<&'static str>,
    pub proved: usize,
    /// The instructions on which the solver gave up.
    pub undecided: Vec<String>,
    /// The instructions that are not proved, or not at every type, by what stands in the way.
    pub unproved: OrderedMap<String, Vec<String>>,
}

/// A loop writes one line out many times, so only the first finding of a kind at a place is kept.
#[derive(Default)]
struct Findings(OrderedMap<(Origin, &'static str), (String, String)>);

impl Findings {
    fn add(&mut self, origin: Origin, kind: &'static str, message: String) {
        self.0.entry((origin, kind)).or_insert((message, String::new()));
    }
}

fn origin(entry: &Entry) -> Origin {
    Origin { source: entry.source, span: entry.pattern.root.span.clone() }
}

/// It is an error only if z3 is needed and cannot be started.
pub(crate) fn check(target: &Target) -> Result<Report> {
    let (mut findings, mut report) = (Findings::default(), Report::default());
    target.read_every_block()?;
    operands::check(target, &mut findings);
    dead::check(target, &mut findings)?;

    // A description's own instructions are named before those of its base.
    let mut instructions: Vec<&Instruction> = target.written().collect();
    instructions.sort_by_key(|instruction| std::cmp::Reverse(instruction.entry.source));
    let progress = Progress::new(instructions.len());
    // Each chunk has a solver of its own, so the answers do not depend on the number of threads.
    let prove = |chunk: &[&Instruction]| {
        let mut prover = PatternProver::new();
        chunk
            .iter()
            .map(|instruction| progress.step(&instruction.name, || prover.prove(target, instruction)))
            .collect::<Result<Vec<_>>>()
    };
    let proofs = instructions.par_chunks(64).map(prove).collect::<Result<Vec<_>>>()?;
    drop(progress);
    for (Instruction { name, entry, .. }, proof) in instructions.into_iter().zip(proofs.into_iter().flatten()) {
        let finding = match proof {
            Proof::Operands(line) => (
                format!("`{name}` prints `{line}`, which has other operands than its declaration"),
                declarations(target, &line),
            ),
            Proof::Refuted(fault, values) => (format!("`{name}` is wrong {fault}"), values),
            other => {
                report.proved += usize::from(matches!(other, Proof::Proved | Proof::ProvedWithoutFloats));
                match other {
                    Proof::Undecided => report.undecided.push(name.clone()),
                    Proof::NotProved(obstacle) => report.unproved.entry(obstacle).or_default().push(name.clone()),
                    Proof::ProvedWithoutFloats => report.unproved.entry(FLOATS.into()).or_default().push(name.clone()),
                    _ => {}
                }
                continue;
            }
        };
        findings.0.entry((origin(entry), "proof")).or_insert(finding);
    }

    report.lacks = coverage::check(target, &mut findings);
    findings.0.sort_by_cached_key(|(origin, _), _| (origin.source, origin.span.start));
    let show = |((origin, _), (message, more)): ((Origin, _), (String, String))| {
        format!("{}{more}", target.sources[origin.source].error(origin.span, message))
    };
    report.errors = findings.0.into_iter().map(show).collect();
    Ok(report)
}

/// The syntaxes that start as this line does.
fn declarations(target: &Target, line: &str) -> String {
    let start = crate::target::semantics::words(line).first().map(|&word| Piece::Word(word.into()));
    let piece = |piece: &Piece| match piece {
        Piece::Word(word) => word.clone(),
        &Piece::Field(Field::Register(reg_class)) => format!("{{{}}}", target.reg_classes[reg_class].name),
        &Piece::Field(Field::Mode(mode)) => format!("{{{}}}", target.semantics.modes[mode].name),
        Piece::Field(Field::Number(range)) => format!("{{{} to {}}}", range.start(), range.end()),
        Piece::Field(Field::Address) => "{symbol}".into(),
    };
    let syntaxes = target.semantics.instructions.iter().filter(|(syntax, _)| syntax.first() == start.as_ref());
    let texts = syntaxes.map(|(syntax, _)| syntax.iter().map(piece).collect::<Vec<_>>().join(" ").replace(" ,", ","));
    texts.map(|text| format!("\n  declared: {text}")).collect()
}
