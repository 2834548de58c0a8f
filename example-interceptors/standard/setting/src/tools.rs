//! A list of tool names and patterns.

use glob::{MatchOptions, Pattern};
use serde::Deserialize;

use crate::text;

/// Tools, by their names or by globs, in any case.
#[derive(Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Tools {
    written: Vec<String>,
    patterns: Vec<Pattern>,
}

impl TryFrom<Vec<String>> for Tools {
    type Error = String;

    fn try_from(mut written: Vec<String>) -> Result<Self, String> {
        written.sort();
        let mut patterns = Vec::new();
        for entry in &written {
            patterns.extend(parse(entry).map_err(|problem| format!("`{entry}`: {problem}"))?);
        }
        Ok(Self { written, patterns })
    }
}

/// People copy entries from their agent's settings, whose notations differ.
fn parse(entry: &str) -> Result<Vec<Pattern>, &'static str> {
    let mut patterns = Vec::new();
    for name in text::alternatives(&text::cleaned(entry))? {
        if name.is_empty() {
            return Err("a tool's name is empty");
        } else if name.contains(['|', ',']) {
            return Err("give each tool an entry of its own, or write `{a,b}`");
        } else if name.contains(['(', '^', '$', '\\'])
            || name.contains("_.*")
            || name.starts_with(".*")
        {
            return Err(
                "write a tool's name with `*` for any text, and no arguments or regular expression",
            );
        }
        // To Claude Code, `mcp__web` is every tool of that server.
        let is_server = name
            .strip_prefix("mcp__")
            .is_some_and(|it| !it.contains("__"));
        for glob in is_server
            .then(|| format!("{name}__*"))
            .into_iter()
            .chain([name])
        {
            patterns.push(Pattern::new(&glob).map_err(|error| error.msg)?);
        }
    }
    Ok(patterns)
}

impl Tools {
    /// Every tool.
    pub fn all() -> Self {
        Self::try_from(vec!["*".to_owned()]).expect("a valid pattern")
    }

    /// Whether this tool is one of them.
    pub fn hold(&self, tool: &str) -> bool {
        let options = MatchOptions {
            case_sensitive: false,
            ..MatchOptions::new()
        };
        self.patterns
            .iter()
            .any(|it| it.matches_with(tool, options))
    }

    /// The patterns as written, sorted.
    pub fn names(&self) -> Vec<&str> {
        self.written.iter().map(String::as_str).collect()
    }
}
