//! playlike's side of `benchmarks/regan`: times a two-parameter fit, and prints its turns for the peer.
//!
//! Arguments: the games, an analysis that has their turns, and how many to take.

use std::error::Error;
use std::time::Instant;

use playlike_core::progress::Silent;
use playlike_data::Games;
use playlike_regan::analysis::{Analysis, Wishes};
use playlike_regan::fit::Method;
use playlike_regan::{Form, Selection};
use serde_json::json;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, games, analysis, count] = &Vec::from_iter(std::env::args())[..] else {
        return Err("give three arguments".into());
    };
    let games = Games::open(&[games.into()], &Default::default())?;
    let selection = Selection { last: Some(count.parse()?), ..Selection::default() };
    let sample = selection.sample(&games, &mut Analysis::open(analysis.as_ref(), &Wishes::default())?, &Silent)?;
    let turns = sample.turns()?;

    let start = Instant::now();
    let fitted = Method::Moments2.fit(&turns, Form::default())?.parameters;
    let seconds = start.elapsed().as_secs_f64();
    let (delta, played): (Vec<_>, Vec<_>) = turns.iter().map(|turn| (&turn.values.delta, turn.played)).unzip();
    println!("{}", json!({ "seconds": seconds, "s": fitted.s, "c": fitted.c, "delta": delta, "played": played }));
    Ok(())
}
