//! From the times in a game's comments to each player's clock.

use playlike_chess::Clock;

use super::clock::Time;
use super::time_control::FirstPeriod;

/// For lag, and for times that were rounded.
const SLACK_SECONDS: f64 = 2.0;
/// In place of the increment, where the time control is not known.
const LARGEST_INCREMENT: f64 = 30.0;

/// By ply, up to the last that has one.
type Series = Vec<Option<Clock>>;

#[derive(Default)]
pub struct Times {
    left: Series,
    spent: Series,
    unlabelled: Series,
    has_hours: bool,
}

/// A game's clocks, as long as its moves or empty, and how they were come by.
pub enum Clocks {
    AsWritten(Series),
    WorkedOut(Series),
    /// The times could not be understood, or may be hours and minutes.
    Doubtful(Series),
}

impl Times {
    #[inline]
    pub fn set(&mut self, ply: usize, time: Time) {
        let (series, clock) = match time {
            Time::Left { clock, has_hours } => {
                self.has_hours |= has_hours;
                (&mut self.left, clock)
            }
            Time::Spent(clock) => (&mut self.spent, clock),
            Time::Unlabelled(clock) => (&mut self.unlabelled, clock),
        };
        series.reserve(if series.is_empty() { 128 } else { 0 });
        series.resize(ply, None);
        series.push(Some(clock));
    }

    pub fn has(&self, ply: usize) -> bool {
        [&self.left, &self.spent, &self.unlabelled].iter().any(|series| series.len() > ply)
    }

    pub fn into_clocks(self, plies: usize, control: Option<FirstPeriod>) -> Clocks {
        let full = |mut series: Series| {
            series.resize(plies, None);
            series
        };
        // A few are remarks, such as how long a hard move took.
        let is_kept_up = |series: &Series| 2 * series.iter().flatten().count() > plies;
        let worked_out = if !self.left.is_empty() {
            return if self.has_hours {
                Clocks::AsWritten(full(self.left))
            } else {
                in_two_parts(full(self.left), control)
            };
        } else if is_kept_up(&self.spent) {
            control.and_then(|control| count_down(&self.spent, control))
        } else if !is_kept_up(&self.unlabelled) {
            return Clocks::AsWritten(Vec::new());
        } else if counts_down(&self.unlabelled, control) {
            Some(self.unlabelled)
        } else {
            control.and_then(|control| count_down(&self.unlabelled, control))
        };
        worked_out.map_or(Clocks::Doubtful(Vec::new()), |clocks| Clocks::WorkedOut(full(clocks)))
    }
}

/// `1:27` is minutes and seconds, unless only hours and minutes come near the time control.
fn in_two_parts(clocks: Series, control: Option<FirstPeriod>) -> Clocks {
    let first = clocks.iter().flatten().next().copied().map_or(0.0, Clock::seconds);
    let most = clocks.iter().flatten().max().copied().map_or(0.0, Clock::seconds);
    match control.filter(|control| control.base.is_finite()) {
        Some(control)
            if 20.0 * most < control.base && 60.0 * first <= control.base + 2.0 * control.increment + 60.0 =>
        {
            Clocks::WorkedOut(
                clocks.iter().map(|clock| clock.map(|Clock(left)| Clock(left.saturating_mul(60)))).collect(),
            )
        }
        None if most < 180.0 => Clocks::Doubtful(clocks),
        _ => Clocks::AsWritten(clocks),
    }
}

/// Whether these can be times left: they start high, and rise by an increment at most.
fn counts_down(times: &[Option<Clock>], control: Option<FirstPeriod>) -> bool {
    let (start, rise) = control.map_or((60.0, LARGEST_INCREMENT), |control| (control.base / 2.0, control.increment));
    let period =
        times.len().min(control.and_then(|control| control.moves).map_or(78, |moves| 2 * moves.saturating_sub(1)));
    let rises_little = |window: &[Option<Clock>]| {
        window[0]
            .zip(window[2])
            .is_none_or(|(before, after)| after.seconds() <= before.seconds() + rise + SLACK_SECONDS)
    };
    times.iter().flatten().take(2).any(|&time| time.seconds() >= start) && times[..period].windows(3).all(rises_little)
}

/// The clocks after times spent, up to a gap or the end of the first period. `None` if a flag would have fallen.
fn count_down(spent: &[Option<Clock>], control: FirstPeriod) -> Option<Series> {
    let period = control.moves.map_or(usize::MAX, |moves| 2 * moves.saturating_sub(1));
    let (mut left, mut clocks) = ([control.base; 2], Vec::new());
    // Some programs time no first move.
    let known = spent.iter().enumerate().map_while(|(ply, time)| time.map(Clock::seconds).or((ply < 2).then_some(0.0)));
    for (ply, time) in known.take(period).enumerate() {
        let left = &mut left[ply % 2];
        *left += control.increment - time;
        if *left < -SLACK_SECONDS || !left.is_finite() {
            return None;
        }
        clocks.push(Some(Clock((1000.0 * *left).round() as u32)));
    }
    (!clocks.is_empty()).then_some(clocks)
}
