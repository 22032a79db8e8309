//! The folders `rules/` and `targets/`.
//!
//! They are embedded, so that an installed glair needs no files. A debug build of the package itself reads them from
//! the source tree when it runs, so that an edit is tested with no new build.

use std::collections::BTreeMap;
use std::sync::LazyLock;

/// The contents of each file, by its name.
type Folder = LazyLock<BTreeMap<&'static str, &'static [u8]>>;

#[cfg(not(reads_source_tree))]
macro_rules! folder {
    ($embedded:tt, $name:literal) => {
        LazyLock::new(|| {
            static FILES: include_dir::Dir<'_> = include_dir::include_dir!($embedded);
            FILES.files().filter_map(|file| Some((file.path().to_str()?, file.contents()))).collect()
        })
    };
}

#[cfg(reads_source_tree)]
macro_rules! folder {
    ($embedded:tt, $name:literal) => {
        LazyLock::new(|| {
            const MOVED: &str = "a debug build runs beside its source tree";
            let entries = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/", $name)).expect(MOVED);
            let files = entries.map(|entry| entry.expect(MOVED)).filter(|entry| entry.path().is_file());
            let read = |file: std::fs::DirEntry| {
                Some((&*file.file_name().into_string().ok()?.leak(), &*std::fs::read(file.path()).expect(MOVED).leak()))
            };
            files.filter_map(read).collect()
        })
    };
}

pub(crate) static RULES: Folder = folder!("$CARGO_MANIFEST_DIR/rules", "rules");
pub(crate) static TARGETS: Folder = folder!("$CARGO_MANIFEST_DIR/targets", "targets");
