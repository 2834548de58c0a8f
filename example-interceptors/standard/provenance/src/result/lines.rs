//! Reads a result that was formatted for people: `Key: value` lines, a list or a table.
//!
//! Nothing marks where free text ends in such a result. So lines count as fields only until the
//! first one that starts free text, and all that follows is free text too.

use super::{Node, is_short};
use crate::text::name_words;
use crate::tool::Output;
use crate::value::place;
use crate::vocabulary::{HEADERS, PROSE, Words};

/// Free text that cannot span lines.
const ONE_LINE: Words = Words("subject snippet summary");

pub fn parse(text: &str, output: Output) -> Node {
    if let Some(table) = table(text) {
        return table;
    }
    let is_message = matches!(output, Output::Message | Output::Messages);
    let mut members = Vec::new();
    let mut after_gap = false;
    let mut first_key = None;
    for whole in text.trim().lines() {
        let line = without_bullet(whole);
        if !line.contains(char::is_alphanumeric) {
            after_gap = first_key.is_some();
            continue;
        }
        let mut fields = fields(line);
        let key = fields[0].0;
        // A count above a list, as in `Found 3 contacts:`.
        if members.is_empty() && line.ends_with(':') && !is_prose_key(key) && is_short(line) {
            members.push(("title".to_owned(), Node::Text(line.to_owned())));
            continue;
        }
        let starts_record = output != Output::Message && first_key == Some(key);
        let is_field = |(key, value): &(&str, &str)| match *key {
            "" => !is_message && is_short(value),
            key => !is_prose_key(key) && (is_short(value) || is_message || is_one_line(key)),
        };
        if (is_message && after_gap && !starts_record) || !fields.iter().all(is_field) {
            let rest = &text[place(text, whole).start..];
            members.push(("text".to_owned(), Node::Text(rest.to_owned())));
            break;
        }
        first_key.get_or_insert(key);
        after_gap = false;
        for (key, value) in fields.drain(..) {
            let is_data = !is_message || HEADERS.has_any(&name_words(key));
            members.push(match is_data {
                true => (key.to_owned(), Node::Text(value.to_owned())),
                false => ("subject".to_owned(), Node::Text(format!("{key}: {value}"))),
            });
        }
    }
    Node::Map(members)
}

fn is_one_line(key: &str) -> bool {
    ONE_LINE.has_any(&name_words(key))
}

fn is_prose_key(key: &str) -> bool {
    name_words(key).last().is_some_and(|it| PROSE.has_form(it)) && !is_one_line(key)
}

fn without_bullet(line: &str) -> &str {
    let line = line.trim();
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let bullets = ["- ", "* ", "• ", ". ", ") "].iter();
    (bullets.filter_map(|it| unnumbered.strip_prefix(it)).next()).unwrap_or(line)
}

/// The keys and values of `Name: Ann, Phone: 123`. A line with no key is one value.
fn fields(line: &str) -> Vec<(&str, &str)> {
    fn field(text: &str) -> Option<(&str, &str)> {
        let (key, value) = (text.split_once(": ").or_else(|| text.split_once(":** ")))
            .or_else(|| Some((text.strip_suffix(':')?, "")))?;
        is_short(key).then(|| (key.trim_matches('*'), value.trim()))
    }
    let (mut fields, mut rest) = (Vec::new(), line);
    // Free text runs to the end of the line, whatever it holds.
    while let Some((first, more)) = rest.split_once(", ")
        && let Some(first) = field(first).filter(|it| !is_prose_key(it.0) && !is_one_line(it.0))
        && field(crate::text::head(more, 128)).is_some_and(|(key, _)| !key.contains(','))
    {
        fields.push(first);
        rest = more;
    }
    fields.push(field(rest).unwrap_or(("", rest)));
    fields
}

/// Rows under a header, all with the same number of cells.
fn table(text: &str) -> Option<Node> {
    let mut lines = text.lines().filter(|it| it.contains(char::is_alphanumeric));
    let header = lines.next()?;
    let separator = ['|', '\t', ',']
        .into_iter()
        .find(|it| header.contains(*it))?;
    let cells = |line: &str| {
        let cells = line.trim().trim_matches('|').split(separator);
        Vec::from_iter(cells.map(|cell| cell.trim().to_owned()))
    };
    let keys = cells(header);
    let is_key = |key: &String| key.len() <= 32 && !key.contains([':', '.', '@']);
    if keys.len() < 2 || !keys.iter().all(is_key) {
        return None;
    }
    let row = |line| {
        let cells = cells(line);
        let is_whole = cells.len() == keys.len();
        let members = keys.iter().cloned().zip(cells.into_iter().map(Node::Text));
        is_whole.then(|| Node::Map(members.collect()))
    };
    let rows: Vec<Node> = lines.map(row).collect::<Option<_>>()?;
    (!rows.is_empty()).then_some(Node::List(rows))
}
