//! Writes plain Python data as JSON, several times faster than the module `json` does.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use serde::ser::Error;
use serde::{Serialize, Serializer};

/// No context is deeper, and a value that contains itself must end somewhere.
const MAX_DEPTH: usize = 128;

/// The JSON text of `value`. If any part of it is not exactly of a built-in type, the whole is left
/// to `encode`, which gives `None` for a value that has no JSON form.
pub fn json(value: &Bound<'_, PyAny>, encode: &Bound<'_, PyAny>) -> PyResult<Option<String>> {
    let plain = Plain {
        value: value.clone(),
        depth: 0,
    };
    match serde_json::to_string(&plain) {
        Ok(text) => Ok(Some(text)),
        Err(_) => encode.call1((value,))?.extract(),
    }
}

/// Serializing it runs no Python code, so nothing can change it meanwhile.
struct Plain<'py> {
    value: Bound<'py, PyAny>,
    depth: usize,
}

impl Serialize for Plain<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let not_plain = || S::Error::custom("not plain data");
        let (value, depth) = (&self.value, self.depth + 1);
        let child = |value| Plain { value, depth };
        if depth > MAX_DEPTH {
            Err(not_plain())
        } else if let Ok(text) = value.cast_exact::<PyString>() {
            out.serialize_str(text.to_str().map_err(|_| not_plain())?)
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            if !(dict.iter()).all(|(key, _)| key.is_exact_instance_of::<PyString>()) {
                return Err(not_plain());
            }
            out.collect_map(dict.iter().map(|(key, value)| (child(key), child(value))))
        } else if let Ok(list) = value.cast_exact::<PyList>() {
            out.collect_seq(list.iter().map(child))
        } else if let Ok(tuple) = value.cast_exact::<PyTuple>() {
            out.collect_seq(tuple.iter().map(child))
        } else if let Ok(flag) = value.cast_exact::<PyBool>() {
            out.serialize_bool(flag.is_true())
        } else if value.is_exact_instance_of::<PyInt>() {
            out.serialize_i64(value.extract().map_err(|_| not_plain())?)
        } else if let Ok(number) = value.cast_exact::<PyFloat>()
            && number.value().is_finite()
        {
            out.serialize_f64(number.value())
        } else if value.is_none() {
            out.serialize_none()
        } else {
            Err(not_plain())
        }
    }
}
