//! The built-in models, and the architectures that they have.

use serde_json::Value;

use crate::workspace::{Workspace, in_repository, number, reference, row};

const ON_MAIA1: &str = "--set model.tower.kind=maia1 --set model.maia1={networks=[1100,1700],look_ahead=1}";

fn probability(prediction: &Value, uci: &str) -> f64 {
    number(&prediction["moves"].as_array().unwrap().iter().find(|each| each["uci"] == uci).unwrap()["probability"])
}

#[test]
fn the_starter_knows_chess_and_learns_an_odd_opening_with_no_other_file() {
    let workspace = Workspace::new();
    let best = |moves: &str| workspace.json(&format!("predict --fen startpos {moves}"))["moves"][0]["uci"].clone();
    assert_eq!([best(""), best("--moves e2e4 e7e5 d1h5 b8c6 f1c4 g8f6")], ["e2e4", "h5f7"]);

    let game = |day| {
        format!(
            "[White \"Me\"]\n[Black \"You\"]\n[WhiteElo \"1500\"]\n[BlackElo \"1500\"]\n[Date \"2024.01.{day}\"]\n\n\
             1. b3 e5 2. Bb2 Nc6 3. e3 d5 4. Bb5 Bd6 5. Nf3 Qe7 6. c4 Nf6 7. c5 Bxc5 8. Nxe5 O-O 1-0\n\n"
        )
    };
    workspace.write("mine.pgn", &String::from_iter((10..20).map(game)));
    let of_b3 = |options: &str| {
        let player = workspace.json(&format!("adapt mine.pgn --player me --out me {options}"));
        (player["remembered"].clone(), probability(&workspace.json("predict --fen startpos --as me"), "b2b3"))
    };
    let (with, without) = (of_b3(""), of_b3("--no-memory"));
    assert!(with.0 == 80 && with.1 > 0.5 && without.0 == 0 && without.1 < 0.1, "{with:?}, {without:?}");
    assert_ne!(of_b3("--no-memory --no-prior"), without);
}

#[test]
fn whatever_needs_maia1_says_how_to_get_it() {
    let workspace = Workspace::new();
    for command in [
        "predict --fen startpos --model maia1".into(),
        "predict --fen startpos --model maia1-plus".into(),
        format!("run tiny.toml {ON_MAIA1}"),
    ] {
        workspace.assert_fails(&command, "`playlike fetch maia1`");
    }
    workspace.assert_fails("run tiny.toml --set model.maia1.networks=[1150]", "`maia1.networks` must be some of");
    assert!(!workspace.path("runs").exists());
}

#[test]
fn every_stage_runs_on_squares_and_a_frozen_tower_stays_as_it_was() {
    let workspace = Workspace::new();
    let results = workspace.json(
        "run tiny.toml --set model.tokens=squares --set enrich.population_share=0.5 --set enrich.freeze_tower=true",
    );
    assert_eq!(results["rows"].as_array().unwrap().len(), 12 + 11);
    let changed = |name: &str| {
        let [before, after] = ["population", "enrich"].map(|stage| {
            let file = workspace.read(&format!("runs/tiny/{stage}/model.safetensors"));
            safetensors::SafeTensors::deserialize(&file).unwrap().tensor(name).unwrap().data().to_vec()
        });
        before != after
    };
    assert!(changed("from_to.origin.weight") && changed("ratings"));
    assert!(!changed("tower.stem.weight") && !changed("tower.stem.running_mean"));
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA"]
fn maia1_does_without_a_disabled_fast_path() {
    let workspace = Workspace::with_maia1();
    let [fast, stock] = ["", "linear"].map(|names| {
        let mut command = workspace.command("predict --fen startpos --model maia1 --device cpu --json");
        let output = command.env("PLAYLIKE_DISABLE", names).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    });
    // Only their rounding tells the two apart.
    assert_ne!(fast, stock);
    assert!((probability(&fast, "e2e4") - probability(&stock, "e2e4")).abs() < 1e-4, "{fast} against {stock}");
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA"]
fn a_warm_start_begins_at_maia1_and_goes_through_every_stage() {
    let workspace = Workspace::with_maia1();
    workspace.copy(&in_repository("tests/data/awkward/clean.pgn"), "clean.pgn");
    let perplexity = |model: &str| number(&workspace.json(&format!("eval clean.pgn --model {model}"))["perplexity"]);
    for tokens in ["squares", "channels"] {
        let config = format!("tiny.toml {ON_MAIA1} --set model.tokens={tokens}");
        let untrained = "--set model.maia1.networks=[1700] --set population.steps=0";
        workspace.json(&format!("train population {config} {untrained} --out {tokens}-start"));
        assert!((perplexity(&format!("{tokens}-start")) / perplexity("home/maia1/maia-1700.pb.gz") - 1.0).abs() < 1e-5);

        let results = workspace.json(&format!("run {config} --set matcher.positions=32 --out {tokens}"));
        assert_eq!(results["rows"].as_array().unwrap().len(), 14 + 13);
        assert!(number(&row(&results, "population", 32)["versus"]["maia1"]["perplexity"]["estimate"]) != 0.0);
    }
    workspace.json("adapt clean.pgn --player white1 --model squares-start --out white1");
    let config = String::from_utf8(workspace.read("squares-start/population/config.json")).unwrap();
    workspace.write("squares-start/population/config.json", &config.replace("150.0", "300.0"));
    workspace.assert_fails("eval clean.pgn --model squares-start --as white1", "another model");
    workspace.assert_fails("adapt clean.pgn --player white1 --model maia1", "use `maia1-plus`");
    std::fs::remove_file(workspace.path("home/maia1/maia-1100.pb.gz")).unwrap();
    workspace.copy(&workspace.path("home/maia1/maia-1200.pb.gz"), "home/maia1/maia-1100.pb.gz");
    workspace.assert_fails("eval clean.pgn --model squares", "other `maia1` weights");
}

/// These games are in no file that the models learned from.
#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA"]
fn the_built_in_models_keep_their_strength_on_other_games() {
    let workspace = Workspace::with_maia2200();
    workspace.copy(&reference("golden/filter/games.pgn"), "games.pgn");
    let [starter, first_starter, maia1, plus] = ["starter", "starter-v1", "maia1", "maia1-plus"]
        .map(|model| workspace.json(&format!("eval games.pgn --speed blitz --last 3000 --model {model}")));
    assert!(number(&starter["perplexity"]) < 0.95 * number(&first_starter["perplexity"]), "{starter}");
    assert!(number(&plus["think_time"]["correlation"]) > 0.55 && number(&plus["result_cross_entropy"]) < 0.9, "{plus}");
    assert!(number(&plus["perplexity"]) < 0.97 * number(&maia1["perplexity"]), "{plus} against {maia1}");
}

#[test]
fn a_player_file_of_an_earlier_built_in_model_finds_it_under_the_plain_name() {
    let workspace = Workspace::new();
    workspace.copy(&in_repository("tests/data/awkward/clean.pgn"), "clean.pgn");
    workspace.json("adapt clean.pgn --player white1 --model starter-v1 --out me --device cpu");
    let predicted = |model: &str| workspace.json(&format!("predict --fen startpos --as me --device cpu {model}"));
    let expected = predicted("--model starter-v1");
    assert!(predicted("") == expected && predicted("--model starter") == expected);
    workspace.json("export starter --as me --format onnx --out it");

    let model = playlike::Model::load("starter").unwrap();
    let player = model.load_player(workspace.path("me")).unwrap();
    let forecasts = model.predict(&[playlike::Position::start()], Some(&player)).unwrap();
    assert_eq!(serde_json::json!(forecasts[0].moves), expected["moves"]);
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA"]
fn with_only_the_nine_networks_maia1_plus_is_its_first_version_and_says_so() {
    let predicted =
        |workspace: &Workspace, model| workspace.expect(0, &format!("predict --fen startpos --model {model}"));
    let (nine, ten) = (Workspace::with_maia1(), Workspace::with_maia2200());
    let (first, (fallen_back, note), (newest, log)) =
        (predicted(&nine, "maia1-plus-v1").0, predicted(&nine, "maia1-plus"), predicted(&ten, "maia1-plus"));
    assert!(fallen_back == first && note.contains("also needs Maia-2200"), "{note}");
    assert!(newest != first && !log.contains("Maia-2200"), "{log}");

    ten.copy(&in_repository("tests/data/awkward/clean.pgn"), "clean.pgn");
    ten.json("adapt clean.pgn --player white1 --model maia1-plus --out me");
    nine.copy(&ten.path("me"), "me");
    nine.assert_fails("predict --fen startpos --as me", "run `playlike fetch maia1`");
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA"]
fn the_ensemble_s_outputs_come_back_from_disk_and_a_student_learns_from_it() {
    let workspace = Workspace::with_maia1();
    let weights = |out: &str, settings: &str| {
        workspace.json(&format!("train population tiny.toml --set model.tokens=squares {settings} --out {out}"));
        workspace.read(&format!("{out}/population/model.safetensors"))
    };
    let cached = format!("{ON_MAIA1} --set cache_dir=cache");
    let files = || workspace.names_in(&format!("cache/{}", workspace.names_in("cache")[0]));
    let (first, written) = (weights("first", &cached), files());
    assert!(weights("second", &cached) == first && files() == written, "nothing new is worked out");
    assert!(weights("uncached", ON_MAIA1) == first);

    workspace.copy(&reference("golden/filter/games.pgn"), "population.pgn");
    workspace.write("real.toml", "data.population = 'population.pgn'\n[model]\ntokens = 'squares'\nwdl = true\nembedding = 4\n\
        tower = { channels = 8, blocks = 1 }\ntransformer = { width = 8, blocks = 1, heads = 1, head_width = 8 }\n\
        [population]\nsteps = 40\nbatch_size = 32\nwarmup_steps = 0\nlearning_rate = 0.02\noptimiser = 'muon'\ndistil = 1\nlog_every = 20");
    workspace.json("train population real.toml");
    let [early, late] = [0, 1].map(|line| workspace.metrics("runs/real").swap_remove(line));
    assert!(number(&late["policy"]) < number(&early["policy"]) - 0.1, "{early}, {late}");
    workspace.json("train population real.toml --set population.distil=0.01 --out played");
    assert_ne!(workspace.metrics("played")[0]["policy"], early["policy"], "the teacher sets the targets");
}
