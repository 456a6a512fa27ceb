//! Maia-1 on real games, against another implementation's figures for every position.

use std::path::PathBuf;

use burn::tensor::Device;
use playlike_core::progress::Silent;
use playlike_data::{Filter, Games, PlyFilter, Selection};
use playlike_eval::{Scores, Tally};
use playlike_model::backbone::maia1::Maia1;

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA"]
fn every_hit_and_surprisal_is_the_golden_one() {
    let reference = PathBuf::from(std::env::var_os("PLAYLIKE_REFERENCE_DATA").expect("PLAYLIKE_REFERENCE_DATA"));
    let selection = Selection { filter: Some(Filter::Maia2), ..Selection::default() };
    let games = Games::open(&[reference.join("golden/filter/games.pgn")], &selection).unwrap();
    let mut decisions = Vec::new();
    games
        .for_each(&Silent, &mut |game| {
            decisions.extend(game.decisions(PlyFilter::from(Filter::Maia2).scored_plies(&game, None)));
            Ok(())
        })
        .unwrap();

    let golden = std::fs::read_to_string(reference.join("golden/filter/maia1_blitz.tsv")).unwrap();
    assert_eq!([decisions.len(), golden.lines().count() - 1], [10_532; 2]);
    let maia1 = Maia1::load(&reference.join("weights/maia1"), &Device::flex()).unwrap();
    for ((decision, prediction), line) in Scores::predictions(&maia1, &decisions).zip(golden.lines().skip(1)) {
        let (cells, found) = (Vec::from_iter(line.split('\t')), Tally::of(decision, &prediction));
        assert_eq!([decision.ply.to_string(), found.hits.to_string()], [cells[1], cells[5]], "{line}");
        assert!((found.nll - cells[6].parse::<f64>().unwrap()).abs() < 1e-4, "{line}: {found:?}");
    }
}
