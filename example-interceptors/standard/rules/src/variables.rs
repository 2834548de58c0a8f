//! The variables of an expression, pulled from the host when they are first read.

use std::collections::HashMap;
use std::sync::OnceLock;

use cel::common::value::{CowVal, Val};
use cel::context::VariableResolver;
use elsa::sync::FrozenMap;
use hookcell_guest::{Context, Result, Value};

pub const NAMES: [&str; 5] = ["point", "tool", "target", "context", "labels"];

pub struct Variables<'call> {
    context: &'call Context,
    pulled: FrozenMap<String, Box<dyn Val>>,
    /// A resolver cannot return an error.
    failure: OnceLock<String>,
}

impl<'call> Variables<'call> {
    pub fn new(context: &'call Context) -> Self {
        Self {
            context,
            pulled: FrozenMap::new(),
            failure: OnceLock::new(),
        }
    }

    /// Fails if a variable could not be read.
    pub fn check(&self) -> Result<()> {
        self.failure
            .get()
            .map_or(Ok(()), |error| Err(error.as_str().into()))
    }

    /// CEL asks for `target.a.b` before `target.a` and `target`, so only that part is copied.
    fn pull(&self, name: &str) -> Result<Option<Box<dyn Val>>> {
        let (root, steps) = name.split_at(name.find('.').unwrap_or(name.len()));
        let read = |base: &str| {
            let steps = steps
                .replace('~', "~0")
                .replace('/', "~1")
                .replace('.', "/");
            let value = self.context.get(&format!("{base}{steps}"));
            value.map(|value| value.map(to_cel))
        };
        let value = match (root, steps) {
            ("point", "") => Some(self.context.point().as_str().into()),
            ("tool", "") => Some(self.context.tool().unwrap_or_default().into()),
            ("labels", "") => Some(self.context.labels()?.into()),
            ("target", _) => read("/target")?,
            ("context", _) => read("")?,
            _ => None,
        };
        Ok(value.map(TryInto::try_into).transpose()?)
    }
}

impl VariableResolver for Variables<'_> {
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        if let Some(value) = self.pulled.get(name) {
            return Some(CowVal::Borrowed(value));
        }
        match self.pull(name) {
            Ok(value) => Some(CowVal::Borrowed(self.pulled.insert(name.into(), value?))),
            Err(error) => {
                self.failure.get_or_init(|| error.to_string());
                None
            }
        }
    }
}

/// Whole numbers become `int`, as the literals that they meet are. serde would make them `uint`,
/// on which `target.count + 1` fails.
fn to_cel(value: Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(value) => cel::Value::Bool(value),
        Value::Number(number) => (number.as_i64().map(cel::Value::Int))
            .or_else(|| number.as_u64().map(cel::Value::UInt))
            .or_else(|| number.as_f64().map(cel::Value::Float))
            .unwrap_or(cel::Value::Null),
        Value::String(text) => text.into(),
        Value::Array(items) => items.into_iter().map(to_cel).collect::<Vec<_>>().into(),
        Value::Object(members) => {
            let members = members.into_iter().map(|(key, value)| (key, to_cel(value)));
            members.collect::<HashMap<_, _>>().into()
        }
    }
}
