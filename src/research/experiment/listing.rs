//! Finds the functions in a compiler's output.

use elf::ElfBytes;
use elf::endian::AnyEndian;
use indexmap::IndexMap;

use crate::rewrite::rules::Purpose;

/// The bytes of code in an ELF object, and those of each function.
pub(super) fn sizes(object: &[u8]) -> Result<(u64, IndexMap<String, u64>), elf::ParseError> {
    let file = ElfBytes::<AnyEndian>::minimal_parse(object)?;
    let sections = file.section_headers().into_iter().flatten();
    let code = sections.filter(|section| section.sh_flags & u64::from(elf::abi::SHF_EXECINSTR) != 0);
    let mut functions = IndexMap::new();
    if let Some((symbols, names)) = file.symbol_table()? {
        for symbol in symbols.iter().filter(|it| it.st_symtype() == elf::abi::STT_FUNC && !it.is_undefined()) {
            let name = String::from_utf8_lossy(names.get_raw(symbol.st_name as usize)?);
            functions.insert(name.into_owned(), symbol.st_size);
        }
    }
    Ok((code.map(|section| section.sh_size).sum(), functions))
}

/// The lines of one function in assembly or IR, without directives and comment lines.
pub(super) fn function<'a>(code: &'a str, command: Purpose, name: &str) -> Vec<&'a str> {
    let starts = match command {
        Purpose::Compile => [format!("{name}:"), format!("\"{name}\":")],
        Purpose::Opt => [format!(" @{name}("), format!(" @\"{name}\"(")],
    };
    let is_start = |line: &str| match command {
        Purpose::Compile => starts.iter().any(|start| line.starts_with(start)),
        Purpose::Opt => line.starts_with("define ") && starts.iter().any(|start| line.contains(start)),
    };
    let is_end = |line: &str| line == "}" || line.split_whitespace().next() == Some(".size");
    let is_shown = |line: &&str| match line.split_whitespace().next() {
        Some(word) if word.starts_with('.') => word.ends_with(':'),
        Some(word) => !word.starts_with(['#', ';', '/']),
        None => false,
    };
    code.lines().skip_while(|line| !is_start(line)).take_while(|line| !is_end(line)).filter(is_shown).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_function_and_not_its_namesakes() {
        let assembly =
            "ff:\n\tnop\n\t.size ff, 1\nf: # @f\n\t.cfi_startproc\n# %bb.0:\n.L1:\n\tret\n\t.size\tf, 1\ng:\n";
        assert_eq!(function(assembly, Purpose::Compile, "f"), ["f: # @f", ".L1:", "\tret"]);
        let ir = "define void @g() {\n  call void @\"a b\"()\n}\ndefine void @\"a b\"() {\n  ret void\n}\n";
        assert_eq!(function(ir, Purpose::Opt, "a b"), ["define void @\"a b\"() {", "  ret void"]);
    }
}
