//! Makes a program of a file of functions, so that their code is run before it is compared or blessed.
//!
//! The program calls each function on integers and pointers with a few sets of arguments, and prints the results, the
//! memory behind the pointers, and the integer globals. What the file only declares prints its arguments.

use std::fmt::Write;

use super::glair_with_input;

const ARGUMENTS: [[i64; 3]; 6] = [[1, 2, 3], [0, 7, 1], [24, 24, 5], [200, 9, -2], [-96, 13, 64], [30000, -1, 0]];
const WORDS: usize = 256;

struct Signature<'a> {
    name: &'a str,
    result: &'a str,
    params: Vec<&'a str>,
}

fn signature<'a>(line: &'a str, keyword: &str) -> Option<Signature<'a>> {
    let (result, rest) = line.strip_prefix(keyword)?.split_once(" @")?;
    let (name, params) = rest.split_once('(')?;
    let params = params.split_once(')')?.0.split(',').filter_map(|param| param.split_whitespace().next()).collect();
    // A linkage or an attribute may come before a plain type.
    let result = if result.ends_with(['}', '>', ']']) { result } else { result.rsplit(' ').next()? };
    (!name.starts_with("llvm.")).then_some(Signature { name, result: result.trim(), params })
}

fn width(ty: &str) -> Option<u32> {
    ty.strip_prefix('i')?.parse().ok().filter(|&width| width <= 128)
}

fn print(ty: &str, value: &str) -> String {
    let wide = if ty == "i128" { "bitcast" } else { "zext" };
    format!("{value}.wide = {wide} {ty} {value} to i128\ncall void @driver.print(i128 {value}.wide)\n")
}

fn stub(Signature { name, result, params }: &Signature<'_>) -> String {
    let list: Vec<_> = params.iter().zip(0..).map(|(ty, index)| format!("{ty} %a{index}")).collect();
    let mut text = format!("define {result} @{name}({}) {{\n", list.join(", "));
    for (&ty, index) in params.iter().zip(0..) {
        text.extend(width(ty).map(|_| print(ty, &format!("%a{index}"))));
        text.extend((ty == "ptr").then(|| format!("store i64 77, ptr %a{index}, align 1\n")));
    }
    text + &match *result {
        "void" => "ret void }".into(),
        ty if width(ty).is_some() && params.first() == Some(&ty) => format!("%r = mul {ty} %a0, 3\nret {ty} %r }}"),
        ty => format!("ret {ty} zeroinitializer }}"),
    }
}

fn call(Signature { name, result, params }: &Signature<'_>, arguments: [i64; 3], number: usize) -> String {
    let argument = |(&ty, index): (&&str, usize)| match ty {
        "ptr" => format!("ptr getelementptr (i64, ptr @driver.memory, i64 {})", WORDS / 2 + index / 2 * 8),
        "i1" => format!("i1 {}", arguments[index % 3] & 1),
        _ => format!("{ty} {}", arguments[index % 3] + index as i64 / 3),
    };
    let call =
        format!("call {result} @{name}({})\n", params.iter().zip(0..).map(argument).collect::<Vec<_>>().join(", "));
    let value = format!("%r{number}");
    let call = if *result == "void" { call } else { format!("{value} = {call}{}", print(result, &value)) };
    format!("call void @driver.reset()\n{call}call void @driver.show()\n")
}

/// The module with a `main` that makes these calls.
pub fn program(module: &str, calls: &str) -> String {
    let line = |line| signature(line, "declare").map_or(line.to_owned(), |declared| stub(&declared)) + "\n";
    let mut show = String::new();
    for (name, rest) in module.lines().filter_map(|line| line.strip_prefix('@')?.split_once(" = ")) {
        let ty = rest.split("global ").nth(1).and_then(|rest| rest.split(' ').next()).filter(|ty| width(ty).is_some());
        show.extend(ty.map(|ty| format!("%{name} = load {ty}, ptr @{name}\n{}", print(ty, &format!("%{name}")))));
    }
    let mut text: String = module.lines().map(line).collect();
    let each_word = |step: &str| {
        format!(
            "entry: br label %loop
             loop: %i = phi i64 [0, %entry], [%next, %loop]  %old = phi i64 [0, %entry], [%sum, %loop]
             %at = getelementptr i64, ptr @driver.memory, i64 %i  %mixed = mul i64 %old, 6364136223846793005  {step}
             %next = add i64 %i, 1  %more = icmp ult i64 %next, {WORDS}  br i1 %more, label %loop, label %done
             done:"
        )
    };
    let _ = write!(
        text,
        r#"@driver.memory = internal global [{WORDS} x i64] zeroinitializer, align 16
        @driver.format = private constant [9 x i8] c"%lx %lx\0A\00"
        declare i32 @printf(ptr, ...)
        define void @driver.print(i128 %x) {{
          %upper = lshr i128 %x, 64  %high = trunc i128 %upper to i64  %low = trunc i128 %x to i64
          call i32 (ptr, ...) @printf(ptr @driver.format, i64 %high, i64 %low)  ret void }}
        define void @driver.reset() {{ {} ret void }}
        define void @driver.show() {{ {} {} {show} ret void }}
        define i32 @main() {{ {calls} ret i32 0 }}"#,
        each_word("%sum = add i64 %mixed, 1  store i64 %sum, ptr %at"),
        each_word("%word = load i64, ptr %at  %sum = add i64 %mixed, %word"),
        print("i64", "%sum"),
    );
    text
}

pub fn interpret(program: &str) -> Result<String, String> {
    glair_with_input(["run", "-", "--max-steps", "500000"], program).success()
}

/// The calls whose behaviour is defined, and the functions that have none.
pub fn defined_calls(module: &str) -> (String, Vec<&str>) {
    let (mut calls, mut uncalled, mut numbers) = (String::new(), Vec::new(), 0..);
    for function in module.lines().filter_map(|line| signature(line, "define")) {
        let is_plain = (function.result == "void" || width(function.result).is_some())
            && function.params.iter().all(|&ty| ty == "ptr" || width(ty).is_some());
        let tried = ARGUMENTS.into_iter().zip(&mut numbers).filter(|_| is_plain);
        let tried = tried.map(|(arguments, number)| call(&function, arguments, number));
        let defined: String = tried.filter(|call| interpret(&program(module, call)).is_ok()).collect();
        uncalled.extend(defined.is_empty().then_some(function.name));
        calls += &defined;
    }
    (calls, uncalled)
}
