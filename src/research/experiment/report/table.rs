//! Tables, as HTML and as Markdown, and the escaping that keeps names text.

use super::compare::Ratio;
use super::programs;

/// Text for HTML or SVG, inside an element or a quoted attribute.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '&' | '<' | '>' | '"' | '\'' => escaped += &format!("&#{};", u32::from(character)),
            '\n' | '\t' => escaped.push(character),
            // XML has no way to write these.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(character),
        }
    }
    escaped
}

#[derive(Clone)]
pub(super) struct Cell {
    text: String,
    /// What stands after it in brackets.
    notes: Vec<String>,
    /// For the style sheet.
    class: &'static str,
}

impl Cell {
    fn new(text: impl ToString, class: &'static str) -> Self {
        Self { text: text.to_string(), notes: Vec::new(), class }
    }

    pub fn text(text: impl ToString) -> Self {
        Self::new(text, "text")
    }

    /// What a command has printed.
    pub fn message(text: &str) -> Self {
        Self::new(text, "text message")
    }

    pub fn number(number: Option<impl ToString>) -> Self {
        Self::new(number.map(|number| number.to_string()).unwrap_or_default(), "number")
    }

    /// It says how many programs it covers, if those are not `all` that its row has.
    pub fn ratio(ratio: Option<Ratio>, all: usize) -> Self {
        let Some(ratio) = ratio else { return Self::number(None::<f64>) };
        let text = format!("{:.3}", ratio.value);
        let cell = match text.as_str() {
            _ if ratio.is_noise => Self::new(format!("≈ {text}"), "number noise"),
            "1.000" => Self::number(Some(text)),
            _ => Self::new(text, if ratio.value < 1.0 { "number win" } else { "number loss" }),
        };
        let end = |end: f64| if end < 100.0 { format!("{end:.2}") } else { format!("{end:.0e}") };
        cell.note(ratio.interval.map(|[low, high]| format!("{}–{}", end(low), end(high))))
            .note((ratio.programs != all).then(|| programs(ratio.programs)))
    }

    pub fn note(mut self, note: Option<String>) -> Self {
        self.notes.extend(note);
        self
    }

    /// `around` goes around the notes.
    fn spelled(&self, spell: fn(&str) -> String, around: [&str; 2]) -> String {
        match self.notes.is_empty() {
            true => spell(&self.text),
            false => format!("{} {}({}){}", spell(&self.text), around[0], spell(&self.notes.join(", ")), around[1]),
        }
    }
}

pub(super) struct Table {
    headers: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    /// Columns in which every cell is empty are left out.
    pub fn new<'a>(headers: impl IntoIterator<Item = &'a str>, mut rows: Vec<Vec<Cell>>) -> Self {
        let mut headers: Vec<_> = headers.into_iter().map(String::from).collect();
        for column in (0..headers.len()).rev() {
            if rows.iter().all(|row| row[column].text.is_empty()) {
                headers.remove(column);
                rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        Self { headers, rows }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    fn is_text(&self, column: usize) -> bool {
        self.rows[0][column].class.starts_with("text")
    }

    pub fn html(&self) -> String {
        let mut html = String::from("<div class=\"table\"><table>\n<tr>");
        for (column, header) in self.headers.iter().enumerate() {
            html += &format!(
                "<th class=\"{}\">{}</th>",
                if self.is_text(column) { "text" } else { "number" },
                escape(header)
            );
        }
        for row in &self.rows {
            html += "</tr>\n<tr>";
            for cell in row {
                html += &format!("<td class=\"{}\">{}</td>", cell.class, cell.spelled(escape, ["<small>", "</small>"]));
            }
        }
        html + "</tr>\n</table></div>\n"
    }

    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let rule = (0..self.headers.len()).map(|column| if self.is_text(column) { "---" } else { "--:" }.into());
        let rows = self.rows.iter().map(|row| line(row.iter().map(|cell| cell.spelled(unmarked, ["", ""])).collect()));
        line(self.headers.iter().map(|header| unmarked(header)).collect())
            + &line(rule.collect())
            + &rows.collect::<String>()
    }
}

/// Text for a cell of a Markdown table.
fn unmarked(text: &str) -> String {
    let spell = |character: char| match character {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' => format!("\\{character}"),
        _ if character.is_control() => " ".into(),
        _ => character.into(),
    };
    text.chars().map(spell).collect()
}
