//! CEL's values. A clone shares its contents.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::command::{Command, word};
use crate::error::{Error, Result};
use crate::json::Node;
use crate::text::Text;
use crate::time::{Duration, Timestamp};

pub const TYPE_NAMES: [&str; 13] = [
    "null_type",
    "bool",
    "int",
    "uint",
    "double",
    "string",
    "bytes",
    "list",
    "map",
    "type",
    "optional_type",
    "google.protobuf.Timestamp",
    "google.protobuf.Duration",
];

#[derive(Clone)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(Text),
    Bytes(Rc<[u8]>),
    List(List),
    Map(Map),
    Type(&'static str),
    Optional(Option<Rc<Value>>),
    Timestamp(Timestamp),
    Duration(Duration),
    Command(Rc<Command>),
    /// A [word](crate::command::word) or command that is known only at run time, wholly or in part.
    Unknown(Text),
}

impl Value {
    pub fn string(text: impl Into<String>) -> Self {
        Self::String(text.into().into())
    }

    pub fn list(items: Vec<Self>) -> Self {
        Self::List(List::Built(Rc::new(items)))
    }

    pub fn shell_list(items: Vec<Self>) -> Self {
        Self::List(List::Shell(Rc::new(items)))
    }

    pub fn optional(value: Option<Self>) -> Self {
        Self::Optional(value.map(Rc::new))
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Uint(_) => "uint",
            Self::Double(_) => "double",
            Self::String(_) | Self::Unknown(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::List(_) => "list",
            Self::Map(_) => "map",
            Self::Type(_) => "type",
            Self::Optional(_) => "optional_type",
            Self::Timestamp(_) => "google.protobuf.Timestamp",
            Self::Duration(_) => "google.protobuf.Duration",
            Self::Command(_) => "command",
        }
    }

    /// The error of a function that does not take this value.
    pub fn blame(&self, error: Error) -> Error {
        match self {
            Self::Unknown(_) => Error::Unreadable,
            _ => error,
        }
    }

    /// A whole number of any numeric type, as an index or a key may be.
    pub fn whole_number(&self) -> Option<i128> {
        match *self {
            Self::Int(number) => Some(number.into()),
            Self::Uint(number) => Some(number.into()),
            Self::Double(number) if number.fract() == 0.0 => Some(number as i128),
            _ => None,
        }
    }
}

impl From<Node> for Value {
    fn from(node: Node) -> Self {
        match node.first_byte() {
            b'n' => Self::Null,
            b't' => Self::Bool(true),
            b'f' => Self::Bool(false),
            b'"' => Self::String(node.string()),
            b'[' => Self::List(List::Json(node)),
            b'{' => Self::Map(Map::Json(node)),
            _ => json_number(node.as_written()),
        }
    }
}

/// Whole numbers become `int`, as the literals that they meet are, so that `target.count + 1` works.
fn json_number(written: &str) -> Value {
    match written.parse() {
        Ok(number) if written != "-0" => Value::Int(number),
        _ => match written.parse() {
            Ok(number) => Value::Uint(number),
            Err(_) => Value::Double(written.parse().expect("the host checked the number")),
        },
    }
}

pub type Values<'a> = Box<dyn Iterator<Item = Value> + 'a>;

#[derive(Clone)]
pub enum List {
    Built(Rc<Vec<Value>>),
    /// What the Bash reader gave, in which an unknown item may stand for any number of them.
    Shell(Rc<Vec<Value>>),
    Json(Node),
    /// Every string value in or below the node.
    Strings(Node),
}

impl List {
    pub fn len(&self) -> usize {
        match self {
            Self::Built(items) | Self::Shell(items) => items.len(),
            Self::Json(node) => node.item_count(),
            Self::Strings(node) => node.strings().count(),
        }
    }

    pub fn get(&self, position: usize) -> Option<Value> {
        match self {
            Self::Built(items) | Self::Shell(items) => items.get(position).cloned(),
            Self::Json(node) => node.item(position).map(Value::from),
            Self::Strings(node) => node.strings().nth(position).map(Value::from),
        }
    }

    pub fn iter(&self) -> Values<'_> {
        match self {
            Self::Built(items) | Self::Shell(items) => Box::new(items.iter().cloned()),
            Self::Json(node) => Box::new(node.items().map(Value::from)),
            Self::Strings(node) => Box::new(node.strings().map(Value::from)),
        }
    }

    /// Fails if one of the first `count` items may turn out to be none or several, so that
    /// positions from there on are not known.
    pub fn check_positions(&self, count: usize) -> Result<()> {
        match self {
            Self::Shell(items) if items.iter().take(count).any(word::is_any_number) => {
                Err(Error::Unreadable)
            }
            _ => Ok(()),
        }
    }
}

/// Equal numbers are one key, whatever their types.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Bool(bool),
    Number(i128),
    String(String),
}

impl Key {
    fn new(value: &Value) -> Option<Self> {
        match value {
            Value::Bool(key) => Some(Self::Bool(*key)),
            Value::String(key) => Some(Self::String(key.to_string())),
            other => other.whole_number().map(Self::Number),
        }
    }
}

#[derive(Clone)]
pub enum Map {
    /// Each key as it was given, with its value.
    Built(Rc<BTreeMap<Key, (Value, Value)>>),
    Json(Node),
}

impl Map {
    pub fn new(entries: Vec<(Value, Value)>) -> Result<Self> {
        let mut map = BTreeMap::new();
        for entry in entries {
            let key = Key::new(&entry.0).filter(|_| !matches!(entry.0, Value::Double(_)));
            let key = key.ok_or(Error::Invalid("a key must be a string, int, uint or bool"))?;
            if map.insert(key, entry).is_some() {
                return Err(Error::Invalid("a map repeats a key"));
            }
        }
        Ok(Self::Built(Rc::new(map)))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Built(entries) => entries.len(),
            Self::Json(node) => node.member_count(),
        }
    }

    pub fn get(&self, key: &Value) -> Option<Value> {
        match (self, key) {
            (Self::Built(entries), _) => Some(entries.get(&Key::new(key)?)?.1.clone()),
            (Self::Json(node), Value::String(key)) => node.member(key).map(Value::from),
            (Self::Json(_), _) => None,
        }
    }

    pub fn keys(&self) -> Values<'_> {
        match self {
            Self::Built(entries) => Box::new(entries.values().map(|entry| entry.0.clone())),
            Self::Json(node) => Box::new(node.keys().map(Value::from)),
        }
    }
}
