//! Runs every kind of search over one text.

use std::ops::Range;

use masking::places::{Block, Places, between};
use masking::scan::{before, byte, is_word, run, run_back, run_up_to};
use masking::{Detection, Detector};
use serde::Deserialize;

use crate::number::Number;
use crate::table::Tables;
use crate::{card, email, iban, ip, phone, ssn};

/// Only an e-mail address can be shorter.
const MIN_LENGTH: usize = 7;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Email,
    Phone,
    Card,
    Iban,
    Ssn,
    Ip,
}

impl Kind {
    pub const ALL: [Self; 6] = [
        Self::Email,
        Self::Phone,
        Self::Card,
        Self::Iban,
        Self::Ssn,
        Self::Ip,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Email => "email",
            Self::Phone => "phone",
            Self::Card => "card",
            Self::Iban => "iban",
            Self::Ssn => "ssn",
            Self::Ip => "ip",
        }
    }
}

#[derive(Default)]
pub struct PersonalData {
    pub disabled: Vec<Kind>,
}

impl Detector for PersonalData {
    fn find(&self, key: &str, text: &str, found: &mut Vec<Detection>) {
        // A disabled kind is still recognised, so that it is not masked as another.
        let mut add = |kind: Kind, span: Range<usize>| {
            if !self.disabled.contains(&kind) {
                let likely_real = kind != Kind::Ip || !ip::may_be_numbering(&text[span.clone()]);
                found.push(Detection {
                    span,
                    kind: kind.name(),
                    likely_real,
                });
            }
        };
        let bytes = text.as_bytes();
        email::find(text).for_each(|span| add(Kind::Email, span));
        if bytes.len() < MIN_LENGTH {
            return;
        }
        ip::find_v6(bytes).for_each(|span| add(Kind::Ip, span));

        let (mut at, mut tables) = (0, Tables::new(bytes));
        let is_digit = |block: Block| block.matching(0, |it| between(it, b'0', b'9'));
        let mut digits = Places::new(bytes, is_digit);
        while let Some(digit) = digits.next_from(at) {
            at = match numeric(key.as_bytes(), bytes, digit, &mut tables) {
                Some((kind, span)) if !is_in_guid(bytes, &span) => {
                    add(kind, span.clone());
                    span.end
                }
                _ => end_of_word(bytes, digit),
            };
        }
    }
}

/// Passes over the rest of an id, a date or a decimal, whose tail is no value of its own.
fn end_of_word(text: &[u8], digit: usize) -> usize {
    let mut end = run(text, digit, is_word);
    while matches!(byte(text, end), b'.' | b'-')
        && before(text, end).is_ascii_hexdigit()
        && byte(text, end + 1).is_ascii_digit()
    {
        end = run(text, end + 1, is_word);
    }
    end
}

/// Some groups of a GUID may be all digits, or pass a checksum by chance.
fn is_in_guid(text: &[u8], span: &Range<usize>) -> bool {
    const LENGTH: usize = 36;
    let is_part = |b: u8| b.is_ascii_hexdigit() || b == b'-';
    let is_guid = |window: &[u8]| {
        let mut bytes = window.iter().enumerate();
        bytes.all(|(at, &b)| (b == b'-') == matches!(at, 8 | 13 | 18 | 23))
    };
    let start = run_back(text, span.start, LENGTH - 1, is_part);
    let end = run_up_to(text, span.start, LENGTH, is_part);
    text[start..end].windows(LENGTH).any(is_guid)
}

fn numeric(
    key: &[u8],
    text: &[u8],
    digit: usize,
    tables: &mut Tables,
) -> Option<(Kind, Range<usize>)> {
    if is_word(before(text, digit)) {
        return Some((Kind::Iban, iban::at(text, digit.checked_sub(2)?)?));
    }
    if let Some((address, span)) = ip::v4_at(text, digit) {
        let is_address = ip::is_host(address, key, text, &span, || tables.kind_at(digit));
        return is_address.then_some((Kind::Ip, span));
    }
    let mut number = Number::read(key, text, digit)?;
    // Tables are read only for a number that could be a cell's value.
    number.readings().next()?;
    if before(text, number.start) != b'=' {
        number.column = tables.kind_at(digit);
    }
    let as_kind = |kind, find: fn(&Number) -> Option<Range<usize>>| Some((kind, find(&number)?));
    as_kind(Kind::Card, card::find)
        .or_else(|| as_kind(Kind::Ssn, ssn::find))
        .or_else(|| as_kind(Kind::Phone, phone::find))
}
