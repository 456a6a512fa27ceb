use playlike_fetch::Maia3;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, thread};

use playlike_core::progress::Silent;
use playlike_core::stored::Checksum;
use playlike_fetch::{FetchError, Fetcher, Maia2};
use tempfile::tempdir;

use crate::server::{Reply, Request, Server};
use crate::{assert_fails, fetcher, files_in, settings};

const NAME: &str = "lichess_db_standard_rated_2013-01.pgn.zst";

fn archive() -> String {
    (0..1000).map(|number| format!("{number:04}")).collect()
}

fn checksums() -> String {
    format!("{}  {}\n{}  {NAME}\n", "0".repeat(64), NAME.replace("2013-01", "2013-02"), Checksum::of_text(&archive()))
}

fn database(file: impl Fn(usize, &Request) -> Reply + Send + 'static) -> Server {
    Server::new(move |number, request| match request.target.strip_prefix("/standard/") {
        Some("sha256sums.txt") => Reply::new(200, checksums()),
        Some(NAME) => file(number, request),
        _ => Reply::web_page(404),
    })
}

fn with_ranges(request: &Request) -> Reply {
    match request.header("Range").map(|range| range["bytes=".len()..range.len() - 1].parse::<usize>().unwrap()) {
        None => Reply::new(200, archive()),
        Some(4000..) => Reply::new(416, ""),
        Some(start) => Reply::new(206, &archive()[start..]).with(&format!("Content-Range: bytes {start}-3999/4000")),
    }
}

fn january(server: &Server, folder: &Path) -> Result<PathBuf, FetchError> {
    fetcher(server, folder).lichess_month("2013-01".parse().unwrap())
}

fn ranges(server: &Server) -> Vec<String> {
    let requests = server.requests().into_iter().filter(|request| request.target.ends_with(NAME));
    requests.map(|request| request.header("Range").unwrap_or("all").into()).collect()
}

#[test]
fn a_broken_download_is_resumed_and_a_whole_one_not_repeated() {
    let (server, folder) = (database(|_, request| with_ranges(request).cut_at(600)), tempdir().unwrap());
    for _ in 0..2 {
        assert_eq!(fs::read_to_string(january(&server, folder.path()).unwrap()).unwrap(), archive());
        assert_eq!(ranges(&server)[..3], ["all", "bytes=600-", "bytes=1200-"]);
        assert_eq!((ranges(&server).len(), files_in(folder.path())), (7, vec![NAME.into()]));
    }
}

#[test]
fn whatever_an_earlier_command_left_the_right_file_results() {
    let part = format!("{NAME}.part");
    let cases: [(&str, String, &[&str]); 5] = [
        (&part, archive()[..100].into(), &["bytes=100-"]),
        (&part, archive(), &["bytes=4000-"]),
        (&part, "x".repeat(100), &["bytes=100-", "all"]),
        (&part, "x".repeat(5000), &["bytes=5000-", "all"]),
        (NAME, String::new(), &["all"]),
    ];
    for (name, left, expected) in cases {
        let (server, folder) = (database(|_, request| with_ranges(request)), tempdir().unwrap());
        fs::write(folder.path().join(name), left).unwrap();
        assert_eq!(fs::read_to_string(january(&server, folder.path()).unwrap()).unwrap(), archive());
        assert_eq!(ranges(&server), expected);
    }
}

#[test]
fn a_server_without_ranges_means_starting_again_but_not_for_ever() {
    let once = database(|number, _| Reply::new(200, archive()).cut_at(if number == 1 { 600 } else { 4000 }));
    let folder = tempdir().unwrap();
    assert_eq!(fs::read_to_string(january(&once, folder.path()).unwrap()).unwrap(), archive());
    assert_eq!(ranges(&once), ["all", "bytes=600-"]);

    let always = database(|_, _| Reply::new(200, archive()).cut_at(600));
    assert_fails(january(&always, tempdir().unwrap().path()), "run the same command again");
}

#[test]
fn a_wrong_file_never_gets_its_name() {
    let folder = tempdir().unwrap();
    let server = database(|_, _| Reply::new(200, "another file"));
    assert_fails(january(&server, folder.path()), "it is damaged or another file");
    assert_fails(fetcher(&server, folder.path()).lichess_month("2099-01".parse().unwrap()), "from 2013-01 to 2013-02");
    assert_fails(fetcher(&server, folder.path()).maia1(), "maia-1100.pb.gz answered with status 404");

    let other = Server::new(|_, _| Reply::new(200, "other weights"));
    assert_fails(fetcher(&other, folder.path()).maia3(Maia3::ALL[0]), "should have ba14208b");
    assert_eq!(other.targets()[0], "/UofTCSSLab/Maia3-5M/resolve/b6559de2398d7140b985f28fd2c19fb5e47ddabe/maia3-5m.pt");

    let quota = Server::playing([Reply::web_page(200)]);
    assert_fails(fetcher(&quota, folder.path()).maia2(Maia2::Rapid), "a web page, and not with the file");
    assert_eq!(quota.targets(), ["/download?id=1gbC1-c7c0EQOPPAVpGWubezeEW8grVwc&export=download&confirm=t"]);
    assert!(files_in(folder.path()).is_empty());
}

#[test]
fn two_commands_do_not_share_a_download() {
    let slow = database(|_, request| with_ranges(request).slowly(Duration::from_millis(200)));
    let (server, folder) = (database(|_, request| with_ranges(request)), tempdir().unwrap());
    thread::scope(|scope| {
        let first = scope.spawn(|| january(&slow, folder.path()));
        while ranges(&slow).is_empty() {
            thread::sleep(Duration::from_millis(1));
        }
        assert_fails(january(&server, folder.path()), "another playlike");
        assert_eq!(fs::read_to_string(first.join().unwrap().unwrap()).unwrap(), archive());
    });
}

#[test]
fn another_file_of_the_same_name_is_never_replaced() {
    let (server, from, to) = (database(|_, request| with_ranges(request)), tempdir().unwrap(), tempdir().unwrap());
    fs::write(from.path().join(NAME), archive()).unwrap();
    let names = [NAME, "blitz_model.pt", "maia-1100.pb.gz"];
    names.iter().for_each(|name| fs::write(to.path().join(name), "my own").unwrap());
    for from in [None, Some(from.path().into())] {
        let fetcher = Fetcher::new(settings(&server), to.path().into(), from, &Silent);
        for outcome in [fetcher.lichess_month("2013-01".parse().unwrap()), fetcher.maia2(Maia2::Blitz), fetcher.maia1()]
        {
            assert_fails(outcome, "would be replaced, and it has another SHA-256");
        }
    }
    assert!(names.iter().all(|name| fs::read_to_string(to.path().join(name)).unwrap() == "my own"));
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through() {
    let (server, folder, scratch) =
        (database(|_, request| with_ranges(request)), tempdir().unwrap(), tempdir().unwrap());
    std::os::unix::fs::symlink(scratch.path().join("month"), folder.path().join(NAME)).unwrap();
    assert!(january(&server, folder.path()).unwrap().is_symlink());
    assert_eq!(fs::read_to_string(scratch.path().join("month")).unwrap(), archive());
}

#[test]
fn a_folder_takes_the_place_of_the_network_and_is_checked_alike() {
    let (server, from, to) = (Server::playing([Reply::new(500, "")]), tempdir().unwrap(), tempdir().unwrap());
    let fetcher = Fetcher::new(settings(&server), to.path().into(), Some(from.path().into()), &Silent);
    let month = "2013-01".parse().unwrap();
    assert_fails(fetcher.lichess_month(month), "`--from` names a folder");
    for (name, contents) in
        [("sha256sums.txt", checksums()), (NAME, "damaged".into()), ("blitz_model.pt", "other".into())]
    {
        fs::write(from.path().join(name), contents).unwrap();
    }
    assert_fails(fetcher.lichess_month(month), "it is damaged");
    assert_fails(fetcher.maia2(Maia2::Blitz), "should have 5090d5d0");
    fs::write(from.path().join(NAME), archive()).unwrap();
    assert_eq!(fs::read_to_string(fetcher.lichess_month(month).unwrap()).unwrap(), archive());
    assert!(server.requests().is_empty() && files_in(to.path()) == [NAME]);
}

#[test]
#[ignore = "needs PLAYLIKE_REFERENCE_DATA"]
fn the_real_maia1_networks_pass_from_a_server_and_from_a_folder() {
    let real =
        PathBuf::from(env::var_os("PLAYLIKE_REFERENCE_DATA").expect("PLAYLIKE_REFERENCE_DATA")).join("weights/maia1");
    let served = real.clone();
    // GitHub sends each on to another address.
    let server = Server::new(move |_, request| match request.target.strip_prefix("/assets/") {
        Some("maia-2200.pb.gz") => Reply::new(200, fs::read(served.join("../maia2200/maia-2200.pb.gz")).unwrap()),
        Some(name) => Reply::new(200, fs::read(served.join(name)).unwrap()),
        None => Reply::new(302, "").with(&format!("Location: /assets{}", request.target)),
    });
    for from in [None, Some(real.clone())] {
        let folder = tempdir().unwrap();
        // The folder has only the nine, which is enough.
        let expected = [files_in(&real), Vec::from_iter(from.is_none().then(|| "maia-2200.pb.gz".into()))].concat();
        let installed = Fetcher::new(settings(&server), folder.path().into(), from, &Silent).maia1().unwrap();
        assert_eq!((files_in(&installed), server.requests().len()), (expected, 20));
    }
}
