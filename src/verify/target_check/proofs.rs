//! Puts each distinct instruction of a description's subtargets to the prover.

use rayon::prelude::*;

use super::Report;
use crate::support::arena::OrderedMap;
use crate::support::diagnostic::Result;
use crate::support::progress::Progress;
use crate::target::semantics::{Field, Piece, words};
use crate::target::{Instruction, Target, is_shipped};
use crate::verify::smt::{Keys, Ledger, PatternProver, Proof, Topic};

/// So many instructions have one prover, so that the answers do not depend on the number of threads.
const CHUNK: usize = 32;
const VERDICTS: [(&str, Proof); 3] =
    [("proved", Proof::Proved), ("proved without floats", Proof::ProvedWithoutFloats), ("undecided", Proof::Undecided)];

const NOT_PROVED: &str = "not proved, for ";

/// What is remembered of a proof. The topics that have no semantics take no time to tell.
fn verdict(proof: &Proof, topic: Topic) -> Option<String> {
    match (proof, topic) {
        (Proof::NotProved(obstacle), Topic::Integers | Topic::Vectors) => Some(format!("{NOT_PROVED}{obstacle}")),
        _ => VERDICTS.into_iter().find(|verdict| verdict.1 == *proof).map(|verdict| verdict.0.into()),
    }
}

fn read(verdict: &str) -> Option<Proof> {
    let not_proved = verdict.strip_prefix(NOT_PROVED).map(|obstacle| Proof::NotProved(obstacle.into()));
    not_proved.or_else(|| VERDICTS.into_iter().find(|known| known.0 == verdict).map(|known| known.1))
}

/// Each instruction once, by its key, with the first subtarget that has it.
pub(super) fn distinct(subtargets: &[Target]) -> OrderedMap<String, (&Target, &Instruction)> {
    let keyed = |target| {
        let keys = Keys::new(target);
        target.written().map(|instruction| (keys.of(instruction), (target, instruction))).collect::<Vec<_>>()
    };
    let mut distinct = OrderedMap::default();
    for (key, instruction) in subtargets.par_iter().flat_map(keyed).collect::<Vec<_>>() {
        distinct.entry(key).or_insert(instruction);
    }
    distinct
}

/// Gives the errors. A loop writes one line out many times, so only the first at a place is kept.
pub(super) fn check(
    subtargets: &[Target],
    only: &str,
    (known, ledger): (&Ledger, &mut Ledger),
    report: &mut Report,
) -> Result<Vec<String>> {
    let is_extension = subtargets[0].descriptions.last().is_some_and(|own| !is_shipped(own));
    let mut instructions = distinct(subtargets);
    let all = instructions.len();
    instructions.retain(|_, (target, it)| !(is_extension && is_shipped(&target.sources[it.entry.source])));
    report.inherited = all - instructions.len();
    instructions.retain(|_, (_, instruction)| instruction.name.contains(only));

    let remembered = |key: &str| known.verdict(key).and_then(read);
    let due: Vec<_> = instructions.iter().filter(|(key, _)| remembered(key).is_none()).map(|it| *it.1).collect();
    let progress = Progress::new(due.len());
    let prove = |chunk: &[(&Target, &Instruction)]| {
        let mut prover = PatternProver::new();
        chunk
            .iter()
            .map(|(target, it)| progress.step(&it.name, || prover.prove(target, it)))
            .collect::<Result<Vec<_>>>()
    };
    let mut proofs =
        due.par_chunks(CHUNK).with_max_len(1).map(prove).collect::<Result<Vec<_>>>()?.into_iter().flatten();
    let mut errors = OrderedMap::default();
    for (key, (target, instruction @ Instruction { name, entry, .. })) in instructions {
        let proof = remembered(&key).or_else(|| proofs.next()).expect("each instruction that is due has a proof");
        verdict(&proof, Topic::of(instruction)).into_iter().for_each(|verdict| ledger.note(key.clone(), verdict));
        let counts = report.counts.entry(Topic::of(instruction)).or_default();
        *counts = [counts[0] + usize::from(matches!(proof, Proof::Proved | Proof::ProvedWithoutFloats)), counts[1] + 1];
        let mut note = |message: String, more: String| {
            let (source, span) = (&target.sources[entry.source], entry.pattern.root.span.clone());
            errors
                .entry((&source.name, span.clone()))
                .or_insert_with(|| format!("{}{more}", source.error(span, message)));
        };
        let names = match proof {
            Proof::Proved => continue,
            Proof::Operands(line) => {
                note(
                    format!("`{name}` prints `{line}`, which has other operands than its declaration"),
                    declarations(target, &line),
                );
                continue;
            }
            Proof::Refuted(fault, values) => {
                note(format!("`{name}` is wrong {fault}"), values);
                continue;
            }
            Proof::Undecided => &mut report.undecided,
            Proof::NotProved(obstacle) => report.unproved.entry(obstacle).or_default(),
            Proof::ProvedWithoutFloats => report.unproved.entry(Topic::Floats.name().into()).or_default(),
        };
        if !names.contains(name) {
            names.push(name.clone());
        }
    }
    errors.sort_by_cached_key(|(name, span), _| (*name, span.start));
    Ok(errors.into_values().collect())
}

/// The syntaxes that start as this line does.
fn declarations(target: &Target, line: &str) -> String {
    let piece = |piece: &Piece| match piece {
        Piece::Word(word) => word.clone(),
        &Piece::Field(Field::Register(reg_class, 0)) => format!("{{{}}}", target.reg_classes[reg_class].name),
        &Piece::Field(Field::Register(reg_class, view)) => {
            format!("{{{}.{}}}", target.reg_classes[reg_class].name, target.reg_classes[reg_class].views[view])
        }
        &Piece::Field(Field::Mode(mode)) => format!("{{{}}}", target.semantics.modes[mode].name),
        Piece::Field(Field::Number(range)) => format!("{{{} to {}}}", range.start(), range.end()),
        Piece::Field(Field::Address) => "{symbol}".into(),
    };
    let declared = words(line).first().and_then(|&word| target.semantics.by_mnemonic.get(word)).into_iter().flatten();
    let syntaxes = declared.map(|&index| &target.semantics.instructions[index].0);
    let texts = syntaxes.map(|syntax| syntax.iter().map(piece).collect::<Vec<_>>().join(" ").replace(" ,", ","));
    texts.map(|text| format!("\n  declared: {text}")).collect()
}
