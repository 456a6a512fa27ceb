//! The frame that all reports share.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::metric::counted;

/// Users' text is escaped wherever it goes. This is the second lock: the page may load and run nothing.
const CONTENT_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// Whether `text` is the start of one of these pages, by its policy and the name of a colour in its style.
pub fn begins_a_page(text: &str) -> bool {
    text.starts_with(DOCTYPE.0) && text.contains(CONTENT_POLICY) && text.contains("--paper-rule:")
}

pub struct Section {
    pub id: String,
    pub title: String,
    pub body: Markup,
}

impl Section {
    pub fn new(id: &str, title: &str, body: Markup) -> Self {
        Self { id: id.into(), title: title.into(), body }
    }

    /// With `reason` in place of a body that there is no data for.
    pub fn or_absent(id: &str, title: &str, body: Option<Markup>, reason: &str) -> Self {
        Self::new(id, title, body.unwrap_or_else(|| absent(reason)))
    }
}

pub fn absent(reason: &str) -> Markup {
    html! { p.absent { (reason) } }
}

pub fn collapsed(summary: &str, body: Markup) -> Markup {
    html! { details { summary { (summary) } (body) } }
}

/// From headings and bodies. The first is shown, and the others are folded away.
pub fn first_open(parts: impl IntoIterator<Item = (String, Markup)>) -> Option<Markup> {
    let mut parts = parts.into_iter();
    let (heading, first) = parts.next()?;
    Some(html! { h3 { (heading) } (first) @for (heading, body) in parts { (collapsed(&heading, body)) } })
}

pub fn budget_heading(budget: usize) -> String {
    format!("Adapting on {}", counted(budget, "position"))
}

pub fn page(kind: &str, title: &str, facts: &[String], simulated: bool, sections: &[Section]) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · playlike" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header {
                    p.kind { "playlike · " (kind) }
                    h1 { (title) }
                    p.facts {
                        @for (place, fact) in facts.iter().enumerate() { @if place > 0 { " · " } span { (fact) } }
                    }
                    @if simulated {
                        p.simulated {
                            strong { "Simulated players, not people. " }
                            "These figures show that the pipeline works, and say nothing about how people play."
                        }
                    }
                    nav { @for section in sections { a href={ "#" (section.id) } { (section.title) } } }
                }
                main {
                    @for Section { id, title, body } in sections {
                        section id=(id) { h2 { (title) } (body) }
                    }
                }
            }
        }
    };
    page.into_string()
}
