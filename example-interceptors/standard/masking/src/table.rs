//! The cells of a row: in CSV, TSV and Markdown, and in what SQL clients and commands print.

use std::ops::Range;

use memchr::{memchr, memchr_iter};

use crate::scan::{before, byte, line_end, run};

/// The rest of a row counts as one cell, which bounds the memory.
const MAX_CELLS: usize = 4096;

/// What sets cells apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Separator {
    /// One character, such as `,` or `│`.
    Text(&'static [u8]),
    /// Two spaces or more.
    Gap,
}

/// Where two are as frequent, the later one wins: `cat -n` puts a tab before a line of any table.
const SEPARATORS: [&str; 7] = ["\t", ";", ",", "┃", "┆", "│", "|"];

impl Separator {
    /// That of the table whose headings are this line.
    pub fn of(line: &[u8]) -> Self {
        let count = |it: &[u8]| {
            memchr_iter(it[0], line)
                .filter(|&at| line[at..].starts_with(it))
                .count()
        };
        let counted = SEPARATORS.map(|it| (count(it.as_bytes()), it.as_bytes()));
        match counted.into_iter().max_by_key(|&(count, _)| count) {
            Some((1.., text)) => Self::Text(text),
            _ => Self::Gap,
        }
    }
}

/// Adds the cells of a line. Returns where the row ends, which is later if a quoted cell goes on.
pub fn split(
    text: &[u8],
    line: Range<usize>,
    separator: Separator,
    cells: &mut Vec<Range<usize>>,
) -> usize {
    let Range { mut start, mut end } = line;
    let Separator::Text(separator) = separator else {
        while start < end && cells.len() < MAX_CELLS {
            start = run(text, start, |b| b == b' ');
            let length = text[start..end].windows(2).position(|pair| pair == b"  ");
            let cell = start..length.map_or(end, |length| start + length);
            start = cell.end;
            if !text[cell.clone()].trim_ascii().is_empty() {
                cells.push(cell);
            }
        }
        return end;
    };
    let has_quotes = matches!(separator, b"," | b";" | b"\t");
    loop {
        let mut at = run(text, start, |b| b == b' ');
        if has_quotes && let Some(close) = closing_quote(text, at, separator[0]) {
            at = close;
            if close > end {
                end = line_end(text, close);
            }
        }
        // In Markdown, `\|` is a cell's text.
        let ends_cell = |&at: &usize| {
            text[at] == separator[0]
                && text[at..].starts_with(separator)
                && (separator != b"|" || before(text, at) != b'\\')
        };
        let Some(next) = (at..end)
            .find(ends_cell)
            .filter(|_| cells.len() < MAX_CELLS)
        else {
            cells.push(start..end);
            return end;
        };
        cells.push(start..next);
        start = next + separator.len();
    }
}

/// Where the quoted cell that starts at `open` ends, if there is one.
fn closing_quote(text: &[u8], open: usize, separator: u8) -> Option<usize> {
    if byte(text, open) != b'"' {
        return None;
    }
    let mut at = open + 1;
    loop {
        at += memchr(b'"', &text[at..])? + 1;
        match byte(text, at) {
            b'"' => at += 1,
            next => {
                return (next == separator || matches!(next, 0 | b'\n' | b'\r' | b' '))
                    .then_some(at);
            }
        }
    }
}
