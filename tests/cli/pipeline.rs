//! Whole runs.

use crate::workspace::{Workspace, in_repository, number, row};

const MODELS: [&str; 3] = ["population/model.safetensors", "enrich/model.safetensors", "matcher/model.safetensors"];

#[test]
fn a_run_gives_every_method_at_every_budget_that_players_can_fill() {
    let workspace = Workspace::new();
    let results = workspace.json("run tiny.toml");
    assert_eq!(results["rows"].as_array().unwrap().len(), 12 + 11);
    assert!(results["simulated"] == true && !results["prototypes"].as_array().unwrap().is_empty());
    let page = String::from_utf8(workspace.read(results["report"].as_str().unwrap())).unwrap();
    assert!(page.contains("simulated-player-02") && page.contains("<svg"));
    for row in results["rows"].as_array().unwrap() {
        assert!(row["players"] == 2 && row["positions"] == 128 && number(&row["perplexity"]) > 1.0, "{row}");
    }
    let difference = &row(&results, "prototype", 64)["versus"]["population"]["perplexity"];
    let expected =
        number(&row(&results, "prototype", 64)["perplexity"]) - number(&row(&results, "population", 64)["perplexity"]);
    assert!((number(&difference["estimate"]) - expected).abs() < 1e-9);
    assert_eq!(String::from_utf8(workspace.read("runs/tiny/results.csv")).unwrap().lines().count(), 1 + 23);

    let rates = workspace
        .metrics("runs/tiny")
        .into_iter()
        .filter(|line| line["stage"] == "population" && line["split"] == "train");
    let rates: Vec<f64> = rates.map(|line| (1e6 * number(&line["learning_rate"])).round()).collect();
    assert_eq!(rates, [500.0, 1000.0, 1000.0, 854.0, 500.0, 146.0], "two steps of warm-up, then a cosine");

    let logged = workspace.read("runs/tiny/metrics.jsonl");
    assert_eq!(workspace.json("run tiny.toml"), results);
    assert_eq!(workspace.read("runs/tiny/metrics.jsonl"), logged, "nothing is trained twice");
}

#[test]
fn a_seed_fixes_a_cpu_run_whatever_the_threads_and_however_it_is_split() {
    let workspace = Workspace::new();
    let whole = workspace.json("run tiny.toml --device cpu --out whole --threads 1");
    workspace.assert_fails("train enrich tiny.toml --out split", "playlike train population");
    for (stage, steps) in [("population", 6), ("enrich", 4), ("matcher", 3)] {
        let report = workspace.json(&format!("train {stage} tiny.toml --device cpu --out split --threads 3"));
        assert!(
            report["steps"] == steps
                && number(&report["loss"]) > 0.0
                && report["model"].as_str().unwrap().ends_with(stage)
        );
    }
    assert_eq!(workspace.json("sweep tiny.toml --device cpu --out split --threads 3")["rows"], whole["rows"]);
    for model in MODELS {
        assert!(workspace.read(&format!("whole/{model}")) == workspace.read(&format!("split/{model}")), "{model}");
    }
    assert_ne!(workspace.json("run tiny.toml --device cpu --out other --set seed=2")["rows"], whole["rows"]);
}

/// Games in which a test player meets a prototype are planted in both training files. Changing
/// them must change no weight, and must do so once that player is no longer tested on.
#[test]
fn no_game_of_a_test_player_reaches_training() {
    let workspace = Workspace::new();
    let config = include_str!("tiny.toml");
    let simulation = config.find("[data.simulate]").unwrap()..config.find("[prototypes]").unwrap();
    workspace.write("files.toml", &config.replace(&config[simulation], "population = 'all.pgn'\n"));
    let games_of_seed = |seed: u64, file: &str| {
        workspace.json(&format!("train population tiny.toml --set population.steps=0 --set seed={seed} --out s{seed}"));
        workspace.take_games_of(&format!("s{seed}"));
        String::from_utf8(workspace.read(file)).unwrap()
    };
    let others = ["population.pgn", "prototypes.pgn", "test.pgn"].map(|file| games_of_seed(1, file)).concat();

    let weights = |planted_seed: u64, tested: &str| {
        let rename = |line: &str| match line.contains("simulated-guest") {
            true => format!("{} \"Simulated-Player-01\"]\n", &line[..6]),
            false => format!("{line}\n"),
        };
        let planted: String = games_of_seed(planted_seed, "prototypes.pgn").lines().map(rename).collect();
        workspace.write("all.pgn", &format!("{others}{planted}"));
        let out = format!("{tested}-{planted_seed}");
        let players = format!(
            "--set test.names=['{tested}'] --set prototypes.names=['simulated-prototype-01','simulated-prototype-02']"
        );
        workspace.json(&format!("run files.toml --device cpu --out {out} {players}"));
        MODELS.map(|model| workspace.read(&format!("{out}/{model}")))
    };
    assert!(weights(2, "simulated-player-01") == weights(3, "simulated-player-01"));
    assert!(weights(2, "simulated-player-02")[0] != weights(3, "simulated-player-02")[0]);
}

#[test]
fn a_run_can_start_from_maia2_and_choose_its_own_players() {
    let workspace = Workspace::new();
    workspace.json("train population tiny.toml --out games");
    workspace.take_games_of("games");
    workspace.copy(&in_repository("tests/data/maia2/model.pt"), "maia2.pt");
    workspace.json("prepare population.pgn prototypes.pgn test.pgn --out dataset");
    workspace.write(
        "own.toml",
        "data.population = 'dataset'\nprototypes.min_positions = 500\ntest.positions = 100\nsweep.budgets = [100]\n\
         population = { init_from = 'maia2.pt', steps = 0 }\nenrich = { steps = 1, batch_size = 8 }\n\
         matcher = { steps = 1, batch_size = 2, moves = 8 }\nadapt.steps = 1\nunfrozen.steps = 1",
    );
    let results = workspace.json("run own.toml");
    let tested: Vec<_> = results["players"].as_array().unwrap().iter().map(|player| &player["name"]).collect();
    assert_eq!(tested, ["simulated-player-01", "simulated-player-02"]);
    let predict = |model| workspace.json(&format!("predict --fen startpos --model {model}"));
    assert_eq!(predict("runs/own/population"), predict("maia2.pt"));
    assert_ne!(predict("runs/own"), predict("maia2.pt"));

    // A model does not forget its prototypes when a later stage drops their embeddings.
    workspace.json("train population own.toml --set population.init_from=runs/own --out second");
    workspace.assert_fails(
        "run own.toml --set population.init_from=second --set test.names=['simulated-prototype-01'] --out third",
        "was trained on \"simulated-prototype-01\"",
    );
}

#[test]
fn a_dry_run_and_a_wrong_path_write_nothing() {
    let workspace = Workspace::new();
    workspace.copy(&in_repository("configs/paper.toml"), "paper.toml");
    workspace.copy(&in_repository("tests/data/awkward/clean.pgn"), "clean.pgn");
    workspace.assert_fails(
        "run paper.toml --dry-run --set data.dir=. --set data.population=clean.pgn",
        "nobody has this many",
    );
    // Too much to be read, so only the config is checked. The file takes no room.
    std::fs::File::create(workspace.path("month.pgn")).unwrap().set_len(3 << 30).unwrap();
    let plan = workspace.json("run paper.toml --dry-run --set data.dir=. --set data.population=month.pgn");
    assert!(plan["parameters"] == 31_562_190 && plan["stages"] == serde_json::json!([]), "{plan}");
    assert_eq!(plan["config"]["population"]["batch_size"], 8192);

    workspace.assert_fails("run paper.toml", "paper.toml:15: `data.dir`: there is no folder data");
    workspace.assert_fails("run paper.toml --set data.dir=.", "paper.toml:17: `data.population`: ");
    workspace.assert_fails("run tiny.toml --set enrich.init_from=nowhere", "--set enrich.init_from: ");
    workspace.expect(2, "run tiny.toml --set seed");
    assert!(!workspace.path("runs").exists());
}

#[test]
#[ignore = "takes a minute"]
fn the_papers_network_takes_training_steps() {
    let workspace = Workspace::new();
    workspace.copy(&in_repository("configs/paper.toml"), "paper.toml");
    workspace.copy(&in_repository("tests/data/awkward/clean.pgn"), "clean.pgn");
    workspace.json(
        "train population paper.toml --set data.dir=. --set data.population=clean.pgn --set population.steps=3 \
         --set population.batch_size=54 --set population.micro_batch_size=27 --set population.log_every=1",
    );
    let losses: Vec<f64> = workspace.metrics("runs/paper").iter().map(|line| number(&line["policy"])).collect();
    assert!(losses.len() == 3 && losses[2] < losses[0] - 0.5, "{losses:?}");
}

/// Runs the demo, which takes minutes, so one test of `recovery` shares it.
pub fn assert_finds_the_planted_styles(workspace: &Workspace) {
    let results = workspace.json("demo");
    for budget in [800, 2000, 8000, 20_000] {
        let perplexity = |method| number(&row(&results, method, budget)["perplexity"]);
        assert!(
            perplexity("prototype") < 0.95 * perplexity("population").min(perplexity("other-player")),
            "at {budget}"
        );
    }
    let (text, _) = workspace.expect(0, "demo");
    assert!(text.starts_with("Simulated players") && text.contains("playlike adapt my-games.pgn"), "{text}");
}
