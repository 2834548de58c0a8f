//! The functions that are named after a type.

use crate::error::{Error, Result};
use crate::time::{Duration, Timestamp};
use crate::value::Value;

const NO_NUMBER: Error = Error::Invalid("the string is no number of that type");

pub fn int(value: &Value) -> Result<Value> {
    Ok(Value::Int(match value {
        Value::Int(number) => *number,
        Value::Uint(number) => (*number).try_into().map_err(|_| Error::OutOfRange)?,
        // CEL excludes both ends of the range.
        Value::Double(number) if number.abs() < i64::MAX as f64 => *number as i64,
        Value::Double(_) => return Err(Error::OutOfRange),
        Value::String(text) => text.parse().map_err(|_| NO_NUMBER)?,
        Value::Timestamp(time) => time.seconds(),
        _ => return Err(Error::Operands("int")),
    }))
}

pub fn uint(value: &Value) -> Result<Value> {
    Ok(Value::Uint(match value {
        Value::Uint(number) => *number,
        Value::Int(number) => (*number).try_into().map_err(|_| Error::OutOfRange)?,
        Value::Double(number) if (0.0..u64::MAX as f64).contains(number) => *number as u64,
        Value::Double(_) => return Err(Error::OutOfRange),
        Value::String(text) => text.parse().map_err(|_| NO_NUMBER)?,
        _ => return Err(Error::Operands("uint")),
    }))
}

pub fn double(value: &Value) -> Result<Value> {
    Ok(Value::Double(match value {
        Value::Double(number) => *number,
        Value::Int(number) => *number as f64,
        Value::Uint(number) => *number as f64,
        Value::String(text) => {
            let number: f64 = text.parse().map_err(|_| NO_NUMBER)?;
            // Rust reads `1e999` as infinity.
            if number.is_infinite() && text.bytes().any(|byte| byte.is_ascii_digit()) {
                return Err(Error::OutOfRange);
            }
            number
        }
        _ => return Err(Error::Operands("double")),
    }))
}

pub fn bool(value: &Value) -> Result<Value> {
    match value {
        Value::Bool(_) => Ok(value.clone()),
        Value::String(text) => match &**text {
            "1" | "t" | "T" | "true" | "True" | "TRUE" => Ok(Value::Bool(true)),
            "0" | "f" | "F" | "false" | "False" | "FALSE" => Ok(Value::Bool(false)),
            _ => Err(Error::Invalid("the string is neither true nor false")),
        },
        _ => Err(Error::Operands("bool")),
    }
}

pub fn string(value: &Value) -> Result<Value> {
    Ok(Value::string(match value {
        Value::String(_) => return Ok(value.clone()),
        Value::Bool(value) => value.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Uint(number) => number.to_string(),
        Value::Double(number) => number.to_string(),
        Value::Bytes(bytes) => String::from_utf8(bytes.to_vec())
            .map_err(|_| Error::Invalid("the bytes are not UTF-8"))?,
        Value::Timestamp(time) => time.to_string(),
        Value::Duration(duration) => duration.to_string(),
        _ => return Err(Error::Operands("string")),
    }))
}

pub fn bytes(value: &Value) -> Result<Value> {
    match value {
        Value::Bytes(_) => Ok(value.clone()),
        Value::String(text) => Ok(Value::Bytes(text.as_bytes().into())),
        _ => Err(Error::Operands("bytes")),
    }
}

pub fn timestamp(value: &Value) -> Result<Value> {
    match value {
        Value::Timestamp(_) => Ok(value.clone()),
        Value::String(text) => Timestamp::parse(text).map(Value::Timestamp),
        Value::Int(seconds) => Timestamp::from_seconds(*seconds).map(Value::Timestamp),
        _ => Err(Error::Operands("timestamp")),
    }
}

pub fn duration(value: &Value) -> Result<Value> {
    match value {
        Value::Duration(_) => Ok(value.clone()),
        Value::String(text) => Duration::parse(text).map(Value::Duration),
        _ => Err(Error::Operands("duration")),
    }
}
