//! Maia-3 in each command, with small random networks in the released layouts.

use std::io::Write;
use std::process::Stdio;

use crate::workspace::{Workspace, in_repository, number, row};

const GAMES: &str = "games.pgn --player white1";

fn with_networks() -> Workspace {
    let workspace = Workspace::new();
    for (layout, name) in [("a", "plain.pt"), ("b", "other.pt"), ("c", "ponder.pt")] {
        workspace.copy(&in_repository(&format!("tests/data/maia3/{layout}/model.pt")), name);
    }
    workspace.copy(&in_repository("tests/data/awkward/clean.pgn"), "games.pgn");
    workspace
}

fn engine_says(workspace: &Workspace, options: &str, commands: &str) -> String {
    let mut engine = workspace.command(&format!("uci {options}"));
    let mut engine = engine.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    engine.stdin.take().unwrap().write_all(commands.as_bytes()).unwrap();
    String::from_utf8(engine.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
fn it_predicts_plays_and_is_adapted_with_no_training() {
    let workspace = with_networks();
    let wdl = &workspace.json("predict --fen startpos --model plain.pt")["wdl"];
    let [win, draw, loss] = ["win", "draw", "loss"].map(|result| number(&wdl[result]));
    assert!(draw > 0.0 && (win + draw + loss - 1.0).abs() < 1e-9, "{wdl}");
    let said = engine_says(&workspace, "--model plain.pt", "setoption name UCI_ShowWDL value true\ngo\n");
    let shown =
        said.split_whitespace().skip_while(|&word| word != "wdl").skip(1).map(|word| word.parse::<f64>().unwrap());
    assert_eq!(
        [win, draw, loss].iter().zip(shown).filter(|(chance, shown)| (1000.0 * *chance - shown).abs() <= 1.0).count(),
        3
    );

    workspace.json(&format!("adapt {GAMES} --model plain.pt --no-memory --out me.safetensors"));
    let perplexity = |player| number(&workspace.json(&format!("eval {GAMES} --model plain.pt {player}"))["perplexity"]);
    assert!(perplexity("--as me.safetensors") < perplexity(""));
    workspace.assert_fails("predict --fen startpos --model other.pt --as me.safetensors", "another model (plain.pt");
    workspace.assert_fails("predict --fen startpos --model maia3-23m", "`playlike fetch maia3 23m`");
    workspace
        .assert_fails("export plain.pt --format onnx --out plain.onnx", "cannot be trained on, converted or exported");
}

#[test]
fn the_variant_with_clocks_asks_for_them_and_reads_them() {
    let workspace = with_networks();
    let predict = "predict --fen startpos --moves e4 e5 --model ponder.pt";
    workspace.assert_fails(predict, "--time-control");
    workspace.assert_fails(&format!("{predict} --time-control 180+2"), "--clock");
    let with = |clock| workspace.json(&format!("{predict} --time-control 180+2 --clock {clock}"))["moves"][0].clone();
    assert_ne!(with(170), with(5));

    let commands = "setoption name Temperature value 0\nposition startpos moves e2e4 e7e5\ngo btime 90000 wtime 5000\n";
    let said = engine_says(&workspace, "--model ponder.pt --time-control 180+2", commands);
    assert!(said.contains(&format!("probability {:.6}", with(5)["probability"].to_string())), "{said}");
}

#[test]
fn it_is_a_sweep_s_baseline_and_the_backbone_of_a_whole_run() {
    let workspace = with_networks();
    let settings = "--set model.tower.kind=maia3 --set model.tokens=squares --set model.maia3.weights=plain.pt \
                    --set model.maia3.channels=8 --set sweep.maia3=plain.pt";
    let results = workspace.json(&format!("run tiny.toml --out run {settings}"));
    assert!(row(&results, "prototype", 32)["versus"]["maia3"].is_object());
    let [own, base] = ["population", "maia3"].map(|method| number(&row(&results, method, 32)["perplexity"]));
    assert!(own < base, "{own} against {base}");
    assert!(workspace.json("predict --fen startpos --model run")["wdl"].is_object());

    workspace.assert_fails("run tiny.toml --dry-run --set sweep.maia3=starter", "is no Maia-3");
    workspace.take_games_of("run");
    let player = results["players"][0]["name"].as_str().unwrap();
    assert_eq!(
        workspace.json(&format!("profile test.pgn --player {player} --positions 50 --model plain.pt"))["positions"],
        50
    );

    std::fs::rename(workspace.path("other.pt"), workspace.path("plain.pt")).unwrap();
    workspace.assert_fails("predict --fen startpos --model run", "trained on other `maia3` weights");
}

#[test]
fn a_model_on_the_variant_with_clocks_takes_the_option_for_a_position_without_one() {
    let workspace = with_networks();
    workspace.write(
        "clocks.toml",
        "data.population = 'games.pgn'
         population = { steps = 1, batch_size = 4 }
         [model]
         tower.kind = 'maia3'
         maia3 = { weights = 'ponder.pt', channels = 8, time_control = '180+2' }
         transformer = { width = 16, blocks = 1, heads = 1 }",
    );
    workspace.json("train population clocks.toml --out run");
    workspace.write("bare.pgn", "[White \"a\"]\n[Black \"b\"]\n\n1. e4 e5 2. Nf3 Nc6 1-0\n");
    let eval = "eval bare.pgn --min-ply 0 --assume-rating 1500 --model run";
    workspace.assert_fails(eval, "--clock");
    let with = |clock| workspace.json(&format!("{eval} --clock {clock}"))["perplexity"].clone();
    assert_ne!(with(170), with(5));
}
