use std::io;
use std::path::Path;

use anyhow::Result;
use clap::Args;
use playlike_encoding::{Line, Predictor};
use playlike_train::models::AnyModel;
use playlike_train::playing::Mimic;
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
        let PlayingOptions { model, player_file } = self.playing;
        let device = model.device.open()?.device;
        let load = |Files { model, player }: &Files| -> Result<Persona> {
            let mimic = Mimic::new(AnyModel::load(Path::new(model), &device)?, player.as_deref().map(Path::new))?;
            let (name, rating) = (mimic.player.as_ref().map(|player| player.about.name.clone()), mimic.rating());
            // The first prediction packs weights or compiles kernels, which must not be on the clock.
            mimic.predict(&[&Line::default().situation(rating, rating)]);
            Ok(Persona { predictor: Box::new(mimic), name, rating })
        };
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let files = Files { model: text(&model.model), player: player_file.as_deref().map(text) };
        let persona = load(&files)?;
        let reload = |files: &Files| load(files).map_err(|error| format!("{error:#}"));
        match serve(io::stdin().lock(), io::stdout().lock(), files, persona, &reload) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Output::new((), String::new()),
        }
    }
}
