//! What is written as a table is read back the same.

use playlike_chess::shakmaty::{Chess, Position};
use playlike_chess::{
    Attributed, Clock, Conditions, Decision, GameId, Past, Prediction, Rating, Site, Situation, TimeControl,
};
use playlike_core::seed::Seed;
use playlike_tables::{External, PredictionFile, Table, position_table};
use rand::RngExt;
use rand::seq::IndexedRandom;

fn random_game(seed: u64) -> Vec<Decision> {
    let (mut rng, mut position, mut moves) = (Seed(seed).rng(), Chess::default(), Vec::new());
    while let Some(&played) = position.legal_moves().choose(&mut rng).filter(|_| moves.len() < 200) {
        position.play_unchecked(*moves.push_mut(played));
    }
    let clocks =
        Vec::from_iter(moves.iter().map(|_| rng.random_bool(0.9).then(|| Clock(rng.random_range(0..600_000)))));
    // A berserk player's, which would be taken for minutes if it were written as text.
    let time_control = Some(TimeControl { base: Clock(7500), increment: Clock(0) });
    let (game, ratings) = (GameId(rng.random()), [(); 2].map(|()| Rating(rng.random_range(1..=Rating::MAX.0))));
    let decision = |ply: usize| {
        let past = Past::in_game(moves.clone().into(), ply).with_clocks(clocks.clone().into());
        let situation = Situation {
            clock: past.clock_before(2),
            opponent_clock: past.clock_before(1),
            conditions: Conditions { site: Some(Site::ChessCom), speed: None, time_control },
            past,
            ..Situation::after(Chess::default(), &moves[..ply], ratings[0], ratings[1])
        };
        Decision { situation, played: moves[ply], think_time: clocks[ply], outcome: Some(-1), game, ply: ply as u16 }
    };
    (0..moves.len()).map(decision).collect()
}

#[test]
fn decisions_survive_a_table_with_their_earlier_clocks() {
    let decisions = Vec::from_iter((0..20).flat_map(random_game));
    let written = Attributed { players: vec!["=Ünï, \"x\"".into(); decisions.len()], decisions };
    let table = Table { name: "positions".into(), batches: vec![position_table(&written)] };
    let read = Vec::from_iter(table.chunks(97).map(|rows| rows.decisions().unwrap()));
    assert!(read.iter().flat_map(|part| &part.players).eq(&written.players));
    assert!(read.iter().flat_map(|part| &part.decisions).eq(&written.decisions));
    let earlier = |each: &Decision| [1, 3, 6].map(|ago| each.situation.past.clock_before(ago));
    assert!(read.iter().flat_map(|part| &part.decisions).map(earlier).eq(written.decisions.iter().map(earlier)));
}

#[test]
fn a_damaged_file_of_predictions_never_panics() {
    let decisions = random_game(0)[..3].to_vec();
    let forecast = |each: &Decision| {
        let logits = each.situation.position.legal_moves().into_iter().map(|legal| (legal, 0.0));
        Prediction::from_logits(logits.collect(), 0.5).spelt_out_with(None, &each.situation)
    };
    let (forecasts, mut file) =
        (Vec::from_iter(decisions.iter().map(forecast)), PredictionFile::new(Vec::new()).unwrap());
    file.add(&Attributed { players: vec![String::new(); 3], decisions: decisions.clone() }, &forecasts).unwrap();
    let (whole, path, mut rng) = (file.finish().unwrap(), tempfile::NamedTempFile::new().unwrap(), Seed(1).rng());
    let is_read = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        External::open(path.path()).and_then(|external| external.predictions(0, &decisions)).is_ok()
    };
    assert!(is_read(&whole));
    let is_refused = |_: &usize| {
        let mut bytes = whole.clone();
        bytes[rng.random_range(0..whole.len())] = rng.random();
        !is_read(&bytes)
    };
    assert!((0..2000).filter(is_refused).count() > 100);
}
