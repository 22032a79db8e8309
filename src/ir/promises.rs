//! What attributes and metadata promise about a value.

use super::literal::parse_integer;
use super::{Attributes, Constant, Field, Inst, Module, Type};

/// A value that breaks one of these is poison, except that breaking the first two is undefined behaviour.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Promises {
    pub noundef: bool,
    pub dereferenceable: u64,
    pub nonnull: bool,
    pub align: Option<u64>,
    /// The value is in one range of each list. A range has its start and not its end, and may wrap.
    pub ranges: Vec<Vec<[Constant; 2]>>,
    /// The classes that a float is not in, as a mask for `llvm.is.fpclass`.
    pub excluded_classes: u32,
}

#[rustfmt::skip]
const FLOAT_CLASSES: &[(&str, u32)] = &[
    ("snan", 1), ("qnan", 2), ("ninf", 4), ("nnorm", 8), ("nsub", 16), ("nzero", 32), ("pzero", 64), ("psub", 128),
    ("pnorm", 256), ("pinf", 512), ("nan", 3), ("inf", 516), ("norm", 264), ("sub", 144), ("zero", 96), ("all", 1023),
];

/// The last word of each item in a list such as `(i8 0, 2)`.
fn items(list: &str) -> impl Iterator<Item = &str> {
    list.trim_end_matches(')').split(',').filter_map(|item| item.trim().rsplit([' ', '(']).next())
}

impl Promises {
    /// Adds those of the attributes of a parameter, an argument or a result.
    pub fn with_attributes(mut self, attributes: &Attributes, ty: &Type) -> Self {
        if attributes.0.is_empty() {
            return self;
        }
        let bytes = attributes.get("dereferenceable").and_then(|list| items(list).next()?.parse().ok());
        self.dereferenceable = self.dereferenceable.max(bytes.unwrap_or(0));
        self.noundef |= attributes.has("noundef") || bytes.is_some() || attributes.has("dereferenceable_or_null");
        self.nonnull |= attributes.has("nonnull");
        // With `byval`, the alignment is that of the copy.
        self.align = self.align.max(attributes.align().filter(|_| attributes.type_of("byval").is_none()));
        self.add_ranges(attributes.get("range"), ty);
        for word in attributes.get("nofpclass").unwrap_or_default().split(['(', ' ', ')']) {
            let named = FLOAT_CLASSES.iter().find(|entry| entry.0 == word).map(|entry| entry.1);
            self.excluded_classes |= named.or(word.parse().ok()).unwrap_or(0);
        }
        self
    }

    /// Adds those of the metadata of a load or a call.
    pub fn with_metadata(mut self, module: &Module, inst: &Inst, ty: &Type) -> Self {
        for attachment in inst.metadata.iter() {
            let node = &module.metadata[attachment.node];
            let number = || u64::try_from(node.operand(0)?.unsigned()?).ok();
            match &*attachment.kind {
                "noundef" => self.noundef = true,
                "nonnull" => self.nonnull = true,
                "dereferenceable" => self.dereferenceable = self.dereferenceable.max(number().unwrap_or(0)),
                "align" => self.align = self.align.max(number().filter(|bytes| bytes.is_power_of_two())),
                "nofpclass" => self.excluded_classes |= number().unwrap_or(0) as u32,
                "range" if matches!(ty.scalar(), Type::Int(_)) => {
                    let bound = |field: &Field| match field.constant()? {
                        Constant::Splat(lane) => Some((**lane).clone()),
                        bound => matches!(bound, Constant::Bits(_) | Constant::Wide(_)).then(|| bound.clone()),
                    };
                    let bounds: Option<Vec<_>> = node.operands().map(bound).collect();
                    self.ranges.extend(bounds.map(|bounds| bounds.as_chunks().0.to_vec()));
                }
                _ => {}
            }
        }
        self
    }

    fn add_ranges(&mut self, list: Option<&str>, ty: &Type) {
        let (Some(list), &Type::Int(width)) = (list, ty.scalar()) else { return };
        let bound = |item| {
            parse_integer(
                if item == "true" {
                    "1"
                } else if item == "false" {
                    "0"
                } else {
                    item
                },
                width,
            )
        };
        if let Some(bounds) = items(list).map(bound).collect::<Option<Vec<_>>>() {
            self.ranges.push(bounds.as_chunks().0.to_vec());
        }
    }
}
