//! What each release stored, printed and took as flags still holds.

use std::process::Command;

use serde_json::Value;

use crate::workspace::{Workspace, reference};

/// `found` may have more keys. With `same`, all of the old values must be there too.
#[track_caller]
fn assert_keeps(old: &Value, found: &Value, same: bool, place: &str) {
    match (old, found) {
        (Value::Object(old), Value::Object(found)) => {
            for (key, value) in old {
                let place = format!("{place}/{key}");
                assert_keeps(value, found.get(key).unwrap_or_else(|| panic!("{place} is gone")), same, &place);
            }
        }
        (Value::Array(old), Value::Array(found)) => {
            assert!(!same || old.len() == found.len(), "{place} has {} entries, and had {}", found.len(), old.len());
            (0..)
                .zip(old.iter().zip(found))
                .for_each(|(n, (old, found))| assert_keeps(old, found, same, &format!("{place}/{n}")));
        }
        (Value::Number(old), Value::Number(found)) => {
            let [old, found] = [old, found].map(|number| number.as_f64().unwrap());
            // Processors round differently.
            assert!(!same || (found - old).abs() <= 1e-4 * old.abs() + 1e-7, "{place} is {found}, and was {old}");
        }
        _ => assert!(old == found || !same && !old.is_object() && !old.is_array(), "{place} is {found}, and was {old}"),
    }
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA and Stockfish"]
fn every_release_s_files_answers_and_flags_hold() {
    let archives = Vec::from_iter(reference("releases").read_dir().unwrap().map(|entry| entry.unwrap().path()));
    assert!(!archives.is_empty());
    for archive in archives {
        let workspace = Workspace::with_maia1();
        assert!(
            Command::new("tar").arg("xf").arg(&archive).current_dir(workspace.path("")).status().unwrap().success()
        );
        let answers: Value = serde_json::from_slice(&workspace.read("answers.json")).unwrap();
        for (kind, same) in [("same", true), ("keys", false)] {
            for answer in answers[kind].as_array().unwrap() {
                let words = answer[0].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
                let command = Vec::from_iter(words).join(" ");
                assert_keeps(&answer[1], &workspace.json(&command), same, &format!("`{command}`: "));
            }
        }
        for flag in answers["flags"].as_array().unwrap().iter().map(|flag| flag.as_str().unwrap()) {
            let (command, flag) = flag.rsplit_once(' ').unwrap_or(("", flag));
            let help = workspace.expect(0, &format!("{command} --help")).0;
            assert!(
                help.split(|each: char| each != '-' && !each.is_alphanumeric()).any(|word| word == flag),
                "{command} {flag}"
            );
        }
    }
}
