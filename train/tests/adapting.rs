//! Adapting changes one embedding and nothing else.

use std::path::Path;

use burn::tensor::Device;
use playlike_data::progress::Silent;
use playlike_data::{Games, History, Window};
use playlike_encoding::Decision;
use playlike_eval::Scores;
use playlike_model::{Embedding, Frozen, Model, Weights};
use playlike_train::config::{Config, Layers};
use playlike_train::stages::Adapter;

fn setting() -> (Frozen, Config, Vec<Decision>) {
    let model = Model::load(Path::new("../tests/data/maia2/model.pt"), &Device::flex()).unwrap();
    let config = Config::resolve(&Layers::new("test", "adapt.steps = 10\nunfrozen.steps = 3".into(), &[])).unwrap();
    let games = Games::open(&["../tests/data/awkward/clean.pgn".into()], None, &[]).unwrap();
    let history: History = games.histories(&["white1".into()], &Silent).unwrap().remove(0);
    (Frozen::new(model, 1 << 20), config, history.decisions(Window::Recent, 100))
}

fn perplexity(frozen: &Frozen, player: &Embedding, decisions: &[Decision]) -> f64 {
    Scores::of(&frozen.predictor(Some(player)), decisions).total().metrics().perplexity
}

#[test]
fn fitting_an_embedding_lowers_the_loss_changes_no_shared_weight_and_runs_the_tower_once() {
    let (frozen, config, decisions) = setting();
    let before = Weights::of(&frozen.model().network);
    let adapter = Adapter::new(&frozen, &config);
    let start = adapter.strength_start(&decisions).embedding;
    assert_eq!(start.0, before.0["ratings"].values[2 * 6..3 * 6], "the row of 1200 to 1299");

    let fitted = adapter.fit(&start, &decisions).unwrap();
    assert!(perplexity(&frozen, &fitted, &decisions) < 0.99 * perplexity(&frozen, &start, &decisions));
    assert!(Weights::of(&frozen.model().network) == before);
    assert_eq!(frozen.positions_computed(), decisions.len());
}

#[test]
fn the_unfrozen_variant_trains_the_tower_of_a_copy() {
    let (frozen, config, decisions) = setting();
    let before = Weights::of(&frozen.model().network);
    let adapter = Adapter::new(&frozen, &config);
    let start = adapter.strength_start(&decisions).embedding;
    let personal = adapter.fit_unfrozen(&start, &decisions, &config.unfrozen).unwrap();

    let after = Weights::of(&personal.network);
    assert_ne!(after.0["tower.stem.weight"], before.0["tower.stem.weight"]);
    assert_eq!(after.0["tower.stem.running_mean"], before.0["tower.stem.running_mean"]);
    assert_ne!(personal.prototype_embeddings(), [start]);
    assert!(Weights::of(&frozen.model().network) == before);
}
