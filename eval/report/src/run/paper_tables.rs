//! The paper's Tables 1 to 4, with this run's figures beside them.

use maud::{Markup, html};
use playlike_eval::Method;
use playlike_eval::Method::{OtherPlayer, PrototypeMemory, PrototypePrior, PrototypePriorMemory, PrototypeUnfrozen};

use super::{CELLS, LEVELS, Sweep, by_level};
use crate::metric::counted;
use crate::page::{Section, absent};
use crate::paper::{TABLE_1, TABLE_2, TABLE_3, TABLE_4};

const BEYOND_THE_PAPER: [Method; 4] = [PrototypePrior, PrototypeMemory, PrototypePriorMemory, OtherPlayer];

pub fn section(sweep: &Sweep) -> Section {
    let main_methods = sweep.among(&[TABLE_1.methods(), BEYOND_THE_PAPER.into()].concat());
    let starts = sweep.among(&TABLE_3.methods());
    let unfrozen_budgets = sweep.budgets_of(PrototypeUnfrozen);
    let none_run = || absent("None of this table's methods was run.");
    let body = html! {
        p {
            "The Maia4All paper tested 110 Lichess blitz players of 2023, with 1,100 prototypes and the full Maia-2. "
            "Its figures are from other players, games and models: compare the gaps between lines, not the levels. "
            (CELLS)
        }
        h3 { "Table 1. Unseen players, by positions adapted on" }
        @if main_methods.is_empty() { (none_run()) } @else {
            (TABLE_1.beside(sweep.by_budget(&main_methods, &sweep.budgets)))
        }
        h3 { "Table 2. By level, at the largest budget" }
        (levels(sweep, &main_methods).unwrap_or_else(none_run))
        h3 { "Table 3. The two starts, before any fitting" }
        @if starts.is_empty() { (none_run()) } @else { (TABLE_3.beside(sweep.by_budget(&starts, &sweep.budgets))) }
        h3 { "Table 4. Shared weights frozen, or fitted too" }
        @if unfrozen_budgets.is_empty() { (absent("prototype-unfrozen was not run.")) } @else {
            (TABLE_4.beside(sweep.by_budget(&sweep.among(&TABLE_4.methods()), &unfrozen_budgets)))
        }
    };
    Section::new("tables", "The paper's tables", body)
}

fn levels(sweep: &Sweep, methods: &[Method]) -> Option<Markup> {
    let budget = methods.iter().flat_map(|&method| sweep.budgets_of(method)).max()?;
    let rows = Vec::from_iter(methods.iter().filter_map(|&method| sweep.results.row(budget, method)));
    Some(html! {
        p { "This run adapts on " (counted(budget, "position")) ", and the paper on 100,000. " (LEVELS) }
        (TABLE_2.beside(by_level(&rows)))
    })
}
