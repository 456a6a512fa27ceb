//! An account of the files, and members of archives, from which no game is read.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::{Deserialize, Serialize};

const NAMES_PER_REASON: usize = 5;

/// Those that most likely cost games come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// Its name is the whole message, which says why.
    Unreadable,
    BrokenLink,
    Dataset,
    Table,
    Json,
    Markup,
    NoGames,
    NotAFile,
    Readme,
    AppleDouble,
}

impl Reason {
    fn advice(self) -> &'static str {
        match self {
            Self::Unreadable => "cannot be read",
            Self::BrokenLink => "a link that leads nowhere, or in a circle",
            Self::Dataset => "a dataset, which is read only when it is given alone",
            Self::Table => {
                "a table (CSV or TSV) without a column of PGN; export the games as PGN, or with each whole game in a cell"
            }
            Self::Json => {
                "JSON without games; export them as chess.com or Lichess does, or with each game's PGN under \"pgn\""
            }
            Self::Markup => "a web page or XML, which is searched for games only when it is given by name",
            Self::NoGames => "no PGN game in it",
            Self::NotAFile => "not an ordinary file",
            Self::Readme => "a README",
            Self::AppleDouble => "macOS's attributes of another file",
        }
    }
}

/// How many for each reason, and the names of the first few.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PassedOver(BTreeMap<Reason, (u64, Vec<String>)>);

impl PassedOver {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn has(&self, reason: Reason) -> bool {
        self.0.contains_key(&reason)
    }

    pub(crate) fn add(&mut self, reason: Reason, name: impl Display) {
        self.add_many(reason, 1, &[name.to_string()]);
    }

    pub(crate) fn merge(&mut self, later: &Self) {
        later.0.iter().for_each(|(&reason, (count, names))| self.add_many(reason, *count, names));
    }

    fn add_many(&mut self, reason: Reason, more: u64, more_names: &[String]) {
        let (count, names) = self.0.entry(reason).or_default();
        *count += more;
        names.extend_from_slice(more_names);
        names.truncate(NAMES_PER_REASON);
    }

    /// One for each reason.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(reason, (count, names))| {
            let files = if *count == 1 { "1 file".into() } else { format!("{count} files") };
            let more = if *count > names.len() as u64 { ", ..." } else { "" };
            format!("passed over {files} ({}{more}): {}", names.join(", "), reason.advice())
        })
    }

    /// Why `file`, of which this is the account, holds no games. `None` if it is text that is simply not PGN.
    pub(crate) fn why_empty(&self, file: &str) -> Option<String> {
        match Vec::from_iter(&self.0)[..] {
            [(&reason, (1, names))] if names[0] == file => (reason != Reason::NoGames).then(|| reason.advice().into()),
            _ => Some(Vec::from_iter(self.notes()).join("; ")),
        }
    }
}
