//! `glair compile` from the outside: the code that it picks, and how it behaves as a command.

use crate::common::{self, calls};

mod axes;

use std::fs;

/// The instructions and labels alone.
fn code(args: &[&str]) -> Result<String, String> {
    let assembly = common::glair([&["compile", "--target", "x86-64"], args].concat()).success()?;
    let is_code = |line: &&str| !line.starts_with("\t.") && !line.starts_with(".LF");
    Ok(assembly.split_inclusive('\n').filter(is_code).collect())
}

/// Each file in `tests/select` has its code beside it. Its functions are run first, so no wrong code can be blessed.
#[test]
fn selects_the_expected_instructions() {
    common::for_each_file("tests/select", "ll", |path| {
        let module = fs::read_to_string(path).unwrap();
        let (defined, uncalled) = calls::defined_calls(&module);
        if !uncalled.is_empty() {
            return Err(format!("the test finds no defined call of {uncalled:?}"));
        }
        let program = calls::program(&module, &defined);
        let assembly = common::glair_with_input(["compile", "-", "--target", "x86-64"], &program).success()?;
        common::compare(&calls::interpret(&program)?, &common::run_assembly(&assembly)?)?;
        common::expect(path, "s", &code(&[path])?)
    });
}

#[test]
fn the_ilp_beats_greedy() {
    let count = |method| code(&["tests/select/ilp-beats-greedy.ll", "--extract", method]).unwrap().lines().count();
    assert!(count("ilp") < count("greedy"));
}

#[test]
fn the_output_does_not_depend_on_the_number_of_jobs() {
    common::for_each_file("tests/select", "ll", |path| common::compare(&code(&[path, "-j1"])?, &code(&[path, "-j3"])?));
}

#[test]
fn statistics_name_stages_rules_and_costs() {
    let args = ["compile", "tests/select/division.ll", "--target", "x86-64", "-o", "/dev/null", "--stats", "-"];
    let stats: serde_json::Value = serde_json::from_str(&common::glair(args).success().unwrap()).unwrap();
    for stage in ["read", "legalize", "saturate", "match", "extract", "place", "schedule", "allocate", "emit"] {
        assert!(stats["seconds"][stage].is_number(), "{stage}");
    }
    assert!(stats["rules"]["udiv_reciprocal"].as_u64() > Some(0));
    assert!(stats["egraph"]["nodes"].as_u64() > stats["egraph"]["built_nodes"].as_u64());
    let [bound, cost, greedy] = ["bound", "cost", "greedy_cost"].map(|key| stats["extraction"][key].as_f64().unwrap());
    assert!(0.0 < bound && bound <= cost + 1e-6 && cost <= greedy + 1e-6);
}

#[test]
fn rules_that_explode_stop_at_their_budget_with_correct_code() {
    let folder = tempfile::tempdir().unwrap();
    let stats = folder.path().join("stats.json");
    let program = "tests/programs/blowup-reassociate-product-with-zero.ll";
    let args = ["compile", program, "--target", "x86-64", "--rules", "tests/compile/explosive.rules", "--stats"];
    let assembly = common::glair(args.iter().copied().chain(stats.to_str())).success().unwrap();
    common::expect_printed(program, &common::run_assembly(&assembly).unwrap()).unwrap();
    let stats: serde_json::Value = serde_json::from_slice(&fs::read(stats).unwrap()).unwrap();
    assert!(stats["exhausted"]["nodes"].as_array().is_some_and(|functions| !functions.is_empty()), "{stats}");
}

#[test]
fn a_failure_leaves_the_output_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out file.s");
    fs::write(&output, "before").unwrap();
    let input = "define void @fine() { ret void }\ndefine <vscale x 4 x i32> @wide(<vscale x 4 x i32> %v) { ret <vscale x 4 x i32> %v }";
    let said = common::glair_with_input(["compile", "-", "-o", output.to_str().unwrap()], input).failure().unwrap();
    assert!(said.contains("@wide") && said.contains("scalable"), "{said}");
    assert_eq!(fs::read_to_string(&output).unwrap(), "before");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn files_from_other_systems_give_the_same_code() {
    ["\r\n", "\r"].into_iter().for_each(same_code_with_line_end);
}

fn same_code_with_line_end(end: &str) {
    let folder = tempfile::tempdir().unwrap();
    let originals = ["tests/select/division.ll", "rules/selection.rules", "targets/x86-64.target"];
    let save = |original: &str, path: std::path::PathBuf| {
        let text = fs::read_to_string(original).unwrap().replace('\n', end).replace("  ", "\t");
        fs::write(&path, format!("\u{feff}{text}")).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let saved = originals.map(|it| save(it, folder.path().join(format!("größe {}", it.replace('/', " ")))));
    fs::create_dir(folder.path().join("x86-64")).unwrap();
    for part in ["x86-64/integers", "x86-64/floats", "x86-64/inline-assembly"] {
        save(&format!("targets/{part}"), folder.path().join(part));
    }
    let compile = |[input, rules, target]: [&str; 3]| {
        common::glair(["compile", input, "--rules", rules, "--target", target]).success()
    };
    assert_eq!(compile(originals).unwrap(), compile(saved.each_ref().map(String::as_str)).unwrap());
}

/// The driver steps through the functions one instruction at a time, and unwinds the stack at each.
#[test]
fn the_stack_unwinds_from_every_instruction() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program");
    let assembly = common::glair(["compile", "tests/select/frames.ll", "--target", "x86-64"]).success().unwrap();
    let link = ["-O1", "tests/compile/unwind.c", "-x", "assembler", "-", "-Wl,-z,now", "-o", program.to_str().unwrap()];
    common::run("gcc", link, &assembly).success().unwrap();
    assert_eq!(
        common::run("timeout", ["20", program.to_str().unwrap()], "").success().unwrap(),
        "unwound at every step\n"
    );
}
