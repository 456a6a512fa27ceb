//! The page about one player: first what a coach would say, and then how well a model knows them.

mod errors;
mod mistakes;
mod model;
mod repertoire;
mod strength;
mod summary;

use playlike_coach::Review;
use playlike_eval::Profile;

use crate::metric::{NO_FIGURE, counted, fixed};
use crate::page::{Section, page};

const NO_CLOCKS: &str = "These games have no clock times. Lichess and chess.com can export games with them.";

pub fn profile_report(profile: &Profile, review: Option<&Review>) -> String {
    let mut facts = vec![format!("rated {}", review.map_or(profile.rating, |review| review.rating).0)];
    let mut sections = Vec::new();
    if let Some(review) = review {
        facts.push(counted(review.games, "game"));
        facts
            .push(review.engine.as_ref().map_or("no engine".into(), |it| format!("{}, depth {}", it.engine, it.depth)));
        sections.extend([
            Section::new("summary", "In short", summary::body(review)),
            Section::new("repertoire", "Repertoire", repertoire::body(&review.repertoire)),
            Section::new("mistakes", "Mistakes", mistakes::body(review)),
            Section::new("when", "When they err", errors::by_situation(&review.errors)),
            Section::or_absent(
                "time",
                "Use of time",
                review.time.as_ref().map(|it| errors::time(it, &review.errors)),
                NO_CLOCKS,
            ),
            Section::new("strength", "Strength of the moves", strength::body(&review.strength)),
        ]);
    }
    sections.extend([
        Section::new("habits", "Habits", model::habits(profile)),
        Section::new("statistics", "Statistics of the model", model::statistics(profile)),
    ]);
    page("player profile", &profile.name, &facts, false, &sections)
}

fn percent(share: impl Into<Option<f64>>) -> String {
    share.into().map_or(NO_FIGURE.into(), |share| fixed(100.0 * share, 0) + "%")
}
