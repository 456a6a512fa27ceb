//! Small random networks in Maia-3's three layouts, against what its own code computes with them.

use std::path::{Path, PathBuf};

use burn::tensor::Device;
use playlike_chess::shakmaty::uci::UciMove;
use playlike_chess::{Clock, Line, Rating, Situation, TimeControl, Timing};
use playlike_model::backbone::registry::open_pretrained;
use serde_json::Value;

fn golden(layout: &str) -> PathBuf {
    Path::new("../tests/data/maia3").join(layout)
}

#[test]
fn each_layout_gives_the_golden_logits_and_results() {
    for layout in ["a", "b", "c"] {
        let cases: Vec<Value> =
            serde_json::from_slice(&std::fs::read(golden(layout).join("expected.json")).unwrap()).unwrap();
        assert_eq!(cases.len(), 32);
        for case in &cases {
            let number = |pointer: &str| case.pointer(pointer).unwrap().as_f64().unwrap();
            let [base, increment, clock] =
                ["base", "increment", "clock"].map(|key| Clock::try_from(case[key].as_f64()?).ok());
            let time_control = base.zip(increment).map(|(base, increment)| TimeControl { base, increment });
            let timing = Timing { time_control, clock: None };
            let model = open_pretrained(&golden(layout).join("model.pt"), timing, &Device::flex()).unwrap().unwrap();
            let moves = case["moves"].as_array().unwrap().iter().map(|each| each.as_str().unwrap());
            let line = Line::read(case["fen"].as_str().unwrap()).unwrap().then(moves).unwrap();
            let situation = line.situation(Rating(number("/elo_self") as u16), Rating(number("/elo_oppo") as u16));
            let found = model.predict_as(None, &[&Situation { clock, ..situation }]).remove(0);

            let about = format!("layout {layout}, case {}", case["id"]);
            assert_eq!(found.moves.len(), case["legal"].as_object().unwrap().len(), "{about}");
            let logit = |legal| number(&format!("/legal/{}/1", UciMove::from_standard(legal)));
            let (likeliest, highest) = found.moves[0];
            for &(legal, probability) in &found.moves {
                let error = (probability / highest).ln() - (logit(legal) - logit(likeliest));
                assert!(error.abs() < 1e-4, "{about}, {legal}: {error}");
            }
            let wdl = found.wdl().unwrap();
            for (result, chance) in [("win", wdl.win), ("draw", wdl.draw), ("loss", wdl.loss)] {
                assert!((chance - number(&format!("/value/{result}"))).abs() < 1e-4, "{about}: {wdl:?}");
            }
        }
    }
}

#[test]
fn a_tensor_of_an_unknown_layer_is_refused_by_name() {
    let error =
        open_pretrained(&golden("unknown-layer.pt"), Timing::default(), &Device::flex()).err().unwrap().to_string();
    assert!(
        error.contains("unknown-layer.pt") && error.contains("`transformer.layers.0.self_attn.unknown_weight`"),
        "{error}"
    );
}
