//! The UCI protocol from both ends: [`Driver`] questions an engine, and [`serve`] makes one of any
//! [`playlike_chess::Predictor`].

mod choice;
mod clocks;
mod driver;
mod engine;
mod info;
mod limits;
mod options;
mod report;

use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::Duration;

use playlike_chess::{Prediction, Predictor, Rating, Situation, TimeControl};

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
    /// Another engine, to value the moves.
    pub engine: Option<String>,
}

/// What the values of the moves make of a prediction.
pub struct Valued {
    /// The likeliest probabilities.
    pub corrected: Prediction,
    /// Those that a move is drawn by.
    pub in_play: Prediction,
    /// In centipawns.
    pub best: i16,
}

pub type Lookahead = Box<dyn Fn(&Situation, &Prediction) -> Result<Valued, String>>;

pub struct Persona {
    pub predictor: Box<dyn Predictor>,
    pub lookahead: Lookahead,
    /// An engine's values count in every probability, and the built-in search's only in drawing a move.
    pub has_engine: bool,
    pub name: Option<String>,
    pub rating: Rating,
    /// Without it, the base time is taken to be the first clock of each game.
    pub time_control: Option<TimeControl>,
}

pub type Loader<'a> = &'a dyn Fn(&Files) -> Result<Persona, String>;

/// Answers until `quit` or the end of `input`. `persona` is what `load` gives for `files`.
pub fn serve(
    input: impl BufRead + Send + 'static,
    mut output: impl Write,
    files: Files,
    persona: Persona,
    load: Loader,
) -> io::Result<()> {
    let (mut engine, (sender, lines)) = (Engine::new(files, persona, load), mpsc::sync_channel(1));
    // On a thread of its own, so that `stop` is heard during a wait. After `quit` it is left behind.
    std::thread::spawn(move || read_lines(input, &sender).or_else(|error| sender.send(Err(error))));
    loop {
        let next = match engine.patience() {
            Some(Duration::ZERO) => Err(RecvTimeoutError::Timeout),
            patience => lines.recv_timeout(patience.unwrap_or(Duration::MAX)),
        };
        let replies = match next {
            Ok(line) => match line? {
                Some(line) => engine.answer(line.trim_start_matches('\u{feff}')),
                None => Some(engine.refuse(format!("a line is over {LONGEST_LINE} bytes"))),
            },
            Err(RecvTimeoutError::Timeout) => Some(engine.release()),
            Err(RecvTimeoutError::Disconnected) => engine.patience().map(|_| engine.release()),
        };
        let Some(replies) = replies else { return Ok(()) };
        for reply in replies {
            // A reply may quote a name or a path, which must not begin a line of its own.
            writeln!(output, "{}", reply.replace(|each: char| each.is_control() || each.is_whitespace(), " "))?;
        }
        output.flush()?;
    }
}

/// Sends `None` for a line that is too long.
fn read_lines(mut input: impl BufRead, sender: &SyncSender<io::Result<Option<String>>>) -> io::Result<()> {
    let mut line = Vec::new();
    while input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 {
        let is_cut = line.len() as u64 == LONGEST_LINE && !line.ends_with(b"\n");
        if is_cut {
            input.skip_until(b'\n')?;
        }
        if sender.send(Ok((!is_cut).then(|| String::from_utf8_lossy(&line).into()))).is_err() {
            break;
        }
        line.clear();
    }
    Ok(())
}
