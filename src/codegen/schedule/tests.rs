//! Feeds the scheduler random DAGs whose glue fans out, chains and crosses, and runs each schedule on symbols.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::schedule;
use crate::codegen::mir::{Action, Arg, BasicBlock, Function, Inst, InstId, Insts, Pin};
use crate::ir::Block;
use crate::rewrite::node::Position;
use crate::rewrite::node::{Scalar, Ty};
use crate::support::arena::{Arena, Key, Map};
use crate::support::diagnostic::Source;
use crate::target::{Role, Target};

/// Two glue registers. Only the forms and the writes of these instructions matter, not what their patterns compute.
const MACHINE: &str = r#"
    bank r bytes 8 holds (i64) views (x) { r0 ("r0") r1 ("r1") r2 ("r2") }
    glue x  glue y  form gx in x  form gy in y
    convention { stack_pointer r0 frame_pointer r1 preserved (r1) stack_align 8 }
    for name in move_r, spill_r, reload_r, jump, return, add { text $name "" }
    for g in gx, gy {
      save_$g: r = a:$g:i64 => "save $g"
      restore_$g: $g = a:r:i64 => "restore $g"
    }
    constant: r = (0):i64 => "constant"
    constant_spoiling: r = (1):i64 => "constant spoiling" writes x
    plain: r = a:r + b:r => "plain"
    read_both: r = a:gx + b:gy => "read both"
    for (g, own, other) in (gx, x, y), (gy, y, x) {
      spoil_$g: r = a:r + b:r => "spoil $g" writes $own
      produce_$g: $g = a:r + b:r => "produce $g"
      produce_crossing_$g: $g = a:r + b:r => "produce crossing $g" writes $other
      read_$g: r = a:$g + b:r => "read $g"
      read_spoiling_$g: r = a:$g + b:r => "read spoiling $g" writes $own
      chain_$g: $g = a:$g + b:r => "chain $g"
      convert_$g: $g = a:gx + b:gy => "convert $g"
    }
"#;
/// The instructions that save and restore come first.
const COPIES: usize = 4;

static TARGET: LazyLock<Target> = LazyLock::new(|| Target::parse(&Source::new("glue.target", MACHINE)).unwrap());

/// Each recipe picks an instruction, its operands among the latest results, whether it floats, loads or is an effect,
/// and its place in the input.
fn dag(recipes: &[(usize, [usize; 2], u8, u32)]) -> Function {
    let (target, block) = (&*TARGET, Block::default());
    let mut insts = Insts::default();
    let entry = insts.push(Inst::new(Action::Entry, Pin::Skeleton(block)));
    let (mut skeleton, mut floating, mut results) = (Vec::new(), Vec::new(), Vec::new());
    for &(kind, picks, pinning, place) in recipes {
        let id = Key::new(COPIES + kind % (target.written().len() - COPIES));
        let instruction = &target.instructions[id];
        let args = instruction.entry.roles.iter().zip(picks).map(|(&role, pick)| {
            let Role::Form(form) = role else { unreachable!() };
            let mut fitting = results.iter().rev().filter(|&&(_, given)| given == form).cycle();
            let &(value, _) = fitting.nth(pick)?;
            Some(if target.glue_of(form).is_some() { Arg::Glue(value, None) } else { Arg::Value(value) })
        });
        let Some(args) = args.collect::<Option<smallvec::SmallVec<_>>>() else { continue };
        let here = Position { block, epoch: skeleton.len() as u32 };
        let pin = match pinning {
            _ if args.is_empty() => Pin::Constant,
            0 if instruction.out.is_some() => Pin::Skeleton(block),
            1 | 2 => Pin::At(here),
            3 => Pin::After(here),
            _ => Pin::After(Position::default()),
        };
        let (reg_class, origins) = (instruction.out, smallvec::smallvec![(block, place)]);
        let inst = insts.push(Inst {
            args,
            reg_class,
            ty: Ty::scalar(Scalar::Int(64)),
            origins,
            ..Inst::new(Action::Described(id), pin)
        });
        match pin {
            Pin::Skeleton(_) => skeleton.push(inst),
            Pin::Constant => {}
            _ => floating.push(inst),
        }
        results.push((inst, instruction.result.unwrap()));
    }
    skeleton.push(insts.push(Inst::new(Action::Return, Pin::Skeleton(block))));
    let block = BasicBlock { insts: skeleton, floating, entry: Some(entry), ..BasicBlock::default() };
    Function { insts, blocks: Arena::filled(block, 1), ..Function::default() }
}

/// Stands for what an instruction computes from its operands and, if it loads, from memory after so many effects.
fn symbol(inst: &Inst, operands: &[u64], effects: u32) -> u64 {
    let Action::Described(id) = inst.action else { return 0 };
    let memory = matches!(inst.pin, Pin::At(_)).then_some(effects);
    if id.index() < COPIES {
        operands[0]
    } else {
        std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new().hash_one((id, operands, memory))
    }
}

fn check(mut code: Function) -> Result<(), TestCaseError> {
    let (target, block) = (&*TARGET, Block::default());
    let mut meant = Arena::<InstId, u64>::default();
    for inst in code.insts.values() {
        let operands: Vec<u64> = inst.operands().map(|operand| meant[operand]).collect();
        meant.push(symbol(inst, &operands, if let Pin::At(load) = inst.pin { load.epoch } else { 0 }));
    }
    let (skeleton, floating) = (code.blocks[block].insts.clone(), code.blocks[block].floating.clone());
    schedule(target, &mut code).map_err(|error| TestCaseError::fail(error.to_string()))?;

    let (mut computed, mut glue, mut effects) = (Map::<InstId, u64>::default(), [None; 2], Vec::new());
    for &id in &code.blocks[block].insts[1..] {
        let inst = &code.insts[id];
        let Some(instruction) = inst.described(target) else {
            effects.push(id);
            continue;
        };
        let read = |(role, arg): (&Role, &Arg)| match (*role, arg) {
            (Role::Form(form), Arg::Glue(..)) => glue[target.glue_of(form)?.index()],
            _ => computed.get(&arg.register()?).copied(),
        };
        let operands: Option<Vec<u64>> = instruction.entry.roles.iter().zip(&inst.args).map(read).collect();
        prop_assert!(operands.is_some(), "{} reads what is not there", instruction.name);
        let result = symbol(inst, &operands.unwrap(), effects.len() as u32);
        prop_assert!(computed.insert(id, result).is_none());
        for (register, held) in
            glue.iter_mut().enumerate().filter(|(register, _)| instruction.writes >> register & 1 == 1)
        {
            *held = (target.glue_of(instruction.result.unwrap()) == Some(Key::new(register))).then_some(result);
        }
        match inst.pin {
            Pin::Skeleton(_) => effects.push(id),
            Pin::At(_) => prop_assert!(id.index() < meant.len(), "a load is repeated"),
            Pin::After(guard) => {
                prop_assert!(guard.epoch as usize <= effects.len(), "{} runs before its guard", instruction.name)
            }
            Pin::Constant => {}
        }
    }
    prop_assert_eq!(&effects, &skeleton);
    prop_assert_eq!(code.blocks[block].insts.last(), skeleton.last());
    for id in skeleton[..skeleton.len() - 1].iter().chain(&floating) {
        // A producer of glue may give way to its twin, or to its repeats.
        let is_right = computed.get(id).map_or(code.insts[*id].reg_class.is_none(), |&result| result == meant[*id]);
        prop_assert!(is_right, "{id:?} computes something else");
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_reader_gets_its_producers_glue(recipes in prop::collection::vec((0..64usize, [0..4usize, 0..4usize], 0..8u8, 0..40u32), 1..60)) {
        check(dag(&recipes))?;
    }
}
