use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use playlike_core::progress::Progress;
use playlike_core::seed::Seed;
use playlike_llama::Sampling;
use playlike_text::Hub;
use serde_json::json;

use super::options::ModelOptions;
use crate::commands::Output;

#[derive(Args)]
pub struct Generate {
    /// The text to go on from
    #[arg(long, value_name = "TEXT", default_value = "", allow_hyphen_values = true)]
    prompt: String,
    /// An author's file from `text adapt` [default: an enriched model's mean prototype]
    #[arg(long = "as", value_name = "FILE")]
    author: Option<PathBuf>,
    /// Write at most N tokens
    #[arg(long, value_name = "N", default_value_t = 200)]
    tokens: usize,
    /// 0 always takes the likeliest token
    #[arg(long, value_name = "T", default_value_t = 0.8)]
    temperature: f64,
    /// Draw only from the likeliest tokens that together have this probability
    #[arg(long, value_name = "P", default_value_t = 0.95)]
    top_p: f64,
    /// The same seed gives the same text
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    model: ModelOptions,
}

impl Generate {
    pub fn run(self, hub: &dyn Hub, progress: &dyn Progress) -> Result<Output> {
        let Self { prompt, temperature, top_p, seed, .. } = self;
        ensure!(temperature >= 0.0 && temperature.is_finite(), "`--temperature` must be a number, 0 or above");
        ensure!(top_p > 0.0 && top_p <= 1.0, "`--top-p` must be above 0, and at most 1");
        let writer = self.model.open(hub)?;
        let (author, sampling) =
            (writer.author(self.author.as_deref())?, Sampling { temperature, top_p, seed: Seed(seed) });
        let (text, tokens) = writer.generate(&prompt, author, self.tokens, sampling, progress)?;
        Output::new(
            json!({ "prompt": prompt, "text": text, "tokens": tokens, "seed": seed }),
            format!("{prompt}{text}"),
        )
    }
}
