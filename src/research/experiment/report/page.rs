//! The report as it is being written: one page, and a file of its own for each plot and table.

use super::table::{Table, escape};

pub(super) struct Page {
    html: String,
    files: Vec<(String, String)>,
}

impl Page {
    pub fn new(title: &str) -> Self {
        let html = format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{0}</title>\n<style>\n{1}</style>\n<h1>{0}</h1>\n",
            escape(title),
            include_str!("style.css"),
        );
        Self { html, files: Vec::new() }
    }

    pub fn text(&mut self, tag: &'static str, text: &str) {
        self.html += &format!("<{tag}>{}</{tag}>\n", escape(text));
    }

    pub fn table(&mut self, name: &[&str], table: &Table) {
        if !table.is_empty() {
            self.html += &table.html();
            self.file("tables", name, "md", table.markdown());
        }
    }

    pub fn plot(&mut self, name: &[&str], svg: String) {
        self.html += &svg;
        self.file("plots", name, "svg", svg);
    }

    /// What `fill` adds is hidden until the reader asks for it, unless it `is_open`.
    pub fn folded(&mut self, summary: &str, is_open: bool, fill: impl FnOnce(&mut Self)) {
        self.html += if is_open { "<details open>" } else { "<details>" };
        self.text("summary", summary);
        fill(self);
        self.html += "</details>\n";
    }

    /// Two listings, each under its heading.
    pub fn sides(&mut self, sides: [(&str, String); 2]) {
        self.html += "<div class=\"sides\">";
        for (heading, listing) in sides {
            self.html += "<div>";
            self.text("b", heading);
            self.text("pre", &listing);
            self.html += "</div>";
        }
        self.html += "</div>\n";
    }

    /// The name keeps only the words' ASCII letters and digits, and gets a number if it is taken.
    fn file(&mut self, folder: &str, name: &[&str], extension: &str, text: String) {
        const LONGEST: usize = 200;
        let words = name.iter().flat_map(|part| part.split(|it: char| !it.is_ascii_alphanumeric()));
        let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase();
        stem.truncate(LONGEST);
        let mut path = format!("{folder}/{stem}.{extension}");
        if self.files.iter().any(|(taken, _)| *taken == path) {
            path = format!("{folder}/{stem}.{}.{extension}", self.files.len());
        }
        self.files.push((path, text));
    }

    pub fn finish(mut self) -> Vec<(String, String)> {
        self.files.push(("report.html".into(), self.html + "</html>\n"));
        self.files
    }
}
