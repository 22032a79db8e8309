//! What a program is given and linked with, and the count of what it executes.

use std::fs;

use super::Lab;
use crate::common;

const CALLS_WORK: &str = "declare i32 @work(i32, ptr)
define i32 @main(i32 %count, ptr %words) { %status = call i32 @work(i32 %count, ptr %words)  ret i32 %status }";

#[test]
fn a_program_has_arguments_and_an_input() {
    let lab =
        Lab::new("repeats = 2\n[[program]]\nmodules = 'a.ll'\nargs = ['one', 'two words']\nstdin = '{name}.in'", &[]);
    lab.add("a", include_str!("arguments.ll"), "3 65\n");
    lab.write("a.in", "A\n");
    lab.run("out", &[]);
    assert_eq!(lab.column("out", "checked"), [true]);
    lab.write("a.in", "B\n");
    lab.run("out", &[]);
    assert_eq!(lab.column("out", "message"), [r#"line 1: expected "3 65", got "3 66""#]);
}

#[test]
fn a_program_works_on_copies_of_its_files() {
    let program = "modules = 'a.ll'\nlink = ['work.c']\nargs = ['data/first', 'data/../second']\nfiles = ['third']";
    let lab = Lab::new(&format!("repeats = 2\n[[program]]\n{program}"), &[]);
    lab.add("a", CALLS_WORK, "1 2 3 ");
    lab.write(
        "work.c",
        r#"#include <stdio.h>
        static void consume(char *path) { printf("%c ", fgetc(fopen(path, "r"))); fopen(path, "w"); }
        int work(int count, char **words) { consume(words[1]); consume(words[2]); consume("third"); return 0; }"#,
    );
    fs::create_dir(lab.path("data")).unwrap();
    let files = [("data/first", "1"), ("second", "2"), ("third", "3")];
    files.iter().for_each(|(name, text)| lab.write(name, text));
    lab.run("out", &[]);
    assert_eq!(lab.column("out", "checked"), [true]);
    files.iter().for_each(|(name, text)| assert_eq!(lab.read(name), *text));
    lab.write("second", "4");
    lab.run("out", &[]);
    assert_eq!(lab.column("out", "status"), ["wrong"]);
}

#[test]
fn a_program_is_linked_with_libraries() {
    let lab =
        Lab::new("[[program]]\nmodules = 'a.ll'\nlink = ['libwork.a', 'libhelp.so']\nlibraries = ['stdc++']", &[]);
    lab.add("a", CALLS_WORK, "42\n");
    lab.write("work.cc", r#"void help(int *); extern "C" int work() { help(new int(42)); return 0; }"#);
    lab.write("help.cc", "#include <cstdio>\nvoid help(int *number) { std::printf(\"%d\\n\", *number); }");
    let build = "cd \"$0\" && c++ -c work.cc && ar r libwork.a work.o && \
                 c++ -shared -fPIC -Wl,-soname,libhelp.so help.cc -o libhelp.so";
    common::run("sh", ["-c", build, &lab.path("")], "").success().unwrap();
    lab.run("out", &[]);
    assert_eq!(lab.column("out", "checked"), [true], "{:?}", lab.column("out", "message"));
}

/// A million more turns of a loop, half of them on a second thread, add a whole number of instructions each.
#[test]
fn executed_instructions_are_counted_on_every_target() {
    let spin = |turns: u32| {
        format!(
            "declare i32 @pthread_create(ptr, ptr, ptr, ptr)
            declare i32 @pthread_join(i64, ptr)
            define ptr @spin(ptr %unused) {{
            start: br label %loop
            loop:
              %left = phi i64 [{turns}, %start], [%next, %loop]
              call void asm sideeffect \"nop; nop; nop; nop; nop; nop; nop; nop; nop; nop\", \"\"()
              %next = add i64 %left, -1
              %done = icmp eq i64 %next, 0
              br i1 %done, label %end, label %loop
            end: ret ptr null
            }}
            define i32 @main() {{
              %slot = alloca i64
              call i32 @pthread_create(ptr %slot, ptr null, ptr @spin, ptr null)
              call ptr @spin(ptr null)
              %thread = load i64, ptr %slot
              %status = call i32 @pthread_join(i64 %thread, ptr null)
              ret i32 %status
            }}"
        )
    };
    let lab = Lab::new("", &[]);
    lab.write("test.toml", "targets = ['x86-64', 'riscv64', 'aarch64']\n[[program]]\nmodules = '*.ll'");
    lab.add("a", &spin(500_000), "");
    lab.add("b", &spin(1_000_000), "");
    lab.run("out,%p", &[]);
    let counts = lab.column("out,%p", "executed");
    assert_eq!(counts.len(), 6);
    for pair in counts.chunks(2) {
        let each = (pair[1].as_f64().unwrap() - pair[0].as_f64().unwrap()) / 1e6;
        assert!((12.0..=14.0).contains(&each.round()) && (each - each.round()).abs() < 0.01, "{counts:?}");
    }
}

#[test]
fn a_branch_that_is_jumped_over_is_not_counted() {
    let spin = |turns: u32| {
        let text = "1: test $0, $0; jne 2f; cmp $$7, $0; jne 2f; nop; 2: dec $0; jne 1b";
        format!("define i32 @main() {{ %r = call i32 asm sideeffect \"{text}\", \"=r,0\"(i32 {turns})  ret i32 %r }}")
    };
    let lab = Lab::new("", &[]);
    lab.write("test.toml", "[[program]]\nmodules = '*.ll'");
    lab.add("a", &spin(1_000_000), "");
    lab.add("b", &spin(2_000_000), "");
    lab.run("out", &[]);
    let counts = lab.column("out", "executed");
    let each = (counts[1].as_f64().unwrap() - counts[0].as_f64().unwrap()) / 1e6;
    assert!((each - 4.0).abs() < 0.01, "{counts:?}");
}
