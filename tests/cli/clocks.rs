//! What the built-in model makes of the clock.

use std::fs::File;

use playlike::{Model, Position};
use serde_json::{Value, json};

use crate::formats::with_version;
use crate::workspace::{Workspace, in_repository, number};

const MOVES: &str = "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 c2c3 g8f6 d2d3 d7d6 b1d2 a7a6 c4b3 c5a7";

fn predict(workspace: &Workspace, options: &str) -> Value {
    workspace.json(&format!("predict --device cpu --fen startpos --moves {MOVES} {options}"))
}

#[test]
fn less_time_means_quicker_moves_and_worse_chances() {
    let workspace = Workspace::new();
    let [untimed, calm, hurried, rapid] = [
        "",
        "--time-control 180+0 --clock 160 --opponent-clock 160",
        "--time-control 180+0 --clock 8 --opponent-clock 160",
        "--time-control 900+10 --clock 850 --opponent-clock 850",
    ]
    .map(|options| predict(&workspace, options));
    let seconds = [&hurried, &calm, &rapid].map(|each| number(&each["think_seconds"]));
    assert!(untimed["think_seconds"].is_null() && seconds.is_sorted_by(|a, b| 1.5 * a < *b), "{seconds:?}");
    assert!(number(&hurried["wdl"]["loss"]) > number(&calm["wdl"]["loss"]) + 0.1, "{hurried}");
    let by_move = Vec::from_iter(calm["moves"].as_array().unwrap().iter().map(|each| number(&each["think_seconds"])));
    assert!(by_move[0] < by_move[by_move.len() / 2], "an odd move takes longer: {by_move:?}");
}

#[test]
fn the_engine_and_the_library_read_the_clocks_as_predict_does() {
    let workspace = Workspace::new();
    let expected = predict(&workspace, "--time-control 20+1 --clock 20 --opponent-clock 5");
    let position = Position::start().after(MOVES).unwrap();
    let timed = position.clone().timed("20+1", 20.0, 5.0).unwrap();
    assert_eq!(json!(Model::load("starter").unwrap().predict(&[timed], None).unwrap()[0].moves), expected["moves"]);
    assert!(position.timed("3+2", 20.0, 5.0).unwrap_err().to_string().contains("180+2"));

    let go = "go wtime 20000 btime 5000 winc 1000 binc 1000";
    workspace.write("input", &format!("setoption name Temperature value 0\nposition startpos moves {MOVES}\n{go}\n"));
    let replies = workspace.command("uci --device cpu").stdin(File::open(workspace.path("input")).unwrap()).output();
    let replies = String::from_utf8(replies.unwrap().stdout).unwrap();
    assert!(replies.contains(&format!("probability {}\n", expected["moves"][0]["probability"])), "{replies}");
}

#[test]
fn eval_scores_the_first_plies_and_time_trouble_when_asked() {
    let workspace = Workspace::new();
    workspace.copy(&in_repository("tests/data/awkward/clean.pgn"), "clean.pgn");
    let [usual, strict, all] = ["", "--min-clock 165", "--min-clock 0 --min-ply 0"]
        .map(|options| workspace.json(&format!("eval clean.pgn {options}")));
    assert!(
        usual["positions"] == 54 && usual["phases"]["first-plies"].is_null() && strict["positions"].as_u64() < Some(54)
    );
    assert!(all["positions"] == 84 && all["phases"]["first-plies"]["positions"] == 30, "{all}");
}

#[test]
fn the_correlation_with_think_time_is_the_sheet_s() {
    let workspace = with_version(2);
    let all = workspace.json("eval dataset --player simulated-player-01 --predictions sheet.csv");
    let sheet = String::from_utf8(workspace.read("sheet.csv")).unwrap();
    let logs = |line: &str| {
        let mut cells = line.split(',').skip(9).map(|cell| cell.parse::<f64>().ok().map(f64::ln_1p));
        Some([cells.next()??, cells.next()??])
    };
    let pairs = Vec::from_iter(sheet.lines().filter_map(logs));
    let means = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<f64>() / pairs.len() as f64);
    let moment = |a: usize, b: usize| pairs.iter().map(|pair| (pair[a] - means[a]) * (pair[b] - means[b])).sum::<f64>();
    let correlation = moment(0, 1) / (moment(0, 0) * moment(1, 1)).sqrt();
    assert!(
        all["think_time"]["moves"] == pairs.len()
            && (number(&all["think_time"]["correlation"]) - correlation).abs() < 1e-6
    );
}

#[test]
fn an_export_refuses_an_output_that_it_cannot_have() {
    let workspace = Workspace::new();
    for export in ["starter-v1 --format onnx", "starter --format safetensors"] {
        workspace.assert_fails(&format!("export {export} --wdl --out it"), "--wdl needs");
    }
}
