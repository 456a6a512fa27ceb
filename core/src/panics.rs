//! Libraries that report a failure by panicking.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

pub fn message(cause: &(dyn Any + Send)) -> &str {
    cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref().copied()).unwrap_or("no reason given")
}

/// Gives the first line of a panic's message, and prints nothing. The panic hook is put back afterwards.
pub fn quietly<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| ()));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    panic::set_hook(hook);
    outcome.map_err(|cause| message(&*cause).lines().next().unwrap_or_default().into())
}
