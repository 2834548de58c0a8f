//! The text of an entry, as it is typed or pasted.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// More alternatives than anybody writes out.
const MAX_ALTERNATIVES: usize = 256;

/// Zero-width characters, direction marks and the soft hyphen.
const INVISIBLE: [char; 8] = [
    '\u{200b}', '\u{200e}', '\u{200f}', '\u{202a}', '\u{202c}', '\u{2060}', '\u{feff}', '\u{ad}',
];

/// The text in Unicode's form NFC, since macOS takes both spellings of `é` for one name.
pub fn composed(text: &str) -> Cow<'_, str> {
    match text.is_ascii() {
        true => text.into(),
        false => text.nfc().collect::<String>().into(),
    }
}

/// The entry without the space around it, and without the invisible characters that come along
/// when text is pasted.
pub fn cleaned(entry: &str) -> String {
    entry.replace(INVISIBLE, "").trim().to_owned()
}

/// What `{a,b}` stands for, as in a shell. Braces without a comma are plain text.
///
/// # Errors
///
/// If a list is not closed, is a range, or gives too many alternatives.
pub fn alternatives(glob: &str) -> Result<Vec<String>, &'static str> {
    let (mut open, mut done) = (vec![glob.to_owned()], Vec::new());
    while let Some(glob) = open.pop() {
        match innermost_list(&glob)? {
            Some((start, end)) => {
                let (before, after) = (&glob[..start], &glob[end + 1..]);
                let choices = glob[start + 1..end].rsplit(',');
                open.extend(choices.map(|it| [before, it.trim(), after].concat()));
            }
            None => done.push(glob),
        }
        if open.len() + done.len() > MAX_ALTERNATIVES {
            return Err("its braces give over 256 alternatives");
        }
    }
    Ok(done)
}

/// The places of the first pair of braces to close that holds a comma.
fn innermost_list(glob: &str) -> Result<Option<(usize, usize)>, &'static str> {
    // Each open brace, and whether a comma has followed it.
    let mut braces = Vec::new();
    for (at, sign) in glob.match_indices(['{', ',', '}']) {
        match (sign, braces.last_mut()) {
            ("{", _) => braces.push((at, false)),
            (",", Some((_, has_comma))) => *has_comma = true,
            ("}", Some(&mut (start, true))) => return Ok(Some((start, at))),
            ("}", Some(&mut (start, false))) if glob[start..at].contains("..") => {
                return Err("a range in braces is not expanded; write `[0-9]` or `{a,b}`");
            }
            ("}", _) => drop(braces.pop()),
            _ => {}
        }
    }
    match braces.iter().any(|(_, has_comma)| *has_comma) {
        true => Err("a `{` is not closed"),
        false => Ok(None),
    }
}

/// The text with a leading `$HOME` written as `~`.
pub fn with_tilde(text: &str) -> Cow<'_, str> {
    let rest = (text.strip_prefix("$HOME")).or_else(|| text.strip_prefix("${HOME}"));
    match rest.filter(|it| it.is_empty() || it.starts_with('/')) {
        Some(rest) => format!("~{rest}").into(),
        None => text.into(),
    }
}
