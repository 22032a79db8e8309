//! What the description language does beyond patterns: ranges of branches, and descriptions that extend others.

use crate::common;

use crate::common::machines::{AARCH64, RISCV64};

/// A loop in which a test of one bit chooses between two runs of `stores` instructions.
fn long_loop(stores: usize) -> String {
    let [even, odd] = ["%i", "0"].map(|value| format!("store volatile i32 {value}, ptr %at\n").repeat(stores));
    format!(
        r#"@format = constant [4 x i8] c"%d\0A\00"
        declare i32 @printf(ptr, ...)
        define i32 @main() {{
        entry:
          %slot = alloca [2048 x i32]
          %at = getelementptr i32, ptr %slot, i64 2000
          br label %head
        head:
          %i = phi i32 [ 0, %entry ], [ %next, %tail ]
          %bit = and i32 %i, 2
          %is_odd = icmp ne i32 %bit, 0
          br i1 %is_odd, label %odd, label %even
        even:
          {even}
          br label %tail
        odd:
          {odd}
          br label %tail
        tail:
          %next = add i32 %i, 1
          %again = icmp ult i32 %next, 6
          br i1 %again, label %head, label %end
        end:
          %last = load volatile i32, ptr %at
          call i32 (ptr, ...) @printf(ptr @format, i32 %last)
          ret i32 0
        }}"#
    )
}

#[test]
fn far_branches_reach() {
    // A function of a megabyte takes too long to compile, so this machine's jumps are shorter.
    let folder = tempfile::tempdir().unwrap();
    let short = folder.path().join("short.target");
    std::fs::write(&short, "extends \"riscv64\" jump_range 4096").unwrap();
    for (machine, target, stores, far_text) in
        [(AARCH64, "aarch64", 8_200, "\tb .L"), (RISCV64, short.to_str().unwrap(), 200, "jump .LB")]
    {
        let compile = |stores| common::glair_with_input(["compile", "-", "--target", target], &long_loop(stores));
        let [near, assembly] = [10, stores].map(|stores| compile(stores).success().unwrap());
        assert!(assembly.matches(far_text).count() > near.matches(far_text).count());
        assert_eq!(common::run_assembly_on(machine, &assembly).unwrap(), "5\n");
    }
}

/// Compiles a sum with the first of these descriptions.
fn compile_with(files: &[(&str, &str)]) -> common::Outcome {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let path = folder.path().join(files[0].0);
    let module =
        "define i64 @f(i64 %a, i64 %b) { %c = shl i64 %a, 2  %d = add i64 %c, %b  %e = xor i64 %d, %a  ret i64 %e }";
    common::glair_with_input(["compile", "-", "--target", path.to_str().unwrap()], module)
}

#[test]
fn an_extension_adds_and_replaces() {
    let assembly = compile_with(&[
        ("top.target", "extends \"middle.target\"\ntext return \"jr ra\""),
        ("middle.target", "extends \"riscv64-zba-zbb\"\nxor: gpr = a:gpr ^ b:gpr => \"my.xor {out}, {a}, {b}\" cost 5"),
    ]);
    let assembly = assembly.success().unwrap();
    assert!(["sh2add", "my.xor", "jr ra"].iter().all(|text| assembly.contains(text)), "{assembly}");
}

#[test]
fn mistakes_are_named() {
    for (text, message) in [
        ("extends \"own.target\"", "this extends itself"),
        ("extends \"absent.target\"", "cannot read"),
        ("extends \"vax\"", "there is no target `vax`"),
        ("glue g\nextends \"riscv64\"", "has to come first"),
        ("extends \"riscv64\"\nform zx is gpr", "`zx` is already declared"),
        ("extends \"riscv64\"\ntext add \"addi\" reach (-1, 1)", "has to reach any offset"),
        ("extends \"riscv64\"\ntext spill_gpr \"sd\" reach (8, 16)", "includes 0"),
        ("extends \"x86-64\"\ntext spill_gpr \"mov\" reach (0, 16)", "needs a `scratch`"),
        ("extends \"x86-64\"\njump_range 128", "needs `line_bytes`"),
    ] {
        let error = compile_with(&[("own.target", text)]).failure().unwrap();
        assert!(error.contains(message) && error.contains("own.target:"), "{error}");
    }
}
