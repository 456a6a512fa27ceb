//! Simulated games as Lichess publishes real ones: compressed, with its tags, and a clock after
//! every move. A reader does as much work on these as on those.

use std::fmt::Write as _;
use std::io::{self, Read};
use std::path::Path;

use playlike_chess::Rating;
use playlike_core::seed::Seed;
use playlike_core::stored::PendingFile;
use rand::RngExt;
use shakmaty::ByColor;

use super::player::SimulatedPlayer;
use super::{Played, RATINGS, write_games};
use crate::game::mover_at;

/// One player has one game in this many, and the others a single game each.
const REGULARS_TURN: usize = 25;
const SITE: &str = "playlike simulator/";

pub fn write_archive(path: &Path, games: usize, seed: Seed) -> io::Result<()> {
    let regular = SimulatedPlayer::new("simulated-regular".into(), Rating(1650), seed);
    let mut archive = zstd::Encoder::new(PendingFile::create(path)?, 0)?;
    write_games(&mut archive, games, |number| {
        let seed = seed.nth(number as u64);
        let guest = SimulatedPlayer::guest(Rating(seed.rng().random_range(RATINGS) as u16), seed.named("host"));
        let host = if number.is_multiple_of(REGULARS_TURN) { &regular } else { &guest };
        text(&Played::new(host, number, seed), number, seed.named("clocks"))
    })?;
    archive.finish()?.commit()
}

/// Whether `bytes` are the start of a file of [`write_archive`]. They must hold its first block.
pub fn begins_an_archive(bytes: &[u8]) -> bool {
    let mut text = String::new();
    let read = zstd::Decoder::new(bytes).and_then(|archive| archive.take(100).read_to_string(&mut text));
    read.is_ok() && text.contains(SITE)
}

fn text(Played { names, ratings, moves, result }: &Played, number: usize, seed: Seed) -> String {
    let (mut rng, mut clocks, mut movetext) = (seed.rng(), ByColor::new_with(|_| 300), String::new());
    for (ply, san) in moves.iter().enumerate() {
        let left = &mut clocks[mover_at(ply)];
        *left -= rng.random_range(0..=(*left / 10).min(14));
        let dots = mover_at(ply).fold_wb(".", "...");
        write!(movetext, "{}{dots} {san} {{ [%clk 0:{:02}:{:02}] }} ", ply / 2 + 1, *left / 60, *left % 60)
            .expect("a String takes any text");
    }
    let date = format!("2023.01.{:02}", number / 86_400 % 28 + 1);
    let time = format!("{:02}:{:02}:{:02}", number / 3600 % 24, number / 60 % 60, number % 60);
    let tags = [
        ("Event", "Rated Blitz game"),
        ("Site", &format!("{SITE}{:08x}", seed.0 as u32)),
        ("Date", &date),
        ("Round", "-"),
        ("White", &names.white),
        ("Black", &names.black),
        ("Result", &result.to_string()),
        ("UTCDate", &date),
        ("UTCTime", &time),
        ("WhiteElo", &ratings.white.0.to_string()),
        ("BlackElo", &ratings.black.0.to_string()),
        ("WhiteRatingDiff", "+0"),
        ("BlackRatingDiff", "+0"),
        ("ECO", "?"),
        ("Opening", "Simulated Opening: Random Variation"),
        ("TimeControl", "300+0"),
        ("Termination", "Normal"),
    ]
    .map(|(name, value)| format!("[{name} \"{value}\"]\n"));
    format!("{}\n{movetext}{result}\n\n", tags.concat())
}
