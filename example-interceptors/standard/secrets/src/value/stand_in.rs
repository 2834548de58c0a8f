//! What is written in the place of a secret: references, placeholders and made-up values.

use masking::scan::{byte, is_word, run, run_back};

use super::code::is_code;
use crate::randomness::{GENERATED, disguised_letter, score};
use crate::text::{holds_any, is_any};

#[rustfmt::skip]
const STAND_INS: &[&str] = &[
    "changeme", "change_me", "change-me", "changeit", "example", "placeholder", "redacted",
    "replace", "xxxxx", "****", "&lt;", "aws4-hmac",
];

/// These turn up in generated text by chance, so they count only among words.
const SHORT_STAND_INS: &[&str] = &["your", "xxxx", "todo", "fake", "dummy", "...", "…", "••"];

#[rustfmt::skip]
const TYPE_WORDS: &[&str] = &[
    "boolean", "disabled", "enabled", "false", "filtered", "function", "hidden", "masked", "none",
    "null", "number", "object", "optional", "p@ssword", "pass", "passwd", "password", "pw", "pwd",
    "required", "secret", "sensitive", "string", "symbol", "token",
    "undefined", "unknown", "x-oauth-basic",
];

/// The word itself, where other languages write it in ASCII and without "pass".
const LABELS: &[&str] = &[
    "adgangskode",
    "contrasenya",
    "geslo",
    "kennwort",
    "lozinka",
    "parola",
    "salasana",
    "wachtwoord",
];

/// The defaults of servers and their images, and what tutorials use.
#[rustfmt::skip]
const STOCK: &[&str] = &[
    "abc", "admin", "bar", "baz", "default", "demo", "dev", "development", "docker", "elastic",
    "foo", "foobar", "grafana", "guest", "incorrect", "invalid", "keycloak", "local", "mariadb",
    "minio", "minioadmin", "mongo", "mongodb", "mypass", "mypassword", "mysecret",
    "mysecretpassword", "mysql", "neo4j", "oracle", "pass", "passw0rd", "password", "postgres",
    "postgresql", "qwerty", "rabbit", "rabbitmq", "redis", "root", "rootpassword", "secret", "test",
    "testing", "testpass", "testpassword", "tiger", "user", "vagrant", "wordpress", "wrong",
];

#[rustfmt::skip]
const MADE_UP: &[&str] = &[
    "admin", "demo", "dummy", "example", "fake", "fixture", "invalid", "mock", "passw", "qwerty",
    "sample", "secret", "secure", "strong", "test", "troubador", "wrong", "deadbeef",
];

/// A reference to a secret, a template, a mask, or a stand-in from documentation.
pub fn is_placeholder(value: &[u8]) -> bool {
    let is_repeat = value.iter().all(|&b| b == value[0]);
    is_repeat
        || is_reference(value)
        || is_pattern(value)
        || is_any(value, TYPE_WORDS)
        || is_any(value, LABELS)
        || holds_any(value, STAND_INS)
        || value.ends_with(b"...")
        || holds_any(value, SHORT_STAND_INS) && score(value) < GENERATED + value.len() as i32 / 2
}

fn is_reference(value: &[u8]) -> bool {
    let is_name = |name: &[u8]| {
        let is_capitals = !name.iter().any(u8::is_ascii_lowercase);
        name.iter().all(|&b| is_word(b) || b"-.:".contains(&b))
            && (is_capitals || score(name) < GENERATED)
    };
    match value {
        [b'$', b'{', .., b'}'] | [b'{', b'{', .., b'}', b'}'] | [b'$', b'(', .., b')'] => true,
        [b'%', _] | [b'%', b'(', .., b')', b's'] => true,
        [b'%', name @ .., b'%']
        | [b'@', name @ .., b'@']
        | [b'<', name @ .., b'>']
        | [b'$', name @ ..]
            if is_name(name) =>
        {
            true
        }
        // A piece of the code between two strings, as in `"token=" + token + "&"`.
        [b'+', .., b'+'] | [b'.', .., b'.'] | [b',', .., b',' | b':' | b'='] if is_code(value) => {
            true
        }
        _ => {
            let opens = b"${<[(#`\"'".contains(&value[0]);
            let has_brackets = value.iter().any(|b| b"{[(".contains(b));
            has_variable(value) || (opens || has_brackets) && is_code(value)
        }
    }
}

/// As in `${name}` and `{name}`, anywhere in a template.
fn has_variable(value: &[u8]) -> bool {
    memchr::memchr_iter(b'{', value).any(|open| {
        let end = run(value, open + 1, |b| is_word(b) || b == b'.');
        let name = &value[open + 1..end];
        name.len() >= 4 && b"}:".contains(&byte(value, end)) && score(name) < 4
    })
}

/// A regular expression, a format string, or bytes that are written as escapes.
fn is_pattern(value: &[u8]) -> bool {
    let is_sign = |part: &[u8]| match part {
        b"a-z]" | b"A-Z]" | b"0-9]" | b"[a-z" | b"[A-Z" | b"[0-9" => true,
        [b'(', b'?', b':' | b'=' | b'!' | b'P', _] | [b'[', b'^', b'\\', _] => true,
        [b'\\', b'd' | b's' | b'w', b'+' | b'*' | b'{', _] | [_, b'\\', b'w', b'+'] => true,
        [b'\\', b'x', high, low] => high.is_ascii_hexdigit() && low.is_ascii_hexdigit(),
        _ => false,
    };
    let verbs = value
        .windows(2)
        .filter(|w| matches!(w, [b'%', b's' | b'd' | b'v']))
        .count();
    verbs * 6 >= value.len()
        || value.starts_with(b"^") && value.ends_with(b"$") && value.contains(&b'[')
        || value.windows(4).any(is_sign)
}

/// A password that everybody knows, also with a count after it, as in `admin123`.
pub fn is_stock(value: &[u8]) -> bool {
    let end = run_back(value, value.len(), 10, |b| b.is_ascii_digit());
    let (word, number) = value.split_at(end);
    let is_count = number.len() <= 1 || b"1234567890".starts_with(number);
    is_count && (word.is_empty() || is_any(word, STOCK))
}

/// Whether a value that looks generated says that it is not, in letters or in their look-alikes.
pub fn is_made_up(value: &[u8]) -> bool {
    let letters = Vec::from_iter(value.iter().map(|&b| disguised_letter(b).unwrap_or(b)));
    let is_counting = holds_any(value, &["1234567", "abcdefg"]);
    // Real keys carry such words as a prefix, as in `secret_…`, before a long random part.
    let is_random = |part: &[u8]| part.len() >= 24 && score(part) >= 2 * GENERATED;
    is_counting
        || holds_any(&letters, MADE_UP) && !value.split(|b| b"_-".contains(b)).any(is_random)
}
