//! Finding particular people's games.

use std::collections::{HashMap, HashSet};
use std::mem;

use playlike_core::progress::Progress;

use crate::census::Census;
use crate::names::{name_key, spelling_key};
use crate::people::People;
use crate::pgn::Reader;
use crate::players::{Leaders, Suggestions};
use crate::profile::Profile;
use crate::{DataError, Game, Games, History, Summary};

/// By so many games, one spelling of a person who is in them all has a quarter of them.
const GAMES_TO_TELL_AN_OWNER: usize = 1000;
/// The spelling keys of names that stand for anyone.
const PLACEHOLDERS: [&str; 5] = ["nn", "n n", "anonymous", "unknown", "guest"];

impl Games {
    /// Each named player's history, from one pass over the games.
    pub fn histories(&self, names: &[String], progress: &dyn Progress) -> Result<Vec<History>, DataError> {
        self.histories_of(&Vec::from_iter(names.chunks(1)), progress)
    }

    /// The history of one person, who may play under several names. With none, of whoever is in every game.
    pub fn history(&self, names: &[String], progress: &dyn Progress) -> Result<History, DataError> {
        match names {
            [] => self.history_of_owner(progress),
            _ => Ok(self.histories_of(&[names], progress)?.swap_remove(0)),
        }
    }

    /// The games for which `keep` holds, in stored order, with one name for each person.
    pub fn collect(&self, progress: &dyn Progress, keep: &dyn Fn(&Game) -> bool) -> Result<Vec<Game>, DataError> {
        self.try_collect(progress, &mut |game| Ok(keep(game)))
    }

    fn try_collect(
        &self,
        progress: &dyn Progress,
        keep: &mut dyn FnMut(&Game) -> Result<bool, DataError>,
    ) -> Result<Vec<Game>, DataError> {
        let mut games = Vec::new();
        let people =
            self.stream(progress, &mut |game| keep(&game).map(|is_kept| games.extend(is_kept.then_some(game))))?;
        games.iter_mut().for_each(|game| people.rename(game));
        Ok(games)
    }

    fn history_of_owner(&self, progress: &dyn Progress) -> Result<History, DataError> {
        let (mut counts, mut read, mut most) = (HashMap::<String, usize>::new(), 0, 0);
        let mut first_games = Vec::new();
        let games = self.try_collect(progress, &mut |game| {
            for name in game.players.iter() {
                most = most.max(*counts.entry(spelling_key(name)).and_modify(|count| *count += 1).or_insert(1));
            }
            read += 1;
            if read <= GAMES_TO_TELL_AN_OWNER {
                first_games.push(game.clone());
            } else if 4 * most < read {
                return Err(self.owner_of(&first_games).err().unwrap_or_else(|| self.no_owner(String::new())));
            }
            Ok(true)
        })?;
        let owner = self.owner_of(&games)?;
        tracing::info!("{owner:?} is in every game, and is taken for the player");
        Ok(History::of_player(&owner, games, self.rules().filter))
    }

    /// The one person who is in all of `games`.
    fn owner_of(&self, games: &[Game]) -> Result<String, DataError> {
        let (mut census, mut leaders) = (Census::default(), Leaders::new(5));
        games.iter().try_for_each(|game| census.add_game(game, self.rules().filter))?;
        census.for_each(&mut |player| {
            if player.is_one_person() && !PLACEHOLDERS.contains(&&*spelling_key(&player.name)) {
                leaders.offer(player.games, player);
            }
        })?;
        let leaders = leaders.finish();
        match &leaders[..leaders.partition_point(|player| player.games == games.len() as u64)] {
            [owner] => Ok(owner.name.clone()),
            _ => {
                let frequent =
                    Vec::from_iter(leaders.iter().map(|player| format!("{:?} ({})", player.name, player.games)));
                Err(self.no_owner(format!(
                    ". The most frequent in the first {} are {}",
                    games.len(),
                    frequent.join(", ")
                )))
            }
        }
    }

    fn no_owner(&self, frequent: String) -> DataError {
        DataError::WhichPlayer { games: self.to_string(), frequent }
    }

    /// For each list of names, the history of the one person who has them.
    fn histories_of(&self, wanted: &[&[String]], progress: &dyn Progress) -> Result<Vec<History>, DataError> {
        let (names, mut others, own_people) = (wanted.concat(), None, &mut People::default());
        let (games, people) = match self {
            Self::Pgn { .. } => {
                let found = self.search_pgn(&names, progress)?;
                (*own_people, others) = (found.people, Some(found.others));
                (found.games, &*own_people)
            }
            Self::Dataset(dataset) => {
                let (games, mut profile) = (dataset.games_of(&names)?, Profile::default());
                games.iter().for_each(|game| profile.add(game));
                profile.log_mixture();
                (games, dataset.people())
            }
        };
        let mut by_player = HashMap::<String, Vec<usize>>::new();
        for (number, game) in games.iter().enumerate() {
            game.players.iter().for_each(|name| by_player.entry(name_key(name)).or_default().push(number));
        }
        let games_of = |name: &String| by_player.get(&name_key(&people.name_of(name)));
        if let Some(name) = names.iter().find(|name| games_of(name).is_none()) {
            return Err(self.unknown_player(name, games, others)?);
        }
        let history = |names: &&[String]| {
            let mut numbers = Vec::from_iter(names.iter().filter_map(games_of).flatten().copied());
            numbers.sort_unstable();
            numbers.dedup();
            let names = Vec::from_iter(names.iter().map(|name| people.name_of(name)));
            History::of_person(&names, numbers.into_iter().map(|number| games[number].clone()), self.rules().filter)
        };
        people.notes_on(&names).iter().for_each(|note| tracing::info!("note: {note}"));
        Ok(wanted.iter().map(history).collect())
    }

    /// Only the games of `names` are parsed. If that pass shows them to have other spellings, a second takes those too.
    fn search_pgn(&self, names: &[String], progress: &dyn Progress) -> Result<Found, DataError> {
        let asked = HashSet::from_iter(names.iter().map(|name| spelling_key(name)));
        let mut found = self.read_pgn_of(&asked, progress)?;
        let spellings = names.iter().flat_map(|name| found.people.spellings_of(name));
        let all = HashSet::from_iter(spellings.map(|name| spelling_key(&name)));
        if all != asked && self.can_be_read_twice() {
            found = self.read_pgn_of(&all, progress)?;
        } else if all != asked {
            tracing::warn!(
                "games under a player's other spellings are left out, as a pipe cannot be read twice; give a file"
            );
        }
        found.summary.require_kept(&self.to_string())?;
        found.summary.log();
        Ok(found)
    }

    fn read_pgn_of(&self, spelling_keys: &HashSet<String>, progress: &dyn Progress) -> Result<Found, DataError> {
        let mut games = Vec::new();
        let Reader { mut summary, others, .. } = self.read_pgn(Some(spelling_keys), progress, &mut |game| {
            games.push(game);
            Ok(())
        })?;
        // Taken out, since the summary's notes would be of everyone in the files.
        let people = mem::take(&mut summary.spellings).people();
        games.iter_mut().for_each(|game| people.rename(game));
        Ok(Found { games, people, summary, others })
    }

    /// `games` and `others` are what a search of PGN has seen.
    fn unknown_player(&self, name: &str, games: Vec<Game>, others: Option<Census>) -> Result<DataError, DataError> {
        if let Self::Dataset(dataset) = self {
            return Ok(dataset.unknown_player(name));
        }
        let (mut suggestions, mut census) = (Suggestions::new(name), others.unwrap_or_default());
        games.into_iter().try_for_each(|game| census.add_names(game.players))?;
        census.for_each(&mut |player| suggestions.offer(player))?;
        Ok(suggestions.into_error(self.to_string()))
    }
}

struct Found {
    games: Vec<Game>,
    people: People,
    summary: Summary,
    /// Who plays in the games that were passed over.
    others: Census,
}
