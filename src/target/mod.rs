//! Takes a description's text and returns a [`Target`]: registers, a calling convention, and instructions with the
//! patterns that they cover and the text that they print.
//!
//! Every name in a returned target is resolved and every pattern is well typed, so later stages need no checks.

pub(crate) mod assembler;
mod convention;
mod coverage;
mod entry;
mod expansion;
mod index;
mod instances;
mod reach;
mod read;
pub(crate) mod semantics;
mod subtarget;
mod template;
mod vectors;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub(crate) use convention::{Abi, Convention};
pub(crate) use entry::*;
pub(crate) use expansion::{Effort, Probe, Shown};
pub(crate) use index::Root;
pub(crate) use instances::Instance;
pub(crate) use reach::{Offsets, Reach};
pub(crate) use subtarget::{Conditions, Subtarget};
pub(crate) use template::{Modifier, Part, Template};
pub(crate) use vectors::{Literal, Vectors};

use crate::ir::{DataLayout, MachineCall, Op, Placement, Reg, Type};
use crate::rewrite::node::{Repertoire, Ty};
use crate::rewrite::rules::Index;
use crate::support::arena::{Arena, Map, OrderedMap, key};
use crate::support::diagnostic::{Error, Result, Source, Span};
use crate::support::shipped::TARGETS;
use crate::target::assembler::Assembler;

key!(pub(crate) RegClassId);
key!(pub(crate) FormId);
key!(
    /// A register that is never allocated, such as the flags: a value in it lives only until the next write.
    pub(crate) GlueId
);
key!(pub(crate) ConditionId);
key!(pub(crate) OperandId);
key!(pub(crate) AlternativeId);
key!(pub(crate) InstructionId);
key!(pub(crate) TextId);

/// A machine that glair can compile for.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub(crate) name: String,
    /// The descriptions that it extends, and then its own.
    pub(crate) descriptions: Vec<Source>,
    /// Those, each before the files that it includes.
    pub(crate) sources: Vec<Source>,
    /// The architectures, as a triple's first part names them, that this describes.
    pub(crate) triples: Vec<String>,
    pub(crate) layout: DataLayout,
    /// The size of each instruction in a text that states none.
    instruction_bytes: u32,
    /// The most that one line of a text assembles to.
    pub(crate) line_bytes: u32,
    /// How far the text `jump` goes, and any branch that states no range of its own.
    pub(crate) jump_range: Option<u32>,
    pub(crate) reg_classes: Arena<RegClassId, RegClass>,
    pub(crate) registers: Arena<Reg, Register>,
    /// The registers that have shorter encodings.
    pub(crate) compact: Vec<Reg>,
    pub(crate) glue: Arena<GlueId, String>,
    pub(crate) forms: Arena<FormId, Form>,
    /// Each condition's name, and its negation.
    pub(crate) conditions: Arena<ConditionId, (String, ConditionId)>,
    pub(crate) convention: Convention,
    pub(crate) assembler: Assembler,
    pub(crate) stack: Stack,
    /// The registers that a call may change.
    pub(crate) volatile: Vec<Reg>,
    pub(crate) operands: Arena<OperandId, Operand>,
    pub(crate) alternatives: Arena<AlternativeId, Entry>,
    pub(crate) instructions: Arena<InstructionId, Instruction>,
    /// The texts that no pattern selects: moves, spills, jumps and what frames need.
    /// Of a text's variants, the first that reaches the offset is used.
    pub(crate) texts: Arena<TextId, Vec<(Template, Reach)>>,
    /// What the assembler is told at the start of each function, after the text `begin_function`.
    pub(crate) directives: Vec<String>,
    text_ids: Map<String, TextId>,
    /// The instructions with this operation at their root, or with none, that can give a result of this type.
    by_root: Map<(Option<Op>, Ty), Index<InstructionId>>,
    /// The alternatives of an operand with this operation at their root, or with none.
    alternatives_by_root: Map<(OperandId, Option<Op>), Index<AlternativeId>>,
    /// The copies of the instruction for inline assembly that have an output. They come after all others.
    statements: Map<(RegClassId, Placement), InstructionId>,
    pub(crate) repertoire: Arc<Repertoire>,
    /// An instruction extends the lanes of a vector in memory.
    pub(crate) has_extending_loads: bool,
    /// An operand of some load is the sum of two values that are no constants.
    pub(crate) has_indexed_addresses: bool,
    /// Its control flow is nested ifs and loops, with no jumps.
    pub(crate) is_structured: bool,
    pub(crate) intrinsics: Map<String, semantics::Intrinsic>,
    /// The intrinsics that patterns name, in the order of their numbers, and whether each keeps its order.
    pub(crate) selected_intrinsics: OrderedMap<String, bool>,
    pub(crate) vectors: Option<Vectors>,
    plans: expansion::Plans,
    pub(crate) semantics: semantics::Semantics,
    /// The bits of each property that the object's `.note.gnu.property` states.
    pub(crate) properties: BTreeMap<u32, u32>,
    switches: subtarget::Switches,
    /// What the function asks for that a `when` block refuses.
    refused: Option<String>,
}

/// Where something is declared: in which of the target's sources, and where in that.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub source: usize,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct RegClass {
    pub name: String,
    pub origin: Origin,
    pub bytes: u32,
    pub holds: Vec<Ty>,
    /// The narrow types whose upper bits every instruction keeps in order, so that no register is ever just garbage.
    pub extends: Vec<Ty>,
    /// The names by which a text picks one of a register's spellings.
    pub views: Vec<String>,
    /// In the order in which they are handed out.
    pub registers: Vec<Reg>,
    /// The form that promises nothing but that the value is in this register class.
    pub form: FormId,
}

#[derive(Clone, Debug)]
pub(crate) struct Register {
    pub name: String,
    pub reg_class: RegClassId,
    /// One for each of the register class's views.
    pub spellings: Vec<String>,
    pub dwarf: Option<u32>,
}

/// A way to hold a value. Extraction picks one instruction for each form in which a class is needed.
#[derive(Clone, Debug)]
pub(crate) struct Form {
    pub name: String,
    pub home: Home,
    /// If it is a way to hold a mask, the bits that each lane fills.
    pub mask_bits: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Home {
    RegClass(RegClassId),
    Glue(GlueId),
}

/// What frames need of the calling convention.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stack {
    pub callee_saved: Vec<Reg>,
    /// What a function with another convention than C's keeps too, although its own calls do not.
    pub also_callee_saved: Vec<Reg>,
    pub pointer: Reg,
    pub frame_pointer: Reg,
    /// Calls keep only this many of a callee-saved register's bytes.
    pub callee_saved_bytes: Option<u32>,
    /// How far the frame pointer points above the place where its old value is saved.
    pub frame_pointer_bias: u32,
    /// The least that a `push` text moves the stack pointer.
    pub push_bytes: u32,
    /// Holds an address that an offset does not reach. It is reserved.
    pub scratch: Option<Reg>,
    /// Never allocated, so texts may use them freely.
    pub reserved: Vec<Reg>,
    /// Where a call puts the return address, if it does not push it. It is never allocated.
    pub link: Option<Reg>,
    /// What a call pushes.
    pub return_address_bytes: u32,
    /// The bytes below the stack pointer that a function which calls nothing may use.
    pub red_zone: u32,
    /// How many bytes above the stack pointer a caller that probes its stack may leave untouched.
    pub unprobed_bytes: u32,
}

impl Target {
    /// The names of the targets that glair ships.
    pub fn names() -> impl Iterator<Item = &'static str> {
        TARGETS.keys().filter_map(|name| name.strip_suffix(".target"))
    }

    /// A target that glair ships.
    pub fn named(name: &str) -> Result<Self> {
        Self::parse(&shipped(name)?)
    }

    /// Reads a description. The target takes its name from the file.
    pub fn parse(source: &Source) -> Result<Self> {
        Self::read(source, None, &Conditions::default())
    }

    /// `bases` has the descriptions that it extends, if they have been read before.
    fn read(source: &Source, bases: Option<&[Source]>, conditions: &Conditions) -> Result<Self> {
        let mut target = read::read(source, bases, conditions)?;
        target.name = Path::new(&source.name).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        target.check_convention()?;
        target.index();
        target.volatile =
            target.registers.keys().filter(|register| !target.stack.callee_saved.contains(register)).collect();
        target.repertoire = Arc::new(target.find_repertoire());
        target.add_statements();
        Ok(target)
    }

    /// The shipped target for a triple such as `x86_64-pc-linux-gnu`.
    pub fn for_triple(triple: &str) -> Result<Self> {
        let architecture = triple.split('-').next().unwrap_or_default();
        // Reading a whole description takes milliseconds.
        let mentions =
            |source: Source| source.text.lines().any(|line| line.starts_with("triples") && line.contains(architecture));
        for name in Self::names().filter(|name| shipped(name).is_ok_and(mentions)) {
            let target = Self::named(name)?;
            if target.triples.iter().any(|known| known == architecture) {
                return Ok(target);
            }
        }
        Err(Error::new(format!("glair ships no target for `{triple}`: name one with --target")))
    }

    fn add_statements(&mut self) {
        let Some(&plain) = self.rooted_at(Some(Op::Assembly), Ty::OPAQUE).first() else { return };
        for reg_class in self.reg_classes.keys() {
            for (is_tied, is_early) in [(false, false), (false, true), (true, false), (true, true)] {
                let (out, tied) = (Some(reg_class), is_tied.then_some(0));
                let id =
                    self.instructions.push(Instruction { out, tied, is_early, ..self.instructions[plain].clone() });
                self.statements.insert((reg_class, Placement { is_tied, is_early }), id);
            }
        }
    }

    /// The instructions that its descriptions have.
    pub(crate) fn written(&self) -> impl ExactSizeIterator<Item = &Instruction> + Clone {
        self.instructions.values().take(self.instructions.len() - self.statements.len())
    }

    /// For inline assembly whose output the allocator places.
    pub(crate) fn instruction_for(&self, call: &MachineCall) -> Option<InstructionId> {
        let (output, placement) = call.results.first().zip(call.assembly.as_ref()?.placement)?;
        self.statements.get(&(self.registers[*output].reg_class, placement)).copied()
    }

    /// Whether `op` has a pattern whose operands are all registers. `operand` is the type of the last operand, if any.
    pub(crate) fn selects(&self, op: Op, result: &Type, operand: Option<&Type>) -> bool {
        let op = op.mirrored_less().unwrap_or(op);
        self.repertoire.selects.contains(&(op, Ty::of(result), operand.map(Ty::of)))
    }

    pub(crate) fn text(&self, name: &str) -> Option<TextId> {
        self.text_ids.get(name).copied()
    }

    /// The text `KIND_CLASS` for the register's class.
    pub(crate) fn text_for(&self, kind: &str, register: Reg) -> Option<TextId> {
        self.text(&[kind, "_", &self.reg_classes[self.registers[register].reg_class].name].concat())
    }

    pub(crate) fn text_name(&self, text: TextId) -> &str {
        self.text_ids.iter().find(|entry| *entry.1 == text).map_or("", |entry| entry.0)
    }

    /// The registers that may hold values, the best first. Callee-saved ones come last: each costs a save and a
    /// restore.
    pub(crate) fn allocatable(&self, reg_class: RegClassId, reserves_frame_pointer: bool) -> Vec<Reg> {
        let stack = &self.stack;
        let special =
            [Some(stack.pointer), stack.link, stack.scratch, reserves_frame_pointer.then_some(stack.frame_pointer)];
        let mut registers = self.reg_classes[reg_class].registers.clone();
        registers.retain(|register| !special.contains(&Some(*register)) && !stack.reserved.contains(register));
        registers.retain(|register| !self.convention.withheld.contains_key(register));
        registers.sort_by_key(|register| stack.callee_saved.contains(register));
        registers
    }

    /// The bytes of a register that a call keeps, if it is callee-saved.
    pub(crate) fn callee_saved_bytes(&self, register: Reg) -> u32 {
        self.reg_classes[self.registers[register].reg_class]
            .bytes
            .min(self.stack.callee_saved_bytes.unwrap_or(u32::MAX))
    }

    /// Whether any bits at all in a register make a value of this type.
    pub(crate) fn takes_any_bits(&self, ty: Ty) -> bool {
        !self.reg_classes.values().any(|reg_class| reg_class.extends.contains(&ty))
    }

    pub(crate) fn reg_class_for(&self, ty: Ty) -> Option<RegClassId> {
        if ty.is_vector() {
            return self.vectors.as_ref().map(|vectors| vectors.reg_class);
        }
        self.reg_classes.keys().find(|&reg_class| self.reg_classes[reg_class].holds.contains(&ty))
    }

    pub(crate) fn reg_class_of(&self, form: FormId) -> Option<RegClassId> {
        match self.forms[form].home {
            Home::RegClass(reg_class) => Some(reg_class),
            Home::Glue(_) => None,
        }
    }

    pub(crate) fn glue_of(&self, form: FormId) -> Option<GlueId> {
        match self.forms[form].home {
            Home::RegClass(_) => None,
            Home::Glue(glue) => Some(glue),
        }
    }

    pub(crate) fn gives_glue(&self, instruction: &Instruction) -> bool {
        instruction.result.is_some_and(|form| self.glue_of(form).is_some())
    }

    /// Whether an instruction leaves its result in glue or in a fixed register, so that a twin can give another.
    pub(crate) fn fixes_result(&self, instruction: &Instruction) -> bool {
        self.gives_glue(instruction) || instruction.fixed_out.is_some()
    }

    /// Whether a value in the form `given` will do where `wanted` is needed.
    pub(crate) fn satisfies(&self, given: FormId, wanted: FormId) -> bool {
        let is_plain = |reg_class| self.reg_classes[reg_class].form == wanted && self.forms[given].mask_bits.is_none();
        given == wanted || self.reg_class_of(given).is_some_and(is_plain)
    }

    /// The instructions that copy a glue form into a register, and back.
    pub(crate) fn glue_copies(&self, form: FormId, ty: Ty) -> Option<(InstructionId, InstructionId)> {
        let plain = self.reg_classes[self.reg_class_for(ty)?].form;
        let conversion = |from: FormId, to: FormId| {
            self.rooted_at(None, ty).iter().copied().find(|&id| {
                let instruction = &self.instructions[id];
                let is_harmless = from != form || instruction.writes == 0;
                instruction.entry.roles == [Role::Form(from)]
                    && instruction.result.is_some_and(|result| self.satisfies(result, to))
                    && is_harmless
            })
        };
        Some((conversion(form, plain)?, conversion(plain, form)?))
    }
}

fn shipped(name: &str) -> Result<Source> {
    shipped_file(&Path::new(FOLDER).join(format!("{name}.target"))).unwrap_or_else(|| {
        let names = Target::names().collect::<Vec<_>>().join(", ");
        Err(Error::new(format!("there is no target `{name}`; glair ships {names}")))
    })
}

/// What the names of the shipped files start with.
const FOLDER: &str = "targets";

fn contents(path: &Path) -> Option<&'static [u8]> {
    TARGETS.get(path.strip_prefix(FOLDER).ok()?.to_str()?).copied()
}

fn shipped_file(path: &Path) -> Option<Result<Source>> {
    Some(Source::from_bytes(path.display().to_string(), contents(path)?.into()))
}

/// What a shipped file includes is shipped too.
pub(crate) fn is_shipped(source: &Source) -> bool {
    contents(Path::new(&source.name)) == Some(source.text.as_bytes())
}
