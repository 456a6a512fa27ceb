//! A player on one of the sites, and which of their games are wanted.

use std::fmt;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;

use chrono::{NaiveDate, NaiveTime};
use playlike_data::Speed;

use crate::file::file_in;
use crate::games_file::GamesFile;
use crate::{FetchError, Fetcher};

pub const SECONDS_A_DAY: i64 = 86_400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Lichess,
    ChessCom,
}

impl Service {
    fn prefix(self) -> &'static str {
        match self {
            Self::Lichess => "lichess",
            Self::ChessCom => "chesscom",
        }
    }

    /// Only what the sites allow in a name is taken, so that it is safe in a URL and a file name.
    pub fn account(self, name: &str) -> Result<Account, String> {
        let name = name.trim().trim_start_matches('@');
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        match is_plain && (1..=50).contains(&name.len()) {
            true => Ok(Account { service: self, name: name.to_ascii_lowercase() }),
            false => Err(format!("{name:?} is no user name on {self}, where one has letters, digits, - and _ only")),
        }
    }
}

impl fmt::Display for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Lichess => "Lichess",
            Self::ChessCom => "chess.com",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    pub(crate) service: Service,
    /// In lower case.
    pub(crate) name: String,
}

impl Account {
    pub(crate) fn unknown(&self) -> FetchError {
        FetchError::NoSuchPlayer { service: self.service.to_string(), name: self.name.clone() }
    }

    pub(crate) fn without_games(&self) -> FetchError {
        FetchError::NoGames { service: self.service.to_string(), name: self.name.clone() }
    }

    /// `lichess:NAME` or `chesscom:NAME`. `None` for any other text.
    pub fn parse(text: &str) -> Option<Result<Self, String>> {
        let (prefix, name) = text.split_once(':')?;
        let prefix = prefix.to_ascii_lowercase().replace("chess.com", "chesscom");
        let service = [Service::Lichess, Service::ChessCom].into_iter().find(|service| service.prefix() == prefix)?;
        Some(service.account(name))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn stem(&self) -> String {
        format!("{}-{}", self.service.prefix(), self.name)
    }
}

/// Games of standard chess only.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// The latest so many.
    pub max: Option<NonZeroUsize>,
    /// Empty for any.
    pub speeds: Vec<Speed>,
    pub rated_only: bool,
    /// The first and the last day, in UTC.
    pub since: Option<NaiveDate>,
    pub until: Option<NaiveDate>,
}

impl Query {
    pub(crate) fn most(&self) -> usize {
        self.max.map_or(usize::MAX, NonZeroUsize::get)
    }

    pub(crate) fn takes_speed(&self, speed: Option<Speed>) -> bool {
        self.speeds.is_empty() || speed.is_some_and(|speed| self.speeds.contains(&speed))
    }

    /// In seconds since 1970.
    pub(crate) fn period(&self) -> Range<i64> {
        self.since.map_or(0, start_of)..self.until.map_or(i64::MAX, |day| start_of(day) + SECONDS_A_DAY)
    }

    /// Each query has a file of its own, which can then be brought up to date.
    fn file_name(&self, account: &Account) -> String {
        let mut parts = vec![account.stem()];
        parts.extend(self.max.map(|max| format!("last-{max}")));
        parts.extend(std::collections::BTreeSet::from_iter(&self.speeds).into_iter().map(Speed::to_string));
        parts.extend(self.rated_only.then(|| "rated".into()));
        parts.extend(self.since.map(|day| format!("since-{day}")));
        parts.extend(self.until.map(|day| format!("until-{day}")));
        parts.join(".") + ".pgn"
    }
}

pub(crate) fn start_of(day: NaiveDate) -> i64 {
    day.and_time(NaiveTime::MIN).and_utc().timestamp()
}

impl Fetcher<'_> {
    /// Gives a PGN file, newest game first. Of what was fetched before, little is fetched again.
    pub fn games(&self, account: &Account, query: &Query) -> Result<PathBuf, FetchError> {
        let name = query.file_name(account);
        let path = self.folder.join(&name);
        if let Some(folder) = &self.from {
            return GamesFile::install(&file_in(folder, &name)?, &path).and(Ok(path));
        }
        if self.settings.contact.is_none() {
            tracing::info!(
                "{} asks programs for a contact; set PLAYLIKE_CONTACT to your e-mail address",
                account.service
            );
        }
        match account.service {
            Service::Lichess => self.lichess_games(account, query, &path)?,
            Service::ChessCom => self.chesscom_games(account, query, &path)?,
        }
        Ok(path)
    }

    /// As [`Self::games`], but makes do with the games from last time if the site cannot be reached.
    pub fn games_even_offline(&self, account: &Account, query: &Query) -> Result<PathBuf, FetchError> {
        let earlier = [query, &Query::default()].map(|query| self.folder.join(query.file_name(account)));
        match self.games(account, query) {
            Err(FetchError::Unreachable { url, why })
                if let Some(earlier) = earlier.into_iter().find(|path| path.is_file()) =>
            {
                tracing::warn!("cannot fetch {url} ({why}); using the games from last time, in {}", earlier.display());
                Ok(earlier)
            }
            outcome => outcome,
        }
    }
}
