//! The decisions that differ between the baseline and the policy.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;

use hookcell::{Mode, Point};
use serde::{Deserialize, Serialize};

use super::emission::{Emission, Place, Position};
use super::spool::Spool;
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
    /// The mode of its policy.
    pub mode: Mode,
}

impl ComparedVerdict {
    fn of(emission: &Emission<'_>) -> Self {
        let outcome = emission.outcome;
        let rewritten = outcome.target().filter(|_| outcome.is_rewritten());
        Self {
            class: VerdictClass::of(outcome.verdict()),
            reason: outcome.verdict().reason.clone(),
            mode: outcome.record().mode,
            rewrite: rewritten.map(|target| {
                if emission.point() == Point::PreModelCall {
                    return emission.history.hash_with(target);
                }
                let mut hasher = DefaultHasher::new();
                target.view().canonical().hash(&mut hasher);
                hasher.finish()
            }),
        }
    }

    /// The class to compare with `other`'s. Beside a policy that enforces, one that only watches
    /// lets everything through. Two that only watch are compared by what they would do.
    fn class_beside(&self, other: &Self) -> VerdictClass {
        match (self.mode, other.mode) {
            (Mode::EvaluateOnly, Mode::Enforce) => VerdictClass::Allow,
            _ => self.class,
        }
    }
}

/// What a change means for the step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// It went ahead, and is now denied or needs approval.
    NewlyBlocked,
    /// It was denied or needed approval, and now goes ahead.
    NewlyAllowed,
    /// It went ahead as it was, and is now rewritten.
    NewlyRewritten,
    /// It was rewritten, and now goes ahead as it is.
    NoLongerRewritten,
    /// It gets another rewrite, or another kind of deny.
    Other,
}

impl ChangeKind {
    /// In the order of reports.
    pub const ALL: [Self; 5] = [
        Self::NewlyBlocked,
        Self::NewlyAllowed,
        Self::NewlyRewritten,
        Self::NoLongerRewritten,
        Self::Other,
    ];

    fn between(before: &ComparedVerdict, after: &ComparedVerdict) -> Option<Self> {
        use VerdictClass::{Allow, Transform};
        let rewrites = before.rewrite.zip(after.rewrite);
        let is_same = before.class == after.class && rewrites.is_none_or(|(a, b)| a == b);
        match (before.class_beside(after), after.class_beside(before)) {
            (old, new) if old == new && is_same => None,
            (Allow, Allow) | (Transform, Transform) => Some(Self::Other),
            (Allow, Transform) => Some(Self::NewlyRewritten),
            (Transform, Allow) => Some(Self::NoLongerRewritten),
            (Allow | Transform, _) => Some(Self::NewlyBlocked),
            (_, Allow | Transform) => Some(Self::NewlyAllowed),
            _ => Some(Self::Other),
        }
    }
}

/// All that the two policies decide differently.
#[derive(Default)]
pub struct Changes {
    /// In the order of the recording.
    pub list: Spool<Change>,
    counts: BTreeMap<ChangeKind, u64>,
}

impl Changes {
    pub(super) fn push(&mut self, change: &Change) -> io::Result<()> {
        *self.counts.entry(change.kind).or_default() += 1;
        self.list.push(change)
    }

    /// How many are of this kind.
    pub fn count(&self, kind: ChangeKind) -> u64 {
        self.counts.get(&kind).copied().unwrap_or(0)
    }
}

/// A step that the two policies decide or rewrite differently.
#[derive(Serialize, Deserialize)]
pub struct Change {
    /// What that means for it.
    pub kind: ChangeKind,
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
        Some(Change {
            kind: ChangeKind::between(before, &after)?,
            place: emission.place(),
            point: emission.point(),
            before: before.clone(),
            after,
        })
    }
}
