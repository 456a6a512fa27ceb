//! A call that runs without the GIL, while `playlike._jobs` waits for it.

use std::time::Duration;

use playlike::bindings::{self, Failure, TaskView, Watch};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::convert::exception;

/// A result, which becomes Python's once the GIL is held again.
type Finished = Box<dyn FnOnce(Python) -> PyResult<Py<PyAny>> + Send>;
type Task = (u64, String, Option<&'static str>, u64, Option<u64>, String);

#[pyclass(frozen, generic, module = "playlike._native")]
pub struct Job(bindings::Job<Finished>);

impl Job {
    pub fn start<T>(work: impl FnOnce(&Watch) -> Result<T, Failure> + Send + 'static) -> PyResult<Self>
    where
        T: for<'py> IntoPyObject<'py> + Send + 'static,
    {
        let finished = |value: T| -> Finished { Box::new(|py| value.into_py_any(py)) };
        bindings::Job::start(move |watch| work(watch).map(finished)).map(Self).map_err(exception)
    }
}

#[pymethods]
impl Job {
    /// The result in a list, or an empty list if there is none yet.
    fn wait(&self, py: Python, milliseconds: u64) -> PyResult<Vec<Py<PyAny>>> {
        let outcome = py.detach(|| self.0.wait(Duration::from_millis(milliseconds)));
        outcome.into_iter().map(|outcome| outcome.map_err(exception)?(py)).collect()
    }

    /// Tells whether the work has ended by then, however it did.
    fn interrupt(&self, py: Python, milliseconds: u64) -> bool {
        py.detach(|| self.0.interrupt(Duration::from_millis(milliseconds)))
    }

    fn tasks(&self) -> Vec<Task> {
        let as_tuple =
            |TaskView { number, label, unit, done, total, status }| (number, label, unit, done, total, status);
        self.0.tasks().into_iter().map(as_tuple).collect()
    }
}
