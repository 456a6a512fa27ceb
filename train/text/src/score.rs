//! The losses of windows of text under a frozen model.

use playlike_llama::{Cache, Llama};
use playlike_nn::tensors::to_host;

use crate::TextError;

/// Enough to keep the products efficient, and few enough for a small machine's memory.
const TOKENS_PER_PASS: usize = 512;

/// Each token's loss, for windows that each go on from the text in `context`. `advance` is told the tokens done.
pub fn window_losses(
    llama: &Llama,
    context: &Cache,
    windows: &[&[u32]],
    advance: impl Fn(u64),
) -> Result<Vec<Vec<f32>>, TextError> {
    let mut all = Vec::new();
    for pass in windows
        .chunks(windows.iter().map(|each| each.len()).max().map_or(1, |longest| (TOKENS_PER_PASS / longest).max(1)))
    {
        let losses = to_host(llama.losses_after(context, pass));
        if !losses.iter().all(|loss| loss.is_finite()) {
            return Err(TextError::NoLoss);
        }
        advance(losses.len() as u64);
        let mut losses = losses.into_iter();
        all.extend(pass.iter().map(|window| losses.by_ref().take(window.len()).collect()));
    }
    Ok(all)
}
