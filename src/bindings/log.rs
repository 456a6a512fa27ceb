//! What the command would write to stderr, kept for the host's own logging.

use std::fmt::Debug;
use std::sync::{Mutex, Once};

use playlike_core::text::printable;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

static LINES: Mutex<Vec<(bool, String)>> = Mutex::new(Vec::new());

struct Keeper;

impl<S: Subscriber> Layer<S> for Keeper {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = String::new();
        event.record(&mut |_: &Field, text: &dyn Debug| line += &printable(&format!("{text:?}")));
        LINES.lock().expect("a push does not panic").push((*event.metadata().level() <= Level::WARN, line));
    }
}

pub(super) fn keep_log() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let keeper =
            tracing_subscriber::registry().with(Keeper).with(Targets::new().with_target("playlike", Level::INFO));
        // A host that has a subscriber gets the lines itself.
        tracing::subscriber::set_global_default(keeper).ok();
    });
}

/// The lines since the last call, each with whether it is a warning.
pub fn take_log() -> Vec<(bool, String)> {
    std::mem::take(&mut LINES.lock().expect("a push does not panic"))
}
