//! The members of a JSON object or a TOML table, and edits to them that leave every other byte.

use std::ops::Range;

use super::entry::Splice;
use crate::agents::shell_line::Word;

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// `{"a": 1, "b": 2}`
    Json,
    /// `{ a = 1, b = 2 }`
    Inline,
    /// One member on each line, under a header or with dotted keys.
    Lines,
}

pub struct Table {
    pub layout: Layout,
    /// In the file's order.
    pub members: Vec<Member>,
}

pub struct Member {
    pub key: Word,
    /// From the key to the end of its value, or of its header's brackets.
    pub span: Range<usize>,
    pub value: Value,
}

pub enum Value {
    Text(Word),
    Table(Table),
    Other,
}

impl Member {
    pub fn text(&self) -> Option<&Word> {
        match &self.value {
            Value::Text(word) => Some(word),
            _ => None,
        }
    }

    pub fn table(&self) -> Option<&Table> {
        match &self.value {
            Value::Table(table) => Some(table),
            _ => None,
        }
    }

    /// Gives the key another name, within any quotes that it has.
    pub fn rename(&self, text: &str, name: &str) -> Splice {
        let spelled = &text[self.key.span.clone()];
        let quote = spelled.get(..1).filter(|it| ["\"", "'"].contains(it));
        let quote = quote.unwrap_or_default();
        (self.key.span.clone(), format!("{quote}{name}{quote}"))
    }
}

impl Layout {
    /// A member's text. The key must need no quotes in TOML.
    pub fn member(self, key: &str, value: &str) -> String {
        match self {
            Self::Json => format!("\"{key}\": {value}"),
            Self::Inline | Self::Lines => format!("{key} = {value}"),
        }
    }
}

impl Table {
    pub fn new(layout: Layout, mut members: Vec<Member>) -> Self {
        members.sort_by_key(|member| member.span.start);
        Self { layout, members }
    }

    pub fn get(&self, key: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.key.text == key)
    }

    /// Puts a member after `anchor`. [`Self::remove`] undoes this to the byte.
    pub fn insert(&self, text: &str, anchor: &Member, member: &str) -> Splice {
        let (at, before) = match self.layout {
            Layout::Json | Layout::Inline => (anchor.span.end, ", ".to_owned()),
            Layout::Lines => line_after(text, anchor.span.clone()),
        };
        (at..at, before + member)
    }

    /// Removes the members that are `unwanted`, with the tables that they hold.
    pub fn remove(&self, text: &str, unwanted: &dyn Fn(&str) -> bool) -> Vec<Splice> {
        let first_kept = self.members.iter().position(|it| !unwanted(&it.key.text));
        let mut splices = Vec::new();
        for (index, member) in self.members.iter().enumerate() {
            if !unwanted(&member.key.text) {
                continue;
            }
            let span = member.span.clone();
            let part = match (self.layout, self.members.get(index + 1)) {
                (Layout::Lines, _) => end_of_line_before(text, span.start)..span.end,
                _ if first_kept.is_some_and(|kept| kept < index) => {
                    self.members[index - 1].span.end..span.end
                }
                (_, Some(next)) => span.start..next.span.start,
                (_, None) => span,
            };
            splices.push((part, String::new()));
            if let Some(inner) = member.table().filter(|it| it.layout == Layout::Lines) {
                splices.extend(inner.remove(text, &|_| true));
            }
        }
        splices
    }
}

/// Where a new line can follow the TOML member at `span`, and how that line starts: with a line
/// break, and the member's indentation and dotted keys.
pub fn line_after(text: &str, span: Range<usize>) -> (usize, String) {
    let lead = text[..span.start].rsplit('\n').next().unwrap_or_default();
    let lead = lead.trim_start_matches('\u{feff}');
    let rest = text[span.end..]
        .split(['\r', '\n'])
        .next()
        .unwrap_or_default();
    let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
    (span.end + rest.len(), format!("{line_break}{lead}"))
}

fn end_of_line_before(text: &str, at: usize) -> usize {
    let line_break = text[..at].rfind('\n');
    line_break.map_or(0, |at| text[..at].trim_end_matches('\r').len())
}
