//! Counts steps in equal spans of time, for a chart.

use jiff::Timestamp;
use serde::Serialize;

use super::entry::Class;

/// As many bars as a phone can show.
const MAX_BUCKETS: i64 = 60;
const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
/// Spans that a person would pick, in seconds. Longer ones are whole days.
#[rustfmt::skip]
const WIDTHS: [i64; 8] =
    [MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR];

#[derive(Default, Serialize)]
pub(super) struct Counts {
    allow: u64,
    transform: u64,
    ask: u64,
    deny: u64,
}

impl Counts {
    pub fn add(&mut self, class: Class, count: u64) {
        *match class {
            Class::Allow => &mut self.allow,
            Class::Transform => &mut self.transform,
            Class::Ask => &mut self.ask,
            Class::Deny => &mut self.deny,
        } += count;
    }
}

#[derive(Serialize)]
struct Bucket {
    start: Timestamp,
    #[serde(flatten)]
    counts: Counts,
}

#[derive(Serialize)]
pub(super) struct Timeline {
    bucket_seconds: i64,
    /// Oldest first, with no gaps. There are none if there is no step.
    buckets: Vec<Bucket>,
}

impl Timeline {
    /// `steps` has each one's time in milliseconds. The chart covers those, and the span that was
    /// asked for.
    pub fn new(
        steps: impl Iterator<Item = (i64, Class)> + Clone,
        since: Option<Timestamp>,
        until: Option<Timestamp>,
    ) -> Self {
        let until = until.or(since.map(|_| Timestamp::now()));
        let mut first = since.map_or(i64::MAX, |time| time.as_second());
        let mut last = until.map_or(i64::MIN, |time| time.as_second());
        let steps = steps.map(|(millisecond, class)| (millisecond.div_euclid(1000), class));
        if steps.clone().next().is_none() {
            return Self {
                bucket_seconds: MINUTE,
                buckets: Vec::new(),
            };
        }
        for (second, _) in steps.clone() {
            (first, last) = (first.min(second), last.max(second));
        }
        let least = (last - first) / MAX_BUCKETS;
        let width = WIDTHS.into_iter().find(|width| *width >= least);
        let width = width.unwrap_or((least / DAY + 1) * DAY);
        let (first, last) = (first.div_euclid(width), last.div_euclid(width));
        let mut buckets = Vec::from_iter((first..=last).map(|number| Bucket {
            start: Timestamp::from_second(number * width).unwrap_or(Timestamp::MIN),
            counts: Counts::default(),
        }));
        for (second, class) in steps {
            let place = (second.div_euclid(width) - first) as usize;
            buckets[place].counts.add(class, 1);
        }
        Self {
            bucket_seconds: width,
            buckets,
        }
    }
}
