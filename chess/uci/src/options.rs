//! The engine's options: how each is declared, and what setting it does.

use std::ops::RangeInclusive;
use std::time::Duration;

use playlike_chess::Rating;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::Files;

const EMPTY: &str = "<empty>";
const RATINGS: RangeInclusive<u32> = 1..=Rating::MAX.0 as u32;
const LINES: RangeInclusive<u32> = 1..=500;
const SEEDS: RangeInclusive<u32> = 0..=i32::MAX as u32;
const OVERHEADS: RangeInclusive<u32> = 0..=1_000_000;
/// GUIs and lichess-bot set these, and fail if they are not declared.
const IGNORED: [(&str, &str); 4] = [
    ("UCI_LimitStrength", "check default true"),
    ("Threads", "spin default 1 min 1 max 4096"),
    ("Hash", "spin default 1 min 0 max 33554432"),
    ("SyzygyPath", "string default <empty>"),
];

pub struct Options {
    pub files: Files,
    pub rating: Option<Rating>,
    pub opponent_rating: Option<Rating>,
    pub temperature: f64,
    pub lines: usize,
    pub show_wdl: bool,
    pub search: bool,
    pub match_strength: bool,
    pub human_time: bool,
    /// What each move loses on its way to the clock.
    pub overhead: Duration,
    pub rng: ChaCha8Rng,
}

fn seeded(seed: u32) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(if seed == 0 { rand::random() } else { seed.into() })
}

impl Options {
    pub fn new(files: Files) -> Self {
        Self {
            files,
            rating: None,
            opponent_rating: None,
            temperature: 1.0,
            lines: 1,
            show_wdl: false,
            search: true,
            match_strength: true,
            human_time: false,
            overhead: Duration::ZERO,
            rng: seeded(0),
        }
    }

    pub fn declarations(&self, Rating(rating): Rating) -> impl Iterator<Item = String> {
        let spin = |default: u32, range: RangeInclusive<u32>| {
            format!("spin default {default} min {} max {}", range.start(), range.end())
        };
        let own = [
            ("Model", format!("string default {}", self.files.model)),
            ("PlayerFile", format!("string default {}", self.files.player.as_deref().unwrap_or(EMPTY))),
            ("Engine", format!("string default {}", self.files.engine.as_deref().unwrap_or(EMPTY))),
            ("Search", "check default true".into()),
            ("MatchStrength", "check default true".into()),
            ("HumanTime", "check default false".into()),
            ("Move Overhead", spin(0, OVERHEADS)),
            ("UCI_Elo", spin(rating.into(), RATINGS)),
            ("UCI_Opponent", format!("string default {EMPTY}")),
            ("Temperature", "string default 1".into()),
            ("Seed", spin(0, SEEDS)),
            ("MultiPV", spin(1, LINES)),
            ("UCI_ShowWDL", "check default false".into()),
        ];
        let all = own.into_iter().chain(IGNORED.map(|(name, kind)| (name, kind.into())));
        all.map(|(name, kind)| format!("option name {name} type {kind}"))
    }

    pub fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let wrong = |expected: &str| format!("{name} must be {expected}, and stays as it was");
        let number = |range: RangeInclusive<u32>| {
            let problem = || wrong(&format!("a whole number from {} to {}", range.start(), range.end()));
            value.parse().ok().filter(|number| range.contains(number)).ok_or_else(problem)
        };
        let switch = || value.to_lowercase().parse().map_err(|_| wrong("true or false"));
        // Windows puts quotes around a copied path.
        let path = Some(value.trim_matches('"')).filter(|path| !["", EMPTY].contains(path)).map(String::from);
        match &*name.to_lowercase() {
            "model" => self.files.model = path.ok_or_else(|| wrong("a name or a path"))?,
            "playerfile" => self.files.player = path,
            "engine" => self.files.engine = path,
            "search" => self.search = switch()?,
            "matchstrength" => self.match_strength = switch()?,
            "humantime" => self.human_time = switch()?,
            "move overhead" => self.overhead = Duration::from_millis(number(OVERHEADS)?.into()),
            "uci_elo" => self.rating = Some(Rating(number(RATINGS)? as u16)),
            // A title, a rating or `none`, `human` or `computer`, and a name.
            "uci_opponent" => {
                self.opponent_rating = value.split_whitespace().nth(1).and_then(|it| it.parse().ok()).map(Rating);
            }
            "temperature" => {
                let temperature = value.parse().ok().filter(|it| (0.0..=100.0).contains(it));
                self.temperature = temperature.ok_or_else(|| wrong("a number from 0 to 100, such as 0.5"))?;
            }
            "seed" => self.rng = seeded(number(SEEDS)?),
            "multipv" => self.lines = number(LINES)? as usize,
            "uci_showwdl" => self.show_wdl = switch()?,
            _ if IGNORED.iter().any(|(known, _)| known.eq_ignore_ascii_case(name)) => {}
            _ => return Err(format!("there is no option {name:.40?}; `uci` lists them")),
        }
        Ok(())
    }
}
