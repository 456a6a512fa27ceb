//! A month of Lichess's database of rated standard games.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use playlike_data::read_text;

use crate::client::document;
use crate::{FetchError, Fetcher};

const CHECKSUMS: &str = "sha256sums.txt";
const PREFIX: &str = "lichess_db_standard_rated_";
const ENDING: &str = ".pgn.zst";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Month {
    pub(crate) year: u16,
    pub(crate) month: u8,
}

impl FromStr for Month {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts =
            text.split_once(['-', '/', '.']).and_then(|(year, month)| Some((year.parse().ok()?, month.parse().ok()?)));
        match parts {
            Some((year @ 1000..=9999, month @ 1..=12)) => Ok(Self { year, month }),
            _ => Err("write a month as YYYY-MM, such as 2023-01"),
        }
    }
}

impl fmt::Display for Month {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:02}", self.year, self.month)
    }
}

impl Fetcher<'_> {
    pub fn lichess_month(&self, month: Month) -> Result<PathBuf, FetchError> {
        let (name, base) = (format!("{PREFIX}{month}{ENDING}"), format!("{}/standard", self.settings.lichess_database));
        let (list, checksums) = match &self.from {
            Some(folder) if !folder.join(CHECKSUMS).is_file() => {
                let path = self.unchecked_file(folder, &name)?;
                tracing::warn!("{} has no {CHECKSUMS}, so the file is not checked", folder.display());
                return Ok(path);
            }
            Some(folder) => (folder.join(CHECKSUMS).display().to_string(), read_text(&folder.join(CHECKSUMS))?),
            None => {
                let url = format!("{base}/{CHECKSUMS}");
                match self.client.persist(&url, || document(self.client.get(&url, &[])?, &url, "checksums")) {
                    Err(FetchError::Unreachable { url, why }) if self.folder.join(&name).is_file() => {
                        tracing::warn!("cannot fetch {url} ({why}), so the file from last time is not checked");
                        return Ok(self.folder.join(name));
                    }
                    bytes => (url, String::from_utf8_lossy(&bytes?).into_owned()),
                }
            }
        };
        let listed = Vec::from_iter(checksums.lines().filter_map(listed_month));
        let Some((_, sha256)) = listed.iter().find(|(listed, _)| *listed == month) else {
            let remedy = match listed.iter().min().zip(listed.iter().max()) {
                Some(((first, _), (last, _))) => format!("choose a month from {first} to {last}"),
                None => "it lists no month at all, so get it again".into(),
            };
            return Err(FetchError::NotListed { list, name, remedy });
        };
        self.file(&name, &format!("{base}/{name}"), sha256)
    }
}

/// A line as `sha256sum` writes it.
fn listed_month(line: &str) -> Option<(Month, String)> {
    let (sha256, name) = line.trim().split_once(char::is_whitespace)?;
    let month = name.split_once(PREFIX)?.1.strip_suffix(ENDING)?.parse().ok()?;
    Some((month, sha256.to_ascii_lowercase()))
}
