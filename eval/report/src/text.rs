//! The report of a run for authors.

use maud::{Markup, html};
use playlike_eval::Interval;
use playlike_text_eval::{AuthorScores, Difference, MatcherScore, Method, OPENING_TOKENS, Results, Test};

use crate::metric::{NO_FIGURE, counted, fixed, grouped, percent, signed};
use crate::page::{Section, first_open, page};
use crate::plot::{Across, Guide, Look, Marks, Plot, Point, Series, Shape, legend};
use crate::table::{Table, interval_cell, line, name, stacked, text};

const DIGITS: usize = 4;
const BOOKS: [Test; 2] = [Test::SameBook, Test::OtherBook];
/// What the fitted token is plotted against. A prefix's gain would flatten the rest.
const BASELINES: [(Method, Look); 3] = [
    (Method::OtherAuthor, Look::solid(0x0072B2, Shape::Circle)),
    (Method::MeanPrototype, Look::solid(0xD55E00, Shape::Square)),
    (Method::OneStep, Look::solid(0x009E73, Shape::Triangle)),
];

pub fn text_report(results: &Results, metrics_jsonl: &str) -> String {
    let authors = if results.simulated { "simulated author" } else { "unseen author" };
    let facts = [
        results.base.clone(),
        counted(results.authors.len(), authors),
        counted(results.matcher.prototypes, "prototype"),
    ];
    let title = if results.simulated { "Simulated authors, not people" } else { "Learning how one author writes" };
    let sections = [
        Section::new("losses", "Losses", losses(results)),
        Section::or_absent(
            "differences",
            "Differences",
            differences(results),
            "No method was scored beside its baseline.",
        ),
        Section::new("matcher", "Matcher", matcher(results)),
        Section::new("authors", "Authors", by_author(results)),
        crate::curves::section(metrics_jsonl),
    ];
    page("authors", title, &facts, false, &sections)
}

fn interval(Difference { estimate, low, high, .. }: Difference) -> Interval {
    Interval { estimate, low, high }
}

fn losses(results: &Results) -> Markup {
    let of_book = |test: Test| {
        let cell = |method, budget| {
            let loss = results.row(method, budget).and_then(|row| row.losses.get(&test));
            loss.map_or(text(NO_FIGURE), |&loss| stacked(&fixed(loss, DIGITS), &fixed(loss.exp(), 2)))
        };
        let of_method = |method| line(text(method), results.budgets().into_iter().map(|budget| cell(method, budget)));
        Table {
            caption: Some(format!("On the {}", test.title())),
            header: line(text("tokens adapted on"), results.budgets().iter().map(|budget| text(grouped(budget)))),
            lines: results.methods().into_iter().map(of_method).collect(),
            footer: None,
        }
    };
    html! {
        p {
            "The loss in nats a token, and the perplexity below it, in windows of " (counted(results.window, "token"))
            ". Lower is better. The text that follows the sample shares its names and plot. Another book shares only "
            "its author."
        }
        div.columns { @for test in BOOKS { (of_book(test).html()) } }
        ul { @for method in results.methods() { li { strong { (method) } ": " (method.description()) } } }
    }
}

fn differences(results: &Results) -> Option<Markup> {
    let budgets = Vec::from_iter(results.budgets());
    let plot = |test: Test| {
        let series = BASELINES.map(|(baseline, look)| {
            let point = |(place, &budget)| {
                Some(Point::within(
                    place as f64,
                    interval(results.difference((Method::TwoStep, baseline), budget, test)?),
                ))
            };
            Series {
                look,
                marks: Marks::LineAndMarkers,
                points: budgets.iter().enumerate().filter_map(point).collect(),
            }
        });
        let across = Across::Categories("tokens adapted on".into(), budgets.iter().map(grouped).collect());
        Plot {
            guide: Some(Guide::Zero),
            ..Plot::new(&format!("two-step minus each baseline, {}", test.title()), across, series)
        }
    };
    let at = |&budget: &usize| {
        let lines = results.comparisons.iter().filter(|each| each.budget == budget).map(|each| {
            let cells = Test::ALL.map(|test| interval_cell(each.differences.get(&test).copied().map(interval), DIGITS));
            line(text(format!("{} minus {}", each.method, each.baseline)), cells)
        });
        let table = Table {
            header: line(text("loss"), Test::ALL.map(|test| text(test.title()))),
            lines: lines.collect(),
            ..Table::default()
        };
        (!table.lines.is_empty()).then(|| (format!("Adapting on {}", counted(budget, "token")), table.html()))
    };
    let tables = first_open(budgets.iter().rev().filter_map(at))?;
    Some(html! {
        p {
            "Below zero, the method beats its baseline. Intervals are paired 95% intervals over authors, and bold "
            "where they exclude zero. In a window's first " (OPENING_TOKENS) " tokens there is little context, and "
            "any hint helps, so each difference is also given without them."
        }
        (legend(BASELINES.map(|(baseline, look)| look.beside(&baseline.to_string()))))
        div.columns { @for test in BOOKS { (plot(test).html()) } }
        (tables)
    })
}

fn matcher(Results { matcher, .. }: &Results) -> Markup {
    let of = |(place, score): (&str, Option<MatcherScore>)| {
        score.map(|score| {
            line(text(place), [grouped(score.chunks), percent(score.matcher), percent(score.token_counts)].map(text))
        })
    };
    let scores = [("the ends of the books trained on", matcher.within_books), ("another book", matcher.across_books)];
    let header = line(text("from"), ["chunks", "matcher", "token counts"].map(text));
    html! {
        p {
            "How often the right one of " (counted(matcher.prototypes, "prototype")) " is named for a chunk of "
            (counted(matcher.chunk_tokens, "token")) ". The baseline takes the nearest mean of the counts of common tokens."
        }
        (Table { header, lines: scores.into_iter().filter_map(of).collect(), ..Table::default() }.html())
    }
}

fn by_author(results: &Results) -> Markup {
    let budget = results.budgets().last().copied().unwrap_or(0);
    let of = |author: &AuthorScores| {
        let loss = |method, test| author.of(method, budget)?.on(test);
        let gain = |test| Some(signed(loss(Method::TwoStep, test)? - loss(Method::MeanPrototype, test)?, DIGITS));
        let nearest = author
            .prototypes
            .first()
            .map_or(text(NO_FIGURE), |(nearest, weight)| html! { (name(nearest)) small { (percent(*weight)) } });
        line(
            name(&author.name),
            [nearest].into_iter().chain(BOOKS.map(|test| text(gain(test).unwrap_or(NO_FIGURE.into())))),
        )
    };
    let header =
        line(text("author"), [text("nearest prototype")].into_iter().chain(BOOKS.map(|test| text(test.title()))));
    html! {
        p { "Each author's loss with their own token, minus that with the mean prototype's, at " (counted(budget, "token")) "." }
        (Table { header, lines: results.authors.iter().map(of).collect(), ..Table::default() }.html())
    }
}
