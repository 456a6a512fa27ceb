//! What the pages say, and that no input breaks them.

mod samples;

use playlike_eval::{Findings, GridPoint, GridResults, Method, Results};
use playlike_report::{grid_report, run_report};
use samples::{HITS, findings, log, player};
use serde_json::{Value, json};

const HOSTILE: &str = "\"'><script>&";
const ESCAPED: &str = "&gt;&lt;script&gt;&amp;";

fn section<'a>(page: &'a str, id: &str) -> &'a str {
    let (_, rest) = page.split_once(&format!("<section id=\"{id}\">")).unwrap_or_else(|| panic!("no section {id}"));
    rest.split_once("</section>").unwrap().0
}

/// What a reader sees, with one space for each run of tags.
fn words(html: &str) -> String {
    let texts = html.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
    Vec::from_iter(texts.flat_map(str::split_whitespace)).join(" ")
}

#[track_caller]
fn assert_says(page: &str, id: &str, expected: &str) {
    let words = words(section(page, id));
    assert!(words.contains(expected), "{expected:?} is not in: {words}");
}

#[test]
fn a_run_report_puts_each_figure_under_its_own_name() {
    let results = Results::new(findings("ann"));
    let page = run_report("run", &results, &log("enrich", 5), "seed = 1");
    assert_says(&page, "summary", "Population gain +4.00 points of top-1 [+4.00, +4.00] better Perplexity −0.194");
    assert_says(&page, "summary", "Personal gain +14.00 points");
    assert_says(&page, "summary", "Over another player +7.00 points");
    assert_says(&page, "summary", "Total over Maia-1 +18.00 points");
    assert_says(&page, "budgets", "Over the 1 player with");
    assert_says(
        &page,
        "tables",
        "players 2 1 The paper: other data positions 800 2,000 8,000 20,000 maia1 Maia 51.32%",
    );
    assert_says(&page, "tables", "This run level skilled advanced master all maia1 40.00% 4.953 – – 40.00% 4.953");
    assert_says(&page, "ablation", "Top-1 minus prototype, in points positions 800 2,000 prototype-prior +2.00");
    assert_says(&page, "prototypes", "prototype – 37.00% 5.104 – 37.00% 5.104");
    assert_says(&page, "players", "for 2 of 2 players");
    assert_says(&page, "phases", "maia1 – – 40.00% 4.953 –");
    assert_says(&page, "calibration", "maia1 15.00 +15.00");
    assert_says(&page, "training", "enrich, 5 steps");
    // The sample has no slices.
    assert_says(&page, "slices", "no scores for parts of a game");
    assert!(!page.contains("Simulated") && page.matches("class=\"absent\"").count() == 1);
    assert_eq!(page, run_report("run", &results, &log("enrich", 5), "seed = 1"));
}

#[test]
fn users_text_stays_text() {
    let results = Results::new(Findings { simulated: true, ..findings(HOSTILE) });
    let run = run_report(HOSTILE, &results, &log(HOSTILE, 2), HOSTILE);
    let point = GridPoint {
        validation: Vec::new(),
        values: vec![(HOSTILE.into(), HOSTILE.into())],
        seed: 1,
        folder: format!("javascript:{HOSTILE}"),
        results,
    };
    let grid = grid_report(HOSTILE, &GridResults::new(&[point]), &[log(HOSTILE, 3)]);

    for (page, ids) in [(&run, &["map", "players", "training", "config"][..]), (&grid, &["key-0", "table", "runs"])] {
        assert!(!page.contains("<script") && page.contains("Simulated players, not people"));
        ids.iter().for_each(|id| assert!(section(page, id).contains(ESCAPED), "{id}"));
    }
    assert!(grid.contains("href=\"./javascript%3A%22%27%3E%3Cscript%3E%26/report.html\""));
}

#[test]
fn any_one_method_alone_makes_a_report() {
    for (method, hits) in HITS {
        let players = vec![player("ann", 1500, &[800], &[(method, hits)])];
        let page = run_report("", &Results::new(Findings { players, ..Findings::default() }), "", "");
        assert_says(&page, "summary", &format!("names the move played {hits}.00%"));
        assert!(!words(section(&page, "summary")).contains(&format!("{method} names")), "it is in plain words");
        assert_says(&page, "summary", "Baselines without results");
        assert_says(&page, "map", "too few embeddings");
    }
    assert_says(&run_report("", &Results::new(Findings::default()), "", ""), "summary", "No test player was scored");
    assert_says(&grid_report("", &GridResults::new(&[]), &[]), "table", "No test player was scored");
}

#[test]
fn figures_that_are_not_finite_are_left_out() {
    for broken in [f64::NAN, f64::INFINITY, 60_000.0] {
        let mut findings = findings("ann");
        findings.players = vec![player("ann", 1500, &[800], &[(Method::Population, 40), (Method::Prototype, 50)])];
        let scores = findings.players[0].scores.get_mut(&(800, Method::Prototype)).unwrap();
        scores.games.values_mut().for_each(|game| game.nll = broken);
        findings.embeddings[0].values[0] = f32::NAN;
        findings.matcher_top1 = Some(broken);
        let results = Results::new(findings);
        let log = r#"{"stage":"enrich","split":"train","step":1,"loss":null,"top1":1e308}"#;
        let run = run_report("", &results, log, "");
        assert_says(&run, "summary", "Personal gain +10.00 points");
        assert_says(&run, "map", "t-SNE of 2 embeddings");

        let point = |seed| GridPoint {
            validation: Vec::new(),
            values: vec![("key".into(), json!(1))],
            seed,
            folder: "a".into(),
            results: results.clone(),
        };
        for page in [run, grid_report("", &GridResults::new(&[1, 2].map(point)), &[])] {
            assert!(!page.contains("NaN") && !words(&page).contains("inf "), "{broken}");
        }
    }
}

#[test]
fn a_long_log_is_thinned_and_a_cut_line_is_skipped() {
    let page =
        run_report("", &Results::new(Findings::default()), &(log("population", 20_000) + "\n{\"stage\":\"enr"), "");
    assert_says(&page, "training", "population, 20,000 steps");
    assert!(section(&page, "training").len() < 20_000);
}

#[test]
fn a_grid_report_studies_each_key_with_the_others_held_still() {
    let point = |per_bin: u64, ratings: &Value, seed: u64| {
        let players = vec![player("ann", 1500, &[800], &[(Method::Prototype, per_bin + 2 * seed)])];
        let results = Results::new(Findings { players, matcher_top1: Some(0.5), ..Findings::default() });
        let values =
            vec![("prototypes.per_bin".into(), per_bin.into()), ("prototypes.ratings".into(), ratings.clone())];
        GridPoint { values, seed, folder: format!("{per_bin}/seed-{seed}"), results, validation: Vec::new() }
    };
    let ratings = [json!([0, 1599]), json!([1600, 4999])];
    let points = [30, 4].into_iter().flat_map(|per_bin| {
        ratings.iter().flat_map(move |ratings| [0, 1, 2].map(|seed| point(per_bin, ratings, seed)))
    });
    let page = grid_report("grid", &GridResults::new(&Vec::from_iter(points)), &[]);

    assert_says(&page, "key-0", "Adapting on 800 positions, prototypes.ratings = [1600,4999]");
    assert_says(&page, "key-0", " 4 30 ");
    assert_says(&page, "key-0", "right 89% of the time");
    assert_says(&page, "key-1", "spread evenly over all ratings");
    assert_eq!(section(&page, "key-1").matches("<figure").count(), 2 * 3);
    assert_says(
        &page,
        "table",
        "= 30, prototypes.ratings = [0,1599] matcher accuracy, %: 50.00 ± 0.00 prototype 32.00 ± 2.00",
    );
    assert!(section(&page, "runs").contains("href=\"./4/seed-2/report.html\""));
}
