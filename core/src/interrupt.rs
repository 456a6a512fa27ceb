//! Interrupting work in a process that has to live on, such as Python's.
//!
//! The work unwinds at its next [`point`], as a panic would but without a message. So the loops that run networks
//! need no errors of their own, and unfinished files are removed on the way out.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

thread_local! {
    static CURRENT: RefCell<Option<Interrupt>> = const { RefCell::new(None) };
}

#[derive(Clone, Default)]
pub struct Interrupt(Arc<State>);

#[derive(Default)]
struct State {
    is_asked_for: AtomicBool,
    is_deferred: AtomicBool,
}

impl Interrupt {
    /// That of the work on this thread.
    pub fn current() -> Option<Self> {
        CURRENT.with_borrow(Clone::clone)
    }

    /// Gives the cause of any unwinding, which is a panic unless [`Self::is_asked_for`].
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> Result<T, Box<dyn Any + Send>> {
        let outer = CURRENT.replace(Some(self.clone()));
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        CURRENT.set(outer);
        outcome
    }

    pub fn ask(&self) {
        self.0.is_asked_for.store(true, Ordering::Relaxed);
    }

    pub fn is_asked_for(&self) -> bool {
        self.0.is_asked_for.load(Ordering::Relaxed)
    }

    /// For work that has something to save first, and looks at [`Self::is_asked_for`] itself.
    pub fn defer(&self, is_deferred: bool) {
        self.0.is_deferred.store(is_deferred, Ordering::Relaxed);
    }

    /// Must not be called while a lock is held that outlives the work.
    pub fn point(&self) {
        if self.is_asked_for() && !self.0.is_deferred.load(Ordering::Relaxed) && !std::thread::panicking() {
            panic::resume_unwind(Box::new("interrupted"));
        }
    }
}

/// [`Interrupt::point`], if this thread's work can be interrupted.
pub fn point() {
    Interrupt::current().iter().for_each(Interrupt::point);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_watched_work_unwinds_and_only_once_it_is_not_deferred() {
        let (interrupt, mut passed) = (Interrupt::default(), 0);
        let outcome = interrupt.watch(|| {
            interrupt.ask();
            for is_deferred in [true, false] {
                interrupt.defer(is_deferred);
                point();
                passed += 1;
            }
        });
        point();
        assert!(outcome.is_err() && passed == 1);
    }
}
