//! The four composition profiles and their knobs (§7.2).

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Point;

/// What follows an approval under `sequential/first_deny`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnApproval {
    /// The action goes ahead, and later interceptors never run.
    #[default]
    Stop,
    /// The approval stands in for the deny, and the pass goes on.
    Resume,
}

/// What conflicting transforms, or a disagreement, become.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnConflict {
    /// A plain deny.
    #[default]
    Deny,
    /// A deny that an approval can lift.
    Approval,
}

/// How the verdicts of several interceptors become one. The set is closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "profile")]
pub enum Profile {
    /// In order, each seeing the rewrites before it, until one denies.
    #[serde(rename = "sequential/first_deny")]
    FirstDeny {
        /// What follows an approval.
        on_approval: OnApproval,
    },
    /// All, in order, each seeing the rewrites before it. The most severe verdict wins.
    #[serde(rename = "sequential/run_all")]
    RunAll,
    /// All, on the original context. The most severe verdict wins.
    #[serde(rename = "parallel/strictest")]
    Strictest {
        /// What two or more transforms become.
        on_transform_conflict: OnConflict,
    },
    /// All, on the original context. Anything but an allow from each is a disagreement.
    #[serde(rename = "parallel/unanimous")]
    Unanimous {
        /// What a disagreement becomes.
        on_disagreement: OnConflict,
    },
}

/// Knobs as a configuration gives them, before they are matched with a profile.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "see `Profile`")]
pub struct Knobs {
    pub on_approval: Option<OnApproval>,
    pub on_disagreement: Option<OnConflict>,
    pub on_transform_conflict: Option<OnConflict>,
}

/// Why a name and its knobs are no profile.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileError {
    /// The most permissive verdict was to win.
    #[error(
        "most-permissive-wins is not offered: one lax interceptor would cancel all the others unseen. \
         An interceptor that only advises can allow with warnings or labels"
    )]
    MostPermissive,
    /// Some number of allows was to be enough.
    #[error(
        "a k-of-n quorum is not offered: n-k controls would be overruled on every action. \
         To let a person settle a split, use parallel/unanimous with on_disagreement = \"approval\""
    )]
    Quorum,
    /// No profile has the name.
    #[error("the profiles are {}", Profile::ALL.map(Profile::name).join(", "))]
    Unknown,
    /// The knob belongs to another profile.
    #[error("`{knob}` belongs to {owner}: remove it, or choose that profile")]
    ForeignKnob {
        /// The knob's key.
        knob: &'static str,
        /// The profile that has it.
        owner: &'static str,
    },
}

impl ProfileError {
    /// The reason against a rejected policy, if `word` asks for one under any usual spelling.
    #[doc(hidden)]
    pub fn rejected_policy(word: &str) -> Option<Self> {
        let word = word.to_ascii_lowercase().replace(['-', ' '], "_");
        let has = |parts: &[&str]| parts.iter().any(|part| word.contains(part));
        if has(&["permissive", "any_allow", "first_allow"]) {
            Some(Self::MostPermissive)
        } else {
            has(&["quorum", "_of_", "kofn", "majority"]).then_some(Self::Quorum)
        }
    }
}

impl Profile {
    /// Each profile, with its knob at the default.
    pub const ALL: [Self; 4] = [
        Self::FirstDeny {
            on_approval: OnApproval::Stop,
        },
        Self::RunAll,
        Self::Strictest {
            on_transform_conflict: OnConflict::Deny,
        },
        Self::Unanimous {
            on_disagreement: OnConflict::Deny,
        },
    ];

    /// The profile with this name and these knobs.
    ///
    /// # Errors
    /// If there is no such profile, or a knob belongs to another.
    pub fn named(name: &str, mut knobs: Knobs) -> Result<Self, ProfileError> {
        let Some(mut profile) = Self::ALL.into_iter().find(|profile| profile.name() == name) else {
            return Err(ProfileError::rejected_policy(name).unwrap_or(ProfileError::Unknown));
        };
        match &mut profile {
            Self::FirstDeny { on_approval } => {
                *on_approval = knobs.on_approval.take().unwrap_or_default()
            }
            Self::RunAll => {}
            Self::Strictest {
                on_transform_conflict: knob,
            } => *knob = knobs.on_transform_conflict.take().unwrap_or_default(),
            Self::Unanimous {
                on_disagreement: knob,
            } => *knob = knobs.on_disagreement.take().unwrap_or_default(),
        }
        let [first_deny, _, strictest, unanimous] = Self::ALL.map(Self::name);
        let left_over = [
            (knobs.on_approval.is_some(), "on_approval", first_deny),
            (
                knobs.on_transform_conflict.is_some(),
                "on_transform_conflict",
                strictest,
            ),
            (
                knobs.on_disagreement.is_some(),
                "on_disagreement",
                unanimous,
            ),
        ];
        match left_over.into_iter().find(|(set, ..)| *set) {
            Some((_, knob, owner)) => Err(ProfileError::ForeignKnob { knob, owner }),
            None => Ok(profile),
        }
    }

    /// The name on the wire.
    pub const fn name(self) -> &'static str {
        match self {
            Self::FirstDeny { .. } => "sequential/first_deny",
            Self::RunAll => "sequential/run_all",
            Self::Strictest { .. } => "parallel/strictest",
            Self::Unanimous { .. } => "parallel/unanimous",
        }
    }

    /// Whether interceptors see the rewrites of those before them.
    pub const fn is_sequential(self) -> bool {
        matches!(self, Self::FirstDeny { .. } | Self::RunAll)
    }
}

impl Default for Profile {
    fn default() -> Self {
        Self::ALL[0]
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The profile at each point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Composition([Profile; 8]);

impl Composition {
    /// Uses another profile at one point.
    #[must_use]
    pub fn with(mut self, point: Point, profile: Profile) -> Self {
        self.0[point as usize] = profile;
        self
    }

    /// The profile in force at `point`.
    pub fn at(&self, point: Point) -> Profile {
        self.0[point as usize]
    }
}

impl From<Profile> for Composition {
    fn from(profile: Profile) -> Self {
        Self([profile; 8])
    }
}
