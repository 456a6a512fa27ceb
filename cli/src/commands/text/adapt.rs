use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use playlike_core::progress::Progress;
use playlike_text::Hub;
use playlike_train::outputs::FileKind;
use serde_json::json;

use super::options::{BookOptions, ModelOptions};
use crate::commands::Output;
use crate::outputs::ForceOption;

#[derive(Args)]
pub struct Adapt {
    #[command(flatten)]
    books: BookOptions,
    /// Where to write the author's token
    #[arg(long, value_name = "FILE", default_value = "author.safetensors")]
    out: PathBuf,
    /// Learn from the first N tokens
    #[arg(long, value_name = "N", default_value = "3000")]
    tokens: NonZeroUsize,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    force: ForceOption,
}

impl Adapt {
    pub fn run(self, hub: &dyn Hub, progress: &dyn Progress) -> Result<Output> {
        self.force.check(&self.out, FileKind::AUTHOR, &self.books.files)?;
        let (books, writer) = (self.books.read()?, self.model.open(hub)?);
        let sample = writer.tokens(&books, 0, Some(self.tokens.get()))?.concat();
        if sample.len() < self.tokens.get() {
            tracing::warn!("the text has only {} of the {} tokens asked for", sample.len(), self.tokens);
        }
        let author = writer.adapt(&sample, progress)?;
        author.write(&self.out)?;
        let nearest = Vec::from_iter(
            author.fitted.prototypes.iter().map(|each| format!("{} ({:.0}%)", each.name, 100.0 * each.weight)),
        );
        let start =
            if nearest.is_empty() { String::new() } else { format!(", starting from {}", nearest.join(" and ")) };
        let (tokens, out) = (sample.len(), self.out.display());
        let text = format!(
            "Fitted to {tokens} tokens{start}.\nWrote {out}. To score the rest of the text, give `text eval` --skip {tokens} --as {out}"
        );
        Ok(Output::new(&author.fitted, text)?.with(json!({ "out": out.to_string() })))
    }
}
