//! A hash of all that an instruction's proof rests on: the instruction with its operands, the semantics of the mnemonics
//! in their texts, and the source of the prover. So an edit makes only those instructions due that it bears on.

use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use sha2::{Digest, Sha256};

use crate::rewrite::rules::{Term, TermKind};
use crate::support::arena::{Arena, Key};
use crate::target::semantics::words;
use crate::target::{Entry, Instruction, OperandId, Part, Role, Target, Template};
use crate::verify::smt::fingerprint::{digest_of_sources, sources};

static PROVER: LazyLock<Sha256> = LazyLock::new(|| {
    let own = sources!("mod.rs", "cases.rs", "claims.rs", "encode.rs", "execute.rs", "memory.rs");
    let shared = sources!("../formula.rs", "../operations.rs", "../run.rs", "../solver.rs");
    digest_of_sources(
        own.into_iter().chain(shared).chain(sources!("../../../target/instances.rs", "../../../target/semantics.rs")),
    )
});

#[derive(Clone)]
struct Digester(Sha256);

impl Hasher for Digester {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finalize().iter().take(8).fold(0, |hash, &byte| hash << 8 | u64::from(byte))
    }
}

/// The keys of one subtarget's instructions.
pub(crate) struct Keys<'a> {
    target: &'a Target,
    /// Of what every proof rests on.
    common: Digester,
    operands: Arena<OperandId, u64>,
}

impl<'a> Keys<'a> {
    pub fn new(target: &'a Target) -> Self {
        let (semantics, stack, mut common) = (&target.semantics, &target.stack, Digester(PROVER.clone()));
        (&semantics.state, &semantics.glued, &semantics.modes, target.word(), target.is_structured).hash(&mut common);
        (stack.pointer, stack.frame_pointer, stack.scratch, &stack.reserved).hash(&mut common);
        target.registers.values().for_each(|it| (it.reg_class, &it.spellings).hash(&mut common));
        target.reg_classes.values().for_each(|it| (it.bytes, &it.holds, &it.extends).hash(&mut common));
        target.conditions.iter().for_each(|(id, it)| (it, semantics.conditions.get(&id)).hash(&mut common));
        for (id, form) in target.forms.iter() {
            (&form.name, form.mask_bits, target.reg_class_of(id), target.glue_of(id)).hash(&mut common);
            (1..=128).for_each(|bits| semantics.promises.get(&(id, bits)).hash(&mut common));
        }
        target.text("slot").map(|text| &target.texts[text][0].0).hash(&mut common);
        let mut keys = Self { target, common, operands: Arena::default() };
        for operand in target.operands.values() {
            let mut hasher = Digester(Sha256::new());
            operand.alternatives.iter().for_each(|&id| keys.entry(&target.alternatives[id], &mut hasher));
            keys.operands.push(hasher.finish());
        }
        keys
    }

    pub fn of(&self, it: &Instruction) -> String {
        let (target, hasher) = (self.target, &mut self.common.clone());
        self.entry(&it.entry, hasher);
        [&it.untied, &it.spilled, &it.inverse].into_iter().for_each(|text| {
            text.is_some().hash(hasher);
            text.iter().for_each(|text| self.text(text, hasher));
        });
        (it.result, it.second, it.alias, it.out, it.fixed_out, it.tied, it.updates_spill, &it.fixed).hash(hasher);
        (&it.temps, &it.clobbers, it.is_early, it.writes, it.gives, &it.sets, &it.widest).hash(hasher);
        it.calls.then_some(&target.stack.callee_saved).hash(hasher);
        target.vectors.as_ref().filter(|_| it.widest.is_some()).map(|it| (it.bits, &it.elements)).hash(hasher);
        for test in target.written().filter(|test| !it.sets.is_empty() && test.tests.is_some()) {
            test.gives.hash(hasher);
            self.entry(&test.entry, hasher);
        }
        format!("{:016x}", hasher.finish())
    }

    fn entry(&self, entry: &Entry, hasher: &mut Digester) {
        let pattern = &entry.pattern;
        format!("{:?}", (&pattern.scalars, &pattern.shapes, &entry.reach, &entry.spillable)).hash(hasher);
        (pattern.guards.len(), entry.values.len()).hash(hasher);
        for term in [&pattern.root].into_iter().chain(&pattern.guards).chain(&entry.values).flat_map(Term::walk) {
            (term.ty.scalar, term.ty.shape).hash(hasher);
            match &term.kind {
                TermKind::Op(op, flags, _) => (op.name(), flags.bits()).hash(hasher),
                TermKind::Query(query, _) => query.hash(hasher),
                TermKind::Reciprocal(_) => "reciprocal".hash(hasher),
                leaf => format!("{leaf:?}").hash(hasher),
            }
        }
        for role in &entry.roles {
            match *role {
                Role::Operand(operand) if operand.index() < self.operands.len() => self.operands[operand].hash(hasher),
                other => format!("{other:?}").hash(hasher),
            }
        }
        self.text(&entry.text, hasher);
        entry.negation.iter().for_each(|&negation| self.text(&self.target.alternatives[negation].text, hasher));
    }

    /// A word before a hole may be the start of a mnemonic that ends in a condition.
    fn text(&self, text: &Template, hasher: &mut Digester) {
        let semantics = &self.target.semantics;
        text.hash(hasher);
        let pieces = text.parts.iter().filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None });
        for piece in pieces {
            let words = words(piece);
            let start = words.last().filter(|word| piece.ends_with(**word) && word.starts_with(char::is_alphabetic));
            let longer = semantics.by_mnemonic.keys().filter(|name| start.is_some_and(|start| name.starts_with(start)));
            let mut names: Vec<&str> = words.iter().copied().chain(longer.map(String::as_str)).chain([""]).collect();
            names.sort_unstable();
            let declared = names.into_iter().filter_map(|name| semantics.by_mnemonic.get(name)).flatten();
            declared.for_each(|&index| semantics.instructions[index].hash(hasher));
        }
    }
}
