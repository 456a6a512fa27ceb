//! The `playlike` command: arguments, progress and output.

mod analysis;
mod commands;
mod diagram;
mod games;
mod names;
mod options;
mod outputs;
mod playing;
mod positions;
mod skips;
mod tables;
mod terminal;

use std::ffi::OsString;
use std::io::{self, BufRead, ErrorKind, IsTerminal, Write};
use std::num::NonZeroU16;
use std::thread;
use std::time::Duration;

use clap::Parser;
use playlike_core::progress::Silent;
use playlike_core::text::printable;
use playlike_data::DataError;
use playlike_engine::ranks::Ranks;
use playlike_engine::{EngineError, memory, stop};
use playlike_text::TextError;
use playlike_train::TrainError;

use crate::commands::Command;
use crate::terminal::Terminal;

/// Time for the leader to report an error that all ranks have, and to end the others before they repeat it.
const LEADERS_TURN: Duration = Duration::from_secs(3);

/// Learns how one particular person plays chess, from a few dozen of their games.
#[derive(Parser)]
#[command(name = "playlike", version)]
#[command(after_help = "Start with `playlike adapt my-games.pgn`, or with `playlike demo`.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document on stdout
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Threads to compute on [default: one for each core]
    #[arg(long, global = true, value_name = "N", help_heading = "Global options")]
    threads: Option<NonZeroU16>,
}

/// Gives the exit status. It takes over the process's signals, logging and threads, so call it once, and then exit.
pub fn main(arguments: Vec<OsString>) -> u8 {
    let arguments = Arguments::parse_from(with_implied_uci(arguments));
    match arguments.command.is_of_a_run().then(Ranks::join).transpose() {
        Ok(_membership) => run(arguments).unwrap_or_else(report),
        Err(error) => report(error.into()),
    }
}

fn report(error: anyhow::Error) -> u8 {
    if let (Some(TrainError::Engine(stopped)), _) | (_, Some(TextError::Engine(stopped))) =
        (error.downcast_ref(), error.downcast_ref())
        && let EngineError::Stopped { signal, .. } = stopped
    {
        tracing::info!("{stopped}");
        return stop::exit_status(*signal);
    }
    let (ranks, mut message) = (Ranks::current(), format!("{error:#}"));
    if !ranks.is_leader() {
        thread::sleep(LEADERS_TURN);
        message = format!("rank {}: {message}", ranks.part.index());
    }
    eprintln!("error: {}", printable(&message));
    ranks.abort();
    // As clap exits for an argument that is missing.
    if matches!(error.downcast_ref(), Some(DataError::WhichPlayer { .. })) { 2 } else { 1 }
}

/// lichess-bot can pass only options, so `--uci` stands for the command, wherever it is. Some GUIs can pass
/// nothing at all, and are known by their writing to a pipe.
fn with_implied_uci(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let is_uci = |argument: &OsString| argument == "--uci" || argument.eq_ignore_ascii_case("--uci=true");
    if let Some(place) = arguments.iter().skip(1).position(is_uci) {
        arguments.remove(1 + place);
        arguments.insert(1, "uci".into());
    }
    let is_spoken_to =
        || !io::stdin().is_terminal() && io::stdin().lock().fill_buf().is_ok_and(|input| !input.is_empty());
    if arguments.len() == 1 && is_spoken_to() {
        arguments.push("uci".into());
    }
    arguments
}

fn run(Arguments { command, json, threads }: Arguments) -> anyhow::Result<u8> {
    let threads = threads.map_or(0, |threads| threads.get().into());
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;
    if command.is_of_a_run() {
        stop::at_signals()?;
    }
    memory::notice_gpu_panics();
    if !Ranks::current().is_leader() {
        return command.run(json, &Silent).map(|_| 0);
    }
    let output = command.run(json, &Terminal::install())?;
    // The engine, or a command that streams, has said all that it has to say.
    if output.json.is_null() {
        return Ok(0);
    }
    let text = if json { format!("{:#}", output.json) } else { printable(&output.text) };
    let out: &mut dyn Write = if outputs::is_stdout_taken() { &mut io::stderr() } else { &mut io::stdout() };
    match writeln!(out, "{}", text.trim_end()) {
        // As when the reader is `head`.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(output.failed.into()),
    }
}
