//! A sequence of headings, paragraphs, tables and figures.

use maud::{DOCTYPE, PreEscaped, html};

use crate::frame::Figure;
use crate::table::Table;
use crate::text::printable;

/// The page needs nothing but itself, and the browser is told to allow nothing else.
const CONTENT_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// A report.
#[derive(Default)]
pub struct Page(Vec<Part>);

enum Part {
    Section(String),
    Heading(String),
    Paragraph(String),
    Table(Table),
    Figures(Vec<Figure>),
}

impl Page {
    /// Begins a section, which is listed at the top of the page.
    pub fn section(&mut self, title: impl Into<String>) -> &mut Page {
        self.add(Part::Section(title.into()))
    }

    /// Adds a heading within a section.
    pub fn heading(&mut self, title: impl Into<String>) -> &mut Page {
        self.add(Part::Heading(title.into()))
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: impl Into<String>) -> &mut Page {
        self.add(Part::Paragraph(text.into()))
    }

    /// Adds a table.
    pub fn table(&mut self, table: Table) -> &mut Page {
        self.add(Part::Table(table))
    }

    /// Adds figures side by side.
    pub fn figures(&mut self, figures: impl IntoIterator<Item = Figure>) -> &mut Page {
        self.add(Part::Figures(figures.into_iter().collect()))
    }

    fn add(&mut self, part: Part) -> &mut Page {
        self.0.push(part);
        self
    }

    /// All but the figures, for a terminal.
    pub fn to_text(&self) -> String {
        let parts = self.0.iter().filter_map(|part| match part {
            Part::Section(title) => Some(format!("== {}", printable(title))),
            Part::Heading(title) => Some(format!("-- {}", printable(title))),
            Part::Paragraph(text) => Some(printable(text)),
            Part::Table(table) => Some(table.to_text()),
            Part::Figures(_) => None,
        });
        parts.collect::<Vec<_>>().join("\n\n")
    }

    /// A whole HTML document without scripts or links to other files.
    pub fn to_html(&self, title: &str) -> String {
        let parts = || self.0.iter().enumerate();
        let document = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(CONTENT_POLICY);
                    title { (title) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    h1 { (title) }
                    nav { @for (index, part) in parts() {
                        @if let Part::Section(title) = part { a href={ "#part" (index) } { (title) } }
                    } }
                    @for (index, part) in parts() { @match part {
                        Part::Section(title) => h2 id={ "part" (index) } { (title) },
                        Part::Heading(title) => h3 { (title) },
                        Part::Paragraph(text) => p { (text) },
                        Part::Table(table) => (table.to_html()),
                        Part::Figures(figures) => div.figures { @for figure in figures { (figure.0) } },
                    } }
                }
            }
        };
        document.into_string()
    }
}
