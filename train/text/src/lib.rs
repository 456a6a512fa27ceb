//! Maia4All's recipe for authors, on a language model.
//!
//! 1. *Enrichment* trains a LoRA adapter, and one token for each *prototype*: an author with many books.
//! 2. A matcher learns to tell the prototypes apart by their text.
//! 3. A new author's token starts from those of the prototypes that they resemble, and is fitted to their sample.
//!
//! Shapes in comments: I prototypes, D the model's width, F the matcher's features.

mod author_file;
mod base;
pub mod bench;
mod built_in;
mod conditioning;
mod config;
mod corpus;
mod enrich;
mod error;
mod fit;
mod footprint;
mod matcher;
mod model;
mod plan;
mod run;
mod score;
mod writer;

pub use author_file::AuthorFile;
pub use base::Hub;
pub use built_in::DEFAULT_MODEL;
pub use config::Config;
pub use error::TextError;
pub use model::AuthorsModel;
pub use plan::Plan;
pub use run::{RECORD_FILE, RECORD_FORMAT, Run, STAGES};
pub use writer::{Evaluation, ModelChoice, Writer};
