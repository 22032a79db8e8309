//! `glair experiment`: its results, its failures, resuming, shards, and the report.

mod comparisons;
mod workloads;

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use crate::common;

/// Prints 42, which a function with the name `NAME` computes.
const ANSWER: &str = r#"
@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
define i32 @"NAME"(i32 %x) { %y = udiv i32 %x, 7  ret i32 %y }
define i32 @main() {
  %y = call i32 @"NAME"(i32 294)
  call i32 (ptr, ...) @printf(ptr @format, i32 %y)
  ret i32 0
}"#;

const TWO_WAYS: &str = "[[program]]\nmodules = '*.ll'\n[[matrix]]\nrules = { standard = ['standard'], none = [] }\n";

/// A folder with an experiment and its programs.
struct Lab(TempDir);

impl Lab {
    fn new(experiment: &str, programs: &[&str]) -> Self {
        let lab = Self(tempfile::tempdir().unwrap());
        lab.write("test.toml", &format!("executed = false\n{experiment}"));
        programs.iter().for_each(|name| lab.add(name, &ANSWER.replace("NAME", "answer"), "42\n"));
        lab
    }

    fn add(&self, name: &str, module: &str, output: &str) {
        self.write(&format!("{name}.ll"), module);
        self.write(&format!("{name}.out"), output);
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn arguments(&self, output: &str) -> [String; 4] {
        ["experiment".into(), self.path("test.toml"), "-o".into(), self.path(output)]
    }

    fn attempt(&self, output: &str, flags: &[&str]) -> common::Outcome {
        common::glair(self.arguments(output).iter().map(String::as_str).chain(flags.iter().copied()))
    }

    /// Returns the progress that it printed.
    fn run(&self, output: &str, flags: &[&str]) -> String {
        let outcome = self.attempt(output, flags);
        assert_eq!(outcome.status, Some(0), "{outcome:?}");
        outcome.stderr
    }

    fn merge(&self, output: &str, shards: &[&str]) -> common::Outcome {
        let start = ["experiment".into(), "-o".into(), self.path(output), "--merge".into()];
        common::glair(start.into_iter().chain(shards.iter().map(|shard| self.path(shard))))
    }

    /// The rows without their times.
    fn rows(&self, output: &str) -> Vec<Value> {
        let untimed = |line| {
            let mut row: Value = serde_json::from_str(line).unwrap();
            row.as_object_mut().unwrap().retain(|field, _| !field.ends_with("_seconds"));
            row
        };
        self.read(&format!("{output}/results.jsonl")).lines().map(untimed).collect()
    }

    fn column(&self, output: &str, field: &str) -> Vec<Value> {
        self.rows(output).iter().map(|row| row[field].clone()).collect()
    }
}

#[test]
fn spells_out_the_matrix() {
    let matrix = "[[matrix]]\nengine = ['egraph', 'worklist']\nextract = ['ilp', 'munch']\nbudget = [1, 'ilp=0']";
    let lab =
        Lab::new(&format!("[[program]]\nmodules = '*.ll'\nexclude = ['b']\n{matrix}\n[[matrix]]\n"), &["a", "b", "c"]);
    lab.run("out", &["--only", "a", "b"]);
    let names = ["", " budget=ilp=0", " munch", " worklist ilp", " worklist ilp budget=ilp=0", " worklist"];
    assert_eq!(lab.column("out", "configuration"), names.map(|name| format!("glair{name}")));
    assert_eq!(lab.column("out", "checked"), [true; 6]);
    let row = &lab.rows("out")[0];
    assert!(row["functions"]["answer"]["size"].as_u64().unwrap() < row["size"].as_u64().unwrap());
    assert!(row["functions"]["answer"]["cost"].as_f64().unwrap() > 0.0);
    assert!(lab.read("out/plots/x86-64-budgets.svg").contains("glair worklist ilp, ilp=0"));
}

#[test]
fn measures_opt() {
    let lab = Lab::new(&format!("command = 'opt'\n{TWO_WAYS}"), &[]);
    lab.add(
        "a",
        &ANSWER.replace("NAME", "f").replace("%y = udiv i32 %x", "%z = mul i32 %x, 1 %y = udiv i32 %z"),
        "42\n",
    );
    lab.run("out", &[]);
    assert_eq!(lab.column("out", "checked"), [true; 2]);
    assert_eq!(lab.rows("out")[0]["functions"]["f"]["instructions"], 2);
}

#[test]
fn a_failure_is_a_row() {
    let peers = "[peers]\ncrashes = ['sh', '-c', 'kill -SEGV $$']\nhangs = ['sh', '-c', 'exec sleep 600']\n\
                 refuses = ['sh', '-c', 'echo no >&2; exit 1']\nsilent = ['true']\nabsent = ['./absent']";
    let lab = Lab::new(&format!("timeout = 1\nprogram = [{{ modules = 'a.ll' }}]\n{peers}"), &["a"]);
    lab.run("out", &[]);
    assert_eq!(lab.column("out", "status")[1..], ["crash", "timeout", "error", "error", "unavailable"]);
    assert_eq!(lab.column("out", "message")[3], "exit status: 1\nno");
    assert!(lab.run("out", &[]).contains("6 of 6 runs are done already"));
    assert!(lab.run("out", &["--retry"]).contains("crashes: crash"));
}

#[test]
fn checks_what_programs_print() {
    let lab = Lab::new("[[program]]\nmodules = '*.ll'", &["crlf", "unchecked", "wrong"]);
    lab.add("broken", "define", "");
    lab.add("dies", "define i32 @main() { store volatile i8 0, ptr null  ret i32 0 }", "");
    lab.write("crlf.out", "\u{feff}42\r\n");
    lab.write("wrong.out", "41\n");
    fs::remove_file(lab.path("unchecked.out")).unwrap();
    lab.run("out", &[]);
    assert_eq!(lab.column("out", "status"), ["error", "ok", "crash", "ok", "wrong"]);
    assert_eq!(lab.column("out", "checked"), [false, true, false, false, false]);
    assert_eq!(lab.column("out", "message")[4], r#"line 1: expected "41", got "42""#);
}

#[test]
fn a_worklist_cycle_is_a_row() {
    let matrix = "[[matrix]]\nengine = ['egraph', 'worklist']\nrules = { round = ['round.rules'] }";
    let lab = Lab::new(&format!("[[program]]\nmodules = 'a.ll'\n{matrix}"), &[]);
    lab.write("a.ll", "define i32 @f(i32 %x) { %y = add i32 %x, 7  ret i32 %y }");
    lab.write("round.rules", "there: x + C <=> x - (0 - C)\nback: x - C <=> x + (0 - C)\n");
    lab.run("out", &[]);
    assert_eq!(lab.column("out", "status"), ["ok", "cycle"]);
}

#[test]
fn a_killed_experiment_resumes() {
    // As long as the file `hold` is there, the peer keeps the experiment in the middle of its third run.
    let peer = "[peers]\ngate = ['sh', '-c', 'touch held; while [ -e hold ]; do sleep 0.05; done; exit 1']";
    let lab = Lab::new(&format!("{TWO_WAYS}{peer}"), &["a", "b"]);
    lab.write("hold", "");
    let mut command = Command::new(env!("CARGO_BIN_EXE_glair"));
    let mut child = command.args(lab.arguments("resumed")).stderr(Stdio::null()).spawn().unwrap();
    while !Path::new(&lab.path("held")).exists() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(20));
    }
    let meanwhile = lab.attempt("resumed", &[]);
    child.kill().and_then(|()| child.wait()).unwrap();
    fs::remove_file(lab.path("hold")).unwrap();
    assert!(meanwhile.failure().unwrap().contains("another experiment is writing"));

    let progress = lab.run("resumed", &[]);
    assert!(progress.starts_with("2 of 6 runs are done already\n[3/6] a, x86-64, gate"), "{progress}");
    lab.run("whole", &[]);
    assert_eq!(lab.rows("resumed"), lab.rows("whole"));

    // Only what depends on a changed input is done again.
    lab.write("b.out", "43\n");
    assert!(lab.run("resumed", &[]).starts_with("3 of 6 runs are done already"));
    assert_eq!(lab.column("resumed", "status"), ["ok", "ok", "error", "wrong", "wrong", "error"]);
}

/// Leaves a grandchild behind that has its own session and has lost its parent, and then waits or ends.
const LITTER: &str = "(setsid sh -c 'echo $$ >>ids; exec sleep 600' &); until [ -s ids ]; do sleep 0.01; done";

impl Lab {
    fn assert_no_process_is_left(&self, count: usize) {
        assert_eq!(self.read("ids").lines().count(), count);
        self.read("ids").lines().for_each(|id| assert!(!Path::new("/proc").join(id).exists(), "{id} still runs"));
    }
}

#[test]
fn no_process_outlives_its_command() {
    for (end, count, status) in [("echo $$ >>ids; sleep 600", 2, "timeout"), ("exit 1", 1, "error")] {
        let peer = format!("[peers]\nlitter = ['sh', '-c', \"{LITTER}; {end}\"]");
        let lab = Lab::new(&format!("timeout = 2\nprogram = [{{ modules = 'a.ll' }}]\n{peer}"), &["a"]);
        lab.run("out", &["-j2"]);
        assert_eq!(lab.column("out", "status")[1], status);
        lab.assert_no_process_is_left(count);
    }
}

#[test]
fn a_signal_ends_every_process() {
    for (signal, key) in [(libc::SIGTERM, "peers.litter"), (libc::SIGINT, "peers.litter"), (libc::SIGHUP, "prepare")] {
        let command = format!("['sh', '-c', \"{LITTER}; echo $$ >>ids; kill -{signal} $PPID; sleep 600\"]");
        let lab = Lab::new(&format!("program = [{{ modules = 'a.ll' }}]\n{key} = {command}"), &["a"]);
        // The tests may themselves run under `nohup`.
        let mut glair = Command::new("env");
        glair.args(["--default-signal", env!("CARGO_BIN_EXE_glair")]).args(lab.arguments("out"));
        assert_eq!(glair.stderr(Stdio::null()).status().unwrap().signal(), Some(signal));
        lab.assert_no_process_is_left(2);
        if key != "prepare" {
            assert_eq!(common::files(lab.path("out/runs"), "json").len(), 1, "the stopped run is not kept");
        }
    }
}

#[test]
fn removes_only_what_it_wrote() {
    let lab = Lab::new(TWO_WAYS, &["a"]);
    lab.run("out", &[]);
    let mine = ["tables/notes.md", "plots/mine.svg", "runs/scratch/mine", "tables/x86-64-summary.md"];
    mine.iter().for_each(|name| lab.write(&format!("out/{name}"), "mine"));
    let stale = lab.path("out/tables/x86-64-glair-rules-none-vs-glair.md");
    assert!(Path::new(&stale).exists());
    lab.write("test.toml", "executed = false\n[[program]]\nmodules = '*.ll'");
    lab.run("out", &[]);
    assert!(!Path::new(&stale).exists());

    lab.write("test.toml", &format!("executed = false\n{TWO_WAYS}"));
    assert!(lab.attempt("out", &[]).failure().unwrap().contains("x86-64-summary.md: move that away"));
    mine.iter().for_each(|name| assert_eq!(lab.read(&format!("out/{name}")), "mine"));
}

/// What every command does to the files around it. Each line is a shell command that has to succeed.
#[test]
fn outputs_harm_no_other_data() {
    let start = r#"cd "$1"; glair=$2; echo old >old; cp in.ll copy.ll; mkdir r; echo 'z: x + 0 => x' >r/z.rules
        echo 'extends "x86-64"' >base.target; echo 'extends "base.target"' >top.target
        refused() { why=$1; shift; $glair "$@" 2>said; [ $? = 1 ] && grep -q "$why" said; }
        intact() { [ "$(cat old)" = old ] && [ ! -e new ] && cmp in.ll copy.ll; }"#;
    for line in [
        "{ echo a; $glair print in.ll -o /dev/stdout; echo b; } >log; { echo a; $glair print in.ll; echo b; } | cmp - log",
        "ln -s /dev/fd/3 link; $glair opt in.ll -o link 3>>old && grep -q old old && grep -q define old",
        "exec 3>>old; $glair opt in.ll -o /proc/$$/fd/3 && grep -q old old && grep -q define old",
        "mkfifo a b; { cat a b >both; } & $glair opt in.ll --stats a -o b; wait; grep -q seconds both && [ -p a ]",
        "seq 999 >old; chmod 640 old; ln old hard; $glair print in.ll -o old; $glair print in.ll | cmp - hard \
         && [ $(stat -c %a old) = 640 ]",
        "ln -s r/b a; ln -s ../new r/b; $glair print in.ll -o a && [ -L a ] && [ -L r/b ] && [ -s new ]",
        "ln -s a a; refused 'symbolic links' print in.ll -o a && refused directory print in.ll -o new/ && intact",
        "refused 'cannot write' compile in.ll --stats old -o r && refused space opt in.ll --stats new -o /dev/full && intact",
        "ulimit -f 1; refused large compile in.ll -o old && refused large compile in.ll -o new && intact",
        "seq 999 >long; (ulimit -f 1; refused large compile in.ll -o long) && seq 999 | cmp - long",
        "ln old hard; refused 'same file' opt in.ll -o old --stats hard && intact",
        "ln -s new link; refused 'same file' explain in.ll -f main --dot link --json r/../new && intact",
        "refused 'same file' opt in.ll --stats /dev/stdout && refused 'same file' opt in.ll --stats old >>old && intact",
        "refused 'same file' rules bench in.ll --csv old >>old && $glair opt in.ll -o /dev/null --stats /dev/null",
        "refused input compile in.ll -o ./in.ll && refused input opt - -o new --stats in.ll <in.ll && intact",
        "refused input explain in.ll --dot in.ll && refused input rules bench in.ll --csv in.ll && intact",
        "refused input opt in.ll --rules r -o r/z.rules && refused input extract old -o old && intact",
        "refused input compile in.ll --target top.target -o base.target",
        "$glair opt in.ll -o in.ll && $glair print in.ll -o in.ll && $glair run in.ll | grep -q 42",
        "$glair print absent 2>/dev/full; [ $? = 1 ] && $glair opt in.ll --verify -o new 2>/dev/full",
        "refused space print in.ll >/dev/full && refused descriptor print in.ll 1<old && ! $glair --help >/dev/full",
        "$glair experiment test.toml -o out 2>/dev/full >&- && [ -s out/report.html ]",
    ] {
        let lab = Lab::new("[[program]]\nmodules = 'in.ll'", &[]);
        lab.write("in.ll", &ANSWER.replace("NAME", &"long".repeat(100)));
        let script = format!("{start}\n{line}");
        let outcome = common::run("sh", ["-c", &script, "sh", &lab.path(""), env!("CARGO_BIN_EXE_glair")], "");
        assert_eq!(outcome.status, Some(0), "{line}\n{outcome:?}");
    }
}

#[test]
fn merged_shards_equal_a_single_run() {
    let lab = Lab::new(TWO_WAYS, &["a", "b", "c"]);
    lab.run("whole", &["-j2"]);
    lab.run("one", &["--shard", "1/2"]);
    lab.run("two", &["--shard", "2/2"]);
    lab.run("empty", &["--shard", "9/9"]);
    lab.merge("merged", &["two", "empty", "one"]).success().unwrap();
    assert_eq!(lab.column("two", "program"), ["b", "b"]);
    assert_eq!(lab.rows("merged"), lab.rows("whole"));
    for file in ["experiment.json", "functions.csv", "plots/x86-64-glair-rules-none-vs-glair-size.svg"] {
        assert_eq!(lab.read(&format!("merged/{file}")), lab.read(&format!("whole/{file}")));
    }

    assert!(lab.merge("partial", &["one", "one"]).failure().unwrap().contains("these have 4 of 6 runs"));
    lab.write("a.out", "43\n");
    lab.run("two", &["--shard", "2/2"]);
    assert!(
        lab.merge("mixed", &["one", "two"]).failure().unwrap().contains("differ in their experiment, inputs or tools")
    );
    lab.write("one/experiment.json", r#"{"format": 99}"#);
    assert!(lab.merge("future", &["one"]).failure().unwrap().contains("format 99"));
}

#[test]
fn names_stay_text() {
    let lab = Lab::new(&format!("title = '</title><i>'\n{TWO_WAYS}flags = {{ '<i>|' = [] }}"), &[]);
    lab.add("=1+1<i>", &ANSWER.replace("NAME", "-<i>"), "42\n");
    lab.add("@bad", "<i>", "");
    lab.run("out", &[]);
    assert_eq!(lab.column("out", "status"), ["ok", "ok", "error", "error"]);
    assert!(lab.read("out/functions.csv").contains("1,'=1+1<i>,x86-64,glair <i>|,ok,'-<i>,"));
    assert!(lab.read("out/results.csv").contains("\n1,'@bad,"));
    assert!(lab.read("out/tables/x86-64-totals.md").contains(r"| glair \<i\>\| |"));
    assert!(!lab.read("out/report.html").contains("<i>"));

    // A browser has to see the same.
    let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --dump-dom";
    let is_root = lab.0.path().metadata().unwrap().uid() == 0;
    let places =
        [format!("--user-data-dir={}", lab.path("profile")), format!("file://{}", lab.path("out/report.html"))];
    let flags = quiet.split(' ').chain(is_root.then_some("--no-sandbox")).chain(places.iter().map(String::as_str));
    let page = common::run("chromium", flags, "").success().unwrap();
    assert!(page.contains("<h1>&lt;/title&gt;&lt;i&gt;</h1>") && !page.contains("<i>"));
    assert!(page.contains("<title>-&lt;i&gt; in =1+1&lt;i&gt;: "), "a dot of the scatter plot has the names");
    assert!(page.contains("<pre>\"-&lt;i&gt;\":"), "the function's code is shown");
}

#[test]
fn a_mistake_is_pointed_at() {
    let program = "program = [{ modules = 'a.ll' }]\n";
    for (mistake, complaint) in [
        ("repeat = 3", "unknown field `repeat`"),
        ("repeats = 0", "nonzero"),
        ("targets = ['vax']", "there is no target `vax`"),
        ("matrix = [{ engine = ['dag'] }]", "expected one of `egraph`, `worklist`"),
        ("matrix = [{ budget = [-1] }]", "`-1` is not a number from 0"),
        ("matrix = [{ rules = { mine = ['absent'] } }]", "there is no "),
        ("peers = { glair = ['true'] }", "`glair` has two meanings"),
        ("peers = { llc = [] }", "at least the name of a program"),
        ("compare = [['glair', 'llc']]", "the configurations are `glair`"),
        ("prepare = ['false']", "this failed"),
        ("matrix = [{ passes = ['none'] }]", "the passes belong to `opt`"),
        ("matrix = [{ extract = ['ilp', 'munch'] }]\ncommand = 'opt'", "it is for `compile` alone"),
        ("matrix = [{ extract = ['ilp'], engine = ['worklist'] }]\ncommand = 'opt'", "nothing to extract"),
        ("matrix = [{ budget = [2], engine = ['worklist'] }]", "neither runs"),
        ("matrix = [{ budget = ['nodes=2,ilp=2'], extract = ['greedy'] }]", "is for the extractor `ilp`"),
        ("matrix = [{ rules = { mine = ['standard', 'none'] } }]", "`none` cannot be added"),
        ("matrix = [{ rules = 'none' }]", "expected a list of rule sets"),
        ("ablation = { a = 'glair worklist', b = 'glair' }", "this has `engine` and `extract`"),
        ("ablation = { a = 'glair', b = 'glair' }", "changes nothing"),
        ("ablation = { a = 'glair' }", "needs a step"),
        ("compare_targets = [['x86-64', 'dsp']]", "the targets are `x86-64`"),
    ] {
        let said = Lab::new(&format!("{program}{mistake}"), &["a"]).attempt("out", &[]).failure().unwrap();
        assert!(said.contains(complaint) && said.contains("test.toml:3:"), "{said}");
    }
    let unchecked = Lab::new("program = [{ modules = 'a.ll', args = ['x'] }]", &[]);
    unchecked.write("a.ll", "");
    assert!(unchecked.attempt("out", &[]).failure().unwrap().contains("`a` has no expected output"));
    assert!(Lab::new(program, &[]).attempt("out", &[]).failure().unwrap().contains("no file matches a.ll"));
    assert!(Lab::new(program, &["a"]).attempt("", &[]).failure().unwrap().contains("has other files in it"));
}
