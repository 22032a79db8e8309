//! What an experiment compares: the axes, an ablation, two targets, and times.

use std::fs;

use super::{ANSWER, Lab};

/// The cells of a Markdown table, without its second line.
fn cells(table: &str) -> Vec<Vec<&str>> {
    let lines = table.lines().filter(|line| !line.starts_with("| --"));
    lines.map(|line| line[1..line.len() - 1].split('|').map(str::trim).collect()).collect()
}

#[test]
fn the_worklist_can_have_any_selector() {
    let matrix = "engine = ['worklist']\nextract = ['munch', 'greedy', 'ilp']\nrules = ['none']";
    let lab = Lab::new(&format!("[[program]]\nmodules = 'a.ll'\n[[matrix]]\n{matrix}"), &[]);
    lab.write("a.ll", include_str!("baseline.ll"));
    lab.run("out", &[]);
    let names = ["glair worklist rules=none", "glair worklist greedy rules=none", "glair worklist ilp rules=none"];
    assert_eq!(lab.column("out", "configuration"), names);
    assert_eq!(lab.column("out", "status"), ["ok"; 3]);
    let is_bounded: Vec<_> = lab.column("out", "bound").iter().map(|bound| bound.as_f64().unwrap() > 0.0).collect();
    assert_eq!(is_bounded, [false, false, true]);
}

#[test]
fn a_comparison_may_name_what_no_matrix_has() {
    let matrix = "engine = ['egraph', 'worklist']\nextract = ['greedy']\nrules = { mine = [] }";
    let compare = "compare = [['glair munch', 'glair worklist rules=mine']]";
    let lab = Lab::new(&format!("{compare}\n[[program]]\nmodules = 'a.ll'\n[[matrix]]\n{matrix}"), &["a"]);
    lab.run("out", &[]);
    assert_eq!(lab.column("out", "configuration")[2..], ["glair munch", "glair worklist rules=mine"]);
    assert_eq!(lab.rows("out")[3]["settings"]["extract"], "munch");
}

#[test]
fn an_ablation_gives_each_part_its_share() {
    let ablation = "[ablation]\nstart = 'glair worklist rules=none passes=none'\npasses = 'glair worklist rules=none'\n\
                    ilp = 'glair worklist ilp rules=none'\nrules = 'glair worklist ilp'";
    let lab = Lab::new(&format!("command = 'opt+compile'\n[[program]]\nmodules = '*.ll'\n{ablation}"), &[]);
    // Only a pass finds the byte swap, and only a rule undoes the two `xor`s.
    let module = "define i16 @f(i16 %x, i16 %y) { %up = shl i16 %x, 8  %down = lshr i16 %x, 8  %a = or i16 %up, %down
        %b = xor i16 %a, %y  %c = xor i16 %b, %y  ret i16 %c }";
    lab.write("a.ll", module);
    lab.write("broken.ll", "define");
    lab.run("out", &[]);
    let table = lab.read("out/tables/x86-64-ablation.md");
    let table = cells(&table);
    let column = |name| {
        let index = table[0].iter().position(|header| *header == name).unwrap();
        table[1..].iter().map(|row| row[index]).collect::<Vec<_>>()
    };
    assert_eq!(column("part"), ["start", "passes", "ilp", "rules", "all steps"]);
    assert_eq!(column("programs"), ["1"; 5]);
    assert_eq!(column("IR instructions"), ["", "0.667 (37%)", "1.000 (0%)", "0.500 (63%)", "0.333"]);
    assert!(column("size")[4].parse::<f64>().unwrap() < 1.0);
    assert!(lab.read("out/plots/x86-64-ablation.svg").contains(">50.00<"));
}

#[test]
fn a_target_is_compared_with_its_extension() {
    let targets = "targets = ['riscv64', 'riscv64-zba-zbb', './made-up.target']
        compare_targets = [['riscv64-zba-zbb', 'riscv64'], ['made-up', 'riscv64']]
        toolchains.made-up.assemble = []";
    let lab = Lab::new(&format!("{targets}\n[[program]]\nmodules = '*.ll'"), &[]);
    lab.write("made-up.target", "extends \"riscv64\"");
    let scaled = "define i64 @scaled(i64 %x, i64 %y) { %z = shl i64 %x, 3  %sum = add i64 %z, %y  ret i64 %sum }";
    ["a", "b"].iter().for_each(|name| lab.add(name, &format!("{ANSWER}\n{scaled}"), "42\n"));
    lab.run("one", &["--shard", "1/2"]);
    assert_eq!(lab.column("one", "program"), ["a"; 3]);
    assert_eq!(lab.column("one", "checked"), [true, true, false]);
    assert_eq!(lab.rows("one")[1]["selected"]["sh3add"], 1);
    assert!(lab.read("one/selected.csv").contains("\n1,a,riscv64-zba-zbb,glair,ok,sh3add,1\n"));
    let selected = lab.read("one/tables/glair-riscv64-zba-zbb-vs-riscv64-selected.md");
    assert!(cells(&selected).contains(&vec!["sh3add", "1", "0", "+1"]), "{selected}");
    let summary = lab.read("one/tables/glair-summary.md");
    assert_eq!(cells(&summary)[2][..5], ["made-up", "riscv64", "1", "", "1.000"]);
}

#[test]
fn the_sides_take_turns() {
    let peer = |name| format!("{name} = ['sh', '-c', 'echo {name} >>log; cp empty.s \"$2\"']\n");
    let start = format!("repeats = 6\nprogram = [{{ modules = 'a.ll' }}]\n[peers]\n{}", peer("p"));
    let lab = Lab::new(&start, &[]);
    lab.write("a.ll", "");
    lab.write("empty.s", "");
    lab.run("out", &[]);

    // A new side is not set against old times.
    fs::remove_file(lab.path("log")).unwrap();
    lab.write("test.toml", &format!("executed = false\n{start}{}", peer("q")));
    assert!(lab.run("out", &[]).starts_with("2 of 3 runs are done already"));
    let log = lab.read("log").replace('\n', "");
    let rounds: Vec<_> = log.as_bytes().chunks(2).collect();
    assert!(rounds.len() == 1 + 6 && rounds.iter().all(|round| round[0] != round[1]), "{log}");
    let marks = lab.column("out", "timed_with");
    assert!(marks[0].is_string() && marks.iter().all(|mark| *mark == marks[0]));
    let summary = lab.read("out/tables/x86-64-summary.md");
    assert!(cells(&summary)[1..].iter().all(|row| row.last().unwrap().contains('–')), "{summary}");

    lab.run("out", &[]);
    assert_eq!(lab.read("log").replace('\n', ""), log, "nothing is due");
}

#[test]
fn a_mean_says_what_it_covers_and_a_cause_is_one_row() {
    let lab = Lab::new(super::TWO_WAYS, &["a", "unchecked"]);
    fs::remove_file(lab.path("unchecked.out")).unwrap();
    for name in ["x", "y"] {
        lab.write(&format!("{name}.ll"), &format!("define void @{name}(<vscale x 4 x i32> %v) {{ ret void }}"));
    }
    lab.write("z.ll", "define");
    lab.run("out", &[]);
    let (summary, failures) = (lab.read("out/tables/x86-64-summary.md"), lab.read("out/tables/failures.md"));
    assert_eq!(cells(&summary)[1][2], "2 of 5");
    assert_eq!(summary.matches("(1 program)").count(), 1, "only one was run: {summary}");
    let causes: Vec<_> = cells(&failures)[1..].iter().map(|row| [row[0], row[1]]).collect();
    assert_eq!(causes, [["4", "x, y"], ["2", "z"]]);
    let page = lab.read("out/report.html");
    assert!(page.find("2 of 5").unwrap() < page.find("What went wrong").unwrap());
}

/// The folder has two runs as the first release wrote them.
#[test]
fn results_of_the_first_release_open_whole() {
    let lab = Lab::new("", &[]);
    let stored = std::path::absolute("tests/experiment/stored").unwrap();
    lab.merge("out", &[stored.to_str().unwrap()]).success().unwrap();
    let rows = |text: String| text.lines().map(|line| line.parse().unwrap()).collect::<Vec<serde_json::Value>>();
    let (old, new) =
        (rows(fs::read_to_string(stored.join("results.jsonl")).unwrap()), rows(lab.read("out/results.jsonl")));
    assert_eq!(old.len(), new.len());
    for (old, mut new) in old.into_iter().zip(new) {
        new["settings"].as_object_mut().unwrap().remove("passes");
        old.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(new[field], *value, "{field}"));
    }
    assert!(lab.read("out/tables/x86-64-summary.md").contains("| glair | glair worklist | 1 |"));
}
