//! A sweep over authors, as tables for the terminal.

use playlike_text_eval::{Difference, MatcherScore, Method, Results, Test};

use crate::tables::table;

pub fn results(results: &Results) -> String {
    let who = if results.simulated { "simulated authors, not people" } else { "unseen authors" };
    let largest = results.budgets().last().copied().unwrap_or(0);
    let matcher = &results.matcher;
    let accuracy = |(place, score): (&str, Option<MatcherScore>)| {
        score.map(|score| {
            format!("{:.1}% {place} books (token counts: {:.1}%)", 100.0 * score.matcher, 100.0 * score.token_counts)
        })
    };
    let accuracies =
        [("within", matcher.within_books), ("across", matcher.across_books)].into_iter().filter_map(accuracy);
    format!(
        "{} {who}: loss and perplexity, by tokens adapted on\n\n{}\n\n\
         Differences in loss at {largest} tokens, with paired 95% intervals over authors\n\n{}\n\n\
         The matcher, among {} prototypes: {}",
        results.authors.len(),
        by_budget(results),
        differences(results, largest),
        matcher.prototypes,
        Vec::from_iter(accuracies).join(", "),
    )
}

fn by_budget(results: &Results) -> String {
    let line = |method: Method| {
        let cell = |budget| {
            results.row(method, budget).map_or("-".into(), |row| format!("{:.4} {:6.2}", row.loss, row.perplexity))
        };
        [method.to_string()].into_iter().chain(results.budgets().into_iter().map(cell)).collect()
    };
    table(
        ["method".into()].into_iter().chain(results.budgets().iter().map(usize::to_string)),
        results.methods().into_iter().map(line),
    )
}

fn differences(results: &Results, budget: usize) -> String {
    let tests = [Test::SameBook, Test::OtherBook];
    let lines = results.comparisons.iter().filter(|each| each.budget == budget).map(|each| {
        let cell =
            |Difference { estimate, low, high, .. }: &Difference| format!("{estimate:+.4} [{low:+.4}, {high:+.4}]");
        let cells = tests.map(|test| each.differences.get(&test).map_or("-".into(), cell));
        [format!("{} minus {}", each.method, each.baseline)].into_iter().chain(cells).collect()
    });
    table([String::new()].into_iter().chain(tests.map(Test::title)), lines)
}
