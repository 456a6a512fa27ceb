//! Preparing in several jobs. Each takes a run of the games, so their parts join in the order of the files.

use std::path::{Path, PathBuf};

use playlike_core::Shard;
use playlike_core::progress::{Progress, Unit};
use playlike_core::stored::Format;
use serde_json::{Value, json};

use super::{Input, Preparation, PreparedDataset, not_yet_read};
use crate::dataset::{Building, Dataset};
use crate::pgn::{Duplicates, Fingerprint, file_size, require_games};
use crate::summary::Place;
use crate::{DataError, SkipCause, Summary};

const PLAN: Format = Format { name: "playlike-shard-plan", version: 1 };

fn plan_of(part: &Path) -> PathBuf {
    part.with_added_extension("json")
}

/// A part's games depend on the whole list of files, so all shards and the merge must have been given the same.
fn require_same_plan(Input { files, selection, .. }: Input, part: &Path) -> Result<(), DataError> {
    let sizes = Vec::from_iter(files.iter().map(|file| file_size(file)));
    let mut plan = json!({ "rules": selection.rules(), "bytes": sizes });
    if let Some(encoding) = selection.encoding {
        plan["encoding"] = json!(encoding);
    }
    if !part.exists() {
        return Ok(PLAN.write(&plan_of(part), &plan)?);
    }
    let is_same = plan_of(part).exists() && PLAN.read::<Value>(&plan_of(part))? == plan;
    is_same.then_some(()).ok_or(DataError::OtherPart(part.into()))
}

impl Preparation {
    pub(super) fn read_part(
        self,
        input: Input,
        whole: &Path,
        progress: &dyn Progress,
    ) -> Result<PreparedDataset, DataError> {
        if self.append {
            return Err(DataError::CannotShard("`--append`"));
        }
        if input.files.iter().any(|file| file_size(file).is_none()) {
            return Err(DataError::CannotShard("a pipe"));
        }
        let (own, share) = self.shard.share_of(input.files.len());
        let (files, folder) = (&input.files[own], self.shard.part_of(whole));
        // As when an array is submitted again after its merge.
        if Dataset::is_at(whole) {
            let dataset = Dataset::open(whole)?;
            input.selection.require_within(dataset.rules(), whole)?;
            let is_there = not_yet_read(files, dataset.sources(), progress)?.is_empty();
            let prepared = is_there.then_some(PreparedDataset { dataset, added: Summary::default() });
            return prepared.ok_or(DataError::DatasetExists(whole.into()));
        }
        require_same_plan(input, &folder)?;
        match self.read(Input { files, ..input }, share, &folder, progress) {
            Err(DataError::DatasetExists(_)) => Err(DataError::OtherPart(folder)),
            outcome => outcome,
        }
    }

    /// Does what the shards have left undone, joins their parts, and removes them.
    pub(super) fn merge(
        self,
        input: Input,
        found: &[Shard],
        whole: &Path,
        progress: &dyn Progress,
    ) -> Result<PreparedDataset, DataError> {
        if let Some(odd) = found.iter().find(|shard| shard.count() != found[0].count()) {
            return Err(DataError::OtherPart(odd.part_of(whole)));
        }
        let mut building = Building::afresh(whole, &input.selection.rules(), self.blocks_per_shard)?;
        let mut parts = Vec::<Dataset>::new();
        for shard in found[0].all() {
            if !Dataset::is_at(&shard.part_of(whole)) {
                tracing::info!("shard {shard} is not finished, so its work is done here");
            }
            let part = Self { shard, append: false, ..self }.read_part(input, whole, progress)?.dataset;
            let (sources, goes_on_in_a_file) =
                (&mut building.work.sources, shard.share_of(input.files.len()).1.index() > 0);
            match (sources.last_mut(), part.sources()) {
                (Some(file), [same]) if goes_on_in_a_file => file.cut_at = file.cut_at.max(same.cut_at),
                (_, files) => sources.extend_from_slice(files),
            }
            parts.push(part);
        }
        require_games(&building.work.sources)?;
        let added = join(&parts, &mut building, progress)?;
        added.require_kept(input.name)?;
        let dataset = building.finish(&added)?;
        parts.iter().try_for_each(|part| {
            fs_err::remove_dir_all(part.folder()).and(fs_err::remove_file(plan_of(part.folder())))
        })?;
        Ok(PreparedDataset { dataset, added })
    }
}

/// A shard sees only its own duplicates, so those between shards are dropped here.
fn join(parts: &[Dataset], building: &mut Building, progress: &dyn Progress) -> Result<Summary, DataError> {
    let total = parts.iter().map(|part| part.summary().games_kept).sum();
    let task = progress.start("merging", Unit::Items("games"), 0, Some(total));
    let (mut summary, mut seen) = (Summary::default(), Duplicates::default());
    for part in parts {
        summary.merge(&part.summary().of_the_rest());
        for block in part.blocks() {
            let games = part.read_block_as_written(block)?;
            task.advance(games.len() as u64);
            for game in games {
                if part.rules().drops_duplicates() && !seen.insert(game.id, Fingerprint::of_stored(&game)) {
                    let text = format!("{} - {}", game.players.white, game.players.black);
                    summary.skip(SkipCause::Duplicate, || Place {
                        file: part.sources()[0].path.clone(),
                        line: 0,
                        record: None,
                        text,
                    });
                } else {
                    summary.keep(&game, part.rules().filter.scored_plies(&game, None).count());
                    building.push(game)?;
                }
            }
        }
    }
    Ok(summary)
}
