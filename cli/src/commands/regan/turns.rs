//! The arguments that all of these commands share: which turns, and from which analysis.

use std::num::{NonZeroU16, NonZeroUsize};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use playlike_core::progress::Progress;
use playlike_data::{Games, Site};
use playlike_regan::analysis::{Analysis, Mode, Wishes};
use playlike_regan::{Calibration, Exclusions, Sample, Scaling, Selection};

use crate::analysis::EngineOptions;
use crate::games::GamesOptions;

#[derive(Args)]
pub struct TurnOptions {
    #[command(flatten)]
    pub games: GamesOptions,
    #[command(flatten)]
    engine: EngineOptions,
    /// The file that keeps the engine's values. Whatever it lacks is analysed and added
    #[arg(long, value_name = "FILE")]
    pub analysis: PathBuf,
    /// multi-pv, single-pv or retained-hash [default: the file's own, or multi-pv]
    #[arg(long)]
    pub mode: Option<Mode>,
    /// Regan's C: how much less a pawn matters to a side that leads
    #[arg(long, value_name = "C", default_value_t = Scaling::default().0, value_parser = scaling)]
    scaling: f64,

    /// Only this player's turns; letter case is ignored. Repeat it if they have several names [default: both sides']
    #[arg(long, value_name = "NAME", help_heading = "Turns")]
    player: Vec<String>,
    /// Whether no `--player` means whoever is in every game.
    #[arg(skip)]
    pub is_of_one: bool,
    /// Only the games of lichess, chess.com or other
    #[arg(long, help_heading = "Turns")]
    site: Option<Site>,
    /// Only the latest N turns that count
    #[arg(long, value_name = "N", help_heading = "Turns")]
    last: Option<NonZeroUsize>,
    /// Only about N turns of each band of ratings, from games drawn at random
    #[arg(long, value_name = "N", conflicts_with = "last", help_heading = "Turns")]
    per_band: Option<NonZeroUsize>,
    /// The width of a band, in rating points
    #[arg(long, value_name = "POINTS", default_value = "200", help_heading = "Turns")]
    pub band_width: NonZeroU16,
    /// Exclude the moves up to this number
    #[arg(long, value_name = "MOVE", default_value_t = Exclusions::default().opening, help_heading = "Turns")]
    opening: u16,
    /// Exclude the moves after this number
    #[arg(long, value_name = "MOVE", help_heading = "Turns")]
    last_move: Option<u16>,
    /// Exclude positions in which a side leads by more centipawns than this
    #[arg(long, value_name = "CP", default_value_t = Exclusions::default().decided, help_heading = "Turns")]
    decided: u16,
    /// Keep the turns in which a position repeats
    #[arg(long, help_heading = "Turns")]
    keep_repetitions: bool,
}

fn scaling(text: &str) -> Result<f64> {
    let scaling = text.parse()?;
    ensure!(scaling == 0.0 || (1e-6..=1e3).contains(&scaling), "give 0 for none, or a number up to 1000");
    Ok(scaling)
}

impl TurnOptions {
    pub fn wishes(&self) -> Wishes {
        Wishes { mode: self.mode, scaling: Scaling(self.scaling), ..self.engine.wishes() }
    }

    pub fn exclusions(&self) -> Exclusions {
        let &Self { opening, last_move, keep_repetitions, decided, .. } = self;
        Exclusions { opening, last_move, keep_repetitions, decided }
    }

    pub fn selection(&self) -> Selection {
        Selection {
            player: Some(self.games.names_or_accounts(&self.player))
                .filter(|names| self.is_of_one || !names.is_empty()),
            site: self.site,
            last: self.last,
            per_band: self.per_band.map(|turns| (turns, self.band_width)),
            exclusions: self.exclusions(),
            ..Selection::default()
        }
    }

    /// The games, and an analysis that values all moves.
    pub fn open(&self, progress: &dyn Progress) -> Result<(Games, Analysis)> {
        let (games, analysis) = (self.games.open(progress)?, Analysis::open(&self.analysis, &self.wishes())?);
        analysis.require_all_moves()?;
        Ok((games, analysis))
    }

    pub fn sample(&self, games: &Games, analysis: &mut Analysis, progress: &dyn Progress) -> Result<Sample> {
        Ok(self.selection().sample(games, analysis, progress)?)
    }

    /// The calibration is checked first, so that nothing is analysed in vain.
    pub fn calibrated(&self, calibration: Option<&Path>, progress: &dyn Progress) -> Result<(Sample, Calibration)> {
        let (games, mut analysis) = self.open(progress)?;
        let calibration = Calibration::load_for(calibration, &analysis, &self.exclusions())?;
        Ok((self.sample(&games, &mut analysis, progress)?, calibration))
    }
}
