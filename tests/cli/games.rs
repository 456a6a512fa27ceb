//! `inspect`, `fetch`, accounts as games, and files that mean harm.

use std::fs;

use serde_json::{Value, json};

use crate::server::{Reply, Server};
use crate::workspace::{Workspace, in_repository};

fn clean() -> String {
    fs::read_to_string(in_repository("tests/data/awkward/clean.pgn")).unwrap()
}

#[test]
fn inspect_says_the_same_of_pgn_and_of_its_dataset() {
    let workspace = Workspace::new();
    // Ann has 9 positions in each of 320 games, which is enough for 2,000, or for 800 and a test.
    let game = clean().split_inclusive("1-0\n").next().unwrap().replace("white1", "Ann");
    let many: String = (0..320).map(|number| game.replace("black1", &format!("guest{number}"))).collect();
    workspace.write("games.pgn", &(many + &clean().replacen("1950", "?", 1).replace("180+0", "600+0")));
    let overview = workspace.json("inspect games.pgn --top 1");
    let expected = json!({
        "games_read": 323, "games_kept": 322, "positions": 5796, "skipped": { "no-rating": 1 }, "players": 325,
        "speeds": { "blitz": 320, "rapid": 2 }, "sites": { "lichess": 322 }, "with_clocks": 322,
        "dates": { "first": "2023.01.01", "last": "2023.01.03", "undated": 0 },
        "top_players": [{ "name": "Ann", "games": 320, "positions": 2880, "rating": 1250 }],
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(overview[key], *value, "{key}"));
    assert_eq!(overview["rating_bins"][2], json!({ "bin": "1200 to 1299", "sides": 322, "players": 3 }));
    let budgets = overview["budgets"].as_array().unwrap().iter();
    let served = Value::from_iter(budgets.map(|budget| json!([budget["players"], budget["test_players"]])));
    assert_eq!(served, json!([[1, 1], [1, 0], [0, 0], [0, 0]]));
    assert_eq!(overview["examples"][0]["text"], "[BlackElo \"?\"]");

    workspace.json("prepare games.pgn --out dataset");
    assert_eq!(workspace.json("inspect dataset --top 1"), overview);
    assert_eq!(workspace.expect(0, "inspect dataset").0.matches("different scales").count(), 1);
}

#[test]
fn the_flag_that_an_error_names_makes_the_games_usable() {
    let workspace = Workspace::new();
    workspace
        .write("games.pgn", &clean().replace("Elo", "Club").replace(" 1-0\n", "\n").replace("[Result ", "[Score "));
    workspace.assert_fails("inspect games.pgn", "`--assume-rating 1500`");
    workspace.assert_fails("inspect games.pgn --assume-rating 1500", "`--keep-unterminated`");
    assert_eq!(
        workspace.json("prepare games.pgn --assume-rating 1500 --keep-unterminated --out dataset")["positions"],
        54
    );
    assert_eq!(workspace.json("inspect dataset")["top_players"][0]["rating"], 1500);
    workspace.assert_fails("inspect dataset --assume-rating 1600", "was prepared with");
    workspace.expect(2, "inspect games.pgn --assume-rating 0");
}

#[test]
fn adapt_fetches_an_account_and_learns_that_player() {
    let workspace = Workspace::new();
    workspace.copy(&in_repository("tests/data/maia2/model.pt"), "maia2.pt");
    let server = Server::new(|_, request| match request.target.split('?').next().unwrap() {
        "/api/games/user/white1" => Reply::new(200, clean()),
        "/pub/player/black2/games/archives" => Reply::new(200, r#"{"archives": ["/pub/player/black2/games/2023/01"]}"#),
        "/pub/player/black2/games/2023/01" => Reply::new(200, json!({ "games": [{ "pgn": clean() }] }).to_string()),
        _ => Reply::new(404, "{}"),
    });
    let run = |line: &str| {
        let mut command = workspace.command(&format!("{line} --json"));
        command.envs(["PLAYLIKE_LICHESS_URL", "PLAYLIKE_CHESSCOM_URL"].map(|name| (name, &server.url)));
        let output = command.env("PLAYLIKE_HOME", "home").output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).map_err(|_| String::from_utf8(output.stderr).unwrap())
    };
    for (account, name) in [("lichess:White1", "white1"), ("chesscom:black2", "black2")] {
        let player = run(&format!("adapt {account} --model maia2.pt --device cpu --set adapt.steps=2")).unwrap();
        assert!(
            player["name"] == name
                && player["positions"] == 9
                && workspace.path(&format!("{name}.safetensors")).is_file()
        );
    }
    assert_eq!(run("fetch lichess-user white1 --max 2").unwrap()["path"], "home/games/lichess-white1.last-2.pgn");
    assert_eq!(run("inspect home/games/lichess-white1.last-2.pgn").unwrap()["games_kept"], 2);
    let requests = server.requests().len();
    assert_eq!(
        run("fetch lichess-user white1 --max 2 --from home/games --out there").unwrap()["path"],
        "there/lichess-white1.last-2.pgn"
    );
    assert_eq!(server.requests().len(), requests);
    assert!(run("fetch chesscom-user nobody").unwrap_err().contains("no player called \"nobody\""));

    for wrong in ["inspect lichess:a/b", "fetch lichess-month 2023-13"] {
        workspace.expect(2, wrong);
    }
}

#[test]
fn a_name_gives_no_orders_to_the_terminal_or_the_file_system() {
    let workspace = Workspace::new();
    workspace.copy(&in_repository("tests/data/maia2/model.pt"), "maia2.pt");
    let name = "../\u{1b}[2J\u{9b}\u{202e}\u{7}x";
    workspace
        .write("\u{1b}[31m.pgn", &clean().replace("white1", name).replace("sample02\"]", "sample02\"] e4\u{1b}[1m"));
    let lines = [
        (0, "inspect ."),
        (0, &format!("adapt . --player {name}")),
        (1, "adapt . --player x"),
        (1, "inspect . --speed rapid"),
    ];
    for (status, line) in lines {
        let options = if line.starts_with("adapt") { "--model maia2.pt --device cpu --set adapt.steps=2" } else { "" };
        let output = <[String; 2]>::from(workspace.expect(status, &format!("{line} {options}"))).concat();
        assert!(output.contains("\\u{1b}") && !output.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\u{7}']), "{output}");
    }
    let files =
        fs::read_dir(workspace.path("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    assert_eq!(files.filter(|file| file.starts_with("_____2J___x_") && file.ends_with(".safetensors")).count(), 1);
}

#[test]
fn a_checkpoint_runs_no_code_and_takes_no_memory_on_trust() {
    let workspace = Workspace::new();
    for (file, message) in [("runs-code.pt", "its tensors are not those of Maia-2"), ("huge-shape.pt", "the limit is")]
    {
        workspace.copy(&in_repository("tests/data/hostile").join(file), file);
        workspace.assert_fails(&format!("predict --fen startpos --device cpu --model {file}"), message);
    }
    assert!(!workspace.path("code-was-run").exists());
}
