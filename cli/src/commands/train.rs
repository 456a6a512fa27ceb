use anyhow::Result;
use clap::{Args, ValueEnum};
use playlike_core::progress::Progress;
use playlike_train::{Run, Stage};

use super::Output;
use crate::options::{ConfigOptions, ReuseOptions};

#[derive(Args)]
pub struct Train {
    stage: StageName,
    #[command(flatten)]
    config: ConfigOptions,
    #[command(flatten)]
    reuse: ReuseOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum StageName {
    /// The base model, on everyone's games
    Population,
    /// All weights, and an embedding for each prototype
    Enrich,
    /// The network that finds a new player's nearest prototypes
    Matcher,
    /// The memory network and the think-time head
    Episodes,
}

impl Train {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let stage = match self.stage {
            StageName::Population => Stage::Population,
            StageName::Enrich => Stage::Enrich,
            StageName::Matcher => Stage::Matcher,
            StageName::Episodes => Stage::Episodes,
        };
        let options = &self.config.run;
        let launch = self.reuse.added_to(options.launch(self.config.layers(&[])?));
        launch.make_room(options.force.force)?;
        let compute = options.device.open()?;
        let report = Run::open(&launch, &compute, progress)?.train(stage)?;
        let loss = report.loss.map(|loss| format!(", validation loss {loss:.4}")).unwrap_or_default();
        Output::new(
            &report,
            format!("{stage}: {} steps{loss}\nThe model is in {}", report.steps, report.model.display()),
        )
    }
}
