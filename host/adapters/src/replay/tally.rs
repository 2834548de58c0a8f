//! Counts of verdicts, and how long they took, in fixed memory.

use std::time::Duration;

use hdrhistogram::Histogram;
use hookcell::{Point, Verdict};
use serde::{Serialize, Serializer};

use super::emission::Emission;
use super::verdict_class::VerdictClass;

/// An hour, in nanoseconds. Anything slower counts as that.
const SLOWEST: u64 = 3_600_000_000_000;

/// `allow`, `transform` and `deny` add up to the total. The others are kinds of `deny`.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    /// Allows.
    pub allow: u64,
    /// Transforms.
    pub transform: u64,
    /// Denies of every kind.
    pub deny: u64,
    /// Some of those denies, by kind.
    #[serde(skip)]
    pub kinds: Denies,
}

/// The denies that are not an interceptor's plain one.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Denies {
    /// An approval could lift them.
    pub liftable: u64,
    /// Rewrites did not combine.
    pub conflict: u64,
    /// The verdicts were not all allows.
    pub disagreement: u64,
    /// Something broke.
    pub fault: u64,
}

impl Counts {
    fn add(&mut self, class: VerdictClass) {
        match class {
            VerdictClass::Allow => self.allow += 1,
            VerdictClass::Transform => self.transform += 1,
            _ => self.deny += 1,
        }
        match class {
            VerdictClass::Liftable => self.kinds.liftable += 1,
            VerdictClass::Conflict => self.kinds.conflict += 1,
            VerdictClass::Disagreement => self.kinds.disagreement += 1,
            VerdictClass::Fault => self.kinds.fault += 1,
            VerdictClass::Allow | VerdictClass::Transform | VerdictClass::Deny => {}
        }
    }

    /// How many verdicts there were.
    pub fn total(&self) -> u64 {
        self.allow + self.transform + self.deny
    }
}

/// Some verdicts, and how long they took.
pub struct Tally {
    /// The verdicts.
    pub counts: Counts,
    /// Their times.
    pub latency: Latency,
}

impl Tally {
    pub(super) fn add(&mut self, verdict: &Verdict, elapsed: Duration) {
        self.counts.add(VerdictClass::of(verdict));
        let nanoseconds = elapsed.as_nanos().try_into().unwrap_or(SLOWEST);
        self.latency.0.saturating_record(nanoseconds);
    }
}

impl Default for Tally {
    fn default() -> Self {
        Self {
            counts: Counts::default(),
            latency: Latency(Histogram::new_with_max(SLOWEST, 2).expect("fixed bounds")),
        }
    }
}

/// Nanoseconds, to two significant digits.
pub struct Latency(Histogram<u64>);

impl Latency {
    /// The median, the 99th percentile and the maximum.
    pub fn summary(&self) -> [Duration; 3] {
        [0.5, 0.99, 1.0].map(|quantile| Duration::from_nanos(self.0.value_at_quantile(quantile)))
    }
}

/// In microseconds.
impl Serialize for Latency {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let microseconds = self.summary().map(|time| time.as_nanos() as f64 / 1e3);
        serializer.collect_map(["p50", "p99", "max"].into_iter().zip(microseconds))
    }
}

/// The combined verdicts at each point, and at all of them together.
#[derive(Default)]
pub struct PointTallies {
    each: [Tally; Point::ALL.len()],
    /// At all points together.
    pub all: Tally,
}

impl PointTallies {
    pub(super) fn add(&mut self, emission: &Emission<'_>) {
        let point = emission.point();
        for tally in [&mut self.each[point as usize], &mut self.all] {
            tally.add(emission.outcome.verdict(), emission.elapsed);
        }
    }

    /// At one point.
    pub fn at(&self, point: Point) -> &Tally {
        &self.each[point as usize]
    }
}
