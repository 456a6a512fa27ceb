//! Downloads: a player's games from Lichess or chess.com, a month of Lichess, the Maia weights, and language models.
//! One request is sent at a time, and a file gets its name only when it is whole.
//! It never takes the place of one that was made or changed by anyone else.

mod account;
mod chesscom;
mod client;
mod error;
mod export;
mod file;
mod games_file;
mod hub;
mod lichess;
mod month;
mod partial;
mod received;
mod settings;
mod weights;

use std::path::{Path, PathBuf};

use playlike_core::lock::Lock;
use playlike_core::progress::Progress;

pub use crate::account::{Account, Query, Service};
use crate::client::Client;
pub use crate::error::FetchError;
pub use crate::hub::HubModel;
pub use crate::month::Month;
pub use crate::settings::{Patience, Settings};
pub use crate::weights::{Maia2, Maia3};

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

/// Shuts out other commands from a download and the files that go with it.
fn lock(path: &Path) -> Result<Lock, FetchError> {
    Lock::try_take(path)?.ok_or_else(|| FetchError::Busy(path.into()))
}
