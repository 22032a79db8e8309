//! Assembly text with holes, such as `addl {b:l}, {out:l}`.

/// A `;` in it has become a new line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Template {
    pub parts: Vec<Part>,
    /// How many of its statements may take bytes: all but labels and those in `unwind`.
    pub statements: u32,
    /// Its directives for the unwind table.
    pub unwind: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Text(String),
    /// What the name with this index stands for, plus perhaps the constant that another stands for.
    Hole {
        name: usize,
        plus: Option<usize>,
        modifier: Modifier,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Modifier {
    None,
    /// One of a register's spellings.
    View(usize),
    /// The negation of a condition.
    Not,
    /// A constant without a sign.
    Unsigned,
    /// The label of a constant in memory, padded to at least this many bytes and aligned to its size.
    Pool(u32),
    /// The register that a stack slot's offset counts from.
    Base,
}

/// What a name in a text stands for, which settles the modifiers that it takes.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Register { views: &'a [String] },
    Condition,
    Constant,
    Slot,
    Symbol,
    Other,
}

impl Template {
    /// The error is a message.
    pub(super) fn parse(text: &str, names: &[(&str, Subject<'_>)]) -> Result<Self, String> {
        let mut parts = Vec::new();
        let mut rest = text;
        while !rest.is_empty() {
            let (before, after) = rest.split_once('{').unwrap_or((rest, ""));
            if !before.is_empty() {
                parts.push(Part::Text(before.replace("; ", ";").replace(';', "\n\t")));
            }
            if before.len() == rest.len() {
                break;
            }
            if let Some(after) = after.strip_prefix('{') {
                parts.push(Part::Text("{".into()));
                rest = after;
                continue;
            }
            let (hole, after) = after.split_once('}').ok_or("this text has a `{` with no `}`")?;
            parts.push(Self::hole(hole, names)?);
            rest = after;
        }
        let (mut statements, mut unwind) = (0, Vec::new());
        for statement in text.split([';', '\n']).map(str::trim).filter(|it| !it.is_empty() && !it.ends_with(':')) {
            match statement.starts_with(".cfi_") {
                true => unwind.push(statement.into()),
                false => statements += 1,
            }
        }
        Ok(Self { parts, statements, unwind })
    }

    fn hole(hole: &str, names: &[(&str, Subject<'_>)]) -> Result<Part, String> {
        let find = |wanted: &str| {
            names.iter().position(|(name, _)| *name == wanted).ok_or_else(|| {
                let known: Vec<_> =
                    names.iter().map(|(name, _)| *name).filter(|name| !name.ends_with(['\'', '-'])).collect();
                format!("this text uses `{wanted}`, but it has only: {}", known.join(", "))
            })
        };
        let (sum, word) = hole.split_once(':').unwrap_or((hole, ""));
        let (first, second) = sum.split_once('+').map_or((sum, None), |(first, second)| (first, Some(second)));
        let (name, plus) = (find(first)?, second.map(find).transpose()?);
        let subject = names[name].1;
        if plus.is_some_and(|plus| {
            !matches!((subject, names[plus].1), (Subject::Slot | Subject::Symbol, Subject::Constant))
        }) {
            return Err(format!("`{sum}` has to add a constant to a symbol or a slot"));
        }
        let modifier = match (subject, word) {
            (_, "") => Some(Modifier::None),
            (Subject::Register { views }, _) => views.iter().position(|view| view == word).map(Modifier::View),
            (Subject::Condition, "not") => Some(Modifier::Not),
            (Subject::Constant, "u") => Some(Modifier::Unsigned),
            (Subject::Constant, "pool") => Some(Modifier::Pool(1)),
            (Subject::Constant, "pool16") => Some(Modifier::Pool(16)),
            (Subject::Slot, "base") => Some(Modifier::Base),
            _ => None,
        };
        Ok(Part::Hole { name, plus, modifier: modifier.ok_or_else(|| format!("`{first}` has no modifier `{word}`"))? })
    }

    /// The modifier of each hole that stands for a field.
    pub fn modifiers(&self, field: usize) -> impl Iterator<Item = Modifier> {
        self.parts.iter().filter_map(move |part| match *part {
            Part::Hole { name, plus, modifier } if name == field || plus == Some(field) => Some(modifier),
            _ => None,
        })
    }

    /// How many instructions the text has. Labels and directives are none.
    pub fn instructions(&self) -> usize {
        let flat: String = self.parts.iter().map(|part| if let Part::Text(text) = part { text } else { "_" }).collect();
        flat.lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('.') && !line.ends_with(':'))
            .count()
    }
}
