//! The commands of the protocol.

use playlike_chess::shakmaty::uci::UciMove;
use playlike_chess::shakmaty::{Move, Position};
use playlike_chess::{Clock, Conditions, Line, Prediction, Rating, Situation, TimeControl, Wdl};

use crate::choice::choose;
use crate::options::Options;
use crate::{Files, Loader, Persona};

const NO_MOVE: &str = "bestmove (none)";

pub struct Engine<'a> {
    options: Options,
    load: Loader<'a>,
    /// With the files that it came from.
    loaded: (Files, Result<Persona, String>),
    /// After a wrong position, there is no move: one for the position before it would mislead.
    line: Result<Line, String>,
    /// The answer to `go infinite` or `go ponder`, which waits to be asked for.
    held: Option<String>,
    /// The first clock of this game. The protocol does not tell the base time.
    base_time: Option<Clock>,
}

fn error(problem: &str) -> String {
    format!("info string error: {problem}")
}

/// The first word, and the rest with its inner spaces as they are.
fn first_word(text: &str) -> (&str, &str) {
    text.trim().split_once(char::is_whitespace).map_or((text.trim(), ""), |(word, rest)| (word, rest.trim()))
}

/// The milliseconds after `name` among the limits of a `go`. A GUI may let a clock run below zero.
fn time_in(limits: &str, name: &str) -> Option<Clock> {
    let milliseconds = limits.split_whitespace().skip_while(|&word| word != name).nth(1)?;
    milliseconds.parse::<i32>().ok().map(|it| Clock(it.max(0) as u32))
}

impl<'a> Engine<'a> {
    pub fn new(files: Files, persona: Persona, load: Loader<'a>) -> Self {
        let options = Options::new(files.clone());
        Self { options, load, loaded: (files, Ok(persona)), line: Ok(Line::default()), held: None, base_time: None }
    }

    /// The lines to send, or `None` to quit. As the protocol asks, words before a command are skipped.
    pub fn answer(&mut self, mut text: &str) -> Option<Vec<String>> {
        loop {
            let (command, rest) = first_word(text);
            return Some(match command {
                "quit" => return None,
                "" | "debug" | "register" => Vec::new(),
                "uci" => self.introduce(),
                "isready" => self.persona().err().map(|it| error(&it)).into_iter().chain(["readyok".into()]).collect(),
                "setoption" => Vec::from_iter(self.set_option(rest).err().map(|problem| error(&problem))),
                "ucinewgame" => {
                    self.base_time = None;
                    self.set_position("startpos")
                }
                "position" => self.set_position(rest.strip_prefix("fen").unwrap_or(rest)),
                "go" => self.go(rest),
                "stop" | "ponderhit" => Vec::from_iter(self.held.take()),
                _ => {
                    text = rest;
                    continue;
                }
            });
        }
    }

    /// For a line that could not be read, and may have been a position.
    pub fn refuse(&mut self, problem: String) -> Vec<String> {
        let reply = error(&problem);
        self.line = Err(problem);
        vec![reply]
    }

    fn introduce(&mut self) -> Vec<String> {
        let (name, rating) = self.persona().map_or((None, Rating::TYPICAL), |it| (it.name.clone(), it.rating));
        let name = name.map(|name| format!(" as {name}")).unwrap_or_default();
        let identity = [
            format!("id name playlike {}{name}", env!("CARGO_PKG_VERSION")),
            "id author the playlike developers".into(),
        ];
        identity.into_iter().chain(self.options.declarations(rating)).chain(["uciok".into()]).collect()
    }

    /// Loaded only when needed, since a model and its player file are set one after the other.
    fn persona(&mut self) -> Result<&Persona, String> {
        if self.loaded.0 != self.options.files || self.loaded.1.is_err() {
            self.loaded = (self.options.files.clone(), (self.load)(&self.options.files));
        }
        self.loaded.1.as_ref().map_err(String::clone)
    }

    fn set_option(&mut self, text: &str) -> Result<(), String> {
        let ("name", mut rest) = first_word(text) else { return Err("write `setoption name N value V`".into()) };
        let mut name = Vec::new();
        loop {
            match first_word(rest) {
                ("value" | "", value) => return self.options.set(&name.join(" "), value),
                (word, after) => {
                    name.push(word);
                    rest = after;
                }
            }
        }
    }

    fn set_position(&mut self, text: &str) -> Vec<String> {
        self.line = Line::read(text).map_err(|problem| problem.to_string());
        Vec::from_iter(self.line.as_ref().err().map(|problem| error(problem)))
    }

    /// Every `go` gets exactly one `bestmove`.
    fn go(&mut self, limits: &str) -> Vec<String> {
        let mut replies = self.think(limits).unwrap_or_else(|problem| vec![error(&problem), NO_MOVE.into()]);
        replies.splice(..0, self.held.take());
        if limits.split_whitespace().any(|word| ["infinite", "ponder"].contains(&word)) {
            self.held = replies.pop();
        }
        replies
    }

    fn think(&mut self, limits: &str) -> Result<Vec<String>, String> {
        let (line, Options { rating, opponent_rating, .. }) = (self.line.clone()?, &self.options);
        if line.end().legal_moves().is_empty() {
            let score = if line.end().is_check() { "mate" } else { "cp" };
            return Ok(vec![format!("info depth 0 score {score} 0"), NO_MOVE.into()]);
        }
        let (rating, opponent_rating) = (*rating, *opponent_rating);
        let names = line.end().turn().fold_wb(["wtime", "btime", "winc"], ["btime", "wtime", "binc"]);
        let [clock, opponent_clock, increment] = names.map(|name| time_in(limits, name));
        // Programs that send no `ucinewgame` start their games all the same.
        self.base_time = self.base_time.filter(|_| line.end().fullmoves().get() > 1).or(clock);
        let guessed = self.base_time.map(|base| TimeControl { base, increment: increment.unwrap_or(Clock(0)) });
        let persona = self.persona()?;
        let conditions = Conditions { time_control: persona.time_control.or(guessed), ..Conditions::default() };
        let rating = rating.unwrap_or(persona.rating);
        let situation = Situation {
            clock,
            opponent_clock,
            conditions,
            ..line.situation(rating, opponent_rating.unwrap_or(rating))
        };
        persona.predictor.check(&situation)?;
        let prediction = persona.predictor.predict(&[&situation]).swap_remove(0);
        let mut moves = prediction.moves.clone();

        let listed = limits.split_whitespace().skip_while(|&word| word != "searchmoves");
        let allowed = Vec::from_iter(listed.filter_map(|word| line.legal_move(word)));
        moves.retain(|(legal, _)| allowed.is_empty() || allowed.contains(legal));
        let chosen = choose(&moves, self.options.temperature, &mut self.options.rng);
        // Some programs play the first line, whatever `bestmove` says.
        let shown = [chosen].into_iter().chain(moves.into_iter().filter(|&(legal, _)| legal != chosen.0));
        let lines = (1..=self.options.lines).zip(shown).map(|(place, each)| self.info(place, each, &prediction));
        Ok(lines.chain([format!("bestmove {}", UciMove::from_standard(chosen.0))]).collect())
    }

    /// The score is the position's, in the centipawns that Elo's formula would give it.
    fn info(&self, place: usize, (legal, probability): (Move, f64), prediction: &Prediction) -> String {
        let wins = (1000.0 * prediction.score).round().clamp(1.0, 999.0);
        let centipawns = (400.0 * (wins / (1000.0 - wins)).log10()).round() as i32;
        let per_mille = |wdl: Wdl| [wdl.win, wdl.win + wdl.draw].map(|chance| (1000.0 * chance).round());
        let [win, no_loss] = prediction.wdl().map_or([wins; 2], per_mille);
        let wdl = format!(" wdl {win} {} {}", no_loss - win, 1000.0 - no_loss);
        let wdl = if self.options.show_wdl { &*wdl } else { "" };
        let legal = UciMove::from_standard(legal);
        format!(
            "info depth 1 multipv {place} score cp {centipawns}{wdl} nodes 1 pv {legal} string probability {probability}"
        )
    }
}
