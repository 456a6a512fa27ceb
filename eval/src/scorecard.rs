//! One predictor's scores on some people's moves, and their difference from another's.

use std::collections::BTreeMap;

use playlike_chess::{Decision, Prediction, Rating, ThinkTime};
use serde::Serialize;

use crate::bootstrap::Bootstrap;
use crate::player::shared_games;
use crate::table::FEWEST_PLAYERS;
use crate::{
    Calibration, Category, Difference, Intervals, Judgement, Metrics, Phase, Scores, Slice, Tally, ThinkMetrics,
};

/// A month of games has a million.
const PLAYERS_LISTED: usize = 100;

#[derive(Default)]
pub struct Scorecard {
    scores: Scores,
    /// Each with the sum of their ratings over the positions.
    players: BTreeMap<String, (Tally, u64)>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Scored {
    #[serde(flatten)]
    pub metrics: Metrics,
    pub phases: BTreeMap<Phase, Metrics>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub think_time: Option<ThinkMetrics>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result_cross_entropy: Option<f64>,
    pub games: usize,
    /// From resampling the games. One game has none.
    pub intervals: Option<Intervals>,
    /// By each player's mean rating.
    pub categories: BTreeMap<Category, Metrics>,
    pub slices: BTreeMap<Slice, Metrics>,
    /// Those with the most positions.
    pub players: Vec<PlayerMetrics>,
    pub calibration_error: Option<f64>,
    #[serde(skip)]
    pub calibration: Calibration,
}

#[derive(Clone, Debug, Serialize)]
pub struct PlayerMetrics {
    pub name: String,
    pub rating: Rating,
    #[serde(flatten)]
    pub metrics: Metrics,
}

/// All that `eval` finds.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluated {
    #[serde(flatten)]
    pub own: Scored,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regan: Option<Judgement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Scored>,
    /// Its own figures minus the baseline's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub versus: Option<Difference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub versus_over_players: Option<Difference>,
}

impl Scorecard {
    pub fn add(&mut self, player: &str, decision: &Decision, prediction: &Prediction, think_time: Option<&ThinkTime>) {
        self.scores.add(decision, prediction, think_time);
        let (tally, ratings) = self.players.entry(player.into()).or_default();
        *tally += Tally::of(decision, prediction);
        *ratings += u64::from(decision.situation.rating.0);
    }

    /// `baseline` must have scored the same moves.
    pub fn evaluated(&self, baseline: Option<&Self>, regan: Option<Judgement>) -> Evaluated {
        let mut bootstrap = Bootstrap::default();
        let games =
            baseline.map(|other| shared_games(&self.scores, &other.scores, None)).filter(|games| games.len() > 1);
        let by_player = |other: &Self| {
            Vec::from_iter(self.players.values().zip(other.players.values()).map(|(own, other)| [own.0, other.0]))
        };
        let players = baseline.map(by_player).filter(|players| players.len() >= FEWEST_PLAYERS);
        let [versus, versus_over_players] = [games, players].map(|paired| bootstrap.difference(&paired?));
        let baseline = baseline.map(|other| other.scored(&mut bootstrap));
        Evaluated { own: self.scored(&mut bootstrap), regan, baseline, versus, versus_over_players }
    }

    fn scored(&self, bootstrap: &mut Bootstrap) -> Scored {
        let (scores, mut categories) = (&self.scores, BTreeMap::<_, Tally>::new());
        let mut players = Vec::new();
        for (name, &(tally, ratings)) in &self.players {
            let rating = Rating::mean(ratings, tally.positions);
            *categories.entry(Category::of(rating)).or_default() += tally;
            players.push(PlayerMetrics { name: name.clone(), rating, metrics: tally.metrics() });
        }
        players.sort_by_key(|player| std::cmp::Reverse(player.metrics.positions));
        players.truncate(PLAYERS_LISTED);
        let games = Vec::from_iter(scores.games.values().copied());
        Scored {
            metrics: scores.total().metrics(),
            phases: scores.phases.iter().map(|(&phase, tally)| (phase, tally.metrics())).collect(),
            think_time: scores.think_time.metrics(),
            result_cross_entropy: scores.results.cross_entropy(),
            games: games.len(),
            intervals: (games.len() > 1).then(|| bootstrap.intervals(games)).flatten(),
            categories: categories.into_iter().map(|(category, tally)| (category, tally.metrics())).collect(),
            slices: scores
                .slices
                .iter()
                .map(|(&slice, games)| (slice, games.values().copied().sum::<Tally>().metrics()))
                .collect(),
            players,
            calibration_error: scores.calibration.error(),
            calibration: scores.calibration,
        }
    }
}
