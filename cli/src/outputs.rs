//! Checking where a command is to write, before it does its work.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use clap::Args;
use playlike_core::output::is_stdout;
use playlike_model::ChessModel;
use playlike_train::outputs::FileKind;

static IS_STDOUT_TAKEN: AtomicBool = AtomicBool::new(false);

/// Whether a file goes to stdout, so that what the command has to say must go to stderr.
pub fn is_stdout_taken() -> bool {
    IS_STDOUT_TAKEN.load(Ordering::Relaxed)
}

#[derive(Args)]
pub struct ForceOption {
    /// Let an output replace a file of another kind
    #[arg(long)]
    pub force: bool,
}

impl ForceOption {
    /// Fails unless a file of this kind can go to `output`. Not even `--force` lets it replace one of `inputs`.
    pub fn check<'a>(
        &self,
        output: &Path,
        kind: FileKind,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<()> {
        IS_STDOUT_TAKEN.fetch_or(is_stdout(output), Ordering::Relaxed);
        require_apart(output, inputs)?;
        Ok(kind.require_room_at(output, self.force)?)
    }
}

/// Fails if writing to `output` would replace one of `inputs`, or a model's file in one of them.
fn require_apart<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let target = output.canonicalize().or_else(|_| std::path::absolute(output))?;
    let is_read = |input: &PathBuf| {
        let holds_it = ChessModel::owns(&target) && input.canonicalize().is_ok_and(|input| target.starts_with(input));
        // An analysis is an input that the command itself may be about to make.
        let will_be_it = !target.exists() && std::path::absolute(input).is_ok_and(|input| input == target);
        holds_it
            || will_be_it
            || target.is_file() && input.is_file() && same_file::is_same_file(input, &target).unwrap_or(false)
    };
    ensure!(
        !inputs.into_iter().any(is_read),
        "{} is being read by this command; write to another file",
        output.display()
    );
    Ok(())
}
