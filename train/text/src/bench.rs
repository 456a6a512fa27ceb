//! The speed of scoring and of a LoRA step, through the code that a run uses. Tokens are drawn at random.

use std::fmt;
use std::time::{Duration, Instant};

use playlike_core::Shard;
use playlike_core::seed::Seed;
use playlike_engine::Trainer;
use playlike_engine::device::Compute;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::enrich::{Enrichment, Trainable, Window};
use crate::score::window_losses;
use crate::{TextError, Writer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    TextScore,
    TextLora,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Serialize)]
pub struct Timing {
    pub step: Step,
    /// Of `unit`, a second.
    pub rate: f64,
    pub unit: &'static str,
    pub batch_size: usize,
    pub window: usize,
}

/// Repeats one batch of `enrich.batch_size` windows for at least `duration`, after a round to warm up.
pub fn time(
    Writer { llama, config, .. }: &Writer,
    step: Step,
    duration: Duration,
    compute: &Compute,
) -> Result<Timing, TextError> {
    let (batch_size, window, seed) = (config.enrich.batch_size.get(), config.data.window, Seed(config.seed));
    llama.config.require_room_for(window)?;
    let mut rng = seed.rng();
    let tokens = Vec::from_iter((0..batch_size * window).map(|_| rng.random_range(0..llama.config.vocabulary as u32)));
    let texts = Vec::from_iter(tokens.chunks(window));
    let measure = |work: &mut dyn FnMut() -> Result<(), TextError>| {
        work()?;
        compute.wait();
        let (start, mut rounds) = (Instant::now(), 0);
        while rounds == 0 || start.elapsed() < duration {
            work()?;
            rounds += 1;
        }
        compute.wait();
        let rate = (rounds * tokens.len()) as f64 / start.elapsed().as_secs_f64();
        Ok(Timing { step, rate, unit: "tokens", batch_size, window })
    };
    if step == Step::TextScore {
        let context = llama.read(None, &[]);
        return measure(&mut || window_losses(llama, &context, &texts, |_| ()).map(drop));
    }
    let windows = Vec::from_iter(texts.iter().map(|&tokens| Window { prototype: 0, tokens }));
    let objective = Enrichment { llama, windows, config, seed, part: Shard::default() };
    let mut trainer = Trainer::new(
        &objective,
        Trainable::new(llama, 1, &config.enrich.lora, seed),
        config.enrich.optimisation(),
        seed,
    )?;
    measure(&mut || {
        trainer.learn_from(&objective.windows);
        Ok(())
    })
}
