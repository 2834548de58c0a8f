//! The arithmetic operators. None mixes numeric types, and none wraps around.

use crate::error::{Error, Result};
use crate::time::Duration;
use crate::value::Value::{self, Double, Int, Timestamp, Uint};

pub fn add(left: &Value, right: &Value) -> Result<Value> {
    match (left, right) {
        (Double(a), Double(b)) => Ok(Double(a + b)),
        (Value::String(a), Value::String(b)) => Ok(Value::string([&**a, &**b].concat())),
        (Value::Bytes(a), Value::Bytes(b)) => Ok(Value::Bytes([&**a, &**b].concat().into())),
        (Value::List(a), Value::List(b)) => Ok(Value::list(a.iter().chain(b.iter()).collect())),
        (Value::Duration(a), Value::Duration(b)) => {
            Duration::from_nanos(a.nanos() + b.nanos()).map(Value::Duration)
        }
        (Timestamp(time), Value::Duration(by)) | (Value::Duration(by), Timestamp(time)) => {
            time.add_nanos(by.nanos()).map(Timestamp)
        }
        _ => integers("+", left, right, i128::checked_add),
    }
}

pub fn subtract(left: &Value, right: &Value) -> Result<Value> {
    match (left, right) {
        (Double(a), Double(b)) => Ok(Double(a - b)),
        (Value::Duration(a), Value::Duration(b)) => {
            Duration::from_nanos(a.nanos() - b.nanos()).map(Value::Duration)
        }
        (Timestamp(a), Timestamp(b)) => {
            Duration::from_nanos(a.nanos() - b.nanos()).map(Value::Duration)
        }
        (Timestamp(time), Value::Duration(by)) => time.add_nanos(-by.nanos()).map(Timestamp),
        _ => integers("-", left, right, i128::checked_sub),
    }
}

pub fn multiply(left: &Value, right: &Value) -> Result<Value> {
    match (left, right) {
        (Double(a), Double(b)) => Ok(Double(a * b)),
        _ => integers("*", left, right, i128::checked_mul),
    }
}

pub fn divide(left: &Value, right: &Value) -> Result<Value> {
    match (left, right) {
        (Double(a), Double(b)) => Ok(Double(a / b)),
        (_, Int(0) | Uint(0)) => Err(Error::Invalid("division by zero")),
        _ => integers("/", left, right, i128::checked_div),
    }
}

pub fn remainder(left: &Value, right: &Value) -> Result<Value> {
    match (left, right) {
        (_, Int(0) | Uint(0)) => Err(Error::Invalid("division by zero")),
        (Int(i64::MIN), Int(-1)) => Err(Error::OutOfRange),
        _ => integers("%", left, right, i128::checked_rem),
    }
}

pub fn negate(value: &Value) -> Result<Value> {
    match value {
        Int(number) => number.checked_neg().map(Int).ok_or(Error::OutOfRange),
        Double(number) => Ok(Double(-number)),
        _ => Err(Error::Operands("-")),
    }
}

fn integers(
    name: &'static str,
    left: &Value,
    right: &Value,
    operation: fn(i128, i128) -> Option<i128>,
) -> Result<Value> {
    let result = match (left, right) {
        (&Int(a), &Int(b)) => {
            operation(a.into(), b.into()).and_then(|n| n.try_into().ok().map(Int))
        }
        (&Uint(a), &Uint(b)) => {
            operation(a.into(), b.into()).and_then(|n| n.try_into().ok().map(Uint))
        }
        _ => return Err(Error::Operands(name)),
    };
    result.ok_or(Error::OutOfRange)
}
