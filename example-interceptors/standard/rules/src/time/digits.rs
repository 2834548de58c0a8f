//! The numbers inside written times.

pub const SECOND: i128 = 1_000_000_000;

/// Splits off the digits that `text` starts with.
pub fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Whether `text` is as `shape`, in which each `0` stands for any digit.
pub fn has_shape(text: &str, shape: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| byte == wanted || wanted == b'0' && byte.is_ascii_digit();
    text.len() == shape.len() && text.bytes().zip(shape.bytes()).all(fits)
}

/// The whole nanoseconds in a fraction of `unit`, given the digits after the point.
pub fn fraction(digits: &str, unit: i128) -> i128 {
    let tenth = |sum, digit: u8| (sum + i128::from(digit - b'0') * unit) / 10;
    digits.bytes().rev().fold(0, tenth)
}

/// The point and the digits for a part of a second, or nothing for zero.
pub fn decimals(nanos: i128) -> String {
    let written = format!(".{nanos:09}");
    written.trim_end_matches(['0', '.']).to_owned()
}

/// The seconds in an offset from UTC such as `-02:30`. The sign may be left out.
pub fn offset_seconds(text: &str) -> Option<i32> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !has_shape(digits, "00:00") {
        return None;
    }
    let (hours, minutes): (i32, i32) = (digits[..2].parse().ok()?, digits[3..].parse().ok()?);
    (hours < 24 && minutes < 60).then_some(sign * (hours * 60 + minutes) * 60)
}
