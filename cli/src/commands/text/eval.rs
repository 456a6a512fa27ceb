use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use playlike_core::progress::Progress;
use playlike_text::{Evaluation, Hub};

use super::options::{BookOptions, ModelOptions};
use crate::commands::Output;

#[derive(Args)]
pub struct Eval {
    #[command(flatten)]
    books: BookOptions,
    /// An author's file from `text adapt` [default: an enriched model's mean prototype]
    #[arg(long = "as", value_name = "FILE")]
    author: Option<PathBuf>,
    /// Score only N tokens [default: all]
    #[arg(long, value_name = "N")]
    tokens: Option<NonZeroUsize>,
    /// Pass over the first N tokens, such as those that were adapted on
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip: usize,
    #[command(flatten)]
    model: ModelOptions,
}

impl Eval {
    pub fn run(self, hub: &dyn Hub, progress: &dyn Progress) -> Result<Output> {
        let (books, writer) = (self.books.read()?, self.model.open(hub)?);
        let author = writer.author(self.author.as_deref())?;
        let texts = writer.tokens(&books, self.skip, self.tokens.map(NonZeroUsize::get))?;
        let found @ Evaluation { tokens, loss, perplexity, window } = writer.evaluate(&texts, author, progress)?;
        Output::new(
            found,
            format!("{tokens} tokens, in windows of {window}: loss {loss:.4} nats a token, perplexity {perplexity:.2}"),
        )
    }
}
