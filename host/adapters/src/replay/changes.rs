//! The decisions that differ between the baseline and the policy.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use hookcell::Point;
use serde::{Deserialize, Serialize};

use super::emission::{Emission, Place, Position};
use super::verdict_class::VerdictClass;

/// What is compared of one policy's verdict.
#[derive(Clone, Serialize, Deserialize)]
pub struct ComparedVerdict {
    /// The decision.
    #[serde(rename = "ruling")]
    pub class: VerdictClass,
    /// Its reason, which is shown but not compared.
    pub reason: Option<String>,
    /// A hash of the rewritten target, since two transforms can differ.
    #[serde(skip)]
    rewrite: Option<u64>,
}

impl ComparedVerdict {
    fn of(emission: &Emission<'_>) -> Self {
        let outcome = emission.outcome;
        let rewritten = outcome.target().filter(|_| outcome.is_rewritten());
        Self {
            class: VerdictClass::of(outcome.verdict()),
            reason: outcome.verdict().reason.clone(),
            rewrite: rewritten.map(|target| {
                let mut hasher = DefaultHasher::new();
                target.view().canonical().hash(&mut hasher);
                hasher.finish()
            }),
        }
    }
}

/// A step that the two policies decide or rewrite differently.
#[derive(Serialize, Deserialize)]
pub struct Change {
    /// Where it is recorded.
    pub place: Place,
    /// Where it was judged.
    pub point: Point,
    /// Under the baseline.
    pub before: ComparedVerdict,
    /// Under the policy.
    pub after: ComparedVerdict,
}

/// The baseline's verdicts in one conversation.
#[derive(Default)]
pub struct BaselineVerdicts(HashMap<(Point, Position), ComparedVerdict>);

impl BaselineVerdicts {
    pub fn keep(&mut self, emission: &Emission<'_>) {
        self.0.insert(
            (emission.point(), emission.position),
            ComparedVerdict::of(emission),
        );
    }

    /// A step that only one policy reaches is no change of its own: it follows from an earlier one.
    pub fn compare(&self, emission: &Emission<'_>) -> Option<Change> {
        let before = self.0.get(&(emission.point(), emission.position))?;
        let after = ComparedVerdict::of(emission);
        let other_rewrite = before
            .rewrite
            .zip(after.rewrite)
            .is_some_and(|(a, b)| a != b);
        (before.class != after.class || other_rewrite).then(|| Change {
            place: emission.place(),
            point: emission.point(),
            before: before.clone(),
            after,
        })
    }
}
