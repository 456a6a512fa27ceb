//! Made-up results with known gains.

use playlike_chess::{GameId, Rating};
use playlike_eval::Method::{self, *};
use playlike_eval::{EmbeddingKind, Findings, Phase, PlacedEmbedding, PlayerScores, Scores, Tally};

/// Each method with its hits in a game of 100 positions.
pub const HITS: [(Method, u64); 12] = [
    (Maia1, 40),
    (Population, 47),
    (PopulationStrength, 48),
    (StrengthInit, 44),
    (PrototypeInit, 46),
    (Strength, 49),
    (Prototype, 50),
    (PrototypePrior, 52),
    (PrototypeMemory, 51),
    (PrototypePriorMemory, 58),
    (PrototypeUnfrozen, 70),
    (OtherPlayer, 45),
];

fn scores(hits: u64) -> Scores {
    let game = (GameId(1), Tally { positions: 100, hits, nll: 200.0 - hits as f64 });
    let mut scores = Scores { games: [game].into(), phases: [(Phase::Middlegame, game.1)].into(), ..Scores::default() };
    (0..100).for_each(|position| scores.calibration.record(0.55, position < hits));
    scores
}

pub fn player(name: &str, rating: u16, budgets: &[usize], methods: &[(Method, u64)]) -> PlayerScores {
    let cells =
        budgets.iter().flat_map(|&budget| methods.iter().map(move |&(method, hits)| ((budget, method), scores(hits))));
    PlayerScores { name: name.into(), rating: Rating(rating), scores: cells.collect() }
}

pub fn findings(name: &str) -> Findings {
    let kinds = [EmbeddingKind::Prototype, EmbeddingKind::Start, EmbeddingKind::Fitted];
    let embedding = |kind| PlacedEmbedding { name: name.into(), rating: Rating(1500), kind, values: vec![0.5; 4] };
    Findings {
        players: vec![player(name, 1500, &[800, 2000], &HITS), player("bo", 2100, &[800], &HITS)],
        prototypes: vec![player("cy", 1700, &[0], &[(Population, 31), (Prototype, 37)])],
        embeddings: kinds.map(embedding).into(),
        matcher_top1: Some(0.625),
        ..Findings::default()
    }
}

pub fn log(stage: &str, steps: u64) -> String {
    let stage = serde_json::to_string(stage).unwrap();
    let line =
        |step| format!(r#"{{"stage":{stage},"split":"train","step":{step},"loss":{},"top1":0.4}}"#, 9.0 / step as f64);
    Vec::from_iter((1..=steps).map(line)).join("\n")
}
