//! What training costs, from a few real steps.

use std::num::NonZeroUsize;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use playlike_core::batches::Cursor;

use crate::memory::resident_bytes;
use crate::{EngineError, Objective, Trainer};

/// Steps are timed until so many seconds have passed, or so many steps.
const ENOUGH_SECONDS: f64 = 1.0;
const ENOUGH_STEPS: usize = 32;
const MEMORY_INTERVAL: Duration = Duration::from_millis(25);

pub struct Cost {
    pub seconds_a_step: f64,
    pub seconds_a_validated_example: f64,
    /// The most that the process held.
    pub host_bytes: u64,
    pub gpu_bytes: Option<u64>,
}

impl<O: Objective> Trainer<'_, O> {
    /// Trains a little. Where a whole batch would take long, one micro-batch stands for all.
    pub fn try_out(&mut self) -> Result<Cost, EngineError> {
        let (is_running, ended) = channel::<()>();
        let watcher = thread::spawn(move || {
            let mut most = resident_bytes();
            while ended.recv_timeout(MEMORY_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                most = most.max(resident_bytes());
            }
            most
        });
        let whole = self.settings.batch_size;
        let at_once = NonZeroUsize::new(self.settings.examples_at_once(1)).unwrap_or(whole);
        let mut seconds = self.seconds_an_example(at_once)?;
        if at_once < whole && seconds[0] * (whole.get() as f64) < ENOUGH_SECONDS {
            seconds = self.seconds_an_example(whole)?;
        }
        drop(is_running);
        Ok(Cost {
            seconds_a_step: seconds[0] * whole.get() as f64,
            seconds_a_validated_example: seconds[1],
            host_bytes: watcher.join().expect("reading the memory does not panic"),
            gpu_bytes: self.device.memory_pool_usage().map(|usage| usage.bytes_reserved).filter(|&bytes| bytes > 0),
        })
    }

    /// In training with batches of this size, and in validation.
    fn seconds_an_example(&mut self, size: NonZeroUsize) -> Result<[f64; 2], EngineError> {
        let mut batches = self.objective.batches(size, Cursor::default());
        let mut step = |trainer: &mut Self| {
            let examples = batches.next().expect("batches are endless")?.examples;
            trainer.learn_from(&examples).read();
            Ok::<_, EngineError>(examples)
        };
        // The first step loads the data and compiles kernels.
        let (mut examples, mut times) = (step(self)?, Vec::new());
        while times.iter().sum::<f64>() < ENOUGH_SECONDS && times.len() < ENOUGH_STEPS {
            let start = Instant::now();
            examples = step(self)?;
            times.push(start.elapsed().as_secs_f64());
        }
        // The median, since the next window of games is being read beside the first few.
        times.sort_by(f64::total_cmp);
        let (training, start) = (times[(times.len() - 1) / 2], Instant::now());
        self.evaluate(&examples).read();
        Ok([training, start.elapsed().as_secs_f64()].map(|seconds| seconds / examples.len() as f64))
    }
}
