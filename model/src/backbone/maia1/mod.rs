//! Maia-1 (McIlroy-Young et al., 2020): a Leela Chess Zero network for each of nine rating bands. They
//! predict moves on their own, as [`Maia1`], or lie frozen under a network of ours, as an [`Ensemble`].

mod boards;
mod cache;
mod ensemble;
mod file;
mod members;
mod network;
mod onnx;
mod outputs;
mod settings;
mod teacher;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use burn::tensor::Device;
use playlike_chess::shakmaty::{Chess, Position};
use playlike_chess::{LeelaGame, Prediction, Predictor, Rating, Situation};
use playlike_core::home;
use playlike_nn::{Embedding, ForwardContext, PackedWeights};

use self::boards::{LegalCells, ValueEstimate, in_passes};
pub use self::ensemble::Ensemble;
use self::network::LeelaNetwork;
pub use self::settings::Maia1Settings;
use self::settings::{BANDS, STRONGEST_BAND};
pub use self::teacher::Teacher;
use crate::{Adaptable, ModelError, MoveModel};

pub struct Maia1 {
    /// With their bands, in ascending order.
    networks: Vec<(u16, LeelaNetwork)>,
    packed_weights: Option<Arc<PackedWeights>>,
    device: Device,
}

/// Where the nine networks are installed.
pub fn maia1_folder() -> io::Result<PathBuf> {
    Ok(home()?.join("maia1"))
}

fn is_the_name(given: &Path) -> bool {
    given.as_os_str().eq_ignore_ascii_case("maia1")
}

fn file_of(band: u16, folder: &Path) -> PathBuf {
    folder.join(format!("maia-{band}.pb.gz"))
}

impl Maia1 {
    /// Whether `path` is the name `maia1`, is named as a network is, or is a folder with any of the nine.
    pub fn is_at(path: &Path) -> bool {
        is_the_name(path)
            || path
                .extension()
                .is_some_and(|ending| ["gz", "pb"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
            || BANDS.iter().any(|&band| file_of(band, path).is_file())
    }

    /// Whether the nine networks are installed, and Maia-2200 is not.
    pub fn lacks_only_the_strongest() -> bool {
        let has = |band| maia1_folder().is_ok_and(|folder| file_of(band, &folder).exists());
        BANDS.into_iter().all(has) && !has(STRONGEST_BAND)
    }

    pub fn installed(device: &Device) -> Result<Self, ModelError> {
        Self::of_bands(&BANDS, &maia1_folder()?, device)
    }

    /// The installed nine, a folder of them, or one `.pb.gz` file, which then plays at every rating.
    pub fn load(path: &Path, device: &Device) -> Result<Self, ModelError> {
        let maia1 = match path.is_dir() {
            _ if is_the_name(path) => return Self::installed(device),
            true => Self::of_bands(&BANDS, path, device)?,
            false => Self::new(vec![(0, LeelaNetwork::load(path, device)?)], device),
        };
        // The format has no checksum, and weights that are each finite can still overflow together.
        let starts = BANDS.map(|band| Situation::new(Chess::default(), Rating(band), Rating(band)));
        let is_sound = |each: &Prediction| each.moves.iter().all(|(_, share)| (share + each.score).is_finite());
        match maia1.predict(&starts.each_ref()).iter().all(is_sound) {
            true => Ok(maia1),
            false => Err(file::FORMAT.unreadable(path, "its outputs are not numbers").into()),
        }
    }

    fn of_bands(bands: &[u16], folder: &Path, device: &Device) -> Result<Self, ModelError> {
        let load = |&band: &u16| match file_of(band, folder) {
            file if file.exists() => Ok((band, LeelaNetwork::load(&file, device)?)),
            file => Err(ModelError::NotInstalled { what: "the Maia-1 networks", path: file, fetch: "maia1".into() }),
        };
        Ok(Self::new(bands.iter().map(load).collect::<Result<_, _>>()?, device))
    }

    fn new(networks: Vec<(u16, LeelaNetwork)>, device: &Device) -> Self {
        Self { networks, packed_weights: PackedWeights::on(device), device: device.clone() }
    }

    fn context(&self) -> ForwardContext {
        ForwardContext::frozen(self.packed_weights.clone())
    }

    fn place_for(&self, Rating(rating): Rating) -> usize {
        self.networks.iter().rposition(|&(band, _)| band <= rating).unwrap_or(0)
    }

    /// Each situation comes with the place of its network.
    fn predict_each(&self, situations: &[(&Situation, usize)]) -> Vec<Prediction> {
        let answer = |(place, (_, network)): (usize, &(u16, LeelaNetwork))| {
            let own = Vec::from_iter(situations.iter().filter(|each| each.1 == place).map(|each| each.0));
            in_passes(&own, &self.device, |part| self.predict_with(network, part)).into_iter()
        };
        let mut answers: Vec<_> = self.networks.iter().enumerate().map(answer).collect();
        situations.iter().filter_map(|&(_, place)| answers[place].next()).collect()
    }

    fn predict_with(&self, network: &LeelaNetwork, situations: &[&Situation]) -> Vec<Prediction> {
        let (games, ctx) = (Vec::from_iter(situations.iter().map(|each| LeelaGame::new(&each.past))), self.context());
        let tower = network.tower(boards::planes(&games, &self.device), &ctx);
        let logits = LegalCells::of(&games, &self.device).read(network.policy(tower.clone(), &ctx));
        let prediction = |((game, logits), estimate): ((&LeelaGame, Vec<f32>), ValueEstimate)| {
            let moves = game.position().legal_moves().into_iter().zip(logits.into_iter().map(f64::from));
            Prediction::from_logits(moves.collect(), f64::from(estimate.lead) / 2.0 + 0.5)
                .with_draw(Some(estimate.draw.into()))
        };
        games.iter().zip(logits).zip(ValueEstimate::read(network.value(tower, &ctx))).map(prediction).collect()
    }
}

/// Each situation goes to the network of the mover's rating.
impl Predictor for Maia1 {
    fn predict(&self, situations: &[&Situation]) -> Vec<Prediction> {
        self.predict_each(&Vec::from_iter(situations.iter().map(|&each| (each, self.place_for(each.rating)))))
    }
}

impl MoveModel for Maia1 {
    fn predict_as(&self, _: Option<&Embedding>, situations: &[&Situation]) -> Vec<Prediction> {
        self.predict(situations)
    }

    fn adaptable(&self) -> Result<&dyn Adaptable, ModelError> {
        Err(ModelError::NoEmbeddings)
    }
}
