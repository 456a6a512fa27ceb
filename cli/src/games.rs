//! `GAMES` on a command line, and the options that choose among them.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::{OsStringValueParser, TypedValueParser};
use playlike_chess::{Clock, Rating};
use playlike_core::home;
use playlike_core::progress::Progress;
use playlike_data::{Filter, Games, History, PlyFilter, Selection, Speed, TextEncoding};
use playlike_fetch::{Account, Fetcher, Query, Settings};

/// Enough for the 20,000 positions that `adapt` takes, and under a minute from Lichess.
const GAMES_OF_AN_ACCOUNT: Option<NonZeroUsize> = NonZeroUsize::new(1000);

#[derive(Clone)]
enum Origin {
    Path(PathBuf),
    Account(Account),
}

impl Origin {
    fn parse(text: OsString) -> Result<Self, String> {
        let path = PathBuf::from(text);
        let account = path.to_str().filter(|_| !path.exists()).and_then(Account::parse);
        account.map_or(Ok(Self::Path(path)), |account| account.map(Self::Account))
    }
}

#[derive(Args)]
pub struct GamesOptions {
    /// Files of games (PGN, JSON or CSV, perhaps in an archive; - for stdin), folders of them, or a dataset.
    /// lichess:NAME and chesscom:NAME fetch that player's latest 1000 games
    #[arg(required = true, value_name = "GAMES", value_parser = OsStringValueParser::new().try_map(Origin::parse))]
    games: Vec<Origin>,
    /// default, paper or maia2 [default: a dataset's own, or `default`]
    #[arg(long)]
    filter: Option<Filter>,
    /// Leave out moves that end with this much or less on the clock. 0 keeps all [default: a dataset's own, or 30]
    #[arg(long, value_name = "SECONDS")]
    min_clock: Option<Clock>,
    /// Leave out so many of each game's first plies [default: a dataset's own, or 10]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=i64::from(PlyFilter::LAST_PLY)))]
    min_ply: Option<u16>,
    /// Keep only these, of ultrabullet, bullet, blitz, rapid, classical and correspondence
    #[arg(long, value_delimiter = ',', value_name = "SPEEDS")]
    speed: Vec<Speed>,
    /// The rating of any player who has none in a game [default: skip such games]
    #[arg(long, value_name = "RATING", value_parser = crate::positions::rating())]
    assume_rating: Option<u16>,
    /// Keep games whose moves end in no result, although they may have been cut off
    #[arg(long)]
    keep_unterminated: bool,
    /// The files' encoding, such as windows-1252 or windows-1251 [default: UTF-8, or what a byte-order mark says]
    #[arg(long, value_name = "LABEL")]
    pub encoding: Option<TextEncoding>,
}

impl GamesOptions {
    /// Fetches the games of any accounts.
    pub fn open(&self, progress: &dyn Progress) -> Result<Games> {
        let selection = Selection {
            filter: self.filter,
            min_clock: self.min_clock,
            min_ply: self.min_ply,
            speeds: self.speed.clone(),
            assume_rating: self.assume_rating.map(Rating),
            keep_unterminated: self.keep_unterminated,
            encoding: self.encoding,
        };
        let query = Query { max: GAMES_OF_AN_ACCOUNT, speeds: selection.rules().speeds().into(), ..Query::default() };
        let path = |origin: &Origin| match origin {
            Origin::Path(path) => Ok(path.clone()),
            Origin::Account(account) => {
                let fetcher = Fetcher::new(Settings::from_environment(), home()?.join("games"), None, progress);
                Ok(fetcher.games_even_offline(account, &query)?)
            }
        };
        Ok(Games::open(&self.games.iter().map(path).collect::<Result<Vec<_>>>()?, &selection)?)
    }

    /// The names that were given, or else those of the accounts among the games, if they agree.
    pub fn names_or_accounts(&self, given: &[String]) -> Vec<String> {
        let mut accounts = self.games.iter().filter_map(|origin| match origin {
            Origin::Account(account) => Some(account.name()),
            Origin::Path(_) => None,
        });
        let account = accounts.next().filter(|&first| given.is_empty() && accounts.all(|name| name == first));
        account.map_or_else(|| given.into(), |name| vec![name.into()])
    }
}

#[derive(Args)]
pub struct PlayerOption {
    /// The person, as the games name them; letter case is ignored. Repeat it if they have several names
    /// [default: the NAME of lichess:NAME or chesscom:NAME, or the one name that is in every game]
    #[arg(long, value_name = "NAME")]
    player: Vec<String>,
}

impl PlayerOption {
    pub fn typed(&self) -> Option<&str> {
        self.player.first().map(String::as_str)
    }

    pub fn history(&self, options: &GamesOptions, games: &Games, progress: &dyn Progress) -> Result<History> {
        Ok(games.history(&options.names_or_accounts(&self.player), progress)?)
    }
}
