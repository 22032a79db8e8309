//! Random control-flow graphs must come out structured, valid, and doing what they did.

use std::collections::BTreeSet;
use std::fmt::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::Source;
use crate::ir::{Block, Opcode};
use crate::support::arena::Key;
use crate::verify::interpret::{Machine, Stop};

/// Prints each step of the walk, and stirs its value. Ends the program after a while, since the walk may not end.
const PRELUDE: &str = r#"
@format = constant [7 x i8] c"%d %x\0A\00"
@steps = global i32 0
declare i32 @printf(ptr, ...)
declare void @exit(i32)
define i32 @step(i32 %block, i32 %value) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %block, i32 %value)
  %steps = load i32, ptr @steps
  %next = add i32 %steps, 1
  store i32 %next, ptr @steps
  %sum = add i32 %value, %next
  %product = mul i32 %sum, -1640531535
  %stirred = lshr i32 %product, 9
  %done = icmp eq i32 %steps, 60
  br i1 %done, label %stop, label %go
stop:
  call void @exit(i32 0)
  unreachable
go:
  ret i32 %stirred
}
define i32 @main() {
  br label %again
again:
  %seed = phi i32 [ 1, %0 ], [ %stirred, %again ]
  %result = call i32 @walk(i32 %seed)
  %stirred = call i32 @step(i32 -1, i32 %result)
  br label %again
}
"#;

/// A program that walks a graph. Each block has some phis, and uses values from the blocks that dominate it.
fn program(edges: &[Vec<Block>], mut dice: impl Iterator<Item = usize>) -> String {
    let cfg = Cfg::from_edges(edges.len(), |block| &edges[block.index()]);
    let mut roll = |sides: usize| dice.next().unwrap() % sides;
    let available = |block: Option<Block>, roll: usize| {
        let dominator = std::iter::successors(block, |&block| cfg.immediate_dominator(block)).nth(roll);
        dominator.map_or("%seed".into(), |block| format!("%v{}", block.index()))
    };
    let mut text = format!("{PRELUDE}define i32 @walk(i32 %seed) {{\n");
    for (index, targets) in edges.iter().enumerate() {
        let block = Block::new(index);
        writeln!(text, "b{index}:").unwrap();
        let sources: Vec<_> = (0..edges.len()).filter(|&from| edges[from].contains(&block)).collect();
        let phis = if sources.is_empty() { 0 } else { roll(3) };
        for phi in 0..phis {
            let mut args = Vec::new();
            for &from in &sources {
                let swaps = from == index && roll(2) == 0;
                let value = if swaps {
                    format!("%p{index}.{}", roll(phis))
                } else {
                    available(Some(Block::new(from)), roll(3))
                };
                args.extend(edges[from].iter().filter(|&&to| to == block).map(|_| format!("[ {value}, %b{from} ]")));
            }
            writeln!(text, "  %p{index}.{phi} = phi i32 {}", args.join(", ")).unwrap();
        }
        let mut value = available(cfg.immediate_dominator(block), roll(4));
        for phi in 0..phis {
            writeln!(text, "  %s{index}.{phi} = sub i32 %p{index}.{phi}, {value}").unwrap();
            value = format!("%s{index}.{phi}");
        }
        writeln!(text, "  %v{index} = call i32 @step(i32 {index}, i32 {value})").unwrap();
        let labels: Vec<_> = targets.iter().map(|target| format!("label %b{}", target.index())).collect();
        let terminator = match &labels[..] {
            [] if roll(6) == 0 => "call void @exit(i32 0)\n  unreachable".into(),
            [] => format!("ret i32 {}", available(Some(block), roll(3))),
            [only] => format!("br {only}"),
            [yes, no] => format!("%c{index} = trunc i32 %v{index} to i1\n  br i1 %c{index}, {yes}, {no}"),
            [default, cases @ ..] => {
                let cases: Vec<_> =
                    cases.iter().enumerate().map(|(case, label)| format!("i32 {case}, {label}")).collect();
                let choose = format!("%c{index} = urem i32 %v{index}, {}", labels.len());
                format!("{choose}\n  switch i32 %c{index}, {default} [ {} ]", cases.join(" "))
            }
        };
        writeln!(text, "  {terminator}").unwrap();
    }
    text + "}\n"
}

/// Short edges make nests, and long ones tangles.
pub(crate) fn programs() -> impl Strategy<Value = String> {
    let target = prop_oneof![5 => 1..4_isize, 1 => -3..1_isize, 1 => -20..20_isize];
    let targets = prop_oneof![1 => vec(target.clone(), 0..6), 4 => vec(target, 1..3)];
    (vec(targets, 2..24), vec(0..60_usize, 97)).prop_map(|(blocks, dice)| {
        let count = blocks.len() as isize;
        let edges = (0..).zip(blocks).map(|(block, offsets): (isize, _)| {
            let targets = offsets.into_iter().map(|offset| (block + offset).max(1));
            targets.filter(|&target| target < count).map(|target| Block::new(target as usize)).collect()
        });
        program(&edges.collect::<Vec<_>>(), dice.into_iter().cycle())
    })
}

/// Whether dropping self loops, and merging straight lines and the arms of ifs, leaves one block.
fn is_structured(body: &Body) -> bool {
    let successors = |block| body.successors(block).iter().map(|to: &Block| to.index()).collect::<BTreeSet<_>>();
    let mut graph: Vec<_> = body.blocks.keys().map(successors).collect();
    for _ in 1..graph.len() {
        graph.iter_mut().enumerate().for_each(|(block, targets)| _ = targets.remove(&block));
        let edges = graph.iter().enumerate().flat_map(|(from, targets)| targets.iter().map(move |&to| (from, to)));
        let is_only_way_in = |to: usize| graph.iter().filter(|targets| targets.contains(&to)).count() == 1;
        let mut merges = edges.filter(|&(from, to)| is_only_way_in(to) && graph[from].len().min(graph[to].len()) <= 1);
        let Some((from, to)) = merges.next() else { return false };
        let targets = std::mem::take(&mut graph[to]);
        graph[from].remove(&to);
        graph[from].extend(targets);
    }
    let opcodes = || body.blocks.keys().map(|block| &body.inst(body.terminator(block)).opcode);
    opcodes().filter(|&opcode| *opcode == Opcode::Ret).count() <= 1 && opcodes().all(|opcode| *opcode != Opcode::Switch)
}

fn parse(text: &str) -> Module {
    Module::parse(&Source::new("test.ll", text)).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Structurizes the last function, and reads the module back, which verifies it.
fn structurized(module: &Module, limit: usize) -> Module {
    let mut result = module.clone();
    let GlobalKind::Function(function) = &mut result.globals[module.definitions().last().unwrap().0].kind else {
        unreachable!()
    };
    function.body = Some(structurize_within(last_body(module), &module.layout, limit).unwrap());
    parse(&result.to_string())
}

fn last_body(module: &Module) -> &Body {
    module.definitions().last().unwrap().2
}

/// The interpreter also stops if poison reaches a branch or is printed.
fn output(module: &Module) -> Vec<u8> {
    let mut output = Vec::new();
    let mut machine = Machine::new(module, &mut output).unwrap();
    machine.steps_left = 1_000_000;
    assert!(matches!(machine.run_main(&[]), Ok(0) | Err(Stop::Exit(0))), "{module}");
    drop(machine);
    output
}

proptest! {
    #![proptest_config(Config { cases: 500, max_shrink_iters: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn random_graphs_do_the_same_when_structured(text in programs()) {
        let original = parse(&text);
        let expected = output(&original);
        // With no phis allowed, memory carries the values.
        for limit in [usize::MAX, 0] {
            let result = structurized(&original, limit);
            prop_assert!(is_structured(last_body(&result)), "{result}");
            prop_assert!(output(&result) == expected, "{result}");
            let again = structurized(&result, usize::MAX);
            prop_assert_eq!(Cfg::new(last_body(&again)).successors, Cfg::new(last_body(&result)).successors);
        }
    }
}

#[test]
fn output_stays_linear_when_many_values_leave_by_many_exits() {
    let size = |exits: usize| {
        let mut text = String::from("define i32 @f(i32 %x) {\n  br label %b0\n");
        for exit in 0..exits {
            let next = (exit + 1) % exits;
            writeln!(text, "b{exit}:\n  %v{exit} = add i32 %x, {exit}\n  %c{exit} = icmp eq i32 %v{exit}, 0").unwrap();
            writeln!(text, "  br i1 %c{exit}, label %e{exit}, label %b{next}").unwrap();
            writeln!(text, "e{exit}:\n  %r{exit} = mul i32 %v{exit}, 3\n  ret i32 %r{exit}").unwrap();
        }
        let mut module = parse(&(text + "}\n"));
        module.structurize().unwrap();
        parse(&module.to_string()).to_string().len()
    };
    assert!(size(5000) < 12 * size(500));
}

#[test]
fn refuses_indirectbr_by_name() {
    let mut module = parse("define void @f(ptr %p) {\n  indirectbr ptr %p, [label %a]\na:\n  ret void\n}");
    assert!(module.structurize().unwrap_err().to_string().starts_with("cannot structurize @f: `indirectbr`"));
}
