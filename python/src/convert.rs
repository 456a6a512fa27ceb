//! The library's values as Python's. Tables and arrays keep their memory.

use arrow_pyarrow::{FromPyArrow, IntoPyArrow};
use playlike::bindings::{Failure, NamedArray, RecordBatch, Values};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

/// The classes are Python's, since some have two bases.
pub fn exception(Failure { kind, message }: Failure) -> PyErr {
    let made = Python::attach(|py| {
        Ok(PyErr::from_value(
            py.import("playlike._errors")?.call_method1("of_kind", (format!("{kind:?}Error"), message))?,
        ))
    });
    made.unwrap_or_else(|error| error)
}

/// One that goes to Python has at least one batch.
pub struct Table(pub Vec<RecordBatch>);

impl FromPyObject<'_, '_> for Table {
    type Error = PyErr;

    fn extract(table: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(arrow_pyarrow::Table::from_pyarrow_bound(&table)?.into_inner().0))
    }
}

impl<'py> IntoPyObject<'py> for Table {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let schema = self.0[0].schema();
        arrow_pyarrow::Table::try_new(self.0, schema)
            .map_err(|error| PyValueError::new_err(error.to_string()))?
            .into_pyarrow(py)
    }
}

pub struct Arrays(pub Vec<NamedArray>);

impl<'py> IntoPyObject<'py> for Arrays {
    type Target = PyDict;
    type Output = Bound<'py, PyDict>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let (arrays, as_array) = (PyDict::new(py), py.import("numpy")?.getattr("asarray")?);
        for NamedArray { name, shape, mut values } in self.0 {
            let (address, kind) = match &mut values {
                Values::F32(values) => (values.as_mut_ptr().expose_provenance(), "=f4"),
                Values::I64(values) => (values.as_mut_ptr().expose_provenance(), "=i8"),
                Values::U64(values) => (values.as_mut_ptr().expose_provenance(), "=u8"),
                Values::Bool(values) => (values.as_mut_ptr().expose_provenance(), "|b1"),
            };
            assert_eq!(shape.iter().product::<usize>(), values.count(), "NumPy reads as far as the shape says");
            let interface = PyDict::new(py);
            interface.set_item("version", 3)?;
            interface.set_item("shape", PyTuple::new(py, shape)?)?;
            interface.set_item("typestr", kind)?;
            interface.set_item("data", (address, false))?;
            arrays.set_item(name, as_array.call1((Memory { interface: interface.unbind(), _values: values },))?)?;
        }
        Ok(arrays)
    }
}

/// The base of a NumPy array, which keeps it alive. The `numpy` crate would do this too, but it changes the
/// features of crates under Burn, and so has all of that built twice.
#[pyclass(frozen, module = "playlike._native")]
struct Memory {
    #[pyo3(get, name = "__array_interface__")]
    interface: Py<PyDict>,
    /// Only NumPy touches them from here on.
    _values: Values,
}
