//! Progress and logs on stderr: bars on a terminal, and a plain line now and then elsewhere.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{FormattedDuration, HumanBytes, HumanCount, MultiProgress, ProgressBar, ProgressState, ProgressStyle};
use playlike_core::progress::{Progress, Task, Unit};
use playlike_core::text::printable;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

const PLAIN_LINE_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Terminal {
    bars: MultiProgress,
}

impl Terminal {
    /// Also takes over the process's logging.
    pub fn install() -> Self {
        let terminal = Self { bars: MultiProgress::new() };
        let writer = terminal.clone();
        let lines = tracing_subscriber::fmt::layer().event_format(PlainLine).with_writer(move || writer.clone());
        tracing_subscriber::registry().with(lines).with(Targets::new().with_target("playlike", Level::INFO)).init();
        terminal
    }
}

/// Writes above the bars.
impl Write for Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = printable(&String::from_utf8_lossy(bytes));
        self.bars.suspend(|| io::stderr().write_all(text.as_bytes())).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}

struct PlainLine;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for PlainLine {
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut line: Writer<'_>,
        event: &Event<'_>,
    ) -> std::fmt::Result {
        if *event.metadata().level() == Level::WARN {
            line.write_str("warning: ")?;
        }
        context.format_fields(line.by_ref(), event)?;
        writeln!(line)
    }
}

fn rate(unit: Unit, per_second: f64) -> String {
    match unit {
        Unit::Bytes => format!("{}/s", HumanBytes(per_second as u64)),
        Unit::Items(name) if per_second < 10.0 => format!("{per_second:.1} {name}/s"),
        Unit::Items(name) => format!("{} {name}/s", HumanCount(per_second as u64)),
    }
}

impl Progress for Terminal {
    fn start(&self, label: &str, unit: Unit, done: u64, total: Option<u64>) -> Box<dyn Task> {
        let template = match total {
            Some(_) => "{prefix} {bar:24} {percent:>3}% {rate}, {eta} left  {wide_msg}",
            None => "{prefix} {spinner} {rate}  {wide_msg}",
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        let style = style.with_key("rate", move |state: &ProgressState, text: &mut dyn std::fmt::Write| {
            text.write_str(&rate(unit, state.per_sec())).expect("a bar takes any text");
        });
        let bar = self.bars.add(total.map_or_else(ProgressBar::no_length, ProgressBar::new));
        let bar = bar.with_style(style).with_prefix(printable(label)).with_position(done);
        // Work done before a resume must not count towards the rate.
        bar.reset_eta();
        let last_line = (!io::stderr().is_terminal()).then(|| Mutex::new(Instant::now()));
        Box::new(Bar { bar, unit, last_line })
    }
}

struct Bar {
    bar: ProgressBar,
    unit: Unit,
    /// When progress was last logged, where no bar is drawn.
    last_line: Option<Mutex<Instant>>,
}

impl Task for Bar {
    fn advance(&self, units: u64) {
        let bar = &self.bar;
        bar.inc(units);
        let Some(Ok(mut last_line)) = self.last_line.as_ref().map(Mutex::lock) else { return };
        if last_line.elapsed() >= PLAIN_LINE_INTERVAL {
            *last_line = Instant::now();
            let left = bar.length().map(|total| {
                // Some totals are estimates.
                let percent = 100.0 * bar.position().min(total) as f64 / total as f64;
                format!(", {percent:.0}%, {} left", FormattedDuration(bar.eta()))
            });
            tracing::info!(
                "{}: {}{}  {}",
                bar.prefix(),
                rate(self.unit, bar.per_sec()),
                left.unwrap_or_default(),
                bar.message()
            );
        }
    }

    fn status(&self, text: String) {
        self.bar.set_message(printable(&text));
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
