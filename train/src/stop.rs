//! Leaving at Ctrl-C, SIGTERM and SIGUSR1: after a checkpoint while a stage trains, and at once otherwise.
//!
//! All other work is saved as it is done, and files appear whole, so there is nothing to wait for.

use std::sync::{Mutex, MutexGuard};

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

#[cfg(unix)]
pub fn at_signals() -> std::io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM, SIGUSR1, SIGXFSZ};

    // Unhandled, a limit on the size of files would end the process where it should fail a write.
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGUSR1, SIGXFSZ])?;
    std::thread::spawn(move || {
        for (earlier, signal) in signals.forever().filter(|&signal| signal != SIGXFSZ).enumerate() {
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

#[cfg(not(unix))]
pub fn at_signals() -> std::io::Result<()> {
    Ok(())
}

/// While there is one, a signal waits to be taken. If none takes it, the process leaves when this is dropped.
pub(crate) struct Deferral(());

impl Deferral {
    pub fn begin() -> Self {
        state().is_deferred = true;
        Self(())
    }

    pub fn take_signal(&self) -> Option<u8> {
        state().pending.take()
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        let mut state = state();
        state.is_deferred = false;
        if let Some(signal) = state.pending {
            leave(signal);
        }
    }
}
