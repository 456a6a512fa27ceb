//! What the tags say of where a game was played, by whom, and under which rules.

use super::{Tags, is_unknown};
use crate::pgn::clock::Time;
use crate::pgn::time_control::{Reading, read_time_control};
use crate::{Site, Speed};

const START_POSITION: [&str; 3] = ["rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR", "w", "KQkq"];
const STANDARD_CHESS: [&str; 6] = ["standard", "chess", "normal", "orthodox", "classical", "from position"];
/// The first word of each, as servers name them in `Event`.
const VARIANTS: &str = "crazyhouse bughouse suicide losers giveaway antichess atomic wild chess960 fischerandom horde \
                        three-check 3-check threecheck king kingofthehill racing odds";
const GAME_PAGES: [&str; 2] = ["https://lichess.org/", "https://www.chess.com/game/"];
/// Besides the two sites. All give time controls in seconds.
const SERVERS: [&str; 5] = ["freechess", "fics", "internet chess club", "chessclub.com", "playchess"];
/// chess.com's, in lower case.
const EVENTS_WITH_BOTS: [&str; 6] =
    ["play vs bot", "play vs coach", "play vs computer", "vs computer", "vs. computer", "computer opponent"];
const ENGINES: [&str; 17] = [
    "komodo dragon",
    "deep fritz",
    "deep shredder",
    "stockfish dev",
    "leela",
    "lichess ai",
    "stockfish",
    "fairy-stockfish",
    "komodo",
    "houdini",
    "rybka",
    "fritz",
    "shredder",
    "crafty",
    "gnu chess",
    "lc0",
    "computer",
];

impl<'a> Tags<'a> {
    pub fn site(&self) -> Site {
        match self.site.to_ascii_lowercase() {
            // Broadcasts, studies and TWIC's `chess.com INT` have FIDE's ratings.
            site if site.contains("/broadcast/") || site.contains("/study/") || site.ends_with(" int") => Site::Other,
            site if site.contains("lichess") => Site::Lichess,
            site if site.contains("chess.com") => Site::ChessCom,
            _ => Site::Other,
        }
    }

    /// Only an address of a game on the two sites, since it goes into pages as a link.
    pub fn link(&self) -> Option<&str> {
        let is_plain = |path: &str| {
            (1..=64).contains(&path.len()) && path.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'/')
        };
        let is_of_a_game = |link: &&str| GAME_PAGES.iter().any(|start| link.strip_prefix(start).is_some_and(is_plain));
        [&*self.link, &*self.site].into_iter().find(is_of_a_game)
    }

    /// `first_time` is asked for only if the tag may be in minutes.
    pub(in crate::pgn) fn read_time_control(&self, site: Site, first_time: impl FnOnce() -> Option<Time>) -> Reading {
        let is_server =
            site != Site::Other || SERVERS.iter().any(|server| self.site.to_ascii_lowercase().contains(server));
        // Lichess's own tags are always in seconds. chess.com also relays events that write minutes.
        read_time_control(&self.time_control, is_server, || (site != Site::Lichess).then(first_time).flatten())
    }

    /// The speed as the `maia2` package finds it: a capitalised word in `Event`.
    pub fn speed_named_in_event(&self) -> Option<Speed> {
        let words = [
            ("Blitz", Speed::Blitz),
            ("Rapid", Speed::Rapid),
            ("UltraBullet", Speed::Ultrabullet),
            ("Bullet", Speed::Bullet),
            ("Classical", Speed::Classical),
            ("Correspondence", Speed::Correspondence),
        ];
        words.into_iter().find(|(word, _)| self.event.contains(word)).map(|(_, speed)| speed)
    }

    /// Lichess leaves the word out of swiss games, which are rated, and of named arenas.
    pub fn is_rated(&self) -> bool {
        let event = self.event.to_lowercase();
        event.starts_with("rated ") || event.contains(" swiss http") || !self.rating_change.is_empty()
    }

    pub fn starts_normally(&self) -> bool {
        self.fen.is_empty() || self.fen.split_whitespace().take(3).eq(START_POSITION)
    }

    pub fn is_from_sensor_board(&self) -> bool {
        !self.sensor_board.is_empty() || self.site.contains("/broadcast/")
    }

    /// The tag that shows another game than chess.
    pub fn variant_tag(&self) -> Option<&'a str> {
        if is_unknown(&self.variant) {
            return self.event.text.filter(|_| names_a_variant(&self.event));
        }
        self.variant.text.filter(|_| !STANDARD_CHESS.iter().any(|name| self.variant.eq_ignore_ascii_case(name)))
    }

    /// The tag that shows that a player is a program.
    pub fn bot_tag(&self) -> Option<&'a str> {
        let by_event = EVENTS_WITH_BOTS.iter().any(|event| self.event.eq_ignore_ascii_case(event));
        let is_bot = |name: &str| {
            is_engine(name)
                || name.ends_with("(C)")
                || name.starts_with("BOT ")
                || name.eq_ignore_ascii_case("leela chess zero")
                || (name.ends_with("-BOT") || is_level_of_komodo(name)) && self.site() == Site::ChessCom
        };
        self.bot
            .or(self.event.text.filter(|_| by_event))
            .or(self.link.text.filter(|_| self.link.contains("/game/computer/")))
            .or_else(|| self.sides.iter().find(|side| is_bot(&side.name))?.name.text)
    }
}

/// Only in the place where a server names it, as in `FICS rated losers game`, `Live Chess - Crazyhouse` and
/// `ICC w17 3 0`. People call their own events `Losers' bracket` and `Wild Card Open`.
fn names_a_variant(event: &str) -> bool {
    let is = |word: &str, names: &str| names.split(' ').any(|name| name.eq_ignore_ascii_case(word));
    let is_wild =
        |word: &str| word.strip_prefix('w').and_then(|number| number.parse::<u8>().ok()).is_some_and(|it| it > 0);
    let mut words = event.split([' ', '/']).skip_while(|word| is(word, "fics live chess let's play! -"));
    match [words.next(), words.next()].map(Option::unwrap_or_default) {
        [first, second] if is(first, "rated unrated casual") => is(second, VARIANTS),
        ["ICC", second] => is_wild(second),
        [first, _] => event.contains(" - ") && !event.starts_with(first) && is(first, VARIANTS),
    }
}

/// chess.com's accounts `Komodo1` to `Komodo25`.
fn is_level_of_komodo(name: &str) -> bool {
    name.strip_prefix("Komodo").and_then(|level| level.parse().ok()).is_some_and(|level: u8| (1..=25).contains(&level))
}

/// An engine's name with its level or version, as in `lichess AI level 3` and `Stockfish 16`. Alone, or as
/// part of a handle, it may be a person's.
fn is_engine(name: &str) -> bool {
    let is_version = |rest: &str| {
        let rest = rest.trim_start_matches([' ', '(', '-']).to_ascii_lowercase();
        rest.starts_with("level") || rest.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit())
    };
    name.contains(' ')
        && ENGINES.iter().any(|engine| match name.split_at_checked(engine.len()) {
            Some((start, rest)) => {
                start.eq_ignore_ascii_case(engine) && rest.starts_with([' ', '-']) && is_version(rest)
            }
            None => false,
        })
}
