//! The memory of a player's moves.

use burn::tensor::Device;
use playlike_chess::shakmaty::uci::UciMove;
use playlike_chess::shakmaty::{Chess, Move, Position};
use playlike_chess::{Decision, GameId, Prediction, Predictor, Rating, Situation};
use playlike_model::{
    Adaptable, ChessModel, EpisodeHeads, FittedPlayer, Frozen, KnnMemory, LearnedMemory, Memory, MemoryConfig,
    ModelError, MoveModel, Personal, PlayerFile, PlayingAs,
};
use playlike_nn::Embedding;
use serde_json::json;

const RECALL: MemoryConfig = MemoryConfig { bandwidth: 4.0, pseudo_count: 0.5, book_prior: None };

/// Plays e2e4 or d2d4 at even odds, and next to nothing else.
struct Central;

impl MoveModel for Central {
    fn adaptable(&self) -> Result<&dyn Adaptable, ModelError> {
        Err(ModelError::NoEmbeddings)
    }

    fn predict_as(&self, _: Option<&Embedding>, situations: &[&Situation]) -> Vec<Prediction> {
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

fn expected(decisions: &[Decision]) -> Vec<Prediction> {
    Central.predict_as(None, &Vec::from_iter(decisions.iter().map(|each| &each.situation)))
}

fn knn(config: MemoryConfig, decisions: &[Decision]) -> Memory {
    Memory::Knn(KnnMemory::learn(config, decisions, &expected(decisions)))
}

fn learned(heads: &EpisodeHeads, decisions: &[Decision]) -> Memory {
    Memory::Learned(LearnedMemory::learn(&heads.memory, decisions, &expected(decisions)).into())
}

fn probability(memory: &Memory, moves: &str) -> f64 {
    let Decision { situation, played, .. } = decision(moves);
    let personal =
        Personal { base: PlayingAs(&Central, None), memory: Some(memory), pace: None, usual: Default::default() };
    personal.predict(&[&situation])[0].probability_of(played)
}

#[test]
fn a_move_gains_by_how_much_more_it_was_played_than_expected_in_like_positions() {
    let memory = knn(RECALL, &vec![decision("d2d4"); 3]);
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
    let memory = knn(RECALL, &[decision("d2d4"), decision("e2e4")]);
    assert!((probability(&memory, "d2d4") - 0.5).abs() < 1e-9);
}

#[test]
fn moves_in_the_very_position_outweigh_those_in_like_ones() {
    let history = [vec![decision("d2d4"); 8], vec![decision("a2a3 h7h6 e2e4"); 200]].concat();
    let with_book = knn(MemoryConfig { book_prior: Some(2.0), ..RECALL }, &history);
    let plain = probability(&knn(RECALL, &history), "d2d4");
    assert!(plain < 0.15 && (probability(&with_book, "d2d4") - (8.0 + 2.0 * plain) / 10.0).abs() < 1e-9);
}

#[test]
fn a_learned_memory_changes_nothing_without_evidence_and_lifts_a_move_that_was_ruled_out() {
    let heads = EpisodeHeads::new(false, 0);
    let as_expected = learned(&heads, &[decision("d2d4"), decision("e2e4")]);
    for memory in [learned(&heads, &[]), as_expected] {
        assert!((probability(&memory, "d2d4") - 0.5).abs() < 1e-5);
    }
    assert!(probability(&learned(&heads, &vec![decision("d2d4"); 5]), "d2d4") > 0.8);
    assert!(probability(&learned(&heads, &vec![decision("b2b3"); 5]), "b2b3") > 10.0 * (-50.0_f64).exp());
}

#[test]
fn in_a_position_met_often_a_learned_memory_follows_the_latest_counts() {
    let visits = [("d2d4", 100), ("b2b3", 30), ("g2g3", 10)].map(|(played, count)| vec![decision(played); count]);
    let memory = learned(&EpisodeHeads::new(false, 0), &visits.concat());
    // The last 40 visits count, and the network as 4 more.
    for (played, count) in [("d2d4", 0.0), ("b2b3", 30.0), ("g2g3", 10.0)] {
        assert!((count - 1e-6..count + 4.0).contains(&(44.0 * probability(&memory, played))), "{played}");
    }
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
        usual: Default::default(),
        pace: None,
        search: None,
        engine: None,
    };
    let (heads, folder) = (EpisodeHeads::new(false, 0), tempfile::tempdir().unwrap());
    let (path, with_heads) =
        (folder.path().join("ann"), Frozen::new(ChessModel { heads: Some(heads.clone()), ..model.clone() }, 0));
    for memory in [knn(RECALL, &decisions), learned(&heads, &decisions)] {
        let player = FittedPlayer { about: about.clone(), embedding: Embedding(vec![0.0; 2]), memory: Some(memory) };
        player.save(&path).unwrap();
        assert_eq!(FittedPlayer::load(&path, &with_heads).unwrap(), player);
    }
    assert!(FittedPlayer::load(&path, &Frozen::new(model, 0)).unwrap_err().to_string().contains("`episodes` stage"));
}
