//! Work that is divided between jobs, and merged.

use std::process::{Output, Stdio};

use serde_json::Value;

use crate::workspace::Workspace;

/// Runs `line` as each task of a Slurm array at once, and gives each one's JSON.
pub fn as_array(workspace: &Workspace, line: &str, count: usize) -> Vec<Value> {
    let start = |id: usize| {
        let values = [("ID", id), ("COUNT", count), ("MIN", 1), ("MAX", count)];
        let variables = values.map(|(name, value)| (format!("SLURM_ARRAY_TASK_{name}"), value.to_string()));
        workspace
            .command(line)
            .arg("--json")
            .envs(variables)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let outputs = Vec::from_iter((1..=count).map(start)).into_iter().map(|task| task.wait_with_output().unwrap());
    let json = |done: Output| {
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
        serde_json::from_slice(&done.stdout).unwrap()
    };
    outputs.map(json).collect()
}

#[test]
fn an_array_prepares_what_one_job_would() {
    let workspace = Workspace::new();
    workspace.json("train population tiny.toml --set population.steps=0");
    workspace.take_games_of("runs/tiny");
    let prepare = "prepare population.pgn test.pgn --out";
    let whole = workspace.json(&format!("{prepare} whole"));
    let parts = as_array(&workspace, &format!("{prepare} merged"), 3);
    assert_eq!(parts.iter().map(|part| part["positions"].as_u64().unwrap()).sum::<u64>(), whole["positions"]);
    assert_eq!(workspace.json(&format!("{prepare} merged")), whole);
    assert!(workspace.read("merged/games/00000.parquet") == workspace.read("whole/games/00000.parquet"));
    workspace.expect(2, &format!("{prepare} other --shard 3/3"));
    workspace.json(&format!("{prepare} other --shard 0/2 --assume-rating 1500"));
    workspace.assert_fails(&format!("{prepare} other"), "was made from other games, rules or number of shards");
}

#[test]
fn an_array_sweeps_as_one_job_would() {
    let workspace = Workspace::new();
    workspace.json("run tiny.toml --out whole");
    for stage in ["population", "enrich", "matcher"] {
        workspace.json(&format!("train {stage} tiny.toml"));
    }
    let parts = as_array(&workspace, "sweep tiny.toml", 3);
    assert_eq!(Vec::from_iter(parts.iter().map(|part| part["players"].as_array().unwrap().len())), [1, 1, 0]);
    assert!(!workspace.path("runs/tiny/results.json").exists());
    assert!(workspace.expect(0, "sweep tiny.toml").1.contains("saved scores of 2 of 2 players"));
    workspace.assert_same_run("runs/tiny", "whole");

    let held = std::fs::File::open(workspace.path("runs/tiny/.lock.shard-0-of-3")).unwrap();
    held.lock().unwrap();
    workspace.assert_fails("sweep tiny.toml --shard 0/3", "another playlike is working in");
}

#[test]
fn an_array_divides_the_runs_of_a_grid() {
    let workspace = Workspace::new();
    let sweep = "sweep tiny.toml --set sweep.seeds=[1,2,3] --set sweep.methods=['population'] --out";
    workspace.json(&format!("{sweep} whole"));
    let parts = as_array(&workspace, &format!("{sweep} merged"), 2);
    assert_eq!(Vec::from_iter(parts.iter().map(|part| part["points"].as_array().unwrap().len())), [2, 1]);
    assert!(!workspace.expect(0, &format!("{sweep} merged")).1.contains("validation"));
    assert!(workspace.read("merged/grid.csv") == workspace.read("whole/grid.csv"));
}
