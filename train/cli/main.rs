//! The `playlike` command.

mod commands;
mod games;
mod options;
mod playing;
mod skips;
mod tables;
mod terminal;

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
#[command(version, after_help = "Start with `playlike demo`.")]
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
    match run(Arguments::parse()) {
        Ok(status) => status,
        Err(error) => {
            eprintln!("error: {}", printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

fn run(Arguments { command, json, threads }: Arguments) -> anyhow::Result<ExitCode> {
    let threads = threads.map_or(0, |threads| threads.get().into());
    rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;
    let output = command.run(&Terminal::install())?;
    let text = if json { format!("{:#}", output.json) } else { printable(&output.text) };
    match writeln!(io::stdout(), "{}", text.trim_end()) {
        // As when the reader is `head`.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(if output.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }),
    }
}
