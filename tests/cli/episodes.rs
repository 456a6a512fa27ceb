//! The episodes stage, held-out people, and the rows that go with them.

use crate::formats::with_version;
use crate::workspace::{Workspace, in_repository, number, row};

const SETTINGS: &str = "--device cpu --set model.tokens=squares --set model.conditions=true --set model.wdl=true \
    --set population.optimiser=muon --set episodes.enabled=true --set episodes.queries=32 --set episodes.log_every=5 \
    --set episodes.warmup_steps=0 --set adapt.matcher=likelihood --set sweep.budgets=[200] \
    --set sweep.methods=['strength-init','no-clock','book','likelihood-init','prototype-prior','prototype-prior-knn',\
    'prototype-prior-memory','other-player-memory']";

#[test]
fn episodes_teach_the_memory_to_find_the_planted_styles() {
    let workspace = Workspace::new();
    let run =
        |steps: u64| workspace.json(&format!("run tiny.toml {SETTINGS} --set episodes.steps={steps} --out {steps}"));
    let (untrained, trained) = (run(0), run(60));
    let perplexity = |results, method| number(&row(results, method, 200)["perplexity"]);
    assert_eq!(perplexity(&untrained, "prototype-prior-knn"), perplexity(&trained, "prototype-prior-knn"));
    let own = perplexity(&trained, "prototype-prior-memory");
    assert!(own < 0.97 * perplexity(&untrained, "prototype-prior-memory"), "{trained}");
    assert!(own < perplexity(&trained, "other-player-memory"), "{trained}");

    let full = row(&trained, "prototype-prior-memory", 200);
    let first_plies = &full["slices"]["first-plies"];
    assert!(full["positions"] == 128 && first_plies["positions"] == full["phases"]["first-plies"]["positions"]);
    let book = number(&row(&trained, "book", 200)["slices"]["first-plies"]["perplexity"]);
    let difference = number(&first_plies["versus"]["book"]["perplexity"]["estimate"]);
    assert!((difference - (number(&first_plies["perplexity"]) - book)).abs() < 1e-9);
    assert!(number(&full["result_cross_entropy"]) > 0.0 && trained["identification"]["prototypes"] == 3);
    assert!(String::from_utf8(workspace.read("60/report.html")).unwrap().contains("prototype-prior-memory minus book"));

    workspace.take_games_of("60");
    workspace.json("adapt test.pgn --player simulated-player-01 --model 60 --out me");
    workspace.json("predict --fen startpos --model 60 --as me");
    workspace.assert_fails("predict --fen startpos --model 60/matcher --as me", "`episodes` stage");
    workspace.assert_fails("train episodes tiny.toml", "`episodes.enabled`");
    workspace.assert_fails("run tiny.toml --set enrich.distil=0.5 --set enrich.population_share=0", "above 0");
    workspace.assert_fails("run tiny.toml --set adapt.matcher=likelihood", "needs `model.tokens");
}

#[test]
fn episodes_teach_the_think_time_head_that_captures_are_quick() {
    let workspace = with_version(2);
    let [untrained, trained] = [0, 200].map(|steps| {
        let results = workspace.json(&format!("run run.toml --device cpu --set episodes.steps={steps} --out {steps}"));
        row(&results, "strength-init", 50)["think_time"].clone()
    });
    assert!(number(&trained["correlation"]) > 0.55, "{trained}");
    assert!(number(&trained["cross_entropy"]) < number(&untrained["cross_entropy"]) - 0.5, "{untrained} {trained}");
}

#[test]
fn a_run_notices_that_the_model_which_lent_its_heads_has_changed() {
    let workspace = with_version(2);
    let train = "run run.toml --device cpu --set episodes.steps=0";
    let borrow = format!("{train} --set episodes.heads_from=lender --out borrower");
    workspace.copy_folder(&in_repository("tests/data/formats/v2/model"), "lender");
    workspace.json(&borrow);
    workspace.json(&borrow);
    workspace.json(&format!("{train} --out untrained"));
    workspace.copy_folder(&workspace.path("untrained/episodes"), "lender");
    workspace.assert_fails(&borrow, "`starting heads` differs");
}

#[test]
fn nobody_is_tested_on_heads_that_learned_from_them_at_second_hand() {
    let workspace = with_version(2);
    let train = "run run.toml --device cpu --set episodes.steps=0";
    let others = "--set prototypes.names=['simulated-prototype-01','simulated-player-01'] --set test.names=['simulated-prototype-02']";
    let without = "--set prototypes.names=['simulated-prototype-01']";
    workspace.json(&format!("{train} {without} --set episodes.heads_from=model --out borrower"));
    let second_hand = format!("{train} {others} --set episodes.heads_from=borrower --out third");
    workspace.assert_fails(&second_hand, "was trained on \"simulated-prototype-02\"");
}

#[test]
fn held_out_people_are_no_prototypes_and_can_be_swept_without_training_again() {
    let workspace = Workspace::new();
    let run = "run tiny.toml --set test.held_out=['simulated-prototype-02']";
    let names = |results: serde_json::Value| {
        Vec::from_iter(results["players"].as_array().unwrap().iter().map(|each| each["name"].clone()))
    };
    assert_eq!(names(workspace.json(run)), ["simulated-player-01", "simulated-player-02"]);
    let (config, logged) = (workspace.read("runs/tiny/matcher/config.json"), workspace.metrics("runs/tiny"));
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&config).unwrap()["prototypes"].as_array().unwrap().len(),
        2
    );
    assert_eq!(names(workspace.json(&format!("{run} --set sweep.on_held_out=true"))), ["simulated-prototype-02"]);
    assert_eq!(workspace.metrics("runs/tiny"), logged);

    workspace.assert_fails(
        "run tiny.toml --set test.held_out=['simulated-prototipe-02'] --out other",
        "simulated-prototype-02",
    );
    workspace.assert_fails("run tiny.toml --set test.held_out=['simulated-prototype-01']", "`test.names`");
}

#[test]
fn adapt_says_when_a_setting_does_not_suit_the_model() {
    let workspace = with_version(2);
    let warns = |options: &str| {
        let adapt = format!("adapt dataset --player simulated-player-01 --model model --out me {options}");
        workspace.expect(0, &adapt).1.contains("`--set adapt.memory.learned=false`")
    };
    assert!(warns("--set adapt.memory.reach=0.5") && !warns(""));
    assert!(!warns("--set adapt.memory.reach=0.5 --set adapt.memory.learned=false"));

    workspace.json("run tiny.toml --out channels");
    let adapt = "adapt dataset --player simulated-player-01 --model channels --set adapt.matcher=likelihood";
    workspace.assert_fails(adapt, "the likelihood matcher needs");
}

#[test]
fn a_sweep_that_needs_no_matcher_still_has_the_think_times_that_its_run_had() {
    let workspace = with_version(2);
    let [run, sweep] = [("run", ""), ("sweep", ",'no-clock'")].map(|(command, more)| {
        let results =
            workspace.json(&format!("{command} run.toml --device cpu --set sweep.methods=['strength-init'{more}]"));
        row(&results, "strength-init", 50)["think_time"].clone()
    });
    assert!(run.is_object() && run == sweep, "{run} {sweep}");
}
