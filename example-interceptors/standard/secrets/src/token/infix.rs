//! Tokens whose telling part is not at their start.

use std::ops::RangeInclusive;

use masking::Detection;
use masking::scan::{run_back, run_up_to};

use crate::formats::Alphabet;
use crate::randomness::{GENERATED, score};
use crate::text::is_exactly_at;

pub struct Infix {
    pub kind: &'static str,
    pub marker: &'static str,
    /// The lengths of the parts before and after the marker.
    head: RangeInclusive<usize>,
    tail: RangeInclusive<usize>,
    in_head: fn(u8) -> bool,
    in_tail: fn(u8) -> bool,
}

const fn infix(
    kind: &'static str,
    (in_head, head): Part,
    marker: &'static str,
    (in_tail, tail): Part,
) -> Infix {
    Infix {
        kind,
        marker,
        head,
        tail,
        in_head,
        in_tail,
    }
}

type Part = (fn(u8) -> bool, RangeInclusive<usize>);

#[rustfmt::skip]
pub const INFIXES: &[Infix] = &[
    infix("azure", (is_azure, 4..=4), "Q~", (is_azure, 31..=34)),
    infix("mailchimp", (|b| b.is_ascii_hexdigit(), 32..=32), "-us", (|b| b.is_ascii_digit(), 1..=2)),
    infix("maxmind", (|b| Alphabet::Url.holds(b), 36..=36), "_mmk", (|b| b.is_ascii_alphanumeric(), 0..=0)),
    infix("telegram", (|b| b.is_ascii_digit(), 8..=12), ":AA", (|b| Alphabet::Url.holds(b), 33..=33)),
    infix("terraform", (|b| b.is_ascii_alphanumeric(), 14..=14), ".atlasv1.", (|b| Alphabet::Base64.holds(b), 60..=90)),
];

fn is_azure(b: u8) -> bool {
    Alphabet::Dotted.holds(b) || b == b'~'
}

/// The token whose marker starts at `at`, if there is one.
pub fn at(text: &[u8], at: usize) -> Option<Detection> {
    let infix = INFIXES
        .iter()
        .find(|it| is_exactly_at(text, at, it.marker))?;
    let after = at + infix.marker.len();
    let start = run_back(text, at, infix.head.end() + 1, infix.in_head);
    if !infix.head.contains(&(at - start)) {
        return None;
    }
    let end = run_up_to(text, after, infix.tail.end() + 1, infix.in_tail);
    let is_token = infix.tail.contains(&(end - after)) && score(&text[start..end]) >= GENERATED;
    is_token.then_some(Detection {
        span: start..end,
        kind: infix.kind,
        likely_real: true,
    })
}
