//! All that a sweep found.

use std::path::PathBuf;

use playlike_chess::Rating;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Method, Metrics, PlayerScores, Row, Slice, Tally, nullable, rows};

/// What a sweep measured, before any of it is summed up.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub players: Vec<PlayerScores>,
    /// Prototype players on their validation games, at budget 0. Here [`Method::Prototype`] is the
    /// enriched model with the prototype's own embedding.
    pub prototypes: Vec<PlayerScores>,
    pub embeddings: Vec<PlacedEmbedding>,
    pub matcher_top1: Option<f64>,
    pub identification: Option<Identification>,
    pub simulated: bool,
    pub settings: Value,
}

/// How often each matcher names the right prototype, from one set of moves of each one's validation games.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identification {
    pub prototypes: usize,
    /// How many of them had validation games.
    pub tried: usize,
    pub mean_positions: f64,
    pub network: Option<f64>,
    pub likelihood: Option<f64>,
}

/// A point of the map of embeddings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlacedEmbedding {
    pub name: String,
    pub rating: Rating,
    pub kind: EmbeddingKind,
    #[serde(deserialize_with = "nullable::numbers")]
    pub values: Vec<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EmbeddingKind {
    Prototype,
    /// A test player's prototype-informed start.
    Start,
    /// A test player's embedding after fitting.
    Fitted,
}

/// Serialises without its bulky parts, which [`Self::save`] puts in a file of their own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub rows: Vec<Row>,
    /// The path of an HTML report, where one is written.
    pub report: Option<PathBuf>,
    /// Whether the players were made by the simulator.
    pub simulated: bool,
    pub players: Vec<PlayerResults>,
    /// The rows of [`Findings::prototypes`].
    #[serde(default)]
    pub prototypes: Vec<Row>,
    /// How often the matcher names the right prototype.
    pub matcher_top1: Option<f64>,
    #[serde(default)]
    pub identification: Option<Identification>,
    /// All that the figures depend on.
    pub settings: Value,
    /// The test players' tallies, game by game.
    #[serde(skip)]
    pub scores: Vec<PlayerScores>,
    #[serde(skip)]
    pub embeddings: Vec<PlacedEmbedding>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlayerResults {
    pub name: String,
    pub rating: Rating,
    pub rows: Vec<PlayerRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlayerRow {
    pub method: Method,
    pub budget: usize,
    #[serde(flatten)]
    pub metrics: Metrics,
    /// Of the scored moves from ply 30 on, so that the players of several sweeps can be pooled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from_ply_30: Option<Metrics>,
}

impl Results {
    pub fn new(
        Findings { players, prototypes, embeddings, matcher_top1, identification, simulated, settings }: Findings,
    ) -> Self {
        Self {
            rows: rows(&players),
            report: None,
            simulated,
            players: players.iter().map(PlayerResults::from).collect(),
            prototypes: rows(&prototypes),
            matcher_top1,
            identification,
            settings,
            scores: players,
            embeddings,
        }
    }

    pub fn row(&self, budget: usize, method: Method) -> Option<&Row> {
        self.rows.iter().find(|row| row.budget == budget && row.method == method)
    }
}

impl From<&PlayerScores> for PlayerResults {
    fn from(PlayerScores { name, rating, scores }: &PlayerScores) -> Self {
        let rows = scores.iter().map(|(&(budget, method), scores)| PlayerRow {
            method,
            budget,
            metrics: scores.total().metrics(),
            from_ply_30: scores
                .slices
                .get(&Slice::FromPly30)
                .map(|games| games.values().copied().sum::<Tally>().metrics()),
        });
        let mut rows = Vec::from_iter(rows);
        rows.sort_by_key(|row| row.method.is_listed_last());
        Self { name: name.clone(), rating: *rating, rows }
    }
}
