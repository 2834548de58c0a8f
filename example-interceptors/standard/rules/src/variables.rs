//! The variables of an expression, pulled from the host when they are first read.

use std::collections::BTreeMap;

use hookcell_guest::Context;

use crate::command::commands;
use crate::error::{Error, Result};
use crate::json::Node;
use crate::value::Value;

#[derive(Clone, Copy)]
pub enum Variable {
    Point,
    Tool,
    Target,
    Context,
    Labels,
    Commands,
}

impl Variable {
    pub const ALL: [(&str, Self); 6] = [
        ("point", Self::Point),
        ("tool", Self::Tool),
        ("target", Self::Target),
        ("context", Self::Context),
        ("labels", Self::Labels),
        ("commands", Self::Commands),
    ];

    /// Where it is in the context, if it is read from there as it stands.
    pub fn pointer(self) -> Option<&'static str> {
        match self {
            Self::Target => Some("/target"),
            Self::Context => Some(""),
            Self::Point | Self::Tool | Self::Labels | Self::Commands => None,
        }
    }
}

/// The pointer to an object's member. There is none for a key that could be read as a number,
/// since the pointer would also find an array's item, or for one that would need escaping.
pub fn member_pointer(object: &str, key: &str) -> Option<String> {
    let plain =
        key.starts_with(|c: char| c.is_alphabetic() || c == '_') && !key.contains(['/', '~']);
    plain.then(|| format!("{object}/{key}"))
}

pub struct Variables<'call> {
    context: &'call Context,
    point: Option<Value>,
    tool: Option<Value>,
    labels: Option<Value>,
    commands: Option<Value>,
    /// By pointer. `None` is an absent value.
    pulled: BTreeMap<String, Option<Value>>,
}

impl<'call> Variables<'call> {
    pub fn new(context: &'call Context) -> Self {
        Self {
            context,
            point: None,
            tool: None,
            labels: None,
            commands: None,
            pulled: BTreeMap::new(),
        }
    }

    pub fn get(&mut self, variable: Variable) -> Result<Value> {
        match variable {
            Variable::Point => Ok(kept(&mut self.point, self.context.point().as_str())),
            Variable::Tool => Ok(kept(
                &mut self.tool,
                self.context.tool().unwrap_or_default(),
            )),
            Variable::Labels => self.labels(),
            Variable::Commands => match &self.commands {
                Some(read) => Ok(read.clone()),
                None => Ok(self.commands.insert(commands(self.context)?).clone()),
            },
            Variable::Target | Variable::Context => {
                let value = variable.pointer().and_then(|pointer| self.at(pointer));
                value.ok_or(Error::Invalid("the context has no target"))
            }
        }
    }

    pub fn at(&mut self, pointer: &str) -> Option<Value> {
        if let Some(value) = self.pulled.get(pointer) {
            return value.clone();
        }
        let value = if self.pulled.keys().any(|above| is_below(pointer, above)) {
            self.find_in_parent(pointer)
        } else {
            self.pull(pointer)
        };
        self.pulled.insert(pointer.to_owned(), value.clone());
        value
    }

    fn find_in_parent(&mut self, pointer: &str) -> Option<Value> {
        let (parent, key) = pointer.rsplit_once('/')?;
        match self.at(parent)? {
            Value::Map(map) => map.get(&Value::string(key)),
            _ => None,
        }
    }

    fn pull(&mut self, pointer: &str) -> Option<Value> {
        // The value holds these again, and they may be large.
        self.pulled.retain(|below, _| !is_below(below, pointer));
        // The host decodes a string, so that it is not held both as written and decoded.
        let text = self.context.text(pointer).map(Value::string);
        text.or_else(|| Some(Node::root(self.context.raw(pointer)?).into()))
    }

    fn labels(&mut self) -> Result<Value> {
        if let Some(labels) = &self.labels {
            return Ok(labels.clone());
        }
        let labels = self.context.labels();
        let labels = labels.map_err(|_| Error::Invalid("the labels are no list of strings"))?;
        let labels = Value::list(labels.into_iter().map(Value::string).collect());
        Ok(self.labels.insert(labels).clone())
    }
}

/// Nearly every rule reads `point` and `tool`, so each is copied once for all of them.
fn kept(slot: &mut Option<Value>, text: &str) -> Value {
    slot.get_or_insert_with(|| Value::string(text)).clone()
}

fn is_below(pointer: &str, above: &str) -> bool {
    let rest = pointer.strip_prefix(above);
    rest.is_some_and(|rest| rest.starts_with('/'))
}
