//! An instant.

use std::fmt;

use jiff::SignedDuration;
use jiff::civil::DateTime;

use crate::error::{Error, Result};
use crate::time::digits::{SECOND, decimals, fraction, has_shape, offset_seconds, split_digits};
use crate::time::zone::Zone;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// The date and time in UTC, in the years 1 to 9999. `jiff::Timestamp` ends a day before CEL's range.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(DateTime);

impl Timestamp {
    pub fn from_seconds(seconds: i64) -> Result<Self> {
        Self(EPOCH).add_nanos(i128::from(seconds) * SECOND)
    }

    /// Reads RFC 3339 alone. jiff's parser also takes other forms, and leap seconds.
    pub fn parse(text: &str) -> Result<Self> {
        let (local, nanos) = rfc3339(text).ok_or(Error::Invalid(
            "write a timestamp as in `2030-01-31T23:59:00Z` or `2030-01-31T23:59:00.5+02:00`",
        ))?;
        Self(local).add_nanos(nanos)
    }

    /// Since the start of 1970.
    pub fn nanos(self) -> i128 {
        self.0.duration_since(EPOCH).as_nanos()
    }

    /// Since the start of 1970, rounded down.
    pub fn seconds(self) -> i64 {
        self.nanos().div_euclid(SECOND) as i64
    }

    pub fn add_nanos(self, nanos: i128) -> Result<Self> {
        let sum = shift(self.0, nanos).filter(|time| time.year() >= 1);
        sum.map(Self).ok_or(Error::OutOfRange)
    }

    /// What calendars and clocks in `zone` show.
    pub fn local(self, zone: &Zone) -> Result<DateTime> {
        let offset = i128::from(zone.offset_at(self.seconds())) * SECOND;
        shift(self.0, offset).ok_or(Error::OutOfRange)
    }
}

fn shift(time: DateTime, nanos: i128) -> Option<DateTime> {
    let by = SignedDuration::try_from_nanos_i128(nanos)?;
    time.checked_add(by).ok()
}

/// The written time in whole seconds, and the nanoseconds that its fraction and offset add.
fn rfc3339(text: &str) -> Option<(DateTime, i128)> {
    const SHAPE: &str = "0000-00-00T00:00:00";
    let (head, rest) = text.split_at_checked(SHAPE.len())?;
    if !has_shape(head, SHAPE) {
        return None;
    }
    let (part, zone) = match rest.strip_prefix('.').map(split_digits) {
        Some(("", _)) => return None,
        Some(split) => split,
        None => ("", rest),
    };
    let offset = match zone {
        "Z" => 0,
        _ if zone.starts_with(['+', '-']) => offset_seconds(zone)?,
        _ => return None,
    };
    let two = |at: usize| head[at..at + 2].parse().ok();
    let year = head[..4].parse().ok()?;
    let local = DateTime::new(year, two(5)?, two(8)?, two(11)?, two(14)?, two(17)?, 0).ok()?;
    Some((local, fraction(part, SECOND) - i128::from(offset) * SECOND))
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = self.0;
        let (year, month, day) = (time.year(), time.month(), time.day());
        let (hour, minute, second) = (time.hour(), time.minute(), time.second());
        let decimals = decimals(time.subsec_nanosecond().into());
        write!(f, "{year:04}-{month:02}-{day:02}T")?;
        write!(f, "{hour:02}:{minute:02}:{second:02}{decimals}Z")
    }
}
