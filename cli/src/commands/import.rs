use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use playlike_model::ChessModel;
use playlike_train::models::load_on_cpu;
use serde_json::json;

use super::Output;

#[derive(Args)]
pub struct Import {
    /// A Maia-2 .pt, or a safetensors file of `playlike export`
    file: PathBuf,
    /// The model folder to make
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Import {
    pub fn run(self) -> Result<Output> {
        let path = self.out.to_string_lossy();
        ensure!(!ChessModel::has_files_in(&self.out), "{path} has a model's files already; give another `--out`");
        load_on_cpu(&self.file)?.save(&self.out)?;
        Output::new(json!({ "path": path }), format!("The model is in {path}"))
    }
}
