//! Games as people hold them: each file of `tests/data/reported` gives its stated values, and its clean twin's.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::workspace::{Workspace, in_repository};

/// Objects and lists may have more than is asked for.
fn holds(wanted: &Value, found: &Value) -> bool {
    match wanted {
        Value::Object(keys) => keys.iter().all(|(key, value)| holds(value, &found[key])),
        Value::Array(items) => items.iter().enumerate().all(|(place, item)| holds(item, &found[place])),
        _ => wanted == found,
    }
}

fn conversation(workspace: &Workspace, command: &str, input: &str) -> Value {
    let replies = workspace.command(command).stdin(File::open(workspace.path(input)).unwrap()).output().unwrap().stdout;
    let replies = String::from_utf8(replies).unwrap();
    let best = Vec::from_iter(replies.lines().filter_map(|line| line.strip_prefix("bestmove ")));
    let first_lines = replies.lines().filter(|line| line.contains(" multipv 1 "));
    let first = Vec::from_iter(first_lines.filter_map(|line| line.split_once(" pv ")?.1.split(' ').next()));
    json!({ "uciok": replies.contains("uciok\n"), "bestmoves": best.len(), "bestmove_is_first_line": best == first })
}

#[test]
fn every_reported_input_gives_its_right_values() {
    let workspace = Workspace::new();
    workspace.copy_folder(&in_repository("tests/data/reported"), ".");
    let rows = fs::read_to_string(workspace.path("expected.tsv")).unwrap();
    assert_eq!(rows.lines().count(), 45);
    for row in rows.lines().skip(1) {
        let [file, arguments, expected, twin] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let parts = arguments.split('"').enumerate();
        let arguments = String::from_iter(parts.map(|(place, part)| part.replace(' ', [" ", "~"][place % 2])));
        let found = match arguments.split_once("< ") {
            Some((command, input)) => conversation(&workspace, command, input),
            None => workspace.json(&arguments.replace("$TMP", "out").replace(" --json", "")),
        };
        assert!(holds(&serde_json::from_str(expected).unwrap(), &found), "{file}: {found:#}");
        if arguments.starts_with("inspect") {
            let clean = workspace.json(&format!("inspect {twin}"));
            assert_eq!(clean["repairs"], json!({}), "{twin}");
            for key in ["positions", "players", "dates", "speeds", "with_clocks", "rating_bins"] {
                assert_eq!(found[key], clean[key], "{file}: {key}");
            }
        }
    }
}

#[test]
fn inspect_counts_repairs_by_kind_and_names_merged_spellings() {
    let workspace = Workspace::new();
    workspace.copy_folder(&in_repository("tests/data/reported"), ".");
    let line = "inspect piece-letters.pgn dgt-last-move.pgn name-spellings.pgn";
    let (found, (text, _)) = (workspace.json(line), workspace.expect(0, line));
    assert_eq!(found["repairs"], json!({ "piece-letters": 3, "last-move": 2 }));
    assert_eq!(found["merged_spellings"], json!([["Harlow, Edith", "Harlow,Edith", "Harlow,  Edith", "Edith Harlow"]]));
    assert!(text.contains("repaired 2 as `last-move`") && text.contains("\"Harlow,Edith\" = "), "{text}");
}

#[test]
fn a_newcomer_need_name_neither_the_player_nor_the_model() {
    let workspace = Workspace::new();
    workspace.copy_folder(&in_repository("tests/data/reported/twins"), ".");
    workspace.copy(&in_repository("tests/data/maia2/model.pt"), "maia2.pt");
    let player = workspace.json("adapt name-spellings.pgn --out me --hold-out 1");
    assert_eq!((&player["name"], &player["games"]), (&json!("Harlow, Edith"), &json!(3)));
    let scored = |options: &str| workspace.json(&format!("eval name-spellings.pgn {options}"))["positions"].clone();
    assert!(scored("--as me") == 88 && scored("--player Harlow,~Edith") == 88 && scored("").as_u64() > Some(170));
    assert!(workspace.expect(2, "adapt name-spellings.pgn two-handles.pgn").1.contains("`--player NAME`"));

    workspace.write("names.csv", "\u{feff}\"Harlow, Edith\",\r\n\"Okafor, Ben\",\r\n");
    workspace.json("adapt name-spellings.pgn --players names.csv --out all --model maia2.pt --set adapt.steps=2");
    let of_maia2 = format!("all/{}", workspace.names_in("all")[1]);
    workspace.assert_fails(&format!("predict --fen startpos --as {of_maia2}"), "another model (maia2.pt, with");
    workspace.assert_fails("predict --fen startpos --as me --model maia2.pt", "another model (`starter`, with");
    assert!(workspace.expect(2, "").1.contains("Usage:"));
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA"]
fn a_player_file_finds_maia1_plus() {
    let workspace = Workspace::with_maia2200();
    workspace.copy(&in_repository("tests/data/awkward/clean.pgn"), "clean.pgn");
    workspace.json("adapt clean.pgn --player white1 --model maia1-plus --out me");
    let predicted = |model: &str| workspace.json(&format!("predict --fen startpos --as me {model}"));
    assert_eq!(predicted(""), predicted("--model maia1-plus"));
}
