//! Adapting Maia-3, where an embedding is the mover's rating vector.

use std::path::Path;

use burn::tensor::Device;
use playlike_chess::shakmaty::Position;
use playlike_chess::{Decision, GameId, Line, Rating, Timing};
use playlike_core::seed::Seed;
use playlike_eval::Scores;
use playlike_model::{MoveModel, PlayingAs};
use playlike_nn::Embedding;
use playlike_train::config::Config;
use playlike_train::models;
use playlike_train::stages::{PlayerFitter, Prior};
use rand::RngExt;
use rand::seq::IndexedRandom;

/// Games of 20 plies, in which both sides draw their moves from `player`'s policy.
fn self_play(model: &dyn MoveModel, player: &Embedding, games: usize, seed: Seed) -> Vec<Decision> {
    let (mut rng, mut lines, mut decisions) = (seed.rng(), vec![Line::default(); games], Vec::new());
    for ply in 0..20 {
        lines.retain(|line| !line.end().legal_moves().is_empty());
        let situations = Vec::from_iter(lines.iter().map(|line| line.situation(Rating::TYPICAL, Rating::TYPICAL)));
        let predictions = model.predict_as(Some(player), &Vec::from_iter(&situations));
        for ((line, situation), prediction) in lines.iter_mut().zip(situations).zip(predictions) {
            let played = prediction.moves.choose_weighted(&mut rng, |each| each.1).unwrap().0;
            *line = line.clone().then([&*played.to_uci(situation.position.castles().mode()).to_string()]).unwrap();
            decisions.push(Decision { situation, played, think_time: None, outcome: None, game: GameId(0), ply });
        }
    }
    decisions
}

#[test]
fn fitting_recovers_most_of_a_planted_vector_s_gain_on_other_moves() {
    let model = models::load(Path::new("../tests/data/maia3/a/model.pt"), Timing::default(), &Device::flex()).unwrap();
    let model = model.adaptable().unwrap();
    let (start, mut rng) = (model.rating_embedding(Rating::TYPICAL), Seed(1).rng());
    let planted = Embedding(start.0.iter().map(|value| value + rng.random_range(-1.0..1.0)).collect());
    let [seen, other] = [2, 3].map(|seed| self_play(model, &planted, 30, Seed(seed)));

    let fitter = PlayerFitter::new(model, &Config::for_model(model, &[]).unwrap());
    let fitted = fitter.fit(&fitter.strength_start(&seen), &seen, Prior::Plain).unwrap();
    let loss = |player| Scores::of(&PlayingAs(model, Some(player)), &other).total().metrics().perplexity.ln();
    let [before, after, best] = [&start, &fitted, &planted].map(loss);
    assert!(
        before - best > 0.02 && before - after > 0.5 * (before - best),
        "{before} to {after}, and {best} is planted"
    );
}
