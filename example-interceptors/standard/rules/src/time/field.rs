//! The parts of a time that `getHours()` and its like give.

use jiff::civil::DateTime;

use crate::time::digits::SECOND;
use crate::time::duration::Duration;

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    of_time: fn(DateTime) -> i64,
    of_nanos: Option<fn(i128) -> i128>,
}

impl Field {
    /// Only `getDate` counts from 1.
    const ALL: [Self; 10] = [
        Self::new("getFullYear", |time| time.year().into()),
        Self::new("getMonth", |time| (time.month() - 1).into()),
        Self::new("getDayOfYear", |time| (time.day_of_year() - 1).into()),
        Self::new("getDayOfMonth", |time| (time.day() - 1).into()),
        Self::new("getDate", |time| time.day().into()),
        Self::new("getDayOfWeek", |time| {
            time.weekday().to_sunday_zero_offset().into()
        }),
        Self::new("getHours", |time| time.hour().into()).or_duration(|n| n / (3600 * SECOND)),
        Self::new("getMinutes", |time| time.minute().into()).or_duration(|n| n / (60 * SECOND)),
        Self::new("getSeconds", |time| time.second().into()).or_duration(|n| n / SECOND),
        // Unlike the three above, CEL defines this as a part of the duration, and not as its total.
        Self::new("getMilliseconds", |time| time.millisecond().into())
            .or_duration(|n| n % SECOND / 1_000_000),
    ];

    const fn new(name: &'static str, of_time: fn(DateTime) -> i64) -> Self {
        Self {
            name,
            of_time,
            of_nanos: None,
        }
    }

    const fn or_duration(mut self, of_nanos: fn(i128) -> i128) -> Self {
        self.of_nanos = Some(of_nanos);
        self
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|field| field.name == name)
    }

    pub fn of_time(self, time: DateTime) -> i64 {
        (self.of_time)(time)
    }

    pub fn of_duration(self, duration: Duration) -> Option<i64> {
        Some(self.of_nanos?(duration.nanos()) as i64)
    }
}
