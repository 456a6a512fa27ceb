//! The values of moves in predictions and in play: a real Stockfish's, and the built-in search's.

use std::fs::File;

use playlike::{Adapting, Model, Position};
use serde_json::json;

use crate::regan::write_engine;
use crate::workspace::{Workspace, in_repository, number, row};

const ITALIAN: &str = "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5";

fn with_player() -> Workspace {
    let workspace = Workspace::new();
    workspace.copy(&in_repository("tests/data/awkward/clean.pgn"), "clean.pgn");
    let adapted = workspace.json("adapt clean.pgn --player white1 --out me --device cpu --engine stockfish");
    assert_eq!(adapted["engine"], json!({ "name": "Stockfish 15.1", "depth": 6 }));
    workspace
}

fn uci(workspace: &Workspace, options: &str, input: &str) -> String {
    workspace.write("input", input);
    let mut engine = workspace.command(&format!("uci --device cpu {options}"));
    String::from_utf8(engine.stdin(File::open(workspace.path("input")).unwrap()).output().unwrap().stdout).unwrap()
}

#[test]
#[ignore = "needs Stockfish"]
fn a_player_fitted_with_an_engine_has_it_in_predict_uci_and_the_library() {
    let workspace = with_player();
    let predict = |options: &str| {
        workspace.json(&format!("predict --device cpu {options} --fen startpos --moves {ITALIAN}"))["moves"].clone()
    };
    let moves = predict("--as me");
    workspace.json("adapt clean.pgn --player white1 --out plain --device cpu");
    assert!(predict("--as me --no-engine") == predict("--as plain") && moves != predict("--as plain"));
    assert!(predict("--as me --drawn") == moves && predict("--as plain --drawn") != predict("--as plain"));

    let input = format!("setoption name Temperature value 0\nposition startpos moves {ITALIAN}\ngo\n");
    let first = format!(" pv {} string probability {}\n", moves[0]["uci"].as_str().unwrap(), moves[0]["probability"]);
    assert!(uci(&workspace, "--as me", &input).contains(&first));

    let (model, position) = (Model::load("starter").unwrap(), [Position::start().after(ITALIAN).unwrap()]);
    let loaded = model.load_player(workspace.path("me")).unwrap();
    assert_eq!(json!(model.predict(&position, Some(&loaded)).unwrap()[0].moves), moves);
    let model = model.with_engine("stockfish").unwrap();
    let adapted = model.adapt(&[workspace.path("clean.pgn")], "white1", &Adapting::default()).unwrap();
    assert_eq!(json!(model.predict(&position, Some(&adapted)).unwrap()[0].moves), moves);
}

#[test]
#[ignore = "needs Stockfish"]
fn eval_scores_alike_from_an_analysis_a_live_engine_and_its_cache() {
    let workspace = with_player();
    let perplexity = |options: &str| {
        number(&workspace.json(&format!("eval clean.pgn --device cpu --last 30 --as me {options}"))["perplexity"])
    };
    let live = perplexity("");
    assert!(live == perplexity("") && live == perplexity("--analysis values") && live != perplexity("--no-engine"));
}

#[test]
#[ignore = "needs Stockfish"]
fn a_missing_or_failing_engine_is_always_reported() {
    let workspace = with_player();
    for command in ["predict --fen startpos", "eval clean.pgn", "uci"] {
        workspace.assert_fails(&format!("{command} --as me --engine ./none"), "apt install stockfish");
        workspace.assert_fails(&format!("{command} --as me --engine ./none"), "`--no-engine` goes without");
        write_engine(&workspace, "exit");
        workspace.assert_fails(&format!("{command} --as me --engine ./engine --depth 3"), "the engine failed");
    }
    write_engine(&workspace, "[ $n = 1 ] || exit");
    let replies = uci(&workspace, "--as me --engine ./engine", "go\n");
    assert!(replies.starts_with("info string error: the engine failed") && !replies.contains("(none)"), "{replies}");
    workspace.assert_fails("eval clean.pgn --no-engine --engine stockfish", "drop one");
    workspace.assert_fails("predict --fen startpos --depth 3", "add `--engine stockfish`");
}

#[test]
#[ignore = "needs Stockfish"]
fn a_sweep_with_an_engine_sets_its_row_beside_the_same_model_without() {
    let results = Workspace::new().json("run tiny.toml --engine stockfish --depth 1 --set sweep.methods=[\"search\"]");
    for method in ["engine", "search"] {
        let gain = &row(&results, method, 32)["versus"]["prototype-prior-memory"]["perplexity"];
        assert!(number(&gain["estimate"]) != 0.0, "{gain}");
    }
}

#[test]
#[ignore = "needs Stockfish"]
fn a_bare_king_is_worth_resigning_and_the_start_against_a_master_is_not() {
    let score = |options, commands: &str| -> i32 {
        let replies = uci(&Workspace::new(), options, &format!("{commands}\ngo\n"));
        replies.split(" score cp ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap()
    };
    for options in ["", "--engine stockfish"] {
        for first_rank in ["QR2K3", "Q3K3", "R3K3"] {
            assert!(score(options, &format!("position fen 8/8/4k3/8/8/8/8/{first_rank} b - - 0 60")) <= -1000);
        }
        let outrated = "setoption name UCI_Elo value 900\nsetoption name UCI_Opponent value GM 2900 human A";
        assert!((-350..0).contains(&score(options, outrated)));
    }
}

#[test]
fn in_play_a_won_game_is_seldom_thrown_away_by_a_stalemate() {
    let chance = |options: &str| {
        let found =
            Workspace::new().json(&format!("predict --rating 900 --fen 7k/8/5K2/8/8/8/8/6Q1~w~-~-~0~60 {options}"));
        number(&found["moves"].as_array().unwrap().iter().find(|each| each["san"] == "Qg6").unwrap()["probability"])
    };
    assert!(chance("--drawn") < chance("") / 20.0);
}
