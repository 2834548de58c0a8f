//! Names that say that their value is secret.

mod words;

use std::ops::Range;

use masking::scan::{before, byte, run_back, run_up_to};

use crate::formats::FORMATS;
use crate::randomness::{GENERATED, score};
use crate::text::{ends_with_any, holds_any, is, is_any, is_at, is_name};

use words::{
    MADE_UP, METHODS, NAMED_SECRETS, NOT_PASSWORDS, PLAIN_KEYS, PROPERTIES, PUBLIC_TOKENS,
    SECRET_KEYS, VARIANTS,
};

/// Bounds the part of a name on each side of its keyword, which keeps the time linear.
const MAX_AFFIX: usize = 40;

/// What a name says of its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Name {
    /// Chosen by a person, so it may be short and made of words.
    Password,
    /// Made by a machine.
    Key,
    /// May be either, or something else, so only a generated value counts.
    Vague,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    Password,
    /// A short form of "password", which other words end in too.
    Pass,
    Secret,
    Token,
    Key,
    Auth,
    /// The name of a cookie, if it is in small letters. A `sessionId` is mostly no secret.
    Cookie,
}

/// A keyword stands before any other that it starts with.
pub const KEYWORDS: &[(&str, Keyword)] = &[
    ("password", Keyword::Password),
    ("passwd", Keyword::Password),
    ("passphrase", Keyword::Password),
    ("passcode", Keyword::Password),
    ("passwort", Keyword::Password),
    ("pass", Keyword::Pass),
    ("pwd", Keyword::Password),
    ("_pw", Keyword::Password),
    ("psk", Keyword::Secret),
    ("contraseña", Keyword::Password),
    ("contrasena", Keyword::Password),
    ("secret", Keyword::Secret),
    ("token", Keyword::Token),
    ("key", Keyword::Key),
    ("authorization", Keyword::Secret),
    ("auth", Keyword::Auth),
    ("bearer", Keyword::Secret),
    ("credential", Keyword::Secret),
    ("creds", Keyword::Secret),
    ("jsessionid", Keyword::Secret),
    ("phpsessid", Keyword::Secret),
    ("sessionid", Keyword::Cookie),
];

/// For each of the first places and each byte, the keywords that may have it there, as bits.
static CANDIDATES: [[u32; 256]; 6] = {
    let (mut tables, mut cell) = ([[0; 256]; 6], 0);
    while cell < 6 * 256 {
        let (place, b, mut index) = (cell / 256, (cell % 256) as u8, 0);
        while index < KEYWORDS.len() {
            let word = KEYWORDS[index].0.as_bytes();
            if place >= word.len() || word[place] == b.to_ascii_lowercase() {
                tables[place][b as usize] |= 1 << index;
            }
            index += 1;
        }
        cell += 1;
    }
    tables
};

/// A name as it is written, before it is judged.
pub struct Written<'a> {
    pub text: &'a [u8],
    pub keyword: Keyword,
    pub keyword_span: Range<usize>,
    pub start: usize,
    pub end: usize,
}

impl<'a> Written<'a> {
    /// The name whose keyword starts at `at`.
    pub fn at(text: &'a [u8], at: usize) -> Option<Self> {
        let (keyword, keyword_end) = keyword_at(text, at)?;
        let mut end = keyword_end;
        while is_name(byte(text, end)) {
            // The last keyword decides, as in `secret_access_key`.
            if end - keyword_end == MAX_AFFIX || keyword_at(text, end).is_some() {
                return None;
            }
            end += 1;
        }
        if byte(text, end) == b'.' {
            let word = run_up_to(text, end + 1, MAX_AFFIX, is_name);
            if is_any(&text[end + 1..word], VARIANTS) || is_any(&text[end + 1..word], METHODS) {
                end = word;
            }
        }
        Some(Self {
            text,
            keyword,
            keyword_span: at..keyword_end,
            start: run_back(text, at, MAX_AFFIX, is_name),
            end,
        })
    }

    /// The name that is all of `text`, such as a member's key or a column's heading.
    pub fn whole(text: &'a [u8]) -> Option<Self> {
        let first = text.len().saturating_sub(MAX_AFFIX);
        // Most keys hold no keyword, and this is asked for each string of a JSON text.
        let may_open = |bytes: &[u8]| {
            let candidates = |place: usize| CANDIDATES[place][usize::from(bytes[place])];
            candidates(0) & candidates(1) & candidates(2) != 0
        };
        let places = text[first..].windows(3).enumerate().rev();
        let openings = places.filter(|(_, bytes)| may_open(bytes));
        let mut names = openings.filter_map(|(at, _)| Self::at(text, first + at));
        names.next().filter(|name| name.end == text.len())
    }

    pub fn bytes(&self) -> &'a [u8] {
        &self.text[self.start..self.end]
    }

    /// As environment variables and constants are written.
    pub fn is_capitals(&self) -> bool {
        !self.bytes().iter().any(u8::is_ascii_lowercase)
    }

    pub fn says_made_up(&self) -> bool {
        holds_any(self.bytes(), MADE_UP) || is_at(self.bytes(), 0, "test")
    }

    /// Base64 holds keywords by chance.
    pub fn is_noise(&self) -> bool {
        score(self.bytes()) >= GENERATED + GENERATED / 2
    }

    /// `None` if the value is no secret: `db_password` is a password, and `password_file` is not.
    pub fn meaning(&self) -> Option<Name> {
        let name = self.meaning_without_suffix()?;
        let suffix = &self.text[self.keyword_span.end..self.end];
        let last = last_word(suffix);
        if suffix.is_empty() || last.iter().all(u8::is_ascii_digit) && suffix.len() <= 3 {
            Some(name)
        } else if is_any(last, PROPERTIES) {
            None
        } else if suffix.len() <= last.len() + 1 && is_any(last, VARIANTS) {
            Some(name)
        } else {
            (name != Name::Vague).then_some(Name::Vague)
        }
    }

    fn meaning_without_suffix(&self) -> Option<Name> {
        let start = self.keyword_span.start;
        let joins = |b| matches!(b, b'_' | b'-' | b'.' | b' ');
        let stem = &self.text[..run_back(self.text, start, 1, joins)];
        let has_stem = is_name(before(self.text, start));
        match self.keyword {
            Keyword::Password => Some(Name::Password),
            // Test runners write `PASS` before the name of a test.
            Keyword::Pass if !has_stem && self.is_capitals() => {
                (byte(self.text, self.end) == b'=').then_some(Name::Password)
            }
            Keyword::Pass if !has_stem => Some(Name::Vague),
            Keyword::Pass => (!ends_with_any(stem, NOT_PASSWORDS)).then_some(Name::Password),
            Keyword::Secret if has_stem && ends_with_any(stem, NAMED_SECRETS) => Some(Name::Vague),
            Keyword::Secret => Some(Name::Key),
            Keyword::Token if has_stem && ends_with_any(stem, PUBLIC_TOKENS) => None,
            Keyword::Token => Some(Name::Key),
            Keyword::Auth if before(self.text, start) == b'_' => Some(Name::Key),
            Keyword::Auth => Some(Name::Vague),
            Keyword::Cookie => self
                .bytes()
                .iter()
                .all(u8::is_ascii_lowercase)
                .then_some(Name::Vague),
            Keyword::Key if ends_with_any(stem, SECRET_KEYS) => Some(Name::Key),
            Keyword::Key if !has_stem => None,
            Keyword::Key => {
                let owner = last_word(&self.text[self.start..stem.len()]);
                let is_variable = self.is_capitals() && stem.len() < start;
                let is_secret = is_variable && !is_any(owner, PLAIN_KEYS)
                    || FORMATS.iter().any(|format| is(owner, format.kind));
                is_secret.then_some(Name::Vague)
            }
        }
    }
}

/// The keyword that starts at `at` and ends a word, and where it ends.
#[inline]
fn keyword_at(text: &[u8], at: usize) -> Option<(Keyword, usize)> {
    let fits =
        |left: u32, place: usize| left & CANDIDATES[place][usize::from(byte(text, at + place))];
    let mut left = (0..CANDIDATES.len()).fold(u32::MAX, fits);
    let (word, keyword) = loop {
        let candidate = KEYWORDS.get(left.trailing_zeros() as usize)?;
        if is_at(text, at, candidate.0) {
            break candidate;
        }
        left &= left - 1;
    };
    let mut end = at + word.len();
    // Plurals, and `secreto`.
    if *keyword == Keyword::Secret && matches!(byte(text, end) | 0x20, b's' | b'e' | b'o') {
        end += usize::from(text[end].is_ascii_uppercase() == text[end - 1].is_ascii_uppercase());
    }
    let next = byte(text, end);
    let goes_on = next.is_ascii_lowercase()
        || next.is_ascii_uppercase() && text[end - 1].is_ascii_uppercase();
    (!goes_on).then_some((*keyword, end))
}

/// Of a name in snake, kebab or camel case.
fn last_word(name: &[u8]) -> &[u8] {
    let starts_word = |&at: &usize| {
        !name[at - 1].is_ascii_alphanumeric()
            || name[at].is_ascii_uppercase() && name[at - 1].is_ascii_lowercase()
    };
    &name[(1..name.len()).rev().find(starts_word).unwrap_or(0)..]
}
