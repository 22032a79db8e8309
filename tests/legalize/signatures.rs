//! Calls between glair's code and LLVM's, both ways, with signatures that are drawn from a seed.
//!
//! `GLAIR_SEEDS=1..50` draws other ones.

use std::fmt::Write;
use std::fs;

use fastrand::Rng;

use super::{Bench, GLAIR, MACHINES};

const FUNCTIONS: usize = 60;

/// Runs each caller in a process of its own, and prints the number of each for which all checks hold.
const DRIVER: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
extern void (*callers[])(void);
static int checks;
void check(int holds) { if (!holds) _exit(1); checks++; }
int main(void) {
  for (int status, index = 0; callers[index]; index++) {
    if (!fork()) callers[index](), _exit(!checks);
    wait(&status);
    if (!status) printf("%d\n", index);
  }
}
"#;

/// llc's code calls these, and not every libgcc has them.
const CONVERSIONS: &str = "
define float @__extendhfsf2(half %x) { %y = fpext half %x to float  ret float %y }
define half @__truncsfhf2(float %x) { %y = fptrunc float %x to half  ret half %y }
define bfloat @__truncsfbf2(float %x) { %y = fptrunc float %x to bfloat  ret bfloat %y }
";

/// The two sides of the calls, and each function's signature.
#[derive(Default)]
struct Sides {
    callers: String,
    callees: String,
    signatures: Vec<String>,
}

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

/// Links glair's code for each side with llc's for the other, and gives the signatures on which they disagree.
fn call_both_ways(bench: &Bench, sides: &Sides, seed: u64) -> Vec<String> {
    let (triple, mut faults) = (bench.1.triple(), Vec::new());
    fs::write(bench.0.path().join("driver.c"), DRIVER).unwrap();
    bench.run(&bench.1.gcc(), &["-c", "driver.c"]);
    fs::write(bench.0.path().join("conversions.ll"), CONVERSIONS).unwrap();
    bench.run(GLAIR, &["compile", "conversions.ll", "--target", bench.1.target, "-o", "conversions.s"]);
    let features = if bench.1.target == "riscv64" { "-mattr=+m,+a,+f,+d,+c" } else { "-mattr=" };
    let llc = [&format!("-mtriple={triple}"), features, "-O1", "-relocation-model=pic", "-filetype=obj"];
    for side in ["callers", "callees"] {
        bench.run("llc-22", &[&llc[..], &[&format!("{side}.ll")]].concat());
        bench.run(GLAIR, &["compile", &format!("{side}.ll"), "--target", bench.1.target, "-o", &format!("{side}.s")]);
    }
    let passing = |callers, callees| -> Vec<usize> {
        bench
            .output_of(&["driver.o", "conversions.s", callers, callees])
            .lines()
            .map(|line| line.parse().unwrap())
            .collect()
    };
    // LLVM does not agree with itself on a few signatures.
    let expected = passing("callers.o", "callees.o");
    assert!(expected.len() > FUNCTIONS * 2 / 3, "{triple}, seed {seed}: llc's own code passes only {expected:?}");
    for (callers, callees) in [("callers.s", "callees.o"), ("callers.o", "callees.s")] {
        let passed = passing(callers, callees);
        let failed = expected.iter().filter(|function| !passed.contains(function));
        faults
            .extend(failed.map(|&it| format!("{triple}, seed {seed}, {callers} {callees}: {}", sides.signatures[it])));
    }
    faults
}

/// `write` draws a program and leaves it in `callers.ll` and `callees.ll`.
fn agree(write: impl Fn(&Bench, &mut Rng) -> Sides) {
    let attempt = |(seed, machine)| {
        let bench = Bench::new(machine);
        call_both_ways(&bench, &write(&bench, &mut Rng::with_seed(seed)), seed)
    };
    let faults: Vec<_> =
        super::seeds(0..1).flat_map(|seed| MACHINES.map(|machine| (seed, machine))).flat_map(attempt).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// A type of C, and each scalar or vector in it: the path there, and a value.
struct CType {
    name: String,
    leaves: Vec<(String, Leaf)>,
}

#[derive(Clone)]
enum Leaf {
    /// Compared with `==`.
    Number,
    /// This many bytes, which are copied and compared as they are.
    Bytes(usize),
}

const C_ELEMENTS: [(&str, usize); 8] = [
    ("char", 1),
    ("short", 2),
    ("int", 4),
    ("long", 8),
    ("__int128", 16),
    ("_Float16", 2),
    ("float", 4),
    ("double", 8),
];

/// Declares a new type in `header`.
fn c_type(rng: &mut Rng, header: &mut String, depth: u32) -> CType {
    let (element, bytes) = pick(rng, &C_ELEMENTS);
    let (definition, leaves) = match rng.u32(..if depth < 2 { 10 } else { 7 }) {
        0 => (
            pick(rng, &["_Bool", "unsigned char", "signed char", "unsigned short", "unsigned", "long double"]).into(),
            None,
        ),
        1 => {
            let bits = pick(rng, &[2, 7, 17, 33, 64, 65, 77, 100, 127, 128]);
            (format!("{} _BitInt({bits})", pick(rng, &["signed", "unsigned"])), None)
        }
        2 | 3 => {
            let size = (bytes * pick(rng, &[1, 1, 2, 4, 8])).min(64);
            (format!("{element} __attribute__((vector_size({size})))"), Some(vec![(String::new(), Leaf::Bytes(size))]))
        }
        4..7 => (element.into(), Some(vec![(String::new(), Leaf::Bytes(bytes))])),
        _ => {
            let (mut fields, mut leaves) = (String::new(), Vec::new());
            let (is_uniform, first) = (rng.bool(), c_type(rng, header, depth + 1));
            for field in 0..rng.usize(1..5) {
                let other = (!is_uniform).then(|| c_type(rng, header, depth + 1));
                let (ty, count) = (other.as_ref().unwrap_or(&first), pick(rng, &[1, 1, 1, 2]));
                write!(fields, "{} m{field}[{count}]; ", ty.name).unwrap();
                let at = |index| {
                    ty.leaves.iter().map(move |(path, leaf)| (format!(".m{field}[{index}]{path}"), leaf.clone()))
                };
                leaves.extend((0..count).flat_map(at));
            }
            let attribute = pick(rng, &["", "", "", "", "__attribute__((packed))", "__attribute__((aligned(16)))"]);
            (format!("struct {attribute} {{ {fields}}}"), Some(leaves))
        }
    };
    let name = format!("t{}", header.lines().count());
    writeln!(header, "typedef {definition} {name};").unwrap();
    CType { name, leaves: leaves.unwrap_or(vec![(String::new(), Leaf::Number)]) }
}

/// The statements that give a variable a value, and those that check that it has it.
fn c_value(rng: &mut Rng, variable: &str, ty: &CType) -> [String; 2] {
    let [mut set, mut check] = [format!("{} {variable};", ty.name), String::new()];
    for (path, leaf) in &ty.leaves {
        let place = format!("{variable}{path}");
        match *leaf {
            Leaf::Number => {
                let value = format!("(__typeof__({place}))((__int128){}L << 64 | {}UL)", rng.i32(..), rng.u64(..));
                write!(set, " {place} = {value};").unwrap();
                write!(check, " check({place} == {value});").unwrap();
            }
            Leaf::Bytes(count) => {
                // No float with these bytes is a NaN.
                let bytes: String = (0..count).map(|_| format!("\\x{:x}", rng.u8(..) & 0xbf)).collect();
                write!(set, " __builtin_memcpy(&{place}, \"{bytes}\", {count});").unwrap();
                write!(check, " check(!__builtin_memcmp(&{place}, \"{bytes}\", {count}));").unwrap();
            }
        }
    }
    [set, check]
}

fn c_program(rng: &mut Rng) -> Sides {
    let (mut header, mut sides) = (String::from("void check(int);\n"), Sides::default());
    for function in 0..FUNCTIONS {
        let start = header.len();
        let result = c_type(rng, &mut header, 0);
        let params: Vec<_> = (0..rng.usize(1..13)).map(|_| c_type(rng, &mut header, 0)).collect();
        let names: Vec<_> = (0..params.len()).map(|index| format!("a{index}")).collect();
        // An unnamed argument is wrapped, so that it is not promoted.
        let named = if rng.u32(..4) == 0 { rng.usize(1..=params.len()) } else { usize::MAX };
        let (mut list, mut args, mut fetch, mut sets, mut checks) =
            <(Vec<_>, Vec<_>, String, String, String)>::default();
        for (index, (ty, name)) in params.iter().zip(&names).enumerate() {
            let [set, check] = c_value(rng, name, ty);
            (sets, checks) = (sets + &set, checks + &check);
            if index < named {
                list.push(format!("{} {name}", ty.name));
                args.push(name.clone());
            } else {
                writeln!(header, "typedef struct {{ {0} it; }} {0}_{index};", ty.name).unwrap();
                args.push(format!("({}_{index}){{{name}}}", ty.name));
                write!(fetch, " {0} {name} = __builtin_va_arg(list, {0}_{index}).it;", ty.name).unwrap();
            }
        }
        if named != usize::MAX {
            list.push("...".into());
            fetch = format!("__builtin_va_list list; __builtin_va_start(list, a{});{fetch}", named - 1);
        }
        let head = format!("{} f{function}({})", result.name, list.join(", "));
        let [set, check] = c_value(rng, "r", &result);
        writeln!(sides.callees, "{head} {{ {fetch}{checks} {set} return r; }}").unwrap();
        let call = format!("{} r = f{function}({});", result.name, args.join(", "));
        writeln!(sides.callers, "{head};\nvoid g{function}(void) {{ {sets} {call}{check} }}").unwrap();
        sides.signatures.push(format!("{}{head}", &header[start..]).replace('\n', " "));
    }
    let calls: String = (0..FUNCTIONS).map(|function| format!("g{function}, ")).collect();
    sides.callers = format!("{header}{}void (*callers[])(void) = {{ {calls}0 }};\n", sides.callers);
    sides.callees = header + &sides.callees;
    sides
}

#[test]
fn c_signatures_agree_with_clangs() {
    agree(|bench, rng| {
        let (sides, triple) = (c_program(rng), format!("--target={}", bench.1.triple()));
        for (name, text) in [("callers.c", &sides.callers), ("callees.c", &sides.callees)] {
            fs::write(bench.0.path().join(name), text).unwrap();
            bench.run("clang-22", &[&triple, bench.1.march, "-w", "-O1", "-fPIC", "-S", "-emit-llvm", name]);
        }
        sides
    });
}

/// A constant of the IR, with the indices, the type and the bits of each scalar or vector in it.
struct Constant {
    ty: String,
    text: String,
    leaves: Vec<(String, String, String)>,
}

const IR_ELEMENTS: [&str; 13] =
    ["i1", "i7", "i8", "i16", "i24", "i32", "i64", "i128", "half", "float", "float", "double", "ptr"];

fn ir_type(rng: &mut Rng, depth: u32) -> (String, Vec<(String, String)>) {
    let leaf = |ty: String| (ty.clone(), vec![(String::new(), ty)]);
    let nested = |index, leaves: &[(String, String)]| -> Vec<_> {
        leaves.iter().map(|(path, ty)| (format!(", {index}{path}"), ty.clone())).collect()
    };
    match rng.u32(..if depth == 0 { 10 } else { 8 }) {
        0..4 => leaf(pick(rng, &IR_ELEMENTS).into()),
        4 => leaf(pick(rng, &["i65", "i100", "i127", "i129", "i256", "fp128", "bfloat"]).into()),
        5..8 => leaf(format!("<{} x {}>", pick(rng, &[1, 1, 2, 2, 3, 4, 4, 5, 8, 16]), pick(rng, &IR_ELEMENTS))),
        8 => {
            let (element, count) =
                (pick(rng, &["i64", "half", "float", "double", "<2 x float>", "<4 x i32>"]), rng.usize(1..5));
            (
                format!("[{count} x {element}]"),
                (0..count).flat_map(|index| nested(index, &leaf(element.into()).1)).collect(),
            )
        }
        _ => {
            let fields: Vec<_> = (0..rng.usize(1..5)).map(|_| ir_type(rng, 1)).collect();
            let names: Vec<_> = fields.iter().map(|field| field.0.as_str()).collect();
            (
                format!("{{ {} }}", names.join(", ")),
                (0..).zip(&fields).flat_map(|(index, field)| nested(index, &field.1)).collect(),
            )
        }
    }
}

/// A constant of a type that is no aggregate, and the same bits as integers.
fn ir_leaf(rng: &mut Rng, ty: &str) -> [(String, String); 2] {
    if let Some((lanes, element)) = ty.trim_matches(['<', '>']).split_once(" x ") {
        let drawn: Vec<_> = (0..lanes.parse().unwrap()).map(|_: u32| ir_leaf(rng, element)).collect();
        return [0, 1].map(|side| {
            let texts: Vec<_> = drawn.iter().map(|lane| format!("{} {}", lane[side].0, lane[side].1)).collect();
            (format!("<{lanes} x {}>", drawn[0][side].0), format!("<{}>", texts.join(", ")))
        });
    }
    let (bits, cast) = match ty {
        "half" | "bfloat" => (16, "bitcast"),
        "float" => (32, "bitcast"),
        "double" => (64, "bitcast"),
        "fp128" => (128, "bitcast"),
        "ptr" => (64, "inttoptr"),
        _ => (ty[1..].parse().unwrap(), ""),
    };
    // No float with these bytes is a NaN.
    let mask = if cast == "bitcast" { u128::MAX / 255 * 0xbf } else { u128::MAX };
    let number = ((rng.u128(..) & mask) as i128) >> 128u32.saturating_sub(bits);
    let text = if cast.is_empty() { number.to_string() } else { format!("{cast} (i{bits} {number} to {ty})") };
    [(ty.into(), text), (format!("i{bits}"), number.to_string())]
}

impl Constant {
    /// Its text is the instructions that build it in `%NAME`.
    fn new(rng: &mut Rng, name: &str) -> Self {
        let (ty, paths) = ir_type(rng, 0);
        let (mut text, mut leaves, mut whole) = (String::new(), Vec::new(), "poison".to_owned());
        for (index, (path, leaf)) in paths.into_iter().enumerate() {
            let [(_, value), (integers, bits)] = ir_leaf(rng, &leaf);
            if path.is_empty() {
                whole = value;
            } else {
                writeln!(text, "%{name}.{index} = insertvalue {ty} {whole}, {leaf} {value}{path}").unwrap();
                whole = format!("%{name}.{index}");
            }
            leaves.push((path, leaf, format!("{integers} {bits}")));
        }
        Self { text: format!("{text}%{name} = select i1 true, {ty} {whole}, {ty} poison\n"), ty, leaves }
    }

    /// The instructions that check that `%NAME` is this constant.
    fn check(&self, name: &str) -> String {
        let mut text = String::new();
        for (index, (path, leaf, bits)) in self.leaves.iter().enumerate() {
            let (at, is_vector) = (format!("%{name}.leaf{index}"), leaf.starts_with('<'));
            let (integers, bits) =
                bits.split_at(if is_vector { bits.find('>').unwrap() + 1 } else { bits.find(' ').unwrap() });
            let (take, rest) =
                if path.is_empty() { ("bitcast", format!(" to {leaf}")) } else { ("extractvalue", path.clone()) };
            let cast = if leaf.contains("ptr") { "ptrtoint" } else { "bitcast" };
            writeln!(text, "{at} = {take} {} %{name}{rest}\n{at}.bits = {cast} {leaf} {at} to {integers}", self.ty)
                .unwrap();
            writeln!(text, "{at}.same = icmp eq {integers} {at}.bits,{bits}").unwrap();
            let lanes = leaf.split_once(" x ").map_or("", |(lanes, _)| &lanes[1..]);
            match is_vector {
                true => {
                    writeln!(text, "{at}.all = call i1 @llvm.vector.reduce.and.v{lanes}i1(<{lanes} x i1> {at}.same)")
                }
                false => writeln!(text, "{at}.all = freeze i1 {at}.same"),
            }
            .unwrap();
            writeln!(text, "{at}.holds = zext i1 {at}.all to i32").unwrap();
            writeln!(text, "call void @check(i32 signext {at}.holds)").unwrap();
        }
        text
    }
}

fn ir_program(rng: &mut Rng) -> Sides {
    let header = "declare void @check(i32 signext)\n";
    let mut sides = Sides { callers: header.into(), callees: header.into(), signatures: Vec::new() };
    for function in 0..FUNCTIONS {
        let names: Vec<_> = (0..pick(rng, &[1, 2, 4, 8, 14])).map(|index| format!("a{index}")).collect();
        let (result, args) =
            (Constant::new(rng, "r"), names.iter().map(|name| Constant::new(rng, name)).collect::<Vec<_>>());
        let list: Vec<_> = args.iter().zip(&names).map(|(arg, name)| format!("{} %{name}", arg.ty)).collect();
        let head = format!("{} {} @f{function}({})", pick(rng, &["ccc", "fastcc"]), result.ty, list.join(", "));
        let checks: String = args.iter().zip(&names).map(|(arg, name)| arg.check(name)).collect();
        writeln!(sides.callees, "define {head} {{\n{checks}{}ret {} %r\n}}", result.text, result.ty).unwrap();
        let (sets, check) = (args.iter().map(|arg| arg.text.as_str()).collect::<String>(), result.check("r"));
        writeln!(
            sides.callers,
            "declare {head}\ndefine void @g{function}() {{\n{sets}%r = call {head}\n{check}ret void\n}}"
        )
        .unwrap();
        sides.signatures.push(head);
    }
    let calls: String = (0..FUNCTIONS).map(|function| format!("ptr @g{function}, ")).collect();
    write!(sides.callers, "@callers = global [{} x ptr] [{calls}ptr null]", FUNCTIONS + 1).unwrap();
    sides
}

/// Front ends other than clang leave types in their signatures that C's conventions say nothing about.
#[test]
fn ir_signatures_agree_with_llcs() {
    agree(|bench, rng| {
        let sides = ir_program(rng);
        fs::write(bench.0.path().join("callers.ll"), &sides.callers).unwrap();
        fs::write(bench.0.path().join("callees.ll"), &sides.callees).unwrap();
        sides
    });
}
