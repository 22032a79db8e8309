//! Every operation of `operations.txt` at odd, wide, float and vector types, compared with llc's code on edge values.
//!
//! `GLAIR_TYPES='i77,3 x half'` tries other types.

use std::fmt::Write;
use std::fs;

use super::{Bench, GLAIR, assert_same_lines, path};
use crate::common::machines::{MACHINES, RISCV64_ZBA_ZBB, X86_64};

#[test]
fn narrow_integers() {
    compare("i1,i3,i8,i16,i24,i32,i47,i64");
}

#[test]
fn wide_integers() {
    compare("i65,i128,i176");
}

#[test]
fn floats() {
    compare("half,bfloat,float,double,fp128");
}

#[test]
fn vectors() {
    compare("4 x i1,2 x i12,2 x i32,2 x float");
}

struct Shape<'a> {
    element: &'a str,
    lanes: Option<u32>,
}

fn bits(element: &str) -> u32 {
    match element {
        "half" | "bfloat" => 16,
        "float" => 32,
        "double" => 64,
        _ => element.trim_start_matches(char::is_alphabetic).parse().unwrap(),
    }
}

impl Shape<'_> {
    fn of(&self, element: &str) -> String {
        self.lanes.map_or(element.to_owned(), |lanes| format!("<{lanes} x {element}>"))
    }

    /// What stands for `{hole}`, as the head of `operations.txt` explains.
    fn fill(&self, hole: &str) -> String {
        let width = bits(self.element);
        let splat =
            |element: &str, text: &str| self.lanes.map_or(text.to_owned(), |_| format!("splat ({element} {text})"));
        match hole {
            "T" => self.of(self.element),
            "E" => self.element.to_owned(),
            "I" => self.of(&format!("i{width}")),
            "ALL" => format!("i{}", width * self.lanes.unwrap_or(1)),
            "LANES" => self.lanes.unwrap_or(1).to_string(),
            "WIDTH" => splat(self.element, &width.to_string()),
            "MOST" => splat(self.element, &(width * 3 / 4).to_string()),
            "TOP" => splat(self.element, &(width - 1).to_string()),
            _ if hole.parse::<i64>().is_ok() => splat(self.element, hole),
            _ => self.of(hole),
        }
    }

    fn admits(&self, condition: &str) -> bool {
        let width = bits(self.element);
        match condition {
            "int" => self.element.starts_with('i'),
            "float" => !self.element.starts_with('i'),
            "vector" => self.lanes.is_some(),
            "bytes" => width.is_multiple_of(8),
            "pairs" => width.is_multiple_of(16),
            _ => match condition.split_at(1) {
                (">", least) => width > least.parse().unwrap(),
                ("<", most) => width < most.parse().unwrap(),
                ("!", element) => self.element != element,
                _ => panic!("unknown condition {condition}"),
            },
        }
    }

    /// A function that reads `%a`, `%b` and `%c`, and writes every bit of `%r` that is defined.
    fn function(&self, name: &str, result: &str, template: &str) -> String {
        let mut text = format!("define void @{name}(ptr %in, ptr %out) {{\n");
        for (index, operand) in ["a", "b", "c"].iter().enumerate() {
            // Truncation leaves garbage above an odd width.
            let slot = format!("i{}", (bits(self.element) + 1).next_multiple_of(64));
            writeln!(text, "%{operand}.at = getelementptr [512 x i8], ptr %in, i64 {index}").unwrap();
            writeln!(text, "%{operand}.raw = load {{{slot}}}, ptr %{operand}.at, align 1").unwrap();
            writeln!(text, "%{operand}.bits = trunc {{{slot}}} %{operand}.raw to {{I}}").unwrap();
            writeln!(text, "%{operand} = bitcast {{I}} %{operand}.bits to {{T}}").unwrap();
        }
        text += &template.replace("; ", "\n");
        let element = match result {
            "T" | "E" => self.element.to_owned(),
            "I" => format!("i{}", bits(self.element)),
            "ALL" => self.fill(result),
            _ => result.to_owned(),
        };
        let wrap = |element: &str| if matches!(result, "E" | "ALL") { element.to_owned() } else { self.of(element) };
        let (ty, width) = (wrap(&element), bits(&element));
        let (integer, padded) = (wrap(&format!("i{width}")), wrap(&format!("i{}", (width + 1).next_multiple_of(64))));
        writeln!(text, "\n%r.raw = bitcast {ty} %r to {integer}\n%r.bits = zext {integer} %r.raw to {padded}").unwrap();
        let mut stored = "%r.bits";
        if !element.starts_with('i') {
            writeln!(text, "%r.nan = fcmp uno {ty} %r, %r").unwrap();
            let ones = if padded.starts_with('<') {
                format!("splat (i{} -1)", (width + 1).next_multiple_of(64))
            } else {
                "-1".into()
            };
            writeln!(text, "%r.alike = select {} %r.nan, {padded} {ones}, {padded} %r.bits", wrap("i1")).unwrap();
            stored = "%r.alike";
        }
        writeln!(text, "store {padded} {stored}, ptr %out, align 1\nret void\n}}").unwrap();
        self.expand(&text)
    }

    fn expand(&self, text: &str) -> String {
        let mut pieces = text.split('{');
        let mut expanded = pieces.next().unwrap().to_owned();
        for piece in pieces {
            match piece.split_once('}').filter(|_| !piece.starts_with(char::is_whitespace)) {
                Some((hole, rest)) => expanded += &(self.fill(hole) + rest),
                None => expanded += &format!("{{{piece}"),
            }
        }
        expanded
    }
}

fn compare(types: &str) {
    let types = std::env::var("GLAIR_TYPES").unwrap_or(types.to_owned());
    let (mut module, mut table) = (String::new(), Vec::new());
    for ty in types.split(',') {
        let (lanes, element) =
            ty.split_once(" x ").map_or((None, ty), |(lanes, element)| (lanes.parse().ok(), element));
        let shape = Shape { element, lanes };
        let lines = include_str!("operations.txt").lines().enumerate();
        for (number, line) in lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
            let fields: Vec<_> = line.split('|').map(str::trim).collect();
            let [conditions, result, choices, template] = fields[..] else { panic!("four fields: {line}") };
            for choice in choices.split(' ').filter(|_| conditions.split(' ').all(|condition| shape.admits(condition)))
            {
                let name = format!("line{}.{choice}.{}", number + 1, ty.replace(' ', ""));
                module += &shape.function(&name, &result.replace('$', choice), &template.replace('$', choice));
                writeln!(module, "@name.{name} = constant [{} x i8] c\"{name}\\00\"", name.len() + 1).unwrap();
                let (bits, lanes) = (bits(element), lanes.unwrap_or(1));
                table.push(format!("%case {{ ptr @name.{name}, ptr @{name}, i32 {bits}, i32 {lanes} }}"));
            }
        }
    }
    table.push("%case zeroinitializer".to_owned());
    let table = format!("@cases = constant [{} x %case] [{}]", table.len(), table.join(", "));

    let bench = Bench::new(X86_64);
    fs::write(bench.0.path().join("loose.ll"), format!("%case = type {{ ptr, ptr, i32, i32 }}\n{module}{table}"))
        .unwrap();
    // This gives the intrinsics their full names and their declarations.
    bench.run("opt-22", &["-S", "-mtriple=x86_64-linux-gnu", "loose.ll", "-o", "in.ll"]);
    bench.run("llc-22", &["-O0", "-fast-isel=0", "-relocation-model=pic", "-filetype=obj", "in.ll", "-o", "theirs.o"]);
    bench.run("gcc", &["-O1", "-c", &path("legalize/driver.c")]);
    let runtime = bench.run("clang-22", &["--rtlib=compiler-rt", "-print-libgcc-file-name"]);
    // Only llc's code needs the routines for bfloat, which older versions of libgcc lack.
    let expected = bench.output_of(&["driver.o", "theirs.o", "-lgcc", runtime.trim()]);
    let loose = bench.0.path().join("loose.ll");
    // The extensions have instructions for integers of a register's width only.
    let extended = types.split(',').any(|ty| ty == "i64").then_some(RISCV64_ZBA_ZBB);
    for ours in MACHINES.into_iter().chain(extended).map(Bench::new) {
        ours.run("opt-22", &["-S", &format!("-mtriple={}", ours.1.triple()), loose.to_str().unwrap(), "-o", "in.ll"]);
        ours.run(GLAIR, &["compile", "in.ll", "--target", ours.1.target, "-o", "ours.s"]);
        let actual = ours.output_of(&["-O1", &path("legalize/driver.c"), "ours.s"]);
        assert_same_lines(&actual, &expected, &format!("{types} on {}", ours.1.target));
    }
}
