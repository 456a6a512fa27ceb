//! The `playlike` command.

mod commands;
mod diagram;
mod games;
mod options;
mod playing;
mod positions;
mod skips;
mod tables;
mod terminal;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::num::NonZeroU16;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::terminal::{Terminal, printable};

// Training allocates and frees large buffers at every step, which the system allocator answers
// with page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Learns how one particular person plays chess, from about 20 of their games.
#[derive(Parser)]
#[command(version, after_help = "Start with `playlike adapt my-games.pgn --player me`, or with `playlike demo`.")]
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

fn main() -> ExitCode {
    match run(Arguments::parse_from(arguments())) {
        Ok(status) => status,
        Err(error) => {
            eprintln!("error: {}", printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

/// lichess-bot can pass only options, so `--uci` stands for the command, wherever it is.
fn arguments() -> Vec<OsString> {
    let mut arguments = Vec::from_iter(std::env::args_os());
    let is_uci = |argument: &OsString| argument == "--uci" || argument.eq_ignore_ascii_case("--uci=true");
    if let Some(place) = arguments.iter().skip(1).position(is_uci) {
        arguments.remove(1 + place);
        arguments.insert(1, "uci".into());
    }
    arguments
}

fn run(Arguments { command, json, threads }: Arguments) -> anyhow::Result<ExitCode> {
    let threads = threads.map_or(0, |threads| threads.get().into());
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;
    let output = command.run(&Terminal::install())?;
    // The engine has said all that it has to say.
    if output.json.is_null() {
        return Ok(ExitCode::SUCCESS);
    }
    let text = if json { format!("{:#}", output.json) } else { printable(&output.text) };
    match writeln!(io::stdout(), "{}", text.trim_end()) {
        // As when the reader is `head`.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(if output.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }),
    }
}
