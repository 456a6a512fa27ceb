//! The UCI protocol from both ends: [`Driver`] questions an engine, and [`serve`] makes one of any
//! [`playlike_chess::Predictor`].

mod choice;
mod driver;
mod engine;
mod info;
mod options;

use std::io::{self, BufRead, Read, Write};

use playlike_chess::{Predictor, Rating, TimeControl};

pub use crate::driver::{Driver, DriverError};
use crate::engine::Engine;
pub use crate::info::{Ranking, Score};

/// Ten times the `position` line of the longest possible game.
const LONGEST_LINE: u64 = 1 << 20;

/// What to play with, as a user names it.
#[derive(Clone, Debug, PartialEq)]
pub struct Files {
    pub model: String,
    pub player: Option<String>,
}

pub struct Persona {
    pub predictor: Box<dyn Predictor>,
    pub name: Option<String>,
    pub rating: Rating,
    /// Without it, the base time is taken to be the first clock of each game.
    pub time_control: Option<TimeControl>,
}

pub type Loader<'a> = &'a dyn Fn(&Files) -> Result<Persona, String>;

/// Answers until `quit` or the end of `input`. `persona` is what `load` gives for `files`.
///
/// A move is one prediction, with no search, so commands are answered in turn on one thread.
pub fn serve(
    mut input: impl BufRead,
    mut output: impl Write,
    files: Files,
    persona: Persona,
    load: Loader,
) -> io::Result<()> {
    let (mut engine, mut line) = (Engine::new(files, persona, load), Vec::new());
    while input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 {
        let replies = if line.len() as u64 == LONGEST_LINE && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            Some(engine.refuse(format!("a line is over {LONGEST_LINE} bytes")))
        } else {
            engine.answer(String::from_utf8_lossy(&line).trim_start_matches('\u{feff}'))
        };
        let Some(replies) = replies else { break };
        for reply in replies {
            // A reply may quote a name or a path, which must not begin a line of its own.
            writeln!(output, "{}", reply.replace(|each: char| each.is_control() || each.is_whitespace(), " "))?;
        }
        output.flush()?;
        line.clear();
    }
    Ok(())
}
