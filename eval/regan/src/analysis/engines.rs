//! An engine process for each thread, working through a list of searches.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use playlike_chess::shakmaty::Position;
use playlike_chess::shakmaty::uci::UciMove;
use playlike_core::progress::Task;
use playlike_uci::{Driver, DriverError};

use super::cache::Writer;
use super::record::Record;
use super::request::Request;
use super::{Engine, Mode, Settings};
use crate::{ReganError, Scaling};

/// Debian keeps games off the PATH of root and of services.
const USUAL_PROGRAMS: [&str; 2] = ["stockfish", "/usr/games/stockfish"];
/// An engine that fails so many positions in a row is broken, and would fail the rest too.
const MOST_FAILURES_IN_A_ROW: usize = 10;

/// Searches between which the engine is not cleared.
pub type Job<'a> = Vec<Request<'a>>;

impl Engine {
    pub(super) fn start(&self) -> Result<Driver, ReganError> {
        let named = self.program.as_deref().filter(|&named| named != USUAL_PROGRAMS[0]);
        let programs = named.map_or(USUAL_PROGRAMS.map(Path::new).into(), |named| vec![named]);
        for program in programs {
            match Driver::start(program, self.timeout) {
                Err(DriverError::Start(error)) if error.kind() == ErrorKind::NotFound && named.is_none() => {}
                started => {
                    return started.map_err(|problem| ReganError::BadEngine { program: program.into(), problem });
                }
            }
        }
        Err(ReganError::NoEngine)
    }
}

impl Settings {
    pub(super) fn configure(&self, driver: &mut Driver) -> Result<(), DriverError> {
        self.options.iter().try_for_each(|(option, &value)| driver.set(option, value))
    }
}

pub struct Pool<'a> {
    pub engine: &'a Engine,
    pub settings: &'a Settings,
    pub jobs: &'a [Job<'a>],
    pub writer: Mutex<Writer<'a>>,
    pub task: &'a dyn Task,
}

#[derive(Default)]
struct Tallies {
    next_job: AtomicUsize,
    failed_in_a_row: AtomicUsize,
}

impl Pool<'_> {
    /// A job that fails twice is reported, and passed over.
    pub fn run(&self) -> Result<(), ReganError> {
        let tallies = Tallies::default();
        let work = || self.work(&tallies).inspect_err(|_| tallies.next_job.store(self.jobs.len(), Relaxed));
        thread::scope(|scope| {
            let workers =
                Vec::from_iter((0..rayon::current_num_threads().min(self.jobs.len())).map(|_| scope.spawn(work)));
            workers.into_iter().try_for_each(|worker| worker.join().expect("a worker does not panic"))
        })
    }

    fn work(&self, tallies: &Tallies) -> Result<(), ReganError> {
        let mut driver = None;
        while let Some(job) = self.jobs.get(tallies.next_job.fetch_add(1, Relaxed)) {
            let first_try = self.attempt(&mut driver, job)?;
            match first_try.map_or(Ok(None), |_| self.attempt(&mut driver, job))? {
                None => tallies.failed_in_a_row.store(0, Relaxed),
                Some(failure) => {
                    tracing::warn!("the engine failed twice on {failure}");
                    if tallies.failed_in_a_row.fetch_add(1, Relaxed) + 1 >= MOST_FAILURES_IN_A_ROW {
                        return Err(ReganError::EngineFailed);
                    }
                }
            }
            self.task.advance(job.len() as u64);
        }
        Ok(())
    }

    /// Tells what went wrong, if the engine did. The next attempt then starts another.
    fn attempt(&self, kept: &mut Option<Driver>, job: &Job) -> Result<Option<String>, ReganError> {
        let is_new = kept.is_none();
        let mut driver = kept.take().map_or_else(|| self.engine.start(), Ok)?;
        for (place, request) in job.iter().enumerate() {
            let lines = lines_for(&driver, self.settings, request)?;
            let search = search(&mut driver, self.settings, request, lines, is_new, place == 0)
                .map_err(|error| error.to_string());
            match search.and_then(|record| self.check(&record, request).and(Ok(record))) {
                Ok(record) => self.writer.lock().expect("writing does not panic").add(record)?,
                Err(problem) => return Ok(Some(format!("`position {}`: {problem}", request.position()))),
            }
        }
        *kept = Some(driver);
        Ok(None)
    }

    /// No partial search is kept.
    fn check(&self, record: &Record, request: &Request) -> Result<(), String> {
        let (position, depth) = (&request.situation.position, self.settings.depth);
        match self.settings.mode {
            Mode::SinglePv => match (record.best(position, depth)?, request.only) {
                ((found, _), Some(only)) if found != only => Err("it ignores `searchmoves`".into()),
                _ => Ok(()),
            },
            Mode::MultiPv | Mode::RetainedHash => record.all_moves(position, 1, Scaling(0.0)).map(drop),
        }
    }
}

/// The `MultiPV` that a request needs.
pub fn lines_for(driver: &Driver, settings: &Settings, request: &Request) -> Result<usize, ReganError> {
    let moves = request.situation.position.legal_moves().len();
    let lines = if settings.mode == Mode::SinglePv { 1 } else { moves };
    if lines > driver.most_lines() {
        return Err(ReganError::TooFewLines { engine: driver.name().into(), most: driver.most_lines(), moves });
    }
    Ok(lines)
}

/// The engine is cleared before the first search of a job.
pub fn search(
    driver: &mut Driver,
    settings: &Settings,
    request: &Request,
    lines: usize,
    is_new: bool,
    is_first: bool,
) -> Result<Record, DriverError> {
    if is_new && is_first {
        settings.configure(driver)?;
    }
    driver.set("MultiPV", lines)?;
    if is_first {
        driver.new_game()?;
    }
    let only = request.only.map(|only| UciMove::from_standard(only).to_string());
    let rankings = driver.search(&request.position(), settings.depth, only.as_deref())?;
    Ok(Record::new(request.key(settings.mode), rankings))
}
