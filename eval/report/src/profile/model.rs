//! What a personal model has learned of a player, and how well it predicts them.

use maud::{Markup, html};
use playlike_coach::{fen, numbered};
use playlike_eval::{Contrast, PhaseGain, Profile};

use crate::board::board;
use crate::metric::{Metric, counted, fixed, grouped};
use crate::page::absent;
use crate::run::{CELLS, INTERVALS, map};
use crate::table::{Table, difference_cell, line, metrics_cell, name, text};

const PROTOTYPES_SHOWN: usize = 5;
const AGREED: &str = "The personal model and the population's expect the same move in each of these positions.";

pub fn habits(profile: &Profile) -> Markup {
    html! {
        p {
            "Where a model of this player and one of their rating differ most, in games that neither learned from. "
            span.own { "Blue" } " is the move expected of this player, and " span.usual { "orange" } " that of their rating."
        }
        @for (heading, all) in [("In the first moves", &profile.in_openings), ("Later in the game", &profile.later)] {
            h3 { (heading) }
            @if all.is_empty() { (absent(AGREED)) } @else { div.columns.cards { @for each in all { (contrast(each)) } } }
        }
    }
}

pub fn statistics(profile: &Profile) -> Markup {
    let tested = profile.gains.first().map_or(0, |all| all.personal.positions);
    html! {
        p { "The model learned from " (counted(profile.positions, "position")) ", and is tested on " (grouped(tested)) " later ones." }
        h3 { "Gain over the population" }
        (gains(&profile.gains))
        h3 { "Nearest prototypes" }
        (prototypes(profile).unwrap_or_else(|| absent("This model has no matcher.")))
        h3 { "Among the prototypes" }
        (map::figure(&profile.embeddings).unwrap_or_else(|| absent("This model has none.")))
    }
}

fn gains(gains: &[PhaseGain]) -> Markup {
    let row = |PhaseGain { phase, personal, population, difference }: &PhaseGain| {
        let figures =
            [text(grouped(personal.positions)), metrics_cell(Some(*population)), metrics_cell(Some(*personal))];
        let differences = Metric::BOTH.map(|metric| difference_cell(difference.as_ref(), metric));
        line(phase.map_or(text("all"), text), figures.into_iter().chain(differences))
    };
    let header =
        line(text("phase"), ["positions", "population", "personal", "top-1 gain", "perplexity change"].map(text));
    html! {
        p {
            "How well each model predicts the player's latest games, from ply 10 on. The population model knows only "
            "the ratings. " (CELLS) " A lower perplexity is better."
        }
        (Table { header, lines: gains.iter().map(row).collect(), ..Table::default() }.html())
        p.note { (INTERVALS) }
    }
}

fn contrast(contrast: &Contrast) -> Markup {
    let (position, [own, usual]) = (&contrast.decision.situation.position, contrast.favourites());
    let san = |legal| numbered(position, legal);
    let row = |(legal, class)| {
        let shares = contrast.predictions.iter().map(|each| text(fixed(100.0 * each.probability_of(legal), 0) + "%"));
        line(html! { span class=(class) { (san(legal)) } }, shares)
    };
    let (arrows, header) = ([(own, "own"), (usual, "usual")], line(text(""), ["player", "rating"].map(text)));
    html! {
        div.card {
            (board(position, &arrows))
            (Table { header, lines: arrows.map(row).into(), ..Table::default() }.html())
            p.note { "Played: " (san(contrast.decision.played)) }
            code.fen { (fen(position)) }
        }
    }
}

fn prototypes(profile: &Profile) -> Option<Markup> {
    let nearest = profile.prototypes.iter().take(PROTOTYPES_SHOWN);
    let lines =
        nearest.map(|(who, rating, share)| line(name(who), [text(rating.0), text(fixed(100.0 * share, 0) + "%")]));
    let table = Table {
        header: line(text("prototype"), ["rating", "share"].map(text)),
        lines: lines.collect(),
        ..Table::default()
    };
    (!table.lines.is_empty()).then(|| html! {
        p { "The prototypes whose moves the model's matcher finds most like this player's. Even shares mean no close likeness." }
        figure { (table.html()) }
    })
}
