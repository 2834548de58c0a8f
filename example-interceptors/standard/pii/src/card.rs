//! Payment card numbers.

use std::ops::Range;

use masking::scan::{before, is_word, run_up_to};

use crate::detector::Kind;
use crate::number::{Number, Reading};

const CUES: &[&str] = &[
    "amex",
    "card",
    "cards",
    "cc",
    "credit",
    "creditcard",
    "debit",
    "maestro",
    "mastercard",
    "pan",
    "visa",
];

/// What a column of cards is called.
pub const NAMES: &[&str] = &[
    "card",
    "cardno",
    "cardnumber",
    "cc",
    "ccn",
    "ccnum",
    "creditcard",
    "pan",
];

/// How far the end of a call is looked for.
const MAX_ARGUMENTS: usize = 60;

/// One number in ten passes the checksum, so it also takes a known range or a word such as "card".
pub fn find(number: &Number) -> Option<Range<usize>> {
    let is_card = |reading: &Reading| {
        is_grouped_as_card(reading)
            && passes_luhn(reading.digits)
            && (is_in_common_range(reading.digits) && !is_constant(number, reading)
                || number.column == Some(Kind::Card)
                || number.follows(CUES))
    };
    number.readings().find(is_card).map(|reading| reading.span)
}

/// A negative number, or a literal among a call's arguments in source code.
fn is_constant(number: &Number, reading: &Reading) -> bool {
    let (text, span) = (number.text, &reading.span);
    let is_negative = before(text, span.start) == b'-'
        && matches!(before(text, span.start - 1), b' ' | b'(' | b'[' | b'=');
    let end = run_up_to(text, span.end, MAX_ARGUMENTS, |b| {
        is_word(b) || b", -".contains(&b)
    });
    reading.is_plain()
        && (is_negative || text[span.end..end].starts_with(b", ") && text[end..].starts_with(b");"))
}

fn is_grouped_as_card(reading: &Reading) -> bool {
    matches!(
        reading.lengths,
        [12..=19] | [4, 4, 4] | [4, 4, 4, 1..=4] | [4, 4, 4, 4, 1..=3] | [4, 6, 4 | 5]
    ) && !reading.written.iter().any(|b| b"+.()".contains(b))
}

fn is_in_common_range(digits: &[u8]) -> bool {
    let issuer = digits[..4]
        .iter()
        .fold(0, |value, digit| value * 10 + u32::from(digit - b'0'));
    match digits.len() {
        // Diners Club
        14 => matches!(issuer, 3000..=3059 | 3600..=3699 | 3800..=3999),
        // American Express
        15 => matches!(issuer, 3400..=3499 | 3700..=3799),
        // Mir, Mastercard, JCB, Visa, Discover, UnionPay
        16 => {
            matches!(issuer, 2200..=2204 | 2221..=2720 | 3528..=3589 | 4000..=5599 | 6011 | 6200..=6299 | 6440..=6599)
        }
        _ => false,
    }
}

fn passes_luhn(digits: &[u8]) -> bool {
    let weighed = digits.iter().rev().enumerate().map(|(place, digit)| {
        let value = usize::from(digit - b'0') << (place % 2);
        value / 10 + value % 10
    });
    weighed.sum::<usize>().is_multiple_of(10) && digits.iter().any(|&digit| digit != b'0')
}
