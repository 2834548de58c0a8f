//! Sorts verdicts as reports show them.

use std::fmt;

use console::Style;
use hookcell::{Config, DecisionKind, HostError, Point, Profile, Verdict};
use serde::{Deserialize, Serialize};

/// A decision, with the kinds of deny told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Allow,
    Transform,
    /// An interceptor's deny that an approval could lift.
    Liftable,
    /// An interceptor's plain deny.
    Deny,
    /// The profile's own deny for rewrites that do not combine.
    Conflict,
    /// The profile's own deny for verdicts that are not all allows.
    Disagreement,
    /// Something broke.
    Fault,
}

impl Ruling {
    pub fn of(verdict: &Verdict) -> Self {
        match (verdict.host_error(), verdict.kind()) {
            (Some(error), _) if error.is_fault() => Self::Fault,
            (Some(HostError::TransformConflict), _) => Self::Conflict,
            (Some(_), _) => Self::Disagreement,
            (None, DecisionKind::Allow) => Self::Allow,
            (None, DecisionKind::Transform) => Self::Transform,
            (None, DecisionKind::Deny) if verdict.is_liftable() => Self::Liftable,
            (None, DecisionKind::Deny) => Self::Deny,
        }
    }

    pub fn style(self) -> Style {
        match self {
            Self::Allow => Style::new().green(),
            Self::Transform => Style::new().cyan(),
            Self::Liftable => Style::new().yellow(),
            Self::Deny => Style::new().red(),
            Self::Conflict | Self::Disagreement => Style::new().magenta(),
            Self::Fault => Style::new().red().bold(),
        }
    }
}

/// The name, in its colour.
impl fmt::Display for Ruling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::Allow => "allow",
            Self::Transform => "transform",
            Self::Liftable => "liftable",
            Self::Deny => "deny",
            Self::Conflict => "conflict",
            Self::Disagreement => "disagreement",
            Self::Fault => "fault",
        };
        self.style().apply_to(name).fmt(f)
    }
}

/// `config` with `profile` at every point. Where it has that profile already, its knob stays.
pub fn under(mut config: Config, profile: Profile) -> Config {
    for point in Point::ALL {
        if config.composition.at(point).name() != profile.name() {
            config.composition = config.composition.with(point, profile);
        }
    }
    config
}
