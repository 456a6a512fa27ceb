//! Regan's commands, with a real Stockfish 15.1, and with one that is made to fail.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::shards::as_array;
use crate::workspace::{Workspace, in_repository, number, reference, row};

const ANALYSE: &str = "regan analyse games.pgn --depth 2 --analysis";

fn with_games() -> Workspace {
    let workspace = Workspace::new();
    workspace.copy(&in_repository("tests/data/awkward/clean.pgn"), "games.pgn");
    workspace
}

fn with_the_match() -> Workspace {
    let workspace = Workspace::new();
    workspace.copy(&reference("games/anand-kramnik-2008.pgn"), "games.pgn");
    workspace
}

/// Stockfish, behind a shell that does `before_search` at each `go`, with `$n` counting them across restarts.
pub fn write_engine(workspace: &Workspace, before_search: &str) {
    workspace.write("searches", "0");
    let script = format!(
        "PATH=$PATH:/usr/games\nwhile read -r line; do\n\
         case $line in go*) n=$(($(cat searches) + 1)); echo $n > searches; {before_search};; esac\n\
         echo \"$line\"\ndone | stockfish\n"
    );
    write_script(workspace, &script);
}

fn write_script(workspace: &Workspace, script: &str) {
    // Through another process: a file that this one had open for writing could not be run by a parallel test's fork.
    workspace.write("engine.txt", &format!("#!/bin/sh\n{script}\n"));
    assert!(
        std::process::Command::new("cp")
            .args(["engine.txt", "engine"])
            .current_dir(workspace.path(""))
            .status()
            .unwrap()
            .success()
    );
    fs::set_permissions(workspace.path("engine"), fs::Permissions::from_mode(0o755)).unwrap();
}

/// Processes finish their positions in any order.
fn records(workspace: &Workspace, name: &str) -> Vec<String> {
    let mut lines = Vec::from_iter(String::from_utf8(workspace.read(name)).unwrap().lines().map(String::from));
    lines.sort();
    lines
}

#[test]
fn a_missing_engine_is_told_how_to_get_one() {
    let workspace = with_games();
    workspace.assert_fails(&format!("{ANALYSE} a.jsonl --engine ./none"), "apt install stockfish");
    workspace.assert_fails("run tiny.toml --analysis a.jsonl --engine ./none", "apt install stockfish");
    assert!(!workspace.path("a.jsonl").exists() && !workspace.path("runs/tiny/population").exists());
}

#[test]
#[ignore = "needs Stockfish"]
fn an_engine_that_crashes_or_hangs_loses_nothing() {
    let workspace = with_games();
    let unbroken = workspace.json(&format!("{ANALYSE} unbroken.jsonl"));
    let analyse = format!("{ANALYSE} a.jsonl --engine ./engine --threads 1 --timeout 2");
    write_engine(&workspace, "[ $n = 3 ] && exit; [ $n = 6 ] && continue");
    assert_eq!(workspace.json(&analyse)["kept"], unbroken["kept"]);
    assert_eq!(records(&workspace, "a.jsonl"), records(&workspace, "unbroken.jsonl"));

    fs::remove_file(workspace.path("a.jsonl")).unwrap();
    write_engine(&workspace, "[ $n = 3 -o $n = 4 ] && exit");
    let (_, log) = workspace.expect(1, &analyse);
    assert!(log.contains("the engine failed twice on `position "), "{log}");
    let torn = workspace.read("a.jsonl");
    fs::write(workspace.path("a.jsonl"), &torn[..torn.len() - 20]).unwrap();
    assert_eq!(workspace.json(&analyse)["searched"], 2);
    assert_eq!(records(&workspace, "a.jsonl"), records(&workspace, "unbroken.jsonl"));

    write_engine(&workspace, "[ $n = 3 -o $n = 4 ] && exit");
    workspace.assert_fails(
        "eval games.pgn --analysis b.jsonl --depth 1 --engine ./engine --threads 1",
        "the engine failed on",
    );
}

#[test]
#[ignore = "needs Stockfish"]
fn shards_merge_to_the_unsharded_analysis_in_every_mode() {
    let workspace = with_games();
    for mode in ["multi-pv", "single-pv", "retained-hash"] {
        let whole = workspace.json(&format!("{ANALYSE} {mode} --mode {mode} --threads 1"));
        let parts = as_array(&workspace, &format!("{ANALYSE} merged-{mode} --mode {mode}"), 2);
        assert_eq!(parts.iter().map(|part| number(&part["turns"])).sum::<f64>(), number(&whole["turns"]));
        let merged = workspace.json(&format!("{ANALYSE} merged-{mode}"));
        assert!(merged["searched"] == 0 && merged["excluded"] == whole["excluded"]);
        assert_eq!(records(&workspace, &format!("merged-{mode}")), records(&workspace, mode));
    }
    workspace.assert_fails(&format!("{ANALYSE} multi-pv --mode single-pv"), "holds an analysis by Stockfish");
    workspace.assert_fails("regan fit games.pgn --analysis single-pv", "is a Single-PV analysis");
    workspace.assert_fails("regan ipr games.pgn --analysis new --depth 1", "--by-rating --out calibration.json");
    assert!(!workspace.path("new").exists());
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA and Stockfish 15.1"]
fn the_match_of_2008_gives_the_known_figures_in_every_command() {
    let workspace = with_the_match();
    let regan = |command: &str| workspace.json(&format!("regan {command} games.pgn --analysis a.jsonl"));
    let counts = regan("analyse");
    assert!(counts["turns"] == 776 && counts["kept"] == 529);
    assert_eq!(counts["excluded"], json!({ "opening": 176, "forced": 5, "repetition": 8, "decided": 58 }));
    let fit = regan("fit");
    let found = [&fit["mm"]["actual"], &fit["ev"]["actual"], &fit["asd"]["actual"], &fit["s"], &fit["c"]];
    for (found, expected) in found.into_iter().zip([243.0 / 529.0, 246.0 / 529.0, 0.185181, 0.369184, 0.753653]) {
        assert!((number(found) - expected).abs() < 1e-6, "{found} against {expected}");
    }

    let (ipr, has_caution) = (regan("ipr"), |output: &Value| {
        output["caution"].as_str().unwrap().contains("do not show that anyone cheated")
    });
    assert!(number(&ipr["low"]) < number(&ipr["ipr"]) && number(&ipr["ipr"]) > 2000.0 && has_caution(&ipr));
    let player = ipr["players"][0]["player"].as_str().unwrap().replace(' ', "~");
    let [weak, strong] = [1200, 2800].map(|rating| regan(&format!("test --player {player} --rating {rating}")));
    assert!(number(&weak["asd"]["z"]) > 3.0 && number(&strong["asd"]["z"]).abs() < 3.0 && has_caution(&weak));

    let diagnosis = regan("diagnose --bias-games 1 --turn 5:29w");
    let page = String::from_utf8(workspace.read("diagnosis.html")).unwrap();
    assert!(diagnosis["diagnostics"].as_array().unwrap().len() == 16 && page.contains("Nxd4") && !page.contains("NaN"));

    // Both commands take the same turns, but for those that the filter does not score.
    let [network, own] =
        ["starter", "regan"].map(|model| workspace.json(&format!("eval games.pgn --model {model} --analysis a.jsonl")));
    assert!(own["positions"] == network["positions"] && own["regan"]["turns"] == 529);
    assert_eq!(network["regan"]["asd"]["actual"], own["regan"]["asd"]["actual"]);
    assert!(number(&network["regan"]["ipr"]) < number(&network["regan"]["actual_ipr"]));
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA and Stockfish 15.1"]
fn a_sweep_scores_regan_on_the_networks_positions_and_judges_them_all() {
    let workspace = with_the_match();
    workspace.json("train population tiny.toml --out simulated --set population.steps=0");
    workspace.take_games_of("simulated");
    workspace.write_config_for_files("tiny.toml");
    let sweep = "--set data.test=games.pgn --set sweep={budgets=[200],methods=['regan','population']}";
    let results = workspace.json(&format!("run tiny.toml {sweep}"));
    let [at_rating, fitted, network] = ["regan-rating", "regan", "population"].map(|method| row(&results, method, 200));
    for own in [at_rating, fitted] {
        assert!(own["positions"] == network["positions"] && own["regan"]["turns"] == network["regan"]["turns"]);
        assert!(number(&own["perplexity"]) < number(&network["perplexity"]) / 2.0, "{own}");
        assert!(number(&own["regan"]["ipr"]) > number(&network["regan"]["ipr"]), "{own}");
    }
    assert_ne!(at_rating["perplexity"], fitted["perplexity"]);
    assert!(String::from_utf8(workspace.read("runs/tiny/report.html")).unwrap().contains("scaled difference"));
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA and Stockfish"]
fn a_calibration_for_another_depth_rates_and_an_event_is_screened() {
    let workspace = Workspace::new();
    workspace.copy(&reference("games/population.pgn.zst"), "games.pgn.zst");
    workspace.json("prepare games.pgn.zst --speed blitz --out games");
    let games = "games --per-band 1500 --band-width 500 --analysis a.jsonl --depth 1";
    let made = workspace.json(&format!("regan fit {games} --by-rating --min-turns 400 --out c.json"));
    let errors = Vec::from_iter(made["bands"].as_array().unwrap().iter().map(|band| number(&band["ae"])));
    assert!(errors.len() >= 3 && errors[0] > errors[errors.len() - 1], "{errors:?}");
    let everyone = workspace.json(&format!("regan ipr {games} --calibration c.json"));
    let rated = |error: f64| number(&made["line"]["intercept"]) - number(&made["line"]["slope"]) * error;
    assert!((number(&everyone["ipr"]) - rated(number(&everyone["ae"]))).abs() < 1e-6, "{everyone}");
    assert!((rated(errors[0])..rated(errors[errors.len() - 1])).contains(&number(&everyone["ipr"])), "{everyone}");

    let screened = workspace.json(&format!("regan screen {games} --min-turns 20 --out ."));
    let indices = Vec::from_iter(screened["players"].as_array().unwrap().iter().map(|player| number(&player["roi"])));
    let moment = |power| indices.iter().map(|index| (index - 50.0).powi(power)).sum::<f64>() / indices.len() as f64;
    assert!(indices.is_sorted_by(|a, b| a >= b) && moment(1).abs() < 1.0 && (moment(2).sqrt() - 5.0).abs() < 1.0);
}

#[test]
#[ignore = "needs Stockfish"]
fn another_stockfish_gets_the_nearest_calibration_for_an_ipr_and_no_z_score() {
    let workspace = with_games();
    let options = "games.pgn --player white1 --analysis values";
    let exact = workspace.json(&format!("regan ipr {options}"));
    assert!(workspace.expect(0, &format!("regan ipr {options}")).0.starts_with("Too few games"));
    assert!(number(&exact["estimate"]["low"]) < number(&exact["estimate"]["high"]));

    let renamed = |name: &str, command: &str| {
        write_script(&workspace, &format!("PATH=$PATH:/usr/games\nstockfish | sed -u 's/^id name .*/id name {name}/'"));
        format!("regan {command} {options}{} --engine ./engine", name.replace(' ', ""))
    };
    let near = workspace.json(&renamed("Stockfish 16", "ipr"));
    assert!(near["ipr"] == exact["ipr"] && number(&near["high"]) > number(&exact["high"]) + 100.0, "{near}");
    assert!(near["notes"][1].as_str().unwrap().contains("that of Stockfish 15.1 is used"));
    workspace.assert_fails(&renamed("Stockfish 16", "test"), "Constants do not carry over");
    workspace.assert_fails(&renamed("Komodo 14", "ipr"), "Constants do not carry over");
    assert_ne!(workspace.json(&renamed("Stockfish 17.1", "ipr"))["ipr"], exact["ipr"]);
    workspace.json(&renamed("Stockfish 17.1", "test"));
}

#[test]
#[ignore = "needs Stockfish"]
fn the_last_turns_are_tested_at_the_latest_rating_among_games_of_one_day_too() {
    let workspace = with_games();
    let mut games = String::from_utf8(workspace.read("games.pgn")).unwrap();
    for number in 1..=3 {
        games = games
            .replace(&format!("white{number}"), "ann")
            .replace(&format!("2023.01.0{number}"), "2023.01.09")
            .replacen("\"1250\"", &format!("\"1{number}00\""), 1);
    }
    workspace.write("games.pgn", &games);
    for last in ["", "--last 100"] {
        assert_eq!(workspace.json(&format!("regan test games.pgn --analysis a.jsonl {last}"))["rating"], 1300);
    }
}
