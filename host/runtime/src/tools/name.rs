//! Compares the names of tools and arguments, whatever their case and separators.
//!
//! A `known` name is written in lower case, without separators. Nothing here allocates.

/// How surely a tool's name stands for a known one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    /// After a single `_` or `-`. That may set off a server, as in OpenCode's `box_bash`, or be
    /// part of another tool's name, as in Copilot's `stop_bash`.
    Suffix,
    /// After a server's name, as in `mcp__box__bash`, `mcp_box_bash` or `box.bash`.
    Qualified,
    Whole,
}

fn is_separator(byte: u8) -> bool {
    byte.is_ascii() && !byte.is_ascii_alphanumeric()
}

fn letters(name: &str) -> impl DoubleEndedIterator<Item = u8> {
    name.bytes()
        .filter(|byte| !is_separator(*byte))
        .map(|byte| byte.to_ascii_lowercase())
}

/// A tool's name in the form of a known one. Only some agents put `mcp` before a server's name.
pub fn normalize(tool: &str) -> String {
    String::from_utf8(letters(without_mcp(tool).unwrap_or(tool)).collect())
        .expect("only ASCII was removed or changed")
}

fn without_mcp(tool: &str) -> Option<&str> {
    Some(tool.strip_prefix("mcp_")?.trim_start_matches('_'))
}

pub fn is_any(name: &str, known: &[&str]) -> bool {
    known.iter().any(|known| letters(name).eq(known.bytes()))
}

pub fn starts_with_any(name: &str, known: &[&str]) -> bool {
    (known.iter()).any(|known| letters(name).take(known.len()).eq(known.bytes()))
}

pub fn ends_with_any(name: &str, known: &[&str]) -> bool {
    known.iter().any(|known| before(name, known).is_some())
}

/// The part of `name` that comes before `known`, if `name` ends with it.
pub fn before<'a>(name: &'a str, known: &str) -> Option<&'a str> {
    let mut rest = (name.bytes().enumerate().rev()).filter(|(_, byte)| !is_separator(*byte));
    let mut start = name.len();
    for expected in known.bytes().rev() {
        (start, _) = rest
            .next()
            .filter(|(_, byte)| byte.to_ascii_lowercase() == expected)?;
    }
    name.get(..start)
}

pub fn matches(tool: &str, known: &str) -> Option<Match> {
    let prefix = before(tool, known)?;
    let server = without_mcp(prefix);
    if letters(server.unwrap_or(prefix)).next().is_none() {
        Some(Match::Whole)
    } else if prefix.ends_with("__")
        || prefix.ends_with(['/', '.', ':'])
        // Gemini CLI's form. A server's name of several words cannot be told from the tool's.
        || (server.and_then(|server| server.split_once('_'))).is_some_and(|(_, rest)| rest.is_empty())
    {
        Some(Match::Qualified)
    } else {
        prefix.ends_with(['_', '-', ' ']).then_some(Match::Suffix)
    }
}
