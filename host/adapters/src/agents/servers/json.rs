//! Finds the servers in JSON. Other values are passed over unread, since the agent keeps all its
//! state in the same file.

use std::collections::BTreeMap;
use std::ops::Range;

use hookcell::BoxError;
use serde_json::value::RawValue;

use super::entry::{Args, Entry, Launch};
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

fn launch(text: &str, server: &Members) -> Option<Launch> {
    let word = |value: &RawValue| {
        Some(Word {
            text: serde_json::from_str(value.get()).ok()?,
            span: span(text, value),
        })
    };
    if let Some(kind) = server.get("type")
        && word(kind)?.text != "stdio"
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
