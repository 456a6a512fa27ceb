//! From a file to the texts of its games, through whatever holds them. Each layer is told by its content,
//! since a pipe has no name, and each is streamed.
//!
//! `packing` → `archives` → `packing` again, or `shape`: PGN, `json` and `sites`, `table`

mod archives;
mod budget;
mod cutter;
mod json;
mod origin;
mod packing;
mod records;
mod shape;
mod sites;
mod streams;
mod table;

use std::io::{self, BufReader, Read};
use std::iter;
use std::path::Path;

use playlike_core::progress::Silent;

use self::budget::Budget;
pub use self::origin::Claim;
use self::origin::Origin;
use self::packing::Packing;
use self::shape::Shape;
use self::streams::{Watched, peek};
use super::lookahead::Lookahead;
use super::open::{Tallied, file_size};
use super::split::{GameText, take_games};
use crate::passed_over::{PassedOver, Reason};
use crate::summary::{EarlyEnd, Truncated};
use crate::{DataError, TextEncoding};
use playlike_core::text::decoded;

const BUFFER_BYTES: usize = 256 << 10;
/// So much of a text decides what it is.
const HEAD_BYTES: usize = 256 << 10;

/// The games of a file, or of one member of an archive.
pub type Texts<'a> = dyn Iterator<Item = Result<GameText, DataError>> + Send + 'a;
/// Takes a name for messages, and must take all the games.
type Visit<'a> = dyn FnMut(&Path, &mut Texts) -> Result<(), DataError> + 'a;
type Bytes<'a> = dyn Read + Send + 'a;

/// What there is to say of a file, beyond its games.
#[derive(Default)]
pub struct Remarks {
    pub early_ends: Vec<EarlyEnd>,
    pub passed_over: PassedOver,
}

/// Hands the games in `file` to `visit`, and reads the file to its end.
pub fn unpack(
    file: &mut Bytes,
    path: &Path,
    encoding: Option<TextEncoding>,
    visit: &mut Visit,
) -> Result<Remarks, DataError> {
    let (budget, mut file) = (Budget::default(), BufReader::with_capacity(BUFFER_BYTES, file));
    let mut unpacker = Unpacker::new(path, encoding, &budget, Some(visit));
    unpacker.file(&mut file, Claim::Games)?;
    // For the checksum. A pipe is left unfinished only if it holds no games, and may have no end.
    if file_size(path).is_some() {
        io::copy(&mut file, &mut io::sink())?;
    }
    Ok(unpacker.remarks)
}

/// Reads only as far as the first games. If there are none, it says what is there instead.
pub fn probe(path: &Path, encoding: Option<TextEncoding>) -> Result<(), PassedOver> {
    let budget = Budget::default();
    let mut unpacker = Unpacker::new(path, encoding, &budget, None);
    let file = Tallied::open(path, &Silent).map_err(DataError::from);
    if let Err(problem) = file.and_then(|file| unpacker.file(&mut BufReader::new(file), Claim::Unknown)) {
        unpacker.remarks.passed_over.add(Reason::Unreadable, problem);
    }
    let mut contents = unpacker.remarks.passed_over;
    // Documents and checkpoints are zips too, and their members would crowd out the folder's files.
    if budget.has_members() && !contents.has(Reason::Unreadable) {
        contents = PassedOver::default();
        contents.add(Reason::NoGames, path.display());
    }
    unpacker.has_games.then_some(()).ok_or(contents)
}

/// Why a layer is not read to its end.
enum Stop {
    /// A probe has found games.
    Found,
    Failed(DataError),
}

impl<E: Into<DataError>> From<E> for Stop {
    fn from(problem: E) -> Self {
        Self::Failed(problem.into())
    }
}

struct Unpacker<'a, 'v> {
    path: &'a Path,
    encoding: Option<TextEncoding>,
    budget: &'a Budget,
    /// `None` for a probe.
    visit: Option<&'a mut Visit<'v>>,
    has_games: bool,
    remarks: Remarks,
}

impl<'a, 'v> Unpacker<'a, 'v> {
    fn new(
        path: &'a Path,
        encoding: Option<TextEncoding>,
        budget: &'a Budget,
        visit: Option<&'a mut Visit<'v>>,
    ) -> Self {
        Self { path, encoding, budget, visit, has_games: false, remarks: Remarks::default() }
    }

    fn file(&mut self, file: &mut Bytes, claim: Claim) -> Result<(), DataError> {
        let (budget, origin) = (self.budget, Origin::of_file(self.path, claim));
        let size = file_size(self.path);
        budget.earn(size.unwrap_or(0));
        let earn = |bytes| {
            budget.earn(if size.is_none() { bytes } else { 0 });
            Ok(())
        };
        let outcome = self.layer(&mut Watched(file, earn), &origin);
        // First, since to the layers an overdrawn budget looks like damage.
        budget.require(0, self.path)?;
        if let Err(Stop::Failed(problem)) = outcome {
            return Err(problem);
        }
        if !self.has_games && self.remarks.passed_over.is_empty() {
            self.pass_over(Reason::NoGames, &origin);
        }
        Ok(())
    }

    fn layer(&mut self, bytes: &mut Bytes, origin: &Origin) -> Result<(), Stop> {
        let (start, bytes) = peek(bytes, Packing::TOLD_BY_BYTES);
        let (packing, budget) = (Packing::of(&start), self.budget);
        let is_archived = origin.is_member() || matches!(packing, Packing::Zip | Packing::Tar);
        let mut bytes = Watched(bytes, |bytes| if is_archived { budget.spend(bytes) } else { Ok(()) });
        match packing {
            Packing::Plain => self.text(&mut bytes, origin)?,
            Packing::Compressed(compression) => {
                let mut decoder = compression.decoder(BufReader::with_capacity(BUFFER_BYTES, bytes));
                self.layer(&mut *decoder, &origin.decompressed()?)?
            }
            Packing::Zip => self.zip(&mut bytes, origin)?,
            Packing::Tar => self.tar(&mut bytes, origin)?,
            Packing::AppleDouble => self.pass_over(Reason::AppleDouble, origin),
            Packing::Foreign { kind, command } => {
                self.give_up(DataError::OtherArchive { path: origin.name.clone(), kind, command }, origin)?
            }
        }
        Ok(())
    }

    fn text(&mut self, bytes: &mut Bytes, origin: &Origin) -> Result<(), Stop> {
        let mut text = Lookahead::new(decoded(bytes, self.encoding));
        let shape = match Shape::of(text.window_in(&origin.name, HEAD_BYTES)?, origin.claim) {
            Ok(shape) => shape,
            Err(reason) => {
                self.pass_over(reason, origin);
                return Ok(());
            }
        };
        let mut cutter = shape.cutter(text, &origin.name);
        let mut rest = iter::from_fn(|| cutter.next_game().transpose());
        let first = match take_games(&mut rest, shape.sample_bytes()) {
            Err(problem @ DataError::Unreadable { .. }) => return Err(problem.into()),
            Err(problem) => return self.give_up(problem, origin),
            Ok(first) => first,
        };
        if let Some(reason) = shape.objection(&first) {
            self.pass_over(reason, origin);
        } else {
            self.has_games = true;
            let visit = self.visit.as_mut().ok_or(Stop::Found)?;
            visit(&origin.name, &mut first.into_iter().map(Ok).chain(rest))?;
        }
        if let Some((line, what)) = cutter.early_end() {
            self.end_early(what, origin, line);
        }
        Ok(())
    }

    /// What cannot be read is an error only if it was meant to hold games.
    fn give_up(&mut self, problem: DataError, origin: &Origin) -> Result<(), Stop> {
        if origin.claim == Claim::Games {
            return Err(problem.into());
        }
        self.remarks.passed_over.add(Reason::Unreadable, problem);
        Ok(())
    }

    fn pass_over(&mut self, reason: Reason, origin: &Origin) {
        self.remarks.passed_over.add(reason, origin.name.display());
    }

    fn end_early(&mut self, what: Truncated, origin: &Origin, line: u64) {
        let (file, name) = (self.path.display().to_string(), origin.name.display().to_string());
        let member = name.strip_prefix(&file).unwrap_or_default().into();
        self.remarks.early_ends.push(EarlyEnd { file, member, line, what });
    }
}
