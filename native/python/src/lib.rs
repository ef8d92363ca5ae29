//! `tessir._native`: the engine for Python. Arrays come and go through NumPy's array interface.

use std::num::NonZeroU16;
use std::path::PathBuf;

use pyo3::exceptions::{PyException, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyDict, PyTuple};
use tessir_native::{self as native, Access, Argument, Array, Backend, Clang, Engine, Form, Mismatch, numpy};

pyo3::create_exception!(tessir, Error, PyException, "A program cannot be compiled or loaded, or a call of it fails.");

fn raise(error: native::Error) -> PyErr {
    let message = error.to_string();
    match error {
        native::Error::ArgumentCount { .. } | native::Error::Argument { mismatch: Mismatch::ElementType, .. } => {
            PyTypeError::new_err(message)
        }
        native::Error::Argument { .. } => PyValueError::new_err(message),
        _ => Error::new_err(message),
    }
}

#[pyclass(frozen)]
struct Program(native::Program);

#[pymethods]
impl Program {
    fn function_names(&self) -> Vec<&str> {
        self.0.function_names().collect()
    }

    fn function(&self, name: &str) -> PyResult<Function> {
        self.0.function(name).map(Function).map_err(raise)
    }
}

#[pyclass(frozen)]
struct Function(native::Function);

#[pymethods]
impl Function {
    fn signature(&self) -> String {
        self.0.signature().to_string()
    }

    /// For each argument, NumPy's code of its type if it is a scalar.
    fn scalar_arguments(&self) -> Vec<Option<String>> {
        let arguments = self.0.signature().arguments().iter();
        arguments.map(|it| if it.form() == Form::Scalar { numpy::type_code(it.element()) } else { None }).collect()
    }

    fn scalar_results(&self) -> Vec<bool> {
        self.0.signature().results().iter().map(|result| result.form() == Form::Scalar).collect()
    }

    fn call(&self, py: Python<'_>, arrays: Vec<Bound<'_, PyAny>>) -> PyResult<Vec<Returned>> {
        let lent = arrays.iter().enumerate().map(|(position, array)| self.borrow(position, array));
        let arguments = lent.collect::<PyResult<Vec<_>>>()?;
        let results = py.detach(|| self.0.call(arguments)).map_err(raise)?;
        results.into_iter().map(Returned::new).collect()
    }
}

impl Function {
    /// `array` must be an aligned NumPy array whose strides are whole elements.
    fn borrow<'a>(&self, position: usize, array: &'a Bound<'_, PyAny>) -> PyResult<Argument<'a>> {
        let interface = array.getattr("__array_interface__")?;
        let code: String = interface.get_item("typestr")?.extract()?;
        let Some(element) = numpy::element_type(&code) else {
            let name = self.0.name();
            let dtype = array.getattr("dtype")?;
            return Err(PyTypeError::new_err(format!(
                "argument #{position} of '{name}' cannot have the dtype {dtype}"
            )));
        };
        let (first, is_read_only): (usize, bool) = interface.get_item("data")?.extract()?;
        let shape: Vec<usize> = array.getattr("shape")?.extract()?;
        let byte_strides: Vec<isize> = array.getattr("strides")?.extract()?;
        let strides: Vec<isize> = byte_strides.iter().map(|bytes| bytes / element.size() as isize).collect();
        let access = if is_read_only { Access::Shared } else { Access::Mutable };
        // SAFETY: NumPy vouches for the elements while the array lives. As with its own functions that release the
        // GIL, the user must not change them from another thread meanwhile.
        Ok(unsafe { Argument::from_raw_parts(element, first as *mut u8, &shape, &strides, access) })
    }
}

/// The memory of a result. The NumPy array that is made from it keeps it alive.
#[pyclass]
struct Returned {
    array: Array,
    code: String,
}

impl Returned {
    fn new(array: Array) -> PyResult<Self> {
        let element = array.element();
        let code =
            numpy::type_code(element).ok_or_else(|| Error::new_err(format!("NumPy has no type for '{element}'")))?;
        Ok(Self { array, code })
    }
}

#[pymethods]
impl Returned {
    #[getter]
    fn __array_interface__<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let size = self.array.element().size();
        let first = self.array.bytes_mut().as_mut_ptr() as usize + self.array.offset() * size;
        let strides = self.array.strides().iter().map(|stride| stride * size as isize);
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("typestr", &self.code)?;
        interface.set_item("data", (first, false))?;
        interface.set_item("shape", PyTuple::new(py, self.array.shape())?)?;
        interface.set_item("strides", PyTuple::new(py, strides)?)?;
        Ok(interface)
    }
}

#[pyfunction]
fn compile(
    py: Python<'_>,
    source: PyBackedBytes,
    threads: i64,
    fast_math: bool,
    backend: Option<&str>,
) -> PyResult<Program> {
    let threads = u16::try_from(threads).ok().and_then(NonZeroU16::new);
    let threads = threads.ok_or_else(|| PyValueError::new_err("threads must be from 1 to 65535"))?;
    let backend = match backend {
        None => Backend::fastest(),
        Some("clang") => Clang::find().map(Backend::Clang),
        Some("cranelift") => Ok(Backend::Cranelift),
        Some(other) => return Err(PyValueError::new_err(format!("backend is '{other}', not 'clang' or 'cranelift'"))),
    };
    let engine = Engine::new().with_backend(backend.map_err(raise)?).with_threads(threads).with_fast_math(fast_math);
    // SAFETY: the user trusts the program, as any extension module.
    py.detach(|| unsafe { engine.compile_bytes("<string>", source) }).map(Program).map_err(raise)
}

#[pyfunction]
fn load(py: Python<'_>, path: PathBuf) -> PyResult<Program> {
    // SAFETY: the user trusts the library, as any extension module.
    py.detach(|| unsafe { Engine::new().load(path) }).map(Program).map_err(raise)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Error, Function, Program, Returned, compile, load};
}
