//! `predict`, `uci`, `eval` and the library, which must agree.

use std::fs::File;

use playlike::{Adapting, Model, Position};
use serde_json::{Value, json};

use crate::workspace::{Workspace, in_repository, number};

const SICILIAN: &str = "e2e4 c7c5 g1f3";

fn with_player() -> Workspace {
    let workspace = Workspace::new();
    workspace.copy(&in_repository("tests/data/awkward/clean.pgn"), "clean.pgn");
    workspace.json("adapt clean.pgn --player white1 --out me --device cpu");
    workspace
}

#[test]
fn predict_uci_and_the_library_give_the_same_probabilities() {
    let workspace = with_player();
    let predicted = workspace.json(&format!("predict --device cpu --as me --fen startpos --moves {SICILIAN}"));
    assert_ne!(predicted["moves"], predicted["population"]["moves"]);

    workspace.write("input", &format!("setoption name MultiPV value 500\nsetoption name Temperature value 0\nposition startpos moves {SICILIAN}\ngo\n"));
    let mut engine = workspace.command("--as=me --uci --model=starter --device=cpu");
    let replies = engine.stdin(File::open(workspace.path("input")).unwrap()).output().unwrap().stdout;
    let replies = String::from_utf8(replies).unwrap();
    let shown = replies.lines().filter_map(|line| line.split_once(" pv ")?.1.split_once(" string probability "));
    let shown = Vec::from_iter(shown.map(|(uci, probability)| (uci, probability.parse::<f64>().unwrap())));
    let moves = predicted["moves"].as_array().unwrap().iter();
    assert_eq!(shown, Vec::from_iter(moves.map(|it| (it["uci"].as_str().unwrap(), number(&it["probability"])))));
    assert!(replies.lines().last().unwrap().starts_with("bestmove "));

    let (model, position) = (Model::load("starter").unwrap(), [Position::start().after(SICILIAN).unwrap()]);
    let adapted = model.adapt(&[workspace.path("clean.pgn")], "WHITE1", &Adapting::default()).unwrap();
    for player in [&adapted, &model.load_player(workspace.path("me")).unwrap()] {
        assert_eq!(json!(model.predict(&position, Some(player)).unwrap()[0].moves), predicted["moves"]);
    }
    let anyone = [position[0].clone().rated(adapted.rating(), adapted.rating())];
    let rated = format!("predict --device cpu --rating {} --fen startpos --moves {SICILIAN}", adapted.rating());
    assert_eq!(json!(model.predict(&anyone, None).unwrap()[0].moves), workspace.json(&rated)["moves"]);

    let other = Model::load(in_repository("tests/data/maia2/model.pt")).unwrap();
    assert!(other.predict(&position, Some(&adapted)).unwrap_err().to_string().contains("another model"));
    std::thread::scope(|scope| assert!(scope.spawn(|| model.predict(&[], None)).join().unwrap().unwrap().is_empty()));
}

#[test]
fn predict_agrees_with_eval_on_a_games_move() {
    let workspace = with_player();
    let moves = "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. O-O Be7 6. Re1 1-0";
    workspace.write(
        "one.pgn",
        &format!("[White \"a\"]\n[Black \"b\"]\n[WhiteElo \"1700\"]\n[BlackElo \"1400\"]\n\n{moves}"),
    );
    let perplexity = number(&workspace.json("eval one.pgn --player a --as me --device cpu")["perplexity"]);
    let predicted = workspace.json(
        "predict --as me --device cpu --rating 1700 --opponent-rating 1400 --site other --fen startpos \
         --moves e2e4 e7e5 g1f3 b8c6 f1b5 a7a6 b5a4 g8f6 e1g1 f8e7",
    );
    let played = predicted["moves"].as_array().unwrap().iter().find(|each| each["san"] == "Re1").unwrap();
    assert!((number(&played["probability"]) * perplexity - 1.0).abs() < 1e-9);
}

#[test]
fn predict_draws_the_board_from_the_movers_side_with_the_player_beside_the_population() {
    let (text, _) = with_player().expect(0, "predict --device cpu --as me --rating 1650 --fen startpos --moves e2e4");
    let lines = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")));
    assert_eq!(lines[0].to_lowercase(), "1 r n b k q b n r white1 rated 1650");
    assert!(lines[1].starts_with("2 P P P · P P P P e5 ") && lines[1].matches("% █").count() == 2, "{text}");
    assert!(lines[8].starts_with("h g f e d c b a") && text.contains("Black to move"));
}

#[test]
fn a_file_of_positions_gives_what_each_does_alone() {
    let workspace = Workspace::new();
    let (ending, mate) = ("8/8/4k3/8/8/4K3/4P3/8 w - -", "startpos moves f2f3 e7e5 g2g4 d8h4");
    let queens = "qqqqkqqq/qqqqqqqq/pppppppp/8/8/PPPPPPPP/QQQQQQQQ/QQQQKQQQ w - - 0 1";
    let brawl = "k7/pp6/qqqqqqqq/QQQQQQQQ/qqqqqqqq/QQQQQQQQ/PP6/K7 w - - 0 1";
    let lines = [
        "\u{feff}# mine",
        &format!("\"{ending} 0 1\""),
        "",
        &format!("{ending} bm Kd4; id \"a\";"),
        mate,
        queens,
        brawl,
    ];
    workspace.write("fens.txt", &lines.join("\r\n"));
    let all = &workspace.json("predict --device cpu --fens fens.txt")["positions"];
    let alone = workspace.json(&format!("predict --device cpu --fen {}", ending.replace(' ', "~")));
    let best = |answer: &Value| number(&answer["moves"][0]["probability"]);
    assert!(all[0] == all[1] && all[0]["fen"] == alone["fen"] && (best(&all[0]) - best(&alone)).abs() < 1e-5);
    assert!(all[2]["moves"] == json!([]) && all[2]["white_score"] == 0.0 && best(&all[3]) * best(&all[4]) > 0.0);

    workspace.write("wrong.txt", &format!("{ending}\r\n\r\n{ending} moves e2e5"));
    workspace.assert_fails("predict --fens wrong.txt", "wrong.txt:3: move 1");
    workspace.assert_fails("uci --as nobody", "nobody");
}
