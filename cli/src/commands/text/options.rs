//! Arguments that several of the commands for authors share.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use playlike_books::{Book, read_books};
use playlike_core::text::TextEncoding;
use playlike_engine::config::Assignment;
use playlike_text::{DEFAULT_MODEL, Hub, ModelChoice, Writer};

use crate::options::DeviceOption;

#[derive(Args)]
pub struct BookOptions {
    /// Plain text files, or folders of them
    #[arg(required = true)]
    pub files: Vec<PathBuf>,
    /// How the files are encoded, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<TextEncoding>,
}

impl BookOptions {
    pub fn read(&self) -> Result<Vec<Book>> {
        Ok(read_books(&self.files, self.encoding)?)
    }
}

#[derive(Args)]
pub struct ModelOptions {
    /// The built-in model, a run, or a Llama's folder or name on Hugging Face
    #[arg(long, default_value = DEFAULT_MODEL)]
    pub model: String,
    /// A LoRA adapter in PEFT's layout, for a plain Llama
    #[arg(long, value_name = "DIR")]
    adapter: Option<PathBuf>,
    /// The folder or name of an enriched model's base [default: the one that it was trained on]
    #[arg(long, value_name = "MODEL")]
    base: Option<String>,
    /// Change a setting, as in --set precision=int16 or --set data.window=1000
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Assignment>,
    #[command(flatten)]
    pub device: DeviceOption,
}

impl ModelOptions {
    pub fn choice(&self) -> ModelChoice {
        ModelChoice {
            model: self.model.clone(),
            adapter: self.adapter.clone(),
            base: self.base.clone(),
            assignments: self.set.clone(),
        }
    }

    pub fn open<'a>(&self, hub: &'a dyn Hub) -> Result<Writer<'a>> {
        Ok(Writer::open(&self.choice(), &self.device.open()?, hub)?)
    }
}
