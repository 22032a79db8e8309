//! Runs the commands in the `CHECK:` comments of the files in `tests/probes`, each in an empty folder.
//!
//! `GLAIR_PROBE=TEXT` runs only the files whose names have that text.

use std::fs;
use std::path::Path;

use crate::common;

fn probe(folder: &str) {
    let (root, wanted) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/probes"), std::env::var("GLAIR_PROBE"));
    let mut complaints = Vec::new();
    for source in fs::read_dir(root.join(folder)).unwrap().map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&source).unwrap();
        let checks: Vec<_> = text.lines().filter_map(|line| Some(line.split_once("CHECK: ")?.1)).collect();
        assert!(!checks.is_empty(), "{} checks nothing", source.display());
        if wanted.as_ref().is_ok_and(|wanted| !source.to_str().unwrap().contains(wanted)) {
            continue;
        }
        for check in checks {
            let (scratch, functions) = (tempfile::tempdir().unwrap(), root.join("functions.sh"));
            let script = r#"cd "$1" && . "$2" && source=$3 glair=$4 && eval "$5""#;
            let [scratch, functions, file] = [scratch.path(), &functions, &source].map(|path| path.to_str().unwrap());
            let args = ["-c", script, "bash", scratch, functions, file, env!("CARGO_BIN_EXE_glair"), check];
            complaints
                .extend(common::run("bash", args, "").success().err().map(|why| format!("{file}: {check}\n{why}")));
        }
    }
    assert!(complaints.is_empty(), "{} failed\n{}", complaints.len(), complaints.join("\n"));
}

#[test]
fn faults() {
    probe("faults");
}

#[test]
fn attributes() {
    probe("attributes");
}

#[test]
fn programs() {
    probe("programs");
}

#[test]
fn combines() {
    probe("combines");
}

#[test]
fn lowering() {
    probe("lowering");
}

#[test]
fn vectors() {
    probe("vectors");
}

#[test]
fn proofs() {
    probe("proofs");
}

#[test]
fn scale() {
    probe("scale");
}
