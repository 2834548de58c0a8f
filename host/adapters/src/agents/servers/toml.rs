//! Finds the servers in TOML, whether they are tables, inline tables or dotted keys.

use hookcell::BoxError;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::entry::{Args, Entry, Launch};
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
            // On a line of its own, with the indentation and dotted keys that `command` has.
            let lead = text[..command_key.span().start].rsplit('\n').next()?;
            let lead = lead.trim_start_matches('\u{feff}');
            let rest = text[command.span.end..].split(['\r', '\n']).next()?;
            let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
            Args::Absent {
                at: command.span.end + rest.len(),
                key: format!("{line_break}{lead}args = "),
            }
        }
    };
    Some(Launch { command, args })
}
