use std::io;
use std::path::Path;

use anyhow::Result;
use clap::Args;
use playlike_chess::{Line, Predictor};
use playlike_core::progress::Silent;
use playlike_regan::Valuer;
use playlike_regan::analysis::BuiltInSearch;
use playlike_regan::policy::{Adjustment, Reweighting};
use playlike_train::models::{self, DEFAULT};
use playlike_train::playing::{PlayerPolicy, reweighting};
use playlike_uci::{Files, Lookahead, Persona, Valued, serve};

use super::Output;
use crate::analysis::EngineOptions;
use crate::playing::PlayingOptions;

/// As the value of the option `Engine`.
const NO_ENGINE: &str = "none";

#[derive(Args)]
pub struct Uci {
    #[command(flatten)]
    playing: PlayingOptions,
    #[command(flatten)]
    engine: EngineOptions,
    /// Play without an engine, although the player file was fitted with one
    #[arg(long, conflicts_with_all = ["engine", "depth", "timeout"], help_heading = "Analysis")]
    no_engine: bool,
}

impl Uci {
    pub fn run(self) -> Result<Output> {
        let PlayingOptions { model: options, player_file } = self.playing;
        let device = options.device.open()?.device;
        let load = |Files { model, player, engine }: &Files| -> Result<Persona> {
            let player = player.as_deref().map(Path::new);
            // A GUI sends every option back, so the default cannot be told from a choice.
            let given = (options.model.is_some() || model != DEFAULT).then(|| Path::new(model));
            let policy =
                PlayerPolicy::new(models::load(&models::name_for(given, player)?, options.timing(), &device)?, player)?;
            let (name, rating) = (policy.player.as_ref().map(|player| player.about.name.clone()), policy.rating());
            let wishes = self.engine.in_play(engine.as_deref().map(Into::into));
            let engine = if engine.as_deref() == Some(NO_ENGINE) { None } else { wishes.start_for(policy.about())? };
            let has_engine = engine.is_some();
            let valuer: Box<dyn Valuer> = engine.map_or(Box::new(BuiltInSearch::default()), |engine| Box::new(engine));
            let lookahead = lookahead(reweighting(policy.about(), valuer.source()), valuer);
            // The first prediction packs weights or compiles kernels, which must not be on the clock.
            let start = Line::default().situation(rating, rating);
            lookahead(&start, &policy.predict(&[&start])[0]).map_err(anyhow::Error::msg)?;
            let time_control = options.timing().time_control;
            Ok(Persona { predictor: Box::new(policy), lookahead, has_engine, name, rating, time_control })
        };
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let (player, engine) =
            (player_file.as_deref().map(text), self.engine.wishes().engine.program.as_deref().map(text));
        let engine = engine.or(self.no_engine.then(|| NO_ENGINE.into()));
        let files = Files { model: text(&options.name_for(None)?), player, engine };
        let persona = load(&files)?;
        let reload = |files: &Files| load(files).map_err(|error| format!("{error:#}"));
        match serve(io::BufReader::new(io::stdin()), io::stdout().lock(), files, persona, &reload) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(Output::none()),
        }
    }
}

fn lookahead(reweighting: Reweighting, valuer: Box<dyn Valuer>) -> Lookahead {
    Box::new(move |situation, plain| {
        let values = valuer.value(&[situation], &Silent).map_err(|error| error.to_string())?.swap_remove(0);
        let adjustment = Adjustment::in_play(&*valuer, situation, &values).map_err(|error| error.to_string())?;
        let [corrected, in_play] =
            [Adjustment::NONE, adjustment].map(|it| reweighting.apply_with(&it, situation, plain, &values));
        Ok(Valued { corrected, in_play, best: values.best() })
    })
}
