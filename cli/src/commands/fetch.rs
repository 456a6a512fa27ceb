use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use chrono::NaiveDate;
use clap::{Args, Subcommand, ValueEnum};
use playlike_core::home;
use playlike_core::progress::Progress;
use playlike_data::Speed;
use playlike_fetch::{Account, Fetcher, Maia2, Maia3, Month, Query, Service, Settings};
use playlike_model::backbone::maia1::maia1_folder;
use playlike_model::backbone::maia3::maia3_folder;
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
    /// The nine Maia-1 networks, and the community's Maia-2200
    Maia1,
    /// A Maia-3 network (AGPL-3.0), which is then the model maia3-SIZE
    Maia3 {
        /// 5m, 23m, 79m, or 23m-ponder, which reads clocks
        #[arg(value_name = "SIZE", default_value = "5m", value_parser = maia3_of_size)]
        network: Maia3,
    },
}

fn maia3_of_size(text: &str) -> Result<Maia3, String> {
    let size = text.to_lowercase();
    let found = Maia3::ALL.into_iter().find(|each| each.size.eq_ignore_ascii_case(size.trim_start_matches("maia3-")));
    found.ok_or_else(|| format!("the sizes are {}", Maia3::ALL.map(|each| each.size.to_lowercase()).join(", ")))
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
            What::Maia3 { .. } => maia3_folder(),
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
            What::Maia3 { network } => fetcher.maia3(network),
        }?;
        // The path alone, so that a shell can pass it on.
        Output::new(json!({ "path": path.to_string_lossy() }), path.display().to_string())
    }
}
