//! The commonest reasons, in fixed memory however many different ones guests give.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hookcell::Point;
use serde::Serialize;

use super::emission::{Emission, Place};
use super::verdict_class::VerdictClass;

/// Counts are exact up to this many different reasons, which is far more than a policy has.
const CAPACITY: usize = 512;
/// Enough to see a pattern, and few enough to read.
const PLACES: usize = 3;
const SHOWN: usize = 10;

/// What makes two verdicts or warnings count as the same.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ReasonKey {
    /// Where it was given.
    pub point: Point,
    /// An allow stands for a warning, whatever the verdict that carried it.
    #[serde(rename = "ruling")]
    pub class: VerdictClass,
    /// `None` if the host or the profile gave it.
    pub interceptor: Option<String>,
    /// The reason itself.
    pub reason: Option<String>,
}

/// One reason, and where it occurred.
#[derive(Serialize)]
pub struct Reason {
    /// Which one it is.
    #[serde(flatten)]
    pub key: ReasonKey,
    /// How often it occurred.
    pub count: u64,
    /// That of the first occurrence.
    pub message: Option<String>,
    /// The first few.
    pub places: Vec<Place>,
    /// How often it may have occurred before it was tracked.
    #[serde(skip)]
    missed: u64,
}

/// Space-Saving (Metwally, Agrawal and El Abbadi): when full, the rarest makes way.
#[derive(Default)]
pub struct Reasons(BTreeMap<ReasonKey, Reason>);

impl Reasons {
    pub fn add(&mut self, emission: &Emission<'_>) {
        let (outcome, record) = (emission.outcome, emission.outcome.record());
        let mut note = |class, by: Option<&str>, reason: &Option<String>, message: &Option<_>| {
            let key = ReasonKey {
                point: record.interception_point,
                class,
                interceptor: by.map(str::to_owned),
                reason: reason.clone(),
            };
            let tracked = self.count(key);
            if tracked.places.is_empty() {
                tracked.message.clone_from(message);
            }
            if tracked.places.len() < PLACES {
                tracked.places.push(emission.place());
            }
        };
        let class = VerdictClass::of(outcome.verdict());
        if class != VerdictClass::Allow {
            let by = record
                .decided_by
                .and_then(|index| outcome.answers().get(index));
            let verdict = &record.verdict;
            note(
                class,
                by.map(|by| &*by.name),
                &verdict.reason,
                &verdict.message,
            );
        }
        for answer in outcome.answers() {
            for warning in &answer.verdict.warnings {
                note(
                    VerdictClass::Allow,
                    Some(&answer.name),
                    &warning.reason,
                    &warning.message,
                );
            }
        }
    }

    fn count(&mut self, key: ReasonKey) -> &mut Reason {
        let mut missed = 0;
        if self.0.len() == CAPACITY && !self.0.contains_key(&key) {
            let weighed = self
                .0
                .values()
                .map(|one| (one.count + one.missed, &one.key));
            if let Some((weight, rarest)) = weighed.min_by_key(|(weight, _)| *weight) {
                missed = weight;
                self.0.remove(&rarest.clone());
            }
        }
        let tracked = self.0.entry(key).or_insert_with_key(|key| Reason {
            key: key.clone(),
            count: 0,
            message: None,
            places: Vec::new(),
            missed,
        });
        tracked.count += 1;
        tracked
    }

    pub fn commonest(&self) -> Vec<&Reason> {
        let mut all: Vec<_> = self.0.values().collect();
        all.sort_by_key(|reason| Reverse(reason.count));
        all.truncate(SHOWN);
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_reason_surfaces_among_endless_rare_ones() {
        let key = |reason: String| ReasonKey {
            point: Point::Input,
            class: VerdictClass::Deny,
            interceptor: None,
            reason: Some(reason),
        };
        let mut reasons = Reasons::default();
        for number in 0..4000 {
            reasons.count(key(format!("rare {number}")));
            if number >= 2000 && number % 10 == 0 {
                reasons.count(key("common".into()));
            }
        }
        assert_eq!(reasons.0.len(), CAPACITY);
        let first = reasons.commonest()[0];
        assert_eq!(
            (first.key.reason.as_deref(), first.count),
            (Some("common"), 200)
        );
    }
}
