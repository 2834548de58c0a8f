//! A name in one field and its value in the next, as in `name: DB_PASSWORD` and `value: …`.

use masking::scan::{before, byte, is_word, run_back, run_up_to};

use super::operator::{Operator, value_start};
use crate::name::Written;
use crate::text::{MAX_GAP, ends_with_any, is, is_any, is_at, is_name, is_quote, skip_blanks};

/// Room for indentation, line numbers and a field or two between the name and the value.
const MAX_DISTANCE: usize = 160;

/// Where the value starts, and whether it is the text of an XML element. The name ends before `at`.
pub fn value_of(name: &Written, mut at: usize) -> Option<(usize, bool)> {
    let text = name.text;
    if byte(text, at) == b'>' || !is_in_name_field(name) {
        return None;
    }
    let bound = text.len().min(at + MAX_DISTANCE);
    while at < bound && text[at] != b'}' {
        let end = run_up_to(text, at, MAX_DISTANCE, is_word);
        if end == at {
            at += 1;
            continue;
        }
        let (word, opener) = (&text[at..end], text[at - 1]);
        let sign = skip_blanks(text, run_up_to(text, end, 4, is_quote));
        let is_value = ends_with_any(word, &["value"]) || is(word, "default");
        if opener == b'<' && byte(text, end) == b'>' && (is_value || is(word, "string")) {
            return Some((end + 1, true));
        }
        let operator = Operator::at(text, sign);
        if is_value && let Some((_, after)) = operator {
            return Some((value_start(text, after), false));
        }
        if ends_with_any(word, &["name", "key"]) && (operator.is_some() || opener == b'<')
            || is_any(word, &["variable", "valuefrom"])
        {
            return None;
        }
        at = end;
    }
    None
}

/// Where the value starts, if it is the first field of the item or element that has the name.
pub fn earlier_value_of(name: &Written) -> Option<usize> {
    let text = name.text;
    if !is_in_name_field(name) {
        return None;
    }
    let opens_item = |&at: &usize| {
        matches!(text[at..], [b'-', b' ', ..] | [b'<' | b'{', ..]) && !is_word(before(text, at))
    };
    let opener = (name.start.saturating_sub(MAX_DISTANCE)..name.start)
        .rev()
        .find(opens_item)?;
    let tag = run_up_to(
        text,
        opener + 1,
        MAX_GAP * usize::from(text[opener] == b'<'),
        is_name,
    );
    let field = run_up_to(text, tag, MAX_GAP, |b| {
        b.is_ascii_whitespace() || is_quote(b)
    });
    let sign =
        is_at(text, field, "value").then(|| run_up_to(text, field + "value".len(), 4, is_quote))?;
    let (_, after) = Operator::at(text, skip_blanks(text, sign))?;
    Some(value_start(text, after))
}

fn is_in_name_field(name: &Written) -> bool {
    let text = name.text;
    // The name may be a path, such as `/prod/db/password`.
    let start = run_back(text, name.start, MAX_GAP, |b| {
        is_name(b) || matches!(b, b'/' | b'.')
    });
    let label = run_back(text, start, 24, |b| {
        is_quote(b) || matches!(b, b' ' | b':' | b'=' | b'>')
    });
    let is_marked = text[label..start].iter().any(|&b| b != b' ');
    is_marked && ends_with_any(&text[..label], &["name", "key", "variable"])
}
