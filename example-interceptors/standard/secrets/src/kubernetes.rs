//! The `data` of a Kubernetes Secret in YAML, which is secret under any name.

use std::ops::Range;

use masking::Detection;
use masking::scan::{byte, run};

use crate::assignment;
use crate::name::Written;
use crate::text::{ends_with_any, is_base64, is_quote, line_end, line_start};
use crate::value::grade;

/// Nine bytes, in base64. Shorter values are mostly ports and the names of users.
const MIN_LENGTH: usize = 12;

const PUBLIC_ENTRIES: &[&str] = &[".crt", ".pub", "host", "name", "namespace", "user"];

pub fn is_kind(name: &Written) -> bool {
    name.text[..name.end].ends_with(b"kind: Secret")
}

/// Reads the object whose `kind` is on the line at `at`, no further back than `floor`. Returns
/// where it ends.
#[inline(never)]
pub fn find(text: &[u8], at: usize, floor: usize, found: &mut Vec<Detection>) -> usize {
    let mut start = line_start(text, at);
    let depth = indent(text, start);
    let belongs = |line: usize| indent(text, line) >= depth && !text[line..].starts_with(b"---");
    let starts_item = |line: usize| depth >= 2 && byte(text, line + depth - 2) == b'-';
    // `kubectl` sorts the fields, which puts `data` before `kind`.
    while start > floor && !starts_item(start) && belongs(line_start(text, start - 1)) {
        start = line_start(text, start - 1);
    }
    let mut in_data = false;
    loop {
        let end = line_end(text, start);
        let content = start + indent(text, start);
        if content - start == depth {
            in_data = text[content..end].trim_ascii_end() == b"data:";
        } else if in_data && let Some(span) = entry(text, content..end) {
            found.push(grade(&text[span.clone()]).at(span, assignment::KIND));
        }
        start = end + 1;
        if start >= text.len() || start > at && (starts_item(start) || !belongs(start)) {
            return end;
        }
    }
}

/// With the dash of a list's item.
fn indent(text: &[u8], line: usize) -> usize {
    let spaces = run(text, line, |b| b == b' ');
    spaces - line
        + if text[spaces..].starts_with(b"- ") {
            2
        } else {
            0
        }
}

fn entry(text: &[u8], line: Range<usize>) -> Option<Range<usize>> {
    let colon = line.start + memchr::memchr(b':', &text[line.clone()])?;
    let start = run(text, colon + 1, |b| b == b' ' || is_quote(b));
    let end = run(text, run(text, start, is_base64), |b| b == b'=');
    let is_whole = byte(text, end) <= b' ' || is_quote(text[end]);
    let is_encoded = is_whole && end - start >= MIN_LENGTH && (end - start).is_multiple_of(4);
    (is_encoded && !ends_with_any(&text[line.start..colon], PUBLIC_ENTRIES)).then_some(start..end)
}
