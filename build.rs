//! Decides whether `rules/` and `targets/` are embedded. See `src/support/shipped.rs`.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(reads_source_tree)");
    println!("cargo::rerun-if-changed=build.rs");
    // Cargo sets the first only where glair itself is built, and not for a program that depends on it.
    if option_env!("CARGO_PRIMARY_PACKAGE").is_some() && std::env::var("PROFILE").is_ok_and(|name| name == "debug") {
        println!("cargo::rustc-cfg=reads_source_tree");
    } else {
        println!("cargo::rerun-if-changed=rules");
        println!("cargo::rerun-if-changed=targets");
    }
}
