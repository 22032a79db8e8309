//! Everything beside instructions that LLVM 22's back ends for x86-64, AArch64 and RISC-V act on, and what glair does
//! about each. `docs/attributes.md` shows this table. A name that is not in it means nothing to llc either.

use std::sync::LazyLock;

use Place::*;
use Treatment::*;

use crate::support::arena::Map;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Function,
    /// A call's own attributes, and those of the function that it names.
    Call,
    Module,
    NamedMetadata,
    /// What a variable or a function has beside function attributes.
    Global,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Treatment {
    Honoured(&'static str),
    /// Honoured by the description's `when` block for it, and refused by a target that has none.
    Described(&'static str),
    /// With the reason why.
    Harmless(&'static str),
    Refused,
}

impl Place {
    pub fn noun(self) -> &'static str {
        match self {
            Function => "the attribute",
            Call => "a call with the attribute",
            Module => "the module flag",
            NamedMetadata => "the named metadata",
            Global => "the property",
        }
    }

    /// What a description calls a name in this place.
    pub fn condition(self, name: &str) -> String {
        if self == Module { format!("module {name}") } else { name.into() }
    }
}

/// A row for `NAME=VALUE` goes before one for `NAME`. A `*` at the end stands for any text.
#[rustfmt::skip]
const TABLE: &[(Place, &[&str], Treatment)] = &[
    (Function, &["target-features", "target-cpu"], Honoured("see [features](#features)")),
    (Function, &["ssp", "sspstrong", "sspreq", "stack-protector-buffer-size"],
        Honoured("a [stack protector](#stack-protectors)")),
    (Function, &["probe-stack", "stack-probe-size"], Honoured("[probes](#stack-probes) in line")),
    (Function, &["frame-pointer"], Honoured("sets or reserves the frame pointer")),
    (Function, &["naked"], Honoured("no prologue and no epilogue. A body that needs a frame is refused")),
    (Function, &["noredzone"], Honoured("nothing is kept below the stack pointer")),
    (Function, &["alignstack", "stackrealign"], Honoured("the function aligns its own stack")),
    (Function, &["noimplicitfloat"], Honoured("no float register copies memory or counts bits")),
    (Function, &["no-jump-tables", "disable-tail-calls"], Honoured("there are none, but for `musttail`")),
    (Function, &["nocf_check"], Honoured("no landing pad. An indirect call with it is refused")),
    (Function, &["nonlazybind"], Honoured("calls go through the GOT on x86-64 and aarch64")),
    (Function, &["denormal-fp-math", "denormal-fp-math-f32"], Honoured("nothing is folded against the mode")),
    (Function, &["implicit-section-name"], Honoured("the function's section")),
    (Function, &["indirect-tls-seg-refs"], Honoured("the thread pointer is always loaded first")),
    (Function, &["branch-target-enforcement"], Described("aarch64: `bti` wherever an indirect branch may land")),
    (Function, &["sign-return-address", "sign-return-address-key"], Described("aarch64: signs with either key")),
    (Function, &["guarded-control-stack"], Described("aarch64: every call and return is a matched pair")),
    (Function, &["fn_ret_thunk_extern"], Described("x86-64: returns through `__x86_return_thunk`")),
    (Function, &["use-soft-float"], Described("no float register is used, and a float is refused")),
    (Function, &["optsize", "minsize"], Honoured("[bytes are the objective](architecture.md#costs)")),
    (Function, &["optnone", "optdebug", "cold", "hot", "tune-cpu", "prefer-vector-width",
        "min-legal-vector-width", "reciprocal-estimates", "nooutline"], Harmless("they only tune the code")),
    (Function, &["unsafe-fp-math", "approx-func-fp-math", "less-precise-fpmad", "no-infs-fp-math", "no-nans-fp-math",
        "no-signed-zeros-fp-math", "no-trapping-math"], Harmless("they allow what glair does not do")),
    (Function, &["strictfp"], Honoured("by the constrained intrinsics that go with it")),
    (Function, &["uwtable", "nounwind"], Harmless("every function has an unwind table")),
    (Function, &["no-realign-stack"], Harmless("an over-aligned variable is aligned within a larger slot")),
    (Function, &["sanitize_address", "sanitize_hwaddress", "sanitize_memory", "sanitize_thread"],
        Harmless("the optimizer has put the checks into the IR")),
    (Function, &["warn-stack-size"], Harmless("it asks for a warning, and changes no code")),
    (Function, &["no-stack-arg-probe", "loader-replaceable", "hybrid_patchable"], Harmless("they are for Windows")),
    (Function, &["vscale_range"], Harmless("scalable vectors are refused")),
    (Function, &["instrument-function-*", "fentry-call", "function-instrument", "xray-instruction-threshold",
        "patchable-function", "patchable-function-entry", "patchable-function-prefix"], Refused),
    (Function, &["safestack", "shadowcallstack", "hw-shadow-stack", "split-stack", "sanitize_memtag",
        "speculative_load_hardening", "zero-call-used-regs", "branch-protection-pauth-lr", "ptrauth-*",
        "aarch64-jump-table-hardening"], Refused),
    (Function, &["interrupt", "no_caller_saved_registers", "no_callee_saved_registers", "aarch64_*"], Refused),

    (Call, &["returns_twice", "nobuiltin", "noreturn", "cold"], Honoured("see [Legalization](legalization.md#calls)")),
    (Call, &["nomerge", "noduplicate"], Honoured("the caller's blocks are neither merged nor copied")),
    (Call, &["trap-func-name"], Honoured("a trap calls that function")),
    (Call, &["dontcall-error"], Honoured("a call that is left is an error, with the attribute's text")),
    (Call, &["dontcall-warn"], Harmless("it asks for a warning, and changes no code")),
    (Call, &["no_caller_saved_registers"], Harmless("the callee keeps more than the caller counts on")),
    (Call, &["no_callee_saved_registers", "aarch64_*"], Refused),

    (Module, &["stack-protector-guard=global", "stack-protector-guard-offset", "stack-protector-guard-symbol"],
        Honoured("where the [guard](#stack-protectors) is")),
    (Module, &["override-stack-alignment"], Honoured("no more is expected of callers, and callees get as much")),
    (Module, &["RtLibUseGOT"], Honoured("as `nonlazybind`")),
    (Module, &["target-abi"], Honoured("under a riscv64 ABI other than `lp64d`, a float is refused")),
    (Module, &["Code Model"], Honoured("any that code within 2 GB of its data suits. The others are refused")),
    (Module, &["sign-return-address-all", "sign-return-address-with-bkey"],
        Honoured("in IR before LLVM 19, they stand for the attributes")),
    (Module, &["stack-protector-guard", "stack-protector-guard-reg"],
        Described("`fs` or `gs` on x86-64, `sp_el0` or a `tpidr` on aarch64, `tp` on riscv64")),
    (Module, &["cf-protection-branch", "cf-protection-return"],
        Described("x86-64: `endbr64`, a `longjmp` that unwinds the shadow stack, and the GNU property note")),
    (Module, &["branch-target-enforcement", "sign-return-address", "guarded-control-stack"],
        Described("aarch64: the GNU property note")),
    (Module, &["PIC Level", "PIE Level", "direct-access-external-data", "SemanticInterposition"],
        Harmless("the code is position independent, and `dso_local` says what it may reach directly")),
    (Module, &["frame-pointer", "uwtable", "probe-stack", "function_return_thunk_extern"],
        Harmless("they are for functions that LLVM makes up")),
    (Module, &["SmallDataLimit", "Large Data Threshold", "CG Profile", "ProfileSummary", "SkipRaxSetup"],
        Harmless("they only tune the code or its layout")),
    (Module, &["riscv-isa"], Harmless("the assembler's `-march` says which instructions inline assembly may use")),
    (Module, &["Dwarf Version", "Debug Info Version", "DWARF64", "CodeView"],
        Harmless("[line tables](compile.md#debug-information) are in a DWARF that all tools read")),
    (Module, &["Code Model=4", "kcfi", "branch-protection-pauth-lr", "ptrauth-*", "aarch64-elf-pauthabi-*",
        "Objective-C Image Info Section"], Refused),

    (NamedMetadata, &["llvm.ident", "llvm.commandline"], Harmless("they say how the IR was made")),
    (NamedMetadata, &["llvm.dbg.cu"], Honoured("[line tables](compile.md#debug-information)")),
    (NamedMetadata, &["llvm.pseudo_probe_desc"], Harmless("it is for one profiler, and changes no code")),
    (NamedMetadata, &["llvm.linker.options", "llvm.dependent-libraries"], Refused),

    (Global, &["section", "comdat=any", "comdat=nodeduplicate", "!associated", "!exclude", "bss-section",
        "data-section", "rodata-section", "relro-section"], Honoured("see [sections](#sections)")),
    (Global, &["code_model=small", "code_model=tiny", "code_model=kernel"], Honoured("as the module flag")),
    (Global, &["personality"], Honoured("see [exceptions](legalization.md#exceptions)")),
    (Global, &["!section_prefix"], Harmless("it only tunes the layout")),
    (Global, &["comdat", "code_model", "partition", "gc", "prefix", "prologue", "sanitize_memtag", "!absolute_symbol",
        "!func_sanitize", "!kcfi_type", "!pcsections"], Refused),
];

type Rows<'a> = Vec<(&'a str, Treatment)>;

/// The rows of each name with the value that they are for, and the rows that end in `*`.
type Named<'a> = (Map<&'a str, Rows<'a>>, Rows<'a>);

static INDEX: LazyLock<Map<Place, Named>> = LazyLock::new(|| {
    let mut index: Map<Place, Named> = Map::default();
    for &(place, names, treatment) in TABLE {
        let (named, prefixed) = index.entry(place).or_default();
        for entry in names {
            let (name, value) = entry.split_once('=').unwrap_or((entry, ""));
            match name.strip_suffix('*') {
                Some(prefix) => prefixed.push((prefix, treatment)),
                None => named.entry(name).or_default().push((value, treatment)),
            }
        }
    }
    index
});

pub(super) fn treatment(place: Place, name: &str, value: &str) -> Option<Treatment> {
    let (named, prefixed) = &INDEX[&place];
    let row = |value: &str| named.get(name)?.iter().find(|row| row.0 == value);
    row(value).or_else(|| row("")).or_else(|| prefixed.iter().find(|row| name.starts_with(row.0))).map(|row| row.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_shows_the_table() {
        let row = |&(place, names, treatment): &(Place, &[&str], Treatment)| {
            let (verdict, detail) = match treatment {
                Honoured(how) => ("honoured", how),
                Described(how) => ("by target", how),
                Harmless(why) => ("harmless", why),
                Refused => ("refused", ""),
            };
            let place = format!("{place:?}").replace("NamedMetadata", "metadata").to_lowercase();
            format!("| {place} | `{}` | {verdict} | {detail} |\n", names.join("`, `"))
        };
        let table: String = TABLE.iter().map(row).collect();
        assert!(
            include_str!("../../../docs/attributes.md").contains(&table),
            "docs/attributes.md should have:\n{table}"
        );
    }
}
