//! Adapting changes one embedding and nothing else.

use std::path::Path;

use burn::tensor::Device;
use playlike_chess::{Decision, Rating};
use playlike_core::progress::Silent;
use playlike_core::seed::Seed;
use playlike_data::{Games, History, Window};
use playlike_eval::Scores;
use playlike_model::{Adaptable, ChessModel, Frozen, Prototype};
use playlike_nn::{Embedding, Weights};
use playlike_recipe::{DMatrix, EmbeddingFitter, FitMethod, Individual};
use playlike_train::config::{Config, Layers};
use playlike_train::stages::{Init, PlayerFitter, Prior, fit_unfrozen};

fn config(text: &str) -> Config {
    Config::resolve(&Layers::new("test", text.into(), &[])).unwrap()
}

fn setting() -> (Frozen, Config, Vec<Decision>) {
    let model = ChessModel::load(Path::new("../tests/data/maia2/model.pt"), &Device::flex()).unwrap();
    let config = config("adapt.steps = 10\nunfrozen.steps = 3");
    let games = Games::open(&["../tests/data/awkward/clean.pgn".into()], &Default::default()).unwrap();
    let history: History = games.histories(&["white1".into()], &Silent).unwrap().remove(0);
    (Frozen::new(model, 1 << 20), config, history.decisions(Window::Recent, 100))
}

fn perplexity(frozen: &Frozen, player: &Embedding, decisions: &[Decision]) -> f64 {
    Scores::of(&frozen.predictor(Some(player)), decisions).total().metrics().perplexity
}

#[test]
fn fitting_an_embedding_lowers_the_loss_and_runs_the_tower_once() {
    let (frozen, config, decisions) = setting();
    let before = Weights::of(&frozen.model().network);
    let fitter = PlayerFitter::new(&frozen, &config);
    let start = fitter.strength_start(&decisions).embedding;
    assert_eq!(start.0, before.0["ratings"].values[2 * 6..3 * 6], "the row of 1200 to 1299");

    let fitted = fitter.fit(&start.clone().into(), &decisions, Prior::Plain).unwrap();
    assert!(perplexity(&frozen, &fitted, &decisions) < 0.99 * perplexity(&frozen, &start, &decisions));
    assert_eq!(frozen.positions_computed(), decisions.len());
}

/// Had the fit moved a shared weight, even in a copy, the stored weights would not give the loss that it reached.
#[test]
fn adapting_changes_no_shared_weight() {
    let (frozen, config, decisions) = setting();
    let (start, observations) = (frozen.rating_embedding(Rating::TYPICAL), frozen.observe(&Vec::from_iter(&decisions)));
    let (optimisation, width) = (config.adapt.optimisation(), start.0.len());
    let fitter =
        EmbeddingFitter { method: FitMethod::Newton, optimisation, precision: config.precision, seed: Seed(0) };
    let player = Individual { start: &start, rows: 0..decisions.len() };
    let fit = fitter.newton(&*observations, DMatrix::zeros(width, width)).run(&[player]).remove(0).unwrap();
    assert!(fit.loss < fit.starting_loss - 0.01);

    let (stored, ..) = setting();
    assert!((perplexity(&stored, &fit.embedding, &decisions).ln() - fit.loss).abs() < 1e-4);
    assert_eq!(perplexity(&frozen, &start, &decisions), perplexity(&stored, &start, &decisions));
}

#[test]
fn newtons_method_gets_lower_in_15_steps_than_adam_in_100_and_a_prior_holds_it_back() {
    let (frozen, _, decisions) = setting();
    let after = |settings: &str| {
        let config = config(&format!("[adapt]\n{settings}"));
        let fitter = PlayerFitter::new(&frozen, &config);
        let fitted = fitter.fit(&fitter.strength_start(&decisions), &decisions, Prior::Plain).unwrap();
        perplexity(&frozen, &fitted, &decisions)
    };
    let [newton, held_back, adam, unfitted] =
        ["steps = 15\nprior = 0", "prior = 0.1", "optimiser = 'adam'\nsteps = 100", "steps = 0"].map(after);
    assert!(newton < adam && adam < unfitted, "{newton}, {adam}, {unfitted}");
    assert!(newton < held_back && held_back < unfitted, "{newton}, {held_back}, {unfitted}");
}

#[test]
fn players_who_share_batches_get_what_each_would_alone() {
    let (frozen, _, decisions) = setting();
    let config = config("[adapt]\nprior = 0.01\nmicro_batch_size = 4");
    let fitter = PlayerFitter::new(&frozen, &config);
    let starts = Vec::from_iter(frozen.model().rating_embeddings().into_iter().map(Init::from));
    let players = [(&starts[0], &decisions[..3]), (&starts[5], &decisions[3..]), (&starts[9], &decisions[..])];
    let alone = players.map(|(start, decisions)| fitter.fit(start, decisions, Prior::Plain).unwrap());
    assert_eq!(fitter.fit_all(&players, Prior::Plain).unwrap(), alone);
    assert!(alone.iter().zip(players).all(|(fitted, (start, _))| *fitted != start.embedding));
}

#[test]
fn a_long_history_is_fitted_whole_though_the_search_begins_on_a_sample() {
    let (frozen, config, decisions) = setting();
    let fitter = PlayerFitter::new(&frozen, &config);
    let start = fitter.strength_start(&decisions).embedding;
    // The first sample is every fourth, and so sees only one of these.
    let history = Vec::from_iter(decisions[..4].iter().cycle().take(4000).cloned());
    let [of_all, of_sample] = [&history[..], &vec![history[0].clone(); 1000]].map(|decisions| {
        perplexity(&frozen, &fitter.fit(&start.clone().into(), decisions, Prior::Plain).unwrap(), &history[..4])
    });
    assert!(of_all < of_sample && of_all < perplexity(&frozen, &start, &history[..4]), "{of_all}, {of_sample}");
}

#[test]
fn the_unfrozen_variant_trains_the_tower_of_a_copy() {
    let (frozen, config, decisions) = setting();
    let before = Weights::of(&frozen.model().network);
    let fitter = PlayerFitter::new(&frozen, &config);
    let start = fitter.strength_start(&decisions).embedding;
    let personal = fit_unfrozen(frozen.model(), &start, &decisions, &config).unwrap();

    let after = Weights::of(&personal.network);
    assert_ne!(after.0["tower.stem.weight"], before.0["tower.stem.weight"]);
    assert_eq!(after.0["tower.stem.running_mean"], before.0["tower.stem.running_mean"]);
    assert_ne!(personal.prototype_embeddings(), [start]);
    assert!(Weights::of(&frozen.model().network) == before);
}

/// How far each coordinate moves from the start, in a model with two prototypes at `offset` and its opposite.
fn movement(offset: &[f32], settings: &str, prior: Prior, copies: usize) -> Vec<f32> {
    let (frozen, _, decisions) = setting();
    let prototype = |sign: f32| {
        let mut embedding = frozen.rating_embedding(Rating(1500));
        embedding.0.iter_mut().zip(offset).for_each(|(value, offset)| *value += sign * offset);
        (Prototype { name: sign.to_string(), rating: Rating(1500) }, embedding)
    };
    let enriched = Frozen::new(frozen.model().clone().with_prototypes(vec![prototype(1.0), prototype(-1.0)]), 1 << 20);
    let fitter = PlayerFitter::new(&enriched, &config(&format!("[adapt]\nprior = 1e-3\n{settings}")));
    let start = fitter.strength_start(&decisions);
    let fitted = fitter.fit(&start, &vec![&decisions[..]; copies].concat(), prior).unwrap();
    fitted.0.iter().zip(&start.embedding.0).map(|(to, from)| to - from).collect()
}

fn length(vector: &[f32]) -> f32 {
    vector.iter().map(|value| value * value).sum::<f32>().sqrt()
}

#[test]
fn the_learned_prior_lets_an_embedding_move_only_as_the_prototypes_did() {
    // The prototypes differ as this player does, except along the first axis. One copy of the games is too little
    // evidence against that to widen the prior.
    let mut offset = movement(&[], "steps = 9", Prior::Plain, 8);
    let unheld = std::mem::take(&mut offset[0]).abs() / length(&offset);
    for optimiser in ["steps = 9", "optimiser = 'adam'\nsteps = 60\nlearning_rate = 0.05"] {
        let moved = movement(&offset, &format!("{optimiser}\nlearned_prior.shrinkage = 1e-5"), Prior::Learned, 1);
        assert!(moved[0].abs() / length(&moved) < unheld / 10.0, "{optimiser}: {moved:?}, {offset:?}");
    }
}

#[test]
fn on_the_cpu_adam_fits_in_f32_whatever_the_run_s_precision() {
    let (frozen, _, decisions) = setting();
    let [wide, narrow] = ["f32", "bf16"].map(|precision| {
        let config = config(&format!("precision = '{precision}'\n[adapt]\noptimiser = 'adam'\nsteps = 3"));
        let fitter = PlayerFitter::new(&frozen, &config);
        fitter.fit(&fitter.strength_start(&decisions), &decisions, Prior::Plain).unwrap()
    });
    assert_eq!(wide, narrow);
}

#[test]
fn a_prior_of_prototypes_that_have_hardly_moved_does_not_switch_fitting_off() {
    let (frozen, config, decisions) = setting();
    let prototype = |offset: f32| {
        let embedding = frozen.rating_embedding(Rating(1500)).0.iter().map(|value| value + offset).collect();
        (Prototype { name: offset.to_string(), rating: Rating(1500) }, Embedding(embedding))
    };
    let enriched =
        Frozen::new(frozen.model().clone().with_prototypes(vec![prototype(1e-3), prototype(-1e-3)]), 1 << 20);
    let (fitter, history) = (PlayerFitter::new(&enriched, &config), [&decisions[..]; 50].concat());
    let start = fitter.strength_start(&decisions);
    let fitted = fitter.fit(&start, &history, Prior::Learned).unwrap();
    assert!(perplexity(&frozen, &fitted, &decisions) < 0.99 * perplexity(&frozen, &start.embedding, &decisions));
}
