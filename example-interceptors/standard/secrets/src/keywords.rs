//! One pass for the words that announce a secret. Each is handed to the search that knows its syntax.

use masking::Detection;

use crate::name::{KEYWORDS, Written};
use crate::openings::Openings;
use crate::text::ends_with_any;
use crate::{assignment, call, command, cookie, kubernetes, table};

static OPENINGS: Openings = {
    let mut openings = Openings::new();
    let mut index = 0;
    while index < KEYWORDS.len() {
        openings.add_in_any_case(KEYWORDS[index].0);
        index += 1;
    }
    index = 0;
    while index < command::PROGRAMS.len() {
        openings.add(command::PROGRAMS[index].0);
        index += 1;
    }
    index = 0;
    while index < call::CALLEES.len() {
        openings.add_in_any_case(call::CALLEES[index]);
        index += 1;
    }
    openings.add_in_any_case(command::IDENTIFIED);
    openings.add_in_any_case(cookie::WORD);
    openings
};

/// How far each search has read. None reads a part twice, which keeps the time linear.
#[derive(Default)]
struct Read {
    calls: usize,
    commands: usize,
    cookies: usize,
    tables: usize,
    objects: usize,
}

pub fn find(key: &[u8], text: &[u8], found: &mut Vec<Detection>) {
    if ends_with_any(key, &[cookie::WORD]) {
        cookie::find_in_list(text, 0, found);
    } else if let Some(detection) = assignment::find_member(key, text) {
        return found.push(detection);
    }
    let (mut read, mut from) = (Read::default(), 0);
    while let Some(at) = OPENINGS.next(text, from) {
        from = at + 1;
        if let Some(name) = Written::at(text, at) {
            // The kind in a mask is no name.
            if text[..name.start].ends_with(b"[REDACTED:") {
                continue;
            }
            if at >= read.tables && table::may_be_heading(&name) {
                read.tables = table::find(text, at, found);
            }
            if at >= read.objects && kubernetes::is_kind(&name) {
                read.objects = kubernetes::find(
                    text,
                    at,
                    read.objects + usize::from(read.objects > 0),
                    found,
                );
            }
            from = assignment::find(&name, found);
            continue;
        }
        if at >= read.calls {
            read.calls = call::find(text, at, found);
        }
        if at >= read.commands {
            read.commands = command::find(text, at, found);
        }
        if at >= read.cookies {
            read.cookies = cookie::find(text, at, found);
        }
    }
}
