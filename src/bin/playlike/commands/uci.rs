use std::io;
use std::path::Path;

use anyhow::Result;
use clap::Args;
use playlike_chess::{Line, Predictor};
use playlike_train::models::{self, DEFAULT};
use playlike_train::playing::PlayerPolicy;
use playlike_uci::{Files, Persona, serve};

use super::Output;
use crate::playing::PlayingOptions;

#[derive(Args)]
pub struct Uci {
    #[command(flatten)]
    playing: PlayingOptions,
}

impl Uci {
    pub fn run(self) -> Result<Output> {
        let PlayingOptions { model: options, player_file } = self.playing;
        let device = options.device.open()?.device;
        let load = |Files { model, player }: &Files| -> Result<Persona> {
            let player = player.as_deref().map(Path::new);
            // A GUI sends every option back, so the default cannot be told from a choice.
            let given = (options.model.is_some() || model != DEFAULT).then(|| Path::new(model));
            let policy =
                PlayerPolicy::new(models::load(&models::name_for(given, player)?, options.timing(), &device)?, player)?;
            let (name, rating) = (policy.player.as_ref().map(|player| player.about.name.clone()), policy.rating());
            // The first prediction packs weights or compiles kernels, which must not be on the clock.
            policy.predict(&[&Line::default().situation(rating, rating)]);
            Ok(Persona { predictor: Box::new(policy), name, rating, time_control: options.timing().time_control })
        };
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let files = Files { model: text(&options.name_for(None)?), player: player_file.as_deref().map(text) };
        let persona = load(&files)?;
        let reload = |files: &Files| load(files).map_err(|error| format!("{error:#}"));
        match serve(io::stdin().lock(), io::stdout().lock(), files, persona, &reload) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(Output::none()),
        }
    }
}
