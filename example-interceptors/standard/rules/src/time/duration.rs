//! A signed span of time.

use std::fmt;

use crate::error::{Error, Result};
use crate::time::digits::{SECOND, decimals, fraction, split_digits};

const MALFORMED: Error =
    Error::Invalid("write a duration as in `1h30m` or `-1.5s`, with h, m, s, ms, us or ns");

/// Nanoseconds in 64 bits, which is CEL's range: about 292 years either way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duration(i64);

impl Duration {
    pub fn from_nanos(nanos: i128) -> Result<Self> {
        nanos.try_into().map(Self).map_err(|_| Error::OutOfRange)
    }

    pub fn nanos(self) -> i128 {
        self.0.into()
    }

    pub fn parse(text: &str) -> Result<Self> {
        let sign = if text.starts_with('-') { -1 } else { 1 };
        let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
        if rest == "0" {
            return Ok(Self(0));
        }
        let mut sum = Self(0);
        loop {
            let (nanos, after) = term(rest)?;
            sum = Self::from_nanos(sum.nanos() + sign * nanos)?;
            if after.is_empty() {
                return Ok(sum);
            }
            rest = after;
        }
    }
}

/// Reads one number with its unit, and gives its nanoseconds and the text that follows.
fn term(text: &str) -> Result<(i128, &str)> {
    let (whole, rest) = split_digits(text);
    let (part, rest) = rest.strip_prefix('.').map_or(("", rest), split_digits);
    let end = rest.find(|c: char| c == '.' || c.is_ascii_digit());
    let (unit, rest) = rest.split_at(end.unwrap_or(rest.len()));
    let unit = match unit {
        "h" => 3600 * SECOND,
        "m" => 60 * SECOND,
        "s" => SECOND,
        "ms" => 1_000_000,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1000,
        "ns" => 1,
        _ => return Err(MALFORMED),
    };
    let whole: u64 = match (whole, part) {
        ("", "") => return Err(MALFORMED),
        ("", _) => 0,
        _ => whole.parse().map_err(|_| Error::OutOfRange)?,
    };
    Ok((i128::from(whole) * unit + fraction(part, unit), rest))
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, nanos) = (if self.0 < 0 { "-" } else { "" }, self.nanos().abs());
        write!(f, "{sign}{}{}s", nanos / SECOND, decimals(nanos % SECOND))
    }
}
