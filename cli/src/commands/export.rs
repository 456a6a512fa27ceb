use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use playlike_train::export::{Format, export};
use playlike_train::models::{load_on_cpu, name_for};
use playlike_train::outputs::FileKind;
use serde_json::json;

use super::Output;
use crate::outputs::ForceOption;

#[derive(Args)]
pub struct Export {
    /// starter, maia1-plus, a model or run folder, or a Maia-2 .pt
    model: PathBuf,
    #[arg(long)]
    format: FormatName,
    /// The file to write. `maia2` puts a .yaml beside it
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// A player file, whose embedding then takes the place of every rating's
    #[arg(long = "as", value_name = "FILE")]
    player_file: Option<PathBuf>,
    /// With `onnx`: add a third output, the probabilities of a win, a draw and a loss
    #[arg(long)]
    wdl: bool,
    #[command(flatten)]
    force: ForceOption,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    Safetensors,
    Maia2,
    Onnx,
}

impl Export {
    pub fn run(self) -> Result<Output> {
        let format = match self.format {
            FormatName::Safetensors => Format::Safetensors,
            FormatName::Maia2 => Format::Maia2,
            FormatName::Onnx => Format::Onnx { wdl: self.wdl },
        };
        let (yaml, inputs) = (format.yaml_beside(&self.out), self.player_file.iter().chain([&self.model]));
        self.force.check(&self.out, format.kind(), inputs.clone())?;
        yaml.iter().try_for_each(|yaml| self.force.check(yaml, FileKind::Maia2Sizes, inputs.clone()))?;
        let model = load_on_cpu(&name_for(Some(&self.model), self.player_file.as_deref())?)?;
        let has_wdl = matches!(self.format, FormatName::Onnx) && model.architecture().wdl;
        ensure!(has_wdl || !self.wdl, "--wdl needs `--format onnx`, and a model that was trained with `model.wdl`");
        export(model, self.player_file.as_deref(), format, &self.out)?;
        let (path, yaml) = (self.out.to_string_lossy(), yaml.as_ref().map(|yaml| yaml.to_string_lossy()));
        let also = yaml.as_ref().map(|yaml| format!(" and {yaml}")).unwrap_or_default();
        Output::new(json!({ "path": path, "yaml": yaml }), format!("Wrote {path}{also}"))
    }
}
