//! Makes seeded mistakes in the shipped integer instructions, and counts how many the prover catches.
//!
//! `tests/prove/equivalent-mutants.txt` has the mutants that do just what the original does. Every other one counts.

use std::io::Write;
use std::mem::take;

use fastrand::Rng;
use rayon::prelude::*;

use super::proofs::distinct;
use crate::support::arena::Key;
use crate::target::{ConditionId, Instruction, Modifier, Part, Role, Target};
use crate::verify::smt::{PatternProver, Proof, Topic};

const MUTANTS: usize = 80;

/// Puts another mnemonic in place of the first, of those that are declared with the same operands.
fn mnemonic(target: &Target, it: &mut Instruction, rng: &mut Rng) -> Option<String> {
    let (semantics, Part::Text(text)) = (&target.semantics, it.entry.text.parts.first_mut()?) else { return None };
    let old = text.split_once(' ')?.0.to_owned();
    let operands = |&index: &usize| &semantics.instructions[index].0[1..];
    let own: Vec<_> = semantics.by_mnemonic.get(&old)?.iter().map(operands).collect();
    let is_alike = |(name, declared): &(&String, &Vec<usize>)| {
        **name != old && declared.iter().any(|it| own.contains(&operands(it)))
    };
    let mut others: Vec<_> = semantics.by_mnemonic.iter().filter(is_alike).map(|it| it.0).collect();
    others.sort();
    let new = rng.choice(others)?;
    *text = text.replacen(&old, new, 1);
    Some(format!("{new} for {old}"))
}

/// Lets one hole stand for what another does.
fn operand(_: &Target, it: &mut Instruction, rng: &mut Rng) -> Option<String> {
    let parts = &mut it.entry.text.parts;
    let holes: Vec<_> = (0..parts.len()).filter(|&at| matches!(parts[at], Part::Hole { .. })).collect();
    let (first, second) = (*rng.choice(&holes)?, *rng.choice(&holes)?);
    (parts[first] != parts[second]).then(|| parts[first] = parts[second].clone())?;
    Some(format!("part {first} is part {second}"))
}

fn condition(target: &Target, it: &mut Instruction, rng: &mut Rng) -> Option<String> {
    let new = ConditionId::new(rng.choice(0..target.conditions.len())?);
    let name = &target.conditions[new].0;
    let is_glue =
        |field: usize| matches!(it.entry.roles.get(field), Some(&Role::Form(form)) if target.glue_of(form).is_some());
    let read = it.entry.text.parts.iter().position(|part| matches!(*part, Part::Hole { name, .. } if is_glue(name)));
    if let Some(Part::Hole { modifier, .. }) = read.filter(|_| rng.bool()).map(|at| &mut it.entry.text.parts[at]) {
        *modifier = if *modifier == Modifier::Not { Modifier::None } else { Modifier::Not };
        return Some("reads the opposite condition".into());
    }
    it.gives.replace(new).filter(|&old| old != new).map(|_| format!("gives {name}"))
}

fn attribute(target: &Target, it: &mut Instruction, rng: &mut Rng) -> Option<String> {
    let gives_glue = target.gives_glue(it) || it.second.is_some();
    let (had_it, name) = match rng.u8(..5) {
        0 if !gives_glue => (take(&mut it.writes) != 0, "writes"),
        1 if it.untied.is_none() && !it.updates_spill => (it.tied.take().is_some(), "tied"),
        2 => (!take(&mut it.clobbers).is_empty(), "clobbers"),
        3 => (!take(&mut it.fixed).is_empty(), "fixed"),
        _ => (take(&mut it.is_early), "early"),
    };
    had_it.then(|| format!("without `{name}`"))
}

#[test]
fn most_mutants_are_caught() {
    let equivalent = include_str!("../../../tests/prove/equivalent-mutants.txt");
    let (mut caught, mut missed) = (0, Vec::new());
    for name in ["x86-64", "aarch64", "riscv64"] {
        let (subtargets, rng) = (Target::named(name).unwrap().every_subtarget().unwrap(), &mut Rng::with_seed(18));
        let mut originals: Vec<_> = distinct(&subtargets).into_values().collect();
        originals.retain(|it| matches!(Topic::of(it.1), Topic::Integers | Topic::Vectors));
        let mutant = || {
            let ((target, original), mutate) =
                (*rng.choice(&originals)?, rng.choice([mnemonic, operand, condition, attribute])?);
            let mut mutant = original.clone();
            let change = mutate(target, &mut mutant, rng)?;
            Some((format!("{name} {}: {change}", original.name), target, mutant))
        };
        let mutants: Vec<_> = std::iter::repeat_with(mutant).flatten().take(MUTANTS).collect();
        let prove = |prover: &mut PatternProver, (_, target, mutant): &(String, &Target, Instruction)| {
            prover.prove(target, mutant).unwrap()
        };
        let proofs: Vec<_> = mutants.par_iter().map_init(PatternProver::new, prove).collect();
        for ((label, ..), proof) in mutants.into_iter().zip(proofs) {
            let is_listed = equivalent.lines().any(|line| line.split(" #").next() == Some(&label));
            match proof {
                Proof::Refuted(..) | Proof::Operands(_) => caught += 1,
                _ => missed.extend((!is_listed).then_some(label)),
            }
        }
    }
    writeln!(std::io::stdout(), "mutants caught: {caught}, missed: {missed:#?}").unwrap();
    assert!(missed.len() * 19 <= caught, "caught {caught}, missed {missed:#?}");
}
