//! Simulated players with planted styles, so that the whole pipeline can run, and be checked,
//! with no real games. They say nothing about how well the method works on people.

mod archive;
mod player;

use std::fmt::Write as _;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::Path;

use playlike_chess::Rating;
use playlike_core::seed::Seed;
use playlike_core::stored::PendingFile;
use rand::RngExt;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use shakmaty::san::SanPlus;
use shakmaty::{ByColor, Chess, Color, KnownOutcome, Position};

pub use self::archive::{begins_an_archive, write_archive};
use self::player::SimulatedPlayer;

/// Games are stopped here and given to whoever leads in material.
const MAX_PLIES: usize = 90;
const GAMES_PER_ROUND: usize = 1024;
const RATINGS: std::ops::Range<usize> = 1000..2200;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Simulation {
    /// Games between people who never appear again.
    pub population_games: NonZeroUsize,
    pub prototypes: NonZeroUsize,
    pub games_per_prototype: NonZeroUsize,
    pub test_players: NonZeroUsize,
    pub games_per_test_player: NonZeroUsize,
}

impl Simulation {
    pub const FILES: [&str; 3] = ["population.pgn", "prototypes.pgn", "test.pgn"];

    pub fn prototype_names(&self) -> Vec<String> {
        names("prototype", self.prototypes)
    }

    pub fn test_names(&self) -> Vec<String> {
        names("player", self.test_players)
    }

    pub fn games(&self) -> usize {
        let prototypes = self.prototypes.saturating_mul(self.games_per_prototype);
        let test_players = self.test_players.saturating_mul(self.games_per_test_player);
        self.population_games.saturating_add(prototypes.get()).saturating_add(test_players.get()).get()
    }

    /// Writes the three PGN files into `folder`.
    pub fn write(&self, folder: &Path, seed: Seed) -> io::Result<()> {
        let seed = seed.named("simulation");
        let [population, prototypes, test] = Self::FILES;
        write_file(&folder.join(population), self.population_games.get(), |number| {
            let seed = seed.named("population").nth(number as u64);
            let rating = Rating(seed.rng().random_range(RATINGS) as u16);
            game(&SimulatedPlayer::guest(rating, seed.named("host")), number, seed)
        })?;
        let regulars = [
            (prototypes, self.prototype_names(), self.games_per_prototype.get()),
            (test, self.test_names(), self.games_per_test_player.get()),
        ];
        for (file, names, games_each) in regulars {
            write_file(&folder.join(file), names.len() * games_each, |number| {
                let (place, round) = (number / games_each, number % games_each);
                // Evenly spread over the range of ratings.
                let rating = RATINGS.start + RATINGS.len() * (2 * place + 1) / (2 * names.len());
                let seed = seed.named(&names[place]);
                game(
                    &SimulatedPlayer::new(names[place].clone(), Rating(rating as u16), seed),
                    round,
                    seed.nth(round as u64),
                )
            })?;
        }
        Ok(())
    }
}

fn names(role: &str, count: NonZeroUsize) -> Vec<String> {
    (1..=count.get()).map(|number| format!("simulated-{role}-{number:02}")).collect()
}

fn write_file(path: &Path, count: usize, game: impl Fn(usize) -> String + Sync) -> io::Result<()> {
    let mut file = PendingFile::create(path)?;
    write_games(&mut file, count, game)?;
    file.commit()
}

fn write_games(file: &mut impl Write, count: usize, game: impl Fn(usize) -> String + Sync) -> io::Result<()> {
    for start in (0..count).step_by(GAMES_PER_ROUND) {
        let text: String = (start..count.min(start + GAMES_PER_ROUND)).into_par_iter().map(&game).collect();
        file.write_all(text.as_bytes())?;
    }
    Ok(())
}

struct Played {
    names: ByColor<String>,
    ratings: ByColor<Rating>,
    moves: Vec<SanPlus>,
    result: KnownOutcome,
}

impl Played {
    /// `host`'s game number `round`, against a newcomer of about their rating.
    fn new(host: &SimulatedPlayer, round: usize, seed: Seed) -> Self {
        let mut rng = seed.named("moves").rng();
        let guest = SimulatedPlayer::guest(Rating(host.rating.0 + rng.random_range(0..200) - 100), seed.named("guest"));
        let host_side = Color::from_white(round.is_multiple_of(2));
        let players = ByColor::new_with(|side| if side == host_side { host } else { &guest });

        let mut position = Chess::default();
        let play = |_| {
            let chosen = players[position.turn()].choose(&position, &mut rng)?;
            Some(SanPlus::from_move_and_play_unchecked(&mut position, chosen))
        };
        Self {
            names: players.map(|player| player.name.clone()),
            ratings: players.map(|player| player.rating),
            moves: (0..MAX_PLIES).map_while(play).collect(),
            result: position.outcome().known().unwrap_or_else(|| player::adjudicate(&position)),
        }
    }
}

/// The PGN of [`Played::new`].
fn game(host: &SimulatedPlayer, round: usize, seed: Seed) -> String {
    let Played { names, ratings, moves, result } = Played::new(host, round, seed);
    let mut movetext = String::new();
    for (ply, san) in moves.iter().enumerate() {
        let number = if ply % 2 == 0 { format!("{}. ", ply / 2 + 1) } else { String::new() };
        write!(movetext, "{number}{san} ").expect("a String takes any text");
    }
    // A game a day, in months of 28 days.
    let (year, month, day) = (2020 + round / 336, round / 28 % 12 + 1, round % 28 + 1);
    format!(
        "[Event \"Simulated game\"]\n[Site \"playlike simulator\"]\n[Date \"{year}.{month:02}.{day:02}\"]\n\
         [White \"{}\"]\n[Black \"{}\"]\n[Result \"{result}\"]\n[WhiteElo \"{}\"]\n[BlackElo \"{}\"]\n\
         [TimeControl \"180+0\"]\n\n{movetext}{result}\n\n",
        names.white, names.black, ratings.white.0, ratings.black.0,
    )
}
