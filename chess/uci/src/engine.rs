//! The commands of the protocol.

use std::time::{Duration, Instant};

use playlike_chess::shakmaty::Position;
use playlike_chess::shakmaty::uci::UciMove;
use playlike_chess::{Line, Rating};
use rand::RngExt;

use crate::choice::choose;
use crate::clocks::Clocks;
use crate::limits::Limits;
use crate::options::Options;
use crate::report::{info, score, wdl};
use crate::{Files, Loader, Persona};

const NO_MOVE: &str = "bestmove (none)";
/// Servers abort a game that does not begin, and their clocks do not time each side's first move.
const LONGEST_FIRST_MOVE: Duration = Duration::from_secs(2);

pub struct Engine<'a> {
    options: Options,
    load: Loader<'a>,
    /// With the files that it came from.
    loaded: (Files, Result<Persona, String>),
    /// After a wrong position, there is no move: one for the position before it would mislead.
    line: Result<Line, String>,
    held: Option<Held>,
    clocks: Clocks,
}

/// A `bestmove` that is not sent yet.
struct Held {
    reply: String,
    think_time: Duration,
    /// `None` after `go infinite` or `go ponder`, whose answer waits to be asked for.
    since: Option<Instant>,
}

fn error(problem: &str) -> String {
    format!("info string error: {problem}")
}

/// The first word, and the rest with its inner spaces as they are.
fn first_word(text: &str) -> (&str, &str) {
    text.trim().split_once(char::is_whitespace).map_or((text.trim(), ""), |(word, rest)| (word, rest.trim()))
}

impl<'a> Engine<'a> {
    pub fn new(files: Files, persona: Persona, load: Loader<'a>) -> Self {
        let options = Options::new(files.clone());
        let (line, clocks) = (Ok(Line::default()), Clocks::default());
        Self { options, load, loaded: (files, Ok(persona)), line, held: None, clocks }
    }

    /// How long it is until [`Self::release`] is due, if it will be.
    pub fn patience(&self) -> Option<Duration> {
        self.held.as_ref().and_then(|held| Some(held.think_time.saturating_sub(held.since?.elapsed())))
    }

    /// The `bestmove` that was held back, if any.
    pub fn release(&mut self) -> Vec<String> {
        Vec::from_iter(self.held.take().map(|held| held.reply))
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
                    self.clocks = Clocks::default();
                    self.set_position("startpos")
                }
                "position" => self.set_position(rest.strip_prefix("fen").unwrap_or(rest)),
                "go" => self.go(&Limits(rest)),
                "stop" => self.release(),
                "ponderhit" => {
                    self.held.iter_mut().for_each(|held| held.since = held.since.or(Some(Instant::now())));
                    Vec::new()
                }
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
    fn go(&mut self, limits: &Limits) -> Vec<String> {
        let since = (!limits.has("infinite") && !limits.has("ponder")).then(Instant::now);
        let failed = |problem: String| (vec![error(&problem), NO_MOVE.into()], Duration::ZERO);
        let (earlier, (mut replies, think_time)) = (self.release(), self.think(limits).unwrap_or_else(failed));
        self.held = replies.pop().map(|reply| Held { reply, think_time, since });
        [earlier, replies].concat()
    }

    /// The replies, and how long the move is to take.
    fn think(&mut self, limits: &Limits) -> Result<(Vec<String>, Duration), String> {
        let line = self.line.clone()?;
        if line.end().legal_moves().is_empty() {
            let score = if line.end().is_check() { "mate" } else { "cp" };
            return Ok((vec![format!("info depth 0 score {score} 0"), NO_MOVE.into()], Duration::ZERO));
        }
        self.persona()?;
        let Self { options, loaded: (_, persona), clocks, .. } = self;
        let Persona { predictor, rating, time_control, lookahead, has_engine, .. } = persona.as_ref()?;
        let rating = options.rating.unwrap_or(*rating);
        let situation = line.situation(rating, options.opponent_rating.unwrap_or(rating));
        let situation = clocks.fill_in(situation, limits, *time_control);
        predictor.check(&situation)?;
        let plain = predictor.predict(&[&situation]).swap_remove(0);
        let valued = (*has_engine || options.search).then(|| lookahead(&situation, &plain)).transpose();
        // The network's own move is better than a forfeit.
        let (failure, valued) = (valued.as_ref().err().map(|problem| error(problem)), valued.unwrap_or_default());
        let corrected = valued.as_ref().map_or(&plain, |valued| &valued.corrected);
        let prediction = if *has_engine { corrected } else { &plain };
        let mut score = score(line.end(), corrected.score, valued.as_ref().map(|valued| valued.best));
        score.extend(options.show_wdl.then(|| wdl(prediction)));

        let allowed = Vec::from_iter(limits.after("searchmoves").filter_map(|word| line.legal_move(word)));
        let is_allowed = |(legal, _): &(_, f64)| allowed.is_empty() || allowed.contains(legal);
        let drawn_from = match &valued {
            _ if options.temperature == 0.0 => prediction,
            Some(valued) if options.match_strength => &valued.in_play,
            _ => corrected,
        };
        let candidates = Vec::from_iter(drawn_from.moves.iter().copied().filter(is_allowed));
        let chosen = choose(&candidates, options.temperature, &mut options.rng);
        // Some programs play the first line, whatever `bestmove` says.
        let others = prediction.moves.iter().copied().filter(is_allowed).filter(|&(legal, _)| legal != chosen);
        let shown = [(chosen, prediction.probability_of(chosen))].into_iter().chain(others);
        let lines = (1..=options.lines).zip(shown).map(|(place, each)| info(place, each, &score));
        let replies =
            failure.into_iter().chain(lines).chain([format!("bestmove {}", UciMove::from_standard(chosen))]).collect();

        let times =
            options.human_time.then(|| predictor.think_times(&clocks.with_earlier(&situation), &plain, &[chosen]));
        let seconds = times.flatten().map_or(0.0, |times| times[0].quantile(options.rng.random()));
        let longest = if situation.ply() < 2 { LONGEST_FIRST_MOVE } else { Duration::MAX };
        let longest = longest.min(limits.longest_wait(line.end().turn(), options.overhead));
        Ok((replies, Duration::try_from_secs_f64(seconds).unwrap_or_default().min(longest)))
    }
}
