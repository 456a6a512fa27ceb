//! Each service's documented behaviour, played by a server on loopback.

mod chesscom;
mod files;
mod hub;
mod lichess;
mod lila;
mod server;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use playlike_core::progress::Silent;
use playlike_fetch::{FetchError, Fetcher, Patience, Settings};

use crate::server::Server;

const RATE_LIMIT_PAUSE: Duration = Duration::from_millis(200);

fn settings(server: &Server) -> Settings {
    let url = || server.url.clone();
    Settings {
        lichess: url(),
        lichess_database: url(),
        chesscom: url(),
        maia1: url(),
        maia2200: url(),
        maia2: url(),
        hugging_face: url(),
        contact: Some("me@example.org".into()),
        lichess_token: None,
        hugging_face_token: None,
        certificates: None,
        patience: Patience {
            silence: Duration::from_secs(30),
            first_pause: Duration::from_millis(1),
            rate_limit_pause: RATE_LIMIT_PAUSE,
        },
    }
}

fn fetcher(server: &Server, folder: &Path) -> Fetcher<'static> {
    Fetcher::new(settings(server), folder.into(), None, &Silent)
}

#[track_caller]
fn assert_fails(outcome: Result<PathBuf, FetchError>, message: &str) {
    let error = outcome.unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}

fn files_in(folder: &Path) -> Vec<String> {
    let mut names =
        Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}
