use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use playlike_core::progress::Silent;
use playlike_data::Speed;
use playlike_fetch::{Account, FetchError, Fetcher, Query, Service, Settings};
use tempfile::{TempDir, tempdir};

use crate::lila::{DAY, Game, NEW_YEAR, blitz_games, chosen, export, reply_of};
use crate::server::{Reply, Server};
use crate::{RATE_LIMIT_PAUSE, assert_fails, fetcher, files_in, settings};

fn ann() -> Account {
    Service::Lichess.account("Ann").unwrap()
}

fn lichess(games: Vec<Game>) -> Server {
    Server::new(move |_, request| export(&games, request))
}

/// Breaks off within the game after the first `sent`, and then stays down.
fn failing_after(sent: usize, games: Vec<Game>) -> Server {
    Server::new(move |number, request| {
        let games = chosen(&games, request);
        let bytes = games.iter().take(sent).map(|game| game.pgn().len()).sum::<usize>();
        if number == 0 { reply_of(&games).cut_at(bytes + 50) } else { Reply::new(503, "") }
    })
}

fn fetch_all(server: &Server, folder: &TempDir) -> Result<PathBuf, FetchError> {
    fetcher(server, folder.path()).games(&ann(), &Query::default())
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
    let (server, folder) = (lichess(blitz_games(9)), tempdir().unwrap());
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
    let parameters = "clocks=true&since=1704067200000&until=1704153600000";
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
        let server = Server::new(|_, request| export(&blitz_games(30), request).cut_at(1200));
        let (folder, query) = (tempdir().unwrap(), Query { max: max.try_into().ok(), ..Query::default() });
        assert_eq!(numbers(fetcher(&server, folder.path()).games(&ann(), &query)), newest_first(expected));
        assert!(server.requests().len() > 5);
    }
}

#[test]
fn no_limit_on_a_reply_ends_an_export() {
    let blitz = Query { speeds: vec![Speed::Blitz], rated_only: true, ..Query::default() };
    let (server, folder) = (lichess(blitz_games(10_050)), tempdir().unwrap());
    assert!(numbers(fetcher(&server, folder.path()).games(&ann(), &blitz)) == newest_first(0..10_050));

    let capped = Server::new(|_, request| reply_of(chosen(&blitz_games(30), request).chunks(7).next().unwrap()));
    assert_eq!(numbers(fetch_all(&capped, &folder)), newest_first(0..30));
}

#[test]
fn games_are_chosen_by_their_tags() {
    let casual = |number| Game { is_rated: false, changed_ratings: false, ..Game::blitz(number) };
    let games = vec![
        Game::correspondence(0),
        Game { time_control: "1 day per move", ..Game::correspondence(1) },
        Game { time_control: "-", ..Game::correspondence(2) },
        Game { event: "casual blitz game", ..casual(3) },
        Game { event: "Hourly Blitz Arena", ..Game::blitz(4) },
        Game { event: "Club swiss", ..Game::blitz(5) },
        Game { event: "Rated Blitz Arena", ..casual(6) },
        Game { event: "Friendly swiss", ..casual(7) },
        Game { event: "Rated Blitz game", changed_ratings: false, ..Game::blitz(8) },
        Game { perf: "rapid", time_control: "300+5", ..Game::blitz(9) },
        Game { perf: "ultraBullet", time_control: "15+0", ..Game::blitz(10) },
        Game { perf: "chess960", variant: "Chess960", ..Game::blitz(11) },
        Game { variant: "From Position", ..casual(12) },
    ];
    let of_speeds = |speeds: &[Speed]| Query { speeds: speeds.into(), ..Query::default() };
    let cases = [
        (Query::default(), newest_first(0..11)),
        (of_speeds(&[Speed::Correspondence]), vec![2, 1, 0]),
        (of_speeds(&[Speed::Ultrabullet, Speed::Rapid]), vec![10, 9]),
        (Query { rated_only: true, ..of_speeds(&[Speed::Blitz]) }, vec![8, 5, 4]),
        (Query { rated_only: true, max: 4.try_into().ok(), ..Query::default() }, vec![10, 9, 8, 5]),
    ];
    let (server, folder) = (lichess(games), tempdir().unwrap());
    for (query, expected) in cases {
        assert_eq!(numbers(fetcher(&server, folder.path()).games(&ann(), &query)), expected, "{query:?}");
    }
}

#[test]
fn the_stream_is_left_once_there_are_enough_games() {
    let server = Server::new(|_, request| export(&blitz_games(80), request).slowly(Duration::from_millis(500)));
    let (folder, query) = (tempdir().unwrap(), Query { max: 3.try_into().ok(), ..Query::default() });
    assert_eq!(numbers(fetcher(&server, folder.path()).games(&ann(), &query)), [79, 78, 77]);
    assert!(server.requests()[0].time.elapsed() < Duration::from_millis(8 * 500));
}

#[test]
fn a_stream_that_breaks_among_unwanted_games_still_gets_on() {
    let mut games = blitz_games(40);
    games[0] = Game { perf: "rapid", time_control: "600+0", ..games[0] };
    let server = Server::new(move |_, request| export(&games, request).cut_at(1200));
    let (folder, query) = (tempdir().unwrap(), Query { speeds: vec![Speed::Rapid], ..Query::default() });
    assert_eq!(numbers(fetcher(&server, folder.path()).games(&ann(), &query)), [0]);
}

#[test]
fn wherever_an_export_is_interrupted_the_next_command_loses_no_game() {
    let mut games = blitz_games(8);
    // The one that began first ended nearly last, a year after most others.
    games[6] = Game { last_move: NEW_YEAR + 365 * DAY, ..Game::correspondence(6) };
    games[7] = Game { start: NEW_YEAR + 366 * DAY, last_move: NEW_YEAR + 366 * DAY, ..games[7] };
    for sent in 0..8 {
        let folder = tempdir().unwrap();
        assert_fails(fetch_all(&failing_after(sent, games.clone()), &folder), "run the same command again");
        assert_eq!(numbers(fetch_all(&lichess(games.clone()), &folder)), [7, 5, 4, 3, 2, 1, 0, 6], "{sent}");
    }
}

#[test]
fn a_later_command_goes_on_and_then_asks_only_for_recent_games() {
    let (folder, failing) = (tempdir().unwrap(), failing_after(6, blitz_games(30)));
    assert_fails(fetch_all(&failing, &folder), "(status 503); run the same command again");
    assert_eq!(files_in(folder.path()), ["lichess-ann.pgn.part"]);

    let server = lichess(blitz_games(40));
    assert_eq!(numbers(fetch_all(&server, &folder)), newest_first(0..40));
    let bounds =
        Vec::from_iter(server.targets().into_iter().map(|target| target.split_once('&').unwrap().1.to_owned()));
    let expected = [
        "until=1704067210000",
        "until=1704067201000",
        "since=1703980811000",
        "since=1703980811000&until=1704067201000",
    ];
    assert_eq!(bounds, expected);

    assert_eq!(
        numbers(fetcher(&failing, folder.path()).games_even_offline(&ann(), &Query::default())),
        newest_first(0..40)
    );
    assert_eq!(files_in(folder.path()), [".lichess-ann.pgn.playlike-receipt", "lichess-ann.pgn"]);
}

#[test]
fn games_with_a_receipt_of_version_1_are_built_on() {
    let (server, folder) = (lichess(blitz_games(5)), tempdir().unwrap());
    let fixture = Path::new("../../tests/data/formats/v1/fetched");
    for name in files_in(fixture) {
        fs::copy(fixture.join(&name), folder.path().join(name)).unwrap();
    }
    assert_eq!(numbers(fetch_all(&server, &folder)), newest_first(0..5));
    assert!(server.targets()[0].contains("since="), "{:?}", server.targets());
    assert_eq!(files_in(folder.path()), files_in(fixture));
}

#[test]
fn a_correspondence_game_that_has_ended_since_is_found() {
    let (folder, mut games) = (tempdir().unwrap(), vec![Game::correspondence(0), Game::blitz(2)]);
    assert_eq!(numbers(fetch_all(&lichess(games.clone()), &folder)), [2, 0]);
    games.push(Game { last_move: NEW_YEAR + DAY, ..Game::correspondence(1) });
    assert_eq!(numbers(fetch_all(&lichess(games), &folder)), [2, 1, 0]);
}

#[test]
fn what_came_from_the_search_index_is_not_built_on() {
    let as_fetched = |game: Game| format!("\n{}\n", game.pgn().trim());
    let mut games = blitz_games(5);
    games[4].start += 300 * DAY;
    let with_gap = as_fetched(games[4]) + &as_fetched(games[0]);
    for name in ["lichess-ann.pgn.part", "lichess-ann.pgn"] {
        let folder = tempdir().unwrap();
        fs::write(folder.path().join(name), &with_gap).unwrap();
        assert_eq!(numbers(fetch_all(&lichess(games.clone()), &folder)), newest_first(0..5), "{name}");
        let set_aside = fs::read_to_string(folder.path().join("lichess-ann.pgn.old")).ok();
        assert_eq!(set_aside.as_ref(), name.ends_with(".pgn").then_some(&with_gap));
    }
}

#[test]
fn a_file_that_the_user_made_or_edited_is_refused_before_any_request() {
    let folder = tempdir().unwrap();
    let fetched = fs::read_to_string(fetch_all(&lichess(blitz_games(3)), &folder).unwrap()).unwrap();
    let cases = [
        (folder, "lichess-ann.pgn", fetched.replacen("1. e4", "1. e4!", 1), "is not as `fetch` left it"),
        (tempdir().unwrap(), "lichess-ann.pgn", Game::blitz(7).pgn(), "nothing shows that `fetch` wrote it"),
        (tempdir().unwrap(), "lichess-ann.pgn.part", "My notes".into(), "`fetch` did not write it"),
    ];
    for (folder, name, text, message) in cases {
        let (server, path) = (lichess(blitz_games(5)), folder.path().join(name));
        fs::write(&path, &text).unwrap();
        assert_fails(fetch_all(&server, &folder), message);
        assert!(fs::read_to_string(path).unwrap() == text && server.requests().is_empty(), "{message}");
    }
}

#[test]
fn an_edit_during_the_download_is_kept() {
    let folder = tempdir().unwrap();
    let path = fetch_all(&lichess(blitz_games(3)), &folder).unwrap();
    let (edited, text) = (path.clone(), Game::blitz(7).pgn());
    let server = Server::new(move |_, request| {
        fs::write(&edited, &text).unwrap();
        export(&blitz_games(5), request)
    });
    assert_fails(fetch_all(&server, &folder), "is not as `fetch` left it");
    assert_eq!(numbers(Ok(path)), [7]);
}

#[test]
fn games_from_a_folder_replace_only_what_was_fetched() {
    let (server, from, to) = (lichess(blitz_games(3)), tempdir().unwrap(), tempdir().unwrap());
    fetch_all(&lichess(blitz_games(5)), &from).unwrap();
    let install = |to: &TempDir| {
        let fetcher = Fetcher::new(settings(&server), to.path().into(), Some(from.path().into()), &Silent);
        fetcher.games(&ann(), &Query::default())
    };
    let path = fetch_all(&server, &to).unwrap();
    assert_eq!([numbers(install(&to)), numbers(install(&from))], [newest_first(0..5), newest_first(0..5)]);
    fs::write(&path, "My notes").unwrap();
    assert_fails(install(&to), "is not as `fetch` left it");
    assert_eq!(fs::read_to_string(path).unwrap(), "My notes");
}

#[test]
fn too_many_requests_brings_a_pause_or_a_longer_one_if_asked() {
    let server = Server::new(|number, request| match number {
        0 => Reply::new(429, ""),
        1 => Reply::new(429, "").with("Retry-After: 1"),
        _ => export(&blitz_games(3), request),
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
        export(&blitz_games(9), request).slowly(Duration::from_millis(if number == 0 {
            600_000
        } else if number == 1 {
            400
        } else {
            0
        }))
    });
    let (folder, mut settings) = (tempdir().unwrap(), settings(&server));
    settings.patience.silence = Duration::from_secs(2);
    let games = Fetcher::new(settings, folder.path().into(), None, &Silent).games(&ann(), &Query::default());
    assert_eq!((numbers(games), server.requests().len()), (newest_first(0..9), 3));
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
