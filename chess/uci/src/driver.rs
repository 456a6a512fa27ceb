//! One engine process, and the questions that analysis asks of it.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use playlike_chess::shakmaty::uci::UciMove;

use crate::info::{Ranking, rankings};

/// A search of all 218 moves to depth 40 prints a tenth of this.
const LONGEST_REPLY: u64 = 256 << 20;
/// Enough to load a large network from a slow disk.
const LONGEST_START: Duration = Duration::from_secs(30);
const LAST_WORDS: [&str; 3] = ["uciok", "readyok", "bestmove"];

#[derive(Debug, thiserror::Error)]
pub enum DriverError {
    #[error("it cannot be started: {0}")]
    Start(io::Error),
    #[error("it exited")]
    Exited,
    #[error("it gave no `{0}` in {1:.0?}")]
    Silent(&'static str, Duration),
}

/// The process is killed when this is dropped.
pub struct Driver {
    process: Child,
    input: ChildStdin,
    replies: Receiver<String>,
    patience: Duration,
    name: String,
    /// By name in lower case, as the protocol ignores case. A number's has its maximum.
    options: HashMap<String, Option<usize>>,
}

impl Driver {
    /// `patience` is how long any one answer may take.
    pub fn start(program: &Path, patience: Duration) -> Result<Self, DriverError> {
        let mut command = Command::new(program);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().map_err(DriverError::Start)?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        let (sender, replies) = mpsc::sync_channel(1);
        thread::spawn(move || forward_replies(output, &sender));

        let (name, options) = Default::default();
        let mut driver = Self { process, input, replies, patience: patience.min(LONGEST_START), name, options };
        for line in driver.ask("uci", "uciok")?.lines() {
            match &Vec::from_iter(line.split_whitespace())[..] {
                ["id", "name", name @ ..] => driver.name = name.join(" "),
                ["option", "name", rest @ ..] => {
                    let name = rest.split(|&word| word == "type").next().unwrap_or_default().join(" ");
                    let most = rest.windows(2).find(|pair| pair[0] == "max").and_then(|pair| pair[1].parse().ok());
                    driver.options.insert(name.to_lowercase(), most);
                }
                _ => {}
            }
        }
        driver.patience = patience;
        Ok(driver)
    }

    /// Its `id name`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The highest `MultiPV` that it takes.
    pub fn most_lines(&self) -> usize {
        self.options.get("multipv").copied().flatten().unwrap_or(1)
    }

    /// Does nothing if the engine has no such option.
    pub fn set(&mut self, option: &str, value: usize) -> Result<(), DriverError> {
        let is_known = self.options.contains_key(&option.to_lowercase());
        if is_known { self.send(&format!("setoption name {option} value {value}")) } else { Ok(()) }
    }

    /// Clears all that earlier searches have left.
    pub fn new_game(&mut self) -> Result<(), DriverError> {
        self.ask("ucinewgame\nisready", "readyok").map(drop)
    }

    /// A ranking for each depth from 1. `position` is that command's argument, and `only` a move to search alone.
    pub fn search(&mut self, position: &str, depth: usize, only: Option<&str>) -> Result<Vec<Ranking>, DriverError> {
        let only = only.map(|only| format!(" searchmoves {only}")).unwrap_or_default();
        Ok(rankings(&self.ask(&format!("position {position}\ngo depth {depth}{only}"), "bestmove")?, depth))
    }

    /// After a search of so many positions. `None` if the engine names no move.
    pub fn best_move(&mut self, position: &str, nodes: u32) -> Result<Option<UciMove>, DriverError> {
        let reply = self.ask(&format!("position {position}\ngo nodes {nodes}"), "bestmove")?;
        Ok(reply.lines().last().and_then(|line| line.split_ascii_whitespace().nth(1)?.parse().ok()))
    }

    fn send(&mut self, lines: &str) -> Result<(), DriverError> {
        self.input.write_all(format!("{lines}\n").as_bytes()).map_err(|_| DriverError::Exited)
    }

    fn ask(&mut self, lines: &str, last_word: &'static str) -> Result<String, DriverError> {
        self.send(lines)?;
        let silent = DriverError::Silent(last_word, self.patience);
        match self.replies.recv_timeout(self.patience) {
            Ok(reply) if reply.lines().last().and_then(first_word) == Some(last_word) => Ok(reply),
            Ok(_) | Err(RecvTimeoutError::Timeout) => Err(silent),
            Err(RecvTimeoutError::Disconnected) => Err(DriverError::Exited),
        }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // It fails only if the engine has gone already.
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

fn first_word(line: &str) -> Option<&str> {
    line.split_ascii_whitespace().next()
}

/// Sends whole replies, so that the asking thread wakes once a search and not once a line.
fn forward_replies(output: ChildStdout, sender: &SyncSender<String>) -> Option<()> {
    let mut output = BufReader::with_capacity(1 << 16, output).take(LONGEST_REPLY);
    let (mut reply, mut line) = (String::new(), Vec::new());
    while output.read_until(b'\n', &mut line).ok()? > 0 {
        let text = String::from_utf8_lossy(&line);
        reply += &text;
        if first_word(&text).is_some_and(|word| LAST_WORDS.contains(&word)) {
            sender.send(std::mem::take(&mut reply)).ok()?;
            output.set_limit(LONGEST_REPLY);
        }
        line.clear();
    }
    None
}
