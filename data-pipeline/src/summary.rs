//! An account of every game read: kept, or skipped and why.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::passed_over::PassedOver;
use crate::people::{People, Spellings};
use crate::profile::{Profile, add_counts};
use crate::{DataError, Game, Repair, SkipCause};

const EXAMPLES_PER_CAUSE: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u64,
    /// From 1, where one line may hold many games, as in JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record: Option<u64>,
    /// The token or tag in question, or the game's first line.
    pub text: String,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let record = self.record.map(|record| format!(", record {record}")).unwrap_or_default();
        write!(f, "{}:{}{record}: `{}`", self.file, self.line, self.text)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SkipExample {
    pub cause: SkipCause,
    #[serde(flatten)]
    pub place: Place,
}

/// Something that costs no game, but may not be as the user expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Doubt {
    UnclearDate,
    AssumedRating,
    GarbledName,
    StrayText,
    UnclearTimeControl,
    UnclearClocks,
}

impl Doubt {
    fn note(self) -> &'static str {
        match self {
            Self::UnclearDate => {
                "of a date that is ambiguous or of an unknown kind, at most the year is used, so games may be put in \
                 the wrong order; write dates as YYYY.MM.DD"
            }
            Self::AssumedRating => "a rating comes from `--assume-rating`",
            Self::GarbledName => {
                "a name has letters that could not be decoded, so it counts as another player in each game; give the \
                 file's encoding, as in `--encoding windows-1252` or `--encoding windows-1251`"
            }
            Self::StrayText => {
                "text after a game is no PGN, and is passed over; if it holds games in another encoding or an \
                 archive, give them as a file of their own"
            }
            Self::UnclearTimeControl => {
                "a time control cannot be read, or may be in minutes though PGN's are in seconds, so the speed may be wrong or unknown; \
                 write it in seconds, or with units as in `60 min + 10 s`"
            }
            Self::UnclearClocks => {
                "the times in a game's comments are left out, or taken for minutes and seconds, as no TimeControl \
                 fits them; add that tag, or write them as [%clk H:MM:SS]"
            }
        }
    }
}

/// Where a file stops that lacks its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EarlyEnd {
    pub file: String,
    /// What follows `file` in the name of an archive's member.
    #[serde(default)]
    pub member: String,
    /// 0 between members.
    pub line: u64,
    #[serde(default)]
    pub what: Truncated,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Truncated {
    #[default]
    Archive,
    /// JSON, or a table.
    File,
}

impl EarlyEnd {
    fn note(&self) -> String {
        let Self { file, member, line, what } = self;
        let what = if *what == Truncated::Archive { "archive" } else { "file" };
        let problem = match line {
            0 => format!(": the {what} is truncated"),
            _ => format!(":{line}: the {what} is truncated here"),
        };
        format!("{file}{member}{problem}; its whole games are read, so fetch it again for the rest")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub games_read: u64,
    pub games_kept: u64,
    /// Scored positions of the kept games, of both sides.
    pub positions: u64,
    pub skipped: BTreeMap<SkipCause, u64>,
    /// The first few games skipped for each cause.
    pub examples: Vec<SkipExample>,
    /// Of the kept games.
    pub profile: Profile,
    pub(crate) early_ends: Vec<EarlyEnd>,
    #[serde(default, skip_serializing_if = "PassedOver::is_empty")]
    pub(crate) passed_over: PassedOver,
    /// How often each came up, and where first.
    doubts: BTreeMap<Doubt, (u64, Place)>,
    /// How many kept games needed each, and the first of them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub repairs: BTreeMap<Repair, (u64, Place)>,
    #[serde(default, skip_serializing_if = "Spellings::is_empty")]
    pub(crate) spellings: Spellings,
}

impl Summary {
    pub(crate) fn keep(&mut self, game: &Game, positions: usize) {
        self.games_read += 1;
        self.games_kept += 1;
        self.positions += positions as u64;
        self.profile.add(game);
    }

    pub(crate) fn skip(&mut self, cause: SkipCause, place: impl FnOnce() -> Place) {
        self.games_read += 1;
        let count = self.skipped.entry(cause).or_default();
        *count += 1;
        if *count <= EXAMPLES_PER_CAUSE as u64 {
            self.examples.push(SkipExample { cause, place: place() });
        }
    }

    pub(crate) fn doubt(&mut self, doubt: Doubt, place: impl FnOnce() -> Place) {
        self.doubts.entry(doubt).or_insert_with(|| (0, place())).0 += 1;
    }

    pub(crate) fn repair(&mut self, repair: Repair, place: impl FnOnce() -> Place) {
        self.repairs.entry(repair).or_insert_with(|| (0, place())).0 += 1;
    }

    pub(crate) fn people(&self) -> People {
        self.spellings.people()
    }

    /// The spellings of each person who has several.
    pub fn merged_spellings(&self) -> Vec<Vec<String>> {
        self.people().merged().map(Vec::from).collect()
    }

    /// Adds the account of games that were read after these.
    pub(crate) fn merge(&mut self, later: &Self) {
        self.games_read += later.games_read;
        self.games_kept += later.games_kept;
        self.positions += later.positions;
        add_counts(&mut self.skipped, &later.skipped);
        for example in &later.examples {
            if self.examples_of(example.cause).count() < EXAMPLES_PER_CAUSE {
                self.examples.push(example.clone());
            }
        }
        self.profile.merge(&later.profile);
        self.early_ends.extend_from_slice(&later.early_ends);
        add_sightings(&mut self.doubts, &later.doubts);
        add_sightings(&mut self.repairs, &later.repairs);
        self.spellings.merge(&later.spellings);
        self.passed_over.merge(&later.passed_over);
    }

    /// The account without its kept games.
    pub(crate) fn of_the_rest(&self) -> Self {
        let games_read = self.games_read - self.games_kept;
        Self { games_read, games_kept: 0, positions: 0, profile: Profile::default(), ..self.clone() }
    }

    pub fn examples_of(&self, cause: SkipCause) -> impl Iterator<Item = &Place> {
        self.examples.iter().filter(move |example| example.cause == cause).map(|example| &example.place)
    }

    /// What a user should know beyond the counts.
    pub fn notes(&self) -> Vec<String> {
        let files = self.early_ends.iter().map(EarlyEnd::note).chain(self.passed_over.notes());
        let doubts = self.doubts.iter().map(|(doubt, (count, first))| match count {
            1 => format!("{} (at {first})", doubt.note()),
            _ => format!("{} (in {count} games, first at {first})", doubt.note()),
        });
        files.chain(doubts).chain(self.people().notes()).chain(self.profile.mixture()).collect()
    }

    /// Fails, naming the main cause, if there were games and all were skipped.
    pub(crate) fn require_kept(&self, games: &str) -> Result<(), DataError> {
        let Some((&cause, _)) = self.skipped.iter().max_by_key(|&(_, count)| count).filter(|_| self.games_kept == 0)
        else {
            return Ok(());
        };
        if self.skipped.len() > 1 || !self.early_ends.is_empty() || !self.passed_over.is_empty() {
            self.log();
        }
        let example = self.examples_of(cause).next().map(|first| format!(" ({first})")).unwrap_or_default();
        Err(DataError::NothingKept { games: games.into(), read: self.games_read, cause, example })
    }

    /// Logs a line for each cause of skipping, and each note.
    pub fn log(&self) {
        for (&cause, count) in &self.skipped {
            let line = format!("skipped {count} of {} games as `{cause}`: {}", self.games_read, cause.advice());
            match self.examples_of(cause).next() {
                Some(first) if cause.is_fault() => tracing::warn!("{line} (first at {first})"),
                _ => tracing::info!("{line}"),
            }
        }
        for (repair, (count, first)) in &self.repairs {
            tracing::info!("repaired {count} games as `{repair}`: {} (first at {first})", repair.meaning());
        }
        self.notes().iter().for_each(|note| tracing::info!("note: {note}"));
    }
}

fn add_sightings<Kind: Copy + Ord>(counts: &mut BTreeMap<Kind, (u64, Place)>, later: &BTreeMap<Kind, (u64, Place)>) {
    for (&kind, (count, first)) in later {
        counts.entry(kind).or_insert_with(|| (0, first.clone())).0 += count;
    }
}
