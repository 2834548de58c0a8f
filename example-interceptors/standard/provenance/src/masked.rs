//! Follows values through the placeholders of `pii`.
//!
//! Before anything is parsed, a placeholder gives way to a stand-in with the form of an address,
//! or of a host if it hides an IP address. So no other code has to know the form of placeholders.

use std::borrow::Cow;
use std::net::IpAddr;

use placeholder::Names;

const START: &str = "pii-";
const END: &str = ".invalid";
const MAILBOX: &str = "masked@";

/// The text with a stand-in for each placeholder.
pub fn with_stand_ins(text: &str) -> Cow<'_, str> {
    let (mut changed, mut end) = (String::new(), 0);
    for place in placeholder::find(text) {
        if let Some((kind, id)) = placeholder::parts(&text[place.clone()]) {
            let mailbox = if kind == "ip" { "" } else { MAILBOX };
            changed.extend([&text[end..place.start], mailbox, START, kind, "-", id, END]);
            end = place.end;
        }
    }
    match end {
        0 => text.into(),
        _ => (changed + &text[end..]).into(),
    }
}

/// The placeholder that this text stands in for.
pub fn placeholder_of(text: &str) -> Option<String> {
    let host = text.strip_prefix(MAILBOX).unwrap_or(text);
    let (kind, id) = host
        .strip_prefix(START)?
        .strip_suffix(END)?
        .split_once('-')?;
    Some(placeholder::text(kind, id))
}

/// The names to remember a value under, so that its other form finds it.
pub fn own_names(names: &Names, value: &str) -> Vec<String> {
    spellings(value)
        .iter()
        .filter_map(|it| names.own(it))
        .collect()
}

/// The names under which the value may be remembered, in either form.
pub fn all_names(names: &Names, value: &str) -> Vec<String> {
    spellings(value)
        .iter()
        .flat_map(|it| names.all(it))
        .collect()
}

/// What `pii` may have seen of the value. A phone number has lost its `+` by now.
fn spellings(value: &str) -> Vec<String> {
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let is_number = digits * 2 >= value.len() && value.bytes().all(|c| c.is_ascii_alphanumeric());
    if let Some(placeholder) = placeholder_of(value) {
        vec![placeholder]
    } else if digits == value.len() && (7..=15).contains(&digits) {
        vec![value.to_owned(), format!("+{value}")]
    } else if (is_number && (12..=34).contains(&value.len()))
        || (value.contains('@') && !value.contains(['/', '?']))
        || (digits > 0 && value.trim_matches(['[', ']']).parse::<IpAddr>().is_ok())
    {
        vec![value.to_owned()]
    } else {
        Vec::new()
    }
}
