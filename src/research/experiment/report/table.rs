//! Tables, as HTML and as Markdown, and the escaping that keeps names text.

use super::compare::Ratio;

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
    /// For the style sheet.
    class: &'static str,
}

impl Cell {
    pub fn text(text: impl ToString) -> Self {
        Self { text: text.to_string(), class: "text" }
    }

    pub fn number(number: Option<impl ToString>) -> Self {
        Self { text: number.map(|number| number.to_string()).unwrap_or_default(), class: "number" }
    }

    pub fn ratio(ratio: Option<Ratio>) -> Self {
        let Some(Ratio { value, is_noise }) = ratio else { return Self::number(None::<f64>) };
        let text = format!("{value:.3}");
        match text.as_str() {
            _ if is_noise => Self { text: format!("≈ {text}"), class: "number noise" },
            "1.000" => Self::number(Some(text)),
            _ => Self { text, class: if value < 1.0 { "number win" } else { "number loss" } },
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
        self.rows[0][column].class == "text"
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
            html.extend(row.iter().map(|cell| format!("<td class=\"{}\">{}</td>", cell.class, escape(&cell.text))));
        }
        html + "</tr>\n</table></div>\n"
    }

    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let rule = (0..self.headers.len()).map(|column| if self.is_text(column) { "---" } else { "--:" }.into());
        let rows = self.rows.iter().map(|row| line(row.iter().map(|cell| unmarked(&cell.text)).collect()));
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
