//! Equality, order and membership.

use std::cmp::Ordering;
use std::rc::Rc;

use crate::command::word;
use crate::error::{Error, Result};
use crate::value::Value;

/// Values of different types are unequal, except for numbers. Only an unknown word makes it fail.
pub fn equal(left: &Value, right: &Value) -> Result<bool> {
    Ok(match (left, right) {
        (Value::Null, Value::Null) => true,
        (Value::String(a), Value::String(b)) => **a == **b,
        (Value::Type(a), Value::Type(b)) => a == b,
        (Value::Optional(Some(a)), Value::Optional(Some(b))) => equal(a, b)?,
        (Value::Optional(None), Value::Optional(None)) => true,
        (Value::List(a), Value::List(b)) => {
            a.check_positions(usize::MAX)?;
            b.check_positions(usize::MAX)?;
            let pairs = || a.iter().zip(b.iter());
            a.len() == b.len() && decide(false, pairs().map(|(a, b)| equal(&a, &b)))?
        }
        (Value::Map(a), Value::Map(b)) => {
            let same = |key| match a.get(&key).zip(b.get(&key)) {
                Some((a, b)) => equal(&a, &b),
                None => Ok(false),
            };
            a.len() == b.len() && decide(false, a.keys().map(same))?
        }
        (Value::Command(a), Value::Command(b)) => Rc::ptr_eq(a, b),
        (Value::Unknown(word), other) | (other, Value::Unknown(word)) => word::equals(word, other)?,
        _ => order(left, right).is_ok_and(Ordering::is_eq),
    })
}

pub fn order(left: &Value, right: &Value) -> Result<Ordering> {
    use Value::{Double, Int, Uint};
    let doubles = |a: f64, b: f64| a.partial_cmp(&b).ok_or(Error::Invalid("NaN has no order"));
    match (left, right) {
        (Int(_) | Uint(_), Int(_) | Uint(_)) => Ok(left.whole_number().cmp(&right.whole_number())),
        (Double(a), Double(b)) => doubles(*a, *b),
        // CEL rounds the integer, so the largest int equals the double 2⁶³.
        (Int(a), Double(b)) => doubles(*a as f64, *b),
        (Uint(a), Double(b)) => doubles(*a as f64, *b),
        (Double(_), Int(_) | Uint(_)) => order(right, left).map(Ordering::reverse),
        (Value::Bool(a), Value::Bool(b)) => Ok(a.cmp(b)),
        (Value::String(a), Value::String(b)) => Ok(str::cmp(a, b)),
        (Value::Bytes(a), Value::Bytes(b)) => Ok(a.cmp(b)),
        (Value::Timestamp(a), Value::Timestamp(b)) => Ok(a.cmp(b)),
        (Value::Duration(a), Value::Duration(b)) => Ok(a.cmp(b)),
        _ => Err(Error::Operands("<, <=, > or >=")),
    }
}

pub fn is_in(value: &Value, container: &Value) -> Result<bool> {
    match container {
        Value::List(list) => decide(true, list.iter().map(|item| equal(value, &item))),
        Value::Map(map) if matches!(value, Value::Unknown(_)) => {
            decide(true, map.keys().map(|key| equal(value, &key)))
        }
        Value::Map(map) => Ok(map.get(value).is_some()),
        _ => Err(Error::Operands("in")),
    }
}

/// `||` if `decisive` is true, else `&&`. A decisive operand wins over an error in any other.
pub fn decide(decisive: bool, operands: impl Iterator<Item = Result<bool>>) -> Result<bool> {
    let mut first_error = None;
    for operand in operands {
        match operand {
            Ok(holds) if holds == decisive => return Ok(decisive),
            Ok(_) => {}
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    first_error.map_or(Ok(!decisive), Err)
}
