//! Phone numbers, which have no checksum: it takes a telling form, or a word such as "call".

use std::ops::Range;

use crate::number::{Number, Reading};

const CUES: &[&str] = &[
    "answering",
    "call",
    "called",
    "calling",
    "cell",
    "cellphone",
    "contact",
    "desk",
    "dial",
    "fax",
    "hotline",
    "landline",
    "mob",
    "mobile",
    "msisdn",
    "phone",
    "phonenumber",
    "phones",
    "reach",
    "ring",
    "sms",
    "tel",
    "telephone",
    "voicemail",
    "whatsapp",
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
            || number.follows(CUES)
            || number.is_labelled(&longest, LABELS);
        is_phone.then_some(longest)
    });
    reading.map(|reading| reading.span)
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
