//! Results as tables for the terminal. They are Markdown too.

use std::collections::{BTreeMap, BTreeSet};

use comfy_table::presets::ASCII_MARKDOWN;
use comfy_table::{CellAlignment, Table};
use playlike_eval::{
    BASELINES, Category, GridResults, GridRow, Group, Interval, Method, Projection, RankedChoice, Results, Row, Slice,
    Statistic,
};

/// The first column is set left, and the others right.
pub fn table(header: impl IntoIterator<Item = impl ToString>, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN).set_header(header.into_iter().map(|name| name.to_string())).add_rows(rows);
    table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.to_string()
}

pub fn results(results: &Results) -> String {
    let rows = &results.rows;
    let smallest = rows.first().map_or(0, |row| row.budget);
    let at_smallest: Vec<&Row> = rows.iter().filter(|row| row.budget == smallest).collect();
    let who = if results.simulated { "Simulated players, not people" } else { "Unseen players" };
    format!(
        "{who}: top-1 accuracy and perplexity, by positions adapted on\n\n{}\n\n\
         By level, at {smallest} positions\n\n{}\n\n\
         Differences, with paired 95% intervals over games, and for perplexity also over players\n\n{}\n{}{}",
        by_budget(rows),
        by_category(&at_smallest),
        differences(rows),
        think_times(&at_smallest)
            .map(|table| format!("\nThink time, at {smallest} positions\n\n{table}\n"))
            .unwrap_or_default(),
        mistakes(&at_smallest)
            .map(|table| format!("\nProjected mistakes, at {smallest} positions\n\n{table}\n"))
            .unwrap_or_default()
    )
}

fn cell(group: Option<&Group>) -> String {
    group.map_or("-".into(), |group| format!("{:.2}% {:6.3}", 100.0 * group.metrics.top1, group.metrics.perplexity))
}

/// A column for each of `columns`, and a last line with the most players that any method has there.
fn methods_by<'a, C: ToString>(
    methods: impl IntoIterator<Item = Method>,
    columns: &[C],
    group: impl Fn(Method, &C) -> Option<&'a Group>,
) -> String {
    let methods = BTreeSet::from_iter(methods);
    let line =
        |label: String, cell: &dyn Fn(&C) -> String| [label].into_iter().chain(columns.iter().map(cell)).collect();
    let players =
        |column: &C| methods.iter().filter_map(|&method| group(method, column)).map(|group| group.players).max();
    let lines = methods.iter().map(|&method| line(method.to_string(), &|column| cell(group(method, column))));
    let last = line("players".into(), &|column| players(column).unwrap_or(0).to_string());
    table(line("method".into(), &C::to_string), lines.chain([last]))
}

fn by_budget(rows: &[Row]) -> String {
    let budgets = Vec::from_iter(BTreeSet::from_iter(rows.iter().map(|row| row.budget)));
    methods_by(rows.iter().map(|row| row.method), &budgets, |method, &budget| {
        rows.iter().find(|row| row.method == method && row.budget == budget).map(|row| &row.overall)
    })
}

fn by_category(rows: &[&Row]) -> String {
    methods_by(rows.iter().map(|row| row.method), &Category::ALL, |method, category| {
        rows.iter().find(|row| row.method == method)?.categories.get(category)
    })
}

pub fn interval(Interval { estimate, low, high }: Interval, scale: f64, digits: usize) -> String {
    format!("{:+.digits$} [{:+.digits$}, {:+.digits$}]", scale * estimate, scale * low, scale * high)
}

/// Of the fullest method that was run. `results.csv` has them all.
fn differences(rows: &[Row]) -> String {
    let shown = rows.iter().map(|row| row.method).filter(|&method| method <= Method::PrototypePriorMemory).max();
    let line = |row: &Row, baseline: Method, slice: Option<Slice>| {
        let (over_games, over_players) = match slice {
            Some(slice) => row.slices.get(&slice).map(|own| (&own.versus, &own.versus_over_players))?,
            None => (&row.versus, &row.versus_over_players),
        };
        let (difference, moves) =
            (over_games.get(&baseline)?, slice.map_or(String::new(), |slice| format!(", {slice}")));
        let bounds = |Interval { low, high, .. }| format!("[{low:+.3}, {high:+.3}]");
        Some(vec![
            format!("{} minus {baseline}{moves}", row.method),
            row.budget.to_string(),
            interval(difference.top1, 100.0, 2),
            interval(difference.perplexity, 1.0, 3),
            over_players.get(&baseline).map_or("-".into(), |difference| bounds(difference.perplexity)),
        ])
    };
    let of_slices = Slice::ALL.map(|slice| (slice.baselines()[0], Some(slice)));
    let mut lines = Vec::new();
    for (baseline, slice) in BASELINES.map(|baseline| (baseline, None)).into_iter().chain(of_slices) {
        let like_for_like = match baseline {
            Method::OtherPlayer => shown.map(Method::without_memory),
            Method::NoClock => Some(Method::StrengthInit),
            _ => None,
        };
        let method = like_for_like.filter(|&plain| rows.iter().any(|row| row.method == plain)).or(shown);
        lines.extend(rows.iter().filter(|row| Some(row.method) == method).filter_map(|row| line(row, baseline, slice)));
    }
    for row in rows {
        lines.extend(row.method.own_baselines().iter().filter_map(|&baseline| line(row, baseline, None)));
    }
    table(["methods", "positions", "top-1, in points", "perplexity", "over players"], lines)
}

/// `None` unless some method predicted the times of some moves.
fn think_times(rows: &[&Row]) -> Option<String> {
    let line = |row: &&Row| {
        let timed = row.think_time?;
        Some(vec![row.method.to_string(), format!("{:.3}", timed.correlation?), timed.moves.to_string()])
    };
    let lines = Vec::from_iter(rows.iter().filter_map(line));
    (!lines.is_empty()).then(|| table(["method", "correlation in log(1 + seconds)", "moves"], lines))
}

pub fn projections(statistics: &BTreeMap<Statistic, Projection>) -> String {
    let line = |(statistic, found): (&Statistic, &Projection)| {
        let reach = 2.0 * found.k * found.sigma;
        let [actual, projected, low, high] =
            [found.actual, found.projected, found.projected - reach, found.projected + reach]
                .map(|each| statistic.show(each));
        let [z, adjusted] = [found.z, found.z_adjusted].map(|z| z.map_or("-".into(), |z| format!("{z:+.2}")));
        vec![statistic.to_string(), actual, projected, format!("{low} to {high}"), z, adjusted]
    };
    table(["statistic", "actual", "projected", "adjusted range", "z", "adjusted z"], statistics.iter().map(line))
}

pub fn ipr(ipr: Option<f64>) -> String {
    ipr.map_or("-".into(), |ipr| format!("{ipr:.0}"))
}

/// `None` unless the sweep had an engine's analysis.
fn mistakes(rows: &[&Row]) -> Option<String> {
    let judged = Vec::from_iter(rows.iter().filter_map(|row| Some((row.method, row.regan.as_ref()?))));
    let line = |name: String, statistics: &BTreeMap<Statistic, Projection>, side: fn(&Projection) -> f64, rating| {
        let figures = statistics.iter().map(|(statistic, found)| statistic.show(side(found)));
        [name].into_iter().chain(figures).chain([ipr(rating)]).collect()
    };
    let &(_, fullest) = judged.iter().max_by_key(|(_, judgement)| judgement.turns)?;
    let players = line("(the players)".into(), &fullest.statistics, |found| found.actual, fullest.actual_ipr);
    let models =
        judged.iter().map(|(method, its)| line(method.to_string(), &its.statistics, |found| found.projected, its.ipr));
    let header =
        ["method".into()].into_iter().chain(Statistic::JUDGED.map(|each| each.to_string())).chain(["IPR".into()]);
    Some(table(header, models.chain([players])))
}

pub fn grid(results: &GridResults) -> String {
    let spread = |sd: Option<f64>, digits| sd.map(|sd| format!(" ± {sd:.digits$}")).unwrap_or_default();
    let keys = results.keys().into_iter();
    let ranked = |choice @ RankedChoice { values, cross_entropy, cross_entropy_sd, .. }: &RankedChoice| {
        let figure = format!("{cross_entropy:.4}{}", spread(*cross_entropy_sd, 4));
        values.values().map(ToString::to_string).chain([figure, choice.steps_shown()]).collect()
    };
    let ranking = results.ranking.iter().map(|ranking| {
        format!(
            "\n\n{}\n\n{}",
            ranking.describe(),
            table(keys.clone().chain(["cross-entropy", "steps done"]), ranking.choices.iter().map(ranked))
        )
    });
    let ranking = String::from_iter(ranking);
    let line = |row: &GridRow| {
        let figures = [
            row.method.to_string(),
            row.budget.to_string(),
            format!("{:.2}%{}", 100.0 * row.top1, spread(row.top1_sd.map(|sd| 100.0 * sd), 2)),
            format!("{:.3}{}", row.perplexity, spread(row.perplexity_sd, 3)),
        ];
        row.values.values().map(ToString::to_string).chain(figures).collect()
    };
    let body = table(keys.chain(["method", "positions", "top-1", "perplexity"]), results.rows.iter().map(line));
    format!("Means over seeds, with their standard deviation where there are several\n\n{body}{ranking}")
}
