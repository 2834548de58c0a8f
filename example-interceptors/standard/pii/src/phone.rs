//! Phone numbers, which have no checksum: it takes a telling form, or a word such as "call".

use std::ops::Range;

use masking::scan::before;

use crate::cue;
use crate::detector::Kind;
use crate::number::{Number, Reading};

/// What a variable or a column of phone numbers is called.
#[rustfmt::skip]
pub const NAMES: &[&str] = &[
    "cell", "cellphone", "contact", "fax", "homephone", "hotline", "landline", "mob", "mobile",
    "mobilephone", "msisdn", "phone", "phoneno", "phonenumber", "phones", "sms", "tel", "telefon",
    "telefono", "telephone", "whatsapp", "workphone",
];

#[rustfmt::skip]
const CUES: &[&str] = &[
    "cellphone", "fax", "hotline", "landline", "mob", "mobile", "msisdn", "phone", "phonenumber",
    "phones", "sms", "tel", "telephone", "voicemail", "whatsapp",
];

/// These mean other things too, above all in programs and logs.
#[rustfmt::skip]
const WEAK_CUES: &[&str] = &[
    "answering", "call", "called", "calling", "cell", "contact", "desk", "dial", "reach", "ring",
];

/// What comes last before the number in "call me at" and the like.
#[rustfmt::skip]
const CONNECTIVES: &[&str] = &[
    "at", "back", "details", "her", "him", "info", "is", "me", "no", "number", "on", "them", "to",
    "under", "us", "via",
];

const LABELS: &[&str] = &["cell", "fax", "home", "mobile", "office", "phone", "work"];

/// The most that E.164 allows.
const MAX_DIGITS: usize = 15;

pub fn find(number: &Number) -> Option<Range<usize>> {
    let plausible = || {
        number
            .readings()
            .filter(|r| r.digits.len() <= MAX_DIGITS && !is_other_notation(r))
    };
    // A fixed form knows where it ends, so it goes before those that take all they can.
    let reading = plausible().find(is_north_american).or_else(|| {
        let longest = plausible().next()?;
        let is_phone = is_international(&longest)
            || is_national(&longest)
            || number.column == Some(Kind::Phone)
            || is_introduced(number, &longest);
        is_phone.then_some(longest)
    });
    reading.map(|reading| reading.span)
}

/// Whether the words around it say that it is a phone number.
fn is_introduced(number: &Number, reading: &Reading) -> bool {
    let (text, start) = (number.text, number.start);
    let is_named = match cue::assigned_name(text, start).filter(|_| reading.is_plain()) {
        Some(name) => cue::is_name_for(name, NAMES),
        None => {
            number.follows(CUES)
                || number.follows(WEAK_CUES) && (!reading.is_plain() || is_addressed(number))
                || number.is_labelled(reading, LABELS)
        }
    };
    is_named && !(reading.is_plain() && is_quantity(number, reading))
}

/// A negative number, a measure, or a power of two or one less, as flags and limits are.
fn is_quantity(number: &Number, reading: &Reading) -> bool {
    let (text, start) = (number.text, number.start);
    let value = (reading.digits.iter()).fold(0u64, |sum, digit| sum * 10 + u64::from(digit - b'0'));
    let is_negative =
        before(text, start) == b'-' && matches!(before(text, start - 1), b' ' | b'(' | b'=');
    is_negative
        || value.is_power_of_two()
        || (value + 1).is_power_of_two()
        || cue::has_unit(text, reading.span.end)
}

/// Whether the last word before it fits "call", "call me at" or "call Ann", and not "call returned".
fn is_addressed(number: &Number) -> bool {
    let lead = match number.start {
        0 => number.key,
        start => cue::lead(number.text, start),
    };
    let is_code = number.start > 0 && (lead.contains(&b'_') || lead.ends_with(b"("));
    cue::is_name_for(lead, NAMES) && !lead.ends_with(b"(")
        || !is_code
            && cue::words_back(lead).next().is_some_and(|word| {
                let is_person = number.start > 0
                    && word[0].is_ascii_uppercase()
                    && word[1].is_ascii_lowercase();
                is_person || cue::is_any(word, WEAK_CUES) || cue::is_any(word, CONNECTIVES)
            })
}

/// A date, a decimal, or a sum with its thousands set apart.
fn is_other_notation(reading: &Reading) -> bool {
    let is_year = |at: usize| matches!(reading.digits[at..], [b'1', b'9', ..] | [b'2', b'0', ..]);
    match *reading.lengths {
        [4, 1 | 2, 1 | 2, ..] if is_year(0) => true,
        [4, 4] if is_year(0) && is_year(4) => true,
        [a @ (1 | 2), b @ (1 | 2), 4, ..]
            if reading.written[0].is_ascii_digit() && is_year(a + b) =>
        {
            true
        }
        // A section or a version, after another number.
        [.., 1 | 2, 1, 1 | 2] if reading.written.contains(&b'.') => true,
        [_, _] => reading.written.contains(&b'.'),
        [1..=3, 3, 3, 3] => reading.is_joined_by(b'.'),
        _ => false,
    }
}

fn is_international(reading: &Reading) -> bool {
    let least = if reading.lengths.len() > 2 { 8 } else { 10 };
    match (reading.written, reading.digits) {
        (_, [b'0', b'0', b'1'..=b'9', rest @ ..]) => {
            matches!(reading.lengths, [2..=5, _, _, ..])
                && rest.len() >= 9
                && reading.lengths.iter().any(|&n| n > 3)
        }
        ([b'+', ..] | [b'(', b'+', ..], [b'1'..=b'9', ..]) => reading.digits.len() >= least,
        _ => false,
    }
}

/// With spaces alone it could be three columns of a table.
fn is_north_american(reading: &Reading) -> bool {
    let is_form = matches!(
        (reading.lengths, reading.digits),
        ([3, 3, 4], [b'2'..=b'9', ..]) | ([1, 3, 3, 4], [b'1', b'2'..=b'9', ..])
    );
    is_form && !reading.is_joined_by(b' ')
}

/// An area code in brackets, or after the trunk prefix 0.
fn is_national(reading: &Reading) -> bool {
    let digits = reading.digits.len();
    if reading.written[0] == b'(' {
        return matches!(reading.lengths, [2 | 3, 3..=5, 3 | 4]) && digits >= 9;
    }
    let has_trunk = matches!(reading.digits, [b'0', b'1'..=b'9', ..]) && matches!(digits, 10 | 11);
    has_trunk
        && match reading.lengths {
            // Pairs with spaces or dashes could be a hex dump or a time.
            [2, 2, 2, 2, 2] => reading.is_joined_by(b'.'),
            [2..=5, 3 | 4, 3 | 4] | [3..=5, 2 | 3, 2, 2] | [4 | 5, 6..=8] => {
                reading.is_joined_by(b' ') || reading.is_joined_by(b'-')
            }
            _ => false,
        }
}
