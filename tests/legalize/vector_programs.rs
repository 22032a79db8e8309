//! Random programs on vectors. Each function loads a few, takes them through some steps, and stores the result.
//! `main` calls each on edge values, and prints its name and a hash of what it stored. Nothing here is poison in the end.

use std::fmt::{self, Write};

use fastrand::Rng;

const COUNTS: [usize; 16] = [2, 2, 3, 4, 4, 4, 5, 7, 8, 8, 8, 12, 16, 16, 16, 32];
const ELEMENTS: [Element; 6] = [Int(8), Int(16), Int(32), Int(64), Float(32), Float(64)];
const ROUNDS: usize = 6;
/// Words of input for each round, and the most that a function stores.
const INPUT_WORDS: usize = 128;
const OUTPUT_WORDS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Element {
    Int(usize),
    Float(usize),
}
use Element::{Float, Int};

#[derive(Clone, Copy, PartialEq)]
struct Shape(usize, Element);

/// Prints with its type.
#[derive(Clone)]
struct Value(Shape, String);

impl Element {
    fn bits(self) -> usize {
        let (Int(bits) | Float(bits)) = self;
        bits
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Int(bits) => write!(f, "i{bits}"),
            Float(bits) => f.write_str(if *bits == 32 { "float" } else { "double" }),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 1 { self.1.fmt(f) } else { write!(f, "<{} x {}>", self.0, self.1) }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.0, self.1)
    }
}

impl Shape {
    fn of(self, element: Element) -> Self {
        Self(self.0, element)
    }

    fn bits(self) -> usize {
        self.1.bits()
    }

    fn constant(self, mut lane: impl FnMut(usize) -> Option<i64>) -> Value {
        let spell = |number: i64| match self.1 {
            Int(bits) => (number << (64 - bits) >> (64 - bits)).to_string(),
            Float(_) => format!("{}.0", number as i16),
        };
        let lanes = (0..self.0).map(|at| format!("{} {}", self.1, lane(at).map_or("poison".into(), spell)));
        Value(self, format!("<{}>", lanes.collect::<Vec<_>>().join(", ")))
    }

    fn splat(self, number: i64) -> Value {
        self.constant(|_| Some(number))
    }
}

fn edge(rng: &mut Rng, bits: usize) -> i64 {
    match rng.u8(..6) {
        0 => rng.i64(-2..3),
        1 => (1i64 << (bits - 1)).wrapping_add(rng.i64(-2..2)),
        2 => (1i64 << rng.usize(..bits)).wrapping_sub(rng.i64(0..2)),
        3 => rng.i64(-300..300),
        _ => rng.i64(..),
    }
}

struct Function<'a> {
    rng: &'a mut Rng,
    text: String,
    names: usize,
    block: String,
    calls: bool,
}

impl Function<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn word<'w>(&mut self, words: &'w str) -> &'w str {
        self.pick(&words.split(' ').collect::<Vec<_>>())
    }

    fn emit(&mut self, shape: Shape, text: String) -> Value {
        self.names += 1;
        // What is live across a call is spilled.
        if self.calls && self.rng.u8(..4) == 0 {
            self.text += "  call void @idle()\n";
        }
        writeln!(self.text, "  %v{} = {text}", self.names).unwrap();
        Value(shape, format!("%v{}", self.names))
    }

    fn binary(&mut self, op: &str, a: &Value, b: &Value) -> Value {
        self.emit(if op.contains("cmp ") { a.0.of(Int(1)) } else { a.0 }, format!("{op} {a}, {}", b.1))
    }

    fn call(&mut self, name: &str, shape: Shape, args: &[&dyn fmt::Display]) -> Value {
        let args: Vec<_> = args.iter().map(ToString::to_string).collect();
        self.emit(shape, format!("call {shape} @llvm.{name}({})", args.join(", ")))
    }

    fn cast(&mut self, op: &str, a: &Value, element: Element) -> Value {
        self.emit(a.0.of(element), format!("{op} {a} to {}", a.0.of(element)))
    }

    fn resize(&mut self, extension: &str, a: &Value, bits: usize) -> Value {
        let op = [(bits > a.0.bits(), extension), (bits < a.0.bits(), "trunc")].into_iter().find(|it| it.0);
        op.map_or(a.clone(), |(_, op)| self.cast(op, a, Int(bits)))
    }

    fn select(&mut self, mask: &Value, a: &Value, b: &Value) -> Value {
        self.emit(a.0, format!("select {mask}, {a}, {b}"))
    }

    fn load(&mut self, shape: Shape) -> Value {
        let (offset, align) = (self.rng.usize(..24) * 32, self.pick(&[1, 32]));
        let offset = offset + if align == 1 { self.rng.usize(..4) * shape.bits() / 8 } else { 0 };
        let at = self.emit(shape, format!("getelementptr i8, ptr %in, i64 {offset}"));
        let loaded = self.emit(shape, format!("load {shape}, ptr {}, align {align}", at.1));
        if matches!(shape.1, Float(_)) && self.rng.bool() {
            let small = self.load(shape.of(Int(8)));
            return self.cast("sitofp", &small, shape.1);
        }
        loaded
    }

    fn broadcast(&mut self, scalar: &Value, count: usize) -> Value {
        let shape = Shape(count, scalar.0.1);
        let first = self.emit(shape, format!("insertelement {shape} poison, {scalar}, i64 0"));
        self.emit(shape, format!("shufflevector {first}, {shape} poison, <{count} x i32> zeroinitializer"))
    }

    fn other(&mut self, shape: Shape) -> Value {
        let number = edge(self.rng, shape.bits());
        match self.rng.u8(..10) {
            0 | 1 => shape.splat(number),
            2 => shape.splat(self.pick(&[0, -1, 1])),
            3 => shape.constant(|_| Some(edge(self.rng, shape.bits()))),
            4 => {
                let scalar = self.load(Shape(1, shape.1));
                self.broadcast(&scalar, shape.0)
            }
            _ => self.load(shape),
        }
    }

    fn comparison(&mut self, a: &Value) -> Value {
        let (b, test) = match (self.other(a.0), a.0.1) {
            (b, Int(_)) => (b, format!("icmp {}", self.word("eq ne ult ule ugt uge slt sle sgt sge"))),
            (b, _) => (b, format!("fcmp {}", self.word("oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno"))),
        };
        self.binary(&test, a, &b)
    }

    fn mask(&mut self, a: &Value) -> Value {
        let (shape, element) = (a.0.of(Int(1)), self.pick(&ELEMENTS));
        let foreign = self.load(a.0.of(element));
        match self.rng.u8(..12) {
            0 | 1 => self.comparison(&foreign),
            2 | 3 => {
                let (first, second, op) = (self.comparison(a), self.comparison(&foreign), self.word("and or xor"));
                self.binary(op, &first, &second)
            }
            4 => shape.constant(|_| Some(self.rng.i64(0..2))),
            5 if matches!(element, Int(_)) => self.cast("trunc", &foreign, Int(1)),
            6 => {
                let word = self.load(Shape(1, Int(64)));
                let bits = self.cast("trunc", &word, Int(shape.0));
                self.emit(shape, format!("bitcast {bits} to {shape}"))
            }
            7 => {
                let (first, second) = (self.comparison(a), self.comparison(&foreign));
                self.shuffle(&first, &second, shape.0)
            }
            _ => self.comparison(a),
        }
    }

    /// The masks that machines have instructions for are rare among all, so most are drawn from a family.
    fn shuffle(&mut self, a: &Value, b: &Value, count: usize) -> Value {
        let (n, family, k) = (a.0.0, self.rng.u8(..12), self.rng.usize(..2 * a.0.0));
        let (unit, group, step) = (self.pick(&[1, 1, 1, 2, 4]), self.pick(&[2, 4, 8, 16]), self.rng.usize(2..5));
        let table: Vec<usize> = (0..64).map(|_| self.rng.usize(..2 * n)).collect();
        let pick = |at: usize| match family {
            0 => at + k,
            1 => at / 2 + at % 2 * n / unit + k % 2 * n / 2 / unit,
            2 => at * step + k % step,
            3 => at + table[at] % 2 * n / unit,
            4 => at ^ (group - 1),
            5 => k,
            6 => at / group * group + table[at % group] % group,
            7 => at / step + at % step * (2 * n / step),
            8 => table[at] % n,
            9 if at != k % n => at,
            _ => table[at],
        };
        let holes = self.pick(&[0, 0, 0, 2, 5]);
        let is_defined: Vec<bool> = (0..count).map(|_| self.rng.u8(..8) >= holes).collect();
        let (shape, lane) = (Shape(count, a.0.1), |at: usize| (pick(at / unit) * unit + at % unit) % (2 * n));
        let mask = shape.of(Int(32)).constant(|at| is_defined[at].then(|| lane(at) as i64));
        let shuffled = self.emit(shape, format!("shufflevector {a}, {b}, {mask}"));
        let kept = shape.of(Int(1)).constant(|at| Some(is_defined[at].into()));
        if holes == 0 { shuffled } else { self.select(&kept, &shuffled, &shape.splat(0)) }
    }

    fn step(&mut self, a: &Value) -> Value {
        let (shape, b, lane) = (a.0, self.other(a.0), Shape(1, a.0.1));
        match self.rng.u8(..16) {
            0..3 => {
                let count = if self.rng.bool() { shape.0 } else { self.pick(&COUNTS) };
                self.shuffle(a, &b, count)
            }
            3 => {
                let (mask, swaps) = (self.mask(a), self.rng.bool());
                if swaps { self.select(&mask, &b, a) } else { self.select(&mask, a, &b) }
            }
            4 => {
                let (mask, op, bits) = (self.mask(a), self.word("sext zext"), self.pick(&ELEMENTS).bits());
                self.cast(op, &mask, Int(bits))
            }
            5 => {
                let [from, to] = [(); 2].map(|()| self.rng.usize(..shape.0));
                let (loaded, is_loaded) = (self.load(lane), self.rng.bool());
                let scalar =
                    if is_loaded { loaded } else { self.emit(lane, format!("extractelement {a}, i64 {from}")) };
                self.emit(shape, format!("insertelement {}, {scalar}, i64 {to}", if is_loaded { a } else { &b }))
            }
            6 => {
                let (mask, element) = (self.mask(a), self.pick(&ELEMENTS));
                let scalar = match self.word("bits or and") {
                    "bits" => self.emit(Shape(1, Int(shape.0)), format!("bitcast {mask} to i{}", shape.0)),
                    op => self.call(&format!("vector.reduce.{op}"), Shape(1, Int(1)), &[&mask]),
                };
                let scalar = self.resize("zext", &scalar, element.bits());
                self.broadcast(&scalar, shape.0)
            }
            7 => {
                let (mask, loads) = (self.mask(a), self.rng.bool());
                if loads {
                    return self.call("masked.load", shape, &[&"ptr align 1 %in", &mask, a]);
                }
                writeln!(self.text, "  store {b}, ptr %out, align 1").unwrap();
                writeln!(self.text, "  call void @llvm.masked.store({a}, ptr align 1 %out, {mask})").unwrap();
                let stored = self.emit(shape, format!("load {shape}, ptr %out, align 1"));
                writeln!(self.text, "  store {}, ptr %out, align 1", shape.splat(0)).unwrap();
                stored
            }
            _ if matches!(shape.1, Float(_)) => self.float_step(a, &b),
            8..11 => self.idiom(a, &b),
            _ => self.integer_step(a, &b),
        }
    }

    fn integer_step(&mut self, a: &Value, b: &Value) -> Value {
        let (shape, bits, element) = (a.0, a.0.bits(), self.pick(&ELEMENTS));
        let op = self.word(
            "add sub mul mul and or xor shl lshr ashr shl lshr ashr udiv urem sdiv srem smin smax umin umax sadd.sat \
             uadd.sat ssub.sat usub.sat abs ctlz cttz ctpop bitreverse bswap fshl fshr sext zext sext zext sext zext \
             bitcast bitcast reduce reduce",
        );
        match op {
            "add" | "sub" | "mul" | "and" | "or" | "xor" => self.binary(op, a, b),
            "shl" | "lshr" | "ashr" => {
                let count = match self.rng.u8(..4) {
                    0 => self.binary("and", b, &shape.splat(bits as i64 - 1)),
                    1 => shape.constant(|_| Some(self.rng.i64(0..bits as i64))),
                    2 => {
                        let scalar = self.load(Shape(1, shape.1));
                        let scalar = self.emit(scalar.0, format!("and {scalar}, {}", bits - 1));
                        self.broadcast(&scalar, shape.0)
                    }
                    _ => shape.splat(self.rng.i64(0..bits as i64)),
                };
                self.binary(op, a, &count)
            }
            "udiv" | "urem" | "sdiv" | "srem" => {
                let divisor = self.pick(&[2, 3, 7, 10, 16, 100, -5]);
                self.binary(op, a, &shape.splat(divisor))
            }
            "abs" | "ctlz" | "cttz" => self.call(op, shape, &[a, &"i1 false"]),
            "bswap" if bits == 8 => a.clone(),
            "ctpop" | "bitreverse" | "bswap" => self.call(op, shape, &[a]),
            "fshl" | "fshr" => {
                let (count, second) = (self.other(shape), self.pick(&[a, b]));
                self.call(op, shape, &[a, second, &count])
            }
            "sext" | "zext" => match element {
                Int(bits) => self.resize(op, a, bits),
                Float(_) => self.cast(if op == "sext" { "sitofp" } else { "uitofp" }, a, element),
            },
            "bitcast" => match shape.0 * bits / element.bits() {
                count @ 2..=32 if count * element.bits() == shape.0 * bits => {
                    self.emit(Shape(count, element), format!("bitcast {a} to {}", Shape(count, element)))
                }
                _ => a.clone(),
            },
            "reduce" => {
                let name = format!("vector.reduce.{}", self.word("add add mul and or xor smin smax umin umax"));
                let scalar = self.call(&name, Shape(1, shape.1), &[a]);
                self.emit(shape, format!("insertelement {b}, {scalar}, i64 1"))
            }
            _ => self.call(op, shape, &[a, b]),
        }
    }

    /// What fixed-point code computes in wider lanes.
    fn idiom(&mut self, a: &Value, b: &Value) -> Value {
        let (bits, extension, shift) = (a.0.bits(), self.word("zext sext"), self.word("lshr ashr"));
        let wide = a.0.of(Int((bits * self.pick(&[2, 2, 4])).min(64)));
        let [x, y] = [a, b].map(|it| self.resize(extension, it, wide.bits()));
        let result = match self.rng.u8(..7) {
            0 => {
                let (sum, rounding) = (self.binary("add", &x, &y), self.rng.i64(0..2));
                let rounded = self.binary("add", &sum, &wide.splat(rounding));
                self.binary(shift, &rounded, &wide.splat(1))
            }
            1 | 2 => {
                let (op, count) =
                    (self.word("mul mul add"), self.pick(&[bits, bits, bits - 1, bits + 3, 4]) % wide.bits());
                let (product, rounding) = (self.binary(op, &x, &y), self.rng.i64(0..2) << count >> 1);
                let rounded = if rounding == 0 { product } else { self.binary("add", &product, &wide.splat(rounding)) };
                self.binary(shift, &rounded, &wide.splat(count as i64))
            }
            3 | 4 => {
                let (op, top) = (self.word("add sub mul"), i64::MAX >> (64 - bits));
                let (least, most) = self.pick(&[(0, top << 1 | 1), (!top, top), (0, top)]);
                let (sum, upper) = (self.binary(op, &x, &y), self.word("smin smin umin"));
                let raised = self.call("smax", wide, &[&sum, &wide.splat(least)]);
                self.call(upper, wide, &[&raised, &wide.splat(most)])
            }
            _ => {
                let (op, is_summed) = (self.word("sub mul"), self.rng.bool());
                let term = self.binary(op, &x, &y);
                let term = if op == "sub" { self.call("abs", wide, &[&term, &"i1 false"]) } else { term };
                if is_summed { self.summed(&term) } else { term }
            }
        };
        if self.rng.u8(..4) == 0 { result } else { self.resize("zext", &result, bits) }
    }

    /// A loop that accumulates a term, and the sum of all lanes after it.
    fn summed(&mut self, term: &Value) -> Value {
        let (shape, own) = (term.0, format!("loop{}", self.names));
        let before = std::mem::replace(&mut self.block, format!("{own}.end"));
        let lines = format!(
            "  br label %{own}\n{own}:\n  %{own}.more = phi i1 [true, %{before}], [false, %{own}]\n  \
             %{own}.old = phi {shape} [zeroinitializer, %{before}], [%{own}.sum, %{own}]\n  \
             %{own}.sum = add {term}, %{own}.old\n  br i1 %{own}.more, label %{own}, label %{own}.end\n{own}.end:\n"
        );
        self.text += &lines;
        let total = self.call("vector.reduce.add", Shape(1, shape.1), &[&Value(shape, format!("%{own}.sum"))]);
        self.broadcast(&total, shape.0)
    }

    fn float_step(&mut self, a: &Value, b: &Value) -> Value {
        let (shape, bits) = (a.0, self.pick(&ELEMENTS).bits());
        let op = self.word(
            "fadd fsub fmul fdiv fneg fabs sqrt floor ceil trunc rint copysign fma minnum maxnum \
             olt ogt fptosi fptoui fptosi fptoui resize resize bitcast",
        );
        match op {
            "fadd" | "fsub" | "fmul" | "fdiv" => self.binary(op, a, b),
            "fneg" => self.emit(shape, format!("fneg {a}")),
            "fma" => {
                let c = self.other(shape);
                self.call(op, shape, &[a, b, &c])
            }
            "copysign" => {
                let sign = self.without_nan(b);
                self.call(op, shape, &[a, &sign])
            }
            // Adding zero hides the sign of a zero, and quiets the NaNs, on both of which these two may differ.
            "minnum" | "maxnum" => {
                let [a, b] = [a, b].map(|it| self.binary("fadd", it, &shape.splat(0)));
                self.call(op, shape, &[&a, &b])
            }
            "olt" | "ogt" => {
                let mask = self.binary(&format!("fcmp {op}"), a, b);
                self.select(&mask, a, b)
            }
            "fptosi" | "fptoui" => {
                let limit = 2f64.powi(bits as i32 - i32::from(op == "fptosi"));
                let limit = Value(shape, format!("splat ({} 0x{:016X})", shape.1, limit.to_bits()));
                let size = self.call("fabs", shape, &[a]);
                let fits = self.binary("fcmp olt", &size, &limit);
                let small = self.select(&fits, if op == "fptosi" { a } else { &size }, &shape.splat(3));
                self.cast(op, &small, Int(bits))
            }
            "resize" if shape.bits() == 32 => self.cast("fpext", a, Float(64)),
            "resize" => self.cast("fptrunc", a, Float(32)),
            "bitcast" => {
                let number = self.without_nan(a);
                self.cast("bitcast", &number, Int(shape.bits()))
            }
            _ => self.call(op, shape, &[a]),
        }
    }

    /// The bits of a NaN are the machine's choice.
    fn without_nan(&mut self, a: &Value) -> Value {
        let is_nan = self.binary("fcmp uno", a, a);
        self.select(&is_nan, &a.0.splat(77), a)
    }
}

/// The function `@f{seed}`, with the attributes `#0`.
pub fn function(seed: u64) -> String {
    let mut function = Function {
        rng: &mut Rng::with_seed(seed),
        text: String::new(),
        names: 0,
        block: "entry".into(),
        calls: seed.is_multiple_of(3),
    };
    let shape = Shape(function.pick(&COUNTS), function.pick(&ELEMENTS));
    let mut value = function.load(shape);
    for _ in 0..function.pick(&[1, 1, 2, 3, 5]) {
        value = function.step(&value);
    }
    let value = if let Float(_) = value.0.1 { function.without_nan(&value) } else { value };
    let body = function.text;
    format!(
        "define void @f{seed}(ptr %in, ptr %out) #0 {{\nentry:\n{body}  store {value}, ptr %out, align 1\n  ret void\n}}\n"
    )
}

pub fn program(seeds: std::ops::Range<u64>) -> String {
    let rng = &mut Rng::with_seed(seeds.start);
    let word = |at: usize| {
        let bits = [8, 16, 32, 64][(at / INPUT_WORDS + at / 24) % 4];
        let word = (0..64 / bits).map(|lane| (edge(rng, bits) as u64 & u64::MAX >> (64 - bits)) << (lane * bits));
        format!("i64 {}", word.sum::<u64>() as i64)
    };
    let input: Vec<_> = (0..ROUNDS * INPUT_WORDS).map(word).collect();
    let calls: String = seeds.clone().map(|seed| format!("  call void @try(ptr @f{seed}, i64 {seed})\n")).collect();
    let (functions, words) = (seeds.map(function).collect::<String>(), ROUNDS * OUTPUT_WORDS);
    format!(
        r#"{functions}
@input = constant [{} x i64] [{}], align 32
@output = global [{words} x i64] zeroinitializer
@format = constant [10 x i8] c"f%ld %lx\0A\00"
declare i32 @printf(ptr, ...)
define void @idle() {{ ret void }}

define void @try(ptr %function, i64 %seed) {{
entry:
  br label %run
run:
  %round = phi i64 [0, %entry], [%next, %run]
  %in = getelementptr [{INPUT_WORDS} x i64], ptr @input, i64 %round
  %out = getelementptr [{OUTPUT_WORDS} x i64], ptr @output, i64 %round
  call void %function(ptr %in, ptr %out)
  %next = add i64 %round, 1
  %again = icmp ult i64 %next, {ROUNDS}
  br i1 %again, label %run, label %hash
hash:
  %index = phi i64 [0, %run], [%following, %hash]
  %old = phi i64 [0, %run], [%new, %hash]
  %at = getelementptr i64, ptr @output, i64 %index
  %word = load i64, ptr %at
  store i64 0, ptr %at
  %upper = lshr i64 %old, 29
  %folded = xor i64 %old, %upper
  %mixed = xor i64 %folded, %word
  %new = mul i64 %mixed, 6364136223846793005
  %following = add i64 %index, 1
  %more = icmp ult i64 %following, {words}
  br i1 %more, label %hash, label %done
done:
  call i32 (ptr, ...) @printf(ptr @format, i64 %seed, i64 %new)
  ret void
}}

define i32 @main() {{
{calls}  ret i32 0
}}
"#,
        input.len(),
        input.join(", ")
    )
}
