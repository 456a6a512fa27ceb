//! From games to a dataset: a new one, a larger one, or the rest of one that was interrupted.

mod parts;

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use playlike_core::Shard;
use playlike_core::progress::{Progress, Task, Unit};
use playlike_core::stored::Checksum;

use crate::dataset::{Building, Dataset, Interruption, Work};
use crate::pgn::{Bookmark, Reader, SourceFile, file_size, reading_task, require_games};
use crate::{DataError, Games, Selection, SkipCause, Summary};

#[derive(Clone, Copy)]
pub struct Preparation {
    /// Whether games may be added to a dataset that the folder already holds.
    pub append: bool,
    /// At most [`Dataset::BLOCKS_PER_SHARD`].
    pub blocks_per_shard: NonZeroUsize,
    /// Of the work. A shard writes a dataset of its own beside the folder, and the whole merges those.
    pub shard: Shard,
}

impl Default for Preparation {
    fn default() -> Self {
        Self { append: false, blocks_per_shard: Dataset::BLOCKS_PER_SHARD, shard: Shard::default() }
    }
}

pub struct PreparedDataset {
    pub dataset: Dataset,
    /// Of the games that it did not have before.
    pub added: Summary,
}

/// PGN to prepare.
#[derive(Clone, Copy)]
struct Input<'a> {
    name: &'a str,
    files: &'a [PathBuf],
    selection: &'a Selection,
}

impl Games {
    /// Writes the kept games to `folder`, or goes on doing so.
    pub fn prepare(&self, folder: &Path, progress: &dyn Progress) -> Result<Dataset, DataError> {
        Ok(Preparation::default().run(self, folder, progress)?.dataset)
    }
}

impl Preparation {
    pub fn run(self, games: &Games, folder: &Path, progress: &dyn Progress) -> Result<PreparedDataset, DataError> {
        match games {
            Games::Pgn { files, passed_over, selection, .. } => {
                // Not stored: the dataset may lie in the folder, and must be the same after an interruption.
                passed_over.notes().for_each(|note| tracing::warn!("{note}"));
                let input = Input { name: &games.to_string(), files, selection };
                // On one of the pool's threads, so that writing does not count as one more.
                rayon::scope(|_| match Shard::parts_of(folder)? {
                    _ if !self.shard.is_whole() => self.read_part(input, folder, progress),
                    parts if !parts.is_empty() && !Dataset::is_at(folder) => {
                        self.merge(input, &parts, folder, progress)
                    }
                    _ => self.read(input, Shard::default(), folder, progress),
                })
            }
            Games::Dataset(_) if !self.shard.is_whole() => Err(DataError::CannotShard("a dataset")),
            Games::Dataset(dataset) if self.append && Dataset::is_at(folder) => {
                Err(DataError::AppendsDataset(dataset.folder().into()))
            }
            Games::Dataset(dataset) => {
                let mut building = Building::afresh(folder, dataset.rules(), self.blocks_per_shard)?;
                games.for_each(progress, &mut |game| building.push(game).map(drop))?;
                building.work.sources = dataset.sources().to_vec();
                Ok(PreparedDataset { dataset: building.finish(dataset.summary())?, added: dataset.summary().clone() })
            }
        }
    }

    /// Takes `share` of each file's games.
    fn read(
        self,
        input: Input,
        share: Shard,
        folder: &Path,
        progress: &dyn Progress,
    ) -> Result<PreparedDataset, DataError> {
        let Input { name, files, selection } = input;
        let mut building = Building::open(folder, selection, self.blocks_per_shard)?;
        let files = not_yet_read(files, &building.work.sources, progress)?;
        let Work { rules, added, interruption, .. } = building.work.clone();
        match (building.finished(), &interruption) {
            (Some(dataset), None) if files.is_empty() => {
                return Ok(PreparedDataset { dataset: dataset.clone(), added });
            }
            (Some(_), None) if !self.append => return Err(DataError::DatasetExists(folder.into())),
            (_, Some(_)) if files.is_empty() => return Err(building.other_games()),
            (_, Some(_)) => tracing::info!("going on after the {} games that were read before", added.games_read),
            _ => {}
        }

        building.begin()?;
        let mut reader = Reader::new(&rules, None, selection.encoding);
        reader.summary = added;
        if rules.drops_duplicates() {
            reader.seen = building.latest_games()?;
        }
        if !share.is_whole() {
            let task = progress.start("counting games", Unit::Bytes, 0, file_size(&files[0]));
            reader.stretch = share.range_of(reader.count_games(&files[0], &*task)?);
        }
        let (task, mut interrupted_at) = (reading_task(&files, progress), interruption.map(|at| at.bookmark));
        let truncated = Vec::from_iter(building.work.sources.iter().filter(|source| source.cut_at.is_some()).cloned());
        for file in &files {
            // Not for a pipe, which could not be read again if it turned out to hold other games.
            let earlier_part = truncated.iter().rfind(|source| source.is_named_as(file) && file_size(file).is_some());
            let from = interrupted_at.or(earlier_part.and_then(|source| source.cut_at)).unwrap_or_default();
            let must_match = interrupted_at.take().is_some();
            match add_file(file, from, &mut reader, &mut building, &*task) {
                Err(DataError::NotAtBookmark(_)) if must_match => Err(building.other_games()),
                Err(DataError::NotAtBookmark(_)) => {
                    add_file(file, Bookmark::default(), &mut reader, &mut building, &*task)
                }
                outcome => outcome,
            }?;
        }
        drop(task);

        let added = reader.summary;
        // One shard's games may all be skipped. And games that are all there already are no failure.
        if self.shard.is_whole() {
            require_games(building.new_sources())?;
            if !added.skipped.contains_key(&SkipCause::Duplicate) {
                added.require_kept(name)?;
            }
        }
        Ok(PreparedDataset { dataset: building.finish(&added)?, added })
    }
}

fn add_file(
    file: &Path,
    from: Bookmark,
    reader: &mut Reader,
    building: &mut Building,
    task: &dyn Task,
) -> Result<(), DataError> {
    let source = reader.read_file(file, from, task, &mut |game, summary, bookmark| {
        if building.push(game)? {
            building.save(summary, Interruption { file: file.display().to_string(), bookmark })?;
        }
        Ok(())
    })?;
    building.work.sources.push(source);
    Ok(())
}

/// The files whose contents are not among `sources`, whatever they are called now.
fn not_yet_read(files: &[PathBuf], sources: &[SourceFile], progress: &dyn Progress) -> Result<Vec<PathBuf>, DataError> {
    // By size, then by checksum: how many sources are yet to be found among the files.
    let (mut unmatched, mut new) = (HashMap::<u64, HashMap<&str, usize>>::new(), Vec::new());
    for source in sources {
        *unmatched.entry(source.bytes).or_default().entry(&source.sha256).or_default() += 1;
    }
    let task =
        progress.start("looking for files that were read before", Unit::Items("files"), 0, Some(files.len() as u64));
    for file in files {
        let same = match file_size(file).and_then(|size| unmatched.get_mut(&size)) {
            Some(same_size) => same_size.get_mut(&*Checksum::of_file(file)?),
            None => None,
        };
        match same {
            Some(count @ 1..) => *count -= 1,
            _ => new.push(file.clone()),
        }
        task.advance(1);
    }
    if new.len() < files.len() {
        tracing::info!("{} of the {} files have been read already", files.len() - new.len(), files.len());
    }
    Ok(new)
}
