//! What a target triple says beside its architecture.

use crate::support::diagnostic::{Error, Result};

/// The systems whose objects are Mach-O, COFF, XCOFF or GOFF, or whose calls are not those of the ELF ABIs.
const OTHER_SYSTEMS: [&str; 15] = [
    "aix",
    "bridgeos",
    "cygwin",
    "darwin",
    "driverkit",
    "ios",
    "macos",
    "mingw",
    "tvos",
    "uefi",
    "visionos",
    "watchos",
    "win",
    "xros",
    "zos",
];
const OTHER_FORMATS: [&str; 5] = ["coff", "goff", "macho", "spirv", "wasm"];

/// The first level of Android's API whose loader has ELF's thread-local storage.
const ANDROID_WITH_TLS: u32 = 29;

pub(super) struct Triple {
    pub emulates_tls: bool,
    pub guard: GuardHome,
}

/// Where the system's C library keeps the stack protector's guard value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum GuardHome {
    /// In the thread's control block if the architecture has a place for it there, else in a global.
    Linux,
    Global,
    /// In a place of the system's own.
    Other,
}

impl Triple {
    /// A module without a triple is for Linux.
    pub fn parse(triple: &str) -> Result<Self> {
        let parts = || triple.split('-').skip(1);
        let version = |system: &str| parts().find_map(|part| part.strip_prefix(system));
        let has = |system: &str| version(system).is_some();
        if OTHER_SYSTEMS.into_iter().any(has) || parts().any(|part| OTHER_FORMATS.iter().any(|it| part.ends_with(it))) {
            return Err(Error::new(format!("the triple `{triple}` is not supported: glair writes only ELF assembly")));
        }
        if has("pauthtest") {
            return Err(Error::new(format!("the triple `{triple}`, which signs every pointer, is not supported")));
        }
        let is_old_android = version("android").is_some_and(|level| level.parse().unwrap_or(0) < ANDROID_WITH_TLS);
        let guard = match () {
            _ if has("android") || has("fuchsia") || has("openbsd") => GuardHome::Other,
            _ if has("linux") || parts().next().is_none() => GuardHome::Linux,
            _ => GuardHome::Global,
        };
        Ok(Self { emulates_tls: is_old_android || has("openbsd") || has("ohos"), guard })
    }
}
