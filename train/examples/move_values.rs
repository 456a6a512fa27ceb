//! Writes what `benchmarks/value-weights` fits: `move_values DATASET FOLDER NAME...` makes a file for each person.
//!
//! `starter` is adapted to the first positions of each person's latest games, and predicts them all.

use std::path::Path;

use playlike_chess::shakmaty::Position;
use playlike_chess::{Clock, Decision, Predictor, Rating, Situation, ValueWeights};
use playlike_core::progress::Silent;
use playlike_core::stored::Format;
use playlike_data::{Games, Selection, Window};
use playlike_nn::{Array, Weights, tensor_file};
use playlike_regan::analysis::{BuiltInSearch, Engine, LiveEngine};
use playlike_regan::policy::features;
use playlike_regan::{Exclusions, Valuer};
use playlike_train::models;
use playlike_train::personalise::{AdaptOptions, Personaliser};
use playlike_train::playing::predictor;

const FORMAT: Format = Format { name: "playlike-move-values", version: 1 };
const POSITIONS: usize = 2600;
const ADAPTED_ON: usize = 900;
const RATINGS: [u16; 5] = [1000, 1400, 1800, 2200, 2600];

fn matrix<const WIDTH: usize>(rows: impl Iterator<Item = [f64; WIDTH]>) -> Array {
    let values = Vec::from_iter(rows.flatten().map(|value| value as f32));
    Array { shape: vec![values.len() / WIDTH, WIDTH], values }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [dataset, folder, names @ ..] = &arguments[..] else { return Err("give DATASET FOLDER NAME...".into()) };
    let games = Games::open(&[dataset.into()], &Selection::default())?;
    let model = models::reference()?;
    let engine = LiveEngine::start(&Engine::default(), None)?.cached();
    for history in games.histories(names, &Silent)? {
        let mut history = history.with_limits(Some(Clock(0)), Some(0)).split_off_last(POSITIONS);
        let mut all = history.decisions(Window::Recent, POSITIONS);
        all.retain(|each| each.situation.position.legal_moves().len() > 1);
        history.split_off_last(POSITIONS - ADAPTED_ON);
        let earlier = [history.with_limits(Some(Clock::TIME_TROUBLE), Some(Decision::FIRST_PLIES))];
        let player = Personaliser::new(&*model, Path::new(""), &AdaptOptions::default())?.adapt(&earlier)?.remove(0);
        let situations = Vec::from_iter(all.iter().map(|each| &each.situation));
        let own = predictor(&*model, Some(&player)).predict(&situations);

        let about = all.iter().zip(&own).map(|(each, prediction)| {
            let is_seen = player.about.games.contains(&each.game).into();
            let is_counted = Exclusions::default().on_sight(each).is_none().into();
            let (rating, outcome) = (each.situation.rating.0.into(), each.outcome.map_or(f64::NAN, f64::from));
            [prediction.moves.len() as f64, rating, is_seen, is_counted, prediction.score, outcome]
        });
        let mut arrays = vec![("positions".to_owned(), matrix(about))];
        for (name, valuer) in [("engine", &engine as &dyn Valuer), ("search", &BuiltInSearch::default())] {
            let values = valuer.value(&situations, &Silent)?;
            let rows =
                situations.iter().zip(&own).zip(&values).flat_map(|((it, own), values)| features(it, own, values));
            arrays.push((name.into(), matrix::<{ ValueWeights::COUNT }>(rows.map(Into::into))));
            let choice = all.iter().zip(&values).map(|(each, it)| [it.place_of(each.played) as f64, it.best().into()]);
            arrays.push((format!("{name}_choices"), matrix(choice)));
        }

        // For the estimators of strength, which are told neither the ratings nor the clocks.
        let by_rating = RATINGS.map(Rating).map(|rating| {
            let blind =
                situations.iter().map(|it| Situation { rating, opponent_rating: rating, ..it.without_conditions() });
            predictor(&*model, None).predict(&Vec::from_iter(&Vec::from_iter(blind)))
        });
        let (by_rating, values) = (&by_rating, engine.value(&situations, &Silent)?);
        let rows = values.iter().enumerate().flat_map(|(place, values)| {
            values.moves.iter().map(move |&legal| by_rating.each_ref().map(|all| all[place].probability_of(legal).ln()))
        });
        arrays.push(("by_rating".into(), matrix(rows)));
        let path = Path::new(folder).join(format!("{}.safetensors", player.about.name));
        tensor_file::write(
            &path,
            FORMAT,
            &serde_json::json!({ "ratings": RATINGS }),
            &Weights(arrays.into_iter().collect()),
        )?;
    }
    Ok(())
}
