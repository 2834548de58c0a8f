//! Values under a secret-looking heading: CSV, and the tables of Markdown, databases and commands.

use std::ops::Range;

use masking::Detection;
use masking::scan::{before, byte, run};
use masking::table::{Separator, split};

use crate::assignment;
use crate::name::{Name, Written};
use crate::text::{is_blank, is_name, is_quote, line_end, line_start};
use crate::value::{Syntax, judge};

const MAX_HEADING: usize = 40;

/// Whether the name ends as a cell does. This is cheap, and spares most names the look at their line.
pub fn may_be_heading(name: &Written) -> bool {
    let next = |offset| byte(name.text, name.end + offset);
    let ends_cell = |b| b",;|\t\r\n".contains(&b);
    ends_cell(next(0))
        || b" \"".contains(&next(0)) && (ends_cell(next(1)) || next(1) == b' ' || next(1) == 0xe2)
}

/// Reads the table whose headings are on the line at `at`, if they are. Returns where it ends.
#[inline(never)]
pub fn find(text: &[u8], at: usize, found: &mut Vec<Detection>) -> usize {
    let line = line_start(text, at)..line_end(text, at);
    let mut end = line.end;
    let Some((separator, columns)) = headings(text, line) else {
        return end;
    };
    let mut row = Vec::new();
    while end < text.len() {
        let line = end + 1..line_end(text, end + 1);
        let written = &text[line.clone()];
        let is_rule = written.len() > 2
            && !written.iter().any(u8::is_ascii_alphabetic)
            && (written.contains(&b'-') || !written.is_ascii());
        // A value may start with a quote that it never closes, so the line is first read by itself.
        let mut row_end = read_row(&text[..line.end], line.clone(), separator, &mut row);
        if row.len() != columns.len() || row.last().is_some_and(|it| byte(text, it.start) == b'"') {
            row_end = read_row(text, line, separator, &mut row);
        }
        if row.len() != columns.len() && !is_rule {
            break;
        }
        for (cell, name) in row.iter().zip(&columns).filter(|_| !is_rule) {
            // Names in a list of arguments stand like this too, but with a space after the comma.
            let is_data = separator == Separator::Text(b"|") || !is_blank(before(text, cell.start));
            let syntax = if is_data {
                Syntax::Bare
            } else {
                Syntax::NearWord
            };
            if let Some(secret) = name.and_then(|name| judge(name, syntax, &text[cell.clone()])) {
                found.push(secret.at(cell.clone(), assignment::KIND));
            }
        }
        end = row_end;
    }
    end
}

/// What each column holds, if the line is headings and one of them names a secret.
fn headings(text: &[u8], line: Range<usize>) -> Option<(Separator, Vec<Option<Name>>)> {
    let written = &text[line.clone()];
    let is_plain = |&b: &u8| is_name(b) || !b.is_ascii() || b" \t\r,;|\".#".contains(&b);
    if line.end == text.len() || !written.iter().all(is_plain) {
        return None;
    }
    let (separator, mut cells) = (Separator::of(written), Vec::new());
    read_row(&text[..line.end], line, separator, &mut cells);
    // A comma at the end makes it a line of a list, and not of a table.
    let is_list = matches!(written.trim_ascii_end().last(), Some(b',' | b';'));
    if cells.iter().filter(|cell| !cell.is_empty()).count() < 2
        || is_list
        || cells.iter().any(|cell| cell.len() > MAX_HEADING)
    {
        return None;
    }
    let names = cells
        .into_iter()
        .map(|cell| Written::whole(&text[cell])?.meaning());
    let columns = Vec::from_iter(names);
    columns
        .iter()
        .any(Option::is_some)
        .then_some((separator, columns))
}

/// The cells of a row, without their padding and quotes. Returns where it ends.
fn read_row(
    text: &[u8],
    line: Range<usize>,
    separator: Separator,
    cells: &mut Vec<Range<usize>>,
) -> usize {
    cells.clear();
    let row_end = split(text, line, separator, cells);
    for cell in cells {
        let start = run(&text[..cell.end], cell.start, |b| b == b' ');
        let end = start + text[start..cell.end].trim_ascii_end().len();
        let is_quoted = end - start >= 2 && is_quote(text[start]) && text[start] == text[end - 1];
        *cell = start + usize::from(is_quoted)..end - usize::from(is_quoted);
    }
    row_end
}
