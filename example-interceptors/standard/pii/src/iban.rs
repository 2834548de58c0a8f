//! International bank account numbers.

use std::ops::Range;

use masking::scan::{before, byte, is_word, run_up_to};

use crate::cue::is_any;

/// The countries that use IBANs, by the length of their numbers.
const LENGTHS: &[(usize, &str)] = &[
    (15, "NO"),
    (16, "BE"),
    (18, "DK FI FK FO GL NL SD"),
    (19, "MK SI"),
    (20, "AT BA EE KZ LT LU MN XK"),
    (21, "CH HR LI LV"),
    (22, "BG BH CR DE GB GE IE ME RS VA"),
    (23, "AE GI IL IQ OM SO TL"),
    (24, "AD CZ ES MD PK RO SA SE SK TN VG"),
    (25, "LY PT ST"),
    (26, "IS TR"),
    (27, "BI DJ FR GR IT MC MR SM"),
    (28, "AL AZ BY CY DO GT HN HU LB NI PL SV"),
    (29, "BR EG PS QA UA"),
    (30, "JO KW MU YE"),
    (31, "MT SC"),
    (32, "LC"),
    (33, "RU"),
];

/// Those whose code is hexadecimal, and whose numbers have no letters. A hash may start like one.
const ONLY_DIGITS: &[&str] = &["AE", "BA", "BE", "DE", "EE"];

/// The IBAN whose country code is at `start`, written in one piece or in groups of four.
pub fn at(text: &[u8], start: usize) -> Option<Range<usize>> {
    let head = text.get(start..start + 4)?;
    let is_head = head[..2].iter().all(u8::is_ascii_alphabetic) && head[3].is_ascii_digit();
    if !is_head || is_word(before(text, start)) {
        return None;
    }
    let is_country = |code: &[u8]| code[..2].eq_ignore_ascii_case(&head[..2]);
    let (length, _) = LENGTHS
        .iter()
        .find(|(_, codes)| codes.as_bytes().chunks(3).any(is_country))?;

    let mut end = start + 4;
    for done in (4..*length).step_by(4) {
        let group = end + usize::from(matches!(byte(text, end), b' ' | b'-'));
        let wanted = (length - done).min(4);
        end = run_up_to(text, group, wanted, |b| b.is_ascii_alphanumeric());
        if end - group < wanted {
            return None;
        }
    }
    let account = &text[start + 4..end];
    let has = |class: fn(&u8) -> bool| account.iter().any(class);
    // Letters of both cases are base64.
    if has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase)
        || has(u8::is_ascii_alphabetic) && is_any(&head[..2], ONLY_DIGITS)
    {
        return None;
    }
    let rotated = account.iter().chain(head);
    let remainder = rotated
        .filter_map(|&b| char::from(b).to_digit(36))
        .fold(0, |sum, value| {
            (sum * if value < 10 { 10 } else { 100 } + value) % 97
        });
    (remainder == 1 && !is_word(byte(text, end))).then_some(start..end)
}
