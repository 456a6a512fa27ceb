//! `eval` with files of predictions. `python/tests` has those that other programs write.

use crate::formats::with_version;
use crate::workspace::number;

const EVAL: &str = "eval dataset --player simulated-player-01 --last 100";

#[test]
fn a_file_of_predictions_scores_as_its_model_does_and_is_never_lost() {
    let workspace = with_version(2);
    let own = workspace.json(&format!("{EVAL} --predictions it.parquet"));
    let external = workspace.json(&format!("{EVAL} --external it.parquet --model starter --report it.html"));
    assert!(external["top1"] == own["top1"] && external["baseline"] == own);
    assert!(["low", "high"].iter().all(|end| number(&external["versus"]["perplexity"][end]).abs() < 1e-9));
    assert!(String::from_utf8(workspace.read("it.html")).unwrap().contains("simulated-player-01"));

    workspace.assert_fails("eval dataset --external it.parquet", "is missing");
    workspace.assert_fails(&format!("{EVAL} --external it.parquet --predictions it.parquet --force"), "being read");
    workspace.assert_fails(&format!("{EVAL} --external it.html"), "cannot be read as Parquet");
    workspace.copy(&workspace.path("dataset/games/00000.parquet"), "games.parquet");
    workspace.assert_fails(&format!("{EVAL} --predictions games.parquet"), "would be lost");
    workspace.json(&format!("{EVAL} --predictions it.parquet"));
}

#[test]
fn an_output_does_not_replace_an_analysis_that_is_yet_to_be_made() {
    with_version(2).assert_fails(&format!("{EVAL} --analysis new --predictions new"), "write to another file");
}
