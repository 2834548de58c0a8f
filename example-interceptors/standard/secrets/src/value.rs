//! Tells a secret from the code, prose and placeholders that also follow secret-looking names.

mod code;
mod stand_in;

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use masking::Detection;
use masking::scan::{byte, run};

use crate::name::Name;
use crate::randomness::{GENERATED, IRREGULAR, score};
use crate::text::{holds_any, is_any, starts_with_any};

pub use code::{is_code, is_minified};
pub use stand_in::{is_made_up, is_placeholder, is_stock};

/// How much of a value is judged. A bound keeps the time linear when the answer is no.
pub const SAMPLE: usize = 96;

/// Anything shorter is passed, whatever its name.
pub const MIN_LENGTH: usize = 6;

/// How surely the place of a value holds data for its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// Data that is given with `=` or a flag: a quoted string, or a word of the shell.
    Setting,
    /// A quoted string after a colon, which in a table of translations is a label.
    Member,
    /// Unquoted, so it may be an expression or a word of a sentence.
    Bare,
    /// A quoted string that only stands next to the name, so it must look generated.
    NearString,
    /// A word that only stands next to the name.
    NearWord,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Secret {
    /// Masked, but a person may have made it up for a test or an example.
    Possible,
    Likely,
}

impl Secret {
    pub fn at(self, span: Range<usize>, kind: &'static str) -> Detection {
        Detection {
            span,
            kind,
            likely_real: self == Self::Likely,
        }
    }
}

const ABOUT_SECRETS: &[&str] = &[
    "pass", "pwd", "secret", "token", "key", "cred", "auth", "hash",
];

/// Words of messages and descriptions, which a passphrase seldom has.
#[rustfmt::skip]
const PROSE: &[&str] = &[
    "a", "an", "be", "can", "cannot", "enter", "for", "if", "in", "invalid", "is", "must", "no",
    "not", "of", "or", "please", "required", "should", "the", "this", "to", "too",
];

/// `None` if the value is no secret.
pub fn judge(name: Name, syntax: Syntax, value: &[u8]) -> Option<Secret> {
    let value = &value[..value.len().min(SAMPLE)];
    let is_near = matches!(syntax, Syntax::NearString | Syntax::NearWord);
    let least = match (name, is_near) {
        (Name::Password, false) => MIN_LENGTH,
        (Name::Password, true) => 8,
        (_, false) if value.iter().all(u8::is_ascii_alphanumeric) => 12,
        (_, false) => 10,
        (_, true) => 14,
    };
    if value.len() < least {
        return None;
    }
    let score = score(value);
    let needs_generated = is_near || name == Name::Vague;
    if needs_generated && score < GENERATED {
        return None;
    }
    if value.iter().any(u8::is_ascii_whitespace) {
        return with_spaces(name, syntax, value, score);
    }
    let is_generated = score >= GENERATED;
    let is_unquoted = matches!(syntax, Syntax::Bare | Syntax::NearWord);
    let is_secret = is_generated || is_guid(value) || is_chosen(name, syntax, value, score);
    if !is_secret
        || !value.iter().any(u8::is_ascii_alphanumeric)
        || is_unquoted && is_code(value)
        || is_location(value)
        || is_version(value)
        || is_digest(value)
        || name == Name::Vague && is_guid(value)
        || name != Name::Password && is_generated && is_resource(value)
        || code::is_identifier(value)
        || is_placeholder(value)
        || is_stock(value)
    {
        return None;
    }
    Some(grade(value))
}

/// How likely a value is to be real, given that it is in the place of a secret.
pub fn grade(value: &[u8]) -> Secret {
    let value = &value[..value.len().min(SAMPLE)];
    // Basic authentication and Kubernetes put base64 over a password, which hides how weak it is.
    let mut buffer = [0; SAMPLE];
    let decoded = STANDARD
        .decode_slice(value, &mut buffer)
        .map(|length| &buffer[..length]);
    let is_text = |bytes: &&[u8]| {
        bytes
            .iter()
            .all(|&b| b.is_ascii_graphic() || b" \n".contains(&b))
    };
    let value = decoded.ok().filter(is_text).unwrap_or(value);
    if score(value) >= GENERATED && !is_made_up(value) {
        Secret::Likely
    } else {
        Secret::Possible
    }
}

/// Whether a value that is not plainly generated may be a secret that a person chose.
fn is_chosen(name: Name, syntax: Syntax, value: &[u8], score: i32) -> bool {
    let digits = value.iter().filter(|b| b.is_ascii_digit()).count();
    let has_symbol = value.iter().any(|b| {
        matches!(
            b,
            b'!' | b'@' | b'#' | b'$' | b'%' | b'^' | b'&' | b'*' | b'+' | b'?' | b'~'
        )
    });
    let is_joined = value
        .iter()
        .any(|b| matches!(b, b'_' | b'-' | b'.' | b'/' | b':'));

    let has_capital = value.iter().any(u8::is_ascii_uppercase);
    let is_about_secrets = || holds_any(value, ABOUT_SECRETS);

    if name != Name::Password {
        // Small words with dashes are how clusters and vaults name their secrets.
        let is_resource = is_joined
            && !has_capital
            && (digits < 3 || syntax != Syntax::Setting || is_about_secrets());
        if syntax == Syntax::Member && !is_joined && is_about_secrets() {
            return false;
        }
        let is_irregular = score >= IRREGULAR && !is_joined && (digits > 1 || value.len() < 20);
        return value.len() >= 12
            && !is_resource
            && (digits > 1 && syntax != Syntax::Bare
                || digits > 3
                || is_irregular && !is_about_secrets());
    }
    if syntax == Syntax::Bare {
        let is_variable = || digits <= 1 && !has_symbol && is_about_secrets();
        let is_type = || {
            starts_with_any(
                value,
                &["base", "bytes", "int", "str", "uint", "utf", "var"],
            )
        };
        let has_symbol = has_symbol
            && (digits > 0
                || value[..value.len() - 1]
                    .iter()
                    .any(|b| b"!@#$%^*".contains(b)));
        return (digits > 0 || has_symbol || score >= IRREGULAR) && !is_variable() && !is_type();
    }
    // The name of a field, such as `new_password1`.
    if digits <= 1 && is_joined && !has_symbol && is_about_secrets() {
        return false;
    }
    if digits > 0 || has_symbol && value.is_ascii() || score >= IRREGULAR && !is_about_secrets() {
        return true;
    }
    // Only letters are left: a weak password, a label such as "Passwort", or the name of a field.
    let is_label = !value.is_ascii() || has_capital && syntax == Syntax::Member;
    !is_label && !value.iter().any(|b| b"._:".contains(b)) && !is_about_secrets()
}

fn with_spaces(name: Name, syntax: Syntax, value: &[u8], score: i32) -> Option<Secret> {
    let words = || {
        value
            .split(u8::is_ascii_whitespace)
            .filter(|word| !word.is_empty())
    };
    // A backslash and a letter in a generated password are read as white space.
    if words().count() <= 2 && score >= 2 * GENERATED.min(value.len() as i32 * 2 / 3) {
        let is_plain = |word| !is_placeholder(word) && !is_code(word) && !is_location(word);
        let longest = words().max_by_key(|word| word.len())?;
        let is_escape = value.windows(2).any(|w| w == b"  " || w == b"\n\n");
        return (is_escape && is_plain(longest)).then_some(Secret::Possible);
    }
    let is_passphrase = name != Name::Vague
        && syntax == Syntax::Setting
        && value.iter().all(|&b| b.is_ascii_lowercase() || b == b' ')
        && words().count() >= 4
        && !words().any(|word| is_any(word, PROSE))
        && !holds_any(value, ABOUT_SECRETS);
    is_passphrase.then_some(Secret::Possible)
}

/// A name that a cluster has made unique, such as `shop-tls-7f9c6bd8k5`.
fn is_resource(value: &[u8]) -> bool {
    let parts = || value.split(|&b| b == b'-');
    let is_word = |part: &&[u8]| {
        part.len() >= 3 && part.iter().all(u8::is_ascii_lowercase) && score(part) < 4
    };
    let is_short = |part: &[u8]| {
        part.len() <= 10
            && part
                .iter()
                .all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
    };
    parts().all(is_short) && parts().filter(is_word).count() >= 2
}

fn is_location(value: &[u8]) -> bool {
    let starts = [
        "./",
        "../",
        "~/",
        "arn:",
        "npm:",
        "workspace:",
        "file:",
        "vault:",
        "urn:",
    ];
    // Base64 has slashes too, but its parts are not mostly words.
    let is_path = || {
        let parts = value.split(|&b| b == b'/');
        let in_words = parts.filter(|part| {
            part.len() > 2 && score(part) < 3 && !part.iter().any(u8::is_ascii_uppercase)
        });
        let is_plain = value
            .iter()
            .all(|b| b.is_ascii_alphanumeric() || b"/._-".contains(b));
        is_plain
            && (in_words.count() >= 2
                || value[0] == b'/'
                    && (score(value) < GENERATED
                        || starts_with_any(value, &["/tmp/", "/home/", "/users/"])))
    };
    // A URL's password is found on its own.
    value.windows(3).any(|w| w == b"://")
        || value[0].is_ascii_alphabetic() && value[1..].starts_with(b":\\")
        || starts_with_any(value, &starts)
        || value.contains(&b'/') && is_path()
}

/// Lock files and builds give versions to packages with names such as `auth-token`.
fn is_version(value: &[u8]) -> bool {
    let starts_version = |part: &[u8]| {
        let start = run(part, 0, |b| b"^~<>=v".contains(&b));
        let major = run(part, start, |b| b.is_ascii_digit());
        (1..=4).contains(&(major - start))
            && byte(part, major) == b'.'
            && byte(part, major + 1).is_ascii_digit()
            && (part.len() < 24 || part[major + 1..].contains(&b'.'))
    };
    value.split(|&b| b == b':').any(starts_version)
}

/// A hash or a cipher text that names its algorithm, a number in hex, or an address on a blockchain.
fn is_digest(value: &[u8]) -> bool {
    #[rustfmt::skip]
    let starts = [
        "$1$", "$2a$", "$2b$", "$2y$", "$5$", "$6$", "$y$", "$apr1$", "$argon2", "$pbkdf2", "$scrypt",
        "pbkdf2", "scrypt:", "{ssha", "{sha", "{bcrypt}", "scram-sha-", "sha1-", "sha256-", "sha256:",
        "sha384-", "sha512-", "sha512:", "enc[", "enc(", "encrypted[",
    ];
    let is_number = value.strip_prefix(b"0x").is_some_and(|digits| {
        (digits.len() <= 16 || digits.len() == 40)
            && digits
                .iter()
                .all(|&b| b.is_ascii_hexdigit() || b"_iuUL".contains(&b))
    });
    is_number || starts_with_any(value, &starts)
}

pub fn is_guid(value: &[u8]) -> bool {
    let fits = |(at, b): (usize, &u8)| match at {
        8 | 13 | 18 | 23 => *b == b'-',
        _ => b.is_ascii_hexdigit(),
    };
    value.len() == 36 && value.iter().enumerate().all(fits)
}
