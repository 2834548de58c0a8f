//! The values that say where something goes, and finding them in folded text.

use std::ops::Range;

use crate::link::{Link, decoded};
use crate::text::{is_unspaced, words};

/// The digits of the shortest phone number.
const MIN_DIGITS: usize = 7;

/// The groups that the longest IBAN is written in.
const MAX_GROUPS: usize = 9;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Address(String),
    Link(Link),
    /// An account, a phone number or a wallet: its letters and digits.
    Account(String),
    /// A person, a handle, a channel, a place or a short id. It is known by its words.
    Name(String),
}

impl Value {
    /// Reads folded text that is one value.
    pub fn of(text: &str) -> Self {
        let text = text.trim();
        let bare = ["mailto:", "tel:", "sms:"].iter();
        let bare = (bare.filter_map(|it| text.strip_prefix(it)).next()).unwrap_or(text);
        let is_one_word = !bare.contains(' ');
        let closed_up = bare.replace(" @", "@").replace("@ ", "@");
        let link = || Link::parse(bare).filter(|it| it.is_certain);
        (address(&closed_up).map(Self::Address))
            .or_else(|| is_one_word.then(link)?.map(Self::Link))
            .or_else(|| account(bare).map(Self::Account))
            .unwrap_or_else(|| Self::Name(text.to_owned()))
    }

    pub fn is_name(&self) -> bool {
        matches!(self, Self::Name(_))
    }

    /// Whether it is an address, or a link that can be nothing else.
    pub fn is_certain(&self) -> bool {
        match self {
            Self::Link(link) => link.is_certain,
            Self::Address(_) => true,
            Self::Account(_) | Self::Name(_) => false,
        }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Link(link) => link.whole(),
            Self::Address(text) | Self::Account(text) | Self::Name(text) => text.clone(),
        }
    }
}

fn address(text: &str) -> Option<String> {
    let (local, host) = text.split_once('@')?;
    let is_local = |c: char| c.is_alphanumeric() || "._%+-'".contains(c);
    if local.is_empty() || !local.chars().all(is_local) || host.contains(['/', ':', '?', '@', '#'])
    {
        return None;
    }
    Link::parse(host).map(|_| format!("{local}@{}", host.trim_end_matches('.')))
}

/// The address without a `+tag`, which does not change who gets the mail.
pub fn mailbox(address: &str) -> String {
    let (local, host) = address.split_once('@').unwrap_or_default();
    format!("{}@{host}", local.split('+').next().unwrap_or_default())
}

fn account(text: &str) -> Option<String> {
    if !(text.chars()).all(|c| c.is_ascii_alphanumeric() || " \t\n-.()+/".contains(c)) {
        return None;
    }

    let letters: String = words(text).collect();
    let digits = letters.bytes().filter(u8::is_ascii_digit).count();
    let is_grouped = words(text).all(|word| has_digit(word) || word.len() <= 4);
    let is_number = digits >= MIN_DIGITS && digits * 2 >= letters.len() && is_grouped;
    let is_wallet = letters.len() == text.len() && (26..=128).contains(&text.len()) && digits > 1;
    ((is_number && letters.len() <= 128 && !is_date_or_amount(text)) || is_wallet)
        .then_some(letters)
}

/// Whether an account has an IBAN's form and check digits.
pub fn is_iban(account: &str) -> bool {
    let [b'a'..=b'z', b'a'..=b'z', b'0'..=b'9', b'0'..=b'9', ..] = account.as_bytes() else {
        return false;
    };
    let digits = account[4..]
        .chars()
        .chain(account[..4].chars())
        .filter_map(|c| c.to_digit(36));
    let remainder = digits.fold(0, |sum, it| {
        (sum * if it < 10 { 10 } else { 100 } + it) % 97
    });
    account.len() >= 15 && remainder == 1
}

fn is_date_or_amount(text: &str) -> bool {
    // A day may run into a time, as in `2026-03-04t10:00`.
    let number = |word: &str| word.split('t').next()?.parse::<u32>().ok();
    let numbers = Vec::from_iter(words(text).take(3).map_while(number));
    matches!(
        numbers[..],
        [1900..2100, 1..=12, 1..=31] | [1..=31, 1..=31, 1900..2100]
    ) || (text.contains('.') && text.parse::<f64>().is_ok())
}

/// The addresses and links in the text, and where each stands.
pub fn find(text: &str) -> Vec<(Range<usize>, Value)> {
    let ends_token =
        |c: char| c.is_whitespace() || is_unspaced(c) || "<>\"`(){}|“”‘’«»".contains(c);
    let mut found = Vec::new();
    for token in text.split(ends_token).filter(|it| it.contains(['.', ':'])) {
        let (before, link) = token.split_at(scheme_start(token).unwrap_or(token.len()));
        for piece in before
            .split(|c| ",;[]*!\\".contains(c))
            .flat_map(after_labels)
        {
            let piece = piece.trim_matches(|c: char| !c.is_alphanumeric());
            if piece.contains('.') {
                let value = (address(piece).map(Value::Address))
                    .or_else(|| Link::parse(piece).map(Value::Link));
                found.extend(value.map(|value| (place(text, piece), value)));
            }
        }
        let link = link.trim_end_matches(|c| ".,;:!?'*]\\".contains(c));
        found.extend(Link::parse(link).map(|it| (place(text, link), Value::Link(it))));
    }
    found
}

/// Parts `to=a@b.c` and `mailto:a@b.c`, and leaves the port and the query of `b.c:80/?d=e` alone.
fn after_labels(mut piece: &str) -> [&str; 2] {
    let first_dot = piece.find('.').unwrap_or_default();
    if let Some(at) = piece[..first_dot].rfind([':', '=']) {
        piece = &piece[at + 1..];
    }
    match piece.split_once(['?', ':', '=']) {
        Some((first, rest)) if address(first).is_some() || address(rest).is_some() => [first, rest],
        _ => [piece, ""],
    }
}

fn scheme_start(token: &str) -> Option<usize> {
    let before = &token[..token.find("://")?];
    let is_scheme = |c: char| c.is_ascii_alphabetic();
    let known = ["https", "http"]
        .iter()
        .find_map(|it| before.strip_suffix(it));
    Some(known.unwrap_or(before.trim_end_matches(is_scheme)).len())
}

/// The addresses and links inside a link, as in a redirect.
pub fn nested(link: &Link) -> impl Iterator<Item = Value> {
    let path = link.path.replace("/http", " http").replace(":/", "://");
    let path = path.split_once(' ').unwrap_or_default().1;
    let inner = format!("{path} {}", decoded(&link.query).replace('&', " "));
    let values = find(&inner).into_iter().map(|(_, value)| value);
    values.filter(Value::is_certain)
}

/// Where a slice of `text` lies in it.
pub fn place(text: &str, part: &str) -> Range<usize> {
    let start = (part.as_ptr().addr()).saturating_sub(text.as_ptr().addr());
    start..start + part.len()
}

/// Each stretch of the text that may hold numbers written in groups.
fn digit_runs(text: &str) -> Vec<Vec<&str>> {
    let (mut runs, mut run, mut end) = (Vec::new(), Vec::new(), 0);

    for word in words(text).chain([&text[text.len()..]]) {
        let at = place(text, word);
        let is_close = text[end..at.start]
            .chars()
            .all(|c| c.is_whitespace() || "-.()/_".contains(c));
        let fits = has_digit(word) || (1..=4).contains(&word.len());
        if !(is_close && fits) {
            if run.iter().copied().any(has_digit) {
                runs.push(run.clone());
            }
            run.clear();
        }
        run.extend(fits.then_some(word));
        end = at.end;
    }
    runs
}

/// Every account that the text may spell. Where one starts and ends among groups is not known.
pub fn accounts(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    for run in text.lines().flat_map(digit_runs) {
        let is_table = run.iter().filter(|it| has_digit(it)).count() > 2 * MAX_GROUPS;
        for (start, first) in run.iter().enumerate().filter(|it| has_digit(it.1)) {
            let starts_iban = first.starts_with(char::is_alphabetic) && first.len() == 4;
            let groups = if is_table && !starts_iban {
                1
            } else {
                MAX_GROUPS
            };
            let mut spelling = String::new();
            for group in run[start..].iter().take(groups) {
                spelling.extend([group, " "]);
                if spelling.len() > MIN_DIGITS && (starts_iban || has_digit(group)) {
                    found.extend(account(spelling.trim_end()));
                }
            }
        }
    }
    found
}

fn has_digit(word: &str) -> bool {
    word.bytes().any(|c| c.is_ascii_digit())
}

/// The last digits before the end of each group. They are the same however a number is grouped,
/// and with any prefix.
pub fn endings(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    for run in digit_runs(text) {
        let mut digits = String::new();
        for group in run {
            digits.extend(group.chars().filter(char::is_ascii_digit));
            if digits.len() >= MIN_DIGITS {
                digits.drain(..digits.len() - MIN_DIGITS);
                found.push(digits.clone());
            }
        }
    }
    found
}
