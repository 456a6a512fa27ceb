//! The networks of an ensemble, and a cache of their outputs. What they give does not depend on any rating.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use burn::tensor::{Device, Tensor};
use playlike_chess::shakmaty::Position;
use playlike_chess::{LeelaGame, Past};
use playlike_core::stored::Checksum;
use playlike_nn::Weights;
use playlike_nn::tensors::to_host;

use super::boards::{self, LegalCells, ValueEstimate, in_passes};
use super::cache::OutputCache;
use super::file::FORMAT;
use super::network::LeelaNetwork;
use super::outputs::EnsembleOutputs;
use super::settings::{CHANNELS, Maia1Settings};
use super::{Maia1, file_of, maia1_folder};
use crate::ModelError;

pub struct Members {
    maia1: Maia1,
    settings: Maia1Settings,
    folder: PathBuf,
    /// These cost a dozen times what the features do, and take a tenth of the room.
    pub(super) cache: OutputCache,
}

impl Members {
    /// The installed networks. Every stage's model gets the same ones, and so shares their cache.
    pub fn installed(settings: &Maia1Settings, device: &Device) -> Result<Arc<Self>, ModelError> {
        static OPEN: Mutex<Vec<Arc<Members>>> = Mutex::new(Vec::new());
        let (mut open, folder) = (OPEN.lock().expect("loading does not panic"), maia1_folder()?);
        open.retain(|members| Arc::strong_count(members) > 1 || members.settings.asks_the_same_as(settings));
        let fits = |members: &&Arc<Self>| {
            members.settings.asks_the_same_as(settings) && members.folder == folder && members.maia1.device == *device
        };
        if let Some(members) = open.iter().find(fits) {
            return Ok(members.clone());
        }
        let maia1 = Maia1::of_bands(&settings.networks, &folder, &device.clone().without_autodiff())?;
        if let Some(&(band, _)) = maia1.networks.iter().find(|(_, network)| network.channels() != CHANNELS) {
            return Err(FORMAT.unreadable(&file_of(band, &folder), "its tower has not 64 channels").into());
        }
        let cache = OutputCache::new(settings.networks.len());
        Ok(open.push_mut(Arc::new(Self { maia1, settings: settings.clone(), folder, cache })).clone())
    }

    pub fn device(&self) -> &Device {
        &self.maia1.device
    }

    /// Identifies the networks' weights.
    pub fn checksum(&self) -> String {
        Checksum::of_text(&String::from_iter(self.maia1.networks.iter().map(|(_, network)| &*network.checksum)))
    }

    /// Each network's, under a name such as `maia1100`.
    pub(crate) fn weights(&self) -> Weights {
        let mut all = Weights::default();
        self.maia1.networks.iter().for_each(|(band, network)| all.nest(&format!("maia{band}"), network.weights()));
        all
    }

    /// Keeps the outputs under `folder` too, apart from those of other networks or settings.
    pub fn keep_in(&self, folder: &Path) -> io::Result<()> {
        let Maia1Settings { look_ahead, look_ahead_floor, .. } = self.settings;
        let made_by = Checksum::of_text(&format!("{} {look_ahead} {look_ahead_floor:?}", self.checksum()));
        self.cache.keep_in(&folder.join(format!("maia1-{made_by:.12}")))
    }

    /// For each game, the `[64, 64]` features and the outputs.
    pub(crate) fn read(&self, games: &[&Past]) -> Vec<(Vec<f32>, Arc<EnsembleOutputs>)> {
        let known = Vec::from_iter(games.iter().map(|&game| (game, self.cache.get(game))));
        let [mut old, mut new] = [true, false].map(|is_known| {
            let alike = Vec::from_iter(known.iter().filter(|(_, outputs)| outputs.is_some() == is_known));
            in_passes(&alike, &self.maia1.device, |part| self.read_in_one_pass(part)).into_iter()
        });
        known.iter().filter_map(|(_, outputs)| if outputs.is_some() { old.next() } else { new.next() }).collect()
    }

    fn read_in_one_pass(
        &self,
        known: &[&(&Past, Option<Arc<EnsembleOutputs>>)],
    ) -> Vec<(Vec<f32>, Arc<EnsembleOutputs>)> {
        let games = Vec::from_iter(known.iter().map(|(game, _)| LeelaGame::new(game)));
        let planes = boards::planes(&games, &self.maia1.device);
        let tower = self.network_of_features().tower(planes.clone(), &self.maia1.context());
        let outputs: Option<Vec<_>> = known.iter().map(|(_, outputs)| outputs.clone()).collect();
        let outputs = outputs.unwrap_or_else(|| {
            let outputs = Vec::from_iter(self.outputs(&games, planes, tower.clone()).into_iter().map(Arc::new));
            for ((game, _), outputs) in known.iter().zip(&outputs) {
                self.cache.put(game, outputs);
            }
            outputs
        });
        to_host(tower).chunks(64 * CHANNELS).map(<[f32]>::to_vec).zip(outputs).collect()
    }

    fn network_of_features(&self) -> &LeelaNetwork {
        let found = self.maia1.networks.iter().find(|&&(band, _)| band == self.settings.features);
        &found.expect("the architecture was checked").1
    }

    /// The strongest network judges positions.
    fn judge(&self) -> &LeelaNetwork {
        &self.maia1.networks.last().expect("the architecture was checked").1
    }

    fn outputs(&self, games: &[LeelaGame], planes: Tensor<3>, features: Tensor<3>) -> Vec<EnsembleOutputs> {
        let (cells, ctx) = (LegalCells::of(games, &self.maia1.device), self.maia1.context());
        let (mut logits, mut last_tower) = (Vec::<Vec<Vec<f32>>>::new(), features.clone());
        for (band, network) in &self.maia1.networks {
            last_tower =
                if *band == self.settings.features { features.clone() } else { network.tower(planes.clone(), &ctx) };
            logits.push(cells.read(network.policy(last_tower.clone(), &ctx)));
        }
        let estimates = ValueEstimate::read(self.judge().value(last_tower, &ctx)).into_iter().enumerate();
        let of_game =
            |(game, estimate): (usize, _)| EnsembleOutputs::new(logits.iter().map(|all| &*all[game]), estimate);
        let mut outputs: Vec<EnsembleOutputs> = estimates.map(of_game).collect();
        self.look_ahead(games, &mut outputs);
        outputs
    }

    /// Judges the position after each of the likeliest moves. Maia-1 alone never does, and people do.
    fn look_ahead(&self, games: &[LeelaGame], outputs: &mut [EnsembleOutputs]) {
        let (mut tried, mut afterwards) = (Vec::new(), Vec::new());
        for (number, (game, outputs)) in games.iter().zip(&*outputs).enumerate() {
            let legal = game.position().legal_moves();
            for place in outputs.likeliest(&self.settings) {
                tried.push((number, place));
                afterwards.push(game.clone().play(legal[place]));
            }
        }
        let judged = in_passes(&afterwards, &self.maia1.device, |games| {
            let (judge, ctx) = (self.judge(), self.maia1.context());
            ValueEstimate::read(judge.value(judge.tower(boards::planes(games, &self.maia1.device), &ctx), &ctx))
        });
        for (((number, place), after), estimate) in tried.into_iter().zip(&afterwards).zip(judged) {
            // The networks never saw a position without a move.
            let estimate = match after.position() {
                over if over.is_checkmate() => ValueEstimate::MATED,
                over if over.is_stalemate() => ValueEstimate::DRAWN,
                _ => estimate,
            };
            outputs[number].ahead.push((place, estimate.for_opponent()));
        }
    }
}
