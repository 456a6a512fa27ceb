//! Results on disk, between runs, and over a grid.

use std::fs;

use playlike_chess::{GameId, Rating};
use playlike_eval::{
    CompareError, EmbeddingKind, Findings, GridPoint, GridResults, Method, Phase, PlacedEmbedding, PlayerScores,
    Results, Scores, Tally, compare,
};
use serde_json::{Value, json};

/// From each game's id, positions and hits. Every move has probability `1 / e`.
fn player(name: &str, method: Method, games: &[(u64, u64, u64)]) -> PlayerScores {
    let game = |&(id, positions, hits)| (GameId(id), Tally { positions, hits, nll: positions as f64 });
    let mut scores = Scores { games: games.iter().map(game).collect(), ..Scores::default() };
    scores.phases.insert(Phase::Endgame, scores.total());
    scores.calibration.record(0.3, true);
    PlayerScores { name: name.into(), rating: Rating(1500), scores: [((800, method), scores)].into() }
}

fn results(players: Vec<PlayerScores>) -> Results {
    Results::new(Findings { players, ..Findings::default() })
}

fn findings() -> Findings {
    let values = vec![0.1, -7.25e-9];
    Findings {
        players: vec![player("ann", Method::Maia1, &[(u64::MAX, 30, 11), (2, 7, 3)])],
        prototypes: vec![player("bo", Method::Prototype, &[(3, 10, 4)])],
        embeddings: vec![PlacedEmbedding {
            name: "ann".into(),
            rating: Rating(1500),
            kind: EmbeddingKind::Start,
            values,
        }],
        matcher_top1: Some(0.75),
        identification: None,
        simulated: true,
        settings: json!({ "seed": 3 }),
    }
}

#[test]
fn results_come_back_whole_and_their_json_leaves_the_bulk_out() {
    let folder = tempfile::tempdir().unwrap();
    let results = Results { report: Some("run/report.html".into()), ..Results::new(findings()) };
    assert!(!Results::is_at(folder.path()));
    results.save(folder.path()).unwrap();
    assert!(Results::is_at(folder.path()));
    assert_eq!(Results::load(folder.path()).unwrap(), results);

    let json = serde_json::to_value(&results).unwrap();
    let keys = Vec::from_iter(json.as_object().unwrap().keys());
    assert_eq!(
        keys,
        ["rows", "report", "simulated", "players", "prototypes", "matcher_top1", "identification", "settings"]
    );
    assert_eq!(json["rows"][0]["method"], "maia1");
    assert_eq!(json["rows"][0]["phases"]["endgame"]["positions"], 37);
}

#[test]
fn an_impossible_move_does_not_make_the_files_unreadable() {
    let mut findings = findings();
    let scores = findings.players[0].scores.values_mut().next().unwrap();
    scores.games.values_mut().for_each(|game| game.nll = f64::INFINITY);
    findings.embeddings[0].values[0] = f32::NAN;
    let folder = tempfile::tempdir().unwrap();
    Results::new(findings).save(folder.path()).unwrap();

    let loaded = Results::load(folder.path()).unwrap();
    let metrics = loaded.rows[0].overall.metrics;
    assert!(metrics.perplexity.is_nan() && metrics.top1 == 14.0 / 37.0 && loaded.embeddings[0].values[0].is_nan());
}

#[test]
fn results_of_version_1_load_but_cannot_be_compared() {
    let row = json!({
        "method": "population", "budget": 800, "players": 1, "positions": 9, "top1": 0.5, "perplexity": 4.0,
        "categories": {}, "common": null, "versus": {},
    });
    let old = json!({
        "format": "playlike-results", "format_version": 1,
        "rows": [row], "report": null, "simulated": false, "players": [], "settings": {},
    });
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("results.json"), old.to_string()).unwrap();
    let runs = [("new".into(), Results::new(findings())), ("old".into(), Results::load(folder.path()).unwrap())];
    assert!(matches!(compare(&runs), Err(CompareError::NoScores { run }) if run == "old"));
}

#[test]
fn each_earlier_set_of_results_keeps_a_number_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    for has_report in [true, false] {
        Results::new(findings()).save(folder.path()).unwrap();
        if has_report {
            fs::write(folder.path().join("report.html"), "").unwrap();
        }
        Results::set_aside(folder.path()).unwrap();
    }
    let entries = fs::read_dir(folder.path()).unwrap();
    let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    let endings = ["1.csv", "1.html", "1.json", "1.scores.json", "2.csv", "2.json", "2.scores.json"];
    assert_eq!(names, endings.map(|ending| format!("results.{ending}")));
}

#[test]
fn runs_are_compared_on_the_same_games_of_the_same_players() {
    let method = Method::Prototype;
    let first = vec![player("ann", method, &[(1, 10, 2), (2, 20, 10), (3, 5, 0)]), player("bo", method, &[(4, 10, 0)])];
    // Game 3 is cut elsewhere, game 5 is new, and game 4 is seen from the other side of the board.
    let later = vec![
        player("cy", method, &[(4, 10, 10)]),
        player("ann", method, &[(1, 10, 3), (2, 20, 12), (3, 6, 6), (5, 9, 9)]),
    ];
    let rows = compare(&[("a".into(), results(first)), ("b".into(), results(later))]).unwrap();
    let [row] = &rows[..] else { panic!("{rows:?}") };
    assert_eq!((&*row.run, &*row.baseline, row.method, row.budget), ("b", "a", method, 800));
    assert_eq!((row.players, row.positions, row.perplexity.estimate), (1, 30, 0.0));
    // Both games gain a tenth, so every paired resample does.
    assert!([row.top1.estimate, row.top1.low, row.top1.high].iter().all(|gain| (gain - 0.1).abs() < 1e-12));
}

#[test]
fn runs_with_nothing_to_pair_are_named_with_a_remedy() {
    let run = |name: &str, method, game| (name.to_string(), results(vec![player("ann", method, &[(game, 10, 5)])]));
    let message = |method, game| {
        let runs = [run("a", Method::Prototype, 1), run("b", Method::Prototype, 1), run("c", method, game)];
        compare(&runs).unwrap_err().to_string()
    };
    let (games, methods) = (message(Method::Prototype, 2), message(Method::Strength, 1));
    assert!(games.starts_with("c and a scored no test game in common") && games.contains("`[test]`"), "{games}");
    assert!(methods.starts_with("c and a have no method") && methods.contains("`sweep.methods`"), "{methods}");
    assert!(matches!(compare(&[run("a", Method::Prototype, 1)]), Err(CompareError::TooFewRuns)));
}

fn point(key: &str, value: Value, seed: u64, hits: u64) -> GridPoint {
    let players = vec![player("ann", Method::Prototype, &[(1, 8, hits)])];
    let results = Results::new(Findings { players, matcher_top1: Some(seed as f64 / 4.0), ..Findings::default() });
    GridPoint {
        values: vec![(key.into(), value)],
        seed,
        folder: format!("seed-{seed}"),
        results,
        validation: Vec::new(),
    }
}

#[test]
fn a_grid_row_is_the_mean_over_the_seeds_of_its_values() {
    let cases = [(20, 1, 2), (5, 1, 1), (20, 2, 4), (20, 3, 6)];
    let grid = GridResults::new(&cases.map(|(per_bin, seed, hits)| point("per_bin", per_bin.into(), seed, hits)));
    let rows =
        grid.rows.iter().map(|row| (row.values["per_bin"].clone(), row.seeds, row.top1, row.top1_sd, row.matcher_top1));
    assert_eq!(
        Vec::from_iter(rows),
        [(json!(20), 3, 0.5, Some(0.25), Some(0.5)), (json!(5), 1, 0.125, None, Some(0.25))]
    );
}

#[test]
fn no_value_of_a_grid_becomes_a_formula() {
    let values = [json!("=1+1"), json!("\t@SUM(A1)"), json!("-2+3"), json!("a,\n=b"), json!(-2), json!([0, 1599])];
    let folder = tempfile::tempdir().unwrap();
    GridResults::new(&values.map(|value| point("+key", value, 1, 4))).save(folder.path()).unwrap();

    let mut sheet = csv::Reader::from_path(folder.path().join("grid.csv")).unwrap();
    assert_eq!(&sheet.headers().unwrap()[0], "'+key");
    let cells = Vec::from_iter(sheet.records().map(|line| line.unwrap()[0].to_string()));
    assert_eq!(cells, ["'=1+1", "'\t@SUM(A1)", "'-2+3", "a,\n=b", "-2", "[0,1599]"]);
    let json: Value = serde_json::from_slice(&fs::read(folder.path().join("grid.json")).unwrap()).unwrap();
    assert_eq!(json["points"][0], json!({ "values": { "+key": "=1+1" }, "seed": 1, "folder": "seed-1" }));
}
