//! US Social Security numbers.

use std::ops::Range;

use crate::detector::Kind;
use crate::number::{Number, Reading};

pub const CUES: &[&str] = &["social", "ssn", "ssns", "socialsecuritynumber"];

pub fn find(number: &Number) -> Option<Range<usize>> {
    let is_ssn = |reading: &Reading| {
        matches!(reading.lengths, [3, 2, 4] | [9])
            && can_be_issued(reading.digits)
            && (reading.lengths.len() == 3 && reading.is_joined_by(b'-')
                || number.column == Some(Kind::Ssn)
                || number.follows(CUES))
    };
    number.readings().find(is_ssn).map(|reading| reading.span)
}

/// There is no checksum, but some areas, groups and serials are never given out.
fn can_be_issued(digits: &[u8]) -> bool {
    !matches!(&digits[..3], b"000" | b"666" | [b'9', ..])
        && &digits[3..5] != b"00"
        && &digits[5..] != b"0000"
}
