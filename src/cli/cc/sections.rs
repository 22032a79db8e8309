//! `-ffunction-sections` and `-fdata-sections`, which the IR does not carry.

use crate::ir::{Attribute, Constant, GlobalKind, Linkage, Module};

/// The attributes of `#pragma clang section`, each with the section that it replaces. Which of them applies to a
/// variable is left to the back end.
const FUNCTION: &[(&str, &str)] = &[("implicit-section-name", ".text")];
const VARIABLE: &[(&str, &str)] = &[
    ("rodata-section", ".rodata"),
    ("relro-section", ".data.rel.ro"),
    ("data-section", ".data"),
    ("bss-section", ".bss"),
];

/// Gives each function, or each variable, a section of its own. What the source has placed stays where it is.
pub(super) fn separate(module: &mut Module, functions: bool, data: bool) {
    for global in module.globals.values_mut().filter(|it| it.section.is_none() && it.linkage != Linkage::Appending) {
        let name = global.display_name();
        let (attributes, kinds) = match &mut global.kind {
            GlobalKind::Function(function) if functions && function.body.is_some() => {
                (&mut function.attributes, FUNCTION)
            }
            // No pragma reaches these.
            GlobalKind::Variable { initializer: Some(value), .. } if data && global.thread_local.is_some() => {
                let section = if matches!(value, Constant::Zero | Constant::Bits(0)) { ".tbss" } else { ".tdata" };
                global.section = Some(format!("{section}.{name}").into());
                continue;
            }
            GlobalKind::Variable { initializer: Some(_), .. } if data => (&mut global.details.attributes, VARIABLE),
            _ => continue,
        };
        // Of two attributes with one name, the first counts.
        for (attribute, section) in kinds {
            attributes
                .0
                .push(Attribute::Plain(format!("\"{attribute}\"").into(), format!("=\"{section}.{name}\"").into()));
        }
    }
}
