//! The reference interpreter, through `glair run`.

use std::fs;

use crate::common::{compare, expect_printed, for_each_file, glair, glair_with_input, run};

/// Each paragraph of these files is the body of a `main` that does something wrong, or that only seems to.
#[test]
fn undefined_behaviour_is_reported() {
    for_each_file("tests/run/verdicts", "ll", |path| {
        let text = fs::read_to_string(path).unwrap();
        let (prelude, cases) = text.split_once("\n\n").unwrap();
        let transcript = |case: &str| {
            let module = format!("{prelude}\ndefine i32 @main() {{\n{case}\n}}");
            let outcome = glair_with_input(["run", "-", "--max-steps", "1000000"], &module);
            format!("{}\n{}\n", case.lines().next().unwrap(), outcome.transcript())
        };
        expect_printed(path, &cases.split("\n\n").map(transcript).collect::<String>())
    });
}

#[test]
fn c_programs_do_what_they_do_natively() {
    let folder = tempfile::tempdir().unwrap();
    let (module, native) = (folder.path().join("module.ll"), folder.path().join("native"));
    let (module, native) = (module.to_str().unwrap(), native.to_str().unwrap());
    for_each_file("tests/run", "c", |path| {
        ["-O0", "-O2"].into_iter().try_for_each(|level| {
            run("clang-22", [level, "-w", "-S", "-emit-llvm", path, "-o", module], "").success()?;
            run("clang-22", ["-w", module, "-lm", "-o", native], "").success()?;
            let interpreted = glair(["run", module, "--max-steps", "10000000", "--", "word"]);
            compare(&run(native, ["word"], "").transcript(), &interpreted.transcript())
        })
    });
}
