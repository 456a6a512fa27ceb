//! The two small networks that are trained in episodes, on top of a frozen model's predictions.

use burn::module::Module;
use burn::tensor::Device;
use playlike_nn::Initialiser;

use crate::{MemoryNetwork, ThinkTimeHead};

/// They read only probabilities and plain features, so they suit any model. They always run on the CPU, where
/// their inputs are made.
#[derive(Module, Debug)]
pub struct EpisodeHeads {
    pub memory: MemoryNetwork,
    /// Absent if no training move was timed.
    pub think_time: Option<ThinkTimeHead>,
}

impl EpisodeHeads {
    pub fn new(with_think_time: bool, seed: u64) -> Self {
        let device = Device::flex();
        let init = &mut Initialiser::new(seed, &device);
        Self { memory: MemoryNetwork::new(init), think_time: with_think_time.then(|| ThinkTimeHead::new(init)) }
    }
}
