//! A player's games from Lichess, which sends them as one slow stream, newest first.
//!
//! Whole games go to a partial file as they come. A broken stream is taken up at the time of the
//! oldest of them, and a file from an earlier fetch supplies all but the latest.

use std::collections::HashSet;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use playlike_data::Speed;
use playlike_data::progress::{Task, Unit};

use crate::account::SECONDS_A_DAY;
use crate::client::{Failure, body, is_web_page};
use crate::export::{Exported, NotAnExport, games_in};
use crate::partial::Partial;
use crate::{Account, FetchError, Fetcher, Query};

/// Longer than nearly any correspondence game lasts.
const CORRESPONDENCE_DAYS: i64 = 180;
const ALL_SPEEDS: &str = "ultraBullet,bullet,blitz,rapid,classical,correspondence";

impl Fetcher<'_> {
    pub(crate) fn lichess_games(&self, account: &Account, query: &Query, path: &Path) -> Result<PathBuf, FetchError> {
        let since = refresh_from(path)?.max(query.period().start);
        let mut received = Received::resume(path)?;
        let is_resumed = !received.ids.is_empty();

        let url = format!("{}/api/games/user/{}", self.settings.lichess, account.name);
        let total = query.max.map(|max| max.get() as u64);
        let task = self.progress.start("fetching games", Unit::Items("games"), received.ids.len() as u64, total);
        self.client.persist(&url, || self.receive_games(&url, account, query, since, &mut received, &*task))?;

        if path.is_file() {
            games_in(path)?.try_for_each(|game| received.add(&game?, query.most()).map(drop))?;
        }
        if received.ids.is_empty() {
            return Err(FetchError::NoGames(account.clone()));
        }
        let path = received.file.commit()?;
        // Games may have been played since the interruption.
        if is_resumed { self.lichess_games(account, query, &path) } else { Ok(path) }
    }

    /// One attempt at the games from `since` to the oldest that has been received.
    fn receive_games(
        &self,
        url: &str,
        account: &Account,
        query: &Query,
        since: i64,
        received: &mut Received,
        task: &dyn Task,
    ) -> Result<(), Failure> {
        // Tags have whole seconds, so the games of the oldest second are asked for again.
        let until = received.oldest.map_or(query.period().end, |oldest| oldest + 1);
        if received.ids.len() >= query.most() || until <= since {
            return Ok(());
        }
        let speeds = Vec::from_iter(query.speeds.iter().map(Speed::to_string)).join(",").replace("ultrab", "ultraB");
        let mut parameters = vec!["clocks=true".to_string()];
        parameters.push(format!("perfType={}", if speeds.is_empty() { ALL_SPEEDS } else { &speeds }));
        parameters.extend(query.rated_only.then(|| "rated=true".into()));
        parameters.extend((since > 0).then(|| format!("since={since}000")));
        parameters.extend((until < i64::MAX).then(|| format!("until={until}000")));
        parameters
            .extend(query.max.map(|max| format!("max={}", max.get() - received.ids.len() + received.in_oldest_second)));
        let mut headers = vec![("Accept", "application/x-chess-pgn".into())];
        headers.extend(self.settings.lichess_token.as_ref().map(|token| ("Authorization", format!("Bearer {token}"))));

        let reply = self.client.get(&format!("{url}?{}", parameters.join("&")), &headers)?;
        match reply.status().as_u16() {
            404 if is_web_page(&reply) => return Err(FetchError::NoSuchPlayerOrRefused(account.name.clone()).into()),
            404 => return Err(FetchError::NoSuchPlayer(account.clone()).into()),
            _ => {}
        }
        let mut stream = BufReader::new(body(reply, url, "PGN")?);
        loop {
            match Exported::read(&mut stream) {
                Ok(Some(game)) if received.add(&game, query.most())? => {
                    self.client.note_gain();
                    task.advance(1);
                }
                Ok(Some(_)) if received.ids.len() < query.most() => {}
                Ok(_) => return Ok(()),
                Err(cause) if cause.get_ref().is_some_and(|cause| cause.is::<NotAnExport>()) => {
                    return Err(
                        FetchError::Unexpected { url: url.into(), found: cause.to_string(), expected: "PGN" }.into()
                    );
                }
                Err(cause) => return Err(Failure::broken(cause)),
            }
        }
    }
}

/// From when on games may be missing from an earlier file. Lichess chooses games by their start and sends
/// only finished ones, so some that began before the newest may have ended since.
fn refresh_from(earlier: &Path) -> Result<i64, FetchError> {
    let (mut newest, mut days) = (0, 1);
    for game in earlier.is_file().then(|| games_in(earlier)).transpose()?.into_iter().flatten() {
        let game = game.map_err(|cause| FetchError::Edited { path: earlier.into(), why: cause.to_string() })?;
        newest = newest.max(game.time);
        days = if game.text.contains("[TimeControl \"-\"]") { CORRESPONDENCE_DAYS } else { days };
    }
    Ok(newest - days * SECONDS_A_DAY)
}

/// The games in the partial file.
struct Received {
    file: Partial,
    ids: HashSet<String>,
    oldest: Option<i64>,
    in_oldest_second: usize,
}

impl Received {
    fn resume(path: &Path) -> Result<Self, FetchError> {
        let mut received = Self { file: Partial::open(path)?, ids: HashSet::new(), oldest: None, in_oldest_second: 0 };
        let mut whole_bytes = 0;
        for game in games_in(received.file.path())?.map_while(Result::ok) {
            received.note(&game);
            whole_bytes += game.text.len() as u64;
        }
        received.file.truncate(whole_bytes)?;
        Ok(received)
    }

    /// Says whether the game was new, and there was room for it.
    fn add(&mut self, game: &Exported, most: usize) -> io::Result<bool> {
        let is_wanted = self.ids.len() < most && !self.ids.contains(&game.id);
        if is_wanted {
            self.file.append(game.text.as_bytes())?;
            self.note(game);
        }
        Ok(is_wanted)
    }

    fn note(&mut self, game: &Exported) {
        self.ids.insert(game.id.clone());
        self.in_oldest_second = if self.oldest == Some(game.time) { self.in_oldest_second + 1 } else { 1 };
        self.oldest = Some(game.time);
    }
}
