//! Stylometry: who made these moves?

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use playlike_chess::Decision;
use playlike_core::progress::{Progress, Unit};
use playlike_core::softmax;
use playlike_data::{History, Window, name_key};
use playlike_eval::stylometry::{Gallery, Signature};
use playlike_eval::{Scores, Tally};
use playlike_model::{MatcherKind, MoveModel};
use serde::Serialize;

use crate::TrainError;
use crate::config::Config;
use crate::enrolment::{Enrolled, Enrolment};
use crate::models::load_player;
use crate::personalise::Personaliser;
use crate::playing::{check, predictor};

#[derive(Debug, Serialize)]
pub struct Match {
    pub name: String,
    /// If the player is among the candidates at all, and each was equally likely beforehand.
    pub probability: f64,
    #[serde(flatten)]
    pub file: Option<FromFile>,
    /// How many of the games the candidate was learned from, on either side. A prototype's are not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_games: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct FromFile {
    pub path: String,
    /// Of the moves from ply 10 on.
    pub log_likelihood: f64,
    /// Of the first ten plies.
    pub opening_log_likelihood: f64,
}

pub enum Candidates {
    Prototypes(Arc<dyn MoveModel>, MatcherKind),
    /// Each is judged by how probable they find the moves, which takes a pass of the model for each.
    PlayerFiles(Arc<dyn MoveModel>, Vec<PathBuf>),
    Enrolled(Vec<Enrolled>, Gallery),
}

/// The model's cache is theirs alone.
impl Drop for Candidates {
    fn drop(&mut self) {
        if let Self::Prototypes(model, _) | Self::PlayerFiles(model, _) = self {
            model.adaptable().map(|model| model.resize_cache(0)).ok();
        }
    }
}

impl Candidates {
    /// `among` are galleries, or player files, or folders of either; with none, the model's prototypes. `load` is
    /// given the first player file, and is not called for galleries.
    pub fn open<E: From<TrainError>>(
        among: &[PathBuf],
        load: impl FnOnce(Option<&Path>) -> Result<Arc<dyn MoveModel>, E>,
    ) -> Result<Self, E> {
        let (galleries, players): (Vec<_>, Vec<_>) =
            files_in(among)?.into_iter().partition(|path| Enrolment::is_at(path));
        match (galleries.first(), players.first()) {
            (Some(gallery), Some(player)) => Err(TrainError::MixedCandidates([gallery.clone(), player.clone()]).into()),
            (Some(_), None) => {
                let mut enrolment = Enrolment::default();
                galleries.iter().try_for_each(|path| enrolment.read(path))?;
                let (people, gallery) = enrolment.indexed();
                let mut seen = HashSet::new();
                if let Some(Enrolled { name, .. }) = people.iter().find(|each| !seen.insert(name_key(&each.name))) {
                    tracing::warn!("{name:?} is in several galleries, and each entry is a candidate; enrol them once");
                }
                Ok(Self::Enrolled(people, gallery))
            }
            (None, first) => Ok(Self::of_model(load(first.map(PathBuf::as_path))?, players.clone())?),
        }
    }

    fn of_model(model: Arc<dyn MoveModel>, players: Vec<PathBuf>) -> Result<Self, TrainError> {
        let config = Config::for_model(model.adaptable()?, &[])?;
        model.adaptable()?.resize_cache(config.cache_bytes());
        Ok(if players.is_empty() {
            Self::Prototypes(model, config.adapt.matcher())
        } else {
            Self::PlayerFiles(model, players)
        })
    }

    /// Likeliest first, by the `last` positions of `history`, and with `openings` also the first plies of their
    /// games. Also tells how many positions there were.
    pub fn rank(
        &self,
        history: &mut History,
        last: usize,
        openings: bool,
        progress: &dyn Progress,
    ) -> Result<(usize, Vec<Match>), TrainError> {
        Personaliser::hold_out(history, 0)?;
        let scored = history.decisions(Window::Recent, last);
        let mut all = history.with_openings(&scored);
        all.retain(|each| openings || each.ply >= Decision::FIRST_PLIES);
        let games = HashSet::from_iter(scored.iter().map(|each| each.game));
        let unranked = |name, logit| Match { name, probability: logit, file: None, shared_games: None };
        let mut matches: Vec<Match> = match self {
            Self::Prototypes(model, kind) => {
                let model = model.adaptable()?;
                scored.iter().try_for_each(|each| model.check(&each.situation))?;
                let logits = model.match_prototypes(*kind, &scored).ok_or(TrainError::NoCandidates)?;
                model
                    .prototypes()
                    .into_iter()
                    .zip(logits)
                    .map(|((each, _), logit)| unranked(each.name, logit.into()))
                    .collect()
            }
            Self::Enrolled(people, gallery) => {
                let with_logit = |(person, logit): (&Enrolled, f64)| Match {
                    shared_games: Some(person.games_among(&games)),
                    ..unranked(person.name.clone(), logit)
                };
                let logits = gallery.logits(&Signature::of(&all));
                if logits.len() > 1 && logits.iter().all(|&logit| logit == logits[0]) {
                    tracing::warn!(
                        "nothing in these moves of {:?} tells the candidates apart; raise `--last`",
                        history.name()
                    );
                }
                people.iter().zip(logits).map(with_logit).collect()
            }
            Self::PlayerFiles(model, files) => {
                let task = progress.start("identifying", Unit::Items("candidates"), 0, Some(files.len() as u64));
                let (first_plies, later): (Vec<_>, Vec<_>) =
                    all.into_iter().partition(|each| each.ply < Decision::FIRST_PLIES);
                let weigh = |path: &PathBuf| {
                    let player = load_player(path, model.adaptable()?)?;
                    let (about, predictor) = (&player.about, predictor(&**model, Some(&player)));
                    check(&predictor, scored.iter().map(|each| &each.situation))?;
                    let [opening_log_likelihood, log_likelihood] = [&first_plies, &later].map(|part| {
                        let tallies =
                            Scores::predictions(&predictor, part).map(|(each, guess)| Tally::of(each, &guess));
                        0.0 - tallies.sum::<Tally>().nll
                    });
                    task.advance(1);
                    Ok(Match {
                        file: Some(FromFile {
                            path: path.to_string_lossy().into(),
                            log_likelihood,
                            opening_log_likelihood,
                        }),
                        shared_games: Some(about.games.iter().filter(|game| games.contains(game)).count()),
                        ..unranked(about.name.clone(), log_likelihood + opening_log_likelihood)
                    })
                };
                files.iter().map(weigh).collect::<Result<_, TrainError>>()?
            }
        };
        matches.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let probabilities = softmax(&Vec::from_iter(matches.iter().map(|each| each.probability)));
        matches.iter_mut().zip(probabilities).for_each(|(each, probability)| each.probability = probability);
        if let Some(Match { name, file, shared_games: Some(games @ 1..), .. }) = matches.first() {
            let who = file.as_ref().map_or_else(|| format!("{name:?}"), |file| file.path.clone());
            tracing::warn!("{who} was fitted to {games} of these games, which may flatter it; see `--hold-out`");
        }
        Ok((scored.len(), matches))
    }
}

/// A folder stands for its `.safetensors` files. Each is listed once, since a candidate who is named twice would
/// halve their own probability.
fn files_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>, TrainError> {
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
