//! An entry of the `deny` or `escalate` setting: a command, or a table that gives it a message.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use shell::Invocation;

use crate::hazard::{Hazard, Reason};
use crate::pattern::Pattern;

pub struct Listed(Table);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    command: Pattern,
    /// What the agent should do instead.
    message: Option<String>,
}

impl Listed {
    /// The hazard if the entry matches the command.
    pub fn judge(&self, invocation: &Invocation, harm: &'static str) -> Option<Hazard> {
        let Table { command, message } = &self.0;
        command.occurs_in(invocation).then(|| {
            let instead = match message.as_deref().map(str::trim) {
                None | Some("") => "Find another way, or ask the user.".into(),
                Some(message) => message.to_owned(),
            };
            let matched = format!("`{}`", command.written);
            Hazard::new(Reason::CommandListed, matched, harm, instead)
        })
    }
}

// An untagged enum would hide why a command is refused.
impl<'de> Deserialize<'de> for Listed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextOrTable).map(Self)
    }
}

struct TextOrTable;

impl<'de> Visitor<'de> for TextOrTable {
    type Value = Table;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a command, or a table with `command` and `message`")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Table, E> {
        let command = Pattern::try_from(text.to_owned()).map_err(E::custom)?;
        Ok(Table {
            command,
            message: None,
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Table, A::Error> {
        Table::deserialize(MapAccessDeserializer::new(map))
    }
}
