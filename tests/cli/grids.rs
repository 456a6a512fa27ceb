//! Grids of runs, `compare`, and the reports.

use crate::workspace::{Workspace, in_repository, number, row};

const BRIEFLY: &str = "tiny.toml --device cpu --set sweep.budgets=[32] --set sweep.methods=['population','prototype']";

#[test]
fn a_grid_gives_what_its_runs_would_alone_and_compare_pairs_them() {
    let workspace = Workspace::new();
    let grid = "--set sweep.grid.adapt.top_k=[1,3] --set sweep.seeds=[1,2] --out grid --json";
    let (stdout, log) = workspace.expect(0, &format!("sweep {BRIEFLY} {grid}"));
    assert_eq!(log.matches("population step 6/6").count(), 2, "once for each seed: {log}");
    let results: serde_json::Value = serde_json::from_str(&stdout).unwrap();
    let folders = Vec::from_iter(results["points"].as_array().unwrap().iter().map(|point| &point["folder"]));
    let folders = Vec::from_iter(folders.iter().map(|folder| format!("grid/{}", folder.as_str().unwrap())));
    assert!(folders.len() == 4 && workspace.metrics(&folders[0]) == workspace.metrics(&folders[2]));

    let alone = [1, 2].map(|seed| {
        let results = workspace.json(&format!("run {BRIEFLY} --set adapt.top_k=3 --set seed={seed} --out alone{seed}"));
        number(&row(&results, "prototype", 32)["perplexity"])
    });
    let mean = &results["rows"][3];
    assert!(mean["values"]["adapt.top_k"] == 3 && mean["method"] == "prototype" && mean["seeds"] == 2, "{mean}");
    assert!((number(&mean["perplexity"]) - (alone[0] + alone[1]) / 2.0).abs() < 1e-9);
    let page = String::from_utf8(workspace.read("grid/report.html")).unwrap();
    assert!(page.contains(&format!("{}/report.html", &folders[3]["grid/".len()..])));

    assert!(results["ranking"].is_null() && log.contains("do not choose a setting by the test players"), "{log}");

    let compared = workspace.json(&format!("compare alone1 {} {}", folders[2], folders[0]));
    let differences = compared["rows"].as_array().unwrap().iter().map(|row| number(&row["perplexity"]["estimate"]));
    assert_eq!(Vec::from_iter(differences.map(|difference| difference != 0.0)), [false, false, false, true]);
    workspace.assert_fails("compare alone1 alone2", "alone2");
    workspace.assert_fails("compare alone1 grid", "inside a grid's");
    workspace.expect(2, "compare alone1");
}

#[test]
fn a_grid_is_ranked_by_the_validation_of_the_stage_that_it_varies() {
    let workspace = Workspace::new();
    let grid =
        workspace.json(&format!("run {BRIEFLY} --set sweep.grid.enrich.learning_rate=[1e-6,1e-2,1e-4] --out grid"));
    let validated = |point: &serde_json::Value| {
        let lines = workspace.metrics(&format!("grid/{}", point["folder"].as_str().unwrap()));
        (number(&lines.iter().rfind(|line| line["stage"] == "enrich").unwrap()["policy"]), point["values"].clone())
    };
    let mut expected = Vec::from_iter(grid["points"].as_array().unwrap().iter().map(validated));
    expected.sort_by(|a, b| a.0.total_cmp(&b.0));
    let ranked = grid["ranking"]["choices"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(ranked.map(|choice| (number(&choice["cross_entropy"]), choice["values"].clone()))),
        expected
    );
    let page = String::from_utf8(workspace.read("grid/report.html")).unwrap();
    assert!(page.contains("Validation cross-entropy") && page.contains("do not choose a setting by the test players"));
}

#[test]
fn a_wrong_grid_is_refused_before_any_work() {
    let workspace = Workspace::new();
    for (grid, message) in [
        ("adapt.top_k=[1,0]", "`sweep.grid` at adapt.top_k = 0: `adapt.top_k`"),
        ("adapt.topk=[1]", "did you mean `top_k`"),
        ("adapt.top_k=2", "needs a list"),
        ("adapt.top_k=[2,2]", "has 2 twice"),
        ("enrich.init_from=['starter','nowhere']", "nowhere"),
        ("seed=[1,2]", "`sweep.seeds`"),
    ] {
        workspace.assert_fails(&format!("run tiny.toml --set sweep.grid.{grid}"), message);
    }
    assert!(!workspace.path("runs").exists());
}

#[test]
fn the_studies_vary_the_prototypes() {
    let workspace = Workspace::new();
    for (study, runs) in [("study-prototype-ratings", 4), ("study-prototypes-per-bin", 4)] {
        workspace.copy(&in_repository(&format!("configs/{study}.toml")), "study.toml");
        let study: toml::Table = String::from_utf8(workspace.read("study.toml")).unwrap().parse().unwrap();
        let grid = study["sweep"]["grid"]["prototypes"].as_table().unwrap();
        assert_eq!(Vec::from_iter(grid.values().map(|values| values.as_array().unwrap().len())), [runs]);
        // It gets as far as the games, so its settings are sound.
        workspace.assert_fails("run study.toml --dry-run --set data.dir=.", "population.pgn.zst does not exist");
    }
    workspace.json(&format!("run {BRIEFLY}"));
    let report = workspace.read("runs/tiny/report.html");
    let (_, log) =
        workspace.expect(0, &format!("run {BRIEFLY} --set sweep.grid.prototypes.ratings=[[0,4000],[1500,4000]]"));
    assert!(log.contains("3 prototypes") && log.contains("2 prototypes") && !log.contains("population step"), "{log}");
    assert!(workspace.read("runs/tiny/report.html") == report && workspace.path("runs/tiny/grid.html").exists());
    workspace.assert_fails("run tiny.toml --set prototypes.ratings=[3000,4000] --out none", "widen the range");
}
