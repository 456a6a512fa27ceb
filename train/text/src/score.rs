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

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::path::Path;

    use burn::tensor::Device;
    use playlike_llama::Arithmetic;

    use super::*;

    #[test]
    fn a_short_first_window_does_not_enlarge_a_pass() {
        let folder = Path::new("../../tests/data/text/tiny-llama/model");
        let llama = Llama::load(folder, None, Arithmetic::F32, &Device::flex()).unwrap();
        let mut windows: Vec<&[u32]> = vec![&[5; 64]; 20];
        windows[0] = &[5; 2];
        let passes = RefCell::new(Vec::new());
        let losses = window_losses(&llama, &llama.read(None, &[]), &windows, |done| passes.borrow_mut().push(done));
        assert!(losses.unwrap().iter().map(Vec::len).eq(windows.iter().map(|window| window.len())));
        assert_eq!(passes.into_inner(), [2 + 7 * 64, 8 * 64, 4 * 64]);
    }
}
