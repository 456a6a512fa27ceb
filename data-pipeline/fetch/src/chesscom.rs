//! A player's games from chess.com, which serves them a month at a time. Each reply is kept with its
//! `ETag`, so that only months that have changed are sent again.

use std::io::{self, Read, Write};
use std::path::Path;

use chrono::{Datelike, NaiveDate};
use playlike_core::lock::holds_something;
use playlike_core::progress::Unit;
use playlike_core::stored::Format;
use playlike_data::Speed;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::client::{Failure, Reply, document, header};
use crate::games_file::GamesFile;
use crate::{Account, FetchError, Fetcher, Month, Query};

const FORMAT: Format = Format { name: "playlike-chesscom-reply", version: 1 };
const ARCHIVES: &str = "archives";
/// What tells a failure of chess.com's own from a missing player or month. Both have status 404.
const INTERNAL_ERROR: &str = "An internal error has occurred";

#[derive(Serialize, Deserialize)]
struct Archives {
    /// URLs that end in `YYYY/MM`.
    archives: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Archive {
    /// By end time.
    games: Vec<Game>,
}

#[derive(Serialize, Deserialize)]
struct Game {
    pgn: Option<String>,
    rules: Option<String>,
    rated: Option<bool>,
    time_class: Option<String>,
    end_time: Option<i64>,
}

impl Game {
    fn is_wanted(&self, query: &Query) -> bool {
        let speed =
            self.time_class.as_ref().and_then(|class| class.replace("daily", "correspondence").parse::<Speed>().ok());
        self.rules.as_deref().is_none_or(|rules| rules == "chess")
            && (!query.rated_only || self.rated == Some(true))
            && query.takes_speed(speed)
            && self.end_time.is_none_or(|time| query.period().contains(&time))
    }
}

#[derive(Serialize, Deserialize)]
struct Kept<T> {
    etag: Option<String>,
    /// `None` after status 410, which means never to ask again.
    reply: Option<T>,
}

impl Fetcher<'_> {
    pub(crate) fn chesscom_games(&self, account: &Account, query: &Query, path: &Path) -> Result<(), FetchError> {
        let has_replies = self.folder.join(account.stem()).is_dir();
        let file = GamesFile::claim(path, has_replies && file_mentions(path, "[Site \"Chess.com\"]"))?;
        let Archives { archives } = self.ask(account, ARCHIVES)?.ok_or(account.unknown())?;
        // Only the month is taken from each URL, so that a reply cannot send requests elsewhere.
        let month_in = |url: &String| url.trim_end_matches('/').rsplit_once("/games/")?.1.parse::<Month>().ok();
        let mut months = Vec::from_iter(archives.iter().filter_map(month_in));
        let month_of = |day: NaiveDate| Month { year: day.year() as u16, month: day.month() as u8 };
        months.retain(|&month| {
            query.since.is_none_or(|day| month >= month_of(day)) && query.until.is_none_or(|day| month <= month_of(day))
        });
        months.sort();
        months.dedup();

        let task = self.progress.start("fetching games", Unit::Items("months"), 0, Some(months.len() as u64));
        let (mut draft, mut count) = (file.draft()?, 0);
        while count < query.most()
            && let Some(Month { year, month }) = months.pop()
        {
            let Some(Archive { games }) = self.ask(account, &format!("{year}/{month:02}"))? else {
                tracing::warn!("chess.com lists {year}-{month:02}, but does not have it");
                continue;
            };
            let wanted = games.iter().rev().filter(|game| game.is_wanted(query)).filter_map(|game| game.pgn.as_deref());
            for pgn in wanted.take(query.most() - count) {
                draft.write_all(format!("{}\n\n", pgn.trim()).as_bytes())?;
                count += 1;
            }
            task.advance(1);
            task.status(format!("{count} games"));
        }
        if count == 0 {
            return Err(account.without_games());
        }
        file.commit(draft)
    }

    /// `None` if chess.com has no such thing. A month that it had before is not lost for that.
    fn ask<T: Serialize + DeserializeOwned>(&self, account: &Account, route: &str) -> Result<Option<T>, FetchError> {
        let url = format!("{}/pub/player/{}/games/{route}", self.settings.chesscom, account.name);
        let path = self.folder.join(account.stem()).join(route.replace('/', "-") + ".json");
        let (etag, mut earlier) = match FORMAT.read::<Kept<T>>(&path) {
            Ok(Kept { reply: None, .. }) => return Ok(None),
            Ok(Kept { etag, reply }) => (etag, reply),
            Err(_) if holds_something(&path) && !file_mentions(&path, FORMAT.name) => {
                return Err(FetchError::in_the_way(&path, "`fetch` did not write it"));
            }
            // A damaged one is simply fetched again.
            Err(_) => (None, None),
        };
        let headers = Vec::from_iter(etag.map(|etag| ("If-None-Match", etag)));
        self.client.persist(&url, || {
            let reply = self.client.get(&url, &headers)?;
            let kept = match reply.status().as_u16() {
                304 if earlier.is_some() => return Ok(earlier.take()),
                404 => {
                    require_absence(reply)?;
                    return Ok(earlier.take().filter(|_| route != ARCHIVES));
                }
                410 => Kept { etag: None, reply: None },
                _ => {
                    let etag = header(&reply, "ETag").map(String::from);
                    let parsed =
                        serde_json::from_slice(&document(reply, &url, "JSON")?).map_err(|error| {
                            match error.is_eof() {
                                true => Failure::broken("the reply ends early"),
                                false => FetchError::Unexpected {
                                    url: url.clone(),
                                    found: format!("other text ({error})"),
                                    expected: "JSON of games",
                                }
                                .into(),
                            }
                        })?;
                    Kept { etag, reply: Some(parsed) }
                }
            };
            FORMAT.write(&path, &kept)?;
            Ok(kept.reply)
        })
    }
}

/// Fails unless a reply of status 404 means what it says.
fn require_absence(reply: Reply) -> Result<(), Failure> {
    match mentions(reply.into_body().into_reader(), INTERNAL_ERROR).map_err(Failure::broken)? {
        true => Err(Failure::Passing("chess.com reports an internal error".into())),
        false => Ok(()),
    }
}

fn file_mentions(path: &Path, phrase: &str) -> bool {
    path.is_file() && fs_err::File::open(path).and_then(|file| mentions(file, phrase)).unwrap_or(false)
}

/// Looks only at the start of the text.
fn mentions(text: impl Read, phrase: &str) -> io::Result<bool> {
    let mut start = Vec::new();
    text.take(4096).read_to_end(&mut start)?;
    Ok(String::from_utf8_lossy(&start).contains(phrase))
}
