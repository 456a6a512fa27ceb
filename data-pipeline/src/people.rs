//! Which spellings are one person's. Games keep their names as written, since a game that shows two spellings
//! to belong together may come last. They are given one name when they are used.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use playlike_chess::Rating;
use serde::{Deserialize, Serialize};
use shakmaty::ByColor;
use unicode_normalization::UnicodeNormalization;

use crate::names::{is_garbled, is_handle, name_key, outline, spelling_key};
use crate::players::PlayerSummary;
use crate::{DataError, Game};

/// More than FIDE has ever listed. Later ones are compared by letter case alone.
const MOST_SPELLINGS: usize = 2_000_000;
const PEOPLE_IN_A_NOTE: usize = 5;

/// Each name that may have other spellings, in order of appearance, with the FIDE ids that it came with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spellings(IndexMap<String, BTreeSet<u32>>);

impl Spellings {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, names: &ByColor<String>, fide_ids: ByColor<Option<u32>>) {
        for (name, id) in names.iter().zip(fide_ids) {
            if (id.is_some() || !is_handle(name)) && !is_garbled(name) && name.contains(char::is_alphabetic) {
                self.add_one(name, id);
            }
        }
    }

    pub fn merge(&mut self, later: &Self) {
        later.0.iter().for_each(|(name, ids)| self.add_one(name, ids.iter().copied()));
    }

    fn add_one(&mut self, name: &str, ids: impl IntoIterator<Item = u32>) {
        if let Some(known) = self.0.get_mut(name) {
            known.extend(ids);
        } else if self.0.len() < MOST_SPELLINGS {
            self.0.insert(name.into(), ids.into_iter().collect());
        }
    }

    /// Names with one spelling key are one person unless their FIDE ids differ, and so are names with one id.
    pub fn people(&self) -> People {
        #[derive(Hash, PartialEq, Eq)]
        enum Identity {
            Fide(u32),
            Spelling(String),
            Name(String),
        }
        let (mut by_spelling, mut by_name) = (HashMap::<_, BTreeSet<u32>>::new(), HashMap::<_, BTreeSet<u32>>::new());
        for (name, ids) in &self.0 {
            by_spelling.entry(spelling_key(name)).or_default().extend(ids);
            by_name.entry(name_key(name)).or_default().extend(ids);
        }
        let (mut people, mut numbers) = (People::default(), HashMap::new());
        for name in self.0.keys() {
            let (spelling, key) = (spelling_key(name), name_key(name));
            let (ids, own_ids) = (&by_spelling[&spelling], &by_name[&key]);
            let identity = match [ids, own_ids].into_iter().find(|ids| ids.len() == 1).and_then(BTreeSet::first) {
                Some(&id) => Identity::Fide(id),
                None if ids.is_empty() => Identity::Spelling(spelling.clone()),
                None => Identity::Name(key.clone()),
            };
            let number = *numbers.entry(identity).or_insert_with(|| {
                people.all.push(Person {
                    has_fide_id: !ids.is_empty(),
                    is_several: own_ids.len() > 1,
                    spellings: Vec::new(),
                });
                people.all.len() - 1
            });
            if people.by_name.insert(key, number).is_none() {
                people.all[number].spellings.push(name.clone());
            }
            if ids.len() <= 1 {
                people.by_spelling.insert(spelling, number);
            }
        }
        people
    }
}

#[derive(Debug, Default)]
pub struct People {
    all: Vec<Person>,
    by_name: HashMap<String, usize>,
    by_spelling: HashMap<String, usize>,
}

#[derive(Debug)]
struct Person {
    /// In order of appearance, and no two with one name key.
    spellings: Vec<String>,
    has_fide_id: bool,
    /// Whether this one spelling came with several FIDE ids.
    is_several: bool,
}

impl Person {
    fn is_merged(&self) -> bool {
        self.spellings.len() > 1
    }

    fn name(&self) -> String {
        if self.is_merged() { self.spellings[0].nfc().collect() } else { self.spellings[0].clone() }
    }
}

impl People {
    fn number_of(&self, name: &str) -> Option<usize> {
        if self.all.is_empty() {
            return None;
        }
        self.by_name.get(&name_key(name)).or_else(|| self.by_spelling.get(&spelling_key(name))).copied()
    }

    fn merged_number_of(&self, name: &str) -> Option<usize> {
        self.number_of(name).filter(|&number| self.all[number].is_merged())
    }

    /// The name that this person's games are given.
    pub fn name_of(&self, name: &str) -> String {
        self.number_of(name).map_or_else(|| name.into(), |number| self.all[number].name())
    }

    /// `name` itself, the name that the person's games are given, and every spelling in those games.
    pub fn spellings_of(&self, name: &str) -> Vec<String> {
        let spellings = self.number_of(name).into_iter().flat_map(|number| self.all[number].spellings.clone());
        [name.into(), self.name_of(name)].into_iter().chain(spellings).collect()
    }

    pub fn rename(&self, game: &mut Game) {
        for name in game.players.iter_mut() {
            if let Some(number) = self.merged_number_of(name) {
                *name = self.all[number].name();
            }
        }
    }

    /// The spellings of everyone who has several.
    pub fn merged(&self) -> impl Iterator<Item = &[String]> {
        self.all.iter().filter(|person| person.is_merged()).map(|person| &*person.spellings)
    }

    /// Runs `for_each` over players by their names as written, and gives `visit` each person once.
    pub(crate) fn add_up(
        &self,
        for_each: impl FnOnce(&mut dyn FnMut(&PlayerSummary)) -> Result<(), DataError>,
        visit: &mut dyn FnMut(&PlayerSummary),
    ) -> Result<(), DataError> {
        let mut parts = IndexMap::<usize, Vec<PlayerSummary>>::new();
        for_each(&mut |player| match self.merged_number_of(&player.name) {
            Some(number) => parts.entry(number).or_default().push(player.clone()),
            None => visit(player),
        })?;
        for (number, parts) in parts {
            let sum = |of: fn(&PlayerSummary) -> u64| parts.iter().map(of).sum::<u64>();
            let (games, positions) = (sum(|part| part.games), sum(|part| part.positions));
            let rating = Rating::mean(sum(|part| part.games * u64::from(part.rating.0)), games);
            visit(&PlayerSummary { name: self.all[number].name(), games, positions, rating });
        }
        Ok(())
    }

    /// Of everyone.
    pub fn notes(&self) -> Vec<String> {
        notes_on(&Vec::from_iter(&self.all))
    }

    /// Of the person with these names, and of others who may be that person too.
    pub fn notes_on(&self, names: &[String]) -> Vec<String> {
        let numbers = BTreeSet::from_iter(names.iter().filter_map(|name| self.number_of(name)));
        let own = Vec::from_iter(numbers.iter().map(|&number| &self.all[number]));
        let outlines = BTreeSet::from_iter(names.iter().map(|name| outline(name)));
        let has_fide_id = own.iter().any(|person| person.has_fide_id);
        let may_be_them = |&(number, other): &(usize, &Person)| {
            !(numbers.contains(&number) || has_fide_id && other.has_fide_id)
                && outlines.contains(&outline(&other.spellings[0]))
        };
        let alike = Vec::from_iter(self.all.iter().enumerate().filter(may_be_them).map(|(_, other)| other));
        let alike = note(&alike, "these may be the same person, and are left out; to take them too, repeat `--player`");
        notes_on(&own).into_iter().chain(alike).collect()
    }
}

fn notes_on(people: &[&Person]) -> Vec<String> {
    let those = |holds: fn(&Person) -> bool| Vec::from_iter(people.iter().copied().filter(|person| holds(person)));
    let merged = note(&those(Person::is_merged), "these spellings are merged into one player");
    let several = "one name has several FIDE ids, so several people count as one; spell their names apart";
    merged.into_iter().chain(note(&those(|person| person.is_several), several)).collect()
}

fn note(people: &[&Person], what: &str) -> Option<String> {
    // Quoted plainly, since escapes would hide the letters of a name that is decomposed.
    let spelt =
        |person: &&Person| Vec::from_iter(person.spellings.iter().map(|name| format!("\"{name}\""))).join(" = ");
    let first = Vec::from_iter(people.iter().take(PEOPLE_IN_A_NOTE).map(spelt)).join("; ");
    let more = people.len().checked_sub(PEOPLE_IN_A_NOTE + 1).map(|more| format!("; and {} more", more + 1));
    (!people.is_empty()).then(|| format!("{what}: {first}{}", more.unwrap_or_default()))
}
