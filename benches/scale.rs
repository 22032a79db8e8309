//! How time grows with the size of one function, from a tenth of each size to the whole.
//!
//! The modules stay in `target/tmp`, for a profiler or for a measure of memory.

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use glair::{Module, Options, Source, Target};

/// The body of a function of `i64 %v0, i64 %y, ptr %p`, given its size.
type Shape = fn(usize) -> String;

const SHAPES: [(&str, usize, Shape); 5] = [
    ("block", 100_000, block),
    ("chain", 10_000, chain),
    ("switch", 10_000, switch),
    ("blocks", 20_000, blocks),
    ("loops", 20_000, loops),
];

const OPERATIONS: [&str; 6] = ["add", "xor", "mul", "sub", "or", "add"];

fn each(count: usize, text: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|number| text(number, number - 1)).collect()
}

/// Loads, arithmetic and stores, with values that live across many of them.
fn block(instructions: usize) -> String {
    let step = |n: usize, last: usize| {
        let (operation, older, offset) = (OPERATIONS[n % 6], n.saturating_sub(20), n * 37 % 4096);
        format!(
            "%a{n} = getelementptr i64, ptr %p, i64 {offset}\n%l{n} = load i64, ptr %a{n}\n\
             %m{n} = {operation} i64 %l{n}, %v{older}\n%v{n} = xor i64 %m{n}, %v{last}\nstore i64 %v{n}, ptr %a{n}\n"
        )
    };
    each(instructions / 5, step) + &format!("ret i64 %v{}", instructions / 5)
}

/// Each operation needs the one before it.
fn chain(operations: usize) -> String {
    let step = |n: usize, last: usize| {
        let operand = if n.is_multiple_of(2) { "%y".into() } else { (n * 2 + 1).to_string() };
        format!("%v{n} = {} i64 %v{last}, {operand}\n", OPERATIONS[n % 6])
    };
    each(operations, step) + &format!("ret i64 %v{operations}")
}

/// Dense runs of cases with gaps between them.
fn switch(cases: usize) -> String {
    let table = each(cases, |n, _| format!("i64 {}, label %c{n}\n", n + n / 50 * 1000));
    let arms = each(cases, |n, _| format!("c{n}:\n%v{n} = {} i64 %y, {n}\nbr label %end\n", OPERATIONS[n % 6]));
    let values = each(cases, |n, _| format!(", [ %v{n}, %c{n} ]"));
    format!("switch i64 %v0, label %end [\n{table}]\n{arms}end:\n%r = phi i64 [ 0, %b0 ]{values}\nret i64 %r")
}

/// One `if` after another.
fn blocks(blocks: usize) -> String {
    let step = |n: usize, last: usize| {
        format!(
            "%c{n} = icmp ult i64 %v{last}, {n}\nbr i1 %c{n}, label %t{n}, label %b{n}\n\
             t{n}:\nstore i64 %v{last}, ptr %p\n%w{n} = {} i64 %v{last}, %y\nbr label %b{n}\n\
             b{n}:\n%v{n} = phi i64 [ %v{last}, %b{last} ], [ %w{n}, %t{n} ]\n",
            OPERATIONS[n % 6]
        )
    };
    each(blocks / 2, step) + &format!("ret i64 %v{}", blocks / 2)
}

/// One loop after another.
fn loops(blocks: usize) -> String {
    let step = |n: usize, last: usize| {
        format!(
            "br label %l{n}\nl{n}:\n%i{n} = phi i64 [ %v{last}, %b{last} ], [ %v{n}, %l{n} ]\n\
             %a{n} = getelementptr i64, ptr %p, i64 %i{n}\n%x{n} = load i64, ptr %a{n}\n%v{n} = add i64 %x{n}, {n}\n\
             %c{n} = icmp ult i64 %v{n}, %y\nbr i1 %c{n}, label %l{n}, label %b{n}\nb{n}:\n"
        )
    };
    each(blocks / 2, step) + &format!("ret i64 %v{}", blocks / 2)
}

fn growth(criterion: &mut Criterion) {
    let (target, options) = (Target::named("x86-64").unwrap(), Options::default());
    let mut group = criterion.benchmark_group("scale");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for (name, whole, shape) in SHAPES {
        for size in [whole / 10, whole] {
            let path = format!("{}/{name}-{size}.ll", env!("CARGO_TARGET_TMPDIR"));
            let text = format!("define i64 @f(i64 %v0, i64 %y, ptr %p) {{\nb0:\n{}\n}}\n", shape(size));
            std::fs::write(&path, text).unwrap();
            let module = Module::parse(&Source::read(path).unwrap()).unwrap();
            group.throughput(Throughput::Elements(size as u64));
            group.bench_function(BenchmarkId::new(format!("compile-{name}"), size), |bencher| {
                bencher.iter(|| module.compile(&target, &options).unwrap());
            });
            group.bench_function(BenchmarkId::new(format!("opt-{name}"), size), |bencher| {
                bencher.iter(|| module.clone().optimize(&options).unwrap());
            });
        }
    }
}

criterion_group!(benches, growth);
criterion_main!(benches);
