//! How long jobs report their progress, without knowing how it is shown.

pub trait Progress: Sync {
    /// Starts a task of `total` units, if that is known, of which `done` were done earlier.
    /// The task ends when it is dropped.
    fn start(&self, label: &str, unit: Unit, done: u64, total: Option<u64>) -> Box<dyn Task>;
}

pub trait Task: Send + Sync {
    fn advance(&self, units: u64);
    /// A short status to show beside the task, such as the latest loss.
    fn status(&self, text: String);
}

#[derive(Clone, Copy, Debug)]
pub enum Unit {
    Bytes,
    /// A count of something, named in the plural.
    Items(&'static str),
}

/// Shows nothing.
pub struct Silent;

impl Progress for Silent {
    fn start(&self, _: &str, _: Unit, _: u64, _: Option<u64>) -> Box<dyn Task> {
        Box::new(Silent)
    }
}

impl Task for Silent {
    fn advance(&self, _: u64) {}
    fn status(&self, _: String) {}
}
