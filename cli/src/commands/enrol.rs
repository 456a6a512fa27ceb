use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use playlike_core::progress::Progress;
use playlike_data::{Overview, name_key};
use playlike_train::enrolment::Enrolment;
use playlike_train::outputs::FileKind;
use playlike_train::personalise::Personaliser;
use serde_json::json;

use super::Output;
use crate::games::GamesOptions;
use crate::names::read_names;
use crate::outputs::ForceOption;

/// Their games and their signatures take about 8 GiB.
const MOST_PEOPLE: usize = 20_000;

#[derive(Args)]
pub struct Enrol {
    #[command(flatten)]
    games: GamesOptions,
    /// A file with one name on each line [default: everyone who has --min-positions]
    #[arg(long, value_name = "FILE")]
    players: Option<PathBuf>,
    /// The fewest positions that a person must have, besides those held out
    #[arg(long, value_name = "N", default_value_t = 800, conflicts_with = "players")]
    min_positions: usize,
    /// How many of each person's latest positions to go by
    #[arg(long, value_name = "M", default_value = "4000")]
    positions: NonZeroUsize,
    /// Leave out the games of each person's last N positions, to test on with `identify --last N`
    #[arg(long, value_name = "N", default_value_t = 0)]
    hold_out: usize,
    /// The gallery to write, for `identify --among`
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    force: ForceOption,
}

impl Enrol {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        self.force.check(&self.out, FileKind::GALLERY, &self.players)?;
        let games = self.games.open(progress)?;
        games.require_apart_from(&self.out)?;
        let names = match &self.players {
            Some(file) => read_names(file, self.games.encoding)?,
            None => {
                ensure!(
                    games.can_be_read_twice(),
                    "a pipe cannot be read twice; give a file, or name people with --players"
                );
                let needed = self.min_positions.max(1).saturating_add(self.hold_out) as u64;
                let people = Overview::of(&games, MOST_PEOPLE + 1, progress)?.top_players.into_iter();
                Vec::from_iter(people.filter(|each| each.positions >= needed).map(|each| each.name))
            }
        };
        ensure!(
            names.len() <= MOST_PEOPLE,
            "a gallery holds at most {MOST_PEOPLE} people; raise --min-positions, or name fewer"
        );
        let (mut histories, mut seen) = (games.histories(&names, progress)?, HashSet::new());
        histories.retain(|history| seen.insert(name_key(history.name())));
        match self.players {
            Some(_) => histories.iter_mut().try_for_each(|history| Personaliser::hold_out(history, self.hold_out))?,
            None => histories.retain_mut(|history| {
                history.split_off_last(self.hold_out);
                history.positions() >= self.min_positions.max(1)
            }),
        }
        ensure!(!histories.is_empty(), "nobody in {games} has so many positions; lower --min-positions or --hold-out");
        let mut enrolment = Enrolment::default();
        enrolment.add(&histories, self.positions.get());
        let people = Vec::from_iter(
            enrolment.people.iter().map(|each| json!({ "name": each.name, "positions": each.positions })),
        );
        enrolment.save(&self.out)?;
        let path = self.out.to_string_lossy();
        Output::new(json!({ "path": path, "players": people }), format!("Enrolled {} people in {path}", people.len()))
    }
}
