//! Stylometry: who made these moves?

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use playlike_chess::Decision;
use playlike_core::progress::{Progress, Unit};
use playlike_core::softmax;
use playlike_eval::Scores;
use playlike_model::Adaptable;
use serde::Serialize;

use crate::TrainError;
use crate::models::load_player;
use crate::playing::{check, predictor};

#[derive(Debug, Serialize)]
pub struct Match {
    pub name: String,
    /// If the player is among the candidates at all, and each was equally likely beforehand.
    pub probability: f64,
    #[serde(flatten)]
    pub file: Option<FromFile>,
}

#[derive(Debug, Serialize)]
pub struct FromFile {
    pub path: String,
    /// Of the moves from ply 10 on.
    pub log_likelihood: f64,
    /// Of the first ten plies.
    pub opening_log_likelihood: f64,
    /// How many of the games the file was fitted to, on either side.
    pub shared_games: usize,
}

/// Likeliest first, by the matcher.
pub fn among_prototypes(model: &dyn Adaptable, decisions: &[Decision]) -> Result<Vec<Match>, TrainError> {
    decisions.iter().try_for_each(|each| model.check(&each.situation))?;
    let logits = model.match_prototypes(decisions).ok_or(TrainError::NoCandidates)?;
    let names = model.prototypes().into_iter().map(|(prototype, _)| prototype.name);
    Ok(ranked(names.zip(logits).map(|(name, logit)| (logit.into(), name, None)).collect()))
}

/// Likeliest first, by how probable each player finds the moves. A folder stands for its `.safetensors` files.
pub fn among_players(
    model: &dyn Adaptable,
    paths: &[PathBuf],
    [openings, decisions]: [&[Decision]; 2],
    progress: &dyn Progress,
) -> Result<Vec<Match>, TrainError> {
    let (files, games) = (player_files(paths)?, HashSet::<_>::from_iter(decisions.iter().map(|each| each.game)));
    let task = progress.start("identifying", Unit::Items("candidates"), 0, Some(files.len() as u64));
    let weigh = |path: &PathBuf| {
        let player = load_player(path, model)?;
        let (about, predictor) = (&player.about, predictor(model, Some(&player)));
        check(&predictor, decisions.iter().map(|each| &each.situation))?;
        let [opening_log_likelihood, log_likelihood] =
            [openings, decisions].map(|part| 0.0 - Scores::of(&predictor, part).total().nll);
        let shared_games = about.games.iter().filter(|game| games.contains(game)).count();
        let file =
            FromFile { path: path.to_string_lossy().into(), log_likelihood, opening_log_likelihood, shared_games };
        task.advance(1);
        Ok((log_likelihood + opening_log_likelihood, about.name.clone(), Some(file)))
    };
    Ok(ranked(files.iter().map(weigh).collect::<Result<_, TrainError>>()?))
}

/// Each once, since a candidate who is named twice would halve their own probability.
pub fn player_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, TrainError> {
    let is_player = |path: &Path| path.extension().is_some_and(|ending| ending == "safetensors");
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let entries = fs_err::read_dir(path)?.map(|entry| entry.map(|entry| entry.path()));
        let mut inside = entries.collect::<Result<Vec<_>, _>>()?;
        inside.retain(|file| {
            is_player(file) && !file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"))
        });
        inside.sort();
        if inside.is_empty() {
            return Err(TrainError::NoPlayerFiles(path.clone()));
        }
        files.extend(inside);
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    Ok(files)
}

fn ranked(mut scored: Vec<(f64, String, Option<FromFile>)>) -> Vec<Match> {
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let probabilities = softmax(&Vec::from_iter(scored.iter().map(|&(logit, ..)| logit)));
    scored
        .into_iter()
        .zip(probabilities)
        .map(|((_, name, file), probability)| Match { name, probability, file })
        .collect()
}
