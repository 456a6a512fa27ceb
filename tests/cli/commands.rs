//! `prepare`, `adapt`, `eval` and `predict`.

use std::fs::File;

use serde_json::{Value, json};

use crate::workspace::{Workspace, in_repository, number};

#[test]
fn prepare_counts_what_it_skips_and_reads_stdin() {
    let workspace = Workspace::new();
    let games = File::open(in_repository("tests/data/awkward/illegal-move.pgn")).unwrap();
    let output = workspace.command("prepare - --out dataset --json").stdin(games).output().unwrap();
    let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
    let counts = ["games_read", "games_kept", "positions", "skipped"].map(|key| summary[key].clone());
    assert_eq!(counts, [json!(3), json!(2), json!(36), json!({ "illegal-move": 1 })]);

    workspace.copy(&in_repository("tests/data/awkward/clean.pgn"), "clean.pgn");
    workspace.assert_fails("prepare clean.pgn --out .", "already holds files");
    workspace.assert_fails("prepare clean.pgn --out dataset", "`--append`");
    let larger = workspace.json("prepare clean.pgn --out dataset --append");
    assert!(larger["games_added"] == 1 && larger["games_kept"] == 3 && larger["skipped"]["duplicate"] == 2);
    workspace.assert_fails("prepare clean.pgn --out rapid --speed rapid,classical", "`--speed` chooses");
    assert!(!workspace.path("rapid").exists());
    workspace.expect(2, "prepare clean.pgn --out other --filter strict");
}

#[test]
fn adapt_and_eval_give_the_sweeps_figures() {
    let workspace = Workspace::new();
    let results = workspace.json("run tiny.toml --device cpu --set seed=0");
    workspace.take_games_of("runs/tiny");
    let in_sweep = |method: &str| {
        let rows = results["players"][0]["rows"].as_array().unwrap();
        number(&rows.iter().find(|row| row["method"] == method && row["budget"] == 64).unwrap()["perplexity"])
    };
    let common = "test.pgn --player SIMULATED-player-01 --device cpu";
    let eval = |options: &str| number(&workspace.json(&format!("eval {common} --last 64 {options}"))["perplexity"]);
    assert!((eval("--model runs/tiny/population") - in_sweep("population")).abs() < 1e-6);

    for (method, options, blended) in [
        ("strength", "--init strength --no-prior --no-memory", 0),
        ("prototype", "--no-prior --no-memory", 2),
        ("prototype-prior", "--no-memory", 2),
        ("prototype-memory", "--no-prior", 2),
        ("prototype-prior-memory", "", 2),
    ] {
        let player = workspace
            .json(&format!("adapt {common} --model runs/tiny --positions 64 --hold-out 64 {options} --out me"));
        assert!(player["positions"] == 64 && player["prototypes"].as_array().unwrap().len() == blended);
        assert!((eval("--model runs/tiny --as me") - in_sweep(method)).abs() < 1e-6, "{method}");
    }

    let (_, log) = workspace.expect(0, &format!("eval {common} --model runs/tiny --as me --predictions lines.csv"));
    assert!(log.contains("games that the player file was fitted to"), "{log}");
    let positions = number(&workspace.json(&format!("eval {common} --model runs/tiny"))["positions"]);
    assert_eq!(String::from_utf8(workspace.read("lines.csv")).unwrap().lines().count(), 1 + positions as usize);

    for input in ["me", "runs/tiny/enrich/model.safetensors"] {
        workspace
            .assert_fails(&format!("eval {common} --model runs/tiny --as me --predictions {input}"), "another file");
    }
    workspace.assert_fails(&format!("eval {common} --model runs/tiny/population --as me"), "fitted to another model");
    workspace.assert_fails(&format!("adapt {common} --model runs/tiny/enrich --init prototype"), "--init strength");
    workspace.assert_fails(&format!("adapt {common} --model runs/tiny --hold-out 9999"), "bring more games");
    workspace.assert_fails("adapt test.pgn --player simulated-playr-01 --model runs/tiny", "[\"simulated-player-01\"");
}

#[test]
fn a_list_of_players_gives_the_files_that_each_would_get_alone() {
    let workspace = Workspace::new();
    workspace.copy(&in_repository("tests/data/maia2/model.pt"), "maia2.pt");
    workspace.copy(&in_repository("tests/data/awkward/clean.pgn"), "clean.pgn");
    workspace.json("prepare clean.pgn --out dataset");
    workspace.write("names.txt", "\u{feff}White1\r\n\r\nblack3 \r\nwhite1\r\n");
    let many = workspace
        .json("adapt dataset --players names.txt --out players --model maia2.pt --device cpu --set adapt.steps=2");
    assert_eq!(many["players"].as_array().unwrap().len(), 2);
    workspace.json("adapt clean.pgn --player black3 --model maia2.pt --device cpu --set adapt.steps=2");
    assert_eq!(workspace.read("players/black3.safetensors"), workspace.read("black3.safetensors"));

    workspace.assert_fails(
        "adapt clean.pgn --player black3 --model maia2.pt --out ./clean.pgn --force",
        "write to another file",
    );
    workspace.assert_fails(
        "adapt clean.pgn --player black3 --model maia2.pt --out maia2.pt --force",
        "write to another file",
    );
    workspace.assert_fails("eval clean.pgn --model maia2.pt --predictions clean.pgn", "write to another file");
    assert_eq!(workspace.json("eval dataset --model maia2.pt")["positions"], 54);
    assert_eq!(workspace.json("eval dataset --model maia2.pt --last 20")["positions"], 20);
}

#[test]
fn predict_gives_what_the_maia2_package_does() {
    let workspace = Workspace::new();
    workspace.copy(&in_repository("tests/data/maia2/model.pt"), "maia2.pt");
    let rows: Vec<Value> = serde_json::from_str(include_str!("../data/maia2/expected.json")).unwrap();
    let row = rows.iter().find(|row| row["fen"].as_str().unwrap().contains(" b ")).unwrap();
    let (fen, own, other) = (row["fen"].as_str().unwrap().replace(' ', "~"), &row["elo_self"], &row["elo_oppo"]);
    let ours = workspace
        .json(&format!("predict --model maia2.pt --device cpu --fen {fen} --rating {own} --opponent-rating {other}"));
    assert!((number(&ours["white_score"]) - number(&row["white_score"])).abs() < 2e-5);
    let (moves, expected) = (ours["moves"].as_array().unwrap(), row["move_probs"].as_object().unwrap());
    assert_eq!(moves.len(), expected.len());
    for (ours, (uci, probability)) in moves.iter().zip(expected) {
        assert!(ours["uci"] == *uci && (number(&ours["probability"]) - number(probability)).abs() < 2e-5, "{ours}");
    }

    let from_start = "predict --model maia2.pt --top 99 --fen startpos --moves";
    assert!(workspace.expect(0, &format!("{from_start} f2f3 e7e5 g2g4")).0.contains("Qh4#"));
    workspace.assert_fails(&format!("{from_start} f2f3 e7e5 g2g4 d8h4"), "the game is over");
    workspace.assert_fails(&format!("{from_start} e2e4 e2e4"), "move 2");
    workspace.expect(2, "predict --model maia2.pt --fen 8/8/8");
    workspace.assert_fails("predict --fen startpos --model startr", "give `starter`");
}

#[test]
fn bench_times_every_step_and_saves_what_it_worked_on() {
    let workspace = Workspace::new();
    workspace.copy(&in_repository("tests/data/awkward/clean.pgn"), "clean.pgn");
    let tiny = "--set model.tower={channels=8,blocks=1} --set model.transformer={width=16,heads=1,head_width=8}";
    let options = format!("--device cpu --seconds 0 --games clean.pgn --set population.batch_size=8 {tiny}");
    let report = workspace.json(&format!("bench {options} --save-inputs saved"));
    let steps = report["steps"].as_array().unwrap();
    let names = ["prepare", "batches", "train_small", "train_paper", "predict_batch", "predict_one", "adapt", "gemm"];
    assert_eq!(Vec::from_iter(steps.iter().map(|step| &step["step"])), names);
    assert!(steps.iter().all(|step| number(&step["rate"]) > 0.0), "{report}");
    assert!(steps[0]["games"] == 3 && steps[0]["positions"] == 54);
    let saved = String::from_utf8(workspace.read("saved/positions.csv")).unwrap();
    assert_eq!(steps[6]["positions"], saved.lines().count() - 1);

    workspace.expect(2, "bench trian_small");
    workspace.expect(2, "bench --seconds nan");
}
