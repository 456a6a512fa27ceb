//! Stopping early, going on, reusing another run, and dry runs.

use serde_json::{Value, json};

use crate::workspace::{Workspace, number, row};

const BRIEFLY: &str = "tiny.toml --device cpu --set sweep.budgets=[32] --set sweep.methods=['prototype']";
const POPULATION: &str = "train population tiny.toml --device cpu --set population.schedule=constant";

fn validations(workspace: &Workspace, run: &str) -> Vec<f64> {
    let lines = workspace.metrics(run).into_iter();
    lines.filter(|line| line["split"] == "validation").map(|line| number(&line["loss"])).collect()
}

#[test]
fn patience_ends_a_stage_so_many_validations_after_its_best_and_more_of_it_goes_on() {
    let workspace = Workspace::new();
    let overfitting = format!(
        "{POPULATION} --set population.steps=500 --set population.learning_rate=0.1 --set population.validation.every=2"
    );
    for patience in [1, 3] {
        let report = workspace.json(&format!("{overfitting} --set population.validation.patience={patience}"));
        let losses = validations(&workspace, "runs/tiny");
        let best = (0..losses.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b])).unwrap();
        assert_eq!((losses.len() - 1 - best, number(&report["loss"])), (patience, losses[best]));
        assert_eq!(report["steps"], 2 * losses.len());
    }
    workspace.json(&format!("{overfitting} --set population.validation.patience=3 --out unbroken"));
    assert_eq!(workspace.metrics("runs/tiny"), workspace.metrics("unbroken"));
}

#[test]
fn more_steps_on_a_constant_schedule_give_what_an_unbroken_stage_does() {
    let workspace = Workspace::new();
    workspace.json(POPULATION);
    let before = workspace.read("runs/tiny/population/model.safetensors");
    let (_, log) = workspace.expect(0, &format!("{POPULATION} --set population.steps=12"));
    assert!(log.contains("going on after step 6, to 12 in place of 6") && !log.contains("step 3/"), "{log}");
    workspace.json(&format!("{POPULATION} --set population.steps=12 --out unbroken"));
    let weights = |run: &str| workspace.read(&format!("{run}/model.safetensors"));
    assert!(
        weights("runs/tiny/population") == weights("unbroken/population")
            && weights("runs/tiny/population.1") == before
    );
    assert_eq!(workspace.metrics("runs/tiny"), workspace.metrics("unbroken"));
    workspace.assert_fails(&format!("{POPULATION} --set population.steps=9"), "has done 12 steps already");

    let log = String::from_utf8(workspace.read("runs/tiny/metrics.jsonl")).unwrap();
    let lines = Vec::from_iter(log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert!(lines.iter().all(|line| number(&line["examples"]) == 32.0 * number(&line["step"])));
    assert!(["seconds", "time"].iter().all(|key| lines.is_sorted_by_key(|line| number(&line[key]))));
    assert!(number(&lines[0]["time"]) > 1.7e9);
}

#[test]
fn a_longer_stage_states_its_new_schedule_and_sets_aside_what_was_built_on_it() {
    let workspace = Workspace::new();
    workspace.json(&format!("run {BRIEFLY}"));
    let matcher = workspace.read("runs/tiny/matcher/model.safetensors");
    let longer = format!("{BRIEFLY} --set enrich.steps=8 --set enrich.validation.keep=best");
    workspace.assert_fails(&format!("sweep {longer}"), "`enrich.steps` was 4, and is now 8");
    let (_, log) = workspace.expect(0, &format!("run {longer}"));
    assert!(log.contains("learning rate from 0.00e0 to 1.50e-4") && !log.contains("population step"), "{log}");
    assert!(workspace.read("runs/tiny/matcher.1/model.safetensors") == matcher);
    assert!(
        workspace.read("runs/tiny/matcher/model.safetensors") != matcher
            && workspace.path("runs/tiny/results.1.json").exists()
    );
}

#[cfg(unix)]
#[test]
fn a_stopped_stage_can_be_accepted_and_then_counts_as_done() {
    let workspace = Workspace::new();
    let endless = format!("run {BRIEFLY} --set population.steps=1000000");
    workspace.assert_fails(&format!("{endless} --accept"), "nothing to accept");
    let mut child = workspace.start_until(workspace.command(&endless), "runs/tiny", "population", 2);
    crate::workspace::signal(child.id(), "INT");
    assert_eq!(child.wait().unwrap().code(), Some(130));
    let done = workspace.metrics("runs/tiny").last().unwrap()["step"].clone();
    let plan = workspace.json(&format!("{endless} --dry-run"));
    assert_eq!(plan["stages"][0]["estimate"]["steps_done"], done);

    let accepted = workspace.json(&format!("{endless} --accept"));
    assert_eq!(workspace.json(&endless), accepted);
    assert_eq!(workspace.json("train population tiny.toml --set population.steps=1000000")["steps"], done);
}

#[test]
fn from_reuses_what_a_change_does_not_touch_and_gives_what_a_fresh_run_does() {
    let workspace = Workspace::new();
    workspace.json(&format!("run {BRIEFLY} --out first"));
    let changed = format!("run {BRIEFLY} --set enrich.learning_rate=0.01");
    workspace.assert_fails(&format!("{changed} --out first"), "`--from first`");
    workspace.assert_fails(&format!("{changed} --out first --from first"), "own folder");
    workspace.assert_fails(&format!("{changed} --from ."), "is not a run");

    let (_, log) = workspace.expect(0, &format!("{changed} --out second --from first"));
    assert!(log.contains("enrich step") && !log.contains("population step"), "{log}");
    assert!(!log.contains("simulating") && !log.contains("population: 60 games"), "{log}");
    workspace.json(&format!("{changed} --out fresh"));
    workspace.assert_same_run("second", "fresh");

    let compared = workspace.json("compare first second");
    assert_eq!(compared["settings"], json!([{ "key": "enrich.learning_rate", "values": [3e-4, 0.01] }]));
    let page = String::from_utf8(workspace.read(compared["report"].as_str().unwrap())).unwrap();
    assert_eq!(page.matches("Validation cross-entropy").count(), 3, "one for each stage");

    std::fs::remove_dir_all(workspace.path("first")).unwrap();
    let (_, log) = workspace.expect(0, &format!("{changed} --out second --set population.steps=9"));
    assert!(log.contains("resuming after step 6") && !log.contains("simulating"), "{log}");
}

#[test]
fn no_stage_is_lost_to_a_lender_or_left_stale_behind_one_that_was_trained_again() {
    let workspace = Workspace::new();
    workspace.json(&format!("run {BRIEFLY} --out first --set license=MIT --set sweep.keep_players=true"));
    let other = format!("run {BRIEFLY} --out second --from first");
    let mut child = workspace.start_until(
        workspace.command(&format!(
            "{other} --set enrich.steps=1000000 --set enrich.learning_rate=0.001 --set checkpoint_steps=1"
        )),
        "second",
        "enrich",
        3,
    );
    child.kill().and_then(|()| child.wait()).unwrap();
    workspace.assert_fails(&other, "`enrich.learning_rate` was 0.001");
    assert!(!String::from_utf8(workspace.read("second/population/config.json")).unwrap().contains("MIT"));

    std::fs::remove_dir_all(workspace.path("first/population")).unwrap();
    workspace.json("train population tiny.toml --out first --set population.learning_rate=0.005");
    let moved = ["enrich", "matcher", "players"].map(|name| workspace.path(&format!("first/{name}.1")));
    assert!(moved.iter().all(|folder| folder.exists()) && !workspace.path("first/results.json").exists());
    let longer = "train population tiny.toml --out first --set population.learning_rate=0.005 --set population.steps=8";
    assert_eq!(workspace.json(&format!("{longer} --accept"))["steps"], 8, "nothing was stopped");
}

#[test]
fn a_grid_lengthens_a_shared_stage_once() {
    let (workspace, grid) = (Workspace::new(), format!("run {BRIEFLY} --set sweep.grid.adapt.top_k=[1,2]"));
    workspace.json(&grid);
    let (_, log) = workspace.expect(0, &format!("{grid} --set enrich.steps=6"));
    assert_eq!(["enrich: resuming", "matcher step"].map(|line| log.matches(line).count()), [1, 1], "{log}");
}

#[test]
fn a_dry_run_refuses_what_the_run_does_in_the_same_words_and_writes_nothing() {
    let workspace = Workspace::new();
    workspace.json(&format!("run {BRIEFLY} --out done"));
    let files = workspace.names_in("done/data");
    let faults = [
        ("--set test.names=['simulated-playr-01']", "\"simulated-player-01\""),
        ("--set sweep.budgets=[100000]", "add a lower budget"),
        ("--set prototypes.min_positions=100000", "nobody has this many"),
        ("--out done --set matcher.dropout=0.3", "`matcher.dropout` was 0.1, and is now 0.3"),
        ("--out done --set enrich.steps=2", "has done 4 steps already"),
        ("--set sweep.grid.population.distil=[0.0,0.5] --out taught", "fetch maia1"),
        ("--set sweep.grid.test.positions=[64,100000] --set sweep.methods=['population']", "add a lower budget"),
    ];
    for (fault, message) in faults {
        workspace.assert_fails(&format!("run {BRIEFLY} {fault} --dry-run"), message);
    }
    assert!(!workspace.path("runs").exists() && workspace.names_in("done/data") == files);
    faults.iter().for_each(|(fault, message)| workspace.assert_fails(&format!("run {BRIEFLY} {fault}"), message));
}

#[test]
fn a_dry_run_tries_each_stage_and_has_the_sizes_of_the_starting_model() {
    let workspace = Workspace::new();
    let settings = "--set population.init_from=starter --set episodes.enabled=true --set matcher.epochs=2";
    let plan = workspace.json(&format!("run {BRIEFLY} {settings} --dry-run"));
    let starter: Value = serde_json::from_str(include_str!("../../checkpoints/starter/config.json")).unwrap();
    assert_eq!(plan["config"]["model"]["transformer"], starter["architecture"]["transformer"]);
    let stages = plan["stages"].as_array().unwrap();
    assert!(stages.len() == 4 && stages[0]["estimate"]["steps"] == 6, "{plan}");
    assert!(
        stages
            .iter()
            .map(|stage| &stage["estimate"])
            .all(|its| number(&its["seconds"]) > 0.0 && number(&its["memory_bytes"]) > 1e6)
    );
}

#[test]
fn a_sweep_keeps_players_who_score_as_their_row_does() {
    let workspace = Workspace::new();
    let results = workspace
        .json(&format!("run {BRIEFLY} --set sweep.keep_players=true --set sweep.methods=['prototype-prior-memory']"));
    workspace.take_games_of("runs/tiny");
    let (name, own) = ("simulated-player-01", &results["players"][0]);
    let file = format!("runs/tiny/players/32/{name}.safetensors");
    let scored = workspace.json(&format!("eval test.pgn --player {name} --last 64 --model runs/tiny --as {file}"));
    assert!(
        (number(&scored["perplexity"]) - number(&row(own, "prototype-prior-memory", 32)["perplexity"])).abs() < 1e-4
    );
    assert_eq!(workspace.names_in("runs/tiny/players/32").len(), 2);
}

#[test]
fn rating_bins_smoothing_and_a_licence_go_from_the_config_into_the_model_and_its_exports() {
    let workspace = Workspace::new();
    let settings = "--set model.rating_bins=[1500] --set population.loss.label_smoothing=0.5 --set license=MIT";
    workspace.json(&format!("run {BRIEFLY} {settings}"));
    let at = |rating: u16| workspace.json(&format!("predict --model runs/tiny --fen startpos --rating {rating}"));
    assert!(at(900) == at(1499) && at(1499) != at(1500) && at(1500) == at(2800));
    let lines = workspace.metrics("runs/tiny");
    let is_plain = |line: &Value| {
        (number(&line["loss"]) - ["policy", "side_info", "value"].map(|term| number(&line[term])).iter().sum::<f64>())
            .abs()
            < 1e-4
    };
    assert!(
        lines
            .iter()
            .filter(|line| line["stage"] == "population")
            .all(|line| is_plain(line) == (line["split"] == "validation"))
    );
    workspace.assert_fails("run tiny.toml --set model.rating_bins=[1800,1400]", "rising ratings");

    for (model, license) in [("runs/tiny", "MIT"), ("starter", "GPL-3.0-or-later")] {
        for (format, label) in [("onnx", "model_license\u{12}"), ("safetensors", "license")] {
            workspace.json(&format!("export {model} --format {format} --out it --force"));
            let text = String::from_utf8_lossy(&workspace.read("it")).into_owned();
            assert!(
                text.split(label).skip(1).any(|after| after[..30.min(after.len())].contains(license)),
                "{model} {format}"
            );
        }
    }
}
