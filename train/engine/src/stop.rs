//! Leaving at Ctrl-C, SIGTERM and SIGUSR1: after a checkpoint while a stage trains, and at once otherwise.
//!
//! All other work is saved as it is done, and files appear whole, so there is nothing to wait for.

use std::sync::{Mutex, MutexGuard};
use std::{io, thread};

use playlike_core::interrupt::Interrupt;
use signal_hook::consts::SIGINT;

pub const GOING_ON: &str = "the same command goes on from here";

static STATE: Mutex<State> = Mutex::new(State { is_deferred: false, pending: None });

struct State {
    is_deferred: bool,
    pending: Option<u8>,
}

fn state() -> MutexGuard<'static, State> {
    STATE.lock().expect("nothing panics while it holds the state")
}

/// As a shell reports a process that the signal ended.
pub fn exit_status(signal: u8) -> u8 {
    128 + signal
}

fn leave(signal: u8) -> ! {
    tracing::info!("stopped; {GOING_ON}");
    // Other threads are at work, so no exit handlers may run.
    signal_hook::low_level::exit(exit_status(signal).into())
}

pub fn at_signals() -> io::Result<()> {
    let signals = signals()?;
    thread::spawn(move || {
        for (earlier, signal) in signals.enumerate() {
            let mut state = state();
            if !state.is_deferred || (earlier > 0 && signal == SIGINT) {
                leave(signal as u8);
            }
            tracing::info!("saving after this step; Ctrl-C leaves without");
            state.pending = Some(signal as u8);
        }
    });
    Ok(())
}

#[cfg(unix)]
fn signals() -> io::Result<impl Iterator<Item = i32> + Send> {
    use signal_hook::consts::{SIGTERM, SIGUSR1, SIGXFSZ};

    // Unhandled, a limit on the size of files would end the process where it should fail a write.
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGUSR1, SIGXFSZ])?;
    Ok(std::iter::from_fn(move || signals.forever().find(|&signal| signal != SIGXFSZ)))
}

#[cfg(not(unix))]
fn signals() -> io::Result<impl Iterator<Item = i32> + Send> {
    polled(SIGINT)
}

/// On Windows, a signal can set a flag, and there is no waiting for one.
#[cfg(any(not(unix), test))]
fn polled(signal: i32) -> io::Result<impl Iterator<Item = i32> + Send> {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};

    let has_come = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal, has_come.clone())?;
    Ok(std::iter::repeat_with(move || {
        while !has_come.swap(false, Ordering::Relaxed) {
            thread::sleep(std::time::Duration::from_millis(50));
        }
        signal
    }))
}

/// While there is one, a signal waits to be taken. If none takes it, the process leaves when this is dropped.
/// An [`Interrupt`] waits too, and counts as Ctrl-C.
pub(crate) struct Deferral(Option<Interrupt>);

impl Deferral {
    pub fn begin() -> Self {
        state().is_deferred = true;
        Self(Interrupt::current().inspect(|interrupt| interrupt.defer(true)))
    }

    pub fn take_signal(&self) -> Option<u8> {
        state().pending.take().or(self.0.as_ref().is_some_and(Interrupt::is_asked_for).then_some(SIGINT as u8))
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        self.0.iter().for_each(|interrupt| interrupt.defer(false));
        let mut state = state();
        state.is_deferred = false;
        if let Some(signal) = state.pending {
            leave(signal);
        }
    }
}

#[cfg(test)]
mod tests {
    use signal_hook::consts::SIGTERM;

    #[test]
    fn polling_sees_each_signal() {
        let mut signals = super::polled(SIGTERM).unwrap();
        for _ in 0..2 {
            signal_hook::low_level::raise(SIGTERM).unwrap();
            assert_eq!(signals.next(), Some(SIGTERM));
        }
    }
}
