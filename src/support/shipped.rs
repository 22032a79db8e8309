//! The folders `rules/` and `targets/`.
//!
//! They are embedded, so that an installed glair needs no files. A debug build of the package itself reads them from
//! the source tree when it runs, so that an edit is tested with no new build.

use std::collections::BTreeMap;
use std::sync::LazyLock;

/// The contents of each file, by its path in the folder.
type Folder = LazyLock<BTreeMap<&'static str, &'static [u8]>>;

#[cfg(not(reads_source_tree))]
macro_rules! folder {
    ($embedded:tt, $name:literal) => {
        LazyLock::new(|| {
            static FILES: include_dir::Dir<'_> = include_dir::include_dir!($embedded);
            let files = FILES.files().chain(FILES.dirs().flat_map(include_dir::Dir::files));
            files.filter_map(|file| Some((file.path().to_str()?, file.contents()))).collect()
        })
    };
}

#[cfg(reads_source_tree)]
macro_rules! folder {
    ($embedded:tt, $name:literal) => {
        LazyLock::new(|| {
            const MOVED: &str = "a debug build runs beside its source tree";
            let folder = std::path::Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/", $name));
            let list = |path: &std::path::Path| std::fs::read_dir(path).expect(MOVED).map(|it| it.expect(MOVED).path());
            let files = list(folder).flat_map(|path| if path.is_dir() { list(&path).collect() } else { vec![path] });
            let read = |file: std::path::PathBuf| {
                let name = file.strip_prefix(folder).ok()?.to_str()?.to_owned();
                Some((&*name.leak(), &*std::fs::read(file).expect(MOVED).leak()))
            };
            files.filter_map(read).collect()
        })
    };
}

pub(crate) static RULES: Folder = folder!("$CARGO_MANIFEST_DIR/rules", "rules");
pub(crate) static TARGETS: Folder = folder!("$CARGO_MANIFEST_DIR/targets", "targets");
