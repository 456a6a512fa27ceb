//! A gallery file: the signatures of many people, for `playlike identify` to rank at once.

use std::collections::HashSet;
use std::path::Path;

use playlike_chess::{Decision, GameId};
use playlike_core::output::write_output;
use playlike_core::stored::Format;
use playlike_data::{History, Window};
use playlike_eval::stylometry::{Gallery, Signature};
use playlike_nn::{Array, Weights, tensor_file};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::TrainError;

const FORMAT: Format = Format { name: "playlike-gallery", version: 1 };
/// `[patterns of everyone, 4]`, person after person.
const PATTERNS: &str = "patterns";

#[derive(Serialize, Deserialize)]
pub struct Enrolled {
    pub name: String,
    pub positions: usize,
    /// How many rows of the file's tensor are theirs.
    patterns: usize,
    /// So that identifying someone by these same games can be flagged.
    games: Vec<GameId>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    people: Vec<Enrolled>,
}

#[derive(Default)]
pub struct Enrolment {
    pub people: Vec<Enrolled>,
    signatures: Vec<Signature>,
}

impl Enrolled {
    pub fn games_among(&self, games: &HashSet<GameId>) -> usize {
        self.games.iter().filter(|game| games.contains(game)).count()
    }
}

impl Enrolment {
    pub fn is_at(path: &Path) -> bool {
        path.is_file() && tensor_file::is_of(path, FORMAT)
    }

    /// Enrols each person by their latest `positions`, and the first plies of those games.
    pub fn add(&mut self, histories: &[History], positions: usize) {
        let enrol = |history: &History| {
            let decisions = history.decisions(Window::Recent, positions);
            let signature = Signature::of(&history.with_openings(&decisions));
            let games = decisions.chunk_by(|a, b| a.game == b.game).map(|own: &[Decision]| own[0].game).collect();
            let patterns = signature.to_rows().len();
            (Enrolled { name: history.name().into(), positions: decisions.len(), patterns, games }, signature)
        };
        let (people, signatures): (Vec<_>, Vec<_>) = histories.par_iter().map(enrol).unzip();
        self.people.extend(people);
        self.signatures.extend(signatures);
    }

    pub fn save(self, path: &Path) -> Result<(), TrainError> {
        let values = Vec::from_iter(self.signatures.iter().flat_map(Signature::to_rows).flatten());
        let weights = Weights([(PATTERNS.into(), Array { shape: vec![values.len() / 4, 4], values })].into());
        Ok(write_output(path, &tensor_file::to_bytes(FORMAT, &Header { people: self.people }, &weights)?)?)
    }

    /// Adds the people of a file.
    pub fn read(&mut self, path: &Path) -> Result<(), TrainError> {
        let (Header { people }, Weights(tensors)) = tensor_file::read(path, FORMAT)?;
        let mut rows = tensors.get(PATTERNS).map_or(&[][..], |array| array.values.as_chunks().0);
        let signatures = people.iter().map(|each| Signature::from_rows(rows.split_off(..each.patterns)?));
        let signatures = signatures.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty());
        self.signatures.extend(signatures.ok_or_else(|| FORMAT.unreadable(path, "its signatures are not whole"))?);
        self.people.extend(people);
        Ok(())
    }

    pub fn indexed(self) -> (Vec<Enrolled>, Gallery) {
        (self.people, Gallery::new(&self.signatures))
    }
}
