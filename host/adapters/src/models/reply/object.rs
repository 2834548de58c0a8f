//! Writes JSON in which all that is not changed keeps its text, such as a number's digits.

use std::fmt::{self, Display};

use hookcell::JsonRef;

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("every text has a JSON form")
}

/// A list of JSON texts.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let items = Vec::from_iter(items.into_iter().map(|item| item.to_string()));
    format!("[{}]", items.join(","))
}

/// An object's keys, each with its value as JSON text.
#[derive(Clone, Default)]
#[must_use]
pub struct Object(Vec<(String, String)>);

impl Object {
    /// The members of `object`.
    pub fn of(object: JsonRef<'_>) -> Self {
        let members = object.members();
        Self(
            members
                .map(|(key, value)| (key.to_owned(), value.to_string()))
                .collect(),
        )
    }

    /// An object that has only a `type`.
    pub fn typed(kind: &str) -> Self {
        Self::default().string("type", kind)
    }

    /// Sets a member to JSON text.
    pub fn set(mut self, key: &str, json: impl Display) -> Self {
        match self.0.iter_mut().find(|(known, _)| known == key) {
            Some((_, value)) => *value = json.to_string(),
            None => self.0.push((key.to_owned(), json.to_string())),
        }
        self
    }

    /// Sets a member to a string.
    pub fn string(self, key: &str, text: &str) -> Self {
        self.set(key, quote(text))
    }

    /// Leaves a member out.
    pub fn without(mut self, key: &str) -> Self {
        self.0.retain(|(known, _)| known != key);
        self
    }
}

impl Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("{")?;
        for (position, (key, value)) in self.0.iter().enumerate() {
            let comma = if position == 0 { "" } else { "," };
            write!(f, "{comma}{}:{value}", quote(key))?;
        }
        f.write_str("}")
    }
}
