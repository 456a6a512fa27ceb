//! No command destroys a user's file, and neither damage nor divergence passes unnoticed.

use std::fs;

use crate::workspace::{Workspace, in_repository};

const MODEL: &str = "--model maia2.pt --device cpu";

fn with_games() -> Workspace {
    let workspace = Workspace::new();
    workspace.copy(&in_repository("tests/data/reported/twins/name-spellings.pgn"), "games.pgn");
    workspace.copy(&in_repository("tests/data/maia2/model.pt"), "maia2.pt");
    workspace
}

#[test]
fn an_output_replaces_only_a_file_of_its_own_kind_unless_forced() {
    let workspace = with_games();
    let commands = [
        "eval games.pgn --predictions out",
        "adapt games.pgn --positions 10 --out out",
        "profile games.pgn --positions 10 --out out",
        "encode --fen startpos --out out",
        "export maia2.pt --format onnx --out out",
        "export maia2.pt --format safetensors --out out",
    ];
    workspace.write("out", "[Event \"Mine\"]");
    // Each finds what the one before it wrote.
    for command in commands {
        let before = workspace.read("out");
        workspace.assert_fails(command, "`--force`");
        assert!(workspace.read("out") == before, "{command}");
        workspace.json(&format!("{command} --force"));
        workspace.json(command);
    }
    workspace.assert_fails("eval games.pgn --predictions games.pgn --force", "being read");
}

#[test]
fn a_bad_output_path_is_reported_before_the_work() {
    let workspace = with_games();
    for (out, problem) in [("games.pgn/page.html", "cannot write games.pgn/page.html"), (".", "it is a folder")] {
        workspace.assert_fails(&format!("profile games.pgn --player nobody --model missing --out {out}"), problem);
    }
}

#[test]
fn a_run_leaves_files_that_it_never_wrote() {
    let workspace = Workspace::new();
    fs::create_dir_all(workspace.path("mine/enrich")).unwrap();
    for file in ["report.html", "results.csv", "metrics.jsonl", "run.json", "enrich/config.json"] {
        let path = format!("mine/{file}");
        workspace.write(&path, "{\"mine\": true}");
        workspace.assert_fails("run tiny.toml --out mine", &path);
        assert_eq!(workspace.read(&path), b"{\"mine\": true}");
        fs::remove_file(workspace.path(&path)).unwrap();
    }
    workspace.write("mine/results.json", "{}");
    assert_eq!(workspace.json("run tiny.toml --out mine --force"), workspace.json("run tiny.toml --out mine"));
}

#[cfg(unix)]
#[test]
fn links_pipes_and_stdout_are_written_through_and_a_mode_is_kept() {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

    let workspace = with_games();
    let write = |path: &str| workspace.expect(0, &format!("eval games.pgn --last 5 {MODEL} --predictions {path}"));
    let (sheet, summary) = write("-");
    assert!(sheet.lines().count() == 6 && summary.contains("5 positions") && !workspace.path("-").exists());

    symlink("real.csv", workspace.path("soft.csv")).unwrap();
    write("soft.csv");
    assert!(workspace.read("real.csv") == sheet.as_bytes() && workspace.path("soft.csv").is_symlink());
    fs::set_permissions(workspace.path("real.csv"), PermissionsExt::from_mode(0o600)).unwrap();
    write("soft.csv");
    assert_eq!(workspace.path("real.csv").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    workspace.write("real.csv", "");
    fs::hard_link(workspace.path("real.csv"), workspace.path("hard.csv")).unwrap();
    write("hard.csv");
    assert_eq!(workspace.read("real.csv"), sheet.as_bytes());

    assert!(std::process::Command::new("mkfifo").arg(workspace.path("pipe")).status().unwrap().success());
    let pipe = workspace.path("pipe");
    let reader = std::thread::spawn(|| fs::read_to_string(pipe).unwrap());
    write("pipe");
    assert!(workspace.path("pipe").metadata().unwrap().file_type().is_fifo() && reader.join().unwrap() == sheet);
}

#[test]
fn no_flipped_bit_of_a_players_header_changes_the_player_unnoticed() {
    let workspace = with_games();
    workspace.json("adapt games.pgn --positions 3 --no-memory --out me");
    let (model, whole) = (playlike::Model::load("starter").unwrap(), workspace.read("me"));
    let described = |name: &str| model.load_player(workspace.path(name)).map(|player| format!("{player:?}"));
    let (sound, header) = (described("me").unwrap(), u64::from_le_bytes(whole[..8].try_into().unwrap()) as usize);
    for place in 0..8 + header {
        let mut bytes = whole.clone();
        bytes[place] ^= 1 << (place % 3);
        fs::write(workspace.path("damaged"), bytes).unwrap();
        assert!(described("damaged").ok().is_none_or(|player| player == sound), "byte {place}");
    }
}

#[test]
fn a_changed_digit_in_a_stored_document_is_noticed() {
    let workspace = Workspace::new();
    let change = |file: &str, key: &str| {
        let text = String::from_utf8(workspace.read(file)).unwrap();
        assert!(text.contains(key), "{text}");
        workspace.write(file, &text.replacen(key, &format!("{key}1"), 1));
    };
    let whole = workspace.json("run tiny.toml --out whole");
    workspace.json("run tiny.toml --out parts");
    fs::remove_file(workspace.path("parts/results.json")).unwrap();
    workspace.expect(0, "sweep tiny.toml --out parts --shard 0/2");
    let folder = workspace.names_in("parts").into_iter().find(|name| name.starts_with("sweep-")).unwrap();
    change(&format!("parts/{folder}/0.json"), "\"positions\": ");
    assert!(workspace.expect(0, "sweep tiny.toml --out parts").1.contains("0.json is damaged"));
    assert_eq!(workspace.json("sweep tiny.toml --out parts")["rows"], whole["rows"]);

    change("parts/scores.json", "\"positions\": ");
    workspace.assert_fails("compare whole parts", "scores.json is not a playlike-scores file, or is damaged");
    change("whole/matcher/config.json", "\"rating\": ");
    assert!(workspace.expect(0, "predict --fen startpos --model whole").1.contains("is damaged or was edited"));
}

#[test]
fn a_diverged_run_or_fit_stops_with_the_cause() {
    let workspace = with_games();
    let run = "run tiny.toml --set population.learning_rate=30 --set checkpoint_seconds=0";
    workspace.assert_fails(run, "lower `population.learning_rate`");
    assert!(
        !workspace.path("runs/tiny/population/config.json").exists() && !workspace.path("runs/tiny/enrich").exists()
    );

    workspace
        .assert_fails("adapt games.pgn --out me --set adapt.optimiser=adam --set adapt.learning_rate=30", "rose from");
    assert!(!workspace.path("me").exists());
}
