//! `glair cc` and `glair c++`, as builds use them.

use crate::common;

/// Each line is a shell command that has to succeed, in a new folder with the files of `tests/cc`.
fn check(lines: &[&str]) {
    let start = r#"cp -r tests/cc/. "$1"; cd "$1"; glair=$2; mkdir tmp; export TMPDIR=$PWD/tmp
        echo 'int twice(int x) { return 2 * x; }' >twice.c
        echo 'int twice(int); int main(void) { return twice(21) != 42; }' >main.c
        refused() { why=$1; shift; $glair cc "$@" 2>said; [ $? = 1 ] && grep -qe "$why" said; }"#;
    for line in lines {
        let folder = tempfile::tempdir().unwrap();
        let script = format!("{start}\n{line} && rmdir tmp");
        let arguments =
            ["120", "sh", "-c", &script, "sh", folder.path().to_str().unwrap(), env!("CARGO_BIN_EXE_glair")];
        let outcome = common::run("timeout", arguments, "");
        assert_eq!(outcome.status, Some(0), "{line}\n{outcome:?}");
    }
}

#[test]
fn takes_the_arguments_of_a_compiler() {
    check(&[
        r#"$glair cc -O2 -g -DWORD='"two words"' -MD -c driver.c -o part.o && grep -q '^part.o: driver.c' part.d \
           && $glair cc -Werror part.o -lm -o program && [ "$(./program)" = 'two words' ]"#,
        "$glair cc main.c twice.c && ./a.out && $glair cc -c main.c twice.c && cc main.o twice.o && ./a.out",
        "$glair cc -shared -fPIC twice.c -o libtwice.so && $glair cc main.c -L. -ltwice && LD_LIBRARY_PATH=. ./a.out",
        r#"name='a $b "c" \d'; mv twice.c "$name.c"; $glair cc '-DX=1
           2' main.c "$name.c" -o "$name" && "./$name""#,
        "printf -- '-O2\r\nmain.c twice.c\r\n-o \"my program\"' >words; $glair cc @words && './my program'",
        "$glair cc -x c - -S -o - <twice.c >twice.S && $glair cc main.c twice.S && ./a.out",
        "$glair cc -fintegrated-as -save-temps main.c twice.c && ./a.out && [ -s twice.s ]",
        "$glair cc -E twice.c | grep -q twice && $glair cc --version | grep -q clang && $glair cc -fsyntax-only twice.c",
        "$glair cc --target=riscv64-linux-gnu main.c twice.c && qemu-riscv64 -L /usr/riscv64-linux-gnu a.out",
        "$glair cc --target=aarch64-linux-gnu -static main.c twice.c && qemu-aarch64 a.out",
        "$glair cc -c twice.c -lm 2>said && grep -q 'warning: -lm' said && [ $(wc -l <said) = 1 ]",
    ]);
}

#[test]
fn the_code_is_glairs() {
    check(&[
        r#"flags='-O2 -DWORD=__FILE__ -S driver.c'; $glair cc $flags --glair-keep-ir=ir && $glair compile ir/driver-*.ll \
           | cmp - driver.s && ! clang-22 $flags -o - | cmp -s - driver.s"#,
        "mkdir a; cp twice.c a; $glair cc --glair-keep-ir=ir -c twice.c a/twice.c twice.c && [ $(ls -A ir | wc -l) = 2 ]",
        "echo 'long f(long x, long y) { return x * 8 + y; }' >f.c; flags='--target=riscv64-linux-gnu -O2 -S f.c -o -'
         $glair cc $flags --glair-target=riscv64-zba-zbb | grep -q sh3add && ! $glair cc $flags | grep -q sh3add",
        "echo 'odd: x << 1 => x + 7' >odd.rules; $glair cc -O2 main.c twice.c --glair-rules=odd.rules \
         --glair-engine=worklist && ! ./a.out",
    ]);
}

#[test]
fn each_global_can_have_its_own_section() {
    check(&[r#"echo 'int zero, one = 1; const int two = 2; int *const to = &one; __thread int own, mine = 3;
        __attribute__((section("placed"))) int four = 4;' >>twice.c
        $glair cc -ffunction-sections -fdata-sections -c twice.c && readelf -SW twice.o >sections &&
        (for name in .text.twice .bss.zero .data.one .rodata.two .data.rel.ro.to .tbss.own .tdata.mine placed; do
            grep -qF " $name " sections || exit; done) &&
        $glair cc main.c twice.o -Wl,--gc-sections && ./a.out && ! nm a.out | grep -qw two"#]);
}

#[test]
fn never_falls_back_or_ignores_a_flag() {
    check(&[
        "refused -flto -flto -c twice.c && cc -c main.c twice.c && refused -flto -flto main.o twice.o",
        "$glair cc -emit-llvm -c twice.c -o twice.o && refused bitcode main.c twice.o",
        "refused -fstack-usage -fstack-usage -c twice.c && refused -emit-obj -Xclang -emit-obj -c twice.c",
        "refused 'twice.c: .*no target' --target=wasm32 -S twice.c && [ ! -e twice.s ]",
        "refused 'twice.c: in function @twice' -fpatchable-function-entry=2 -c twice.c && [ ! -e twice.o ]",
        "refused \"'--glair-nothing'\" --glair-nothing -c twice.c && refused worklist --glair-order=users-first -c twice.c",
        "refused 'unknown argument' -fnothing -c twice.c && refused 'no input' && refused absent --glair-clang=absent twice.c",
        "refused \"undeclared identifier 'WORD'\" driver.c && refused 'undefined reference' main.c && [ ! -e a.out ]",
        "refused 'overwrite an input' -S twice.c -o twice.c && grep -q return twice.c",
    ]);
}

#[test]
fn an_interrupted_build_leaves_nothing_behind() {
    // The front end waits at the pipe, and opening that waits for the front end.
    check(&["mkfifo slow.h; $glair cc -include slow.h -c twice.c & exec 3>slow.h; kill $!; wait $!; [ $? = 143 ]"]);
}

#[test]
fn builds_with_cmake() {
    check(&[r#"CC="$glair cc" CXX="$glair c++" CXXFLAGS="-O2 --glair-keep-ir=$PWD/ir" cmake -B build project &&
        cmake --build build && [ "$(build/main | xargs)" = 'square 100 10 triangle 50 7 none' ] && ls ir/shapes-*.ll"#]);
}
