//! What the Maia4All paper reports, to stand beside a run's own figures.

use maud::{Markup, html};
use playlike_eval::Method::{self, *};

use crate::methods;
use crate::metric::{fixed, percent};
use crate::table::{Table, line, stacked, text};

const LABEL: &str = "The paper: other data";

/// For each method, its top-1 accuracy and its perplexity in each column.
pub struct Published<const COLUMNS: usize> {
    heading: &'static str,
    columns: [&'static str; COLUMNS],
    lines: &'static [(Method, [f64; COLUMNS], [f64; COLUMNS])],
}

const BUDGETS: [&str; 4] = ["800", "2,000", "8,000", "20,000"];

pub const TABLE_1: Published<4> = Published {
    heading: "positions",
    columns: BUDGETS,
    lines: &[
        (Maia1, [0.5132; 4], [5.4530; 4]),
        (Population, [0.5146; 4], [4.5316; 4]),
        (PopulationStrength, [0.5189, 0.5193, 0.5196, 0.5195], [4.5022, 4.4976, 4.4939, 4.4932]),
        (Strength, [0.5249, 0.5279, 0.5298, 0.5308], [4.4151, 4.3658, 4.3238, 4.3077]),
        (Prototype, [0.5322, 0.5334, 0.5348, 0.5365], [4.2988, 4.2669, 4.2431, 4.2295]),
    ],
};

pub const TABLE_2: Published<4> = Published {
    heading: "level",
    columns: ["skilled", "advanced", "master", "all"],
    lines: &[
        (Maia1, [0.4996, 0.5099, 0.5285, 0.5132], [5.8687, 5.4642, 5.1300, 5.4530]),
        (Population, [0.5008, 0.5158, 0.5364, 0.5146], [4.7900, 4.4389, 4.1936, 4.5316]),
        (PopulationStrength, [0.5071, 0.5212, 0.5400, 0.5199], [4.7264, 4.4113, 4.1760, 4.4903]),
        (Strength, [0.5226, 0.5376, 0.5478, 0.5336], [4.4504, 4.1733, 4.0291, 4.2599]),
        (Prototype, [0.5261, 0.5408, 0.5554, 0.5381], [4.4018, 4.1048, 3.9219, 4.1899]),
    ],
};

pub const TABLE_3: Published<4> = Published {
    heading: "positions",
    columns: BUDGETS,
    lines: &[
        (StrengthInit, [0.5008; 4], [4.8344; 4]),
        (PrototypeInit, [0.5167, 0.5173, 0.5175, 0.5180], [4.5459, 4.5400, 4.5333, 4.5360]),
    ],
};

pub const TABLE_4: Published<2> = Published {
    heading: "positions",
    columns: ["800", "20,000"],
    lines: &[(Prototype, [0.5322, 0.5365], [4.2988, 4.2295]), (PrototypeUnfrozen, [0.5297, 0.5395], [4.3753, 4.1949])],
};

impl<const COLUMNS: usize> Published<COLUMNS> {
    pub fn methods(&self) -> Vec<Method> {
        self.lines.iter().map(|&(method, ..)| method).collect()
    }

    pub fn beside(&self, ours: Table) -> Markup {
        let lines = self.lines.iter().map(|(method, top1, perplexity)| {
            let cells =
                top1.iter().zip(perplexity).map(|(&top1, &perplexity)| stacked(&percent(top1), &fixed(perplexity, 4)));
            line(html! { (methods::label(*method)) small { (name_in_paper(*method)) } }, cells)
        });
        let header = line(text(self.heading), self.columns.map(text));
        let theirs = Table { caption: Some(LABEL.into()), header, lines: lines.collect(), footer: None };
        let ours = Table { caption: Some("This run".into()), ..ours };
        html! { div.columns { div.ours { (ours.html()) } div.paper { (theirs.html()) } } }
    }
}

fn name_in_paper(method: Method) -> &'static str {
    match method {
        Maia1 => "Maia",
        Population => "Maia-2",
        PopulationStrength => "Maia-2-Strength",
        StrengthInit => "Strength-Init",
        PrototypeInit => "Prototype-Init",
        Strength => "Maia4All-Strength",
        Prototype => "Maia4All-Prototype",
        PrototypeUnfrozen => "Optimized",
        _ => "",
    }
}

/// A finding that the paper gives as a picture, in words.
pub fn finding(words: &str) -> Markup {
    html! { aside.paper { span.label { (LABEL) } p { (words) } } }
}
