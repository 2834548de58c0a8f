//! A declaration whose shape has been checked, with the contract's defaults (§7.7.3).

use std::collections::BTreeMap;

use hookcell_core::{Json, Mode, OnApproval, OnConflict, OnError, Point, PointSet};
use serde::{Deserialize, Deserializer};

/// The versions of the document that are accepted.
pub const DECLARATION_VERSIONS: [&str; 2] =
    ["agent-hooks-declaration/1.0", "agent-hooks-declaration/1.1"];

/// In milliseconds. `None` is unbounded.
type Bound = Option<u64>;

#[derive(Deserialize)]
pub(super) struct Document {
    pub declaration: String,
    pub host: Option<Json>,
    #[serde(default)]
    pub configuration: Configuration,
    #[serde(default)]
    pub surface: Surface,
    pub bindings: Vec<Envelope>,
}

impl Document {
    pub fn points(&self) -> PointSet {
        let stated = self.surface.interception_points.as_deref();
        stated.unwrap_or(&Point::ALL).iter().copied().collect()
    }

    pub fn points_of(&self, binding: &Envelope) -> PointSet {
        let own = binding.at.as_ref().map(|at| at.iter().copied().collect());
        own.unwrap_or_else(|| self.points())
    }

    pub fn timeout_of(&self, binding: &Envelope) -> Bound {
        let usual = self.configuration.timeouts.interceptor();
        binding.timeout_ms.unwrap_or(usual)
    }
}

#[derive(Deserialize)]
#[serde(default)]
pub(super) struct Configuration {
    pub mode: Mode,
    pub composition: Composition,
    pub identity_provider: Option<String>,
    pub approval: Approval,
    pub posture: Posture,
    pub failure: Failure,
    pub timeouts: Timeouts,
}

impl Default for Configuration {
    fn default() -> Self {
        Self {
            mode: Mode::default(),
            composition: Composition::default(),
            identity_provider: Some("jcs-sha256".to_owned()),
            approval: Approval::default(),
            posture: Posture::default(),
            failure: Failure::default(),
            timeouts: Timeouts::default(),
        }
    }
}

#[derive(Default, Deserialize)]
pub(super) struct Composition {
    pub profile: Option<String>,
    pub on_approval: Option<OnApproval>,
    pub on_disagreement: Option<OnConflict>,
    pub on_transform_conflict: Option<OnConflict>,
}

#[derive(Default, Deserialize)]
pub(super) struct Approval {
    pub resolver: Option<String>,
    pub redactor: Option<String>,
}

#[derive(Default, Deserialize)]
pub(super) struct Posture {
    pub tool_seam_host_error: Option<String>,
}

#[derive(Default, Deserialize)]
pub(super) struct Failure {
    #[serde(default)]
    pub on_error: OnError,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Timeouts {
    #[serde(deserialize_with = "stated")]
    pub interceptor_ms: Option<Bound>,
    #[serde(deserialize_with = "stated")]
    pub approval_resolver_ms: Option<Bound>,
}

impl Timeouts {
    pub fn interceptor(&self) -> Bound {
        self.interceptor_ms.unwrap_or(Some(5000))
    }

    pub fn approval(&self) -> Bound {
        self.approval_resolver_ms.unwrap_or(self.interceptor())
    }
}

#[derive(Default, Deserialize)]
pub(super) struct Surface {
    pub interception_points: Option<Vec<Point>>,
    pub capabilities: Option<Vec<String>>,
    /// For each profile, the values of its knob.
    pub profiles: Option<BTreeMap<String, BTreeMap<String, Vec<String>>>>,
    pub buffered_output: Option<bool>,
    pub declaration_versions: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub(super) struct Envelope {
    pub id: String,
    pub kind: String,
    #[serde(default = "Json::empty_object")]
    pub config: Json,
    pub at: Option<Vec<Point>>,
    #[serde(default, deserialize_with = "stated")]
    pub timeout_ms: Option<Bound>,
    pub on_error: Option<OnError>,
}

/// Tells a member that is `null` from one that is absent.
fn stated<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Bound>, D::Error> {
    Bound::deserialize(deserializer).map(Some)
}
