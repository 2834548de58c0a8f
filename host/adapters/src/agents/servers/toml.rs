//! Finds the servers in TOML, whether they are tables, inline tables or dotted keys.

use hookcell::BoxError;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::entry::{Args, Entry, Launch};
use super::table::{self, Layout, Member, Table};
use crate::agents::shell_line::Word;
use crate::agents::toml_text;

type Value<'a> = Spanned<DeValue<'a>>;

pub fn entries(text: &str) -> Result<Vec<Entry>, BoxError> {
    let top = toml_text::parse(text)?;
    let servers = get(&top, "mcp_servers").and_then(DeValue::as_table);
    let entry = |(name, server): (&Spanned<DeString>, &Value)| {
        let table = server.get_ref().as_table()?;
        let is_inline = text[server.span()].starts_with('{');
        Some(Entry {
            name: name.get_ref().to_string(),
            project: None,
            enabled: get(table, "enabled").and_then(DeValue::as_bool) != Some(false),
            launch: launch(text, table, is_inline),
            table: members(text, table, is_inline),
        })
    };
    Ok(servers.into_iter().flatten().filter_map(entry).collect())
}

fn member<'a, 'b>(
    table: &'a DeTable<'b>,
    name: &str,
) -> Option<(&'a Spanned<DeString<'b>>, &'a Value<'b>)> {
    table.iter().find(|(key, _)| key.get_ref() == name)
}

fn get<'a, 'b>(table: &'a DeTable<'b>, name: &str) -> Option<&'a DeValue<'b>> {
    member(table, name).map(|(_, value)| value.get_ref())
}

fn word(value: &Value) -> Option<Word> {
    Some(Word {
        text: value.get_ref().as_str()?.to_owned(),
        span: value.span(),
    })
}

fn members(text: &str, parsed: &DeTable, is_inline: bool) -> Table {
    let member = |(key, value): (&Spanned<DeString>, &Value)| {
        let after_key = text[key.span().end..].trim_start();
        let (end, value) = match (value.get_ref().as_table(), after_key.chars().next()) {
            (None, _) => (
                value.span().end,
                word(value).map_or(table::Value::Other, table::Value::Text),
            ),
            (Some(inner), Some('=')) => (
                value.span().end,
                table::Value::Table(members(text, inner, true)),
            ),
            (Some(inner), Some(']')) => (
                text.len() - after_key.len() + 1,
                table::Value::Table(members(text, inner, false)),
            ),
            // A table of dotted keys has its name in many places.
            (Some(_), _) => (key.span().end, table::Value::Other),
        };
        Member {
            key: Word {
                text: key.get_ref().to_string(),
                span: key.span(),
            },
            span: key.span().start..end,
            value,
        }
    };
    let layout = if is_inline {
        Layout::Inline
    } else {
        Layout::Lines
    };
    Table::new(layout, parsed.iter().map(member).collect())
}

fn launch(text: &str, server: &DeTable, is_inline: bool) -> Option<Launch> {
    // These start the command on another machine, where this program is not.
    for key in ["environment_id", "experimental_environment"] {
        if get(server, key).is_some_and(|place| place.as_str() != Some("local")) {
            return None;
        }
    }
    let (command_key, command) = member(server, "command")?;
    let command = word(command)?;
    let args = match member(server, "args") {
        Some((key, args)) => {
            let list = args.span();
            let start = if is_inline {
                let ends = server.iter().map(|(_, value)| value.span().end);
                ends.filter(|end| *end < list.start).max()
            } else {
                let line_break = text[..key.span().start].rfind('\n');
                line_break.map(|at| text[..at].trim_end_matches('\r').len())
            };
            let values = args.get_ref().as_array()?.iter();
            Args::Present {
                words: values.map(word).collect::<Option<_>>()?,
                member: start.map(|start| start..list.end),
                list,
            }
        }
        None if is_inline => Args::Absent {
            at: command.span.end,
            key: ", args = ".to_owned(),
        },
        None => {
            let (at, lead) = table::line_after(text, command_key.span().start..command.span.end);
            Args::Absent {
                at,
                key: format!("{lead}args = "),
            }
        }
    };
    Some(Launch { command, args })
}
