//! What the prior and the memory each add to the paper's method.

use maud::html;
use playlike_eval::Method::{
    self, Prototype, PrototypeMemory, PrototypePrior, PrototypePriorKnn, PrototypePriorMemory,
};
use playlike_eval::{Difference, paired_difference, paired_games};

use super::{CELLS, INTERVALS, Sweep};
use crate::methods;
use crate::metric::{Metric, grouped};
use crate::page::Section;
use crate::table::{Table, difference_cell, line, text};

pub fn section(sweep: &Sweep) -> Section {
    let variants = sweep.among(&[PrototypePrior, PrototypeMemory, PrototypePriorKnn, PrototypePriorMemory]);
    let all = [sweep.among(&[Prototype]), variants.clone()].concat();
    let body = (!variants.is_empty()).then(|| {
        html! {
            p {
                "The prior holds an embedding near what the prototypes make likely. The memory favours the moves that "
                "the player has made before in like positions. Neither is in the paper. " (CELLS)
            }
            (sweep.by_budget(&all, &sweep.budgets).html())
            @if all.len() > 1 {
                @for table in differences(sweep, all[0], &all[1..]) { (table.html()) }
                p.note { (INTERVALS) }
            }
        }
    });
    Section::or_absent("ablation", "Prior and memory", body, "No method with the prior or the memory was run.")
}

fn differences(sweep: &Sweep, plainest: Method, variants: &[Method]) -> [Table; 2] {
    let at_budgets = |&variant: &Method| -> Vec<Option<Difference>> {
        let difference = |&budget| paired_difference(&paired_games(&sweep.results.scores, budget, [variant, plainest]));
        sweep.budgets.iter().map(difference).collect()
    };
    let differences = Vec::from_iter(variants.iter().map(at_budgets));
    Metric::BOTH.map(|metric| {
        let lines = variants.iter().zip(&differences).map(|(&variant, differences)| {
            line(methods::label(variant), differences.iter().map(|each| difference_cell(each.as_ref(), metric)))
        });
        Table {
            caption: Some(
                metric.either(format!("Top-1 minus {plainest}, in points"), format!("Perplexity minus {plainest}")),
            ),
            header: line(text("positions"), sweep.budgets.iter().map(|budget| text(grouped(budget)))),
            lines: lines.collect(),
            footer: None,
        }
    })
}
