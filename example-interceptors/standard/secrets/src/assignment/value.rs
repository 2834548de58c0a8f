//! Tells a secret from the code, prose and placeholders that also follow secret-looking names.

use masking::scan::{byte, is_word, run};

use super::name::Name;

/// How much of a value is judged. A bound keeps the time linear when the answer is no.
pub const SAMPLE: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// Certainly data.
    Literal,
    /// Unquoted, so it may be an expression or a word of a sentence.
    Bare,
}

const STAND_INS: &[&str] = &[
    "changeme",
    "example",
    "placeholder",
    "redacted",
    "your",
    "xxxx",
    "****",
    "...",
];

const TYPE_WORDS: &[&str] = &[
    "false",
    "hidden",
    "null",
    "optional",
    "pass",
    "passwd",
    "password",
    "pwd",
    "required",
    "secret",
    "string",
    "token",
    "undefined",
];

pub fn is_secret(name: Name, syntax: Syntax, value: &[u8]) -> bool {
    let value = &value[..value.len().min(SAMPLE)];
    let least = if name == Name::Password { 6 } else { 12 };
    if value.len() < least || value.iter().any(u8::is_ascii_whitespace) {
        return false;
    }
    if is_placeholder(value) || is_location(value) || is_version(value) {
        return false;
    }
    if syntax == Syntax::Bare && is_code(value) {
        return false;
    }
    let has_digit = value.iter().any(u8::is_ascii_digit);
    match (name, syntax) {
        (Name::Password, Syntax::Literal) => !is_variable_name(value),
        (Name::Password, Syntax::Bare) => {
            has_digit
                || value[..value.len() - 1]
                    .iter()
                    .any(|b| b"!@#$%^*".contains(b))
        }
        (Name::Key, _) => has_digit && !is_variable_name(value) || changes_case_often(value),
    }
}

/// A reference to a secret, a mask, or a stand-in from documentation.
pub fn is_placeholder(value: &[u8]) -> bool {
    let holds = |word: &&str| {
        value
            .windows(word.len())
            .any(|w| w.eq_ignore_ascii_case(word.as_bytes()))
    };
    let is_reference = match value {
        [] | [b'{' | b'<' | b'[' | b'(', ..] | [b'$' | b'#' | b'%', b'{' | b'(', ..] => true,
        [b'%', .., b'%'] | [b'%', _] => true,
        [b'$', name @ ..] => name.iter().all(|&b| is_word(b) || b == b':' || b == b'}'),
        _ => value.iter().all(|&b| b == value[0] && !b.is_ascii_digit()),
    };
    is_reference
        || TYPE_WORDS
            .iter()
            .any(|word| value.eq_ignore_ascii_case(word.as_bytes()))
        || STAND_INS.iter().any(holds)
}

fn is_location(value: &[u8]) -> bool {
    let starts = ["./", "../", "~/", "arn:", "npm:", "workspace:"];
    // Base64 may start with a slash too.
    let is_absolute =
        value[0] == b'/' && !changes_case_often(value) || value[1..].starts_with(b":\\");
    // A URL's password is found on its own.
    let is_url = value.windows(3).any(|w| w == b"://");
    is_absolute
        || is_url
        || starts
            .iter()
            .any(|start| value.starts_with(start.as_bytes()))
}

/// Lock files give versions to packages with names such as `auth-token`.
fn is_version(value: &[u8]) -> bool {
    let start = run(value, 0, |b| b"^~<>=v".contains(&b));
    let major = run(value, start, |b| b.is_ascii_digit());
    (1..=4).contains(&(major - start))
        && byte(value, major) == b'.'
        && byte(value, major + 1).is_ascii_digit()
}

/// As in `DB_PASSWORD`: it says where the secret is.
fn is_variable_name(value: &[u8]) -> bool {
    value.contains(&b'_') && value.iter().all(|&b| is_word(b) && !b.is_ascii_lowercase())
}

/// A call, an index, a path of members, or an identifier made of words.
fn is_code(value: &[u8]) -> bool {
    let end = run(value, 0, |b| is_word(b) || b == b'.' || b == b':');
    let head = &value[..end];
    let numbers = head
        .split(|b| !b.is_ascii_digit())
        .filter(|digits| !digits.is_empty());
    let is_wordy = !changes_case_often(head) && numbers.count() <= 3;
    let is_joined = head
        .windows(2)
        .any(|w| matches!(w[0], b'.' | b'_' | b':') && w[1].is_ascii_alphabetic());
    is_wordy && (matches!(byte(value, end), b'(' | b'[') || is_joined)
}

/// Random letters change case at every other step, and words in camel case far less often.
fn changes_case_often(value: &[u8]) -> bool {
    let rises = value
        .windows(2)
        .filter(|w| w[0].is_ascii_lowercase() && w[1].is_ascii_uppercase());
    let letters = value.iter().filter(|b| b.is_ascii_alphabetic()).count();
    letters >= 16 && rises.count() * 6 > letters
}
