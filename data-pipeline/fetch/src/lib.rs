//! Downloads: a player's games from Lichess or chess.com, a month of Lichess, and the Maia weights.
//! One request is sent at a time, and a file gets its name only when it is whole.

mod account;
mod chesscom;
mod client;
mod error;
mod export;
mod file;
mod lichess;
mod month;
mod partial;
mod settings;
mod weights;

use std::path::PathBuf;

use playlike_data::progress::Progress;

pub use crate::account::{Account, Query, Service};
use crate::client::Client;
pub use crate::error::FetchError;
pub use crate::month::Month;
pub use crate::settings::{Patience, Settings};
pub use crate::weights::Maia2;

pub struct Fetcher<'a> {
    client: Client,
    settings: Settings,
    /// Where the files go.
    folder: PathBuf,
    /// Where they come from, if not from the network.
    from: Option<PathBuf>,
    progress: &'a dyn Progress,
}

impl<'a> Fetcher<'a> {
    pub fn new(settings: Settings, folder: PathBuf, from: Option<PathBuf>, progress: &'a dyn Progress) -> Self {
        Self { client: Client::new(&settings), settings, folder, from, progress }
    }
}
