//! How an author's token reaches the model.

use burn::tensor::{Device, Tensor};
use playlike_llama::{Authors, Llama};
use playlike_nn::Embedding;
use playlike_nn::tensors::floats;
use serde::Serialize;

/// A token is read before the text, as in the paper. A small model hardly attends to it there, so its distance from
/// the `centre` can also steer the state of every position.
#[derive(Serialize)]
pub struct Conditioning {
    /// The token of no one in particular: the mean prototype's, or on a base the mean of its vocabulary.
    pub centre: Embedding,
    /// What that distance is multiplied by. At 0, the token is only read.
    pub steering: f64,
}

impl Conditioning {
    pub fn new(llama: &Llama, mean_prototype: Option<Embedding>, steering: f64) -> Self {
        Self { centre: mean_prototype.unwrap_or_else(|| Embedding(llama.mean_embedding())), steering }
    }

    /// From `[B, D]` tokens.
    pub fn authors(&self, tokens: Tensor<2>) -> Authors {
        let offsets = tokens.clone() - row(&self.centre, &tokens.device()).without_autodiff();
        with_offsets(tokens, offsets, self.steering)
    }

    pub fn author(&self, token: &Embedding, device: &Device) -> Authors {
        self.authors(row(token, device))
    }
}

/// `offsets` are the tokens' distances from the centre.
pub fn with_offsets(tokens: Tensor<2>, offsets: Tensor<2>, steering: f64) -> Authors {
    Authors { tokens, shifts: (steering > 0.0).then(|| offsets * steering) }
}

fn row(Embedding(values): &Embedding, device: &Device) -> Tensor<2> {
    floats(values.clone(), [1, values.len()], device)
}
