//! The operators and functions that evaluate all their operands, by name.

use cel::common::ast::operators;

use crate::command::{Command, word};
use crate::compare::{equal, is_in, order};
use crate::error::{Error, Result};
use crate::time::{Field, Zone};
use crate::value::Value::{self, Bool};
use crate::value::{List, Map};
use crate::{arithmetic, convert};

pub type Unary = fn(&Value) -> Result<Value>;
pub type Binary = fn(&Value, &Value) -> Result<Value>;

/// The functions and macros that a misspelt name may have meant.
pub const NAMES: &str = "size strings is hasOption values env contains startsWith endsWith matches \
    exists exists_one all map filter has bool bytes double duration int string timestamp uint type \
    hasValue value orValue";

/// How a call is written: `size(x)` or `x.size()`. A method's receiver is its first operand.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Function,
    Method,
}

pub fn unary(name: &str, style: Style) -> Option<Unary> {
    use Style::{Function, Method};
    Some(match (name, style) {
        (operators::LOGICAL_NOT, _) => |value| match value {
            Bool(value) => Ok(Bool(!value)),
            _ => Err(Error::Operands("!")),
        },
        (operators::NEGATE, _) => arithmetic::negate,
        ("size", _) => size,
        ("strings", _) => all_strings,
        ("bool", Function) => convert::bool,
        ("bytes", Function) => convert::bytes,
        ("double", Function) => convert::double,
        ("duration", Function) => convert::duration,
        ("int", Function) => convert::int,
        ("string", Function) => convert::string,
        ("timestamp", Function) => convert::timestamp,
        ("uint", Function) => convert::uint,
        ("dyn", Function) => |value| Ok(value.clone()),
        ("type", Function) => |value| Ok(Value::Type(value.type_name())),
        ("optional.of", Function) => |value| Ok(Value::optional(Some(value.clone()))),
        ("optional.ofNonZeroValue", Function) => {
            |value| Ok(Value::optional((!is_zero(value)).then(|| value.clone())))
        }
        ("hasValue", Method) => |value| Ok(Bool(optional("hasValue", value)?.is_some())),
        ("value", Method) => {
            |value| optional("value", value)?.ok_or(Error::Invalid("the optional has no value"))
        }
        _ => return None,
    })
}

pub fn binary(name: &str, style: Style) -> Option<Binary> {
    use Style::Method;
    Some(match (name, style) {
        (operators::EQUALS, _) => |a, b| equal(a, b).map(Bool),
        (operators::NOT_EQUALS, _) => |a, b| Ok(Bool(!equal(a, b)?)),
        (operators::LESS, _) => |a, b| Ok(Bool(order(a, b)?.is_lt())),
        (operators::LESS_EQUALS, _) => |a, b| Ok(Bool(order(a, b)?.is_le())),
        (operators::GREATER, _) => |a, b| Ok(Bool(order(a, b)?.is_gt())),
        (operators::GREATER_EQUALS, _) => |a, b| Ok(Bool(order(a, b)?.is_ge())),
        (operators::IN, _) => |a, b| is_in(a, b).map(Bool),
        (operators::ADD, _) => arithmetic::add,
        (operators::SUBSTRACT, _) => arithmetic::subtract,
        (operators::MULTIPLY, _) => arithmetic::multiply,
        (operators::DIVIDE, _) => arithmetic::divide,
        (operators::MODULO, _) => arithmetic::remainder,
        ("contains", Method) => {
            |a, b| text_test("contains", a, b, |a, b| a.contains(b), word::contains)
        }
        ("startsWith", Method) => |a, b| {
            text_test(
                "startsWith",
                a,
                b,
                |a, b| a.starts_with(b),
                word::starts_with,
            )
        },
        ("endsWith", Method) => {
            |a, b| text_test("endsWith", a, b, |a, b| a.ends_with(b), word::ends_with)
        }
        ("is", Method) => |a, b| of_command("is", a, b, |a, b| a.is(b).map(Bool)),
        ("hasOption", Method) => {
            |a, b| of_command("hasOption", a, b, |a, b| a.has_option(b).map(Bool))
        }
        ("env", Method) => |a, b| of_command("env", a, b, |a, b| Ok(a.env(b))),
        ("values", Method) => |a, b| of_command("values", a, b, |a, b| Ok(a.values(b))),
        _ => return None,
    })
}

/// What the optional `value` holds, for the function `name`.
pub fn optional(name: &'static str, value: &Value) -> Result<Option<Value>> {
    match value {
        Value::Optional(inner) => Ok(inner.as_deref().cloned()),
        _ => Err(Error::Operands(name)),
    }
}

pub fn time_field(field: Field, value: &Value, zone: Option<&Zone>) -> Result<Value> {
    let number = match (value, zone) {
        (Value::Timestamp(time), Some(zone)) => Some(field.of_time(time.local(zone)?)),
        (Value::Timestamp(time), None) => Some(field.of_time(time.local(&Zone::UTC)?)),
        (Value::Duration(duration), None) => field.of_duration(*duration),
        _ => None,
    };
    number.map(Value::Int).ok_or(Error::Operands(field.name))
}

fn text_test(
    name: &'static str,
    left: &Value,
    right: &Value,
    test: fn(&str, &str) -> bool,
    test_unknown: fn(&str, &str) -> Result<bool>,
) -> Result<Value> {
    match (left, right) {
        (Value::String(left), Value::String(right)) => Ok(Bool(test(left, right))),
        (Value::Unknown(left), Value::String(right)) => test_unknown(left, right).map(Bool),
        _ => Err(Error::Operands(name)),
    }
}

fn of_command(
    name: &'static str,
    command: &Value,
    argument: &Value,
    method: fn(&Command, &str) -> Result<Value>,
) -> Result<Value> {
    match (command, argument) {
        (Value::Command(command), Value::String(argument)) => method(command, argument),
        _ => Err(Error::Operands(name)),
    }
}

/// The strings at any depth of a value, apart from keys.
fn all_strings(value: &Value) -> Result<Value> {
    fn collect(value: &Value, found: &mut Vec<Value>) {
        match value {
            Value::String(_) | Value::Unknown(_) => found.push(value.clone()),
            Value::List(List::Json(node)) | Value::Map(Map::Json(node)) => {
                found.extend(node.strings().map(Value::from));
            }
            Value::List(list) => list.iter().for_each(|item| collect(&item, found)),
            Value::Map(map) => (map.keys().filter_map(|key| map.get(&key)))
                .for_each(|member| collect(&member, found)),
            Value::Optional(Some(inner)) => collect(inner, found),
            Value::Command(command) => (["program", "args"].into_iter())
                .filter_map(|name| command.member(name))
                .for_each(|member| collect(&member, found)),
            _ => {}
        }
    }
    if let Value::List(List::Json(node)) | Value::Map(Map::Json(node)) = value {
        // Found as they are asked for, so that a large target takes no more memory.
        return Ok(Value::List(List::Strings(node.clone())));
    }
    let mut found = Vec::new();
    collect(value, &mut found);
    Ok(Value::list(found))
}

fn size(value: &Value) -> Result<Value> {
    let size = match value {
        Value::String(text) => text.chars().count(),
        Value::Bytes(bytes) => bytes.len(),
        Value::List(list) => list.check_positions(usize::MAX).map(|()| list.len())?,
        Value::Map(map) => map.len(),
        _ => return Err(Error::Operands("size")),
    };
    Ok(Value::Int(size as i64))
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null | Bool(false) => true,
        Value::Duration(duration) => duration.nanos() == 0,
        Value::Timestamp(time) => time.nanos() == 0,
        _ => value.whole_number() == Some(0) || matches!(size(value), Ok(Value::Int(0))),
    }
}
