//! A player's games from Lichess, which sends them as one slow stream, newest first by their start.
//!
//! A broken stream is taken up at the time of the oldest game received, and a file from an earlier fetch
//! supplies all but the latest.
//!
//! Speed, variant and ratedness are judged here. Given `perfType` or `rated`, Lichess answers from a search
//! index, which stops at 10,000 games and is ordered by their last moves. So `max` is counted here too.

use std::collections::HashSet;
use std::io::{self, BufReader, Read, Write};
use std::ops::Range;
use std::path::Path;

use playlike_core::progress::{Task, Unit};
use playlike_data::Speed;

use crate::account::SECONDS_A_DAY;
use crate::client::{Failure, body, is_web_page};
use crate::export::{NotAnExport, games_in, games_of};
use crate::games_file::GamesFile;
use crate::received::Received;
use crate::{Account, FetchError, Fetcher, Query};

/// Longer than nearly any correspondence game lasts.
const CORRESPONDENCE_DAYS: i64 = 180;

impl Fetcher<'_> {
    pub(crate) fn lichess_games(&self, account: &Account, query: &Query, path: &Path) -> Result<(), FetchError> {
        let file = GamesFile::claim(path, is_spaced_as_fetched(path))?;
        let received = Received::resume(&file.lock)?;
        let is_resumed = received.kept > 0;
        self.complete(account, query, &file, received)?;
        // Games may have been played since the interruption.
        if is_resumed { self.complete(account, query, &file, Received::resume(&file.lock)?) } else { Ok(()) }
    }

    /// Fetches the games between those received and those from last time, and joins all three.
    fn complete(
        &self,
        account: &Account,
        query: &Query,
        file: &GamesFile,
        mut received: Received,
    ) -> Result<(), FetchError> {
        let earlier = file.earlier()?;
        let since = earlier.map_or(Ok(0), refresh_from)?.max(query.period().start);
        let total = query.max.map(|max| max.get() as u64);
        let task = self.progress.start("fetching games", Unit::Items("games"), received.kept as u64, total);
        // A reply that a limit has cut short looks whole, so only one with nothing new proves the end.
        let mut attempt = || self.receive_games(account, query, since, &mut received, &*task);
        while self.client.persist(&self.export_url(account), &mut attempt)? {}

        let (mut draft, mut ids) = (file.draft()?, HashSet::new());
        for game in received.games()?.chain(earlier.map(games_in).transpose()?.into_iter().flatten()) {
            let game = game?;
            if ids.len() < query.most() && ids.insert(game.id) {
                draft.write_all(game.text.as_bytes())?;
            }
        }
        if ids.is_empty() {
            return Err(account.without_games());
        }
        file.commit(draft)?;
        Ok(received.discard()?)
    }

    fn export_url(&self, account: &Account) -> String {
        format!("{}/api/games/user/{}", self.settings.lichess, account.name)
    }

    /// One attempt at the games from `since` to the oldest that has been received. Says whether to ask again.
    fn receive_games(
        &self,
        account: &Account,
        query: &Query,
        since: i64,
        received: &mut Received,
        task: &dyn Task,
    ) -> Result<bool, Failure> {
        // Tags have whole seconds, so the games of the oldest second are asked for again.
        let until = received.oldest.map_or(query.period().end, |oldest| oldest + 1);
        if received.kept >= query.most() || until <= since {
            return Ok(false);
        }
        let seen_before = received.seen();
        for game in games_of(BufReader::new(self.export(account, since..until)?)) {
            let (seen, kept) = (received.seen(), received.kept);
            received.add(&game.map_err(|cause| failure_of(cause, self.export_url(account)))?, query)?;
            if received.seen() > seen {
                self.client.note_gain();
                task.advance((received.kept - kept) as u64);
                task.status(format!("{} others passed over", received.seen() - received.kept));
            }
            if received.kept >= query.most() {
                return Ok(false);
            }
        }
        Ok(received.seen() > seen_before)
    }

    /// The PGN of all finished games that began within `period`.
    fn export(&self, account: &Account, period: Range<i64>) -> Result<impl Read + use<>, Failure> {
        let mut parameters = vec!["clocks=true".to_string()];
        parameters.extend((period.start > 0).then(|| format!("since={}000", period.start)));
        parameters.extend((period.end < i64::MAX).then(|| format!("until={}000", period.end)));
        let mut headers = vec![("Accept", "application/x-chess-pgn".into())];
        headers.extend(self.settings.lichess_token.as_ref().map(|token| ("Authorization", format!("Bearer {token}"))));

        let url = self.export_url(account);
        let reply = self.client.get(&format!("{url}?{}", parameters.join("&")), &headers)?;
        match reply.status().as_u16() {
            404 if is_web_page(&reply) => Err(FetchError::NoSuchPlayerOrRefused(account.name.clone()).into()),
            404 => Err(account.unknown().into()),
            _ => Ok(body(reply, &url, "PGN")?),
        }
    }
}

fn failure_of(cause: io::Error, url: String) -> Failure {
    match cause.get_ref().is_some_and(|cause| cause.is::<NotAnExport>()) {
        true => FetchError::Unexpected { url, found: cause.to_string(), expected: "PGN" }.into(),
        false => Failure::broken(cause),
    }
}

/// From when on games may be missing from an earlier file. Lichess chooses games by their start and sends
/// only finished ones, so some that began before the newest may have ended since.
fn refresh_from(earlier: &Path) -> Result<i64, FetchError> {
    let (mut newest, mut days) = (0, 1);
    for game in games_in(earlier)? {
        let game = game.map_err(|cause| FetchError::in_the_way(earlier, format!("it is no export ({cause})")))?;
        newest = newest.max(game.time);
        days = if game.speed() == Some(Speed::Correspondence) { CORRESPONDENCE_DAYS } else { days };
    }
    Ok(newest - days * SECONDS_A_DAY)
}

/// Whether the file is games of an export with one blank line before each. Lichess itself puts two after each.
fn is_spaced_as_fetched(path: &Path) -> bool {
    let is_as_long_as_its_games = || -> io::Result<bool> {
        let games = games_in(path)?.map(|game| Ok(game?.text.len() as u64)).sum::<io::Result<u64>>()?;
        Ok(games == path.metadata()?.len())
    };
    path.is_file() && is_as_long_as_its_games().unwrap_or(false)
}
