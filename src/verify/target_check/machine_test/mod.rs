//! Holds the shipped semantics to the machines. Each declared instruction is written out with random operands,
//! assembled, and run on edge and random values. Every register, flag and byte that the semantics define has to agree.
//!
//! `GLAIR_SEED=7` draws other ones.

mod evaluate;
mod harness;

use evaluate::{Bits, State, Stop};
use fastrand::Rng;
use harness::{ENTRY, FLAGS, MEMORY, Machine, RECORD, RECORD_BYTES, VECTORS, stub};

use crate::ir::Reg;
use crate::rewrite::node::mask;
use crate::support::arena::{Key, OrderedMap};
use crate::target::Target;
use crate::target::semantics::{Expression, Field, Piece, Statement, Syntax, Value, words};

const SPELLINGS: usize = 6;
const STATES: usize = 16;
/// A line whose requirements do not hold is drawn anew so many times.
const TRIES: usize = 600;
const CELL: u64 = RECORD + MEMORY as u64 + 32;

#[test]
fn x86_64() {
    compare(&harness::X86_64);
}

#[test]
fn aarch64() {
    compare(&harness::AARCH64);
}

#[test]
fn riscv64() {
    compare(&harness::RISCV64);
}

fn edge(rng: &mut Rng, bits: u32) -> u128 {
    let run = mask(rng.u32(1..=bits)) << rng.u32(..bits);
    let number = match rng.u8(..9) {
        0 => rng.i128(-2..3) as u128,
        1 => (1u128 << (bits - 1)).wrapping_add_signed(rng.i128(-2..2)),
        2 => rng.u128(..70),
        3 => (rng.i128(-20..20) * 16) as u128,
        4 => run,
        5 => rng.u128(..0x1000) << (rng.u32(..16) * 4),
        6 => (0..8).map(|at| (u128::from(rng.bool()) * 255) << (8 * at)).sum(),
        _ => rng.u128(..),
    };
    number & mask(bits)
}

struct Tester<'a> {
    machine: &'a Machine,
    target: &'a Target,
    rng: Rng,
}

impl Tester<'_> {
    fn cell(&self, name: &str) -> usize {
        let Some(Expression { value: Value::Cell(cell), .. }) = self.target.cell_named(name) else {
            panic!("no {name}")
        };
        cell
    }

    /// No register is in it twice, which some instructions forbid.
    fn spell(&mut self, syntax: &Syntax, symbol: &str, free: &mut Vec<usize>, words: &mut Vec<String>) {
        let target = self.target;
        for piece in syntax {
            match piece {
                Piece::Word(word) => words.push(word.clone()),
                Piece::Field(Field::Address) => words.push(symbol.into()),
                Piece::Field(Field::Number(range)) => {
                    let bits = (range.end() - range.start()).ilog2() + 1;
                    let drawn = std::iter::repeat_with(|| {
                        edge(&mut self.rng, bits.min(64)) as i128 - (i128::from(self.rng.u8(..4) == 0) << bits.min(64))
                    });
                    words
                        .extend(drawn.filter(|number| range.contains(number)).take(1).map(|number| number.to_string()));
                }
                &Piece::Field(Field::Register(reg_class, view)) => {
                    let at = free.iter().position(|&cell| target.registers[Reg::new(cell)].reg_class == reg_class);
                    words.push(target.registers[Reg::new(free.remove(at.unwrap()))].spellings[view].clone());
                }
                &Piece::Field(Field::Mode(mode)) => {
                    let alternatives = &target.semantics.modes[mode].alternatives;
                    let picked = &alternatives[self.rng.usize(..alternatives.len())].0;
                    self.spell(picked, symbol, free, words);
                }
            }
        }
    }

    fn lanes(&mut self) -> u128 {
        let bits = 8 << self.rng.u32(..4);
        (0..128 / bits).map(|at| edge(&mut self.rng, bits) << (at * bits)).sum()
    }

    fn state(&mut self) -> State {
        let (machine, target) = (self.machine, self.target);
        let mut cells = vec![Bits::default(); target.registers.len() + target.semantics.state.len()];
        let (mut number, mut halves) = (0, [0; 2]);
        for name in machine.integers {
            // Operands are often alike, and often have nothing in their upper halves.
            let bits = [8, 16, 32, 32, 64, 64][self.rng.usize(..6)];
            let above = if self.rng.bool() { self.rng.u128(..) & mask(64) & !mask(bits) } else { 0 };
            number = if self.rng.u8(..6) == 0 { number } else { edge(&mut self.rng, bits) | above };
            cells[self.cell(name)] = Bits::of(number);
        }
        for name in machine.vectors {
            let is_long = target.vectors.as_ref().is_some_and(|vectors| vectors.bits > 128);
            halves = if self.rng.u8(..6) == 0 { halves } else { [self.lanes(), self.lanes() * u128::from(is_long)] };
            cells[self.cell(name)] = Bits { halves, undefined: [0; 2] };
        }
        for (name, _) in machine.flags {
            cells[self.cell(name)] = Bits::of(self.rng.bool().into());
        }
        let memory = (MEMORY..RECORD_BYTES).step_by(16).flat_map(|_| self.lanes().to_le_bytes()).collect();
        State { cells, memory, window: RECORD + MEMORY as u64..RECORD + RECORD_BYTES as u64, jump: None }
    }

    /// A state before and after. A register is moved until the line's address lies in memory, or is its label.
    fn trial(&mut self, statements: &[Statement], label: u64) -> Option<[State; 2]> {
        let before = self.state();
        let distance = match before.run(statements) {
            Ok(State { jump: Some(address), .. }) if address != label => label.wrapping_sub(address),
            Ok(after) => return Some([before, after]),
            Err(Stop::Outside(address)) => (CELL + self.rng.u64(..2) * self.rng.u64(..32)).wrapping_sub(address),
            Err(Stop::Refused) => return None,
        };
        self.machine.integers.iter().find_map(|name| {
            let (mut moved, cell) = (before.clone(), self.cell(name));
            moved.cells[cell] = Bits::of((before.cells[cell].halves[0] + u128::from(distance)) & mask(64));
            let after = moved.run(statements).ok().filter(|after| after.jump.is_none_or(|address| address == label))?;
            Some([moved, after])
        })
    }

    /// With `part`, either the bits or which of them are undefined.
    fn record(&self, state: &State, part: fn(Bits) -> [u128; 2], memory: &[u8], entry: u64) -> Vec<u8> {
        let (machine, of) = (self.machine, |name: &str| part(state.cells[self.cell(name)]));
        let flags: u64 = machine.flags.iter().map(|(name, bit)| (of(name)[0] as u64 & 1) << bit).sum();
        let words = machine.integers.iter().map(|name| of(name)[0] as u64).chain([flags, entry]);
        let mut record: Vec<u8> = words.flat_map(u64::to_le_bytes).collect();
        record.extend(machine.vectors.iter().flat_map(|name| of(name)).flat_map(u128::to_le_bytes));
        record.resize(MEMORY, 0);
        [&record, memory].concat()
    }
}

/// As an assembler wants the words.
fn joined(words: &[String]) -> String {
    let is_name = |word: &str| word.starts_with(char::is_alphabetic);
    let operands = if words[0] == "rep" { 2 } else { 1 };
    let gap = |at: usize| {
        at <= operands || is_name(&words[at - 1]) && !words[at].starts_with(['.', ',', '(', ')', ':', '@', ']'])
    };
    words.iter().enumerate().map(|(at, word)| format!("{}{word}", if at > 0 && gap(at) { " " } else { "" })).collect()
}

fn compare(machine: &Machine) {
    let subtargets = Target::named(machine.target).unwrap().every_subtarget().unwrap();
    let target = subtargets.iter().max_by_key(|it| it.vectors.as_ref().map(|vectors| vectors.bits)).unwrap();
    let seed = std::env::var("GLAIR_SEED").map_or(0, |seed| seed.parse().unwrap());
    let mut tester = Tester { machine, target, rng: Rng::with_seed(seed) };
    let (mut lines, mut trials, mut untested) = (Vec::new(), Vec::new(), Vec::new());
    for (syntax, declared) in &target.semantics.instructions {
        let traps = declared.iter().any(
            |it| matches!(it, Statement::Perform(Expression { value: Value::Op(_, args), .. }) if args.is_empty()),
        );
        // QEMU 7.2 has no Zicond, and the address of an entry in the global offset table is the linker's affair.
        if traps || [".insn", "got", "got_lo12"].iter().any(|&word| syntax.contains(&Piece::Word(word.into()))) {
            continue;
        }
        let jumps = declared.iter().any(|it| matches!(it, Statement::Set(place, _) if place.value == Value::Pc));
        let (first, mut spelled) = (lines.len(), Vec::new());
        for _ in 0..TRIES {
            let mut free: Vec<usize> =
                machine.integers.iter().chain(machine.vectors).map(|name| tester.cell(name)).collect();
            tester.rng.shuffle(&mut free);
            spelled.clear();
            tester.spell(syntax, if jumps { "taken" } else { "cell" }, &mut free, &mut spelled);
            let [entry, label] = stub(lines.len());
            let mut symbols = |words: &[&str], field: &Field| {
                let address = [("cell", CELL), ("taken", label)].into_iter().find(|it| words.first() == Some(&it.0))?.1;
                (*field == Field::Address).then(|| (Expression::number(address.into(), target.word()), 1))
            };
            let statements = target.decode(&words(&spelled.join(" ")), &mut symbols).expect("it has its own syntax");
            let Some(trial) = (0..4).find_map(|_| tester.trial(&statements, label)) else { continue };
            let others: Vec<_> = (1..STATES).filter_map(|_| tester.trial(&statements, label)).collect();
            trials.extend([trial].into_iter().chain(others).map(|states| (lines.len(), entry, states)));
            lines.push(joined(&spelled));
            if lines.len() == first + SPELLINGS {
                break;
            }
        }
        untested.extend((lines.len() == first).then(|| joined(&spelled)));
    }
    assert!(untested.is_empty(), "no operands were found for {untested:#?}");

    let start = |(_, entry, [before, _]): &(usize, u64, [State; 2])| {
        tester.record(before, |it| it.halves, &before.memory, *entry)
    };
    let ends = machine.run(&lines, &trials.iter().flat_map(start).collect::<Vec<_>>());
    assert_eq!(ends.len(), trials.len() * RECORD_BYTES);
    let flags: u64 = machine.flags.iter().map(|flag| 1 << flag.1).sum();
    let mut faults = OrderedMap::default();
    for (trial @ (line, _, [_, after]), end) in trials.iter().zip(ends.chunks(RECORD_BYTES)) {
        let expected = tester.record(after, |it| it.halves, &after.memory, after.jump.is_some().into());
        let mut ignored = tester.record(after, |it| it.undefined, &[0; RECORD_BYTES - MEMORY], 0);
        ignored[FLAGS..ENTRY].iter_mut().zip((!flags).to_le_bytes()).for_each(|(byte, others)| *byte |= others);
        let differs = (0..RECORD_BYTES).find(|&at| (expected[at] ^ end[at]) & !ignored[at] != 0);
        // QEMU 7.2 lets `ctzw` of zero count on into the upper half.
        let is_emulators = |at: usize| lines[*line].starts_with("ctzw") && expected[at] == 32;
        if let Some(at) = differs.filter(|&at| !is_emulators(at)) {
            let words = |record: &[u8]| {
                format!(
                    "{:x?}",
                    record[..VECTORS + 128].as_chunks().0.iter().map(|&it| u64::from_le_bytes(it)).collect::<Vec<_>>()
                )
            };
            let shown = format!(
                "`{}` differs at byte {at}\n  from {}\n  semantics {}\n  machine {}",
                lines[*line],
                words(&start(trial)),
                words(&expected),
                words(end)
            );
            faults.entry(lines[*line].split(' ').next()).or_insert(shown);
        }
    }
    assert!(faults.is_empty(), "{}", faults.into_values().collect::<Vec<_>>().join("\n"));
}
