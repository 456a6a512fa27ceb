use std::fs;
use std::path::PathBuf;

use playlike_data::{Games, Selection, Speed};
use playlike_fetch::{Account, FetchError, Query, Service};
use serde_json::json;
use tempfile::tempdir;

use crate::server::{Reply, Request, Server};
use crate::{assert_fails, fetcher, files_in};

fn bob() -> Account {
    Service::ChessCom.account("Bob").unwrap()
}

fn site(request: &Request) -> Reply {
    let game = |name: &str, class: &str, rated: bool| json!({ "pgn": format!("[Event \"{name}\"]\n\n1. e4 *\n"), "rules": "chess", "time_class": class, "rated": rated });
    let reply = match request.target.strip_prefix("/pub/player/bob/games/") {
        Some("archives") => {
            json!({ "archives": (1..=6).map(|month| format!("https://example.invalid/pub/player/bob/games/2024/0{month}")).collect::<Vec<_>>() })
        }
        Some("2024/01") => json!({ "games": [game("a", "blitz", true), game("b", "daily", true)] }),
        Some("2024/02") => json!({ "games": [] }),
        Some("2024/03") => return Reply::new(404, "{}"),
        Some("2024/04") => return Reply::new(410, "{}"),
        Some("2024/05") => return Reply::new(301, "").with("Location: /moved"),
        None => {
            json!({ "games": [game("c", "blitz", false), { "rules": "chess" }, { "pgn": "[Event \"960\"]", "rules": "chess960" }] })
        }
        Some(_) => json!({ "games": [game("d", "rapid", true), game("e", "blitz", true)] }),
    };
    match request.header("If-None-Match") {
        Some("\"v1\"") => Reply::new(304, ""),
        _ => Reply::new(200, reply.to_string()).with("ETag: \"v1\""),
    }
}

fn events(path: Result<PathBuf, FetchError>) -> String {
    let text = fs::read_to_string(path.unwrap()).unwrap();
    text.lines().filter_map(|line| line.strip_prefix("[Event \"")?.strip_suffix("\"]")).collect()
}

#[test]
fn every_month_is_read_and_then_only_confirmed() {
    let (server, folder) = (Server::new(|_, request| site(request)), tempdir().unwrap());
    assert_eq!(events(fetcher(&server, folder.path()).games(&bob(), &Query::default())), "edcba");
    let first_round = server.requests().len();
    assert_eq!(events(fetcher(&server, folder.path()).games(&bob(), &Query::default())), "edcba");

    let again = server.requests().split_off(first_round);
    assert!(again.iter().all(|request| !request.target.ends_with("2024/04")), "410 means never again");
    let unconditional = Vec::from_iter(again.iter().filter(|request| request.header("If-None-Match").is_none()));
    assert!(unconditional.len() == 1 && unconditional[0].target.ends_with("2024/03"));
    assert!(again.iter().all(|request| request.header("User-Agent").unwrap().starts_with("playlike/")));
}

#[test]
fn the_months_that_are_kept_do_not_count_as_games_of_their_folder() {
    let (server, folder) = (Server::new(|_, request| site(request)), tempdir().unwrap());
    let fetched = fetcher(&server, folder.path()).games(&bob(), &Query::default()).unwrap();
    let checksum = |path: PathBuf| Games::open(&[path], &Selection::default()).unwrap().checksum().unwrap();
    assert_eq!(checksum(folder.path().into()), checksum(fetched));
}

#[test]
fn a_query_chooses_games_and_spares_months() {
    let cases = [
        (Query { max: 1.try_into().ok(), ..Query::default() }, "e", 2),
        (Query { speeds: vec![Speed::Blitz, Speed::Correspondence], rated_only: true, ..Query::default() }, "eba", 8),
        (Query { until: "2024-01-31".parse().ok(), ..Query::default() }, "ba", 2),
        (Query { since: "2024-06-01".parse().ok(), ..Query::default() }, "ed", 2),
    ];
    for (query, expected, requests) in cases {
        let (server, folder) = (Server::new(|_, request| site(request)), tempdir().unwrap());
        assert_eq!(events(fetcher(&server, folder.path()).games(&bob(), &query)), expected);
        assert_eq!(server.requests().len(), requests, "{expected}");
    }
}

#[test]
fn passing_failures_are_outlasted() {
    let server = Server::new(|number, request| match number {
        0 => Reply::new(429, ""),
        2 => site(request).cut_at(20),
        3 => Reply::web_page(502),
        _ => site(request),
    });
    assert_eq!(events(fetcher(&server, tempdir().unwrap().path()).games(&bob(), &Query::default())), "edcba");
}

fn internal_error() -> Reply {
    Reply::new(404, json!({ "code": 0, "message": "An internal error has occurred. Please contact us." }).to_string())
}

#[test]
fn an_internal_error_with_status_404_is_tried_again_on_every_route() {
    let server = Server::new(|number, request| if number % 3 == 0 { internal_error() } else { site(request) });
    assert_eq!(events(fetcher(&server, tempdir().unwrap().path()).games(&bob(), &Query::default())), "edcba");
}

#[test]
fn an_internal_error_that_lasts_is_no_missing_player_and_no_empty_month() {
    for route in ["archives", "2024/01"] {
        let server = Server::new(
            move |_, request| if request.target.ends_with(route) { internal_error() } else { site(request) },
        );
        let folder = tempdir().unwrap();
        let message = format!("{route} (chess.com reports an internal error); run the same command again");
        assert_fails(fetcher(&server, folder.path()).games(&bob(), &Query::default()), &message);
        assert!(!folder.path().join("chesscom-bob.pgn").exists());
    }
}

#[test]
fn a_file_of_the_user_s_is_never_replaced() {
    let server = Server::new(|_, request| site(request));
    for (name, was_fetched) in
        [("chesscom-bob.pgn", false), ("chesscom-bob.pgn", true), ("chesscom-bob/2024-01.json", true)]
    {
        let folder = tempdir().unwrap();
        let fetch = || fetcher(&server, folder.path()).games(&bob(), &Query::default());
        if was_fetched {
            fetch().unwrap();
        }
        fs::write(folder.path().join(name), "{\"games\": []}").unwrap();
        assert_fails(fetch(), "would be replaced");
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), "{\"games\": []}");
    }
}

#[test]
fn each_refusal_is_explained_and_leaves_no_pgn() {
    let cases = [
        (Reply::new(404, "{}"), "chess.com has no player called \"bob\""),
        (Reply::new(410, "{}"), "chess.com has no player"),
        (Reply::web_page(403), "PLAYLIKE_CONTACT"),
        (Reply::web_page(200), "a web page"),
        (Reply::new(200, "{\"code\": 0}"), "missing field `archives`"),
        (Reply::new(200, "{\"archives\": []}"), "has no standard games on chess.com"),
    ];
    for (reply, message) in cases {
        let (server, folder) = (Server::playing([reply]), tempdir().unwrap());
        assert_fails(fetcher(&server, folder.path()).games(&bob(), &Query::default()), message);
        assert!(files_in(folder.path()).iter().all(|name| name == "chesscom-bob"), "{message}");
    }
}
