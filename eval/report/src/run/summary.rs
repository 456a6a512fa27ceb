//! The headline: what a better population model gains, apart from what knowing the player gains.

use maud::{Markup, html};
use playlike_eval::Method::{self, Maia1, Maia1Blend, OtherPlayer, OtherPlayerMemory, Population, StrengthInit};
use playlike_eval::{Difference, Interval};

use super::{INTERVALS, Sweep};
use crate::methods::in_plain_words;
use crate::metric::{Metric, bounds, counted, fixed, grouped, percent, signed};
use crate::page::{Section, absent};
use crate::table::{Table, difference_cell, excludes_zero, line, text};

#[derive(Clone, Copy)]
struct Gain {
    title: &'static str,
    method: Method,
    baseline: Method,
}

impl Gain {
    fn formula(self) -> String {
        format!("{}, against {}.", capitalised(in_plain_words(self.method)), in_plain_words(self.baseline))
    }

    fn at<'a>(self, sweep: &Sweep<'a>, budget: usize) -> Option<&'a Difference> {
        sweep.results.row(budget, self.method)?.versus.get(&self.baseline)
    }
}

fn capitalised(text: &str) -> String {
    text[..1].to_uppercase() + &text[1..]
}

pub fn section(sweep: &Sweep) -> Section {
    Section::or_absent("summary", "Summary", body(sweep), "No test player was scored.")
}

fn body(sweep: &Sweep) -> Option<Markup> {
    let leading = sweep.own.or(sweep.among(&[Population]).pop()).or(sweep.methods.first().copied())?;
    let budget = *sweep.budgets_of(leading).first()?;
    let metrics = sweep.results.row(budget, leading)?.overall.metrics;

    // Enrichment is more training for everyone, so what it gains is not personal.
    let unadapted = sweep.among(&[StrengthInit]).pop().unwrap_or(Population);
    let embedding = sweep.own.map(|own| sweep.among(&[own.without_memory()]).pop().unwrap_or(own));
    let own = |title, baseline| sweep.own.map(|method| Gain { title, method, baseline });
    let gains = [
        Some(Gain { title: "Population gain", method: unadapted, baseline: Maia1 }),
        Some(Gain { title: "Of that, over the untrained ensemble", method: unadapted, baseline: Maia1Blend }),
        own("Personal gain", unadapted),
        match sweep.methods.contains(&OtherPlayerMemory) {
            true => own("Over another player", OtherPlayerMemory),
            false => embedding.map(|method| Gain { title: "Over another player", method, baseline: OtherPlayer }),
        },
        own("Total over Maia-1", Maia1),
        Some(Gain { title: "And with an engine", method: Method::Engine, baseline: Method::PrototypePriorMemory }),
    ];
    let is_measured = |gain: &Gain| sweep.budgets.iter().any(|&budget| gain.at(sweep, budget).is_some());
    let gains = Vec::from_iter(gains.into_iter().flatten().filter(is_measured));
    let missing = Vec::from_iter(
        [Maia1, Population, OtherPlayer]
            .iter()
            .filter(|method| !sweep.methods.contains(method))
            .map(|&method| in_plain_words(method)),
    );

    Some(html! {
        p {
            @if sweep.own.is_some() { "Adapted on " (counted(budget, "position")) " of each player, " (in_plain_words(leading)) }
            @else { (capitalised(in_plain_words(leading))) }
            " names the move played " strong { (percent(metrics.top1)) } " of the time, "
            "with a perplexity of " strong { (fixed(metrics.perplexity, 3)) } "."
        }
        @if !gains.is_empty() {
            div.columns.cards { @for &gain in &gains { (card(sweep, gain, budget)) } }
            p.note {
                "The population gain needs only a player's rating. The personal gain is what their games add to "
                "it. What remains over another player's model is particular to the person."
            }
            @if sweep.budgets.len() > 1 {
                @for metric in Metric::BOTH { (table(sweep, &gains, metric).html()) }
            }
            p.note { (INTERVALS) }
        }
        @if !missing.is_empty() {
            (absent(&format!("Baselines without results, and so without a gain here: {}.", missing.join("; "))))
        }
    })
}

fn card(sweep: &Sweep, gain: Gain, budget: usize) -> Markup {
    let Some(difference) = gain.at(sweep, budget) else { return html! {} };
    let [top1, perplexity] = Metric::BOTH.map(|metric| metric.interval(difference));
    let over_players =
        sweep.results.row(budget, gain.method).and_then(|row| row.versus_over_players.get(&gain.baseline));
    html! {
        div.card {
            h3 { (gain.title) }
            p.figure { (signed(top1.estimate, 2)) small { " points of top-1" } }
            p { (bounds(top1, 2)) " " (verdict(top1, 1.0)) }
            p { "Perplexity " (signed(perplexity.estimate, 3)) }
            p { (bounds(perplexity, 3)) " " (verdict(perplexity, -1.0)) }
            @if let Some(over_players) = over_players {
                p { "Over players: " (bounds(Metric::Top1.interval(over_players), 2)) " points, perplexity " (bounds(Metric::Perplexity.interval(over_players), 3)) }
            }
            p.note { (gain.formula()) }
        }
    }
}

fn verdict(interval: Interval, better_sign: f64) -> &'static str {
    match (excludes_zero(interval), interval.low * better_sign > 0.0) {
        (false, _) => "unclear",
        (true, true) => "better",
        (true, false) => "worse",
    }
}

fn table(sweep: &Sweep, gains: &[Gain], metric: Metric) -> Table {
    let cells = |gain: Gain| sweep.budgets.iter().map(move |&budget| difference_cell(gain.at(sweep, budget), metric));
    Table {
        caption: Some(metric.either("Top-1 accuracy, in points", "Perplexity (below zero is better)").into()),
        header: line(text("positions"), sweep.budgets.iter().map(|budget| text(grouped(budget)))),
        lines: gains.iter().map(|&gain| line(text(gain.title), cells(gain))).collect(),
        footer: None,
    }
}
