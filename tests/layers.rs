//! The groups in `src/` depend one way.

use std::fs;

/// A group may import from those that `lib.rs` declares before it. A file of unit tests may use any as its oracle.
#[test]
fn each_group_imports_only_from_those_above_it() {
    let lib = fs::read_to_string("src/lib.rs").unwrap();
    let groups: Vec<_> = lib.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    assert_eq!(groups.len() + 2, fs::read_dir("src").unwrap().count(), "src/ has the groups, lib.rs and main.rs");
    for (rank, group) in groups.iter().enumerate() {
        for path in glob::glob(&format!("src/{group}/**/*.rs")).unwrap().map(Result::unwrap) {
            let text = fs::read_to_string(&path).unwrap();
            assert!(!text.contains("crate::{"), "{} has to name each group that it imports", path.display());
            let below = groups[rank + 1..].iter().find(|below| text.contains(&format!("crate::{below}::")));
            assert!(below.is_none() || path.ends_with("tests.rs"), "{} imports {below:?}", path.display());
        }
    }
}
