//! Prints finished functions of the machine IR and their module, as position-independent ELF assembly that GNU as and
//! LLVM's assembler both accept. No other stage writes assembly, and none reads it.

mod data;
mod debug;
mod exceptions;
mod function;
mod lines;
mod operands;
mod sections;
mod symbols;

pub(crate) use debug::Files;
pub(crate) use function::{Assembly, function};

use crate::ir::{GlobalId, Module};
use crate::support::arena::Set;
use crate::support::diagnostic::{Error, Result};
use crate::target::Target;

/// Appends to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        use std::fmt::Write as _;
        let _ = write!($out, $($format)*);
    }};
}
use put;

/// Any bytes as a string of the assembler's.
fn quoted_bytes(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        let is_plain = matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\');
        if is_plain { text.push(byte.into()) } else { put!(text, "\\{byte:03o}") }
    }
    text + "\""
}

/// Joins a module's functions, in order, with its data.
pub(crate) fn module(
    module: &Module,
    target: &Target,
    files: &Files,
    functions: Vec<(GlobalId, Assembly)>,
) -> Result<String> {
    let sections = sections::Sections::new(module)?;
    let mut out = Assembly::default();
    out.text.reserve(functions.iter().map(|(_, function)| function.text.len()).sum());
    operands::named_text(&mut out.text, target, "header");
    for line in &module.asm {
        let line = std::str::from_utf8(line).map_err(|_| Error::new("the module's own assembly is not UTF-8"))?;
        put!(out.text, "{line}\n");
    }
    if functions.iter().any(|(_, function)| function.debug.is_some()) {
        files.declare(&mut out.text);
    }
    let (mut defined, mut debug) = (Set::default(), Vec::new());
    for (id, function) in functions {
        sections.enter(&mut out.text, id);
        out.text += &function.text;
        out.block_addresses.extend(function.block_addresses);
        defined.extend(function.addressed);
        out.pointers.extend(function.pointers);
        debug.extend(function.debug);
    }
    for (id, global) in module.globals.iter() {
        symbols::check(global)?;
        if data::is_defined_elsewhere(global) {
            symbols::declare(&mut out.text, global);
        } else {
            let written = data::define(&mut out, module, target, &sections, id);
            written.map_err(|error| Error::new(format!("in @{}: {error}", global.display_name())))?;
        }
    }
    // A block that no jump reaches has no code, but its address still has to be some address.
    for (function, block) in out.block_addresses {
        let label = symbols::block_address(function, &block);
        if defined.insert(label.clone()) {
            put!(out.text, "\t.set {label}, {}\n", symbols::start(function));
        }
    }
    let address_bytes = target.layout.pointer_bits(0) / 8;
    exceptions::pointers(&mut out.text, module, address_bytes, out.pointers);
    if !debug.is_empty() {
        debug::Sources { module, files, address_bytes }.unit(&mut out.text, &debug);
    }
    properties(&mut out.text, target);
    Ok(out.text + "\t.section .note.GNU-stack,\"\",%progbits\n")
}

/// Tells the linker and the loader what all of the object's code is fit for, such as a shadow stack.
fn properties(out: &mut String, target: &Target) {
    const NT_GNU_PROPERTY_TYPE_0: u32 = 5;
    if target.properties.is_empty() {
        return;
    }
    let align = target.layout.pointer_bits(0) / 8;
    let size = 12u32.next_multiple_of(align) as usize * target.properties.len();
    put!(out, "\t.section .note.gnu.property,\"a\",%note\n\t.balign {align}\n");
    put!(out, "\t.4byte 4,{size},{NT_GNU_PROPERTY_TYPE_0}\n\t.asciz \"GNU\"\n");
    for (kind, bits) in &target.properties {
        put!(out, "\t.4byte {kind:#x},4,{bits}\n\t.balign {align}\n");
    }
}
