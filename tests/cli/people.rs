//! `identify` and `profile`.

use crate::workspace::{Workspace, number};

const LARSEN: &str = "1. b3 e5 2. Bb2 Nc6 3. e3 d5 4. Bb5 Bd6 5. Nf3 Qe7 6. c4 Nf6 7. c5 Bxc5 8. Nxe5 O-O 1-0";
const BIRD: &str = "1. f4 d5 2. Nf3 g6 3. g3 Bg7 4. Bg2 Nf6 5. O-O O-O 6. d3 c5 7. Qe1 Nc6 8. e4 dxe4 0-1";

fn games(white: &str, moves: &str, year: u32) -> String {
    let tags = format!("[White \"{white}\"]\n[Black \"B\"]\n[WhiteElo \"1500\"]\n[BlackElo \"1500\"]");
    (10..22).map(|day| format!("{tags}\n[Date \"{year}.01.{day}\"]\n\n{moves}\n\n")).collect()
}

fn with_two_people_and_their_aliases() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("known.pgn", &(games("Ann", LARSEN, 2023) + &games("Bo", BIRD, 2023)));
    workspace.write("new.pgn", &(games("x", BIRD, 2024) + &games("y", LARSEN, 2024)));
    workspace
}

#[test]
fn identify_finds_the_player_behind_another_name() {
    let workspace = with_two_people_and_their_aliases();
    workspace.write("names", "Ann\nBo");
    workspace.json("adapt known.pgn --players names --out files");
    for (alias, name, options) in [("x", "Bo", "files/Bo.safetensors"), ("y", "Ann", "--no-openings")] {
        let found =
            &workspace.json(&format!("identify new.pgn --player {alias} --among files {options}"))["candidates"];
        assert!(found[0]["name"] == name && number(&found[0]["probability"]) > 0.99 && found[2].is_null(), "{found}");
        assert_eq!(found[0]["opening_log_likelihood"] == 0.0, options == "--no-openings");
    }
    assert!(workspace.expect(0, "identify known.pgn --player bo --among files").1.contains("fitted to 12 of these"));
    workspace.assert_fails("identify new.pgn --player x --among .", "no player files");

    let matched = workspace.json("identify new.pgn --player x");
    let total: f64 = matched["candidates"].as_array().unwrap().iter().map(|each| number(&each["probability"])).sum();
    let adapted = workspace.json("adapt new.pgn --player x");
    assert!((total - 1.0).abs() < 1e-9 && matched["candidates"][0]["name"] == adapted["prototypes"][0]["name"]);
}

#[test]
fn a_profile_shows_a_planted_habit_and_keeps_a_name_as_text() {
    let workspace = Workspace::new();
    workspace.write("mine.pgn", &games("<b>Ann", LARSEN, 2023));
    let found = workspace.json("profile mine.pgn --player <b>ann");
    let all = &found["phases"][0];
    assert!(found["positions"] == 27 && all["personal"]["positions"] == 9, "{found}");
    assert!(number(&all["difference"]["perplexity"]["estimate"]) < 0.0);
    let page = String::from_utf8(workspace.read(found["report"].as_str().unwrap())).unwrap();
    assert!(page.contains("<span class=\"own\">1. b3</span>") && page.contains("<span class=\"usual\">1. e4</span>"));
    assert!(page.contains("&lt;b&gt;Ann") && !page.contains("<b>"));
    workspace.assert_fails("profile mine.pgn --player <b>ann --out mine.pgn", "mine.pgn");
    workspace.assert_fails("profile mine.pgn --player <b>ann --drills mine.pgn --force", "mine.pgn");
    workspace.assert_fails("profile mine.pgn --player <b>ann --drills same --out ./same", "the same file");
}

#[test]
fn a_profile_has_the_repertoire_and_the_mistake_that_recurs() {
    assert_reviews_a_spurned_queen("--no-engine");
}

#[test]
#[ignore = "needs Stockfish"]
fn a_profile_finds_stockfish_by_itself() {
    assert_reviews_a_spurned_queen("");
}

fn assert_reviews_a_spurned_queen(options: &str) {
    let workspace = Workspace::new();
    let spurned = "1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. d3 d6 5. O-O Qh4 6. a3 Qe7 7. h3 Nf6 0-1";
    let linked = games("Ann", spurned, 2024).replace("[White ", "[Site \"https://lichess.org/abcd1234\"]\n[White ");
    let hostile = games("Ann", BIRD, 2023).replace("[White ", "[Site \"https://lichess.org/x\\\"onclick=1\"]\n[White ");
    workspace.write("mine.pgn", &(hostile + &linked));
    let command = format!("profile mine.pgn --player ann --out page --drills drills {options}");
    let found = workspace.json(&command);
    assert!(found == workspace.json(&command) && found["engine"].is_null() != options.is_empty());
    let (first, lines) = (&found["mistakes"][0], &found["repertoire"]["white"]["variations"]);
    assert!(first["kind"] == "missed-capture" && first["count"] == 12, "{}", found["mistakes"]);
    let example = &first["examples"][0];
    assert!(example["best"] == "6. Nxh4" && example["link"] == "https://lichess.org/abcd1234#10", "{example}");
    assert!(lines[1]["moves"] == spurned[..spurned.len() - 4] && lines[1]["score"] == 0.0, "{lines}");
    assert!(lines[0]["games"] == 12 && lines[0]["left_at_move"] == 9 && lines[2].is_null(), "{lines}");

    let [page, drills] = ["page", "drills"].map(|name| String::from_utf8(workspace.read(name)).unwrap());
    assert_eq!(page.contains("Made without an engine"), found["engine"].is_null());
    assert!(page.contains("Too few games") && !page.contains("onclick"));
    assert!(drills.contains(&format!("[FEN {}]", example["fen"])) && drills.contains("\n6. Nxh4 {"), "{drills}");
    workspace.assert_fails("profile mine.pgn --player ann --engine ./none", "apt install stockfish");
}

#[test]
fn a_gallery_ranks_many_people_at_once_with_or_without_their_first_plies() {
    let workspace = with_two_people_and_their_aliases();
    workspace.write("names", "x\ny");
    workspace.assert_fails("enrol known.pgn --out all", "lower --min-positions");
    let enrolled = workspace.json("enrol known.pgn --min-positions 20 --hold-out 3 --out all");
    assert_eq!(enrolled["players"].as_array().unwrap().len(), 3, "{enrolled}");
    for options in ["", "--no-openings"] {
        let found = workspace.json(&format!("identify new.pgn --players names --among all {options}"));
        let first = |place: usize| found["players"][place]["candidates"][0].clone();
        assert!(
            first(0)["name"] == "Bo" && first(1)["name"] == "Ann" && number(&first(0)["probability"]) > 0.8,
            "{found}"
        );
    }
    assert!(workspace.expect(0, "identify known.pgn --player bo --among all").1.contains("fitted to 11 of these"));

    workspace.copy(&workspace.path("all"), "again");
    assert!(workspace.expect(0, "identify new.pgn --player x --among all again").1.contains("in several galleries"));
    workspace.write("odd.pgn", &games("z", "1. a3 a6 2. a4 a5 3. h3 h6 4. h4 h5 5. Ra3 Ra6 6. Rah3 Rah6 1-0", 2024));
    assert!(workspace.expect(0, "identify odd.pgn --player z --among all").1.contains("tells the candidates apart"));

    workspace.json("adapt known.pgn --player bo --out bo");
    workspace.assert_fails("identify new.pgn --player x --among all bo", "give one kind");
    workspace.assert_fails("enrol known.pgn --min-positions 20 --out bo", "`--force`");
    let mut damaged = workspace.read("all");
    *damaged.last_mut().unwrap() ^= 1;
    std::fs::write(workspace.path("all"), damaged).unwrap();
    workspace.assert_fails("identify new.pgn --player x --among all", "damaged");
}
