//! Finds the servers in JSON. Other values are passed over unread, since the agent keeps all its
//! state in the same file.

use std::collections::BTreeMap;
use std::ops::Range;

use hookcell::BoxError;
use serde_json::value::RawValue;

use super::entry::{Args, Entry, Launch};
use super::table::{Layout, Member, Table, Value};
use crate::agents::shell_line::Word;

/// Of two equal keys the last counts, as it does for the agent.
type Members<'a> = BTreeMap<String, &'a RawValue>;

pub fn entries(text: &str) -> Result<Vec<Entry>, BoxError> {
    let body = text.trim_start_matches('\u{feff}');
    if body.trim().is_empty() {
        return Ok(Vec::new());
    }
    let top: Members = serde_json::from_str(body)?;
    let projects = members(top.get("projects")).into_iter();
    let projects = projects.map(|(path, project)| (Some(path), members(Some(&project))));
    let mut found = Vec::new();
    for (project, scope) in [(None, top)].into_iter().chain(projects) {
        for (name, server) in members(scope.get("mcpServers")) {
            found.push(Entry {
                name,
                project: project.clone(),
                enabled: true,
                launch: launch(text, &members(Some(&server))),
                table: table(text, server, 1),
            });
        }
    }
    Ok(found)
}

/// None, if it is no object.
fn members<'a>(value: Option<&&'a RawValue>) -> Members<'a> {
    let parsed = value.and_then(|&value| serde_json::from_str(value.get()).ok());
    parsed.unwrap_or_default()
}

fn word(text: &str, value: &RawValue) -> Option<Word> {
    Some(Word {
        text: serde_json::from_str(value.get()).ok()?,
        span: span(text, value),
    })
}

/// An object, and the objects in it down to `depth`.
fn table(text: &str, object: &RawValue, depth: u8) -> Table {
    let member = |(key, value): (String, &RawValue)| {
        let place = span(text, value);
        // The parser gives no place for a key. One that is written with escapes is not found.
        let before = text[..place.start].trim_end().strip_suffix(':')?.trim_end();
        let start = before.strip_suffix(&format!("\"{key}\""))?.len();
        Some(Member {
            key: Word {
                text: key,
                span: start..before.len(),
            },
            span: start..place.end,
            value: match word(text, value) {
                Some(word) => Value::Text(word),
                None if depth > 0 && value.get().starts_with('{') => {
                    Value::Table(table(text, value, depth - 1))
                }
                None => Value::Other,
            },
        })
    };
    // All or none, so that no edit is made in ignorance of a member.
    let found: Option<_> = members(Some(&object)).into_iter().map(member).collect();
    Table::new(Layout::Json, found.unwrap_or_default())
}

fn launch(text: &str, server: &Members) -> Option<Launch> {
    let word = |value: &RawValue| word(text, value);
    if let Some(kind) = server.get("type")
        && !["stdio", "local"].contains(&&*word(kind)?.text)
    {
        return None;
    }
    let command = word(server.get("command")?)?;
    let args = match server.get("args") {
        None => Args::Absent {
            at: command.span.end,
            key: r#", "args": "#.to_owned(),
        },
        Some(args) => {
            let values: Vec<&RawValue> = serde_json::from_str(args.get()).ok()?;
            let list = span(text, args);
            let ends = server.values().map(|value| span(text, value).end);
            let previous = ends.filter(|end| *end < list.start).max();
            Args::Present {
                words: values.into_iter().map(word).collect::<Option<_>>()?,
                member: previous.map(|end| end..list.end),
                list,
            }
        }
    };
    Some(Launch { command, args })
}

/// A raw value is a slice of the text that it was read from.
fn span(text: &str, value: &RawValue) -> Range<usize> {
    let start = value.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + value.get().len()
}
