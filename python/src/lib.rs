//! `playlike._native`. It only converts values: the work is the library's, and the interface is `python/playlike`'s.
//!
//! Whatever may take long gives a [`Job`]. `playlike/_native.pyi` has the types.

mod convert;
mod job;
mod model;

use std::ffi::OsString;
use std::path::PathBuf;

use playlike::bindings;
use pyo3::prelude::*;

use crate::convert::{Arrays, Table, exception};
use crate::job::Job;
use crate::model::{Model, Player};

// As in the command. Python's own allocations are not affected.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyfunction]
fn positions(request: String) -> PyResult<Job> {
    Job::start(move |watch| bindings::positions(&request, watch).map(Table))
}

#[pyfunction]
fn prepare(request: String) -> PyResult<Job> {
    Job::start(move |watch| bindings::prepare(&request, watch).map(|json| json.to_string()))
}

#[pyfunction]
fn run(request: String) -> PyResult<Job> {
    Job::start(move |watch| bindings::run(&request, watch).map(|json| json.to_string()))
}

#[pyfunction]
fn score(
    positions: Table,
    predictions: Table,
    baseline: Option<Table>,
    report: Option<PathBuf>,
    force: bool,
) -> PyResult<Job> {
    let baseline = baseline.map(|table| table.0);
    Job::start(move |watch| {
        bindings::score(positions.0, predictions.0, baseline, report.as_deref(), force, watch)
            .map(|json| json.to_string())
    })
}

#[pyfunction]
fn encode(positions: Table) -> PyResult<Job> {
    Job::start(move |watch| bindings::encode(positions.0, watch).map(Arrays))
}

#[pyfunction]
fn decode(positions: Table, player: Option<Player>) -> PyResult<Job> {
    Job::start(move |watch| bindings::decode(positions.0, Player::inner(&player), watch).map(Table))
}

#[pyclass(frozen, module = "playlike._native")]
struct Batches(bindings::Batches);

#[pymethods]
impl Batches {
    #[staticmethod]
    fn open(request: String) -> PyResult<Job> {
        Job::start(move |_| bindings::Batches::open(&request).map(Self))
    }

    fn next_batch(&self, py: Python) -> PyResult<Option<Arrays>> {
        Ok(py.detach(|| self.0.next_batch()).map_err(exception)?.map(Arrays))
    }
}

#[pyfunction]
fn moves() -> Vec<String> {
    bindings::moves()
}

#[pyfunction]
fn take_log() -> Vec<(bool, String)> {
    bindings::take_log()
}

#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| playlike_cli::main(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Batches, Job, Model, Player, decode, encode, main, moves, positions, prepare, run, score, take_log};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
