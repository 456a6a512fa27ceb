//! The memory of a player's moves.

use burn::tensor::Device;
use playlike_chess::shakmaty::uci::UciMove;
use playlike_chess::shakmaty::{Chess, Move, Position};
use playlike_chess::{Decision, GameId, Prediction, Predictor, Rating, Situation};
use playlike_model::{ChessModel, FittedPlayer, Frozen, KnnMemory, MemoryConfig, PlayerFile, WithMemory};
use playlike_nn::Embedding;
use serde_json::json;

const RECALL: MemoryConfig = MemoryConfig { bandwidth: 4.0, pseudo_count: 0.5 };

/// Plays e2e4 or d2d4 at even odds, and next to nothing else.
struct Central;

impl Predictor for Central {
    fn predict(&self, situations: &[&Situation]) -> Vec<Prediction> {
        let with_logit = |legal: Move| {
            let is_central = ["e2e4", "d2d4"].contains(&&*UciMove::from_standard(legal).to_string());
            (legal, if is_central { 0.0 } else { -50.0 })
        };
        let logits = |each: &Situation| each.position.legal_moves().into_iter().map(with_logit).collect();
        situations.iter().map(|each| Prediction::from_logits(logits(each), 0.5)).collect()
    }
}

/// The last of `moves`, as played after the others.
fn decision(moves: &str) -> Decision {
    let (mut position, mut line) = (Chess::default(), Vec::new());
    for uci in moves.split(' ') {
        position.play_unchecked(*line.push_mut(uci.parse::<UciMove>().unwrap().to_move(&position).unwrap()));
    }
    let played = line.pop().unwrap();
    let situation = Situation::after(Chess::default(), &line, Rating(1500), Rating(1500));
    Decision { situation, played, think_time: None, outcome: None, game: GameId(0), ply: line.len() as u16 }
}

fn probability(memory: &KnnMemory, moves: &str) -> f64 {
    let Decision { situation, played, .. } = decision(moves);
    WithMemory(Central, Some(memory)).predict(&[&situation])[0].probability_of(played)
}

#[test]
fn a_move_gains_by_how_much_more_it_was_played_than_expected_in_like_positions() {
    let memory = KnnMemory::learn(RECALL, &Central, &vec![decision("d2d4"); 3]);
    // Both were expected 1.5 times, so the odds are 0.5 + 3 to 0.5 + 0.
    assert!((probability(&memory, "d2d4") - 3.5 / 4.0).abs() < 1e-9);
    // Four squares differ, so each of the three counts 1/e.
    let count = 3.0 / std::f64::consts::E;
    assert!((probability(&memory, "a2a3 h7h6 d2d4") - (0.5 + count) / (1.0 + count)).abs() < 1e-9);
    let same_board_later = "g1f3 g8f6 f3g1 f6g8 ".repeat(3) + "d2d4";
    assert!((probability(&memory, &same_board_later) - 0.5).abs() < 1e-9);
}

#[test]
fn a_player_who_does_as_expected_changes_nothing() {
    let memory = KnnMemory::learn(RECALL, &Central, &[decision("d2d4"), decision("e2e4")]);
    assert!((probability(&memory, "d2d4") - 0.5).abs() < 1e-9);
}

#[test]
fn the_memory_comes_back_from_a_player_file() {
    let transformer = json!({ "width": 4, "blocks": 1, "heads": 1, "head_width": 4 });
    let sizes = json!({ "embedding": 2, "tower": { "channels": 4, "blocks": 1 }, "transformer": transformer });
    let model = ChessModel::random(&serde_json::from_value(sizes).unwrap(), 0, &Device::flex()).unwrap();
    let decisions = ["d2d4", "h2h4 g7g5", "h2h4 g7g5 h4g5 h7h6 g5h6 a7a6 h6h7 a6a5 h7g8n"].map(decision);
    let about = PlayerFile {
        model_path: None,
        name: "Ann".into(),
        model: model.checksum(),
        rating: Rating(1500),
        positions: 3,
        prototypes: Vec::new(),
        games: Vec::new(),
    };
    let memory = Some(KnnMemory::learn(RECALL, &Central, &decisions));
    let (player, folder) =
        (FittedPlayer { about, embedding: Embedding(vec![0.0; 2]), memory }, tempfile::tempdir().unwrap());
    player.save(&folder.path().join("ann")).unwrap();
    assert_eq!(FittedPlayer::load(&folder.path().join("ann"), &Frozen::new(model, 0)).unwrap(), player);
}
