//! Private keys in PEM and OpenPGP armour, also where that is encoded in base64 again.

use std::ops::Range;

use masking::Detection;
use masking::places::{Block, Places};
use masking::scan::{byte, ends_with, run, run_back, run_up_to};

use crate::formats::Alphabet;
use crate::text::{is_base64, is_exactly_at};

pub const KIND: &str = "private_key";

pub const BEGIN: &str = "-----BEGIN ";
const DASHES: &[u8] = b"-----";

/// Shorter than a line of any key, and longer than the words that code puts between two markers.
const MIN_LINE: usize = 40;

/// `PRIVATE KEY-----` in base64, at each of the three places in a group where it may start.
pub const ENCODED_LABELS: [&str; 3] = [
    "UFJJVkFURSBLRVktLS0t",
    "BSSVZBVEUgS0VZLS0tLS",
    "QUklWQVRFIEtFWS0tLS0",
];

/// Two markers around the shortest key, in base64.
const MIN_ENCODED: usize = 140;

/// The search of one text. It reads no part twice for one marker, which keeps the time linear.
#[derive(Default)]
pub struct Search {
    armoured_end: usize,
    encoded_ends: [usize; ENCODED_LABELS.len()],
}

impl Search {
    /// The key whose marker or encoded label starts at `at`, if there is one. Places must rise.
    pub fn at(&mut self, text: &[u8], at: usize) -> Option<Detection> {
        let span = if is_exactly_at(text, at, BEGIN) && at >= self.armoured_end {
            self.armoured_end = block(text, marker(text, at, BEGIN.as_bytes())?)?;
            at..self.armoured_end
        } else {
            let label = (ENCODED_LABELS.iter()).position(|it| is_exactly_at(text, at, it))?;
            let floor = &mut self.encoded_ends[label];
            let span = (at >= *floor).then(|| encoded(text, *floor, at))?;
            *floor = span.end;
            (span.len() >= MIN_ENCODED).then_some(span)?
        };
        Some(Detection {
            span,
            kind: KIND,
            likely_real: true,
        })
    }
}

/// Takes all of the base64 around `at`, back to `floor`. It may be a whole file that has the key in it.
#[inline(never)]
fn encoded(text: &[u8], floor: usize, at: usize) -> Range<usize> {
    let start = run_back(text, at, at - floor, is_base64);
    let mut end = run(text, at, is_base64);
    // `base64` breaks its output into lines of one length, and a shorter last one.
    let width = end - start;
    let mut is_full = matches!(width, 60 | 64 | 76);
    while is_full && matches!(byte(text, end), b'\r' | b'\n') {
        let line = run(text, end, |b| b.is_ascii_whitespace());
        let after = run(text, line, is_base64);
        if after == line || !matches!(byte(text, after), 0..=b' ' | b'=' | b'"') {
            break;
        }
        (is_full, end) = (after - line == width, after);
    }
    start..run_up_to(text, end, 2, |b| b == b'=')
}

/// Where the marker of a private key that starts at `start` ends.
fn marker(text: &[u8], start: usize, opening: &[u8]) -> Option<usize> {
    text[start..].starts_with(opening).then_some(())?;
    let is_label = |b: u8| b == b' ' || Alphabet::Upper.holds(b);
    let end = run_up_to(text, start + opening.len(), 40, is_label);
    let is_private = ["PRIVATE KEY", "PRIVATE KEY BLOCK"]
        .iter()
        .any(|label| ends_with(&text[..end], label));
    (is_private && text[end..].starts_with(DASHES)).then_some(end + DASHES.len())
}

fn next_dashes(text: &[u8], from: usize) -> Option<usize> {
    let ends = |block: Block| block.equal_to(0, b'-') & block.equal_to(4, b'-');
    let mut places = Places::new(&text[from..], ends).map(|at| from + at);
    places.find(|&at| text[at..].starts_with(DASHES))
}

/// Lines may carry numbers, quotes or diff signs, so all up to the closing marker is taken.
#[inline(never)]
fn block(text: &[u8], body: usize) -> Option<usize> {
    let next = next_dashes(text, body).unwrap_or(text.len());
    // A diff's own minus sign may stand before the marker.
    let last = run(text, next, |b| b == b'-')
        .saturating_sub(DASHES.len())
        .max(next);
    let is_base64 = |b| b != b'-' && Alphabet::Base64.holds(b);
    let mut end = None;
    let mut at = body;
    // Headers, line numbers and indentation lie between the lines; a longer gap is other text.
    while at < next && at - end.unwrap_or(body) < 200 {
        let line = run(text, at, is_base64);
        if line - at >= MIN_LINE {
            end = Some(line);
        }
        at = line + 1;
    }
    let end = end?;
    let closed = marker(text, last, b"-----END ").filter(|_| at >= next);
    // Output that was cut off has no closing marker, and may end in part of a line.
    closed.or_else(|| {
        let line = run(text, end, |b| b == b'\r' || b == b'\n');
        let line = run(text, line, is_base64);
        let is_whole = matches!(byte(text, line), 0 | b'\r' | b'\n' | b'"');
        Some(if is_whole {
            run_back(text, line, line - end, |b| !is_base64(b))
        } else {
            end
        })
    })
}
