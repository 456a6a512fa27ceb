use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use playlike_data::Speed;
use playlike_data::progress::Silent;
use playlike_fetch::{Account, FetchError, Fetcher, Query, Service, Settings};
use tempfile::tempdir;

use crate::server::{Reply, Request, Server};
use crate::{RATE_LIMIT_PAUSE, assert_fails, fetcher, files_in, settings};

/// 2024-01-01, in milliseconds.
const NEW_YEAR: usize = 1_704_067_200_000;

fn ann() -> Account {
    Service::Lichess.account("Ann").unwrap()
}

/// Of games 0 to `played`, which begin 400 ms apart, so that some share a second.
fn export(played: usize, request: &Request) -> String {
    let number = |name, default| request.parameter(name).map_or(default, |value| value.parse().unwrap());
    let period = number("since", 0)..number("until", usize::MAX);
    let games = (0..played).rev().filter(|game| period.contains(&(NEW_YEAR + 400 * game)));
    let text = |game: usize| {
        format!(
            "[Event \"rated blitz game\"]\n[Site \"https://lichess.org/{game}\"]\n[UTCDate \"2024.01.01\"]\n\
             [UTCTime \"00:00:{:02}\"]\n\n1. e4 {{ [%clk 0:03:00] }} 1-0\n\n\n",
            400 * game / 1000
        )
    };
    games.take(number("max", usize::MAX)).map(text).collect()
}

fn numbers(path: Result<PathBuf, FetchError>) -> Vec<usize> {
    let text = fs::read_to_string(path.unwrap()).unwrap();
    assert_eq!(text.matches("[Event").count(), text.matches(" 1-0\n").count(), "every game is whole");
    text.lines()
        .filter_map(|line| line.strip_prefix("[Site \"https://lichess.org/")?.strip_suffix("\"]")?.parse().ok())
        .collect()
}

fn newest_first(games: std::ops::Range<usize>) -> Vec<usize> {
    games.rev().collect()
}

#[test]
fn the_request_is_as_lichess_asks() {
    let (server, folder) = (Server::new(|_, request| Reply::new(200, export(9, request))), tempdir().unwrap());
    let settings = Settings { lichess_token: Some("secret".into()), ..settings(&server) };
    let day = Some("2024-01-01".parse().unwrap());
    let query = Query {
        max: 4.try_into().ok(),
        speeds: vec![Speed::Ultrabullet, Speed::Blitz],
        rated_only: true,
        since: day,
        until: day,
    };
    assert_eq!(
        numbers(Fetcher::new(settings, folder.path().into(), None, &Silent).games(&ann(), &query)),
        [8, 7, 6, 5]
    );

    let [request] = &server.requests()[..] else { panic!("one request") };
    let parameters = "clocks=true&perfType=ultraBullet,blitz&rated=true&since=1704067200000&until=1704153600000&max=4";
    assert_eq!(request.target, format!("/api/games/user/ann?{parameters}"));
    assert_eq!(
        [request.header("Accept"), request.header("Authorization")],
        [Some("application/x-chess-pgn"), Some("Bearer secret")]
    );
    let agent = request.header("User-Agent").unwrap();
    assert!(agent.starts_with("playlike/") && agent.contains("me@example.org"), "{agent}");
}

#[test]
fn a_stream_that_keeps_breaking_is_resumed_with_each_game_once() {
    for (max, expected) in [(0, 0..30), (20, 10..30)] {
        let server = Server::new(|_, request| Reply::new(200, export(30, request)).cut_at(650));
        let (folder, query) = (tempdir().unwrap(), Query { max: max.try_into().ok(), ..Query::default() });
        assert_eq!(numbers(fetcher(&server, folder.path()).games(&ann(), &query)), newest_first(expected));
        assert!(server.requests().len() > 5);
    }
}

#[test]
fn a_later_command_goes_on_and_then_asks_only_for_recent_games() {
    let folder = tempdir().unwrap();
    let failing =
        Server::new(
            |number, request| {
                if number == 0 { Reply::new(200, export(30, request)).cut_at(1000) } else { Reply::new(503, "") }
            },
        );
    assert_fails(
        fetcher(&failing, folder.path()).games(&ann(), &Query::default()),
        "(status 503); run the same command again",
    );
    assert_eq!(files_in(folder.path()), ["lichess-ann.pgn.part"]);

    let server = Server::new(|_, request| Reply::new(200, export(40, request)));
    assert_eq!(numbers(fetcher(&server, folder.path()).games(&ann(), &Query::default())), newest_first(0..40));
    let bounds = Vec::from_iter(
        server
            .requests()
            .iter()
            .map(|request| ["since", "until"].map(|name| request.parameter(name).map(String::from))),
    );
    assert_eq!(bounds, [[None, Some("1704067210000".into())], [Some("1703980811000".into()), None]]);

    assert_eq!(
        numbers(fetcher(&failing, folder.path()).games_even_offline(&ann(), &Query::default())),
        newest_first(0..40)
    );
    assert_eq!(files_in(folder.path()), ["lichess-ann.pgn"]);

    let path = folder.path().join("lichess-ann.pgn");
    let annotated = fs::read_to_string(&path).unwrap().replacen("1-0\n", "1-0\n; my note\n", 1);
    fs::write(&path, &annotated).unwrap();
    assert_fails(fetcher(&server, folder.path()).games(&ann(), &Query::default()), "is not as `fetch` left it");
    assert_eq!(fs::read_to_string(path).unwrap(), annotated);
}

#[test]
fn too_many_requests_brings_a_pause_or_a_longer_one_if_asked() {
    let server = Server::new(|number, request| match number {
        0 => Reply::new(429, ""),
        1 => Reply::new(429, "").with("Retry-After: 1"),
        _ => Reply::new(200, export(3, request)),
    });
    let folder = tempdir().unwrap();
    assert_eq!(numbers(fetcher(&server, folder.path()).games(&ann(), &Query::default())), [2, 1, 0]);
    let times = Vec::from_iter(server.requests().iter().map(|request| request.time));
    assert!(times[1] - times[0] >= RATE_LIMIT_PAUSE && times[2] - times[1] >= Duration::from_secs(1));
    assert!(Settings::from_environment().patience.rate_limit_pause >= Duration::from_secs(60));
}

#[test]
fn silence_times_out_but_a_slow_stream_does_not() {
    let server = Server::new(|number, request| {
        Reply::new(200, export(9, request)).slowly(Duration::from_millis(if number == 0 { 600_000 } else { 400 }))
    });
    let (folder, mut settings) = (tempdir().unwrap(), settings(&server));
    settings.patience.silence = Duration::from_secs(2);
    let games = Fetcher::new(settings, folder.path().into(), None, &Silent).games(&ann(), &Query::default());
    assert_eq!((numbers(games), server.requests().len()), (newest_first(0..9), 2));
}

#[test]
fn each_refusal_is_explained_and_leaves_no_file() {
    let cases = [
        (Reply::new(404, "{\"error\":\"Not found\"}"), "Lichess has no player called \"ann\""),
        (Reply::web_page(404), "or it turned this program away"),
        (Reply::web_page(200), "a web page, and not with PGN"),
        (Reply::new(200, "<html>\n"), "text that begins \"<html>"),
        (Reply::new(200, ""), "has no standard games on Lichess"),
        (Reply::new(401, ""), "LICHESS_TOKEN"),
        (Reply::new(429, "").with("Retry-After: 86400"), "a pause of 86400 s"),
    ];
    for (reply, message) in cases {
        let (server, folder) = (Server::playing([reply]), tempdir().unwrap());
        assert_fails(fetcher(&server, folder.path()).games(&ann(), &Query::default()), message);
        assert!(files_in(folder.path()).is_empty() && server.requests().len() == 1, "{message}");
    }
}

#[test]
fn a_name_cannot_reach_beyond_its_place_in_a_url_or_a_path() {
    assert_eq!(Account::parse("Lichess:@ANN"), Some(Ok(ann())));
    assert_eq!(Account::parse("C:\\games.pgn"), None);
    for name in ["", "..", "a/b", "a?max=1", "a b", "a\r\nb", "é"] {
        assert!(Account::parse(&format!("chesscom:{name}")).unwrap().is_err(), "{name}");
    }
}
