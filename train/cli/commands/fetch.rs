use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use chrono::NaiveDate;
use clap::{Args, Subcommand, ValueEnum};
use playlike_core::home;
use playlike_core::progress::Progress;
use playlike_data::Speed;
use playlike_fetch::{Account, Fetcher, Maia2, Month, Query, Service, Settings};
use playlike_model::backbone::maia1::maia1_folder;
use serde_json::json;

use super::Output;

#[derive(Args)]
pub struct Fetch {
    #[command(subcommand)]
    what: What,
    /// Install from the files in this folder, and use no network
    #[arg(long, value_name = "DIR", global = true)]
    from: Option<PathBuf>,
    /// The folder to put the files in [default: one under PLAYLIKE_HOME]
    #[arg(long, value_name = "DIR", global = true)]
    out: Option<PathBuf>,
}

#[derive(Subcommand)]
enum What {
    /// A month of Lichess's rated games: from 18 MB for 2013-01 to over 30 GB
    LichessMonth {
        #[arg(value_name = "YYYY-MM")]
        month: Month,
    },
    /// A Lichess player's games, with clocks. Lichess sends 20 a second
    LichessUser {
        #[arg(value_name = "NAME", value_parser = |name: &str| Service::Lichess.account(name))]
        account: Account,
        #[command(flatten)]
        games: WhichGames,
    },
    /// A chess.com player's games
    ChesscomUser {
        #[arg(value_name = "NAME", value_parser = |name: &str| Service::ChessCom.account(name))]
        account: Account,
        #[command(flatten)]
        games: WhichGames,
    },
    /// A released Maia-2 checkpoint, to give as --model
    Maia2 {
        #[arg(default_value = "blitz")]
        speed: Maia2Speed,
    },
    /// The nine Maia-1 networks
    Maia1,
}

#[derive(Clone, Copy, ValueEnum)]
enum Maia2Speed {
    Blitz,
    Rapid,
}

#[derive(Args)]
struct WhichGames {
    /// Only the latest N games
    #[arg(long, value_name = "N")]
    max: Option<NonZeroUsize>,
    /// Only these, of ultrabullet, bullet, blitz, rapid, classical and correspondence
    #[arg(long, value_delimiter = ',', value_name = "SPEEDS")]
    speed: Vec<Speed>,
    /// Only rated games
    #[arg(long)]
    rated: bool,
    /// The first day, in UTC
    #[arg(long, value_name = "YYYY-MM-DD")]
    since: Option<NaiveDate>,
    /// The last day, in UTC
    #[arg(long, value_name = "YYYY-MM-DD")]
    until: Option<NaiveDate>,
}

impl Fetch {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let usual_folder = || match self.what {
            What::Maia1 => maia1_folder(),
            What::Maia2 { .. } => Ok(home()?.join("maia2")),
            _ => Ok(home()?.join("games")),
        };
        let folder = self.out.map_or_else(usual_folder, Ok)?;
        let fetcher = Fetcher::new(Settings::from_environment(), folder, self.from, progress);
        let path = match self.what {
            What::LichessMonth { month } => fetcher.lichess_month(month),
            What::LichessUser { account, games } | What::ChesscomUser { account, games } => {
                let WhichGames { max, speed, rated, since, until } = games;
                fetcher.games(&account, &Query { max, speeds: speed, rated_only: rated, since, until })
            }
            What::Maia2 { speed: Maia2Speed::Blitz } => fetcher.maia2(Maia2::Blitz),
            What::Maia2 { speed: Maia2Speed::Rapid } => fetcher.maia2(Maia2::Rapid),
            What::Maia1 => fetcher.maia1(),
        }?;
        // The path alone, so that a shell can pass it on.
        Output::new(json!({ "path": path.to_string_lossy() }), path.display().to_string())
    }
}
