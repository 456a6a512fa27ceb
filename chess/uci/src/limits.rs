//! What a `go` asks for, and how long that lets the engine wait.

use std::time::Duration;

use playlike_chess::Clock;
use playlike_chess::shakmaty::Color;

/// Never spent on waiting. Moves without it take some tens of milliseconds, so this lasts for a hundred more.
const RESERVE: Duration = Duration::from_secs(5);
/// For so many more moves, the reserve also holds what `Move Overhead` costs beyond the increment.
const MOVES_RESERVED_FOR: u32 = 50;
/// No move waits for more than one such part of the rest.
const PARTS: u32 = 4;

pub struct Limits<'a>(pub &'a str);

fn duration(Clock(milliseconds): Clock) -> Duration {
    Duration::from_millis(milliseconds.into())
}

impl Limits<'_> {
    /// The words after `name`.
    pub fn after(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.split_whitespace().skip_while(move |&word| word != name).skip(1)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.split_whitespace().any(|word| word == name)
    }

    /// A GUI may let a clock run below zero.
    fn time(&self, name: &str) -> Option<Clock> {
        self.after(name).next()?.parse::<i32>().ok().map(|milliseconds| Clock(milliseconds.max(0) as u32))
    }

    pub fn clock(&self, side: Color) -> Option<Clock> {
        self.time(side.fold_wb("wtime", "btime"))
    }

    pub fn increment(&self, side: Color) -> Clock {
        self.time(side.fold_wb("winc", "binc")).unwrap_or(Clock(0))
    }

    pub fn longest_wait(&self, side: Color, overhead: Duration) -> Duration {
        let reserve = RESERVE + MOVES_RESERVED_FOR * overhead.saturating_sub(duration(self.increment(side)));
        let by_clock = self.clock(side).map(|clock| duration(clock).saturating_sub(reserve) / PARTS);
        let by_move = self.time("movetime").map(|limit| duration(limit).saturating_sub(overhead));
        by_clock.into_iter().chain(by_move).min().unwrap_or(Duration::MAX)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn always_waiting_as_long_as_allowed_leaves_time_for_fifty_more_moves() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
        for _ in 0..200 {
            let (mut clock, increment) = (rng.random_range(30_000..600_000), 1000 * rng.random_range(0..3));
            let lag = rng.random_range(0..300);
            for _ in 0..50 {
                let limits = format!("wtime 9999999 btime {clock} winc 9999 binc {increment}");
                let wait = Limits(&limits).longest_wait(Color::Black, Duration::from_millis(lag as u64));
                clock -= wait.as_millis() as i64 + lag;
                assert!(clock > 0, "{limits}, with a lag of {lag}");
                clock += increment;
            }
        }
    }
}
